/* value.c: one value as a missing mark, a boolean, a number or a date. With value_number.c and value_date.c this
 * defines the spellings; convert.c takes short cuts for the common ones. */
/* Optimise: rows */
#include "format/text/value.h"

#include "base/digits.h"
#include "base/utf8.h"

dt_slice dt_trim(dt_slice text) {
    for (; text.size > 0 && (*text.data == ' ' || *text.data == '\t'); text.size--) text.data++;
    while (text.size > 0 && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t')) text.size--;
    return text;
}

bool dt_is_missing_mark(dt_slice text) {
    static const char marks[][8] = {
        "na",   "n/a",  "n.a.",   "<na>",   "nat",               /* R, pandas and people */
        "null", "none", "nil",    "\\n",    "(null)",            /* Databases and programs */
        "#n/a", "#na",  "#null!",                                /* Spreadsheets */
        "-",    "--",   "\u2013", "\u2014", "?",      ".", "..", /* Statistical tables */
    };
    if (text.size == 0 || text.size >= sizeof marks[0] || dt_ascii_is_digit(text.data[text.size - 1]))
        return !text.size;
    char lower[sizeof marks[0]] = "";
    for (size_t i = 0; i < text.size; i++) lower[i] = dt_ascii_lower(text.data[i]);
    for (size_t i = 0; i < DT_COUNT_OF(marks); i++) {
        if (memcmp(lower, marks[i], sizeof lower) == 0) return lower[text.size - 1] != 0;
    }
    return false;
}

bool dt_is_text_formula(dt_slice text) {
    return text.size >= 5 && memcmp(text.data, "=\"\"", 3) == 0 &&
           memchr(text.data + 3, '"', text.size - 3) == text.data + text.size - 2;
}

static dt_traits examine_bool(dt_slice text, bool is_declared, bool *truth) {
    bool is_letter = is_declared && text.size == 1;
    *truth = dt_slice_is_in_any_case(text, "true") || (is_declared && dt_slice_is_in_any_case(text, "yes")) ||
             (is_letter && memchr("1tTyY", *text.data, 5));
    bool is_false = dt_slice_is_in_any_case(text, "false") || (is_declared && dt_slice_is_in_any_case(text, "no")) ||
                    (is_letter && memchr("0fFnN", *text.data, 5));
    return *truth || is_false ? 0 : DT_NOT_BOOL;
}

/* As Dovetail and Python write them. */
static bool is_non_finite(dt_slice text) {
    return dt_slice_is(text, "NaN") || dt_slice_is(text, "Infinity") || dt_slice_is(text, "-Infinity");
}

/* What JSON's own types rule out. A string is not a number, except those that JSON has no numbers for. */
static dt_traits ruled_out_by_json(dt_slice text, dt_field_syntax syntax) {
    if (syntax == DT_SYNTAX_JSON_BARE) return DT_NOT_DATE | DT_NOT_COMMA_NUMBER;
    return DT_NOT_BOOL | (is_non_finite(text) ? DT_NOT_COMMA_NUMBER : DT_NOT_NUMBER);
}

dt_examined dt_examine(dt_slice text, dt_field_syntax syntax, dt_traits known, dt_type declared,
                       const dt_read_settings *settings) {
    if (syntax == DT_SYNTAX_JSON_BARE && (*text.data == '{' || *text.data == '['))
        return (dt_examined){.traits = DT_HAS_VALUE | DT_HAS_NESTED | DT_ONLY_TEXT};
    if (declared && syntax != DT_SYNTAX_JSON_BARE) syntax = DT_SYNTAX_PLAIN;
    /* Lua holds its dates as text, and whoever computes with such a column means the dates. */
    if (syntax == DT_SYNTAX_MARKED_TEXT && dt_starts_like_iso_date(text)) syntax = DT_SYNTAX_QUOTED;
    if (syntax == DT_SYNTAX_MARKED_TEXT || text.size >= DT_LONGEST_VALUE)
        return (dt_examined){.traits = DT_HAS_VALUE | DT_ONLY_TEXT};
    bool is_json = syntax >= DT_SYNTAX_JSON_BARE;
    if (!is_json) text = dt_trim(text);
    if (dt_is_missing_mark(text)) return (dt_examined){.traits = DT_HAS_MISSING};
    if (syntax < DT_SYNTAX_QUOTED && !(known & (DT_HAS_QUOTED | DT_SORTS_UNLIKE_TEXT)) && dt_is_text_formula(text))
        return (dt_examined){.traits = DT_HAS_VALUE | DT_HAS_FORMULA | DT_ONLY_TEXT};

    dt_examined value = {.traits = syntax == DT_SYNTAX_QUOTED             ? DT_HAS_QUOTED
                                   : syntax == DT_SYNTAX_QUOTED_FOR_CAUSE ? 0
                                                                          : DT_HAS_UNQUOTED};
    if (is_non_finite(text) && syntax != DT_SYNTAX_JSON_STRING) value.traits |= DT_HAS_SURE_NUMBER;
    if (dt_slice_is_in_any_case(text, "nan") && (syntax != DT_SYNTAX_JSON_STRING || is_non_finite(text))) {
        /* A float among numbers, and among dates or booleans a missing value. */
        value.numbers[0] = (dt_number){dt_float_bits(__builtin_nan("")), .digits = {.has_exponent = true}};
        value.numbers[1] = value.numbers[0];
        value.traits |= DT_HAS_MISSING | DT_FLOAT_WITH_POINT | DT_FLOAT_WITH_COMMA;
        return value;
    }
    if (is_json) known |= ruled_out_by_json(text, syntax) & (declared ? DT_NOT_COMMA_NUMBER : DT_ONLY_TEXT);
    if (!is_json && settings->decimal) known |= settings->decimal == '.' ? DT_NOT_COMMA_NUMBER : DT_NOT_POINT_NUMBER;
    value.traits |= DT_HAS_VALUE | (known & DT_ONLY_TEXT);
    if (!(known & DT_NOT_BOOL)) value.traits |= examine_bool(text, declared != DT_NULL, &value.truth);
    if ((known & DT_NOT_NUMBER) != DT_NOT_NUMBER)
        value.traits |= dt_examine_number(text, known, declared != DT_NULL, value.numbers);
    if (declared == DT_INTERVAL) {
        value.traits |= dt_interval_parse(text, &value.interval) ? 0 : DT_NOT_DATE;
    } else if ((known & DT_NOT_DATE) != DT_NOT_DATE) {
        value.traits |= dt_examine_date(text, known, !is_json, declared != DT_NULL, settings, &value.moment);
    }
    return value;
}

/* As an int64 or a decimal, which takes 12.0 for 12 but rounds nothing. */
static bool exact_digits(const dt_number *number, dt_type type, dt_int128 *digits) {
    uint32_t scale = dt_decimal_scale(type), needed = number->digits.whole + scale;
    if (!number->is_exact) return false;
    if (scale >= number->scale && needed <= DT_MIN(dt_decimal_precision(type), (uint32_t)DT_MAX_WORD_DIGITS)) {
        *digits = dt_int128_of((int64_t)(number->exact.low * dt_powers_of_ten[scale - number->scale]));
        return true;
    }
    char room[DT_PACKED_MAX];
    dt_value value = dt_decimal_value(dt_decimal_type(DT_MAX_DECIMAL_DIGITS, number->scale), number->exact, room);
    return dt_decimal_from_value(&value, type, digits) == DT_DECIMAL_EXACT;
}

bool dt_float_spells(uint64_t word, const dt_number *number) {
    dt_type type = dt_decimal_type(DT_MAX_DECIMAL_DIGITS, number->scale);
    dt_int128 digits;
    return dt_decimal_from_value(&(dt_value){DT_FLOAT64, .word = word}, type, &digits) == DT_DECIMAL_EXACT &&
           dt_int128_compare(digits, number->exact) == 0;
}

static bool number_word(const dt_examined *value, dt_type type, unsigned style, dt_int128 *word) {
    const dt_number *number = &value->numbers[style];
    if (value->traits & (dt_traits)DT_NOT_POINT_NUMBER << style) return false;
    if (type != DT_FLOAT64) return exact_digits(number, type, word);
    bool is_float = value->traits & (dt_traits)DT_FLOAT_WITH_POINT << style;
    word->low = is_float ? number->word : dt_float_bits((double)(int64_t)number->word);
    return true;
}

static bool temporal_word(const dt_examined *value, dt_type type, unsigned style, dt_zone *zone, dt_int128 *word) {
    if (value->traits & (dt_traits)DT_NOT_DAY_FIRST << style) return false;
    *word = (dt_int128){(uint64_t)value->interval.micros, value->interval.months};
    return type == DT_INTERVAL || dt_moment_ticks(&value->moment, style, type, zone, (int64_t *)&word->low);
}

dt_word_result dt_value_word(const dt_examined *value, dt_reading reading, dt_zone *zone, dt_int128 *word) {
    bool is_nan = reading.type == DT_FLOAT64 && (value->traits & DT_FLOAT_WITH_POINT);
    if (!(value->traits & DT_HAS_VALUE) && !is_nan) return DT_WORD_NULL;
    unsigned style = dt_side_of(reading);
    *word = dt_int128_of(value->truth);
    bool fits = reading.type == DT_BOOL           ? !(value->traits & DT_NOT_BOOL)
                : dt_type_is_number(reading.type) ? number_word(value, reading.type, style, word)
                                                  : temporal_word(value, reading.type, style, zone, word);
    return fits ? DT_WORD_VALUE : DT_WORD_REFUSED;
}
