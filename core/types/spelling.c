/* spelling.c: values to text and back, as a cast converts them. */
/* Optimise: rows */
#include "types/spelling.h"

#include "base/datetime.h"
#include "base/number.h"
#include "base/utf8.h"
#include "types/decimal.h"
#include "types/interval.h"

/* NOLINTBEGIN(readability-non-const-parameter): only a view is written in `room`. */

/* ---- Bools and numbers ---- */

size_t dt_spell_bool(const dt_value *value, char out[DT_SPELLING_MAX]) {
    memcpy(out, value->word ? "true" : "false", 5);
    return value->word ? 4 : 5;
}

size_t dt_spell_int64(const dt_value *value, char out[DT_SPELLING_MAX]) { return dt_format_int64(value->integer, out); }
size_t dt_spell_float64(const dt_value *value, char out[DT_SPELLING_MAX]) {
    return dt_format_float64(value->real, out);
}

size_t dt_spell_decimal(const dt_value *value, char out[DT_SPELLING_MAX]) {
    return dt_decimal_format(dt_value_digits(value), dt_decimal_scale(value->type), out);
}

bool dt_read_bool(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    static const char *const spellings[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    (void)room;
    for (size_t i = 0; i < DT_COUNT_OF(spellings); i++) {
        value->word = i % 2;
        if (dt_slice_is_in_any_case(text, spellings[i])) return true;
    }
    return false;
}

/* A fraction rounds away from zero. */
bool dt_read_int64(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    (void)room;
    dt_number_result result = dt_parse_int64(text.data, text.size, &value->integer);
    if (DT_LIKELY(result != DT_NUMBER_INVALID)) return result == DT_NUMBER_OK;
    dt_int128 digits;
    if (!dt_decimal_parse(text, DT_INT64, &digits)) return false;
    value->word = digits.low;
    return dt_int128_fits_int64(digits);
}

bool dt_read_decimal(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    dt_int128 digits;
    if (!dt_decimal_parse(text, value->type, &digits)) return false;
    *value = dt_decimal_value(value->type, digits, room);
    return true;
}

bool dt_read_float64(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    (void)room;
    return dt_parse_float64(text.data, text.size, &value->real);
}

/* ---- Dates and times ---- */

size_t dt_spell_date(const dt_value *value, char out[DT_SPELLING_MAX]) { return dt_format_date(value->integer, out); }

size_t dt_spell_timestamp(const dt_value *value, char out[DT_SPELLING_MAX]) {
    return dt_format_timestamp(value->integer, out);
}

size_t dt_spell_timestamp_ns(const dt_value *value, char out[DT_SPELLING_MAX]) {
    return dt_format_timestamp_ns(value->integer, out);
}

size_t dt_spell_time(const dt_value *value, char out[DT_SPELLING_MAX]) { return dt_format_time(value->integer, out); }

size_t dt_spell_interval(const dt_value *value, char out[DT_SPELLING_MAX]) {
    return dt_interval_format(dt_interval_unpack(value->text), out);
}

bool dt_read_date(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    (void)room;
    if (dt_parse_date(text.data, text.size, &value->integer)) return true;
    /* The day as it is written, whatever the time and zone after it. */
    size_t size = 0;
    while (size < text.size && text.data[size] != ' ' && text.data[size] != 'T') size++;
    return dt_parse_timestamp(text.data, text.size, &(int64_t){0}) && dt_parse_date(text.data, size, &value->integer);
}

bool dt_read_timestamp(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    (void)room;
    return dt_parse_timestamp(text.data, text.size, &value->integer) != DT_TIMESTAMP_INVALID;
}

bool dt_read_timestamp_ns(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    (void)room;
    dt_instant instant;
    return dt_parse_instant(text.data, text.size, &instant) && dt_instant_nanos(instant, &value->integer);
}

bool dt_read_time(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    if (dt_parse_time(text.data, text.size, &value->integer)) return true;
    if (!dt_read_timestamp(text, value, room) || !memchr(text.data, ':', text.size)) return false;
    value->integer = dt_timestamp_time_of_day(value->integer);
    return true;
}

bool dt_read_interval(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]) {
    dt_interval interval;
    if (!dt_interval_parse(text, &interval)) return false;
    value->text = dt_interval_pack(interval, room);
    return true;
}

/* NOLINTEND(readability-non-const-parameter) */
