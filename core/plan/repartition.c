/* repartition.c: the verbs that ask for partitions: repartition, repartition_by_range and coalesce. */
#include "logical/binders.h"
#include "plan/node.h"

typedef struct repartition_node {
    dt_node node;
    dt_shuffle shuffle;
} repartition_node;

/* Only a hash places a row without regard to the others. */
static dt_node **repartition_filter_target(dt_node *node, const dt_expr *condition) {
    (void)condition;
    return ((repartition_node *)node)->shuffle.placement == DT_PLACE_SPARK_HASH ? &node->inputs[0] : NULL;
}

static dt_node *prune_repartition(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    dt_need_keys(plan, ((repartition_node *)node)->shuffle.keys);
    return dt_prune_through(plan, node, false);
}

static dt_node *distribute_repartition(dt_plan *plan, dt_node *node) {
    dt_shuffle shuffle = ((repartition_node *)node)->shuffle;
    bool stays = shuffle.mode == DT_MODE_AUTO && dt_flow_is_placed_by(&node->flow, &shuffle);
    return stays ? node->inputs[0] : dt_node_shuffle(plan, node->inputs[0], shuffle);
}

static dt_node *bind_shuffle(dt_plan *plan, const dt_options *arguments, dt_node *input, dt_placement placement) {
    static const dt_node_class methods = {"repartition", 1, .filter_target = repartition_filter_target,
                                          .prune = prune_repartition, .distribute = distribute_repartition};
    dt_shuffle shuffle = {placement, .partition_count = (uint32_t)dt_options_int(arguments, "count", 1),
                          .mode = (dt_mode)dt_options_choice(arguments, "mode", DT_MODE_CHOICES, DT_MODE_AUTO)};
    dt_item_kind kind = placement == DT_PLACE_RANGE ? DT_ITEM_ORDERED : DT_ITEM_PLAIN;
    dt_node *keyed = dt_bind_keys(plan, arguments, "key", kind, input, &shuffle.keys);
    repartition_node *repartition = dt_node_new(plan, &methods, sizeof *repartition, keyed, NULL);
    if (!repartition) return NULL;
    repartition->shuffle = shuffle;
    return dt_node_pick(plan, &repartition->node, &input->schema);
}

dt_node *dt_verb_repartition(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    bool has_keys = dt_options_first(arguments, "key") != NULL;
    return bind_shuffle(plan, arguments, inputs[0], has_keys ? DT_PLACE_SPARK_HASH : DT_PLACE_ROUND_ROBIN);
}

dt_node *dt_verb_repartition_by_range(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    if (dt_options_first(arguments, "key")) return bind_shuffle(plan, arguments, inputs[0], DT_PLACE_RANGE);
    return dt_plan_fail(plan, DT_BAD_OPTION, "repartition_by_range: `key` is missing");
}

static dt_node *distribute_coalesce(dt_plan *plan, dt_node *node) {
    return dt_node_coalesce(plan, node->inputs[0], ((repartition_node *)node)->shuffle.partition_count);
}

dt_node *dt_verb_coalesce(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"coalesce", 1, .prune = dt_prune_through, .distribute = distribute_coalesce};
    repartition_node *coalesce = dt_node_new(plan, &methods, sizeof *coalesce, inputs[0], NULL);
    if (coalesce) coalesce->shuffle.partition_count = (uint32_t)dt_options_int(arguments, "count", 1);
    return (dt_node *)coalesce;
}
