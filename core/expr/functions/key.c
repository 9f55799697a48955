/* key.c: the keys of values (types/key.h) as a column, and what compares by them. */
/* Optimise: rows */
#include "types/key.h"

#include "base/number.h"
#include "base/utf8.h"
#include "expr/binder.h"
#include "types/convert.h"

static void set_key(dt_call *call, uint32_t row, dt_string *key) {
    dt_call_set_text(call, row, dt_string_slice(key));
    call->evaluation->work += 30 + 5 * key->size;
    key->size = 0;
}

static void value_key(dt_call *call) {
    dt_string key = {.memory = call->evaluation->memory};
    for (uint32_t i = 0; !key.failed && dt_call_seek(call, &i); i++) {
        dt_value value = dt_call_value(call, 0, i);
        if (!dt_key_append(&key, &value)) dt_vector_set_null(call->result, i);
        set_key(call, i, &key);
    }
    dt_call_clear_scratch(call, &key);
}

/* As a cast has it, a JSON string may spell a number, and a bool is 0 or 1. No data: there is no number. */
static dt_slice number_in(dt_slice json) {
    if (json.size && (dt_ascii_is_digit(json.data[0]) || (json.size > 1 && json.data[0] == '-'))) return json;
    if (dt_slice_is(json, "true") || dt_slice_is(json, "false")) return dt_slice_of(json.data[0] == 't' ? "1" : "0");
    if (json.size >= 2 && json.data[0] == '"') json = dt_slice_trim((dt_slice){json.data + 1, json.size - 2});
    return dt_parse_float64(json.data, json.size, &(double){0}) ? json : (dt_slice){0};
}

/* Of JSON, and of the exact number that it is compared with. */
static void number_key(dt_call *call) {
    dt_string key = {.memory = call->evaluation->memory};
    char scratch[DT_SPELLING_MAX];
    bool is_json = dt_call_type(call, 0) == DT_JSON;
    for (uint32_t i = 0; !key.failed && dt_call_seek(call, &i); i++) {
        dt_slice text =
            is_json ? dt_slice_trim(dt_call_text(call, 0, i)) : dt_vector_spell(call->vectors[0], i, scratch);
        dt_slice number = number_in(text);
        if (number.data) {
            dt_key_append_number(&key, number);
            set_key(call, i, &key);
        } else if (dt_slice_is(text, "null")) {
            dt_vector_set_null(call->result, i);
        } else {
            dt_call_fail(call, i, DT_BAD_DATA, "cannot compare json that is no number with a number",
                         "try_cast gives NULL for such values");
        }
    }
    dt_call_clear_scratch(call, &key);
}

/* The variant says whether the greater wins. A NULL never does. */
static void extreme(dt_call *call) {
    dt_string keys = {.memory = call->evaluation->memory};
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_value values[2] = {dt_call_value(call, 0, i), dt_call_value(call, 1, i)};
        keys.size = 0;
        values[0].is_null = !dt_key_append(&keys, &values[0]);
        size_t first_size = keys.size;
        values[1].is_null = !dt_key_append(&keys, &values[1]);
        if (keys.failed) break;
        int order = memcmp(keys.data + first_size, keys.data, DT_MIN(first_size, keys.size - first_size));
        bool second_wins = values[0].is_null || (!values[1].is_null && (call->variant ? order > 0 : order < 0));
        dt_call_set_value(call, i, &values[second_wins]);
        call->evaluation->work += 30 + 5 * keys.size;
    }
    dt_call_clear_scratch(call, &keys);
}

const dt_expr *dt_bind_key_of(dt_binder *binder, const dt_expr *operand, dt_key_use use) {
    return operand && dt_type_needs_key(operand->type, use) ? dt_bind_unary(binder, "value key", operand) : operand;
}

const dt_function dt_key_functions[] = {
    {"value key", DT_BYTES, {DT_ANY}, DT_NEVER_FAILS, .kernel = value_key},
    {"number key", DT_BYTES, {DT_JSON}, .kernel = number_key},
    {"number key", DT_BYTES, {DT_ANY_EXACT}, DT_NEVER_FAILS, .kernel = number_key},
    {"least by key", DT_ANY, {DT_ANY, DT_ANY}, DT_NEVER_FAILS | DT_SEES_NULLS, false, .kernel = extreme},
    {"greatest by key", DT_ANY, {DT_ANY, DT_ANY}, DT_NEVER_FAILS | DT_SEES_NULLS, true, .kernel = extreme},
    {0},
};
