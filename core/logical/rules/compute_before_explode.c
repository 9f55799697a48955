/* compute_before_explode.c: what does not depend on the element is computed once for a row, and not for each element.
 *
 *     compute length(line) + length(word)       compute n + length(word)
 *       explode line as word             =>       explode line as word
 *                                                   compute length(line) as n
 *
 * A row with no elements never reaches the nodes above. So what can fail is only tried below, and computed again above
 * where that gave NULL. */
#include "logical/explode.h"
#include "logical/rules/rules.h"

enum { MOST_EXAMINED_NODES = 1024 };

typedef struct hoisting {
    dt_logical_plan *plan;
    dt_logical *explode;
} hoisting;

static bool is_independent(const hoisting *h, const dt_expr *expr) {
    return dt_expr_size(expr) > 1 && !dt_expr_uses_partition(expr) &&
           dt_expr_is_from(h->plan, expr, h->explode->inputs[0]);
}

static bool hoist_part(void *state, const dt_expr *part, const dt_expr **out) {
    const hoisting *h = state;
    dt_logical_plan *plan = h->plan;
    if (!is_independent(h, part)) return false;
    dt_compute_node *below = dt_compute_below(plan, h->explode, 0);
    uint32_t id = below ? dt_compute(plan, &below, dt_slice_of("part"), dt_expr_try(plan->lasting, part)) : 0;
    *out = dt_column_reference(plan, id);
    if (!dt_expr_can_move(part)) *out = dt_expr_coalesce(plan->lasting, *out, part);
    return true;
}

static const dt_expr *hoist_parts(hoisting *h, const dt_expr *expr) {
    if (dt_expr_size(expr) > MOST_EXAMINED_NODES) return expr;
    const dt_expr *rewritten = dt_expr_rewrite(h->plan->lasting, expr, hoist_part, h);
    return dt_logical_has(h->plan, rewritten) ? rewritten : expr;
}

static void hoist_columns(hoisting *h, dt_compute_node *compute) {
    dt_logical_plan *plan = h->plan;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < compute->columns.count && plan->status == DT_OK; i++) {
        uint32_t id = compute->columns.items[i];
        const dt_expr *value = plan->columns[id].value;
        dt_compute_node *below =
            dt_expr_can_move(value) && is_independent(h, value) ? dt_compute_below(plan, h->explode, 0) : NULL;
        if (below) {
            plan->columns[id].definer = &below->node;
            dt_ids_add(plan, &below->columns, id);
        } else {
            value = hoist_parts(h, value);
            plan->columns[id].value = value;
            compute->columns.items[kept++] = id;
        }
    }
    compute->columns.count = kept;
    if (kept == 0) dt_logical_remove(&compute->node);
}

void dt_compute_before_explode(dt_logical_plan *plan, dt_logical *node) {
    hoisting h = {plan, dt_skip_rowwise(plan, node)};
    if (!dt_is_rowwise(node) || h.explode->kind != &dt_explode_class) return;
    if (node->kind == &dt_compute_class) hoist_columns(&h, (dt_compute_node *)node);
    dt_condition *each = node->kind == &dt_filter_class ? ((dt_filter_node *)node)->conditions : NULL;
    for (; each; each = each->next) each->expr = hoist_parts(&h, each->expr);
}
