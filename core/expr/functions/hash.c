/* hash.c: `hash` and `partition_id`.
 * Users keep the results of `hash`, so it is defined here, apart from the engine's own hash, and must never change. */
/* Optimise: rows */
#include "column/keys.h"
#include "expr/function.h"
#include "expr/functions/numeric.h"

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

static uint64_t word_of_operand(const dt_call *call, dt_type type, uint32_t i) {
    if (dt_type_is_decimal(type)) return word_of_decimal(dt_call_value(call, 0, i));
    switch (dt_type_layout(type)) {
    case DT_LAYOUT_VIEW: return word_of_text(dt_call_text(call, 0, i));
    case DT_LAYOUT_WORD: break;
    }
    return type == DT_FLOAT64 ? word_of_float(dt_call_float(call, 0, i)) : (uint64_t)dt_call_int(call, 0, i);
}

/* Results have 63 bits, so that hash(x) % n is never negative. */
static void hash(dt_call *call) {
    uint64_t *out = call->result->words;
    dt_type type = dt_call_type(call, 0);
    for (uint32_t i = 0; i < call->count; i++) {
        uint64_t word = dt_call_is_null(call, 0, i) ? mix(NULL_WORD) : word_of_operand(call, type, i);
        out[i] = mix(word) >> 1;
    }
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
