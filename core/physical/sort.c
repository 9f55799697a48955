/* sort.c: sort and sort_within. A global sort is a sort in each task, then a merge of what the tasks wrote. Ties go
 * to the earlier source, and tasks own partitions in order, so the whole is stable with no hidden column. */
#include "ops/sort/sort.h"
#include "physical/lower.h"

typedef struct sort_node {
    dt_node node;
    dt_keys positions;
    uint64_t limit;
    bool is_within; /* Each partition is sorted on its own. */
    dt_plan *plan;  /* Of a merge, which builds its own inputs. */
} sort_node;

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
    dt_keys_explain(sort->positions, &node->schema, text);
    if (sort->is_within) dt_string_append_text(text, ", within each partition");
    if (sort->limit != DT_NO_LIMIT) dt_string_format(text, ", keeping the top %llu", (unsigned long long)sort->limit);
}

static dt_operator *open_merge_source(void *state, uint32_t index) {
    const sort_node *merge = state;
    dt_assignment work = {merge->plan, merge->plan->context, .first = index, .end = index + 1};
    return dt_node_build(merge->node.inputs[0], work);
}

static dt_operator *build_merge(const dt_node *node, dt_assignment work) {
    dt_sort_spec spec = sort_spec((const sort_node *)node, work.share);
    dt_merge_inputs sources = {(void *)node, node->inputs[0]->distribution.partition_count, open_merge_source};
    return dt_merge_new(work.context, &spec, &sources);
}

static dt_node *merge_sources(dt_plan *plan, sort_node *sort, dt_shuffle shuffle) {
    static const dt_node_class methods = {"merge", 1, true, build_merge, explain_sort};
    dt_node *reader = dt_node_shuffle(plan, &sort->node, shuffle);
    sort_node *merge = dt_node_new(plan, &methods, sizeof *merge, reader, NULL);
    if (!merge) return NULL;
    reader->exchange->is_merged = true;
    *merge = (sort_node){merge->node, sort->positions, sort->limit, .plan = plan};
    merge->node.distribution =
        (dt_distribution){1, 1, true, DT_PLACE_SINGLE, .is_ordered = true, .rows = reader->distribution.rows};
    return &merge->node;
}

static sort_node *new_sort(dt_plan *plan, dt_node *input, dt_keys keys, uint64_t limit) {
    static const dt_node_class methods = {"sort", 1, true, build_sort, explain_sort};
    sort_node *sort = dt_node_new(plan, &methods, sizeof *sort, input, NULL);
    if (!sort) return NULL;
    sort->positions = dt_keys_by_position(plan, keys, &input->schema);
    sort->limit = limit;
    sort->node.distribution.is_ordered = true;
    sort->node.distribution.is_deferred = limit == DT_NO_LIMIT;
    sort->node.distribution.is_labelled = false;
    return sort->positions.items ? sort : NULL;
}

dt_node *dt_node_sort_as_built(dt_plan *plan, dt_node *input, dt_keys keys) {
    return (dt_node *)new_sort(plan, input, keys, DT_NO_LIMIT);
}

/* With `merge_in_task`, one sort takes all of a task's partitions, so their runs are merged before it writes. On a
 * cluster a last merge would put all rows through one task, so each task sorts a range of the keys. */
dt_node *dt_node_sort(dt_plan *plan, dt_node *input, dt_keys keys, uint64_t limit) {
    if (!input) return NULL;
    const dt_distribution *rows = &input->distribution;
    bool per_partition = !plan->settings.merge_in_task && rows->partition_count > 1;
    if (!per_partition && rows->task_count == 1)
        return (dt_node *)new_sort(plan, dt_node_coalesce(plan, input, 1), keys, limit);
    if (plan->settings.is_for_cluster && limit == DT_NO_LIMIT) {
        dt_shuffle by_range = {DT_PLACE_RANGE, keys,
                               .partition_count =
                                   dt_choose_partition_count(plan, &input->schema, dt_node_bytes(input))};
        return dt_node_sort_as_built(plan, dt_node_shuffle(plan, input, by_range), keys);
    }
    sort_node *sort = new_sort(plan, input, keys, limit);
    dt_shuffle by_partition = {DT_PLACE_BY_LABEL, .partition_count = rows->partition_count};
    dt_shuffle by_task = {DT_PLACE_BY_PRODUCER, .partition_count = rows->task_count};
    return sort ? merge_sources(plan, sort, per_partition ? by_partition : by_task) : NULL;
}

dt_node *dt_lower_sort(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    const dt_sort_node *logical = (const dt_sort_node *)node;
    dt_node *input = dt_narrow(lowering, inputs[0], node);
    if (!logical->is_within) return dt_node_sort(lowering->plan, input, node->keys, logical->limit);
    sort_node *sort = new_sort(lowering->plan, input, node->keys, logical->limit);
    if (sort) sort->is_within = true;
    return dt_node_each_partition(lowering->plan, (dt_node *)sort);
}
