/* pass.h: a pass over a reader's files, which either makes batches (a scan) or only learns types (a survey). */
#ifndef DT_FORMAT_TEXT_PASS_H
#define DT_FORMAT_TEXT_PASS_H

#include "format/reader.h"
#include "format/text/file_rows.h"

/* What a text source shares with its passes. */
typedef struct dt_table {
    dt_source *source;
    dt_read_settings settings;
    dt_paths *paths;
    dt_columns columns;
    uint32_t published; /* How many columns the source's schema has, besides `filename`. */
    bool can_restart;
    /* Its code is DT_TYPES_CHANGED once the columns have outgrown that schema. No scan makes a batch after that. */
    dt_error change;
} dt_table;

/* What the surveys found, as bytes, so that every task on a cluster reads the files in the same way without a survey.
 */
void dt_detected_schema_save(const dt_table *table, dt_string *detected_schema);
/* Into a table that has its settings and its files, and no columns yet. */
dt_poll dt_detected_schema_load(dt_table *table, dt_word_reader saved);

dt_operator *dt_scan_new(dt_table *table, const dt_scan_spec *spec);

typedef struct dt_survey_spec {
    uint64_t text_bytes;   /* It reads on until it has seen this much text, */
    uint64_t stored_bytes; /* or this much of the files as they are stored. Of further files it reads the start. */
} dt_survey_spec;

/* Gives no batch, and answers DONE at its end. It passes over the files that have been surveyed to theirs, and
 * those that are not chosen. After a failure with DT_TYPES_CHANGED, another survey gets further. */
dt_operator *dt_survey_new(dt_table *table, dt_survey_spec spec);

#endif
