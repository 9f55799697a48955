/* rowwise.h: the operators that hold no more than a batch, and keep the order and labels of their rows. */
#ifndef DT_OPS_ROWWISE_ROWWISE_H
#define DT_OPS_ROWWISE_ROWWISE_H

#include "expr/expr.h"
#include "sched/operator.h"

/* `layout` is the schema of `input`. */
dt_operator *dt_filter_new(dt_context *context, const dt_schema *layout, const dt_expr *condition, dt_operator *input);
dt_operator *dt_project_new(dt_context *context, const dt_schema *layout, const dt_expr *const *exprs, uint32_t count,
                            dt_operator *input);

/* Stops its input as soon as it has `count` rows. */
dt_operator *dt_limit_new(dt_context *context, uint64_t count, dt_operator *input);
/* Keeps each row with a chance of `fraction`, decided by the seed and the row's position. */
dt_operator *dt_sample_new(dt_context *context, double fraction, uint64_t seed, dt_operator *input);
/* Appends a column that counts the rows, from `first`. */
dt_operator *dt_ordinal_new(dt_context *context, int64_t first, dt_operator *input);
/* Gives each row as often as its last column says, and without that column. */
dt_operator *dt_repeat_new(dt_context *context, dt_operator *input);
/* All the rows of `first`, then those of `second`. */
dt_operator *dt_concat_new(dt_context *context, dt_operator *first, dt_operator *second);

#endif
