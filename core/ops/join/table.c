/* table.c: filling a join's table, and reading its rows back. */
/* Optimise: rows */
#include "ops/join/table.h"

enum {
    INDEX_BYTES_PER_ROW = 16, /* Three slots and a link. */
    ORDER_BYTES_PER_ROW = 10, /* For each inequality. */
    /* The batch that fills the table may add a segment for each of its rows. */
    MAX_LINES = (1 << (DT_JOIN_ID_BITS - DT_JOIN_SLOT_BITS)) - DT_MAX_BATCH_ROWS - 1,
    MAX_DIRECTORY_BYTES = DT_MIB,
    FIRST_LINE_CAPACITY = 4,
    CACHE_LINE_BYTES = 64
};

_Static_assert(DT_MAX_BATCH_ROWS <= 1 << DT_JOIN_SLOT_BITS, "an id has room for any slot of a batch");

uint64_t dt_join_table_size(uint64_t rows, uint64_t bytes) { return bytes + rows * INDEX_BYTES_PER_ROW; }

size_t dt_join_table_bytes(const dt_join_table *table) {
    const dt_batch *open = table->appender.batch;
    uint64_t open_bytes = open ? dt_join_table_size(open->row_count, dt_batch_bytes(open)) : 0;
    uint64_t order_bytes = table->segments.rows * table->spec->inequality_count * ORDER_BYTES_PER_ROW;
    return (size_t)(dt_join_table_size(table->segments.rows, table->segments.bytes) + open_bytes + order_bytes);
}

bool dt_join_table_is_full(const dt_join_table *table) {
    return dt_join_table_bytes(table) >= table->limit || table->line_count >= MAX_LINES ||
           sizeof(dt_join_entry) * table->line_size * table->line_count >= MAX_DIRECTORY_BYTES;
}

/* ---- Filling ---- */

static dt_join_entry *add_line(dt_join_table *table) {
    if (table->line_count == table->line_capacity) {
        uint32_t capacity = DT_MAX(table->line_capacity * 2, (uint32_t)FIRST_LINE_CAPACITY);
        size_t bytes = sizeof(dt_join_entry) * table->line_size * capacity;
        dt_join_entry *directory = dt_resize(table->context->memory, table->directory, bytes);
        if (!directory) return NULL;
        table->directory = directory;
        table->line_capacity = capacity;
    }
    return dt_join_line(table, dt_join_id(table->line_count++, 0));
}

bool dt_join_table_open(dt_join_table *table, int side) {
    static const dt_text no_value = {{0, 0}};
    uint32_t column_count = table->spec->inputs[side]->count;
    table->side = side;
    table->line_size =
        DT_JOIN_COLUMN_ENTRIES + column_count + (table->spec->inequality_count ? DT_JOIN_ORDER_ENTRIES : 0);
    table->least_key = INT64_MAX;
    table->greatest_key = INT64_MIN;
    table->no_link = DT_JOIN_MATCHED;
    table->columns = dt_alloc_zeroed(table->context->memory, column_count * sizeof *table->columns);
    dt_join_entry *line = table->columns ? add_line(table) : NULL;
    if (!line) return false;
    memset(line, 0, table->line_size * sizeof *line);
    line[DT_JOIN_LINKS_ENTRY].links = &table->no_link;
    for (uint32_t i = 0; i < column_count; i++) line[DT_JOIN_COLUMN_ENTRIES + i].values = &no_value;
    return true;
}

static void widen_key_range(dt_join_table *table, const dt_vector *key, uint32_t count) {
    int64_t least = table->least_key;
    int64_t greatest = table->greatest_key;
    for (uint32_t i = 0; i < count; i++) {
        if (!dt_vector_has_value(key, i)) continue;
        least = DT_MIN(least, key->ints[i]);
        greatest = DT_MAX(greatest, key->ints[i]);
    }
    table->least_key = least;
    table->greatest_key = greatest;
}

static bool add_segment(dt_join_table *table, dt_batch *segment) {
    dt_batch_list_push(&table->segments, segment);
    dt_join_entry *line = add_line(table);
    if (!line) return false;
    line[DT_JOIN_BATCH_ENTRY].batch = segment;
    for (uint32_t i = 0; i < segment->column_count; i++) {
        const dt_vector *vector = segment->columns[i];
        line[DT_JOIN_COLUMN_ENTRIES + i].values = vector->values;
        table->columns[i].has_nulls |= vector->validity != NULL;
        table->columns[i].has_long_text |= vector->heap != NULL;
    }
    if (dt_join_has_integer_key(table->spec)) {
        widen_key_range(table, segment->columns[table->spec->keys[table->side][0]], segment->row_count);
    }
    return true;
}

bool dt_join_table_seal(dt_join_table *table) {
    dt_batch *segment = dt_appender_take(&table->appender);
    return !segment || add_segment(table, segment);
}

/* What the rows of a flat batch need, which may be far less than it keeps alive. */
static size_t packed_bytes(const dt_schema *schema, const dt_batch *batch) {
    size_t bytes = dt_schema_row_width(schema) * batch->row_count;
    for (uint32_t i = 0; i < schema->count; i++) {
        const dt_vector *vector = batch->columns[i];
        for (uint32_t row = 0; vector->heap && row < batch->row_count; row++) {
            bytes += dt_text_is_inline(&vector->texts[row]) ? 0 : vector->texts[row].size;
        }
    }
    return bytes;
}

static size_t segment_bytes(const dt_join_table *table) {
    return DT_MIN(table->context->batch_bytes, table->limit / 8);
}

/* Copies a batch to the open segment. A new one gets as many slots as rows of this size would fill. */
static bool pack_rows(dt_join_table *table, const dt_batch *batch, size_t row_bytes) {
    dt_appender *appender = &table->appender;
    size_t capacity = dt_clamp(segment_bytes(table) / DT_MAX(row_bytes, (size_t)1), 1, DT_MAX_BATCH_ROWS);
    uint32_t rows[DT_MAX_BATCH_ROWS];
    for (uint32_t i = 0; i < batch->row_count; i++) rows[i] = i;
    for (uint32_t first = 0, taken; first < batch->row_count; first += taken) {
        if (!appender->batch) {
            dt_appender_init(appender, table->context->memory, table->spec->inputs[table->side], (uint32_t)capacity,
                             segment_bytes(table));
        }
        if (!dt_appender_add(appender, batch, first ? rows + first : NULL, batch->row_count - first, &taken)) {
            return false;
        }
        if (dt_appender_is_full(appender) && !dt_join_table_seal(table)) return false;
    }
    return true;
}

/* A part's batches were written long ago, and fetching them in order is much cheaper than missing on each row. */
static void prefetch_values(const dt_batch *batch) {
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const char *values = batch->columns[i]->values;
        size_t bytes = batch->row_count * dt_type_width(batch->columns[i]->type);
        for (size_t at = 0; at < bytes; at += CACHE_LINE_BYTES) DT_PREFETCH(values + at);
    }
}

bool dt_join_table_add(dt_join_table *table, dt_batch *batch, dt_fuel *fuel) {
    bool added = dt_batch_flatten(batch);
    if (added) {
        size_t bytes = packed_bytes(table->spec->inputs[table->side], batch);
        dt_burn(fuel, 200 + (uint64_t)batch->row_count * 2 + bytes / 2);
        /* A batch that is large enough, and wastes little, is a segment as it is. */
        bool is_large = batch->row_count >= DT_MAX_BATCH_ROWS / 2 || bytes >= segment_bytes(table) / 4;
        if (!is_large || dt_batch_bytes(batch) > bytes + bytes / 4) {
            added = pack_rows(table, batch, bytes / batch->row_count);
        } else if ((added = !table->spec->inequality_count || dt_join_table_seal(table))) { /* Sorted rows stay so. */
            prefetch_values(batch);
            return add_segment(table, batch);
        }
    }
    dt_batch_free(batch);
    return added;
}

void dt_join_table_clear(dt_join_table *table) {
    dt_discard(table->context, &table->segments);
    dt_discard(table->context, &table->index.blocks);
    dt_free(table->index.pages);
    dt_free(table->index.buckets.pages);
    dt_free(table->directory);
    dt_free(table->columns);
    dt_appender_clear(&table->appender);
    *table = (dt_join_table){.context = table->context, .spec = table->spec, .limit = table->limit};
}

/* ---- Reading ---- */

static bool gather_text(dt_vector *to, dt_join_values from, const uint32_t *ids, uint32_t count, bool may_be_long) {
    dt_text *restrict texts = to->texts;
    for (uint32_t i = 0; i < count; i++) texts[i] = *dt_join_text(from, ids[i]);
    if (!may_be_long) return true;
    for (uint32_t i = 0; i < count; i++) {
        if (!dt_text_is_inline(&texts[i])) DT_PREFETCH(texts[i].data);
    }
    dt_heap *heap = dt_vector_own_heap(to);
    for (uint32_t i = 0; heap && i < count; i++) {
        if (!dt_heap_adopt(heap, &texts[i])) return false;
    }
    return heap != NULL;
}

static void gather_validity(dt_vector *to, const dt_join_table *table, uint32_t column, const uint32_t *ids,
                            uint32_t count) {
    for (uint32_t first = 0; first < count; first += 64) {
        uint64_t missing = 0;
        for (uint32_t i = first; i < DT_MIN(count, first + 64); i++) {
            uint32_t id = ids[i];
            bool is_null = id && !dt_vector_has_value(dt_join_segment(table, id)->columns[column], dt_join_slot(id));
            missing |= (uint64_t)is_null << (i - first);
        }
        if (missing) dt_vector_own_validity(to)[first / 64] = ~missing;
    }
}

dt_vector *dt_join_table_gather(const dt_join_table *table, uint32_t column, const uint32_t *ids, uint32_t count) {
    dt_type type = table->spec->inputs[table->side]->fields[column].type;
    dt_vector *vector = dt_vector_new(table->context->memory, type, count);
    if (!vector) return NULL;
    dt_join_values values = dt_join_values_of(table, column);
    switch (dt_type_layout(type)) {
    case DT_LAYOUT_WORD: {
        uint64_t *restrict words = vector->words;
        for (uint32_t i = 0; i < count; i++) words[i] = dt_join_word(values, ids[i]);
        break;
    }
    case DT_LAYOUT_VIEW:
        if (gather_text(vector, values, ids, count, table->columns[column].has_long_text)) break;
        dt_vector_release(vector);
        return NULL;
    }
    if (table->columns[column].has_nulls) gather_validity(vector, table, column, ids, count);
    return vector;
}
