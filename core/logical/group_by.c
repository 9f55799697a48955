/* group_by.c: the verbs aggregate and distinct. An item of `agg` is an expression over keys and aggregate calls. */
#include "logical/group_by.h"
#include "logical/bind_window.h"

/* The key that the syntax computes, however it spells that, or 0. */
static uint32_t find_key(dt_group_binding *groups, const dt_syntax *syntax, dt_status *status) {
    dt_verb_call *verb = groups->verb;
    const dt_expr *expr = NULL;
    if (syntax->kind == DT_SYNTAX_COLUMN || groups->has_computed_key)
        *status = dt_expr_bind(&verb->rows[0], syntax, &expr, NULL);
    if (*status == DT_BAD_EXPRESSION) *status = DT_OK;
    uint32_t id = expr && syntax->kind != DT_SYNTAX_LITERAL ? dt_find_computed(verb->plan, verb->computed[0], expr) : 0;
    return verb->plan->columns[id].shown_as;
}

/* A dotted name may also be a field of a key. */
static dt_status check_is_key(dt_group_binding *groups, const dt_syntax *column, dt_error *error) {
    const dt_scope *input = &groups->verb->inputs[0].scope;
    const dt_syntax *start = column;
    for (dt_status status = DT_OK;; start = start->arguments[0]) {
        if (dt_scope_resolve(groups->binding.scope, start->name, NULL)) return DT_OK;
        if ((start != column && find_key(groups, start, &status)) || status != DT_OK) return status;
        if (!start->argument_count || dt_scope_resolve(input, start->name, NULL)) break;
    }
    if (dt_scope_resolve(input, start->name, NULL) || dt_scope_resolve(input, column->name, error)) {
        dt_fail(error, DT_BAD_EXPRESSION,
                "column %s has many values in a group; add it to group_by, or put it in an aggregate such as first()",
                dt_quote(column->name).text);
    }
    return dt_syntax_blame(column, error);
}

static dt_status intercept_groups(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error) {
    dt_group_binding *groups = (dt_group_binding *)binding;
    dt_verb_call *verb = groups->verb;
    dt_status status = DT_OK;
    if (syntax->kind == DT_SYNTAX_CALL && !syntax->window && dt_aggregate_find(syntax->name)) {
        dt_bound_call call = {0};
        status = dt_bind_aggregate_call(&verb->rows[0], syntax, &call, error);
        if (status != DT_OK) return status;
        return dt_stand_for_call(verb->plan, (dt_calls_node *)verb->node, &verb->computed[0], &call, out);
    }
    uint32_t key = find_key(groups, syntax, &status);
    if (key) return dt_stand_for_column(verb->plan, key, out);
    return status == DT_OK && syntax->kind == DT_SYNTAX_COLUMN ? check_is_key(groups, syntax, error) : status;
}

void dt_bind_group_keys(dt_verb_call *verb, dt_group_binding *groups, const char *key) {
    dt_logical_plan *plan = verb->plan;
    dt_scope *keys = &verb->names[0], *results = &verb->names[1];
    dt_calls_node *aggregate = dt_verb_node(verb, &dt_aggregate_class, sizeof *aggregate);
    while (dt_next_item(verb, key, DT_ITEM_NAMED, &verb->rows[0])) {
        dt_slice name = dt_item_name(verb, &verb->inputs[0].scope);
        uint32_t id = dt_compute(plan, &verb->computed[0], name, dt_bind_key(verb, &verb->rows[0]));
        if (!id) return;
        uint32_t shown = dt_add_group_key(plan, aggregate, &verb->computed[0], id);
        plan->columns[id].shown_as = shown;
        dt_ids_add(plan, &groups->key_values, id);
        dt_name_new_column(verb, keys, name, shown);
        dt_name_column(plan, results, name, shown);
    }
    if (dt_next_step(verb)) {
        *groups = (dt_group_binding){{plan->lasting, &verb->syntax, keys, .fuel = plan->fuel, .level = DT_OVER_GROUPS,
                                      .intercept = intercept_groups, .aggregate_name = dt_aggregate_name,
                                      .window_name = dt_window_name, .context = plan->context},
                                     verb,
                                     verb->computed[0] != NULL,
                                     groups->key_values};
    }
}

void dt_apply_groups(dt_verb_call *verb, const dt_group_binding *groups) {
    for (uint32_t i = 0; i < groups->key_values.count; i++)
        verb->plan->columns[groups->key_values.items[i]].shown_as = 0;
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], verb->node);
    dt_apply(&verb->inputs[0], (dt_logical *)verb->computed[1]);
}

void dt_verb_aggregate(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    dt_scope *results = &verb->names[1];
    dt_group_binding *groups = dt_verb_state(verb, sizeof *groups);
    dt_bind_group_keys(verb, groups, "key");
    while (dt_next_item(verb, "expr", DT_ITEM_NAMED, NULL)) {
        uint32_t id = dt_compute(plan, &verb->computed[1], verb->item.name, dt_bind_item(verb, &groups->binding));
        dt_name_new_column(verb, results, verb->item.name, id);
    }
    if (!dt_next_step(verb)) return;
    if (results->columns.count == 0) dt_logical_fail(plan, DT_BAD_OPTION, "agg needs an aggregate, such as count(*)");
    dt_apply_groups(verb, groups);
    dt_take_names(verb, results);
}

static void bind_distinct_rows(dt_verb_call *verb, dt_calls_node *aggregate) {
    dt_schema columns = verb->inputs[0].scope.columns;
    for (uint32_t i; dt_next_index(verb, columns.count, &i);)
        columns.fields[i].id = dt_add_group_key(verb->plan, aggregate, &verb->computed[0], columns.fields[i].id);
    if (!dt_next_step(verb)) return;
    dt_apply_computed(verb, 0);
    if (columns.count) {
        dt_apply(&verb->inputs[0], &aggregate->node);
    } else {
        dt_apply_limit(verb->plan, &verb->inputs[0], 1);
    }
}

/* A key stands for its column, unless it is a float, whose zero has two spellings. */
static void take_first(dt_verb_call *verb, dt_calls_node *aggregate, dt_field *field) {
    bool is_key = false;
    for (uint32_t i = 0; i < aggregate->node.keys.count; i++)
        is_key |= aggregate->node.keys.items[i].column == field->id;
    dt_burn(verb->plan->fuel, aggregate->node.keys.count);
    if (!is_key || field->type == DT_FLOAT64) field->id = dt_add_plain_call(verb->plan, aggregate, "first", field->id);
}

void dt_verb_distinct(dt_verb_call *verb) {
    dt_relation *relation = &verb->inputs[0];
    dt_calls_node *aggregate = dt_verb_node(verb, &dt_aggregate_class, sizeof *aggregate);
    if (!aggregate) return;
    if (!dt_options_first(verb->arguments, "key")) {
        bind_distinct_rows(verb, aggregate);
        return;
    }
    dt_bind_keys(verb, "key", DT_FOR_EQUALITY, &aggregate->node.keys);
    dt_schema columns = relation->scope.columns;
    for (uint32_t i; dt_next_index(verb, columns.count, &i);) take_first(verb, aggregate, &columns.fields[i]);
    if (!dt_next_step(verb)) return;
    aggregate->node.grouping_keys = aggregate->node.keys.count;
    dt_apply_computed(verb, 0);
    uint32_t first_ordinal = dt_add_plain_call(verb->plan, aggregate, "first", dt_apply_ordinal(verb->plan, relation));
    dt_apply(relation, &aggregate->node);
    dt_restore_order(verb->plan, relation, first_ordinal);
}
