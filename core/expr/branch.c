/* branch.c: `and`, `or`, `case`, `coalesce` and the planner's try. Each operand is evaluated only for the rows that
 * reach it, so it neither costs nor fails on the others. */
/* Optimise: rows */
#include "expr/node.h"

/* Some of the rows being evaluated: where each is in the result, and where in the batch. */
typedef struct subset {
    uint32_t *slots, *rows;
    uint32_t count;
} subset;

typedef struct dt_branching {
    dt_evaluation *evaluation;
    dt_vector *result;
    const uint32_t *all_rows;
    uint32_t all_count;
    subset open;          /* The rows that have no result yet. */
    subset taken;         /* Those that last left `open`. */
    const dt_expr **next; /* Of a `case` that has paused: its next condition. */
    uint32_t lists[];
} branching;

static DT_NO_INLINE branching *begin(dt_evaluation *evaluation, dt_type type, const uint32_t *rows, uint32_t count) {
    branching *state = dt_alloc(evaluation->memory, sizeof *state + 4 * sizeof(uint32_t) * count);
    dt_vector *result = dt_vector_new(evaluation->memory, type, count);
    if (!state || !result) {
        dt_free(state);
        dt_vector_release(result);
        dt_evaluation_no_memory(evaluation);
        return NULL;
    }
    uint32_t *lists = state->lists;
    *state = (branching){evaluation,
                         result,
                         rows,
                         count,
                         .open = {lists, lists + count, count},
                         .taken = {lists + 2 * count, lists + 3 * count, 0}};
    for (uint32_t i = 0; i < count; i++) lists[i] = i;
    memcpy(state->open.rows, rows ? rows : lists, count * sizeof *lists);
    return state;
}

static dt_vector *end(branching *state) {
    dt_vector *result = state->result;
    if (state->evaluation->status != DT_OK) {
        dt_vector_release(result);
        result = NULL;
    }
    dt_free(state);
    return result;
}

/* NULL when there are no rows, or there was a failure. */
static dt_vector *evaluate_for(const branching *state, const dt_expr *expr, const subset *part) {
    if (!part->count || state->evaluation->status != DT_OK) return NULL;
    state->evaluation->work += 4 * (uint64_t)part->count;
    return dt_evaluate(state->evaluation, expr, part->count == state->all_count ? state->all_rows : part->rows,
                       part->count);
}

typedef enum criterion { IS_TRUE, IS_FALSE, IS_NOT_NULL } criterion;

static DT_ALWAYS_INLINE void take_by(branching *state, const dt_vector *values, criterion wanted) {
    subset open = state->open, taken = state->taken;
    uint32_t mask = dt_slot_mask(values), taken_count = 0;
    const uint64_t *words = values->words;
    for (uint32_t i = 0; i < open.count; i++) {
        uint32_t slot = open.slots[i], row = open.rows[i];
        taken.slots[taken_count] = open.slots[i - taken_count] = slot;
        taken.rows[taken_count] = open.rows[i - taken_count] = row;
        taken_count += wanted == IS_TRUE
                           ? (uint32_t)words[i & mask]
                           : dt_vector_has_value(values, i & mask) & (wanted == IS_NOT_NULL || !words[i & mask]);
    }
    state->open.count -= taken_count;
    state->taken.count = taken_count;
}

/* Moves from `open` to `taken` the rows whose value meets the criterion. */
static DT_NO_INLINE void take(branching *state, const dt_vector *values, criterion wanted) {
    switch (wanted) {
    case IS_TRUE: take_by(state, values, IS_TRUE); break;
    case IS_FALSE: take_by(state, values, IS_FALSE); break;
    case IS_NOT_NULL: take_by(state, values, IS_NOT_NULL); break;
    }
}

/* Copies the values of these rows into the result. Their NULLs stay open to a later value unless they are `final`. */
static DT_NO_INLINE void scatter(branching *state, const subset *part, const dt_vector *values, bool final) {
    dt_vector *result = state->result;
    uint32_t mask = dt_slot_mask(values);
    switch (dt_type_layout(result->type)) {
    case DT_LAYOUT_WORD: {
        uint64_t *to = result->words;
        const uint64_t *from = values->words;
        for (uint32_t i = 0; i < part->count; i++) to[part->slots[i]] = from[i & mask];
        break;
    }
    case DT_LAYOUT_VIEW: {
        dt_text text = {0};
        for (uint32_t i = 0; i < part->count; i++) {
            if (i == 0 || mask) { /* A long constant is copied once. */
                text = values->texts[i];
                if (!dt_text_is_inline(&text) && !(dt_vector_own_heap(result) && dt_heap_adopt(result->heap, &text))) {
                    dt_evaluation_no_memory(state->evaluation);
                    return;
                }
            }
            result->texts[part->slots[i]] = text;
        }
        break;
    }
    }
    for (uint32_t i = 0; final && values->validity && i < part->count; i++)
        if (!dt_vector_has_value(values, i & mask)) dt_vector_set_null(result, part->slots[i]);
}

static void settle(branching *state, const dt_expr *expr, const subset *part) {
    dt_vector *values = evaluate_for(state, expr, part);
    if (values) scatter(state, part, values, true);
    dt_vector_release(values);
}

/* Goes on from the values of the operand before `next`. */
static dt_vector *choose(branching *state, const dt_expr *expr, dt_vector *values, const dt_expr **next) {
    dt_evaluation *evaluation = state->evaluation;
    bool is_case = expr->kind == DT_EXPR_CASE;
    const dt_expr **last = expr->operands + expr->operand_count - 1;
    while (values) {
        if (!is_case) scatter(state, &state->open, values, false);
        take(state, values, is_case ? IS_TRUE : IS_NOT_NULL);
        dt_vector_release(values);
        if (is_case) settle(state, *next++, &state->taken);
        if (expr == evaluation->pausable && evaluation->work > DT_QUANTUM_FUEL && evaluation->status == DT_OK &&
            next < last) {
            state->next = next;
            evaluation->paused = state;
            return NULL;
        }
        values = next < last ? evaluate_for(state, *next++, &state->open) : NULL;
    }
    settle(state, *last, &state->open);
    return end(state);
}

dt_vector *dt_evaluate_choice(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows, uint32_t count) {
    dt_vector *values = dt_evaluate(evaluation, expr->operands[0], rows, count);
    if (!values || (expr->kind != DT_EXPR_CASE && !values->validity)) return values;
    branching *state = begin(evaluation, expr->type, rows, count);
    if (state) return choose(state, expr, values, expr->operands + 1);
    dt_vector_release(values);
    return NULL;
}

dt_vector *dt_resume_choice(dt_evaluation *evaluation, const dt_expr *expr, dt_branching *paused) {
    paused->evaluation = evaluation;
    return choose(paused, expr, evaluate_for(paused, *paused->next, &paused->open), paused->next + 1);
}

void dt_branching_free(dt_branching *paused) {
    if (paused) dt_vector_release(paused->result);
    dt_free(paused);
}

/* Where the right operand does not decide either, a NULL on the left makes the result NULL. */
static DT_NO_INLINE void inherit_unknown(branching *state, const dt_vector *left, uint64_t deciding) {
    uint32_t mask = dt_slot_mask(left);
    for (uint32_t i = 0; left->validity && i < state->open.count; i++) {
        uint32_t slot = state->open.slots[i];
        if (!dt_vector_has_value(left, slot & mask) && state->result->words[slot] != deciding)
            dt_vector_set_null(state->result, slot);
    }
}

dt_vector *dt_evaluate_logic(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows, uint32_t count) {
    dt_vector *left = dt_evaluate(evaluation, expr->operands[0], rows, count);
    branching *state = left ? begin(evaluation, DT_BOOL, rows, count) : NULL;
    if (state) {
        bool deciding = expr->kind == DT_EXPR_OR;
        scatter(state, &state->open, left, false);
        take(state, left, deciding ? IS_TRUE : IS_FALSE);
        settle(state, expr->operands[1], &state->open);
        inherit_unknown(state, left, deciding);
    }
    dt_vector_release(left);
    return state ? end(state) : NULL;
}

/* Takes back a failure that a row's values caused. */
static bool forgive(dt_evaluation *evaluation) {
    if (evaluation->status != DT_BAD_DATA && evaluation->status != DT_OVERFLOW) return false;
    evaluation->status = DT_OK;
    return true;
}

/* For rows of which some fail. A kernel stops at its first failure, so halving finds them. */
static void settle_halves(branching *state, const dt_expr *expr, subset part) {
    if (part.count == 1) settle(state, expr->operands[1], &part);
    uint32_t half = part.count / 2;
    for (uint32_t i = 0; i < 2 && half && state->evaluation->status == DT_OK; i++) {
        subset rows = {part.slots + i * half, part.rows + i * half, i ? part.count - half : half};
        settle(state, expr->operands[0], &rows);
        if (forgive(state->evaluation)) settle_halves(state, expr, rows);
    }
}

dt_vector *dt_evaluate_try(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows, uint32_t count) {
    dt_error *error = evaluation->error;
    evaluation->error = NULL;
    dt_vector *values = dt_evaluate(evaluation, expr->operands[0], rows, count);
    branching *state = !values && forgive(evaluation) ? begin(evaluation, expr->type, rows, count) : NULL;
    if (state) {
        settle_halves(state, expr, state->open);
        values = end(state);
    }
    evaluation->error = error;
    return evaluation->status == DT_NO_MEMORY ? dt_evaluation_no_memory(evaluation) : values;
}
