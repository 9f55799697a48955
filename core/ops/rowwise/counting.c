/* counting.c: the operators that go by a row's place in the stream: limit, ordinal, repeat and concat. */
/* Optimise: rows */
#include "ops/rowwise/rowwise.h"

typedef struct counter {
    dt_operator op;
    uint64_t count;
} counter;

static dt_operator *new_counter(dt_context *context, const dt_operator_class *methods, uint64_t count,
                                dt_operator *input) {
    counter *c = dt_operator_new(context, methods, sizeof *c, input, NULL);
    if (c) c->count = count;
    return (dt_operator *)c;
}

static dt_poll limit_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    uint64_t *left = &((counter *)op)->count;
    dt_poll poll = *left ? dt_pull(op->inputs[0], fuel, out) : DT_POLL_DONE;
    if (poll != DT_POLL_READY) return poll;
    (*out)->row_count = (uint32_t)DT_MIN((*out)->row_count, *left);
    *left -= (*out)->row_count;
    if (*left == 0) dt_operator_stop(op->inputs[0]);
    return DT_POLL_READY;
}

dt_operator *dt_limit_new(dt_context *context, uint64_t count, dt_operator *input) {
    static const dt_operator_class methods = {.next = limit_next};
    return new_counter(context, &methods, count, input);
}

static dt_batch *with_ordinals(dt_batch *batch, uint64_t first) {
    uint32_t last = batch->column_count;
    dt_batch *wider = dt_batch_flatten(batch) ? dt_batch_new(batch->memory, last + 1, batch->row_count) : NULL;
    if (!wider) return NULL;
    wider->partition = batch->partition;
    wider->columns[last] = dt_vector_new(batch->memory, DT_INT64, batch->row_count);
    if (!wider->columns[last]) {
        dt_batch_free(wider);
        return NULL;
    }
    for (uint32_t row = 0; row < batch->row_count; row++) wider->columns[last]->words[row] = first + row;
    for (uint32_t i = 0; i < last; i++) wider->columns[i] = dt_vector_retain(batch->columns[i]);
    return wider;
}

static dt_poll ordinal_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    uint64_t *next = &((counter *)op)->count;
    dt_batch *batch;
    dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
    if (poll != DT_POLL_READY) return poll;
    *out = with_ordinals(batch, *next);
    *next += batch->row_count;
    dt_burn(fuel, batch->row_count * (batch->column_count + UINT64_C(1)));
    dt_batch_free(batch);
    return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
}

dt_operator *dt_ordinal_new(dt_context *context, int64_t first, dt_operator *input) {
    static const dt_operator_class methods = {.next = ordinal_next};
    return new_counter(context, &methods, (uint64_t)first, input);
}

typedef struct repeater {
    dt_operator op;
    dt_batch *batch;
    uint32_t row;
    int64_t given; /* Of that row. */
} repeater;

/* Lists the next copies to give. Long text counts each time, since whoever keeps the rows copies it. */
static uint32_t list_repeats(repeater *r, uint32_t *rows) {
    const dt_batch *batch = r->batch;
    const int64_t *times = batch->columns[batch->column_count - 1]->ints;
    size_t bytes = 0;
    uint32_t count = 0;
    while (r->row < batch->row_count && count < r->op.context->batch_rows && bytes < r->op.context->batch_bytes) {
        if (r->given >= times[r->row]) {
            r->row++;
            r->given = 0;
            continue;
        }
        rows[count++] = r->row;
        r->given++;
        for (uint32_t i = 0; i < batch->column_count; i++) {
            bytes += 8 + (batch->columns[i]->heap ? batch->columns[i]->texts[r->row].size : 0);
        }
    }
    return count;
}

/* DONE when the batch has no more copies to give. */
static DT_NO_INLINE dt_poll give_repeats(repeater *r, dt_fuel *fuel, dt_batch **out) {
    uint32_t rows[DT_MAX_BATCH_ROWS];
    uint32_t count = list_repeats(r, rows);
    dt_burn(fuel, (count + r->batch->row_count) * UINT64_C(2) * r->batch->column_count);
    if (count == 0) return DT_POLL_DONE;
    *out = dt_batch_share(r->batch, NULL, r->batch->column_count - 1);
    if (*out && dt_batch_select(*out, rows, count)) return DT_POLL_READY;
    dt_batch_free(*out);
    *out = NULL;
    return dt_poll_no_memory(r->op.context);
}

static void repeater_clear(dt_operator *op) {
    repeater *r = (repeater *)op;
    dt_batch_free(r->batch);
    *r = (repeater){.op = r->op};
}

static dt_poll repeater_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    repeater *r = (repeater *)op;
    for (;;) {
        dt_poll poll = r->batch ? give_repeats(r, fuel, out) : DT_POLL_DONE;
        if (poll != DT_POLL_DONE) return poll;
        repeater_clear(op);
        poll = dt_pull(op->inputs[0], fuel, &r->batch);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_batch_flatten(r->batch)) return dt_poll_no_memory(op->context);
    }
}

dt_operator *dt_repeat_new(dt_context *context, dt_operator *input) {
    static const dt_operator_class methods = {.next = repeater_next, .clear = repeater_clear};
    return dt_operator_new(context, &methods, sizeof(repeater), input, NULL);
}

static dt_poll concat_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    dt_poll poll = dt_pull(op->inputs[0], fuel, out);
    return poll == DT_POLL_DONE ? dt_pull(op->inputs[1], fuel, out) : poll;
}

dt_operator *dt_concat_new(dt_context *context, dt_operator *first, dt_operator *second) {
    static const dt_operator_class methods = {.next = concat_next};
    return dt_operator_new(context, &methods, sizeof(dt_operator), first, second);
}
