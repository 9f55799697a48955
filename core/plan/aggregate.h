/* aggregate.h: the node that groups and aggregates, for the verbs that make one. */
#ifndef DT_PLAN_AGGREGATE_H
#define DT_PLAN_AGGREGATE_H

#include "ops/aggregate/aggregate.h"
#include "plan/node.h"

/* An aggregation, as it is gathered. Start with {0}, and add the keys before any call. */
typedef struct dt_grouping {
    dt_projection input; /* The keys, then what the calls take. */
    dt_schema output;    /* The keys, then a column for each call. */
    uint32_t key_count;
    dt_aggregate_call *calls; /* With ids in place of positions. */
} dt_grouping;

/* Makes what dt_grouping_add_call takes from the syntax of an aggregate. Leaves alone what the call does not have. */
dt_status dt_bind_aggregate_call(dt_scope *rows, const dt_syntax *syntax, dt_aggregate_call *call,
                                 const dt_expr **arguments, const dt_expr **filter, dt_error *error);

bool dt_grouping_add_key(dt_plan *plan, dt_grouping *grouping, dt_slice name, const dt_expr *expr);
/* `call` has its function, argument count, `distinct` and label; `filter` may be NULL. Returns its output column, or
 * NULL on failure. */
const dt_field *dt_grouping_add_call(dt_plan *plan, dt_grouping *grouping, dt_aggregate_call call,
                                     const dt_expr *const *arguments, const dt_expr *filter);
dt_node *dt_node_aggregate(dt_plan *plan, dt_node *input, const dt_grouping *grouping);

/* That of its first argument, for a call that gives one of that argument's values, as `first` and `lag` do. */
dt_inference *dt_inference_of_result(const dt_aggregate_call *call, const dt_expr *argument);

#endif
