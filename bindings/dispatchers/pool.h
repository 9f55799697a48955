/* pool.h: worker processes, and the calls that they run.
 *
 * Driver and worker take turns: one request for one call, then one reply. Between turns a worker is free for any of
 * its calls or a new one, so a call that waits for rows or for room holds nobody up, and no number of calls can
 * deadlock a pool of any size. A call stays with the worker that started it. */
#ifndef DT_DISPATCHERS_POOL_H
#define DT_DISPATCHERS_POOL_H

#include "dispatchers/child.h"
#include "dispatchers/message.h"

enum {
    DT_MOST_WORKERS = 256,
    DT_FUNCTION_SLOTS = 16, /* The functions that a worker keeps. */
    DT_HELD_RESULTS = 4     /* The batches by which a call may run ahead of its job. */
};

typedef struct dt_pool_call {
    struct dt_pool_call *next;
    dt_function_call given; /* Its strings are gone once the call is abandoned. */
    uint64_t fingerprint;   /* Of its payload. Never 0. */
    enum {
        DT_CALL_QUEUED,
        DT_CALL_DUE, /* For its next turn. */
        DT_CALL_IN_TURN,
        DT_CALL_WANTS_ROWS,
        DT_CALL_FINISHED,
        DT_CALL_FAILED
    } state;
    struct dt_worker *worker; /* The one that holds its state. */
    dt_batch *rows;           /* For its next request. The first are kept, to try again with. */
    dt_batch *results[DT_HELD_RESULTS];
    uint32_t result_count, failed_attempts;
    int32_t wanted_input;
    bool is_committed; /* It has given results or taken rows that it cannot be given again. */
    bool is_abandoned; /* Its job has ended it, and only its worker remains to be told. */
    dt_error error;
} dt_pool_call;

typedef struct dt_worker {
    enum {
        DT_WORKER_ABSENT,
        DT_WORKER_IDLE,
        DT_WORKER_SENDING,
        DT_WORKER_RECEIVING,
        DT_WORKER_DYING,  /* Its pipe has closed, and its exit status should follow. */
        DT_WORKER_KILLED, /* It remains to be reaped. */
    } state;
    dt_child child;
    dt_transfer transfer;
    dt_pool_call *call; /* Whose turn it is. NULL for a message that gets no reply. */
    uint32_t held_count;
    double deadline_ms;
    uint64_t functions[DT_FUNCTION_SLOTS]; /* By fingerprint. */
    uint32_t next_slot;
} dt_worker;

typedef struct dt_pool {
    char *command; /* NULL for a worker that was handed over, which cannot be replaced. */
    double timeout_ms;
    dt_pool_call *calls; /* Oldest first. */
    bool has_news;       /* Something has changed since the last wait, so a poll is worth repeating. */
    uint32_t next_worker, worker_count;
    dt_worker workers[];
} dt_pool;

/* Does a bounded share of what can be done now. */
void dt_pool_advance(dt_pool *pool);
void dt_pool_wait(dt_pool *pool, uint32_t timeout_us);
/* Frees the call, now or once its worker is done with it. */
void dt_pool_abandon(dt_pool *pool, dt_pool_call *call);
void dt_pool_free(dt_pool *pool);

#endif
