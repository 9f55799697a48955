/* field.h: one field of delimited text, looked at on its own. This is the scanner's grammar, for those who need to
 * know what is wrong with a field, or to try another dialect on it. */
#ifndef DT_FORMAT_CSV_FIELD_H
#define DT_FORMAT_CSV_FIELD_H

#include "format/csv/scan.h"

typedef struct dt_csv_field {
    dt_slice spelling;   /* All of it, as it stands. */
    dt_slice content;    /* What lies within its quotes, or else its spelling. */
    const char *opening; /* Its opening quote, or NULL. */
    bool is_unclosed;
    bool is_broken; /* Text follows the closing quote. */
} dt_csv_field;

/* Leaves `*at` on what ends the field, or at `end`. */
dt_csv_field dt_csv_read_field(const char **at, const char *end, const dt_dialect *dialect);
/* The same, but an opening quote is an ordinary character. */
dt_csv_field dt_csv_read_unquoted_field(const char **at, const char *end, const dt_dialect *dialect);

static inline bool dt_csv_is_well_quoted(const dt_csv_field *field) {
    return field->opening && !field->is_unclosed && !field->is_broken;
}

static inline bool dt_holds_byte(dt_slice text, char byte) { return memchr(text.data, byte, text.size) != NULL; }
static inline bool dt_holds_line_end(dt_slice text) { return dt_holds_byte(text, '\n') || dt_holds_byte(text, '\r'); }

#endif
