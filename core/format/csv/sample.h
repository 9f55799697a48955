/* sample.h: the first rows of a file as one dialect would split them, and where the table among them starts. */
#ifndef DT_FORMAT_CSV_SAMPLE_H
#define DT_FORMAT_CSV_SAMPLE_H

#include "format/csv/field.h"
#include "format/text/settings.h"

#define DT_SAMPLE_ROWS 128

typedef struct dt_sample_row {
    dt_slice text;
    uint32_t count;   /* Of fields. */
    uint32_t filled;  /* Those that are not blank. */
    uint32_t used;    /* Up to the last of those. */
    bool has_padding; /* A space follows some delimiter. */
    bool is_padded;   /* A space precedes every unquoted value after the first. */
    bool starts_blank, has_broken_quotes, has_leftovers;
    bool is_comment, is_ruled; /* Neither kind is of the table. */
} dt_sample_row;

typedef struct dt_sample {
    dt_dialect dialect;
    const dt_read_settings *settings;
    dt_fuel *fuel; /* Sampling burns it, but never pauses. */
    dt_sample_row rows[DT_SAMPLE_ROWS];
    uint32_t row_count;
    uint32_t quoted, broken; /* Fields whose quotes are in order, and the others. */
    bool quotes_needlessly;  /* Below the first row. */
    uint32_t leftovers;      /* Characters within unquoted fields that look like some other delimiter. */
    uint32_t top;            /* The table's first row, or `row_count` if it has none. */
} dt_sample;

/* Start with `settings` and `fuel`. */
void dt_sample_split(dt_sample *sample, dt_slice text, dt_dialect dialect);
/* Takes the field that `rest`, the text of a row, starts with. */
dt_csv_field dt_sample_take_field(const dt_sample *sample, dt_slice *rest);

static inline bool dt_is_of_table(const dt_sample_row *row) {
    return row->filled > 0 && !row->is_comment && !row->is_ruled;
}

/* ---- header.c ---- */

/* Marks the comments, and sets `top`. */
void dt_sample_find_top(dt_sample *sample);

typedef enum dt_header_evidence {
    DT_TOP_IS_VALUES,
    DT_TOP_IS_TEXT, /* As the rows below it are. It is taken for names. */
    DT_TOP_IS_NAMES
} dt_header_evidence;
dt_header_evidence dt_sample_judge_top(const dt_sample *sample);

#endif
