/* decimal.c: exact arithmetic on decimal literals, so that 0.06 + 0.01 is the float64 nearest to 0.07.
 * Whatever needs more than 18 digits is left to float64 arithmetic. */
#include "base/digits.h"
#include "base/number.h"
#include "expr/binder.h"

#define MAX_SCALE 18

static bool attach(dt_binder *binder, dt_expr *constant, dt_decimal decimal) {
    dt_decimal *copy = dt_arena_alloc(binder->arena, 1, sizeof *copy);
    if (!copy) return dt_bind_no_memory(binder);
    *copy = decimal;
    constant->decimal = copy;
    return true;
}

bool dt_bind_decimal(dt_binder *binder, dt_expr *literal, dt_slice written) {
    const char *point = memchr(written.data, '.', written.size);
    char digits[DT_NUMBER_TEXT_MAX];
    if (!point || written.size > sizeof digits) return true;
    size_t whole = (size_t)(point - written.data), scale = written.size - whole - 1;
    memcpy(digits, written.data, whole);
    memcpy(digits + whole, point + 1, scale);
    dt_decimal decimal = {.scale = (int32_t)scale};
    if (scale > MAX_SCALE || dt_parse_int64(digits, whole + scale, &decimal.digits) != DT_NUMBER_OK) return true;
    return attach(binder, literal, decimal);
}

static const dt_expr *constant_of(dt_binder *binder, dt_decimal decimal) {
    char text[2 * DT_NUMBER_TEXT_MAX];
    size_t size = dt_format_int64(decimal.digits, text);
    text[size++] = 'e';
    size += dt_format_int64(-decimal.scale, text + size);
    dt_value value = {.type = DT_FLOAT64};
    dt_parse_float64(text, size, &value.real);
    dt_expr *constant = dt_bind_constant(binder, value);
    return constant && attach(binder, constant, decimal) ? constant : NULL;
}

static bool decimal_of(const dt_expr *expr, dt_decimal *decimal) {
    if (expr->kind != DT_EXPR_CONSTANT || expr->value.is_null) return false;
    *decimal = expr->decimal ? *expr->decimal : (dt_decimal){expr->value.integer, 0};
    return expr->decimal || expr->type == DT_INT64;
}

static bool rescale(dt_decimal *decimal, int32_t scale) {
    if (decimal->scale >= scale) return true;
    int64_t factor = (int64_t)dt_powers_of_ten[scale - decimal->scale];
    decimal->scale = scale;
    return !__builtin_mul_overflow(decimal->digits, factor, &decimal->digits);
}

/* Half goes away from zero. */
static dt_decimal round_to(dt_decimal decimal, int64_t scale) {
    if (scale >= decimal.scale) return decimal;
    int64_t unit = (int64_t)dt_powers_of_ten[decimal.scale - scale], rest = decimal.digits % unit;
    return (dt_decimal){decimal.digits / unit + (rest >= unit / 2) - (rest <= -unit / 2), (int32_t)scale};
}

static bool combine(char symbol, dt_decimal *a, dt_decimal b) {
    if (symbol == '*') {
        a->scale += b.scale;
        return a->scale <= MAX_SCALE && !__builtin_mul_overflow(a->digits, b.digits, &a->digits);
    }
    if (symbol == '+') return !__builtin_add_overflow(a->digits, b.digits, &a->digits);
    if (symbol == '-') return !__builtin_sub_overflow(a->digits, b.digits, &a->digits);
    if (b.digits == 0 || b.digits == -1) return false;
    a->digits %= b.digits;
    return true;
}

const dt_expr *dt_bind_exactly(dt_binder *binder, dt_slice name, const dt_expr *const *operands, uint32_t count) {
    dt_decimal a, b = {0};
    if (count < 1 || count > 2 || !decimal_of(operands[0], &a) || !decimal_of(operands[count - 1], &b)) return NULL;
    if (!operands[0]->decimal && !operands[count - 1]->decimal) return NULL;
    if (dt_slice_is(name, "round")) {
        if (count == 1) return constant_of(binder, round_to(a, 0));
        return operands[1]->type == DT_INT64 && b.digits >= 0 ? constant_of(binder, round_to(a, b.digits)) : NULL;
    }
    if (!dt_names_include(count == 1 ? "-" : "+,-,*,/,%", name)) return NULL;
    char symbol = name.data[0];
    if (count == 1) a.digits = 0;
    if (symbol != '*' && !(rescale(&a, b.scale) && rescale(&b, a.scale))) return NULL;
    if (symbol != '/') return combine(symbol, &a, b) ? constant_of(binder, a) : NULL;
    return dt_bind_constant(binder, (dt_value){.type = DT_FLOAT64, .real = (double)a.digits / (double)b.digits});
}
