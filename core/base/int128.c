/* int128.c: products and quotients, worked out on the magnitudes. */
/* Optimise: rows */
#include "base/int128.h"

#include "base/digits.h"

bool dt_int128_multiply(dt_int128 a, dt_int128 b, dt_int128 *product) {
    bool is_negative = (a.high ^ b.high) < 0;
    a = dt_int128_abs(a);
    b = dt_int128_abs(b);
    uint64_t high, beyond, low = dt_multiply_wide(a.low, b.low, &high);
    uint64_t cross = dt_multiply_wide((uint64_t)(a.high | b.high), a.high ? b.low : a.low, &beyond);
    bool fits = !(a.high && b.high) && !beyond && !__builtin_add_overflow(high, cross, &high) && high <= INT64_MAX;
    *product = (dt_int128){low, (int64_t)high};
    if (is_negative) *product = dt_int128_negate(*product);
    return fits;
}

/* Long division, 32 bits at a time. */
static dt_int128 divide_by_limb(dt_int128 a, uint64_t b, dt_int128 *rest) {
    uint64_t upper = (uint64_t)a.high % b << 32 | a.low >> 32, lower = upper % b << 32 | (a.low & UINT32_MAX);
    *rest = (dt_int128){lower % b, 0};
    return (dt_int128){upper / b << 32 | lower / b, (int64_t)((uint64_t)a.high / b)};
}

static dt_int128 shift_in(dt_int128 value, uint64_t bit) {
    return (dt_int128){value.low << 1 | bit, (int64_t)((uint64_t)value.high << 1 | value.low >> 63)};
}

/* The dividend's bits leave at the top as the quotient's come in at the bottom. */
static dt_int128 divide_by_bits(dt_int128 a, dt_int128 b, dt_int128 *rest) {
    dt_int128 minus_b = dt_int128_negate(b), less;
    *rest = (dt_int128){0};
    for (int i = 0; i < 128; i++) {
        *rest = shift_in(*rest, (uint64_t)a.high >> 63);
        dt_int128_add(*rest, minus_b, &less);
        if (less.high >= 0) *rest = less;
        a = shift_in(a, less.high >= 0);
    }
    return a;
}

dt_int128 dt_int128_divide(dt_int128 a, dt_int128 b, dt_int128 *rest) {
    dt_int128 dividend = dt_int128_abs(a), divisor = dt_int128_abs(b), quotient;
    assert(divisor.low || divisor.high);
    if (!dividend.high && !divisor.high) {
        quotient = (dt_int128){dividend.low / divisor.low, 0};
        *rest = (dt_int128){dividend.low % divisor.low, 0};
    } else if (!divisor.high && divisor.low <= UINT32_MAX) {
        quotient = divide_by_limb(dividend, divisor.low, rest);
    } else {
        quotient = divide_by_bits(dividend, divisor, rest);
    }
    if (a.high < 0) *rest = dt_int128_negate(*rest);
    return (a.high ^ b.high) < 0 ? dt_int128_negate(quotient) : quotient;
}

dt_int128 dt_int128_power_of_ten(uint32_t exponent) {
    uint64_t high, low = dt_multiply_wide(dt_powers_of_ten[exponent / 2], dt_powers_of_ten[(exponent + 1) / 2], &high);
    return (dt_int128){low, (int64_t)high};
}
