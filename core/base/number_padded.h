/* number_padded.h: parsers for the common short numbers, for text with DT_NUMBER_PADDING readable bytes on each side.
 * They load the 16 bytes that end the text and mask off what precedes it, so the time does not depend on the length.
 * False means only "not a common number": the parsers of number.h then decide. True gives the value that they would. */
#ifndef DT_BASE_NUMBER_PADDED_H
#define DT_BASE_NUMBER_PADDED_H

#include "base/digits.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define DT_NUMBER_PADDING 32

/* Sixteen bytes, of which the last `count` are all ones and the others zero. */
static inline const uint8_t *dt_tail_mask(size_t count) {
    static const uint64_t window[4] = {0, 0, UINT64_MAX, UINT64_MAX};
    return (const uint8_t *)window + count;
}

/* One to 16 digits. */
static DT_ALWAYS_INLINE bool dt_parse_padded_uint64(const char *text, size_t size, uint64_t *value) {
    if (DT_UNLIKELY(size - 1 >= 16)) return false;
    uint64_t last = (dt_load64(text + size - 8) ^ DT_ASCII_ZEROS) & dt_load64(dt_tail_mask(size) + 8);
    if (size <= 8) { /* Most columns stay on one side of this, so it predicts well. */
        *value = dt_join_digits(last);
        return !dt_non_digits(last);
    }
    uint64_t first = (dt_load64(text + size - 16) ^ DT_ASCII_ZEROS) & dt_load64(dt_tail_mask(size));
    *value = dt_join_digits(first) * 100000000 + dt_join_digits(last);
    return !(dt_non_digits(first) | dt_non_digits(last));
}

/* An optional minus, then one to 16 digits. */
static DT_ALWAYS_INLINE bool dt_parse_padded_int64(const char *text, size_t size, int64_t *value) {
    size_t negative = text[0] == '-';
    uint64_t magnitude;
    if (!dt_parse_padded_uint64(text + negative, size - negative, &magnitude)) return false;
    *value = ((int64_t)magnitude ^ -(int64_t)negative) + (int64_t)negative;
    return true;
}

/* Reads the one to 16 bytes before `end` as digits with at most one mark: gives the digits as an integer, and how many
 * of them follow the mark. */
static DT_ALWAYS_INLINE bool dt_read_padded_decimal_scalar(const char *end, size_t size, char mark, uint64_t *digits,
                                                           size_t *decimals) {
    uint64_t first = (dt_load64(end - 16) ^ DT_ASCII_ZEROS) & dt_load64(dt_tail_mask(size));
    uint64_t last = (dt_load64(end - 8) ^ DT_ASCII_ZEROS) & dt_load64(dt_tail_mask(size) + 8);
    uint64_t others = dt_non_digits(first) >> 4 | dt_non_digits(last); /* Bit 3 or 7 of a byte tells the word. */
    *decimals = 0;
    if (others) {
        unsigned bit = dt_lowest_bit(others);
        *decimals = 15 - (bit >> 3) - (bit & 4) * 2;
        if (DT_UNLIKELY((others & (others - 1)) || *(end - 1 - *decimals) != mark || size == 1)) return false;
        const uint8_t *stays = dt_tail_mask(*decimals); /* The digits before the mark move up to cover it. */
        last = (last & dt_load64(stays + 8)) | ((last << 8 | first >> 56) & ~dt_load64(stays + 8));
        first = (first & dt_load64(stays)) | (first << 8 & ~dt_load64(stays));
    }
    *digits = dt_join_digits(first) * 100000000 + dt_join_digits(last);
    return true;
}

/* The same steps in one register, where the target always has one of 16 bytes. */
static DT_ALWAYS_INLINE bool dt_read_padded_decimal(const char *end, size_t size, char mark, uint64_t *digits,
                                                    size_t *decimals) {
#ifdef __SSE2__
    __m128i bytes = _mm_xor_si128(_mm_loadu_si128((const void *)(end - 16)), _mm_set1_epi8('0'));
    bytes = _mm_and_si128(bytes, _mm_loadu_si128((const void *)dt_tail_mask(size)));
    unsigned others = (unsigned)_mm_movemask_epi8(_mm_adds_epu8(bytes, _mm_set1_epi8(0x76)));
    *decimals = 0;
    if (others) {
        *decimals = 15 - dt_lowest_bit(others);
        if (DT_UNLIKELY((others & (others - 1)) || *(end - 1 - *decimals) != mark || size == 1)) return false;
        __m128i stays = _mm_loadu_si128((const void *)dt_tail_mask(*decimals));
        bytes = _mm_or_si128(_mm_and_si128(stays, bytes), _mm_andnot_si128(stays, _mm_slli_si128(bytes, 1)));
    }
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(bytes, _mm_set1_epi16(1 + (10 << 8))), 8);
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(100 + (1 << 16)));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(10000 + (1 << 16)));
    uint64_t halves = dt_load64(&eights);
    *digits = (halves & UINT32_MAX) * 100000000 + (halves >> 32);
    return true;
#else
    return dt_read_padded_decimal_scalar(end, size, mark, digits, decimals);
#endif
}

/* An optional minus, then up to 16 bytes of digits with at most one `mark`, such as "-12.345678" or "7". */
static DT_ALWAYS_INLINE bool dt_parse_padded_float64(const char *text, size_t size, char mark, double *value) {
    size_t negative = text[0] == '-';
    uint64_t digits;
    size_t decimals;
    if (DT_UNLIKELY(size - negative - 1 >= 16)) return false;
    if (!dt_read_padded_decimal(text + size, size - negative, mark, &digits, &decimals)) return false;
    /* Only one step rounds: with a mark there are at most 15 digits, and without one the divisor is 1. */
    double magnitude = (double)(int64_t)digits / dt_float_powers_of_ten[decimals];
    *value = dt_float_from_bits(dt_float_bits(magnitude) | (uint64_t)negative << 63);
    return true;
}

#endif
