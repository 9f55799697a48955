/* stopwatch.h: measures the operators below it, for the status. What it reads never decides what runs. */
#ifndef DT_OPS_ROWWISE_STOPWATCH_H
#define DT_OPS_ROWWISE_STOPWATCH_H

#include "sched/operator.h"

typedef struct dt_timing {
    uint64_t rows;
    uint64_t busy_ns;
    uint64_t waited_ns; /* From each wait to the next pull. */
    bool has_failed;
} dt_timing;

/* Adds to `timing`, which several stopwatches may share. */
dt_operator *dt_stopwatch_new(dt_context *context, dt_timing *timing, dt_operator *input);

#endif
