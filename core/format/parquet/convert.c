/* convert.c: the usual types have a loop each. The rare ones go a value at a time. */
/* Optimise: kernel */
#include "format/parquet/convert.h"

#include "base/json.h"
#include "base/utf8.h"
#include "column/decimal.h"
#include "column/interval.h"
#include "types/ticks.h"

#include <math.h>

enum { VALUE_FUEL = 20, INT96_BYTES = 12, JULIAN_DAY_OF_1970 = 2440588, MAX_DECIMAL_BYTES = 64 };

uint32_t dt_parquet_width(const dt_parquet_type *stored) {
    static const uint8_t widths[] = {0, 4, 8, INT96_BYTES, 4, 8, 0};
    return stored->physical == DT_PARQUET_FIXED_LEN_BYTE_ARRAY ? stored->length : widths[stored->physical];
}

dt_poll dt_parquet_expect(dt_context *context, uint64_t size) {
    if (DT_LIKELY(size <= context->batch_bytes)) return DT_POLL_READY;
    if (size > dt_memory_limit(context->memory) / 8) {
        return dt_poll_fail(context, DT_NO_MEMORY,
                            "a row has %s or more, which takes a `memory` of at least %lluMB; raise that option, or "
                            "leave the column out",
                            dt_spell_size(size).text, 8 * (unsigned long long)size / DT_MIB + 1);
    }
    dt_expect_row(context, (size_t)size);
    return dt_reserve(context, (size_t)size) ? DT_POLL_READY : DT_POLL_WAIT_MEMORY;
}

static DT_COLD dt_poll fail_out_of_range(const dt_decoded *out) {
    return dt_poll_fail(out->context, DT_BAD_DATA, "a value is out of the range of its type, %s; leave the column out",
                        dt_spell_type(out->vector->type).text);
}

/* ---- Times ---- */

static DT_COLD dt_poll fail_nanoseconds(const dt_decoded *out, const char *exact_type) {
    return dt_poll_fail(out->context, DT_TYPES_CHANGED,
                        "a value has nanoseconds, unlike the rows before it; in `types`, give the column \"%s\" to "
                        "keep them, or \"%s\" to drop them",
                        exact_type, dt_spell_type(out->vector->type).text);
}

/* Nanoseconds of the day, and then the Julian day. Spark lets both wrap around for its last years. */
static dt_poll add_int96(dt_decoded *out, const char *bytes) {
    dt_instant instant = dt_instant_of_nanos((int64_t)dt_load64(bytes));
    int64_t days = (int64_t)(int32_t)dt_load32(bytes + 8) - JULIAN_DAY_OF_1970;
    instant.micros = (int64_t)((uint64_t)days * DT_MICROS_PER_DAY + (uint64_t)instant.micros);
    int64_t *slot = &out->vector->ints[out->count++];
    if (out->vector->type == DT_TIMESTAMP) {
        *slot = instant.micros;
        return instant.nanos && !out->may_truncate ? fail_nanoseconds(out, "timestamp_ns") : DT_POLL_READY;
    }
    if (dt_instant_nanos(instant, slot)) return DT_POLL_READY;
    return dt_poll_fail(out->context, DT_BAD_DATA,
                        "a value is not within " DT_TIMESTAMP_NS_RANGE
                        ", as a timestamp_ns must be; in `types`, give the column \"timestamp\"");
}

static dt_poll adjust_times(dt_decoded *out, int64_t *values, size_t count, dt_fuel *fuel) {
    bool is_wrong = false;
    if (out->stored->unit == DT_PARQUET_MILLIS) {
        for (size_t i = 0; i < count; i++) is_wrong |= __builtin_mul_overflow(values[i], 1000, &values[i]);
    } else if (out->stored->unit == DT_PARQUET_NANOS && out->vector->type == DT_TIME) {
        for (size_t i = 0; i < count; i++) {
            if (values[i] % DT_NANOS_PER_MICRO && !out->may_truncate) return fail_nanoseconds(out, "text");
            values[i] /= DT_NANOS_PER_MICRO;
        }
    }
    for (size_t i = 0; out->vector->type == DT_TIME && i < count; i++)
        is_wrong |= (uint64_t)values[i] > DT_MICROS_PER_DAY;
    for (size_t i = 0; out->zone && i < count; i++) {
        dt_instant instant = dt_ticks_instant(values[i], out->vector->type);
        is_wrong |=
            !dt_zone_to_utc(out->zone, &instant.micros) || !dt_instant_ticks(instant, out->vector->type, &values[i]);
    }
    if (out->zone) dt_burn(fuel, 5 * count + dt_zone_take_work(out->zone));
    return is_wrong ? fail_out_of_range(out) : DT_POLL_READY;
}

/* ---- Text ---- */

static dt_poll add_view(dt_decoded *out, dt_slice bytes) {
    if (bytes.size > DT_TEXT_INLINE) out->bytes += bytes.size;
    out->longest = DT_MAX(out->longest, bytes.size);
    return dt_vector_set_text(out->vector, out->count++, bytes) ? DT_POLL_READY : dt_poll_no_memory(out->context);
}

static DT_COLD dt_poll fail_text(const dt_decoded *out, dt_slice value, const char *form, const char *type) {
    return dt_poll_fail(out->context, DT_BAD_DATA, "%s is not valid %s; in `types`, give the column \"%s\"",
                        dt_quote(value).text, form, type);
}

static dt_poll add_text(dt_decoded *out, dt_slice text, dt_fuel *fuel) {
    if (!dt_utf8_is_valid(text.data, text.size)) return fail_text(out, text, "UTF-8", "bytes");
    if (out->vector->type != DT_JSON) return add_view(out, text);
    dt_json_scanner scanner = dt_json_scan(text.data, text.size);
    dt_json_value json;
    dt_burn(fuel, 2 * text.size);
    if (!dt_json_read_document(&scanner, &json)) return fail_text(out, text, "JSON", "text");
    return add_view(out, (dt_slice){json.text, json.size});
}

static dt_poll add_uuid(dt_decoded *out, const uint8_t *bytes) {
    char text[36], *at = text;
    for (size_t i = 0; i < 16; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0) *at++ = '-';
        *at++ = "0123456789abcdef"[bytes[i] >> 4];
        *at++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return add_view(out, (dt_slice){text, sizeof text});
}

/* Spelled as a timestamp_ns spells its time of day. */
static dt_poll add_time_as_text(dt_decoded *out, int64_t nanos) {
    char text[DT_DATETIME_TEXT_MAX];
    if ((uint64_t)nanos > DT_MICROS_PER_DAY * DT_NANOS_PER_MICRO) return fail_out_of_range(out);
    size_t size = dt_format_timestamp_ns(nanos, text), date_size = strlen("1970-01-01 ");
    if (nanos == DT_MICROS_PER_DAY * DT_NANOS_PER_MICRO) return add_view(out, dt_slice_of("24:00:00"));
    return add_view(out, (dt_slice){text + date_size, size - date_size});
}

/* ---- Decimals, whose bytes are big-endian ---- */

static DT_COLD dt_poll fail_longer(const dt_decoded *out) {
    if (out->stored->precision >= DT_MAX_DECIMAL_DIGITS) return fail_out_of_range(out);
    return dt_poll_fail(out->context, DT_TYPES_CHANGED,
                        "a value has more digits than its type, %s; in `types`, give the column \"decimal(38,%u)\"",
                        dt_spell_type(out->vector->type).text, (unsigned)out->stored->scale);
}

static dt_poll add_digits(dt_decoded *out, dt_int128 digits) {
    if (!dt_decimal_fits(digits, dt_decimal_precision(out->vector->type))) return fail_longer(out);
    return dt_vector_set_digits(out->vector, out->count++, digits) ? DT_POLL_READY : dt_poll_no_memory(out->context);
}

static dt_poll add_decimal(dt_decoded *out, dt_slice bytes) {
    char wide[16], sign = (char)(bytes.size && *bytes.data & 128 ? -1 : 0);
    for (; bytes.size > sizeof wide; bytes.data++, bytes.size--) {
        if (bytes.data[0] != sign || (bytes.data[1] ^ sign) & 128) return fail_out_of_range(out);
    }
    memset(wide, sign, sizeof wide);
    memcpy(wide + sizeof wide - bytes.size, bytes.data, bytes.size);
    return add_digits(out,
                      (dt_int128){__builtin_bswap64(dt_load64(wide + 8)), (int64_t)__builtin_bswap64(dt_load64(wide))});
}

/* For more than 38 digits. Long division by ten gives them from the last. */
static DT_COLD dt_poll add_decimal_as_text(dt_decoded *out, dt_slice bytes, dt_fuel *fuel) {
    uint8_t magnitude[MAX_DECIMAL_BYTES];
    char text[3 * MAX_DECIMAL_BYTES], *end = text + sizeof text, *at = end;
    size_t scale = out->stored->scale;
    if (bytes.size > sizeof magnitude || scale > sizeof text - 3) return fail_out_of_range(out);
    bool is_negative = bytes.size && *bytes.data & 128;
    unsigned carry = is_negative;
    for (size_t i = bytes.size; i-- > 0; carry >>= 8) {
        carry += (uint8_t)(is_negative ? ~bytes.data[i] : bytes.data[i]);
        magnitude[i] = (uint8_t)carry;
    }
    for (size_t digits = 0, more = true; more || digits <= scale; digits++) {
        unsigned rest = 0;
        more = false;
        for (size_t i = 0; i < bytes.size; i++) {
            rest = rest << 8 | magnitude[i];
            more |= magnitude[i] = (uint8_t)(rest / 10);
            rest %= 10;
        }
        if (scale && digits == scale) *--at = '.';
        *--at = (char)('0' + rest);
    }
    if (is_negative) *--at = '-';
    dt_burn(fuel, 4 * bytes.size * (size_t)(end - at));
    return add_view(out, (dt_slice){at, (size_t)(end - at)});
}

/* ---- One value ---- */

static double float_of_half(const uint8_t *bytes) {
    int exponent = bytes[1] >> 2 & 31, fraction = (bytes[1] & 3) << 8 | bytes[0];
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? (double)((int64_t)(1024 + fraction) << exponent) * 0x1p-25
                                 : fraction * 0x1p-24;
    return bytes[1] & 128 ? -size : size;
}

/* Months, days and milliseconds. They are unsigned by the specification, but DuckDB reads the first two with a sign. */
static dt_poll add_interval(dt_decoded *out, const char *bytes) {
    dt_interval interval;
    int64_t micros = (int64_t)dt_load32(bytes + 8) * 1000;
    if (!dt_interval_make((int32_t)dt_load32(bytes), (int32_t)dt_load32(bytes + 4), micros, &interval))
        return fail_out_of_range(out);
    dt_vector_set_interval(out->vector, out->count++, interval);
    return DT_POLL_READY;
}

static bool is_number(const dt_parquet_type *stored) {
    return stored->physical != DT_PARQUET_INT96 && stored->physical < DT_PARQUET_BYTE_ARRAY;
}

static dt_poll add_integer_as_view(dt_decoded *out, const char *bytes) {
    int64_t value = out->stored->physical == DT_PARQUET_INT32 ? (int32_t)dt_load32(bytes) : (int64_t)dt_load64(bytes);
    if (out->vector->type == DT_TEXT) return add_time_as_text(out, value);
    return add_digits(out, out->stored->is_unsigned ? (dt_int128){(uint64_t)value, 0} : dt_int128_of(value));
}

dt_poll dt_decoded_add(dt_decoded *out, dt_slice value, dt_fuel *fuel) {
    const dt_parquet_type *stored = out->stored;
    dt_type type = out->vector->type;
    dt_burn(fuel, VALUE_FUEL + value.size / 2);
    if (stored->physical == DT_PARQUET_BOOLEAN) {
        out->vector->words[out->count++] = value.size && *value.data;
        return DT_POLL_READY;
    }
    if (stored->physical != DT_PARQUET_BYTE_ARRAY && value.size != dt_parquet_width(stored))
        return dt_parquet_damaged(out->context, "a value is not of its column's length");
    if (is_number(stored))
        return dt_type_is_view(type) ? add_integer_as_view(out, value.data)
                                     : dt_decoded_add_fixed(out, value.data, 1, fuel);
    if (stored->physical == DT_PARQUET_INT96) return add_int96(out, value.data);
    switch (stored->logical) {
    case DT_LOGICAL_DECIMAL: return type == DT_TEXT ? add_decimal_as_text(out, value, fuel) : add_decimal(out, value);
    case DT_LOGICAL_UUID: return add_uuid(out, (const uint8_t *)value.data);
    case DT_LOGICAL_INTERVAL: return add_interval(out, value.data);
    case DT_LOGICAL_FLOAT16:
        out->vector->floats[out->count++] = float_of_half((const uint8_t *)value.data);
        return DT_POLL_READY;
    default: return type == DT_BYTES ? add_view(out, value) : add_text(out, value, fuel);
    }
}

/* ---- Many of a fixed width ---- */

static void widen(const dt_parquet_type *stored, const char *restrict in, uint64_t *restrict out, size_t count) {
    size_t width = dt_parquet_width(stored);
    if (stored->physical == DT_PARQUET_FLOAT) {
        for (size_t i = 0; i < count; i++) {
            float value;
            memcpy(&value, in + 4 * i, sizeof value);
            out[i] = dt_float_bits(value);
        }
    } else if (stored->physical == DT_PARQUET_FIXED_LEN_BYTE_ARRAY) {
        for (size_t i = 0; i < count; i++)
            out[i] = (uint64_t)((int64_t)__builtin_bswap64(dt_load64(in + width * i)) >> (64 - 8 * width));
    } else if (width == 8) {
        memcpy(out, in, 8 * count);
    } else if (stored->is_unsigned) {
        for (size_t i = 0; i < count; i++) out[i] = dt_load32(in + 4 * i);
    } else {
        for (size_t i = 0; i < count; i++) out[i] = (uint64_t)(int64_t)(int32_t)dt_load32(in + 4 * i);
    }
}

/* Arithmetic counts on a decimal's precision. A sign bit shows a value that is beyond it on either side. */
static bool are_within(const uint64_t *digits, size_t count, uint32_t precision) {
    uint64_t most = dt_int128_power_of_ten(precision).low - 1, signs = 0;
    for (size_t i = 0; i < count; i++) signs |= (most - digits[i]) | (most + digits[i]);
    return !(signs >> 63);
}

dt_poll dt_decoded_add_fixed(dt_decoded *out, const char *values, uint32_t count, dt_fuel *fuel) {
    const dt_parquet_type *stored = out->stored;
    dt_type type = out->vector->type;
    size_t width = dt_parquet_width(stored);
    bool is_short_decimal = dt_type_id(type) == DT_DECIMAL64;
    if (dt_type_is_view(type) || !(is_number(stored) || (is_short_decimal && width <= 8))) {
        dt_poll poll = DT_POLL_READY;
        for (size_t i = 0; i < count && poll == DT_POLL_READY; i++)
            poll = dt_decoded_add(out, (dt_slice){values + i * width, width}, fuel);
        return poll;
    }
    uint64_t *words = out->vector->words + out->count;
    widen(stored, values, words, count);
    out->count += count;
    dt_burn(fuel, 2 * (uint64_t)count);
    if (is_short_decimal && !are_within(words, count, dt_decimal_precision(type))) return fail_longer(out);
    return stored->unit ? adjust_times(out, (int64_t *)words, count, fuel) : DT_POLL_READY;
}

/* ---- Many byte arrays ---- */

/* For a value after its length, with slack after it. There is no branch, since short and long text are often mixed. */
static DT_ALWAYS_INLINE dt_text view_of(const char *length, uint32_t size) {
#define LOW(bytes) ((bytes) >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * ((bytes)&7)) - 1)
#define MASKS(size)                                                                                                    \
    { LOW((size) + 4), (size) > 4 ? LOW((size)-4) : 0 }
    static const uint64_t masks[][2] = {MASKS(0), MASKS(1), MASKS(2), MASKS(3),  MASKS(4),  MASKS(5),  MASKS(6),
                                        MASKS(7), MASKS(8), MASKS(9), MASKS(10), MASKS(11), MASKS(12), {UINT64_MAX, 0}};
#undef MASKS
#undef LOW
    const uint64_t *mask = masks[DT_MIN(size, DT_TEXT_INLINE + 1U)];
    uint64_t pointer = (uintptr_t)(length + 4) & (0 - (uint64_t)(size > DT_TEXT_INLINE));
    return (dt_text){.words = {dt_load64(length) & mask[0], (dt_load64(length + 8) & mask[1]) | pointer}};
}

/* One copy of all the values and their lengths costs less than one for each long value. */
static dt_poll keep_long_text(dt_decoded *out, dt_slice span, dt_text *views, size_t count) {
    char *copy = dt_vector_own_heap(out->vector) ? dt_heap_alloc(out->vector->heap, span.size) : NULL;
    if (!copy) return dt_poll_no_memory(out->context);
    memcpy(copy, span.data, span.size);
    uint64_t shift = (uint64_t)(uintptr_t)copy - (uintptr_t)span.data;
    for (size_t i = 0; i < count; i++) views[i].words[1] += shift & (0 - (uint64_t)(views[i].size > DT_TEXT_INLINE));
    out->bytes += span.size;
    return DT_POLL_READY;
}

dt_poll dt_decoded_add_arrays(dt_decoded *out, dt_cursor *cursor, uint32_t count, dt_fuel *fuel) {
    dt_type type = out->vector->type;
    const char *start = cursor->at, *at = start;
    size_t first_size = dt_load32(at);
    if (out->stored->logical == DT_LOGICAL_DECIMAL || type == DT_JSON) {
        cursor->at += 4 + first_size;
        return dt_decoded_add(out, (dt_slice){at + 4, first_size}, fuel);
    }
    size_t room = DT_MAX(DT_MIN(out->enough - out->bytes, DT_BLOCK_BYTES - DT_KIB), 4 + first_size);
    const char *end = at + DT_MIN(dt_cursor_held(cursor), room);
    dt_text *views = out->vector->texts + out->count, *view = views;
    uint32_t longest = 0;
    for (; view < views + count; view++) {
        uint32_t size = dt_load32(at);
        if ((uint64_t)size + 4 > (uint64_t)(end - at)) break;
        *view = view_of(at, size);
        longest = DT_MAX(longest, size);
        at += 4 + size;
    }
    size_t added = (size_t)(view - views);
    dt_slice span = {start, (size_t)(at - start)};
    cursor->at = at;
    out->count += (uint32_t)added;
    out->longest = DT_MAX(out->longest, longest);
    dt_burn(fuel, VALUE_FUEL + 4 * added + span.size / 3);
    /* A length below 128 is ASCII too, so it neither hides a fault nor makes one. */
    bool is_checked = type == DT_BYTES || (longest < 128 && dt_utf8_is_valid(span.data, span.size));
    for (size_t i = 0; !is_checked && i < added; i++) {
        dt_slice text = dt_text_slice(&views[i]);
        if (!dt_utf8_is_valid(text.data, text.size)) return fail_text(out, text, "UTF-8", "bytes");
    }
    return longest > DT_TEXT_INLINE ? keep_long_text(out, span, views, added) : DT_POLL_READY;
}
