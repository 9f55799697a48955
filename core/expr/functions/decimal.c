/* decimal.c: exact arithmetic. An operand is a decimal or an int64.
 * A result's type has digits enough for any operands, so only one that is cut off at 38 digits can overflow. */
/* Optimise: kernel */
#include "base/digits.h"
#include "expr/binder.h"
#include "expr/functions/numeric.h"

enum { ADD, SUBTRACT, QUOTIENT, REMAINDER, NEGATE, ABSOLUTE, ROUND, FLOOR, CEILING, TRUNCATE };

#define SLOW_ROW_WORK 60 /* The fuel for a division of 128 bits. */

static uint32_t scale_of(const dt_call *call, uint32_t operand) {
    return dt_decimal_scale(dt_call_type(call, operand));
}

/* ---- The types of results ---- */

static uint32_t whole_digits(const dt_expr *operand) { return dt_decimal_whole_digits(operand->type); }
static uint32_t places(const dt_expr *operand) { return dt_decimal_scale(operand->type); }

static bool type_of_sum(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    (void)binder, (void)count;
    *type = dt_decimal_holding(DT_MAX(whole_digits(operands[0]), whole_digits(operands[1])) + 1,
                               DT_MAX(places(operands[0]), places(operands[1])));
    return true;
}

/* A product that is cut off keeps at least 20 whole digits. One that cannot is a float. */
static bool type_of_product(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    enum { MOST_PLACES_WHEN_CUT = 18 };
    (void)binder, (void)count;
    uint32_t whole = whole_digits(operands[0]) + whole_digits(operands[1]);
    uint32_t scale = places(operands[0]) + places(operands[1]);
    bool is_kept = whole + scale <= DT_MAX_DECIMAL_DIGITS || scale <= MOST_PLACES_WHEN_CUT;
    *type = is_kept ? dt_decimal_holding(whole, scale) : DT_FLOAT64;
    return true;
}

static bool type_of_quotient(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    (void)binder, (void)count;
    *type = dt_decimal_holding(whole_digits(operands[0]) + places(operands[1]), 0);
    return true;
}

static bool type_of_remainder(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    (void)binder, (void)count;
    *type = dt_decimal_common(operands[0]->type, operands[1]->type);
    return true;
}

/* Places that vary by row keep those of the operand. */
static bool type_of_rounded(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    (void)binder;
    int64_t own = places(operands[0]);
    int64_t wanted = count == 1 ? 0 : operands[1]->kind == DT_EXPR_CONSTANT ? operands[1]->value.integer : -1;
    bool varies = count > 1 && operands[1]->kind != DT_EXPR_CONSTANT;
    *type = wanted >= own
                ? operands[0]->type
                : dt_decimal_holding(whole_digits(operands[0]) + 1, (uint32_t)(varies ? own : DT_MAX(wanted, 0)));
    return true;
}

/* ---- Sums and products ---- */

static DT_ALWAYS_INLINE void add_words(dt_call *call, uint32_t a_mask, uint32_t b_mask) {
    uint32_t scale = dt_decimal_scale(call->result->type);
    uint64_t a_factor = dt_powers_of_ten[scale - scale_of(call, 0)];
    uint64_t b_factor = dt_powers_of_ten[scale - scale_of(call, 1)] * (call->variant == SUBTRACT ? UINT64_MAX : 1);
    const uint64_t *a = call->operands[0].values, *b = call->operands[1].values;
    uint64_t *restrict out = call->result->words;
    for (uint32_t i = 0, count = call->count; i < count; i++)
        out[i] = a[i & a_mask] * a_factor + b[i & b_mask] * b_factor;
}

static DT_ALWAYS_INLINE bool multiply_digits(dt_int128 a, dt_int128 b, dt_int128 *product) {
    if (DT_UNLIKELY(!dt_int128_fits_int64(a) || !dt_int128_fits_int64(b))) return dt_int128_multiply(a, b, product);
    *product = dt_int128_product((int64_t)a.low, (int64_t)b.low);
    return true;
}

/* The one that must be scaled may pass 2^127 although the sum fits, so it is added in two halves. */
static DT_NO_INLINE bool add_large(dt_int128 scaled, dt_int128 factor, dt_int128 other, dt_int128 *sum) {
    dt_int128 half, rest;
    return dt_int128_multiply(scaled, dt_int128_divide(factor, dt_int128_of(2), &rest), &half) &&
           dt_int128_add(half, other, sum) && dt_int128_add(half, *sum, sum);
}

static void add(dt_call *call) {
    if (!dt_type_is_view(call->result->type)) {
        add_words(call, call->operands[0].mask, call->operands[1].mask);
        return;
    }
    uint32_t scaled = scale_of(call, 1) < scale_of(call, 0),
             difference = scale_of(call, !scaled) - scale_of(call, scaled);
    dt_int128 factor = dt_int128_power_of_ten(difference);
    for (uint32_t i = 0; i < call->count; i++) {
        dt_int128 terms[2] = {dt_call_digits(call, 0, i), dt_call_digits(call, 1, i)}, sum;
        if (call->variant == SUBTRACT) terms[1] = dt_int128_negate(terms[1]);
        bool fits = multiply_digits(terms[scaled], factor, &sum)
                        ? dt_int128_add(sum, terms[!scaled], &sum)
                        : add_large(terms[scaled], factor, terms[!scaled], &sum);
        dt_call_set_digits(call, i, sum, fits);
    }
}

static DT_ALWAYS_INLINE void multiply_to_views(dt_call *call, bool a_is_view, bool b_is_view) {
    const dt_operand a = call->operands[0], b = call->operands[1];
    dt_text *out = call->result->texts;
    for (uint32_t i = 0, count = call->count; i < count; i++) {
        dt_int128 product;
        bool fits = multiply_digits(dt_operand_digits(&a, a_is_view, i), dt_operand_digits(&b, b_is_view, i), &product);
        if (DT_LIKELY(fits && dt_decimal_packs_short(product))) {
            out[i] = dt_short_digits_view(product);
        } else {
            dt_call_set_long_digits(call, i, product, fits);
        }
    }
}

static void multiply(dt_call *call) {
    dt_vector *result = call->result;
    bool a_is_view = dt_type_is_view(dt_call_type(call, 0)), b_is_view = dt_type_is_view(dt_call_type(call, 1));
    if (result->type == DT_FLOAT64) {
        for (uint32_t i = 0; i < call->count; i++) {
            result->floats[i] = dt_decimal_to_float(dt_call_digits(call, 0, i), scale_of(call, 0)) *
                                dt_decimal_to_float(dt_call_digits(call, 1, i), scale_of(call, 1));
        }
        call->evaluation->work += 2 * SLOW_ROW_WORK * call->count;
    } else if (!dt_type_is_view(result->type)) {
        uint64_t *restrict out = result->words;
        for (uint32_t i = 0, count = call->count; i < count; i++)
            out[i] = (uint64_t)dt_call_int(call, 0, i) * (uint64_t)dt_call_int(call, 1, i);
    } else if (!a_is_view && !b_is_view) {
        multiply_to_views(call, false, false);
    } else {
        multiply_to_views(call, a_is_view, b_is_view);
    }
}

/* ---- Quotients ---- */

static DT_ALWAYS_INLINE double float_of(dt_int128 digits) {
    if (DT_LIKELY(dt_int128_fits_int64(digits))) return (double)(int64_t)digits.low;
    return (double)digits.high * 0x1p64 + (double)digits.low;
}

/* Dividing the digits rounds once, so 0.3 / 0.1 is 3. */
static void divide(dt_call *call) {
    uint32_t scale = DT_MAX(scale_of(call, 0), scale_of(call, 1));
    double a_factor = float_of(dt_int128_power_of_ten(scale - scale_of(call, 0)));
    double b_factor = float_of(dt_int128_power_of_ten(scale - scale_of(call, 1)));
    double *out = call->result->floats;
    for (uint32_t i = 0; i < call->count; i++)
        out[i] = float_of(dt_call_digits(call, 0, i)) * a_factor / (float_of(dt_call_digits(call, 1, i)) * b_factor);
}

/* Multiplies a dividend by ten, of which `quotient` and `rest` are what the divisor leaves. No term passes 2^127. */
static bool carry_down_zero(dt_int128 divisor, dt_int128 *quotient, dt_int128 *rest) {
    dt_int128 step, total = {0};
    int64_t digit = 0;
    dt_int128_add(*rest, dt_int128_negate(divisor), &step);
    for (int i = 0; i < 10; i++) {
        dt_int128_add(total, step, &total);
        digit += total.high >= 0;
        if (total.high < 0) dt_int128_add(total, divisor, &total);
    }
    *rest = total;
    return dt_int128_multiply(*quotient, dt_int128_of(10), quotient) &&
           dt_int128_add(*quotient, dt_int128_of(digit), quotient);
}

/* Of magnitudes, of which `a` is to be scaled up by `shift` places, or else `b` by `-shift`. False: the quotient
 * overflows. */
static bool divide_scaled(dt_int128 a, dt_int128 b, int32_t shift, dt_int128 *quotient, dt_int128 *rest) {
    dt_int128 scaled = shift < 0 ? b : a;
    if (dt_decimal_rescale(&scaled, 0, (uint32_t)(shift < 0 ? -shift : shift))) {
        *quotient = shift < 0 ? dt_int128_divide(a, scaled, rest) : dt_int128_divide(scaled, b, rest);
        return true;
    }
    *rest = a;
    *quotient = shift < 0 ? (dt_int128){0} : dt_int128_divide(a, b, rest);
    bool fits = true;
    for (int32_t i = 0; i < shift; i++) fits &= carry_down_zero(b, quotient, rest);
    return fits;
}

static void divide_whole(dt_call *call) {
    int32_t shift = (int32_t)scale_of(call, 1) - (int32_t)scale_of(call, 0);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_int128 a = dt_call_digits(call, 0, i), b = dt_call_digits(call, 1, i), quotient, rest;
        if (dt_int128_is_zero(b)) {
            dt_vector_set_null(call->result, i);
            continue;
        }
        bool fits = divide_scaled(dt_int128_abs(a), dt_int128_abs(b), shift, &quotient, &rest);
        if (call->variant == QUOTIENT) {
            dt_call_set_digits(call, i, (a.high ^ b.high) < 0 ? dt_int128_negate(quotient) : quotient, fits);
        } else {
            dt_call_set_digits(call, i, a.high < 0 ? dt_int128_negate(rest) : rest, true);
        }
    }
    call->evaluation->work += 2 * SLOW_ROW_WORK * call->count;
}

/* ---- Functions of one decimal ---- */

static void flip(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        dt_int128 digits = dt_call_digits(call, 0, i);
        dt_call_set_digits(call, i, call->variant == NEGATE ? dt_int128_negate(digits) : dt_int128_abs(digits), true);
    }
}

static void round_half_away(dt_call *call) {
    const int64_t beyond_any = DT_MAX_DECIMAL_DIGITS + 1;
    int64_t scale = scale_of(call, 0), result_scale = dt_decimal_scale(call->result->type);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t wanted = dt_call_has(call, 1) ? dt_call_int(call, 1, i) : 0;
        int64_t kept = DT_MIN(DT_MAX(wanted, -beyond_any), scale);
        dt_int128 digits = dt_call_digits(call, 0, i);
        dt_decimal_rescale(&digits, (uint32_t)(scale - kept), 0);
        bool fits = dt_int128_is_zero(digits) || dt_decimal_rescale(&digits, 0, (uint32_t)(result_scale - kept));
        dt_call_set_digits(call, i, digits, fits);
    }
    call->evaluation->work += SLOW_ROW_WORK * call->count;
}

static void round_in_direction(dt_call *call) {
    dt_int128 unit = dt_int128_power_of_ten(scale_of(call, 0));
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_int128 rest, whole = dt_int128_divide(dt_call_digits(call, 0, i), unit, &rest);
        int side = dt_int128_compare(rest, (dt_int128){0});
        if (side == (call->variant == CEILING) - (call->variant == FLOOR))
            dt_int128_add(whole, dt_int128_of(side), &whole);
        dt_call_set_digits(call, i, whole, true);
    }
    call->evaluation->work += SLOW_ROW_WORK * call->count;
}

/* Two integers cost as much to convert for these as for the entries of floats, which come first and so are chosen. */
const dt_function dt_decimal_functions[] = {
    {"+", DT_ANY, {DT_ANY_EXACT, DT_ANY_EXACT}, DT_FAILS_IF_CUT, ADD, .kernel = add, .type_of = type_of_sum},
    {"-", DT_ANY, {DT_ANY_EXACT, DT_ANY_EXACT}, DT_FAILS_IF_CUT, SUBTRACT, .kernel = add, .type_of = type_of_sum},
    {"*", DT_ANY, {DT_ANY_EXACT, DT_ANY_EXACT}, DT_FAILS_IF_CUT, .kernel = multiply, .type_of = type_of_product},
    {"/", DT_FLOAT64, {DT_ANY_EXACT, DT_ANY_EXACT}, DT_NEVER_FAILS, .kernel = divide},
    {"//",
     DT_ANY,
     {DT_ANY_EXACT, DT_ANY_EXACT},
     DT_FAILS_IF_CUT,
     QUOTIENT,
     .kernel = divide_whole,
     .type_of = type_of_quotient},
    {"%,mod",
     DT_ANY,
     {DT_ANY_EXACT, DT_ANY_EXACT},
     DT_NEVER_FAILS,
     REMAINDER,
     .kernel = divide_whole,
     .type_of = type_of_remainder},
    {"-", DT_ANY, {DT_ANY_EXACT}, DT_NEVER_FAILS, NEGATE, .kernel = flip},
    {"abs", DT_ANY, {DT_ANY_EXACT}, DT_NEVER_FAILS, ABSOLUTE, .kernel = flip},
    {"round", DT_ANY, {DT_ANY_EXACT}, DT_NEVER_FAILS, ROUND, .kernel = round_half_away, .type_of = type_of_rounded},
    {"round", DT_ANY, {DT_ANY_EXACT, DT_INT64}, DT_FAILS_IF_CUT, .kernel = round_half_away, .type_of = type_of_rounded},
    {"floor", DT_ANY, {DT_ANY_EXACT}, DT_NEVER_FAILS, FLOOR, .kernel = round_in_direction, .type_of = type_of_rounded},
    {"ceil,ceiling",
     DT_ANY,
     {DT_ANY_EXACT},
     DT_NEVER_FAILS,
     CEILING,
     .kernel = round_in_direction,
     .type_of = type_of_rounded},
    {"trunc",
     DT_ANY,
     {DT_ANY_EXACT},
     DT_NEVER_FAILS,
     TRUNCATE,
     .kernel = round_in_direction,
     .type_of = type_of_rounded},
    {0},
};
