/* function.c: describing a call, and the verbs that call a function on rows as they come: map, filter_by and
 * map_partitions. */
#include "plan/function.h"

#include "column/declaration.h"
#include "logical/binders.h"

#include <stdio.h>

static dt_slice find_payload(const dt_plan *plan, const dt_options *arguments) {
    char handle[24];
    snprintf(handle, sizeof handle, "%lld", (long long)dt_options_int(arguments, "handle", 0));
    const dt_option *given = plan->settings.payloads ? dt_options_last(plan->settings.payloads->group, handle) : NULL;
    return given && given->kind == DT_OPTION_TEXT ? given->text : dt_options_text(arguments, "payload", "");
}

dt_call_spec *dt_call_spec_new(dt_plan *plan, const dt_options *arguments, const char *verb, int32_t shape,
                               const dt_schema *input) {
    dt_call_spec *spec = dt_arena_alloc(&plan->arena, 1, sizeof *spec);
    if (!spec) return NULL;
    dt_slice payload = find_payload(plan, arguments);
    spec->call = (dt_function_call){.struct_size = sizeof spec->call,
                                    .shape = shape,
                                    .handle = dt_options_int(arguments, "handle", 0),
                                    .payload = payload.data,
                                    .payload_size = payload.size,
                                    .schema = "",
                                    .input_count = 1,
                                    .max_attempts = plan->settings.max_attempts};
    spec->inputs[0].columns = *input;
    spec->result.verb = dt_options_text(arguments, "name", verb).data;
    return spec;
}

bool dt_call_spec_expect(dt_plan *plan, dt_call_spec *spec, dt_schema columns) {
    dt_string text = {.memory = plan->arena.memory};
    dt_declaration_write(&columns, &text);
    dt_slice declaration = text.failed ? (dt_slice){0} : dt_arena_copy(&plan->arena, dt_string_slice(&text));
    dt_string_clear(&text);
    spec->call.schema = declaration.data;
    spec->call.schema_size = declaration.size;
    spec->result.columns = dt_arena_alloc(&plan->arena, 1, sizeof columns);
    if (spec->result.columns) *spec->result.columns = columns;
    return spec->result.columns && declaration.data;
}

bool dt_bind_declaration(dt_plan *plan, const dt_call_spec *spec, dt_slice text, const dt_schema *input,
                         dt_schema *columns) {
    dt_error *error = plan->context->error;
    *columns = (dt_schema){0};
    if (dt_declaration_expand(text, input, &plan->arena, columns, error) == DT_OK) return true;
    dt_error_prepend(error, "%s: ", spec->result.verb);
    return false;
}

dt_node *dt_bind_function_result(dt_plan *plan, const dt_options *arguments, dt_function_node *function,
                                 const dt_schema *input) {
    dt_call_spec *spec = function->spec;
    dt_slice declaration = dt_options_text(arguments, "schema", "");
    dt_schema columns = *input;
    if (declaration.size) {
        if (!dt_bind_declaration(plan, spec, declaration, input, &columns)) return NULL;
        if (!dt_call_spec_expect(plan, spec, columns)) return NULL;
    } else {
        bool *had_value = dt_arena_alloc(&plan->arena, input->count, sizeof *had_value);
        if (!had_value) return NULL;
        spec->result = (dt_call_result){spec->result.verb, &plan->schema, &plan->arena, *input, had_value, false};
    }
    function->node.schema = (dt_schema){0};
    return dt_node_adopt_columns(plan, &function->node, &columns);
}

bool dt_call_spec_locate(dt_plan *plan, dt_call_spec *spec, const dt_schema *layout) {
    for (dt_call_input *input = spec->inputs; input < spec->inputs + spec->call.input_count; input++) {
        input->positions = dt_arena_alloc(&plan->arena, input->columns.count, sizeof *input->positions);
        if (!input->positions) return false;
        for (uint32_t i = 0; i < input->columns.count; i++) {
            input->positions[i] = DT_MIN(dt_schema_find_id(layout, input->columns.fields[i].id), layout->count);
        }
    }
    return true;
}

/* The function may depend on the order of its rows, whoever cares for that of its results. */
dt_node *dt_prune_function(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    const dt_schema *input = &node->inputs[0]->schema;
    for (uint32_t i = 0; i < input->count; i++) dt_need_column(plan, input->fields[i].id);
    node->inputs[0] = dt_prune(plan, node->inputs[0], true);
    return node->inputs[0] ? node : NULL;
}

void dt_flow_forget_keys(dt_flow *flow) {
    if (flow->keys.count) flow->is_placed = false;
    flow->keys = (dt_keys){0};
}

void dt_explain_function(const dt_node *node, dt_string *text) {
    dt_string_format(text, " the function of %s", ((const dt_function_node *)node)->spec->result.verb);
}

static dt_node *distribute_function(dt_plan *plan, dt_node *node) {
    dt_call_spec *spec = ((dt_function_node *)node)->spec;
    if (!dt_call_spec_locate(plan, spec, &node->inputs[0]->schema)) return NULL;
    if (spec->call.shape != DT_CALL_FILTER) dt_flow_forget_keys(&node->flow);
    return spec->call.shape == DT_CALL_PARTITION ? dt_node_each_partition(plan, node) : node;
}

static dt_operator *build_function(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_call_new(work.context, ((const dt_function_node *)node)->spec, work.first, input) : NULL;
}

static dt_function_node *new_function(dt_plan *plan, const dt_options *arguments, const char *verb, int32_t shape,
                                      dt_node *input) {
    static const dt_node_class methods = {"call",
                                          1,
                                          .prune = dt_prune_function,
                                          .distribute = distribute_function,
                                          .build = build_function,
                                          .explain = dt_explain_function,
                                          .is_opaque = true,
                                          .calls_function = true};
    dt_function_node *function = dt_node_new(plan, &methods, sizeof *function, input, NULL);
    if (function) function->spec = dt_call_spec_new(plan, arguments, verb, shape, &input->schema);
    return function && function->spec ? function : NULL;
}

dt_node *dt_verb_map(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    dt_function_node *function = new_function(plan, arguments, "map", DT_CALL_ROWS, inputs[0]);
    return function ? dt_bind_function_result(plan, arguments, function, &inputs[0]->schema) : NULL;
}

dt_node *dt_verb_map_partitions(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    dt_function_node *function = new_function(plan, arguments, "map_partitions", DT_CALL_PARTITION, inputs[0]);
    return function ? dt_bind_function_result(plan, arguments, function, &inputs[0]->schema) : NULL;
}

dt_node *dt_verb_each_partition(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    dt_function_node *function = new_function(plan, arguments, "each_partition", DT_CALL_PARTITION, inputs[0]);
    if (!function || !dt_call_spec_expect(plan, function->spec, (dt_schema){0})) return NULL;
    function->node.schema = (dt_schema){0};
    return &function->node;
}

dt_node *dt_verb_filter_by(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    dt_function_node *function = new_function(plan, arguments, "filter_by", DT_CALL_FILTER, inputs[0]);
    dt_schema verdict = {0};
    if (!function || !dt_schema_add(&verdict, &plan->arena, (dt_field){dt_slice_of("keep"), .type = DT_BOOL}))
        return NULL;
    return dt_call_spec_expect(plan, function->spec, verdict) ? &function->node : NULL;
}
