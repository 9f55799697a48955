/* hash_join.c: a join that starts as one table, and splits both sides by hash when that table outgrows its
 * share. Outgrowing the cache is not enough: the misses of one large table cost less than copying both sides.
 *
 * Each part is then joined by itself, building whichever side is smaller, or split again if neither fits. While rows
 * are scattered, each part holds a majority vote on their hashes. That tells exactly when all its rows have one key, so
 * that it must be joined in chunks; and the next split gives the winner a part of its own. So a hot key is alone after
 * one more pass, and other keys never share the cost of its chunks. */
/* Optimise: rows */
#include "column/keys.h"
#include "ops/join/spools.h"
#include "shuffle/splitter.h"

/* What a split aims at when it knows how much there is: a table that stays in the second level of cache. */
#define PART_BYTES (512 * DT_KIB)
/* Enough for every part of a splitter to have full batches. */
#define MAX_SPLITTER_SHARE (32 * DT_MIB)

typedef struct join_part {
    dt_spool *spools[2];
    uint64_t leader; /* The hash that leads the vote, and by how many rows. */
    uint64_t lead;
} join_part;

typedef struct join_split {
    struct join_split *outer; /* This one divides a part of that. */
    uint32_t depth;
    uint32_t hashed_count; /* A last part may follow these, for `hot_hash` alone. */
    uint32_t part_count, next_part;
    uint64_t hot_hash;
    size_t share;
    join_part parts[];
} join_split;

typedef struct hash_join {
    dt_operator op;
    enum { BUILDING, PROBING, UNLOADING, SPLITTING, CHOOSING_PART, JOINING_PART } state;
    dt_spillable spillable; /* The first table, while it is filled. */
    dt_join_feed feeds[2];
    join_split *split; /* The innermost. */
    dt_splitter *splitter;
    int splitting_side; /* The build side goes first. */
    dt_spool_join part;
    dt_matcher matcher;
} hash_join;

/* ---- Splitting ---- */

static bool open_splitter(hash_join *join, int side) {
    join->splitting_side = side;
    join->splitter =
        dt_splitter_new(join->op.context, join->matcher.spec.inputs[side], join->split->part_count, join->split->share);
    return join->splitter != NULL;
}

/* `from` is the part to divide, or NULL for the inputs, whose size is unknown. */
static bool start_split(hash_join *join, const join_part *from, size_t share) {
    dt_context *context = join->op.context;
    const dt_join_spec *spec = &join->matcher.spec;
    share = DT_MIN(share, MAX_SPLITTER_SHARE);
    uint64_t count = spec->key_count ? DT_MIN(dt_splitter_max_parts(spec->inputs[DT_LEFT], share),
                                              dt_splitter_max_parts(spec->inputs[DT_RIGHT], share))
                                     : 1;
    if (from) {
        uint64_t wanted = dt_spool_join_table_size(from->spools) / DT_MIN(join->matcher.table.limit / 2, PART_BYTES);
        count = DT_MAX(DT_MIN(wanted + 1, count - 1), UINT64_C(2));
    }
    uint32_t part_count = (uint32_t)count + (from != NULL);
    join_split *split = dt_alloc_zeroed(context->memory, sizeof *split + part_count * sizeof(join_part));
    if (!split) return false;
    split->outer = join->split;
    split->depth = split->outer ? split->outer->depth + 1 : 0;
    split->hashed_count = (uint32_t)count;
    split->part_count = part_count;
    split->hot_hash = from ? from->leader : 0;
    split->share = share;
    join->split = split;
    return open_splitter(join, spec->build_side);
}

static void end_split(hash_join *join) {
    join_split *split = join->split;
    for (uint32_t i = split->next_part; i < split->part_count; i++) {
        dt_spool_free(split->parts[i].spools[DT_LEFT]);
        dt_spool_free(split->parts[i].spools[DT_RIGHT]);
    }
    join->split = split->outer;
    dt_free(split);
}

/* A hash that is the same at every depth, and that tells NULL from zero. */
static void hash_keys(const dt_join_spec *spec, int side, const dt_batch *batch, uint64_t *hashes) {
    dt_hash_rows(batch, spec->keys[side], spec->key_count, DT_FIRST_OPERATOR_SEED + 1, hashes);
    for (uint32_t i = 0; i < spec->key_count; i++) {
        const uint64_t *validity = batch->columns[spec->keys[side][i]]->validity;
        for (uint32_t row = 0; validity && row < batch->row_count; row++) {
            if (!dt_bit(validity, row)) hashes[row] = dt_hash_step(hashes[row], i + 1);
        }
    }
}

/* Takes a flat batch. */
static bool scatter(hash_join *join, dt_batch *batch, dt_fuel *fuel) {
    join_split *split = join->split;
    uint64_t hashes[DT_MAX_BATCH_ROWS];
    uint32_t parts[DT_MAX_BATCH_ROWS];
    hash_keys(&join->matcher.spec, join->splitting_side, batch, hashes);
    uint64_t seed = dt_hash_start(split->depth);
    uint64_t hot_hash = split->hot_hash;
    uint32_t hashed_count = split->hashed_count;
    uint32_t last_part = split->part_count - 1;
    for (uint32_t row = 0, count = batch->row_count; row < count; row++) {
        uint64_t hash = hashes[row];
        parts[row] = hash == hot_hash ? last_part : dt_hash_reduce(dt_hash_finish(hash ^ seed), hashed_count);
        join_part *part = &split->parts[parts[row]];
        uint64_t differs = (part->leader ^ hash) & -(uint64_t)(part->lead != 0);
        part->leader = hash ^ differs;
        part->lead += 1 - 2 * (uint64_t)(differs != 0);
    }
    dt_burn(fuel, (uint64_t)batch->row_count * (4 + 2 * join->matcher.spec.key_count));
    bool scattered = dt_splitter_add(join->splitter, batch, parts, fuel);
    dt_batch_free(batch);
    return scattered;
}

static dt_poll split_sides(hash_join *join, dt_fuel *fuel) {
    dt_context *context = join->op.context;
    int side = join->splitting_side;
    dt_batch *batch;
    dt_poll poll = dt_join_feed_next(&join->feeds[side], context, fuel, &batch);
    if (poll == DT_POLL_READY) return scatter(join, batch, fuel) ? DT_POLL_READY : dt_poll_no_memory(context);
    if (poll != DT_POLL_DONE) return poll;

    dt_spool_free(join->feeds[side].spool);
    join->feeds[side] = (dt_join_feed){0};
    dt_splitter_flush(join->splitter);
    for (uint32_t i = 0; i < join->split->part_count; i++) {
        join->split->parts[i].spools[side] = dt_splitter_take(join->splitter, i);
    }
    dt_splitter_free(join->splitter);
    join->splitter = NULL;
    dt_burn(fuel, 500 * (uint64_t)join->split->part_count);
    if (side != join->matcher.spec.build_side) {
        join->state = CHOOSING_PART;
    } else if (!open_splitter(join, !side)) {
        return dt_poll_no_memory(context);
    }
    return DT_POLL_READY;
}

static bool needs_splitting(const hash_join *join, const join_part *part) {
    uint64_t left_rows = dt_spool_rows(part->spools[DT_LEFT]);
    uint64_t right_rows = dt_spool_rows(part->spools[DT_RIGHT]);
    return dt_spool_join_table_size(part->spools) > join->matcher.table.limit && DT_MIN(left_rows, right_rows) > 1 &&
           part->lead < left_rows + right_rows;
}

static dt_poll choose_part(hash_join *join) {
    while (join->split && join->split->next_part == join->split->part_count) end_split(join);
    if (!join->split) return DT_POLL_DONE;
    join_part *part = &join->split->parts[join->split->next_part++];
    bool started;
    if (needs_splitting(join, part)) {
        join->feeds[DT_LEFT].spool = part->spools[DT_LEFT];
        join->feeds[DT_RIGHT].spool = part->spools[DT_RIGHT];
        join->state = SPLITTING;
        started = start_split(join, part, join->matcher.table.limit);
    } else {
        join->state = JOINING_PART;
        started = dt_spool_join_start(&join->part, part->spools);
    }
    return started ? DT_POLL_READY : dt_poll_no_memory(join->op.context);
}

/* ---- The first table ---- */

static bool start_unloading(hash_join *join, size_t share) {
    join->state = UNLOADING;
    return dt_join_table_seal(&join->matcher.table) && start_split(join, NULL, share);
}

static dt_poll unload_table(hash_join *join, dt_fuel *fuel) {
    dt_join_table *table = &join->matcher.table;
    while (table->segments.first) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        if (!scatter(join, dt_batch_list_pop(&table->segments), fuel)) return dt_poll_no_memory(join->op.context);
    }
    dt_join_table_clear(table);
    dt_spillable_set_bytes(&join->spillable, 0);
    join->state = SPLITTING;
    return DT_POLL_READY;
}

static dt_poll spill_table(dt_spillable *spillable, dt_fuel *fuel) {
    hash_join *join = DT_CONTAINER_OF(spillable, hash_join, spillable);
    /* Part-filled batches cannot spill, so they get less room than the table gives up. */
    if (join->state == BUILDING && !start_unloading(join, DT_MIN(spillable->bytes, join->matcher.table.limit) / 2)) {
        return dt_poll_no_memory(join->op.context);
    }
    return unload_table(join, fuel);
}

static dt_poll build_table(hash_join *join, dt_fuel *fuel) {
    dt_join_table *table = &join->matcher.table;
    dt_batch *batch;
    dt_poll poll = dt_join_feed_next(&join->feeds[table->side], table->context, fuel, &batch);
    bool ok;
    if (poll == DT_POLL_DONE) {
        dt_spillable_set_bytes(&join->spillable, 0);
        join->state = PROBING;
        ok = dt_matcher_start(&join->matcher, true, true);
    } else if (poll == DT_POLL_READY) {
        ok = dt_join_table_add(table, batch, fuel);
        /* Splitting a small table would take more memory than it gives back. */
        size_t bytes = dt_join_table_bytes(table);
        dt_spillable_set_bytes(&join->spillable, bytes < DT_LEAST_SHARE ? 0 : bytes);
        if (ok && dt_join_table_is_full(table)) ok = start_unloading(join, table->limit);
    } else {
        return poll;
    }
    return ok ? DT_POLL_READY : dt_poll_no_memory(table->context);
}

/* ---- The operator ---- */

static dt_poll hash_join_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    hash_join *join = (hash_join *)op;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        switch (join->state) {
        case BUILDING: poll = build_table(join, fuel); break;
        case PROBING: return dt_matcher_next(&join->matcher, &join->feeds[!join->matcher.spec.build_side], fuel, out);
        case UNLOADING: poll = unload_table(join, fuel); break;
        case SPLITTING: poll = split_sides(join, fuel); break;
        case CHOOSING_PART: poll = choose_part(join); break;
        case JOINING_PART:
            poll = dt_spool_join_next(&join->part, fuel, out);
            if (poll != DT_POLL_DONE) return poll;
            join->state = CHOOSING_PART;
            poll = DT_POLL_READY;
            break;
        }
    }
    return poll;
}

static void hash_join_clear(dt_operator *op) {
    hash_join *join = (hash_join *)op;
    dt_spillable_leave(&join->spillable);
    dt_spool_join_clear(&join->part);
    dt_splitter_free(join->splitter);
    dt_spool_free(join->feeds[DT_LEFT].spool);
    dt_spool_free(join->feeds[DT_RIGHT].spool);
    while (join->split) end_split(join);
    dt_matcher_clear(&join->matcher);
}

dt_operator *dt_hash_join_new(dt_context *context, const dt_join_spec *spec, dt_operator *left, dt_operator *right) {
    static const dt_operator_class methods = {.next = hash_join_next, .clear = hash_join_clear};
    hash_join *join = dt_operator_new(context, &methods, sizeof *join, left, right);
    if (!join) return NULL;
    join->feeds[DT_LEFT].input = left;
    join->feeds[DT_RIGHT].input = right;
    join->part.matcher = &join->matcher;
    dt_spillable_init(&join->spillable, context, DT_SPILLABLE_MOVES, spill_table);
    if (dt_matcher_init(&join->matcher, context, spec) && dt_join_table_open(&join->matcher.table, spec->build_side)) {
        return &join->op;
    }
    dt_operator_free(&join->op);
    return NULL;
}
