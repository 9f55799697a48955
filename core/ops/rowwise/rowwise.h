/* rowwise.h: the operators that hold no more than a batch, and keep the order and labels of their rows. */
#ifndef DT_OPS_ROWWISE_ROWWISE_H
#define DT_OPS_ROWWISE_ROWWISE_H

#include "expr/expr.h"
#include "sched/operator.h"

/* `layout` is the schema of `input`. With `counts_skips`, the rows that it drops are the status's skipped rows. */
dt_operator *dt_filter_new(dt_context *context, const dt_schema *layout, const dt_expr *condition, bool counts_skips,
                           dt_operator *input);

/* Outlives the operator. */
typedef struct dt_project_spec {
    dt_schema layout;            /* The input's columns, and then one for each expression. */
    const dt_expr *const *exprs; /* Each may name the columns before its own. */
    uint32_t expr_count;
    bool is_chained;        /* One of them does. */
    const uint32_t *output; /* Positions in the layout. */
    uint32_t output_count;
} dt_project_spec;

dt_operator *dt_project_new(dt_context *context, const dt_project_spec *spec, dt_operator *input);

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
