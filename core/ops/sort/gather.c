/* gather.c: slots are moved first, which tells how much long text the rows have; then as many rows are kept as
 * fit, and their text is copied. An outsize row gets a batch to itself, which shares its text instead. */
/* Optimise: unrolled */
#include "ops/sort/gather.h"

enum { SLOT_FUEL = 6, HEAP_CHUNK_BYTES = 32 * 1024, TEXTS_AHEAD = 32, CACHE_LINE = 64 };

typedef struct dt_gather_column {
    const void **values; /* Of each source. */
    bool has_nulls, has_long_text;
    uint64_t text_bytes; /* Of the rows being added. */
} gather_column;

bool dt_gather_init(dt_gather *gather, dt_context *context, const dt_schema *schema, uint32_t source_count,
                    size_t max_bytes, uint64_t rows_left) {
    size_t pointers = (size_t)source_count * (schema->count + 1);
    gather_column *columns = dt_alloc(context->memory, schema->count * sizeof *columns + pointers * sizeof(void *));
    if (!columns) return false;
    const void **table = (const void **)(columns + schema->count);
    for (uint32_t i = 0; i < schema->count; i++, table += source_count) columns[i] = (gather_column){.values = table};
    *gather = (dt_gather){.context = context,
                          .schema = schema,
                          .sources = (const dt_batch **)table,
                          .columns = columns,
                          .row_width = dt_schema_row_width(schema),
                          .max_bytes = max_bytes,
                          .rows_left = rows_left};
    return true;
}

void dt_gather_clear(dt_gather *gather) {
    dt_batch_free(gather->batch);
    dt_free(gather->columns);
    *gather = (dt_gather){0};
}

void dt_gather_set_source(dt_gather *gather, uint32_t source, const dt_batch *batch) {
    gather->sources[source] = batch;
    for (uint32_t i = 0; i < gather->schema->count; i++) {
        const dt_vector *vector = batch->columns[i];
        gather_column *column = &gather->columns[i];
        column->values[source] = vector->values;
        column->has_nulls |= vector->validity != NULL;
        column->has_long_text |= vector->heap && dt_type_is_view(vector->type);
    }
}

static void prefetch_bytes(const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE) DT_PREFETCH(bytes + at);
}

void dt_gather_prefetch(const dt_gather *gather, const dt_batch *source, uint32_t first, uint32_t count) {
    uint32_t end = DT_MIN(first + count, source->row_count);
    uint32_t later = DT_MIN(count, source->row_count - end);
    for (uint32_t i = 0; i < gather->schema->count; i++) {
        const dt_vector *vector = source->columns[i];
        size_t width = dt_type_width(vector->type);
        prefetch_bytes((const char *)vector->values + end * width, later * width);
        if (!gather->columns[i].has_long_text) continue;
        for (uint32_t row = first; row < end; row += 2) DT_PREFETCH(vector->texts[row].data);
    }
}

static bool start_batch(dt_gather *gather) {
    size_t fitting = gather->max_bytes / DT_MAX(gather->row_width + gather->text_per_row, (size_t)1);
    gather->capacity = (uint32_t)DT_MIN(dt_clamp(fitting, 1, gather->context->batch_rows), gather->rows_left);
    gather->batch = dt_batch_new_flat(gather->context->memory, gather->schema, gather->capacity);
    return gather->batch != NULL;
}

static DT_ALWAYS_INLINE void move_slots(char *restrict to, const void *const *values, const uint64_t *refs,
                                        uint32_t count, size_t width) {
    for (uint32_t i = 0; i < count; i++) {
        memcpy(to + i * width, (const char *)values[dt_ref_source(refs[i])] + dt_ref_row(refs[i]) * width, width);
    }
}

static void move_columns(dt_gather *gather, const uint64_t *refs, uint32_t count) {
    uint32_t at = gather->batch->row_count;
    for (uint32_t i = 0; i < gather->schema->count; i++) {
        dt_vector *to = gather->batch->columns[i];
        switch (dt_type_layout(to->type)) {
        case DT_LAYOUT_WORD:
            move_slots((char *)(to->words + at), gather->columns[i].values, refs, count, sizeof *to->words);
            break;
        case DT_LAYOUT_VIEW:
            move_slots((char *)(to->texts + at), gather->columns[i].values, refs, count, sizeof *to->texts);
            break;
        }
    }
}

/* Of rows whose slots have been moved. Leaves each column's part in its `text_bytes`. */
static uint64_t measure_text(dt_gather *gather, uint32_t first, uint32_t count) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < gather->schema->count; i++) {
        gather_column *column = &gather->columns[i];
        if (!column->has_long_text) continue;
        column->text_bytes = dt_long_text_bytes(gather->batch->columns[i]->texts + first, count);
        bytes += column->text_bytes;
    }
    return bytes;
}

/* How many of the moved rows have room for their text, which is then measured. A batch has room for one. */
static uint32_t admit_rows(dt_gather *gather, uint32_t count) {
    uint32_t at = gather->batch->row_count;
    uint64_t bytes = measure_text(gather, at, count);
    /* The capacity is an estimate, so a little more is let in rather than leave slots empty. */
    size_t most = gather->max_bytes + gather->max_bytes / 8;
    uint64_t used = gather->text_bytes + at * gather->row_width;
    if (bytes && used + bytes + count * gather->row_width > most) {
        uint32_t fitting = 0;
        while ((used += gather->row_width + measure_text(gather, at + fitting, 1)) <= most) fitting++;
        count = DT_MAX(fitting, at == 0);
        bytes = measure_text(gather, at, count);
    }
    gather->text_bytes += (size_t)bytes;
    return count;
}

static bool copy_text(dt_vector *to, uint32_t at, uint32_t count, size_t bytes) {
    dt_heap *heap = dt_vector_own_heap(to);
    if (!heap) return false;
    dt_text *texts = to->texts + at;
    for (uint32_t i = 0; !DT_CAN_PREFETCH && i < count; i++)
        DT_TOUCH(dt_text_is_inline(&texts[i]) ? texts[i].bytes : texts[i].data);
    for (uint32_t i = 0; i < count; i++) {
        if (i + TEXTS_AHEAD < count) DT_PREFETCH(texts[i + TEXTS_AHEAD].data);
        size_t size = texts[i].size;
        if (size <= DT_TEXT_INLINE) continue;
        if (size > heap->room && !dt_heap_grow(heap, DT_MAX(size, DT_MIN(bytes, HEAP_CHUNK_BYTES)))) return false;
        if (!dt_heap_adopt(heap, &texts[i])) return false;
        bytes -= size;
    }
    return true;
}

static void copy_nulls(const dt_gather *gather, uint32_t column, const uint64_t *refs, uint32_t count) {
    dt_vector *to = gather->batch->columns[column];
    uint64_t *validity = dt_vector_own_validity(to);
    for (uint32_t i = 0, at = gather->batch->row_count; i < count; i++, at++) {
        const dt_vector *from = gather->sources[dt_ref_source(refs[i])]->columns[column];
        validity[at / 64] &= ~((uint64_t)!dt_vector_has_value(from, dt_ref_row(refs[i])) << (at % 64));
    }
}

static bool share_outsize_row(dt_gather *gather, uint64_t ref) {
    uint32_t row = dt_ref_row(ref);
    dt_batch_free(gather->batch);
    gather->batch = dt_batch_share(gather->sources[dt_ref_source(ref)], NULL, gather->schema->count);
    return gather->batch && dt_batch_select(gather->batch, &row, 1) && dt_batch_flatten(gather->batch);
}

static bool finish_rows(dt_gather *gather, const uint64_t *refs, uint32_t count) {
    dt_batch *batch = gather->batch;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const gather_column *column = &gather->columns[i];
        if (column->has_nulls) copy_nulls(gather, i, refs, count);
        if (column->text_bytes && !copy_text(batch->columns[i], batch->row_count, count, (size_t)column->text_bytes)) {
            return false;
        }
    }
    batch->row_count += count;
    return true;
}

bool dt_gather_add(dt_gather *gather, const uint64_t *refs, uint32_t count, uint32_t *taken, dt_fuel *fuel) {
    assert(count > 0 && count <= gather->rows_left && !gather->full);
    if (!gather->batch && !start_batch(gather)) return false;
    size_t text_before = gather->text_bytes;
    count = DT_MIN(count, gather->capacity - gather->batch->row_count);
    move_columns(gather, refs, count);
    uint32_t fitting = admit_rows(gather, count);
    bool outsize = !gather->batch->row_count && fitting == 1 && gather->text_bytes > gather->context->batch_bytes;
    if (!(outsize ? share_outsize_row(gather, refs[0]) : finish_rows(gather, refs, fitting))) return false;
    *taken = fitting;
    gather->rows_left -= *taken;
    gather->full = outsize || fitting < count || gather->batch->row_count == gather->capacity;
    dt_burn(fuel, (count + UINT64_C(8)) * gather->schema->count * SLOT_FUEL + (gather->text_bytes - text_before) / 2);
    return true;
}

dt_batch *dt_gather_take(dt_gather *gather) {
    dt_batch *batch = gather->batch;
    if (batch) gather->text_per_row = gather->text_bytes / batch->row_count;
    gather->batch = NULL;
    gather->text_bytes = 0;
    gather->full = false;
    return batch;
}
