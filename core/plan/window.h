/* window.h: window expressions. While a verb binds its expressions, each window call becomes a new column; then the
 * nodes that compute those columns go beneath the verb's own. */
#ifndef DT_PLAN_WINDOW_H
#define DT_PLAN_WINDOW_H

#include "ops/window/window.h"
#include "plan/node.h"

/* Calls that share one sort. Their positions are ids. */
typedef struct dt_window_set {
    const dt_syntax_window *spelling; /* NULL for the planner's own. */
    dt_keys keys;
    uint32_t partition_key_count;
    dt_window_call *calls;
    dt_schema results; /* A column for each call. */
} dt_window_set;

/* Sorts `input` and appends the results. Ties are in the order of the column `ordinal_id`, or else of the input. */
dt_node *dt_node_window(dt_plan *plan, dt_node *input, const dt_window_set *set, uint32_t ordinal_id);

typedef struct dt_windows {
    dt_scope scope; /* Over the verb's input. It takes windows. */
    dt_plan *plan;
    dt_node *node;
    dt_projection columns; /* The node's, and what the sets take. */
    dt_window_set *sets;   /* Not yet made into nodes. */
    uint32_t set_count;
    bool is_shuffled; /* Whether the node has lost the input's order, which `ordinal_id` then has. */
    uint32_t ordinal_id;
} dt_windows;

dt_windows dt_windows_over(dt_plan *plan, dt_node *input);
/* The scope's `intercept`, for another one to fall back on. */
dt_status dt_windows_intercept(dt_scope *scope, const dt_syntax *syntax, const dt_expr **out, dt_error *error);
/* The verb's input, in its order, with those columns and others of no interest. The input itself if there were none. */
dt_node *dt_windows_finish(dt_windows *windows);

#endif
