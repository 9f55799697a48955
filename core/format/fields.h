/* fields.h: where one column's values lie in a window, for a run of rows. Formats cut them out; conversion reads them.
 *
 * A field is given by the offsets of the bytes on each side of it, which in CSV are just two neighbouring separators,
 * so the common case needs no copy of them. The bytes around a quoted field are its quotes. */
#ifndef DT_FORMAT_FIELDS_H
#define DT_FORMAT_FIELDS_H

#include "base/slice.h"

/* The most rows that are cut at once. Their text and offsets then stay in the nearest cache. */
#define DT_CUT_ROWS 512
#define DT_MAX_COLUMNS 100000

typedef struct dt_fields {
    const char *text; /* Byte 0 belongs to no field. */
    uint32_t size;    /* Of the text of these rows. */
    const uint32_t *bounds;
    size_t stride;
    uint32_t count;
    char quote;
    bool is_json;
    bool empty_is_text; /* And not NULL, even without quotes. */
    bool marks_text;    /* Quotes that nothing in a value calls for say that it is text. */
    /* False promises that there are none: */
    bool has_quoted, has_escapes, has_nested;
    const char **lone_surrogate; /* If it is not NULL, where a conversion of text notes the escape of one. */
} dt_fields;

static inline dt_slice dt_field_text(const dt_fields *fields, uint32_t row) {
    const uint32_t *bounds = fields->bounds + row * fields->stride;
    return (dt_slice){fields->text + bounds[0] + 1, bounds[1] - bounds[0] - 1};
}

static inline bool dt_field_is_quoted(const dt_fields *fields, dt_slice field) {
    return fields->has_quoted && field.data[-1] == fields->quote && field.data - 1 != fields->text;
}

/* Writers quote a value with a space or a comma whatever its type. */
static inline bool dt_field_is_marked_text(const dt_fields *fields, dt_slice field) {
    return fields->marks_text && field.size && dt_field_is_quoted(fields, field) &&
           !memchr(field.data, ' ', field.size) && !memchr(field.data, ',', field.size);
}

static inline bool dt_field_is_null(const dt_fields *fields, dt_slice field) {
    return field.size == 0 && !fields->empty_is_text && !dt_field_is_quoted(fields, field);
}

static inline void dt_bound_nothing(uint32_t bounds[2]) {
    bounds[0] = 0;
    bounds[1] = 1;
}

#endif
