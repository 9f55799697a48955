/* pass_columns.h: the state of a pass, and its work on one cut of rows. For pass*.c alone. */
#ifndef DT_FORMAT_TEXT_PASS_COLUMNS_H
#define DT_FORMAT_TEXT_PASS_COLUMNS_H

#include "format/text/convert.h"
#include "format/text/pass.h"
#include "format/text/splits.h"

typedef struct dt_pass {
    dt_operator op;
    dt_table *table;
    uint32_t next_input, end_input;
    dt_file_rows rows;                 /* Open while it has an input. */
    const dt_layout *last_layout;      /* Of the file that it opened last, or NULL. */
    uint64_t text_bytes, stored_bytes; /* Of the files that it has finished. */
    uint64_t reported_bytes;           /* Of this one, as progress. */
    uint32_t first_split, end_split;   /* Of a scan. */
    dt_split_scan splits;              /* Its source is NULL unless only a part of this file is wanted. */
    bool is_survey, looks_ahead;
    dt_survey_spec extent; /* How far a survey or a look ahead reads. */

    const uint32_t *wanted;
    uint32_t wanted_count;
    dt_batch *batch;
    uint32_t capacity, full_capacity; /* In rows: of this batch, and of one that no limit cuts down. */
    uint64_t rows_wanted;             /* Until the limit. */
    size_t heap_bytes;
    uint64_t refused[DT_MAX_BATCH_ROWS / 64]; /* The batch's rows to skip. */

    bool has_cut;
    uint32_t next_column; /* In `wanted`, and past its end in the cut's positions. */
    dt_text_progress text;
    uint32_t nested_row; /* Where a conversion of nested values has paused. */
    uint32_t bounds[2 * DT_CUT_ROWS];
    uint32_t misses[DT_CUT_ROWS];
    uint64_t words[DT_CUT_ROWS];
    int64_t highs[DT_CUT_ROWS];
    uint64_t from_path[]; /* A bit for each of `wanted`: the batch has a constant from the file's path there. */
} dt_pass;

static inline bool dt_pass_only_learns(const dt_pass *p) { return p->is_survey || p->table->change.code != DT_OK; }

/* For a survey: notes which of the keys in the file's path it holds as columns too, and whether their values agree. */
void dt_pass_compare_folder_keys(dt_pass *p, dt_fuel *fuel);
/* Appends the cut's rows to the batch, or only learns from them. READY once it has been through every column. */
dt_poll dt_pass_convert_cut(dt_pass *p, dt_fuel *fuel);
/* For a value that its column's declared type refuses, perhaps with a reason. READY if the row is to be skipped. */
dt_poll dt_pass_refuse_value(dt_pass *p, uint32_t column, uint32_t row, dt_slice value, const char *reason);
/* For a column that is declared to be a list, struct or map. With no `vector`, it only checks the values. */
dt_poll dt_pass_convert_nested(dt_pass *p, uint32_t column, const dt_fields *fields, dt_vector *vector, dt_fuel *fuel);

#endif
