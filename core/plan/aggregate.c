/* aggregate.c: the aggregate node: combined on the map side, shuffled by key and finished, unless its input is
 * partitioned by its keys already. */
#include "plan/aggregate.h"

typedef struct aggregate_node {
    dt_node node;
    dt_aggregate_spec spec;
    dt_aggregate_call *calls;
} aggregate_node;

bool dt_grouping_add_key(dt_plan *plan, dt_grouping *grouping, dt_slice name, const dt_expr *expr) {
    return dt_projection_add(plan, &grouping->input, name, expr) != DT_NO_COLUMN &&
           dt_schema_add(&grouping->output, &plan->arena, grouping->input.schema.fields[grouping->key_count++]);
}

dt_inference *dt_inference_of_result(const dt_aggregate_call *call, const dt_expr *argument) {
    return !call->function || dt_aggregate_picks_a_value(call) ? dt_expr_inference(argument) : NULL;
}

const dt_field *dt_grouping_add_call(dt_plan *plan, dt_grouping *grouping, dt_aggregate_call call,
                                     const dt_expr *const *arguments, const dt_expr *filter) {
    for (uint32_t i = 0; i < call.argument_count; i++) {
        if (!arguments[i]) return NULL;
        call.argument_types[i] = dt_expr_type(arguments[i]);
    }
    dt_error *error = plan->context->error;
    dt_status status = dt_aggregate_bind(&call, error);
    for (uint32_t i = 0; i < call.argument_count; i++) {
        dt_inference *inference = dt_expr_inference(arguments[i]);
        if (status == DT_OK && dt_aggregate_orders_by(&call, i)) status = dt_inference_allows_order(inference, error);
        if (status != DT_OK) dt_inference_explain(inference, error);
    }
    if (status != DT_OK) return NULL;
    for (uint32_t i = 0; i < call.argument_count; i++) {
        const dt_expr *argument = dt_expr_convert(&plan->arena, arguments[i], call.argument_types[i]);
        call.arguments[i] = dt_projection_require(plan, &grouping->input, dt_slice_of("argument"), argument);
        if (call.arguments[i] == DT_NO_COLUMN) return NULL;
    }
    call.filter = dt_projection_require(plan, &grouping->input, dt_slice_of("filter"), filter);
    uint32_t count = grouping->output.count - grouping->key_count;
    dt_aggregate_call *calls = dt_arena_extend(&plan->arena, grouping->calls, count, sizeof call);
    if (!calls || (filter && call.filter == DT_NO_COLUMN)) return NULL;
    calls[count] = call;
    grouping->calls = calls;
    dt_field result = dt_plan_new_field(plan, call.label, call.type);
    if (call.argument_count > 0) result.inference = dt_inference_of_result(&call, arguments[0]);
    if (!dt_schema_add(&grouping->output, &plan->arena, result)) return NULL;
    return &grouping->output.fields[grouping->output.count - 1];
}

static dt_node **aggregate_filter_target(dt_node *node, const dt_expr *condition) {
    dt_schema keys = {node->schema.fields, ((aggregate_node *)node)->spec.key_count};
    return keys.count && dt_expr_fits(condition, &keys) ? &node->inputs[0] : NULL;
}

static bool any_call(const aggregate_node *aggregate, bool (*test)(const dt_aggregate_call *call), bool outcome) {
    for (uint32_t i = 0; i < aggregate->spec.call_count; i++) {
        if (test(&aggregate->calls[i]) == outcome) return true;
    }
    return false;
}

/* Its input is the grouping's own projection, which has the keys first and keeps them there. */
static dt_node *prune_aggregate(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    aggregate_node *aggregate = (aggregate_node *)node;
    uint32_t key_count = aggregate->spec.key_count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < key_count; i++) dt_need_column(plan, node->schema.fields[i].id);
    for (uint32_t i = 0; i < aggregate->spec.call_count; i++) {
        dt_aggregate_call call = aggregate->calls[i];
        if (!dt_is_needed(plan, node->schema.fields[key_count + i].id)) continue;
        aggregate->calls[kept++] = call;
        for (uint32_t a = 0; a < call.argument_count; a++) dt_need_column(plan, call.arguments[a]);
        if (call.filter != DT_NO_COLUMN) dt_need_column(plan, call.filter);
    }
    aggregate->spec.call_count = kept;
    if (!dt_needed_columns(plan, &node->schema, &node->schema)) return NULL;
    node->inputs[0] = dt_prune(plan, node->inputs[0], any_call(aggregate, dt_aggregate_needs_order, true));
    return node->inputs[0] ? node : NULL;
}

static dt_operator *build_aggregate(const dt_node *node, dt_assignment work) {
    dt_aggregate_spec spec = ((const aggregate_node *)node)->spec;
    spec.input = &node->inputs[0]->schema;
    spec.share = work.share;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_aggregate_new(work.context, &spec, input) : NULL;
}

static void explain_aggregate(const dt_node *node, dt_string *text) {
    const dt_aggregate_spec *spec = &((const aggregate_node *)node)->spec;
    for (uint32_t i = 0; i < spec->call_count; i++) {
        dt_string_format(text, "%s %.*s", i ? "," : "", DT_SLICE_ARGS(spec->calls[i].label));
    }
    for (uint32_t i = 0; i < spec->key_count; i++) {
        dt_string_format(text, "%s %.*s", i ? "," : " by", DT_SLICE_ARGS(node->schema.fields[i].name));
    }
}

static dt_node *add_combiner(dt_plan *plan, const aggregate_node *aggregate, dt_node *input) {
    static const dt_node_class methods = {"combine", 1, true, .build = build_aggregate, .explain = explain_aggregate};
    aggregate_node *combiner = dt_node_new(plan, &methods, sizeof *combiner, input, NULL);
    if (!combiner) return NULL;
    combiner->spec = aggregate->spec;
    combiner->spec.phase = DT_AGGREGATE_COMBINE;
    dt_schema *schema = &combiner->node.schema;
    *schema = (dt_schema){0};
    dt_schema keys = {aggregate->node.schema.fields, aggregate->spec.key_count};
    if (!dt_plan_append_columns(plan, schema, keys)) return NULL;
    if (!dt_aggregate_add_state_fields(aggregate->calls, aggregate->spec.call_count, &plan->arena, schema)) return NULL;
    for (uint32_t i = aggregate->spec.key_count; i < schema->count; i++) schema->fields[i].id = plan->column_count++;
    return &combiner->node;
}

static void find_argument_positions(aggregate_node *aggregate) {
    const dt_schema *input = &aggregate->node.inputs[0]->schema;
    for (uint32_t i = 0; i < aggregate->spec.call_count; i++) {
        dt_aggregate_call *call = &aggregate->calls[i];
        for (uint32_t a = 0; a < call->argument_count; a++) {
            call->arguments[a] = dt_schema_find_id(input, call->arguments[a]);
        }
        call->filter = dt_schema_find_id(input, call->filter);
    }
}

static dt_node *distribute_aggregate(dt_plan *plan, dt_node *node) {
    aggregate_node *aggregate = (aggregate_node *)node;
    dt_node *input = node->inputs[0];
    dt_keys keys = {0};
    for (uint32_t i = 0; i < aggregate->spec.key_count; i++) {
        if (!dt_keys_add(plan, &keys, (dt_sort_key){.column = node->schema.fields[i].id})) return NULL;
    }
    find_argument_positions(aggregate);
    if (!dt_flow_keeps_together(&input->flow, keys)) {
        /* An exchange keeps the order of each producer's rows, so with one producer it keeps all of it. */
        bool needs_order = input->flow.is_ordered && any_call(aggregate, dt_aggregate_needs_order, true);
        if (needs_order && !plan->settings.is_for_cluster) input->flow.task_count = 1;
        if (plan->settings.combine && !any_call(aggregate, dt_aggregate_can_combine, false)) {
            input = add_combiner(plan, aggregate, input);
            aggregate->spec.phase = DT_AGGREGATE_FINISH;
        }
        if (input) input->flow.is_placed = false;
        input = dt_node_bring_together(plan, input, keys);
        if (!input) return NULL;
    }
    node->inputs[0] = input;
    node->flow = input->flow;
    node->flow.is_ordered = node->flow.is_labelled = false;
    node->flow.is_deferred = aggregate->spec.phase == DT_AGGREGATE_FINISH;
    if (keys.count == 0) {
        node->flow.size = dt_schema_row_width(&node->schema);
    } else if (node->flow.size != DT_UNKNOWN_SIZE) {
        node->flow.size /= 2;
    }
    return dt_node_by_parts(plan, node);
}

dt_node *dt_node_aggregate(dt_plan *plan, dt_node *input, const dt_grouping *grouping) {
    static const dt_node_class methods = {"aggregate",
                                          1,
                                          true,
                                          aggregate_filter_target,
                                          .prune = prune_aggregate,
                                          .distribute = distribute_aggregate,
                                          .build = build_aggregate,
                                          .explain = explain_aggregate};
    input = dt_node_project(plan, input, grouping->input);
    aggregate_node *aggregate = dt_node_new(plan, &methods, sizeof *aggregate, input, NULL);
    if (!aggregate) return NULL;
    aggregate->node.schema = grouping->output;
    aggregate->calls = grouping->calls;
    aggregate->spec = (dt_aggregate_spec){.phase = DT_AGGREGATE_WHOLE,
                                          .key_count = grouping->key_count,
                                          .calls = grouping->calls,
                                          .call_count = grouping->output.count - grouping->key_count};
    return &aggregate->node;
}
