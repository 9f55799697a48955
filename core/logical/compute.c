/* compute.c: the node that appends computed columns. */
#include "logical/nodes.h"

uint32_t dt_find_computed(dt_logical_plan *plan, const dt_compute_node *node, const dt_expr *expr) {
    uint32_t id = dt_expr_column_id(expr);
    if (id != DT_NO_COLUMN) return id;
    /* The newest come first, and those of a node that is being bound are among them. */
    id = node && node->columns.count ? *dt_alike_bucket(plan, dt_expr_hash(expr)) : 0;
    for (; id && id >= node->columns.items[0]; id = plan->columns[id].next_alike) {
        if (plan->columns[id].definer == &node->node && dt_expr_equals(plan->columns[id].value, expr)) return id;
    }
    return 0;
}

uint32_t dt_compute_anew(dt_logical_plan *plan, dt_compute_node **node, dt_slice name, const dt_expr *expr) {
    if (!dt_logical_has(plan, expr)) return 0;
    if (!*node && !(*node = dt_logical_new(plan, &dt_compute_class, sizeof **node))) return 0;
    dt_field field = {name, dt_expr_type(expr), .inference = dt_expr_inference(expr)};
    uint32_t id = dt_define_column(plan, &(*node)->node, field), *bucket = dt_alike_bucket(plan, dt_expr_hash(expr));
    if (!id) return 0;
    plan->columns[id].value = expr;
    plan->columns[id].next_alike = *bucket;
    *bucket = id;
    dt_ids_add(plan, &(*node)->columns, id);
    return id;
}

uint32_t dt_compute(dt_logical_plan *plan, dt_compute_node **node, dt_slice name, const dt_expr *expr) {
    uint32_t id = dt_logical_has(plan, expr) ? dt_find_computed(plan, *node, expr) : 0;
    return id ? id : dt_compute_anew(plan, node, name, expr);
}

uint32_t dt_compute_key(dt_logical_plan *plan, dt_compute_node **node, uint32_t id, dt_key_use use) {
    if (!id || !dt_type_needs_key(plan->columns[id].field.type, use)) return id;
    return dt_compute(plan, node, plan->columns[id].field.name,
                      dt_expr_key(plan->lasting, dt_column_reference(plan, id), use));
}

/* From the last, since a column may be read by a later one alone. */
static bool prune_compute(dt_logical_plan *plan, dt_logical *node) {
    dt_ids *columns = &((dt_compute_node *)node)->columns;
    uint32_t first_kept = columns->count;
    for (uint32_t i = columns->count; i-- > 0;) {
        uint32_t id = columns->items[i];
        if (!dt_is_read(plan, id)) continue;
        dt_mark_expr_read(plan, node, plan->columns[id].value);
        columns->items[--first_kept] = id;
    }
    columns->count -= first_kept;
    memmove(columns->items, columns->items + first_kept, columns->count * sizeof *columns->items);
    return columns->count > 0;
}

static void mark_reads_of_compute(dt_logical_plan *plan, const dt_logical *node) {
    dt_ids columns = ((const dt_compute_node *)node)->columns;
    for (uint32_t i = 0; i < columns.count; i++) dt_mark_expr_read(plan, node, plan->columns[columns.items[i]].value);
}

static double estimate_compute(dt_logical_plan *plan, const dt_logical *node) {
    dt_ids columns = ((const dt_compute_node *)node)->columns;
    for (uint32_t i = 0; i < columns.count; i++) {
        dt_logical_column *column = &plan->columns[columns.items[i]];
        column->distinct = (float)dt_expr_most_values(column->value);
    }
    dt_burn(plan->fuel, UINT64_C(30) * columns.count);
    return node->inputs[0]->rows;
}

void dt_explain_computed(dt_string *text, const dt_expr *value, dt_slice name) {
    size_t start = text->size;
    dt_expr_explain(value, text);
    if (text->failed || dt_slice_equals(name, (dt_slice){text->data + start, text->size - start})) return;
    dt_string_append_text(text, " as ");
    dt_explain_label(text, name);
}

static void explain_compute(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    dt_ids columns = ((const dt_compute_node *)node)->columns;
    for (uint32_t i = 0; i < columns.count && dt_explain_item(text, " ", i, columns.count); i++) {
        const dt_logical_column *column = &plan->columns[columns.items[i]];
        dt_explain_computed(text, column->value, column->field.name);
    }
}

const dt_logical_class dt_compute_class = {"compute",      DT_PASSES_ALL_ROWS,    DT_KEEPS_ORDER,
                                           prune_compute,  mark_reads_of_compute, estimate_compute,
                                           explain_compute};
