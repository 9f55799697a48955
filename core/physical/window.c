/* window.c: the node that computes window calls. Its input is one global sort: on one thread that costs no more than
 * sorting hashed partitions would, and no skew matters to it. */
#include "physical/lower.h"

typedef struct window_node {
    dt_node node;
    dt_window_spec spec;
} window_node;

static dt_operator *build_window(const dt_node *node, dt_assignment work) {
    dt_window_spec spec = ((const window_node *)node)->spec;
    spec.share = work.share;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_window_new(work.context, &spec, input) : NULL;
}

static void explain_window(const dt_node *node, dt_string *text) {
    const dt_window_spec *spec = &((const window_node *)node)->spec;
    for (uint32_t i = 0; i < spec->call_count && dt_explain_item(text, " ", i, spec->call_count); i++)
        dt_explain_label(text, spec->calls[i].call.label);
}

static dt_node *sort_input(dt_plan *plan, const dt_calls_node *logical, dt_node *input) {
    dt_keys keys = logical->node.keys,
            order = {dt_arena_alloc(&plan->arena, keys.count + 1, sizeof *keys.items), keys.count};
    if (!order.items) return NULL;
    if (keys.count) memcpy(order.items, keys.items, keys.count * sizeof *keys.items);
    if (logical->ordinal) order.items[order.count++].column = logical->ordinal;
    return dt_node_gather(plan, order.count ? dt_node_sort(plan, input, order, DT_NO_LIMIT) : input, false);
}

dt_node *dt_lower_window(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"window", 1, true, build_window, explain_window};
    dt_plan *plan = lowering->plan;
    dt_ids results = ((const dt_calls_node *)node)->results;
    dt_node *input = sort_input(plan, (const dt_calls_node *)node, dt_narrow(lowering, inputs[0], node));
    window_node *window = dt_node_new(plan, &methods, sizeof *window, input, NULL);
    dt_window_call *calls = dt_arena_alloc_raw(&plan->arena, results.count, sizeof *calls);
    dt_schema added = dt_schema_with_room(plan, results.count);
    if (!window || !calls || !added.fields) return NULL;
    for (uint32_t i = 0; i < results.count; i++) {
        calls[i] = dt_locate_call(lowering, results.items[i], &input->schema);
        added.fields[added.count++] = dt_field_of(lowering, results.items[i]);
    }
    dt_keys keys = dt_keys_by_position(plan, node->keys, &input->schema);
    window->spec = (dt_window_spec){&input->schema,      keys.items, keys.count,
                                    node->grouping_keys, calls,      .call_count = results.count};
    window->node.schema = dt_schemas_concat(plan, input->schema, added);
    return keys.items && window->node.schema.fields ? &window->node : NULL;
}
