/* decimal.c: the digits of a decimal, to and from other scales, text, floats and bytes. */
/* Optimise: rows */
#include "types/decimal.h"

#include "base/digits.h"
#include "base/number.h"

#include <math.h>

enum { LIMB_DIGITS = 9 }; /* dt_int128_divide is quick for a divisor of 32 bits. */

dt_type dt_decimal_holding(uint32_t whole_digits, uint32_t scale) {
    return dt_decimal_type((uint32_t)dt_clamp(whole_digits + scale, 1, DT_MAX_DECIMAL_DIGITS), scale);
}

dt_type dt_decimal_common(dt_type a, dt_type b) {
    return dt_decimal_holding(DT_MAX(dt_decimal_whole_digits(a), dt_decimal_whole_digits(b)),
                              DT_MAX(dt_decimal_scale(a), dt_decimal_scale(b)));
}

bool dt_decimal_fits(dt_int128 digits, uint32_t precision) {
    dt_int128 size = dt_int128_abs(digits);
    return size.high >= 0 && dt_int128_compare(size, dt_int128_power_of_ten(precision)) < 0;
}

static dt_int128 drop_digits(dt_int128 digits, uint32_t count, dt_int128 *rest) {
    return dt_int128_divide(digits, dt_int128_of((int64_t)dt_powers_of_ten[count]), rest);
}

bool dt_decimal_rescale(dt_int128 *digits, uint32_t from, uint32_t to) {
    if (to >= from) {
        return dt_int128_multiply(*digits, dt_int128_power_of_ten(to - from), digits) &&
               dt_decimal_fits(*digits, DT_MAX_DECIMAL_DIGITS);
    }
    dt_int128 rest = {0};
    uint32_t step = 0;
    for (; from > to; from -= step) {
        step = DT_MIN(from - to, (uint32_t)LIMB_DIGITS);
        *digits = drop_digits(*digits, step, &rest);
    }
    /* The digits that were dropped last are the most significant. */
    int64_t dropped = (int64_t)rest.low, half = (int64_t)dt_powers_of_ten[step] / 2;
    return dt_int128_add(*digits, dt_int128_of((dropped >= half) - (dropped <= -half)), digits);
}

int dt_decimal_compare(dt_int128 a, uint32_t a_scale, dt_int128 b, uint32_t b_scale) {
    if (a_scale > b_scale) return -dt_decimal_compare(b, b_scale, a, a_scale);
    int sign = a.high < 0 ? -1 : 1;
    return dt_decimal_rescale(&a, a_scale, b_scale) ? dt_int128_compare(a, b) : sign;
}

/* ---- Text ---- */

bool dt_decimal_type_of_text(dt_slice text, dt_type *type) {
    const char *at = text.data, *end = at + text.size, *point = end;
    at += at < end && (*at == '-' || *at == '+');
    while (at < end && *at == '0') at++;
    for (const char *next = at; next < end; next++) {
        if (*next == '.' && point == end) point = next;
        if (next != point && (uint8_t)(*next - '0') > 9) return false;
    }
    size_t whole_digits = (size_t)(point - at), scale = (size_t)(end - point) - (point < end);
    if (whole_digits + scale > DT_MAX_DECIMAL_DIGITS) return false;
    *type = dt_decimal_holding((uint32_t)whole_digits, (uint32_t)scale);
    return true;
}

/* Reads what follows an `e`. One that is too large to matter is cut down. */
static bool parse_exponent(const char *at, const char *end, int64_t *exponent) {
    const int64_t most = INT64_C(1) << 40;
    dt_number_result result = dt_parse_int64(at, (size_t)(end - at), exponent);
    if (result == DT_NUMBER_OVERFLOW) *exponent = *at == '-' ? -most : most;
    *exponent = DT_MAX(DT_MIN(*exponent, most), -most);
    return result != DT_NUMBER_INVALID;
}

static bool append_digit(dt_int128 *digits, int digit) {
    if (!digits->high && digits->low < dt_powers_of_ten[DT_MAX_WORD_DIGITS]) {
        digits->low = digits->low * 10 + (uint64_t)digit;
        return true;
    }
    return dt_int128_multiply(*digits, dt_int128_of(10), digits) && dt_int128_add(*digits, dt_int128_of(digit), digits);
}

dt_decimal_result dt_decimal_parse(dt_slice text, dt_type type, dt_int128 *digits) {
    const char *at = text.data, *end = at + text.size, *point = NULL;
    bool is_negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    const char *stop = at;
    for (; stop < end && ((uint8_t)(*stop - '0') <= 9 || (*stop == '.' && !point)); stop++)
        if (*stop == '.') point = stop;
    int64_t exponent = 0;
    if (stop - at == (point != NULL)) return DT_DECIMAL_INVALID;
    if (stop < end && ((*stop | ' ') != 'e' || !parse_exponent(stop + 1, end, &exponent))) return DT_DECIMAL_INVALID;

    int64_t wanted = (point ? point : stop) - at + exponent + dt_decimal_scale(type); /* Digits still to be kept. */
    bool rounds_up = false, is_exact = true;
    *digits = (dt_int128){0};
    for (; at < stop; at++) {
        if (at == point) continue;
        if (wanted > 0 && !append_digit(digits, *at - '0')) return DT_DECIMAL_INVALID;
        rounds_up |= wanted == 0 && *at >= '5';
        is_exact &= wanted-- > 0 || *at == '0';
    }
    for (; wanted > 0 && !dt_int128_is_zero(*digits); wanted--)
        if (!append_digit(digits, 0)) return DT_DECIMAL_INVALID;
    dt_int128_add(*digits, dt_int128_of(rounds_up), digits);
    if (!dt_decimal_fits(*digits, dt_decimal_precision(type))) return DT_DECIMAL_INVALID;
    if (is_negative) *digits = dt_int128_negate(*digits);
    return is_exact ? DT_DECIMAL_EXACT : DT_DECIMAL_ROUNDED;
}

size_t dt_decimal_format(dt_int128 digits, uint32_t scale, char out[DT_SPELLING_MAX]) {
    enum { GROUPS = 5, ALL = 8 * GROUPS };
    char all[ALL];
    dt_int128 size = dt_int128_abs(digits), rest;
    memset(all, '0', sizeof all);
    size_t first = ALL;
    while (size.high) {
        size = drop_digits(size, 8, &rest);
        dt_store64(all + (first -= 8), dt_split_digits(rest.low) ^ DT_ASCII_ZEROS);
    }
    for (uint64_t low = size.low; low; low /= 100000000)
        dt_store64(all + (first -= 8), dt_split_digits(low % 100000000) ^ DT_ASCII_ZEROS);
    size_t point = ALL - scale;
    for (first = DT_MIN(first, point - 1); first < point - 1 && all[first] == '0';) first++;

    char *at = out;
    *at = '-';
    at += digits.high < 0;
    memcpy(at, all + first, point - first);
    at += point - first;
    *at = '.';
    memcpy(at + 1, all + point, scale);
    return (size_t)(at - out) + (scale ? scale + 1 : 0);
}

/* ---- Floats ---- */

double dt_decimal_to_float(dt_int128 digits, uint32_t scale) {
    /* One division of two exact floats rounds once. */
    dt_int128 size = dt_int128_abs(digits);
    if (!size.high && size.low <= UINT64_C(1) << 53 && scale < DT_COUNT_OF(dt_float_powers_of_ten))
        return (double)(int64_t)digits.low / dt_float_powers_of_ten[scale];
    char text[DT_SPELLING_MAX];
    double value = 0;
    dt_parse_float64(text, dt_decimal_format(digits, scale, text), &value);
    return value;
}

static dt_decimal_result from_float(double value, dt_type type, dt_int128 *digits) {
    uint32_t scale = dt_decimal_scale(type);
    if (scale < DT_COUNT_OF(dt_float_powers_of_ten)) { /* No two numbers of 15 digits share a float. */
        double scaled = rint(value * dt_float_powers_of_ten[scale]);
        if (fabs(scaled) < 1e15 && scaled / dt_float_powers_of_ten[scale] == value) {
            *digits = dt_int128_of((int64_t)scaled);
            return dt_decimal_fits(*digits, dt_decimal_precision(type)) ? DT_DECIMAL_EXACT : DT_DECIMAL_INVALID;
        }
    }
    char text[DT_NUMBER_TEXT_MAX];
    return dt_decimal_parse((dt_slice){text, dt_format_float64(value, text)}, type, digits);
}

dt_decimal_result dt_decimal_from_value(const dt_value *value, dt_type type, dt_int128 *digits) {
    dt_decimal_result result = DT_DECIMAL_EXACT;
    if (value->type == DT_FLOAT64) {
        result = from_float(value->real, type, digits);
    } else {
        uint32_t from = dt_decimal_scale(value->type), to = dt_decimal_scale(type);
        dt_int128 given = *digits = dt_value_digits(value);
        if (!dt_decimal_rescale(digits, from, to) || !dt_decimal_fits(*digits, dt_decimal_precision(type)))
            return DT_DECIMAL_INVALID;
        if (to < from && dt_decimal_compare(*digits, to, given, from) != 0) result = DT_DECIMAL_ROUNDED;
    }
    return result && (type != DT_INT64 || dt_int128_fits_int64(*digits)) ? result : DT_DECIMAL_INVALID;
}

/* ---- Bytes ---- */

dt_slice dt_decimal_pack(dt_int128 digits, char room[DT_PACKED_MAX]) {
    bool is_short = dt_decimal_packs_short(digits);
    size_t size = is_short ? DT_SHORT_PACKED_BYTES : DT_PACKED_MAX;
    dt_store32(room, dt_decimal_packed_lead(is_short ? digits.high : digits.high < 0 ? INT32_MIN : INT32_MAX));
    dt_store64(room + 4, __builtin_bswap64((uint64_t)digits.high));
    dt_store64(room + size - 8, __builtin_bswap64(digits.low));
    return (dt_slice){room, size};
}

dt_int128 dt_decimal_unpack(dt_slice bytes) {
    if (bytes.size == DT_SHORT_PACKED_BYTES) return dt_decimal_unpack_short(bytes.data);
    if (bytes.size != DT_PACKED_MAX) return (dt_int128){0};
    dt_int128 digits = {__builtin_bswap64(dt_load64(bytes.data + 12)),
                        (int64_t)__builtin_bswap64(dt_load64(bytes.data + 4))};
    return digits.high == INT64_MIN ? (dt_int128){0} : digits; /* Only a damaged file has one with no negation. */
}

dt_int128 dt_value_digits(const dt_value *value) {
    return dt_type_is_view(value->type) ? dt_decimal_unpack(value->text) : dt_int128_of(value->integer);
}

dt_value dt_decimal_value(dt_type type, dt_int128 digits, char room[DT_PACKED_MAX]) {
    if (dt_type_is_view(type)) return (dt_value){type, .text = dt_decimal_pack(digits, room)};
    return (dt_value){type, .word = digits.low};
}
