/* arrow.h: rows from the Arrow C Data interface. The way out, dt_batch_to_arrow, is in the public header. */
#ifndef DT_COLUMN_ARROW_ARROW_H
#define DT_COLUMN_ARROW_ARROW_H

#include "column/batch.h"

/* Copies the rows of a struct array from `offset` on into a batch of at most `max_rows` and about `max_bytes`, which
 * carries its `schema`. A NULL array has no rows. */
dt_status dt_arrow_import(dt_memory *memory, const struct ArrowSchema *schema, const struct ArrowArray *array,
                          uint64_t offset, uint32_t max_rows, size_t max_bytes, dt_batch **out, dt_error *error);

#endif
