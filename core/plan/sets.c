/* sets.c: union, intersect and except, which match their inputs' columns by name. */
#include "logical/binders.h"
#include "ops/rowwise/rowwise.h"
#include "plan/join.h"

/* Asks for the spelling of a column that a reader has typed, if the other is text. */
static bool unify_column(dt_plan *plan, dt_field *left, const dt_field *right, const char *verb) {
    dt_type left_type = left->type;
    if (dt_type_common(left_type, right->type, &left->type)) {
        left->inference = dt_inference_of_either(left->inference, right->inference);
        return true;
    }
    if (right->type == DT_TEXT) dt_inference_ask_for_spelling(left->inference);
    if (left_type == DT_TEXT) dt_inference_ask_for_spelling(right->inference);
    return dt_plan_fail(plan, DT_BAD_EXPRESSION,
                        "%s: column %s is %s on the left and %s on the right; read both as one type with the `types` "
                        "option of `read`, or cast one",
                        verb, dt_quote(right->name).text, dt_type_name(left_type), dt_type_name(right->type));
}

static bool find_common_columns(dt_plan *plan, dt_node *const inputs[2], const char *verb, dt_schema *columns) {
    bool all_agree = true;
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        for (uint32_t i = 0; i < inputs[side]->schema.count; i++) {
            const dt_field *field = &inputs[side]->schema.fields[i];
            uint32_t at = side == DT_LEFT || !columns->count ? DT_NO_COLUMN : dt_schema_find(columns, field->name);
            if (at != DT_NO_COLUMN) {
                all_agree &= unify_column(plan, &columns->fields[at], field, verb);
                continue;
            }
            dt_field added = dt_plan_new_field(plan, field->name, field->type);
            added.inference = field->inference;
            if (!dt_schema_add(columns, &plan->arena, added)) return false;
        }
    }
    return all_agree;
}

/* A column that `input` lacks is NULL. */
static dt_node *conform(dt_plan *plan, dt_node *input, const dt_schema *columns) {
    dt_arena *arena = &plan->arena;
    dt_projection projection = {0};
    for (uint32_t i = 0; i < columns->count; i++) {
        const dt_field *field = &columns->fields[i];
        uint32_t at = dt_schema_find(&input->schema, field->name);
        const dt_expr *expr =
            at == DT_NO_COLUMN ? dt_expr_null(arena, field->type)
                               : dt_expr_convert(arena, dt_expr_column(arena, &input->schema.fields[at]), field->type);
        if (dt_projection_add(plan, &projection, field->name, expr) == DT_NO_COLUMN) return NULL;
    }
    return dt_node_project(plan, input, projection);
}

/* ---- Union: the left's partitions, then the right's. Two single partitions make one. ---- */

static dt_node *prune_union(dt_plan *plan, dt_node *node, bool order_matters) {
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        for (uint32_t i = 0; i < node->schema.count; i++) {
            if (dt_is_needed(plan, node->schema.fields[i].id))
                dt_need_column(plan, node->inputs[side]->schema.fields[i].id);
        }
        node->inputs[side] = dt_prune(plan, node->inputs[side], order_matters);
        if (!node->inputs[side]) return NULL;
    }
    return dt_needed_columns(plan, &node->schema, &node->schema) ? node : NULL;
}

static dt_node *distribute_union(dt_plan *plan, dt_node *node) {
    (void)plan;
    const dt_flow *left = &node->inputs[DT_LEFT]->flow;
    const dt_flow *right = &node->inputs[DT_RIGHT]->flow;
    uint32_t partitions = left->partition_count + right->partition_count;
    uint32_t tasks = left->task_count + right->task_count;
    node->flow = (dt_flow){.partition_count = partitions == 2 ? 1 : partitions,
                           .task_count = tasks == 2 ? 1 : tasks,
                           .is_ordered = left->is_ordered || right->is_ordered,
                           .from_channel = left->from_channel || right->from_channel,
                           .size = DT_MIN(left->size + right->size, DT_UNKNOWN_SIZE)};
    return node;
}

static dt_operator *build_union(const dt_node *node, dt_assignment work) {
    dt_assignment left = work;
    dt_assignment right = work;
    if (node->flow.partition_count > 1) {
        uint32_t boundary = node->inputs[DT_LEFT]->flow.partition_count;
        left.end = DT_MIN(work.end, boundary);
        right.first = DT_MAX(work.first, boundary) - boundary;
        right.end = DT_MAX(work.end, boundary) - boundary;
        if (work.end <= boundary) return dt_node_build(node->inputs[DT_LEFT], left);
        if (work.first >= boundary) return dt_node_build(node->inputs[DT_RIGHT], right);
    }
    dt_operator *first = dt_node_build(node->inputs[DT_LEFT], left);
    dt_operator *second = first ? dt_node_build(node->inputs[DT_RIGHT], right) : NULL;
    if (second) return dt_concat_new(work.context, first, second);
    dt_operator_free(first);
    return NULL;
}

dt_node *dt_verb_union(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    (void)arguments;
    static const dt_node_class methods = {"union", 2, .prune = prune_union, .distribute = distribute_union,
                                          .build = build_union};
    dt_schema columns = {0};
    if (!find_common_columns(plan, inputs, "union", &columns)) return NULL;
    dt_node *left = conform(plan, inputs[DT_LEFT], &columns);
    dt_node *node = dt_node_new(plan, &methods, sizeof *node, left, conform(plan, inputs[DT_RIGHT], &columns));
    if (node) node->schema = columns;
    return node;
}

/* ---- Intersect and except: a join of the left's distinct rows, in which NULLs match. ---- */

static dt_node *prune_repeat(dt_plan *plan, dt_node *node, bool order_matters) {
    const dt_schema *input = &node->inputs[0]->schema;
    dt_need_column(plan, input->fields[input->count - 1].id);
    if (!dt_prune_through(plan, node, order_matters)) return NULL;
    node->schema.count--;
    return node;
}

static dt_operator *build_repeat(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_repeat_new(work.context, input) : NULL;
}

/* Each side's last column counts the copies of its rows; `times` is an expression over them, as `l` and `r`. */
static dt_node *repeat_rows(dt_plan *plan, dt_node *join, const dt_schema *columns, const char *times) {
    static const dt_node_class methods = {"repeat", 1, .prune = prune_repeat, .build = build_repeat};
    if (!join) return NULL;
    dt_field counts[2] = {join->schema.fields[columns->count], join->schema.fields[join->schema.count - 1]};
    counts[DT_LEFT].name = dt_slice_of("l");
    counts[DT_RIGHT].name = dt_slice_of("r");
    dt_projection projection = {0};
    if (!dt_projection_add_all(plan, &projection, columns)) return NULL;
    const dt_expr *count = dt_bind_text(plan, times, &(dt_schema){counts, 2});
    if (dt_projection_add(plan, &projection, dt_slice_of("copies"), count) == DT_NO_COLUMN) return NULL;
    dt_node *node = dt_node_new(plan, &methods, sizeof *node, dt_node_project(plan, join, projection), NULL);
    if (node) node->schema.count--;
    return node;
}

static bool check_same_names(dt_plan *plan, dt_node *const inputs[2], const char *verb) {
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        const dt_schema *other = &inputs[!side]->schema;
        for (uint32_t i = 0; i < inputs[side]->schema.count && other->count; i++) {
            dt_slice name = inputs[side]->schema.fields[i].name;
            if (dt_schema_find(other, name) != DT_NO_COLUMN) continue;
            return dt_plan_fail(plan, DT_BAD_EXPRESSION, "%s: only the %s side has a column %s; drop or rename it",
                                verb, side == DT_LEFT ? "left" : "right", dt_quote(name).text);
        }
    }
    return true;
}

static dt_node *bind_set_operation(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2],
                                   bool intersects) {
    const char *verb = intersects ? "intersect" : "except";
    bool all = dt_options_bool(arguments, "all", false);
    dt_schema columns = {0};
    if (!check_same_names(plan, inputs, verb) || !find_common_columns(plan, inputs, verb, &columns)) return NULL;
    dt_node *sides[2];
    dt_joining joining = {.nulls_match = true};
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        sides[side] = dt_node_distinct(plan, conform(plan, inputs[side], &columns), all);
        if (!sides[side]) return NULL;
        for (uint32_t i = 0; i < columns.count; i++) {
            dt_sort_key key = {.column = sides[side]->schema.fields[i].id};
            if (!dt_keys_add(plan, &joining.keys[side], key)) return NULL;
        }
    }
    joining.kind = all ? (intersects ? DT_JOIN_INNER : DT_JOIN_LEFT) : (intersects ? DT_JOIN_SEMI : DT_JOIN_ANTI);
    dt_node *join = dt_node_join(plan, sides[DT_LEFT], sides[DT_RIGHT], &joining);
    if (!all) return join;
    columns.fields = sides[DT_LEFT]->schema.fields;
    return repeat_rows(plan, join, &columns, intersects ? "case when l < r then l else r end" : "l - coalesce(r, 0)");
}

dt_node *dt_verb_intersect(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    return bind_set_operation(plan, arguments, inputs, true);
}

dt_node *dt_verb_except(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    return bind_set_operation(plan, arguments, inputs, false);
}
