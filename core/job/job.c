/* job.c: a job as its host sees it. */
#include "job/job.h"
#include "format/table.h"

#include "format/writer.h"
#include "job/progress.h"
#include "job/queue.h"
#include "os/os.h"
#include "sched/trace.h"

static const dt_option_rule action_rules[] = {
    {"table", .kind = DT_OPTION_GROUP},   {"stream", .kind = DT_OPTION_BOOL},   {"collect", .kind = DT_OPTION_BOOL},
    {"describe", .kind = DT_OPTION_BOOL}, {"cluster", .kind = DT_OPTION_GROUP}, {0}};

static void keep_warning(dt_context *context, const char *message) {
    dt_job *job = DT_CONTAINER_OF(context, dt_job, context);
    for (uint32_t i = 0; i < job->warning_count; i++) {
        if (strcmp(job->warnings[i], message) == 0) return;
    }
    if (job->warning_count == DT_MOST_WARNINGS) return;
    dt_engine_log(job->engine, DT_LOG_WARNING, message);
    size_t size = strlen(message) + 1;
    char *copy = dt_alloc(context->memory, size);
    if (copy) job->warnings[job->warning_count++] = memcpy(copy, message, size);
}

static dt_status check_job_options(const dt_options *options, dt_error *error) {
    for (const dt_option_rule *rule = dt_engine_rules; rule->key; rule++) {
        if (!dt_options_first(options, rule->key)) continue;
        return dt_fail(error, DT_BAD_OPTION, "job: `%s` is an option of the engine; configure that with it", rule->key);
    }
    const dt_option_rule *tables[] = {dt_job_rules, action_rules, dt_write_rules, NULL};
    dt_status status = dt_options_check(options, tables, "job", error);
    const dt_option *table = dt_options_last(options, "table");
    if (status != DT_OK || !table) return status;
    if (dt_options_first(options, "write"))
        return dt_fail(error, DT_BAD_OPTION, "job: the lines of a `table` are polled, so it cannot go with `write`");
    return dt_options_check(table->group, (const dt_option_rule *const[]){dt_table_rules, NULL}, "table", error);
}

static dt_status read_action(const dt_options *options, dt_action *action, dt_error *error) {
    bool streams = dt_options_bool(options, "stream", false);
    bool collects = dt_options_bool(options, "collect", false);
    bool writes = dt_options_first(options, "write") != NULL;
    if (streams + collects + writes > 1) {
        return dt_fail(error, DT_BAD_OPTION, "job: give only one of `stream`, `collect` and `write`");
    }
    *action = writes ? DT_ACTION_WRITE : collects ? DT_ACTION_COLLECT : DT_ACTION_STREAM;
    if (dt_options_bool(options, "describe", false)) *action = DT_ACTION_DESCRIBE;
    return dt_writer_check(options, error);
}

static dt_status check_transport(const dt_options *options, const dt_options *defaults, dt_error *error) {
    const dt_options *chosen = dt_options_first(options, "transport") ? options : defaults;
    if (!dt_slice_is(dt_options_text(chosen, "transport", ""), "channel") ||
        !dt_slice_is(dt_options_text(options, "write", ""), "-") ||
        !dt_slice_is(dt_options_text(options, "format", ""), "dvt")) {
        return DT_OK;
    }
    return dt_fail(error, DT_BAD_OPTION,
                   "job: its rows go down a pipe to another engine, and a channel cannot leave its own; leave "
                   "`transport` out, or set it to \"stream\"");
}

dt_status dt_job_new(dt_engine *engine, dt_dataset *dataset, const dt_options *options, dt_job **out, dt_error *error) {
    *out = NULL;
    if (!engine || !dataset) return dt_fail(error, DT_MISUSE, "a job needs an engine and a dataset");
    dt_action action = DT_ACTION_STREAM;
    dt_status status = check_job_options(options, error);
    if (status == DT_OK) status = read_action(options, &action, error);
    if (status != DT_OK) return status;

    dt_pool_seat seat;
    dt_slice pool = dt_options_text(options, "pool", dt_options_text(engine->options, "pool", "default").data);
    status = dt_pools_seat(&engine->pools, pool, &seat, error);
    if (status == DT_OK) status = check_transport(options, engine->options, error);
    if (status != DT_OK) return status;

    dt_engine_forget_types(engine);
    dt_memory *memory = engine->memory;
    dt_job *job = dt_alloc_zeroed(memory, sizeof *job);
    if (!job) return dt_fail_memory(memory, error);
    engine->references++;
    job->engine = engine;
    job->dataset = dt_dataset_retain(dataset);
    job->action = action;
    job->seat = seat;
    job->options = dt_options_new(dt_options_allocator(engine->options));
    bool has_options = dt_options_merge(job->options, engine->options) && dt_options_merge(job->options, options);
    dt_engine_lend(engine, job->options, &job->context);
    job->context.error = &job->error;
    job->context.mailbox = &job->mailbox;
    job->context.warn = keep_warning;
    job->context.regexes = &job->regexes;
    job->context.time_us = dt_os_time_us();
    job->scheduler.context = &job->context;
    job->catalog.arena.memory = job->explanation.memory = job->report.memory = job->stage_list.memory = memory;
    job->started_ns = dt_now_ns(&job->context);
    if (!has_options) {
        dt_job_free(job);
        return dt_fail(error, DT_NO_MEMORY, "out of memory: the system would give none for a job's options");
    }
    if (dt_options_bool(job->options, "trace", false)) {
        job->context.trace = dt_trace_new(&job->context);
        if (!job->context.trace) {
            dt_fail_memory(memory, error);
            dt_job_free(job);
            return DT_NO_MEMORY;
        }
    }
    *out = job;
    return DT_OK;
}

static dt_status how_it_ended(const dt_job *job, dt_error *error) {
    if (error && job->error.code != DT_OK) *error = job->error;
    return job->error.code;
}

/* What the host allocates to answer and frees once it has polled decides when the budget is tight, and so the order of
 * unordered rows. So a step ends as soon as the host has something to take, and is one quantum until it has taken it.
 * It then acts at the same points however long its steps are. */
static bool awaits_host(const dt_job *job) {
    return job->phase < DT_JOB_DISMANTLING && (job->outbox.batches.first || dt_mailbox_peek(&job->mailbox));
}

/* Even the shortest step goes on until it knows that only the outside can help, or it could never say so. */
static bool is_idling(const dt_job *job) { return job->phase < DT_JOB_DISMANTLING && job->scheduler.is_idling; }

/* Where the machine makes quanta slow, as it does for memory that is new to it, a step stops short of its deadline. */
static bool has_time(uint64_t now_ns, uint64_t deadline_ns, uint64_t slowest_quantum_ns) {
    enum { USUAL_OVERRUN_NS = 300000 };
    return now_ns < deadline_ns && now_ns + slowest_quantum_ns < deadline_ns + USUAL_OVERRUN_NS;
}

static void work_for(dt_job *job, uint32_t budget_us) {
    dt_engine *engine = job->engine;
    uint64_t cpu_started_ns = dt_engine_cpu_ns(engine);
    uint64_t now_ns = dt_now_ns(&job->context);
    uint64_t deadline_ns = now_ns + budget_us * UINT64_C(1000);
    engine->is_stepping = true;
    job->mailbox.has_new_batches = false;
    dt_scheduler_begin_step(&job->scheduler);
    uint64_t slowest_before_ns = job->slowest_quantum_ns;
    job->slowest_quantum_ns = 0;
    bool awaited_host = awaits_host(job), goes_on;
    do {
        uint64_t before_ns = now_ns;
        job->last_poll = dt_job_resume(job);
        dt_pools_charge(&engine->pools, &job->seat, 1);
        now_ns = dt_now_ns(&job->context);
        if (job->last_poll == DT_POLL_YIELD && !is_idling(job)) dt_engine_note_work(engine, now_ns);
        job->slowest_quantum_ns = DT_MAX(job->slowest_quantum_ns, now_ns - before_ns);
        bool is_early = has_time(now_ns, deadline_ns, DT_MAX(job->slowest_quantum_ns, slowest_before_ns));
        goes_on = awaits_host(job) ? awaited_host && is_idling(job) : is_early || is_idling(job);
    } while (job->last_poll == DT_POLL_YIELD && goes_on);
    engine->is_stepping = false;
    if (job->context.trace) dt_trace_end_step(job->context.trace);

    double progress = job->phase == DT_JOB_RUNNING ? 0.99 * dt_plan_progress(&job->plan) : 0;
    /* What follows a function with no schema is not planned until it has given rows. */
    if (job->phase == DT_JOB_PREPARING) progress = 0.5 * dt_plan_progress(dt_inners_plan(&job->inners));
    if (job->phase == DT_JOB_ENDED && job->error.code == DT_OK) progress = 1;
    job->progress = DT_MAX(job->progress, progress);
    job->elapsed_ns = now_ns - job->started_ns;
    job->step_count++;
    uint64_t step_ns = dt_engine_cpu_ns(engine) - cpu_started_ns;
    job->longest_step_ns = DT_MAX(job->longest_step_ns, step_ns);
}

static int32_t why_it_stopped(const dt_job *job) {
    if (job->phase == DT_JOB_ENDED) return DT_STEP_ENDED;
    if (job->last_poll == DT_POLL_YIELD) return DT_STEP_MORE;
    bool waits_for_poll = job->last_poll == DT_POLL_WAIT_HOST_OUTPUT ||
                          (job->outbox.batches.first && dt_scheduler_has(&job->scheduler, DT_POLL_WAIT_HOST_OUTPUT));
    return waits_for_poll ? DT_STEP_OUTPUT : DT_STEP_INPUT;
}

dt_status dt_job_step(dt_job *job, uint32_t budget_us, int32_t *why, dt_error *error) {
    if (why) *why = DT_STEP_ENDED;
    if (!job || job->engine->is_stepping)
        return dt_fail(error, DT_MISUSE, "a job cannot be stepped from inside a step");
    bool queues = job->phase != DT_JOB_ENDED && dt_job_queues(job, dt_now_ns(&job->context));
    if (job->phase != DT_JOB_ENDED && !queues) work_for(job, budget_us);
    if (why) *why = queues ? DT_STEP_QUEUED : why_it_stopped(job);
    return job->phase == DT_JOB_ENDED ? how_it_ended(job, error) : DT_OK;
}

static bool precedes(const dt_job *a, const dt_job *b) {
    return dt_job_lacks_room(a) == dt_job_lacks_room(b) ? dt_pool_seat_precedes(&a->seat, &b->seat)
                                                        : dt_job_lacks_room(b);
}

uint32_t dt_job_choose(dt_job *const *jobs, uint32_t count) {
    uint32_t chosen = 0;
    for (uint32_t i = 1; jobs && i < count; i++) {
        if (jobs[i] && (!jobs[chosen] || precedes(jobs[i], jobs[chosen]))) chosen = i;
    }
    return chosen;
}

dt_status dt_job_poll(dt_job *job, dt_batch **out, dt_error *error) {
    *out = NULL;
    if (!job) return dt_fail(error, DT_MISUSE, "there is no job to poll");
    if (job->error.code != DT_OK) return job->phase == DT_JOB_ENDED ? how_it_ended(job, error) : DT_AGAIN;
    if (job->owes_restart) {
        job->owes_restart = false;
        return DT_RESTARTED;
    }
    *out = dt_batch_list_pop(&job->outbox.batches);
    if (*out) (*out)->exact_decimals = job->context.exact_decimals;
    return *out ? DT_OK : job->phase == DT_JOB_ENDED ? DT_DONE : DT_AGAIN;
}

void dt_job_announce_columns(dt_job *job) {
    if (job && !job->attempts && job->action != DT_ACTION_WRITE) job->announces_columns = true;
}

int32_t dt_job_sleep(dt_job *job, uint32_t timeout_us) {
    if (!job || job->phase >= DT_JOB_DISMANTLING) return 0;
    bool calls = dt_scheduler_has(&job->scheduler, DT_POLL_WAIT_CALL);
    if (calls && dt_dispatchers_wait(&job->engine->dispatchers, timeout_us)) return 1;
    bool waits = job->last_poll == DT_POLL_WAIT_STORAGE || dt_scheduler_has(&job->scheduler, DT_POLL_WAIT_STORAGE) ||
                 dt_scheduler_has(&job->scheduler, DT_POLL_WAIT_PIPE);
    const dt_storage *storage = job->context.storage;
    if (waits && storage->wait) storage->wait(storage->context, timeout_us);
    return waits;
}

dt_status dt_job_next_request(dt_job *job, dt_request *request) {
    if (!job || !request || request->struct_size < sizeof request->struct_size) return DT_MISUSE;
    /* Only a step makes room, so a host cannot fill the budget by answering many requests at once. */
    if (job->mailbox.has_new_batches && dt_memory_is_tight(job->context.memory, 0)) return DT_AGAIN;
    dt_request *next = job->error.code == DT_OK ? dt_mailbox_take(&job->mailbox) : NULL;
    if (!next) return DT_AGAIN;
    uint32_t size = request->struct_size;
    memcpy(request, next, DT_MIN(size, sizeof *next));
    request->struct_size = size;
    if (size < sizeof *next) dt_batch_free(next->rows);
    next->rows = NULL;
    return DT_OK;
}

dt_status dt_job_answer(dt_job *job, uint64_t request_id, dt_batch *batch, dt_error *error) {
    if (job && (!batch || batch->memory == job->context.memory)) {
        dt_mailbox_answer(&job->mailbox, request_id, batch);
        return DT_OK;
    }
    dt_batch_free(batch);
    return dt_fail(error, DT_MISUSE, "a job takes only batches that were made on its own engine");
}

void dt_job_ask_for_rows(dt_job *job, uint64_t request_id, uint32_t input) {
    if (job) dt_mailbox_ask_for_rows(&job->mailbox, request_id, (int32_t)DT_MIN(input, INT32_MAX));
}

/* A job whose rows are complete, or which has failed already, is left to end as it is. */
static bool can_be_stopped(const dt_job *job) {
    if (!job || job->error.code != DT_OK) return job && (job->error.code == DT_TYPES_CHANGED || dt_job_may_retry(job));
    const dt_stage *last = job->phase == DT_JOB_RUNNING ? job->plan.last_stage : NULL;
    return job->phase < DT_JOB_DISMANTLING && !(last && last->run->state == DT_STAGE_DONE);
}

void dt_job_cancel(dt_job *job) {
    if (can_be_stopped(job)) dt_fail(&job->error, DT_CANCELLED, "the job was cancelled");
}

void dt_job_fail(dt_job *job, const char *message, size_t message_size) {
    dt_slice text = dt_slice_from_host(message, message_size);
    text.size = DT_MIN(text.size, sizeof job->error.message);
    if (can_be_stopped(job)) dt_fail(&job->error, DT_HOST_ERROR, "%.*s", DT_SLICE_ARGS(text));
}

double dt_job_progress(const dt_job *job) { return job ? job->progress : 0; }

void dt_job_free(dt_job *job) {
    if (!job) return;
    dt_job_cancel(job);
    while (dt_job_resume(job) != DT_POLL_DONE) continue;
    dt_batch_list_clear(&job->outbox.batches);
    dt_plan_clear(&job->plan);
    dt_inners_clear(&job->inners);
    dt_string_clear(&job->explanation);
    dt_string_clear(&job->report);
    dt_string_clear(&job->stage_list);
    dt_trace_free(job->context.trace);
    for (uint32_t i = 0; i < job->warning_count; i++) dt_free(job->warnings[i]);
    dt_options_free(job->options);
    dt_dataset_free(job->dataset);
    dt_engine *engine = job->engine;
    dt_free(job);
    dt_engine_free(engine);
}
