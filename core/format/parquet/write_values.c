/* write_values.c: each conversion is exact, or it fails. */
/* Optimise: kernel */
#include "format/parquet/write_values.h"

#include "base/utf8.h"
#include "column/decimal.h"
#include "types/interval.h"

#include <math.h>

size_t dt_stored_word_bytes(const dt_parquet_type *stored) {
    switch (stored->physical) {
    case DT_PARQUET_BOOLEAN: return 1;
    case DT_PARQUET_INT32:
    case DT_PARQUET_FLOAT: return 4;
    case DT_PARQUET_INT64:
    case DT_PARQUET_DOUBLE: return 8;
    default: return stored->logical == DT_LOGICAL_FLOAT16 ? 2 : 0;
    }
}

/* ---- Words ---- */

static bool store_float(double value, uint64_t *out) {
    float narrow = (float)value;
    *out = (uint64_t)(int64_t)(int32_t)dt_load32(&narrow);
    return narrow == value || isnan(value);
}

static bool store_half_float(double value, uint64_t *out) {
    enum { INFINITE = 0x7c00, QUIET = 0x200, LEAST_EXPONENT = -13 };
    int exponent = LEAST_EXPONENT;
    if (isfinite(value) && value != 0) frexp(value, &exponent);
    exponent = DT_MAX(exponent, LEAST_EXPONENT);
    double units = isfinite(value) ? ldexp(fabs(value), 11 - exponent) : 0;
    uint64_t bits = ((uint64_t)(exponent - LEAST_EXPONENT) << 10) + (uint64_t)units;
    bool fits = bits < INFINITE && units == (double)(uint64_t)units;
    if (!isfinite(value)) bits = isnan(value) ? INFINITE | QUIET : INFINITE;
    *out = signbit(value) ? bits | ~UINT64_C(0x7fff) : bits;
    return fits;
}

/* A unit is a thousand of the next. */
static bool store_in_unit(int64_t value, int steps, uint64_t *out) {
    int64_t factor = steps * steps == 1 ? 1000 : 1000000;
    *out = steps < 0 ? (uint64_t)(value / factor) : (uint64_t)value * (uint64_t)factor;
    return steps < 0 ? value % factor == 0 : value <= INT64_MAX / factor && value >= INT64_MIN / factor;
}

static int steps_to_unit(const dt_parquet_type *stored, dt_type type) {
    if (!stored->unit) return 0;
    return stored->unit - (type == DT_TIMESTAMP_NS ? DT_PARQUET_NANOS : DT_PARQUET_MICROS);
}

static uint32_t count_in_range(const dt_parquet_type *stored, const uint64_t *words, uint32_t count) {
    unsigned bits = stored->physical == DT_PARQUET_INT32 ? 32 : 64;
    if (stored->logical == DT_LOGICAL_INTEGER && stored->bits) bits = DT_MIN(bits, stored->bits);
    if (bits == 64) return count;
    uint64_t bias = stored->is_unsigned ? 0 : UINT64_C(1) << (bits - 1), all = 0;
    for (uint32_t i = 0; i < count; i++) all |= words[i] + bias;
    uint32_t fitting = all >> bits ? 0 : count;
    while (fitting < count && !((words[fitting] + bias) >> bits)) fitting++;
    return fitting;
}

uint32_t dt_store_words(const dt_parquet_type *stored, dt_type type, const void *slots, uint32_t count, uint64_t *out) {
    const int64_t *ints = slots;
    const double *floats = slots;
    int steps = steps_to_unit(stored, type);
    uint32_t i = 0;
    if (stored->physical == DT_PARQUET_FLOAT) {
        while (i < count && store_float(floats[i], &out[i])) i++;
    } else if (stored->logical == DT_LOGICAL_FLOAT16) {
        while (i < count && store_half_float(floats[i], &out[i])) i++;
    } else if (dt_type_is_view(type)) { /* A uint64. */
        for (dt_int128 digits; i < count && !(digits = dt_view_digits((const dt_text *)slots + i)).high; i++)
            out[i] = digits.low;
    } else if (steps) {
        while (i < count && store_in_unit(ints[i], steps, &out[i])) i++;
    } else {
        memcpy(out, slots, count * sizeof *out);
        i = count;
    }
    return count_in_range(stored, out, i);
}

/* ---- Views ---- */

/* The nanosecond of the day, and then the Julian day. */
static bool store_int96(int64_t ticks, dt_type type, char *out) {
    enum { JULIAN_EPOCH = 2440588 };
    int64_t nanos = type == DT_TIMESTAMP_NS ? 1 : DT_NANOS_PER_MICRO;
    int64_t per_day = DT_MICROS_PER_DAY * DT_NANOS_PER_MICRO / nanos;
    dt_store64(out, (uint64_t)(dt_floor_modulo(ticks, per_day) * nanos));
    dt_store32(out + 8, (uint32_t)(dt_floor_divide(ticks, per_day) + JULIAN_EPOCH));
    return true;
}

/* Months, days and milliseconds. The specification has no negative counts, but readers take the first two as signed. */
static bool store_interval(dt_interval interval, char *out) {
    dt_store32(out, (uint32_t)interval.months);
    dt_store32(out + 4, (uint32_t)dt_timestamp_days(interval.micros));
    dt_store32(out + 8, (uint32_t)(dt_timestamp_time_of_day(interval.micros) / 1000));
    return interval.micros % 1000 == 0;
}

/* Only the spelling that reads back: lower case, in groups of 8, 4, 4, 4 and 12. */
static bool store_uuid(dt_slice text, char *out) {
    if (text.size != 36) return false;
    for (size_t at = 0, digits = 0; at < text.size; at++) {
        char c = text.data[at];
        bool is_gap = at == 8 || at == 13 || at == 18 || at == 23;
        if (is_gap ? c != '-' : dt_ascii_hex_value(c) < 0 || c != dt_ascii_lower(c)) return false;
        if (is_gap) continue;
        out[digits / 2] = (char)(digits % 2 ? out[digits / 2] | dt_ascii_hex_value(c) : dt_ascii_hex_value(c) << 4);
        digits++;
    }
    return true;
}

/* Big-endian, in the last `size` of 16 bytes. */
static const char *store_decimal(dt_int128 digits, size_t size, char *out) {
    dt_store64(out, __builtin_bswap64((uint64_t)digits.high));
    dt_store64(out + 8, __builtin_bswap64(digits.low));
    return out + 16 - size;
}

uint32_t dt_store_views(const dt_parquet_type *stored, dt_type type, const void *slots, uint32_t count,
                        const dt_text **out, dt_text *views, char *room) {
    const dt_text *texts = slots;
    uint32_t i = 0;
    if (dt_type_is_text(type) && stored->logical != DT_LOGICAL_UUID) {
        *out = texts;
        if (stored->physical == DT_PARQUET_BYTE_ARRAY) return count;
        while (i < count && texts[i].size == stored->length) i++;
        return i;
    }
    *out = views;
    for (size_t size = stored->physical == DT_PARQUET_INT96 ? 12 : stored->length; i < count; i++) {
        char *bytes = room + (size_t)i * DT_STORED_VIEW_BYTES;
        bool is_decimal = stored->logical == DT_LOGICAL_DECIMAL;
        bool fits = is_decimal            ? true
                    : type == DT_TEXT     ? store_uuid(dt_text_slice(&texts[i]), bytes)
                    : type == DT_INTERVAL ? store_interval(dt_interval_unpack(dt_text_slice(&texts[i])), bytes)
                                          : store_int96(((const int64_t *)slots)[i], type, bytes);
        if (!fits) break;
        views[i] = dt_text_view(is_decimal ? store_decimal(dt_view_digits(&texts[i]), size, bytes) : bytes, size);
    }
    return i;
}
