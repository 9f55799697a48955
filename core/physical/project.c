/* project.c: the node that computes and picks columns. A pick joins the node below it, if that is one too. */
#include "ops/rowwise/rowwise.h"
#include "physical/lower.h"

typedef struct project_node {
    dt_node node;
    dt_project_spec spec;
} project_node;

static bool only_passes_through(const dt_project_spec *spec) {
    for (uint32_t i = 0; i < spec->output_count; i++) {
        if (spec->output[i] != i) return false;
    }
    return spec->expr_count == 0 && spec->output_count == spec->layout.count;
}

static dt_operator *build_project(const dt_node *node, dt_assignment work) {
    const dt_project_spec *spec = &((const project_node *)node)->spec;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return !input || only_passes_through(spec) ? input : dt_project_new(work.context, spec, input);
}

static void explain_project(const dt_node *node, dt_string *text) {
    const dt_project_spec *spec = &((const project_node *)node)->spec;
    const dt_field *computed = spec->layout.fields + spec->layout.count - spec->expr_count;
    for (uint32_t i = 0; i < spec->expr_count && dt_explain_item(text, " ", i, spec->expr_count); i++)
        dt_explain_computed(text, spec->exprs[i], computed[i].name);
}

static const dt_node_class project_methods = {"compute", 1, .build = build_project, .explain = explain_project};

dt_node *dt_node_pick(dt_plan *plan, dt_node *input, uint32_t *positions, dt_schema columns) {
    if (!input) return NULL;
    const project_node *below = input->methods == &project_methods ? (const project_node *)input : NULL;
    project_node *pick = dt_node_new(plan, &project_methods, sizeof *pick, input, NULL);
    if (!pick) return NULL;
    pick->spec.layout = input->schema;
    if (below) *pick = *below;
    for (uint32_t i = 0; below && i < columns.count; i++) positions[i] = below->spec.output[positions[i]];
    pick->spec.output = positions;
    pick->spec.output_count = columns.count;
    pick->node.schema = columns;
    pick->node.is_silent = pick->spec.expr_count == 0;
    return &pick->node;
}

/* A column whose id is below those that are added is surely the input's. */
static bool is_below(void *first_id, uint32_t id) { return id < *(uint32_t *)first_id; }

dt_node *dt_node_compute(dt_plan *plan, dt_node *input, dt_schema layout, const dt_expr *const *exprs) {
    if (!input || !layout.fields) return NULL;
    dt_schema added = {layout.fields + input->schema.count, layout.count - input->schema.count};
    uint32_t least_id = UINT32_MAX;
    bool uses_partition = false, is_chained = false;
    for (uint32_t i = 0; i < added.count; i++) {
        uses_partition |= dt_expr_uses_partition(exprs[i]);
        is_chained = is_chained || (i > 0 && !dt_expr_all_columns(exprs[i], is_below, &least_id));
        least_id = DT_MIN(least_id, added.fields[i].id);
    }
    project_node *project = dt_node_new(plan, &project_methods, sizeof *project,
                                        uses_partition ? dt_node_labelled(plan, input) : input, NULL);
    if (!project) return NULL;
    project->node.schema = layout;
    uint32_t *output = dt_arena_alloc_raw(&plan->arena, layout.count, sizeof *output);
    for (uint32_t i = 0; output && i < layout.count; i++) output[i] = i;
    project->spec = (dt_project_spec){layout, exprs, added.count, is_chained, output, layout.count};
    return output ? &project->node : NULL;
}

dt_node *dt_lower_compute(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    dt_ids ids = ((const dt_compute_node *)node)->columns;
    dt_schema below = inputs[0]->schema;
    const dt_expr **exprs = dt_arena_alloc_raw(&lowering->plan->arena, ids.count, sizeof *exprs);
    dt_schema layout = dt_schema_with_room(lowering->plan, (size_t)below.count + ids.count);
    if (!exprs || !layout.fields) return NULL;
    for (uint32_t i = 0; i < below.count; i++) layout.fields[layout.count++] = below.fields[i];
    for (uint32_t i = 0; i < ids.count; i++) {
        layout.fields[layout.count++] = dt_field_of(lowering, ids.items[i]);
        exprs[i] = lowering->logical->columns[ids.items[i]].value;
    }
    return dt_narrow(lowering, dt_node_compute(lowering->plan, inputs[0], layout, exprs), node->parent);
}
