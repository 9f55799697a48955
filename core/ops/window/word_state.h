/* word_state.h: the states of counts, sums, means and extremes of words, as values that stay in registers.
 * Joining two gives the same bits as their accumulator's kernel does, so a fold may use either for any row. */
#ifndef DT_OPS_WINDOW_WORD_STATE_H
#define DT_OPS_WINDOW_WORD_STATE_H

#include "ops/aggregate/states.h"

typedef enum dt_word_fold { DT_FOLDS_OTHER, DT_FOLDS_INTEGERS, DT_FOLDS_FLOATS, DT_FOLDS_EXTREMES } dt_word_fold;

/* The columns of a mean. The other states lack the last one or two, which are then zero. */
typedef struct dt_word_state {
    uint64_t value, lost, terms;
    bool has_value;
} dt_word_state;

/* Those columns in a batch. One that is constant has a mask of zero. */
typedef struct dt_word_columns {
    dt_vector *first; /* NULL where no state is NULL. */
    uint64_t *values, *lost, *terms;
    uint32_t value_mask, lost_mask, terms_mask;
} dt_word_columns;

static inline dt_word_fold dt_word_fold_of(const dt_state_layout *layout) {
    const dt_accumulator *accumulator = layout->calls->function->accumulator;
    dt_type type = layout->schema.fields[0].type;
    if (dt_type_is_view(type)) return DT_FOLDS_OTHER;
    if (accumulator == &dt_min_accumulator || accumulator == &dt_max_accumulator) return DT_FOLDS_EXTREMES;
    bool adds = accumulator == &dt_sum_accumulator || accumulator == &dt_mean_accumulator ||
                accumulator == &dt_count_accumulator || accumulator == &dt_count_if_accumulator;
    return !adds ? DT_FOLDS_OTHER : type == DT_FLOAT64 ? DT_FOLDS_FLOATS : DT_FOLDS_INTEGERS;
}

/* Plain states have no terms, and none is NULL. */
static inline bool dt_word_states_are_plain(const dt_batch *states) {
    return states->column_count <= 2 && !states->columns[0]->validity;
}

static DT_ALWAYS_INLINE dt_word_columns dt_word_columns_of(const dt_batch *states, bool is_plain) {
    dt_vector *const *columns = states->columns;
    dt_word_columns found = {
        .first = is_plain ? NULL : columns[0], .values = columns[0]->words, .value_mask = dt_slot_mask(columns[0])};
    if (states->column_count > 1) {
        found.lost = columns[1]->words;
        found.lost_mask = dt_slot_mask(columns[1]);
    }
    if (!is_plain && states->column_count > 2) {
        found.terms = columns[2]->words;
        found.terms_mask = dt_slot_mask(columns[2]);
    }
    return found;
}

static DT_ALWAYS_INLINE dt_word_state dt_word_state_at(dt_word_fold kind, const dt_word_columns *from, uint32_t row) {
    bool has_value = !from->first || dt_vector_has_value(from->first, row);
    if (kind == DT_FOLDS_EXTREMES) return (dt_word_state){from->values[row], 0, 0, has_value};
    return (dt_word_state){from->values[row & from->value_mask], from->lost ? from->lost[row & from->lost_mask] : 0,
                           from->terms ? from->terms[row & from->terms_mask] : 0, has_value};
}

static DT_ALWAYS_INLINE void dt_set_has_value(dt_vector *vector, uint32_t slot, bool has_value) {
    if (has_value == dt_vector_has_value(vector, slot)) return;
    dt_vector_own_validity(vector)[slot / 64] ^= UINT64_C(1) << (slot % 64);
}

/* The columns are flat. */
static DT_ALWAYS_INLINE void dt_word_state_put(dt_word_fold kind, const dt_word_columns *to, uint32_t row,
                                               dt_word_state state) {
    to->values[row] = state.value;
    if (kind != DT_FOLDS_EXTREMES && to->lost) to->lost[row] = state.lost;
    if (kind != DT_FOLDS_EXTREMES && to->terms) to->terms[row] = state.terms;
    if (to->first) dt_set_has_value(to->first, row, state.has_value);
}

/* How extremes are chosen: by the rank of their type, with its bits flipped for the least. */
typedef struct dt_word_order {
    dt_type type;
    uint64_t flip;
} dt_word_order;

/* The state of the rows of `a` and then those of `b`. */
static DT_ALWAYS_INLINE dt_word_state dt_word_states_join(dt_word_fold kind, dt_word_order order, dt_word_state a,
                                                          dt_word_state b) {
    if (kind == DT_FOLDS_EXTREMES) {
        bool beats =
            (dt_word_rank(order.type, b.value) ^ order.flip) > (dt_word_rank(order.type, a.value) ^ order.flip);
        if (DT_UNLIKELY(!a.has_value || !b.has_value)) beats = b.has_value;
        a.value = beats ? b.value : a.value;
    } else if (kind == DT_FOLDS_FLOATS) {
        uint64_t sum[] = {a.value, a.lost};
        dt_add_to_float_total(sum, dt_float_from_bits(b.value));
        a.value = sum[0];
        a.lost = dt_float_bits(dt_float_from_bits(sum[1]) + dt_float_from_bits(b.lost));
    } else {
        uint64_t sum[] = {a.value, a.lost + b.lost};
        dt_add_to_int_total(sum, (int64_t)b.value);
        a.value = sum[0];
        a.lost = sum[1];
    }
    a.terms += b.terms;
    a.has_value |= b.has_value;
    return a;
}

#endif
