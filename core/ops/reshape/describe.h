/* describe.h: a summary of each column, in one pass over the rows. */
#ifndef DT_OPS_RESHAPE_DESCRIBE_H
#define DT_OPS_RESHAPE_DESCRIBE_H

#include "ops/reshape/summary.h"
#include "sched/operator.h"

/* The input has each of `columns` in turn, followed by its keys if its type needs any for an order. Gives a row of
 * dt_summary_schema for each. */
dt_operator *dt_describe_new(dt_context *context, const dt_schema *columns, size_t share, dt_operator *input);

#endif
