/* file_rows.h: one pass over one file, whatever its format: past its titles and header, then a cut of rows at a time.
 */
#ifndef DT_FORMAT_TEXT_FILE_ROWS_H
#define DT_FORMAT_TEXT_FILE_ROWS_H

#include "format/csv/rows.h"
#include "format/json/rows.h"
#include "format/paths.h"
#include "format/text/sniff.h"

/* The `state` of an input: what the passes over it have found. */
typedef struct dt_text_file {
    dt_layout layout;
    bool is_surveyed;   /* Another survey would teach nothing new. */
    bool is_seen_whole; /* A survey has come to its end, which that of a pipe need not. */
    uint32_t first_split, split_count;
    uint64_t split_bytes;
} dt_text_file;

static inline dt_text_file *dt_text_file_of(const dt_input *input) { return input->state; }

typedef struct dt_file_rows {
    dt_input *input;
    dt_text_file *file; /* Its state. */
    dt_columns *columns;
    dt_window window;
    enum { DT_FILE_FINDING_TOP, DT_FILE_AT_HEADER, DT_FILE_LISTING_NAMES, DT_FILE_NAMING, DT_FILE_AT_ROWS } state;
    dt_layout layout; /* So far. */
    uint64_t dropped_lines;
    dt_sniffer sniffer;
    dt_csv_rows csv;
    dt_json_rows json;

    /* While the header is read: */
    dt_arena arena;
    dt_name_table names; /* To the number that a repeat would try next, or 0 before the name's first use. */
    dt_slice *spellings;
    uint32_t position;
    bool has_bare_name;
    uint32_t earlier_count; /* Of the columns that other files have brought. */

    struct dt_position {
        uint32_t column; /* Or DT_NO_COLUMN. */
        dt_quoting quoting;
    } * positions;
    uint32_t *position_of; /* For each of `mapped` columns. */
    uint32_t mapped;
    uint32_t count; /* Rows in the last cut. */
    uint64_t row_total;
} dt_file_rows;

/* `sibling` is the layout of another file, or NULL. A pass that only looks leaves a pipe for the next. */
void dt_file_rows_open(dt_file_rows *rows, const dt_source *source, dt_input *input, const dt_layout *sibling,
                       dt_columns *columns, bool only_looks);
/* READY once the next cut is of rows, or DONE if the file has ended. */
dt_poll dt_file_rows_pass_header(dt_file_rows *rows, dt_fuel *fuel);
/* READY with up to `max_rows` rows, at most DT_CUT_ROWS and perhaps none, or DONE. Adds the columns that it finds. */
dt_poll dt_file_rows_cut(dt_file_rows *rows, uint32_t max_rows, dt_fuel *fuel);
/* The last cut has this many positions, each with a column or DT_NO_COLUMN. */
uint32_t dt_file_rows_width(const dt_file_rows *rows);
uint32_t dt_file_rows_column_at(const dt_file_rows *rows, uint32_t position);
/* DT_NO_COLUMN if the last cut lacks the column. */
uint32_t dt_file_rows_position_of(const dt_file_rows *rows, uint32_t column);
/* They hold until the next cut; `scratch` has room for two bounds a row. */
dt_fields dt_file_rows_fields(const dt_file_rows *rows, uint32_t position, uint32_t *scratch);
void dt_file_rows_close(dt_file_rows *rows); /* Accepts one that is all zeros. */

static inline bool dt_layout_is_json(const dt_layout *layout) {
    return layout->format == DT_FORMAT_JSON || layout->format == DT_FORMAT_JSON_LINES;
}

#endif
