/* inner.c: the node that reads the rows of an inner plan, partitioned as they were there. */
#include "plan/node.h"

typedef struct inner_node {
    dt_node node;
    const dt_flow *flow;
} inner_node;

/* The rows arrive as one stream, each batch with its label, so several partitions take an exchange to part again. */
static dt_node *distribute_inner(dt_plan *plan, dt_node *node) {
    const dt_flow *inner = ((inner_node *)node)->flow;
    dt_node *rows = node->inputs[0];
    if (inner->partition_count > 1) {
        rows->flow.is_labelled = true;
        rows = dt_node_shuffle(plan, rows, (dt_shuffle){DT_PLACE_BY_LABEL, .partition_count = inner->partition_count});
        if (rows && inner->is_ordered) rows = dt_node_in_partition_order(plan, rows);
        if (!rows) return NULL;
    } else {
        rows->flow.is_placed = inner->is_placed;
        rows->flow.placement = DT_PLACE_SINGLE;
    }
    rows->flow.is_ordered = inner->is_ordered;
    return rows;
}

dt_node *dt_node_read_inner(dt_plan *plan, const dt_catalog_entry *entry) {
    static const dt_node_class methods = {"inner", 1, .prune = dt_prune_through, .distribute = distribute_inner};
    inner_node *inner = dt_node_new(plan, &methods, sizeof *inner, dt_node_scan(plan, entry->inner), NULL);
    if (inner) inner->flow = &entry->inner_plan->last_stage->root->flow;
    return (dt_node *)inner;
}
