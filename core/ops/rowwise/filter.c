/* filter.c: keeps some of the rows, by a condition or by chance, as a selection. */
/* Optimise: rows */
#include "base/hash.h"
#include "ops/rowwise/rowwise.h"

typedef struct filter filter;

/* Tests more of the batch, and adds the rows to keep to the list. */
typedef dt_status (*row_chooser)(filter *f, dt_fuel *fuel, uint32_t *rows);

struct filter {
    dt_operator op;
    row_chooser choose;
    const dt_schema *layout;
    const dt_expr *condition;
    bool counts_skips;
    double fraction;
    uint64_t seed, position;
    dt_batch *batch;
    dt_selecting selecting;
    uint32_t *kept_rows; /* Only for a batch that takes several slices. */
};

static dt_status choose_by_condition(filter *f, dt_fuel *fuel, uint32_t *rows) {
    return dt_expr_select_slice(f->condition, f->op.context, f->layout, f->batch, fuel, &f->selecting, rows);
}

static dt_status choose_by_chance(filter *f, dt_fuel *fuel, uint32_t *rows) {
    uint64_t start = dt_hash_start(f->seed);
    uint32_t count = 0, all = f->batch->row_count;
    for (uint32_t row = 0; row < all; row++) {
        uint64_t draw = dt_hash_finish(dt_hash_step(start, f->position++));
        rows[count] = row;
        count += (double)(int64_t)(draw >> 11) * 0x1p-53 < f->fraction;
    }
    f->selecting = (dt_selecting){.tested = all, .kept = count};
    dt_burn(fuel, UINT64_C(3) * all);
    return DT_OK;
}

/* YIELD while some rows are untested. Not inlined, so that its scratch is not on the stack while the input is pulled.
 */
static DT_NO_INLINE dt_poll narrow_batch(filter *f, dt_fuel *fuel) {
    uint32_t scratch[DT_MAX_BATCH_ROWS], *rows = f->kept_rows ? f->kept_rows : scratch, all = f->batch->row_count;
    if (f->choose(f, fuel, rows) != DT_OK) return DT_POLL_FAILED;
    uint32_t kept = f->selecting.kept;
    if (f->selecting.tested < all) {
        if (f->kept_rows) return DT_POLL_YIELD;
        if (!(f->kept_rows = dt_alloc(f->batch->memory, all * sizeof *rows))) return dt_poll_no_memory(f->op.context);
        memcpy(f->kept_rows, rows, kept * sizeof *rows);
        return DT_POLL_YIELD;
    }
    if (f->counts_skips) f->op.context->repairs.skipped_rows += all - kept;
    return kept == all || dt_batch_select(f->batch, rows, kept) ? DT_POLL_READY : dt_poll_no_memory(f->op.context);
}

static void filter_clear(dt_operator *op) {
    filter *f = (filter *)op;
    dt_batch_free(f->batch);
    dt_free(f->kept_rows);
    f->batch = NULL;
    f->kept_rows = NULL;
    f->selecting.tested = f->selecting.kept = 0;
}

static dt_poll filter_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    for (filter *f = (filter *)op; !*out; filter_clear(op)) {
        dt_poll poll = f->batch ? DT_POLL_READY : dt_pull(op->inputs[0], fuel, &f->batch);
        if (poll == DT_POLL_READY) poll = narrow_batch(f, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!f->batch->row_count) continue;
        *out = f->batch;
        f->batch = NULL;
    }
    return DT_POLL_READY;
}

static const dt_operator_class filter_methods = {.next = filter_next, .clear = filter_clear};

dt_operator *dt_filter_new(dt_context *context, const dt_schema *layout, const dt_expr *condition, bool counts_skips,
                           dt_operator *input) {
    filter *f = dt_operator_new(context, &filter_methods, sizeof *f, input, NULL);
    if (f)
        *f = (filter){f->op, choose_by_condition, .layout = layout, .condition = condition,
                      .counts_skips = counts_skips};
    return (dt_operator *)f;
}

dt_operator *dt_sample_new(dt_context *context, double fraction, uint64_t seed, dt_operator *input) {
    filter *f = dt_operator_new(context, &filter_methods, sizeof *f, input, NULL);
    if (f) *f = (filter){f->op, choose_by_chance, .fraction = fraction, .seed = seed};
    return (dt_operator *)f;
}
