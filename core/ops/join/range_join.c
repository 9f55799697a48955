/* range_join.c: a join on inequalities, which is a range join or an as-of join.
 *
 * It sorts the build side into a table (order.h). If all of it fits, the probe side goes past as it comes. Otherwise
 * that is sorted too, and swept past one chunk of the build side after another (sweep.h). */
#include "ops/join/matcher.h"
#include "ops/sort/sort.h"

typedef struct range_join {
    dt_operator op;
    bool is_matching;
    dt_batch *ahead; /* The build side's next batch. */
    dt_join_feed probe;
    dt_join_sweep sweep;
    dt_matcher matcher;
} range_join;

/* Puts a sort on that input: by the keys, and then by `count` more columns. */
static bool sort_input(range_join *join, int side, const dt_sort_key *more, uint32_t count) {
    const dt_join_spec *spec = &join->matcher.spec;
    if (spec->key_count + count == 0) return true;
    dt_sort_key *keys = dt_arena_alloc(&join->matcher.arena, spec->key_count + count, sizeof *keys);
    if (!keys) return false;
    for (uint32_t i = 0; i < spec->key_count; i++) keys[i].column = spec->keys[side][i];
    memcpy(keys + spec->key_count, more, count * sizeof *keys);
    dt_sort_spec sort = {spec->inputs[side], keys, spec->key_count + count, DT_NO_LIMIT, spec->share};
    join->op.inputs[side] = dt_sort_new(join->op.context, &sort, join->op.inputs[side]);
    return join->op.inputs[side] != NULL;
}

/* An as-of join takes the last row that meets its inequality, so the ordinal settles a tie. */
static bool sort_build_side(range_join *join) {
    const dt_join_spec *spec = &join->matcher.spec;
    dt_sort_key value = dt_join_order_of(&spec->inequalities[0], spec->build_side);
    dt_sort_key keys[] = {value, {spec->ordinal, .descending = value.descending}};
    return sort_input(join, spec->build_side, keys, spec->is_asof ? 2 : 1);
}

static bool start_sweep(range_join *join) {
    dt_matcher *matcher = &join->matcher;
    const dt_join_spec *spec = &matcher->spec;
    int side = !spec->build_side;
    dt_sort_key key = dt_join_order_of(&spec->inequalities[spec->inequality_count - 1], side);
    key.descending ^= spec->is_asof;
    join->probe = (dt_join_feed){.sweep = &join->sweep};
    return sort_input(join, side, &key, spec->is_asof || spec->inequality_count == 2) &&
           dt_join_sweep_init(&join->sweep, &matcher->table, matcher->probe.matched, join->op.inputs[side],
                              &matcher->arena);
}

static bool start_pass(range_join *join) {
    join->is_matching = true;
    if (join->ahead && !join->probe.sweep && !start_sweep(join)) return false;
    if (join->probe.sweep && !dt_join_sweep_start_pass(&join->sweep, join->ahead)) return false;
    return dt_matcher_start(&join->matcher, true, true);
}

static dt_poll load_chunk(range_join *join, dt_fuel *fuel) {
    dt_join_table *table = &join->matcher.table;
    dt_join_feed build = {.input = join->op.inputs[table->side]};
    for (;;) {
        dt_poll poll = join->ahead ? DT_POLL_READY : dt_join_feed_next(&build, table->context, fuel, &join->ahead);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
        if (!join->ahead || dt_join_table_is_full(table))
            return start_pass(join) ? DT_POLL_READY : dt_poll_no_memory(table->context);
        dt_batch *batch = join->ahead;
        join->ahead = NULL;
        if (!dt_join_table_add(table, batch, fuel)) return dt_poll_no_memory(table->context);
    }
}

static dt_poll range_join_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    range_join *join = (range_join *)op;
    for (;;) {
        dt_poll poll = join->is_matching ? DT_POLL_READY : load_chunk(join, fuel);
        if (poll != DT_POLL_READY) return poll;
        poll = dt_matcher_next(&join->matcher, &join->probe, fuel, out);
        if (poll != DT_POLL_DONE || !join->ahead) return poll;
        join->is_matching = false;
        if (!dt_join_table_open(&join->matcher.table, join->matcher.spec.build_side))
            return dt_poll_no_memory(op->context);
    }
}

static void range_join_clear(dt_operator *op) {
    range_join *join = (range_join *)op;
    dt_batch_free(join->ahead);
    dt_join_sweep_clear(&join->sweep);
    dt_matcher_clear(&join->matcher);
}

dt_operator *dt_range_join_new(dt_context *context, const dt_join_spec *spec, dt_operator *left, dt_operator *right) {
    static const dt_operator_class methods = {.next = range_join_next, .clear = range_join_clear};
    assert(spec->build_side == DT_RIGHT || dt_join_may_build_left(spec));
    range_join *join = dt_operator_new(context, &methods, sizeof *join, left, right);
    if (!join) return NULL;
    dt_join_spec own = *spec;
    /* Either inequality can be the first. Rows often come in ascending order, which is then quicker to sort. */
    if (own.inequality_count == 2 && own.inequalities[0].lesser_side != own.build_side) {
        own.inequalities[0] = spec->inequalities[1];
        own.inequalities[1] = spec->inequalities[0];
    }
    join->probe.input = join->op.inputs[!own.build_side];
    if (dt_matcher_init(&join->matcher, context, &own) && sort_build_side(join) &&
        dt_join_table_open(&join->matcher.table, own.build_side))
        return &join->op;
    dt_operator_free(&join->op);
    return NULL;
}
