/* strays.h: why a column that looks like numbers or dates has become text. */
#ifndef DT_FORMAT_TEXT_STRAYS_H
#define DT_FORMAT_TEXT_STRAYS_H

#include "format/text/columns.h"
#include "format/text/fields.h"

/* A value among `fields` that has just made text of its column. */
typedef struct dt_stray {
    uint32_t column;
    const dt_fields *fields;
    dt_slice value;
    dt_reading before;
    bool has_earlier_rows; /* Than those of `fields`. */
} dt_stray;

/* Sets the column's inference, unless text is no surprise there. False when there is no memory. */
bool dt_note_stray(dt_columns *columns, const dt_stray *stray, const dt_window *window, dt_fuel *fuel);

#endif
