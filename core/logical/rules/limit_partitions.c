/* limit_partitions.c: a window hears that only the first rows of each partition are wanted. The filter itself stays.
 *
 *     filter n <= 2                            filter n <= 2
 *       window row_number() as n        =>       window row_number() as n, for the top 2 of each partition
 */
#include "logical/rules/rules.h"
#include "ops/sort/group_top.h"

/* Whether a row's result is made from no row after it. */
static bool looks_only_back(const dt_window_call *call) {
    if (call->kind == DT_WINDOW_VALUE || call->kind == DT_WINDOW_AGGREGATE)
        return call->frame.by_rows && call->frame.last <= 0;
    return call->kind == DT_WINDOW_ROW_NUMBER || call->kind == DT_WINDOW_RANK || call->kind == DT_WINDOW_DENSE_RANK;
}

static bool is_row_number(const dt_logical_plan *plan, const dt_logical *window, const dt_expr *expr) {
    uint32_t id = dt_expr_column_id(expr);
    return id != DT_NO_COLUMN && plan->columns[id].definer == window &&
           plan->columns[id].call->spec.kind == DT_WINDOW_ROW_NUMBER;
}

/* The greatest row number that the condition lets through, and at least 1. INT64_MAX if it does not tell. */
static int64_t greatest_number(dt_logical_plan *plan, const dt_logical *window, const dt_expr *condition) {
    static const struct {
        const char *name;
        int side; /* That has the row number. */
        bool is_strict;
    } forms[] = {{"<=", 0, false}, {"<", 0, true}, {"=", 0, false}, {">=", 1, false}, {">", 1, true}, {"=", 1, false}};
    int64_t greatest = INT64_MAX;
    for (size_t i = 0; i < DT_COUNT_OF(forms); i++) {
        const dt_expr *sides[2];
        if (!dt_expr_split_call(condition, forms[i].name, sides) || !is_row_number(plan, window, sides[forms[i].side]))
            continue;
        const dt_expr *bound = sides[!forms[i].side];
        dt_vector *value;
        if (!dt_expr_is_constant(bound) || dt_expr_type(bound) != DT_INT64 ||
            !dt_logical_check(plan, dt_expr_constant(bound, plan->context, &value)))
            continue;
        greatest = value->ints[0] > 1 ? value->ints[0] - forms[i].is_strict : 1;
        dt_vector_release(value);
    }
    return greatest;
}

/* Whether dropping a row beneath the node only drops that row above it. */
static bool keeps_rows_apart(const dt_logical *node) {
    return dt_is_rowwise(node) || (node->kind == &dt_sort_class && ((const dt_sort_node *)node)->restores_order);
}

void dt_limit_partitions(dt_logical_plan *plan, dt_logical *node) {
    if (node->kind != &dt_window_class || node->keys.count == 0) return;
    dt_calls_node *window = (dt_calls_node *)node;
    for (uint32_t i = 0; i < window->results.count; i++) {
        if (!looks_only_back(&plan->columns[window->results.items[i]].call->spec)) return;
    }
    int64_t limit = INT64_MAX;
    for (const dt_logical *above = node->parent; above && keeps_rows_apart(above); above = above->parent) {
        const dt_condition *each = above->kind == &dt_filter_class ? ((const dt_filter_node *)above)->conditions : NULL;
        for (; each; each = each->next) {
            int64_t greatest = greatest_number(plan, node, each->expr);
            limit = DT_MIN(limit, greatest);
            dt_burn(plan->fuel, 200);
        }
    }
    if (limit <= DT_MOST_GROUP_TOP_ROWS) window->limit = (uint32_t)limit;
}
