/* filter.c: lists of conditions, the node that tests them, and its verb. */
#include "logical/bind_window.h"

/* A larger `and` stays one condition, so that a rule has few to move. */
enum { MOST_SPLIT_NODES = 2048 };

static dt_condition **append_terms(dt_logical_plan *plan, dt_condition **end, const dt_expr *expr) {
    const dt_expr *sides[2];
    if (dt_expr_size(expr) <= MOST_SPLIT_NODES && dt_expr_split_and(expr, sides))
        return append_terms(plan, append_terms(plan, end, sides[0]), sides[1]);
    if (!(*end = dt_logical_alloc(plan, 1, sizeof **end))) return end;
    (*end)->expr = expr;
    return &(*end)->next;
}

void dt_conditions_add(dt_logical_plan *plan, dt_condition **list, const dt_expr *expr) {
    while (*list) list = &(*list)->next;
    if (dt_logical_has(plan, expr)) append_terms(plan, list, expr);
}

void dt_conditions_mark_read(dt_logical_plan *plan, const dt_logical *reader, const dt_condition *list) {
    for (; list; list = list->next) dt_mark_expr_read(plan, reader, list->expr);
}

static uint32_t count_conditions(const dt_condition *list) {
    uint32_t count = 0;
    for (; list; list = list->next) count++;
    return count;
}

void dt_conditions_explain(const dt_condition *list, const char *first, dt_string *text) {
    for (uint32_t i = 0, count = count_conditions(list); list && dt_explain_item(text, first, i, count); i++) {
        dt_expr_explain(list->expr, text);
        list = list->next;
    }
}

/* Of the next `count`, as a balanced tree. */
static const dt_expr *join_next(dt_arena *arena, const dt_condition **next, uint32_t count) {
    const dt_expr *first = count > 1 ? join_next(arena, next, count / 2) : (*next)->expr;
    if (count > 1) return dt_expr_and(arena, first, join_next(arena, next, count - count / 2));
    *next = (*next)->next;
    return first;
}

const dt_expr *dt_conditions_and(dt_arena *arena, const dt_condition *list) {
    return join_next(arena, &list, count_conditions(list));
}

static void mark_reads_of_filter(dt_logical_plan *plan, const dt_logical *node) {
    dt_conditions_mark_read(plan, node, ((const dt_filter_node *)node)->conditions);
}

/* Each condition is taken to keep half of the rows. */
static double estimate_filter(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    uint32_t count = count_conditions(((const dt_filter_node *)node)->conditions);
    return node->inputs[0]->rows / (double)(1U << DT_MIN(count, 10U));
}

static void explain_filter(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    (void)plan;
    dt_conditions_explain(((const dt_filter_node *)node)->conditions, " ", text);
}

const dt_logical_class dt_filter_class = {"filter", DT_PASSES_SOME_ROWS, .mark_reads = mark_reads_of_filter,
                                          .estimate = estimate_filter, .explain = explain_filter};
const dt_logical_class dt_skip_class = {"skip unless", DT_STOPS_FILTERS, .mark_reads = mark_reads_of_filter,
                                        .explain = explain_filter};

void dt_verb_filter(dt_verb_call *verb) {
    dt_window_binding *windows = dt_verb_state(verb, sizeof *windows);
    if (dt_next_step(verb)) dt_windows_start(windows, verb);
    while (dt_next_item(verb, "expr", DT_ITEM_PLAIN, &verb->rows[0])) {
        const dt_expr *condition = dt_bind_item_condition(verb, &windows->binding);
        dt_filter_node *filter = condition ? dt_logical_new(verb->plan, &dt_filter_class, sizeof *filter) : NULL;
        if (!filter) return;
        dt_conditions_add(verb->plan, &filter->conditions, condition);
        dt_windows_finish(windows);
        dt_apply(&verb->inputs[0], &filter->node);
    }
}
