/* quoting.h: how CSV tells text from the numbers and dates that it may look like. The writer and the reader both go by
 * this file, so that what is written reads back equal.
 *
 * The writer quotes a text only where it would be misread. Other writers quote numbers too, so quotes alone are a hint:
 * the reader keeps such a column as text until a job computes with it. Where that is not enough, the writer also
 * quotes the column's name. */
#ifndef DT_FORMAT_CSV_QUOTING_H
#define DT_FORMAT_CSV_QUOTING_H

#include "format/csv/sample.h"
#include "format/text/fields.h"

/* ---- Writing ---- */

/* Only this many bytes of a text decide whether it could be misread. */
#define DT_OUTLINE_BYTES 64

/* Whether a text needs quotes in any column, for other reasons than the separators in it. */
bool dt_is_misread_bare(dt_slice text);
/* A slower test, for a column in which no plain word shows the reader that it is text. */
bool dt_reads_as_value(dt_slice text);
/* Whether a column name needs quotes. */
bool dt_is_misread_as_name(dt_slice name);

typedef struct dt_text_care {
    bool checks_values; /* With dt_reads_as_value. */
    bool quotes_name;
    bool has_needless_quotes; /* Around values that no writer would quote unless it quoted all. */
    bool holds_lines;         /* That could pass for rows, unless some name is quoted. */
} dt_text_care;

/* For a flat vector of text with a column's first `count` rows. */
dt_text_care dt_choose_text_care(const dt_vector *first_rows, uint32_t count, char delimiter, bool is_ambiguous,
                                 dt_fuel *fuel);

/* ---- Reading ---- */

/* Whether Dovetail would have left the field bare, or quoted it in another way. */
bool dt_has_needless_quotes(const dt_csv_field *field);
/* Sets `trusts_quotes`, `quotes_sparingly` and `has_null_rows`. */
void dt_learn_quoting(const dt_sample *sample, bool has_header, dt_dialect *dialect);
/* For one column, by the field that names it and by whether some other name is bare. */
dt_quoting dt_quoting_of_column(const dt_dialect *dialect, dt_slice name, bool is_quoted, bool has_bare_name);

#endif
