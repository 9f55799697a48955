/* datetime.h: dates, as days since 1970-01-01, and timestamps, as microseconds since its midnight.
 * The calendar is the proleptic Gregorian one, with a year 0 and no zones or leap seconds. It is exact within two
 * billion years of today; further out the results mean nothing, but no input is undefined behaviour. */
#ifndef DT_BASE_DATETIME_H
#define DT_BASE_DATETIME_H

#include "base/compiler.h"

#define DT_NANOS_PER_MICRO 1000
#define DT_MICROS_PER_SECOND INT64_C(1000000)
#define DT_MICROS_PER_MINUTE (60 * DT_MICROS_PER_SECOND)
#define DT_MICROS_PER_HOUR (60 * DT_MICROS_PER_MINUTE)
#define DT_MICROS_PER_DAY (24 * DT_MICROS_PER_HOUR)

/* The room that dt_format_date and dt_format_timestamp need. They may write anywhere in it, and add no terminator. */
#define DT_DATETIME_TEXT_MAX 48

typedef struct dt_civil_date {
    int64_t year;
    int32_t month; /* 1 to 12 */
    int32_t day;   /* 1 to 31 */
} dt_civil_date;

/* Division that rounds down, and its remainder. `divisor` is positive. */
static inline int64_t dt_floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}
static inline int64_t dt_floor_modulo(int64_t value, int64_t divisor) {
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

static inline bool dt_is_leap_year(int64_t year) { return (year & (year % 25 == 0 ? 15 : 3)) == 0; }

static inline int32_t dt_days_in_month(int64_t year, int32_t month) {
    const uint32_t days_over_28 = 0x3BBEECC; /* Two bits for each month. */
    return 28 + (int32_t)(days_over_28 >> (2 * month & 31) & 3) + ((month == 2) & dt_is_leap_year(year));
}

/* Both conversions count from a 1 March that lies a whole number of 400-year cycles in the past. So they need only
 * unsigned arithmetic, and the leap day ends the year (Neri and Schneider, "Euclidean affine functions"). */
#define DT_CALENDAR_YEAR_SHIFT (UINT64_C(400) << 23)
#define DT_CALENDAR_DAY_SHIFT ((UINT64_C(146097) << 23) + 719468)

static inline int64_t dt_days_from_civil(int64_t year, int32_t month, int32_t day) {
    uint32_t before_march = month <= 2;
    uint64_t years = (uint64_t)year + DT_CALENDAR_YEAR_SHIFT - before_march;
    uint64_t centuries = years / 100;
    uint32_t day_of_year = (979 * ((uint32_t)month + 12 * before_march) - 2919) / 32 + (uint32_t)day - 1;
    return (int64_t)(years * 1461 / 4 - centuries + centuries / 4 + day_of_year - DT_CALENDAR_DAY_SHIFT);
}

static inline dt_civil_date dt_civil_from_days(int64_t days) {
    uint64_t quarter_days = 4 * ((uint64_t)days + DT_CALENDAR_DAY_SHIFT) + 3;
    uint32_t in_century = (uint32_t)(quarter_days % 146097) | 3;
    uint32_t day_of_year = in_century % 1461 / 4;
    uint32_t month_and_day = 2141 * day_of_year + 197913;
    uint32_t before_march = day_of_year >= 306;
    uint64_t years = quarter_days / 146097 * 100 + in_century / 1461 + before_march;
    return (dt_civil_date){.year = (int64_t)(years - DT_CALENDAR_YEAR_SHIFT),
                           .month = (int32_t)((month_and_day >> 16) - 12 * before_march),
                           .day = (int32_t)((month_and_day & 0xFFFF) / 2141 + 1)};
}

/* A day that the new month lacks becomes its last. */
static inline int64_t dt_add_months(int64_t days, int64_t months) {
    dt_civil_date date = dt_civil_from_days(days);
    months += date.year * 12 + date.month - 1;
    int64_t year = dt_floor_divide(months, 12);
    int32_t month = (int32_t)dt_floor_modulo(months, 12) + 1, last_day = dt_days_in_month(year, month);
    return dt_days_from_civil(year, month, DT_MIN(date.day, last_day));
}

/* Sunday is 0 and Saturday 6. */
static inline int32_t dt_weekday(int64_t days) { return (int32_t)((days % 7 + 11) % 7); }

/* 1 January is 1. */
static inline int32_t dt_day_of_year(int64_t days) {
    return (int32_t)((uint64_t)days - (uint64_t)dt_days_from_civil(dt_civil_from_days(days).year, 1, 1) + 1);
}

/* The ISO 8601 week, 1 to 53, and the year that it belongs to. */
int32_t dt_iso_week(int64_t days, int64_t *year);

static inline int64_t dt_timestamp_days(int64_t micros) { return dt_floor_divide(micros, DT_MICROS_PER_DAY); }
static inline int64_t dt_timestamp_time_of_day(int64_t micros) { return dt_floor_modulo(micros, DT_MICROS_PER_DAY); }

/* The instant `time_of_day` microseconds after the midnight that starts `days`. False when it is out of range. */
static inline bool dt_make_timestamp(int64_t days, int64_t time_of_day, int64_t *micros) {
    return !__builtin_mul_overflow(days, DT_MICROS_PER_DAY, micros) &&
           !__builtin_add_overflow(*micros, time_of_day, micros);
}

/* A timestamp of either precision. */
typedef struct dt_instant {
    int64_t micros;
    int32_t nanos; /* 0 to 999 */
} dt_instant;

static inline dt_instant dt_instant_of_nanos(int64_t nanos) {
    return (dt_instant){dt_floor_divide(nanos, DT_NANOS_PER_MICRO),
                        (int32_t)dt_floor_modulo(nanos, DT_NANOS_PER_MICRO)};
}

/* False when the nanoseconds since 1970 are out of range. */
static inline bool dt_instant_nanos(dt_instant instant, int64_t *nanos) {
    int32_t borrow = instant.micros < 0; /* Or the product alone would overflow in the first microsecond. */
    return !__builtin_mul_overflow(instant.micros + borrow, DT_NANOS_PER_MICRO, nanos) &&
           !__builtin_add_overflow(*nanos, instant.nanos - borrow * DT_NANOS_PER_MICRO, nanos);
}

/* ISO 8601. Text is matched whole, and impossible dates and times are refused. */

/* "2026-01-31". The month and day may have one digit; the year has four to six, and may be negative. */
bool dt_parse_date(const char *text, size_t size, int64_t *days);

typedef enum dt_timestamp_result {
    DT_TIMESTAMP_INVALID, /* Zero, so the result also serves as a truth value. */
    DT_TIMESTAMP_EXACT,
    DT_TIMESTAMP_TRUNCATED /* Valid, but digits other than 0 beyond the unit were dropped. */
} dt_timestamp_result;

/* A date alone (its midnight), or with 'T' or a space and HH:MM[:SS[.fraction]], then optionally "Z", " UTC" or an
 * offset (+HH, +HHMM, +HH:MM). Gives the instant in UTC. */
dt_timestamp_result dt_parse_timestamp(const char *text, size_t size, int64_t *micros);
/* The same, to the nanosecond. */
dt_timestamp_result dt_parse_instant(const char *text, size_t size, dt_instant *instant);
/* Whether a text that those two accept ends in a zone or an offset. */
bool dt_timestamp_has_offset(const char *text, size_t size);
/* HH:MM[:SS[.fraction]], up to 24:00:00, as microseconds since midnight. */
dt_timestamp_result dt_parse_time(const char *text, size_t size, int64_t *micros);

/* "2026-01-31" and "2026-01-31 08:00:00.25": a fraction has no trailing zeros. All return the length. */
size_t dt_format_date(int64_t days, char *out);
size_t dt_format_timestamp(int64_t micros, char *out);
size_t dt_format_timestamp_ns(int64_t nanos, char *out);
/* "08:00:00.25". It needs 16 bytes of room. */
size_t dt_format_time(int64_t micros, char *out);

/* Patterns, with DuckDB's specifiers and English names:
 *   year %Y %y %-y; month %m %-m %b %h %B; day %d %-d %j %-j; weekday %a %A %w %u; week %U %W, ISO %G %V;
 *   hour %H %-H %I %-I %p; minute %M %-M; second %S %-S; fraction %g (milli) %f (micro) %n (nano); zone %z %Z;
 *   %c (date and time), %x and %F (date), %X and %T (time); %%. */

typedef struct dt_pattern_info {
    size_t max_text_size; /* The room that dt_strftime needs. */
    bool has_time;        /* It names a part of the time of day or a zone, so it describes timestamps and not dates. */
    bool has_nanos;       /* It has %n. */
    bool has_zone;        /* It has %z or %Z. */
    bool can_parse;       /* It has no week number, which dt_strptime does not read. */
    size_t error_offset;  /* After a failure: where the unknown specifier's '%' is, */
    size_t error_size;    /* and how long the specifier is. */
} dt_pattern_info;

/* False when the pattern has an unknown specifier. The two functions below take only patterns that passed. */
bool dt_check_pattern(const char *pattern, size_t pattern_size, dt_pattern_info *info);

/* Returns the length of the text, and adds no terminator. */
size_t dt_strftime(const char *pattern, size_t pattern_size, dt_instant instant, char *out);

/* Matches the whole text, apart from white space around it. Parts that the pattern lacks come from 1900-01-01 00:00. */
bool dt_strptime(const char *pattern, size_t pattern_size, const char *text, size_t size, dt_instant *instant);

#endif
