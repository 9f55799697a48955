/* poll.h: how resumable work is bounded, and what it answers. */
#ifndef DT_SCHED_POLL_H
#define DT_SCHED_POLL_H

#include "base/compiler.h"

/* Whoever gets an answer that it has no use for returns it to its own caller at once, and is called again later.
 * Being called again too early is always harmless. */
typedef enum dt_poll {
    DT_POLL_READY,            /* Here is what was asked for: a batch, or a finished piece of work. */
    DT_POLL_DONE,             /* There are no more batches. */
    DT_POLL_YIELD,            /* The fuel is spent. */
    DT_POLL_WAIT_INPUT,       /* Until a producer wakes the task. */
    DT_POLL_WAIT_OUTPUT,      /* Until a consumer wakes the task. */
    DT_POLL_WAIT_MEMORY,      /* After dt_reserve said no: until something has spilled. */
    DT_POLL_WAIT_STORAGE,     /* Storage answered DT_AGAIN. */
    DT_POLL_WAIT_PIPE,        /* So did a stream, which has nothing to read for who knows how long. */
    DT_POLL_WAIT_HOST_INPUT,  /* For a request's answer or an inlet's rows. */
    DT_POLL_WAIT_HOST_OUTPUT, /* For the host to poll. */
    DT_POLL_WAIT_CALL,        /* For a user's function, which unlike input is sure to come. */
    DT_POLL_FAILED            /* The context's error says why. Only freeing may follow. */
} dt_poll;

/* Whether the answer says that an input has nothing for who knows how long. */
static inline bool dt_poll_is_dry(dt_poll poll) {
    return poll == DT_POLL_WAIT_PIPE || poll == DT_POLL_WAIT_HOST_INPUT || poll == DT_POLL_WAIT_INPUT;
}

/* Work is measured by estimate, never by the clock, so that the order of events repeats. A unit is about a
 * nanosecond: burn what the work would take on a bad day, cache and page misses included. Between two looks at the
 * fuel, do at most about 200 microseconds of work. */
typedef struct dt_fuel {
    int64_t left;
} dt_fuel;

#define DT_QUANTUM_FUEL 100000

static inline void dt_burn(dt_fuel *fuel, uint64_t units) { fuel->left -= (int64_t)units; }
static inline bool dt_fuel_remains(const dt_fuel *fuel) { return fuel->left > 0; }

#endif
