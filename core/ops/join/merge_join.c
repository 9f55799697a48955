/* merge_join.c: a join of two sorted inputs, which it reads in step, a range of keys at a time.
 *
 * A range ends at the lesser of the last keys of the two batches in hand, and takes in every row with that key. So it
 * has at most a batch from each side, besides the rows of one key, and its end is found by bisection and not by
 * comparing row with row. Its rows go to two spools, which are joined like a part of a hash join: in cache as a rule,
 * and in chunks when that last key is hot. */
/* Optimise: rows */
#include "column/keys.h"
#include "ops/join/spools.h"

typedef struct merge_side {
    dt_batch *batch, *keys; /* Both are flat, and NULL when all their rows have been taken. */
    uint32_t row;           /* The first that has not. */
    bool has_ended;
} merge_side;

typedef struct merge_join {
    dt_operator op;
    enum { BOUNDING_RANGE, FILLING_RANGE, JOINING_RANGE } state;
    merge_side sides[2];
    dt_batch *bound; /* Keys, whose last row is the greatest of the range. */
    dt_spool *spools[2];
    dt_sort_key *order;
    dt_spool_join range;
    dt_matcher matcher;
} merge_join;

static void drop_batch(merge_side *side) {
    dt_batch_free(side->batch);
    dt_batch_free(side->keys);
    *side = (merge_side){.has_ended = side->has_ended};
}

/* READY once the side has a batch or has ended. */
static dt_poll read_side(merge_join *join, int which, dt_fuel *fuel) {
    const dt_join_spec *spec = &join->matcher.spec;
    merge_side *side = &join->sides[which];
    if (side->batch || side->has_ended) return DT_POLL_READY;
    dt_join_feed feed = {.input = join->op.inputs[which]};
    dt_poll poll = dt_join_feed_next(&feed, join->op.context, fuel, &side->batch);
    side->has_ended = poll == DT_POLL_DONE;
    if (poll != DT_POLL_READY) return side->has_ended ? DT_POLL_READY : poll;
    side->keys = dt_batch_share(side->batch, spec->keys[which], spec->key_count);
    return side->keys ? DT_POLL_READY : dt_poll_no_memory(join->op.context);
}

static bool is_beyond(const merge_join *join, const dt_batch *keys, uint32_t row, const dt_batch *bound) {
    return dt_compare_rows(join->order, keys->column_count, keys, row, bound, bound->row_count - 1) > 0;
}

static dt_poll bound_range(merge_join *join, dt_fuel *fuel) {
    const dt_join_spec *spec = &join->matcher.spec;
    const dt_batch *bound = NULL;
    for (int turn = 0, which = spec->build_side; turn < 2; turn++, which = !which) {
        dt_poll poll = read_side(join, which, fuel);
        if (poll != DT_POLL_READY) return poll;
        const dt_batch *keys = join->sides[which].keys;
        if (!keys && dt_join_lone_rows(spec->kind, !which) != DT_LONE_UNMATCHED) return DT_POLL_DONE;
        if (keys && !(bound && is_beyond(join, keys, keys->row_count - 1, bound))) bound = keys;
    }
    if (!bound) return DT_POLL_DONE;
    dt_context *context = join->op.context;
    join->bound = dt_batch_share(bound, NULL, bound->column_count);
    join->spools[DT_LEFT] = dt_spool_new(context);
    join->spools[DT_RIGHT] = dt_spool_new(context);
    join->state = FILLING_RANGE;
    return join->bound && join->spools[DT_LEFT] && join->spools[DT_RIGHT] ? DT_POLL_READY : dt_poll_no_memory(context);
}

/* The first row in hand that is beyond the range, or the number of rows. */
static uint32_t find_range_end(const merge_join *join, const merge_side *side) {
    uint32_t low = side->row;
    for (uint32_t high = side->keys->row_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (is_beyond(join, side->keys, middle, join->bound)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* READY once the side's spool has all its rows of the range. */
static dt_poll fill_side(merge_join *join, int which, dt_fuel *fuel) {
    merge_side *side = &join->sides[which];
    for (;;) {
        dt_poll poll = read_side(join, which, fuel);
        if (poll != DT_POLL_READY || side->has_ended) return poll;
        uint32_t end = find_range_end(join, side);
        dt_burn(fuel, 1000);
        if (end == side->row) return DT_POLL_READY;
        dt_batch *rows = dt_batch_share(side->batch, NULL, side->batch->column_count);
        if (!rows || !dt_batch_slice(rows, side->row, end - side->row)) {
            dt_batch_free(rows);
            return dt_poll_no_memory(join->op.context);
        }
        dt_spool_push(join->spools[which], rows);
        side->row = end;
        if (end < side->batch->row_count) return DT_POLL_READY;
        drop_batch(side);
    }
}

static dt_poll fill_range(merge_join *join, dt_fuel *fuel) {
    dt_poll poll = fill_side(join, DT_LEFT, fuel);
    if (poll == DT_POLL_READY) poll = fill_side(join, DT_RIGHT, fuel);
    if (poll != DT_POLL_READY) return poll;
    dt_batch_free(join->bound);
    join->bound = NULL;
    join->state = JOINING_RANGE;
    return dt_spool_join_start(&join->range, join->spools) ? DT_POLL_READY : dt_poll_no_memory(join->op.context);
}

static dt_poll merge_join_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    merge_join *join = (merge_join *)op;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        switch (join->state) {
        case BOUNDING_RANGE: poll = bound_range(join, fuel); break;
        case FILLING_RANGE: poll = fill_range(join, fuel); break;
        case JOINING_RANGE:
            poll = dt_spool_join_next(&join->range, fuel, out);
            if (poll != DT_POLL_DONE) return poll;
            join->state = BOUNDING_RANGE;
            poll = DT_POLL_READY;
            break;
        }
    }
    return poll;
}

static void merge_join_clear(dt_operator *op) {
    merge_join *join = (merge_join *)op;
    for (int which = DT_LEFT; which <= DT_RIGHT; which++) {
        drop_batch(&join->sides[which]);
        dt_spool_free(join->spools[which]);
    }
    dt_batch_free(join->bound);
    dt_spool_join_clear(&join->range);
    dt_matcher_clear(&join->matcher);
}

dt_operator *dt_merge_join_new(dt_context *context, const dt_join_spec *spec, dt_operator *left, dt_operator *right) {
    static const dt_operator_class methods = {.next = merge_join_next, .clear = merge_join_clear};
    merge_join *join = dt_operator_new(context, &methods, sizeof *join, left, right);
    if (!join) return NULL;
    join->range.matcher = &join->matcher;
    if (dt_matcher_init(&join->matcher, context, spec)) {
        join->order = dt_arena_alloc(&join->matcher.arena, spec->key_count, sizeof *join->order);
    }
    if (!join->order) {
        dt_operator_free(&join->op);
        return NULL;
    }
    for (uint32_t i = 0; i < spec->key_count; i++) join->order[i].column = i;
    return &join->op;
}
