/* bind_dataset.h: binds a dataset and all that it is made of, inputs first, into a logical plan. */
#ifndef DT_LOGICAL_BIND_DATASET_H
#define DT_LOGICAL_BIND_DATASET_H

#include "logical/catalog.h"
#include "logical/plan.h"

typedef struct dt_dataset_binder dt_dataset_binder;

/* `root` is the dataset's position in the catalog. If it has an inner plan, this is that plan. `partition_by` is the
 * first of the columns that the output is to be sorted by, or NULL. NULL after a failure. */
dt_dataset_binder *dt_dataset_binder_new(dt_logical_plan *plan, const dt_catalog *catalog, uint32_t root, bool is_inner,
                                         const dt_option *partition_by);
/* Goes on until the plan has its root, or a status other than DT_OK. */
void dt_dataset_binder_resume(dt_dataset_binder *binder);
/* Before the plan is cleared. Accepts NULL. */
void dt_dataset_binder_clear(dt_dataset_binder *binder);

#endif
