/* scheduler.h: runs the tasks of one job, a quantum at a time.
 *
 * The order of events depends on fuel alone, so it is the same however the host slices its steps. To keep it so, a
 * task that waits for the outside (host, pipe, storage) is tried again only when nothing else can run, oldest first.
 * (Among outsize rows, it may instead hold up the others.) Every other wait is ended by the task that causes it to end.
 * So when nothing can run and nobody waits for the outside, that is a deadlock, known exactly. */
#ifndef DT_SCHED_SCHEDULER_H
#define DT_SCHED_SCHEDULER_H

#include "sched/operator.h"

typedef struct dt_scheduler dt_scheduler;
typedef struct dt_task dt_task;

/* Belongs to whoever adds it, and outlives the scheduler's use of it. Start with {0}. */
struct dt_task {
    dt_scheduler *scheduler;
    dt_operator *root; /* A sink. Freed when it is done. */
    dt_poll state;     /* Its last answer; DT_POLL_YIELD while it can run. */
    uint32_t track;    /* In the trace. */
    bool runs_next;    /* Set before a pause, by work that holds more memory than each task could at once. */
    uint64_t waiting_since_step;
    uint64_t rows_in;
    dt_task *next_in_job, *next_in_queue;
};

/* Ends a WAIT_INPUT or WAIT_OUTPUT. Does nothing to a task in another state, or to NULL. */
void dt_task_wake(dt_task *task);

/* False when the outsize rows that it may hold would leave no room for those of other tasks. It should then go on, and
 * let its output spill. */
bool dt_task_may_wait_for_output(const dt_task *task);

typedef struct dt_task_queue {
    dt_task *first, *last;
} dt_task_queue;

/* Start with {.context = context}. */
struct dt_scheduler {
    dt_context *context;
    dt_task *tasks, *last_task;
    dt_task_queue runnable, outside;
    uint32_t live_count;
    bool is_inner; /* It runs inside a task of another, and leaves spilling to that one. */
    uint64_t step;
    bool is_idling; /* The last quantum only found that a task still waits for the outside, and no other can run. */
};

void dt_scheduler_add(dt_scheduler *scheduler, dt_task *task, dt_operator *root);
/* Says that the host has had its turn, so those that wait for the outside are worth another try. */
void dt_scheduler_begin_step(dt_scheduler *scheduler);
/* Runs one quantum, and leaves in `context->task` the task that ran, if any. Answers YIELD while there is more to do,
 * DONE when every task is, FAILED, or the wait that only the outside can end. */
dt_poll dt_scheduler_run(dt_scheduler *scheduler);
/* Whether a task is in that state. */
bool dt_scheduler_has(const dt_scheduler *scheduler, dt_poll state);
/* Frees the operators of one more task. False once none is left, and the scheduler is as new. */
bool dt_scheduler_drop_task(dt_scheduler *scheduler);

#endif
