/* spelling.c: words to text and back, as a cast converts them. */
/* Optimise: rows */
#include "types/spelling.h"

#include "base/datetime.h"
#include "base/number.h"
#include "base/utf8.h"

#include <math.h>

size_t dt_format_null(int64_t word, char *out) {
    (void)word;
    *out = '\0';
    return 0;
}

size_t dt_format_bool(int64_t word, char *out) {
    memcpy(out, word ? "true" : "false", 5);
    return word ? 4 : 5;
}

size_t dt_format_float_bits(int64_t word, char *out) {
    return dt_format_float64(dt_float_from_bits((uint64_t)word), out);
}

bool dt_text_to_bool(dt_slice text, int64_t *word) {
    static const char *const spellings[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < DT_COUNT_OF(spellings); i++) {
        *word = (int64_t)(i % 2);
        if (dt_slice_is_in_any_case(text, spellings[i])) return true;
    }
    return false;
}

/* A fraction rounds away from zero. The digits decide, since a float64 may not hold them all. */
bool dt_text_to_int64(dt_slice text, int64_t *word) {
    dt_number_result result = dt_parse_int64(text.data, text.size, word);
    if (DT_LIKELY(result != DT_NUMBER_INVALID)) return result == DT_NUMBER_OK;
    double real;
    if (!dt_parse_float64(text.data, text.size, &real)) return false;
    const char *point = memchr(text.data, '.', text.size), *end = text.data + text.size;
    bool has_exponent = memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size);
    if (!point || has_exponent || fabs(real) < 0.25) return dt_float_to_int(round(real), word);
    *word = 0;
    if (dt_parse_int64(text.data, (size_t)(point - text.data), word) == DT_NUMBER_OVERFLOW) return false;
    return point + 1 == end || point[1] < '5' || !__builtin_add_overflow(*word, real < 0 ? -1 : 1, word);
}

bool dt_text_to_float_bits(dt_slice text, int64_t *word) {
    double real;
    if (!dt_parse_float64(text.data, text.size, &real)) return false;
    *word = (int64_t)dt_float_bits(real);
    return true;
}

bool dt_text_to_date(dt_slice text, int64_t *days) {
    if (dt_parse_date(text.data, text.size, days)) return true;
    /* The day as it is written, whatever the time and zone after it. */
    size_t size = 0;
    while (size < text.size && text.data[size] != ' ' && text.data[size] != 'T') size++;
    return dt_parse_timestamp(text.data, text.size, &(int64_t){0}) && dt_parse_date(text.data, size, days);
}

bool dt_text_to_timestamp(dt_slice text, int64_t *micros) {
    return dt_parse_timestamp(text.data, text.size, micros) != DT_TIMESTAMP_INVALID;
}
