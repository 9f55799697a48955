/* bind_window.h: window expressions. While a verb binds its expressions, each window call becomes a new column; then
 * the nodes that compute those columns go beneath the verb's own. */
#ifndef DT_LOGICAL_BIND_WINDOW_H
#define DT_LOGICAL_BIND_WINDOW_H

#include "logical/bind.h"

typedef struct dt_window_binding {
    dt_binding binding; /* Over the verb's input. It takes windows. */
    dt_verb_call *verb;
    /* Not yet on the input: a window node for each set of calls that share a sort, and what they take. */
    dt_calls_node **pending;
    uint32_t pending_count;
    dt_compute_node *operands;
    uint32_t ordinal; /* Once a sort has lost the input's order, the column that has it. */
} dt_window_binding;

dt_name_list dt_window_name; /* Of the functions that are no aggregates. */

void dt_windows_start(dt_window_binding *windows, dt_verb_call *verb);
/* The binding's `intercept`, for another one to fall back on. */
dt_status dt_windows_intercept(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error);
/* Leaves the verb's input in its order, with those columns. More expressions may be bound after that. */
void dt_windows_finish(dt_window_binding *windows);

#endif
