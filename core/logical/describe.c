/* describe.c: the describe verb. */
#include "logical/reshape.h"
#include "ops/reshape/summary.h"

static double estimate_describe(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    return ((const dt_describe_node *)node)->columns.count;
}

/* An estimate of the most frequent value depends on the order of the rows. */
const dt_logical_class dt_describe_class = {"describe", DT_STOPS_FILTERS, DT_NEEDS_ORDER,
                                            .estimate = estimate_describe};

void dt_verb_describe(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    dt_describe_node *describe = dt_verb_node(verb, &dt_describe_class, sizeof *describe);
    if (!describe) return;
    dt_schema input = verb->inputs[0].scope.columns, *columns = &describe->columns;
    if (dt_next_step(verb))
        dt_logical_has(plan, columns->fields = dt_arena_alloc_raw(plan->lasting, input.count, sizeof *input.fields));
    for (uint32_t i; dt_next_index(verb, input.count, &i);) {
        dt_field field = columns->fields[columns->count++] = input.fields[i];
        uint32_t key = dt_compute_key(plan, &verb->computed[0], field.id, DT_FOR_ORDER);
        dt_ids_add(plan, &describe->node.reads, field.id);
        if (dt_type_needs_key(field.type, DT_FOR_ORDER)) dt_ids_add(plan, &describe->node.reads, key);
    }
    describe->first_id = dt_adopt_columns(verb, &describe->node, &dt_summary_schema);
    if (!dt_next_step(verb)) return;
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], &describe->node);
}
