/* datetime.c: dates and timestamps as ISO 8601 text.
 * "26-01-31" and "08:00:00" have one shape, three pairs of digits in eight bytes, which is read and written as a word.
 */
/* Optimise: rows */
#include "base/datetime.h"

#include "base/datetime_reader.h"
#include "base/digits.h"
#include "base/number.h"

#define SEPARATOR_BYTES UINT64_C(0x0000FF0000FF0000)

typedef struct three_pairs {
    int32_t first, second, third;
} three_pairs;

/* `zeros` is the shape to match, such as "00:00:00". */
static DT_ALWAYS_INLINE bool read_pairs(const char *text, const char *zeros, three_pairs *pairs) {
    uint64_t word = dt_load64(text) ^ dt_load64(zeros);
    uint64_t joined = word * 10 + (word >> 8);
    *pairs = (three_pairs){(uint8_t)joined, (uint8_t)(joined >> 24), (uint8_t)(joined >> 48)};
    return !(dt_non_digits(word) | (word & SEPARATOR_BYTES));
}

static DT_ALWAYS_INLINE void write_pairs(char *out, const char *zeros, uint64_t first, uint64_t second,
                                         uint64_t third) {
    uint64_t pairs = first | second << 24 | third << 48;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F00000F00000F);
    dt_store64(out, (tens | (pairs - tens * 10) << 8) ^ dt_load64(zeros));
}

int32_t dt_iso_week(int64_t days, int64_t *year) {
    int64_t thursday = (int64_t)((uint64_t)days + 3 - (uint64_t)(dt_weekday(days) + 6) % 7);
    *year = dt_civil_from_days(thursday).year;
    return (dt_day_of_year(thursday) + 6) / 7;
}

bool dt_time_accept_word(dt_time_reader *reader, const char *word, size_t size) {
    size_t available = DT_MIN(size, (size_t)(reader->end - reader->at));
    if (!dt_ascii_equal_ignoring_case(reader->at, available, word, size)) return false;
    reader->at += size;
    return true;
}

bool dt_time_read_fraction(dt_time_reader *reader, int max_digits, int32_t *nanos) {
    const char *start = reader->at;
    if (!dt_time_read_number(reader, 1, max_digits, nanos)) return false;
    *nanos *= (int32_t)dt_powers_of_ten[9 - (reader->at - start)];
    return true;
}

bool dt_time_read_zone(dt_time_reader *reader, int32_t *minutes) {
    *minutes = 0;
    if (dt_time_accept(reader, 'Z') || dt_time_accept(reader, 'z')) return true;
    bool behind = dt_time_accept(reader, '-');
    if (!behind && !dt_time_accept(reader, '+'))
        return dt_time_accept_word(reader, "UTC", 3) || dt_time_accept_word(reader, "GMT", 3);
    int32_t hour, minute = 0;
    if (!dt_time_read_number(reader, 2, 2, &hour)) return false;
    bool has_minute = dt_time_accept(reader, ':') || dt_time_sees_digit(reader);
    if (has_minute && !dt_time_read_number(reader, 2, 2, &minute)) return false;
    *minutes = (behind ? -1 : 1) * (hour * 60 + minute);
    return hour < 24 && minute < 60;
}

/* The functions for unusual spellings take the reader by value and return the end of what they read, or NULL. That
 * lets the usual path keep its reader in registers. */
static DT_NO_INLINE const char *read_unusual_date(dt_time_reader reader, dt_civil_date *date) {
    bool negative = dt_time_accept(&reader, '-');
    int32_t year;
    bool valid = dt_time_read_number(&reader, 4, 6, &year) && dt_time_accept(&reader, '-') &&
                 dt_time_read_number(&reader, 1, 2, &date->month) && dt_time_accept(&reader, '-') &&
                 dt_time_read_number(&reader, 1, 2, &date->day);
    date->year = negative ? -year : year;
    return valid ? reader.at : NULL;
}

static DT_NO_INLINE const char *read_unusual_clock(dt_time_reader reader, three_pairs *clock) {
    clock->third = 0;
    if (!dt_time_read_number(&reader, 1, 2, &clock->first) || !dt_time_accept(&reader, ':') ||
        !dt_time_read_number(&reader, 2, 2, &clock->second))
        return NULL;
    if (!dt_time_accept(&reader, ':')) return dt_time_accept(&reader, '.') ? NULL : reader.at;
    return dt_time_read_number(&reader, 2, 2, &clock->third) ? reader.at : NULL;
}

static DT_ALWAYS_INLINE bool read_date(dt_time_reader *reader, int64_t *days) {
    const char *text = reader->at;
    dt_civil_date date;
    three_pairs pairs;
    if (DT_LIKELY(reader->end - text >= 10 && read_pairs(text + 2, "00-00-00", &pairs) && dt_ascii_is_digit(text[0]) &&
                  dt_ascii_is_digit(text[1]))) {
        date = (dt_civil_date){(text[0] - '0') * 1000 + (text[1] - '0') * 100 + pairs.first, pairs.second, pairs.third};
        reader->at += 10;
    } else {
        reader->at = read_unusual_date(*reader, &date);
    }
    if (!reader->at || !dt_is_valid_date(date.year, date.month, date.day)) return false;
    *days = dt_days_from_civil(date.year, date.month, date.day);
    return true;
}

static DT_ALWAYS_INLINE bool read_clock(dt_time_reader *reader, int64_t *time_of_day) {
    three_pairs clock;
    bool usual = reader->end - reader->at >= 8 && read_pairs(reader->at, "00:00:00", &clock);
    reader->at = usual ? reader->at + 8 : read_unusual_clock(*reader, &clock);
    if (!reader->at || clock.first > 23 || !dt_is_valid_minute_and_second(clock.second, clock.third)) return false;
    *time_of_day = dt_clock_micros(clock.first, clock.second, clock.third);
    return true;
}

/* Adds a fraction of a second to `micros`, if one comes next. */
static DT_ALWAYS_INLINE dt_timestamp_result read_fraction(dt_time_reader *reader, int64_t *micros) {
    if (!dt_time_accept(reader, '.')) return DT_TIMESTAMP_EXACT;
    int32_t fraction;
    if (!dt_time_read_fraction(reader, 6, &fraction)) return DT_TIMESTAMP_INVALID;
    *micros += fraction / DT_NANOS_PER_MICRO;
    bool truncated = false;
    while (dt_time_sees_digit(reader)) truncated |= *reader->at++ != '0';
    return truncated ? DT_TIMESTAMP_TRUNCATED : DT_TIMESTAMP_EXACT;
}

/* Applies the rest of the text, a fraction or a zone or both, to `time_of_day`. */
static dt_timestamp_result read_clock_suffix(dt_time_reader reader, int64_t *time_of_day) {
    dt_timestamp_result result = read_fraction(&reader, time_of_day);
    if (reader.at == reader.end) return result;
    int32_t zone_minutes;
    dt_time_accept(&reader, ' ');
    if (!dt_time_read_zone(&reader, &zone_minutes) || reader.at < reader.end) return DT_TIMESTAMP_INVALID;
    *time_of_day -= zone_minutes * DT_MICROS_PER_MINUTE;
    return result;
}

bool dt_parse_date(const char *text, size_t size, int64_t *days) {
    if (size == 0) return false;
    dt_time_reader reader = {text, text + size};
    return read_date(&reader, days) && reader.at == reader.end;
}

dt_timestamp_result dt_parse_timestamp(const char *text, size_t size, int64_t *micros) {
    if (size == 0) return DT_TIMESTAMP_INVALID;
    dt_time_reader reader = {text, text + size};
    dt_timestamp_result result = DT_TIMESTAMP_EXACT;
    int64_t days, time_of_day = 0;
    if (!read_date(&reader, &days)) return DT_TIMESTAMP_INVALID;
    if (reader.at < reader.end) {
        char separator = *reader.at++;
        if (separator != ' ' && separator != 'T' && separator != 't') return DT_TIMESTAMP_INVALID;
        if (!read_clock(&reader, &time_of_day)) return DT_TIMESTAMP_INVALID;
        if (reader.at < reader.end) result = read_clock_suffix(reader, &time_of_day);
    }
    return dt_make_timestamp(days, time_of_day, micros) ? result : DT_TIMESTAMP_INVALID;
}

dt_timestamp_result dt_parse_instant(const char *text, size_t size, dt_instant *instant) {
    instant->nanos = 0;
    dt_timestamp_result result = dt_parse_timestamp(text, size, &instant->micros);
    if (result != DT_TIMESTAMP_TRUNCATED) return result;
    dt_time_reader reader = {(const char *)memchr(text, '.', size) + strlen(".123456"), text + size};
    for (int32_t unit = 100; unit && dt_time_sees_digit(&reader); unit /= 10)
        instant->nanos += (*reader.at++ - '0') * unit;
    while (dt_time_accept(&reader, '0')) continue;
    return dt_time_sees_digit(&reader) ? DT_TIMESTAMP_TRUNCATED : DT_TIMESTAMP_EXACT;
}

bool dt_timestamp_has_offset(const char *text, size_t size) {
    const char *at = memchr(text, ':', size), *end = text + size;
    while (at && at < end && (dt_ascii_is_digit(*at) || *at == ':' || *at == '.')) at++;
    return at && at < end;
}

dt_timestamp_result dt_parse_time(const char *text, size_t size, int64_t *micros) {
    if (size == 0) return DT_TIMESTAMP_INVALID;
    three_pairs clock;
    dt_time_reader reader = {read_unusual_clock((dt_time_reader){text, text + size}, &clock), text + size};
    if (!reader.at || clock.second > 59 || clock.third > 59) return DT_TIMESTAMP_INVALID;
    *micros = dt_clock_micros(clock.first, clock.second, clock.third);
    dt_timestamp_result result = read_fraction(&reader, micros);
    return reader.at == reader.end && *micros <= DT_MICROS_PER_DAY ? result : DT_TIMESTAMP_INVALID;
}

/* Writes the sign and all but the last two digits of a year, and returns their length. */
static size_t write_century(char *out, bool negative, uint64_t century) {
    *out = '-';
    out += negative;
    if (DT_LIKELY(century < 100)) {
        out[0] = (char)('0' + century / 10);
        out[1] = (char)('0' + century % 10);
        return negative + 2U;
    }
    char digits[DT_NUMBER_TEXT_MAX];
    size_t size = dt_format_int64((int64_t)century, digits);
    memcpy(out, digits, size);
    return negative + size;
}

size_t dt_format_date(int64_t days, char *out) {
    dt_civil_date date = dt_civil_from_days(days);
    uint64_t year = (uint64_t)(date.year < 0 ? -date.year : date.year);
    size_t size = write_century(out, date.year < 0, year / 100);
    write_pairs(out + size, "00-00-00", year % 100, (uint64_t)date.month, (uint64_t)date.day);
    return size + 8;
}

static DT_ALWAYS_INLINE size_t write_clock(uint64_t time_of_day, char *out) {
    uint32_t seconds = (uint32_t)(time_of_day / DT_MICROS_PER_SECOND);
    write_pairs(out, "00:00:00", seconds / 3600, seconds / 60 % 60, seconds % 60);
    uint64_t fraction = dt_split_digits(time_of_day % DT_MICROS_PER_SECOND) >> 8; /* The point covers the first zero. */
    dt_store64(out + 8, fraction ^ dt_load64(".0000000"));
    return fraction ? 8 + dt_highest_bit(fraction) / 8 + 1 : 8;
}

size_t dt_format_time(int64_t micros, char *out) {
    return write_clock((uint64_t)(micros == DT_MICROS_PER_DAY ? micros : dt_timestamp_time_of_day(micros)), out);
}

size_t dt_format_timestamp(int64_t micros, char *out) {
    size_t size = dt_format_date(dt_timestamp_days(micros), out);
    out[size++] = ' ';
    return size + write_clock((uint64_t)dt_timestamp_time_of_day(micros), out + size);
}

size_t dt_format_timestamp_ns(int64_t nanos, char *out) {
    dt_instant instant = dt_instant_of_nanos(nanos);
    size_t size = dt_format_timestamp(instant.micros, out);
    if (instant.nanos) size = strlen("2026-01-31 08:00:00.123456"); /* write_clock wrote the zeros too. */
    for (int32_t unit = 100; instant.nanos; instant.nanos %= unit, unit /= 10)
        out[size++] = (char)('0' + instant.nanos / unit);
    return size;
}
