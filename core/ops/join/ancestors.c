/* ancestors.c: finds, going back from a row of a sorted table, the next that meets a join's second inequality.
 *
 * A row's parent is the nearest row before it that meets the inequality more easily. So if a row fails, the next that
 * can pass is among its ancestors. Skew-binary jumps find that one in logarithmic time, however deeply ranges nest
 * (Myers, "An applicative random-access stack", 1983). */
/* Optimise: kernel */
#include "ops/join/bound.h"

/* Above the id in `jump` is its level: it passes 2^(level + 1) - 1 generations. */
typedef struct ancestors {
    uint32_t parent, jump;
} ancestors;

typedef struct climber {
    dt_bound bound;
    dt_join_entry *directory, *ancestors;
    bool has_nulls;
    uint32_t steps;
} climber;

static climber climber_of(const dt_join_table *table) {
    dt_bound bound = dt_bound_of(table, &table->spec->inequalities[1]);
    return (climber){bound, table->directory, dt_order_entries(table, DT_JOIN_ANCESTORS_ENTRY),
                     .has_nulls = table->columns[bound.column].has_nulls};
}

static const dt_vector *limits_in(const dt_join_table *table, const dt_batch *probe) {
    return probe->columns[table->spec->inequalities[1].columns[!table->side]];
}

static DT_ALWAYS_INLINE ancestors *ancestors_of(const climber *c, uint32_t id) {
    return (ancestors *)dt_entry_for(c->ancestors, c->bound.held.line_size, id)->links + dt_join_slot(id);
}

static DT_ALWAYS_INLINE const dt_join_entry *line_of(const climber *c, uint32_t id) {
    return dt_entry_for(c->directory, c->bound.held.line_size, id);
}

static DT_ALWAYS_INLINE bool meets(const climber *c, dt_bound_kind kind, uint32_t id, dt_limit limit) {
    return dt_is_within(c->bound, kind, id, limit) &&
           (!c->has_nulls ||
            dt_vector_has_value(line_of(c, id)[DT_JOIN_BATCH_ENTRY].batch->columns[c->bound.column], dt_join_slot(id)));
}

/* The first of a row and its ancestors that meets the limit, or 0. */
static DT_ALWAYS_INLINE uint32_t climb(climber *c, dt_bound_kind kind, uint32_t id, dt_limit limit) {
    for (; id && !meets(c, kind, id, limit); c->steps++) {
        ancestors above = *ancestors_of(c, id);
        uint32_t jump = above.jump & DT_JOIN_ID_MASK;
        id = jump != above.parent && !meets(c, kind, jump, limit) ? jump : above.parent;
    }
    return id;
}

/* ---- Building ---- */

/* A step to the parent and two jumps of one level make a jump of the next. */
static ancestors descend_from(const climber *c, uint32_t parent) {
    uint32_t near = parent ? ancestors_of(c, parent)->jump : 0;
    uint32_t far = near ? ancestors_of(c, near & DT_JOIN_ID_MASK)->jump : 0;
    bool merges = far && near >> DT_JOIN_ID_BITS == far >> DT_JOIN_ID_BITS;
    return (ancestors){parent, merges ? far + (UINT32_C(1) << DT_JOIN_ID_BITS) : parent};
}

bool dt_join_find_ancestors(dt_join_table *table, uint32_t first_id, dt_fuel *fuel) {
    const dt_batch *segment = dt_join_segment(table, first_id);
    climber c = climber_of(table);
    uint32_t *room = dt_join_table_add_block(table, 2 * segment->row_count);
    if (!room) return false;
    dt_entry_for(c.ancestors, table->line_size, first_id)->links = room;
    c.bound.is_strict = true;
    const dt_vector *values = segment->columns[c.bound.column];
    const uint32_t *links = dt_join_link(table, first_id);
    for (uint32_t row = 0; row < segment->row_count; row++) {
        dt_limit own;
        uint32_t parent = dt_vector_has_value(values, row) ? 0 : links[row];
        if (dt_limit_of(c.bound, c.bound.kind, values, row, &own)) parent = climb(&c, c.bound.kind, links[row], own);
        *ancestors_of(&c, first_id + row) = descend_from(&c, parent);
    }
    dt_burn(fuel, UINT64_C(10) * (segment->row_count + c.steps));
    return true;
}

/* ---- Searching ---- */

static DT_ALWAYS_INLINE void prefetch_row(const climber *c, dt_bound_kind kind, uint32_t id) {
    dt_prefetch_held(c->bound, kind, id);
    DT_PREFETCH(line_of(c, id)[DT_JOIN_LINKS_ENTRY].links + dt_join_slot(id));
    DT_PREFETCH(ancestors_of(c, id));
}

/* Returns the rows that it has looked at. */
static DT_ALWAYS_INLINE uint32_t list_pairs(const dt_join_table *table, climber c, dt_bound_kind kind,
                                            const dt_batch *probe, dt_join_listing *listing) {
    enum { MOST_STEPS = 2 * DT_MAX_BATCH_ROWS, ROWS_AHEAD = 8 };
    const dt_vector *limits = limits_in(table, probe);
    uint32_t *restrict candidates = listing->candidates, *restrict rows = listing->rows, *restrict ids = listing->ids;
    uint32_t row = listing->row, count = listing->count, row_count = probe->row_count;
    uint32_t prefetched_rows = dt_join_table_is_large(table) ? row_count : 0;
    for (; row < row_count && c.steps < MOST_STEPS; row++) {
        uint32_t id = candidates[row];
        dt_limit limit;
        if (row + ROWS_AHEAD < prefetched_rows && candidates[row + ROWS_AHEAD])
            prefetch_row(&c, kind, candidates[row + ROWS_AHEAD]);
        if (!id || (listing->is_skipped && listing->is_skipped[row]) ||
            !dt_limit_of(c.bound, kind, limits, row, &limit))
            continue;
        uint32_t end = DT_MIN(count + listing->depth, (uint32_t)DT_MAX_BATCH_ROWS);
        for (; count < end && (id = climb(&c, kind, id, limit)); count++) {
            rows[count] = row;
            ids[count] = id;
            id = line_of(&c, id)[DT_JOIN_LINKS_ENTRY].links[dt_join_slot(id)] & DT_JOIN_ID_MASK;
        }
        candidates[row] = id;
        if (!id) continue;
        if (count == DT_MAX_BATCH_ROWS) break;
        listing->leaves_candidates = true;
    }
    uint32_t steps = 2 * c.steps + (count - listing->count) + (row - listing->row) / 4;
    listing->row = row;
    listing->count = count;
    return steps;
}

void dt_join_list_pairs(const dt_join_table *table, const dt_batch *probe, dt_join_listing *listing, dt_fuel *fuel) {
    climber c = climber_of(table);
    uint32_t steps = c.bound.kind == DT_BOUND_INTEGER ? list_pairs(table, c, DT_BOUND_INTEGER, probe, listing)
                                                      : list_pairs(table, c, c.bound.kind, probe, listing);
    dt_burn(fuel, 50 + steps * dt_join_table_access_fuel(table));
}

bool dt_join_last_key_reaches(const dt_join_table *table, const dt_batch *probe, uint32_t row) {
    climber c = climber_of(table);
    dt_limit limit;
    return dt_limit_of(c.bound, c.bound.kind, limits_in(table, probe), row, &limit) &&
           climb(&c, c.bound.kind, table->index.last_id, limit);
}
