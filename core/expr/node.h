/* node.h: a bound expression from the inside, for this folder alone.
 * Operands may be shared, as `x` is in `x between a and b`; a shared one is evaluated once for each use. */
#ifndef DT_EXPR_NODE_H
#define DT_EXPR_NODE_H

#include "expr/expr.h"

typedef enum dt_expr_kind {
    DT_EXPR_CONSTANT,
    DT_EXPR_COLUMN,
    DT_EXPR_CALL,
    /* These evaluate an operand only for the rows that the ones before it left undecided. */
    DT_EXPR_AND,
    DT_EXPR_OR,
    DT_EXPR_CASE, /* Each condition and its value, then the value for all other rows. */
    DT_EXPR_COALESCE,
    DT_EXPR_TRY /* The first operand, or the second for the rows where the first fails. */
} dt_expr_kind;

typedef struct dt_function dt_function;

/* A node takes only the bytes that its kind uses, since one expression may have a hundred thousand. */
struct dt_expr {
    uint8_t kind; /* A dt_expr_kind. */
    bool can_fail : 1, uses_partition : 1;
    uint16_t depth;
    uint32_t size; /* In nodes, a shared one counted for each use. */
    union {
        uint32_t hash;
        uint32_t column_id; /* Which is a column's hash. */
    };
    uint32_t operand_count;
    dt_type type;
    dt_slice label;          /* A column's name; for all else the text that it came from, if any. */
    dt_inference *inference; /* Of the column whose values it passes on, if any. */
    union {
        dt_value value;
        struct {
            const dt_function *function;
            const void *prepared; /* Whatever the function worked out from its constant operands. */
            const dt_expr **operands;
        };
    };
};

/* For changing the operands of a call or a branch: a copy, and then its hash, size and flags from those. */
dt_expr *dt_expr_copy_call(dt_arena *arena, const dt_expr *expr);
void dt_expr_sum_up(dt_expr *expr);

static inline bool dt_expr_is_null(const dt_expr *expr) {
    return expr->kind == DT_EXPR_CONSTANT && expr->value.is_null;
}

static inline bool dt_expr_is_text_constant(const dt_expr *expr) {
    return expr->kind == DT_EXPR_CONSTANT && expr->type == DT_TEXT;
}

/* ---- Evaluation ---- */

typedef struct dt_evaluation {
    dt_memory *memory;
    dt_error *error;
    dt_status status;
    dt_context *context; /* These three are NULL while constants are folded. */
    const dt_schema *layout;
    const dt_batch *batch;
    uint64_t work; /* In fuel. */
    /* If it can take fewer rows, it ends with DT_AGAIN beyond this, at the next call or row. */
    uint64_t most_work;
    bool can_take_fewer_rows;
    uint64_t coming_work; /* That of the call which it is about to make. */
    /* The root, which may pause between its arms if it is a `case`. It then gives NULL, and sets `paused`. */
    const dt_expr *pausable;
    dt_branching *paused;
} dt_evaluation;

static inline bool dt_is_overworked(const dt_evaluation *evaluation) {
    return evaluation->can_take_fewer_rows && evaluation->work + evaluation->coming_work > evaluation->most_work;
}

/* The values for `count` rows of the batch, more than none: those in `rows`, or the first if that is NULL. The vector
 * is constant, or flat with a slot for each. NULL after a failure, which is then in the evaluation. */
dt_vector *dt_evaluate(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows, uint32_t count);
/* The same for `and` and `or`, for `case` and `coalesce`, and for a try. */
dt_vector *dt_evaluate_logic(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows, uint32_t count);
dt_vector *dt_evaluate_choice(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows, uint32_t count);
dt_vector *dt_evaluate_try(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows, uint32_t count);
dt_vector *dt_resume_choice(dt_evaluation *evaluation, const dt_expr *expr, dt_branching *paused);
/* Applies a call's function to its evaluated operands. */
dt_vector *dt_evaluate_function(dt_evaluation *evaluation, const dt_expr *expr, dt_vector *const *operands,
                                uint32_t count);
/* Returns NULL. */
dt_vector *dt_evaluation_no_memory(dt_evaluation *evaluation);

#endif
