/* project.c: computes the columns of a batch from those of another. A column that is only named is not copied. */
/* Optimise: rows */
#include "ops/rowwise/rowwise.h"

typedef struct projector {
    dt_operator op;
    const dt_schema *layout;
    const dt_expr *const *exprs;
    uint32_t count;
    bool computes;
    dt_batch *whole; /* As it came. It goes in slices when its rows grow much longer. */
    uint32_t sliced, slice_rows;
    dt_batch *input, *output; /* One slice. It pauses between columns. */
    uint32_t done;
    uint32_t positions[]; /* In the input, or DT_NO_COLUMN for a column that is computed. */
} projector;

static dt_poll compute_column(projector *p, dt_fuel *fuel) {
    dt_context *context = p->op.context;
    dt_vector **column = &p->output->columns[p->done];
    uint32_t position = p->positions[p->done];
    if (position != DT_NO_COLUMN) {
        *column = dt_vector_pick(p->input->columns[position], p->input->selection, p->input->row_count);
        dt_burn(fuel, 20 + (p->input->selection ? p->input->row_count / 2 : 0));
        return *column ? DT_POLL_READY : dt_poll_no_memory(context);
    }
    dt_status status = dt_expr_evaluate(p->exprs[p->done], context, p->layout, p->input, fuel, column);
    if (status == DT_AGAIN) p->slice_rows = DT_MAX(p->input->row_count / 2, 1);
    return status == DT_OK ? DT_POLL_READY : status == DT_AGAIN ? DT_POLL_DONE : DT_POLL_FAILED;
}

static void drop_slice(projector *p) {
    dt_batch_free(p->input);
    dt_batch_free(p->output);
    p->input = p->output = NULL;
}

static bool start_slice(projector *p) {
    uint32_t count = DT_MIN(p->slice_rows, p->whole->row_count - p->sliced);
    p->input = dt_batch_share(p->whole, NULL, p->whole->column_count);
    p->output = dt_batch_new(p->whole->memory, p->count, count);
    p->done = 0;
    if (p->output) p->output->partition = p->whole->partition;
    return p->output && p->input && dt_batch_slice(p->input, p->sliced, count);
}

static dt_poll compute_slice(projector *p, dt_fuel *fuel, dt_batch **out) {
    if (!p->input && !start_slice(p)) return dt_poll_no_memory(p->op.context);
    for (; p->done < p->count; p->done++) {
        dt_poll poll = dt_fuel_remains(fuel) ? compute_column(p, fuel) : DT_POLL_YIELD;
        if (poll == DT_POLL_DONE) drop_slice(p); /* It was too long. */
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? DT_POLL_YIELD : poll;
    }
    *out = p->output;
    p->output = NULL;
    p->sliced += (*out)->row_count;
    drop_slice(p);
    return DT_POLL_READY;
}

static dt_poll projector_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    projector *p = (projector *)op;
    if (!p->whole) {
        dt_poll poll = dt_pull(op->inputs[0], fuel, &p->whole);
        if (poll != DT_POLL_READY) return poll;
        p->sliced = 0;
        p->slice_rows = DT_MIN(2 * p->slice_rows, DT_MAX_BATCH_ROWS);
    }
    if (p->computes) {
        dt_poll poll = compute_slice(p, fuel, out);
        if (poll != DT_POLL_READY || p->sliced < p->whole->row_count) return poll;
    } else {
        *out = dt_batch_share(p->whole, p->positions, p->count);
    }
    dt_batch_free(p->whole);
    p->whole = NULL;
    return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
}

static void projector_clear(dt_operator *op) {
    projector *p = (projector *)op;
    drop_slice(p);
    dt_batch_free(p->whole);
}

dt_operator *dt_project_new(dt_context *context, const dt_schema *layout, const dt_expr *const *exprs, uint32_t count,
                            dt_operator *input) {
    static const dt_operator_class methods = {.next = projector_next, .clear = projector_clear};
    projector *p = dt_operator_new(context, &methods, sizeof *p + count * sizeof *p->positions, input, NULL);
    if (!p) return NULL;
    p->layout = layout;
    p->exprs = exprs;
    p->count = count;
    p->slice_rows = DT_MAX_BATCH_ROWS;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = dt_expr_column_id(exprs[i]);
        p->positions[i] = id == DT_NO_COLUMN ? DT_NO_COLUMN : dt_schema_find_id(layout, id);
        p->computes |= id == DT_NO_COLUMN;
    }
    return &p->op;
}
