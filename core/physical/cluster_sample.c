/* cluster_sample.c: the sample that a range exchange takes its bounds from, on a cluster.
 * Each row draws a ticket, the hash of its number, and the sample is the top k by ticket. Like Spark's, it computes the
 * exchange's input a second time, which costs less than storing it. */
#include "physical/cluster.h"
#include "shuffle/outside_sample.h"

enum { SAMPLED_ROWS_PER_PARTITION = 60, FEWEST_SAMPLED_ROWS = 2048 };

static bool is_key(dt_keys keys, uint32_t id) {
    for (uint32_t i = 0; i < keys.count; i++) {
        if (keys.items[i].column == id) return true;
    }
    return false;
}

/* The keys stay in their places among columns of NULLs, and the ticket comes last. */
static dt_node *draw_tickets(dt_plan *plan, dt_node *input, dt_keys keys) {
    uint32_t count = input->schema.count;
    dt_field number = {dt_slice_of("n"), DT_INT64, .id = plan->column_count++};
    dt_field ticket = {dt_slice_of("ticket"), DT_INT64, .id = plan->column_count++};
    dt_node *numbered = dt_node_ordinal(plan, input, number);
    dt_schema columns = dt_schemas_concat(plan, input->schema, (dt_schema){&ticket, 1});
    const dt_expr **values = dt_arena_alloc(&plan->arena, count + 1, sizeof *values);
    uint32_t *positions = dt_arena_alloc(&plan->arena, count + 1, sizeof *positions);
    if (!numbered || !columns.fields || !values || !positions) return NULL;
    for (uint32_t i = 0; i <= count; i++) {
        dt_field *field = &columns.fields[i];
        values[i] = i == count                ? dt_expr_from_text(&plan->arena, "hash(n)", &number, 1)
                    : is_key(keys, field->id) ? dt_expr_column(&plan->arena, field)
                                              : dt_expr_null(&plan->arena, field->type);
        if (!values[i]) return NULL;
        field->id = plan->column_count++;
        positions[i] = numbered->schema.count + i;
    }
    dt_schema layout = dt_schemas_concat(plan, numbered->schema, columns);
    dt_node *node = dt_node_pick(plan, dt_node_compute(plan, numbered, layout, values), positions, columns);
    if (node) node->is_silent = numbered->is_silent = true;
    return node;
}

static dt_node *take_sample(dt_plan *plan, dt_node *input, const dt_shuffle *shuffle) {
    dt_node *drawn = draw_tickets(plan, input, shuffle->keys);
    if (!drawn) return NULL;
    dt_keys ticket = {&(dt_sort_key){.column = drawn->schema.fields[input->schema.count].id}, 1};
    uint32_t count = DT_MAX(shuffle->partition_count * SAMPLED_ROWS_PER_PARTITION, (uint32_t)FEWEST_SAMPLED_ROWS);
    return dt_node_shuffle(plan, dt_node_sort(plan, drawn, ticket, count), (dt_shuffle){.partition_count = 1});
}

typedef struct bounds_node {
    dt_node node;
    uint32_t exchange_id; /* Of the exchange that they are for. */
} bounds_node;

static dt_operator *build_bounds(const dt_node *node, dt_assignment work) {
    const dt_stage *stage = work.plan->stages;
    while (stage->output->id != ((const bounds_node *)node)->exchange_id) stage = stage->next;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    work.first = 0;
    work.end = 1;
    dt_operator *sample = input ? dt_node_build(node->inputs[1], work) : NULL;
    if (sample) return dt_outside_sample_new(stage->output->run->live, input, sample);
    dt_operator_free(input);
    return NULL;
}

dt_node *dt_node_with_sample(dt_plan *plan, dt_node *input, const dt_shuffle *shuffle) {
    static const dt_node_class methods = {"take bounds from the sample", 2, .build = build_bounds};
    dt_node *sample = input ? take_sample(plan, input, shuffle) : NULL;
    bounds_node *bounds = dt_node_new(plan, &methods, sizeof *bounds, input, sample);
    if (bounds) bounds->exchange_id = plan->exchange_count;
    return (dt_node *)bounds;
}
