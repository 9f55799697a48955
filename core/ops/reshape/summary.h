/* summary.h: what `describe` tells of one column, gathered in bounded memory. It does not depend on how the values
 * are cut into batches. */
#ifndef DT_OPS_RESHAPE_SUMMARY_H
#define DT_OPS_RESHAPE_SUMMARY_H

#include "sched/context.h"

typedef struct dt_summary dt_summary;

#define DT_SUMMARY_BYTES (84 * DT_KIB) /* The most that one takes. */

extern const dt_schema dt_summary_schema;

dt_summary *dt_summary_new(dt_memory *memory); /* NULL when there is no memory. */
void dt_summary_free(dt_summary *summary);     /* Accepts NULL. */
/* Of flat vectors. `keys` are what is compared for `values`, and may be those. False when there is no memory. */
bool dt_summary_add(dt_summary *summary, const dt_vector *values, const dt_vector *keys, uint32_t count, dt_fuel *fuel);
/* One row of dt_summary_schema, or NULL when there is no memory. */
dt_batch *dt_summary_row(const dt_summary *summary, const dt_field *column);

#endif
