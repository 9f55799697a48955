/* compare.c: comparisons, `not`, `is null`, `least` and `greatest`. Values are ordered as keys are: NaN equals NaN and
 * is above every number, and text goes by its bytes. */
/* Optimise: kernel */
#include <math.h>

#include "expr/function.h"
#include "expr/functions/numeric.h"
#include "types/ticks.h"

/* A comparison's variant is the set of outcomes that make it true. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

static inline int64_t accepts(uint32_t outcomes, int order) { return outcomes >> (order + 1) & 1; }

static inline int order_of_ints(int64_t a, int64_t b) { return (a > b) - (a < b); }
static inline int order_of_floats(double a, double b) { return !((a <= b) | (b != b)) - !((a >= b) | (a != a)); }
static inline int order_of_texts(const dt_text *a, const dt_text *b) { return order_of_ints(dt_text_compare(a, b), 0); }

static void compare_texts(dt_call *call) {
    int64_t *out = call->result->ints;
    uint32_t outcomes = call->variant;
    if (outcomes != EQUAL && outcomes != (LESS | GREATER)) {
        for (uint32_t i = 0; i < call->count; i++)
            out[i] = accepts(outcomes, order_of_texts(dt_call_view(call, 0, i), dt_call_view(call, 1, i)));
    } else if (call->operands[0].vector->heap && call->operands[1].vector->heap) {
        for (uint32_t i = 0; i < call->count; i++)
            out[i] = dt_text_equals(dt_call_view(call, 0, i), dt_call_view(call, 1, i)) == (outcomes == EQUAL);
    } else { /* One side is all short, so the views decide, without a branch. */
        for (uint32_t i = 0; i < call->count; i++) {
            const dt_text *a = dt_call_view(call, 0, i), *b = dt_call_view(call, 1, i);
            out[i] = !((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1])) == (outcomes == EQUAL);
        }
    }
}

static DT_ALWAYS_INLINE void test_each(dt_call *call, bool as_floats, uint32_t outcomes, int64_t inverted) {
    int64_t *restrict out = call->result->ints;
    const int64_t *ints = call->operands[0].values, n = as_floats ? 0 : dt_call_int(call, 1, 0);
    const double *floats = call->operands[0].values, x = as_floats ? dt_call_float(call, 1, 0) : 0;
    for (size_t i = 0, count = call->count; i < count; i++) {
        bool holds = outcomes == LESS    ? (as_floats ? floats[i] < x : ints[i] < n)
                     : outcomes == EQUAL ? (as_floats ? floats[i] == x : ints[i] == n)
                                         : (as_floats ? floats[i] <= x : ints[i] <= n);
        out[i] = holds ^ inverted;
    }
}

/* The usual filter: a column against a constant that is not NaN. "Greater" is tested as its opposite, which also puts
 * a NaN in the column on the right side, so each row takes one plain comparison. */
static DT_ALWAYS_INLINE void compare_with_constant(dt_call *call, bool as_floats) {
    bool inverted = call->variant & GREATER;
    switch (inverted ? call->variant ^ (LESS | EQUAL | GREATER) : call->variant) {
    case LESS: test_each(call, as_floats, LESS, inverted); break;
    case EQUAL: test_each(call, as_floats, EQUAL, inverted); break;
    default: test_each(call, as_floats, LESS | EQUAL, inverted); break;
    }
}

static void compare_digits(dt_call *call) {
    int64_t *out = call->result->ints;
    uint32_t scales[2] = {dt_decimal_scale(dt_call_type(call, 0)), dt_decimal_scale(dt_call_type(call, 1))};
    uint32_t coarse = scales[1] < scales[0];
    dt_int128 factor = dt_int128_power_of_ten(scales[!coarse] - scales[coarse]);
    for (uint32_t i = 0; i < call->count; i++) {
        dt_int128 a = dt_call_digits(call, coarse, i), b = dt_call_digits(call, !coarse, i);
        int order = dt_int128_fits_int64(a) && dt_int128_fits_int64(factor)
                        ? dt_int128_compare(dt_int128_product((int64_t)a.low, (int64_t)factor.low), b)
                        : dt_decimal_compare(a, scales[coarse], b, scales[!coarse]);
        out[i] = accepts(call->variant, coarse ? -order : order);
    }
}

static void compare_ticks(dt_call *call) {
    int64_t left = dt_tick_nanos(dt_call_type(call, 0)), right = dt_tick_nanos(dt_call_type(call, 1));
    for (uint32_t i = 0; i < call->count; i++) {
        dt_int128 a = dt_int128_product(dt_call_int(call, 0, i), left);
        call->result->ints[i] =
            accepts(call->variant, dt_int128_compare(a, dt_int128_product(dt_call_int(call, 1, i), right)));
    }
}

/* The operands have one type, or are both exact numbers or both datetimes, or are an int64 and a float64. */
static void compare(dt_call *call) {
    int64_t *out = call->result->ints;
    uint32_t outcomes = call->variant, count = call->count;
    dt_type left = dt_call_type(call, 0), right = dt_call_type(call, 1);
    bool has_decimal = dt_type_is_decimal(left) || dt_type_is_decimal(right);
    if (has_decimal &&
        (dt_type_is_view(left) || dt_type_is_view(right) || dt_decimal_scale(left) != dt_decimal_scale(right))) {
        compare_digits(call);
        return;
    }
    switch (dt_type_layout(left)) {
    case DT_LAYOUT_VIEW: compare_texts(call); return;
    case DT_LAYOUT_WORD: break;
    }
    if (left != right && dt_type_is_datetime(left)) {
        compare_ticks(call);
    } else if (left != right && !has_decimal) {
        uint32_t integer = right == DT_INT64;
        int sign = integer ? -1 : 1;
        for (uint32_t i = 0; i < count; i++)
            out[i] = accepts(
                outcomes, sign * dt_compare_int_float(dt_call_int(call, integer, i), dt_call_float(call, !integer, i)));
    } else if (left != DT_FLOAT64 && !call->operands[1].mask) {
        compare_with_constant(call, false);
    } else if (!call->operands[1].mask && !isnan(dt_call_float(call, 1, 0))) {
        compare_with_constant(call, true);
    } else if (left == DT_FLOAT64) {
        for (uint32_t i = 0; i < count; i++)
            out[i] = accepts(outcomes, order_of_floats(dt_call_float(call, 0, i), dt_call_float(call, 1, i)));
    } else {
        for (uint32_t i = 0; i < count; i++)
            out[i] = accepts(outcomes, order_of_ints(dt_call_int(call, 0, i), dt_call_int(call, 1, i)));
    }
}

static void negate(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) out[i] = dt_call_int(call, 0, i) ^ 1;
}

static void is_null(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) out[i] = dt_call_is_null(call, 0, i);
}

/* How the second operand compares with the first. */
static int order_of_operands(const dt_call *call, uint32_t i) {
    dt_type type = call->result->type;
    switch (dt_type_layout(type)) {
    case DT_LAYOUT_VIEW: return order_of_texts(dt_call_view(call, 1, i), dt_call_view(call, 0, i));
    case DT_LAYOUT_WORD: break;
    }
    return type == DT_FLOAT64 ? order_of_floats(dt_call_float(call, 1, i), dt_call_float(call, 0, i))
                              : order_of_ints(dt_call_int(call, 1, i), dt_call_int(call, 0, i));
}

/* The variant is the outcome that makes the second operand win. A NULL never does. */
static void extreme(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        int order = order_of_operands(call, i);
        uint32_t winner = dt_call_is_null(call, 0, i)   ? 1
                          : dt_call_is_null(call, 1, i) ? 0
                                                        : accepts(call->variant, order);
        dt_value value = dt_call_value(call, winner, i);
        dt_call_set_value(call, i, &value);
    }
}

/* forms.c brings the operands of these to types that go together. */
const dt_function dt_compare_functions[] = {
    {"=", DT_BOOL, {DT_ANY, DT_ANY}, DT_NEVER_FAILS, EQUAL, .kernel = compare},
    {"<>", DT_BOOL, {DT_ANY, DT_ANY}, DT_NEVER_FAILS, LESS | GREATER, .kernel = compare},
    {"<", DT_BOOL, {DT_ANY, DT_ANY}, DT_NEVER_FAILS, LESS, .kernel = compare},
    {"<=", DT_BOOL, {DT_ANY, DT_ANY}, DT_NEVER_FAILS, LESS | EQUAL, .kernel = compare},
    {">", DT_BOOL, {DT_ANY, DT_ANY}, DT_NEVER_FAILS, GREATER, .kernel = compare},
    {">=", DT_BOOL, {DT_ANY, DT_ANY}, DT_NEVER_FAILS, GREATER | EQUAL, .kernel = compare},
    {"least", DT_ANY, {DT_ANY, DT_ANY}, DT_NEVER_FAILS | DT_SEES_NULLS, LESS, .kernel = extreme},
    {"greatest", DT_ANY, {DT_ANY, DT_ANY}, DT_NEVER_FAILS | DT_SEES_NULLS, GREATER, .kernel = extreme},
    {"not", DT_BOOL, {DT_BOOL}, DT_NEVER_FAILS, .kernel = negate},
    {"is null", DT_BOOL, {DT_ANY}, DT_NEVER_FAILS | DT_SEES_NULLS, .kernel = is_null},
    {0},
};
