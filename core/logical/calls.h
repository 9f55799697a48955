/* calls.h: binding the calls of aggregates, for the nodes that group and for windows. */
#ifndef DT_LOGICAL_CALLS_H
#define DT_LOGICAL_CALLS_H

#include "logical/bind.h"

/* A call whose arguments are expressions, and not yet columns. */
typedef struct dt_bound_call {
    dt_window_call spec;
    const dt_expr *arguments[DT_MAX_AGGREGATE_ARGUMENTS];
    const dt_expr *filter; /* May be NULL. */
    /* Of its `order by`, as many as the spec's `order_count`. Both are in the arena of the syntax. */
    const dt_item *order_items;
    const dt_expr **order;
} dt_bound_call;

/* Binds the arguments, the order and the filter over `rows`, and gives the call its types. It leaves the frame alone.
 */
dt_status dt_bind_aggregate_call(dt_binding *rows, const dt_syntax *syntax, dt_bound_call *call, dt_error *error);
/* The value of an expression that names no column, as `type` unless that is DT_NULL. Otherwise, and for a NULL, `*out`
 * is NULL. */
dt_status dt_constant_value(dt_binding *binding, const dt_expr *expr, dt_type type, dt_vector **out);
/* Has `inputs` compute what the call takes, and returns the column of its result: that of an equal call, if the node
 * has one. */
uint32_t dt_add_call(dt_logical_plan *plan, dt_calls_node *node, dt_compute_node **inputs, const dt_bound_call *bound);
/* The same for `function(column)`, or for count(*) with column 0. */
uint32_t dt_add_plain_call(dt_logical_plan *plan, dt_calls_node *node, const char *function, uint32_t column);
/* For the end of an intercept: these set `*out` to the column, or add the call and set it to its result. They return
 * the plan's status. */
dt_status dt_stand_for_column(dt_logical_plan *plan, uint32_t id, const dt_expr **out);
dt_status dt_stand_for_call(dt_logical_plan *plan, dt_calls_node *node, dt_compute_node **inputs,
                            const dt_bound_call *bound, const dt_expr **out);

/* Groups by a column. Returns the one that has its value for a group: itself, or the first of its spellings. */
uint32_t dt_add_group_key(dt_logical_plan *plan, dt_calls_node *aggregate, dt_compute_node **inputs, uint32_t id);

#endif
