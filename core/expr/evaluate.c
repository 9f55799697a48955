/* evaluate.c: walks a bound expression over some rows of a batch.
 * Each node gives a dense vector, so kernels never see a selection: only a column gathers. What needs a large frame
 * stays out of line, because dt_evaluate recurses. */
/* Optimise: rows */
#include "expr/function.h"

#define NODE_WORK 100

/* What the rows of one slice may cost. Each node adds a little, since fewer rows would not make it cheaper. */
enum { MOST_SLICE_WORK = 5 * DT_QUANTUM_FUEL, NODE_ALLOWANCE = 4 * NODE_WORK };

dt_vector *dt_evaluation_no_memory(dt_evaluation *evaluation) {
    evaluation->status = dt_fail_memory(evaluation->memory, evaluation->error);
    return NULL;
}

static DT_NO_INLINE dt_vector *evaluate_constant(dt_evaluation *evaluation, const dt_value *value) {
    dt_vector *vector = dt_vector_new_constant(evaluation->memory, value->type);
    if (vector && dt_vector_set_value(vector, 0, value)) return vector;
    dt_vector_release(vector);
    return dt_evaluation_no_memory(evaluation);
}

static DT_NO_INLINE dt_vector *evaluate_column(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows,
                                               uint32_t count) {
    const dt_batch *batch = evaluation->batch;
    if (!batch) {
        evaluation->status = dt_fail(evaluation->error, DT_BAD_EXPRESSION,
                                     "a constant is needed in place of the column %s", dt_quote(expr->label).text);
        return NULL;
    }
    uint32_t position = dt_schema_find_id(evaluation->layout, expr->column_id);
    assert(position != DT_NO_COLUMN);
    dt_vector *column = batch->columns[position];
    if (column->form == DT_FORM_CONSTANT) return dt_vector_retain(column);

    uint32_t selected[DT_MAX_BATCH_ROWS];
    if (batch->selection && rows) {
        for (uint32_t i = 0; i < count; i++) selected[i] = batch->selection[rows[i]];
        rows = selected;
    } else if (batch->selection) {
        rows = batch->selection;
    }
    if (rows || column->form != DT_FORM_FLAT) evaluation->work += 2 * (uint64_t)count;
    dt_vector *values = dt_vector_gather(column, rows, count);
    return values ? values : dt_evaluation_no_memory(evaluation);
}

static DT_ALWAYS_INLINE dt_vector *evaluate_call(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows,
                                                 uint32_t count, dt_vector **operands) {
    uint32_t ready = 0;
    while (ready < expr->operand_count &&
           (operands[ready] = dt_evaluate(evaluation, expr->operands[ready], rows, count)))
        ready++;
    dt_vector *result = ready == expr->operand_count ? dt_evaluate_function(evaluation, expr, operands, count) : NULL;
    while (ready) dt_vector_release(operands[--ready]);
    return result;
}

/* All of its operands are held at once, so the more it has, the fewer rows it takes. */
static DT_NO_INLINE dt_vector *evaluate_wide_call(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows,
                                                  uint32_t count) {
    if (count > 1 && (uint64_t)count * expr->operand_count * sizeof(uint32_t) > evaluation->context->batch_bytes) {
        evaluation->status = DT_AGAIN;
        return NULL;
    }
    dt_vector **operands = dt_alloc(evaluation->memory, expr->operand_count * sizeof *operands);
    dt_vector *result =
        operands ? evaluate_call(evaluation, expr, rows, count, operands) : dt_evaluation_no_memory(evaluation);
    dt_free(operands);
    return result;
}

dt_vector *dt_evaluate(dt_evaluation *evaluation, const dt_expr *expr, const uint32_t *rows, uint32_t count) {
    evaluation->work += NODE_WORK;
    evaluation->most_work += NODE_ALLOWANCE;
    switch ((dt_expr_kind)expr->kind) {
    case DT_EXPR_CONSTANT: return evaluate_constant(evaluation, &expr->value);
    case DT_EXPR_COLUMN: return evaluate_column(evaluation, expr, rows, count);
    case DT_EXPR_AND:
    case DT_EXPR_OR: return dt_evaluate_logic(evaluation, expr, rows, count);
    case DT_EXPR_CASE:
    case DT_EXPR_COALESCE: return dt_evaluate_choice(evaluation, expr, rows, count);
    case DT_EXPR_TRY: return dt_evaluate_try(evaluation, expr, rows, count);
    case DT_EXPR_CALL: break;
    }
    if (expr->operand_count > DT_MAX_OPERANDS) return evaluate_wide_call(evaluation, expr, rows, count);
    return evaluate_call(evaluation, expr, rows, count, (dt_vector *[DT_MAX_OPERANDS]){0});
}

/* Keeps those of the `count` listed rows for which the condition is true, and returns how many. The list is ascending,
 * so while it is as long as the batch it need not be read. */
static uint32_t narrow(dt_evaluation *evaluation, const dt_expr *condition, uint32_t *rows, uint32_t count) {
    for (; count && condition->kind == DT_EXPR_AND; condition = condition->operands[1])
        count = narrow(evaluation, condition->operands[0], rows, count);
    if (!count) return 0;
    dt_vector *truth = dt_evaluate(evaluation, condition, count == evaluation->batch->row_count ? NULL : rows, count);
    if (evaluation->status == DT_AGAIN && !dt_is_overworked(evaluation)) {
        uint32_t half = count / 2;
        evaluation->status = DT_OK;
        uint32_t first = narrow(evaluation, condition, rows, half);
        uint32_t second = evaluation->status == DT_OK ? narrow(evaluation, condition, rows + half, count - half) : 0;
        memmove(rows + first, rows + half, second * sizeof *rows);
        return evaluation->status == DT_OK ? first + second : 0; /* So that the next term does not take it back. */
    }
    if (!truth) return 0;
    const uint64_t *holds = truth->words; /* A NULL's slot is zero, as false is. */
    size_t kept = 0;
    if (truth->form == DT_FORM_CONSTANT) {
        kept = holds[0] ? count : 0;
    } else {
        for (uint32_t i = 0; i < count; i++) {
            rows[kept] = rows[i];
            kept += (size_t)holds[i];
        }
    }
    evaluation->work += count;
    dt_vector_release(truth);
    return (uint32_t)kept;
}

static dt_evaluation evaluation_of(dt_context *context, const dt_schema *layout, const dt_batch *batch) {
    return (dt_evaluation){
        .memory = context->memory, .error = context->error, .context = context, .layout = layout, .batch = batch};
}

/* ---- Slices ---- */

uint32_t dt_pace_take(dt_pace *pace, uint32_t available) {
    if (!pace->rows) pace->rows = DT_MAX_BATCH_ROWS;
    if (pace->taken == pace->rows && !pace->was_heavy) pace->rows = DT_MIN(2 * pace->rows, DT_MAX_BATCH_ROWS);
    pace->was_heavy = false;
    return pace->taken = DT_MIN(pace->rows, available);
}

static void limit_work(dt_evaluation *evaluation, uint32_t count) {
    evaluation->most_work = MOST_SLICE_WORK;
    evaluation->can_take_fewer_rows = count > 1;
}

/* After too much work, aims at half of the limit. */
static void adjust_pace(dt_pace *pace, const dt_evaluation *evaluation, uint32_t count) {
    uint64_t work = evaluation->work + evaluation->coming_work, most = evaluation->most_work;
    pace->was_heavy |= 5 * work > 2 * most;
    if (evaluation->status == DT_AGAIN && dt_is_overworked(evaluation))
        pace->rows = (uint32_t)DT_MAX((count * most + work) / (2 * work), 1);
}

dt_status dt_expr_evaluate(const dt_expr *expr, dt_context *context, const dt_schema *layout, const dt_batch *batch,
                           dt_fuel *fuel, dt_pace *pace, dt_branching **paused, dt_vector **out) {
    dt_evaluation evaluation = evaluation_of(context, layout, batch);
    evaluation.pausable = paused ? expr : NULL;
    if (pace) limit_work(&evaluation, batch->row_count);
    *out = paused && *paused  ? dt_resume_choice(&evaluation, expr, *paused)
           : batch->row_count ? dt_evaluate(&evaluation, expr, NULL, batch->row_count)
                              : evaluate_constant(&evaluation, &(dt_value){.type = expr->type, .is_null = true});
    if (paused) *paused = evaluation.paused;
    if (pace) adjust_pace(pace, &evaluation, batch->row_count);
    dt_burn(fuel, evaluation.work);
    return evaluation.status;
}

static dt_status select_among(dt_evaluation *evaluation, const dt_expr *condition, uint32_t first, dt_fuel *fuel,
                              uint32_t *rows, uint32_t *count) {
    for (uint32_t i = 0, all = *count; i < all; i++) rows[i] = first + i;
    *count = narrow(evaluation, condition, rows, *count);
    dt_burn(fuel, evaluation->work);
    return evaluation->status;
}

dt_status dt_expr_select(const dt_expr *condition, dt_context *context, const dt_schema *layout, const dt_batch *batch,
                         dt_fuel *fuel, uint32_t *rows, uint32_t *count) {
    dt_evaluation evaluation = evaluation_of(context, layout, batch);
    *count = batch->row_count;
    return select_among(&evaluation, condition, 0, fuel, rows, count);
}

dt_status dt_expr_select_slice(const dt_expr *condition, dt_context *context, const dt_schema *layout,
                               const dt_batch *batch, dt_fuel *fuel, dt_selecting *selecting, uint32_t *rows) {
    dt_evaluation evaluation = evaluation_of(context, layout, batch);
    uint32_t count = dt_pace_take(&selecting->pace, batch->row_count - selecting->tested), kept = count;
    limit_work(&evaluation, count);
    dt_status status = select_among(&evaluation, condition, selecting->tested, fuel, rows + selecting->kept, &kept);
    adjust_pace(&selecting->pace, &evaluation, count);
    if (status != DT_OK) return status == DT_AGAIN ? DT_OK : status;
    selecting->tested += count;
    selecting->kept += kept;
    return DT_OK;
}

dt_status dt_expr_constant(const dt_expr *expr, dt_context *context, dt_vector **out) {
    dt_evaluation evaluation = evaluation_of(context, NULL, NULL);
    *out = dt_evaluate(&evaluation, expr, NULL, 1);
    return evaluation.status;
}
