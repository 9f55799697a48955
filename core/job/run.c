/* run.c: opens a group's exchanges, makes its tasks, runs them, and frees them.
 * A group ends when its last stage, the head, ends. Its other stages are then freed, even if they are unfinished. */
#include "job/run.h"

#include "job/checkpoint.h"

#include "sched/trace.h"

typedef struct stage_task {
    dt_task task;
    dt_stage *stage;
    uint32_t index;
    uint64_t rows_in;
} stage_task;

/* The first stage from `stage` on that belongs to the group, or NULL. */
static dt_stage *member_from(dt_stage *stage, const dt_stage *head) {
    while (stage && stage->head != head) stage = stage->next;
    return stage;
}

static dt_poll open_next_group(dt_run *run) {
    dt_plan *plan = run->plan;
    if (run->head) dt_plan_adapt(plan);
    dt_stage *head = plan->stages;
    while (head && (head->head != head || head->run->state == DT_STAGE_DONE)) head = head->next;
    if (!head) return DT_POLL_DONE;
    run->phase = DT_RUN_IN_GROUP;
    run->head = head;
    run->launching = member_from(plan->stages, head);
    for (dt_stage *stage = run->launching; stage; stage = member_from(stage->next, head)) {
        stage->run->state = DT_STAGE_RUNNING;
        stage->run->attempts++;
        dt_planned_exchange *exchange = stage->output;
        if (!exchange || exchange->run->live) continue;
        exchange->run->live = dt_exchange_new(plan->context, &exchange->spec);
        if (!exchange->run->live) return dt_poll_no_memory(plan->context);
    }
    return DT_POLL_YIELD;
}

/* Tasks that need not run together run one at a time, each with all of the shares. */
static bool wants_another_task(const dt_run *run) {
    if (!run->launching) return false;
    if (!run->launching->runs_alone || run->launched == 0) return true;
    dt_poll state = run->newest_task->state;
    return state == DT_POLL_DONE || state == DT_POLL_WAIT_INPUT || state == DT_POLL_WAIT_OUTPUT;
}

static uint32_t add_track(const dt_run *run, const dt_stage *stage, uint32_t task) {
    dt_context *context = run->plan->context;
    dt_track_label label = {stage->id, run->attempt, task, .last_task = stage->task_count - 1};
    dt_string name = {.memory = context->memory};
    dt_stage_name(stage, &name);
    memcpy(label.name, dt_string_slice(&name).data, DT_MIN(name.size, sizeof label.name - 1));
    dt_string_clear(&name);
    return dt_trace_add_task(context->trace, label);
}

static dt_operator *build_task(const dt_run *run, dt_stage *stage, uint32_t index) {
    return run->checkpoint ? dt_checkpoint_build(run->checkpoint, stage, index)
                           : dt_stage_build(run->plan, stage, index);
}

static dt_poll launch_task(dt_run *run) {
    dt_stage *stage = run->launching;
    stage_task *task = dt_arena_alloc(&run->plan->arena, 1, sizeof *task);
    bool is_lone = stage->run->rerun_scope == DT_RERUN_ONE_TASK;
    uint32_t index = is_lone ? stage->run->lone_task : run->launched;
    dt_operator *root = task ? build_task(run, stage, index) : NULL;
    if (root) {
        root =
            stage->output ? dt_exchange_writer_new(stage->output->run->live, index, root) : run->make_sink(run, root);
    }
    if (!root) return dt_poll_no_memory(run->plan->context);
    dt_scheduler_add(run->scheduler, &task->task, root);
    task->stage = stage;
    task->index = index;
    if (run->plan->context->trace) task->task.track = add_track(run, stage, index);
    run->newest_task = &task->task;
    if (is_lone || ++run->launched == stage->task_count) {
        run->launching = member_from(stage->next, run->head);
        run->launched = 0;
    }
    return DT_POLL_YIELD;
}

/* A task that runs again alone has been counted before. */
static void count_rows(dt_context *context, stage_task *task, dt_repairs repairs_before) {
    dt_stage *stage = task->stage;
    if (stage->run->rerun_scope == DT_RERUN_ONE_TASK) {
        context->repairs = repairs_before;
        stage->run->producing.rows = dt_exchange_run_stats(stage->output)->rows;
    } else {
        stage->run->repairs = dt_repairs_plus(stage->run->repairs, dt_repairs_minus(context->repairs, repairs_before));
        stage->run->rows_in += task->task.rows_in;
    }
    task->rows_in += task->task.rows_in;
    task->task.rows_in = 0;
}

static dt_poll run_quantum(dt_run *run) {
    dt_context *context = run->plan->context;
    uint64_t started_ns = dt_now_ns(context);
    dt_repairs repairs_before = context->repairs;
    dt_poll poll = dt_scheduler_run(run->scheduler);
    uint64_t spent_ns = dt_now_ns(context) - started_ns;
    stage_task *task = (stage_task *)context->task;
    if (!task) {
        if (run->last_busy) run->last_busy->run->spilling_ns += spent_ns;
        return poll;
    }
    dt_stage *stage = run->last_busy = task->stage;
    stage->run->busy_ns += spent_ns;
    count_rows(context, task, repairs_before);
    run->sink_has_failed = poll == DT_POLL_FAILED && !stage->output && !stage->run->producing.has_failed;
    if (task->task.state == DT_POLL_DONE && ++stage->run->done_count == stage->task_count) {
        stage->run->state = DT_STAGE_DONE;
        if (stage == run->head) run->phase = DT_RUN_CLOSING_GROUP;
    }
    return poll;
}

/* The counts are kept only for the status, so a job that has no room for them goes on without. */
static void close_exchange(dt_plan *plan, dt_planned_exchange *exchange) {
    const dt_exchange_stats *stats = dt_exchange_stats_of(exchange->run->live);
    uint64_t *partition_rows = dt_arena_alloc(&plan->arena, exchange->spec.partition_count, sizeof(uint64_t));
    if (partition_rows)
        memcpy(partition_rows, stats->partition_rows, exchange->spec.partition_count * sizeof(uint64_t));
    exchange->run->last_bytes = dt_exchange_run_bytes(exchange);
    exchange->run->last_stats = *stats;
    exchange->run->last_stats.partition_rows = partition_rows;
    exchange->run->last_stats.partition_bytes = NULL;
    dt_exchange_free(exchange->run->live);
    exchange->run->live = NULL;
}

/* Frees one task, or else one exchange that `head`'s group was the last to read (any, if it is NULL). */
static bool free_one_part(dt_run *run, const dt_stage *head) {
    if (dt_scheduler_drop_task(run->scheduler)) return true;
    for (dt_stage *stage = run->plan->stages; stage; stage = stage->next) {
        dt_planned_exchange *exchange = stage->output;
        if (!exchange || !exchange->run->live || (head && exchange->to->head != head)) continue;
        close_exchange(run->plan, exchange);
        return true;
    }
    return false;
}

static dt_poll close_group(dt_run *run) {
    if (free_one_part(run, run->head)) return DT_POLL_YIELD;
    for (dt_stage *stage = member_from(run->plan->stages, run->head); stage;
         stage = member_from(stage->next, run->head)) {
        stage->run->state = DT_STAGE_DONE;
    }
    run->phase = DT_RUN_BETWEEN_GROUPS;
    return DT_POLL_YIELD;
}

dt_poll dt_run_resume(dt_run *run) {
    dt_poll poll = run->checkpoint ? dt_checkpoint_open(run->checkpoint) : DT_POLL_READY;
    if (poll != DT_POLL_READY) return poll;
    switch (run->phase) {
    case DT_RUN_BETWEEN_GROUPS: return open_next_group(run);
    case DT_RUN_IN_GROUP: return wants_another_task(run) ? launch_task(run) : run_quantum(run);
    case DT_RUN_CLOSING_GROUP: break;
    }
    return close_group(run);
}

void dt_run_visit_tasks(const dt_run *run, const dt_stage *stage, dt_task_visitor visit, void *context) {
    for (const dt_task *task = run->scheduler->tasks; task; task = task->next_in_job) {
        const stage_task *own = (const stage_task *)task;
        if (own->stage == stage) visit(context, own->index, task->state, own->rows_in);
    }
}

static void reset_stage(dt_plan *plan, dt_stage *stage) {
    dt_planned_exchange *exchange = stage->output;
    stage->run->state = stage->run->rerun_scope == DT_RERUN_NONE ? DT_STAGE_DONE : DT_STAGE_WAITING;
    if (stage->run->rerun_scope == DT_RERUN_ONE_TASK) {
        dt_exchange_lost_producer(exchange, &stage->run->lone_task);
        stage->run->done_count = stage->task_count - 1;
    } else if (stage->run->rerun_scope == DT_RERUN_ALL_TASKS) {
        plan->context->repairs = dt_repairs_minus(plan->context->repairs, stage->run->repairs);
        stage->run->repairs = (dt_repairs){0};
        stage->run->rows_in = stage->run->producing.rows = stage->run->done_count = 0;
    }
    if (!exchange || !exchange->run->live) return;
    exchange->run->reading.rows = exchange->run->lane_count = exchange->run->laned_partitions = 0;
    if (stage->run->rerun_scope != DT_RERUN_ALL_TASKS && !stage->run->is_void &&
        dt_exchange_can_rewind(exchange->run->live)) {
        dt_exchange_rewind(exchange->run->live);
    } else {
        close_exchange(plan, exchange);
    }
}

void dt_run_start_reruns(dt_run *run) {
    for (dt_stage *stage = run->plan->stages; stage; stage = stage->next) reset_stage(run->plan, stage);
    run->phase = DT_RUN_BETWEEN_GROUPS;
    run->launched = 0;
    run->sink_has_failed = false;
}

bool dt_run_dismantle(dt_run *run) {
    run->is_over = true;
    return free_one_part(run, NULL);
}
