/* wide_powers.h: powers of ten to 128 bits, shared by the parsing and the printing of floats.
 * The table holds only every twentieth power, to 192 bits; one multiplication gives those between. */
#ifndef DT_BASE_WIDE_POWERS_H
#define DT_BASE_WIDE_POWERS_H

#include "base/digits.h"

enum { DT_WIDE_POWER_MIN = -360, DT_WIDE_POWER_MAX = 339, DT_WIDE_POWER_STRIDE = 20 };

extern const uint64_t dt_sparse_powers_of_ten[(DT_WIDE_POWER_MAX + 1 - DT_WIDE_POWER_MIN) / DT_WIDE_POWER_STRIDE][3];

typedef struct dt_wide_power {
    uint64_t high, low;
} dt_wide_power;

/* The position of the top bit of 10^exponent: floor(exponent * log2(10)). */
static inline int dt_log2_of_power_of_ten(int exponent) { return (exponent * 1741647) >> 19; }

/* The first 128 bits of 10^exponent, rounded down. */
static DT_ALWAYS_INLINE dt_wide_power dt_wide_power_of_ten(int exponent) {
    unsigned index = (unsigned)(exponent - DT_WIDE_POWER_MIN);
    const uint64_t *base = dt_sparse_powers_of_ten[index / DT_WIDE_POWER_STRIDE];
    uint64_t factor = dt_powers_of_ten[index % DT_WIDE_POWER_STRIDE];
    if (factor == 1) return (dt_wide_power){base[0], base[1]};
    uint64_t top, middle_carry, low_carry;
    dt_multiply_wide(base[2], factor, &low_carry);
    uint64_t low = dt_multiply_wide(base[1], factor, &middle_carry) + low_carry;
    middle_carry += low < low_carry;
    uint64_t middle = dt_multiply_wide(base[0], factor, &top) + middle_carry;
    top += middle < middle_carry;
    unsigned spare = 63 - dt_highest_bit(top);
    return (dt_wide_power){top << spare | middle >> 1 >> (63 - spare), middle << spare | low >> 1 >> (63 - spare)};
}

#endif
