/* json_number.c: arithmetic on JSON numbers.
 *
 * Each has its own count of places, which no decimal type could know beforehand. So the arithmetic is exact, on the
 * digits as they are written, and the result is the nearest float64. Up to 15 digits that float is spelled as the exact
 * result, which is how the next operation reads it. */
/* Optimise: rows */
#include <math.h>

#include "base/utf8.h"
#include "expr/binder.h"
#include "expr/functions/numeric.h"

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, QUOTIENT, REMAINDER, NEGATE, ABSOLUTE, ROUND };

enum { ROW_WORK = 120 };

typedef struct number {
    bool is_exact;   /* Otherwise 38 digits cannot hold it, and it is `real`. */
    bool is_integer; /* As it is written. */
    uint32_t scale;
    dt_int128 digits;
    double real;
} number;

static double real_of(const number *n) { return n->is_exact ? dt_decimal_to_float(n->digits, n->scale) : n->real; }

/* ---- Reading ---- */

static DT_NO_INLINE bool parse_long_number(dt_slice text, const char *point, const char *stop, number *n) {
    int64_t exponent = 0;
    const char *end = text.data + text.size;
    while (stop < end && dt_ascii_lower(*stop) != 'e') {
        if (*stop == '.') point = stop;
        stop++;
    }
    if (stop < end) dt_parse_int64(stop + 1, (size_t)(end - stop - 1), &exponent);
    int64_t places = (point ? stop - point - 1 : 0) - DT_MAX(exponent, -DT_MAX_DECIMAL_DIGITS);
    n->scale = (uint32_t)DT_MIN(DT_MAX(places, 0), DT_MAX_DECIMAL_DIGITS);
    n->is_integer = !point && stop == end;
    n->is_exact =
        dt_decimal_parse(text, dt_decimal_type(DT_MAX_DECIMAL_DIGITS, n->scale), &n->digits) == DT_DECIMAL_EXACT;
    return n->is_exact || dt_parse_float64(text.data, text.size, &n->real);
}

static bool parse_number(dt_slice text, number *n) {
    const char *end = text.data + text.size, *first = text.data + (text.size && text.data[0] == '-'), *point = NULL;
    const char *at = first, *most = first + DT_MIN(end - first, DT_MAX_WORD_DIGITS);
    int64_t digits = 0;
    for (; at < most && (dt_ascii_is_digit(*at) || (*at == '.' && !point)); at++) {
        if (*at == '.') point = at;
        if (at != point) digits = 10 * digits + (*at - '0');
    }
    if (at < end || at == first) return parse_long_number(text, point, at, n);
    *n = (number){true, !point, point ? (uint32_t)(end - point - 1) : 0,
                  .digits = dt_int128_of(first > text.data ? -digits : digits)};
    return true;
}

/* False for a JSON null, which makes the row NULL, and after a failure. */
static bool read_number(dt_call *call, uint32_t operand, uint32_t row, number *n) {
    dt_type type = dt_call_type(call, operand);
    if (dt_type_is_exact(type)) {
        *n = (number){true, type == DT_INT64, dt_decimal_scale(type), .digits = dt_call_digits(call, operand, row)};
        return true;
    }
    char scratch[DT_NUMBER_TEXT_MAX];
    dt_slice text = type == DT_JSON
                        ? dt_slice_trim(dt_call_text(call, operand, row))
                        : (dt_slice){scratch, dt_format_float64(dt_call_float(call, operand, row), scratch)};
    call->evaluation->work += ROW_WORK;
    if (parse_number(text, n)) return true;
    if (dt_slice_is(text, "null")) dt_vector_set_null(call->result, row);
    dt_call_refuse_json(call, row, "a number");
    return false;
}

static void set_result(dt_call *call, uint32_t row, const number *n) {
    double real = call->result->floats[row] = real_of(n);
    if (!n->is_exact || !n->is_integer || fabs(real) < 0x1p53) return;
    dt_int128 digits;
    if (dt_decimal_from_value(&(dt_value){DT_FLOAT64, .real = real}, dt_decimal_type(DT_MAX_DECIMAL_DIGITS, n->scale),
                              &digits) &&
        dt_int128_compare(digits, n->digits) == 0)
        return;
    dt_call_fail(call, row, DT_OVERFLOW, "a float64 would lose digits of this integer",
                 "cast the json to int64 or decimal(38,0), or to float64 for an approximate result");
}

/* ---- Operators ---- */

static bool round_exactly(number *a, int64_t places) {
    if (places >= a->scale) return true;
    uint32_t scale = (uint32_t)DT_MAX(places, 0), zeros = (uint32_t)-DT_MAX(DT_MIN(places, 0), -DT_MAX_DECIMAL_DIGITS);
    bool fits = dt_decimal_rescale(&a->digits, a->scale + zeros, scale) && dt_decimal_rescale(&a->digits, 0, zeros);
    a->scale = scale;
    return fits;
}

/* Replaces `a` with the result. False when that has too many digits. A divisor is not zero. */
static bool combine_exactly(uint32_t operation, number *a, number b) {
    if (operation == ROUND) return round_exactly(a, (int64_t)b.digits.low);
    if (operation == NEGATE || operation == ABSOLUTE) {
        a->digits = operation == NEGATE ? dt_int128_negate(a->digits) : dt_int128_abs(a->digits);
        return true;
    }
    a->is_integer &= b.is_integer;
    uint32_t scale = operation == MULTIPLY ? a->scale + b.scale : DT_MAX(a->scale, b.scale);
    if (operation != MULTIPLY && a->scale != b.scale &&
        !(dt_decimal_rescale(&a->digits, a->scale, scale) && dt_decimal_rescale(&b.digits, b.scale, scale)))
        return false;
    a->scale = operation == QUOTIENT ? 0 : scale;
    dt_int128 rest;
    switch (operation) {
    case MULTIPLY: return scale <= DT_MAX_DECIMAL_DIGITS && dt_int128_multiply(a->digits, b.digits, &a->digits);
    case DIVIDE:
        *a = (number){.real = dt_decimal_to_float(a->digits, 0) / dt_decimal_to_float(b.digits, 0)};
        return true;
    case QUOTIENT: a->digits = dt_int128_divide(a->digits, b.digits, &rest); return true;
    case REMAINDER: dt_int128_divide(a->digits, b.digits, &a->digits); return true;
    default: return dt_int128_add(a->digits, operation == ADD ? b.digits : dt_int128_negate(b.digits), &a->digits);
    }
}

static double combine_reals(uint32_t operation, double a, double b) {
    switch (operation) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return a / b;
    case QUOTIENT: return trunc(a / b);
    case REMAINDER: return fmod(a, b);
    case NEGATE: return -a;
    case ABSOLUTE: return fabs(a);
    default: return dt_round_float(a, (int64_t)fmax(fmin(b, INT32_MAX), INT32_MIN));
    }
}

static void compute(dt_call *call) {
    uint32_t operation = call->variant;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        number a, b = {.is_exact = true};
        if (!read_number(call, 0, i, &a) || (dt_call_has(call, 1) && !read_number(call, 1, i, &b))) continue;
        if ((operation == QUOTIENT || operation == REMAINDER) && real_of(&b) == 0) {
            dt_vector_set_null(call->result, i);
            continue;
        }
        number result = a;
        if (!a.is_exact || !b.is_exact || !combine_exactly(operation, &result, b) ||
            !dt_decimal_fits(result.digits, DT_MAX_DECIMAL_DIGITS))
            result = (number){.real = combine_reals(operation, real_of(&a), real_of(&b))};
        set_result(call, i, &result);
    }
}

bool dt_expr_is_json_number(const dt_expr *expr) {
    return expr->type == DT_JSON || (expr->kind == DT_EXPR_CALL && expr->function->kernel == compute);
}

const dt_function *dt_json_arithmetic_find(dt_slice name, const dt_expr *const *operands, uint32_t count) {
    static const dt_function functions[] = {
        {"+", DT_FLOAT64, {DT_JSON, DT_JSON}, 0, ADD, .kernel = compute},
        {"-", DT_FLOAT64, {DT_JSON, DT_JSON}, 0, SUBTRACT, .kernel = compute},
        {"*", DT_FLOAT64, {DT_JSON, DT_JSON}, 0, MULTIPLY, .kernel = compute},
        {"/", DT_FLOAT64, {DT_JSON, DT_JSON}, 0, DIVIDE, .kernel = compute},
        {"//", DT_FLOAT64, {DT_JSON, DT_JSON}, 0, QUOTIENT, .kernel = compute},
        {"%,mod", DT_FLOAT64, {DT_JSON, DT_JSON}, 0, REMAINDER, .kernel = compute},
        {"-", DT_FLOAT64, {DT_JSON}, 0, NEGATE, .kernel = compute},
        {"abs", DT_FLOAT64, {DT_JSON}, 0, ABSOLUTE, .kernel = compute},
        {"round", DT_FLOAT64, {DT_JSON}, 0, ROUND, .kernel = compute},
        {"round", DT_FLOAT64, {DT_JSON, DT_INT64}, 0, ROUND, .kernel = compute},
    };
    bool has_json = false;
    for (uint32_t i = 0; i < count; i++) {
        has_json |= dt_expr_is_json_number(operands[i]);
        if (!dt_expr_is_json_number(operands[i]) && !dt_type_is_exact(operands[i]->type)) return NULL;
    }
    for (size_t i = 0; has_json && i < DT_COUNT_OF(functions); i++) {
        uint8_t second = functions[i].parameters[1];
        if (!dt_names_include(functions[i].names, name) || count != (second ? 2U : 1U)) continue;
        return second != DT_INT64 || operands[1]->type == DT_INT64 ? &functions[i] : NULL;
    }
    return NULL;
}

/* ---- Sums. Each term goes to one of two: an exact sum if it fits, and otherwise a sum of floats. ---- */

enum { TERM_DIGITS = 28, TERM_PLACES = 9 };

static bool type_of_term(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    (void)binder, (void)operands, (void)count;
    *type = dt_decimal_type(TERM_DIGITS, TERM_PLACES);
    return true;
}

static void split_terms(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        number n;
        if (!read_number(call, 0, i, &n)) continue;
        dt_int128 digits = n.digits;
        bool fits = n.is_exact && n.scale <= TERM_PLACES && dt_decimal_rescale(&digits, n.scale, TERM_PLACES) &&
                    dt_decimal_fits(digits, TERM_DIGITS);
        if (fits == (call->result->type == DT_FLOAT64)) {
            dt_vector_set_null(call->result, i);
        } else if (fits) {
            dt_call_set_digits(call, i, digits, true);
        } else {
            call->result->floats[i] = real_of(&n);
        }
    }
}

static void add_sums(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        number total = {true, .scale = dt_decimal_scale(dt_call_type(call, 0)), dt_call_digits(call, 0, i)};
        dt_int128 fraction;
        dt_int128_divide(total.digits, dt_int128_power_of_ten(total.scale), &fraction);
        total.is_integer = dt_int128_is_zero(fraction);
        if (!dt_call_is_null(call, 1, i)) total = (number){.real = real_of(&total) + dt_call_float(call, 1, i)};
        set_result(call, i, &total);
        if (dt_call_is_null(call, 0, i) && dt_call_is_null(call, 1, i)) dt_vector_set_null(call->result, i);
    }
    call->evaluation->work += (uint64_t)ROW_WORK * call->count;
}

const dt_function dt_json_number_functions[] = {
    {"exact term", DT_ANY, {DT_JSON}, .kernel = split_terms, .type_of = type_of_term},
    {"exact term", DT_ANY, {DT_FLOAT64}, .kernel = split_terms, .type_of = type_of_term},
    {"float term", DT_FLOAT64, {DT_JSON}, .kernel = split_terms},
    {"float term", DT_FLOAT64, {DT_FLOAT64}, .kernel = split_terms},
    {"add sums", DT_FLOAT64, {DT_ANY_EXACT, DT_FLOAT64}, DT_SEES_NULLS, .kernel = add_sums},
    {0},
};
