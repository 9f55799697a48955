/* sample.c: the sample verb. A count of rows needs no node of its own: each row draws a number by its position, and
 * those with the least numbers are kept.
 *
 *     sort by input order
 *       limit 100
 *         sort by hash(input order, seed)
 *           number rows
 *
 * Where the order of the input depends on the mode or the memory, positions are counted after a sort by all columns. */
#include "logical/bind.h"

#include <stdio.h>

static double estimate_sample(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    double fraction = ((const dt_sample_node *)node)->fraction;
    return fraction > 0 ? node->inputs[0]->rows * fraction : 0;
}

const dt_logical_class dt_sample_class = {"sample", DT_STOPS_FILTERS, DT_NEEDS_ORDER, .estimate = estimate_sample};

static void bind_fraction(dt_verb_call *verb) {
    dt_sample_node *sample = dt_logical_new(verb->plan, &dt_sample_class, sizeof *sample);
    if (!sample) return;
    sample->fraction = dt_options_float(verb->arguments, "fraction", 1);
    sample->seed = (uint64_t)dt_options_int(verb->arguments, "seed", 0);
    dt_apply(&verb->inputs[0], &sample->node);
    if (sample->fraction >= 0 && sample->fraction <= 1) return;
    dt_logical_fail(verb->plan, DT_BAD_OPTION,
                    "sample: `fraction` must be from 0 to 1, such as 0.05 for 5%%; give a count as `rows`");
}

static void apply_sort(dt_verb_call *verb, dt_keys keys) {
    dt_sort_node *sort = dt_logical_new(verb->plan, &dt_sort_class, sizeof *sort);
    if (!sort) return;
    sort->limit = DT_NO_LIMIT;
    sort->node.keys = keys;
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], &sort->node);
}

static uint32_t apply_position(dt_verb_call *verb) {
    uint32_t position = dt_apply_ordinal(verb->plan, &verb->inputs[0]);
    if (position) ((dt_ordinal_node *)verb->inputs[0].node)->is_position = true;
    return position;
}

static void apply_draw(dt_verb_call *verb, uint32_t position) {
    dt_logical_plan *plan = verb->plan;
    char text[64];
    snprintf(text, sizeof text, "hash(position, '%lld')", (long long)dt_options_int(verb->arguments, "seed", 0));
    dt_field field = {dt_slice_of("position"), DT_INT64, .id = position};
    const dt_expr *draw = dt_expr_from_text(plan->lasting, text, &field, 1);
    dt_keys keys = {0};
    dt_keys_add(plan, &keys, (dt_sort_key){.column = dt_compute(plan, &verb->computed[0], dt_slice_of("draw"), draw)});
    apply_sort(verb, keys);
}

static void bind_count(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    dt_relation *relation = &verb->inputs[0];
    dt_keys *keys = dt_verb_state(verb, sizeof *keys);
    if (!keys) return;
    dt_schema columns = relation->scope.columns;
    for (uint32_t i; dt_next_index(verb, verb->entry->dataset->has_fixed_order ? 0 : columns.count, &i);) {
        uint32_t key = dt_compute_key(plan, &verb->computed[0], columns.fields[i].id, DT_FOR_EQUALITY);
        dt_keys_add(plan, keys, (dt_sort_key){.column = key});
    }
    if (!dt_next_step(verb)) return;
    uint32_t order = keys->count ? dt_apply_ordinal(plan, relation) : apply_position(verb);
    if (keys->count) apply_sort(verb, *keys);
    apply_draw(verb, keys->count ? apply_position(verb) : order);
    dt_apply_limit(plan, relation, (uint64_t)dt_options_int(verb->arguments, "rows", 0));
    dt_restore_order(plan, relation, order);
}

void dt_verb_sample(dt_verb_call *verb) {
    bool has_count = dt_options_first(verb->arguments, "rows");
    if (has_count == (dt_options_first(verb->arguments, "fraction") != NULL)) {
        dt_logical_fail(verb->plan, DT_BAD_OPTION, "sample takes either a `fraction` or a count of `rows`");
    } else if (has_count) {
        bind_count(verb);
    } else {
        bind_fraction(verb);
    }
}
