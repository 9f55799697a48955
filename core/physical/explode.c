/* explode.c: the node that gives a row for each element of a list. */
#include "logical/explode.h"
#include "ops/rowwise/explode.h"
#include "physical/lower.h"

typedef struct explode_node {
    dt_node node;
    dt_explode_spec spec;
} explode_node;

static dt_operator *build_explode(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_explode_new(work.context, &((const explode_node *)node)->spec, input) : NULL;
}

static void explain_explode(const dt_node *node, dt_string *text) {
    const dt_explode_spec *spec = &((const explode_node *)node)->spec;
    dt_string_format(text, " %.*s as %.*s%s", DT_SLICE_ARGS(spec->name),
                     DT_SLICE_ARGS(node->schema.fields[spec->kept_count].name), spec->is_outer ? ", outer" : "");
}

dt_node *dt_lower_explode(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"explode", 1, .build = build_explode, .explain = explain_explode};
    dt_plan *plan = lowering->plan;
    const dt_explode_node *logical = (const dt_explode_node *)node;
    const dt_schema *input = &inputs[0]->schema;
    explode_node *explode = dt_node_new(plan, &methods, sizeof *explode, inputs[0], NULL);
    uint32_t *kept = dt_arena_alloc_raw(&plan->arena, input->count, sizeof *kept);
    dt_schema columns = dt_schema_with_room(plan, (size_t)input->count + 2);
    if (!explode || !kept || !columns.fields) return NULL;
    for (uint32_t i = 0; i < input->count; i++) {
        if (!dt_is_read_above(lowering, node, input->fields[i].id)) continue;
        kept[columns.count] = i;
        columns.fields[columns.count++] = input->fields[i];
    }
    uint32_t separator = node->reads.count > 1 ? dt_locate(lowering, input, node->reads.items[1]) : DT_NO_COLUMN;
    explode->spec = (dt_explode_spec){dt_locate(lowering, input, node->reads.items[0]),
                                      separator,
                                      kept,
                                      columns.count,
                                      dt_field_of(lowering, logical->element).type,
                                      logical->index != 0,
                                      logical->is_outer,
                                      logical->label};
    columns.fields[columns.count++] = dt_field_of(lowering, logical->element);
    if (logical->index) columns.fields[columns.count++] = dt_field_of(lowering, logical->index);
    explode->node.schema = columns;
    return &explode->node;
}
