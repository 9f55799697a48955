/* arrow.h: rows from the Arrow C Data interface. The way out, dt_batch_to_arrow, is in the public header. */
#ifndef DT_COLUMN_ARROW_ARROW_H
#define DT_COLUMN_ARROW_ARROW_H

#include "column/batch.h"

/* The rows of a struct array from `offset` on, as many as make a batch. A NULL array has no rows. */
typedef struct dt_arrow_slice {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    uint64_t offset;
    uint32_t max_rows;
    size_t max_bytes; /* The row that reaches this is the last. */
} dt_arrow_slice;

/* The copying of one batch. */
typedef struct dt_arrow_import dt_arrow_import;

/* Borrows the slice's structs until it is freed. */
dt_status dt_arrow_import_new(dt_memory *memory, const dt_arrow_slice *slice, dt_arrow_import **out, dt_error *error);
/* Gives the batch, which carries its `schema`; or DT_AGAIN when nested values have spent the units of `*fuel`. */
dt_status dt_arrow_import_resume(dt_arrow_import *import, int64_t *fuel, dt_batch **out, dt_error *error);
void dt_arrow_import_free(dt_arrow_import *import); /* Accepts NULL. */

#endif
