/* scheduler.c: the run queue, and what happens when it is empty. */
#include "sched/scheduler.h"

#include "sched/trace.h"

enum { IDLE_FUEL = 500 };

static void trace_pause(const dt_task *task, dt_poll state) {
    dt_trace *trace = task->scheduler->context->trace;
    if (trace) dt_trace_pause(trace, task->track, state);
}

static void enqueue(dt_task_queue *queue, dt_task *task) {
    task->next_in_queue = NULL;
    *(queue->last ? &queue->last->next_in_queue : &queue->first) = task;
    queue->last = task;
}

static void enqueue_first(dt_task_queue *queue, dt_task *task) {
    task->next_in_queue = queue->first;
    queue->first = task;
    if (!queue->last) queue->last = task;
}

static dt_task *dequeue(dt_task_queue *queue) {
    dt_task *task = queue->first;
    queue->first = task->next_in_queue;
    if (!queue->first) queue->last = NULL;
    return task;
}

/* Whether there would be no room for each task to be in the middle of an outsize row. They then go depth first: one
 * runs until it must wait for another, and the one that it woke runs next. */
static bool is_crowded(const dt_scheduler *scheduler) {
    const dt_context *context = scheduler->context;
    return (uint64_t)context->widest_row * scheduler->live_count > dt_memory_limit(context->memory) / 8;
}

static void make_runnable(dt_task *task) {
    task->state = DT_POLL_YIELD;
    (task->runs_next || is_crowded(task->scheduler) ? enqueue_first : enqueue)(&task->scheduler->runnable, task);
}

void dt_task_wake(dt_task *task) {
    if (task && task->root && (task->state == DT_POLL_WAIT_INPUT || task->state == DT_POLL_WAIT_OUTPUT)) {
        trace_pause(task, DT_POLL_YIELD);
        make_runnable(task);
    }
}

bool dt_task_may_wait_for_output(const dt_task *task) {
    return !task || !is_crowded(task->scheduler) || !dt_memory_is_tight(task->scheduler->context->memory, 0);
}

void dt_scheduler_add(dt_scheduler *scheduler, dt_task *task, dt_operator *root) {
    *task = (dt_task){.scheduler = scheduler, .root = root};
    *(scheduler->last_task ? &scheduler->last_task->next_in_job : &scheduler->tasks) = task;
    scheduler->last_task = task;
    scheduler->live_count++;
    task->state = DT_POLL_YIELD;
    enqueue(&scheduler->runnable, task);
}

void dt_scheduler_begin_step(dt_scheduler *scheduler) { scheduler->step++; }

static void free_operators(dt_task *task) {
    dt_operator *root = task->root;
    task->root = NULL;
    dt_operator_free(root);
}

/* These waits end whatever the other tasks do. */
static bool keeps_turn(const dt_task *task) {
    dt_poll wait = task->state;
    return (wait == DT_POLL_WAIT_STORAGE || wait == DT_POLL_WAIT_HOST_OUTPUT || wait == DT_POLL_WAIT_CALL) &&
           (task->runs_next || is_crowded(task->scheduler));
}

static bool can_run(const dt_scheduler *scheduler) {
    return scheduler->runnable.first && !(scheduler->outside.first && keeps_turn(scheduler->outside.first));
}

static dt_poll resume_task(dt_scheduler *scheduler, dt_task *task, dt_fuel *fuel) {
    dt_batch *none;
    scheduler->context->task = task;
    task->state = DT_POLL_YIELD;
    task->runs_next = false;
    if (scheduler->context->trace) dt_trace_run(scheduler->context->trace, task->track);
    dt_poll poll = dt_pull(task->root, fuel, &none);
    if (poll != DT_POLL_YIELD) trace_pause(task, poll);
    assert(poll != DT_POLL_READY);
    task->state = poll;
    switch (poll) {
    case DT_POLL_READY:
    case DT_POLL_YIELD: make_runnable(task); break;
    /* It goes first, so that no other task takes the room that is made for it. */
    case DT_POLL_WAIT_MEMORY: enqueue_first(&scheduler->runnable, task); break;
    case DT_POLL_WAIT_INPUT:
    case DT_POLL_WAIT_OUTPUT: break;
    case DT_POLL_WAIT_STORAGE:
    case DT_POLL_WAIT_PIPE:
    case DT_POLL_WAIT_HOST_INPUT:
    case DT_POLL_WAIT_HOST_OUTPUT:
    case DT_POLL_WAIT_CALL:
        task->waiting_since_step = scheduler->step;
        (keeps_turn(task) ? enqueue_first : enqueue)(&scheduler->outside, task);
        scheduler->is_idling = !can_run(scheduler) && DT_QUANTUM_FUEL - fuel->left < IDLE_FUEL;
        break;
    case DT_POLL_DONE:
        free_operators(task);
        scheduler->live_count--;
        break;
    case DT_POLL_FAILED: return DT_POLL_FAILED;
    }
    return DT_POLL_YIELD;
}

/* Every task moves its part-filled batches on, but one full queue that gives way is enough to end a deadlock. */
static bool unstall_tasks(dt_scheduler *scheduler, dt_stall stall) {
    for (dt_task *task = scheduler->tasks; task; task = task->next_in_job) {
        if (!task->root || !task->root->methods->unstall) continue;
        if (task->root->methods->unstall(task->root, stall) && stall == DT_STALL_DEADLOCK) break;
    }
    return scheduler->runnable.first != NULL;
}

static bool is_starved(const dt_scheduler *scheduler) {
    for (const dt_task *task = scheduler->outside.first; task; task = task->next_in_queue) {
        if (task->state == DT_POLL_WAIT_HOST_INPUT || task->state == DT_POLL_WAIT_PIPE) return true;
    }
    return false;
}

/* Makes a task runnable and answers YIELD, or else says why none can be. */
static dt_poll find_work(dt_scheduler *scheduler) {
    if (scheduler->live_count == 0) return DT_POLL_DONE;
    const dt_task *oldest = scheduler->outside.first;
    if (!oldest) {
        if (unstall_tasks(scheduler, DT_STALL_DEADLOCK)) return DT_POLL_YIELD;
        return dt_poll_fail(scheduler->context, DT_INTERNAL_ERROR,
                            "deadlock: %u tasks wait for each other and no queue can give way; this is a bug in "
                            "Dovetail, which mode = \"staged\" may avoid",
                            (unsigned)scheduler->live_count);
    }
    if (!keeps_turn(oldest) && is_starved(scheduler) && unstall_tasks(scheduler, DT_STALL_STARVED))
        return DT_POLL_YIELD;
    if (oldest->waiting_since_step == scheduler->step) return oldest->state;
    make_runnable(dequeue(&scheduler->outside));
    return DT_POLL_YIELD;
}

dt_poll dt_scheduler_run(dt_scheduler *scheduler) {
    dt_context *context = scheduler->context;
    dt_fuel fuel = {DT_QUANTUM_FUEL};
    context->task = NULL;
    scheduler->is_idling = false;
    dt_poll poll =
        scheduler->is_inner ? DT_POLL_DONE : dt_spillables_relieve(context->spillables, &fuel, context->error);
    if (poll != DT_POLL_DONE) return poll;
    if (!can_run(scheduler)) {
        poll = find_work(scheduler);
        if (context->error->code != DT_OK) return DT_POLL_FAILED;
        if (poll != DT_POLL_YIELD) return poll;
    }
    assert(scheduler->runnable.first);
    fuel.left = DT_QUANTUM_FUEL;
    return resume_task(scheduler, dequeue(&scheduler->runnable), &fuel);
}

bool dt_scheduler_has(const dt_scheduler *scheduler, dt_poll state) {
    for (const dt_task *task = scheduler->tasks; task; task = task->next_in_job) {
        if (task->root && task->state == state) return true;
    }
    return false;
}

bool dt_scheduler_drop_task(dt_scheduler *scheduler) {
    dt_task *task = scheduler->tasks;
    scheduler->context->task = NULL;
    if (!task) {
        *scheduler =
            (dt_scheduler){.context = scheduler->context, .is_inner = scheduler->is_inner, .step = scheduler->step};
        return false;
    }
    scheduler->tasks = task->next_in_job;
    free_operators(task);
    trace_pause(task, DT_POLL_DONE);
    return true;
}
