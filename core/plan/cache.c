/* cache.c: the cache verb. A dataset whose cache is there becomes a reader of it, partitioned as it was. Otherwise
 * it is computed whole, with no filter or column pushed into it, and the rows are kept as they pass. */
#include "logical/binders.h"
#include "plan/node.h"

/* What the planner knew of the rows, with keys by position. */
typedef struct cache_note {
    dt_flow flow;
    dt_sort_key keys[];
} cache_note;

typedef struct cache_node {
    dt_node node;
    dt_catalog_entry *entry;
    uint32_t first_id;
    uint32_t *positions;
} cache_node;

/* ---- Filling ---- */

static dt_node *prune_filler(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    for (uint32_t i = 0; i < node->schema.count; i++) dt_need_column(plan, node->schema.fields[i].id);
    node->inputs[0] = dt_prune(plan, node->inputs[0], true);
    return node->inputs[0] ? node : NULL;
}

static dt_node *distribute_filler(dt_plan *plan, dt_node *node) {
    node->inputs[0] = dt_node_labelled(plan, node->inputs[0]);
    if (!node->inputs[0]) return NULL;
    node->flow = node->inputs[0]->flow;
    dt_keys keys = dt_keys_by_position(plan, node->flow.keys, &node->schema);
    size_t size = sizeof(cache_note) + keys.count * sizeof *keys.items;
    cache_note *note = dt_arena_alloc(&plan->arena, 1, size);
    if (!note || !keys.items) return NULL;
    note->flow = node->flow;
    memcpy(note->keys, keys.items, keys.count * sizeof *keys.items);

    dt_catalog_entry *entry = ((cache_node *)node)->entry;
    int level = dt_options_choice(entry->dataset->arguments, "level", DT_CACHE_LEVEL_CHOICES, DT_CACHE_MEMORY_AND_DISK);
    dt_cache_leave(entry->filling);
    entry->filling = dt_cache_new(plan->context, &entry->dataset->cached, (dt_cache_level)level, &node->schema,
                                  node->flow.partition_count, (dt_slice){(const char *)note, size});
    return entry->filling ? node : NULL;
}

static dt_operator *build_filler(const dt_node *node, dt_assignment work) {
    dt_cache *cache = ((const cache_node *)node)->entry->filling;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_cache_filler_new(work.context, cache, work.end - work.first, input) : NULL;
}

dt_node *dt_node_fill_cache(dt_plan *plan, dt_catalog_entry *entry, dt_node *input) {
    static const dt_node_class methods = {"fill cache", 1, .prune = prune_filler, .distribute = distribute_filler,
                                          .build = build_filler};
    cache_node *filler = dt_node_new(plan, &methods, sizeof *filler, input, NULL);
    if (filler) filler->entry = entry;
    return (dt_node *)filler;
}

/* ---- Reading ---- */

static dt_node *prune_cached(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    cache_node *cached = (cache_node *)node;
    cached->positions = dt_prune_leaf(plan, node, cached->first_id);
    return cached->positions ? node : NULL;
}

static dt_node *distribute_cached(dt_plan *plan, dt_node *node) {
    const cache_node *cached = (cache_node *)node;
    const dt_cache *cache = cached->entry->cache;
    const cache_note *note = dt_cache_note(cache);
    uint32_t partitions = note->flow.partition_count;
    node->flow =
        (dt_flow){.partition_count = partitions,
                  .task_count = (uint32_t)dt_clamp(plan->settings.map_tasks, 1, partitions),
                  .is_placed = note->flow.is_placed,
                  .placement = note->flow.placement,
                  .is_ordered = note->flow.is_ordered,
                  .is_labelled = true,
                  .size = dt_cache_bytes(cache) / DT_MAX(dt_cache_schema(cache)->count, 1) * node->schema.count};
    for (uint32_t i = 0; i < note->flow.keys.count && node->flow.is_placed; i++) {
        dt_sort_key key = note->keys[i];
        node->flow.is_placed = key.column != DT_NO_COLUMN;
        key.column += cached->first_id;
        if (node->flow.is_placed && !dt_keys_add(plan, &node->flow.keys, key)) return NULL;
    }
    return node;
}

static dt_operator *build_cached(const dt_node *node, dt_assignment work) {
    const cache_node *cached = (const cache_node *)node;
    dt_warn_of_columns(work.context, &node->schema);
    return dt_cache_reader_new(work.context, cached->entry->cache, work.first, work.end, cached->positions,
                               node->schema.count);
}

dt_node *dt_node_read_cache(dt_plan *plan, dt_catalog_entry *entry) {
    static const dt_node_class methods = {"from cache", .prune = prune_cached, .distribute = distribute_cached,
                                          .build = build_cached, .is_opaque = true};
    cache_node *cached = dt_node_new(plan, &methods, sizeof *cached, NULL, NULL);
    if (!cached) return NULL;
    cached->entry = entry;
    cached->first_id = plan->column_count;
    return dt_node_adopt_columns(plan, &cached->node, dt_cache_schema(entry->cache));
}
