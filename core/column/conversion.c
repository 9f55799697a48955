/* conversion.c: which values convert to which types, and how a column without a declared type widens. */
/* Optimise: rows */
#include "column/conversion.h"

#include "types/convert.h"
#include "types/ticks.h"

#include <math.h>

/* ---- Numbers ---- */

double dt_long_decimal_number(dt_int128 digits, dt_type type) {
    dt_value number = {DT_FLOAT64, .real = dt_decimal_to_float(digits, dt_decimal_scale(type))};
    if (dt_decimal_scale(type) == 0) return fabs(number.real) < 0x1p53 ? number.real : NAN;
    dt_int128 printed;
    bool is_exact = dt_decimal_from_value(&number, type, &printed) == DT_DECIMAL_EXACT;
    return is_exact && dt_int128_compare(printed, digits) == 0 ? number.real : NAN;
}

static bool to_float(const dt_value *value, double *real) {
    if (dt_type_is_decimal(value->type)) return !isnan(*real = dt_decimal_number(dt_value_digits(value), value->type));
    *real = (double)value->integer;
    return value->type == DT_INT64 && *real < 0x1p63 && (int64_t)*real == value->integer;
}

static bool to_integer(const dt_value *value, int64_t *integer) {
    if (value->type == DT_TEXT) { /* A host with no integers that wide carries them as their digits. */
        return dt_parse_int64(value->text.data, value->text.size, integer) == DT_NUMBER_OK &&
               (uint64_t)*integer + (UINT64_C(1) << 53) > UINT64_C(1) << 54;
    }
    if (value->type == DT_FLOAT64)
        return dt_float_fits_int(value->real) && (double)(*integer = (int64_t)value->real) == value->real;
    dt_int128 digits;
    if (!dt_type_is_decimal(value->type) || dt_decimal_from_value(value, DT_INT64, &digits) != DT_DECIMAL_EXACT)
        return false;
    *integer = (int64_t)digits.low;
    return true;
}

/* Whether a float differs from a decimal only as a script's 0.1 + 0.2 does from 0.3: by a millionth of the last place,
 * or beyond its twelfth digit by at most a hundredth of that place. */
static bool is_rounding_error(double real, dt_int128 digits, uint32_t scale) {
    double place = dt_decimal_to_float(dt_int128_of(1), scale);
    double tolerance = DT_MIN(DT_MAX(place * 1e-6, fabs(real) * 1e-12), place * 1e-2);
    return fabs(real - dt_decimal_to_float(digits, scale)) <= tolerance;
}

static bool to_digits(const dt_value *value, dt_type type, dt_tolerance tolerance, dt_int128 *digits) {
    if (value->type == DT_TEXT) return dt_decimal_parse(value->text, type, digits) == DT_DECIMAL_EXACT;
    if (!dt_type_is_number(value->type)) return false;
    dt_decimal_result result = dt_decimal_from_value(value, type, digits);
    if (result != DT_DECIMAL_ROUNDED || value->type != DT_FLOAT64) return result == DT_DECIMAL_EXACT;
    return tolerance == DT_DESPITE_ROUNDING_ERROR && is_rounding_error(value->real, *digits, dt_decimal_scale(type));
}

/* ---- Times ---- */

static bool read_temporal(dt_slice text, dt_value *out, char room[DT_PACKED_MAX]) {
    dt_instant instant;
    switch (out->type) {
    case DT_DATE: return dt_parse_date(text.data, text.size, &out->integer);
    case DT_TIME: return dt_parse_time(text.data, text.size, &out->integer) == DT_TIMESTAMP_EXACT;
    case DT_TIMESTAMP: return dt_parse_timestamp(text.data, text.size, &out->integer) == DT_TIMESTAMP_EXACT;
    case DT_TIMESTAMP_NS:
        return dt_parse_instant(text.data, text.size, &instant) == DT_TIMESTAMP_EXACT &&
               dt_instant_nanos(instant, &out->integer);
    default: return dt_type_describe(out->type)->parse(text, out, room);
    }
}

static bool to_temporal(const dt_value *value, dt_value *out, char room[DT_PACKED_MAX]) {
    if (value->type == DT_TEXT) return read_temporal(value->text, out, room);
    return dt_type_is_datetime(value->type) && dt_type_is_datetime(out->type) && out->type != DT_DATE &&
           dt_datetime_convert(value->integer, value->type, out->type, &out->integer) == DT_TIMESTAMP_EXACT;
}

/* ---- Any value ---- */

static bool to_text(const dt_value *value, dt_value *out, dt_conversion_room *room) {
    if (value->type == DT_BYTES) return false;
    if (out->type != DT_JSON && !dt_type_is_nested(value->type)) {
        out->text = dt_value_spell(value, room->bytes);
        return true;
    }
    room->built.size = 0;
    dt_value_append_json(&room->built, value);
    out->text = dt_string_slice(&room->built);
    return true;
}

dt_status dt_host_value_convert(dt_value *value, dt_type type, dt_tolerance tolerance, dt_conversion_room *room) {
    if (value->type == type) return DT_OK;
    dt_value out = {.type = type};
    dt_int128 digits;
    bool converts = false;
    if (type == DT_FLOAT64) converts = to_float(value, &out.real);
    if (type == DT_INT64) converts = to_integer(value, &out.integer);
    if (dt_type_is_temporal(type)) converts = to_temporal(value, &out, room->bytes);
    if (dt_type_is_text(type)) converts = to_text(value, &out, room);
    if (dt_type_is_nested(type) && (value->type == DT_JSON || dt_type_is_nested(value->type))) {
        dt_status status = dt_value_convert(value, type, 0, &room->built, &out, NULL);
        room->built.failed |= status == DT_NO_MEMORY;
        converts = status == DT_OK && !out.is_null;
    }
    if (dt_type_is_decimal(type) && (converts = to_digits(value, type, tolerance, &digits)))
        out = dt_decimal_value(type, digits, room->bytes);
    if (room->built.failed) {
        dt_string_clear(&room->built);
        return DT_NO_MEMORY;
    }
    if (converts) *value = out;
    return converts ? DT_OK : DT_BAD_DATA;
}

dt_status dt_host_vector_convert(const dt_vector *vector, uint32_t count, dt_type type, dt_tolerance tolerance,
                                 dt_vector **out, uint32_t *row) {
    dt_conversion_room room = {.built = {.memory = vector->memory}};
    dt_vector *converted = dt_vector_new_of_nulls(vector->memory, type, count);
    dt_status status = converted ? DT_OK : DT_NO_MEMORY;
    for (uint32_t at = 0; status == DT_OK && vector->type != DT_NULL && at < count; at++) {
        if (!dt_vector_has_value(vector, at)) continue;
        dt_value value = dt_vector_value(vector, *row = at);
        status = dt_host_value_convert(&value, type, tolerance, &room);
        if (status == DT_OK && !dt_vector_set_value(converted, at, &value)) status = DT_NO_MEMORY;
        converted->validity[at / 64] |= UINT64_C(1) << (at % 64);
    }
    dt_string_clear(&room.built);
    if (status != DT_OK) dt_vector_release(converted);
    *out = status == DT_OK ? converted : NULL;
    return status;
}

/* ---- Parameters ---- */

bool dt_host_value_of_group(const dt_options *group, dt_value *value, char room[DT_PACKED_MAX]) {
    dt_slice name = dt_options_text(group, "type", ""), text = dt_options_text(group, "value", "");
    *value = (dt_value){.type = DT_NULL};
    for (dt_type type = 0; type < DT_TYPE_COUNT; type++)
        if (dt_slice_is(name, dt_type_describe(type)->name)) value->type = type;
    if (dt_type_is_temporal(value->type)) return read_temporal(text, value, room);
    return dt_type_is_decimal(value->type) && dt_decimal_type_of_text(text, &value->type) &&
           dt_type_describe(value->type)->parse(text, value, room);
}

/* ---- Columns that are typed by their values ---- */

bool dt_host_type_takes(dt_type type, dt_type given) {
    if (type == given || given == DT_NULL) return true;
    if (dt_type_is_decimal(type)) return dt_type_is_number(given) && dt_decimal_scale(given) <= dt_decimal_scale(type);
    return type == DT_FLOAT64 ? dt_type_is_number(given) : type == DT_TIMESTAMP_NS && given == DT_TIMESTAMP;
}

uint32_t dt_host_wider_types(dt_type type, dt_type given, dt_type wider[3]) {
    uint32_t count = 0;
    if (dt_type_is_number(type) && dt_type_is_number(given)) {
        uint32_t scale = DT_MAX(dt_decimal_scale(type), dt_decimal_scale(given));
        bool is_decimal = dt_type_is_decimal(type) || dt_type_is_decimal(given);
        bool is_short = !dt_type_is_view(type) && !dt_type_is_view(given);
        if (is_decimal && is_short) wider[count++] = dt_decimal_type(DT_MAX_WORD_DIGITS, scale);
        if (is_decimal) wider[count++] = dt_decimal_type(DT_MAX_DECIMAL_DIGITS, scale);
        wider[count++] = DT_FLOAT64;
    } else if (type == DT_NULL || (type == DT_TIMESTAMP && given == DT_TIMESTAMP_NS) ||
               (dt_type_is_nested(type) && given == DT_JSON)) {
        wider[count++] = given;
    }
    return count;
}
