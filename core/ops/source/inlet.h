/* inlet.h: a bounded queue of rows that the host pushes and one job reads. The rest of it is in the public header. */
#ifndef DT_OPS_SOURCE_INLET_H
#define DT_OPS_SOURCE_INLET_H

#include "base/options.h"
#include "sched/source.h"

/* It holds a few batches of this size. The reference that it starts with is the host's, ended by dt_inlet_free. */
dt_status dt_inlet_create(dt_memory *memory, const dt_options *options, uint32_t max_rows, size_t max_bytes,
                          dt_inlet **out, dt_error *error);
dt_inlet *dt_inlet_retain(dt_inlet *inlet); /* Both accept NULL. */
void dt_inlet_release(dt_inlet *inlet);

/* Stands in for a host that pushes: the job asks it for each batch, and it may block. */
typedef struct dt_supplier {
    /* DT_OK with a batch, DT_DONE, DT_AGAIN when the fuel is spent, or a failure worded in the context's error. */
    dt_status (*next)(struct dt_supplier *supplier, dt_context *context, dt_fuel *fuel, dt_batch **out);
    void (*free)(struct dt_supplier *supplier);
} dt_supplier;
void dt_inlet_set_supplier(dt_inlet *inlet, dt_supplier *supplier); /* Takes it. */

/* Holds a reference of its own. NULL when there is no memory. */
dt_source *dt_inlet_source_new(dt_context *context, dt_inlet *inlet);

#endif
