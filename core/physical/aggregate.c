/* aggregate.c: the aggregate node: combined on the map side, shuffled by key and finished, unless its input is
 * partitioned by its keys already. */
#include "physical/lower.h"

typedef struct aggregate_node {
    dt_node node;
    dt_aggregate_spec spec;
} aggregate_node;

static dt_operator *build_aggregate(const dt_node *node, dt_assignment work) {
    dt_aggregate_spec spec = ((const aggregate_node *)node)->spec;
    spec.input = &node->inputs[0]->schema;
    spec.share = work.share;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_aggregate_new(work.context, &spec, input) : NULL;
}

static void explain_aggregate(const dt_node *node, dt_string *text) {
    const dt_aggregate_spec *spec = &((const aggregate_node *)node)->spec;
    for (uint32_t i = 0; i < spec->call_count && dt_explain_item(text, " ", i, spec->call_count); i++)
        dt_explain_label(text, spec->calls[i].label);
    for (uint32_t i = 0; i < spec->key_count && dt_explain_item(text, " by ", i, spec->key_count); i++)
        dt_explain_label(text, node->schema.fields[i].name);
}

static dt_node *add_combiner(dt_plan *plan, dt_aggregate_spec spec, dt_node *input) {
    static const dt_node_class methods = {"combine", 1, true, build_aggregate, explain_aggregate};
    aggregate_node *combiner = dt_node_new(plan, &methods, sizeof *combiner, input, NULL);
    dt_schema states = {0};
    if (!combiner || !dt_aggregate_add_state_fields(spec.calls, spec.call_count, &plan->arena, &states)) return NULL;
    for (uint32_t i = 0; i < states.count; i++) states.fields[i].id = plan->column_count++;
    combiner->spec = spec;
    combiner->spec.phase = DT_AGGREGATE_COMBINE;
    combiner->node.schema = dt_schemas_concat(plan, (dt_schema){input->schema.fields, spec.key_count}, states);
    return combiner->node.schema.fields ? &combiner->node : NULL;
}

/* The operator takes its keys first. What the calls take follows, each column once. */
static dt_node *arrange_input(dt_lowering *lowering, const dt_calls_node *logical, dt_node *input) {
    dt_keys keys = logical->node.keys;
    dt_schema columns = dt_schema_with_room(lowering->plan, keys.count + (size_t)input->schema.count);
    bool *is_taken = dt_arena_alloc(&lowering->logical->arena, input->schema.count, sizeof *is_taken);
    if (!columns.fields || !is_taken) return NULL;
    for (uint32_t i = 0; i < keys.count; i++) {
        columns.fields[columns.count++] = dt_field_of(lowering, keys.items[i].column);
        is_taken[dt_locate(lowering, &input->schema, keys.items[i].column)] = true;
    }
    for (uint32_t i = 0; i < input->schema.count; i++) {
        uint32_t id = input->schema.fields[i].id;
        if (!is_taken[i] && dt_is_read_here_or_above(lowering, &logical->node, id))
            columns.fields[columns.count++] = input->schema.fields[i];
    }
    return dt_pick_columns(lowering, input, columns);
}

dt_node *dt_lower_aggregate(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"aggregate", 1, true, build_aggregate, explain_aggregate};
    dt_plan *plan = lowering->plan;
    dt_ids results = ((const dt_calls_node *)node)->results;
    dt_node *input = arrange_input(lowering, (const dt_calls_node *)node, inputs[0]);
    dt_aggregate_call *calls = dt_arena_alloc_raw(&plan->arena, results.count, sizeof *calls);
    dt_schema columns = dt_schema_with_room(plan, (size_t)node->keys.count + results.count);
    if (!input || !calls || !columns.fields) return NULL;
    bool can_combine = plan->settings.combine;
    for (uint32_t i = 0; i < node->keys.count; i++) columns.fields[columns.count++] = input->schema.fields[i];
    for (uint32_t i = 0; i < results.count; i++) {
        calls[i] = dt_locate_call(lowering, results.items[i], &input->schema).call;
        can_combine &= dt_aggregate_can_combine(&calls[i]);
        columns.fields[columns.count++] = dt_field_of(lowering, results.items[i]);
    }
    dt_aggregate_spec spec = {DT_AGGREGATE_WHOLE, .key_count = node->keys.count, .calls = calls,
                              .call_count = results.count};
    if (!dt_keeps_together(&input->distribution, node->keys)) {
        /* An exchange keeps the order of each producer's rows, so with one producer it keeps all of it. */
        bool needs_order = input->distribution.is_ordered && node->order_use == DT_NEEDS_ORDER;
        if (needs_order && !plan->settings.is_for_cluster) input->distribution.task_count = 1;
        input->distribution.is_placed = false;
        if (can_combine) input = add_combiner(plan, spec, input);
        if (can_combine) spec.phase = DT_AGGREGATE_FINISH;
        input = dt_node_bring_together(plan, input, node->keys);
    }
    aggregate_node *aggregate = dt_node_new(plan, &methods, sizeof *aggregate, input, NULL);
    if (!aggregate) return NULL;
    aggregate->spec = spec;
    aggregate->node.schema = columns;
    aggregate->node.distribution.is_ordered = aggregate->node.distribution.is_labelled = false;
    aggregate->node.distribution.is_deferred = spec.phase == DT_AGGREGATE_FINISH;
    return dt_node_in_lanes(plan, &aggregate->node);
}
