/* shared.c: a dataset that a plan uses more than once is computed once, into a staged exchange.
 * Each use has ids of its own for the columns, so that a dataset can be joined to itself. */
#include "plan/node.h"

struct dt_shared {
    dt_node *root;
    dt_schema columns; /* Before pruning. */
    uint32_t use_count;
    dt_link *link;
    dt_shared *older; /* Those that it may use itself. */
};

typedef struct shared_use {
    dt_node node;
    dt_shared *shared;
    uint32_t first_id;
} shared_use;

dt_shared *dt_node_share(dt_plan *plan, dt_node *input) {
    dt_shared *shared = input ? dt_arena_alloc(&plan->arena, 1, sizeof *shared) : NULL;
    if (!shared) return NULL;
    *shared = (dt_shared){.root = input, .columns = input->schema, .older = plan->newest_shared};
    plan->newest_shared = shared;
    return shared;
}

bool dt_prune_shared(dt_plan *plan) {
    for (dt_shared *shared = plan->newest_shared; shared; shared = shared->older) {
        shared->root = dt_prune(plan, shared->root, true);
        if (!shared->root || !dt_offer_filters(plan, shared->root)) return false;
    }
    return true;
}

static const dt_field *original_field(const shared_use *use, uint32_t position) {
    return &use->shared->columns.fields[use->node.schema.fields[position].id - use->first_id];
}

static dt_node *prune_use(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    if (!dt_needed_columns(plan, &node->schema, &node->schema)) return NULL;
    for (uint32_t i = 0; i < node->schema.count; i++) dt_need_column(plan, original_field((shared_use *)node, i)->id);
    return node;
}

static dt_node *read_shared_link(dt_plan *plan, dt_shared *shared) {
    if (shared->link) return dt_node_read_link(plan, shared->link);
    shared->root = dt_distribute(plan, shared->root);
    if (!shared->root) return NULL;
    dt_shuffle shuffle = {DT_PLACE_BY_LABEL, .partition_count = shared->root->flow.partition_count,
                          .read_count = shared->use_count};
    dt_node *reader = dt_node_shuffle(plan, shared->root, shuffle);
    if (reader) shared->link = reader->link;
    return reader;
}

/* The exchange keeps the partitions as they were, so what was known of them still holds, under this use's ids. */
static bool inherit_flow(dt_plan *plan, const shared_use *use, dt_flow *flow) {
    const dt_flow *original = &use->shared->root->flow;
    flow->is_ordered = original->is_ordered;
    flow->is_placed = original->is_placed;
    flow->placement = original->placement;
    flow->keys = (dt_keys){0};
    for (uint32_t i = 0; i < original->keys.count && flow->is_placed; i++) {
        dt_sort_key key = original->keys.items[i];
        uint32_t at = dt_schema_find_id(&use->shared->columns, key.column);
        key.column = use->first_id + at;
        flow->is_placed = at != DT_NO_COLUMN;
        if (flow->is_placed && !dt_keys_add(plan, &flow->keys, key)) return false;
    }
    return true;
}

static dt_node *distribute_use(dt_plan *plan, dt_node *node) {
    shared_use *use = (shared_use *)node;
    dt_node *reader = read_shared_link(plan, use->shared);
    dt_projection columns = {node->schema, dt_arena_alloc(&plan->arena, node->schema.count, sizeof *columns.exprs)};
    if (!reader || !columns.exprs || !inherit_flow(plan, use, &reader->flow)) return NULL;
    for (uint32_t i = 0; i < node->schema.count; i++) {
        columns.exprs[i] = dt_expr_column(&plan->arena, original_field(use, i));
        if (!columns.exprs[i]) return NULL;
    }
    return dt_node_project(plan, reader, columns);
}

dt_node *dt_node_read_shared(dt_plan *plan, dt_shared *shared) {
    static const dt_node_class methods = {"shared", .prune = prune_use, .distribute = distribute_use};
    shared_use *use = shared ? dt_node_new(plan, &methods, sizeof *use, NULL, NULL) : NULL;
    if (!use) return NULL;
    use->shared = shared;
    use->first_id = plan->column_count;
    shared->use_count++;
    return dt_node_adopt_columns(plan, &use->node, &shared->columns);
}
