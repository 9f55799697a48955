/* write_page.c: words wait as they are until the page is encoded. A view's bytes do not outlast its piece, so they go
 * into the page or the dictionary at once.
 *
 * Without a dictionary, integers and the sizes of texts are deltas, which cost less than compressing them would. */
/* Optimise: kernel */
#include "format/parquet/write_page.h"

#include "format/parquet/write_encodings.h"
#include "format/parquet/write_spools.h"
#include "format/parquet/write_values.h"

/* A page of lists ends with the first row after FULL_PAGE_ENTRIES. */
enum { PAGE_ENTRIES = DT_SCALED(15360), FULL_PAGE_ENTRIES = PAGE_ENTRIES / 4 * 3 };
enum { RUN_ENTRIES = 1024, RUN_BYTES = 64 * 1024, LEAST_SAMPLE = DT_SCALED(1024) };

/* A reader holds a dictionary whole, so one above this must save much. */
#define USUAL_DICTIONARY_BYTES DT_MIB

struct dt_page_numbers {
    uint16_t definitions[PAGE_ENTRIES + 8], repetitions[PAGE_ENTRIES + 8], in_dictionary[PAGE_ENTRIES + 8];
};

struct dt_run_scratch {
    dt_text present[RUN_ENTRIES], views[RUN_ENTRIES];
    char room[RUN_ENTRIES * DT_STORED_VIEW_BYTES + DT_TEXT_SLACK];
};

static bool has_sizes(const dt_page_builder *self) { return self->plan.stored.physical == DT_PARQUET_BYTE_ARRAY; }
static bool has_delta_sizes(const dt_page_builder *self) {
    return has_sizes(self) && self->plan.has_deltas && !self->plan.dictionary;
}

DT_COLD bool dt_page_builder_init(dt_page_builder *self, dt_memory *memory) {
    *self = (dt_page_builder){.most_text_bytes =
                                  DT_SCALED(dt_clamp(dt_memory_limit(memory) / 128, 64 * DT_KIB, 512 * DT_KIB)),
                              .bytes.memory = memory,
                              .words = dt_alloc(memory, PAGE_ENTRIES * sizeof *self->words),
                              .numbers = dt_alloc(memory, sizeof *self->numbers),
                              .scratch = dt_alloc(memory, sizeof *self->scratch)};
    return self->words && self->numbers && self->scratch;
}

DT_COLD bool dt_page_builder_start(dt_page_builder *self, const dt_page_plan *plan) {
    self->plan = *plan;
    self->width = dt_stored_word_bytes(&plan->stored);
    self->is_dictionary_judged = false;
    size_t entries = (size_t)DT_MIN(plan->chunk_entries, (uint64_t)PAGE_ENTRIES);
    self->levels_end = 2 * (sizeof(uint32_t) + dt_most_run_bytes(entries, dt_bits_for(plan->node->definition)));
    if (has_delta_sizes(self)) self->levels_end += dt_most_delta_bytes(entries, 32);
    self->bytes.size = 0;
    if (!dt_string_room(&self->bytes, self->levels_end)) return false;
    dt_page_builder_open_next(self);
    return true;
}

DT_COLD void dt_page_builder_open_next(dt_page_builder *self) {
    self->text_bytes = self->entries = self->values = self->rows = 0;
    self->statistics = (dt_written_statistics){0};
    self->bytes.size = self->levels_end;
    if (self->plan.dictionary) dt_forget_seen(self->plan.dictionary);
}

DT_COLD void dt_page_builder_clear(dt_page_builder *self) {
    dt_string_clear(&self->bytes);
    dt_free(self->words);
    dt_free(self->numbers);
    dt_free(self->scratch);
}

/* ---- Gathering ---- */

dt_piece_run dt_page_builder_measure(const dt_page_builder *self, const dt_batch *piece, uint32_t first) {
    const dt_vector *values = piece->columns[DT_PIECE_VALUES];
    uint32_t most = DT_MIN(piece->row_count - first, DT_MIN(PAGE_ENTRIES - self->entries, RUN_ENTRIES));
    bool is_text = dt_type_is_text(values->type) && self->plan.stored.logical != DT_LOGICAL_UUID;
    bool is_repeated = self->plan.node->repetition;
    size_t room = self->plan.dictionary || !is_text ? SIZE_MAX / 2 : self->most_text_bytes;
    dt_piece_run run = {piece, first, most, (size_t)most * DT_STORED_VIEW_BYTES};
    if (!is_repeated && (!is_text || (!values->heap && self->text_bytes + run.bytes < room))) return run;
    size_t bytes = 0;
    for (run.count = 0; run.count < most && bytes < RUN_BYTES; run.count++) {
        bool starts_row = !is_repeated || !dt_piece_repetition(piece, first + run.count);
        if (self->text_bytes + bytes >= (starts_row ? room : 2 * room)) break;
        if (is_repeated && starts_row && self->entries + run.count >= FULL_PAGE_ENTRIES) break;
        if (is_text) bytes += values->texts[first + run.count].size;
    }
    if (is_text) run.bytes = bytes;
    return run;
}

static void add_levels(dt_page_builder *self, dt_piece_run run) {
    const uint64_t *validity = run.piece->columns[DT_PIECE_VALUES]->validity;
    uint16_t *definitions = self->numbers->definitions + self->entries;
    uint16_t *repetitions = self->numbers->repetitions + self->entries;
    uint32_t rows = run.count;
    if (run.piece->column_count > DT_PIECE_LEVELS) {
        for (uint32_t i = 0; i < run.count; i++) {
            definitions[i] = dt_piece_definition(run.piece, run.first + i);
            repetitions[i] = dt_piece_repetition(run.piece, run.first + i);
            rows -= repetitions[i] != 0;
        }
    } else if (validity) {
        for (uint32_t i = 0; i < run.count; i++) definitions[i] = dt_bit(validity, run.first + i);
    } else {
        for (uint32_t i = 0; i < run.count; i++) definitions[i] = 1;
    }
    self->rows += rows;
}

static DT_ALWAYS_INLINE uint32_t compact(const dt_page_builder *self, const char *slots, uint32_t count, size_t width) {
    const uint16_t *definitions = self->numbers->definitions + self->entries, present = self->plan.node->definition;
    char *out = (char *)self->scratch->present;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(out + kept * width, slots + i * width, width);
        kept += definitions[i] == present;
    }
    return (uint32_t)kept;
}

/* The slots of the run that are not NULL. */
static const void *present_slots(const dt_page_builder *self, dt_piece_run run, uint32_t *count) {
    const dt_vector *values = run.piece->columns[DT_PIECE_VALUES];
    const char *slots = (const char *)values->values + run.first * dt_type_width(values->type);
    *count = run.count;
    if (!values->validity) return slots;
    *count = dt_type_is_view(values->type) ? compact(self, slots, run.count, sizeof(dt_text))
                                           : compact(self, slots, run.count, sizeof(uint64_t));
    return self->scratch->present;
}

static DT_COLD dt_page_outcome note_misfit(dt_page_builder *self, const void *slots, uint32_t at) {
    self->misfit = dt_vector_value(&(dt_vector){.type = self->plan.node->type, .values = (void *)slots}, at);
    return DT_PAGE_HAS_MISFIT;
}

static dt_page_outcome why_unnumbered(const dt_page_builder *self) {
    return self->plan.dictionary->entries.failed ? DT_PAGE_LACKS_MEMORY : DT_PAGE_DROPS_DICTIONARY;
}

static bool append_views(dt_page_builder *self, const dt_text *views, uint32_t count, size_t most_bytes) {
    char *room = dt_string_room(&self->bytes, most_bytes + count * sizeof(uint32_t) + DT_ENCODING_SLOP);
    if (!room) return false;
    bool has_plain_sizes = has_sizes(self) && !has_delta_sizes(self);
    size_t size = (size_t)(dt_encode_plain_views(room, views, count, has_plain_sizes) - room);
    self->bytes.size += size;
    self->text_bytes += size - (has_plain_sizes ? count * sizeof(uint32_t) : 0);
    uint64_t *sizes = self->words + self->values;
    for (uint32_t i = 0; i < count; i++) sizes[i] = views[i].size;
    return true;
}

static dt_page_outcome add_views(dt_page_builder *self, const void *slots, uint32_t count, size_t most_bytes) {
    const dt_page_plan *plan = &self->plan;
    dt_type type = plan->node->type;
    const dt_text *views;
    dt_text *made = self->scratch->views;
    uint32_t fitting = dt_store_views(&plan->stored, type, slots, count, &views, made, self->scratch->room);
    if (fitting < count) return note_misfit(self, slots, fitting);
    if (plan->dictionary) {
        uint16_t *numbers = self->numbers->in_dictionary + self->values;
        if (!dt_number_views(plan->dictionary, views, count, numbers)) return why_unnumbered(self);
        if (views != made) count = (uint32_t)dt_keep_unseen(plan->dictionary, views, numbers, count, made);
        views = made;
    } else if (!append_views(self, views, count, most_bytes)) {
        return DT_PAGE_LACKS_MEMORY;
    }
    if (count) dt_bound_views(&self->statistics, &plan->stored, views, dt_type_is_decimal(type) ? slots : views, count);
    return DT_PAGE_GOES_ON;
}

static dt_page_outcome add_words(dt_page_builder *self, const void *slots, uint32_t count) {
    uint32_t fitting =
        dt_store_words(&self->plan.stored, self->plan.node->type, slots, count, self->words + self->values);
    return fitting < count ? note_misfit(self, slots, fitting) : DT_PAGE_GOES_ON;
}

dt_page_outcome dt_page_builder_add(dt_page_builder *self, dt_piece_run run, dt_fuel *fuel) {
    dt_burn(fuel, 200 + (self->width ? 4 * (size_t)run.count : 25 * (size_t)run.count + run.bytes));
    add_levels(self, run);
    uint32_t count;
    const void *slots = present_slots(self, run, &count);
    dt_page_outcome outcome = !count        ? DT_PAGE_GOES_ON
                              : self->width ? add_words(self, slots, count)
                                            : add_views(self, slots, count, run.bytes);
    self->entries += run.count;
    self->values += count;
    return outcome;
}

/* ---- Encoding. `range` is how far apart the page's words are. ---- */

/* Readers differ on deltas that overflow, so those of a wide range are not used. */
static bool suits_deltas(const dt_page_builder *self, uint64_t range) {
    const dt_parquet_type *stored = &self->plan.stored;
    bool is_integer = stored->physical == DT_PARQUET_INT32 || stored->physical == DT_PARQUET_INT64;
    return self->plan.has_deltas && is_integer && !stored->is_unsigned && self->values > 1 &&
           !(range >> (self->width == 8 ? 54 : 26));
}

static char *encode_words(dt_page_builder *self, char *out, uint64_t range) {
    if (!suits_deltas(self, range)) return dt_encode_plain_words(out, self->words, self->values, self->width);
    self->encoded.encoding = DT_PARQUET_DELTA_BINARY_PACKED;
    return dt_encode_deltas(out, self->words, self->values);
}

static char *encode_numbers(dt_page_builder *self, char *out) {
    unsigned bits = dt_bits_for(DT_MAX(self->plan.dictionary->count, 2U) - 1);
    self->encoded.encoding = DT_PARQUET_RLE_DICTIONARY;
    *out = (char)bits;
    return dt_encode_runs(out + 1, self->numbers->in_dictionary, self->values, bits);
}

/* Each further half page is taken to add fewer entries than the last, in the ratio of this page's two halves. */
static uint64_t foresee_entries(const dt_page_builder *self, uint64_t pages) {
    uint32_t early = 0;
    for (uint32_t i = 0; i <= self->values / 2; i++) early = DT_MAX(early, self->numbers->in_dictionary[i] + 1U);
    uint64_t total = self->plan.dictionary->count, late = DT_MIN(total - early, early), added = late;
    for (uint64_t half = 2; half < 2 * DT_MIN(pages, 1000U); half++) total += added = added * late / early;
    return total;
}

/* Compares sizes over the whole chunk, and takes compression to halve what is plain. It tries encodings at `out`. */
static bool dictionary_pays(dt_page_builder *self, char *out, uint64_t range) {
    const dt_chunk_dictionary *dictionary = self->plan.dictionary;
    uint64_t pages = (self->plan.chunk_entries + self->entries / 2) / self->entries;
    if (self->is_dictionary_judged || self->values < (pages == 1 ? 1 : LEAST_SAMPLE)) return true;
    self->is_dictionary_judged = true;
    uint64_t entries = foresee_entries(self, pages), entry_bytes = dictionary->entries.size / dictionary->count;
    if (entries > UINT16_MAX || entries * entry_bytes > dictionary->most_bytes) return false;
    if (entries * entry_bytes > USUAL_DICTIONARY_BYTES && 8 * entries > pages * self->values) return false;
    if (self->width) entry_bytes = self->width;
    uint64_t without = self->values * entry_bytes / 2;
    if (suits_deltas(self, range)) without = (uint64_t)(encode_words(self, out, range) - out);
    uint64_t with = (uint64_t)(encode_numbers(self, out) - out);
    return with * pages + entries * entry_bytes / 2 <= without * pages;
}

static char *prepend(char *start, const char *from, const char *end) {
    return memcpy(start - (end - from), from, (size_t)(end - from));
}

static char *prepend_levels(const dt_page_builder *self, char *start, uint16_t *levels, unsigned most, char *scratch) {
    char *end = dt_encode_runs(scratch + sizeof(uint32_t), levels, self->entries, dt_bits_for(most));
    dt_store32(scratch, (uint32_t)(end - scratch) - (uint32_t)sizeof(uint32_t));
    return prepend(start, scratch, end);
}

/* Puts what precedes the values before them, and returns the start of the page. */
static char *encode_head(dt_page_builder *self, char *scratch) {
    const dt_written_node *node = self->plan.node;
    char *start = self->bytes.data + self->levels_end;
    if (has_delta_sizes(self) && self->values) {
        self->encoded.encoding = DT_PARQUET_DELTA_LENGTH_BYTE_ARRAY;
        start = prepend(start, scratch, dt_encode_deltas(scratch, self->words, self->values));
    }
    start = prepend_levels(self, start, self->numbers->definitions, node->definition, scratch);
    return node->repetition ? prepend_levels(self, start, self->numbers->repetitions, node->repetition, scratch)
                            : start;
}

dt_page_outcome dt_page_builder_encode(dt_page_builder *self, dt_fuel *fuel) {
    dt_burn(fuel, 2000 + (self->width ? 12 : 4) * (size_t)self->entries);
    size_t most_bytes = self->width ? dt_most_delta_bytes(self->values, 64) : dt_most_run_bytes(self->values, 16);
    char *out = dt_string_room(&self->bytes, DT_MAX(most_bytes, self->levels_end) + DT_ENCODING_SLOP), *end = out;
    if (!out) return DT_PAGE_LACKS_MEMORY;
    self->encoded = (dt_plain_page){.count = self->entries, .type = DT_PARQUET_DATA_PAGE, .encoding = DT_PARQUET_PLAIN};
    char *start = encode_head(self, out);
    bool has_words = self->width && self->values;
    uint64_t range = has_words ? dt_bound_words(&self->statistics, &self->plan.stored, self->words, self->values) : 0;
    self->statistics.values = self->values;
    self->statistics.nulls = self->entries - self->values;
    if (self->plan.dictionary) {
        if (has_words &&
            !dt_number_words(self->plan.dictionary, self->words, self->values, self->numbers->in_dictionary))
            return why_unnumbered(self);
        if (!dictionary_pays(self, out, range)) return DT_PAGE_DROPS_DICTIONARY;
        end = encode_numbers(self, out);
    } else if (has_words) {
        end = encode_words(self, out, range);
    }
    self->encoded.bytes = (dt_slice){start, (size_t)(end - start)};
    return DT_PAGE_GOES_ON;
}
