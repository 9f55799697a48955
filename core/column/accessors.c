/* accessors.c: how a host reads a batch, which is then flat and has its schema. */
/* Optimise: rows */
#include "column/batch.h"

static const dt_vector *column_at(const dt_batch *batch, uint32_t column) {
    return batch && column < batch->column_count ? batch->columns[column] : NULL;
}

static const char *hand_over(dt_slice text, size_t *size) {
    if (size) *size = text.size;
    return text.data;
}

uint32_t dt_batch_row_count(const dt_batch *batch) { return batch ? batch->row_count : 0; }
uint32_t dt_batch_column_count(const dt_batch *batch) { return batch ? batch->column_count : 0; }
uint32_t dt_batch_partition(const dt_batch *batch) { return batch ? batch->partition : 0; }

const char *dt_batch_column_name(const dt_batch *batch, uint32_t column, size_t *size) {
    return hand_over(column_at(batch, column) ? batch->schema->fields[column].name : (dt_slice){0}, size);
}

int32_t dt_batch_column_type(const dt_batch *batch, uint32_t column) {
    const dt_vector *vector = column_at(batch, column);
    return vector ? dt_type_id(vector->type) : DT_NULL;
}

const char *dt_batch_spell_type(const dt_batch *batch, uint32_t column, char scratch[64], size_t *size) {
    const dt_vector *vector = column_at(batch, column);
    return hand_over(vector ? dt_type_text(vector->type, scratch) : (dt_slice){0}, size);
}

const uint8_t *dt_batch_validity(const dt_batch *batch, uint32_t column) {
    const dt_vector *vector = column_at(batch, column);
    return vector ? (const uint8_t *)vector->validity : NULL;
}

const int64_t *dt_batch_int64s(const dt_batch *batch, uint32_t column) {
    dt_type type = dt_batch_column_type(batch, column);
    return type != DT_NULL && dt_type_is_integral(type) ? batch->columns[column]->ints : NULL;
}

const double *dt_batch_float64s(const dt_batch *batch, uint32_t column) {
    return dt_batch_column_type(batch, column) == DT_FLOAT64 ? batch->columns[column]->floats : NULL;
}

const char *dt_batch_text(const dt_batch *batch, uint32_t column, uint32_t row, size_t *size) {
    bool exists = dt_type_is_text(dt_batch_column_type(batch, column)) && row < batch->row_count;
    return hand_over(exists ? dt_text_slice(&batch->columns[column]->texts[row]) : (dt_slice){0}, size);
}

const char *dt_batch_spell(const dt_batch *batch, uint32_t column, uint32_t row, char scratch[64], size_t *size) {
    const dt_vector *vector = column_at(batch, column);
    bool exists =
        vector && row < batch->row_count && dt_vector_has_value(vector, row) && !dt_type_is_nested(vector->type);
    return hand_over(exists ? dt_vector_spell(vector, row, scratch) : (dt_slice){0}, size);
}
