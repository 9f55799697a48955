/* function.c: the node that calls a user's function, and the verbs that call one on rows as they come: map, filter_by,
 * map_partitions and each_partition. */
#include "logical/function.h"

#include "column/declaration.h"

static void explain_function(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    (void)plan;
    dt_string_format(text, " the function of %s", ((const dt_function_node *)node)->verb);
}

/* A function sees all of its input's rows and columns, and may depend on their order. */
const dt_logical_class dt_function_class = {"call", DT_STOPS_FILTERS, DT_NEEDS_ORDER, .explain = explain_function};

static const char *name_of_verb(const dt_verb_call *verb) {
    return dt_options_text(verb->arguments, "name", verb->entry->dataset->verb->name).data;
}

dt_function_node *dt_function_new(dt_verb_call *verb, int32_t shape) {
    dt_function_node *function = dt_logical_new(verb->plan, &dt_function_class, sizeof *function);
    if (function)
        *function = (dt_function_node){function->node, verb->arguments, name_of_verb(verb), shape, .input_count = 1};
    return function;
}

dt_schema dt_bind_declaration(dt_verb_call *verb, dt_slice text, const dt_schema *input) {
    dt_error *error = verb->plan->context->error;
    dt_schema columns = {0};
    if (verb->plan->status != DT_OK ||
        dt_logical_check(verb->plan, dt_declaration_expand(text, input, verb->plan->lasting, &columns, error))) {
        for (uint32_t i = 0; i < columns.count; i++)
            columns.fields[i].inference = dt_inference_of_changed(columns.fields[i].inference);
        return columns;
    }
    dt_error_prepend(error, "%s: ", name_of_verb(verb));
    return (dt_schema){0};
}

bool dt_may_be_computed_as_float(const dt_verb_call *verb, const dt_field *declared) {
    bool is_under_star = declared->id != 0;
    return is_under_star && dt_type_is_decimal(declared->type) && !verb->plan->context->exact_decimals;
}

/* A job that can wait for the function's first rows asks for floats, and learns from those rows which decimals were
 * left alone. Any other job settles for floats, where they lose no digits. */
static void declare_result(dt_verb_call *verb, dt_function_node *function, dt_slice text, const dt_schema *input) {
    dt_schema *expected = &function->expected;
    *expected = dt_bind_declaration(verb, text, input);
    for (uint32_t i = 0; i < expected->count; i++) {
        dt_field *field = &expected->fields[i];
        if (!dt_may_be_computed_as_float(verb, field)) continue;
        if (!verb->entry->can_learn_decimals) {
            if (dt_float_holds_decimals(field->type)) field->type = DT_FLOAT64;
            continue;
        }
        if (!function->learns) function->declared = dt_bind_declaration(verb, text, input);
        if (i < function->declared.count) function->declared.fields[i].type = DT_FLOAT64;
        function->learns = verb->entry->learns_decimals = true;
    }
}

void dt_bind_function_result(dt_verb_call *verb, dt_function_node *function, const dt_schema *input) {
    if (dt_next_step(verb)) {
        dt_slice declaration = dt_options_text(verb->arguments, "schema", "");
        function->learns = declaration.size == 0;
        function->expected = *input;
        if (declaration.size) declare_result(verb, function, declaration, input);
    }
    if (function) function->first_id = dt_adopt_columns(verb, &function->node, &function->expected);
}

static dt_function_node *apply_function(dt_verb_call *verb, int32_t shape) {
    if (!dt_next_step(verb)) return verb->state;
    dt_function_node *function = verb->state = dt_function_new(verb, shape);
    if (function) function->shown[0] = dt_read_columns(verb->plan, &function->node, verb->inputs[0].scope.columns);
    dt_apply(&verb->inputs[0], (dt_logical *)function);
    return function;
}

static void bind_mapping(dt_verb_call *verb, int32_t shape) {
    dt_function_node *function = apply_function(verb, shape);
    if (function) dt_bind_function_result(verb, function, &function->shown[0]);
}

void dt_verb_map(dt_verb_call *verb) { bind_mapping(verb, DT_CALL_ROWS); }
void dt_verb_map_partitions(dt_verb_call *verb) { bind_mapping(verb, DT_CALL_PARTITION); }

void dt_verb_each_partition(dt_verb_call *verb) {
    if (apply_function(verb, DT_CALL_PARTITION)) dt_scope_clear(&verb->inputs[0].scope);
}

void dt_verb_filter_by(dt_verb_call *verb) {
    dt_function_node *function = apply_function(verb, DT_CALL_FILTER);
    dt_field verdict = {dt_slice_of("keep"), .type = DT_BOOL};
    if (function && !dt_schema_add(&function->expected, verb->plan->lasting, verdict))
        dt_logical_check(verb->plan, DT_NO_MEMORY);
}
