/* values.h: Arrow's values that are not nested. Failures name neither the column nor the row. */
#ifndef DT_COLUMN_ARROW_VALUES_H
#define DT_COLUMN_ARROW_VALUES_H

#include "column/arrow/column.h"
#include "column/vector.h"

/* The bytes in a slot of a text column. Their data is NULL if the array contradicts itself. */
dt_slice dt_arrow_text(dt_arrow_place place);
/* Takes any place that dt_arrow_locate gives, but that of a nested value. A view's bytes are Arrow's, or in `room`. */
dt_status dt_arrow_read_value(dt_arrow_place place, dt_value *value, char room[DT_PACKED_MAX], dt_error *error);
/* Fills a new vector with a column's `count` rows from the table's row `*row` on, which is left at one that fails. */
dt_status dt_arrow_copy_values(const dt_arrow_column *table, uint32_t column, int64_t *row, uint32_t count,
                               dt_vector *vector, dt_error *error);

#endif
