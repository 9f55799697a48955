/* bits.c: the bit operators, on int64. */
/* Optimise: rows */
#include "expr/function.h"

enum { AND, OR, XOR, NOT };

static void combine_bits(dt_call *call) {
    int64_t *out = call->result->ints;
    uint32_t variant = call->variant;
    for (uint32_t i = 0; i < call->count; i++) {
        int64_t a = dt_call_int(call, 0, i), b = variant == NOT ? -1 : dt_call_int(call, 1, i);
        out[i] = variant == AND ? a & b : variant == OR ? a | b : a ^ b;
    }
}

static void shift_left(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t value = dt_call_int(call, 0, i), distance = dt_call_int(call, 1, i);
        if (value < 0 || distance < 0) {
            dt_call_fail(call, i, DT_BAD_DATA, "<< takes no negative number", NULL);
        } else if (value && (distance > 62 || value > INT64_MAX >> distance)) {
            dt_call_fail(call, i, DT_OVERFLOW, "integer overflow", "clear the high bits first, with &");
        } else {
            call->result->ints[i] = value ? value << distance : 0;
        }
    }
}

/* It keeps the sign. A distance outside the word gives 0. */
static void shift_right(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        uint64_t distance = (uint64_t)dt_call_int(call, 1, i);
        out[i] = distance < 64 ? dt_call_int(call, 0, i) >> distance : 0;
    }
}

const dt_function dt_bit_functions[] = {
    {"&", DT_INT64, {DT_INT64, DT_INT64}, DT_NEVER_FAILS, AND, .kernel = combine_bits},
    {"|", DT_INT64, {DT_INT64, DT_INT64}, DT_NEVER_FAILS, OR, .kernel = combine_bits},
    {"xor", DT_INT64, {DT_INT64, DT_INT64}, DT_NEVER_FAILS, XOR, .kernel = combine_bits},
    {"~", DT_INT64, {DT_INT64}, DT_NEVER_FAILS, NOT, .kernel = combine_bits},
    {"<<", DT_INT64, {DT_INT64, DT_INT64}, .kernel = shift_left},
    {">>", DT_INT64, {DT_INT64, DT_INT64}, DT_NEVER_FAILS, .kernel = shift_right},
    {0},
};
