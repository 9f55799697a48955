/* window.c: the node that computes window calls. Its input is one global sort: on one thread that costs no more than
 * sorting hashed partitions would, and no skew matters to it. */
#include "plan/window.h"

typedef struct window_node {
    dt_node node;
    dt_window_set set;
    bool has_sort; /* Its input is a sort that nothing else needs. */
    dt_window_spec spec;
} window_node;

static dt_node *append_results(dt_plan *plan, window_node *window) {
    dt_node *node = &window->node;
    node->schema = (dt_schema){0};
    bool has_input = dt_plan_append_columns(plan, &node->schema, node->inputs[0]->schema);
    return has_input && dt_plan_append_columns(plan, &node->schema, window->set.results) ? node : NULL;
}

static dt_node *prune_window(dt_plan *plan, dt_node *node, bool order_matters) {
    dt_window_set *set = &((window_node *)node)->set;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < set->results.count; i++) {
        if (!dt_is_needed(plan, set->results.fields[i].id)) continue;
        const dt_aggregate_call *call = &set->calls[i].call;
        for (uint32_t j = 0; j < call->argument_count; j++) dt_need_column(plan, call->arguments[j]);
        if (call->filter != DT_NO_COLUMN) dt_need_column(plan, call->filter);
        set->calls[kept] = set->calls[i];
        set->results.fields[kept++] = set->results.fields[i];
    }
    set->results.count = kept;
    if (kept == 0) {
        bool has_sort = ((window_node *)node)->has_sort;
        return dt_prune(plan, has_sort ? node->inputs[0]->inputs[0] : node->inputs[0], order_matters || has_sort);
    }
    dt_need_keys(plan, set->keys);
    return dt_prune_through(plan, node, true) ? append_results(plan, (window_node *)node) : NULL;
}

static dt_node *distribute_window(dt_plan *plan, dt_node *node) {
    window_node *window = (window_node *)node;
    const dt_window_set *set = &window->set;
    dt_node *input = node->inputs[0] = dt_node_gather(plan, node->inputs[0], false);
    if (!input) return NULL;
    node->flow = input->flow;
    for (dt_window_call *each = set->calls; each < set->calls + set->results.count; each++) {
        dt_aggregate_call *call = &each->call;
        for (uint32_t i = 0; i < call->argument_count; i++) {
            call->arguments[i] = dt_schema_find_id(&input->schema, call->arguments[i]);
        }
        if (call->filter != DT_NO_COLUMN) call->filter = dt_schema_find_id(&input->schema, call->filter);
    }
    dt_keys keys = dt_keys_by_position(plan, set->keys, &input->schema);
    window->spec = (dt_window_spec){&input->schema,           keys.items, keys.count,
                                    set->partition_key_count, set->calls, .call_count = set->results.count};
    return keys.items ? node : NULL;
}

static dt_operator *build_window(const dt_node *node, dt_assignment work) {
    dt_window_spec spec = ((const window_node *)node)->spec;
    spec.share = work.share;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_window_new(work.context, &spec, input) : NULL;
}

static void explain_window(const dt_node *node, dt_string *text) {
    const dt_schema *results = &((const window_node *)node)->set.results;
    for (uint32_t i = 0; i < results->count; i++) {
        dt_string_append_text(text, i ? ", " : " ");
        dt_string_append(text, results->fields[i].name);
    }
}

dt_node *dt_node_window(dt_plan *plan, dt_node *input, const dt_window_set *set, uint32_t ordinal_id) {
    static const dt_node_class methods = {"window",
                                          1,
                                          true,
                                          .prune = prune_window,
                                          .distribute = distribute_window,
                                          .build = build_window,
                                          .explain = explain_window};
    dt_keys order = {0};
    for (uint32_t i = 0; i < set->keys.count; i++) {
        if (!dt_keys_add(plan, &order, set->keys.items[i])) return NULL;
    }
    if (ordinal_id != DT_NO_COLUMN && !dt_keys_add(plan, &order, (dt_sort_key){.column = ordinal_id})) return NULL;
    window_node *window =
        dt_node_new(plan, &methods, sizeof *window, order.count ? dt_node_sort(plan, input, order) : input, NULL);
    if (!window) return NULL;
    window->set = *set;
    window->has_sort = order.count > 0;
    return append_results(plan, window);
}
