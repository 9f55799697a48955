/* datetime_pattern.c: strftime and strptime. One table describes each specifier as a field and a spelling, and drives
 * checking, writing and reading alike. */
/* Optimise: rows */
#include "base/datetime.h"

#include "base/datetime_reader.h"
#include "base/digits.h"

typedef enum field {
    FIELD_YEAR,
    FIELD_SHORT_YEAR,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_DAY_OF_YEAR,
    FIELD_WEEKDAY,
    FIELD_ISO_WEEKDAY,
    FIELD_SUNDAY_WEEK, /* From here to FIELD_ISO_YEAR: written, but not read. */
    FIELD_MONDAY_WEEK,
    FIELD_ISO_WEEK,
    FIELD_ISO_YEAR,
    FIELD_HOUR, /* From here on: the time of day. */
    FIELD_HOUR_OF_12,
    FIELD_AFTERNOON,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_NANOS,
    FIELD_ZONE,
    FIELD_COUNT
} field;

typedef enum spelling { AS_NUMBER, AS_FRACTION, AS_NAME, AS_SHORT_NAME, AS_OFFSET, AS_ZONE_NAME } spelling;

typedef struct specifier {
    char letter;
    uint8_t field;
    uint8_t spelling;
    uint8_t width; /* In digits. */
    int16_t min, max;
} specifier;

static const specifier specifiers[] = {
    {'Y', FIELD_YEAR, AS_NUMBER, 4, 0, 9999},      {'m', FIELD_MONTH, AS_NUMBER, 2, 1, 12},
    {'d', FIELD_DAY, AS_NUMBER, 2, 1, 31},         {'H', FIELD_HOUR, AS_NUMBER, 2, 0, 23},
    {'M', FIELD_MINUTE, AS_NUMBER, 2, 0, 59},      {'S', FIELD_SECOND, AS_NUMBER, 2, 0, 60},
    {'y', FIELD_SHORT_YEAR, AS_NUMBER, 2, 0, 99},  {'I', FIELD_HOUR_OF_12, AS_NUMBER, 2, 1, 12},
    {'p', FIELD_AFTERNOON, AS_NAME, 0, 0, 1},      {'b', FIELD_MONTH, AS_SHORT_NAME, 0, 1, 12},
    {'h', FIELD_MONTH, AS_SHORT_NAME, 0, 1, 12},   {'B', FIELD_MONTH, AS_NAME, 0, 1, 12},
    {'a', FIELD_WEEKDAY, AS_SHORT_NAME, 0, 0, 6},  {'A', FIELD_WEEKDAY, AS_NAME, 0, 0, 6},
    {'g', FIELD_NANOS, AS_FRACTION, 3, 0, 0},      {'f', FIELD_NANOS, AS_FRACTION, 6, 0, 0},
    {'n', FIELD_NANOS, AS_FRACTION, 9, 0, 0},      {'z', FIELD_ZONE, AS_OFFSET, 0, 0, 0},
    {'Z', FIELD_ZONE, AS_ZONE_NAME, 0, 0, 0},      {'j', FIELD_DAY_OF_YEAR, AS_NUMBER, 3, 1, 366},
    {'w', FIELD_WEEKDAY, AS_NUMBER, 1, 0, 6},      {'u', FIELD_ISO_WEEKDAY, AS_NUMBER, 1, 1, 7},
    {'U', FIELD_SUNDAY_WEEK, AS_NUMBER, 2, 0, 53}, {'W', FIELD_MONDAY_WEEK, AS_NUMBER, 2, 0, 53},
    {'V', FIELD_ISO_WEEK, AS_NUMBER, 2, 1, 53},    {'G', FIELD_ISO_YEAR, AS_NUMBER, 4, 0, 9999},
};

enum { FIELD_TEXT_MAX = 9, SHORT_NAME_SIZE = 3 }; /* "September" or nanoseconds; "Sep". */

static const char *name_of(field which, int32_t value) {
    static const char months[][FIELD_TEXT_MAX + 1] = {"January",   "February", "March",    "April",
                                                      "May",       "June",     "July",     "August",
                                                      "September", "October",  "November", "December"};
    static const char weekdays[][FIELD_TEXT_MAX + 1] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                        "Thursday", "Friday", "Saturday"};
    if (which == FIELD_AFTERNOON) return value ? "PM" : "AM";
    return which == FIELD_MONTH ? months[value - 1] : weekdays[value];
}

/* Walks a pattern token by token, and through the expansions of specifiers that stand for several. */
typedef struct pattern_walk {
    const char *at, *end;
    const char *expansion;
    const specifier *specifier; /* The token, or NULL when it is `literal`. */
    char literal;
    bool padded;
    const char *unknown; /* The '%' that stopped the walk, if one did. */
} pattern_walk;

static pattern_walk walk_pattern(const char *pattern, size_t size) {
    return (pattern_walk){.at = pattern, .end = size ? pattern + size : pattern, .expansion = ""};
}

static const char *expansion_of(char letter) {
    switch (letter) {
    case 'c': return "%Y-%m-%d %H:%M:%S";
    case 'x':
    case 'F': return "%Y-%m-%d";
    case 'X':
    case 'T': return "%H:%M:%S";
    default: return "";
    }
}

static const specifier *find_specifier(char letter) {
    for (size_t i = 0; i < DT_COUNT_OF(specifiers); i++)
        if (specifiers[i].letter == letter) return &specifiers[i];
    return NULL;
}

static bool next_expanded_token(pattern_walk *walk) {
    walk->literal = *walk->expansion++;
    if (walk->literal == '%') walk->specifier = find_specifier(*walk->expansion++);
    return true;
}

static bool next_token(pattern_walk *walk) {
    walk->specifier = NULL;
    walk->padded = true;
    if (*walk->expansion) return next_expanded_token(walk);
    if (walk->at == walk->end) return false;
    const char *start = walk->at++;
    walk->literal = *start;
    if (*start != '%') return true;

    walk->padded = walk->at == walk->end || *walk->at != '-';
    walk->at += !walk->padded;
    char letter = (char)(walk->at < walk->end ? *walk->at++ : 0);
    walk->specifier = find_specifier(letter);
    if (walk->specifier && (walk->padded || walk->specifier->spelling == AS_NUMBER)) return true;
    if (walk->padded && letter == '%') return true;
    walk->expansion = expansion_of(letter);
    if (walk->padded && *walk->expansion) return next_expanded_token(walk);
    walk->unknown = start;
    return false;
}

bool dt_check_pattern(const char *pattern, size_t pattern_size, dt_pattern_info *info) {
    *info = (dt_pattern_info){.can_parse = true};
    pattern_walk walk = walk_pattern(pattern, pattern_size);
    while (next_token(&walk)) {
        info->max_text_size += walk.specifier ? FIELD_TEXT_MAX : 1;
        if (!walk.specifier) continue;
        field which = walk.specifier->field;
        info->has_time |= which >= FIELD_HOUR;
        info->has_nanos |= walk.specifier->letter == 'n';
        info->has_zone |= which == FIELD_ZONE;
        info->can_parse &= which < FIELD_SUNDAY_WEEK || which > FIELD_ISO_YEAR;
    }
    if (!walk.unknown) return true;
    while (walk.at < walk.end && dt_utf8_is_continuation(*walk.at)) walk.at++;
    info->error_offset = (size_t)(walk.unknown - pattern);
    info->error_size = (size_t)(walk.at - walk.unknown);
    return false;
}

typedef struct moment {
    int64_t days, time_of_day;
    dt_civil_date date;
    int32_t nanos;
} moment;

static int64_t field_value(const moment *when, field which) {
    int64_t hour = when->time_of_day / DT_MICROS_PER_HOUR, iso_year;
    switch (which) {
    case FIELD_YEAR: return when->date.year;
    case FIELD_SHORT_YEAR: return dt_floor_modulo(when->date.year, 100);
    case FIELD_MONTH: return when->date.month;
    case FIELD_DAY: return when->date.day;
    case FIELD_DAY_OF_YEAR: return dt_day_of_year(when->days);
    case FIELD_WEEKDAY: return dt_weekday(when->days);
    case FIELD_ISO_WEEKDAY: return dt_weekday(when->days - 1) + 1;
    case FIELD_SUNDAY_WEEK: return (dt_day_of_year(when->days) + 6 - dt_weekday(when->days)) / 7;
    case FIELD_MONDAY_WEEK: return (dt_day_of_year(when->days) + 6 - dt_weekday(when->days - 1)) / 7;
    case FIELD_ISO_WEEK: return dt_iso_week(when->days, &iso_year);
    case FIELD_ISO_YEAR: dt_iso_week(when->days, &iso_year); return iso_year;
    case FIELD_HOUR: return hour;
    case FIELD_HOUR_OF_12: return (hour + 11) % 12 + 1;
    case FIELD_AFTERNOON: return hour >= 12;
    case FIELD_MINUTE: return when->time_of_day / DT_MICROS_PER_MINUTE % 60;
    case FIELD_SECOND: return when->time_of_day / DT_MICROS_PER_SECOND % 60;
    case FIELD_NANOS: return when->time_of_day % DT_MICROS_PER_SECOND * DT_NANOS_PER_MICRO + when->nanos;
    case FIELD_ZONE:
    case FIELD_COUNT: break;
    }
    return 0;
}

static char *write_number(char *out, int64_t value, unsigned min_digits) {
    if (value < 0) *out++ = '-';
    uint64_t rest = (uint64_t)(value < 0 ? -value : value);
    char *end = out + DT_MAX(dt_count_digits(rest), min_digits);
    for (char *at = end; at > out; rest /= 10) *--at = (char)('0' + rest % 10);
    return end;
}

static char *write_word(char *out, const char *word, size_t max_size) {
    for (; *word && max_size > 0; max_size--) *out++ = *word++;
    return out;
}

static char *write_field(char *out, const specifier *format, bool padded, int64_t value) {
    switch ((spelling)format->spelling) {
    case AS_NUMBER: return write_number(out, value, padded ? format->width : 1);
    case AS_FRACTION: return write_number(out, value / (int64_t)dt_powers_of_ten[9 - format->width], format->width);
    case AS_NAME: return write_word(out, name_of(format->field, (int32_t)value), FIELD_TEXT_MAX);
    case AS_SHORT_NAME: return write_word(out, name_of(format->field, (int32_t)value), SHORT_NAME_SIZE);
    case AS_OFFSET: return write_word(out, "+00", FIELD_TEXT_MAX);
    case AS_ZONE_NAME: break; /* A timestamp has none. */
    }
    return out;
}

size_t dt_strftime(const char *pattern, size_t pattern_size, dt_instant instant, char *out) {
    int64_t days = dt_timestamp_days(instant.micros);
    moment when = {days, dt_timestamp_time_of_day(instant.micros), dt_civil_from_days(days), instant.nanos};
    char *at = out;
    for (pattern_walk walk = walk_pattern(pattern, pattern_size); next_token(&walk);) {
        if (walk.specifier) {
            at = write_field(at, walk.specifier, walk.padded, field_value(&when, walk.specifier->field));
        } else {
            *at++ = walk.literal;
        }
    }
    return (size_t)(at - out);
}

/* Takes a name in full or abbreviated, in any case. */
static bool read_name(dt_time_reader *reader, const specifier *format, int32_t *value) {
    for (*value = format->min; *value <= format->max; ++*value) {
        const char *name = name_of(format->field, *value);
        size_t size = strlen(name);
        if (dt_time_accept_word(reader, name, size) || dt_time_accept_word(reader, name, DT_MIN(size, SHORT_NAME_SIZE)))
            return true;
    }
    return false;
}

static bool read_field(dt_time_reader *reader, const specifier *format, int32_t *value) {
    switch ((spelling)format->spelling) {
    case AS_NUMBER: /* A year needs all of its digits, or 25 would be read as the year 25. */
        return dt_time_read_number(reader, format->field == FIELD_YEAR ? format->width : 1, format->width, value) &&
               *value >= format->min && *value <= format->max;
    case AS_FRACTION: return dt_time_read_fraction(reader, format->width, value);
    case AS_NAME:
    case AS_SHORT_NAME: return read_name(reader, format, value);
    case AS_OFFSET:
    case AS_ZONE_NAME: return dt_time_read_zone(reader, value);
    }
    return false;
}

static bool skip_space(dt_time_reader *reader) {
    const char *start = reader->at;
    for (size_t size; (size = dt_utf8_space_size(reader->at, (size_t)(reader->end - reader->at)));) reader->at += size;
    return reader->at > start;
}

/* A run of white space in the pattern matches any run in the text, and nothing at the text's ends. */
static bool read_literal(dt_time_reader *reader, char literal, bool after_space) {
    if (!dt_ascii_is_space(literal)) return dt_time_accept(reader, literal);
    return skip_space(reader) || after_space || reader->at == reader->end;
}

enum { ABSENT = -1 };

static bool assemble(const int32_t *fields, dt_instant *instant) {
    int32_t year = fields[FIELD_YEAR], short_year = fields[FIELD_SHORT_YEAR];
    if (year == ABSENT) year = short_year == ABSENT ? 1900 : short_year + (short_year < 69 ? 2000 : 1900);
    if (!dt_is_valid_date(year, fields[FIELD_MONTH], fields[FIELD_DAY])) return false;
    if (!dt_is_valid_minute_and_second(fields[FIELD_MINUTE], fields[FIELD_SECOND])) return false;
    if (fields[FIELD_DAY_OF_YEAR] > 365 + dt_is_leap_year(year)) return false;
    int64_t days = fields[FIELD_DAY_OF_YEAR] ? dt_days_from_civil(year, 1, fields[FIELD_DAY_OF_YEAR])
                                             : dt_days_from_civil(year, fields[FIELD_MONTH], fields[FIELD_DAY]);
    int32_t hour = fields[FIELD_HOUR_OF_12] ? fields[FIELD_HOUR_OF_12] : fields[FIELD_HOUR];
    if (fields[FIELD_AFTERNOON] != ABSENT) {
        if (hour > 12) return false;
        hour = hour % 12 + 12 * fields[FIELD_AFTERNOON];
    }
    int64_t clock = dt_clock_micros(hour, fields[FIELD_MINUTE] - fields[FIELD_ZONE], fields[FIELD_SECOND]);
    instant->nanos = fields[FIELD_NANOS] % DT_NANOS_PER_MICRO;
    return dt_make_timestamp(days, clock + fields[FIELD_NANOS] / DT_NANOS_PER_MICRO, &instant->micros);
}

bool dt_strptime(const char *pattern, size_t pattern_size, const char *text, size_t size, dt_instant *instant) {
    if (size == 0) return false;
    int32_t fields[FIELD_COUNT] = {[FIELD_YEAR] = ABSENT,
                                   [FIELD_SHORT_YEAR] = ABSENT,
                                   [FIELD_MONTH] = 1,
                                   [FIELD_DAY] = 1,
                                   [FIELD_AFTERNOON] = ABSENT};
    dt_time_reader reader = {text, text + size};
    skip_space(&reader);
    bool after_space = true;
    for (pattern_walk walk = walk_pattern(pattern, pattern_size); next_token(&walk);) {
        bool matched = walk.specifier ? read_field(&reader, walk.specifier, &fields[walk.specifier->field])
                                      : read_literal(&reader, walk.literal, after_space);
        if (!matched) return false;
        after_space = dt_ascii_is_space(walk.literal);
    }
    skip_space(&reader);
    return reader.at == reader.end && assemble(fields, instant);
}
