/* bind.c: the loops that let a binder pause, and what binders do with items, nodes and names. */
#include "logical/bind.h"
#include "types/convert.h"

enum { INDEX_FUEL = 250, ITEM_FUEL = 2000, ITEM_BYTE_FUEL = 40, MOST_ITEM_FUEL = 50000 };

/* ---- Loops and steps ---- */

/* Whether this is the loop that the binder has come to. */
static bool is_present_loop(dt_verb_call *verb) {
    if (verb->plan->status != DT_OK) return false;
    if (verb->loop == verb->finished_loops) return true;
    verb->loop++;
    return false;
}

static bool finish_loop(dt_verb_call *verb) {
    verb->loop = ++verb->finished_loops;
    verb->index = 0;
    verb->is_in_body = false;
    return false;
}

bool dt_next_step(dt_verb_call *verb) {
    return is_present_loop(verb) && dt_logical_has_fuel(verb->plan) && !finish_loop(verb);
}

bool dt_next_index(dt_verb_call *verb, uint32_t count, uint32_t *index) {
    if (!is_present_loop(verb)) return false;
    if (verb->is_in_body) dt_burn(verb->plan->fuel, INDEX_FUEL);
    *index = verb->index += verb->is_in_body;
    if (*index >= count) return finish_loop(verb);
    return verb->is_in_body = dt_logical_has_fuel(verb->plan);
}

bool dt_next_argument(dt_verb_call *verb, const dt_options *options, const char *key) {
    if (!is_present_loop(verb)) return false;
    if (verb->is_in_body) {
        dt_burn(verb->plan->fuel, INDEX_FUEL);
        verb->argument = dt_options_next(verb->argument, key);
        verb->index++;
        verb->item.syntax = NULL;
        verb->parsing.tails = NULL;
        dt_arena_clear(&verb->syntax);
    } else if (verb->index == 0) {
        verb->argument = dt_options_first(options, key);
    }
    if (!verb->argument) return finish_loop(verb);
    return verb->is_in_body = dt_logical_has_fuel(verb->plan);
}

bool dt_next_item(dt_verb_call *verb, const char *key, dt_item_kind kind, const dt_binding *binding) {
    dt_logical_plan *plan = verb->plan;
    if (!dt_next_argument(verb, verb->arguments, key)) return false;
    if (verb->item.syntax) return true;
    const dt_scope *columns = binding ? binding->scope : NULL;
    dt_status status =
        dt_item_parse(&verb->parsing, verb->argument, kind, columns, plan->fuel, &verb->item, plan->context->error);
    verb->item_kind = kind;
    if (status != DT_OK) verb->item.syntax = NULL;
    dt_burn(plan->fuel,
            DT_MIN(ITEM_FUEL + ITEM_BYTE_FUEL * (uint64_t)verb->argument->text.size, (uint64_t)MOST_ITEM_FUEL));
    return dt_logical_check(plan, status);
}

void *dt_verb_state(dt_verb_call *verb, size_t size) {
    if (!verb->state) verb->state = dt_logical_alloc(verb->plan, 1, size);
    return verb->state;
}

/* ---- The present item ---- */

const dt_expr *dt_bind_item(dt_verb_call *verb, dt_binding *binding) {
    const dt_expr *expr;
    dt_status status = dt_expr_bind(binding, verb->item.syntax, &expr, verb->plan->context->error);
    return dt_logical_check(verb->plan, status) ? expr : NULL;
}

const dt_expr *dt_bind_item_condition(dt_verb_call *verb, dt_binding *binding) {
    const dt_expr *expr;
    dt_status status = dt_expr_bind_condition(binding, verb->item.syntax, &expr, verb->plan->context->error);
    return dt_logical_check(verb->plan, status) ? expr : NULL;
}

const dt_expr *dt_bind_key(dt_verb_call *verb, dt_binding *binding) {
    dt_logical_plan *plan = verb->plan;
    const dt_syntax *syntax = verb->item.syntax;
    const dt_expr *key = dt_bind_item(verb, binding);
    if (!key || !syntax) return NULL;
    if (verb->item_kind == DT_ITEM_ORDERED) dt_logical_check(plan, dt_check_order(key, syntax, plan->context->error));
    if (plan->status == DT_OK && !verb->item.has_alias && syntax->kind == DT_SYNTAX_LITERAL)
        dt_logical_check(plan, dt_fail_constant_key(syntax, plan->context->error));
    return plan->status == DT_OK ? key : NULL;
}

dt_slice dt_item_name(const dt_verb_call *verb, const dt_scope *scope) {
    const dt_item *item = &verb->item;
    bool names_column = !item->has_alias && item->syntax->kind == DT_SYNTAX_COLUMN;
    const dt_field *field = names_column ? dt_scope_resolve(scope, item->name, NULL) : NULL;
    return field ? field->name : item->name;
}

dt_status dt_check_order(const dt_expr *key, const dt_syntax *syntax, dt_error *error) {
    return dt_inference_allows_order(dt_expr_inference(key), error) == DT_OK ? DT_OK : dt_syntax_blame(syntax, error);
}

dt_status dt_fail_constant_key(const dt_syntax *key, dt_error *error) {
    return dt_syntax_fail(
        key, error, "this key is a constant, the same for every row; name a column, in double quotes if it needs any");
}

bool dt_find_common_type(dt_logical_plan *plan, dt_type a, dt_type b, dt_type *common) {
    if ((a == DT_JSON && dt_type_is_number(b)) || (b == DT_JSON && dt_type_is_number(a))) a = b = DT_JSON;
    dt_status status = dt_type_unify(a, b, common, plan->status == DT_OK ? plan->context->error : NULL);
    if (status != DT_BAD_DATA) dt_logical_check(plan, status);
    return status == DT_OK;
}

/* ---- Nodes ---- */

void *dt_verb_node(dt_verb_call *verb, const dt_logical_class *kind, size_t size) {
    if (!verb->node) verb->node = dt_logical_new(verb->plan, kind, size);
    return verb->node;
}

void dt_apply(dt_relation *relation, dt_logical *node) {
    if (!node) return;
    node->inputs[0] = relation->node;
    relation->node = node;
}

void dt_apply_computed(dt_verb_call *verb, int side) {
    dt_apply(&verb->inputs[side], (dt_logical *)verb->computed[side]);
    verb->computed[side] = NULL;
}

void dt_apply_to_both(dt_verb_call *verb, dt_logical *node) {
    dt_apply_computed(verb, DT_LEFT);
    dt_apply_computed(verb, DT_RIGHT);
    dt_apply(&verb->inputs[DT_LEFT], node);
    if (node) node->inputs[DT_RIGHT] = verb->inputs[DT_RIGHT].node;
}

void dt_bind_keys(dt_verb_call *verb, const char *key, dt_key_use use, dt_keys *keys) {
    while (dt_next_item(verb, key, use == DT_FOR_ORDER ? DT_ITEM_ORDERED : DT_ITEM_PLAIN, &verb->rows[0])) {
        const dt_item *item = &verb->item;
        uint32_t id = dt_compute(verb->plan, &verb->computed[0], item->name, dt_bind_key(verb, &verb->rows[0]));
        id = dt_compute_key(verb->plan, &verb->computed[0], id, use);
        if (id) dt_keys_add(verb->plan, keys, (dt_sort_key){id, item->descending, item->nulls_first});
    }
}

dt_schema dt_read_columns(dt_logical_plan *plan, dt_logical *node, dt_schema columns) {
    dt_field *fields = dt_arena_alloc_raw(plan->lasting, columns.count, sizeof *fields);
    if (!dt_logical_has(plan, fields)) return (dt_schema){0};
    for (uint32_t i = 0; i < columns.count; i++) {
        fields[i] = columns.fields[i];
        dt_ids_add(plan, &node->reads, fields[i].id);
    }
    dt_burn(plan->fuel, UINT64_C(30) * columns.count);
    return (dt_schema){fields, columns.count};
}

/* ---- Names ---- */

void dt_name_column(dt_logical_plan *plan, dt_scope *scope, dt_slice name, uint32_t id) {
    if (plan->status != DT_OK) return;
    dt_field field = plan->columns[id].field;
    field.name = name;
    dt_logical_check(plan, dt_scope_add(scope, field) ? DT_OK : DT_NO_MEMORY);
}

void dt_name_new_column(dt_verb_call *verb, dt_scope *scope, dt_slice name, uint32_t id) {
    const char *verb_name = verb->entry->dataset->verb->name;
    if (verb->plan->status == DT_OK && dt_scope_find(scope, name)) {
        dt_logical_fail(verb->plan, DT_BAD_EXPRESSION, "%s: there would be two columns named %s; give one another name",
                        strcmp(verb_name, "aggregate") == 0 ? "agg" : verb_name, dt_quote(name).text);
    }
    dt_name_column(verb->plan, scope, name, id);
}

void dt_name_or_replace_column(dt_logical_plan *plan, dt_scope *scope, dt_slice name, uint32_t id) {
    dt_field *field = dt_scope_find(scope, name);
    if (field) {
        *field = plan->columns[id].field;
        field->name = name;
    } else {
        dt_name_column(plan, scope, name, id);
    }
}

void dt_take_names(dt_verb_call *verb, dt_scope *names) {
    dt_scope_clear(&verb->inputs[0].scope);
    verb->inputs[0].scope = *names;
    *names = (dt_scope){.memory = names->memory};
}

uint32_t dt_adopt_columns(dt_verb_call *verb, dt_logical *node, const dt_schema *columns) {
    dt_logical_plan *plan = verb->plan;
    dt_scope *scope = &verb->inputs[0].scope;
    if (dt_next_step(verb)) {
        dt_scope_clear(scope);
        dt_logical_check(plan, dt_scope_reserve(scope, columns->count) ? DT_OK : DT_NO_MEMORY);
        dt_reserve_columns(plan, columns->count);
    }
    for (uint32_t i; dt_next_index(verb, columns->count, &i);) {
        dt_field field = columns->fields[i];
        field.name = dt_arena_copy(plan->lasting, field.name); /* The status outlives the source. */
        if (dt_logical_has(plan, field.name.data))
            dt_name_column(plan, scope, field.name, dt_define_column(plan, node, field));
    }
    return plan->column_count - columns->count;
}
