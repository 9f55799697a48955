/* shared.c: a dataset that a plan uses more than once, and its uses. */
#include "logical/bind.h"

static void explain_shared(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    (void)plan;
    dt_string_format(text, " %u", (unsigned)((const dt_shared_node *)node)->id);
}

const dt_logical_class dt_shared_class = {"share as", DT_STOPS_FILTERS, DT_NEEDS_ORDER, .explain = explain_shared};

dt_shared_node *dt_share(dt_logical_plan *plan, dt_relation *relation, uint32_t id) {
    dt_schema columns = relation->scope.columns;
    dt_shared_node *shared = dt_logical_new(plan, &dt_shared_class, sizeof *shared);
    dt_field *fields = dt_logical_alloc(plan, columns.count, sizeof *fields);
    if (!shared || !fields) return NULL;
    if (columns.count) memcpy(fields, columns.fields, columns.count * sizeof *fields);
    shared->columns = (dt_schema){fields, columns.count};
    shared->id = id;
    dt_apply(relation, &shared->node);
    return shared;
}

static void mark_reads_of_use(dt_logical_plan *plan, const dt_logical *node) {
    const dt_use_node *use = (const dt_use_node *)node;
    for (uint32_t i = 0; i < use->shared->columns.count; i++) {
        if (dt_is_read(plan, use->first_id + i)) dt_mark_read(plan, node, use->shared->columns.fields[i].id);
    }
}

static double estimate_use(dt_logical_plan *plan, const dt_logical *node) {
    const dt_use_node *use = (const dt_use_node *)node;
    for (uint32_t i = 0; i < use->shared->columns.count; i++)
        plan->columns[use->first_id + i].distinct = plan->columns[use->shared->columns.fields[i].id].distinct;
    return use->shared->node.rows;
}

static void explain_use(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    explain_shared(plan, &((const dt_use_node *)node)->shared->node, text);
}

const dt_logical_class dt_use_class = {"use", .mark_reads = mark_reads_of_use, .estimate = estimate_use,
                                       .explain = explain_use};

void dt_bind_use(dt_verb_call *verb) {
    dt_shared_node *shared = verb->state;
    dt_use_node *use = dt_verb_node(verb, &dt_use_class, sizeof *use);
    if (!use) return;
    uint32_t first_id = dt_adopt_columns(verb, &use->node, &shared->columns);
    if (!dt_next_step(verb)) return;
    *use = (dt_use_node){use->node, shared, shared->uses, first_id};
    shared->uses = use;
    shared->use_count++;
    verb->inputs[0].node = &use->node;
}
