/* values.c: each of Arrow's flat layouts into words or views. A value keeps its digits or is refused. */
/* Optimise: rows */
#include "column/arrow/values.h"

#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"
#include "types/decimal.h"
#include "types/interval.h"

#include <math.h>

static const char *arrow_value_at(dt_arrow_place place) {
    return (const char *)place.column->array->buffers[1] + (size_t)place.slot * place.column->format.width;
}

/* ---- Integers and times ---- */

static dt_status convert_arrow_unit(const dt_arrow_type *format, int64_t *count, dt_error *error) {
    long long given = *count;
    if (format->multiplier && __builtin_mul_overflow(*count, format->multiplier, count)) {
        return dt_fail(error, DT_OVERFLOW, "the %s %lld is out of range as microseconds; check its unit",
                       dt_spell_type(format->type).text, given);
    }
    if (!format->divisor) return DT_OK;
    *count /= format->divisor;
    if (given % format->divisor == 0) return DT_OK;
    if (format->type == DT_DATE) {
        return dt_fail(error, DT_BAD_DATA, "the date %lld ms is not a whole day; cast the column to a timestamp",
                       given);
    }
    return dt_fail(error, DT_BAD_DATA, "the %s %lld ns is finer than a microsecond; round the column, or cast it to %s",
                   dt_spell_type(format->type).text, given, format->layout == DT_ARROW_SIGNED ? "int64" : "text");
}

static dt_status read_arrow_interval(dt_arrow_place place, dt_value *value, char *room, dt_error *error) {
    const dt_arrow_type *format = &place.column->format;
    const char *at = arrow_value_at(place);
    int64_t months = 0, days = 0, time = 0;
    if (format->layout == DT_ARROW_SIGNED) {
        time = (int64_t)dt_load64(at);
    } else if (format->width == 8) {
        days = (int32_t)dt_load32(at);
        time = (int32_t)dt_load32(at + 4);
    } else {
        months = (int32_t)dt_load32(at);
        if (format->width == 16) days = (int32_t)dt_load32(at + 4);
        if (format->width == 16) time = (int64_t)dt_load64(at + 8);
    }
    dt_interval interval;
    dt_status status = convert_arrow_unit(format, &time, error);
    if (status != DT_OK) return status;
    if (!dt_interval_make(months, days, time, &interval)) {
        return dt_fail(error, DT_OVERFLOW, "an interval of %lld months and %lld days is beyond 292,000 years",
                       (long long)months, (long long)days);
    }
    value->text = dt_interval_pack(interval, room);
    return DT_OK;
}

static dt_status read_arrow_integer(dt_arrow_place place, dt_value *value, char *room, dt_error *error) {
    int64_t given = value->integer = dt_arrow_integer(place.column, 1, place.slot);
    if (value->type == DT_INT64) return DT_OK;
    if (value->type == DT_BOOL) value->integer = given != 0;
    if (dt_type_is_decimal(value->type)) value->text = dt_decimal_pack((dt_int128){(uint64_t)given, 0}, room);
    dt_status status = convert_arrow_unit(&place.column->format, &value->integer, error);
    if (status != DT_OK || value->type != DT_TIME || value->word <= DT_MICROS_PER_DAY) return status;
    return dt_fail(error, DT_BAD_DATA, "the time %lld is not within a day; check its unit", (long long)given);
}

/* ---- Floats and decimals ---- */

static double half_to_double(uint32_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    uint32_t fraction = bits & 1023;
    double magnitude = ldexp(exponent ? fraction + 1024 : fraction, DT_MAX(exponent, 1) - 25);
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double load_float(const char *at, size_t width) {
    if (width == 8) return dt_float_from_bits(dt_load64(at));
    if (width == 2) return half_to_double((uint8_t)at[0] | (uint32_t)(uint8_t)at[1] << 8);
    float single;
    memcpy(&single, at, sizeof single);
    return single;
}

enum { MOST_DECIMAL_LIMBS = 8, MOST_DECIMAL_CHARS = 82 };

/* Spells a little-endian two's complement integer so that it ends at `end`. */
static char *spell_wide_integer(const char *bytes, size_t width, char *end) {
    uint32_t limbs[MOST_DECIMAL_LIMBS];
    size_t count = width / 4;
    memcpy(limbs, bytes, width);
    bool is_negative = limbs[count - 1] >> 31;
    for (size_t i = 0, carry = 1; is_negative && i < count; i++) {
        limbs[i] = ~limbs[i] + (uint32_t)carry;
        carry = carry && limbs[i] == 0;
    }
    do {
        uint64_t rest = 0;
        for (size_t i = count; i-- > 0;) {
            rest = rest << 32 | limbs[i];
            limbs[i] = (uint32_t)(rest / 1000000000);
            rest %= 1000000000;
        }
        for (int digit = 0; digit < 9; digit++, rest /= 10) *--end = (char)('0' + rest % 10);
        while (count && limbs[count - 1] == 0) count--;
    } while (count);
    while (end[0] == '0' && dt_ascii_is_digit(end[1])) end++;
    if (is_negative) *--end = '-';
    return end;
}

/* For another scale or a refusal, which are rare. */
static dt_status read_decimal_as_text(dt_arrow_place place, dt_int128 *digits, dt_error *error) {
    const dt_arrow_type *format = &place.column->format;
    char text[MOST_DECIMAL_CHARS + 1 + DT_NUMBER_TEXT_MAX];
    char *end = text + MOST_DECIMAL_CHARS;
    *end = 'e';
    const char *start = spell_wide_integer(arrow_value_at(place), format->width, end);
    dt_slice number = {start, (size_t)(end - start)};
    if (format->scale) number.size += 1 + dt_format_int64(-format->scale, end + 1);
    if (dt_decimal_parse(number, format->type, digits) == DT_DECIMAL_EXACT) return DT_OK;
    return dt_fail(error, DT_OVERFLOW, "%.*s has more digits than %s holds; cast the column to float64 or text",
                   DT_SLICE_ARGS(number), dt_spell_type(format->type).text);
}

static dt_status read_arrow_decimal(dt_arrow_place place, dt_value *value, char *room, dt_error *error) {
    const dt_arrow_type *format = &place.column->format;
    const char *at = arrow_value_at(place);
    dt_int128 digits = format->width < 16 ? dt_int128_of(dt_arrow_integer(place.column, 1, place.slot))
                                          : (dt_int128){dt_load64(at), (int64_t)dt_load64(at + 8)};
    uint64_t sign = 0 - (uint64_t)(digits.high < 0);
    bool is_whole = format->width <= 16 || (dt_load64(at + 16) == sign && dt_load64(at + 24) == sign);
    bool is_as_given = is_whole && format->scale == (int32_t)dt_decimal_scale(format->type) &&
                       dt_decimal_fits(digits, dt_decimal_precision(format->type));
    dt_status status = is_as_given ? DT_OK : read_decimal_as_text(place, &digits, error);
    *value = dt_decimal_value(format->type, digits, room);
    return status;
}

/* ---- Text ---- */

/* A view is a size, then the text itself or its first four bytes, a buffer's number and an offset into it. The last
 * buffer lists the sizes of those buffers. */
static dt_slice read_view(const struct ArrowArray *array, const char *view) {
    uint32_t size = dt_load32(view), buffer = dt_load32(view + 8), offset = dt_load32(view + 12);
    if (size <= 12) return (dt_slice){view + 4, size};
    const char *sizes = array->buffers[array->n_buffers - 1];
    bool exists = buffer < array->n_buffers - 3 && sizes && array->buffers[2 + buffer] &&
                  (uint64_t)offset + size <= dt_load64(sizes + (size_t)buffer * 8);
    return exists ? (dt_slice){(const char *)array->buffers[2 + buffer] + offset, size} : (dt_slice){0};
}

static DT_ALWAYS_INLINE dt_slice find_arrow_text(dt_arrow_place place) {
    const dt_arrow_type *format = &place.column->format;
    const struct ArrowArray *array = place.column->array;
    if (format->layout == DT_ARROW_VIEWS) return read_view(array, arrow_value_at(place));
    if (format->layout == DT_ARROW_FIXED_BYTES) {
        return (dt_slice){format->width ? arrow_value_at(place) : "", format->width};
    }
    int64_t start = dt_arrow_integer(place.column, 1, place.slot);
    int64_t end = dt_arrow_integer(place.column, 1, place.slot + 1);
    if (start == end) return (dt_slice){"", 0};
    if (start < 0 || end < start || !array->buffers[2]) return (dt_slice){0};
    return (dt_slice){(const char *)array->buffers[2] + start, (size_t)(end - start)};
}

dt_slice dt_arrow_text(dt_arrow_place place) { return find_arrow_text(place); }

static DT_ALWAYS_INLINE dt_status read_arrow_text(dt_arrow_place place, dt_value *value, dt_error *error) {
    dt_slice text = value->text = find_arrow_text(place);
    if (!text.data) return dt_arrow_fail_malformed(error, "a text lies outside its buffer");
    if (value->type != DT_BYTES && !dt_utf8_is_valid(text.data, text.size)) {
        return dt_fail(error, DT_BAD_DATA, "%s is not UTF-8; cast the column to binary", dt_quote(text).text);
    }
    if (value->type != DT_JSON) return DT_OK;
    dt_json_scanner scanner = dt_json_scan(text.data, text.size);
    if (dt_json_read_document(&scanner, &(dt_json_value){0})) return DT_OK;
    return dt_fail(error, DT_BAD_DATA, "%s is not JSON: %s; cast the column to a string", dt_quote(text).text,
                   scanner.problem);
}

/* ---- Any of them ---- */

static DT_ALWAYS_INLINE dt_status read_arrow_value(dt_arrow_place place, dt_value *value, char *room, dt_error *error) {
    const dt_arrow_column *column = place.column;
    *value = (dt_value){column->type, .is_null = place.slot < 0};
    if (place.slot == DT_ARROW_STRAY_SLOT)
        return dt_arrow_fail_malformed(error, "an index lies outside its dictionary");
    if (value->is_null) return DT_OK;
    if (column->type == DT_INTERVAL) return read_arrow_interval(place, value, room, error);
    switch (column->format.layout) {
    case DT_ARROW_BITS: value->integer = dt_arrow_bit(column->array->buffers[1], place.slot); return DT_OK;
    case DT_ARROW_SIGNED:
    case DT_ARROW_UNSIGNED: return read_arrow_integer(place, value, room, error);
    case DT_ARROW_FLOAT: value->real = load_float(arrow_value_at(place), column->format.width); return DT_OK;
    case DT_ARROW_DECIMAL: return read_arrow_decimal(place, value, room, error);
    default: return read_arrow_text(place, value, error);
    }
}

dt_status dt_arrow_read_value(dt_arrow_place place, dt_value *value, char room[DT_PACKED_MAX], dt_error *error) {
    return read_arrow_value(place, value, room, error);
}

/* Whether any bits make a word, so that even those under a NULL can be read. */
static bool has_plain_words(const dt_arrow_column *column) {
    const dt_arrow_type *format = &column->format;
    if (column->dictionary || format->multiplier || format->divisor) return false;
    return format->layout == DT_ARROW_BITS || column->type == DT_INT64 || column->type == DT_FLOAT64 ||
           dt_type_is_datetime(column->type);
}

static void copy_arrow_words(const dt_arrow_column *column, int64_t position, uint32_t count, dt_vector *vector) {
    int64_t first = column->array->offset + position;
    size_t width = column->format.width;
    const char *values = arrow_value_at((dt_arrow_place){column, first});
    if (width == sizeof *vector->words) {
        memcpy(vector->words, values, count * width);
    } else if (column->type == DT_FLOAT64) {
        for (uint32_t row = 0; row < count; row++) vector->floats[row] = load_float(values + row * width, width);
    } else if (column->type == DT_BOOL) {
        for (uint32_t row = 0; row < count; row++)
            vector->ints[row] = dt_arrow_bit(column->array->buffers[1], first + row);
    } else {
        for (uint32_t row = 0; row < count; row++) vector->ints[row] = dt_arrow_integer(column, 1, first + row);
    }
    for (uint32_t row = 0; column->validity && row < count; row++) {
        if (!dt_arrow_bit(column->validity, first + row)) dt_vector_set_null(vector, row);
    }
}

dt_status dt_arrow_copy_values(const dt_arrow_column *table, uint32_t column, int64_t *row, uint32_t count,
                               dt_vector *vector, dt_error *error) {
    if (!table->validity && has_plain_words(&table->children[column])) {
        copy_arrow_words(&table->children[column], table->array->offset + *row, count, vector);
        return DT_OK;
    }
    bool is_view = dt_type_is_view(vector->type);
    for (uint32_t slot = 0; slot < count; slot++, ++*row) {
        char room[DT_PACKED_MAX];
        dt_value value;
        dt_arrow_place place = dt_arrow_locate_cell(table, *row, column);
        dt_status status = read_arrow_value(place, &value, room, error);
        if (status != DT_OK) return status;
        if (value.is_null) {
            dt_vector_set_null(vector, slot);
        } else if (!is_view) {
            vector->words[slot] = value.word;
        } else if (!dt_vector_set_text(vector, slot, value.text)) {
            return dt_fail_memory(vector->memory, error);
        }
    }
    return DT_OK;
}
