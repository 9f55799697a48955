/* cache.c: the nodes that fill a cache as the rows pass, and that read one, partitioned as it was. */
#include "physical/lower.h"

/* What the planner knew of the rows, with keys by position. */
typedef struct cache_note {
    dt_distribution distribution;
    dt_sort_key keys[];
} cache_note;

typedef struct cache_node {
    dt_node node;
    const dt_catalog_entry *entry;
    uint32_t *positions;
} cache_node;

static dt_operator *build_filler(const dt_node *node, dt_assignment work) {
    dt_cache *cache = ((const cache_node *)node)->entry->filling;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_cache_filler_new(work.context, cache, work.end - work.first, input) : NULL;
}

dt_node *dt_lower_fill_cache(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"fill cache", 1, .build = build_filler};
    dt_plan *plan = lowering->plan;
    const dt_sink_node *sink = (const dt_sink_node *)node;
    dt_node *input = dt_node_labelled(plan, dt_pick_columns(lowering, inputs[0], sink->columns));
    cache_node *filler = dt_node_new(plan, &methods, sizeof *filler, input, NULL);
    if (!filler) return NULL;
    dt_keys keys = dt_keys_by_position(plan, input->distribution.keys, &sink->columns);
    size_t size = sizeof(cache_note) + keys.count * sizeof *keys.items;
    cache_note *note = dt_arena_alloc(&plan->arena, 1, size);
    if (!note || !keys.items) return NULL;
    note->distribution = input->distribution;
    memcpy(note->keys, keys.items, keys.count * sizeof *keys.items);

    dt_catalog_entry *entry = sink->entry;
    int level = dt_options_choice(entry->dataset->arguments, "level", DT_CACHE_LEVEL_CHOICES, DT_CACHE_MEMORY_AND_DISK);
    dt_cache_leave(entry->filling);
    entry->filling = dt_cache_new(plan->context, &entry->dataset->cached, (dt_cache_level)level, &sink->columns,
                                  input->distribution.partition_count, (dt_slice){(const char *)note, size});
    filler->entry = entry;
    return entry->filling ? &filler->node : NULL;
}

static dt_operator *build_cached(const dt_node *node, dt_assignment work) {
    const cache_node *cached = (const cache_node *)node;
    dt_warn_of_columns(work.context, &node->schema);
    return dt_cache_reader_new(work.context, cached->entry->cache, work.first, work.end, cached->positions,
                               node->schema.count);
}

dt_node *dt_lower_cached(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"from cache", .build = build_cached};
    const dt_scan_node *scan = (const dt_scan_node *)node;
    const cache_note *note = dt_cache_note(scan->entry->cache);
    cache_node *cached = dt_node_new(lowering->plan, &methods, sizeof *cached, inputs[0], NULL);
    if (!cached) return NULL;
    cached->entry = scan->entry;
    cached->node.reads_cache = true;
    cached->node.schema = dt_read_columns_from(lowering, scan->first_id, scan->count, &cached->positions);
    dt_distribution was = note->distribution, *now = &cached->node.distribution;
    was.keys.items = (dt_sort_key *)note->keys;
    *now = (dt_distribution){was.partition_count,
                             (uint32_t)dt_clamp(lowering->plan->settings.map_tasks, 1, was.partition_count),
                             .is_labelled = true};
    return cached->node.schema.fields && dt_inherit_placement(lowering->plan, now, &was, scan->first_id) ? &cached->node
                                                                                                         : NULL;
}
