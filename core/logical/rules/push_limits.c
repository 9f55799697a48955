/* push_limits.c: a sort or a scan hears that only its first rows are wanted. The limit itself stays.
 *
 *     limit 10                           limit 10
 *       sort by a                 =>       sort for the top 10 by a
 */
#include "logical/rules/rules.h"

void dt_push_limits(dt_logical_plan *plan, dt_logical *node) {
    (void)plan;
    if (node->kind != &dt_limit_class) return;
    uint64_t count = ((dt_limit_node *)node)->count;
    do node = node->inputs[0];
    while (node->kind == &dt_compute_class);
    if (node->kind == &dt_sort_class) ((dt_sort_node *)node)->limit = count;
    if (node->kind == &dt_scan_class) ((dt_scan_node *)node)->limit = count;
}
