/* function_groups.c: the verbs that call a function on groups: map_groups, reduce and cogroup.
 * Groups are runs of sorted rows, so one may be of any size. A cogroup sorts the union of its sides. */
#include "logical/function.h"

/* A loop that lists a side's keys in its `names`, as the function knows them. */
static void bind_named_keys(dt_verb_call *verb, const char *option, int side) {
    while (dt_next_item(verb, option, DT_ITEM_NAMED, &verb->rows[side])) {
        dt_slice name = dt_item_name(verb, &verb->inputs[side].scope);
        uint32_t id = dt_compute(verb->plan, &verb->computed[side], name, dt_bind_key(verb, &verb->rows[side]));
        dt_name_column(verb->plan, &verb->names[side], name, id);
    }
}

static dt_function_node *start_function(dt_verb_call *verb, int32_t shape) {
    if (dt_next_step(verb)) verb->state = dt_function_new(verb, shape);
    return verb->state;
}

static void group_by_keys(dt_verb_call *verb, dt_function_node *function, dt_schema keys) {
    dt_logical_plan *plan = verb->plan;
    function->group_keys = dt_read_columns(plan, &function->node, keys);
    for (uint32_t i = 0; i < keys.count; i++) {
        uint32_t key = dt_compute_key(plan, &verb->computed[0], keys.fields[i].id, DT_FOR_EQUALITY);
        dt_keys_add(plan, &function->node.keys, (dt_sort_key){.column = key});
    }
}

void dt_verb_map_groups(dt_verb_call *verb) {
    dt_function_node *function = start_function(verb, DT_CALL_GROUPS);
    if (!function) return;
    bind_named_keys(verb, "key", 0);
    if (dt_next_step(verb)) {
        function->shown[0] = dt_read_columns(verb->plan, &function->node, verb->inputs[0].scope.columns);
        group_by_keys(verb, function, verb->names[0].columns);
    }
    dt_bind_keys(verb, "sort", DT_FOR_ORDER, &function->node.keys);
    if (dt_next_step(verb)) {
        dt_apply_computed(verb, 0);
        dt_apply(&verb->inputs[0], &function->node);
    }
    dt_bind_function_result(verb, function, &function->shown[0]);
}

/* ---- Reduce: rows go in and come out with the same columns, among which are the keys ---- */

/* The function changes each column but the keys, so each gets an id of its own even where it only names another. */
static void convert_to_declared(dt_verb_call *verb, dt_field declared) {
    dt_logical_plan *plan = verb->plan;
    const dt_field *given = dt_scope_find(&verb->inputs[0].scope, declared.name);
    bool is_key = dt_scope_find(&verb->names[0], declared.name) != NULL;
    /* Rows are folded before the exchange too, so no first batch can tell whether the function computes. */
    if (!is_key && dt_may_be_computed_as_float(verb, &declared) && dt_float_holds_decimals(declared.type))
        declared.type = DT_FLOAT64;
    dt_type common;
    if (given && !(dt_find_common_type(plan, given->type, declared.type, &common) && common == declared.type)) {
        dt_logical_fail(plan, DT_BAD_EXPRESSION,
                        "reduce: column %s is %s, and the schema option makes it %s; cast it with `with` first",
                        dt_quote(declared.name).text, dt_spell_type(given->type).text,
                        dt_spell_type(declared.type).text);
        return;
    }
    const dt_expr *value = given ? dt_expr_convert(plan->lasting, dt_expr_column(plan->lasting, given), declared.type)
                                 : dt_expr_null(plan->lasting, declared.type);
    uint32_t id = (is_key ? dt_compute : dt_compute_anew)(plan, &verb->computed[0], declared.name, value);
    if (id && !is_key) plan->columns[id].field.inference = dt_inference_of_changed(plan->columns[id].field.inference);
    dt_name_column(plan, &verb->names[1], declared.name, id);
}

static void find_declared_key(dt_verb_call *verb, dt_field *key) {
    const dt_field *declared = dt_scope_find(&verb->names[1], key->name);
    if (declared) {
        *key = *declared;
    } else {
        dt_logical_fail(verb->plan, DT_BAD_OPTION, "reduce: the schema option lacks the key %s; add it, or *",
                        dt_quote(key->name).text);
    }
}

void dt_verb_reduce(dt_verb_call *verb) {
    dt_relation *relation = &verb->inputs[0];
    dt_function_node *function = start_function(verb, DT_CALL_REDUCE);
    if (!function) return;
    bind_named_keys(verb, "key", 0);
    dt_schema keys = verb->names[0].columns;
    for (uint32_t i; dt_next_index(verb, keys.count, &i);)
        dt_name_or_replace_column(verb->plan, &relation->scope, keys.fields[i].name, keys.fields[i].id);
    if (dt_next_step(verb))
        function->expected =
            dt_bind_declaration(verb, dt_options_text(verb->arguments, "schema", "*"), &relation->scope.columns);
    for (uint32_t i; dt_next_index(verb, function->expected.count, &i);)
        convert_to_declared(verb, function->expected.fields[i]);
    for (uint32_t i; dt_next_index(verb, keys.count, &i);) find_declared_key(verb, &keys.fields[i]);
    if (!dt_next_step(verb)) return;
    function->expected = function->shown[0] = dt_read_columns(verb->plan, &function->node, verb->names[1].columns);
    group_by_keys(verb, function, keys);
    dt_apply_computed(verb, 0);
    dt_apply(relation, &function->node);
    dt_take_names(verb, &verb->names[1]);
}

/* ---- Cogroup: the union has the keys, the left's columns, the right's, and a last that is true on the right ---- */

static void lay_out_union(dt_verb_call *verb, dt_union_node *both) {
    dt_logical_plan *plan = verb->plan;
    dt_schema keys[2] = {verb->names[DT_LEFT].columns, verb->names[DT_RIGHT].columns};
    for (uint32_t i; dt_next_index(verb, keys[DT_LEFT].count, &i);) {
        const dt_field *left = &keys[DT_LEFT].fields[i], *right = &keys[DT_RIGHT].fields[i];
        if (dt_check_common_type(verb, "the key", left, right))
            dt_add_to_union(verb, both, left->name, (uint32_t[]){left->id, right->id});
    }
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        dt_schema columns = verb->inputs[side].scope.columns;
        for (uint32_t i; dt_next_index(verb, columns.count, &i);) {
            uint32_t id = columns.fields[i].id;
            dt_add_to_union(verb, both, columns.fields[i].name, (uint32_t[]){side ? 0 : id, side ? id : 0});
        }
    }
    if (!dt_next_step(verb)) return;
    dt_slice name = dt_slice_of("side");
    uint32_t mark =
        dt_compute(plan, &verb->computed[DT_RIGHT], name, dt_expr_from_text(plan->lasting, "true", NULL, 0));
    dt_add_to_union(verb, both, name, (uint32_t[]){0, mark});
}

void dt_verb_cogroup(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    if (!dt_options_first(verb->arguments, "on")) dt_logical_fail(plan, DT_BAD_OPTION, "cogroup: `on` is missing");
    dt_function_node *function = start_function(verb, DT_CALL_GROUPS);
    dt_union_node *both = dt_verb_node(verb, &dt_union_class, sizeof *both);
    if (!function || !both) return;
    bind_named_keys(verb, "on", DT_LEFT);
    bind_named_keys(verb, "on", DT_RIGHT);
    lay_out_union(verb, both);
    dt_apply_union(verb, both);
    if (dt_next_step(verb)) {
        dt_field *next = both->columns.fields;
        group_by_keys(verb, function, (dt_schema){next, verb->names[DT_LEFT].columns.count});
        next += verb->names[DT_LEFT].columns.count;
        for (int side = DT_LEFT; side <= DT_RIGHT; next += verb->inputs[side++].scope.columns.count)
            function->shown[side] =
                dt_read_columns(plan, &function->node, (dt_schema){next, verb->inputs[side].scope.columns.count});
        function->input_count = 2;
        dt_ids_add(plan, &function->node.reads, function->side = next->id);
        dt_apply_computed(verb, 0);
        dt_apply(&verb->inputs[0], &function->node);
    }
    dt_bind_function_result(verb, function, &function->shown[DT_LEFT]);
}
