/* node.c: what all kinds of node share: making them, binding their arguments, and the passes over the tree. */
#include "plan/node.h"

#include "ops/aggregate/aggregate.h"

void *dt_node_new(dt_plan *plan, const dt_node_class *methods, size_t size, dt_node *input, dt_node *second_input) {
    if ((methods->input_count > 0 && !input) || (methods->input_count > 1 && !second_input)) return NULL;
    dt_node *node = dt_arena_alloc(&plan->arena, 1, size);
    if (!node) return NULL;
    *node = (dt_node){.methods = methods, .inputs = {input, second_input}};
    if (input) {
        node->schema = input->schema;
        node->flow = input->flow;
    }
    return node;
}

dt_field dt_plan_new_field(dt_plan *plan, dt_slice name, dt_type type) {
    return (dt_field){name, type, plan->column_count++, NULL};
}

bool dt_plan_append_columns(dt_plan *plan, dt_schema *schema, dt_schema more) {
    for (uint32_t i = 0; i < more.count; i++) {
        if (!dt_schema_add(schema, &plan->arena, more.fields[i])) return false;
    }
    return true;
}

dt_node *dt_node_adopt_columns(dt_plan *plan, dt_node *node, const dt_schema *columns) {
    for (uint32_t i = 0; i < columns->count; i++) {
        dt_slice name = dt_arena_copy(&plan->arena, columns->fields[i].name); /* The status outlives the source. */
        dt_field field = dt_plan_new_field(plan, name, columns->fields[i].type);
        field.inference = columns->fields[i].inference;
        if (!name.data || !dt_schema_add(&node->schema, &plan->arena, field)) return NULL;
    }
    return node;
}

dt_node *dt_plan_fail(dt_plan *plan, dt_status code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    dt_fail_with(plan->context->error, code, format, arguments);
    va_end(arguments);
    return NULL;
}

bool dt_node_has(const dt_node *node, dt_node_test *test, const void *state) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) {
        if (dt_node_has(node->inputs[i], test, state)) return true;
    }
    return test(node, state);
}

uint32_t dt_node_count_shares(const dt_node *node) {
    uint32_t count = node->methods->holds_rows;
    for (uint32_t i = 0; i < node->methods->input_count; i++) count += dt_node_count_shares(node->inputs[i]);
    return count;
}

/* ---- Binding ---- */

dt_scope dt_plan_scope(dt_plan *plan, const dt_schema *schema) {
    return (dt_scope){.arena = &plan->arena, .schema = schema, .aggregate_name = dt_aggregate_name};
}

const dt_expr *dt_bind_item(dt_plan *plan, const dt_option *argument, dt_item_kind kind, const dt_schema *schema,
                            dt_item *item) {
    dt_error *error = plan->context->error;
    dt_scope scope = dt_plan_scope(plan, schema);
    const dt_expr *expr;
    if (dt_item_parse(&plan->arena, argument, kind, schema, item, error) != DT_OK) return NULL;
    return dt_expr_bind(&scope, item->syntax, &expr, error) == DT_OK ? expr : NULL;
}

const dt_expr *dt_bind_key(dt_plan *plan, const dt_option *argument, dt_item_kind kind, const dt_schema *schema,
                           dt_item *item) {
    const dt_expr *expr = dt_bind_item(plan, argument, kind, schema, item);
    if (expr && kind == DT_ITEM_ORDERED && dt_check_order(expr, item->syntax, plan->context->error) != DT_OK)
        return NULL;
    if (!expr || item->has_alias || item->syntax->kind != DT_SYNTAX_LITERAL) return expr;
    dt_fail_constant_key(item->syntax, plan->context->error);
    return NULL;
}

dt_status dt_check_order(const dt_expr *key, const dt_syntax *syntax, dt_error *error) {
    return dt_inference_allows_order(dt_expr_inference(key), error) == DT_OK ? DT_OK : dt_syntax_blame(syntax, error);
}

void dt_warn_of_columns(dt_context *context, const dt_schema *columns) {
    for (uint32_t i = 0; i < columns->count; i++) {
        const char *warning = dt_inference_warning(columns->fields[i].inference);
        if (warning) context->warn(context, warning);
    }
}

dt_status dt_fail_constant_key(const dt_syntax *key, dt_error *error) {
    return dt_syntax_fail(
        key, error, "this key is a constant, the same for every row; name a column, in double quotes if it needs any");
}

dt_slice dt_item_name(const dt_item *item, const dt_expr *expr, const dt_schema *schema) {
    bool names_column = expr && !item->has_alias && item->syntax->kind == DT_SYNTAX_COLUMN;
    uint32_t at = names_column ? dt_schema_find_id(schema, dt_expr_column_id(expr)) : DT_NO_COLUMN;
    return at == DT_NO_COLUMN ? item->name : schema->fields[at].name;
}

const dt_expr *dt_bind_text(dt_plan *plan, const char *text, const dt_schema *schema) {
    dt_option argument = {.kind = DT_OPTION_TEXT, .text = dt_slice_of(text)};
    dt_item item;
    return dt_bind_item(plan, &argument, DT_ITEM_PLAIN, schema, &item);
}

dt_node *dt_bind_keys(dt_plan *plan, const dt_options *arguments, const char *key, dt_item_kind kind, dt_node *input,
                      dt_keys *keys) {
    dt_projection columns = {0};
    if (!dt_projection_add_all(plan, &columns, &input->schema)) return NULL;
    for (const dt_option *o = dt_options_first(arguments, key); o; o = dt_options_next(o, key)) {
        dt_item item = {0};
        const dt_expr *expr = dt_bind_key(plan, o, kind, &input->schema, &item);
        uint32_t id = dt_projection_require(plan, &columns, item.name, expr);
        if (!dt_keys_add(plan, keys, (dt_sort_key){id, item.descending, item.nulls_first})) return NULL;
    }
    return columns.schema.count == input->schema.count ? input : dt_node_project(plan, input, columns);
}

bool dt_keys_add(dt_plan *plan, dt_keys *keys, dt_sort_key key) {
    dt_sort_key *items = dt_arena_extend(&plan->arena, keys->items, keys->count, sizeof key);
    if (!items || key.column == DT_NO_COLUMN) return false;
    items[keys->count++] = key;
    keys->items = items;
    return true;
}

dt_keys dt_keys_by_position(dt_plan *plan, dt_keys keys, const dt_schema *schema) {
    dt_sort_key *items = dt_arena_alloc(&plan->arena, keys.count, sizeof *items);
    for (uint32_t i = 0; items && i < keys.count; i++) {
        items[i] = keys.items[i];
        items[i].column = dt_schema_find_id(schema, keys.items[i].column);
    }
    return (dt_keys){items, keys.count};
}

void dt_keys_explain(dt_keys keys, const dt_schema *schema, dt_string *text) {
    for (uint32_t i = 0; i < keys.count; i++) {
        dt_sort_key key = keys.items[i];
        dt_string_append_text(text, i ? ", " : " by ");
        dt_string_append(text, schema->fields[dt_schema_find_id(schema, key.column)].name);
        dt_string_format(text, "%s%s", key.descending ? " desc" : "", key.nulls_first ? " nulls first" : "");
    }
}

static bool is_in_schema(void *schema, uint32_t id) { return dt_schema_find_id(schema, id) != DT_NO_COLUMN; }

bool dt_expr_fits(const dt_expr *expr, const dt_schema *schema) {
    dt_schema columns = *schema;
    return dt_expr_all_columns(expr, is_in_schema, &columns);
}

/* ---- Pruning ----
 * One set of needed ids serves the whole tree: a node decides before those below it add their own needs. */

void dt_need_column(dt_plan *plan, uint32_t id) { plan->needed_columns[id / 64] |= UINT64_C(1) << (id % 64); }
bool dt_is_needed(const dt_plan *plan, uint32_t id) { return dt_bit(plan->needed_columns, id); }

void dt_need_keys(dt_plan *plan, dt_keys keys) {
    for (uint32_t i = 0; i < keys.count; i++) dt_need_column(plan, keys.items[i].column);
}

static bool mark_needed(void *plan, uint32_t id) {
    dt_need_column(plan, id);
    return true;
}

void dt_need_expr(dt_plan *plan, const dt_expr *expr) { dt_expr_all_columns(expr, mark_needed, plan); }

bool dt_needed_columns(dt_plan *plan, const dt_schema *columns, dt_schema *needed) {
    dt_schema kept = {0};
    for (uint32_t i = 0; i < columns->count; i++) {
        dt_field field = columns->fields[i];
        if (dt_is_needed(plan, field.id) && !dt_schema_add(&kept, &plan->arena, field)) return false;
    }
    *needed = kept;
    return true;
}

dt_node *dt_prune(dt_plan *plan, dt_node *node, bool order_matters) {
    dt_schema needed;
    if (!dt_needed_columns(plan, &node->schema, &needed)) return NULL;
    node = node->methods->prune(plan, node, order_matters);
    return !node || node->schema.count == needed.count ? node : dt_node_pick(plan, node, &needed);
}

uint32_t *dt_prune_leaf(dt_plan *plan, dt_node *node, uint32_t first_id) {
    if (!dt_needed_columns(plan, &node->schema, &node->schema)) return NULL;
    uint32_t *positions = dt_arena_alloc(&plan->arena, node->schema.count, sizeof *positions);
    for (uint32_t i = 0; positions && i < node->schema.count; i++) positions[i] = node->schema.fields[i].id - first_id;
    return positions;
}

dt_node *dt_prune_through(dt_plan *plan, dt_node *node, bool order_matters) {
    node->inputs[0] = dt_prune(plan, node->inputs[0], order_matters);
    if (!node->inputs[0]) return NULL;
    node->schema = node->inputs[0]->schema;
    return node;
}

/* ---- Distributing ---- */

dt_node *dt_distribute(dt_plan *plan, dt_node *node) {
    if (!node) return NULL;
    for (uint32_t i = 0; i < node->methods->input_count; i++) {
        node->inputs[i] = dt_distribute(plan, node->inputs[i]);
        if (!node->inputs[i]) return NULL;
    }
    if (node->inputs[0]) node->flow = node->inputs[0]->flow;
    return node->methods->distribute ? node->methods->distribute(plan, node) : node;
}
