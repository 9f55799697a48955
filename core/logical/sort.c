/* sort.c: the node that sorts, and the verbs sort and sort_within. */
#include "logical/bind.h"

static double estimate_sort(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    const dt_sort_node *sort = (const dt_sort_node *)node;
    return sort->limit == DT_NO_LIMIT ? node->inputs[0]->rows : DT_MIN(node->inputs[0]->rows, (double)sort->limit);
}

static void explain_sort(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    (void)plan;
    const dt_sort_node *sort = (const dt_sort_node *)node;
    if (sort->is_within) dt_string_append_text(text, " each partition");
    if (sort->limit != DT_NO_LIMIT) dt_string_format(text, " for the top %llu", (unsigned long long)sort->limit);
}

/* It is stable, so it needs the order of its input. It gets a limit only once no filter is left to pass it. */
const dt_logical_class dt_sort_class = {"sort", DT_PASSES_ALL_ROWS, DT_NEEDS_ORDER, .estimate = estimate_sort,
                                        .explain = explain_sort};

void dt_restore_order(dt_logical_plan *plan, dt_relation *relation, uint32_t ordinal) {
    dt_sort_node *sort = dt_logical_new(plan, &dt_sort_class, sizeof *sort);
    if (!sort) return;
    sort->limit = DT_NO_LIMIT;
    sort->restores_order = true;
    sort->node.order_use = DT_IGNORES_ORDER;
    dt_keys_add(plan, &sort->node.keys, (dt_sort_key){.column = ordinal});
    dt_apply(relation, &sort->node);
}

static void bind_sort(dt_verb_call *verb, bool is_within) {
    dt_sort_node *sort = dt_verb_node(verb, &dt_sort_class, sizeof *sort);
    if (!sort) return;
    dt_bind_keys(verb, "key", DT_FOR_ORDER, &sort->node.keys);
    if (!dt_next_step(verb)) return;
    sort->limit = DT_NO_LIMIT;
    sort->is_within = is_within;
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], &sort->node);
}

void dt_verb_sort(dt_verb_call *verb) { bind_sort(verb, false); }
void dt_verb_sort_within(dt_verb_call *verb) { bind_sort(verb, true); }
