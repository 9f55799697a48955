/* position.c: the nodes that go by a row's position: limit and ordinal. */
#include "logical/bind.h"

static double estimate_limit(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    return DT_MIN(node->inputs[0]->rows, (double)((const dt_limit_node *)node)->count);
}

static void explain_limit(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    (void)plan;
    dt_string_format(text, " %llu", (unsigned long long)((const dt_limit_node *)node)->count);
}

const dt_logical_class dt_limit_class = {"limit", DT_STOPS_FILTERS, DT_NEEDS_ORDER, .estimate = estimate_limit,
                                         .explain = explain_limit};

void dt_apply_limit(dt_logical_plan *plan, dt_relation *relation, uint64_t count) {
    dt_limit_node *limit = dt_logical_new(plan, &dt_limit_class, sizeof *limit);
    if (limit) limit->count = count;
    dt_apply(relation, (dt_logical *)limit);
}

void dt_verb_limit(dt_verb_call *verb) {
    dt_apply_limit(verb->plan, &verb->inputs[0], (uint64_t)dt_options_int(verb->arguments, "count", 0));
}

static bool prune_ordinal(dt_logical_plan *plan, dt_logical *node) {
    return dt_is_read(plan, ((dt_ordinal_node *)node)->column);
}

/* Only the order of its numbers is used, so a filter may pass it. A position is under a limit, which stops filters. */
const dt_logical_class dt_ordinal_class = {"number rows", DT_PASSES_ALL_ROWS, DT_NEEDS_ORDER, .prune = prune_ordinal};

uint32_t dt_apply_ordinal(dt_logical_plan *plan, dt_relation *relation) {
    dt_ordinal_node *ordinal = dt_logical_new(plan, &dt_ordinal_class, sizeof *ordinal);
    if (!ordinal) return 0;
    dt_apply(relation, &ordinal->node);
    return ordinal->column =
               dt_define_column(plan, &ordinal->node, (dt_field){dt_slice_of("input order"), .type = DT_INT64});
}
