/* groups.h: one scan of one file: its row groups, in their order, as batches. */
#ifndef DT_FORMAT_PARQUET_GROUPS_H
#define DT_FORMAT_PARQUET_GROUPS_H

#include "format/parquet/schema.h"
#include "format/typed_source.h"

typedef struct dt_groups dt_groups;

/* All of these outlive it. The footer has been read, and is its to go through again. It keeps the file's `offset`,
 * `widest_row` and `skipping`. NULL when there is no memory. */
dt_groups *dt_groups_new(dt_typed_file *file, const dt_parquet_schema *schema, dt_footer *footer,
                         const dt_typed_request *request);
/* As a typed file's `next`. */
dt_poll dt_groups_next(dt_groups *self, dt_fuel *fuel, dt_batch **out);
/* After a failure: prepends its place to the error, and gives the leaf that it concerns, or NULL. */
const dt_parquet_type *dt_groups_name_place(const dt_groups *self);
void dt_groups_free(dt_groups *self); /* Accepts NULL. */

#endif
