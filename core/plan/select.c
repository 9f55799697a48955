/* select.c: the verbs that choose columns: select, with, drop and rename. */
#include "logical/binders.h"
#include "plan/window.h"

/* An item may use the name of one before it, where the input has no such column. */
typedef struct item_scope {
    dt_windows windows;
    const dt_projection *earlier;
} item_scope;

static dt_status find_earlier_item(dt_scope *scope, const dt_syntax *syntax, const dt_expr **out, dt_error *error) {
    if (syntax->window) return dt_windows_intercept(scope, syntax, out, error);
    const dt_projection *earlier = ((item_scope *)scope)->earlier;
    if (syntax->kind != DT_SYNTAX_COLUMN || dt_schema_find(scope->schema, syntax->name) != DT_NO_COLUMN) return DT_OK;
    uint32_t at = dt_schema_find(&earlier->schema, syntax->name);
    if (at != DT_NO_COLUMN) *out = earlier->exprs[at];
    return DT_OK;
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

/* Returns the node that the items are computed from. */
static dt_node *bind_items(dt_plan *plan, const dt_options *arguments, dt_node *node, bool adds, dt_projection *items) {
    const dt_schema *input = &node->schema;
    dt_error *error = plan->context->error;
    item_scope scope = {dt_windows_over(plan, node), items};
    scope.windows.scope.intercept = find_earlier_item;
    for (const dt_option *o = dt_options_first(arguments, "expr"); o; o = dt_options_next(o, "expr")) {
        dt_item item;
        const dt_expr *expr;
        if (dt_item_parse(&plan->arena, o, DT_ITEM_NAMED, input, &item, error) != DT_OK) return NULL;
        if (adds && refuse_assignment(&item, error) != DT_OK) return NULL;
        if (item.syntax->kind == DT_SYNTAX_STAR) {
            if (!dt_projection_add_all(plan, items, input)) return NULL;
        } else if (dt_expr_bind(&scope.windows.scope, item.syntax, &expr, error) != DT_OK ||
                   dt_projection_add(plan, items, dt_item_name(&item, expr, input), expr) == DT_NO_COLUMN) {
            return NULL;
        }
    }
    return dt_windows_finish(&scope.windows);
}

dt_node *dt_verb_select(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    dt_projection items = {0};
    dt_node *node = bind_items(plan, arguments, inputs[0], false, &items);
    return dt_node_check_names(plan, dt_node_project(plan, node, items), "select");
}

/* An item with a column's name takes its place, and the others follow. */
dt_node *dt_verb_with(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    const dt_schema *input = &inputs[0]->schema;
    dt_projection items = {0};
    dt_projection columns = {0};
    dt_node *node = bind_items(plan, arguments, inputs[0], true, &items);
    if (!node || !dt_node_check_names(plan, &(dt_node){.schema = items.schema}, "with")) return NULL;
    for (uint32_t i = 0; i < input->count; i++) {
        uint32_t at = dt_schema_find(&items.schema, input->fields[i].name);
        const dt_expr *expr = at == DT_NO_COLUMN ? dt_expr_column(&plan->arena, &input->fields[i]) : items.exprs[at];
        if (dt_projection_add(plan, &columns, input->fields[i].name, expr) == DT_NO_COLUMN) return NULL;
    }
    for (uint32_t i = 0; i < items.schema.count; i++) {
        dt_slice name = items.schema.fields[i].name;
        if (dt_schema_find(input, name) != DT_NO_COLUMN) continue;
        if (dt_projection_add(plan, &columns, name, items.exprs[i]) == DT_NO_COLUMN) return NULL;
    }
    return dt_node_project(plan, node, columns);
}

static uint32_t find_named(dt_plan *plan, const dt_schema *schema, dt_slice name, const char *verb) {
    uint32_t at;
    if (dt_schema_resolve(schema, name, &at, plan->context->error) == DT_OK) return at;
    dt_error_prepend(plan->context->error, "%s: ", verb);
    return DT_NO_COLUMN;
}

dt_node *dt_verb_drop(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    const dt_schema *input = &inputs[0]->schema;
    bool *dropped = dt_arena_alloc(&plan->arena, input->count, sizeof *dropped);
    if (!dropped) return NULL;
    for (const dt_option *o = dt_options_first(arguments, "name"); o; o = dt_options_next(o, "name")) {
        uint32_t at = find_named(plan, input, o->text, "drop");
        if (at == DT_NO_COLUMN) return NULL;
        dropped[at] = true;
    }
    dt_schema kept = {0};
    for (uint32_t i = 0; i < input->count; i++) {
        if (!dropped[i] && !dt_schema_add(&kept, &plan->arena, input->fields[i])) return NULL;
    }
    if (kept.count == 0) return dt_plan_fail(plan, DT_BAD_EXPRESSION, "drop: no column would be left; keep one");
    return dt_node_pick(plan, inputs[0], &kept);
}

dt_node *dt_verb_rename(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    const dt_schema *input = &inputs[0]->schema;
    dt_projection columns = {0};
    if (!dt_projection_add_all(plan, &columns, input)) return NULL;
    for (const dt_option *o = dt_options_first(dt_options_last(arguments, "names")->group, NULL); o; o = o->next) {
        uint32_t at = find_named(plan, input, o->key, "rename");
        if (at == DT_NO_COLUMN) return NULL;
        if (o->text.size == 0) {
            return dt_plan_fail(plan, DT_BAD_OPTION, "rename: the new name of %s must be text that is not empty",
                                dt_quote(o->key).text);
        }
        columns.schema.fields[at].name = o->text;
    }
    return dt_node_check_names(plan, dt_node_project(plan, inputs[0], columns), "rename");
}
