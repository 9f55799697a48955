/* find_join_keys.c: an equality between the two sides of a join becomes a key, so that rows meet by hash.
 *
 *     filter a + 1 = b                   join on k = b
 *       join                      =>       compute try(a + 1) as k   (b)
 *         (a)   (b)
 *
 * A key is computed for every row of its side, also for rows that the equality would never have met. A result that
 * is out of range equals nothing, so there the key is NULL. An equality that can fail in another way, as a cast or an
 * inner operation can, becomes a key only if no other key or condition on both sides stands before it. It then fails as
 * it would have, and also when the other side has no rows. */
#include "logical/rules/rules.h"

static bool is_of_side(const dt_logical_plan *plan, const dt_expr *expr, const dt_logical *side) {
    return dt_expr_is_from(plan, expr, side) && dt_expr_has_columns(expr);
}

static bool add_key(dt_logical_plan *plan, dt_join_node *join, const dt_expr *condition, bool is_guarded) {
    dt_logical *const *inputs = join->node.inputs;
    const dt_expr *operands[2];
    if (!dt_expr_split_call(condition, "=", operands) || dt_expr_uses_partition(condition)) return false;
    int left = is_of_side(plan, operands[1], inputs[DT_LEFT]);
    const dt_expr *keys[2] = {operands[left], operands[!left]};
    if (!is_of_side(plan, keys[DT_LEFT], inputs[DT_LEFT]) || !is_of_side(plan, keys[DT_RIGHT], inputs[DT_RIGHT]))
        return false;
    if (!dt_unify_join_keys(plan->lasting, keys)) return false;
    if (!dt_logical_has(plan, keys[DT_LEFT]) || !dt_logical_has(plan, keys[DT_RIGHT])) return false;
    if (is_guarded && !(dt_expr_can_only_overflow(keys[DT_LEFT]) && dt_expr_can_only_overflow(keys[DT_RIGHT])))
        return false;
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        const dt_expr *key =
            dt_expr_can_only_overflow(keys[side]) ? dt_expr_try(plan->lasting, keys[side]) : keys[side];
        uint32_t id = dt_expr_column_id(keys[side]);
        dt_compute_node *compute = id == DT_NO_COLUMN ? dt_compute_below(plan, &join->node, side) : NULL;
        if (compute) id = dt_compute(plan, &compute, dt_slice_of("key"), key);
        dt_keys_add(plan, &join->keys[side], (dt_sort_key){.column = id});
    }
    return true;
}

static void take_keys(dt_logical_plan *plan, dt_join_node *join, dt_condition **link, bool is_guarded) {
    while (*link && plan->status == DT_OK) {
        if (add_key(plan, join, (*link)->expr, is_guarded || join->keys[DT_LEFT].count > 0)) {
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
            is_guarded = true;
        }
    }
}

void dt_find_join_keys(dt_logical_plan *plan, dt_logical *node) {
    dt_join_node *join = (dt_join_node *)node;
    if (node->kind != &dt_join_class || join->nulls_match || join->ordinal) return;
    take_keys(plan, join, &join->conditions, false);
    dt_filter_node *above = join->kind == DT_JOIN_INNER ? dt_filter_above(node) : NULL;
    if (above) take_keys(plan, join, &above->conditions, join->conditions != NULL);
    if (above && !above->conditions) dt_logical_remove(&above->node);
}
