/* rows.h: cuts JSON at the start of a window into rows: a row for each object, and a column for each key.
 * Where the first row is not an object, each value is a row of the one column `value`.
 *
 * A key has a slot only while recent rows have used it, so that a row of a sparse file costs what its own keys cost. */
#ifndef DT_FORMAT_JSON_ROWS_H
#define DT_FORMAT_JSON_ROWS_H

#include "format/json/envelope.h"
#include "format/text/columns.h"
#include "format/text/fields.h"

/* Start with the first five fields and the path. Offsets count from the byte before the window's text. */
typedef struct dt_json_rows {
    dt_window *window;
    dt_columns *columns;
    bool arrays_hold_rows;
    const dt_source *source;
    uint32_t most_unused; /* Beyond this many columns, a key that the job does not use adds no column. */

    dt_json_envelope envelope; /* Its path's data is NULL if the rows are at the top. */
    enum { DT_JSON_OUTSIDE, DT_JSON_FIRST_ELEMENT, DT_JSON_ELEMENT, DT_JSON_AFTER_ELEMENT, DT_JSON_BAD_LINE } place;
    enum { DT_JSON_ANY_ROWS, DT_JSON_OBJECT_ROWS, DT_JSON_VALUE_ROWS } shape;
    dt_name_table slots;      /* Entry i is slot i's key, with its column or DT_NO_COLUMN. */
    dt_arena unused_names;    /* Of the keys that have no column. */
    struct dt_json_key *keys; /* The start of an object, then one for each of `width` slots. */
    uint32_t *bounds;         /* Two for each slot of each row. */
    uint32_t width, capacity, most_rows;

    /* The row being read, which outlives a pause only as the first of a cut: */
    uint32_t member;   /* Where to go on, or 0 before it has begun. */
    uint32_t previous; /* In `keys`. */
    uint32_t value;    /* Where the member's value starts, if that is known. */
    bool is_checked, is_damaged;
    bool is_walking, has_walked;
    dt_json_walk walk;
    const char *problem;
    uint32_t problem_at;

    /* Of the last cut: */
    uint32_t count;
    uint32_t size;    /* In bytes, which the next cut drops from the window. */
    bool has_skipped; /* A row that did not decode, whose new keys have slots but no columns. */
} dt_json_rows;

/* READY with up to `max_rows` rows, at most DT_CUT_ROWS and perhaps none, or DONE. Adds a column for a new key. */
dt_poll dt_json_cut(dt_json_rows *rows, uint32_t max_rows, dt_fuel *fuel);
/* DT_NO_COLUMN if the last cut has no value of the column. */
uint32_t dt_json_slot_of(const dt_json_rows *rows, uint32_t column);
dt_fields dt_json_fields(const dt_json_rows *rows, uint32_t slot);
void dt_json_rows_clear(dt_json_rows *rows);

#endif
