/* plan.c: making a logical plan's columns and nodes, and finding one's way among them. */
#include "base/utf8.h"
#include "logical/nodes.h"

enum { NODE_FUEL = 40, EXPR_NODE_FUEL = 15 };

void dt_logical_plan_clear(dt_logical_plan *plan) {
    dt_arena_clear(&plan->arena);
    dt_free(plan->nodes);
    dt_free(plan->columns);
}

void dt_logical_fail(dt_logical_plan *plan, dt_status code, const char *format, ...) {
    if (plan->status != DT_OK) return;
    va_list arguments;
    va_start(arguments, format);
    plan->status = dt_fail_with(plan->context->error, code, format, arguments);
    va_end(arguments);
}

bool dt_logical_check(dt_logical_plan *plan, dt_status status) {
    if (plan->status == DT_OK) plan->status = status;
    return plan->status == DT_OK;
}

bool dt_logical_has(dt_logical_plan *plan, const void *made) {
    return dt_logical_check(plan, made ? DT_OK : DT_NO_MEMORY);
}

void *dt_logical_alloc(dt_logical_plan *plan, size_t count, size_t size) {
    void *made = dt_arena_alloc(&plan->arena, count, size);
    return dt_logical_has(plan, made) ? made : NULL;
}

/* ---- Columns ---- */

bool dt_reserve_columns(dt_logical_plan *plan, uint32_t count) {
    if (plan->column_capacity - plan->column_count >= count) return true;
    uint32_t capacity = plan->column_count + DT_MAX(count, plan->column_count / 2) + 32;
    dt_logical_column *columns = dt_resize(plan->context->memory, plan->columns, capacity * sizeof *columns);
    if (!columns) return dt_logical_check(plan, DT_NO_MEMORY);
    plan->columns = columns;
    plan->column_capacity = capacity;
    return true;
}

uint32_t dt_define_column(dt_logical_plan *plan, dt_logical *definer, dt_field field) {
    if (!dt_reserve_columns(plan, 1)) return 0;
    field.id = plan->column_count++;
    plan->columns[field.id] = (dt_logical_column){field, definer, .distinct = __builtin_inff()};
    return field.id;
}

const dt_expr *dt_column_reference(dt_logical_plan *plan, uint32_t id) {
    const dt_expr *expr = dt_expr_column(plan->lasting, &plan->columns[id].field);
    return dt_logical_has(plan, expr) ? expr : NULL;
}

void dt_ids_add(dt_logical_plan *plan, dt_ids *ids, uint32_t id) {
    uint32_t *items = dt_arena_extend(&plan->arena, ids->items, ids->count, sizeof id);
    if (!dt_logical_has(plan, items)) return;
    items[ids->count++] = id;
    ids->items = items;
}

void dt_keys_add(dt_logical_plan *plan, dt_keys *keys, dt_sort_key key) {
    dt_sort_key *items = dt_arena_extend(plan->lasting, keys->items, keys->count, sizeof key);
    if (!dt_logical_has(plan, items)) return;
    items[keys->count++] = key;
    keys->items = items;
}

/* A question about the columns of an expression, and the node that it is asked of. */
typedef struct column_question {
    const dt_logical_plan *plan;
    const dt_logical *node;
} column_question;

static bool ask_of_columns(const dt_logical_plan *plan, const dt_logical *node, const dt_expr *expr,
                           dt_column_test *test) {
    dt_burn(plan->fuel, EXPR_NODE_FUEL * (uint64_t)dt_expr_size(expr));
    return dt_expr_all_columns(expr, test, &(column_question){plan, node});
}

static bool mark_read(void *state, uint32_t id) {
    const column_question *question = state;
    uint32_t *last_reader = &question->plan->columns[id].last_reader;
    *last_reader = DT_MAX(*last_reader, question->node->number);
    return true;
}

static dt_member_use *find_use(void *state, uint32_t id) {
    dt_logical_plan *plan = state;
    dt_logical_column *column = &plan->columns[id];
    if (column->definer->kind != &dt_scan_class || !dt_type_is_nested(column->field.type)) return NULL;
    if (!column->use) dt_logical_has(plan, column->use = dt_arena_alloc(plan->lasting, 1, sizeof *column->use));
    return column->use;
}

void dt_mark_read(dt_logical_plan *plan, const dt_logical *reader, uint32_t id) {
    dt_burn(plan->fuel, EXPR_NODE_FUEL);
    mark_read(&(column_question){plan, reader}, id);
    dt_member_use *use = find_use(plan, id);
    if (use) use->is_whole = true;
}

static bool is_flat(void *state, uint32_t id) {
    return !dt_type_is_nested(((const column_question *)state)->plan->columns[id].field.type);
}

void dt_mark_expr_read(dt_logical_plan *plan, const dt_logical *reader, const dt_expr *expr) {
    ask_of_columns(plan, reader, expr, mark_read);
    if (!ask_of_columns(plan, reader, expr, is_flat)) dt_expr_mark_members(expr, find_use, plan, plan->lasting);
}

bool dt_column_is_from(const dt_logical_plan *plan, uint32_t id, const dt_logical *node) {
    uint32_t number = plan->columns[id].definer->number;
    return number >= node->first_number && number <= node->number;
}

static bool is_from_node(void *state, uint32_t id) {
    const column_question *question = state;
    return dt_column_is_from(question->plan, id, question->node);
}

bool dt_expr_is_from(const dt_logical_plan *plan, const dt_expr *expr, const dt_logical *node) {
    return ask_of_columns(plan, node, expr, is_from_node);
}

/* ---- Nodes ---- */

void *dt_logical_new(dt_logical_plan *plan, const dt_logical_class *kind, size_t size) {
    dt_logical *node = dt_logical_alloc(plan, 1, size);
    if (node) *node = (dt_logical){kind, .order_use = kind->order_use};
    plan->made_count++;
    return node;
}

static void list_nodes(dt_logical_plan *plan, dt_logical *node, dt_logical *parent, uint32_t indent) {
    node->parent = parent;
    node->indent = indent;
    node->first_number = plan->node_count + 1;
    dt_shared_node *shared = node->kind == &dt_use_class ? ((dt_use_node *)node)->shared : NULL;
    bool is_listed = shared && shared->node.number && shared->node.number <= plan->node_count &&
                     plan->nodes[shared->node.number - 1] == &shared->node;
    if (shared && !is_listed) list_nodes(plan, &shared->node, NULL, indent + 1);
    for (uint32_t side = 0; side < 2 && node->inputs[side]; side++)
        list_nodes(plan, node->inputs[side], node, indent + side);
    plan->nodes[plan->node_count++] = node;
    node->number = plan->node_count;
}

bool dt_logical_list(dt_logical_plan *plan) {
    dt_logical **nodes = dt_resize(plan->context->memory, plan->nodes, plan->made_count * sizeof *nodes);
    if (nodes) plan->nodes = nodes;
    if (!dt_logical_has(plan, nodes)) return false;
    plan->node_count = 0;
    list_nodes(plan, plan->root, NULL, 0);
    dt_burn(plan->fuel, NODE_FUEL * (uint64_t)plan->node_count);
    return true;
}

void *dt_logical_insert(dt_logical_plan *plan, dt_logical *parent, int side, const dt_logical_class *kind,
                        size_t size) {
    dt_logical *node = dt_logical_new(plan, kind, size), *input = parent->inputs[side];
    if (!node) return NULL;
    node->inputs[0] = input;
    node->parent = parent;
    node->number = input->number;
    node->first_number = input->first_number;
    return parent->inputs[side] = input->parent = node;
}

void dt_logical_remove(dt_logical *node) {
    dt_logical *parent = node->parent;
    parent->inputs[parent->inputs[1] == node] = node->inputs[0];
    node->inputs[0]->parent = parent;
    node->is_removed = true;
}

/* ---- Explaining ---- */

bool dt_explain_item(dt_string *text, const char *first, uint32_t index, uint32_t count) {
    enum { MOST_ITEMS = 100, LONG_TEXT_BYTES = 32 * 1024, MOST_ITEMS_OF_A_LONG_TEXT = 3 };
    if (index < (text->size < LONG_TEXT_BYTES ? MOST_ITEMS : MOST_ITEMS_OF_A_LONG_TEXT)) {
        dt_string_append_text(text, index ? ", " : first);
        return true;
    }
    dt_string_format(text, " and %u more", (unsigned)(count - index));
    return false;
}

void dt_explain_label(dt_string *text, dt_slice label) {
    size_t size = DT_MIN(label.size, (size_t)300);
    while (size < label.size && dt_utf8_is_continuation(label.data[size])) size++;
    dt_string_append(text, (dt_slice){label.data, size});
    if (size < label.size) dt_string_append_text(text, "...");
}

void dt_explain_key(dt_string *text, dt_slice name, dt_sort_key key) {
    dt_explain_label(text, name);
    if (key.descending) dt_string_append_text(text, " desc");
    if (key.nulls_first) dt_string_append_text(text, " nulls first");
}

void dt_logical_explain(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    dt_string_format(text, "%*s%s", 2 + 2 * (int)DT_MIN(node->indent, (uint32_t)DT_DEEPEST_INDENT), "",
                     node->kind->name);
    if (node->kind->explain) node->kind->explain(plan, node, text);
    for (uint32_t i = 0; i < node->keys.count && dt_explain_item(text, " by ", i, node->keys.count); i++)
        dt_explain_key(text, plan->columns[node->keys.items[i].column].field.name, node->keys.items[i]);
    uint64_t rows = node->rows < 1e18 ? (uint64_t)(node->rows + 0.5) : UINT64_MAX;
    if (rows != UINT64_MAX)
        dt_string_format(text, " (about %llu row%s)", (unsigned long long)rows, rows == 1 ? "" : "s");
    dt_string_append_text(text, "\n");
}
