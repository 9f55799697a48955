/* merge.c: merges inputs in groups that fit the share. When one group takes them all, its rows are the output;
 * otherwise each group becomes a run. A group grows by one input at a time, because the first batch of an input may be
 * what shows that rows are outsize. */
#include "ops/sort/merge_runs.h"
#include "ops/sort/merge_tree.h"

typedef struct merge {
    dt_operator op;
    dt_sort_spec spec;
    dt_merge_inputs inputs;
    enum { MERGE_OPENING, MERGE_STREAMING, MERGE_WRITING, MERGE_THINNING, MERGE_READING_RUNS } state;
    dt_operator *group;
    uint32_t group_start, opened;
    dt_runs runs;
} merge;

static uint32_t largest_group(const merge *m) {
    const dt_context *context = m->op.context;
    size_t input_bytes = context->batch_bytes + context->widest_row + DT_MERGE_INPUT_BYTES;
    size_t fitting = dt_clamp(dt_merge_room(context, &m->spec) / input_bytes, 2, DT_MAX_SOURCES);
    return (uint32_t)DT_MIN(fitting, m->inputs.count - m->group_start);
}

static dt_poll open_group(merge *m, dt_fuel *fuel) {
    dt_context *context = m->op.context;
    if (!m->group) m->group = dt_merge_tree_new(context, &m->spec, largest_group(m));
    if (!m->group) return dt_poll_no_memory(context);
    for (;;) {
        dt_poll poll = dt_merge_tree_prime(m->group, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (m->opened - m->group_start >= largest_group(m)) break;
        dt_operator *input = m->inputs.open(m->inputs.state, m->opened++);
        if (!input) return dt_poll_no_memory(context);
        dt_merge_tree_add(m->group, input);
        dt_burn(fuel, 2000);
    }
    m->state = m->group_start == 0 && m->opened == m->inputs.count ? MERGE_STREAMING : MERGE_WRITING;
    if (m->state == MERGE_WRITING) dt_merge_tree_set_batch_bytes(m->group, dt_runs_batch_bytes(&m->runs));
    return DT_POLL_READY;
}

static dt_poll write_group(merge *m, dt_fuel *fuel) {
    dt_poll poll = dt_runs_write_all(&m->runs, m->group, fuel);
    if (poll != DT_POLL_READY) return poll;
    dt_operator_free(m->group);
    m->group = NULL;
    m->group_start = m->opened;
    m->state = m->opened < m->inputs.count ? MERGE_THINNING : MERGE_READING_RUNS;
    return DT_POLL_READY;
}

static dt_poll merge_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    merge *m = (merge *)op;
    dt_poll poll = m->spec.limit ? DT_POLL_READY : DT_POLL_DONE;
    while (poll == DT_POLL_READY) {
        switch (m->state) {
        case MERGE_OPENING: poll = open_group(m, fuel); break;
        case MERGE_STREAMING: return dt_pull(m->group, fuel, out);
        case MERGE_WRITING: poll = write_group(m, fuel); break;
        case MERGE_THINNING:
            poll = dt_runs_thin_out(&m->runs, fuel);
            if (poll == DT_POLL_READY) m->state = MERGE_OPENING;
            break;
        case MERGE_READING_RUNS: return dt_runs_next(&m->runs, fuel, out);
        }
    }
    return poll;
}

static void merge_clear(dt_operator *op) {
    merge *m = (merge *)op;
    dt_operator_free(m->group);
    dt_runs_clear(&m->runs);
}

dt_operator *dt_merge_new(dt_context *context, const dt_sort_spec *spec, const dt_merge_inputs *inputs) {
    static const dt_operator_class methods = {.next = merge_next, .clear = merge_clear};
    merge *m = dt_operator_new(context, &methods, sizeof *m, NULL, NULL);
    if (!m) return NULL;
    m->spec = *spec;
    m->inputs = *inputs;
    m->runs = (dt_runs){.context = context, .spec = &m->spec};
    return &m->op;
}
