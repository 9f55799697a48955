/* rules.c: the table of rules, and the passes over a plan that apply them. */
#include "logical/rules/rules.h"
#include "logical/optimiser.h"

enum { VISIT_FUEL = 400, EXPLAINED_BYTE_FUEL = 20 };

static void mark_reads(dt_logical_plan *plan, dt_logical *node) {
    for (uint32_t i = 0; i < node->keys.count; i++) dt_mark_read(plan, node, node->keys.items[i].column);
    for (uint32_t i = 0; i < node->reads.count; i++) dt_mark_read(plan, node, node->reads.items[i]);
    if (node->kind->mark_reads) node->kind->mark_reads(plan, node);
}

/* The rules of one pass are all applied to a node before the next node has its turn, since they feed one another. */
static const struct {
    const char *name;
    dt_rewrite *rewrite;
    uint32_t pass;
} rules[] = {
    {"push_filters", dt_push_filters, 0},
    {"find_join_keys", dt_find_join_keys, 0},
    {"find_join_ranges", dt_find_join_ranges, 0},
    {"infer_filters", dt_infer_filters, 0},
    {"filter_shared", dt_filter_shared, 0},
    {"merge_computes", dt_merge_computes, 1},
    {"compute_before_explode", dt_compute_before_explode, 2},
    {"push_limits", dt_push_limits, 2},
    {"drop_sorts", dt_drop_sorts, 3},
    {"prune_columns", dt_prune_columns, 3},
    {"limit_partitions", dt_limit_partitions, 3},
    {NULL, mark_reads, 3}, /* No rule: lowering needs it, and it tells prune_columns what the nodes above have read. */
};

enum { LAST_PASS = 3 };

dt_status dt_find_disabled_rules(const dt_options *options, uint32_t *disabled, dt_error *error) {
    *disabled = 0;
    for (const dt_option *o = dt_options_first(options, "disable_rules"); o; o = dt_options_next(o, "disable_rules")) {
        uint32_t found = 0;
        for (uint32_t i = 0; rules[i].name; i++)
            found |= (uint32_t)(dt_slice_is(o->text, rules[i].name) || dt_slice_is(o->text, "all")) << i;
        *disabled |= found;
        if (found) continue;
        dt_fail(error, DT_BAD_OPTION, "`disable_rules` names no rule with %s; use all", dt_quote(o->text).text);
        for (uint32_t i = 0; rules[i].name; i++) dt_error_append(error, ", %s", rules[i].name);
        return DT_BAD_OPTION;
    }
    return DT_OK;
}

/* False if it has paused between two rules, since each may walk a large expression. */
static bool rewrite_node(dt_logical_plan *plan, dt_optimiser *optimiser, dt_logical *node) {
    for (uint32_t i = optimiser->rule; i < DT_COUNT_OF(rules) && !node->is_removed && plan->status == DT_OK; i++) {
        if (rules[i].pass != optimiser->pass || optimiser->disabled_rules >> i & 1) continue;
        rules[i].rewrite(plan, node);
        optimiser->rule = i + 1;
        if (!dt_fuel_remains(plan->fuel)) return false;
    }
    optimiser->rule = 0;
    return true;
}

static void estimate_node(dt_logical_plan *plan, dt_logical *node, dt_string *explanation) {
    if (node->is_removed) return;
    node->rows = node->kind->estimate ? node->kind->estimate(plan, node) : node->inputs[0]->rows;
    size_t size = explanation->size;
    dt_logical_explain(plan, node, explanation);
    dt_burn(plan->fuel, EXPLAINED_BYTE_FUEL * (uint64_t)(explanation->size - size));
    if (explanation->failed) plan->status = DT_NO_MEMORY;
}

void dt_optimise(dt_logical_plan *plan, dt_optimiser *optimiser, dt_string *explanation) {
    while (optimiser->pass <= LAST_PASS + 1 && dt_logical_has_fuel(plan)) {
        bool starts_pass = optimiser->done_count == 0 && optimiser->rule == 0;
        if (starts_pass && optimiser->pass <= LAST_PASS && !dt_logical_list(plan)) return;
        if (optimiser->pass <= LAST_PASS) {
            if (!rewrite_node(plan, optimiser, plan->nodes[plan->node_count - 1 - optimiser->done_count])) continue;
        } else {
            estimate_node(plan, plan->nodes[optimiser->done_count], explanation);
        }
        dt_burn(plan->fuel, VISIT_FUEL);
        if (++optimiser->done_count < plan->node_count) continue;
        optimiser->done_count = 0;
        optimiser->pass++;
    }
}
