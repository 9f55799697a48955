/* window.c: the node that computes window calls. Its input is one global sort: on one thread that costs no more than
 * sorting hashed partitions would, and no skew matters to it. */
#include "ops/sort/group_top.h"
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

typedef struct group_top_node {
    dt_node node;
    dt_keys positions;
    uint32_t group_key_count, limit;
} group_top_node;

static dt_operator *build_group_top(const dt_node *node, dt_assignment work) {
    const group_top_node *top = (const group_top_node *)node;
    dt_sort_spec spec = {&node->schema, top->positions.items, top->positions.count, top->limit, work.share};
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_group_top_new(work.context, &spec, top->group_key_count, input) : NULL;
}

static void explain_group_top(const dt_node *node, dt_string *text) {
    const group_top_node *top = (const group_top_node *)node;
    dt_string_format(text, " %u of each group", (unsigned)top->limit);
    dt_keys_explain(top->positions, &node->schema, text);
}

static dt_node *keep_top_rows(dt_plan *plan, const dt_calls_node *logical, dt_node *input, dt_keys order) {
    static const dt_node_class methods = {"keep the top", 1, true, build_group_top, explain_group_top};
    group_top_node *top = dt_node_new(plan, &methods, sizeof *top, input, NULL);
    if (!top) return NULL;
    *top = (group_top_node){top->node, dt_keys_by_position(plan, order, &input->schema), logical->node.grouping_keys,
                            logical->limit};
    top->node.distribution.is_labelled = false;
    return top->positions.items ? &top->node : NULL;
}

static dt_node *sort_input(dt_plan *plan, const dt_calls_node *logical, dt_node *input) {
    dt_keys keys = logical->node.keys,
            order = {dt_arena_alloc(&plan->arena, keys.count + 1, sizeof *keys.items), keys.count};
    if (!order.items) return NULL;
    if (keys.count) memcpy(order.items, keys.items, keys.count * sizeof *keys.items);
    if (logical->ordinal) order.items[order.count++].column = logical->ordinal;
    if (logical->limit) input = keep_top_rows(plan, logical, input, order);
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
