/* rules.h: the rules that rewrite a logical plan, a file for each. rules.c has their order.
 *
 * A rule may not change the rows, nor raise an error that the written plan would not, but for the one case in
 * find_join_keys.c. It is offered each node in turn,
 * from the root down, and so sees what the rules have moved down to that node from above. It is not offered the nodes
 * that were inserted on the way. */
#ifndef DT_LOGICAL_RULES_RULES_H
#define DT_LOGICAL_RULES_RULES_H

#include "logical/nodes.h"

typedef void dt_rewrite(dt_logical_plan *plan, dt_logical *node);

dt_rewrite dt_push_filters, dt_find_join_keys, dt_find_join_ranges, dt_infer_filters, dt_filter_shared,
    dt_merge_computes, dt_compute_before_explode, dt_push_limits, dt_drop_sorts, dt_prune_columns, dt_limit_partitions;

/* ---- What rules share ---- */

/* Larger expressions are not copied. */
enum { DT_MOST_COPIED_NODES = 128 };

static inline bool dt_is_rowwise(const dt_logical *node) {
    return node->kind == &dt_filter_class || node->kind == &dt_compute_class;
}

/* The first node from this one down that is neither a filter nor a compute. */
dt_logical *dt_skip_rowwise(dt_logical_plan *plan, dt_logical *node);
/* The node's parent if that is a filter, or NULL. */
dt_filter_node *dt_filter_above(const dt_logical *node);
/* Has that input tested by the condition, after any that it is tested by already. */
void dt_filter_input(dt_logical_plan *plan, dt_logical *node, int side, const dt_expr *condition);
/* The filter, or the compute node, that is that input; or else a new one. */
dt_filter_node *dt_filter_below(dt_logical_plan *plan, dt_logical *node, int side);
dt_compute_node *dt_compute_below(dt_logical_plan *plan, dt_logical *node, int side);
/* The expression with other columns, as `map` chooses them. NULL after a failure. */
typedef uint32_t dt_column_map(const void *state, uint32_t id);
const dt_expr *dt_map_columns(dt_logical_plan *plan, const dt_expr *expr, dt_column_map *map, const void *state);

#endif
