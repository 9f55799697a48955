/* value_date.c: the spellings of dates, timestamps and times of day. A date that is not ISO's is cut into three parts
 * and a time, and a table says which part is which. */
/* Optimise: rows */
#include "base/datetime.h"
#include "base/utf8.h"
#include "format/text/value.h"
#include "types/ticks.h"

enum { LONGEST_DATE = 64, FIRST_YEAR_OF_LAST_CENTURY = 69 };

typedef struct cursor {
    const char *at, *end;
} cursor;

static bool accept(cursor *c, char byte) { return c->at < c->end && *c->at == byte && c->at++; }

static bool accept_space(cursor *c) {
    size_t size = dt_utf8_space_size(c->at, (size_t)(c->end - c->at));
    c->at += size;
    return size > 0;
}

/* ---- Parts ---- */

typedef struct date_part {
    int32_t number;
    size_t digits; /* 0 for a month's name. */
} date_part;

static bool read_date_part(cursor *c, date_part *part) {
    static const char months[12][10] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    *part = (date_part){0};
    for (; c->at < c->end && dt_ascii_is_digit(*c->at) && part->digits <= 4; part->digits++)
        part->number = part->number * 10 + (*c->at++ - '0');
    if (part->digits > 0) return part->digits != 3 && part->digits <= 4;
    const char *name = c->at;
    while (c->at < c->end && dt_ascii_is_letter(*c->at)) c->at++;
    size_t size = (size_t)(c->at - name);
    while (size >= 3 && size < sizeof months[0] && part->number < 12) {
        if (dt_ascii_equal_ignoring_case(name, size, months[part->number++], size)) return true;
    }
    return false;
}

/* Takes "am" or "p.m." and the space before it off the end. Returns the hours that it adds, or -1 if there is none. */
static int32_t take_half_of_day(cursor *c) {
    static const char *const halves[] = {"am", "pm", "a.m.", "p.m."};
    for (size_t i = 0; i < DT_COUNT_OF(halves); i++) {
        size_t size = strlen(halves[i]);
        if ((size_t)(c->end - c->at) <= size || !dt_ascii_equal_ignoring_case(c->end - size, size, halves[i], size))
            continue;
        c->end -= size;
        for (size_t space = DT_MIN((size_t)(c->end - c->at), (size_t)3); space > 0; space--) {
            if (dt_utf8_space_size(c->end - space, space) != space) continue;
            c->end -= space;
            break;
        }
        return i % 2 ? 12 : 0;
    }
    return -1;
}

/* Writes "8:05 pm" and the like as ISO does, and returns the size, which is 0 for a text that starts with no hour. */
static size_t respell_clock(cursor c, char *iso, bool *names_half) {
    date_part hour;
    if (!read_date_part(&c, &hour) || hour.digits - 1 > 1) return 0;
    int32_t half = take_half_of_day(&c);
    *names_half = half >= 0;
    if (half >= 0 && (hour.number < 1 || hour.number > 12)) return 0;
    if (half >= 0) hour.number = hour.number % 12 + half;
    size_t size = 0;
    iso[size++] = (char)('0' + hour.number / 10);
    iso[size++] = (char)('0' + hour.number % 10);
    while (c.at < c.end) iso[size++] = accept_space(&c) ? ' ' : *c.at++;
    return size;
}

static void set_moment(dt_moment *moment, dt_instant instant, bool has_offset) {
    *moment = (dt_moment){{instant.micros, instant.micros}, instant.nanos, has_offset};
}

/* Only a declared type drops the digits that it has no room for. */
static bool is_taken(dt_timestamp_result result, bool is_declared) {
    return result == DT_TIMESTAMP_EXACT || (result == DT_TIMESTAMP_TRUNCATED && is_declared);
}

static bool read_iso(dt_slice text, bool is_declared, dt_moment *moment) {
    dt_instant instant;
    if (!is_taken(dt_parse_instant(text.data, text.size, &instant), is_declared)) return false;
    set_moment(moment, instant, dt_timestamp_has_offset(text.data, text.size));
    return true;
}

/* What follows a date, as a moment on the first day of 1970. */
static bool read_time(cursor c, bool is_declared, dt_moment *moment) {
    char iso[LONGEST_DATE + 16] = "1970-01-01 ";
    size_t date_size = strlen(iso);
    bool has_comma = accept(&c, ',');
    bool is_apart = accept_space(&c) || (!has_comma && (accept(&c, 'T') || accept(&c, 't')));
    size_t size = is_apart ? respell_clock(c, iso + date_size, &(bool){0}) : 0;
    return size && read_iso((dt_slice){iso, date_size + size}, is_declared, moment);
}

/* Without seconds or a half of the day, 12:30 may as well be minutes and seconds, a score or a ratio. */
static dt_traits read_time_of_day(dt_slice text, bool takes_any_spelling, bool is_declared, dt_moment *moment) {
    char iso[LONGEST_DATE + 1];
    bool names_half;
    dt_instant time = {0};
    size_t size = respell_clock((cursor){text.data, text.data + text.size}, iso, &names_half);
    if (!size || !is_taken(dt_parse_time(iso, size, &time.micros), is_declared)) return DT_NOT_DATE;
    bool has_seconds = size >= strlen("08:05:00"), is_iso = !names_half && size == text.size;
    if (!is_declared && ((!has_seconds && !names_half) || (!is_iso && !takes_any_spelling))) return DT_NOT_DATE;
    set_moment(moment, time, false);
    return DT_LACKS_DAY | (is_iso ? 0 : DT_SORTS_UNLIKE_TEXT);
}

/* ---- Orders ---- */

typedef struct date_parts {
    date_part parts[3];
    char separator;
    int64_t time;
} date_parts;

typedef struct date_order {
    uint8_t year, month, day; /* Positions. */
    uint8_t year_digits;      /* 0 for two or four. */
    bool names_month;
    dt_traits allows; /* The styles that it belongs to, as the traits that would rule them out. */
} date_order;

static const date_order orders[] = {
    {0, 1, 2, 4, false, DT_NOT_DATE},        /* 2024/1/31 */
    {0, 1, 2, 4, true, DT_NOT_DATE},         /* 2024-Jan-31 */
    {2, 1, 0, 0, true, DT_NOT_DATE},         /* 31 Jan 2024, 31-Jan-24 */
    {2, 0, 1, 0, true, DT_NOT_DATE},         /* January 31, 2024 */
    {2, 1, 0, 0, false, DT_NOT_DAY_FIRST},   /* 31.01.2024, 31/1/24 */
    {2, 0, 1, 0, false, DT_NOT_MONTH_FIRST}, /* 1/31/2024, 1/31/24 */
    {0, 1, 2, 2, false, DT_NOT_YEAR_FIRST},  /* 24-01-31, which is never read, but makes the two above ambiguous */
};

static bool read_in_order(const date_parts *date, const date_order *order, int64_t *micros) {
    date_part year = date->parts[order->year], month = date->parts[order->month], day = date->parts[order->day];
    bool has_year = order->year_digits ? year.digits == order->year_digits : year.digits >= 2;
    if (!has_year || order->names_month != (month.digits == 0) || month.digits > 2 || day.digits - 1 > 1) return false;
    if (year.digits == 2) year.number += year.number < FIRST_YEAR_OF_LAST_CENTURY ? 2000 : 1900;
    /* Unless its parts are padded, 1.2.10 or a date far from our time is more likely a version or a code. */
    bool is_padded = month.digits != 1 && day.digits == 2;
    bool is_usual =
        year.digits == 2 ? date->separator == '/' || order->names_month : year.number >= 1700 && year.number < 2200;
    if (!is_padded && !is_usual) return false;
    if (month.number < 1 || month.number > 12 || day.number < 1) return false;
    if (day.number > dt_days_in_month(year.number, month.number)) return false;
    *micros = dt_days_from_civil(year.number, month.number, day.number) * DT_MICROS_PER_DAY + date->time;
    return true;
}

static dt_traits read_in_every_order(const date_parts *date, dt_traits known, int64_t micros[2]) {
    dt_traits traits = DT_NOT_DATE | DT_NOT_YEAR_FIRST;
    for (const date_order *order = orders; order < orders + DT_COUNT_OF(orders); order++) {
        int64_t moment;
        if (!(traits & ~known & order->allows) || !read_in_order(date, order, &moment)) continue;
        traits &= ~order->allows;
        if (order->allows & DT_NOT_DAY_FIRST) micros[DT_STYLE_FIRST] = moment;
        if (order->allows & DT_NOT_MONTH_FIRST) micros[DT_STYLE_SECOND] = moment;
    }
    if (!(traits & DT_NOT_DATE) && micros[0] != micros[1]) traits |= DT_ORDER_MATTERS;
    const date_part *parts = date->parts;
    if (parts[0].digits - 1 > 1 || parts[1].digits == 0 || parts[2].digits != 2) return traits;
    /* Sort codes and part numbers are spelled 20-11-45 too. */
    return traits | DT_HAS_SHORT_YEAR | (date->separator == '-' ? DT_NEEDS_DATE_FORMAT : 0);
}

static bool accept_separator(cursor *c, char separator) {
    return separator == ' ' ? accept_space(c) : accept(c, separator);
}

static dt_traits read_loose_date(dt_slice text, dt_traits known, bool is_declared, dt_moment *moment) {
    cursor c = {text.data, text.data + text.size};
    date_parts date = {.time = 0};
    if (!read_date_part(&c, &date.parts[0]) || c.at == c.end) return DT_NOT_DATE;
    date.separator = memchr("/.-", *c.at, 3) ? *c.at : ' ';
    if (!accept_separator(&c, date.separator) || !read_date_part(&c, &date.parts[1])) return DT_NOT_DATE;
    if (date.separator == ' ' && date.parts[0].digits > 0 && date.parts[1].digits > 0) return DT_NOT_DATE;
    if (date.separator == ' ') accept(&c, ',');
    if (!accept_separator(&c, date.separator) || !read_date_part(&c, &date.parts[2])) return DT_NOT_DATE;
    dt_traits traits = c.at < c.end ? DT_HAS_TIME : 0;
    *moment = (dt_moment){0};
    if (traits && !read_time(c, is_declared, moment)) return DT_NOT_DATE;
    date.time = moment->micros[0];
    traits |= read_in_every_order(&date, known, moment->micros);
    return (traits & DT_NOT_DATE) == DT_NOT_DATE ? DT_NOT_DATE : traits | DT_SORTS_UNLIKE_TEXT;
}

/* ---- Any spelling ---- */

static dt_traits read_by_pattern(dt_slice text, dt_traits known, const dt_read_settings *settings, dt_moment *moment) {
    dt_slice pattern = settings->date_format;
    dt_instant instant;
    if (!pattern.size || !dt_strptime(pattern.data, pattern.size, text.data, text.size, &instant)) return DT_NOT_DATE;
    dt_traits traits = DT_SORTS_UNLIKE_TEXT | (settings->date_format_info.has_time ? DT_HAS_TIME : 0);
    if (known & DT_LACKS_DAY) { /* Then the pattern must have no day either. */
        if (dt_timestamp_days(instant.micros) != dt_days_from_civil(1900, 1, 1)) return DT_NOT_DATE;
        instant = (dt_instant){dt_timestamp_time_of_day(instant.micros), 0};
        traits |= DT_LACKS_DAY;
    }
    set_moment(moment, instant, settings->date_format_info.has_zone);
    return traits;
}

static dt_traits read_moment(dt_slice text, dt_traits known, bool takes_any_spelling, bool is_declared,
                             const dt_read_settings *settings, dt_moment *moment) {
    dt_traits traits = read_by_pattern(text, known, settings, moment);
    if (traits != DT_NOT_DATE) return traits;
    if ((is_declared || dt_starts_like_iso_date(text)) && read_iso(text, is_declared, moment))
        return memchr(text.data, ':', text.size) ? DT_HAS_TIME | DT_SORTS_UNLIKE_TEXT : 0;
    if (text.size > 2 && (text.data[1] == ':' || text.data[2] == ':'))
        return read_time_of_day(text, takes_any_spelling, is_declared, moment);
    if (settings->date_format.size == 0 && takes_any_spelling) return read_loose_date(text, known, is_declared, moment);
    bool sorts_as_text = text.size >= 10 && text.data[4] == '/' && text.data[7] == '/';
    if (is_declared || sorts_as_text) return DT_NOT_DATE;
    traits = read_loose_date(text, known, false, moment);
    return traits == DT_NOT_DATE ? traits : traits | DT_NEEDS_DATE_FORMAT;
}

dt_traits dt_examine_date(dt_slice text, dt_traits known, bool takes_any_spelling, bool is_declared,
                          const dt_read_settings *settings, dt_moment *moment) {
    if (text.size > LONGEST_DATE) return DT_NOT_DATE;
    dt_traits traits = read_moment(text, known, takes_any_spelling, is_declared, settings, moment);
    if (traits == DT_NOT_DATE) return traits;
    if (traits & DT_LACKS_DAY) return known & DT_HAS_DAY ? DT_NOT_DATE : traits;
    if (known & DT_LACKS_DAY) return DT_NOT_DATE;
    for (unsigned style = DT_STYLE_FIRST; style <= DT_STYLE_SECOND; style++) {
        if (!(traits & (dt_traits)DT_NOT_DAY_FIRST << style) && !dt_is_well_within_nanos(moment->micros[style]) &&
            !dt_moment_ticks(moment, style, DT_TIMESTAMP_NS, settings->zone, &(int64_t){0}))
            traits |= DT_BEYOND_NANOS;
    }
    return traits | DT_HAS_DAY | (moment->nanos ? DT_HAS_NANOS : 0);
}

bool dt_moment_ticks(const dt_moment *moment, unsigned style, dt_type type, dt_zone *zone, int64_t *ticks) {
    dt_instant instant = {moment->micros[style], moment->nanos};
    if (type == DT_DATE) return dt_datetime_convert(instant.micros, DT_TIMESTAMP, type, ticks) == DT_TIMESTAMP_EXACT;
    if (zone && type != DT_TIME && !moment->has_offset && !dt_zone_to_utc(zone, &instant.micros)) return false;
    return dt_instant_ticks(instant, type, ticks);
}
