/* values.h: one Arrow column's values into a vector. Failures name neither the column nor the row. */
#ifndef DT_COLUMN_ARROW_VALUES_H
#define DT_COLUMN_ARROW_VALUES_H

#include "column/arrow/type.h"
#include "column/vector.h"

#define DT_ARROW_NO_SLOT INT64_C(-1)

/* Some rows of a column, as places in the buffers of `array`: offsets are applied, and a dictionary is looked up. */
typedef struct dt_arrow_rows {
    dt_arrow_type type;
    const struct ArrowArray *array;
    uint32_t count;
    uint32_t failed_row;
    int64_t slots[DT_MAX_BATCH_ROWS]; /* DT_ARROW_NO_SLOT for a NULL. */
} dt_arrow_rows;

/* The integer in a slot of a SIGNED or UNSIGNED array. One above INT64_MAX comes out negative. */
int64_t dt_arrow_integer(const dt_arrow_type *type, const struct ArrowArray *array, int64_t slot);
/* The bytes in a slot of a text column. Their data is NULL if the array contradicts itself. */
dt_slice dt_arrow_text(const dt_arrow_rows *rows, int64_t slot);
/* Fills the first `rows->count` slots of a new vector, or sets `rows->failed_row`. */
dt_status dt_arrow_copy_values(dt_arrow_rows *rows, dt_vector *vector, dt_error *error);

#endif
