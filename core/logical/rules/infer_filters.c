/* infer_filters.c: what is known of a join's key on one side holds for its matches on the other.
 *
 *     join on a = b                      join on a = b
 *       filter a < 5   (b)        =>       filter a < 5   filter b < 5
 */
#include "logical/rules/rules.h"

enum { MOST_FACTS = 8 };

/* Conditions that hold for a key wherever it is not NULL, rewritten for the column `subject`. None can fail. */
typedef struct facts {
    dt_logical_plan *plan;
    uint32_t subject, count;
    const dt_expr *conditions[MOST_FACTS];
} facts;

static bool is_that_column(void *column, uint32_t id) { return id == *(uint32_t *)column; }
static uint32_t to_column(const void *column, uint32_t id) {
    (void)id;
    return *(const uint32_t *)column;
}

static bool is_known(const facts *known, const dt_expr *condition) {
    for (uint32_t i = 0; i < known->count; i++) {
        if (dt_expr_equals(known->conditions[i], condition)) return true;
    }
    return false;
}

static void learn(facts *known, const dt_expr *condition, uint32_t id) {
    dt_logical_plan *plan = known->plan;
    if (dt_expr_size(condition) > DT_MOST_COPIED_NODES || dt_expr_uses_partition(condition)) return;
    if (dt_expr_is_constant(condition) || !dt_expr_all_columns(condition, is_that_column, &id)) return;
    dt_arena mark = *plan->lasting;
    condition = dt_expr_unless_false(plan->lasting, dt_map_columns(plan, condition, to_column, &known->subject));
    if (dt_logical_has(plan, condition) && !is_known(known, condition)) {
        known->conditions[known->count++] = condition;
    } else {
        dt_arena_rewind(plan->lasting, &mark);
    }
}

static void gather(facts *known, const dt_logical *node, uint32_t id);

static void gather_from_partner(facts *known, const dt_join_node *join, int side, uint32_t id) {
    uint32_t at = 0;
    while (at < join->keys[side].count && join->keys[side].items[at].column != id) at++;
    if (join->kind == DT_JOIN_INNER && at < join->keys[side].count)
        gather(known, join->node.inputs[!side], join->keys[!side].items[at].column);
}

/* From the filters between the node and where the column is defined, and from its partners in the joins on the way. */
static void gather(facts *known, const dt_logical *node, uint32_t id) {
    dt_logical_plan *plan = known->plan;
    while (node != plan->columns[id].definer && node->kind->passage != DT_STOPS_FILTERS && plan->status == DT_OK) {
        int side = node->inputs[DT_RIGHT] && dt_column_is_from(plan, id, node->inputs[DT_RIGHT]);
        if (node->kind == &dt_join_class) gather_from_partner(known, (const dt_join_node *)node, side, id);
        const dt_condition *each = node->kind == &dt_filter_class ? ((const dt_filter_node *)node)->conditions : NULL;
        for (; each && known->count < MOST_FACTS; each = each->next) learn(known, each->expr, id);
        dt_burn(plan->fuel, 50);
        node = node->inputs[side];
    }
}

/* A compute that was inserted for another key is not offered to the rules, so a filter above it would stay there. */
static void filter_key(dt_logical_plan *plan, dt_logical *join, int side, const dt_expr *condition, uint32_t id) {
    dt_logical *input = join->inputs[side];
    bool goes_beneath = input->kind == &dt_compute_class && plan->columns[id].definer != input;
    dt_filter_input(plan, goes_beneath ? input : join, goes_beneath ? 0 : side, condition);
}

static void infer_for_side(dt_logical_plan *plan, dt_join_node *join, uint32_t index, int side) {
    uint32_t id = join->keys[side].items[index].column;
    if (plan->columns[id].field.type == DT_FLOAT64) return; /* 0 matches -0, and a condition can tell them apart. */
    facts known = {plan, .subject = id};
    gather(&known, join->node.inputs[side], id);
    uint32_t own_count = known.count;
    gather(&known, join->node.inputs[!side], join->keys[!side].items[index].column);
    for (uint32_t i = own_count; i < known.count; i++) filter_key(plan, &join->node, side, known.conditions[i], id);
}

void dt_infer_filters(dt_logical_plan *plan, dt_logical *node) {
    enum { MOST_KEYS = 8 };
    dt_join_node *join = (dt_join_node *)node;
    if (node->kind != &dt_join_class || join->nulls_match) return;
    for (uint32_t i = 0; i < DT_MIN(join->keys[DT_LEFT].count, (uint32_t)MOST_KEYS); i++) {
        for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
            if (!dt_join_preserves(join->kind, side)) infer_for_side(plan, join, i, side);
        }
    }
}
