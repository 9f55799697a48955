/* write_chunk.c: gathers a page, encodes it, and hands it to the page writer.
 *
 * A chunk starts with a dictionary. When the first page shows that it will not pay, or it fills up, the chunk is begun
 * again without one. Integers and the sizes of texts are then deltas, which cost less than compressing them would. */
/* Optimise: kernel */
#include "format/parquet/write_chunk.h"

#include "format/parquet/write_dictionary.h"
#include "format/parquet/write_encodings.h"
#include "format/parquet/write_page.h"
#include "format/parquet/write_spools.h"
#include "format/parquet/write_values.h"

/* A page of lists ends with the first row after FULL_PAGE_ENTRIES. An entry is a value or a NULL. */
enum { PAGE_ENTRIES = DT_SCALED(15360), FULL_PAGE_ENTRIES = PAGE_ENTRIES / 4 * 3 };
enum { RUN_ENTRIES = 1024, RUN_BYTES = 64 * 1024, LEAST_SAMPLE = DT_SCALED(1024) };

/* What is known of the page that is being gathered. */
typedef struct open_page {
    uint32_t entries, rows;
    size_t text_bytes;
    dt_written_statistics statistics;
    uint32_t values;
} open_page;

struct dt_chunk_writer {
    dt_context *context;
    dt_written_schema *schema;
    dt_chunk_settings settings;
    size_t page_bytes; /* A page of plain text ends once it has this many. */
    dt_page_writer page_writer;

    /* The chunk's: */
    enum { BEGINNING, GATHERING, WRITING_DATA, WRITING_DICTIONARY } state;
    dt_written_chunk chunk;
    const dt_written_node *node;
    dt_parquet_type *stored;
    size_t width; /* Of its words, or 0. */
    dt_spool *pieces;
    dt_spool_cursor *cursor;
    dt_batch *piece;
    uint32_t slot; /* The next of the piece. */
    uint64_t rows; /* Before this page. */
    bool has_dictionary, is_dictionary_judged;
    dt_chunk_dictionary dictionary;

    /* The page's: */
    open_page page;
    dt_string bytes; /* Room for the levels and the sizes of texts, up to `levels_end`, and then the values. */
    size_t levels_end;
    dt_plain_page encoded;
    uint64_t *words; /* Or the sizes of views. */
    uint16_t definitions[PAGE_ENTRIES + 8], repetitions[PAGE_ENTRIES + 8], numbers[PAGE_ENTRIES + 8];

    /* For one run of a piece: */
    struct scratch {
        dt_text present[RUN_ENTRIES], views[RUN_ENTRIES];
        char room[RUN_ENTRIES * DT_STORED_VIEW_BYTES + DT_TEXT_SLACK];
    } * scratch;
};

static bool has_sizes(const dt_chunk_writer *self) { return self->stored->physical == DT_PARQUET_BYTE_ARRAY; }

/* ---- Beginning ---- */

static void drop_progress(dt_chunk_writer *self) {
    dt_spool_cursor_free(self->cursor);
    dt_batch_free(self->piece);
    self->cursor = NULL;
    self->piece = NULL;
    dt_chunk_dictionary_clear(&self->dictionary);
}

static void open_next_page(dt_chunk_writer *self) {
    self->page = (open_page){0};
    dt_forget_seen(&self->dictionary);
    self->bytes.size = self->levels_end;
    self->state = GATHERING;
}

static DT_COLD dt_poll begin(dt_chunk_writer *self, dt_fuel *fuel) {
    dt_written_chunk *chunk = &self->chunk;
    drop_progress(self);
    dt_byte_queue_clear(&chunk->dictionary_page);
    dt_byte_queue_clear(&chunk->data_pages);
    dt_written_index_start(&chunk->index, self->context->memory);
    *chunk = (dt_written_chunk){chunk->leaf, chunk->dictionary_page, chunk->data_pages, .index = chunk->index};
    self->width = dt_stored_word_bytes(self->stored);
    self->rows = self->bytes.size = 0;
    self->cursor = dt_spool_cursor_new(self->pieces);
    size_t entries = (size_t)DT_MIN(dt_spool_rows(self->pieces), (uint64_t)PAGE_ENTRIES);
    self->levels_end = 2 * (sizeof(uint32_t) + dt_most_run_bytes(entries, dt_bits_for(self->node->definition)));
    if (!self->has_dictionary && has_sizes(self)) self->levels_end += dt_most_delta_bytes(entries, 32);
    dt_burn(fuel, 3000);
    if (!self->cursor || !dt_string_room(&self->bytes, self->levels_end)) return dt_poll_no_memory(self->context);
    open_next_page(self);
    return DT_POLL_READY;
}

static dt_poll begin_without_dictionary(dt_chunk_writer *self) {
    if (self->dictionary.entries.failed) return dt_poll_no_memory(self->context);
    self->has_dictionary = false;
    self->state = BEGINNING;
    return DT_POLL_READY;
}

static DT_COLD dt_poll refuse_or_retype(dt_chunk_writer *self, const void *slots, uint32_t at) {
    dt_type type = self->node->type;
    dt_parquet_type usual = dt_parquet_type_for(type);
    bool is_usual = type == DT_DATE || type == DT_INTERVAL;
    if (!is_usual && self->settings.may_retype) {
        *self->stored = usual;
        self->state = BEGINNING;
        return DT_POLL_READY;
    }
    char scratch[DT_SPELLING_MAX];
    dt_slice value = dt_vector_spell(&(dt_vector){.type = type, .values = (void *)slots}, at, scratch);
    return dt_poll_fail(self->context, DT_BAD_DATA, "write: column %s has the value %s, %s",
                        dt_quote(dt_written_column_name(self->schema, (uint32_t)(self->node - self->schema->nodes))).text,
                        dt_quote(value).text,
                        type == DT_INTERVAL ? "but Parquet's intervals are whole milliseconds; cast "
                                              "the column to text, or write its `epoch`"
                        : is_usual          ? "which is beyond Parquet's dates; cast the column to text"
                                   : "which does not fit the Parquet type that the column was read from; cast the "
                                     "column to text, and back if need be");
}

/* ---- Gathering ---- */

static uint64_t *levels_in(const dt_batch *piece) {
    return piece->column_count > DT_PIECE_LEVELS ? piece->columns[DT_PIECE_LEVELS]->words : NULL;
}

/* How many of the piece's next entries go into this page at once, and the bytes of their views. */
static uint32_t measure_run(const dt_chunk_writer *self, size_t *bytes) {
    const dt_vector *values = self->piece->columns[DT_PIECE_VALUES];
    const open_page *page = &self->page;
    uint32_t most = DT_MIN(self->piece->row_count - self->slot, DT_MIN(PAGE_ENTRIES - page->entries, RUN_ENTRIES));
    bool is_text = dt_type_is_text(values->type) && self->stored->logical != DT_LOGICAL_UUID;
    const dt_text *texts = is_text ? values->texts + self->slot : NULL;
    const uint64_t *levels = self->node->repetition ? levels_in(self->piece) + self->slot : NULL;
    size_t room = self->has_dictionary || !is_text ? SIZE_MAX / 2 : self->page_bytes;
    *bytes = (size_t)most * (texts && !values->heap ? DT_TEXT_INLINE : DT_STORED_VIEW_BYTES);
    if (!levels && (!texts || (!values->heap && page->text_bytes + *bytes < room))) return most;
    size_t total = 0;
    uint32_t count = 0;
    for (; count < most && total < RUN_BYTES; total += texts ? texts[count].size : 0, count++) {
        bool starts_row = !levels || !(levels[count] >> 8);
        if (page->text_bytes + total >= (starts_row ? room : 2 * room)) break;
        if (levels && starts_row && page->entries + count >= FULL_PAGE_ENTRIES) break;
    }
    if (texts) *bytes = total;
    return count;
}

static void gather_levels(dt_chunk_writer *self, uint32_t count) {
    const dt_vector *values = self->piece->columns[DT_PIECE_VALUES];
    const uint64_t *levels = levels_in(self->piece);
    uint16_t *definitions = self->definitions + self->page.entries, *repetitions = self->repetitions + self->page.entries;
    uint32_t first = self->slot, rows = count;
    if (levels) {
        for (uint32_t i = 0; i < count; i++) {
            definitions[i] = (uint8_t)levels[first + i];
            repetitions[i] = (uint8_t)(levels[first + i] >> 8);
            rows -= repetitions[i] != 0;
        }
    } else if (values->validity) {
        for (uint32_t i = 0; i < count; i++) definitions[i] = dt_bit(values->validity, first + i);
    } else {
        for (uint32_t i = 0; i < count; i++) definitions[i] = 1;
    }
    self->page.rows += rows;
}

static DT_ALWAYS_INLINE uint32_t compact(char *out, const char *slots, const uint16_t *definitions, uint16_t present,
                                         uint32_t count, size_t width) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(out + kept * width, slots + i * width, width);
        kept += definitions[i] == present;
    }
    return (uint32_t)kept;
}

/* The slots of the run that are not NULL. */
static const void *present_slots(dt_chunk_writer *self, uint32_t *count) {
    const dt_vector *values = self->piece->columns[DT_PIECE_VALUES];
    const char *slots = (const char *)values->values + self->slot * dt_type_width(values->type);
    if (!values->validity) return slots;
    char *out = (char *)self->scratch->present;
    const uint16_t *definitions = self->definitions + self->page.entries;
    *count = dt_type_is_view(values->type) ? compact(out, slots, definitions, self->node->definition, *count, 16)
                                           : compact(out, slots, definitions, self->node->definition, *count, 8);
    return out;
}

static bool append_views(dt_chunk_writer *self, const dt_text *views, uint32_t count, size_t most_bytes) {
    char *room = dt_string_room(&self->bytes, most_bytes + count * sizeof(uint32_t) + DT_ENCODING_SLOP);
    if (!room) return false;
    bool has_inline_sizes = has_sizes(self) && !self->settings.has_deltas;
    size_t size = (size_t)(dt_encode_plain_views(room, views, count, has_inline_sizes) - room);
    self->bytes.size += size;
    self->page.text_bytes += size - (has_inline_sizes ? count * sizeof(uint32_t) : 0);
    uint64_t *sizes = self->words + self->page.values;
    for (uint32_t i = 0; i < count; i++) sizes[i] = views[i].size;
    return true;
}

static dt_poll gather_views(dt_chunk_writer *self, const void *slots, uint32_t count, size_t most_bytes) {
    dt_type type = self->node->type;
    const dt_text *views;
    uint32_t fitting = dt_store_views(self->stored, type, slots, count, &views, self->scratch->views, self->scratch->room);
    if (fitting < count) return refuse_or_retype(self, slots, fitting);
    if (self->has_dictionary) {
        uint16_t *numbers = self->numbers + self->page.values;
        if (!dt_number_views(&self->dictionary, views, count, numbers)) return begin_without_dictionary(self);
        if (views == slots) {
            count = (uint32_t)dt_keep_unseen(&self->dictionary, views, numbers, count, self->scratch->views);
            views = self->scratch->views;
        }
    } else if (!append_views(self, views, count, most_bytes)) {
        return dt_poll_no_memory(self->context);
    }
    if (count) dt_bound_views(&self->page.statistics, self->stored, views, dt_type_is_decimal(type) ? slots : views, count);
    return DT_POLL_READY;
}

static dt_poll gather_run(dt_chunk_writer *self, uint32_t count, size_t bytes, dt_fuel *fuel) {
    dt_burn(fuel, 200 + (self->width ? 4 * (size_t)count : 25 * (size_t)count + bytes));
    gather_levels(self, count);
    uint32_t present = count;
    const void *slots = present_slots(self, &present);
    dt_poll poll = DT_POLL_READY;
    if (self->width) {
        uint32_t fitting = dt_store_words(self->stored, self->node->type, slots, present, self->words + self->page.values);
        if (fitting < present) poll = refuse_or_retype(self, slots, fitting);
    } else if (present) {
        poll = gather_views(self, slots, present, bytes);
    }
    self->slot += count;
    self->page.entries += count;
    self->page.values += present;
    return poll;
}

/* ---- Encoding a page ---- */

/* Readers differ on deltas that overflow, so those of a wide range are not used. */
static bool suits_deltas(const dt_chunk_writer *self, uint64_t range) {
    const dt_parquet_type *stored = self->stored;
    bool is_integer = stored->physical == DT_PARQUET_INT32 || stored->physical == DT_PARQUET_INT64;
    return self->settings.has_deltas && is_integer && !stored->is_unsigned && self->page.values > 1 && !(range >> (7 * self->width - 2));
}

static char *encode_words(dt_chunk_writer *self, char *out, uint64_t range) {
    size_t count = self->page.values;
    self->encoded.encoding = suits_deltas(self, range) ? DT_PARQUET_DELTA_BINARY_PACKED : DT_PARQUET_PLAIN;
    return self->encoded.encoding == DT_PARQUET_PLAIN ? dt_encode_plain_words(out, self->words, count, self->width)
                                                      : dt_encode_deltas(out, self->words, count);
}

static char *encode_numbers(dt_chunk_writer *self, char *out) {
    unsigned bits = dt_bits_for(DT_MAX(self->dictionary.count, 2U) - 1);
    self->encoded.encoding = DT_PARQUET_RLE_DICTIONARY;
    *out = (char)bits;
    return dt_encode_runs(out + 1, self->numbers, self->page.values, bits);
}

/* Each further half page is taken to add fewer entries than the last, in the ratio of this page's two halves. */
static uint64_t foresee_entries(const dt_chunk_writer *self, uint64_t pages) {
    uint32_t early = 0;
    for (uint32_t i = 0; i <= self->page.values / 2; i++) early = DT_MAX(early, self->numbers[i] + 1U);
    uint64_t total = self->dictionary.count, late = DT_MIN(total - DT_MIN(early, total), early), added = late;
    for (uint64_t half = 2; half < 2 * DT_MIN(pages, 1000U); half++) total += added = added * late / early;
    return total;
}

/* Compares sizes over the whole chunk, and takes compression to halve what is plain. It spoils the page's bytes. */
static DT_COLD bool dictionary_pays(dt_chunk_writer *self, char *out, uint64_t range, uint64_t pages) {
    const dt_chunk_dictionary *dictionary = &self->dictionary;
    uint64_t entries = foresee_entries(self, pages), entry_bytes = dictionary->entries.size / dictionary->count;
    if (entries > UINT16_MAX || entries * entry_bytes > dictionary->most_bytes) return false;
    if (self->width) entry_bytes = self->width;
    uint64_t without = self->page.values * entry_bytes / 2;
    if (suits_deltas(self, range)) without = (uint64_t)(encode_words(self, out, range) - out);
    uint64_t with = (uint64_t)(encode_numbers(self, out) - out);
    return with * pages + entries * entry_bytes / 2 <= without * pages;
}

static void prepend(char **start, const char *from, const char *end) {
    *start = memcpy(*start - (end - from), from, (size_t)(end - from));
}

static void prepend_levels(dt_chunk_writer *self, char **start, uint16_t *levels, unsigned most, char *scratch) {
    char *end = dt_encode_runs(scratch + sizeof(uint32_t), levels, self->page.entries, dt_bits_for(most));
    dt_store32(scratch, (uint32_t)(end - scratch) - (uint32_t)sizeof(uint32_t));
    prepend(start, scratch, end);
}

static dt_poll encode_page(dt_chunk_writer *self, dt_fuel *fuel) {
    open_page *page = &self->page;
    dt_burn(fuel, 2000 + (self->width ? 12 : 4) * (size_t)page->entries);
    size_t most_bytes = self->width ? dt_most_delta_bytes(page->values, 64) : dt_most_run_bytes(page->values, 16);
    char *out = dt_string_room(&self->bytes, DT_MAX(most_bytes, self->levels_end) + DT_ENCODING_SLOP), *end = out;
    if (!out) return dt_poll_no_memory(self->context);
    char *start = self->bytes.data + self->levels_end;
    self->encoded = (dt_plain_page){.count = page->entries, .type = DT_PARQUET_DATA_PAGE, .encoding = DT_PARQUET_PLAIN};
    if (!self->has_dictionary && has_sizes(self) && self->settings.has_deltas && page->values) {
        self->encoded.encoding = DT_PARQUET_DELTA_LENGTH_BYTE_ARRAY;
        prepend(&start, out, dt_encode_deltas(out, self->words, page->values));
    }
    prepend_levels(self, &start, self->definitions, self->node->definition, out);
    if (self->node->repetition) prepend_levels(self, &start, self->repetitions, self->node->repetition, out);

    bool has_words = self->width && page->values;
    uint64_t range = has_words ? dt_bound_words(&page->statistics, self->stored, self->words, page->values) : 0;
    page->statistics.values = page->values;
    page->statistics.nulls = page->entries - page->values;
    if (self->has_dictionary) {
        if (has_words && !dt_number_words(&self->dictionary, self->words, page->values, self->numbers))
            return begin_without_dictionary(self);
        uint64_t pages = (dt_spool_rows(self->pieces) + page->entries / 2) / page->entries;
        if (!self->is_dictionary_judged && page->values >= (pages == 1 ? 1 : LEAST_SAMPLE)) {
            if (!dictionary_pays(self, out, range, pages)) return begin_without_dictionary(self);
            self->is_dictionary_judged = true;
        }
        end = encode_numbers(self, out);
    } else if (has_words) {
        end = encode_words(self, out, range);
    }
    self->encoded.bytes = (dt_slice){start, (size_t)(end - start)};
    self->state = WRITING_DATA;
    return DT_POLL_READY;
}

/* ---- The chunk ---- */

/* DONE if the chunk has no dictionary to follow its last page. */
static dt_poll end_pages(dt_chunk_writer *self, dt_fuel *fuel) {
    if (!self->has_dictionary) return DT_POLL_DONE;
    if (!self->dictionary.count) return begin_without_dictionary(self);
    dt_burn(fuel, 5 * (uint64_t)self->dictionary.count);
    self->chunk.distinct = self->dictionary.count;
    self->encoded = (dt_plain_page){dt_chunk_dictionary_finish(&self->dictionary, self->width, has_sizes(self)),
                                    self->dictionary.count, DT_PARQUET_DICTIONARY_PAGE, DT_PARQUET_PLAIN};
    self->state = WRITING_DICTIONARY;
    return DT_POLL_READY;
}

static dt_poll gather(dt_chunk_writer *self, dt_fuel *fuel) {
    if (!self->piece || self->slot == self->piece->row_count) {
        dt_batch_free(self->piece);
        self->piece = NULL;
        self->slot = 0;
        dt_poll poll = dt_spool_cursor_next(self->cursor, fuel, &self->piece);
        if (poll == DT_POLL_DONE) return self->page.entries ? encode_page(self, fuel) : end_pages(self, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_batch_flatten(self->piece)) return dt_poll_no_memory(self->context);
    }
    size_t bytes;
    uint32_t count = measure_run(self, &bytes);
    if (bytes > DT_BLOCK_BYTES && !dt_reserve(self->context, bytes)) return DT_POLL_WAIT_MEMORY;
    if (count) return gather_run(self, count, bytes, fuel);
    /* A row that is longer than a page goes on in the next, which a page index does not allow. */
    self->chunk.index.is_dropped |= self->node->repetition && levels_in(self->piece)[self->slot] >> 8;
    return encode_page(self, fuel);
}

static dt_poll write_page(dt_chunk_writer *self, dt_fuel *fuel) {
    dt_written_chunk *chunk = &self->chunk;
    dt_page_writer *writer = &self->page_writer;
    bool is_data = self->state == WRITING_DATA;
    dt_poll poll = dt_page_writer_run(writer, &self->encoded, is_data ? &chunk->data_pages : &chunk->dictionary_page, fuel);
    if (poll != DT_POLL_READY) return poll;
    chunk->plain_size += writer->header_size + self->encoded.bytes.size;
    if (!is_data) return DT_POLL_DONE;
    chunk->page_counts[self->encoded.encoding]++;
    dt_written_statistics_add(&chunk->statistics, &self->page.statistics);
    dt_written_index_add(&chunk->index, (dt_written_page){writer->header_size + writer->stored.size, self->rows},
                         &self->page.statistics, self->stored);
    self->rows += self->page.rows;
    open_next_page(self);
    return DT_POLL_READY;
}

dt_poll dt_chunk_writer_run(dt_chunk_writer *self, dt_fuel *fuel, dt_written_chunk **out) {
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        switch (self->state) {
        case BEGINNING: poll = begin(self, fuel); break;
        case GATHERING: poll = gather(self, fuel); break;
        case WRITING_DATA:
        case WRITING_DICTIONARY: poll = write_page(self, fuel); break;
        }
    }
    if (poll != DT_POLL_DONE) return poll;
    drop_progress(self);
    dt_spool_free(self->pieces);
    self->pieces = NULL;
    *out = &self->chunk;
    return DT_POLL_READY;
}

void dt_chunk_writer_start(dt_chunk_writer *self, uint32_t leaf, dt_spool *pieces) {
    self->chunk.leaf = leaf;
    self->node = &self->schema->nodes[self->schema->leaves[leaf].node];
    self->stored = &self->schema->leaves[leaf].stored;
    self->pieces = pieces;
    self->has_dictionary = self->stored->physical != DT_PARQUET_BOOLEAN;
    self->is_dictionary_judged = false;
    self->state = BEGINNING;
}

DT_COLD dt_chunk_writer *dt_chunk_writer_new(dt_context *context, dt_written_schema *schema,
                                             dt_chunk_settings settings) {
    dt_memory *memory = context->memory;
    dt_chunk_writer *self = dt_alloc(memory, sizeof *self);
    if (!self) return NULL;
    memset(self, 0, offsetof(dt_chunk_writer, definitions));
    self->context = self->chunk.dictionary_page.context = self->chunk.data_pages.context = context;
    self->schema = schema;
    self->settings = settings;
    self->page_bytes = DT_SCALED(dt_clamp(dt_memory_limit(memory) / 128, 64 * DT_KIB, 512 * DT_KIB));
    self->page_writer = (dt_page_writer){context, .codec = settings.codec};
    /* A megabyte is the most that other writers make, and so what readers are ready for. */
    self->dictionary.most_bytes = DT_SCALED(DT_MIN(dt_memory_limit(memory) / 32, DT_MIB));
    self->dictionary.entries.memory = self->bytes.memory = memory;
    self->words = dt_alloc(memory, PAGE_ENTRIES * sizeof *self->words);
    self->scratch = dt_alloc(memory, sizeof *self->scratch);
    if (self->words && self->scratch) return self;
    dt_chunk_writer_free(self);
    return NULL;
}

DT_COLD void dt_chunk_writer_free(dt_chunk_writer *self) {
    if (!self) return;
    drop_progress(self);
    dt_spool_free(self->pieces);
    dt_byte_queue_clear(&self->chunk.dictionary_page);
    dt_byte_queue_clear(&self->chunk.data_pages);
    dt_written_index_clear(&self->chunk.index);
    dt_page_writer_clear(&self->page_writer);
    dt_string_clear(&self->bytes);
    dt_free(self->words);
    dt_free(self->scratch);
    dt_free(self);
}
