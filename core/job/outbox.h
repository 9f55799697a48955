/* outbox.h: the rows that wait for the host to poll them. */
#ifndef DT_JOB_OUTBOX_H
#define DT_JOB_OUTBOX_H

#include "sched/operator.h"

/* Start with {0}. */
typedef struct dt_outbox {
    dt_batch_list batches; /* Flat, and each with its schema. */
    bool was_used;
} dt_outbox;

/* Takes the batch. False when there is no memory. */
bool dt_outbox_put(dt_outbox *outbox, const dt_schema *schema, dt_batch *batch);
dt_operator *dt_outbox_sink_new(dt_context *context, dt_outbox *outbox, const dt_schema *schema, dt_operator *input);

#endif
