/* value.h: what one value could be, and what a column of values is.
 *
 * A value has traits. A column's are the union of its values', so they do not depend on the order of rows or files,
 * and its type can only widen. Numbers and dates come in two styles: a decimal point or comma, and the day or the
 * month first. A value is read in both, until some value of its column rules one out. */
#ifndef DT_FORMAT_VALUE_H
#define DT_FORMAT_VALUE_H

#include "format/settings.h"

typedef uint32_t dt_traits;
enum {
    /* Of each pair, the second is the first shifted by one, for the other style. */
    DT_NOT_POINT_NUMBER = 1 << 0,
    DT_NOT_COMMA_NUMBER = 1 << 1,
    DT_FLOAT_WITH_POINT = 1 << 2,
    DT_FLOAT_WITH_COMMA = 1 << 3,
    DT_NOT_DAY_FIRST = 1 << 4,
    DT_NOT_MONTH_FIRST = 1 << 5,
    DT_NOT_BOOL = 1 << 6,
    DT_HAS_VALUE = 1 << 7,
    DT_HAS_BLANK = 1 << 8, /* Empty or only spaces: text, unless the other values are not. */
    DT_HAS_DIGITS = 1 << 9,
    DT_HAS_POINT = 1 << 10,
    DT_HAS_COMMA = 1 << 11,
    DT_HAS_SPACES = 1 << 12, /* Between thousands, but so have telephone numbers. */
    DT_HAS_HUGE_INTEGER = 1 << 13,
    DT_HAS_TIME = 1 << 14,
    DT_ORDER_MATTERS = 1 << 15, /* The two styles give two dates. */
    DT_HAS_NESTED = 1 << 16,
    DT_LOSES_DIGITS = 1 << 17,       /* As a float64. */
    DT_HAS_SURE_THOUSANDS = 1 << 18, /* As in 1.234,5 and 1.234.567, whose points cannot be decimal marks. */

    DT_NOT_NUMBER = DT_NOT_POINT_NUMBER | DT_NOT_COMMA_NUMBER,
    DT_NOT_DATE = DT_NOT_DAY_FIRST | DT_NOT_MONTH_FIRST,
    DT_ONLY_TEXT = DT_NOT_NUMBER | DT_NOT_DATE | DT_NOT_BOOL
};

typedef enum dt_style {
    DT_STYLE_FIRST,  /* A decimal point; the day first. */
    DT_STYLE_SECOND, /* A decimal comma; the month first. */
    DT_STYLE_EITHER, /* Every value reads the same in both. */
    DT_STYLE_UNCLEAR /* The values allow both, and it matters. */
} dt_style;

typedef struct dt_reading {
    dt_type type;
    dt_style style;
} dt_reading;

typedef enum dt_field_syntax {
    DT_SYNTAX_PLAIN,
    DT_SYNTAX_JSON_BARE,
    DT_SYNTAX_JSON_STRING,
    DT_SYNTAX_MARKED_TEXT
} dt_field_syntax;

typedef struct dt_examined {
    dt_traits traits;
    bool truth;
    uint64_t numbers[2]; /* By style: an int64, or a float64 if the traits say so. */
    int64_t micros[2];
} dt_examined;

dt_slice dt_trim(dt_slice text);

/* Tries only what `known`, the column's traits, leaves open. With a `declared` type it also takes what inference
 * leaves as text because it would change, such as leading zeros. */
dt_examined dt_examine(dt_slice text, dt_field_syntax syntax, dt_traits known, dt_type declared,
                       const dt_read_settings *settings);
/* The value as a word. False if it does not fit. */
bool dt_value_word(const dt_examined *value, dt_reading reading, uint64_t *word);

/* `mark` is the decimal mark that other columns show the file to have, or 0. An inferred column that is
 * DT_STYLE_UNCLEAR is text for now, but more values could decide otherwise. */
dt_reading dt_decide(dt_traits traits, dt_type declared, char mark);

#endif
