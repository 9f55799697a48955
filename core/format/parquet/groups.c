/* groups.c: each column makes pieces of its own, and ends one early if it has enough text. A batch has as many rows as
 * every column has at hand. */
/* Optimise: rows */
#include "format/parquet/groups.h"

#include "format/parquet/projection.h"
#include "format/parquet/skip.h"

enum { SMALLEST_WINDOW = 256, FEWEST_ENTRIES = 16, COLUMN_FUEL = 30 };

/* About what a leaf holds whatever its pages: its state, its windows and a piece. */
#define LEAF_BYTES DT_SCALED(2 * DT_KIB)

/* Beside each leaf that is read. */
typedef struct leaf_notes {
    dt_file_range offset_index;
    uint64_t plain_size; /* Of its chunk. */
    uint32_t tested;     /* Its place among the skipper's columns, or DT_NO_COLUMN. */
} leaf_notes;

struct dt_groups {
    dt_context *context;
    dt_typed_file *file;
    const dt_parquet_schema *schema;
    dt_footer *footer;
    const dt_typed_request *request;
    enum {
        MAKING_COLUMNS,
        NEXT_GROUP,
        READING_CHUNKS,
        CHOOSING_ROWS,
        LOCATING_ROWS,
        NEXT_RANGE,
        SKIPPING,
        READING
    } state;
    uint32_t next; /* The column, the chunk or the leaf that the state has come to. */
    const dt_leaf *current;

    dt_projection used;
    size_t claimed; /* For its leaves, so that thousands of them leave less to pages and dictionaries. */
    leaf_notes *notes;
    dt_skipper skipper;
    dt_range_pages *places; /* For each leaf and range, unless all rows are read. */

    uint32_t group, range;
    uint64_t row, rows_before; /* In the group, and in the request's earlier groups. */
    uint32_t batch_rows, wanted;
    dt_leaf_setting setting;
};

void dt_groups_free(dt_groups *self) {
    if (!self) return;
    self->context->page_scans--;
    dt_parquet_unclaim(self->context, &self->claimed);
    dt_skipper_clear(&self->skipper);
    dt_projection_clear(&self->used);
    dt_pages_clear(&self->setting.pages);
    dt_free(self->notes);
    dt_free(self->skipper.columns);
    dt_free(self->places);
    dt_free(self);
}

/* ---- Starting ---- */

/* A column that is converted has no bounds in the type that the filter knows. */
static bool test_column(void *state, uint32_t id) {
    dt_groups *self = state;
    dt_skipper *skipper = &self->skipper;
    uint32_t number = dt_schema_find_id(skipper->filter.layout, id);
    const dt_projected *tested = number == DT_NO_COLUMN ? NULL : &self->used.columns[number];
    if (!tested || !tested->node || tested->assembler ||
        tested->node->type != dt_requested_field(self->request, number)->type)
        return true;
    leaf_notes *notes = &self->notes[dt_first_leaf(&self->used, tested) - self->used.leaves];
    skipper->column_count += notes->tested == DT_NO_COLUMN;
    notes->tested = 0;
    return true;
}

static dt_poll start_skipper(dt_groups *self, dt_fuel *fuel) {
    dt_skipper *skipper = &self->skipper;
    for (uint32_t i = 0; i < skipper->filter.count; i++) {
        uint32_t size = dt_expr_size(skipper->filter.conditions[i]);
        if (size <= DT_MAX_BOUNDED_NODES) dt_expr_all_columns(skipper->filter.conditions[i], test_column, self);
        dt_burn(fuel, 20 * (uint64_t)size);
    }
    size_t count = skipper->column_count;
    skipper->column_count = 0;
    if (!(skipper->columns = dt_alloc(self->context->memory, count * sizeof *skipper->columns)))
        return dt_poll_no_memory(self->context);
    for (uint32_t i = 0; skipper->column_count < count; i++) {
        const dt_leaf *leaf = self->used.columns[i].node ? dt_first_leaf(&self->used, &self->used.columns[i]) : NULL;
        if (!leaf || self->notes[leaf - self->used.leaves].tested == DT_NO_COLUMN) continue;
        self->notes[leaf - self->used.leaves].tested = skipper->column_count;
        skipper->columns[skipper->column_count++] =
            (dt_tested_column){skipper->filter.layout->fields[i].id, .leaf = leaf};
    }
    return DT_POLL_READY;
}

/* For each leaf. None needs more than whole rows take, up to the limit. */
static uint32_t prefetch_bytes(const dt_groups *self) {
    uint64_t bytes = DT_MIN(32 * DT_MIB / DT_MAX(self->used.leaf_count, 1), 2 * DT_MIB);
    uint64_t rows = dt_rows_wanted(&self->request->spec), all_rows = self->footer->row_count;
    if (rows < all_rows) bytes = DT_MIN(bytes, (self->footer->range.offset / all_rows + 1) * rows);
    return (uint32_t)DT_MAX(bytes, (uint64_t)(16 * DT_KIB));
}

/* The places of ranges have a sixty-fourth of the budget. */
static dt_poll make_columns(dt_groups *self, dt_fuel *fuel) {
    dt_poll poll = dt_projection_make(&self->used, fuel);
    if (poll != DT_POLL_READY) return poll;
    self->notes = dt_alloc(self->context->memory, self->used.leaf_count * sizeof *self->notes);
    if (!self->notes) return dt_poll_no_memory(self->context);
    for (uint32_t i = 0; i < self->used.leaf_count; i++) self->notes[i] = (leaf_notes){.tested = DT_NO_COLUMN};
    dt_parquet_claim(self->context, &self->claimed, (size_t)self->used.leaf_count * LEAF_BYTES, SIZE_MAX);
    size_t each = DT_SCALED(dt_memory_limit(self->context->memory)) / DT_MAX(self->used.leaf_count, 1);
    self->setting.entries = (uint32_t)dt_clamp(self->context->batch_bytes / DT_MAX(self->used.slot_bytes, 1),
                                               FEWEST_ENTRIES, DT_MAX_BATCH_ROWS);
    self->setting.prefetch = prefetch_bytes(self);
    self->skipper.most_ranges = (uint32_t)dt_clamp(each / 64 / sizeof(dt_range_pages), 1, 4096);
    self->state = NEXT_GROUP;
    return start_skipper(self, fuel);
}

dt_groups *dt_groups_new(dt_typed_file *file, const dt_parquet_schema *schema, dt_footer *footer,
                         const dt_typed_request *request) {
    dt_context *context = footer->context;
    dt_memory *memory = context->memory;
    dt_groups *self = dt_alloc(memory, sizeof *self);
    if (!self) return NULL;
    *self = (dt_groups){context,
                        file,
                        schema,
                        footer,
                        request,
                        .used = {context, schema, request, .setting = &self->setting},
                        .skipper = {&self->setting.pages, footer, request->spec.filter, .ranges = {.memory = memory},
                                    .arena = {.memory = memory}, .page_statistics = {.memory = memory},
                                    .kept = {.memory = memory}},
                        .setting = {.pages = {context, footer->cursor.store, .data_end = footer->range.offset}}};
    context->page_scans++;
    dt_footer_start(footer, footer->cursor.store, footer->range);
    return self;
}

/* ---- A row group ---- */

static bool is_requested(const dt_groups *self) { return self->group >= self->request->spec.first_split; }

static void report_progress(dt_groups *self) {
    double part = (double)(self->rows_before + self->row) / (double)DT_MAX(self->footer->row_count, 1);
    self->file->offset = (uint64_t)(DT_MIN(part, 1) * (double)self->footer->range.offset);
}

static dt_poll finish_group(dt_groups *self) {
    if (is_requested(self)) self->rows_before += self->footer->group_rows;
    self->row = 0;
    self->group++;
    self->state = NEXT_GROUP;
    report_progress(self);
    return DT_POLL_READY;
}

static dt_poll start_group(dt_groups *self) {
    if (self->group >= DT_MIN(self->footer->group_count, self->request->spec.end_split)) return DT_POLL_DONE;
    dt_arena_clear(&self->skipper.arena);
    self->next = 0;
    self->state = READING_CHUNKS;
    return DT_POLL_READY;
}

static dt_poll take_chunk(dt_groups *self, uint32_t at, const dt_chunk *chunk) {
    dt_leaf *leaf = &self->used.leaves[at];
    leaf_notes *notes = &self->notes[at];
    uint64_t data_end = self->footer->range.offset;
    self->current = leaf;
    if (chunk->is_encrypted || chunk->is_elsewhere) {
        return dt_poll_fail(self->context, DT_BAD_DATA, "%s",
                            chunk->is_encrypted
                                ? "it is encrypted, which Dovetail cannot read; leave the column out, or write the "
                                  "file without encryption"
                                : "its values are in another file; read the data files, and not their summary");
    }
    if (chunk->physical != leaf->out.stored->physical)
        return dt_parquet_damaged(self->context, "its type is not the schema's");
    if (chunk->entry_count && (chunk->pages.offset >= data_end || chunk->entry_count > INT64_MAX))
        return dt_parquet_damaged(self->context, "its pages are not within the file");
    uint64_t start = DT_MIN(chunk->pages.offset, data_end);
    dt_leaf_start(leaf, chunk->codec, start, start + DT_MIN(chunk->pages.size, data_end - start), chunk->entry_count);
    notes->offset_index = chunk->offset_index;
    notes->plain_size = chunk->plain_size;
    if (notes->tested != DT_NO_COLUMN) self->skipper.columns[notes->tested].chunk = *chunk;
    self->current = NULL;
    return DT_POLL_READY;
}

static dt_poll read_chunks(dt_groups *self, dt_fuel *fuel) {
    for (;; self->next++) {
        bool is_wanted =
            self->next < self->schema->leaf_count && dt_projection_reads(&self->used, self->next) && is_requested(self);
        uint32_t at = is_wanted ? self->used.read_before[self->next] : 0;
        bool is_tested = is_wanted && self->notes[at].tested != DT_NO_COLUMN;
        dt_poll poll = dt_footer_next_chunk(self->footer, is_tested ? &self->skipper.arena : NULL, fuel);
        if (poll == DT_POLL_DONE) break;
        if (poll == DT_POLL_READY && is_wanted) poll = take_chunk(self, at, &self->footer->chunk);
        if (poll != DT_POLL_READY) return poll;
    }
    if (!is_requested(self) || !self->footer->group_rows) return finish_group(self);
    if (self->next != self->schema->leaf_count)
        return dt_parquet_damaged(self->context, "it does not have the schema's columns");
    self->state = CHOOSING_ROWS;
    return DT_POLL_READY;
}

/* What a leaf adds to a row besides one slot, by a guess. */
static size_t extra_bytes(const dt_groups *self, uint32_t at) {
    const dt_leaf *leaf = &self->used.leaves[at];
    uint64_t bytes =
        DT_MIN(self->notes[at].plain_size / self->footer->group_rows, (uint64_t)self->context->batch_bytes);
    return leaf->is_nested || (dt_type_is_view(leaf->type) && bytes > DT_TEXT_INLINE) ? (size_t)bytes : 0;
}

/* A batch has about `batch_bytes`. Each column may have somewhat more text than the file's sizes lead one to expect. */
static void size_batches(dt_groups *self, dt_fuel *fuel) {
    size_t batch_bytes = self->context->batch_bytes, row_bytes = self->used.slot_bytes;
    for (uint32_t i = 0; i < self->used.leaf_count && row_bytes < batch_bytes; i++) row_bytes += extra_bytes(self, i);
    uint32_t rows = DT_MIN(dt_batch_rows_for(self->context, row_bytes), self->setting.entries);
    self->batch_rows = rows > 64 ? rows / 64 * 64 : rows;
    size_t even = batch_bytes / DT_MAX(self->used.view_count, 1) + 1;
    for (uint32_t i = 0; i < self->request->spec.column_count; i++) {
        const dt_projected *each = &self->used.columns[i];
        if (!each->node) continue;
        if (each->assembler) each->assembler->enough = even;
        for (uint32_t at = self->used.read_before[each->node->first_leaf];
             at < self->used.read_before[each->node->end_leaf]; at++) {
            size_t expected = extra_bytes(self, at) * rows / 4 * 5;
            self->used.leaves[at].out.enough = even + expected;
            if (each->assembler) each->assembler->enough += expected + sizeof(uint64_t) * rows;
        }
    }
    dt_burn(fuel, COLUMN_FUEL * (uint64_t)self->used.leaf_count);
}

static dt_poll choose_rows(dt_groups *self, dt_fuel *fuel) {
    dt_poll poll = dt_skipper_choose(&self->skipper, fuel);
    if (poll != DT_POLL_READY) return poll;
    size_t count = dt_range_count(&self->skipper);
    self->file->skipping.read_row_groups += count > 0;
    self->file->skipping.skipped_row_groups += count == 0;
    if (!count) return finish_group(self);
    size_batches(self, fuel);
    dt_free(self->places);
    self->places = NULL;
    self->next = self->range = 0;
    self->state = LOCATING_ROWS;
    dt_row_range first = dt_ranges(&self->skipper)[0];
    if (first.end - first.first == self->footer->group_rows) return DT_POLL_READY;
    self->places = dt_alloc_zeroed(self->context->memory, count * self->used.leaf_count * sizeof *self->places);
    return self->places ? DT_POLL_READY : dt_poll_no_memory(self->context);
}

static dt_poll locate_rows(dt_groups *self, dt_fuel *fuel) {
    for (; self->places && self->next < self->used.leaf_count; self->next++) {
        dt_range_pages *places = self->places + (size_t)self->next * dt_range_count(&self->skipper);
        dt_poll poll = dt_skipper_locate(&self->skipper, &self->used.leaves[self->next],
                                         self->notes[self->next].offset_index, places, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    self->file->skipping.skipped_pages += self->skipper.skipped_pages;
    self->skipper.skipped_pages = 0;
    self->next = 0;
    self->state = NEXT_RANGE;
    return self->request->spec.is_preview ? finish_group(self) : DT_POLL_READY;
}

/* Storage hears of all the leaves' bytes before any is read, so that it can fetch them together. */
static dt_poll start_range(dt_groups *self, dt_fuel *fuel) {
    uint32_t count = dt_range_count(&self->skipper);
    if (self->range == count) return finish_group(self);
    uint64_t first = dt_ranges(&self->skipper)[self->range].first;
    for (; self->next < self->used.leaf_count; self->next++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_leaf *leaf = &self->used.leaves[self->next];
        dt_range_pages place =
            self->places ? self->places[(size_t)self->next * count + self->range] : (dt_range_pages){.end = leaf->end};
        dt_leaf_skip(leaf, first - self->row, place.page, place.rows_in_page, place.end);
        dt_burn(fuel, 500);
    }
    self->row = first;
    self->next = 0;
    self->state = SKIPPING;
    return DT_POLL_READY;
}

static dt_poll fail_unless_filled(dt_groups *self, dt_poll poll) {
    return poll == DT_POLL_DONE ? dt_parquet_damaged(self->context, "the column has too few rows") : poll;
}

static dt_poll skip_rows(dt_groups *self, dt_fuel *fuel) {
    for (; self->next < self->used.leaf_count; self->next++) {
        dt_leaf *leaf = &self->used.leaves[self->next];
        self->current = leaf;
        dt_poll poll = leaf->rows_to_skip ? dt_leaf_fill(leaf, self->setting.entries, fuel) : DT_POLL_READY;
        if (poll != DT_POLL_READY) return fail_unless_filled(self, poll);
    }
    self->current = NULL;
    self->next = 0;
    self->state = READING;
    return DT_POLL_READY;
}

/* ---- A batch ---- */

static dt_piece *piece_of(const dt_groups *self, const dt_projected *of) {
    return of->assembler ? &of->assembler->piece : &dt_first_leaf(&self->used, of)->piece;
}

/* Leaves `wanted` at the rows that every column has. */
static dt_poll fill_columns(dt_groups *self, dt_fuel *fuel) {
    for (; self->next < self->request->spec.column_count; self->next++) {
        const dt_projected *each = &self->used.columns[self->next];
        if (!each->node) continue;
        dt_leaf *leaf = dt_first_leaf(&self->used, each);
        dt_poll poll = each->assembler ? dt_assembler_fill(each->assembler, self->wanted, fuel)
                                       : dt_leaf_fill(leaf, self->wanted, fuel);
        self->current = each->assembler && each->assembler->failed ? each->assembler->failed : leaf;
        if (poll != DT_POLL_READY) return fail_unless_filled(self, poll);
        const dt_piece *piece = piece_of(self, each);
        self->wanted = DT_MIN(self->wanted, piece->count - (uint32_t)piece->at);
    }
    self->current = NULL;
    self->next = 0;
    return DT_POLL_READY;
}

/* A piece that is used up goes to the batch. NULL when there is no memory. */
static dt_vector *take_rows(dt_piece *piece, uint32_t count) {
    dt_vector *vector = piece->vector, *taken = vector;
    uint32_t first = (uint32_t)piece->at;
    if (first) {
        uint32_t rows[DT_MAX_BATCH_ROWS];
        for (uint32_t i = 0; i < count; i++) rows[i] = first + i;
        taken = dt_vector_gather(vector, rows, count);
    }
    piece->at += count;
    if (piece->at < piece->count) return first ? taken : dt_vector_retain(taken);
    if (first) dt_vector_release(vector);
    piece->vector = NULL;
    return taken;
}

static dt_poll read_batch(dt_groups *self, dt_fuel *fuel, dt_batch **out) {
    uint64_t end = dt_ranges(&self->skipper)[self->range].end, widest = 0;
    if (!self->wanted) self->wanted = (uint32_t)DT_MIN(end - self->row, (uint64_t)self->batch_rows);
    dt_poll poll = fill_columns(self, fuel);
    if (poll != DT_POLL_READY) return poll;
    dt_batch *batch = dt_batch_new(self->context->memory, self->request->spec.column_count, self->wanted);
    if (!batch) return dt_poll_no_memory(self->context);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const dt_projected *each = &self->used.columns[i];
        if (!each->node) continue;
        widest += each->assembler ? each->assembler->longest : dt_first_leaf(&self->used, each)->out.longest;
        dt_burn(fuel, COLUMN_FUEL + (piece_of(self, each)->at ? 2 * self->wanted : 0));
        if ((batch->columns[i] = take_rows(piece_of(self, each), self->wanted))) continue;
        dt_batch_free(batch);
        return dt_poll_no_memory(self->context);
    }
    self->file->widest_row = DT_MAX(self->file->widest_row, widest);
    self->row += self->wanted;
    self->wanted = 0;
    self->range += self->row == end;
    if (self->row == end) self->state = NEXT_RANGE;
    report_progress(self);
    *out = batch;
    return DT_POLL_READY;
}

/* A leaf has a window and a half, and those of all scans have a sixteenth of the budget. */
static void share_windows(dt_groups *self) {
    size_t each = dt_memory_limit(self->context->memory) / self->context->page_scans / DT_MAX(self->used.leaf_count, 1);
    self->setting.window = DT_SCALED(dt_clamp(each / 24, SMALLEST_WINDOW, 60 * DT_KIB));
}

dt_poll dt_groups_next(dt_groups *self, dt_fuel *fuel, dt_batch **out) {
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        share_windows(self);
        switch (self->state) {
        case MAKING_COLUMNS: poll = make_columns(self, fuel); break;
        case NEXT_GROUP: poll = start_group(self); break;
        case READING_CHUNKS: poll = read_chunks(self, fuel); break;
        case CHOOSING_ROWS: poll = choose_rows(self, fuel); break;
        case LOCATING_ROWS: poll = locate_rows(self, fuel); break;
        case NEXT_RANGE: poll = start_range(self, fuel); break;
        case SKIPPING: poll = skip_rows(self, fuel); break;
        case READING: return read_batch(self, fuel, out);
        }
    }
    return poll;
}

const dt_parquet_type *dt_groups_name_place(const dt_groups *self) {
    dt_error *error = self->context->error;
    const dt_leaf *leaf = self->current;
    if (self->state == MAKING_COLUMNS) return NULL;
    uint64_t offset = self->state == READING_CHUNKS    ? dt_cursor_offset(&self->footer->cursor)
                      : leaf && !leaf->dictionary.load ? leaf->page_offset
                                                       : self->setting.pages.offset;
    dt_error_prepend(error, "row group %u, at byte %llu: ", (unsigned)self->group + 1, (unsigned long long)offset);
    if (!leaf) return NULL;
    const dt_parquet_schema *schema = self->schema;
    uint32_t number = 0;
    while (schema->leaves + schema->nodes[schema->column_nodes[number]].end_leaf <= leaf->out.stored) number++;
    dt_error_prepend(error, "column %s, ", dt_quote(schema->columns.fields[number].name).text);
    return leaf->out.stored;
}
