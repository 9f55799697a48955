/* datetime_reader.h: reading the fields that ISO text, patterns and time zones share. */
#ifndef DT_BASE_DATETIME_READER_H
#define DT_BASE_DATETIME_READER_H

#include "base/datetime.h"
#include "base/utf8.h"

typedef struct dt_time_reader {
    const char *at;
    const char *end;
} dt_time_reader;

static inline bool dt_time_sees_digit(const dt_time_reader *reader) {
    return reader->at < reader->end && dt_ascii_is_digit(*reader->at);
}

/* Moves past `expected` if it comes next. */
static inline bool dt_time_accept(dt_time_reader *reader, char expected) {
    if (reader->at == reader->end || *reader->at != expected) return false;
    reader->at++;
    return true;
}

/* The same for a word, in any case. */
bool dt_time_accept_word(dt_time_reader *reader, const char *word, size_t size);

/* Takes as many digits as there are, up to `max_digits`, which is at most 9. */
static inline bool dt_time_read_number(dt_time_reader *reader, int min_digits, int max_digits, int32_t *number) {
    int count = 0;
    int32_t value = 0;
    for (; count < max_digits && dt_time_sees_digit(reader); count++) value = value * 10 + (*reader->at++ - '0');
    *number = value;
    return count >= min_digits;
}

/* Takes 1 to `max_digits` digits as the decimals of a second. */
bool dt_time_read_fraction(dt_time_reader *reader, int max_digits, int32_t *nanos);

/* "Z", "UTC", "GMT", +HH, +HHMM or +HH:MM, as minutes ahead of UTC. */
bool dt_time_read_zone(dt_time_reader *reader, int32_t *minutes);

static inline bool dt_is_valid_date(int64_t year, int32_t month, int32_t day) {
    return month >= 1 && month <= 12 && day >= 1 && day <= dt_days_in_month(year, month);
}

static inline int64_t dt_clock_micros(int32_t hour, int32_t minute, int32_t second) {
    return ((hour * 60 + minute) * 60 + second) * DT_MICROS_PER_SECOND;
}

/* A leap second ends a minute at which some zone's day ends, and counts as the first second of the next. */
static inline bool dt_is_valid_minute_and_second(int32_t minute, int32_t second) {
    return minute < 60 && (second < 60 || (second == 60 && minute % 15 == 14));
}

#endif
