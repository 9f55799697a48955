/* result.c: learning a function's columns, and converting what it gives by the rules of a builder. */
#include "ops/function/result.h"

#include "base/hash.h"
#include "column/conversion.h"
#include "ops/source/feed.h"

enum { FILTER_BITS = 1 << 16 };

static bool is_declared(const dt_call_result *result) { return !result->arena || result->declared.fields; }

/* Whether a host may well have no way to tell the two apart. */
static bool stands_for(dt_type given, dt_type type) {
    if (given == DT_TEXT) return dt_type_is_temporal(type) || type == DT_BYTES;
    if (dt_type_is_decimal(type)) return dt_type_is_number(given);
    return (given == DT_INT64 && type == DT_FLOAT64) || (given == DT_TIMESTAMP && type == DT_TIMESTAMP_NS);
}

/* ---- Learning ---- */

bool dt_call_result_start_learning(dt_call_result *result, dt_arena *arena, const dt_schema inputs[2],
                                   dt_schema declared) {
    *result =
        (dt_call_result){result->verb, result->columns, true, arena, {inputs[0], inputs[1]}, .declared = declared};
    bool has_decimals = false;
    for (const dt_schema *input = inputs; input < inputs + 2; input++)
        for (uint32_t i = 0; i < input->count; i++) has_decimals |= dt_type_is_decimal(input->fields[i].type);
    result->had_value = dt_arena_alloc(arena, inputs[0].count, sizeof *result->had_value);
    if (has_decimals) result->given_decimals = dt_arena_alloc(arena, FILTER_BITS / 64, sizeof(uint64_t));
    return result->had_value && (!has_decimals || result->given_decimals);
}

static size_t filter_bit(const dt_vector *decimals, uint32_t row, uint64_t name_hash) {
    return dt_hash_reduce(dt_hash_finish(dt_hash_step(name_hash, dt_vector_digits(decimals, row).low)), FILTER_BITS);
}

static void note_decimals(dt_call_result *result, dt_slice name, const dt_vector *decimals, uint32_t count) {
    uint64_t name_hash = dt_hash_bytes(0, name.data, name.size);
    for (uint32_t row = 0; row < count; row++) {
        size_t bit = filter_bit(decimals, row, name_hash);
        result->given_decimals[bit / 64] |= (uint64_t)dt_vector_has_value(decimals, row) << bit % 64;
    }
}

static bool were_given(const dt_call_result *result, dt_slice name, const dt_vector *decimals, uint32_t count) {
    uint64_t name_hash = dt_hash_bytes(0, name.data, name.size);
    for (uint32_t row = 0; row < count; row++) {
        if (dt_vector_has_value(decimals, row) && !dt_bit(result->given_decimals, filter_bit(decimals, row, name_hash)))
            return false;
    }
    return true;
}

void dt_call_result_watch(dt_call_result *result, int32_t input, const dt_batch *rows) {
    for (uint32_t i = 0; result->is_learning && i < result->inputs[input].count; i++) {
        const dt_vector *vector = rows->columns[i];
        if (dt_type_is_decimal(vector->type))
            note_decimals(result, result->inputs[input].fields[i].name, vector, rows->row_count);
        for (uint32_t row = 0; !input && !result->had_value[i] && vector->type != DT_NULL && row < rows->row_count;
             row++)
            result->had_value[i] = dt_vector_has_value(vector, row);
    }
}

/* A row may have no way to show a NULL. So a function that keeps every column that had values keeps the rest too. */
static bool passes_rows_through(const dt_call_result *result, const dt_schema *given) {
    bool keeps_some = false;
    for (uint32_t i = 0; i < result->inputs[0].count; i++) {
        if (!result->had_value[i]) continue;
        if (dt_schema_find(given, result->inputs[0].fields[i].name) == DT_NO_COLUMN) return false;
        keeps_some = true;
    }
    return keeps_some;
}

/* Gives `field`, a column of the input, the type that it comes back with. False when there is no memory. */
static bool learn_type(const dt_call_result *result, const dt_batch *batch, uint32_t column, dt_field *field) {
    const dt_vector *given = batch->columns[column];
    dt_status status = given->type == DT_NULL ? DT_OK : DT_BAD_DATA;
    if (stands_for(given->type, field->type)) {
        dt_vector *converted;
        status = dt_host_vector_convert(given, batch->row_count, field->type, DT_EXACTLY, &converted, &(uint32_t){0});
        if (converted && dt_type_is_decimal(field->type) &&
            !were_given(result, field->name, converted, batch->row_count))
            status = DT_BAD_DATA;
        dt_vector_release(converted);
    }
    if (status == DT_BAD_DATA) field->type = given->type;
    return status != DT_NO_MEMORY;
}

static bool precedes(dt_slice a, dt_slice b) {
    int order = memcmp(a.data, b.data, DT_MIN(a.size, b.size));
    return order ? order < 0 : a.size < b.size;
}

/* Until now `columns` has the input's decimals where the function was asked for floats. */
static bool learn_decimals(dt_call_result *result, const dt_batch *batch) {
    dt_schema columns = {0};
    for (uint32_t i = 0; i < result->declared.count; i++) {
        dt_field field = result->columns->fields[i];
        bool is_open = field.type != result->declared.fields[i].type;
        uint32_t at = is_open ? dt_schema_find(batch->schema, field.name) : DT_NO_COLUMN;
        if (at != DT_NO_COLUMN && !learn_type(result, batch, at, &field)) return false;
        if (is_open && !dt_type_is_decimal(field.type)) field.type = DT_FLOAT64;
        if (!dt_schema_add(&columns, result->arena, field)) return false;
    }
    *result->columns = columns;
    return true;
}

static bool learn_columns(dt_call_result *result, const dt_batch *batch) {
    const dt_schema *given = batch->schema;
    bool keeps_all = passes_rows_through(result, given);
    dt_schema columns = {0};
    for (uint32_t i = 0; i < result->inputs[0].count; i++) {
        dt_field field = result->inputs[0].fields[i];
        uint32_t at = dt_schema_find(given, field.name);
        if (at == DT_NO_COLUMN && !keeps_all) continue;
        if (at != DT_NO_COLUMN && !learn_type(result, batch, at, &field)) return false;
        if (!dt_schema_add(&columns, result->arena, field)) return false;
    }
    uint32_t first_new = columns.count;
    for (uint32_t i = 0; i < given->count; i++) {
        if (dt_schema_find(&result->inputs[0], given->fields[i].name) != DT_NO_COLUMN) continue;
        dt_field field = {.name = dt_arena_copy(result->arena, given->fields[i].name), .type = given->fields[i].type};
        if (!field.name.data) return false;
        uint32_t in_other = dt_schema_find(&result->inputs[1], field.name);
        if (in_other != DT_NO_COLUMN && dt_type_is_decimal(result->inputs[1].fields[in_other].type)) {
            field.type = result->inputs[1].fields[in_other].type;
            if (!learn_type(result, batch, i, &field)) return false;
        }
        if (!dt_schema_add(&columns, result->arena, field)) return false;
        uint32_t at = columns.count - 1;
        for (; at > first_new && precedes(field.name, columns.fields[at - 1].name); at--) {
            columns.fields[at] = columns.fields[at - 1];
        }
        columns.fields[at] = field;
    }
    *result->columns = columns;
    return true;
}

/* ---- Fitting ---- */

static uint32_t first_value(const dt_batch *batch, uint32_t column) {
    const dt_vector *vector = batch->columns[column];
    uint32_t row = vector->type == DT_NULL ? batch->row_count : 0;
    while (row < batch->row_count && !dt_vector_has_value(vector, row)) row++;
    return row;
}

static dt_poll refuse_value(const dt_call_result *result, dt_context *context, const dt_batch *batch, uint32_t column,
                            uint32_t row, dt_type type) {
    const dt_field *field = &batch->schema->fields[column];
    char scratch[DT_SPELLING_MAX];
    dt_value value = dt_vector_value(batch->columns[column], row);
    dt_quoted quoted =
        dt_type_is_nested(value.type) ? dt_value_quote(&value) : dt_quote(dt_value_spell(&value, scratch));
    dt_fail(context->error, DT_BAD_DATA, "%s: column %s: cannot take the %s %s", result->verb,
            dt_quote(field->name).text, dt_spell_type(field->type).text, quoted.text);
    if (dt_type_is_number(field->type) && (dt_type_is_decimal(type) || dt_type_is_decimal(field->type))) {
        dt_error_append(context->error, " as %s; declare it as %s in the schema option", dt_spell_type(type).text,
                        dt_spell_type(field->type).text);
    } else if (is_declared(result)) {
        dt_error_append(context->error, type == DT_NULL ? ", since the schema option gives it no type"
                                                        : " as the type that the schema option gives it");
    } else {
        dt_error_append(context->error,
                        ", since it had %s values in the function's first rows, which set the types; "
                        "declare it in the schema option",
                        type == DT_NULL ? "no" : dt_spell_type(type).text);
    }
    return DT_POLL_FAILED;
}

/* Whether later values of one type may convert to the type that the first rows gave their column. */
static bool may_join(dt_type given, dt_type type) {
    return stands_for(given, type) || (dt_type_is_number(given) && dt_type_is_number(type)) ||
           (dt_type_is_nested(given) && type == DT_JSON);
}

static dt_poll fit_column(const dt_call_result *result, dt_context *context, const dt_batch *given, uint32_t column,
                          dt_batch *fitted) {
    const dt_field *field = &given->schema->fields[column];
    const dt_schema *columns = result->columns;
    bool is_in_place = column < columns->count && dt_slice_equals(columns->fields[column].name, field->name);
    uint32_t at = is_in_place ? column : dt_schema_find(columns, field->name);
    dt_type type = at == DT_NO_COLUMN ? DT_NULL : columns->fields[at].type;
    uint32_t row = first_value(given, column);
    if (row == given->row_count) return DT_POLL_READY;
    if (type == field->type) {
        fitted->columns[at] = dt_vector_retain(given->columns[column]);
        return DT_POLL_READY;
    }
    bool may_convert = is_declared(result) ? type != DT_NULL : may_join(field->type, type);
    dt_status status = may_convert ? dt_host_vector_convert(given->columns[column], given->row_count, type,
                                                            DT_DESPITE_ROUNDING_ERROR, &fitted->columns[at], &row)
                                   : DT_BAD_DATA;
    if (status == DT_BAD_DATA) return refuse_value(result, context, given, column, row, type);
    return status == DT_OK ? DT_POLL_READY : dt_poll_no_memory(context);
}

static dt_poll fit_columns(const dt_call_result *result, dt_context *context, const dt_batch *given, dt_batch *fitted) {
    for (uint32_t i = 0; i < given->column_count; i++) {
        dt_poll poll = fit_column(result, context, given, i, fitted);
        if (poll != DT_POLL_READY) return poll;
    }
    for (uint32_t i = 0; i < fitted->column_count; i++) {
        dt_vector **vector = &fitted->columns[i];
        if (!*vector) *vector = dt_vector_new_null(context->memory, result->columns->fields[i].type);
        if (!*vector) return dt_poll_no_memory(context);
    }
    return DT_POLL_READY;
}

dt_poll dt_call_result_fit(dt_call_result *result, dt_context *context, dt_batch *given, dt_fuel *fuel,
                           dt_batch **out) {
    bool has_columns = !result->is_learning || (is_declared(result) ? learn_decimals : learn_columns)(result, given);
    result->is_learning = false;
    dt_batch *fitted = has_columns ? dt_batch_new(context->memory, result->columns->count, given->row_count) : NULL;
    dt_poll poll = fitted ? fit_columns(result, context, given, fitted) : dt_poll_no_memory(context);
    dt_announce_outsize_rows(context, given);
    dt_burn(fuel, 500 + given->column_count * (200 + given->row_count * (result->arena ? UINT64_C(10) : 1)));
    dt_batch_free(given);
    if (poll != DT_POLL_READY) dt_batch_free(fitted);
    *out = poll == DT_POLL_READY ? fitted : NULL;
    return poll;
}
