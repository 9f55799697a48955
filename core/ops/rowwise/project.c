/* project.c: computes the columns of a batch from those of another. A column that is only named is not copied. */
/* Optimise: rows */
#include "ops/rowwise/rowwise.h"

/* The computed columns of a slice may take as much as so many batches. */
enum { MOST_BATCHES = 8 };

typedef struct projector {
    dt_operator op;
    const dt_project_spec *spec;
    dt_batch *whole; /* As it came. It goes in slices when its rows grow much longer, or take much work. */
    dt_pace pace;
    uint32_t sliced, slice_rows, most_rows;
    /* One slice, with room for the computed columns. Its selection is not theirs, so it has none if they are read. */
    dt_batch *slice;
    uint32_t done; /* It pauses between columns, and within a long `case`. */
    dt_branching *paused;
} projector;

static uint32_t input_count(const dt_project_spec *spec) { return spec->layout.count - spec->expr_count; }

static bool start_slice(projector *p, dt_fuel *fuel) {
    const dt_batch *whole = p->whole;
    uint32_t count = dt_pace_take(&p->pace, DT_MIN(p->slice_rows, whole->row_count - p->sliced));
    dt_batch *rows = dt_batch_share(whole, NULL, whole->column_count);
    bool has_rows = rows && dt_batch_slice(rows, p->sliced, count) && (!p->spec->is_chained || dt_batch_flatten(rows));
    p->slice = has_rows ? dt_batch_new(whole->memory, p->spec->layout.count, count) : NULL;
    p->done = 0;
    if (p->slice) {
        p->slice->partition = whole->partition;
        p->slice->selection = rows->selection;
        rows->selection = NULL;
        for (uint32_t i = 0; i < input_count(p->spec); i++) p->slice->columns[i] = dt_vector_retain(rows->columns[i]);
    }
    dt_batch_free(rows);
    dt_burn(fuel, (uint64_t)whole->column_count * (20 + (p->spec->is_chained ? count : 0)));
    return p->slice != NULL;
}

static void drop_slice(projector *p) {
    dt_batch_free(p->slice);
    p->slice = NULL;
}

static dt_batch *pick_output(const projector *p, dt_fuel *fuel) {
    const dt_project_spec *spec = p->spec;
    const dt_batch *slice = p->slice;
    dt_batch *output = dt_batch_new(slice->memory, spec->output_count, slice->row_count);
    if (output) output->partition = slice->partition;
    for (uint32_t i = 0; output && i < spec->output_count; i++) {
        const uint32_t *rows = spec->output[i] < input_count(spec) ? slice->selection : NULL;
        dt_burn(fuel, 20 + (rows ? slice->row_count / 2 : 0));
        if ((output->columns[i] = dt_vector_pick(slice->columns[spec->output[i]], rows, slice->row_count))) continue;
        dt_batch_free(output);
        output = NULL;
    }
    return output;
}

static dt_poll compute_slice(projector *p, dt_fuel *fuel, dt_batch **out) {
    const dt_project_spec *spec = p->spec;
    if (!p->slice && !start_slice(p, fuel)) return dt_poll_no_memory(p->op.context);
    for (; p->done < spec->expr_count; p->done++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_vector **column = &p->slice->columns[input_count(spec) + p->done];
        dt_status status = dt_expr_evaluate(spec->exprs[p->done], p->op.context, &spec->layout, p->slice, fuel,
                                            &p->pace, &p->paused, column);
        if (p->paused) return DT_POLL_YIELD;
        if (status == DT_OK) continue;
        if (status != DT_AGAIN) return DT_POLL_FAILED;
        p->slice_rows = DT_MAX(p->slice->row_count / 2, 1);
        drop_slice(p);
        return DT_POLL_YIELD;
    }
    *out = pick_output(p, fuel);
    p->sliced += p->slice->row_count;
    drop_slice(p);
    return *out ? DT_POLL_READY : dt_poll_no_memory(p->op.context);
}

static dt_poll projector_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    projector *p = (projector *)op;
    if (!p->whole) {
        dt_poll poll = dt_pull(op->inputs[0], fuel, &p->whole);
        if (poll != DT_POLL_READY) return poll;
        p->sliced = 0;
        p->slice_rows = DT_MIN(2 * p->slice_rows, p->most_rows);
    }
    if (p->spec->expr_count) {
        dt_poll poll = compute_slice(p, fuel, out);
        if (poll != DT_POLL_READY || p->sliced < p->whole->row_count) return poll;
    } else {
        *out = dt_batch_share(p->whole, p->spec->output, p->spec->output_count);
    }
    dt_batch_free(p->whole);
    p->whole = NULL;
    return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
}

static void projector_clear(dt_operator *op) {
    projector *p = (projector *)op;
    dt_branching_free(p->paused);
    drop_slice(p);
    dt_batch_free(p->whole);
}

dt_operator *dt_project_new(dt_context *context, const dt_project_spec *spec, dt_operator *input) {
    static const dt_operator_class methods = {.next = projector_next, .clear = projector_clear};
    projector *p = dt_operator_new(context, &methods, sizeof *p, input, NULL);
    if (!p) return NULL;
    size_t width = sizeof(dt_text) * spec->expr_count + 1;
    p->spec = spec;
    p->slice_rows = p->most_rows =
        (uint32_t)dt_clamp(MOST_BATCHES * context->batch_bytes / width, 1, DT_MAX_BATCH_ROWS);
    return &p->op;
}
