/* int128.h: signed integers of 128 bits, in two's complement. A struct, because 32-bit compilers have no such type. */
#ifndef DT_BASE_INT128_H
#define DT_BASE_INT128_H

#include "base/compiler.h"

typedef struct dt_int128 {
    uint64_t low;
    int64_t high;
} dt_int128;

static inline dt_int128 dt_int128_of(int64_t value) { return (dt_int128){(uint64_t)value, -(value < 0)}; }
static inline bool dt_int128_fits_int64(dt_int128 value) { return value.high == -(int64_t)(value.low >> 63); }
static inline bool dt_int128_is_zero(dt_int128 value) { return !value.low && !value.high; }

/* -1, 0 or 1. */
static inline int dt_int128_compare(dt_int128 a, dt_int128 b) {
    return a.high != b.high ? 2 * (a.high > b.high) - 1 : (a.low > b.low) - (a.low < b.low);
}

static inline dt_int128 dt_int128_negate(dt_int128 value) {
    return (dt_int128){0 - value.low, (int64_t)(0 - (uint64_t)value.high - (value.low != 0))};
}

static inline dt_int128 dt_int128_abs(dt_int128 value) { return value.high < 0 ? dt_int128_negate(value) : value; }

/* False for an overflow, after which `sum` has wrapped around. */
static inline bool dt_int128_add(dt_int128 a, dt_int128 b, dt_int128 *sum) {
    uint64_t low = a.low + b.low;
    *sum = (dt_int128){low, (int64_t)((uint64_t)a.high + (uint64_t)b.high + (low < a.low))};
    return ((a.high ^ sum->high) & (b.high ^ sum->high)) >= 0;
}

static inline dt_int128 dt_int128_product(int64_t a, int64_t b) {
    uint64_t high, low = dt_multiply_wide((uint64_t)a, (uint64_t)b, &high);
    return (dt_int128){low, (int64_t)(high - (a < 0 ? (uint64_t)b : 0) - (b < 0 ? (uint64_t)a : 0))};
}

/* False when the product's magnitude is 2^127 or more. */
bool dt_int128_multiply(dt_int128 a, dt_int128 b, dt_int128 *product);
/* Cuts toward zero, so the rest has the sign of `a`. `b` is not zero, and neither is -2^127. */
dt_int128 dt_int128_divide(dt_int128 a, dt_int128 b, dt_int128 *rest);
/* For an exponent of at most 38. */
dt_int128 dt_int128_power_of_ten(uint32_t exponent);

#endif
