/* csv_rows.h: cuts the text at the start of a window into checked rows of fields. */
#ifndef DT_FORMAT_CSV_ROWS_H
#define DT_FORMAT_CSV_ROWS_H

#include "format/csv_scan.h"
#include "format/fields.h"
#include "format/text_window.h"

/* Start with the first two fields. */
typedef struct dt_csv_rows {
    dt_window *window;
    dt_dialect dialect;
    uint32_t width; /* Fields to a row. While it is 0, a cut takes one row of any width and sets it. */
    dt_csv_scanner scanner;
    uint32_t *ends; /* A 0, then the scanner's. */
    uint32_t capacity;
    /* Of the last cut: */
    uint32_t count;
    uint32_t size;      /* In bytes, which the next cut drops from the window. */
    uint32_t early_end; /* Its size if it stops within what a broken quote ran over, or 0. */
    bool is_regular;    /* Row r starts at `ends[r * width]`. Otherwise `places` says where. */
    bool has_returns;
    struct dt_csv_place {
        uint32_t first, width;
    } * places;
} dt_csv_rows;

/* READY with up to `max_rows` rows, at most DT_CUT_ROWS and perhaps none, or DONE. */
dt_poll dt_csv_cut(dt_csv_rows *rows, uint32_t max_rows, dt_fuel *fuel);
/* Leaves the first cut's row to be cut again. */
static inline void dt_csv_uncut(dt_csv_rows *rows) { rows->size = rows->scanner.at = 0; }
/* The fields at one position. `scratch` has room for two bounds a row, and may be where the result's are. */
dt_fields dt_csv_fields(const dt_csv_rows *rows, uint32_t position, uint32_t *scratch);
void dt_csv_rows_clear(dt_csv_rows *rows);

#endif
