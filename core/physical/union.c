/* union.c: the left's partitions, then the right's. Two single partitions make one. */
#include "ops/rowwise/rowwise.h"
#include "physical/lower.h"

static dt_operator *build_union(const dt_node *node, dt_assignment work) {
    dt_assignment left = work;
    dt_assignment right = work;
    if (node->distribution.partition_count > 1) {
        uint32_t boundary = node->inputs[DT_LEFT]->distribution.partition_count;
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

dt_node *dt_lower_union(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"union", 2, .build = build_union};
    const dt_union_node *logical = (const dt_union_node *)node;
    uint32_t *read;
    dt_schema columns = dt_read_columns_from(lowering, logical->first_id, logical->columns.count, &read);
    dt_node *sides[2];
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        uint32_t *positions = dt_arena_alloc_raw(&lowering->plan->arena, columns.count, sizeof *positions);
        if (!positions || !columns.fields) return NULL;
        for (uint32_t i = 0; i < columns.count; i++)
            positions[i] = dt_locate(lowering, &inputs[side]->schema, logical->sources[side].items[read[i]]);
        sides[side] = dt_node_pick(lowering->plan, inputs[side], positions, columns);
    }
    dt_node *both = dt_node_new(lowering->plan, &methods, sizeof *both, sides[DT_LEFT], sides[DT_RIGHT]);
    if (!both) return NULL;
    const dt_distribution *left = &inputs[DT_LEFT]->distribution, *right = &inputs[DT_RIGHT]->distribution;
    uint32_t partitions = left->partition_count + right->partition_count, tasks = left->task_count + right->task_count;
    both->distribution = (dt_distribution){.partition_count = partitions == 2 ? 1 : partitions,
                                           .task_count = tasks == 2 ? 1 : tasks,
                                           .is_ordered = left->is_ordered || right->is_ordered,
                                           .from_channel = left->from_channel || right->from_channel};
    return both;
}
