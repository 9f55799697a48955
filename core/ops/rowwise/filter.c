/* filter.c: keeps some of the rows, by a condition or by chance, as a selection. */
/* Optimise: rows */
#include "base/hash.h"
#include "ops/rowwise/rowwise.h"

typedef struct filter filter;

/* Lists the rows to keep. */
typedef dt_status (*row_chooser)(filter *f, const dt_batch *batch, dt_fuel *fuel, uint32_t *rows, uint32_t *count);

struct filter {
    dt_operator op;
    row_chooser choose;
    const dt_schema *layout;
    const dt_expr *condition;
    double fraction;
    uint64_t seed, position;
};

static dt_status choose_by_condition(filter *f, const dt_batch *batch, dt_fuel *fuel, uint32_t *rows, uint32_t *count) {
    return dt_expr_select(f->condition, f->op.context, f->layout, batch, fuel, rows, count);
}

static dt_status choose_by_chance(filter *f, const dt_batch *batch, dt_fuel *fuel, uint32_t *rows, uint32_t *count) {
    uint64_t start = dt_hash_start(f->seed);
    *count = 0;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        uint64_t draw = dt_hash_finish(dt_hash_step(start, f->position++));
        rows[*count] = row;
        *count += (double)(int64_t)(draw >> 11) * 0x1p-53 < f->fraction;
    }
    dt_burn(fuel, UINT64_C(3) * batch->row_count);
    return DT_OK;
}

/* Not inlined, so that its scratch is not on the stack while the input is pulled. */
static DT_NO_INLINE dt_status narrow_batch(filter *f, dt_batch *batch, dt_fuel *fuel) {
    uint32_t rows[DT_MAX_BATCH_ROWS];
    uint32_t count;
    dt_status status = f->choose(f, batch, fuel, rows, &count);
    if (status != DT_OK || count == batch->row_count || dt_batch_select(batch, rows, count)) return status;
    return dt_fail_memory(batch->memory, f->op.context->error);
}

static dt_poll filter_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    for (;;) {
        dt_batch *batch;
        dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
        if (poll != DT_POLL_READY) return poll;
        dt_status status = narrow_batch((filter *)op, batch, fuel);
        if (status == DT_OK && batch->row_count) {
            *out = batch;
            return DT_POLL_READY;
        }
        dt_batch_free(batch);
        if (status != DT_OK) return DT_POLL_FAILED;
    }
}

static const dt_operator_class filter_methods = {.next = filter_next};

dt_operator *dt_filter_new(dt_context *context, const dt_schema *layout, const dt_expr *condition, dt_operator *input) {
    filter *f = dt_operator_new(context, &filter_methods, sizeof *f, input, NULL);
    if (f) *f = (filter){f->op, choose_by_condition, .layout = layout, .condition = condition};
    return (dt_operator *)f;
}

dt_operator *dt_sample_new(dt_context *context, double fraction, uint64_t seed, dt_operator *input) {
    filter *f = dt_operator_new(context, &filter_methods, sizeof *f, input, NULL);
    if (f) *f = (filter){f->op, choose_by_chance, .fraction = fraction, .seed = seed};
    return (dt_operator *)f;
}
