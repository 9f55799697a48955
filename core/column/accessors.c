/* accessors.c: how a host reads a batch, which is then flat and has its schema. */
/* Optimise: rows */
#include "column/batch.h"
#include "column/conversion.h"
#include "types/interval.h"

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

uint32_t dt_batch_numbers(const dt_batch *batch, uint32_t column, uint32_t first, uint32_t count, double *out) {
    const dt_vector *vector = decimals_at(batch, column);
    if (!vector || first > batch->row_count || count > batch->row_count - first) return 0;
    uint32_t spelled_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_spelled = batch->exact_decimals && dt_vector_has_value(vector, first + i);
        out[i] = is_spelled ? NAN : dt_decimal_number(dt_vector_digits(vector, first + i), vector->type);
        spelled_count += isnan(out[i]) != 0;
    }
    return spelled_count;
}

const char *dt_batch_text(const dt_batch *batch, uint32_t column, uint32_t row, size_t *size) {
    bool exists = dt_type_is_text(dt_batch_column_type(batch, column)) && row < batch->row_count;
    return hand_over(exists ? dt_text_slice(&batch->columns[column]->texts[row]) : (dt_slice){0}, size);
}

/* Where a batch keeps the other form of a column that a host has asked for. NULL when there is no memory. */
static dt_vector **other_form(const dt_batch *batch, uint32_t column) {
    dt_batch **forms = &((dt_batch *)(uintptr_t)batch)->other_forms; /* NOLINT(performance-no-int-to-ptr) */
    if (!*forms) *forms = dt_batch_new(batch->memory, batch->column_count, 0);
    return *forms ? &(*forms)->columns[column] : NULL;
}

const double *dt_batch_float64s(const dt_batch *batch, uint32_t column) {
    if (dt_batch_column_type(batch, column) == DT_FLOAT64) return batch->columns[column]->floats;
    const dt_vector *decimals = decimals_at(batch, column);
    dt_vector **floats = decimals ? other_form(batch, column) : NULL;
    if (floats && !*floats && (*floats = dt_vector_new(batch->memory, DT_FLOAT64, batch->row_count))) {
        for (uint32_t row = 0; row < batch->row_count; row++)
            (*floats)->floats[row] =
                dt_decimal_to_float(dt_vector_digits(decimals, row), dt_decimal_scale(decimals->type));
    }
    return floats && *floats ? (*floats)->floats : NULL;
}

static const dt_vector *spelled_column(const dt_batch *batch, uint32_t column) {
    dt_vector **json = other_form(batch, column);
    if (json && !*json)
        dt_host_vector_convert(batch->columns[column], batch->row_count, DT_JSON, DT_EXACTLY, json, &(uint32_t){0});
    return json ? *json : NULL;
}

const char *dt_batch_spell(const dt_batch *batch, uint32_t column, uint32_t row, char scratch[64], size_t *size) {
    const dt_vector *vector = column_at(batch, column);
    if (vector && dt_type_is_nested(vector->type)) vector = spelled_column(batch, column);
    bool exists = vector && row < batch->row_count && dt_vector_has_value(vector, row);
    return hand_over(exists ? dt_vector_spell(vector, row, scratch) : (dt_slice){0}, size);
}

/* ---- Single values ---- */

/* What a nested datum has in `internal`. Any other has its spelling there. */
typedef struct nested_walk {
    dt_elements elements;
    bool exact_decimals;
} nested_walk;

_Static_assert(sizeof(nested_walk) <= DT_SPELLING_MAX && DT_SPELLING_MAX <= sizeof(dt_datum){0}.internal, "they fit");

static void fill_datum(dt_datum *datum, const dt_value *value, bool exact_decimals) {
    memset(datum, 0, offsetof(dt_datum, internal));
    if (value->is_null) return;
    datum->type = dt_type_id(value->type);
    if (dt_type_is_nested(value->type)) {
        nested_walk walk = {dt_elements_of(value->type, value->text), exact_decimals};
        memcpy(datum->internal, &walk, sizeof walk);
        return;
    }
    if (dt_type_is_decimal(value->type)) {
        dt_int128 digits = dt_value_digits(value);
        datum->scale = dt_decimal_scale(value->type);
        datum->integer = (int64_t)digits.low;
        datum->high = digits.high;
        datum->real = exact_decimals ? NAN : dt_decimal_number(digits, value->type);
    } else if (value->type == DT_INTERVAL) {
        dt_interval interval = dt_interval_unpack(value->text);
        datum->integer = interval.micros;
        datum->high = interval.months;
    } else if (value->type == DT_FLOAT64) {
        datum->real = value->real;
    } else if (!dt_type_is_view(value->type)) {
        datum->integer = value->integer;
    }
    if (value->type != DT_BOOL && value->type != DT_FLOAT64)
        datum->text = hand_over(dt_value_spell(value, (char *)datum->internal), &datum->size);
}

void dt_batch_datum(const dt_batch *batch, uint32_t column, uint32_t row, dt_datum *out) {
    const dt_vector *vector = column_at(batch, column);
    bool exists = vector && vector->type != DT_NULL && row < batch->row_count;
    dt_value value = exists ? dt_vector_value(vector, row) : (dt_value){.is_null = true};
    fill_datum(out, &value, exists && batch->exact_decimals);
}

int32_t dt_datum_next(dt_datum *datum, dt_datum *element) {
    if (!datum || !dt_is_type_id(datum->type) || !dt_type_is_nested((dt_type)datum->type)) return 0;
    nested_walk walk;
    memcpy(&walk, datum->internal, sizeof walk);
    dt_slice name = walk.elements.type->members[walk.elements.member].name;
    dt_value value;
    if (!dt_elements_next(&walk.elements, &value)) return 0;
    memcpy(datum->internal, &walk, sizeof walk);
    fill_datum(element, &value, walk.exact_decimals);
    element->name = hand_over(name, &element->name_size);
    return 1;
}
