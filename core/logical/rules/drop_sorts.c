/* drop_sorts.c: rows are put back in their input's order, as after a window or `distinct`, only if that order is used.
 *
 *     aggregate count(*)
 *       sort by input order       =>     aggregate count(*)
 */
#include "logical/rules/rules.h"

void dt_drop_sorts(dt_logical_plan *plan, dt_logical *node) {
    (void)plan;
    const dt_logical *parent = node->parent;
    node->is_order_used = !parent || parent->order_use == DT_NEEDS_ORDER ||
                          (parent->order_use == DT_KEEPS_ORDER && parent->is_order_used);
    if (node->kind == &dt_sort_class && ((dt_sort_node *)node)->restores_order && !node->is_order_used)
        dt_logical_remove(node);
}
