/* import.c: a run of an Arrow struct array's rows into a batch.
 *
 * Rows are copied, so that the budget counts them and the producer's buffers can go. Text is weighed first, which may
 * end the batch early. Nested values are then written row by row, which may end it earlier, and the rest by column. */
/* Optimise: rows */
#include "column/arrow/arrow.h"

#include "column/arrow/elements.h"
#include "column/arrow/values.h"

enum { SHORT_NESTED_BYTES = 4096, BATCH_BYTES_PER_ELEMENT = 8 };

struct dt_arrow_import {
    dt_arrow_slice slice;
    dt_arena arena;
    dt_arrow_column table;
    dt_schema fields;
    dt_batch *batch;
    uint32_t row_count;
    size_t row_width;
    uint64_t most_row_bytes;
    bool has_nested;
    /* The next nested value, and what the rows before it hold. */
    uint32_t row, column;
    uint64_t batch_bytes, element_count;
    dt_arrow_encoder encoder;
    char short_value[SHORT_NESTED_BYTES];
    uint32_t heap_bytes[DT_MAX_BATCH_ROWS]; /* Of each row. */
};

static DT_ALWAYS_INLINE dt_arrow_place locate_arrow_cell(const dt_arrow_import *import, uint32_t row, uint32_t column) {
    return dt_arrow_locate_cell(&import->table, (int64_t)import->slice.offset + row, column);
}

static dt_status blame_arrow_cell(const dt_arrow_import *import, int64_t row, uint32_t column, dt_status status,
                                  dt_error *error) {
    dt_error_prepend(error, "column %s: row %lld: ", dt_quote(import->fields.fields[column].name).text, (long long)row);
    return status;
}

/* ---- Cutting the batch by bytes ---- */

static inline dt_status add_to_arrow_row(dt_arrow_import *import, uint32_t row, uint64_t size, dt_error *error) {
    if (size <= DT_TEXT_INLINE) return DT_OK;
    dt_memory *memory = import->arena.memory;
    if (size > import->most_row_bytes - import->heap_bytes[row]) {
        return dt_fail(error, DT_NO_MEMORY, "the value makes its row larger than an eighth of the memory option, %s",
                       dt_spell_size(dt_memory_limit(memory)).text);
    }
    import->heap_bytes[row] += (uint32_t)size;
    if (import->heap_bytes[row] > import->slice.max_bytes) dt_memory_expect_rows_of(memory, import->heap_bytes[row]);
    return DT_OK;
}

static dt_status weigh_arrow_texts(dt_arrow_import *import, uint32_t column, dt_error *error) {
    uint64_t total = 0;
    for (uint32_t row = 0; row < import->row_count; row++) {
        dt_arrow_place place = locate_arrow_cell(import, row, column);
        dt_status status = place.slot < 0 ? DT_OK : add_to_arrow_row(import, row, dt_arrow_text(place).size, error);
        if (status != DT_OK)
            return blame_arrow_cell(import, (int64_t)import->slice.offset + row, column, status, error);
        total += import->heap_bytes[row] + import->row_width;
        if (total >= import->slice.max_bytes) import->row_count = row + 1;
    }
    return DT_OK;
}

/* ---- Nested values ---- */

/* A short value is written once and copied. A long one is measured, and then written where it stays. */
static dt_status import_nested_value(dt_arrow_import *import, int64_t *fuel, dt_error *error) {
    dt_arrow_encoder *encoder = &import->encoder;
    dt_vector *vector = import->batch->columns[import->column];
    dt_arrow_place place = locate_arrow_cell(import, import->row, import->column);
    if (place.slot < 0) {
        dt_vector_set_null(vector, import->row);
        return dt_arrow_read_value(place, &(dt_value){0}, NULL, error);
    }
    dt_status status =
        encoder->depth ? DT_OK : dt_arrow_encoder_start(encoder, place, import->short_value, SHORT_NESTED_BYTES, error);
    if (status == DT_OK) status = dt_arrow_encoder_resume(encoder, import->most_row_bytes, fuel, error);
    if (status != DT_OK) return status;
    if (encoder->room != import->short_value) {
        vector->texts[import->row] = dt_text_view(encoder->room, encoder->capacity);
        return DT_OK;
    }
    import->element_count += encoder->element_count;
    status = add_to_arrow_row(import, import->row, encoder->size, error);
    if (status != DT_OK) return status;
    size_t size = (size_t)encoder->size;
    if (size <= SHORT_NESTED_BYTES) {
        dt_slice bytes = {import->short_value + (SHORT_NESTED_BYTES - size), size};
        return dt_vector_set_text(vector, import->row, bytes) ? DT_OK : dt_fail_memory(vector->memory, error);
    }
    char *room = dt_vector_own_heap(vector) ? dt_heap_alloc(vector->heap, size) : NULL;
    if (!room) return dt_fail_memory(vector->memory, error);
    status = dt_arrow_encoder_start(encoder, place, room, size, error);
    return status == DT_OK ? DT_AGAIN : status;
}

/* Many small elements end a batch too, since a host may copy one with no pause. */
static dt_status import_nested_values(dt_arrow_import *import, int64_t *fuel, dt_error *error) {
    for (; import->row < import->row_count; import->row++, import->column = 0) {
        for (; import->column < import->fields.count; import->column++) {
            if (!dt_type_is_nested(import->fields.fields[import->column].type)) continue;
            dt_status status;
            do status = import_nested_value(import, fuel, error);
            while (status == DT_AGAIN && *fuel > 0);
            if (status == DT_AGAIN) return DT_AGAIN;
            if (status == DT_OK) continue;
            return blame_arrow_cell(import, (int64_t)import->slice.offset + import->row, import->column, status, error);
        }
        import->batch_bytes += import->heap_bytes[import->row] + import->row_width;
        uint64_t weight = DT_MAX(import->batch_bytes, import->element_count * BATCH_BYTES_PER_ELEMENT);
        if (weight >= import->slice.max_bytes) import->row_count = import->row + 1;
    }
    return DT_OK;
}

/* ---- The batch ---- */

static dt_status name_arrow_columns(dt_arrow_import *import, dt_error *error) {
    for (uint32_t i = 0; i < import->table.child_count; i++) {
        const dt_arrow_column *column = &import->table.children[i];
        if (dt_schema_find(&import->fields, column->name) != DT_NO_COLUMN) {
            return dt_fail(error, DT_BAD_DATA, "column %s: two columns have this name; rename one",
                           dt_quote(column->name).text);
        }
        if (!dt_schema_add(&import->fields, &import->arena, (dt_field){.name = column->name, .type = column->type})) {
            return dt_fail_memory(import->arena.memory, error);
        }
        import->has_nested |= dt_type_is_nested(column->type);
    }
    return DT_OK;
}

static dt_status start_arrow_batch(dt_arrow_import *import, dt_error *error) {
    const dt_arrow_slice *slice = &import->slice;
    const dt_schema *fields = &import->fields;
    dt_memory *memory = import->arena.memory;
    uint64_t length = slice->array ? (uint64_t)slice->array->length : 0;
    if (slice->offset > length) {
        return dt_fail(error, DT_MISUSE, "row %llu is past the end of the Arrow array",
                       (unsigned long long)slice->offset);
    }
    import->row_width = dt_schema_row_width(fields);
    import->most_row_bytes = DT_MIN(dt_memory_limit(memory) / 8, (size_t)INT32_MAX);
    size_t most_rows = dt_clamp(slice->max_bytes / DT_MAX(import->row_width, 1), 1, slice->max_rows);
    import->row_count = (uint32_t)DT_MIN(length - slice->offset, most_rows);
    for (uint32_t i = 0; i < fields->count; i++) {
        dt_status status = dt_type_is_text(fields->fields[i].type) ? weigh_arrow_texts(import, i, error) : DT_OK;
        if (status != DT_OK) return status;
    }
    dt_batch *batch = import->batch = dt_batch_new_flat(memory, fields, import->row_count);
    if (batch) batch->schema = dt_schema_clone(memory, fields);
    return batch && batch->schema ? DT_OK : dt_fail_memory(memory, error);
}

dt_status dt_arrow_import_new(dt_memory *memory, const dt_arrow_slice *slice, dt_arrow_import **out, dt_error *error) {
    dt_arrow_import *import = *out = dt_alloc_zeroed(memory, sizeof *import);
    if (!import) return dt_fail_memory(memory, error);
    import->slice = *slice;
    import->arena.memory = memory;
    dt_status status = dt_arrow_table_open(&import->arena, slice->schema, slice->array, &import->table, error);
    if (status == DT_OK) status = name_arrow_columns(import, error);
    if (status == DT_OK) status = start_arrow_batch(import, error);
    if (status == DT_OK) return DT_OK;
    dt_arrow_import_free(import);
    *out = NULL;
    return status;
}

dt_status dt_arrow_import_resume(dt_arrow_import *import, int64_t *fuel, dt_batch **out, dt_error *error) {
    dt_status status = import->has_nested ? import_nested_values(import, fuel, error) : DT_OK;
    if (status != DT_OK) return status;
    dt_batch *batch = import->batch;
    batch->row_count = import->row_count;
    for (uint32_t i = 0; batch->row_count && i < batch->column_count; i++) {
        if (dt_type_is_nested(batch->columns[i]->type)) continue;
        int64_t row = (int64_t)import->slice.offset;
        status = dt_arrow_copy_values(&import->table, i, &row, batch->row_count, batch->columns[i], error);
        if (status != DT_OK) return blame_arrow_cell(import, row, i, status, error);
    }
    *fuel -= (int64_t)dt_batch_bytes(batch);
    *out = batch;
    import->batch = NULL;
    return DT_OK;
}

void dt_arrow_import_free(dt_arrow_import *import) {
    if (!import) return;
    dt_batch_free(import->batch);
    dt_arena_clear(&import->arena);
    dt_free(import);
}
