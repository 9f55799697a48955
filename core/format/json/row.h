/* row.h: reading one row of JSON. Only row.c and rows.c include it. */
#ifndef DT_FORMAT_JSON_ROW_H
#define DT_FORMAT_JSON_ROW_H

#include "format/json/rows.h"

/* The most text that is parsed between two looks at the fuel. */
#define DT_JSON_STRETCH_BYTES 40960U

typedef enum dt_json_outcome { DT_JSON_READ, DT_JSON_CUT_OFF, DT_JSON_BAD, DT_JSON_FAILED } dt_json_outcome;

static inline const char *dt_json_text(const dt_json_rows *rows) { return dt_window_text(rows->window) - 1; }

/* A syntax error at the end of the window may only be a token that is cut off. */
static inline dt_json_outcome dt_json_refuse(dt_json_rows *rows, const char *at, const char *end, const char *problem) {
    rows->problem = problem;
    rows->problem_at = (uint32_t)(at - dt_json_text(rows));
    return at >= end ? DT_JSON_CUT_OFF : DT_JSON_BAD;
}

/* Between cuts: forgets what kinds of value the last had, and frees the slots if its rows used few of them. */
void dt_json_start_cut(dt_json_rows *rows);
/* Makes room for all the slots. Only while there is no whole row, because it changes the stride. */
bool dt_json_widen(dt_json_rows *rows);
/* Reads the row that starts after `rows->size`, or goes on with it. When it is read, it ends before `rows->member`. */
dt_json_outcome dt_json_read_row(dt_json_rows *rows, const char *end);

#endif
