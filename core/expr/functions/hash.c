/* hash.c: `hash` and `partition_id`.
 * Users keep the results of `hash`, so it is defined here, apart from the engine's own hash, and must never change. */
/* Optimise: rows */
#include "column/keys.h"
#include "expr/function.h"
#include "expr/functions/numeric.h"
#include "types/interval.h"

#define GOLDEN_GAMMA UINT64_C(0x9e3779b97f4a7c15)
#define NULL_WORD UINT64_C(0x6c6c756e) /* "null" */

/* One step of SplitMix64. */
static uint64_t mix(uint64_t word) {
    word += GOLDEN_GAMMA;
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

static uint64_t word_of_text(dt_slice text) {
    uint64_t word = mix(text.size);
    for (size_t at = 0; at < text.size; at += 8) {
        size_t spare = text.size - at < 8 ? 8 * (8 - (text.size - at)) : 0;
        word = mix(word ^ (dt_load64(text.data + at) << spare >> spare));
    }
    return word;
}

/* A float64 hashes as the int64 that it equals, so a column keeps its hashes when it widens. */
static uint64_t word_of_float(double value) {
    int64_t integer;
    return dt_float_is_int(value, &integer) ? (uint64_t)integer : dt_float_key(value);
}

/* So does a decimal, and otherwise as its nearest float64. */
static uint64_t word_of_decimal(dt_value value) {
    dt_int128 whole;
    if (dt_decimal_from_value(&value, DT_INT64, &whole) == DT_DECIMAL_EXACT) return whole.low;
    return word_of_float(dt_decimal_to_float(dt_value_digits(&value), dt_decimal_scale(value.type)));
}

static uint64_t word_of_json_number(dt_slice text) {
    dt_int128 whole;
    double real = 0;
    if (dt_decimal_parse(text, DT_INT64, &whole) == DT_DECIMAL_EXACT && dt_int128_fits_int64(whole)) return whole.low;
    dt_parse_float64(text.data, text.size, &real);
    return word_of_float(real);
}

/* A scalar hashes as what it holds, and an array or an object by its key. */
static uint64_t word_of_json(const dt_value *json, dt_string *scratch) {
    dt_json_value value = dt_json_peek(json->text);
    scratch->size = 0;
    switch (value.kind) {
    case DT_JSON_NULL: return mix(NULL_WORD);
    case DT_JSON_FALSE:
    case DT_JSON_TRUE: return value.kind == DT_JSON_TRUE;
    case DT_JSON_INTEGER:
    case DT_JSON_FLOAT: return word_of_json_number((dt_slice){value.text, value.size});
    case DT_JSON_STRING:
        if (dt_string_room(scratch, value.size)) scratch->size = dt_json_unescape(&value, scratch->data, NULL);
        break;
    case DT_JSON_ARRAY:
    case DT_JSON_OBJECT: dt_key_append(scratch, json); break;
    }
    return dt_string_room(scratch, DT_TEXT_SLACK) ? word_of_text(dt_string_slice(scratch)) : 0;
}

static uint64_t word_of_value(const dt_value *value, dt_string *scratch) {
    dt_type type = value->type;
    if (value->is_null) return mix(NULL_WORD);
    if (dt_type_is_decimal(type)) return word_of_decimal(*value);
    if (!dt_type_is_view(type)) return type == DT_FLOAT64 ? word_of_float(value->real) : value->word;
    if (type == DT_JSON) return word_of_json(value, scratch);
    if (type == DT_INTERVAL) return (uint64_t)dt_interval_key(dt_interval_unpack(value->text)).micros;
    if (!dt_type_is_nested(type)) return word_of_text(value->text);
    uint64_t word = 0;
    dt_elements elements = dt_elements_of(type, value->text);
    for (dt_value element; dt_elements_next(&elements, &element);)
        word = mix(word ^ mix(word_of_value(&element, scratch)));
    return word;
}

/* Results have 63 bits, so that hash(x) % n is never negative. */
static void hash(dt_call *call) {
    uint64_t *out = call->result->words;
    dt_type type = dt_call_type(call, 0);
    dt_string scratch = {.memory = call->evaluation->memory};
    for (uint32_t i = 0; i < call->count; i++) {
        uint64_t word;
        if (dt_call_is_null(call, 0, i) || (type != DT_INT64 && type != DT_TEXT)) {
            dt_value value = dt_call_value(call, 0, i);
            word = word_of_value(&value, &scratch);
        } else { /* The usual two, with no call for each row. */
            word = type == DT_TEXT ? word_of_text(dt_call_text(call, 0, i)) : (uint64_t)dt_call_int(call, 0, i);
        }
        out[i] = mix(word) >> 1;
    }
    dt_call_clear_scratch(call, &scratch);
}

static void hash_pair(dt_call *call) {
    uint64_t *out = call->result->words;
    for (uint32_t i = 0; i < call->count; i++)
        out[i] = mix(mix((uint64_t)dt_call_int(call, 0, i)) ^ (uint64_t)dt_call_int(call, 1, i)) >> 1;
}

static void partition_id(dt_call *call) {
    const dt_batch *batch = call->evaluation->batch;
    call->result->ints[0] = batch ? batch->partition : 0;
}

const dt_function dt_hash_functions[] = {
    {"hash", DT_INT64, {DT_ANY}, DT_NEVER_FAILS | DT_SEES_NULLS, .kernel = hash},
    {"hash pair", DT_INT64, {DT_INT64, DT_INT64}, DT_NEVER_FAILS, .kernel = hash_pair},
    {"partition_id", DT_INT64, {0}, DT_NEVER_FAILS | DT_USES_PARTITION, .kernel = partition_id},
    {0},
};
