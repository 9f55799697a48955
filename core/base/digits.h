/* digits.h: eight decimal digits at a time, one to a byte of a word, with the most significant first in memory.
 * A "digit word" holds the values 0 to 9; XOR with DT_ASCII_ZEROS turns it into text and back. */
#ifndef DT_BASE_DIGITS_H
#define DT_BASE_DIGITS_H

#include "base/compiler.h"

#define DT_ASCII_ZEROS UINT64_C(0x3030303030303030)

extern const uint64_t dt_powers_of_ten[20];
extern const double dt_float_powers_of_ten[23]; /* All that a float64 holds exactly. */

/* Zero for a digit word. Otherwise the lowest set bit is the top bit of the first byte above 9. */
static inline uint64_t dt_non_digits(uint64_t word) {
    return ((word + UINT64_C(0x7676767676767676)) | word) & UINT64_C(0x8080808080808080);
}

/* The number that a digit word spells. Each multiplication joins neighbouring lanes. */
static inline uint64_t dt_join_digits(uint64_t word) {
    word = (word * (1 + (10 << 8)) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return word * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* The digit word of a number below 10^8. Each step divides all lanes at once, by multiplying with a reciprocal. */
static inline uint64_t dt_split_digits(uint64_t number) {
    uint64_t fours = number * (UINT64_C(1) << 32) + (number * 109951163 >> 40) * (1 - (UINT64_C(10000) << 32));
    uint64_t twos = (fours << 16) + ((fours * 10486 >> 20) & UINT64_C(0x7F0000007F)) * (1 - (UINT64_C(100) << 16));
    return (twos << 8) + ((twos * 103 >> 10) & UINT64_C(0x000F000F000F000F)) * (1 - (UINT64_C(10) << 8));
}

/* How many digits a number has; zero has one. */
static inline unsigned dt_count_digits(uint64_t number) {
    unsigned at_least = (dt_highest_bit(number | 1) + 1) * 1233 >> 12; /* 1233 / 4096 is log10(2). */
    return at_least + ((number | 1) >= dt_powers_of_ten[at_least]);
}

#endif
