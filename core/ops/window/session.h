/* session.h: the sessions of sorted rows, in bounded memory however long one is. */
#ifndef DT_OPS_WINDOW_SESSION_H
#define DT_OPS_WINDOW_SESSION_H

#include "column/keys.h"
#include "sched/operator.h"

/* Outlives the operator. */
typedef struct dt_session_spec {
    const dt_sort_key *keys; /* That the input is sorted by. The last is the time. */
    uint32_t key_count;
    uint64_t gap; /* The longest pause within a session, in the time's own unit. */
} dt_session_spec;

/* Gives the rows of its input, in order, with the first and the last time of their sessions. Those are NULL for a row
 * that has no time. */
dt_operator *dt_session_new(dt_context *context, const dt_session_spec *spec, dt_operator *input);

#endif
