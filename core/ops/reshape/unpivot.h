/* unpivot.h: a row for each of some columns of each row. */
#ifndef DT_OPS_RESHAPE_UNPIVOT_H
#define DT_OPS_RESHAPE_UNPIVOT_H

#include "sched/operator.h"

/* Outlives the operator. The input has the kept columns, and then one of the same type for each name. */
typedef struct dt_unpivot_spec {
    uint32_t kept_count;
    const dt_slice *names;
    uint32_t name_count;
    bool keeps_nulls;
} dt_unpivot_spec;

/* Gives the kept columns, the name and the value, in the order of the rows and then of the names. */
dt_operator *dt_unpivot_new(dt_context *context, const dt_unpivot_spec *spec, dt_operator *input);

#endif
