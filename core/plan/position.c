/* position.c: the nodes that go by a row's position, so that no filter passes them: limit, sample and ordinal. */
#include "logical/binders.h"
#include "ops/rowwise/rowwise.h"
#include "plan/node.h"

static dt_node *prune_in_order(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    return dt_prune_through(plan, node, true);
}

static dt_node *over_all_rows(dt_plan *plan, dt_node *node) {
    node->inputs[0] = dt_node_gather(plan, node->inputs[0], false);
    if (!node->inputs[0]) return NULL;
    node->flow = node->inputs[0]->flow;
    return node;
}

/* ---- Limit ---- */

typedef struct limit_node {
    dt_node node;
    dt_gauge gauge;
} limit_node;

static dt_node *distribute_limit(dt_plan *plan, dt_node *node) {
    enum { GUESSED_TEXT_FACTOR = 4 };
    uint64_t count = node->gauge->limit;
    if (node->flow.task_count > 1) node->inputs[0] = dt_node_limit(plan, node->inputs[0], count); /* In each task. */
    if (!over_all_rows(plan, node)) return NULL;
    uint64_t row_size = GUESSED_TEXT_FACTOR * dt_schema_row_width(&node->schema) + 1;
    if (count < node->flow.size / row_size) node->flow.size = count * row_size;
    return node;
}

static dt_operator *build_limit(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    dt_operator *limit = input ? dt_limit_new(work.context, node->gauge->limit, input) : NULL;
    return limit ? dt_stopwatch_new(work.context, &node->gauge->given, limit) : NULL;
}

static void explain_limit(const dt_node *node, dt_string *text) {
    dt_string_format(text, " %llu", (unsigned long long)node->gauge->limit);
}

dt_node *dt_node_limit(dt_plan *plan, dt_node *input, uint64_t count) {
    static const dt_node_class methods = {"limit",
                                          1,
                                          .prune = prune_in_order,
                                          .distribute = distribute_limit,
                                          .build = build_limit,
                                          .explain = explain_limit};
    limit_node *limit = dt_node_new(plan, &methods, sizeof *limit, input, NULL);
    if (!limit) return NULL;
    limit->gauge.limit = count;
    limit->node.gauge = &limit->gauge;
    return &limit->node;
}

dt_node *dt_verb_limit(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    uint64_t count = (uint64_t)dt_options_int(arguments, "count", 0);
    if (inputs[0]->methods->take_limit) inputs[0]->methods->take_limit(inputs[0], count);
    return dt_node_limit(plan, inputs[0], count);
}

/* ---- Sample ---- */

typedef struct sample_node {
    dt_node node;
    double fraction;
    uint64_t seed;
} sample_node;

static dt_operator *build_sample(const dt_node *node, dt_assignment work) {
    const sample_node *sample = (const sample_node *)node;
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_sample_new(work.context, sample->fraction, sample->seed, input) : NULL;
}

static void explain_sample(const dt_node *node, dt_string *text) {
    const sample_node *sample = (const sample_node *)node;
    dt_string_append_text(text, " ");
    dt_string_append_float(text, sample->fraction);
    dt_string_format(text, " with seed %lld", (long long)sample->seed);
}

/* It sees all rows in one task, so that the number of tasks does not change which are kept. */
dt_node *dt_verb_sample(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"sample",
                                          1,
                                          .prune = prune_in_order,
                                          .distribute = over_all_rows,
                                          .build = build_sample,
                                          .explain = explain_sample};
    sample_node *sample = dt_node_new(plan, &methods, sizeof *sample, inputs[0], NULL);
    if (!sample) return NULL;
    sample->fraction = dt_options_float(arguments, "fraction", 1);
    sample->seed = (uint64_t)dt_options_int(arguments, "seed", 0);
    if (sample->fraction >= 0 && sample->fraction <= 1) return &sample->node;
    return dt_plan_fail(plan, DT_BAD_OPTION, "sample: `fraction` must be from 0 to 1, such as 0.05 for 5%%");
}

/* ---- Ordinal ---- */

static dt_node *with_last_field(dt_plan *plan, dt_node *node, dt_field last) {
    node->schema = (dt_schema){0};
    bool has_input = dt_plan_append_columns(plan, &node->schema, node->inputs[0]->schema);
    return has_input && dt_schema_add(&node->schema, &plan->arena, last) ? node : NULL;
}

static dt_node *prune_ordinal(dt_plan *plan, dt_node *node, bool order_matters) {
    dt_field ordinal = node->schema.fields[node->schema.count - 1];
    if (!dt_is_needed(plan, ordinal.id)) return dt_prune(plan, node->inputs[0], order_matters);
    return dt_prune_through(plan, node, true) ? with_last_field(plan, node, ordinal) : NULL;
}

/* Each range of partitions counts from a base of its own, so the numbers rise across tasks too. */
static dt_operator *build_ordinal(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    int64_t first = INT64_MAX / node->flow.partition_count * work.first;
    return input ? dt_ordinal_new(work.context, first, input) : NULL;
}

dt_node *dt_node_ordinal(dt_plan *plan, dt_node *input) {
    static const dt_node_class methods = {"number rows", 1, .prune = prune_ordinal, .build = build_ordinal};
    dt_node *node = dt_node_new(plan, &methods, sizeof *node, input, NULL);
    return node ? with_last_field(plan, node, dt_plan_new_field(plan, dt_slice_of("input order"), DT_INT64)) : NULL;
}
