/* arithmetic.c: operators and functions of numbers. An int64 result is exact or an error; a float64 follows IEEE 754.
 */
/* Optimise: kernel */
#include <math.h>

#include "base/digits.h"
#include "expr/functions/numeric.h"

/* What a call into libm or a division costs beyond a plain loop, in fuel. */
#define SLOW_ROW_WORK 30

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, QUOTIENT, REMAINDER, POWER };

/* ---- Operators ---- */

static DT_ALWAYS_INLINE void combine_ints(dt_call *call, int operation) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0, count = call->count; i < count; i++) {
        int64_t a = dt_call_int(call, 0, i), b = dt_call_int(call, 1, i);
        bool overflow = operation == ADD        ? __builtin_add_overflow(a, b, &out[i])
                        : operation == SUBTRACT ? __builtin_sub_overflow(a, b, &out[i])
                                                : __builtin_mul_overflow(a, b, &out[i]);
        if (DT_UNLIKELY(overflow)) dt_call_overflow(call, i);
    }
}

static void add_ints(dt_call *call) { combine_ints(call, ADD); }
static void subtract_ints(dt_call *call) { combine_ints(call, SUBTRACT); }
static void multiply_ints(dt_call *call) { combine_ints(call, MULTIPLY); }

static void divide_ints(dt_call *call) {
    int64_t *out = call->result->ints;
    bool wants_quotient = call->variant == QUOTIENT;
    for (uint32_t i = 0; i < call->count; i++) {
        int64_t a = dt_call_int(call, 0, i), b = dt_call_int(call, 1, i);
        if (b == 0) {
            dt_vector_set_null(call->result, i);
        } else if (b != -1) {
            out[i] = wants_quotient ? a / b : a % b;
        } else if (__builtin_sub_overflow(0, wants_quotient ? a : 0, &out[i])) {
            dt_call_overflow(call, i);
        }
    }
}

static DT_ALWAYS_INLINE void combine_floats(dt_call *call, int operation) {
    double *out = call->result->floats;
    for (uint32_t i = 0; i < call->count; i++) {
        double a = dt_call_float(call, 0, i), b = dt_call_float(call, 1, i);
        out[i] = operation == ADD ? a + b : operation == SUBTRACT ? a - b : operation == MULTIPLY ? a * b : a / b;
    }
}

static void add_floats(dt_call *call) { combine_floats(call, ADD); }
static void subtract_floats(dt_call *call) { combine_floats(call, SUBTRACT); }
static void multiply_floats(dt_call *call) { combine_floats(call, MULTIPLY); }
static void divide_floats(dt_call *call) { combine_floats(call, DIVIDE); }

static void binary_math(dt_call *call) {
    double *out = call->result->floats;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        double a = dt_call_float(call, 0, i), b = dt_call_float(call, 1, i);
        out[i] = call->variant == POWER ? pow(a, b) : call->variant == REMAINDER ? fmod(a, b) : trunc(a / b);
        if (call->variant == QUOTIENT && b == 0) dt_vector_set_null(call->result, i);
    }
    call->evaluation->work += SLOW_ROW_WORK * call->count;
}

/* ---- Functions of one number ---- */

enum { NEGATE, ABSOLUTE, FLOOR, CEILING, TRUNCATE, EXPONENTIAL, SQUARE_ROOT, LOG_E, LOG_2, LOG_10 };

static void flip_ints(dt_call *call) {
    int64_t *out = call->result->ints;
    bool always = call->variant == NEGATE;
    for (uint32_t i = 0; i < call->count; i++) {
        int64_t value = dt_call_int(call, 0, i);
        if (DT_UNLIKELY(value == INT64_MIN)) {
            dt_call_overflow(call, i);
        } else {
            out[i] = always || value < 0 ? -value : value;
        }
    }
}

static void flip_floats(dt_call *call) {
    double *out = call->result->floats;
    bool always = call->variant == NEGATE;
    for (uint32_t i = 0; i < call->count; i++)
        out[i] = always ? -dt_call_float(call, 0, i) : fabs(dt_call_float(call, 0, i));
}

static void unary_math(dt_call *call) {
    static double (*const functions[])(double) = {
        [FLOOR] = floor,      [CEILING] = ceil, [TRUNCATE] = trunc, [EXPONENTIAL] = exp,
        [SQUARE_ROOT] = sqrt, [LOG_E] = log,    [LOG_2] = log2,     [LOG_10] = log10,
    };
    double *out = call->result->floats;
    uint32_t variant = call->variant;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        double value = dt_call_float(call, 0, i);
        if ((variant >= SQUARE_ROOT && value < 0) || (variant >= LOG_E && value == 0))
            dt_call_fail(call, i, DT_BAD_DATA, "there is no result", "leave such values out with case or a filter");
        out[i] = functions[variant](value);
    }
    call->evaluation->work += SLOW_ROW_WORK * call->count;
}

static void sign(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++)
        out[i] = (dt_call_float(call, 0, i) > 0) - (dt_call_float(call, 0, i) < 0);
}

enum { IS_NAN, IS_INFINITE, IS_FINITE };

static void classify(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        double value = dt_call_float(call, 0, i);
        out[i] = call->variant == (isnan(value) ? IS_NAN : isinf(value) ? IS_INFINITE : IS_FINITE);
    }
}

/* ---- Rounding: half goes away from zero ---- */

double dt_round_float(double value, int64_t places) {
    uint64_t distance = places < 0 ? 0 - (uint64_t)places : (uint64_t)places;
    double scale =
        distance < DT_COUNT_OF(dt_float_powers_of_ten) ? dt_float_powers_of_ten[distance] : pow(10, (double)distance);
    double rounded = places < 0 ? round(value / scale) * scale : round(value * scale) / scale;
    if (isfinite(rounded)) return rounded;
    return isfinite(value) && places < 0 && isinf(scale) ? 0 : value;
}

static void round_floats(dt_call *call) {
    double *out = call->result->floats;
    for (uint32_t i = 0; i < call->count; i++)
        out[i] = dt_round_float(dt_call_float(call, 0, i), dt_call_has(call, 1) ? dt_call_int(call, 1, i) : 0);
    call->evaluation->work += SLOW_ROW_WORK * call->count;
}

static void round_ints(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t value = dt_call_int(call, 0, i), places = dt_call_has(call, 1) ? dt_call_int(call, 1, i) : 0;
        if (places >= 0 || places < -18) {
            out[i] = places >= 0 ? value : 0;
            continue;
        }
        int64_t unit = (int64_t)dt_powers_of_ten[-places], rest = value % unit;
        if (__builtin_mul_overflow(value / unit + (rest >= unit / 2) - (rest <= -unit / 2), unit, &out[i]))
            dt_call_overflow(call, i);
    }
}

const dt_function dt_number_functions[] = {
    {"+", DT_INT64, {DT_INT64, DT_INT64}, .kernel = add_ints},
    {"+", DT_FLOAT64, {DT_FLOAT64, DT_FLOAT64}, DT_NEVER_FAILS, .kernel = add_floats},
    {"-", DT_INT64, {DT_INT64, DT_INT64}, .kernel = subtract_ints},
    {"-", DT_FLOAT64, {DT_FLOAT64, DT_FLOAT64}, DT_NEVER_FAILS, .kernel = subtract_floats},
    {"-", DT_INT64, {DT_INT64}, 0, NEGATE, .kernel = flip_ints},
    {"-", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, NEGATE, .kernel = flip_floats},
    {"*", DT_INT64, {DT_INT64, DT_INT64}, .kernel = multiply_ints},
    {"*", DT_FLOAT64, {DT_FLOAT64, DT_FLOAT64}, DT_NEVER_FAILS, .kernel = multiply_floats},
    {"/", DT_FLOAT64, {DT_FLOAT64, DT_FLOAT64}, DT_NEVER_FAILS, .kernel = divide_floats},
    {"//", DT_INT64, {DT_INT64, DT_INT64}, 0, QUOTIENT, .kernel = divide_ints},
    {"//", DT_FLOAT64, {DT_FLOAT64, DT_FLOAT64}, DT_NEVER_FAILS, QUOTIENT, .kernel = binary_math},
    {"%,mod", DT_INT64, {DT_INT64, DT_INT64}, DT_NEVER_FAILS, REMAINDER, .kernel = divide_ints},
    {"%,mod", DT_FLOAT64, {DT_FLOAT64, DT_FLOAT64}, DT_NEVER_FAILS, REMAINDER, .kernel = binary_math},
    {"pow,power", DT_FLOAT64, {DT_FLOAT64, DT_FLOAT64}, DT_NEVER_FAILS, POWER, .kernel = binary_math},
    {"abs", DT_INT64, {DT_INT64}, 0, ABSOLUTE, .kernel = flip_ints},
    {"abs", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, ABSOLUTE, .kernel = flip_floats},
    {"round", DT_INT64, {DT_INT64}, DT_NEVER_FAILS, .kernel = round_ints},
    {"round", DT_INT64, {DT_INT64, DT_INT64}, .kernel = round_ints},
    {"round", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, .kernel = round_floats},
    {"round", DT_FLOAT64, {DT_FLOAT64, DT_INT64}, DT_NEVER_FAILS, .kernel = round_floats},
    {"floor", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, FLOOR, .kernel = unary_math},
    {"ceil,ceiling", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, CEILING, .kernel = unary_math},
    {"trunc", DT_INT64, {DT_INT64}, DT_NEVER_FAILS, .kernel = round_ints},
    {"trunc", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, TRUNCATE, .kernel = unary_math},
    {"exp", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, EXPONENTIAL, .kernel = unary_math},
    {"sqrt", DT_FLOAT64, {DT_FLOAT64}, 0, SQUARE_ROOT, .kernel = unary_math},
    {"ln", DT_FLOAT64, {DT_FLOAT64}, 0, LOG_E, .kernel = unary_math},
    {"log2", DT_FLOAT64, {DT_FLOAT64}, 0, LOG_2, .kernel = unary_math},
    {"log10,log", DT_FLOAT64, {DT_FLOAT64}, 0, LOG_10, .kernel = unary_math},
    {"sign", DT_INT64, {DT_FLOAT64}, DT_NEVER_FAILS, .kernel = sign},
    {"isnan", DT_BOOL, {DT_FLOAT64}, DT_NEVER_FAILS, IS_NAN, .kernel = classify},
    {"isinf", DT_BOOL, {DT_FLOAT64}, DT_NEVER_FAILS, IS_INFINITE, .kernel = classify},
    {"isfinite", DT_BOOL, {DT_FLOAT64}, DT_NEVER_FAILS, IS_FINITE, .kernel = classify},
    {0},
};
