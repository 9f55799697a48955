/* number.h: exact conversions between text and int64 or float64, whatever the locale.
 * Text is a pointer and a size, is matched whole (white space is not skipped), and is never read outside its bounds.
 * number_padded.h has faster parsers for text with readable bytes around it. */
#ifndef DT_BASE_NUMBER_H
#define DT_BASE_NUMBER_H

#include "base/compiler.h"

/* The room that a formatter needs. It may write anywhere in that room, and adds no terminator. */
#define DT_NUMBER_TEXT_MAX 48

typedef enum dt_number_result { DT_NUMBER_OK, DT_NUMBER_INVALID, DT_NUMBER_OVERFLOW } dt_number_result;

/* An optional sign, then digits. Leading zeros are allowed. */
dt_number_result dt_parse_int64(const char *text, size_t size, int64_t *value);

/* An optional sign, then digits with an optional point and exponent ("1.5e3", ".5", "5."), or "nan", "inf" or
 * "infinity" in any case. Rounds to the nearest float64, ties to even, so a huge number becomes infinity. */
bool dt_parse_float64(const char *text, size_t size, double *value);

typedef enum dt_float_result {
    DT_FLOAT_INVALID, /* Zero, so the result also serves as a truth value. */
    DT_FLOAT_KEPT,
    /* The float is not what the text says, even when rounded to as many digits, or the text has more than 19 that
     * count. Programs differ in how they choose up to 17 digits, so that many are not judged unless they become zero,
     * or end in a fraction beyond 2^53. */
    DT_FLOAT_LOST_DIGITS
} dt_float_result;

/* The same, with `mark` (such as ',') in place of the point. */
dt_float_result dt_parse_float64_with_mark(const char *text, size_t size, char mark, double *value);

/* Returns the length of the text. */
size_t dt_format_int64(int64_t value, char *out);

/* Writes the fewest digits that read back as `value`, and returns their length: 1.0, 0.0001, 1e-05, 1e+16, -0.0, NaN,
 * Infinity, -Infinity. */
size_t dt_format_float64(double value, char *out);

/* Whether its whole part is an int64. False for NaN. */
static inline bool dt_float_fits_int(double value) { return value >= -0x1p63 && value < 0x1p63; }

/* Takes the whole part, if it fits. */
static inline bool dt_float_to_int(double value, int64_t *integer) {
    if (!dt_float_fits_int(value)) return false;
    *integer = (int64_t)value;
    return true;
}

#endif
