/* rowwise.c: the nodes that take rows as they come, and hold none: filter, limit, sample, ordinal and repeat. */
#include "ops/rowwise/rowwise.h"
#include "physical/lower.h"

/* ---- Filter ---- */

typedef struct filter_node {
    dt_node node;
    const dt_expr *condition;
    bool counts_skips;
} filter_node;

static dt_operator *build_filter(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    const filter_node *self = (const filter_node *)node;
    return input ? dt_filter_new(work.context, &node->schema, self->condition, self->counts_skips, input) : NULL;
}

static void explain_filter(const dt_node *node, dt_string *text) {
    dt_string_append_text(text, " ");
    dt_expr_explain(((const filter_node *)node)->condition, text);
}

dt_node *dt_lower_filter(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"filter", 1, .build = build_filter, .explain = explain_filter};
    dt_plan *plan = lowering->plan;
    const dt_expr *condition = dt_conditions_and(&plan->arena, ((const dt_filter_node *)node)->conditions);
    if (!condition) return NULL;
    dt_node *input = dt_expr_uses_partition(condition) ? dt_node_labelled(plan, inputs[0]) : inputs[0];
    filter_node *filter = dt_node_new(plan, &methods, sizeof *filter, input, NULL);
    if (!filter) return NULL;
    filter->condition = condition;
    filter->counts_skips = node->kind == &dt_skip_class;
    return (dt_node *)filter;
}

/* ---- Limit ---- */

static dt_operator *build_limit(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    dt_operator *limit = input ? dt_limit_new(work.context, node->limit, input) : NULL;
    return limit ? dt_stopwatch_new(work.context, &node->counter->given, limit) : NULL;
}

static void explain_limit(const dt_node *node, dt_string *text) {
    dt_string_format(text, " %llu", (unsigned long long)node->limit);
}

static dt_node *new_limit(dt_plan *plan, dt_node *input, uint64_t count) {
    static const dt_node_class methods = {"limit", 1, .build = build_limit, .explain = explain_limit};
    dt_node *limit = dt_node_new(plan, &methods, sizeof *limit, input, NULL);
    if (!limit || !(limit->counter = dt_arena_alloc(&plan->arena, 1, sizeof *limit->counter))) return NULL;
    limit->limit = count;
    return limit;
}

dt_node *dt_lower_limit(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    uint64_t count = ((const dt_limit_node *)node)->count;
    dt_node *input = dt_narrow(lowering, inputs[0], node);
    if (input && input->distribution.task_count > 1)
        input = new_limit(lowering->plan, input, count); /* In each task. */
    return new_limit(lowering->plan, dt_node_gather(lowering->plan, input, false), count);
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
dt_node *dt_lower_sample(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"sample", 1, .build = build_sample, .explain = explain_sample};
    const dt_sample_node *logical = (const dt_sample_node *)node;
    dt_node *input = dt_node_gather(lowering->plan, dt_narrow(lowering, inputs[0], node), false);
    sample_node *sample = dt_node_new(lowering->plan, &methods, sizeof *sample, input, NULL);
    if (sample) *sample = (sample_node){sample->node, logical->fraction, logical->seed};
    return (dt_node *)sample;
}

/* ---- Ordinal ---- */

/* Each range of partitions counts from a base of its own, so the numbers rise across tasks too. */
static dt_operator *build_ordinal(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    int64_t first = INT64_MAX / node->distribution.partition_count * work.first;
    return input ? dt_ordinal_new(work.context, first, input) : NULL;
}

dt_node *dt_node_ordinal(dt_plan *plan, dt_node *input, dt_field column) {
    static const dt_node_class methods = {"number rows", 1, .build = build_ordinal};
    dt_node *node = dt_node_new(plan, &methods, sizeof *node, input, NULL);
    if (node) node->schema = dt_schemas_concat(plan, input->schema, (dt_schema){&column, 1});
    return node && node->schema.fields ? node : NULL;
}

dt_node *dt_lower_ordinal(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    dt_field column = dt_field_of(lowering, ((const dt_ordinal_node *)node)->column);
    dt_node *input = dt_narrow(lowering, inputs[0], node);
    if (((const dt_ordinal_node *)node)->is_position) input = dt_node_gather(lowering->plan, input, false);
    return dt_node_ordinal(lowering->plan, input, column);
}

/* ---- Repeat ---- */

static dt_operator *build_repeat(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_repeat_new(work.context, input) : NULL;
}

/* The operator takes the count as its last column. */
dt_node *dt_lower_repeat(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"repeat", 1, .build = build_repeat};
    dt_node *kept = dt_narrow(lowering, inputs[0], node->parent);
    dt_field count = dt_field_of(lowering, node->reads.items[0]);
    dt_schema columns = kept ? dt_schemas_concat(lowering->plan, kept->schema, (dt_schema){&count, 1}) : (dt_schema){0};
    dt_node *repeat = columns.fields ? dt_node_new(lowering->plan, &methods, sizeof *repeat,
                                                   dt_pick_columns(lowering, inputs[0], columns), NULL)
                                     : NULL;
    if (repeat) repeat->schema.count--;
    return repeat;
}
