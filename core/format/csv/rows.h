/* rows.h: cuts the text at the start of a window into checked rows of fields. */
#ifndef DT_FORMAT_CSV_ROWS_H
#define DT_FORMAT_CSV_ROWS_H

#include "format/csv/non_rows.h"
#include "format/text/fields.h"
#include "format/text/window.h"

/* Start with the first two fields. */
typedef struct dt_csv_rows {
    dt_window *window;
    /* A row that proves the dialect wrong corrects it, and the cut then fails with DT_TYPES_CHANGED. */
    dt_dialect dialect;
    uint32_t width; /* Fields to a row. While it is 0, a cut takes one row of any width and sets it. */
    dt_csv_scanner scanner;
    uint32_t *ends; /* A 0, and then the offsets of the separators that the scanner found. */
    uint32_t capacity;
    uint32_t judged_quote; /* The offset of the field whose long quote has been found to be no stray, plus one. */

    size_t header_size; /* 0 unless a line that repeats the header is no row. */
    uint64_t header_hash;
    uint64_t header_tail, tail_mask; /* Its last bytes. */
    uint64_t rows_above;             /* As in dt_table_line. */
    bool follows_count;              /* Likewise. */
    bool starts_with_dashes;         /* The first row may yet prove to be a ruled line. */
    dt_non_rows passed_over;

    /* Of the last cut: */
    uint32_t count;
    uint32_t size;    /* In bytes, which the next cut drops from the window. */
    bool ended_early; /* At a faulty quote, after which what was scanned is void. */
    bool is_regular;  /* Row r starts at `ends[r * width]`. Otherwise `places` says where. */
    bool has_returns;
    struct dt_csv_place {
        uint32_t first, width;
    } * places;
} dt_csv_rows;

/* READY with up to `max_rows` rows, at most DT_CUT_ROWS and perhaps none, or DONE. */
dt_poll dt_csv_cut(dt_csv_rows *rows, uint32_t max_rows, dt_fuel *fuel);
/* Leaves the first cut's row to be cut again. */
static inline void dt_csv_uncut(dt_csv_rows *rows) { rows->size = rows->scanner.at = 0; }
/* From now on, leaves out the lines that repeat the first cut's row. */
void dt_csv_watch_for_header(dt_csv_rows *rows);
/* The fields at one position. `scratch` has room for two bounds a row, and may be where the result's are. */
dt_fields dt_csv_fields(const dt_csv_rows *rows, uint32_t position, uint32_t *scratch);
void dt_csv_rows_clear(dt_csv_rows *rows);

/* ---- For rows.c and judge.c alone ---- */

static inline const char *dt_csv_text(const dt_csv_rows *rows) { return dt_window_text(rows->window) - 1; }

/* The offset of the byte before a row's first field, which is the LF if the row above ended with CR LF. */
static inline uint32_t dt_csv_row_opening(const char *text, const uint32_t *ends) {
    return ends[0] + ((text[ends[0] + 1] == '\n') & (ends[1] > ends[0] + 1));
}

/* Looks at each of the scanner's first `row_count` rows, and fills in the last cut's fields. */
dt_poll dt_csv_judge_rows(dt_csv_rows *rows, uint32_t row_count, dt_fuel *fuel);
/* For a first row that ends in an open quote. READY if scanning can go on. */
dt_poll dt_csv_judge_open_quote(dt_csv_rows *rows, bool is_at_end, dt_fuel *fuel);
/* For the row that sets the width. */
dt_poll dt_csv_judge_first_row(dt_csv_rows *rows, uint32_t width);

static inline uint32_t dt_csv_width_of_row(const dt_csv_rows *rows, uint32_t first) {
    const char *text = dt_csv_text(rows);
    uint32_t width = 1;
    while (text[rows->ends[first + width]] == rows->dialect.delimiter) width++;
    return width;
}

#endif
