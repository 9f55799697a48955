/* sort.c: sort and sort_within. A global sort is a sort in each task, then a merge of what the tasks wrote. Ties go
 * to the earlier source, and tasks own partitions in order, so the whole is stable with no hidden column. */
#include "ops/sort/sort.h"
#include "logical/binders.h"
#include "plan/node.h"

typedef struct sort_node {
    dt_node node;
    dt_keys keys, positions;
    uint64_t limit;
    bool is_within;      /* Each partition is sorted on its own. */
    bool restores_order; /* The planner asked for it, and not the user. */
} sort_node;

static dt_node **sort_filter_target(dt_node *node, const dt_expr *condition) {
    (void)condition;
    return ((sort_node *)node)->limit == DT_NO_LIMIT ? &node->inputs[0] : NULL;
}

static void sort_take_limit(dt_node *node, uint64_t count) {
    sort_node *sort = (sort_node *)node;
    sort->limit = DT_MIN(sort->limit, count);
}

static dt_node *prune_sort(dt_plan *plan, dt_node *node, bool order_matters) {
    sort_node *sort = (sort_node *)node;
    if (sort->restores_order && !order_matters) return dt_prune(plan, node->inputs[0], false);
    dt_need_keys(plan, sort->keys);
    return dt_prune_through(plan, node, !sort->restores_order);
}

static dt_sort_spec sort_spec(const sort_node *sort, size_t share) {
    return (dt_sort_spec){&sort->node.schema, sort->positions.items, sort->positions.count, sort->limit, share};
}

static dt_operator *build_sort(const dt_node *node, dt_assignment work) {
    dt_sort_spec spec = sort_spec((const sort_node *)node, work.share);
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_sort_new(work.context, &spec, input) : NULL;
}

static void explain_sort(const dt_node *node, dt_string *text) {
    const sort_node *sort = (const sort_node *)node;
    dt_keys_explain(sort->keys, &node->schema, text);
    if (sort->is_within) dt_string_append_text(text, ", within each partition");
    if (sort->limit != DT_NO_LIMIT) dt_string_format(text, ", keeping the top %llu", (unsigned long long)sort->limit);
}

typedef struct merge_node {
    sort_node sort;
    dt_plan *plan;
} merge_node;

static dt_operator *open_merge_source(void *state, uint32_t index) {
    const merge_node *merge = state;
    dt_assignment work = {merge->plan, merge->plan->context, .first = index, .end = index + 1};
    return dt_node_build(merge->sort.node.inputs[0], work);
}

static dt_operator *build_merge(const dt_node *node, dt_assignment work) {
    dt_sort_spec spec = sort_spec((const sort_node *)node, work.share);
    dt_merge_inputs sources = {(void *)node, node->inputs[0]->flow.partition_count, open_merge_source};
    return dt_merge_new(work.context, &spec, &sources);
}

static dt_node *merge_sources(dt_plan *plan, const sort_node *sort, dt_node *sorted, dt_shuffle shuffle) {
    static const dt_node_class methods = {"merge", 1, true, .build = build_merge, .explain = explain_sort};
    dt_node *reader = dt_node_shuffle(plan, sorted, shuffle);
    merge_node *merge = dt_node_new(plan, &methods, sizeof *merge, reader, NULL);
    if (!merge) return NULL;
    reader->link->is_merged = true;
    *merge = (merge_node){{merge->sort.node, sort->keys, sort->positions, .limit = sort->limit}, plan};
    merge->sort.node.flow = (dt_flow){1, 1, true, DT_PLACE_SINGLE, .is_ordered = true, .size = reader->flow.size};
    return &merge->sort.node;
}

static dt_node *sort_as_built(dt_plan *plan, sort_node *sort) {
    sort->positions = dt_keys_by_position(plan, sort->keys, &sort->node.schema);
    sort->node.flow.is_ordered = true;
    sort->node.flow.is_deferred = sort->limit == DT_NO_LIMIT;
    sort->node.flow.is_labelled = false;
    return sort->positions.items ? &sort->node : NULL;
}

/* On a cluster a last merge would put all rows through one task, so each task sorts a range of the keys. */
static dt_node *sort_by_ranges(dt_plan *plan, sort_node *sort) {
    dt_node *node = &sort->node;
    uint32_t count = dt_choose_partition_count(plan, &node->schema, node->flow.size);
    dt_shuffle by_range = {DT_PLACE_RANGE, sort->keys, .partition_count = count};
    node->inputs[0] = dt_node_shuffle(plan, node->inputs[0], by_range);
    if (!node->inputs[0]) return NULL;
    node->flow = node->inputs[0]->flow;
    return sort_as_built(plan, sort);
}

/* With `merge_in_task`, one sort takes all of a task's partitions, so their runs are merged before it writes. */
static dt_node *distribute_sort(dt_plan *plan, dt_node *node) {
    sort_node *sort = (sort_node *)node;
    bool per_partition = sort->is_within || (!plan->settings.merge_in_task && node->flow.partition_count > 1);
    if (!per_partition && node->flow.task_count == 1) {
        node->inputs[0] = dt_node_coalesce(plan, node->inputs[0], 1);
        if (!node->inputs[0]) return NULL;
        node->flow = node->inputs[0]->flow;
        return sort_as_built(plan, sort);
    }
    if (plan->settings.is_for_cluster && !sort->is_within && sort->limit == DT_NO_LIMIT)
        return sort_by_ranges(plan, sort);
    dt_node *sorted = sort_as_built(plan, sort);
    if (sort->is_within) return dt_node_each_partition(plan, sorted);
    dt_shuffle by_partition = {DT_PLACE_BY_LABEL, .partition_count = node->flow.partition_count};
    dt_shuffle by_task = {DT_PLACE_BY_PRODUCER, .partition_count = node->flow.task_count};
    return merge_sources(plan, sort, sorted, per_partition ? by_partition : by_task);
}

static sort_node *new_sort(dt_plan *plan, dt_node *input, dt_keys keys) {
    static const dt_node_class methods = {"sort",
                                          1,
                                          true,
                                          sort_filter_target,
                                          sort_take_limit,
                                          prune_sort,
                                          distribute_sort,
                                          build_sort,
                                          .explain = explain_sort};
    sort_node *sort = dt_node_new(plan, &methods, sizeof *sort, input, NULL);
    if (!sort) return NULL;
    sort->keys = keys;
    sort->limit = DT_NO_LIMIT;
    return sort;
}

dt_node *dt_node_sort(dt_plan *plan, dt_node *input, dt_keys keys) { return (dt_node *)new_sort(plan, input, keys); }

dt_node *dt_node_sort_as_built(dt_plan *plan, dt_node *input, dt_keys keys) {
    sort_node *sort = new_sort(plan, input, keys);
    return sort ? sort_as_built(plan, sort) : NULL;
}

dt_node *dt_node_restore_order(dt_plan *plan, dt_node *input, uint32_t ordinal_id) {
    dt_keys keys = {0};
    sort_node *sort =
        dt_keys_add(plan, &keys, (dt_sort_key){.column = ordinal_id}) ? new_sort(plan, input, keys) : NULL;
    if (sort) sort->restores_order = true;
    return (dt_node *)sort;
}

static dt_node *bind_any_sort(dt_plan *plan, const dt_options *arguments, dt_node *input, bool is_within) {
    dt_keys keys = {0};
    dt_node *keyed = dt_bind_keys(plan, arguments, "key", DT_ITEM_ORDERED, input, &keys);
    sort_node *sort = new_sort(plan, keyed, keys);
    if (!sort) return NULL;
    sort->is_within = is_within;
    return dt_node_pick(plan, &sort->node, &input->schema);
}

dt_node *dt_verb_sort(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    return bind_any_sort(plan, arguments, inputs[0], false);
}

dt_node *dt_verb_sort_within(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    return bind_any_sort(plan, arguments, inputs[0], true);
}
