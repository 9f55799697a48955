/* write_fields.h: values as the fields of CSV or JSON. docs/writing.md has the rules.
 * Every function here may write up to DT_FIELD_SLACK bytes past the end that it gives. */
#ifndef DT_FORMAT_TEXT_WRITE_FIELDS_H
#define DT_FORMAT_TEXT_WRITE_FIELDS_H

#include "column/vector.h"
#include "format/text/settings.h"

#define DT_FIELD_SLACK 64
#define DT_LONGEST_WHOLE_FIELD (16 * DT_KIB) /* Of the texts that dt_put_fields takes. */

/* When a text of CSV is quoted, besides the usual cases: see quoting.h. */
typedef enum dt_care { DT_CARE_USUAL, DT_CARE_FOR_VALUE, DT_CARE_FOR_NAME, DT_CARE_ALWAYS } dt_care;

typedef struct dt_field_style {
    dt_care care; /* For the column at hand. */
    bool is_json;
    char delimiter;
    bool quotes_any_delimiter; /* Text is quoted also for the delimiters that a reader might guess. */
    bool guards_formulas, has_decimal_comma;
    uint32_t triples[1000]; /* The three digits of each number, as in base/digits.h. */
    bool *has_lines;        /* Set when a text with a line end is written. NULL if nobody asks. */
} dt_field_style;

void dt_field_style_init(dt_field_style *style, const dt_write_settings *settings, uint32_t column_count);

/* A field takes at most dt_field_bytes, and dt_field_growth more for each byte of a text. */
static inline size_t dt_field_bytes(dt_type type) {
    if (dt_type_is_text(type)) return 4;
    return dt_type_is_number(type) ? 44 : DT_SPELLING_MAX + 2;
}
static inline size_t dt_field_growth(const dt_field_style *style, dt_type type) {
    return style->is_json || type == DT_BYTES ? 6 : 2;
}

/* Appends `prefix` and then slot `first + i` of a flat vector at `ends[i]`, for `count` rows, and moves those ends.
 * The prefix has DT_TEXT_SLACK after it. */
void dt_put_fields(const dt_field_style *style, const dt_vector *vector, uint32_t first, uint32_t count,
                   dt_slice prefix, char **ends);

/* The steps of writing a text, for one that goes out in pieces. It is quoted if its outline or any piece says so. */
bool dt_outline_needs_quotes(const dt_field_style *style, dt_type type, dt_slice text);
bool dt_piece_needs_quotes(const dt_field_style *style, dt_slice piece);
char *dt_put_opening_quote(const dt_field_style *style, dt_slice text, char *out);
char *dt_put_piece(const dt_field_style *style, dt_type type, dt_slice piece, char *out);
static inline bool dt_is_json_string(dt_slice json) { return json.size >= 2 && json.data[0] == '"'; }
/* The text of a part of a JSON string that cuts no escape. `room` has two bytes more than that, and a text's slack. */
dt_slice dt_unescape_piece(dt_slice piece, char *room);

#endif
