/* choices.c: the aggregates that keep some of their values: extremes, the first or last, and a sketch. */
/* Optimise: rows */
#include "ops/aggregate/function.h"

/* Makes one column of a row's state its group's. */
static DT_ALWAYS_INLINE bool keep(const dt_state_merge *merge, uint32_t column, uint32_t row) {
    const dt_vector *values = merge->states[column];
    const dt_cell *cell = &merge->cells[column];
    uint64_t *group = merge->groups[row];
    dt_cell_set_null(cell, group, !dt_vector_has_value(values, row));
    switch (dt_type_layout(values->type)) {
    case DT_LAYOUT_VIEW: return dt_group_set_text(merge->table, group + cell->word, &values->texts[row]);
    case DT_LAYOUT_WORD: break;
    }
    group[cell->word] = values->words[row];
    return true;
}

/* ---- Extremes ---- */

/* The values order `as` DT_INT64, DT_FLOAT64 or DT_TEXT. Of equal values, the one that is kept stays. */
static DT_ALWAYS_INLINE bool beats(const dt_vector *values, uint32_t row, const uint64_t *kept, dt_type as,
                                   bool greatest) {
    if (as == DT_TEXT) {
        dt_text kept_text = dt_text_from_words(kept);
        int order = dt_text_compare(&values->texts[row], &kept_text);
        return greatest ? order > 0 : order < 0;
    }
    uint64_t flip = greatest ? 0 : UINT64_MAX;
    return (dt_word_rank(as, values->words[row]) ^ flip) > (dt_word_rank(as, *kept) ^ flip);
}

/* Keeps the state whose column `by` is the extreme, and with it any column before that one. */
static DT_ALWAYS_INLINE bool keep_extremes(const dt_state_merge *merge, uint32_t by, dt_type as, bool greatest) {
    const dt_vector values = *merge->states[by];
    const dt_cell cell = merge->cells[by];
    uint64_t *const *groups = merge->groups;
    for (uint32_t row = 0, count = merge->count; row < count; row++) {
        uint64_t *group = groups[row];
        if (!dt_vector_has_value(&values, row)) continue;
        if (!dt_cell_is_null(&cell, group) && !beats(&values, row, group + cell.word, as, greatest)) continue;
        if (!keep(merge, by, row) || (by > 0 && !keep(merge, 0, row))) return false;
    }
    return true;
}

static bool merge_extremes(const dt_state_merge *merge, uint32_t by, bool greatest) {
    dt_type type = merge->states[by]->type;
    switch (dt_type_layout(type)) {
    case DT_LAYOUT_VIEW: return keep_extremes(merge, by, DT_TEXT, greatest);
    case DT_LAYOUT_WORD: break;
    }
    if (type == DT_FLOAT64) return keep_extremes(merge, by, DT_FLOAT64, greatest);
    return keep_extremes(merge, by, DT_INT64, greatest);
}

static bool merge_min(const dt_state_merge *merge) { return merge_extremes(merge, 0, false); }
static bool merge_max(const dt_state_merge *merge) { return merge_extremes(merge, 0, true); }
static bool merge_arg_min(const dt_state_merge *merge) { return merge_extremes(merge, 1, false); }
static bool merge_arg_max(const dt_state_merge *merge) { return merge_extremes(merge, 1, true); }

const dt_accumulator dt_min_accumulator = {.columns = {DT_STATE_ARGUMENT}, .merge = merge_min, .ignores_repeats = true};
const dt_accumulator dt_max_accumulator = {.columns = {DT_STATE_ARGUMENT}, .merge = merge_max, .ignores_repeats = true};
const dt_accumulator dt_arg_min_accumulator = {.columns = {DT_STATE_ARGUMENT, DT_STATE_SECOND_ARGUMENT},
                                               .merge = merge_arg_min,
                                               .needs_order = true,
                                               .ignores_repeats = true};
const dt_accumulator dt_arg_max_accumulator = {.columns = {DT_STATE_ARGUMENT, DT_STATE_SECOND_ARGUMENT},
                                               .merge = merge_arg_max,
                                               .needs_order = true,
                                               .ignores_repeats = true};

/* A group has one result at most, so any extreme keeps it. */
const dt_accumulator dt_quantile_accumulator = {
    .columns = {DT_STATE_RESULT}, .merge = merge_max, .runs = DT_RUNS_QUANTILE};
const dt_accumulator dt_discrete_quantile_accumulator = {
    .columns = {DT_STATE_RESULT}, .merge = merge_max, .runs = DT_RUNS_QUANTILE, .is_discrete = true};
const dt_accumulator dt_text_accumulator = {
    .columns = {DT_STATE_RESULT}, .merge = merge_max, .runs = DT_RUNS_TEXT, .needs_order = true};
const dt_accumulator dt_list_accumulator = {
    .columns = {DT_STATE_RESULT}, .merge = merge_max, .runs = DT_RUNS_LIST, .counts_nulls = true, .needs_order = true};

/* ---- First and last ---- */

enum { VALUE, HAS_ROW };

static bool merge_ends(const dt_state_merge *merge, bool last) {
    const dt_vector *has_rows = merge->states[HAS_ROW];
    uint32_t word = merge->cells[HAS_ROW].word;
    for (uint32_t row = 0; row < merge->count; row++) {
        uint64_t *has_row = &merge->groups[row][word];
        if ((*has_row && !last) || !has_rows->words[has_rows->form == DT_FORM_CONSTANT ? 0 : row]) continue;
        *has_row = 1;
        if (!keep(merge, VALUE, row)) return false;
    }
    return true;
}

static bool merge_first(const dt_state_merge *merge) { return merge_ends(merge, false); }
static bool merge_last(const dt_state_merge *merge) { return merge_ends(merge, true); }

const dt_accumulator dt_first_accumulator = {.columns = {DT_STATE_ARGUMENT, DT_STATE_ONE},
                                             .merge = merge_first,
                                             .counts_nulls = true,
                                             .needs_order = true,
                                             .ignores_repeats = true};
const dt_accumulator dt_last_accumulator = {
    .columns = {DT_STATE_ARGUMENT, DT_STATE_ONE}, .merge = merge_last, .counts_nulls = true, .needs_order = true};
const dt_accumulator dt_any_accumulator = {
    .columns = {DT_STATE_ARGUMENT, DT_STATE_ONE}, .merge = merge_first, .needs_order = true, .ignores_repeats = true};
const dt_accumulator dt_mode_accumulator = {
    .columns = {DT_STATE_ARGUMENT, DT_STATE_ONE}, .merge = merge_first, .needs_order = true, .counts_repeats = true};

/* ---- First and last by a key ---- */

enum { KEY = HAS_ROW + 1 };

static bool sorts_before_kept(const dt_state_merge *merge, uint32_t row) {
    const dt_vector *keys = merge->states[KEY];
    const dt_cell *cell = &merge->cells[KEY];
    bool has_key = dt_vector_has_value(keys, row);
    if (has_key == dt_cell_is_null(cell, merge->groups[row])) return has_key != merge->call->nulls_first;
    return beats(keys, row, merge->groups[row] + cell->word, dt_type_is_view(keys->type) ? DT_TEXT : keys->type,
                 merge->call->descending);
}

static bool merge_ends_by(const dt_state_merge *merge, bool last, bool skips_nulls) {
    const dt_vector *has_rows = merge->states[HAS_ROW];
    for (uint32_t row = 0; row < merge->count; row++) {
        uint64_t *has_row = &merge->groups[row][merge->cells[HAS_ROW].word];
        if (!has_rows->words[has_rows->form == DT_FORM_CONSTANT ? 0 : row]) continue;
        if (skips_nulls && !dt_vector_has_value(merge->states[VALUE], row)) continue;
        if (*has_row && sorts_before_kept(merge, row) == last) continue;
        *has_row = 1;
        if (!keep(merge, VALUE, row) || !keep(merge, KEY, row)) return false;
    }
    return true;
}

static bool merge_first_by(const dt_state_merge *merge) { return merge_ends_by(merge, false, false); }
static bool merge_last_by(const dt_state_merge *merge) { return merge_ends_by(merge, true, false); }
static bool merge_any_by(const dt_state_merge *merge) { return merge_ends_by(merge, false, true); }

#define BY_KEY                                                                                                         \
    .columns = {DT_STATE_ARGUMENT, DT_STATE_ONE, DT_STATE_SECOND_ARGUMENT}, .counts_nulls = true, .needs_order = true

const dt_accumulator dt_first_by_accumulator = {BY_KEY, .merge = merge_first_by};
const dt_accumulator dt_last_by_accumulator = {BY_KEY, .merge = merge_last_by};
const dt_accumulator dt_any_by_accumulator = {BY_KEY, .merge = merge_any_by};

/* ---- Approximate distinct counts ----
 * A sketch is the least hashes of a group's values, ascending. While it has room its size is the exact count; after
 * that, how low its greatest hash lies tells the count to about 3%. It is the same in any order of merging, and a
 * small group's is small. */

#define SKETCH_HASHES 1024

typedef struct sketch {
    const char *hashes;
    uint32_t count;
} sketch;

static sketch sketch_in(const dt_text *text) { return (sketch){dt_text_data(text), text->size / sizeof(uint64_t)}; }
static uint64_t hash_at(sketch from, uint32_t index) { return dt_load64(from.hashes + index * sizeof(uint64_t)); }

static uint32_t count_hashes_below(sketch in, uint64_t hash) {
    uint32_t first = 0, count = in.count;
    for (; count > 1; count -= count / 2) first += hash_at(in, first + count / 2 - 1) < hash ? count / 2 : 0;
    return first + (count == 1 && hash_at(in, first) < hash);
}

/* Whether a sketch of one hash, as a row has, leaves the kept one as it is. */
static bool adds_nothing(sketch kept, uint64_t hash) {
    if (kept.count == SKETCH_HASHES && hash >= hash_at(kept, SKETCH_HASHES - 1)) return true;
    uint32_t place = count_hashes_below(kept, hash);
    return place < kept.count && hash_at(kept, place) == hash;
}

/* Appends as many of the first `count` hashes as fit, and drops them from `from`. */
static uint32_t move_hashes(uint64_t *united, uint32_t size, sketch *from, uint32_t count) {
    uint32_t fitting = DT_MIN(count, SKETCH_HASHES - size);
    memcpy(united + size, from->hashes, fitting * sizeof *united);
    from->hashes += count * sizeof *united;
    from->count -= count;
    return size + fitting;
}

static uint32_t unite(sketch kept, sketch added, uint64_t *united) {
    uint32_t size = 0;
    while (added.count > 0 && size < SKETCH_HASHES) {
        uint64_t hash = hash_at(added, 0);
        size = move_hashes(united, size, &kept, count_hashes_below(kept, hash));
        if (kept.count > 0 && hash_at(kept, 0) == hash) move_hashes(united, size, &kept, 1);
        size = move_hashes(united, size, &added, 1);
    }
    return move_hashes(united, size, &kept, kept.count);
}

static bool merge_sketches(const dt_state_merge *merge) {
    uint64_t united[SKETCH_HASHES];
    for (uint32_t row = 0; row < merge->count; row++) {
        uint64_t *group = merge->groups[row], *state = group + merge->cells[0].word;
        dt_text kept_text = dt_text_from_words(state);
        sketch kept = sketch_in(&kept_text), added = sketch_in(&merge->states[0]->texts[row]);
        if (added.count == 0 || (added.count == 1 && adds_nothing(kept, hash_at(added, 0)))) continue;
        dt_text text = dt_text_view((const char *)united, unite(kept, added, united) * sizeof *united);
        if (!dt_group_set_text(merge->table, state, &text)) return false;
        dt_cell_set_null(&merge->cells[0], group, false);
        dt_burn(merge->fuel, 30 * added.count + text.size / 8);
    }
    return true;
}

const dt_accumulator dt_sketch_accumulator = {
    .columns = {DT_STATE_SKETCH}, .merge = merge_sketches, .is_sketch = true, .ignores_repeats = true};

dt_status dt_finish_sketch(dt_vector *const *states, uint32_t row, dt_vector *result) {
    sketch kept = sketch_in(&states[0]->texts[row]);
    result->ints[row] = kept.count;
    if (kept.count < SKETCH_HASHES) return DT_OK;
    double covered = DT_MAX((double)hash_at(kept, SKETCH_HASHES - 1) * 0x1p-64, 0x1p-52);
    result->ints[row] = (int64_t)DT_MAX((SKETCH_HASHES - 1) / covered, SKETCH_HASHES);
    return DT_OK;
}
