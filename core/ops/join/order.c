/* order.c: bisecting a sorted table, and building and climbing the ancestors of its rows. */
/* Optimise: kernel */
#include "ops/join/order.h"

typedef enum dt_bound_kind bound_kind;

/* Above the id in `jump` is its level: it passes 2^(level + 1) - 1 generations. */
typedef struct ancestors {
    uint32_t parent, jump;
} ancestors;

static dt_join_entry *order_entry(const dt_join_table *table, uint32_t id, int entry) {
    return dt_join_line(table, id) + table->line_size - DT_JOIN_ORDER_ENTRIES + entry;
}

static uint32_t first_of_key(const dt_join_table *table, uint32_t id) {
    return order_entry(table, id, DT_JOIN_FIRSTS_ENTRY)->links[dt_join_slot(id)];
}

static ancestors *ancestors_of(const dt_join_table *table, uint32_t id) {
    return (ancestors *)order_entry(table, id, DT_JOIN_ANCESTORS_ENTRY)->links + dt_join_slot(id);
}

static dt_join_bound bound_of(const dt_join_table *table, const dt_join_inequality *inequality,
                              const dt_vector *limits) {
    uint32_t column = inequality->columns[table->side];
    bound_kind kind = limits->type == DT_FLOAT64 ? DT_BOUND_FLOAT : DT_BOUND_INTEGER;
    switch (dt_type_layout(limits->type)) {
    case DT_LAYOUT_VIEW: kind = DT_BOUND_VIEW; break;
    case DT_LAYOUT_WORD: break;
    }
    return (dt_join_bound){table,
                           limits,
                           dt_join_values_of(table, column),
                           column,
                           kind,
                           .flip = inequality->lesser_side == table->side ? 0 : UINT64_MAX,
                           .is_strict = inequality->is_strict,
                           .has_nulls = table->columns[column].has_nulls};
}

dt_join_bound dt_join_second_bound(const dt_join_table *table, const dt_batch *probe) {
    const dt_join_inequality *second = &table->spec->inequalities[1];
    return bound_of(table, second, probe->columns[second->columns[!table->side]]);
}

static DT_ALWAYS_INLINE uint64_t rank_of(const dt_join_bound *bound, bound_kind kind, uint64_t word) {
    return dt_word_rank(kind == DT_BOUND_FLOAT ? DT_FLOAT64 : DT_INT64, word) ^ bound->flip;
}

/* For two values that are not NULL. */
static DT_ALWAYS_INLINE bool is_within(const dt_join_bound *bound, bound_kind kind, uint32_t id, uint32_t row) {
    if (kind == DT_BOUND_VIEW) {
        int order = dt_text_compare(dt_join_text(bound->held, id), &bound->limits->texts[row]);
        return order == 0 ? !bound->is_strict : (order < 0) == !bound->flip;
    }
    uint64_t held = rank_of(bound, kind, dt_join_word(bound->held, id));
    uint64_t limit = rank_of(bound, kind, bound->limits->words[row]);
    return bound->is_strict ? held < limit : held <= limit;
}

/* ---- The first inequality ---- */

/* A segment may have fewer rows than ids. Those past its end stand for its last row, which keeps them in order. */
static uint32_t row_for(const dt_join_entry *last_ids, size_t line_size, uint32_t id) {
    return DT_MIN(id, last_ids[(id >> DT_JOIN_SLOT_BITS) * line_size].last_id);
}

/* All rows take each step together, so that their misses overlap. `found` starts just before each row's key. */
static DT_ALWAYS_INLINE void bisect_rows(dt_join_bound bound, bound_kind kind, bool is_strict, uint32_t count,
                                         uint32_t step, const uint32_t *lasts, uint32_t *restrict found) {
    const dt_join_entry *last_ids = order_entry(bound.table, 0, DT_JOIN_LAST_ID_ENTRY);
    const dt_vector limits = *bound.limits;
    bound.limits = &limits;
    bound.is_strict = is_strict;
    for (; step; step /= 2) {
        for (uint32_t row = 0; row < count; row++) {
            uint32_t so_far = found[row], tried = DT_MIN(so_far + step, lasts[row]);
            uint32_t passes = is_within(&bound, kind, row_for(last_ids, bound.held.line_size, tried), row);
            found[row] = so_far + ((tried - so_far) & -passes);
        }
    }
}

void dt_join_bisect(const dt_join_table *table, const dt_batch *probe, uint32_t *ids, dt_fuel *fuel) {
    const dt_join_inequality *first = &table->spec->inequalities[0];
    dt_join_bound bound = bound_of(table, first, probe->columns[first->columns[!table->side]]);
    uint32_t befores[DT_MAX_BATCH_ROWS], found[DT_MAX_BATCH_ROWS];
    uint32_t count = probe->row_count, spans = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (!dt_vector_has_value(bound.limits, row)) ids[row] = 0;
        found[row] = befores[row] = ids[row] ? first_of_key(table, ids[row]) - 1 : 0;
        spans |= ids[row] - befores[row];
    }
    if (!spans) return;
    uint32_t step_count = 32 - (uint32_t)__builtin_clz(spans), step = UINT32_C(1) << (step_count - 1);
    if (bound.kind != DT_BOUND_INTEGER) {
        bisect_rows(bound, bound.kind, bound.is_strict, count, step, ids, found);
    } else if (bound.is_strict) {
        bisect_rows(bound, DT_BOUND_INTEGER, true, count, step, ids, found);
    } else {
        bisect_rows(bound, DT_BOUND_INTEGER, false, count, step, ids, found);
    }
    const dt_join_entry *last_ids = order_entry(table, 0, DT_JOIN_LAST_ID_ENTRY);
    for (uint32_t row = 0; row < count; row++) {
        ids[row] = found[row] == befores[row] ? 0 : row_for(last_ids, table->line_size, found[row]);
    }
    dt_burn(fuel, (uint64_t)count * (step_count + 2) * (bound.kind == DT_BOUND_VIEW ? 12 : 4));
}

/* ---- The second inequality ---- */

static DT_ALWAYS_INLINE bool meets(dt_join_bound *bound, bound_kind kind, uint32_t id, uint32_t row) {
    bound->steps++;
    if (bound->has_nulls &&
        !dt_vector_has_value(dt_join_segment(bound->table, id)->columns[bound->column], dt_join_slot(id)))
        return false;
    return is_within(bound, kind, id, row);
}

/* The first of a row and its ancestors that meets the bound, or 0. */
static DT_ALWAYS_INLINE uint32_t climb(dt_join_bound *bound, bound_kind kind, uint32_t id, uint32_t row) {
    while (id && !meets(bound, kind, id, row)) {
        ancestors above = *ancestors_of(bound->table, id);
        uint32_t jump = above.jump & DT_JOIN_ID_MASK;
        id = jump != above.parent && !meets(bound, kind, jump, row) ? jump : above.parent;
    }
    return id;
}

static DT_ALWAYS_INLINE uint32_t list_rows(dt_join_bound *bound, bound_kind kind, uint32_t row, uint32_t *from,
                                           uint32_t *restrict ids, uint32_t most) {
    uint32_t count = 0, id = *from;
    while (count < most && (id = climb(bound, kind, id, row))) {
        ids[count++] = id;
        id = *dt_join_link(bound->table, id) & DT_JOIN_ID_MASK;
    }
    *from = id;
    return count;
}

uint32_t dt_join_list_within(dt_join_bound *bound, uint32_t row, uint32_t *id, uint32_t *ids, uint32_t most) {
    if (!dt_vector_has_value(bound->limits, row)) *id = 0;
    return bound->kind == DT_BOUND_INTEGER ? list_rows(bound, DT_BOUND_INTEGER, row, id, ids, most)
                                           : list_rows(bound, bound->kind, row, id, ids, most);
}

/* ---- Building ---- */

/* Two jumps of one length, after a step to the parent, make a jump of the next. */
static ancestors descend_from(const dt_join_table *table, uint32_t parent) {
    uint32_t near = parent ? ancestors_of(table, parent)->jump : 0;
    uint32_t far = near ? ancestors_of(table, near & DT_JOIN_ID_MASK)->jump : 0;
    bool merges = far && near >> DT_JOIN_ID_BITS == far >> DT_JOIN_ID_BITS;
    return (ancestors){parent, merges ? far + (UINT32_C(1) << DT_JOIN_ID_BITS) : parent};
}

static bool find_ancestors(dt_join_table *table, uint32_t first_id, dt_fuel *fuel) {
    const dt_batch *segment = dt_join_segment(table, first_id);
    uint32_t *room = dt_join_table_add_block(table, 2 * segment->row_count);
    if (!room) return false;
    order_entry(table, first_id, DT_JOIN_ANCESTORS_ENTRY)->links = room;
    dt_join_inequality easier = table->spec->inequalities[1];
    easier.is_strict = true;
    dt_join_bound bound = bound_of(table, &easier, segment->columns[easier.columns[table->side]]);
    const uint32_t *links = dt_join_link(table, first_id);
    for (uint32_t row = 0; row < segment->row_count; row++) {
        uint32_t parent =
            dt_vector_has_value(bound.limits, row) ? climb(&bound, bound.kind, links[row], row) : links[row];
        *ancestors_of(table, first_id + row) = descend_from(table, parent);
    }
    dt_burn(fuel, UINT64_C(6) * (segment->row_count + bound.steps));
    return true;
}

bool dt_join_order_segment(dt_join_table *table, uint32_t first_id, dt_fuel *fuel) {
    uint32_t count = dt_join_segment(table, first_id)->row_count;
    uint32_t *firsts = dt_join_table_add_block(table, count);
    if (!firsts) return false;
    order_entry(table, first_id, DT_JOIN_FIRSTS_ENTRY)->links = firsts;
    order_entry(table, first_id, DT_JOIN_LAST_ID_ENTRY)->last_id = first_id + count - 1;
    const uint32_t *links = dt_join_link(table, first_id);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t before = links[row];
        firsts[row] = !before ? first_id + row : before >= first_id ? firsts[row - 1] : first_of_key(table, before);
    }
    dt_burn(fuel, UINT64_C(4) * count);
    return table->spec->inequality_count < 2 || find_ancestors(table, first_id, fuel);
}
