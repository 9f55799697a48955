/* shared.c: a dataset that is used more than once goes into a staged exchange, which each use reads. */
#include "physical/lower.h"

bool dt_inherit_placement(dt_plan *plan, dt_distribution *heir, const dt_distribution *original, uint32_t first_id) {
    dt_keys keys = {dt_arena_alloc(&plan->arena, original->keys.count, sizeof *keys.items), original->keys.count};
    heir->is_ordered = original->is_ordered;
    heir->is_placed = original->is_placed;
    heir->placement = original->placement;
    for (uint32_t i = 0; keys.items && i < keys.count; i++) {
        keys.items[i] = original->keys.items[i];
        heir->is_placed &= keys.items[i].column != DT_NO_COLUMN;
        keys.items[i].column += first_id;
    }
    heir->keys = heir->is_placed ? keys : (dt_keys){0};
    return keys.items != NULL;
}

dt_node *dt_lower_shared(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    dt_shuffle shuffle = {DT_PLACE_BY_LABEL, .partition_count = inputs[0]->distribution.partition_count,
                          .read_count = ((const dt_shared_node *)node)->use_count};
    return dt_node_shuffle(lowering->plan, dt_narrow(lowering, inputs[0], node), shuffle);
}

/* The exchange keeps the partitions as they were, so what was known of them still holds, under this use's ids. */
dt_node *dt_lower_use(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    (void)inputs;
    dt_plan *plan = lowering->plan;
    const dt_use_node *use = (const dt_use_node *)node;
    const dt_schema *all = &use->shared->columns;
    dt_planned_exchange *exchange = lowering->lowered[use->shared->node.number - 1]->exchange;
    dt_distribution original = lowering->lowered[use->shared->node.inputs[0]->number - 1]->distribution;
    original.keys = dt_keys_by_position(plan, original.keys, all);
    uint32_t *positions;
    dt_schema columns = dt_read_columns_from(lowering, use->first_id, all->count, &positions);
    dt_node *reader = dt_node_read_exchange(plan, exchange);
    if (!reader || !columns.fields || !original.keys.items) return NULL;
    for (uint32_t i = 0; i < columns.count; i++)
        positions[i] = dt_locate(lowering, &reader->schema, all->fields[positions[i]].id);
    return dt_inherit_placement(plan, &reader->distribution, &original, use->first_id)
               ? dt_node_pick(plan, reader, positions, columns)
               : NULL;
}
