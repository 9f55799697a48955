/* operator.c: the driver between operators, which bounds a quantum however long their chain is. */
/* Optimise: rows */
#include "sched/operator.h"

#include "sched/scheduler.h"

enum { PULL_FUEL = 100 };

void *dt_operator_new(dt_context *context, const dt_operator_class *methods, size_t size, dt_operator *input,
                      dt_operator *second_input) {
    dt_operator *op = dt_alloc_zeroed(context->memory, size);
    if (!op) {
        dt_operator_free(input);
        dt_operator_free(second_input);
        return NULL;
    }
    *op = (dt_operator){.methods = methods, .context = context, .inputs = {input, second_input}};
    return op;
}

dt_poll dt_pull(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    *out = op->parked;
    op->parked = NULL;
    if (*out) return DT_POLL_READY;
    if (op->ended) return DT_POLL_DONE;
    if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;

    dt_poll poll = op->methods->next(op, fuel, out);
    if (poll == DT_POLL_DONE) dt_operator_stop(op);
    if (poll != DT_POLL_READY) return poll;

    assert(*out && (*out)->row_count > 0 && (*out)->row_count <= DT_MAX_BATCH_ROWS);
    dt_context *context = op->context;
    if (op->methods->starts_stage && context->task) context->task->rows_in += (*out)->row_count;
    dt_burn(fuel, PULL_FUEL);
    if (dt_fuel_remains(fuel) && !dt_spillables_can_help(context->spillables, 0)) return DT_POLL_READY;
    op->parked = *out;
    *out = NULL;
    return DT_POLL_YIELD;
}

void dt_operator_stop(dt_operator *op) {
    if (!op || op->ended) return;
    op->ended = true;
    dt_batch_free(op->parked);
    op->parked = NULL;
    if (op->methods->clear) op->methods->clear(op);
    dt_operator_stop(op->inputs[0]);
    dt_operator_stop(op->inputs[1]);
}

void dt_operator_free(dt_operator *op) {
    if (!op) return;
    dt_operator_stop(op);
    dt_operator_free(op->inputs[0]);
    dt_operator_free(op->inputs[1]);
    dt_free(op);
}
