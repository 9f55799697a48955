/* value.h: what one value could be, and what a column of values is.
 *
 * A value has traits. A column's are the union of its values', so they do not depend on the order of rows or files.
 * Numbers and dates come in two styles: a decimal point or comma, and the day or the month first. A value is read in
 * both, until some value of its column rules one out. */
#ifndef DT_FORMAT_TEXT_VALUE_H
#define DT_FORMAT_TEXT_VALUE_H

#include "column/decimal.h"
#include "column/interval.h"
#include "format/text/settings.h"

typedef uint64_t dt_traits;
enum {
    /* Of each pair, the second is the first shifted by one, for the other style. */
    DT_NOT_POINT_NUMBER = 1 << 0,
    DT_NOT_COMMA_NUMBER = 1 << 1,
    DT_FLOAT_WITH_POINT = 1 << 2, /* It is not spelled as an integer. */
    DT_FLOAT_WITH_COMMA = 1 << 3,
    DT_NOT_DAY_FIRST = 1 << 4,
    DT_NOT_MONTH_FIRST = 1 << 5,
    DT_NOT_BOOL = 1 << 6,
    DT_HAS_VALUE = 1 << 7,
    DT_HAS_MISSING = 1 << 8,     /* Blank, or a mark such as NA: text, unless the other values are not. */
    DT_HAS_SURE_NUMBER = 1 << 9, /* Unlike "Inf" and "(212)", which are numbers only among others. */
    DT_HAS_POINT = 1 << 10,
    DT_HAS_COMMA = 1 << 11,
    DT_HAS_SPACES = 1 << 12,         /* Between thousands; telephone numbers have such spaces too. */
    DT_HAS_SURE_THOUSANDS = 1 << 13, /* As in 1.234,5 and 1.234.567, whose points cannot be decimal marks. */
    DT_HAS_HUGE_INTEGER = 1 << 14,
    DT_LOSES_DIGITS = 1 << 15,    /* As a float64. */
    DT_HAS_BARE_NUMBER = 1 << 16, /* One with no unit, other than zero. */
    DT_HAS_PERCENT = 1 << 17,
    DT_HAS_POINT_CURRENCY = 1 << 18, /* A sign that goes with a decimal point, such as $. */
    DT_HAS_TIME = 1 << 19,
    DT_ORDER_MATTERS = 1 << 20, /* The two styles give two dates. */
    DT_NOT_YEAR_FIRST = 1 << 21,
    DT_HAS_SHORT_YEAR = 1 << 22,    /* Of two digits, in a date of numbers alone. */
    DT_NEEDS_DATE_FORMAT = 1 << 23, /* It looks like a date, but is read as one only by a pattern that fits it. */
    DT_HAS_NESTED = 1 << 24,
    DT_HAS_FORMULA = 1 << 25, /* ="0012", inside quotes of its own. */
    DT_HAS_QUOTED = 1 << 26,  /* In quotes that may be there to mark text. */
    DT_HAS_UNQUOTED = 1 << 27,
    DT_SORTS_UNLIKE_TEXT = 1 << 28,
    DT_MAY_BE_LIST = 1 << 29,           /* Its comma is in quotes. */
    DT_MARK_AMONG_SEMICOLONS = 1 << 30, /* Its point or comma is in a file where decimal commas are usual. */

    DT_NOT_NUMBER = DT_NOT_POINT_NUMBER | DT_NOT_COMMA_NUMBER,
    DT_NOT_DATE = DT_NOT_DAY_FIRST | DT_NOT_MONTH_FIRST,
    DT_ONLY_TEXT = DT_NOT_NUMBER | DT_NOT_DATE | DT_NOT_BOOL
};

/* Its point is in a file where decimal points are usual. An enum has no room for this bit. */
#define DT_POINT_AMONG_COMMAS (UINT64_C(1) << 31)

/* The next bits hold tags: a number beside its complement, so that a union shows whether all values had the same. */
typedef enum dt_tag { DT_TAG_UNIT = 32, DT_TAG_DIGIT_COUNT = 48 } dt_tag;

static inline unsigned dt_tag_bits(dt_tag tag) { return tag == DT_TAG_UNIT ? 8 : 6; }
static inline dt_traits dt_tag_mask(dt_tag tag) { return (UINT64_C(1) << dt_tag_bits(tag)) - 1; }
static inline dt_traits dt_tagged(dt_tag tag, uint8_t byte) {
    dt_traits number = byte & dt_tag_mask(tag);
    return (number << dt_tag_bits(tag) | (number ^ dt_tag_mask(tag))) << tag;
}
static inline bool dt_has_tag(dt_traits traits, dt_tag tag) {
    return (traits | traits >> dt_tag_bits(tag)) >> tag & dt_tag_mask(tag);
}
static inline bool dt_tags_differ(dt_traits traits, dt_tag tag) {
    return (traits & traits >> dt_tag_bits(tag)) >> tag & dt_tag_mask(tag);
}

/* A time of day counts as a date, of a kind that does not mix with the others. */
#define DT_HAS_DAY (UINT64_C(1) << 60)
#define DT_LACKS_DAY (UINT64_C(1) << 61)
#define DT_HAS_NANOS (UINT64_C(1) << 62)
#define DT_BEYOND_NANOS (UINT64_C(1) << 63) /* It is outside the range of a timestamp_ns. */

static inline bool dt_is_only_text(dt_traits traits) { return (traits & DT_ONLY_TEXT) == DT_ONLY_TEXT; }
static inline bool dt_sorts_unlike_text(dt_traits traits) {
    return (traits & DT_SORTS_UNLIKE_TEXT) || dt_tags_differ(traits, DT_TAG_DIGIT_COUNT);
}

enum { DT_FLOAT_DIGITS = 15 }; /* A float64 holds any number of this many digits. */

/* What decides between the decimals and float64. As with traits, a column's are the union of its values'. */
typedef struct dt_digits {
    uint8_t whole, places; /* The most on each side of the mark. */
    bool has_any;
    bool is_uneven;    /* Some have fewer places. */
    bool is_long;      /* A fraction has more than DT_FLOAT_DIGITS significant digits. */
    bool has_exponent; /* Or is not finite. */
} dt_digits;

static inline dt_digits dt_digits_union(dt_digits a, dt_digits b) {
    return (dt_digits){
        DT_MAX(a.whole, b.whole), DT_MAX(a.places, b.places),
        a.has_any || b.has_any,   a.is_uneven || b.is_uneven || (a.has_any && b.has_any && a.places != b.places),
        a.is_long || b.is_long,   a.has_exponent || b.has_exponent};
}

/* Whether they look like printed floats, or are more than a decimal holds. */
static inline bool dt_are_floats(dt_digits digits) {
    return digits.has_exponent || (digits.is_long && digits.is_uneven) ||
           digits.whole + digits.places > DT_MAX_DECIMAL_DIGITS;
}

typedef enum dt_style {
    DT_STYLE_FIRST,  /* A decimal point; the day first. */
    DT_STYLE_SECOND, /* A decimal comma; the month first. */
    DT_STYLE_EITHER  /* Every value reads the same in both. */
} dt_style;

/* Why the values so far do not settle a column's type. Unless that is declared, the column is text meanwhile. */
typedef enum dt_doubt {
    DT_DOUBT_NONE,
    DT_DOUBT_NO_VALUES,
    DT_DOUBT_QUOTES,
    DT_DOUBT_DAY_OR_MONTH, /* From here on, the values have two readings. */
    DT_DOUBT_DAY_OR_YEAR,
    DT_DOUBT_DATE_FORMAT,
    DT_DOUBT_NANOS_OR_RANGE,
    DT_DOUBT_POINT,
    DT_DOUBT_COMMA,
    DT_DOUBT_LIST,
    DT_DOUBT_SPACES,
    DT_DOUBT_SIGNS,
    DT_DOUBT_UNITS,
    DT_DOUBT_COUNT
} dt_doubt;

static inline bool dt_is_ambiguity(dt_doubt doubt) { return doubt >= DT_DOUBT_DAY_OR_MONTH; }
static inline bool dt_is_doubt_of_dates(dt_doubt doubt) { return dt_is_ambiguity(doubt) && doubt < DT_DOUBT_POINT; }

typedef struct dt_reading {
    dt_type type;
    dt_style style;
    dt_doubt doubt;
} dt_reading;

/* Which of a pair, by style, the reading uses. */
static inline unsigned dt_side_of(dt_reading reading) { return reading.style == DT_STYLE_SECOND; }

typedef enum dt_field_syntax {
    DT_SYNTAX_PLAIN,
    DT_SYNTAX_QUOTED_FOR_CAUSE, /* For a space or a comma in it, by a writer that quotes little else. */
    DT_SYNTAX_QUOTED,           /* Its quotes may be there to mark text. */
    DT_SYNTAX_MARKED_TEXT,      /* Its quotes do mark text. */
    DT_SYNTAX_JSON_BARE,
    DT_SYNTAX_JSON_STRING
} dt_field_syntax;

typedef struct dt_number {
    uint64_t word;   /* An int64, or a float64 if the traits say so. */
    dt_int128 exact; /* With `is_exact`, the number times ten to the `scale`. */
    uint8_t scale;
    bool is_exact;
    dt_digits digits;
} dt_number;

typedef struct dt_moment {
    int64_t micros[2]; /* By style. In UTC if it has an offset, and otherwise as written. */
    int32_t nanos;
    bool has_offset;
} dt_moment;

typedef struct dt_examined {
    dt_traits traits;
    bool truth;
    dt_number numbers[2]; /* By style. */
    dt_moment moment;
    dt_interval interval;
} dt_examined;

/* ---- value.c ---- */

dt_slice dt_trim(dt_slice text);
bool dt_is_missing_mark(dt_slice text);
static inline bool dt_starts_like_iso_date(dt_slice text) {
    return text.size >= 10 && text.data[4] == '-' && text.data[7] == '-';
}

/* ="0012", as it lies between the quotes of a field, which double its own. */
bool dt_is_text_formula(dt_slice text);

/* Tries only what `known`, the column's traits, leaves open. With a `declared` type it also takes what inference
 * leaves as text because it would change, such as leading zeros. */
dt_examined dt_examine(dt_slice text, dt_field_syntax syntax, dt_traits known, dt_type declared,
                       const dt_read_settings *settings);

typedef enum dt_word_result { DT_WORD_VALUE, DT_WORD_NULL, DT_WORD_REFUSED } dt_word_result;
/* The value in a column that is not of a text type: the digits of a decimal, or else a word in `low`, with the months
 * of an interval in `high`. */
dt_word_result dt_value_word(const dt_examined *value, dt_reading reading, dt_zone *zone, dt_int128 *word);
/* Puts that in a slot. False when there is no memory. */
static inline bool dt_store_word(dt_vector *vector, uint32_t slot, dt_int128 word) {
    if (vector->type != DT_INTERVAL) return dt_vector_set_digits(vector, slot, word);
    dt_vector_set_interval(vector, slot, (dt_interval){(int32_t)word.high, (int64_t)word.low});
    return true;
}
/* Whether the float64 in `word` would be written as the number that was read. */
bool dt_float_spells(uint64_t word, const dt_number *number);

/* ---- value_number.c and value_date.c, for dt_examine. The text is trimmed, and no longer than this. ---- */

enum { DT_LONGEST_VALUE = 400 };

/* Both give the traits that they find, and fill in the styles that those allow. */
dt_traits dt_examine_number(dt_slice text, dt_traits known, bool is_declared, dt_number numbers[2]);
dt_traits dt_examine_date(dt_slice text, dt_traits known, bool takes_any_spelling, bool is_declared,
                          const dt_read_settings *settings, dt_moment *moment);
/* As a value of a type of dates or times. False when that has none that equals it. `zone` may be NULL. */
bool dt_moment_ticks(const dt_moment *moment, unsigned style, dt_type type, dt_zone *zone, int64_t *ticks);

/* ---- value_column.c ---- */

/* What is known of a file besides the values of one column. */
typedef struct dt_conventions {
    char mark;     /* The decimal mark that other columns prove, or 0. */
    bool is_given; /* By the option, so that no mark is in doubt. */
    /* The job can neither see all values nor start over, so no number of places is sure to be enough. */
    bool is_partly_seen;
} dt_conventions;

/* What the delimiter of its file adds to a value's traits. */
dt_traits dt_traits_among(char delimiter, dt_field_syntax syntax, dt_traits traits);
dt_reading dt_decide(dt_traits traits, const dt_digits digits[2], dt_type declared, dt_conventions conventions);
/* The decimal mark that a column proves, or 0. */
char dt_proven_mark(dt_traits traits);

#endif
