/* fields.h: where one column's values lie in a window, for a run of rows. Formats cut them out; conversion reads them.
 *
 * A field is given by the offsets of the bytes on each side of it, which in CSV are just two neighbouring separators,
 * so the common case needs no copy of them. The bytes around a quoted field are its quotes. */
#ifndef DT_FORMAT_TEXT_FIELDS_H
#define DT_FORMAT_TEXT_FIELDS_H

#include "format/text/value.h"

/* A "cut" is a run of rows split into fields at once. At this size, its text and offsets stay in the L1 cache. */
#define DT_CUT_ROWS 512
#define DT_MAX_COLUMNS 100000

/* What quotes say of a column's values. Some writers, Dovetail among them, quote a value only where it would otherwise
 * be misread; Dovetail also quotes the column's name where that is not enough. */
typedef enum dt_quoting {
    DT_QUOTES_SAY_NOTHING,
    DT_QUOTES_HINT_IF_NEEDLESS, /* At text, unless the value holds something that many writers quote. */
    DT_QUOTES_HINT,
    DT_QUOTES_MARK_TEXT
} dt_quoting;

typedef struct dt_fields {
    const char *text; /* Byte 0 belongs to no field. */
    uint32_t size;    /* Of the text of these rows. */
    const uint32_t *bounds;
    size_t stride;
    uint32_t count;
    char quote, escape;
    dt_quoting quoting;
    bool is_json;
    bool empty_is_text; /* And not NULL, even without quotes. */
    /* False promises that there are none: */
    bool has_quoted, has_escapes, has_nested, has_non_finite, has_formulas;
    const char **lone_surrogate; /* If it is not NULL, where a conversion of text notes the escape of one. */
} dt_fields;

static inline dt_slice dt_field_text(const dt_fields *fields, uint32_t row) {
    const uint32_t *bounds = fields->bounds + row * fields->stride;
    return (dt_slice){fields->text + bounds[0] + 1, bounds[1] - bounds[0] - 1};
}

static inline bool dt_field_is_quoted(const dt_fields *fields, dt_slice field) {
    return fields->has_quoted && field.data[-1] == fields->quote && field.data - 1 != fields->text;
}

/* Many writers quote such a value whatever its type. */
static inline bool dt_invites_quotes(dt_slice text) {
    return memchr(text.data, ' ', text.size) || memchr(text.data, ',', text.size) || memchr(text.data, '"', text.size);
}

static inline dt_field_syntax dt_syntax_of_field(const dt_fields *fields, dt_slice field) {
    bool is_quoted = dt_field_is_quoted(fields, field);
    if (fields->is_json) return is_quoted ? DT_SYNTAX_JSON_STRING : DT_SYNTAX_JSON_BARE;
    if (!is_quoted || field.size == 0) return DT_SYNTAX_PLAIN;
    if (fields->quoting == DT_QUOTES_MARK_TEXT || (fields->has_formulas && field.data[-2] == '='))
        return DT_SYNTAX_MARKED_TEXT;
    if (fields->quoting == DT_QUOTES_SAY_NOTHING) return DT_SYNTAX_PLAIN;
    return fields->quoting == DT_QUOTES_HINT || !dt_invites_quotes(field) ? DT_SYNTAX_QUOTED
                                                                          : DT_SYNTAX_QUOTED_FOR_CAUSE;
}

static inline bool dt_field_is_null(const dt_fields *fields, dt_slice field) {
    return field.size == 0 && !fields->empty_is_text && !dt_field_is_quoted(fields, field);
}

static inline void dt_bound_nothing(uint32_t bounds[2]) {
    bounds[0] = 0;
    bounds[1] = 1;
}

#endif
