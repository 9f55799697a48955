/* accessors.c: how a host reads a batch, which is then flat and has its schema. */
/* Optimise: rows */
#include "base/digits.h"
#include "base/number.h"
#include "column/batch.h"
#include "column/decimal.h"

#include <math.h>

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

static const dt_vector *decimals_at(const dt_batch *batch, uint32_t column) {
    const dt_vector *vector = column_at(batch, column);
    return vector && dt_type_is_decimal(vector->type) ? vector : NULL;
}

uint32_t dt_batch_precision(const dt_batch *batch, uint32_t column) {
    const dt_vector *vector = decimals_at(batch, column);
    return vector ? dt_decimal_precision(vector->type) : 0;
}

uint32_t dt_batch_scale(const dt_batch *batch, uint32_t column) {
    const dt_vector *vector = decimals_at(batch, column);
    return vector ? dt_decimal_scale(vector->type) : 0;
}

static DT_NO_INLINE double long_number(dt_int128 digits, dt_type type) {
    dt_value number = {DT_FLOAT64, .real = dt_decimal_to_float(digits, dt_decimal_scale(type))};
    if (dt_decimal_scale(type) == 0) return fabs(number.real) < 0x1p53 ? number.real : NAN;
    dt_int128 printed;
    bool is_exact = dt_decimal_from_value(&number, type, &printed) == DT_DECIMAL_EXACT;
    return is_exact && dt_int128_compare(printed, digits) == 0 ? number.real : NAN;
}

/* The float64 that prints as a decimal's value, or NaN. No two numbers of 15 digits share a float. */
static DT_ALWAYS_INLINE double number_of(dt_int128 digits, dt_type type) {
    const int64_t most = INT64_C(999999999999999), low = (int64_t)digits.low;
    uint32_t scale = dt_decimal_scale(type);
    bool is_short = dt_int128_fits_int64(digits) && low >= -most && low <= most;
    if (DT_LIKELY(is_short && scale < DT_COUNT_OF(dt_float_powers_of_ten)))
        return (double)low / dt_float_powers_of_ten[scale];
    return long_number(digits, type);
}

uint32_t dt_batch_numbers(const dt_batch *batch, uint32_t column, uint32_t first, uint32_t count, double *out) {
    const dt_vector *vector = decimals_at(batch, column);
    if (!vector || first > batch->row_count || count > batch->row_count - first) return 0;
    uint32_t spelled_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_spelled = batch->exact_decimals && dt_vector_has_value(vector, first + i);
        out[i] = is_spelled ? NAN : number_of(dt_vector_digits(vector, first + i), vector->type);
        spelled_count += isnan(out[i]) != 0;
    }
    return spelled_count;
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
