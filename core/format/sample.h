/* sample.h: the first rows of a file as one dialect would split them, and where the table among them starts. */
#ifndef DT_FORMAT_SAMPLE_H
#define DT_FORMAT_SAMPLE_H

#include "format/csv_scan.h"
#include "format/settings.h"

#define DT_SAMPLE_ROWS 128

typedef struct dt_sample_row {
    dt_slice text;
    uint32_t count;   /* Of fields. */
    uint32_t filled;  /* Those that are not blank. */
    uint32_t used;    /* Up to the last of those. */
    bool has_padding; /* A space follows some delimiter. */
    bool is_padded;   /* And so it does before every unquoted value. */
    bool starts_blank, has_broken_quotes, is_comment;
} dt_sample_row;

typedef struct dt_sample {
    dt_dialect dialect;
    const dt_read_settings *settings;
    dt_sample_row rows[DT_SAMPLE_ROWS];
    uint32_t row_count;
    uint32_t quoted, broken; /* Fields whose quotes are in order, and the others. */
    bool quotes_words;       /* A plain word is quoted, which needs no quotes. */
    uint32_t leftovers;      /* Characters within unquoted fields that look like some other delimiter. */
    uint32_t top;            /* The table's first row, or `row_count` if it has none. */
} dt_sample;

/* Burns fuel without looking at it. */
void dt_sample_split(dt_sample *sample, dt_slice text, dt_dialect dialect, const dt_read_settings *settings,
                     dt_fuel *fuel);
/* Whether the table's first row holds names, by the evidence of the rows below it. */
bool dt_sample_has_header(const dt_sample *sample);

#endif
