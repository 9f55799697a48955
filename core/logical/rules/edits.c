/* edits.c: the changes to a plan that several rules make. */
#include "logical/rules/rules.h"

dt_logical *dt_skip_rowwise(dt_logical_plan *plan, dt_logical *node) {
    for (; dt_is_rowwise(node); node = node->inputs[0]) dt_burn(plan->fuel, 5);
    return node;
}

dt_filter_node *dt_filter_above(const dt_logical *node) {
    return node->parent && node->parent->kind == &dt_filter_class ? (dt_filter_node *)node->parent : NULL;
}

static void *input_of_kind(dt_logical_plan *plan, dt_logical *node, int side, const dt_logical_class *kind,
                           size_t size) {
    return node->inputs[side]->kind == kind ? node->inputs[side] : dt_logical_insert(plan, node, side, kind, size);
}

dt_filter_node *dt_filter_below(dt_logical_plan *plan, dt_logical *node, int side) {
    return input_of_kind(plan, node, side, &dt_filter_class, sizeof(dt_filter_node));
}

dt_compute_node *dt_compute_below(dt_logical_plan *plan, dt_logical *node, int side) {
    return input_of_kind(plan, node, side, &dt_compute_class, sizeof(dt_compute_node));
}

void dt_filter_input(dt_logical_plan *plan, dt_logical *node, int side, const dt_expr *condition) {
    dt_filter_node *filter = dt_logical_has(plan, condition) ? dt_filter_below(plan, node, side) : NULL;
    if (filter) dt_conditions_add(plan, &filter->conditions, condition);
}

typedef struct mapping {
    dt_logical_plan *plan;
    dt_column_map *map;
    const void *state;
} mapping;

static bool map_column(void *state, const dt_expr *part, const dt_expr **out) {
    const mapping *m = state;
    uint32_t id = dt_expr_column_id(part);
    if (id != DT_NO_COLUMN) *out = dt_column_reference(m->plan, m->map(m->state, id));
    return id != DT_NO_COLUMN;
}

const dt_expr *dt_map_columns(dt_logical_plan *plan, const dt_expr *expr, dt_column_map *map, const void *state) {
    dt_burn(plan->fuel, UINT64_C(100) * dt_expr_size(expr));
    expr = dt_expr_rewrite(plan->lasting, expr, map_column, &(mapping){plan, map, state});
    return dt_logical_has(plan, expr) ? expr : NULL;
}
