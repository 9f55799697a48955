/* project.c: computes the columns of a batch from those of another. A column that is only named is not copied. */
#include "ops/rowwise.h"

typedef struct projector {
    dt_operator op;
    const dt_schema *layout;
    const dt_expr *const *exprs;
    uint32_t count;
    bool computes;
    dt_batch *input, *output; /* It pauses between columns. */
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
    return status == DT_OK ? DT_POLL_READY : DT_POLL_FAILED;
}

static dt_poll projector_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    projector *p = (projector *)op;
    if (!p->input) {
        dt_poll poll = dt_pull(op->inputs[0], fuel, &p->input);
        if (poll != DT_POLL_READY) return poll;
        p->output = p->computes ? dt_batch_new(op->context->memory, p->count, p->input->row_count)
                                : dt_batch_share(p->input, p->positions, p->count);
        if (!p->output) return dt_poll_no_memory(op->context);
        p->output->partition = p->input->partition;
        p->done = p->computes ? 0 : p->count;
    }
    for (; p->done < p->count; p->done++) {
        dt_poll poll = dt_fuel_remains(fuel) ? compute_column(p, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
    }
    dt_batch_free(p->input);
    *out = p->output;
    p->input = p->output = NULL;
    return DT_POLL_READY;
}

static void projector_clear(dt_operator *op) {
    projector *p = (projector *)op;
    dt_batch_free(p->input);
    dt_batch_free(p->output);
}

dt_operator *dt_project_new(dt_context *context, const dt_schema *layout, const dt_expr *const *exprs, uint32_t count,
                            dt_operator *input) {
    static const dt_operator_class methods = {.next = projector_next, .clear = projector_clear};
    projector *p = dt_operator_new(context, &methods, sizeof *p + count * sizeof *p->positions, input, NULL);
    if (!p) return NULL;
    p->layout = layout;
    p->exprs = exprs;
    p->count = count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = dt_expr_column_id(exprs[i]);
        p->positions[i] = id == DT_NO_COLUMN ? DT_NO_COLUMN : dt_schema_find_id(layout, id);
        p->computes |= id == DT_NO_COLUMN;
    }
    return &p->op;
}
