/* push_filters.c: tests each condition as early as it can be.
 *
 *     filter a > 1, b + 1 > 2            filter b + 1 > 2
 *       join                      =>       join
 *         (a)   (b)                          filter a > 1   filter try(b + 1 > 2, true)
 *
 * A condition that can fail moves only to where it meets the very same rows. Elsewhere it stays, and a copy goes down
 * that keeps each row for which it is not surely false. */
#include "logical/rules/rules.h"

enum { NOWHERE = -1, BOTH_SIDES = 2 };

typedef struct grouping {
    const dt_logical_plan *plan;
    const dt_logical *node;
} grouping;

/* A float is no such key: 0 and -0 are one group, which a condition could tell apart. */
static bool is_grouping_key(void *state, uint32_t id) {
    const grouping *groups = state;
    for (uint32_t i = 0; i < groups->node->grouping_keys; i++) {
        if (groups->node->keys.items[i].column == id) return groups->plan->columns[id].field.type != DT_FLOAT64;
    }
    return false;
}

/* The side of a join that the condition can move to, or NOWHERE. A filter above the join cannot move to a side that is
 * padded with NULLs. A condition of the match cannot move to a side whose unmatched rows are kept. Without
 * some of its right rows, an as-of join would choose others. */
static int side_of_join(const dt_logical_plan *plan, const dt_logical *node, const dt_expr *condition,
                        bool is_of_match) {
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        const dt_join_node *join = (const dt_join_node *)node;
        if (dt_join_preserves(join->kind, is_of_match ? side : !side) || (join->ordinal && side == DT_RIGHT)) continue;
        if (dt_expr_is_from(plan, condition, node->inputs[side])) return side;
    }
    return NOWHERE;
}

/* The input that a condition on the node's rows can be tested on instead. */
static int find_side(const dt_logical_plan *plan, const dt_logical *node, const dt_expr *condition) {
    if (node->kind->passage == DT_STOPS_FILTERS) return NOWHERE;
    if (node->kind == &dt_join_class) return side_of_join(plan, node, condition, false);
    if (node->kind == &dt_union_class) return dt_expr_size(condition) <= DT_MOST_COPIED_NODES ? BOTH_SIDES : NOWHERE;
    if (node->kind->passage != DT_PASSES_GROUPS) return dt_expr_is_from(plan, condition, node->inputs[0]) ? 0 : NOWHERE;
    return node->grouping_keys && dt_expr_all_columns(condition, is_grouping_key, &(grouping){plan, node}) ? 0
                                                                                                           : NOWHERE;
}

/* ---- Through computed columns ---- */

typedef struct inlining {
    dt_logical_plan *plan;
    const dt_logical *floor;
    uint32_t size; /* So far. */
} inlining;

static bool inline_column(void *state, const dt_expr *part, const dt_expr **out) {
    inlining *in = state;
    uint32_t id = dt_expr_column_id(part);
    if (id == DT_NO_COLUMN || dt_column_is_from(in->plan, id, in->floor)) return false;
    const dt_expr *value = in->plan->columns[id].value;
    in->size +=
        dt_expr_is_constant(value) || dt_expr_uses_partition(value) ? DT_MOST_COPIED_NODES : dt_expr_size(value);
    if (in->size <= DT_MOST_COPIED_NODES) *out = dt_expr_rewrite(in->plan->lasting, value, inline_column, in);
    return true;
}

/* Whether a later rule may make a key of it, or a range for a join that has no keys. */
static bool may_be_part_of_match(const dt_logical *node, const dt_expr *condition) {
    if (node->kind != &dt_join_class) return false;
    const dt_expr *sides[2];
    return dt_expr_split_call(condition,
                              ((const dt_join_node *)node)->keys[DT_LEFT].count ? "=" : "=,<,<=,>,>=", sides);
}

/* The condition over the columns from before the computes, if it can then pass the node beneath them. Otherwise NULL,
 * since testing it there would only compute things twice. */
static const dt_expr *inline_if_it_passes(dt_logical_plan *plan, dt_logical *compute, const dt_expr *condition) {
    dt_logical *floor = dt_skip_rowwise(plan, compute);
    bool is_shared = floor->kind == &dt_use_class;
    inlining in = {plan, floor, dt_expr_size(condition)};
    if ((floor->kind->passage == DT_STOPS_FILTERS && !is_shared) || in.size > DT_MOST_COPIED_NODES) return NULL;
    dt_arena mark = *plan->lasting;
    const dt_expr *inlined = dt_expr_rewrite(plan->lasting, condition, inline_column, &in);
    dt_burn(plan->fuel, UINT64_C(50) * DT_MIN(in.size, (uint32_t)DT_MOST_COPIED_NODES));
    if (!dt_logical_has(plan, inlined)) return NULL;
    if (in.size <= DT_MOST_COPIED_NODES &&
        (is_shared || find_side(plan, floor, inlined) != NOWHERE || may_be_part_of_match(floor, inlined)))
        return inlined;
    dt_arena_rewind(plan->lasting, &mark);
    return NULL;
}

/* ---- Moving ---- */

typedef struct union_side {
    const dt_union_node *node;
    int side;
} union_side;

static uint32_t source_in_union(const void *state, uint32_t id) {
    const union_side *from = state;
    return from->node->sources[from->side].items[id - from->node->first_id];
}

static void copy_down(dt_logical_plan *plan, dt_logical *node, int side, const dt_expr *condition) {
    if (!dt_logical_has(plan, condition)) return;
    if (side != BOTH_SIDES) dt_filter_input(plan, node, side, condition);
    for (union_side each = {(dt_union_node *)node, DT_LEFT}; side == BOTH_SIDES && each.side <= DT_RIGHT; each.side++)
        dt_filter_input(plan, node, each.side, dt_map_columns(plan, condition, source_in_union, &each));
}

/* The ends of the lists that conditions have been moved to, so that moving one takes neither a search nor memory. */
typedef struct destinations {
    dt_condition **ends[2];
} destinations;

static void move_down(dt_logical_plan *plan, dt_logical *node, int side, dt_condition *condition, destinations *to) {
    dt_filter_node *filter = to->ends[side] ? NULL : dt_filter_below(plan, node, side);
    dt_condition **end = filter ? &filter->conditions : to->ends[side];
    if (!end || plan->status != DT_OK) return;
    while (*end) end = &(*end)->next;
    *end = condition;
    condition->next = NULL;
    to->ends[side] = end;
}

/* `link` leads to a list of conditions on the node's rows, or to a join's own. */
static void push_conditions(dt_logical_plan *plan, dt_logical *node, dt_condition **link, bool are_of_match) {
    destinations to = {0};
    bool meets_same_rows = node->kind->passage != DT_PASSES_SOME_ROWS;
    for (dt_condition *condition; (condition = *link) && plan->status == DT_OK;) {
        const dt_expr *expr = condition->expr;
        int side = dt_expr_uses_partition(expr) ? NOWHERE
                   : are_of_match               ? side_of_join(plan, node, expr, true)
                                                : find_side(plan, node, expr);
        bool can_move = meets_same_rows || dt_expr_can_move(expr);
        if (node->kind == &dt_compute_class && (side == NOWHERE || !can_move) && !dt_expr_uses_partition(expr)) {
            expr = inline_if_it_passes(plan, node, expr);
            side = expr ? 0 : NOWHERE;
            can_move = expr && (meets_same_rows || dt_expr_can_move(expr));
        }
        if (side == NOWHERE || !can_move) {
            if (side != NOWHERE) copy_down(plan, node, side, dt_expr_unless_false(plan->lasting, expr));
            meets_same_rows = false; /* It may be what guards the later ones. */
            link = &condition->next;
            continue;
        }
        *link = condition->next;
        condition->expr = expr;
        if (side == BOTH_SIDES) {
            copy_down(plan, node, side, expr);
        } else {
            move_down(plan, node, side, condition, &to);
        }
    }
}

void dt_push_filters(dt_logical_plan *plan, dt_logical *node) {
    if (node->kind == &dt_join_class) push_conditions(plan, node, &((dt_join_node *)node)->conditions, true);
    dt_filter_node *above = dt_filter_above(node);
    if (!above) return;
    if (node->kind == &dt_filter_class) {
        dt_condition **end = &((dt_filter_node *)node)->conditions;
        while (*end) end = &(*end)->next;
        *end = above->conditions;
        above->conditions = NULL;
    } else {
        push_conditions(plan, node, &above->conditions, false);
    }
    if (!above->conditions) dt_logical_remove(&above->node);
}
