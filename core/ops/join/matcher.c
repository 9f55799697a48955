/* matcher.c: lists candidate pairs, tests them against the condition, notes who has matched, and hands them on.
 * Each step handles at most a batch of pairs, however many rows share a key. */
/* Optimise: rows */
#include "ops/join/matcher.h"

dt_lone_rows dt_join_lone_rows(dt_join_kind kind, int side) {
    if (side == DT_RIGHT) return kind == DT_JOIN_RIGHT || kind == DT_JOIN_FULL ? DT_LONE_UNMATCHED : DT_LONE_NONE;
    if (kind == DT_JOIN_SEMI) return DT_LONE_MATCHED;
    return kind == DT_JOIN_INNER || kind == DT_JOIN_RIGHT ? DT_LONE_NONE : DT_LONE_UNMATCHED;
}

dt_poll dt_join_feed_next(const dt_join_feed *feed, dt_context *context, dt_fuel *fuel, dt_batch **out) {
    if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    if (feed->sweep) return dt_join_sweep_next(feed->sweep, fuel, out);
    dt_batch *batch;
    dt_poll poll = feed->input    ? dt_pull(feed->input, fuel, &batch)
                   : feed->cursor ? dt_spool_cursor_next(feed->cursor, fuel, &batch)
                                  : dt_spool_pop(feed->spool, fuel, &batch);
    if (poll != DT_POLL_READY) return poll;
    dt_burn(fuel, (uint64_t)batch->column_count * (batch->selection ? 50 + batch->row_count : 50));
    if (!dt_batch_flatten(batch)) {
        dt_batch_free(batch);
        dt_fail_memory(context->memory, context->error);
        return DT_POLL_FAILED;
    }
    *out = batch;
    return DT_POLL_READY;
}

bool dt_matcher_init(dt_matcher *matcher, dt_context *context, const dt_join_spec *spec) {
    matcher->spec = *spec;
    matcher->arena = (dt_arena){.memory = context->memory};
    /* The rest of the share is for the matcher itself, and for the batch that fills the table. */
    matcher->table = (dt_join_table){.context = context, .spec = &matcher->spec, .limit = spec->share / 4 * 3};
    return dt_join_layout_of_output(&matcher->output, spec, &matcher->arena) &&
           (!spec->condition || dt_join_layout_of_condition(&matcher->condition, spec, &matcher->arena));
}

void dt_matcher_clear(dt_matcher *matcher) {
    dt_batch_free(matcher->probe.batch);
    dt_join_table_clear(&matcher->table);
    dt_arena_clear(&matcher->arena);
}

bool dt_matcher_start(dt_matcher *matcher, bool with_pairs, bool with_probe_rows) {
    dt_join_kind kind = matcher->spec.kind;
    int side = matcher->table.side;
    matcher->state = DT_PASS_INDEXING;
    matcher->gives_pairs = with_pairs && dt_join_gives_pairs(kind);
    matcher->table_lone_rows = dt_join_lone_rows(kind, side);
    matcher->probe_lone_rows = with_probe_rows ? dt_join_lone_rows(kind, !side) : DT_LONE_NONE;
    matcher->matched_count = 0;
    matcher->bisected_rows = 0;
    matcher->listed_segments = 0;
    return dt_join_table_seal(&matcher->table);
}

/* Without pairs to give, one match settles a row, and its other candidates need no look. */
static bool settles_probe_rows(const dt_matcher *matcher) { return !matcher->gives_pairs && !matcher->table_lone_rows; }
static bool settles_table_rows(const dt_matcher *matcher) { return !matcher->gives_pairs && !matcher->probe_lone_rows; }

/* ---- Listing candidates ---- */

static bool needs_only_first_candidates(const dt_matcher *matcher) {
    const dt_join_spec *spec = &matcher->spec;
    if (spec->inequality_count == 2) return false;
    return spec->is_asof || !matcher->table.index.has_duplicates || (settles_probe_rows(matcher) && !spec->condition);
}

static void list_first_candidates(dt_matcher *matcher) {
    dt_probe *probe = &matcher->probe;
    dt_pair_list *pairs = &matcher->pairs;
    /* Rows with none go out among the pairs if they can, so that the batch's vectors pass as they are. */
    bool keeps_all = matcher->gives_pairs && probe->owes_lone_rows && !matcher->spec.condition && !probe->is_never_lone;
    uint32_t row_count = probe->batch->row_count;
    uint32_t count = keeps_all ? row_count : 0;
    memcpy(pairs->ids, probe->candidates, count * sizeof *pairs->ids);
    for (uint32_t row = 0; row < count; row++) pairs->rows[row] = row;
    for (uint32_t row = count; row < row_count; row++) {
        uint32_t id = probe->candidates[row];
        pairs->rows[count] = row;
        pairs->ids[count] = id;
        count += id != 0;
    }
    pairs->count = count;
    probe->row = row_count;
    if (keeps_all) probe->owes_lone_rows = false;
}

static void accept_probe(dt_matcher *matcher, dt_batch *batch, dt_fuel *fuel) {
    dt_probe *probe = &matcher->probe;
    probe->batch = batch;
    probe->row = 0;
    probe->depth = settles_probe_rows(matcher) ? 1 : DT_MAX_BATCH_ROWS;
    probe->owes_lone_rows = matcher->probe_lone_rows != DT_LONE_NONE;
    if (probe->owes_lone_rows) memset(probe->matched, 0, batch->row_count * sizeof *probe->matched);
    dt_join_table_find(&matcher->table, batch, probe->candidates, fuel);
    probe->narrowed = matcher->spec.inequality_count ? 0 : batch->row_count;
    if (probe->narrowed && needs_only_first_candidates(matcher)) list_first_candidates(matcher);
}

static dt_poll narrow_candidates(dt_matcher *matcher, dt_fuel *fuel) {
    dt_probe *probe = &matcher->probe;
    if (!probe->narrowed && dt_join_merge(&matcher->table, probe->batch, probe->candidates, fuel)) {
        probe->narrowed = probe->batch->row_count;
    } else {
        /* Buckets are made once the searches without them have cost about as much. */
        bool needs_buckets = matcher->bisected_rows >= matcher->table.index.row_count / 32;
        dt_poll poll = needs_buckets ? dt_join_fill_buckets(&matcher->table, fuel) : DT_POLL_READY;
        if (poll != DT_POLL_READY) return poll;
        uint32_t first = probe->narrowed;
        probe->narrowed = dt_join_bisect(&matcher->table, probe->batch, probe->candidates, first, fuel);
        matcher->bisected_rows += probe->narrowed - first;
    }
    if (probe->narrowed == probe->batch->row_count && needs_only_first_candidates(matcher))
        list_first_candidates(matcher);
    return DT_POLL_READY;
}

/* Takes the matched rows that follow a link out of their chain, as far as `*steps` allows. */
static void unlink_matched(const dt_join_table *table, uint32_t *link, uint32_t *steps) {
    for (uint32_t next; *steps && (next = *link & DT_JOIN_ID_MASK); --*steps) {
        uint32_t next_link = *dt_join_link(table, next);
        if (!(next_link & DT_JOIN_MATCHED)) return;
        *link = (*link & DT_JOIN_MATCHED) | (next_link & DT_JOIN_ID_MASK);
    }
}

static bool has_candidates(const dt_probe *probe) {
    return probe->row < probe->batch->row_count || probe->needs_another_sweep;
}

static void sweep_chains(dt_matcher *matcher, dt_fuel *fuel) {
    const dt_join_table *table = &matcher->table;
    dt_probe *probe = &matcher->probe;
    dt_pair_list *pairs = &matcher->pairs;
    uint32_t row_count = probe->batch->row_count;
    bool skips_probe_rows = settles_probe_rows(matcher);
    bool skips_table_rows = settles_table_rows(matcher);
    uint32_t count = pairs->tested = pairs->kept;
    uint32_t steps = DT_MAX_BATCH_ROWS - count;
    uint32_t row = probe->row;
    for (; row < row_count; row++) {
        uint32_t id = skips_probe_rows && probe->matched[row] ? 0 : probe->candidates[row];
        for (uint32_t depth = probe->depth; id && depth && steps; depth--) {
            uint32_t *link = dt_join_link(table, id);
            pairs->rows[count] = row;
            pairs->ids[count] = id;
            count += !(skips_table_rows && (*link & DT_JOIN_MATCHED));
            steps--;
            if (skips_table_rows) unlink_matched(table, link, &steps);
            id = *link & DT_JOIN_ID_MASK;
        }
        probe->candidates[row] = id;
        if (id && !steps) break;
        probe->needs_another_sweep |= id != 0;
    }
    dt_burn(fuel, 50 + (row - probe->row) * 2 +
                      (DT_MAX_BATCH_ROWS - pairs->kept - steps) * 2 * dt_join_table_access_fuel(table));
    probe->row = row;
    pairs->count = count;
}

/* For the rows of the chains that meet a second inequality. */
static void sweep_ranges(dt_matcher *matcher, dt_fuel *fuel) {
    dt_probe *probe = &matcher->probe;
    dt_pair_list *pairs = &matcher->pairs;
    dt_join_listing listing = {probe->candidates,   settles_probe_rows(matcher) ? probe->matched : NULL,
                               probe->row,          probe->depth,
                               pairs->rows,         pairs->ids,
                               .count = pairs->kept};
    dt_join_list_pairs(&matcher->table, probe->batch, &listing, fuel);
    probe->row = listing.row;
    probe->needs_another_sweep |= listing.leaves_candidates;
    pairs->tested = pairs->kept;
    pairs->count = listing.count;
}

/* Goes on along the chains until the list is full or the sweep ends. Where a match settles a probe row, the sweeps
 * start shallow and deepen, so a row that matches early is spared the rest of a long chain. */
static void sweep_candidates(dt_matcher *matcher, dt_fuel *fuel) {
    dt_probe *probe = &matcher->probe;
    if (probe->row == probe->batch->row_count) {
        probe->row = 0;
        probe->depth = DT_MIN(probe->depth * 4, (uint32_t)DT_MAX_BATCH_ROWS);
        probe->needs_another_sweep = false;
    }
    if (matcher->spec.inequality_count == 2) {
        sweep_ranges(matcher, fuel);
    } else {
        sweep_chains(matcher, fuel);
    }
}

/* ---- Testing them ---- */

static dt_join_pairs pairs_between(const dt_matcher *matcher, uint32_t first, uint32_t end) {
    const dt_pair_list *pairs = &matcher->pairs;
    return (dt_join_pairs){&matcher->table, matcher->probe.batch, pairs->rows + first, pairs->ids + first, end - first};
}

static dt_poll apply_condition(dt_matcher *matcher, dt_fuel *fuel) {
    dt_context *context = matcher->table.context;
    dt_pair_list *pairs = &matcher->pairs;
    dt_selecting *selecting = &matcher->selecting;
    /* The next slice is at most twice the last, so no more is assembled. */
    uint32_t end = DT_MIN(pairs->count, selecting->pace.rows ? pairs->tested + 2 * selecting->pace.rows : UINT32_MAX);
    dt_batch *batch = dt_join_assemble(&matcher->condition, pairs_between(matcher, pairs->tested, end), fuel);
    if (!batch) return dt_poll_no_memory(context);
    uint32_t passed[DT_MAX_BATCH_ROWS];
    selecting->tested = selecting->kept = 0;
    dt_status status = dt_expr_select_slice(matcher->spec.condition, context, &matcher->condition.schema, batch, fuel,
                                            selecting, passed);
    for (uint32_t i = 0; i < selecting->kept; i++) {
        pairs->rows[pairs->kept + i] = pairs->rows[pairs->tested + passed[i]];
        pairs->ids[pairs->kept + i] = pairs->ids[pairs->tested + passed[i]];
    }
    pairs->kept += selecting->kept;
    pairs->tested += selecting->tested;
    dt_batch_free(batch);
    return status == DT_OK ? DT_POLL_READY : DT_POLL_FAILED;
}

static void note_matches(dt_matcher *matcher, uint32_t first, uint32_t end, dt_fuel *fuel) {
    const dt_pair_list *pairs = &matcher->pairs;
    if (matcher->probe.owes_lone_rows) {
        for (uint32_t i = first; i < end; i++) matcher->probe.matched[pairs->rows[i]] = true;
    }
    if (matcher->table_lone_rows) {
        uint32_t newly_matched = 0;
        for (uint32_t i = first; i < end; i++) {
            uint32_t *link = dt_join_link(&matcher->table, pairs->ids[i]);
            newly_matched += !(*link & DT_JOIN_MATCHED);
            *link |= DT_JOIN_MATCHED;
        }
        matcher->matched_count += newly_matched;
        dt_burn(fuel, (end - first) * dt_join_table_access_fuel(&matcher->table));
    }
}

static dt_poll test_candidates(dt_matcher *matcher, dt_fuel *fuel) {
    dt_pair_list *pairs = &matcher->pairs;
    uint32_t first = pairs->kept;
    if (!matcher->spec.condition) {
        pairs->kept = pairs->tested = pairs->count;
    } else if (apply_condition(matcher, fuel) != DT_POLL_READY) {
        return DT_POLL_FAILED;
    }
    note_matches(matcher, first, pairs->kept, fuel);
    if (!matcher->gives_pairs) pairs->kept = 0;
    return DT_POLL_READY;
}

/* ---- Lone rows ---- */

static void list_lone_probe_rows(dt_matcher *matcher, dt_fuel *fuel) {
    dt_probe *probe = &matcher->probe;
    dt_pair_list *pairs = &matcher->pairs;
    bool wanted = matcher->probe_lone_rows == DT_LONE_MATCHED;
    uint32_t row_count = probe->batch->row_count;
    const bool *is_never_lone = wanted ? NULL : probe->is_never_lone;
    uint32_t count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        pairs->rows[count] = row;
        count += (probe->matched[row] == wanted) & !(is_never_lone && is_never_lone[row]);
    }
    memset(pairs->ids, 0, count * sizeof *pairs->ids);
    pairs->kept = pairs->tested = pairs->count = count;
    probe->owes_lone_rows = false;
    dt_burn(fuel, row_count);
}

/* Lists those of the next segment. */
static void list_lone_table_rows(dt_matcher *matcher, dt_fuel *fuel) {
    dt_pair_list *pairs = &matcher->pairs;
    uint32_t wanted = matcher->table_lone_rows == DT_LONE_MATCHED ? DT_JOIN_MATCHED : 0;
    uint32_t first_id = dt_join_id(++matcher->listed_segments, 0);
    uint32_t row_count = dt_join_segment(&matcher->table, first_id)->row_count;
    const uint32_t *links = dt_join_link(&matcher->table, first_id);
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < row_count; slot++) {
        pairs->ids[count] = first_id + slot;
        count += (links[slot] & DT_JOIN_MATCHED) == wanted;
    }
    pairs->kept = pairs->tested = pairs->count = count;
    dt_burn(fuel, 100 + (uint64_t)row_count * 2);
}

/* ---- The pass ---- */

/* Whether more probe rows could change nothing. With pairs to give, that is so only if no row can match. */
static bool is_settled(const dt_matcher *matcher) {
    if (matcher->probe_lone_rows == DT_LONE_UNMATCHED) return false;
    if (!matcher->gives_pairs && !matcher->table_lone_rows && !matcher->probe_lone_rows) return true;
    return matcher->table.index.row_count == (settles_table_rows(matcher) ? matcher->matched_count : 0);
}

static dt_poll take_probe_batch(dt_matcher *matcher, const dt_join_feed *feed, dt_fuel *fuel) {
    dt_batch_free(matcher->probe.batch);
    matcher->probe.batch = NULL;
    dt_batch *batch;
    dt_poll poll = is_settled(matcher) ? DT_POLL_DONE : dt_join_feed_next(feed, matcher->table.context, fuel, &batch);
    matcher->probe.is_never_lone = feed->sweep && !matcher->spec.is_asof ? feed->sweep->is_never_lone : NULL;
    if (poll == DT_POLL_READY) accept_probe(matcher, batch, fuel);
    if (poll != DT_POLL_DONE) return poll;
    matcher->state = DT_PASS_LISTING_TABLE;
    return DT_POLL_READY;
}

/* Does the next thing that may put pairs in an empty list. */
static dt_poll refill(dt_matcher *matcher, const dt_join_feed *feed, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    switch (matcher->state) {
    case DT_PASS_INDEXING:
        poll = dt_join_table_index(&matcher->table, fuel);
        if (poll == DT_POLL_READY) matcher->state = DT_PASS_PROBING;
        break;
    case DT_PASS_PROBING:
        if (!matcher->probe.batch || !matcher->probe.owes_lone_rows) return take_probe_batch(matcher, feed, fuel);
        list_lone_probe_rows(matcher, fuel);
        break;
    case DT_PASS_LISTING_TABLE:
        if (matcher->table_lone_rows && matcher->listed_segments < matcher->table.index.segment_count) {
            list_lone_table_rows(matcher, fuel);
            break;
        }
        dt_join_table_clear(&matcher->table);
        return DT_POLL_DONE;
    }
    return poll;
}

static dt_poll emit(dt_matcher *matcher, dt_fuel *fuel, dt_batch **out) {
    dt_pair_list *pairs = &matcher->pairs;
    *out = dt_join_assemble(&matcher->output, pairs_between(matcher, pairs->emitted, pairs->kept), fuel);
    if (!*out) return dt_poll_no_memory(matcher->table.context);
    pairs->emitted += (*out)->row_count;
    return DT_POLL_READY;
}

dt_poll dt_matcher_next(dt_matcher *matcher, const dt_join_feed *probe, dt_fuel *fuel, dt_batch **out) {
    dt_pair_list *pairs = &matcher->pairs;
    while (dt_fuel_remains(fuel)) {
        if (pairs->tested == pairs->count && pairs->emitted == pairs->kept) {
            pairs->emitted = pairs->kept = pairs->tested = pairs->count = 0;
        }
        bool wants_more = pairs->emitted == 0 && pairs->kept < DT_MAX_BATCH_ROWS / 2;
        dt_poll poll = DT_POLL_READY;
        if (pairs->tested < pairs->count) {
            poll = test_candidates(matcher, fuel);
        } else if (matcher->probe.batch && matcher->probe.narrowed < matcher->probe.batch->row_count) {
            poll = narrow_candidates(matcher, fuel);
        } else if (wants_more && matcher->probe.batch && has_candidates(&matcher->probe)) {
            sweep_candidates(matcher, fuel);
        } else if (pairs->kept) {
            return emit(matcher, fuel, out);
        } else {
            poll = refill(matcher, probe, fuel);
        }
        if (poll != DT_POLL_READY) return poll;
    }
    return DT_POLL_YIELD;
}
