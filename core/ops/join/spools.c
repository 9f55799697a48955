/* spools.c: the rounds and chunks of a join of two spools. A spool is popped when it is read for the last time,
 * which gives its room back early, and read through a cursor before that. */
/* Optimise: rows */
#include "ops/join/spools.h"

static uint64_t table_size(const dt_spool *spool) {
    return dt_join_table_size(dt_spool_rows(spool), dt_spool_bytes(spool));
}

uint64_t dt_spool_join_table_size(dt_spool *const spools[2]) {
    return DT_MIN(table_size(spools[DT_LEFT]), table_size(spools[DT_RIGHT]));
}

static bool has_lone_rows(const dt_spool_join *join, int side) {
    return dt_join_lone_rows(join->matcher->spec.kind, side) != DT_LONE_NONE;
}

/* The smaller side, if it fits. Chunks of either cost the same reading, so they are of the side with lone rows. */
static int choose_build_side(const dt_spool_join *join, dt_spool *const spools[2]) {
    int smaller = table_size(spools[DT_LEFT]) < table_size(spools[DT_RIGHT]) ? DT_LEFT : DT_RIGHT;
    bool fits = table_size(spools[smaller]) <= join->matcher->table.limit || dt_spool_rows(spools[smaller]) == 1;
    return fits || has_lone_rows(join, smaller) || !has_lone_rows(join, !smaller) ? smaller : !smaller;
}

static bool rewind_feed(dt_join_feed *feed, bool is_read_again) {
    dt_spool_cursor_free(feed->cursor);
    feed->cursor = is_read_again ? dt_spool_cursor_new(feed->spool) : NULL;
    return feed->cursor || !is_read_again;
}

static bool start_round(dt_spool_join *join, int build_side) {
    dt_join_feed *build = &join->sides[build_side];
    join->build_side = build_side;
    join->unloaded_rows = dt_spool_rows(build->spool);
    join->chunk = DT_CHUNK_NONE;
    join->is_first_chunk = true;
    join->needs_second_round = !join->is_second_round && has_lone_rows(join, !build_side);
    return rewind_feed(build, join->needs_second_round);
}

bool dt_spool_join_start(dt_spool_join *join, dt_spool *spools[2]) {
    int build_side = choose_build_side(join, spools);
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        join->sides[side].spool = spools[side];
        spools[side] = NULL;
    }
    return start_round(join, build_side);
}

void dt_spool_join_clear(dt_spool_join *join) {
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        dt_spool_cursor_free(join->sides[side].cursor);
        dt_spool_free(join->sides[side].spool);
    }
    *join = (dt_spool_join){.matcher = join->matcher};
}

static bool start_pass(dt_spool_join *join) {
    bool is_whole = join->is_first_chunk && !join->unloaded_rows && !join->is_second_round;
    if (is_whole) join->needs_second_round = false;
    join->is_first_chunk = false;
    join->chunk = DT_CHUNK_MATCHING;
    return rewind_feed(&join->sides[!join->build_side], join->unloaded_rows || join->needs_second_round) &&
           dt_matcher_start(join->matcher, !join->is_second_round, is_whole);
}

static dt_poll load_chunk(dt_spool_join *join, dt_fuel *fuel) {
    dt_join_table *table = &join->matcher->table;
    while (join->unloaded_rows && !dt_join_table_is_full(table)) {
        dt_batch *batch;
        dt_poll poll = dt_join_feed_next(&join->sides[join->build_side], table->context, fuel, &batch);
        assert(poll != DT_POLL_DONE);
        if (poll != DT_POLL_READY) return poll;
        join->unloaded_rows -= batch->row_count;
        if (!dt_join_table_add(table, batch, fuel)) return dt_poll_no_memory(table->context);
    }
    return start_pass(join) ? DT_POLL_READY : dt_poll_no_memory(table->context);
}

/* READY if another chunk follows. */
static dt_poll end_pass(dt_spool_join *join) {
    join->chunk = DT_CHUNK_NONE;
    if (join->unloaded_rows) return DT_POLL_READY;
    if (!join->needs_second_round) {
        dt_spool_join_clear(join);
        return DT_POLL_DONE;
    }
    join->is_second_round = true;
    return start_round(join, !join->build_side) ? DT_POLL_READY : dt_poll_no_memory(join->matcher->table.context);
}

dt_poll dt_spool_join_next(dt_spool_join *join, dt_fuel *fuel, dt_batch **out) {
    dt_join_table *table = &join->matcher->table;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        switch (join->chunk) {
        case DT_CHUNK_NONE:
            if (!dt_join_table_open(table, join->build_side)) return dt_poll_no_memory(table->context);
            join->chunk = DT_CHUNK_LOADING;
            dt_burn(fuel, 1000);
            break;
        case DT_CHUNK_LOADING: poll = load_chunk(join, fuel); break;
        case DT_CHUNK_MATCHING:
            poll = dt_matcher_next(join->matcher, &join->sides[!join->build_side], fuel, out);
            if (poll != DT_POLL_DONE) return poll;
            poll = end_pass(join);
            break;
        }
    }
    return poll;
}
