/* range.h: the source of one column, `id`, that counts from 0. */
#ifndef DT_OPS_SOURCE_RANGE_H
#define DT_OPS_SOURCE_RANGE_H

#include "sched/source.h"

/* NULL when there is no memory. */
dt_source *dt_range_source_new(dt_context *context, uint64_t count);

#endif
