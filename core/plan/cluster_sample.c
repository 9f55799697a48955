/* cluster_sample.c: the sample that a range exchange takes its bounds from, on a cluster.
 * Each row draws a ticket, the hash of its number, and the sample is the top k by ticket. Like Spark's, it computes the
 * exchange's input a second time, which costs less than storing it. */
#include "plan/cluster.h"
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
    dt_node *numbered = dt_node_ordinal(plan, input);
    if (!numbered) return NULL;
    dt_projection columns = {0};
    for (uint32_t i = 0; i < input->schema.count; i++) {
        const dt_field *field = &input->schema.fields[i];
        const dt_expr *value =
            is_key(keys, field->id) ? dt_expr_column(&plan->arena, field) : dt_expr_null(&plan->arena, field->type);
        if (dt_projection_add(plan, &columns, field->name, value) == DT_NO_COLUMN) return NULL;
    }
    dt_field number = numbered->schema.fields[input->schema.count];
    number.name = dt_slice_of("n");
    const dt_expr *ticket = dt_bind_text(plan, "hash(n)", &(dt_schema){&number, 1});
    if (dt_projection_add(plan, &columns, dt_slice_of("ticket"), ticket) == DT_NO_COLUMN) return NULL;
    dt_node *node = dt_node_project(plan, numbered, columns);
    if (node) node->is_silent = numbered->is_silent = true;
    return node;
}

static dt_node *take_sample(dt_plan *plan, dt_node *input, const dt_shuffle *shuffle) {
    dt_node *drawn = draw_tickets(plan, input, shuffle->keys);
    dt_keys ticket = {0};
    if (!drawn || !dt_keys_add(plan, &ticket, (dt_sort_key){.column = drawn->schema.fields[input->schema.count].id})) {
        return NULL;
    }
    dt_node *top = dt_node_sort(plan, drawn, ticket);
    if (!top) return NULL;
    uint32_t count = shuffle->partition_count * SAMPLED_ROWS_PER_PARTITION;
    top->methods->take_limit(top, DT_MAX(count, (uint32_t)FEWEST_SAMPLED_ROWS));
    dt_node *sample = top->methods->distribute(plan, top);
    return sample ? dt_node_shuffle(plan, sample, (dt_shuffle){.partition_count = 1}) : NULL;
}

typedef struct bounds_node {
    dt_node node;
    uint32_t link_id; /* Of the exchange that they are for. */
} bounds_node;

static dt_operator *build_bounds(const dt_node *node, dt_assignment work) {
    const dt_stage *stage = work.plan->stages;
    while (stage->output->id != ((const bounds_node *)node)->link_id) stage = stage->next;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    work.first = 0;
    work.end = 1;
    dt_operator *sample = input ? dt_node_build(node->inputs[1], work) : NULL;
    if (sample) return dt_outside_sample_new(stage->output->exchange, input, sample);
    dt_operator_free(input);
    return NULL;
}

dt_node *dt_node_with_sample(dt_plan *plan, dt_node *input, const dt_shuffle *shuffle) {
    static const dt_node_class methods = {"take bounds from the sample", 2, .build = build_bounds};
    dt_node *sample = input ? take_sample(plan, input, shuffle) : NULL;
    bounds_node *bounds = dt_node_new(plan, &methods, sizeof *bounds, input, sample);
    if (bounds) bounds->link_id = plan->link_count;
    return (dt_node *)bounds;
}
