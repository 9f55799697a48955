/* project.c: the node that computes, picks and renames columns. A column that it only names keeps its id. */
#include "ops/rowwise/rowwise.h"
#include "plan/node.h"

typedef struct project_node {
    dt_node node;
    const dt_expr **exprs;
} project_node;

static bool append_column(dt_plan *plan, dt_projection *projection, dt_field field, const dt_expr *expr) {
    const dt_expr **exprs = dt_arena_extend(&plan->arena, projection->exprs, projection->schema.count, sizeof *exprs);
    if (!exprs || !expr) return false;
    exprs[projection->schema.count] = expr;
    projection->exprs = exprs;
    return dt_schema_add(&projection->schema, &plan->arena, field);
}

uint32_t dt_projection_add(dt_plan *plan, dt_projection *projection, dt_slice name, const dt_expr *expr) {
    if (!expr) return DT_NO_COLUMN;
    dt_field field = {name, dt_expr_type(expr), .id = dt_expr_column_id(expr)};
    if (field.id == DT_NO_COLUMN || dt_schema_find_id(&projection->schema, field.id) != DT_NO_COLUMN) {
        field = dt_plan_new_field(plan, name, field.type);
    }
    field.inference = dt_expr_inference(expr);
    return append_column(plan, projection, field, expr) ? field.id : DT_NO_COLUMN;
}

bool dt_projection_add_all(dt_plan *plan, dt_projection *projection, const dt_schema *columns) {
    bool is_first = projection->schema.count == 0; /* Then no id can be there twice. */
    for (const dt_field *field = columns->fields; field && field < columns->fields + columns->count; field++) {
        const dt_expr *column = dt_expr_column(&plan->arena, field);
        bool added = is_first ? append_column(plan, projection, *field, column)
                              : dt_projection_add(plan, projection, field->name, column) != DT_NO_COLUMN;
        if (!added) return false;
    }
    return true;
}

uint32_t dt_projection_require(dt_plan *plan, dt_projection *projection, dt_slice name, const dt_expr *expr) {
    uint32_t id = expr ? dt_expr_column_id(expr) : DT_NO_COLUMN;
    bool is_there = id != DT_NO_COLUMN && dt_schema_find_id(&projection->schema, id) != DT_NO_COLUMN;
    return is_there ? id : dt_projection_add(plan, projection, name, expr);
}

static void set_columns(project_node *project, dt_projection projection) {
    project->node.schema = projection.schema;
    project->exprs = projection.exprs;
    project->node.is_silent = true;
    for (uint32_t i = 0; i < projection.schema.count; i++) {
        project->node.is_silent &= dt_expr_column_id(projection.exprs[i]) != DT_NO_COLUMN;
    }
}

static dt_node **project_filter_target(dt_node *node, const dt_expr *condition) {
    return dt_expr_fits(condition, &node->inputs[0]->schema) ? &node->inputs[0] : NULL;
}

static void pass_limit_down(dt_node *node, uint64_t count) {
    dt_node *input = node->inputs[0];
    if (input->methods->take_limit) input->methods->take_limit(input, count);
}

static dt_node *prune_project(dt_plan *plan, dt_node *node, bool order_matters) {
    project_node *project = (project_node *)node;
    dt_projection kept = {0};
    for (uint32_t i = 0; i < node->schema.count; i++) {
        dt_field field = node->schema.fields[i];
        if (dt_is_needed(plan, field.id) && !append_column(plan, &kept, field, project->exprs[i])) return NULL;
    }
    for (uint32_t i = 0; i < kept.schema.count; i++) dt_need_expr(plan, kept.exprs[i]);
    set_columns(project, kept);
    dt_node *input = node->inputs[0];
    node->inputs[0] = input->methods->prune(plan, input, order_matters); /* Spare columns do no harm here. */
    return node->inputs[0] ? node : NULL;
}

static bool only_passes_through(const project_node *project) {
    const dt_schema *input = &project->node.inputs[0]->schema;
    for (uint32_t i = 0; i < input->count && input->count == project->node.schema.count; i++) {
        if (dt_expr_column_id(project->exprs[i]) != input->fields[i].id) return false;
    }
    return input->count == project->node.schema.count;
}

static dt_node *distribute_project(dt_plan *plan, dt_node *node) {
    for (uint32_t i = 0; i < node->schema.count && node->inputs[0]; i++) {
        if (dt_expr_uses_partition(((project_node *)node)->exprs[i])) {
            node->inputs[0] = dt_node_labelled(plan, node->inputs[0]);
        }
    }
    if (!node->inputs[0]) return NULL;
    node->flow = node->inputs[0]->flow;
    return node;
}

static dt_operator *build_project(const dt_node *node, dt_assignment work) {
    const project_node *project = (const project_node *)node;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    if (!input || only_passes_through(project)) return input;
    return dt_project_new(work.context, &node->inputs[0]->schema, project->exprs, node->schema.count, input);
}

static void explain_project(const dt_node *node, dt_string *text) {
    const char *separator = " ";
    for (uint32_t i = 0; i < node->schema.count; i++) {
        const dt_expr *expr = ((const project_node *)node)->exprs[i];
        if (dt_expr_column_id(expr) != DT_NO_COLUMN) continue;
        dt_string_append_text(text, separator);
        size_t start = text->size;
        dt_expr_explain(expr, text);
        dt_slice name = node->schema.fields[i].name;
        if (!text->failed && !dt_slice_equals(name, (dt_slice){text->data + start, text->size - start})) {
            dt_string_format(text, " as %.*s", DT_SLICE_ARGS(name));
        }
        separator = ", ";
    }
}

dt_node *dt_node_project(dt_plan *plan, dt_node *input, dt_projection projection) {
    static const dt_node_class methods = {"compute",
                                          1,
                                          .filter_target = project_filter_target,
                                          .take_limit = pass_limit_down,
                                          .prune = prune_project,
                                          .distribute = distribute_project,
                                          .build = build_project,
                                          .explain = explain_project};
    project_node *project = dt_node_new(plan, &methods, sizeof *project, input, NULL);
    if (project) set_columns(project, projection);
    return (dt_node *)project;
}

bool dt_node_is_projection(const dt_node *node) { return node->methods->prune == prune_project; }

dt_node *dt_node_pick(dt_plan *plan, dt_node *input, const dt_schema *columns) {
    dt_projection projection = {0};
    return dt_projection_add_all(plan, &projection, columns) ? dt_node_project(plan, input, projection) : NULL;
}

dt_node *dt_node_check_names(dt_plan *plan, dt_node *node, const char *verb) {
    for (uint32_t i = 0; node && i < node->schema.count; i++) {
        dt_slice name = node->schema.fields[i].name;
        if (dt_schema_find(&node->schema, name) == i) continue;
        return dt_plan_fail(plan, DT_BAD_EXPRESSION, "%s: there would be two columns named %s; give one another name",
                            verb, dt_quote(name).text);
    }
    return node;
}
