/* merge_computes.c: a run of compute nodes becomes one, so that the columns which pass through are handled once.
 *
 *     compute b + 1 as c
 *       compute a + 1 as b        =>     compute a + 1 as b, b + 1 as c
 */
#include "logical/rules/rules.h"

void dt_merge_computes(dt_logical_plan *plan, dt_logical *node) {
    if (node->kind != &dt_compute_class || node->inputs[0]->kind == &dt_compute_class) return;
    /* This is the lowest of its run. */
    while (node->parent->kind == &dt_compute_class) {
        dt_ids above = ((dt_compute_node *)node->parent)->columns;
        for (uint32_t i = 0; i < above.count; i++) {
            plan->columns[above.items[i]].definer = node;
            dt_ids_add(plan, &((dt_compute_node *)node)->columns, above.items[i]);
        }
        dt_burn(plan->fuel, 50 + UINT64_C(20) * above.count);
        dt_logical_remove(node->parent);
    }
}
