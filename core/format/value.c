/* value.c: the spellings of numbers, dates and booleans. This defines them; convert.c takes short cuts for the common
 * ones. Unusual spellings are rewritten in the standard one, which base/ then parses. */
#include "format/value.h"

#include "base/datetime.h"
#include "base/number.h"
#include "base/utf8.h"

enum { LONGEST_NUMBER = 400, LONGEST_DATE = 64, TELEPHONE_DIGITS = 7 };

#define LARGEST_EXACT_INTEGER (INT64_C(1) << 53)

typedef struct cursor {
    const char *at, *end;
} cursor;

static bool accept(cursor *c, const char *text) {
    size_t size = strlen(text);
    if ((size_t)(c->end - c->at) < size || !dt_ascii_equal_ignoring_case(c->at, size, text, size)) return false;
    c->at += size;
    return true;
}

static bool sees(const cursor *c, char byte) { return c->at < c->end && *c->at == byte; }

static size_t digits_ahead(cursor c) {
    size_t count = 0;
    while (c.at + count < c.end && dt_ascii_is_digit(c.at[count])) count++;
    return count;
}

static bool is_word(dt_slice text, const char *word) {
    return dt_ascii_equal_ignoring_case(text.data, text.size, word, strlen(word));
}

dt_slice dt_trim(dt_slice text) {
    for (; text.size > 0 && (*text.data == ' ' || *text.data == '\t'); text.size--) text.data++;
    while (text.size > 0 && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t')) text.size--;
    return text;
}

/* ---- Numbers ---- */

typedef struct plain_number {
    char text[LONGEST_NUMBER];
    size_t size;
} plain_number;

static size_t copy_digits(cursor *c, plain_number *plain) {
    size_t count = digits_ahead(*c);
    memcpy(plain->text + plain->size, c->at, count);
    plain->size += count;
    c->at += count;
    return count;
}

/* Takes the groups of three digits that follow a first group, and returns how many. */
static size_t copy_groups(cursor *c, dt_style style, plain_number *plain, dt_traits *traits) {
    const char *const separators[] = {style == DT_STYLE_FIRST ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    size_t groups = 0;
    for (size_t i = 0; i < DT_COUNT_OF(separators) && groups == 0; i++) {
        for (cursor next = *c; accept(&next, separators[i]) && digits_ahead(next) == 3; *c = next, groups++) {
            copy_digits(&next, plain);
            if (i == 0) *traits |= style == DT_STYLE_FIRST ? DT_HAS_COMMA : DT_HAS_POINT;
            if (i == 1) *traits |= DT_HAS_SPACES;
        }
    }
    return groups;
}

static dt_traits read_integer(const plain_number *plain, bool is_declared, uint64_t *word) {
    int64_t integer;
    double real;
    if (dt_parse_int64(plain->text, plain->size, &integer) == DT_NUMBER_OK) {
        *word = (uint64_t)integer;
        return integer > LARGEST_EXACT_INTEGER || integer < -LARGEST_EXACT_INTEGER ? DT_HAS_HUGE_INTEGER : 0;
    }
    if (!is_declared || !dt_parse_float64(plain->text, plain->size, &real)) return DT_NOT_POINT_NUMBER;
    *word = dt_float_bits(real);
    return DT_FLOAT_WITH_POINT;
}

/* Whatever the style, the traits that come in pairs are given as the first style's. */
static dt_traits read_number(dt_slice text, dt_style style, bool is_declared, uint64_t *word) {
    cursor c = {text.data, text.data + text.size};
    plain_number plain;
    plain.size = 0;
    dt_traits traits = DT_HAS_DIGITS;
    bool has_plus = sees(&c, '+');
    c.at += has_plus;
    if (!has_plus && (accept(&c, "-") || accept(&c, "\u2212"))) plain.text[plain.size++] = '-';
    bool starts_with_zero = sees(&c, '0');
    size_t digits = copy_digits(&c, &plain);
    if (starts_with_zero && digits > 1 && !is_declared) return DT_NOT_POINT_NUMBER;
    size_t groups = digits - 1 < 3 && !starts_with_zero && c.at < c.end ? copy_groups(&c, style, &plain, &traits) : 0;
    if ((traits & (DT_HAS_POINT | DT_HAS_COMMA)) && (groups > 1 || c.at < c.end)) traits |= DT_HAS_SURE_THOUSANDS;
    if (c.at == c.end) {
        bool is_telephone = has_plus && plain.size >= TELEPHONE_DIGITS;
        bool is_ip_address = groups == 3 && (traits & DT_HAS_POINT);
        if (!is_declared && (is_telephone || is_ip_address)) return DT_NOT_POINT_NUMBER;
        return traits | read_integer(&plain, is_declared, word);
    }
    if (sees(&c, style == DT_STYLE_FIRST ? '.' : ',')) {
        traits |= style == DT_STYLE_FIRST ? DT_HAS_POINT : DT_HAS_COMMA;
        plain.text[plain.size++] = '.';
        c.at++;
        digits += copy_digits(&c, &plain);
    }
    if (sees(&c, '.')) return DT_NOT_POINT_NUMBER;
    memcpy(plain.text + plain.size, c.at, (size_t)(c.end - c.at)); /* An exponent, NaN or infinity, if anything. */
    double real;
    dt_float_result parsed = dt_parse_float64_with_mark(plain.text, plain.size + (size_t)(c.end - c.at), '.', &real);
    if (parsed == DT_FLOAT_INVALID || sees(&c, '-') || sees(&c, '+')) return DT_NOT_POINT_NUMBER;
    if (parsed == DT_FLOAT_LOST_DIGITS) traits |= DT_LOSES_DIGITS;
    if (digits > 0 && real - real != 0) return DT_NOT_POINT_NUMBER; /* Beyond the largest float. */
    *word = dt_float_bits(real);
    return DT_FLOAT_WITH_POINT | (digits > 0 ? traits : 0);
}

static void examine_number(dt_examined *value, dt_slice text, dt_traits known, bool is_declared) {
    const dt_traits paired = DT_NOT_POINT_NUMBER | DT_FLOAT_WITH_POINT;
    for (dt_style style = DT_STYLE_FIRST; style <= DT_STYLE_SECOND; style++) {
        dt_traits traits = DT_NOT_POINT_NUMBER;
        if (!(known & DT_NOT_POINT_NUMBER << style))
            traits = read_number(text, style, is_declared, &value->numbers[style]);
        value->traits |= (traits & paired) << style | (traits & ~paired);
    }
}

/* ---- Dates ---- */

typedef struct date_part {
    int32_t number;
    size_t digits; /* 0 for a month's name. */
} date_part;

static bool read_date_part(cursor *c, date_part *part) {
    static const char months[12][10] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    *part = (date_part){.digits = digits_ahead(*c)};
    if (part->digits > 4) return false;
    for (size_t i = 0; i < part->digits; i++) part->number = part->number * 10 + (*c->at++ - '0');
    if (part->digits > 0) return part->digits != 3;
    const char *name = c->at;
    while (c->at < c->end && dt_ascii_is_letter(*c->at)) c->at++;
    size_t size = (size_t)(c->at - name);
    while (size >= 3 && size < sizeof months[0] && part->number < 12) {
        if (dt_ascii_equal_ignoring_case(name, size, months[part->number++], size)) return true;
    }
    return false;
}

/* "8:05 pm" and the like, as microseconds after the midnight of UTC. */
static dt_timestamp_result read_time(cursor c, int64_t *micros) {
    char iso[LONGEST_DATE + 16] = "1970-01-01 ";
    size_t size = strlen(iso);
    date_part hour;
    if (!(accept(&c, ", ") || accept(&c, " ") || accept(&c, "T")) || !read_date_part(&c, &hour) ||
        hour.digits - 1 > 1) {
        return DT_TIMESTAMP_INVALID;
    }
    dt_slice rest = {c.at, (size_t)(c.end - c.at)}, half = {c.end - 2, 2};
    if (rest.size > 2 && (is_word(half, "am") || is_word(half, "pm"))) {
        if (hour.number < 1 || hour.number > 12) return DT_TIMESTAMP_INVALID;
        hour.number = hour.number % 12 + 12 * is_word(half, "pm");
        rest = dt_trim((dt_slice){rest.data, rest.size - 2});
    }
    iso[size++] = (char)('0' + hour.number / 10);
    iso[size++] = (char)('0' + hour.number % 10);
    memcpy(iso + size, rest.data, rest.size);
    return dt_parse_timestamp(iso, size + rest.size, micros);
}

static bool make_moment(date_part year, date_part month, date_part day, int64_t time, int64_t *micros) {
    /* Far from our time, such a spelling is more likely a code or a version. */
    bool is_plausible = (year.number >= 1700 && year.number < 2200) || (month.digits != 1 && day.digits == 2);
    if (year.digits != 4 || month.digits > 2 || day.digits - 1 > 1 || !is_plausible) return false;
    if (month.number < 1 || month.number > 12 || day.number < 1) return false;
    if (day.number > dt_days_in_month(year.number, month.number)) return false;
    *micros = dt_days_from_civil(year.number, month.number, day.number) * DT_MICROS_PER_DAY + time;
    return true;
}

static dt_traits read_loose_date(dt_slice text, bool is_declared, int64_t micros[2]) {
    cursor c = {text.data, text.data + text.size};
    date_part first, second, third;
    if (!read_date_part(&c, &first) || c.at == c.end || !memchr("/.- ", *c.at, 4)) return DT_NOT_DATE;
    char separator = *c.at++;
    if (!read_date_part(&c, &second)) return DT_NOT_DATE;
    bool has_name = first.digits == 0 || second.digits == 0;
    if (separator == ' ') accept(&c, ",");
    if (!sees(&c, separator) || (separator == ' ' && !has_name)) return DT_NOT_DATE;
    c.at++;
    if (!read_date_part(&c, &third)) return DT_NOT_DATE;
    int64_t time = 0;
    dt_traits traits = c.at < c.end ? DT_HAS_TIME : 0;
    dt_timestamp_result result = traits ? read_time(c, &time) : DT_TIMESTAMP_EXACT;
    if (result == DT_TIMESTAMP_INVALID || (result == DT_TIMESTAMP_TRUNCATED && !is_declared)) return DT_NOT_DATE;
    if (first.digits == 4 || has_name) {
        bool valid = make_moment(first, second, third, time, micros) ||
                     make_moment(third, second, first, time, micros) || make_moment(third, first, second, time, micros);
        micros[1] = micros[0];
        return valid ? traits : DT_NOT_DATE;
    }
    if (!make_moment(third, second, first, time, &micros[0])) traits |= DT_NOT_DAY_FIRST;
    if (!make_moment(third, first, second, time, &micros[1])) traits |= DT_NOT_MONTH_FIRST;
    return traits | (first.number != second.number ? DT_ORDER_MATTERS : 0);
}

static dt_traits read_date(dt_slice text, dt_field_syntax syntax, bool is_declared, const dt_read_settings *settings,
                           int64_t micros[2]) {
    dt_slice pattern = settings->date_format;
    if (text.size > LONGEST_DATE) return DT_NOT_DATE;
    if (pattern.size > 0 && dt_strptime(pattern.data, pattern.size, text.data, text.size, micros)) {
        micros[1] = micros[0];
        return settings->date_format_has_time ? DT_HAS_TIME : 0;
    }
    bool looks_iso = text.size >= 10 && text.data[4] == '-' && text.data[7] == '-';
    if (looks_iso || is_declared) {
        dt_timestamp_result result = dt_parse_timestamp(text.data, text.size, micros);
        micros[1] = micros[0];
        if (result == DT_TIMESTAMP_EXACT || (result && is_declared))
            return memchr(text.data, ':', text.size) ? DT_HAS_TIME : 0;
    }
    if (pattern.size > 0 || syntax != DT_SYNTAX_PLAIN) return DT_NOT_DATE;
    return read_loose_date(text, is_declared, micros);
}

/* ---- Values ---- */

/* What JSON's own types rule out. A string is not a number, except those that JSON has no numbers for. */
static dt_traits ruled_out_by_json(dt_slice text, dt_field_syntax syntax) {
    if (syntax == DT_SYNTAX_JSON_BARE) return DT_NOT_DATE | DT_NOT_COMMA_NUMBER;
    bool is_float = dt_slice_is(text, "NaN") || dt_slice_is(text, "Infinity") || dt_slice_is(text, "-Infinity");
    return DT_NOT_BOOL | (is_float ? DT_NOT_COMMA_NUMBER : DT_NOT_NUMBER);
}

dt_examined dt_examine(dt_slice text, dt_field_syntax syntax, dt_traits known, dt_type declared,
                       const dt_read_settings *settings) {
    dt_examined value = {.traits = DT_HAS_VALUE};
    if (syntax == DT_SYNTAX_JSON_BARE && (*text.data == '{' || *text.data == '[')) {
        value.traits |= DT_HAS_NESTED | DT_ONLY_TEXT;
        return value;
    }
    if (declared && syntax != DT_SYNTAX_JSON_BARE) syntax = DT_SYNTAX_PLAIN;
    if (syntax == DT_SYNTAX_MARKED_TEXT) return (dt_examined){.traits = DT_HAS_VALUE | DT_ONLY_TEXT};
    if (syntax == DT_SYNTAX_PLAIN && text.size < LONGEST_NUMBER) {
        text = dt_trim(text);
        if (text.size == 0) return (dt_examined){.traits = DT_HAS_BLANK};
        if (settings->decimal) known |= settings->decimal == '.' ? DT_NOT_COMMA_NUMBER : DT_NOT_POINT_NUMBER;
    } else if (text.size < LONGEST_NUMBER) {
        known |= ruled_out_by_json(text, syntax) & (declared ? DT_NOT_COMMA_NUMBER : DT_ONLY_TEXT);
    } else {
        known |= DT_ONLY_TEXT;
    }
    value.traits |= known & DT_ONLY_TEXT;
    if (!(known & DT_NOT_BOOL)) {
        bool is_letter = declared && text.size == 1;
        value.truth = is_word(text, "true") || (declared && is_word(text, "yes")) ||
                      (is_letter && memchr("1tTyY", *text.data, 5));
        bool is_false = is_word(text, "false") || (declared && is_word(text, "no")) ||
                        (is_letter && memchr("0fFnN", *text.data, 5));
        if (!value.truth && !is_false) value.traits |= DT_NOT_BOOL;
    }
    examine_number(&value, text, known, declared != DT_NULL);
    if ((known & DT_NOT_DATE) != DT_NOT_DATE)
        value.traits |= read_date(text, syntax, declared != DT_NULL, settings, value.micros);
    return value;
}

bool dt_value_word(const dt_examined *value, dt_reading reading, uint64_t *word) {
    unsigned style = reading.style == DT_STYLE_SECOND;
    if (reading.type == DT_BOOL) {
        *word = value->truth;
        return !(value->traits & DT_NOT_BOOL);
    }
    if (dt_type_is_number(reading.type)) {
        bool is_float = value->traits & DT_FLOAT_WITH_POINT << style;
        *word = value->numbers[style];
        if (reading.type == DT_FLOAT64 && !is_float) *word = dt_float_bits((double)(int64_t)*word);
        if (reading.type == DT_INT64 && is_float) { /* Only a declared column gets here, and takes 12.0. */
            double real = dt_float_from_bits(*word);
            if (!(real < LARGEST_EXACT_INTEGER && real > -LARGEST_EXACT_INTEGER) || real != (double)(int64_t)real ||
                (value->traits & DT_LOSES_DIGITS))
                return false;
            *word = (uint64_t)(int64_t)real;
        }
        return !(value->traits & DT_NOT_POINT_NUMBER << style);
    }
    int64_t micros = value->micros[style];
    *word = (uint64_t)(reading.type == DT_DATE ? dt_timestamp_days(micros) : micros);
    if (reading.type == DT_DATE && dt_timestamp_time_of_day(micros) != 0) return false;
    return !(value->traits & DT_NOT_DAY_FIRST << style);
}

/* ---- Columns ---- */

static dt_style number_style(dt_traits traits, char mark) {
    if (traits & DT_NOT_NUMBER) return traits & DT_NOT_POINT_NUMBER ? DT_STYLE_SECOND : DT_STYLE_FIRST;
    if (!(traits & (DT_HAS_POINT | DT_HAS_COMMA))) return DT_STYLE_EITHER;
    if (mark) return mark == ',' ? DT_STYLE_SECOND : DT_STYLE_FIRST;
    return traits & DT_HAS_COMMA ? DT_STYLE_UNCLEAR : DT_STYLE_FIRST;
}

static dt_style date_style(dt_traits traits) {
    if (traits & DT_NOT_DATE) return traits & DT_NOT_DAY_FIRST ? DT_STYLE_SECOND : DT_STYLE_FIRST;
    return traits & DT_ORDER_MATTERS ? DT_STYLE_UNCLEAR : DT_STYLE_EITHER;
}

static dt_reading infer_number(dt_traits traits, char mark) {
    dt_style style = number_style(traits, mark);
    bool is_float = traits & DT_FLOAT_WITH_POINT << (style == DT_STYLE_SECOND);
    if (style == DT_STYLE_UNCLEAR || !(traits & DT_HAS_DIGITS) || (!is_float && (traits & DT_HAS_SPACES))) {
        return (dt_reading){DT_TEXT, DT_STYLE_UNCLEAR};
    }
    if (is_float && (traits & DT_HAS_HUGE_INTEGER)) return (dt_reading){DT_TEXT, DT_STYLE_EITHER};
    return (dt_reading){is_float ? DT_FLOAT64 : DT_INT64, style};
}

dt_reading dt_decide(dt_traits traits, dt_type declared, char mark) {
    if (declared == DT_INT64 && !mark) mark = '.';
    if (dt_type_is_number(declared)) return (dt_reading){declared, number_style(traits, mark)};
    if (declared == DT_DATE || declared == DT_TIMESTAMP) return (dt_reading){declared, date_style(traits)};
    if (declared) return (dt_reading){declared, DT_STYLE_EITHER};
    if (traits & DT_HAS_NESTED) return (dt_reading){DT_JSON, DT_STYLE_EITHER};
    if (!(traits & DT_HAS_VALUE)) {
        return traits & DT_HAS_BLANK ? (dt_reading){DT_TEXT, DT_STYLE_UNCLEAR} : (dt_reading){DT_NULL, DT_STYLE_EITHER};
    }
    if (!(traits & DT_NOT_BOOL)) return (dt_reading){DT_BOOL, DT_STYLE_EITHER};
    if ((traits & DT_NOT_DATE) != DT_NOT_DATE) { /* Before numbers, for a date_format such as %Y%m%d. */
        dt_style style = date_style(traits);
        return (dt_reading){style == DT_STYLE_UNCLEAR ? DT_TEXT : traits & DT_HAS_TIME ? DT_TIMESTAMP : DT_DATE, style};
    }
    if ((traits & DT_NOT_NUMBER) != DT_NOT_NUMBER) return infer_number(traits, mark);
    return (dt_reading){DT_TEXT, DT_STYLE_EITHER};
}
