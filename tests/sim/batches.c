/* batches.c: one value at a time. */
#include "sim/batches.h"

#include "sim/kinds.h"

#include <stdlib.h>

dt_status build_row(dt_builder *builder, const table *t, uint32_t row, dt_error *error) {
    for (uint32_t i = 0; i < t->column_count; i++) {
        value v = row_at(t, row)[i];
        uint32_t at;
        dt_status status = dt_builder_column(builder, t->columns[i].name, SIZE_MAX, &at, error);
        if (status == DT_OK && (v.type == DT_INT64 || v.type == DT_BOOL))
            status = dt_builder_set_int64(builder, at, v.type, (int64_t)v.number, error);
        if (status == DT_OK && v.type == DT_FLOAT64) status = dt_builder_set_float64(builder, at, v.number, error);
        if (status == DT_OK && v.type == DT_TEXT)
            status = dt_builder_set_text(builder, at, v.type, v.text, v.size, error);
        if (status == DT_OK && is_ranked(v.type) && v.type != DT_BOOL) {
            bool is_decimal = v.type == DT_DECIMAL64 || v.type == DT_DECIMAL128;
            int32_t given_as = is_bare_in_json(v.type) && !is_decimal ? DT_JSON : DT_TEXT;
            status = dt_builder_set_text(builder, at, given_as, spell_ranked(v), SIZE_MAX, error);
        }
        if (status != DT_OK) return status;
    }
    return dt_builder_end_row(builder, error);
}

dt_batch *build_batch(dt_engine *engine, const char *schema, const table *t, uint32_t first, uint32_t salt,
                      dt_error *error) {
    uint32_t end = first + any_size(&(dice){first + salt}, 2000);
    end = DT_MIN(end, t->row_count);
    if (first >= end) return NULL;
    dt_builder *builder;
    dt_batch *batch = NULL;
    dt_status status = dt_builder_new(engine, schema, SIZE_MAX, &builder, error);
    for (uint32_t row = first; row < end && status == DT_OK; row++) status = build_row(builder, t, row, error);
    if (status >= DT_OK) dt_builder_take(builder, &batch, error);
    dt_builder_free(builder);
    return batch;
}

/* A column that the reference takes for floats is decimals when a reader has inferred it. */
static value value_at(const dt_batch *batch, uint32_t at, uint32_t row, int32_t expected_type) {
    const uint8_t *validity = dt_batch_validity(batch, at);
    int32_t type = dt_batch_column_type(batch, at);
    if (type == DT_NULL || (validity && !(validity[row / 8] >> row % 8 & 1))) return (value){0};
    if (type == DT_INT64) return number_value(type, (double)dt_batch_int64s(batch, at)[row]);
    if (type == DT_FLOAT64) return number_value(type, dt_batch_float64s(batch, at)[row]);
    char room[LONGEST_SPELLING];
    size_t size;
    const char *text = dt_batch_spell(batch, at, row, room, &size);
    if (expected_type == DT_FLOAT64) return number_value(DT_FLOAT64, strtod(format("%.*s", (int)size, text), NULL));
    if (type != expected_type) fail("column %u is %s", at, dt_type_name(type));
    return type == DT_TEXT ? text_value(memcpy(scratch(size), text, size), size) : read_ranked(type, text, size);
}

static bool can_spell(const dt_batch *batch, uint32_t at) {
    const uint8_t *validity = dt_batch_validity(batch, at);
    uint32_t row = 0, count = dt_batch_column_type(batch, at) == DT_NULL ? 0 : dt_batch_row_count(batch);
    while (row < count && validity && !(validity[row / 8] >> row % 8 & 1)) row++;
    return row == count || dt_batch_spell(batch, at, row, (char[LONGEST_SPELLING]){0}, NULL);
}

bool keep_rows(table *t, const dt_batch *batch) {
    if (dt_batch_column_count(batch) != t->column_count) fail("a batch has %u columns", dt_batch_column_count(batch));
    for (uint32_t i = 0; i < t->column_count; i++) {
        size_t size;
        const char *name = dt_batch_column_name(batch, i, &size), *wanted = t->columns[i].name;
        if (wanted && (size != strlen(wanted) || memcmp(name, wanted, size) != 0)) {
            fail("column %u is called %.*s", i, (int)size, name);
        }
        if (!can_spell(batch, i)) return false;
    }
    for (uint32_t row = 0; row < dt_batch_row_count(batch); row++) {
        value *values = add_row(t, NULL);
        for (uint32_t i = 0; i < t->column_count; i++) values[i] = value_at(batch, i, row, t->columns[i].type);
    }
    return true;
}
