/* select.c: the verbs that choose columns: select, with, drop and rename. */
#include "logical/bind_window.h"

/* An item may use the name of one before it, where the input has no such column. */
static dt_status find_earlier_item(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error) {
    if (syntax->window) return dt_windows_intercept(binding, syntax, out, error);
    dt_verb_call *verb = ((dt_window_binding *)binding)->verb;
    if (syntax->kind != DT_SYNTAX_COLUMN || dt_scope_find(binding->scope, syntax->name)) return DT_OK;
    const dt_field *earlier = dt_scope_find(&verb->names[0], syntax->name);
    if (!earlier) return DT_OK;
    /* Its value stands for it, since a window that takes it is computed before the items are. */
    const dt_logical_column *column = &verb->plan->columns[earlier->id];
    *out = column->definer == (dt_logical *)verb->computed[0] ? column->value : dt_expr_column(binding->arena, earlier);
    return *out ? DT_OK : DT_NO_MEMORY;
}

/* In `with`, "x = x * 2" is nearly always meant to set x, and would quietly add a column of booleans. */
static dt_status refuse_assignment(const dt_item *item, dt_error *error) {
    const dt_syntax *syntax = item->syntax;
    bool is_equation = syntax->kind == DT_SYNTAX_CALL && dt_slice_is(syntax->name, "=");
    if (item->has_alias || !is_equation || syntax->arguments[0]->kind != DT_SYNTAX_COLUMN) return DT_OK;
    return dt_syntax_fail(syntax, error,
                          "= compares; write \"%.*s as %.*s\" to set the column, or name the comparison with as",
                          DT_SLICE_ARGS(syntax->arguments[1]->span), DT_SLICE_ARGS(syntax->arguments[0]->span));
}

static void name_all_columns(dt_verb_call *verb) {
    dt_schema columns = verb->inputs[0].scope.columns;
    for (uint32_t i = 0; i < columns.count; i++)
        dt_name_new_column(verb, &verb->names[0], columns.fields[i].name, columns.fields[i].id);
    dt_burn(verb->plan->fuel, UINT64_C(100) * columns.count);
}

/* Computes the items, and leaves their names in the first of `names`. */
static void bind_items(dt_verb_call *verb, bool adds) {
    dt_logical_plan *plan = verb->plan;
    dt_window_binding *windows = dt_verb_state(verb, sizeof *windows);
    if (dt_next_step(verb)) {
        dt_windows_start(windows, verb);
        windows->binding.intercept = find_earlier_item;
        uint32_t count = dt_options_count(verb->arguments, "expr");
        dt_logical_check(plan, dt_scope_reserve(&verb->names[0], count) ? DT_OK : DT_NO_MEMORY);
        dt_reserve_columns(plan, count);
        dt_burn(plan->fuel, UINT64_C(30) * count);
    }
    while (dt_next_item(verb, "expr", DT_ITEM_NAMED, &verb->rows[0])) {
        if (adds && !dt_logical_check(plan, refuse_assignment(&verb->item, plan->context->error))) return;
        if (verb->item.syntax->kind == DT_SYNTAX_STAR) {
            name_all_columns(verb);
            continue;
        }
        dt_slice name = dt_item_name(verb, &verb->inputs[0].scope);
        uint32_t id = dt_compute(plan, &verb->computed[0], name, dt_bind_item(verb, &windows->binding));
        dt_name_new_column(verb, &verb->names[0], name, id);
    }
    if (!dt_next_step(verb)) return;
    dt_windows_finish(windows);
    dt_apply_computed(verb, 0);
}

void dt_verb_select(dt_verb_call *verb) {
    bind_items(verb, false);
    if (dt_next_step(verb)) dt_take_names(verb, &verb->names[0]);
}

/* An item with a column's name takes its place, and the others follow. */
void dt_verb_with(dt_verb_call *verb) {
    bind_items(verb, true);
    dt_schema items = verb->names[0].columns;
    for (uint32_t i; dt_next_index(verb, items.count, &i);)
        dt_name_or_replace_column(verb->plan, &verb->inputs[0].scope, items.fields[i].name, items.fields[i].id);
}

/* The state has, for each column, the argument that drops or renames it, or NULL. */
static void note_change(dt_verb_call *verb, dt_slice name, const dt_option *to) {
    dt_error *error = verb->plan->context->error;
    const dt_field *field = dt_scope_resolve(&verb->inputs[0].scope, name, error);
    const dt_option **changes = dt_verb_state(verb, verb->inputs[0].scope.columns.count * sizeof *changes);
    if (field && changes) changes[field - verb->inputs[0].scope.columns.fields] = to;
    if (field) return;
    dt_error_prepend(error, "%s: ", verb->entry->dataset->verb->name);
    dt_logical_check(verb->plan, DT_BAD_EXPRESSION);
}

static void apply_changes(dt_verb_call *verb, bool drops) {
    dt_schema columns = verb->inputs[0].scope.columns;
    const dt_option **changes = verb->state;
    for (uint32_t i; dt_next_index(verb, columns.count, &i);) {
        const dt_option *change = changes ? changes[i] : NULL;
        if (change && drops) continue;
        dt_name_new_column(verb, &verb->names[0], change ? change->text : columns.fields[i].name, columns.fields[i].id);
    }
    if (!dt_next_step(verb)) return;
    if (drops && verb->names[0].columns.count == 0)
        dt_logical_fail(verb->plan, DT_BAD_EXPRESSION, "drop: no column would be left; keep one");
    dt_take_names(verb, &verb->names[0]);
}

void dt_verb_drop(dt_verb_call *verb) {
    while (dt_next_argument(verb, verb->arguments, "name")) note_change(verb, verb->argument->text, verb->argument);
    apply_changes(verb, true);
}

void dt_verb_rename(dt_verb_call *verb) {
    while (dt_next_argument(verb, dt_options_last(verb->arguments, "names")->group, NULL)) {
        note_change(verb, verb->argument->key, verb->argument);
        if (verb->argument->text.size > 0) continue;
        dt_logical_fail(verb->plan, DT_BAD_OPTION, "rename: the new name of %s must be text that is not empty",
                        dt_quote(verb->argument->key).text);
    }
    apply_changes(verb, false);
}
