/* outbox.c: the sink for a host that polls.
 * It waits after a fixed amount, and until the outbox is empty, so when the host polls does not change what runs. */
#include "job/outbox.h"

enum { BATCHES_BETWEEN_WAITS = 4 };

typedef struct outbox_sink {
    dt_operator op;
    dt_outbox *outbox;
    const dt_schema *schema;
    size_t bytes; /* Since it last waited. */
    bool is_waiting;
} outbox_sink;

bool dt_outbox_put(dt_outbox *outbox, const dt_schema *schema, dt_batch *batch) {
    dt_free(batch->schema);
    batch->schema = dt_batch_flatten(batch) ? dt_schema_clone(batch->memory, schema) : NULL;
    if (!batch->schema) {
        dt_batch_free(batch);
        return false;
    }
    dt_batch_list_push(&outbox->batches, batch);
    outbox->was_used = true;
    return true;
}

static dt_poll outbox_sink_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    outbox_sink *sink = (outbox_sink *)op;
    if (sink->is_waiting && sink->outbox->batches.first) return DT_POLL_WAIT_HOST_OUTPUT;
    sink->is_waiting = false;
    while (sink->bytes < BATCHES_BETWEEN_WAITS * op->context->batch_bytes) {
        dt_batch *batch;
        dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
        if (poll != DT_POLL_READY) return poll;
        dt_burn(fuel, (batch->row_count + UINT64_C(50)) * batch->column_count);
        if (!dt_outbox_put(sink->outbox, sink->schema, batch)) return dt_poll_no_memory(op->context);
        sink->bytes += batch->listed_bytes;
    }
    sink->bytes = 0;
    sink->is_waiting = true;
    return DT_POLL_WAIT_HOST_OUTPUT;
}

dt_operator *dt_outbox_sink_new(dt_context *context, dt_outbox *outbox, const dt_schema *schema, dt_operator *input) {
    static const dt_operator_class methods = {.next = outbox_sink_next};
    outbox_sink *sink = dt_operator_new(context, &methods, sizeof *sink, input, NULL);
    if (sink) *sink = (outbox_sink){sink->op, outbox, .schema = schema};
    return (dt_operator *)sink;
}
