/* find_join_ranges.c: up to two inequalities between the sides of a join become its range, so that rows meet by order.
 *
 *     filter t >= lo, t <= hi + 5           filter t <= hi + 5
 *       join                          =>      join on t >= lo, t <= b
 *         (t)   (lo, hi)                        (t)   compute try(hi + 5, the greatest value) as b
 *
 * A bound is computed for every row of its side, so it must not fail. Where it would, it lets every pair through, and
 * the written condition stays to judge them. That also stays where a bound is only near it, as after a conversion. */
#include <math.h>

#include "logical/rules/rules.h"
#include "types/decimal.h"

enum { MOST_CANDIDATES = 8 };

typedef struct candidate {
    dt_comparison comparison;
    dt_condition *written; /* If the comparison says the very same, and so can replace it. */
} candidate;

typedef struct search {
    dt_logical_plan *plan;
    dt_join_node *join;
    candidate candidates[MOST_CANDIDATES];
    uint32_t count;
} search;

static bool is_of_side(const search *s, const dt_expr *expr, int side) {
    return dt_expr_has_columns(expr) && dt_expr_is_from(s->plan, expr, s->join->node.inputs[side]);
}

static void consider(search *s, dt_comparison comparison, dt_condition *written) {
    if (!dt_logical_has(s->plan, comparison.operands[0]) || !dt_logical_has(s->plan, comparison.operands[1])) return;
    if (is_of_side(s, comparison.operands[1], DT_LEFT)) comparison = dt_comparison_mirrored(comparison);
    if (s->count < MOST_CANDIDATES && is_of_side(s, comparison.operands[DT_LEFT], DT_LEFT) &&
        is_of_side(s, comparison.operands[DT_RIGHT], DT_RIGHT))
        s->candidates[s->count++] = (candidate){comparison, written};
}

/* ---- Bands that are written as a difference ---- */

static const dt_expr *apply(const search *s, const char *name, const dt_expr *first, const dt_expr *second) {
    return dt_expr_call(s->plan->lasting, name, (const dt_expr *[]){first, second}, 2);
}

/* A difference of floats is rounded, and may come down to the limit from just above it. NULL for an infinite limit. */
static const dt_expr *limit_with_slack(const search *s, const dt_expr *limit) {
    dt_vector *value;
    if (!dt_logical_check(s->plan, dt_expr_constant(limit, s->plan->context, &value))) return NULL;
    bool is_finite = fabs(value->floats[0]) < 1e300;
    dt_vector_release(value);
    if (!is_finite) return NULL;
    limit = apply(s, "*", limit, dt_expr_from_text(s->plan->lasting, "1.000001e0", NULL, 0));
    return dt_logical_has(s->plan, limit) ? limit : NULL;
}

/* `a - b < c` gives `a < b + c`, and `abs(a - b) < c` gives `a > b - c` too. */
static void consider_difference(search *s, dt_comparison written) {
    if (dt_expr_is_constant(written.operands[0])) written = dt_comparison_mirrored(written);
    const dt_expr *difference = written.operands[0], *limit = written.operands[1], *terms[2];
    bool is_distance = written.lesser == 0 && dt_expr_split_unary(difference, "abs", &difference);
    if (!dt_expr_is_constant(limit) || !dt_expr_split_call(difference, "-", terms)) return;
    int first_side = is_of_side(s, terms[0], DT_RIGHT);
    if (!is_of_side(s, terms[0], first_side) || !is_of_side(s, terms[1], !first_side)) return;
    dt_type type = dt_expr_type(terms[1]), limit_type = dt_expr_type(limit);
    if (is_distance && type == DT_FLOAT64 && limit_type == DT_FLOAT64) {
        if (!(limit = limit_with_slack(s, limit))) return;
        written.is_strict = false;
    } else if (type == DT_DATE ? limit_type != DT_INT64 : !dt_type_is_exact(type) || !dt_type_is_exact(limit_type)) {
        return;
    }
    consider(s, (dt_comparison){{terms[0], apply(s, "+", terms[1], limit)}, written.lesser, written.is_strict}, NULL);
    if (is_distance)
        consider(s, (dt_comparison){{terms[0], apply(s, "-", terms[1], limit)}, 1, written.is_strict}, NULL);
}

/* ---- Choosing ---- */

static void gather(search *s, dt_condition *condition) {
    for (; condition && s->count < MOST_CANDIDATES && s->plan->status == DT_OK; condition = condition->next) {
        dt_comparison comparison;
        if (dt_expr_uses_partition(condition->expr) || !dt_split_inequality(condition->expr, &comparison)) continue;
        consider(s, comparison, condition);
        consider_difference(s, comparison);
    }
}

/* Two that bound one value from both ends leave the fewest pairs, and next come two that look like an overlap. */
static int rate_pair(const dt_comparison *a, const dt_comparison *b) {
    if (a->lesser == b->lesser) return 1;
    return dt_expr_equals(a->operands[0], b->operands[0]) || dt_expr_equals(a->operands[1], b->operands[1]) ? 3 : 2;
}

static void remove_condition(dt_condition **link, const dt_condition *condition) {
    while (*link && *link != condition) link = &(*link)->next;
    if (*link) *link = condition->next;
}

static void add_inequality(const search *s, const candidate *chosen, dt_filter_node *above) {
    dt_logical_plan *plan = s->plan;
    dt_comparison comparison = chosen->comparison;
    /* A conversion keeps the order of values, but may make unequal ones equal. */
    bool is_converted = dt_unify_comparison(plan->lasting, &comparison);
    dt_join_inequality inequality = {.lesser_side = comparison.lesser, comparison.is_strict && !is_converted};
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        const dt_expr *bound = dt_expr_or_extreme(plan->lasting, comparison.operands[side], side != comparison.lesser);
        if (!dt_logical_has(plan, bound)) return;
        uint32_t id = dt_expr_column_id(bound);
        dt_compute_node *compute = id == DT_NO_COLUMN ? dt_compute_below(plan, &s->join->node, side) : NULL;
        if (compute) id = dt_compute(plan, &compute, dt_name_of_bound(plan, comparison.operands[side]), bound);
        inequality.columns[side] = id;
    }
    s->join->inequalities[s->join->inequality_count++] = inequality;
    if (!chosen->written || is_converted || !dt_expr_can_move(chosen->written->expr)) return;
    remove_condition(&s->join->conditions, chosen->written);
    if (above) remove_condition(&above->conditions, chosen->written);
}

void dt_find_join_ranges(dt_logical_plan *plan, dt_logical *node) {
    dt_join_node *join = (dt_join_node *)node;
    if (node->kind != &dt_join_class || join->nulls_match || join->ordinal) return;
    bool has_keys = join->keys[DT_LEFT].count > 0;
    if (has_keys && join->strategy == DT_JOIN_BY_MERGE) return;
    search s = {plan, .join = join};
    gather(&s, join->conditions);
    uint32_t own_count = s.count;
    dt_filter_node *above = join->kind == DT_JOIN_INNER ? dt_filter_above(node) : NULL;
    if (above) gather(&s, above->conditions);

    uint32_t first = 0, second = 0;
    int best = 0;
    for (uint32_t i = 0; i < s.count; i++) {
        for (uint32_t j = i + 1; j < s.count; j++) {
            int rating = rate_pair(&s.candidates[i].comparison, &s.candidates[j].comparison);
            if (rating <= best) continue;
            best = rating;
            first = i;
            second = j;
        }
    }
    /* One inequality after a join on keys drops about half of the pairs, which is not worth a sort. */
    if (s.count == 0 || (has_keys && own_count == 0 && !second)) return;
    add_inequality(&s, &s.candidates[first], above);
    if (second) add_inequality(&s, &s.candidates[second], above);
    if (above && !above->conditions) dt_logical_remove(&above->node);
}
