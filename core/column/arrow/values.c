/* values.c: each of Arrow's layouts into words or text. A value keeps its digits or is refused.
 * Buffers need not be aligned. */
/* Optimise: rows */
#include "column/arrow/values.h"

#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"

#include <math.h>

static const char *arrow_value_at(const struct ArrowArray *array, int64_t slot, size_t width) {
    return (const char *)array->buffers[1] + (size_t)slot * width;
}

static DT_ALWAYS_INLINE int64_t load_integer(const char *at, size_t width, bool is_signed) {
    uint64_t word = 0;
    memcpy(&word, at, width);
    uint64_t sign = is_signed ? UINT64_C(1) << (width * 8 - 1) : 0;
    return (int64_t)((word ^ sign) - sign);
}

int64_t dt_arrow_integer(const dt_arrow_type *type, const struct ArrowArray *array, int64_t slot) {
    const char *at = arrow_value_at(array, slot, type->width);
    bool is_signed = type->layout != DT_ARROW_UNSIGNED;
    switch (type->width) { /* A constant width makes the copy one load. */
    case 1: return load_integer(at, 1, is_signed);
    case 2: return load_integer(at, 2, is_signed);
    case 4: return load_integer(at, 4, is_signed);
    default: return load_integer(at, 8, is_signed);
    }
}

/* ---- Numbers and times ---- */

static dt_status convert_integer(const dt_arrow_type *type, int64_t *value, dt_error *error) {
    long long given = *value;
    if (type->type == DT_BOOL) *value = given != 0;
    if (type->layout == DT_ARROW_UNSIGNED && given < 0) {
        return dt_fail(error, DT_OVERFLOW, "%llu is too large for int64; cast the column to float64 or text",
                       (unsigned long long)given);
    }
    if (type->multiplier && __builtin_mul_overflow(*value, type->multiplier, value)) {
        return dt_fail(error, DT_OVERFLOW, "the timestamp %lld is out of range as microseconds; check its unit", given);
    }
    if (!type->divisor) return DT_OK;
    *value /= type->divisor;
    if (given % type->divisor == 0) return DT_OK;
    if (type->type == DT_DATE) {
        return dt_fail(error, DT_BAD_DATA, "the date %lld ms is not a whole day; cast the column to a timestamp",
                       given);
    }
    return dt_fail(error, DT_BAD_DATA,
                   "the timestamp %lld ns is finer than a microsecond; round the column, or cast it to int64", given);
}

static double half_to_double(uint32_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    uint32_t fraction = bits & 1023;
    double magnitude = ldexp(exponent ? fraction + 1024 : fraction, DT_MAX(exponent, 1) - 25);
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double load_float(const char *at, size_t width) {
    if (width == 8) return dt_float_from_bits(dt_load64(at));
    if (width == 2) return half_to_double((uint32_t)load_integer(at, 2, false));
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

static dt_status convert_decimal(const dt_arrow_type *type, const char *bytes, dt_vector *vector, uint32_t row,
                                 dt_error *error) {
    char text[MOST_DECIMAL_CHARS + 1 + DT_NUMBER_TEXT_MAX];
    char *end = text + MOST_DECIMAL_CHARS;
    *end = 'e';
    const char *start = spell_wide_integer(bytes, type->width, end);
    size_t size = (size_t)(end - start);
    if (type->scale) size += 1 + dt_format_int64(-type->scale, end + 1);
    bool is_kept = type->scale ? dt_parse_float64_with_mark(start, size, '.', &vector->floats[row]) == DT_FLOAT_KEPT
                               : dt_parse_int64(start, size, &vector->ints[row]) == DT_NUMBER_OK;
    if (is_kept) return DT_OK;
    return dt_fail(error, DT_OVERFLOW, "%.*s %s; cast the column to float64 or text", (int)size, start,
                   type->scale ? "loses digits as a float64" : "is too large for int64");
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

dt_slice dt_arrow_text(const dt_arrow_rows *rows, int64_t slot) {
    const dt_arrow_type *type = &rows->type;
    const struct ArrowArray *array = rows->array;
    if (type->layout == DT_ARROW_VIEWS) return read_view(array, arrow_value_at(array, slot, type->width));
    if (type->layout == DT_ARROW_FIXED_BYTES) {
        return (dt_slice){type->width ? arrow_value_at(array, slot, type->width) : "", type->width};
    }
    int64_t start = dt_arrow_integer(type, array, slot), end = dt_arrow_integer(type, array, slot + 1);
    if (start == end) return (dt_slice){"", 0};
    if (start < 0 || end < start || !array->buffers[2]) return (dt_slice){0};
    return (dt_slice){(const char *)array->buffers[2] + start, (size_t)(end - start)};
}

static dt_status import_text(dt_slice text, dt_vector *vector, uint32_t row, dt_error *error) {
    if (!text.data) return dt_fail(error, DT_BAD_DATA, "the Arrow array is malformed: a text lies outside its buffer");
    if (vector->type != DT_BYTES && !dt_utf8_is_valid(text.data, text.size)) {
        return dt_fail(error, DT_BAD_DATA, "%s is not UTF-8; cast the column to binary", dt_quote(text).text);
    }
    dt_json_scanner scanner = dt_json_scan(text.data, text.size);
    if (vector->type == DT_JSON && !dt_json_read_document(&scanner, &(dt_json_value){0})) {
        return dt_fail(error, DT_BAD_DATA, "%s is not JSON: %s; cast the column to a string", dt_quote(text).text,
                       scanner.problem);
    }
    return dt_vector_set_text(vector, row, text) ? DT_OK : dt_fail_memory(vector->memory, error);
}

/* ---- Columns ---- */

static dt_status import_value(const dt_arrow_rows *rows, dt_vector *vector, uint32_t row, dt_error *error) {
    const dt_arrow_type *type = &rows->type;
    int64_t slot = rows->slots[row];
    switch (type->layout) {
    case DT_ARROW_NOTHING: return DT_OK;
    case DT_ARROW_BITS:
        vector->ints[row] = (uint8_t)*arrow_value_at(rows->array, slot / 8, 1) >> (slot % 8) & 1;
        return DT_OK;
    case DT_ARROW_SIGNED:
    case DT_ARROW_UNSIGNED:
        vector->ints[row] = dt_arrow_integer(type, rows->array, slot);
        return convert_integer(type, &vector->ints[row], error);
    case DT_ARROW_FLOAT:
        vector->floats[row] = load_float(arrow_value_at(rows->array, slot, type->width), type->width);
        return DT_OK;
    case DT_ARROW_DECIMAL:
        return convert_decimal(type, arrow_value_at(rows->array, slot, type->width), vector, row, error);
    case DT_ARROW_OFFSETS:
    case DT_ARROW_VIEWS:
    case DT_ARROW_FIXED_BYTES: break;
    }
    return import_text(dt_arrow_text(rows, slot), vector, row, error);
}

static bool is_our_own_word(const dt_arrow_type *type) {
    bool is_number = type->layout == DT_ARROW_SIGNED || type->layout == DT_ARROW_FLOAT;
    return is_number && type->width == 8 && !type->multiplier && !type->divisor;
}

dt_status dt_arrow_copy_values(dt_arrow_rows *rows, dt_vector *vector, dt_error *error) {
    bool needs_no_conversion = is_our_own_word(&rows->type);
    for (uint32_t row = 0, count = rows->count; row < count; row++) {
        if (rows->slots[row] == DT_ARROW_NO_SLOT) {
            dt_vector_set_null(vector, row);
        } else if (needs_no_conversion) {
            vector->words[row] = dt_load64(arrow_value_at(rows->array, rows->slots[row], 8));
        } else {
            dt_status status = import_value(rows, vector, row, error);
            rows->failed_row = row;
            if (status != DT_OK) return status;
        }
    }
    return DT_OK;
}
