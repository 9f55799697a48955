/* filter_shared.c: a dataset that is used more than once keeps only the rows that some use wants.
 *
 *     filter a < 5   filter a > 90       filter a < 5   filter a > 90
 *       use            use        =>       use            use
 *           (a)                                filter a < 5 or a > 90
 */
#include "logical/rules/rules.h"

enum { MOST_USES = 32, MOST_CONDITIONS = 8 };

static uint32_t shared_column(const void *state, uint32_t id) {
    const dt_use_node *use = state;
    return use->shared->columns.fields[id - use->first_id].id;
}

/* Over the shared columns, and unable to fail. NULL if the use may want any row. */
static const dt_expr *rows_wanted_by(dt_logical_plan *plan, const dt_use_node *use) {
    const dt_filter_node *filter = dt_filter_above(&use->node);
    const dt_expr *wanted = NULL;
    uint32_t count = 0;
    for (const dt_condition *each = filter ? filter->conditions : NULL; each && count++ < MOST_CONDITIONS;
         each = each->next) {
        if (dt_expr_size(each->expr) > DT_MOST_COPIED_NODES || dt_expr_uses_partition(each->expr)) continue;
        const dt_expr *own = dt_expr_unless_false(plan->lasting, dt_map_columns(plan, each->expr, shared_column, use));
        wanted = wanted ? dt_expr_and(plan->lasting, wanted, own) : own;
        if (!dt_logical_has(plan, wanted)) return NULL;
    }
    return wanted;
}

void dt_filter_shared(dt_logical_plan *plan, dt_logical *node) {
    const dt_shared_node *shared = (const dt_shared_node *)node;
    if (node->kind != &dt_shared_class || shared->use_count > MOST_USES) return;
    const dt_expr *wanted = NULL;
    for (const dt_use_node *use = shared->uses; use; use = use->next) {
        const dt_expr *own = rows_wanted_by(plan, use);
        if (!own) return;
        if (!dt_expr_equals(own, wanted)) wanted = wanted ? dt_expr_or(plan->lasting, own, wanted) : own;
        if (!dt_logical_has(plan, wanted)) return;
    }
    dt_filter_input(plan, node, 0, wanted);
}
