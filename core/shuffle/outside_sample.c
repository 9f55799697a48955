/* outside_sample.c: the sample stands in for the producer's rows, and is dropped once it has set the bounds. */
/* Optimise: rows */
#include "shuffle/outside_sample.h"

#include "shuffle/range.h"
#include "shuffle/transport.h"

static dt_poll pass_after_sample(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    for (;;) {
        dt_batch *sampled;
        dt_poll poll = dt_pull(op->inputs[1], fuel, &sampled);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? dt_pull(op->inputs[0], fuel, out) : poll;
        dt_batch_free(sampled);
    }
}

dt_operator *dt_outside_sample_new(dt_exchange *exchange, dt_operator *input, dt_operator *sample) {
    static const dt_operator_class methods = {.next = pass_after_sample};
    dt_operator *held = dt_range_hold_new(exchange->range, 0, sample);
    if (held) return dt_operator_new(exchange->context, &methods, sizeof(dt_operator), input, held);
    dt_operator_free(input);
    return NULL;
}
