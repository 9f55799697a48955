/* decimal.h: exact numbers. A value is its `digits`, an integer, which the type's scale divides by a power of ten.
 *
 * Up to 18 digits are a word. More are a view whose bytes order as the numbers do, so that operators need not know of
 * them: 12 bytes inline for up to 28 digits, and otherwise 20. */
#ifndef DT_TYPES_DECIMAL_H
#define DT_TYPES_DECIMAL_H

#include "base/int128.h"
#include "types/type.h"

enum { DT_MAX_WORD_DIGITS = 18, DT_INT64_DIGITS = 19, DT_MAX_DECIMAL_DIGITS = 38 };

/* ---- Types. An int64 counts as a decimal(19, 0). ---- */

/* The precision is from 1 to 38, and the scale at most that. */
static inline dt_type dt_decimal_type(uint32_t precision, uint32_t scale) {
    return (precision <= DT_MAX_WORD_DIGITS ? DT_DECIMAL64 : DT_DECIMAL128) | precision << 8 | scale << 16;
}

static inline bool dt_decimal_is_valid(int64_t precision, int64_t scale) {
    return precision >= 1 && precision <= DT_MAX_DECIMAL_DIGITS && scale >= 0 && scale <= precision;
}

static inline bool dt_type_is_exact(dt_type type) { return type == DT_INT64 || dt_type_is_decimal(type); }
static inline uint32_t dt_decimal_precision(dt_type type) {
    return type == DT_INT64 ? DT_INT64_DIGITS : (uint32_t)type >> 8 & 255;
}
static inline uint32_t dt_decimal_scale(dt_type type) { return (uint32_t)type >> 16; }
static inline uint32_t dt_decimal_whole_digits(dt_type type) {
    return dt_decimal_precision(type) - dt_decimal_scale(type);
}

/* The decimal with that many digits on each side of the point. Beyond 38 it keeps the places, and has fewer whole
 * digits. */
dt_type dt_decimal_holding(uint32_t whole_digits, uint32_t scale);
dt_type dt_decimal_common(dt_type a, dt_type b);

/* ---- Digits ---- */

bool dt_decimal_fits(dt_int128 digits, uint32_t precision);
/* From one scale to another, where a half rounds away from zero. False when the result has more than 38 digits. */
bool dt_decimal_rescale(dt_int128 *digits, uint32_t from, uint32_t to);
/* -1, 0 or 1. */
int dt_decimal_compare(dt_int128 a, uint32_t a_scale, dt_int128 b, uint32_t b_scale);
/* The nearest float64. */
double dt_decimal_to_float(dt_int128 digits, uint32_t scale);

typedef enum dt_decimal_result {
    DT_DECIMAL_INVALID, /* It is no number, or has too many whole digits. Zero, so it serves as false. */
    DT_DECIMAL_EXACT,
    DT_DECIMAL_ROUNDED
} dt_decimal_result;

/* An optional sign, then digits with an optional point and exponent. */
dt_decimal_result dt_decimal_parse(dt_slice text, dt_type type, dt_int128 *digits);
/* Any number, or a bool, as the digits of a decimal or an int64. A float64 stands for its shortest spelling, so 1.005
 * is exactly that. */
dt_decimal_result dt_decimal_from_value(const dt_value *value, dt_type type, dt_int128 *digits);
/* The decimal that a number needs as it is written: decimal(4,2) for 12.50. False with an exponent, or beyond 38. */
bool dt_decimal_type_of_text(dt_slice text, dt_type *type);
/* With all its places. */
size_t dt_decimal_format(dt_int128 digits, uint32_t scale, char out[DT_SPELLING_MAX]);

/* ---- As the bytes of a view ---- */

enum { DT_SHORT_PACKED_BYTES = 12 };

/* The first four bytes are bits 64 to 95, biased, or the least or greatest such number when all 128 bits follow. */
static inline bool dt_decimal_packs_short(dt_int128 digits) {
    return digits.high > INT32_MIN && digits.high < INT32_MAX;
}
static inline uint32_t dt_decimal_packed_lead(int64_t high) { return __builtin_bswap32((uint32_t)high ^ 0x80000000U); }

static inline dt_int128 dt_decimal_unpack_short(const char *bytes) {
    int32_t high = (int32_t)(__builtin_bswap32(dt_load32(bytes)) ^ 0x80000000U);
    return (dt_int128){__builtin_bswap64(dt_load64(bytes + 4)), high};
}

dt_slice dt_decimal_pack(dt_int128 digits, char room[DT_PACKED_MAX]);
/* Bytes of any other size, such as a NULL's, are zero. */
dt_int128 dt_decimal_unpack(dt_slice bytes);

/* The digits of an int64 or a decimal, and a decimal of `type` with those digits. */
dt_int128 dt_value_digits(const dt_value *value);
dt_value dt_decimal_value(dt_type type, dt_int128 digits, char room[DT_PACKED_MAX]);

#endif
