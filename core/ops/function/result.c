/* result.c: learning a function's columns, and converting what it gives by the rules of a builder. */
#include "ops/function/result.h"

#include "column/builder.h"
#include "ops/source/feed.h"

#include <stdio.h>

static bool is_declared(const dt_call_result *result) { return !result->had_value; }

static dt_status set_from(dt_builder *builder, const dt_vector *from, uint32_t row, dt_error *error) {
    if (!dt_vector_has_value(from, row)) return DT_OK;
    if (from->type == DT_FLOAT64) return dt_builder_set_float64(builder, 0, from->floats[row], error);
    switch (dt_type_layout(from->type)) {
    case DT_LAYOUT_WORD: return dt_builder_set_int64(builder, 0, from->type, from->ints[row], error);
    case DT_LAYOUT_VIEW: break;
    }
    dt_slice text = dt_text_slice(&from->texts[row]);
    return dt_builder_set_text(builder, 0, from->type, text.data, text.size, error);
}

/* A column as another type. On DT_BAD_DATA, `*row` has the value that does not convert. Words nothing. */
static dt_status convert(const dt_batch *batch, uint32_t column, dt_type type, dt_vector **out, uint32_t *row) {
    char declaration[32];
    snprintf(declaration, sizeof declaration, "v %s", dt_spell_type(type).text);
    dt_builder *builder;
    dt_batch *converted = NULL;
    dt_status status =
        dt_builder_create(batch->memory, dt_slice_of(declaration), DT_MAX_BATCH_ROWS, SIZE_MAX, &builder, NULL);
    for (*row = 0; status == DT_OK && *row < batch->row_count; ++*row) {
        status = set_from(builder, batch->columns[column], *row, NULL);
        if (status != DT_OK) break;
        dt_builder_end_row(builder, NULL);
    }
    if (status == DT_OK) status = dt_builder_take(builder, &converted, NULL);
    *out = converted ? dt_vector_retain(converted->columns[0]) : NULL;
    dt_batch_free(converted);
    dt_builder_free(builder);
    return status;
}

/* Whether a host may well have no way to tell the two apart. */
static bool stands_for(dt_type given, dt_type type) {
    if (dt_type_is_decimal(type)) return given == DT_TEXT || given == DT_INT64 || given == DT_FLOAT64;
    if (given == DT_TEXT) return dt_type_is_datetime(type) || type == DT_BYTES;
    return given == DT_INT64 && type == DT_FLOAT64;
}

/* ---- Learning ---- */

void dt_call_result_watch(dt_call_result *result, const dt_batch *rows) {
    for (uint32_t i = 0; !is_declared(result) && !result->is_learnt && i < result->input.count; i++) {
        const dt_vector *vector = rows->columns[i];
        for (uint32_t row = 0; !result->had_value[i] && vector->type != DT_NULL && row < rows->row_count; row++) {
            result->had_value[i] = dt_vector_has_value(vector, row);
        }
    }
}

/* A row may have no way to show a NULL. So a function that keeps every column that had values keeps the rest too. */
static bool passes_rows_through(const dt_call_result *result, const dt_schema *given) {
    bool keeps_some = false;
    for (uint32_t i = 0; i < result->input.count; i++) {
        if (!result->had_value[i]) continue;
        if (dt_schema_find(given, result->input.fields[i].name) == DT_NO_COLUMN) return false;
        keeps_some = true;
    }
    return keeps_some;
}

/* Gives `field`, a column of the input, the type that it comes back with. False when there is no memory. */
static bool learn_type(const dt_batch *batch, uint32_t column, dt_field *field) {
    dt_type given = batch->columns[column]->type;
    dt_status status = given == DT_NULL ? DT_OK : DT_BAD_DATA;
    if (stands_for(given, field->type)) {
        dt_vector *converted;
        uint32_t row;
        status = convert(batch, column, field->type, &converted, &row);
        dt_vector_release(converted);
    }
    if (status == DT_BAD_DATA) field->type = given;
    return status != DT_NO_MEMORY;
}

static bool precedes(dt_slice a, dt_slice b) {
    int order = memcmp(a.data, b.data, DT_MIN(a.size, b.size));
    return order ? order < 0 : a.size < b.size;
}

static bool learn(dt_call_result *result, const dt_batch *batch) {
    const dt_schema *given = batch->schema;
    bool keeps_all = passes_rows_through(result, given);
    dt_schema columns = {0};
    for (uint32_t i = 0; i < result->input.count; i++) {
        dt_field field = result->input.fields[i];
        uint32_t at = dt_schema_find(given, field.name);
        if (at == DT_NO_COLUMN && !keeps_all) continue;
        if (at != DT_NO_COLUMN && !learn_type(batch, at, &field)) return false;
        if (!dt_schema_add(&columns, result->arena, field)) return false;
    }
    uint32_t first_new = columns.count;
    for (uint32_t i = 0; i < given->count; i++) {
        if (dt_schema_find(&result->input, given->fields[i].name) != DT_NO_COLUMN) continue;
        dt_field field = {.name = dt_arena_copy(result->arena, given->fields[i].name), .type = given->fields[i].type};
        if (!field.name.data || !dt_schema_add(&columns, result->arena, field)) return false;
        uint32_t at = columns.count - 1;
        for (; at > first_new && precedes(field.name, columns.fields[at - 1].name); at--) {
            columns.fields[at] = columns.fields[at - 1];
        }
        columns.fields[at] = field;
    }
    *result->columns = columns;
    result->is_learnt = true;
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
    char scratch[64];
    dt_fail(context->error, DT_BAD_DATA, "%s: column %s: cannot take the %s %s", result->verb,
            dt_quote(field->name).text, dt_spell_type(field->type).text,
            dt_quote(dt_vector_spell(batch->columns[column], row, scratch)).text);
    if (is_declared(result)) {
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
    bool may_convert = is_declared(result) ? type != DT_NULL
                                           : stands_for(field->type, type) ||
                                                 (dt_type_is_number(field->type) && dt_type_is_number(type));
    dt_status status = may_convert ? convert(given, column, type, &fitted->columns[at], &row) : DT_BAD_DATA;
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
    bool has_columns = is_declared(result) || result->is_learnt || learn(result, given);
    dt_batch *fitted = has_columns ? dt_batch_new(context->memory, result->columns->count, given->row_count) : NULL;
    dt_poll poll = fitted ? fit_columns(result, context, given, fitted) : dt_poll_no_memory(context);
    dt_announce_outsize_rows(context, given);
    dt_burn(fuel, 500 + given->column_count * (200 + given->row_count * (is_declared(result) ? UINT64_C(1) : 10)));
    dt_batch_free(given);
    if (poll != DT_POLL_READY) dt_batch_free(fitted);
    *out = poll == DT_POLL_READY ? fitted : NULL;
    return poll;
}
