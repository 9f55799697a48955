/* filter.c: the filter verb. Each part of a condition sinks towards the sources on its own. */
#include "logical/binders.h"
#include "ops/rowwise/rowwise.h"
#include "plan/window.h"

typedef struct filter_node {
    dt_node node;
    const dt_expr *condition;
} filter_node;

/* An earlier filter may be what keeps a condition from failing. Where both would end up side by side, the user's
 * order stands. */
static dt_node **filter_filter_target(dt_node *node, const dt_expr *condition) {
    dt_node *input = node->inputs[0];
    if (!input->methods->filter_target || !dt_expr_can_move(condition)) return NULL;
    return input->methods->filter_target(input, condition);
}

static dt_node *prune_filter(dt_plan *plan, dt_node *node, bool order_matters) {
    dt_need_expr(plan, ((filter_node *)node)->condition);
    return dt_prune_through(plan, node, order_matters);
}

static dt_node *distribute_filter(dt_plan *plan, dt_node *node) {
    if (dt_expr_uses_partition(((filter_node *)node)->condition)) {
        node->inputs[0] = dt_node_labelled(plan, node->inputs[0]);
        if (!node->inputs[0]) return NULL;
        node->flow = node->inputs[0]->flow;
    }
    if (node->flow.size != DT_UNKNOWN_SIZE) node->flow.size /= 2;
    return node;
}

static dt_operator *build_filter(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_filter_new(work.context, &node->schema, ((const filter_node *)node)->condition, input) : NULL;
}

static void explain_filter(const dt_node *node, dt_string *text) {
    dt_string_append_text(text, " ");
    dt_expr_explain(((const filter_node *)node)->condition, text);
}

static dt_node *add_filter(dt_plan *plan, dt_node *input, const dt_expr *condition) {
    static const dt_node_class methods = {"filter",
                                          1,
                                          .filter_target = filter_filter_target,
                                          .prune = prune_filter,
                                          .distribute = distribute_filter,
                                          .build = build_filter,
                                          .explain = explain_filter};
    if (!input || !condition) return NULL;
    const dt_expr *left;
    const dt_expr *right;
    if (dt_expr_split_and(condition, &left, &right)) return add_filter(plan, add_filter(plan, input, left), right);

    dt_node **place = &input;
    while ((*place)->methods->filter_target && !dt_expr_uses_partition(condition)) {
        dt_node **deeper = (*place)->methods->filter_target(*place, condition);
        if (!deeper) break;
        place = deeper;
    }
    filter_node *filter = dt_node_new(plan, &methods, sizeof *filter, *place, NULL);
    if (!filter) return NULL;
    filter->condition = condition;
    *place = &filter->node;
    return input;
}

static bool is_filter(const dt_node *node) { return node->methods->prune == prune_filter; }

bool dt_offer_filters(dt_plan *plan, const dt_node *node) {
    const dt_expr **conditions = NULL;
    uint32_t count = 0;
    for (; is_filter(node) || dt_node_is_projection(node); node = node->inputs[0]) {
        const dt_expr *condition = is_filter(node) ? ((const filter_node *)node)->condition : NULL;
        if (!condition || dt_expr_uses_partition(condition)) continue;
        conditions = dt_arena_extend(&plan->arena, conditions, count, sizeof *conditions);
        if (!conditions) return false;
        conditions[count++] = condition;
    }
    if (node->source && node->source->methods->skip_files)
        node->source->methods->skip_files(node->source, &(dt_scan_filter){conditions, count, &node->schema});
    for (uint32_t i = 0; i < node->methods->input_count; i++) {
        if (!dt_offer_filters(plan, node->inputs[i])) return false;
    }
    return true;
}

dt_node *dt_verb_filter(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    dt_error *error = plan->context->error;
    dt_node *node = inputs[0];
    for (const dt_option *o = dt_options_first(arguments, "expr"); o && node; o = dt_options_next(o, "expr")) {
        dt_windows windows = dt_windows_over(plan, node);
        dt_item item;
        const dt_expr *condition;
        if (dt_item_parse(&plan->arena, o, DT_ITEM_PLAIN, &node->schema, &item, error) != DT_OK) return NULL;
        if (dt_expr_bind_condition(&windows.scope, item.syntax, &condition, error) != DT_OK) return NULL;
        dt_node *input = dt_windows_finish(&windows);
        dt_node *filtered = add_filter(plan, input, condition);
        node = input == node ? filtered : dt_node_pick(plan, filtered, &node->schema);
    }
    return node;
}
