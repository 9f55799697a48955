/* bound.h: one inequality of a join, made ready for comparing the rows of a sorted table with those of a vector. */
#ifndef DT_OPS_JOIN_BOUND_H
#define DT_OPS_JOIN_BOUND_H

#include "ops/join/order.h"

/* A loop takes this as a constant. */
typedef enum dt_bound_kind { DT_BOUND_INTEGER, DT_BOUND_FLOAT, DT_BOUND_VIEW } dt_bound_kind;

typedef struct dt_bound {
    dt_bound_kind kind;
    uint32_t column; /* Of the table. */
    dt_join_values held;
    uint64_t flip; /* All ones when the table's value must be the greater. */
    bool is_strict;
} dt_bound;

static inline dt_bound dt_bound_of(const dt_join_table *table, const dt_join_inequality *inequality) {
    uint32_t column = inequality->columns[table->side];
    dt_type type = table->spec->inputs[table->side]->fields[column].type;
    dt_bound bound = {type == DT_FLOAT64 ? DT_BOUND_FLOAT : DT_BOUND_INTEGER, column, dt_join_values_of(table, column),
                      inequality->lesser_side == table->side ? 0 : UINT64_MAX, inequality->is_strict};
    switch (dt_type_layout(type)) {
    case DT_LAYOUT_VIEW: bound.kind = DT_BOUND_VIEW; break;
    case DT_LAYOUT_WORD: break;
    }
    return bound;
}

/* A word as a number that is the less, the more easily the word meets the bound. */
static DT_ALWAYS_INLINE uint64_t dt_bound_rank(dt_bound bound, dt_bound_kind kind, uint64_t word) {
    return dt_word_rank(kind == DT_BOUND_FLOAT ? DT_FLOAT64 : DT_INT64, word) ^ bound.flip;
}

/* What a row of the table is held to: a view, or the greatest rank that it may have. */
typedef union dt_limit {
    const dt_text *view;
    uint64_t rank;
} dt_limit;

/* False if nothing can meet it, as for a NULL. */
static DT_ALWAYS_INLINE bool dt_limit_of(dt_bound bound, dt_bound_kind kind, const dt_vector *vector, uint32_t row,
                                         dt_limit *limit) {
    if (kind == DT_BOUND_VIEW) {
        limit->view = &vector->texts[row];
        return dt_vector_has_value(vector, row);
    }
    uint64_t rank = dt_bound_rank(bound, kind, vector->words[row]);
    limit->rank = rank - bound.is_strict;
    return rank >= bound.is_strict && dt_vector_has_value(vector, row);
}

/* For a row whose value is not NULL. */
static DT_ALWAYS_INLINE bool dt_is_within(dt_bound bound, dt_bound_kind kind, uint32_t id, dt_limit limit) {
    if (kind != DT_BOUND_VIEW) return dt_bound_rank(bound, kind, dt_join_word(bound.held, id)) <= limit.rank;
    int order = dt_text_compare(dt_join_text(bound.held, id), limit.view);
    return order == 0 ? !bound.is_strict : (order < 0) == !bound.flip;
}

static DT_ALWAYS_INLINE void dt_prefetch_held(dt_bound bound, dt_bound_kind kind, uint32_t id) {
    const char *values = bound.held.entries[(id >> DT_JOIN_SLOT_BITS) * bound.held.line_size].values;
    DT_PREFETCH(values + dt_join_slot(id) * (kind == DT_BOUND_VIEW ? sizeof(dt_text) : sizeof(uint64_t)));
}

/* The directory's entries of one of DT_JOIN_ORDER_ENTRIES, and that for an id. */
static inline dt_join_entry *dt_order_entries(const dt_join_table *table, int entry) {
    return table->directory + table->line_size - DT_JOIN_ORDER_ENTRIES + entry;
}

static inline dt_join_entry *dt_entry_for(dt_join_entry *entries, size_t line_size, uint32_t id) {
    return entries + (id >> DT_JOIN_SLOT_BITS) * line_size;
}

#endif
