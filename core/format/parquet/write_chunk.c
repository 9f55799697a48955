/* write_chunk.c: reads a leaf's pieces into pages, which wait in a queue because their dictionary comes before them.
 *
 * A chunk starts with a dictionary. If that fills up, or the first page shows that it will not pay, the chunk is begun
 * again without one. */
#include "format/parquet/write_chunk.h"

#include "format/parquet/write_page.h"
#include "format/parquet/write_spools.h"

#define LARGEST_DICTIONARY (7 * DT_MIB / 2)

struct dt_chunk_writer {
    dt_context *context;
    dt_written_schema *schema;
    dt_chunk_settings settings;
    dt_page_builder page;
    dt_page_writer page_writer;
    /* The rest is for one chunk. */
    enum { BEGINNING, GATHERING, WRITING_DATA, WRITING_DICTIONARY } state;
    dt_written_chunk chunk;
    dt_written_leaf *leaf;
    dt_spool *pieces;
    dt_spool_cursor *cursor;
    dt_batch *piece;
    uint32_t slot; /* The next of the piece. */
    uint64_t rows; /* Before this page. */
    bool has_dictionary;
    dt_chunk_dictionary dictionary;
    dt_plain_page dictionary_page;
};

static void drop_progress(dt_chunk_writer *self) {
    dt_spool_cursor_free(self->cursor);
    dt_batch_free(self->piece);
    self->cursor = NULL;
    self->piece = NULL;
    dt_chunk_dictionary_clear(&self->dictionary);
}

static dt_poll begin(dt_chunk_writer *self, dt_fuel *fuel) {
    dt_written_chunk *chunk = &self->chunk;
    drop_progress(self);
    dt_byte_queue_clear(&chunk->dictionary_page);
    dt_byte_queue_clear(&chunk->data_pages);
    dt_written_index_start(&chunk->index, self->context->memory);
    *chunk = (dt_written_chunk){chunk->leaf, chunk->dictionary_page, chunk->data_pages, .index = chunk->index};
    self->rows = 0;
    self->state = GATHERING;
    self->cursor = dt_spool_cursor_new(self->pieces);
    dt_burn(fuel, 5000);
    dt_page_plan plan = {&self->schema->nodes[self->leaf->node], self->leaf->stored, dt_spool_rows(self->pieces),
                         self->has_dictionary ? &self->dictionary : NULL, self->settings.has_deltas};
    return self->cursor && dt_page_builder_start(&self->page, &plan) ? DT_POLL_READY : dt_poll_no_memory(self->context);
}

static dt_poll retype_or_refuse(dt_chunk_writer *self) {
    dt_type type = self->page.misfit.type;
    const char *problem = "which does not fit the Parquet type that the column was read from; cast the column to text";
    if (type == DT_INTERVAL) {
        problem = "but Parquet's intervals are whole milliseconds; cast the column to text, or write its `epoch`";
    } else if (type == DT_DATE) {
        problem = "which is beyond Parquet's dates; cast the column to text";
    } else if (self->settings.may_retype) {
        self->leaf->stored = dt_parquet_type_for(type);
        return DT_POLL_READY;
    }
    char scratch[DT_SPELLING_MAX];
    return dt_poll_fail(self->context, DT_BAD_DATA, "write: column %s has the value %s, %s",
                        dt_quote(dt_written_column_name(self->schema, self->leaf->node)).text,
                        dt_quote(dt_value_spell(&self->page.misfit, scratch)).text, problem);
}

static dt_poll act_on(dt_chunk_writer *self, dt_page_outcome outcome) {
    if (outcome != DT_PAGE_GOES_ON) self->state = BEGINNING;
    switch (outcome) {
    case DT_PAGE_HAS_MISFIT: return retype_or_refuse(self);
    case DT_PAGE_LACKS_MEMORY: return dt_poll_no_memory(self->context);
    case DT_PAGE_DROPS_DICTIONARY: self->has_dictionary = false; break;
    case DT_PAGE_GOES_ON: break;
    }
    return DT_POLL_READY;
}

static dt_poll end_page(dt_chunk_writer *self, dt_fuel *fuel) {
    self->state = WRITING_DATA;
    return act_on(self, dt_page_builder_encode(&self->page, fuel));
}

/* DONE if the chunk has no dictionary to follow its last page. */
static dt_poll end_pages(dt_chunk_writer *self, dt_fuel *fuel) {
    if (!self->has_dictionary) return DT_POLL_DONE;
    if (!self->dictionary.count) return act_on(self, DT_PAGE_DROPS_DICTIONARY);
    dt_burn(fuel, 5 * (uint64_t)self->dictionary.count);
    bool has_sizes = self->leaf->stored.physical == DT_PARQUET_BYTE_ARRAY;
    self->chunk.distinct = self->dictionary.count;
    self->dictionary_page = (dt_plain_page){dt_chunk_dictionary_finish(&self->dictionary, self->page.width, has_sizes),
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
        if (poll == DT_POLL_DONE) return self->page.entries ? end_page(self, fuel) : end_pages(self, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_batch_flatten(self->piece)) return dt_poll_no_memory(self->context);
    }
    dt_piece_run run = dt_page_builder_measure(&self->page, self->piece, self->slot);
    if (run.bytes > DT_BLOCK_BYTES && !dt_reserve(self->context, run.bytes)) return DT_POLL_WAIT_MEMORY;
    self->slot += run.count;
    if (run.count) return act_on(self, dt_page_builder_add(&self->page, run, fuel));
    /* A row that is longer than a page goes on in the next, which a page index does not allow. */
    self->chunk.index.is_dropped |= self->page.plan.node->repetition && dt_piece_repetition(self->piece, self->slot);
    return end_page(self, fuel);
}

static dt_poll write_page(dt_chunk_writer *self, const dt_plain_page *page, dt_byte_queue *queue, dt_fuel *fuel) {
    dt_poll poll = dt_page_writer_run(&self->page_writer, page, queue, fuel);
    if (poll == DT_POLL_READY) self->chunk.plain_size += self->page_writer.header_size + page->bytes.size;
    return poll;
}

static dt_poll write_data(dt_chunk_writer *self, dt_fuel *fuel) {
    dt_written_chunk *chunk = &self->chunk;
    dt_page_builder *page = &self->page;
    dt_poll poll = write_page(self, &page->encoded, &chunk->data_pages, fuel);
    if (poll != DT_POLL_READY) return poll;
    chunk->page_counts[page->encoded.encoding]++;
    dt_written_statistics_add(&chunk->statistics, &page->statistics);
    dt_written_page place = {self->page_writer.header_size + self->page_writer.stored.size, self->rows};
    dt_written_index_add(&chunk->index, place, &page->statistics, &self->leaf->stored);
    self->rows += page->rows;
    dt_page_builder_open_next(page);
    self->state = GATHERING;
    return DT_POLL_READY;
}

static dt_poll write_dictionary(dt_chunk_writer *self, dt_fuel *fuel) {
    dt_poll poll = write_page(self, &self->dictionary_page, &self->chunk.dictionary_page, fuel);
    return poll == DT_POLL_READY ? DT_POLL_DONE : poll;
}

dt_poll dt_chunk_writer_run(dt_chunk_writer *self, dt_fuel *fuel, dt_written_chunk **out) {
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        switch (self->state) {
        case BEGINNING: poll = begin(self, fuel); break;
        case GATHERING: poll = gather(self, fuel); break;
        case WRITING_DATA: poll = write_data(self, fuel); break;
        case WRITING_DICTIONARY: poll = write_dictionary(self, fuel); break;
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
    self->leaf = &self->schema->leaves[leaf];
    self->pieces = pieces;
    self->has_dictionary = self->leaf->stored.physical != DT_PARQUET_BOOLEAN;
    self->state = BEGINNING;
}

dt_chunk_writer *dt_chunk_writer_new(dt_context *context, dt_written_schema *schema, dt_chunk_settings settings) {
    dt_memory *memory = context->memory;
    dt_chunk_writer *self = dt_alloc(memory, sizeof *self);
    if (!self) return NULL;
    size_t dictionary_bytes = DT_SCALED(DT_MIN(dt_memory_limit(memory) / 32, LARGEST_DICTIONARY));
    *self = (dt_chunk_writer){context, schema, settings, .page_writer = {context, .codec = settings.codec},
                              .dictionary = {.entries.memory = memory, .most_bytes = dictionary_bytes}};
    self->chunk.dictionary_page.context = self->chunk.data_pages.context = context;
    if (dt_page_builder_init(&self->page, memory)) return self;
    dt_chunk_writer_free(self);
    return NULL;
}

void dt_chunk_writer_free(dt_chunk_writer *self) {
    if (!self) return;
    drop_progress(self);
    dt_spool_free(self->pieces);
    dt_byte_queue_clear(&self->chunk.dictionary_page);
    dt_byte_queue_clear(&self->chunk.data_pages);
    dt_written_index_clear(&self->chunk.index);
    dt_page_writer_clear(&self->page_writer);
    dt_page_builder_clear(&self->page);
    dt_free(self);
}
