/* function.c: the nodes that call a user's function, on rows as they come or on groups. */
#include "column/declaration.h"
#include "physical/lower.h"

#include <stdio.h>

/* ---- The call ---- */

static dt_slice find_payload(const dt_plan *plan, const dt_options *arguments) {
    char handle[24];
    snprintf(handle, sizeof handle, "%lld", (long long)dt_options_int(arguments, "handle", 0));
    const dt_option *given = plan->settings.payloads ? dt_options_last(plan->settings.payloads->group, handle) : NULL;
    return given && given->kind == DT_OPTION_TEXT ? given->text : dt_options_text(arguments, "payload", "");
}

static bool ask_for_columns(dt_plan *plan, dt_call_spec *spec, const dt_schema *columns) {
    dt_string text = {.memory = plan->arena.memory};
    dt_declaration_write(columns, &text);
    dt_slice declaration = text.failed ? (dt_slice){0} : dt_arena_copy(&plan->arena, dt_string_slice(&text));
    dt_string_clear(&text);
    spec->call.schema = declaration.data;
    spec->call.schema_size = declaration.size;
    return declaration.data != NULL;
}

static bool expect_columns(dt_plan *plan, dt_call_spec *spec, const dt_function_node *function) {
    if (function->learns) { /* It is the root of an inner plan, whose `schema` its first rows will set. */
        spec->result.columns = &plan->schema;
        return dt_call_result_start_learning(&spec->result, &plan->arena, function->shown, function->declared) &&
               ask_for_columns(plan, spec, &function->declared);
    }
    spec->result.columns = dt_arena_alloc(&plan->arena, 1, sizeof function->expected);
    if (spec->result.columns) *spec->result.columns = function->expected;
    return spec->result.columns && ask_for_columns(plan, spec, &function->expected);
}

/* A function on groups sees the keys after each input's own columns, and then the number of the group, which the
 * operator below appends to `layout`. */
static bool show_input(dt_lowering *lowering, const dt_function_node *function, uint32_t index, const dt_schema *layout,
                       dt_call_input *input) {
    dt_plan *plan = lowering->plan;
    bool takes_groups = function->shape == DT_CALL_GROUPS || function->shape == DT_CALL_REDUCE;
    dt_field number = {dt_slice_of("group"), DT_INT64, .id = DT_NO_COLUMN};
    dt_schema extra = dt_schemas_concat(plan, function->group_keys, (dt_schema){&number, takes_groups});
    input->columns = dt_schemas_concat(plan, function->shown[index], extra);
    input->positions = dt_arena_alloc(&plan->arena, input->columns.count, sizeof *input->positions);
    if (!extra.fields || !input->columns.fields || !input->positions) return false;
    for (uint32_t i = 0; i < input->columns.count; i++) {
        uint32_t id = input->columns.fields[i].id;
        input->positions[i] = id == DT_NO_COLUMN ? layout->count : dt_locate(lowering, layout, id);
    }
    return true;
}

static dt_call_spec *new_call(dt_lowering *lowering, const dt_function_node *function, const dt_schema *layout) {
    dt_plan *plan = lowering->plan;
    dt_call_spec *spec = dt_arena_alloc(&plan->arena, 1, sizeof *spec);
    if (!spec) return NULL;
    dt_slice payload = find_payload(plan, function->arguments);
    spec->call = (dt_function_call){.struct_size = sizeof spec->call,
                                    .shape = function->shape,
                                    .handle = dt_options_int(function->arguments, "handle", 0),
                                    .payload = payload.data,
                                    .payload_size = payload.size,
                                    .input_count = function->input_count,
                                    .key_count = function->group_keys.count,
                                    .max_attempts = plan->settings.max_attempts};
    spec->side_column = function->side ? dt_locate(lowering, layout, function->side) : DT_NO_COLUMN;
    spec->result.verb = function->verb;
    for (uint32_t i = 0; i < function->input_count; i++) {
        if (!show_input(lowering, function, i, layout, &spec->inputs[i])) return NULL;
    }
    return expect_columns(plan, spec, function) ? spec : NULL;
}

/* ---- The nodes ---- */

typedef struct function_node {
    dt_node node;
    dt_keys order; /* By position: the keys of its groups, then those of the secondary sort. */
    enum { ROWS, SORTED_GROUPS, GROUPS_IN_CHUNKS } takes;
} function_node;

static dt_operator *build_function(const dt_node *node, dt_assignment work) {
    const function_node *function = (const function_node *)node;
    dt_keys keys = function->order;
    dt_operator *rows = dt_node_build(node->inputs[0], work);
    if (rows && function->takes == GROUPS_IN_CHUNKS) {
        dt_sort_spec sort = {&node->inputs[0]->schema, keys.items, keys.count, DT_NO_LIMIT, work.share};
        rows = dt_sort_in_chunks_new(work.context, &sort, rows);
    }
    if (rows && function->takes != ROWS)
        rows = dt_number_groups_new(work.context, keys.items, node->call->call.key_count, rows);
    return rows ? dt_call_new(work.context, node->call, work.first, rows) : NULL;
}

static void explain_function(const dt_node *node, dt_string *text) {
    dt_string_format(text, " the function of %s", node->call->result.verb);
    dt_keys keys = {((const function_node *)node)->order.items, node->call->call.key_count};
    dt_keys_explain(keys, &node->inputs[0]->schema, text);
}

static dt_node *new_function(dt_plan *plan, dt_node *input, function_node model) {
    static const dt_node_class calling = {"call", 1, false, build_function, explain_function};
    static const dt_node_class combining = {"combine", 1, true, build_function, explain_function};
    function_node *made =
        dt_node_new(plan, model.takes == GROUPS_IN_CHUNKS ? &combining : &calling, sizeof *made, input, NULL);
    if (!made) return NULL;
    *made = (function_node){made->node, model.order, model.takes};
    made->node.call = model.node.call;
    if (model.node.call->call.shape == DT_CALL_REDUCE) made->node.schema = *model.node.call->result.columns;
    if (model.takes == GROUPS_IN_CHUNKS) made->node.distribution.is_labelled = false;
    return &made->node;
}

/* The function's rows stay in their partitions, but have its own columns, and may have any keys. */
static dt_node *give_results(dt_lowering *lowering, const dt_function_node *function, dt_node *node) {
    if (!node || function->shape == DT_CALL_FILTER || function->shape == DT_CALL_REDUCE) return node;
    node->schema = dt_schema_with_room(lowering->plan, function->expected.count);
    for (; node->schema.fields && node->schema.count < function->expected.count; node->schema.count++)
        node->schema.fields[node->schema.count] = dt_field_of(lowering, function->first_id + node->schema.count);
    if (node->distribution.keys.count) node->distribution.is_placed = false;
    node->distribution.keys = (dt_keys){0};
    return node->schema.fields ? node : NULL;
}

/* What `reduce` takes in: the columns that its function sees, and then the hidden keys of those that need any. */
static dt_schema columns_to_reduce(dt_lowering *lowering, const dt_function_node *function) {
    dt_schema hidden = dt_schema_with_room(lowering->plan, function->group_keys.count);
    for (uint32_t i = 0; hidden.fields && i < function->group_keys.count; i++) {
        uint32_t key = function->node.keys.items[i].column;
        if (key != function->group_keys.fields[i].id) hidden.fields[hidden.count++] = dt_field_of(lowering, key);
    }
    return hidden.fields ? dt_schemas_concat(lowering->plan, function->shown[0], hidden) : hidden;
}

/* A combiner's rows have no hidden keys, and a script may give a map back in another order. */
static bool can_combine(const dt_function_node *function) {
    for (uint32_t i = 0; i < function->group_keys.count; i++)
        if (dt_type_needs_key(function->group_keys.fields[i].type, DT_FOR_ORDER)) return false;
    return function->shape == DT_CALL_REDUCE;
}

static dt_node *call_on_groups(dt_lowering *lowering, const dt_function_node *function, dt_node *input,
                               function_node model) {
    dt_plan *plan = lowering->plan;
    dt_keys keys = {function->node.keys.items, function->group_keys.count};
    bool moves_rows = !dt_keeps_together(&input->distribution, keys);
    /* An exchange keeps the order of each producer's rows, so with one producer each group keeps its own. */
    if (moves_rows && input->distribution.is_ordered && !plan->settings.is_for_cluster)
        input->distribution.task_count = 1;
    model.takes = GROUPS_IN_CHUNKS;
    if (moves_rows && can_combine(function) && plan->settings.combine) input = new_function(plan, input, model);
    model.takes = SORTED_GROUPS;
    input = dt_node_sort_as_built(plan, dt_node_bring_together(plan, input, keys), function->node.keys);
    dt_node *node = give_results(lowering, function, new_function(plan, input, model));
    if (node) node->distribution.is_ordered = false;
    node = dt_node_in_lanes(plan, node);
    /* Partitions that nobody asked for are not worth an exchange to carry them out of an inner plan. */
    bool are_incidental = node && moves_rows && !plan->settings.partitions && node->distribution.task_count == 1;
    return are_incidental ? dt_node_coalesce(plan, node, 1) : node;
}

dt_node *dt_lower_function(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    dt_plan *plan = lowering->plan;
    const dt_function_node *function = (const dt_function_node *)node;
    bool takes_groups = function->shape == DT_CALL_GROUPS;
    dt_schema taken = function->shape == DT_CALL_REDUCE ? columns_to_reduce(lowering, function) : function->shown[0];
    if (!taken.fields) return NULL;
    dt_node *input = takes_groups ? dt_narrow(lowering, inputs[0], node) : dt_pick_columns(lowering, inputs[0], taken);
    if (!input) return NULL;
    function_node model = {{.call = new_call(lowering, function, &input->schema)},
                           dt_keys_by_position(plan, node->keys, &input->schema),
                           ROWS};
    if (!model.node.call || !model.order.items) return NULL;
    if (takes_groups || function->shape == DT_CALL_REDUCE) return call_on_groups(lowering, function, input, model);
    dt_node *called = give_results(lowering, function, new_function(plan, input, model));
    return function->shape == DT_CALL_PARTITION ? dt_node_each_partition(plan, called) : called;
}
