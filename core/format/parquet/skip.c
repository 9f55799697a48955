/* skip.c: the filter is tried on the bounds of all its columns' chunks. Then, a column at a time, it is tried with the
 * bounds of each page in place of that column's. Statistics that are unusable, or disagree, are passed over. */
#include "format/parquet/skip.h"

enum { NULL_PAGES = 1, MIN_VALUES, MAX_VALUES, NULL_COUNTS = 5, NAN_COUNTS = 8, PAGE_LOCATION = 1 };

typedef struct page_statistics {
    dt_statistics values;
    bool has_only_nulls;
} page_statistics;

/* ---- Bounds ---- */

/* Whether the file's order of a leaf's values is that of the type that they are read as. */
static bool orders_alike(const dt_footer *footer, const dt_parquet_type *stored) {
    bool is_bytes = stored->physical >= DT_PARQUET_BYTE_ARRAY;
    if (stored->physical == DT_PARQUET_INT96 || stored->type_id == DT_JSON || stored->type_id == DT_INTERVAL)
        return false;
    if (stored->logical == DT_LOGICAL_DECIMAL || stored->logical == DT_LOGICAL_TIME)
        return stored->type_id != DT_TEXT && !(is_bytes && footer->is_from_early_arrow);
    return true;
}

/* Before files named their sort orders, writers compared even bytes as if they had a sign. */
static bool choose_ends(const dt_footer *footer, const dt_parquet_type *stored, const dt_statistics *statistics,
                        dt_slice ends[2]) {
    bool is_signed = stored->physical < DT_PARQUET_BYTE_ARRAY && !stored->is_unsigned;
    bool is_new = statistics->min.data && statistics->max.data;
    ends[0] = is_new ? statistics->min : statistics->old_min;
    ends[1] = is_new ? statistics->max : statistics->old_max;
    if (!ends[0].data || !ends[1].data || !orders_alike(footer, stored)) return false;
    return footer->order_count == footer->known_order_count && (is_signed || (is_new && footer->order_count));
}

/* Text that a writer has cut short may not be UTF-8, but is a bound all the same. */
static bool decode_ends(dt_tested_column *column, const dt_slice ends[2], dt_fuel *fuel) {
    const dt_leaf *leaf = column->leaf;
    dt_context *context = leaf->out.context;
    dt_vector_release(column->ends);
    dt_vector *vector = column->ends = dt_vector_new(context->memory, leaf->type, 2);
    dt_decoded decoded = {context, leaf->out.stored, .may_truncate = true, .vector = vector};
    bool is_own_bytes = dt_type_is_text(leaf->type) && decoded.stored->logical != DT_LOGICAL_UUID, is_sound = vector;
    for (uint32_t i = 0; is_sound && i < 2; i++) {
        is_sound = is_own_bytes ? dt_vector_set_text(vector, i, ends[i])
                                : dt_decoded_add(&decoded, ends[i], fuel) == DT_POLL_READY;
    }
    if (!is_sound) {
        context->error->code = DT_OK;
        return false;
    }
    if (leaf->type == DT_FLOAT64) return vector->floats[0] <= vector->floats[1]; /* So neither is NaN. */
    return dt_type_is_view(leaf->type) ? dt_text_compare(vector->texts, vector->texts + 1) <= 0
                                       : vector->ints[0] <= vector->ints[1];
}

static void set_bounds(const dt_skipper *self, dt_tested_column *column, const page_statistics *statistics,
                       dt_fuel *fuel) {
    const dt_statistics *values = &statistics->values;
    dt_bounds *bounds = &column->bounds;
    dt_slice ends[2];
    dt_burn(fuel, 300);
    *bounds = (dt_bounds){.has_no_null = !column->leaf->max_definition || !values->null_count,
                          .has_no_nan = !values->nan_count};
    bool has_bounds = values->min.data || values->old_min.data;
    bounds->has_only_nulls =
        statistics->has_only_nulls && !bounds->has_no_null && !has_bounds && !self->footer->is_from_polars;
    bounds->has_range = !column->leaf->out.zone && choose_ends(self->footer, column->leaf->out.stored, values, ends) &&
                        decode_ends(column, ends, fuel);
    if (!bounds->has_range) return;
    bounds->low = dt_vector_value(column->ends, 0);
    bounds->high = dt_vector_value(column->ends, 1);
}

static void set_chunk_bounds(const dt_skipper *self, dt_tested_column *column, dt_fuel *fuel) {
    const dt_chunk *chunk = &column->chunk;
    bool has_only_nulls =
        column->leaf->max_definition && (uint64_t)chunk->statistics.null_count == self->footer->group_rows;
    set_bounds(self, column, &(page_statistics){chunk->statistics, has_only_nulls}, fuel);
    /* Polars leaves each page that has a NaN out of its chunk's bounds, with all the page's other values. */
    if (self->footer->is_from_polars && column->leaf->type == DT_FLOAT64) column->bounds.has_range = false;
}

static dt_bounds find_bounds(void *state, uint32_t id) {
    const dt_skipper *self = state;
    const dt_tested_column *column = self->columns;
    for (uint32_t count = self->column_count; count > 1; count -= count / 2) {
        if (column[count / 2].id <= id) column += count / 2;
    }
    return column->id == id ? column->bounds : (dt_bounds){0};
}

/* READY if the filter may hold within the columns' bounds, and DONE if not. */
static dt_poll try_filter(dt_skipper *self, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    for (; poll == DT_POLL_READY && self->column_count && self->next_condition < self->filter.count;
         self->next_condition++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        const dt_expr *condition = self->filter.conditions[self->next_condition];
        if (!dt_expr_may_hold(condition, find_bounds, self, self->arena.memory, fuel)) poll = DT_POLL_DONE;
    }
    self->next_condition = 0;
    return poll;
}

/* ---- The page index ---- */

static bool is_among_pages(const dt_skipper *self, dt_file_range range) {
    return range.size && range.offset < self->pages->data_end && range.size <= self->pages->data_end - range.offset;
}

static void start_index(dt_skipper *self, dt_file_range range) {
    if (self->is_in_index) return;
    dt_pages_start_struct(self->pages, range.offset, range.size);
    self->is_in_index = self->is_sound = true;
    self->page_count = self->next_range = 0;
    self->offset = self->size = self->first_row = 0;
    self->has_page = self->has_ended = false;
}

static bool take_page_statistic(dt_skipper *self, const dt_thrift *field) {
    static const uint8_t lists[] = {NULL_PAGES, MIN_VALUES, MAX_VALUES, NULL_COUNTS, NAN_COUNTS};
    const uint8_t *list = field->path <= NAN_COUNTS ? memchr(lists, (int)field->path, sizeof lists) : NULL;
    if (!list) return true;
    dt_string *pages = &self->page_statistics;
    size_t at = self->counts[list - lists]++ * sizeof(page_statistics);
    const page_statistics unknown = {.values = {.null_count = -1, .nan_count = -1}};
    if (at == pages->size) dt_string_append(pages, (dt_slice){(const char *)&unknown, sizeof unknown});
    if (pages->failed) return false;
    page_statistics *page = (page_statistics *)(void *)(pages->data + at);
    if (*list == NULL_PAGES) page->has_only_nulls = field->integer;
    if (*list == NULL_COUNTS) page->values.null_count = field->integer;
    if (*list == NAN_COUNTS) page->values.nan_count = field->integer;
    if ((*list != MIN_VALUES && *list != MAX_VALUES) || !field->bytes.data) return true;
    dt_slice *bound = *list == MIN_VALUES ? &page->values.min : &page->values.max;
    *bound = dt_bound_copy(&self->arena, field->bytes);
    return bound->data;
}

/* DONE if it is too large to hold. */
static dt_poll read_column_index(dt_skipper *self, const dt_tested_column *column, dt_fuel *fuel) {
    start_index(self, column->chunk.column_index);
    dt_poll poll;
    while ((poll = dt_thrift_next(&self->pages->thrift, fuel)) == DT_POLL_READY) {
        if (!take_page_statistic(self, &self->pages->thrift)) return dt_poll_no_memory(self->pages->context);
        if (self->page_statistics.size + self->arena.bytes > dt_memory_limit(self->arena.memory) / 16) break;
    }
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    self->is_in_index = false;
    return poll == DT_POLL_DONE ? DT_POLL_READY : DT_POLL_DONE;
}

/* Goes through an offset index. READY with the next page in `page` and `page_rows`, until `has_page` is cleared. Only
 * the page after it tells where its rows end. */
static dt_poll next_page(dt_skipper *self, const dt_leaf *leaf, dt_fuel *fuel) {
    const dt_thrift *field = &self->pages->thrift;
    while (!self->has_page && !self->has_ended && self->is_sound) {
        dt_poll poll = dt_thrift_next(&self->pages->thrift, fuel);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
        self->has_ended = poll == DT_POLL_DONE;
        if (field->path == DT_FIELD(PAGE_LOCATION, 1)) self->offset = (uint64_t)field->integer;
        if (field->path == DT_FIELD(PAGE_LOCATION, 2)) self->size = dt_thrift_count(field, INT32_MAX);
        if (field->path == DT_FIELD(PAGE_LOCATION, 3)) self->first_row = (uint64_t)field->integer;
        if (!self->has_ended && field->path != DT_END_OF(PAGE_LOCATION)) continue;
        if (self->has_ended) self->first_row = self->footer->group_rows;
        self->has_page = self->page_count++ > 0;
        self->page = self->following;
        self->page_rows = (dt_row_range){self->has_page ? self->page_rows.end : 0, self->first_row};
        self->following = (dt_file_range){self->offset, self->size};
        self->is_sound = self->has_page
                             ? self->page_rows.first <= self->first_row && self->page.offset >= leaf->start &&
                                   self->page.offset < leaf->end && self->first_row <= self->footer->group_rows
                             : !self->first_row;
    }
    if (self->has_page && self->is_sound) return DT_POLL_READY;
    self->is_in_index = false;
    return DT_POLL_DONE;
}

/* Leaves `next_range` at the first range that does not end before the page. */
static const dt_row_range *first_range_in_page(dt_skipper *self) {
    while (self->next_range < dt_range_count(self) && dt_ranges(self)[self->next_range].end <= self->page_rows.first)
        self->next_range++;
    return dt_ranges(self) + self->next_range;
}

static bool is_in_page(const dt_skipper *self, const dt_row_range *range) {
    return range < dt_ranges(self) + dt_range_count(self) && range->first < self->page_rows.end &&
           self->page_rows.first < self->page_rows.end;
}

static void keep_rows(dt_skipper *self, dt_string *ranges, dt_row_range rows) {
    dt_row_range *last = ranges->size ? (dt_row_range *)(void *)(ranges->data + ranges->size) - 1 : NULL;
    if (last && (last->end == rows.first || ranges->size == self->most_ranges * sizeof rows)) {
        last->end = rows.end;
    } else {
        dt_string_append(ranges, (dt_slice){(const char *)&rows, sizeof rows});
    }
}

static void set_page_bounds(const dt_skipper *self, dt_tested_column *column, size_t number, dt_fuel *fuel) {
    page_statistics page = ((const page_statistics *)(const void *)self->page_statistics.data)[number];
    if (page.has_only_nulls) page.values.min.data = NULL;
    page.has_only_nulls &= (uint64_t)page.values.null_count == self->page_rows.end - self->page_rows.first;
    set_bounds(self, column, &page, fuel);
}

static dt_poll try_pages(dt_skipper *self, dt_tested_column *column, dt_fuel *fuel) {
    size_t count = self->page_statistics.size / sizeof(page_statistics);
    start_index(self, column->chunk.offset_index);
    dt_poll poll;
    while ((poll = next_page(self, column->leaf, fuel)) == DT_POLL_READY) {
        size_t number = self->page_count - 2;
        const dt_row_range *range = first_range_in_page(self);
        poll = DT_POLL_DONE;
        if (number < count && is_in_page(self, range)) {
            set_page_bounds(self, column, number, fuel);
            poll = try_filter(self, fuel);
        }
        if (poll == DT_POLL_YIELD) return poll;
        for (; poll == DT_POLL_READY && is_in_page(self, range); range++) {
            keep_rows(
                self, &self->kept,
                (dt_row_range){DT_MAX(range->first, self->page_rows.first), DT_MIN(range->end, self->page_rows.end)});
        }
        self->has_page = false;
    }
    if (poll != DT_POLL_DONE) return poll;
    if (self->kept.failed) return dt_poll_no_memory(self->pages->context);
    if (self->is_sound && self->page_count == count + 1) {
        dt_string before = self->ranges;
        self->ranges = self->kept;
        self->kept = before;
    }
    set_chunk_bounds(self, column, fuel);
    return DT_POLL_READY;
}

/* ---- Choosing and locating ---- */

static dt_poll try_chunks(dt_skipper *self, dt_fuel *fuel) {
    for (; self->next_column < self->column_count; self->next_column++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        set_chunk_bounds(self, &self->columns[self->next_column], fuel);
    }
    dt_poll poll = try_filter(self, fuel);
    if (poll == DT_POLL_YIELD) return poll;
    self->ranges.size = self->next_column = 0;
    if (poll == DT_POLL_READY && self->footer->group_rows)
        keep_rows(self, &self->ranges, (dt_row_range){0, self->footer->group_rows});
    self->state = DT_SKIP_CHOOSING_INDEX;
    return self->ranges.failed ? dt_poll_no_memory(self->pages->context) : DT_POLL_READY;
}

static dt_poll choose_index(dt_skipper *self) {
    if (self->next_column == self->column_count || !self->ranges.size) return DT_POLL_DONE;
    const dt_chunk *chunk = &self->columns[self->next_column].chunk;
    if (is_among_pages(self, chunk->column_index) && is_among_pages(self, chunk->offset_index)) {
        self->state = DT_SKIP_COLUMN_INDEX;
        self->page_statistics.size = self->kept.size = 0;
        memset(self->counts, 0, sizeof self->counts);
        self->mark = self->arena;
    } else {
        self->next_column++;
    }
    return DT_POLL_READY;
}

static dt_poll try_index(dt_skipper *self, dt_fuel *fuel) {
    dt_tested_column *column = &self->columns[self->next_column];
    dt_poll poll = self->state == DT_SKIP_COLUMN_INDEX ? read_column_index(self, column, fuel) : DT_POLL_READY;
    if (poll == DT_POLL_READY) {
        self->state = DT_SKIP_OFFSET_INDEX;
        poll = try_pages(self, column, fuel);
    }
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    dt_arena_rewind(&self->arena, &self->mark);
    dt_string_clear(&self->page_statistics);
    self->next_column++;
    self->state = DT_SKIP_CHOOSING_INDEX;
    return DT_POLL_READY;
}

dt_poll dt_skipper_choose(dt_skipper *self, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        poll = self->state == DT_SKIP_CHUNKS           ? try_chunks(self, fuel)
               : self->state == DT_SKIP_CHOOSING_INDEX ? choose_index(self)
                                                       : try_index(self, fuel);
    }
    if (poll != DT_POLL_DONE) return poll;
    self->state = DT_SKIP_CHUNKS;
    self->next_column = 0;
    return DT_POLL_READY;
}

dt_poll dt_skipper_locate(dt_skipper *self, const dt_leaf *leaf, dt_file_range offset_index, dt_range_pages *places,
                          dt_fuel *fuel) {
    dt_poll poll = DT_POLL_DONE;
    self->is_sound &= self->is_in_index;
    if (is_among_pages(self, offset_index)) start_index(self, offset_index);
    while (self->is_in_index && (poll = next_page(self, leaf, fuel)) == DT_POLL_READY) {
        const dt_row_range *range = first_range_in_page(self);
        self->skipped_pages += !is_in_page(self, range);
        for (; is_in_page(self, range); range++) {
            dt_range_pages *place = &places[range - dt_ranges(self)];
            if (range->first >= self->page_rows.first)
                *place = (dt_range_pages){self->page.offset, .rows_in_page = range->first - self->page_rows.first};
            place->end = DT_MIN(self->page.offset + self->page.size, leaf->end);
        }
        self->has_page = false;
    }
    if (poll != DT_POLL_DONE) return poll;
    for (uint32_t i = 0; !self->is_sound && i < dt_range_count(self); i++)
        places[i] = (dt_range_pages){.end = leaf->end};
    return DT_POLL_READY;
}

void dt_skipper_clear(dt_skipper *self) {
    for (uint32_t i = 0; i < self->column_count; i++) dt_vector_release(self->columns[i].ends);
    dt_string_clear(&self->ranges);
    dt_string_clear(&self->kept);
    dt_string_clear(&self->page_statistics);
    dt_arena_clear(&self->arena);
}
