/* repartition.c: the verbs that ask for partitions: repartition, repartition_by_range and coalesce. */
#include "logical/bind.h"

static void explain_repartition(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    (void)plan;
    dt_string_format(text, " into %u", (unsigned)((const dt_repartition_node *)node)->count);
}

const dt_logical_class dt_repartition_class = {"repartition", DT_STOPS_FILTERS, DT_IGNORES_ORDER,
                                               .explain = explain_repartition};
const dt_logical_class dt_hash_repartition_class = {"repartition", DT_PASSES_ALL_ROWS, DT_IGNORES_ORDER,
                                                    .explain = explain_repartition};
const dt_logical_class dt_coalesce_class = {"coalesce", DT_PASSES_ALL_ROWS, .explain = explain_repartition};

static void bind_partitions(dt_verb_call *verb, const dt_logical_class *kind, dt_placement placement) {
    dt_repartition_node *node = dt_verb_node(verb, kind, sizeof *node);
    if (!node) return;
    dt_bind_keys(verb, "key", placement == DT_PLACE_RANGE ? DT_FOR_ORDER : DT_FOR_SPARK_HASH, &node->node.keys);
    if (!dt_next_step(verb)) return;
    node->placement = placement;
    if (placement == DT_PLACE_ROUND_ROBIN) node->node.order_use = DT_NEEDS_ORDER;
    node->count = (uint32_t)dt_options_int(verb->arguments, "count", 1);
    node->mode = (dt_mode)dt_options_choice(verb->arguments, "mode", DT_MODE_CHOICES, DT_MODE_AUTO);
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], &node->node);
}

void dt_verb_repartition(dt_verb_call *verb) {
    bool has_keys = dt_options_first(verb->arguments, "key") != NULL;
    bind_partitions(verb, has_keys ? &dt_hash_repartition_class : &dt_repartition_class,
                    has_keys ? DT_PLACE_SPARK_HASH : DT_PLACE_ROUND_ROBIN);
}

void dt_verb_repartition_by_range(dt_verb_call *verb) {
    if (!dt_options_first(verb->arguments, "key"))
        dt_logical_fail(verb->plan, DT_BAD_OPTION, "repartition_by_range: `key` is missing");
    bind_partitions(verb, &dt_repartition_class, DT_PLACE_RANGE);
}

void dt_verb_coalesce(dt_verb_call *verb) { bind_partitions(verb, &dt_coalesce_class, DT_PLACE_BY_LABEL); }
