/* stopwatch.c: reads the clock around each pull. */
/* Optimise: rows */
#include "ops/rowwise/stopwatch.h"

typedef struct stopwatch {
    dt_operator op;
    dt_timing *timing;
    bool waiting;
    uint64_t stopped_ns;
} stopwatch;

static dt_poll stopwatch_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    stopwatch *watch = (stopwatch *)op;
    uint64_t started_ns = dt_now_ns(op->context);
    if (watch->waiting) watch->timing->waited_ns += started_ns - watch->stopped_ns;
    dt_poll poll = dt_pull(op->inputs[0], fuel, out);
    watch->stopped_ns = dt_now_ns(op->context);
    watch->waiting = poll == DT_POLL_WAIT_INPUT || poll == DT_POLL_WAIT_STORAGE;
    watch->timing->busy_ns += watch->stopped_ns - started_ns;
    if (poll == DT_POLL_READY) watch->timing->rows += (*out)->row_count;
    watch->timing->has_failed = poll == DT_POLL_FAILED;
    return poll;
}

dt_operator *dt_stopwatch_new(dt_context *context, dt_timing *timing, dt_operator *input) {
    static const dt_operator_class methods = {.next = stopwatch_next};
    stopwatch *watch = dt_operator_new(context, &methods, sizeof *watch, input, NULL);
    if (watch) watch->timing = timing;
    return (dt_operator *)watch;
}
