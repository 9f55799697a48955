/* attempt.c: the phases of an attempt, and whether another follows it. */
#include "format/table.h"
#include "format/writer.h"
#include "job/checkpoint.h"
#include "job/cluster.h"
#include "job/queue.h"
#include "logical/optimiser.h"
#include "storage/spill_file.h"

#include <stdio.h>

static bool writes_to_standard_output(const dt_job *job) {
    return dt_slice_is(dt_options_text(job->options, "write", ""), "-");
}

static bool has_checkpoint(const dt_job *job) { return dt_checkpoint_folder(job->options).size > 0; }

bool dt_job_writes_file(const dt_job *job) {
    return dt_options_first(job->options, "write") && !writes_to_standard_output(job);
}

/* Whether the job could start over when a type widens: no row or schema will have left that cannot be taken back. */
static bool could_restart(const dt_job *job) {
    if (job->action == DT_ACTION_DESCRIBE || job->announces_columns || dt_job_is_for_cluster(job)) return false;
    bool streams = job->action == DT_ACTION_STREAM || writes_to_standard_output(job);
    return !streams || job->dataset->reads_all_first;
}

static dt_poll start_describing(dt_job *job) {
    dt_operator *describer = dt_catalog_describe(&job->catalog, &job->context, &job->can_restart);
    if (!describer) return dt_poll_no_memory(&job->context);
    dt_scheduler_add(&job->scheduler, &job->preparing, describer);
    job->phase = DT_JOB_PREPARING;
    return DT_POLL_YIELD;
}

static dt_poll start_attempt(dt_job *job) {
    if (job->attempts++ == 0) {
        job->can_restart = could_restart(job);
        if (dt_find_disabled_rules(job->options, &job->disabled_rules, &job->error) != DT_OK) return DT_POLL_FAILED;
        if (!dt_catalog_add(&job->catalog, &job->context, job->dataset)) return dt_poll_no_memory(&job->context);
        if (dt_job_is_for_cluster(job) && dt_cluster_prepare(job) != DT_OK) return DT_POLL_FAILED;
        dt_catalog_find_usage(&job->catalog, job->dataset);
        dt_inners_find(&job->inners, &job->catalog, job->dataset, !dt_job_is_for_cluster(job) && !has_checkpoint(job));
    }
    job->context.repairs = (dt_repairs){0};
    job->context.skipping = (dt_skipping){0};
    if (!dt_options_first(job->options, "strategy")) dt_job_settle_mode(job); /* So that the status has it. */
    return start_describing(job);
}

static dt_operator *make_sink(dt_run *run, dt_operator *rows) {
    dt_job *job = DT_CONTAINER_OF(run, dt_job, run);
    const dt_schema *schema = &job->plan.schema;
    if (job->action == DT_ACTION_WRITE)
        return dt_writer_new(&job->context, job->options, schema, &job->rows_have_left, rows);
    const dt_option *table = dt_options_last(job->options, "table");
    if (table) rows = dt_table_new(&job->context, table->group, schema, rows);
    return rows ? dt_outbox_sink_new(&job->context, &job->outbox, table ? &dt_table_schema : schema, rows) : NULL;
}

static dt_plan_settings read_settings(const dt_job *job) {
    const dt_options *options = job->options;
    bool is_for_cluster = dt_job_is_for_cluster(job);
    bool writes = job->action == DT_ACTION_WRITE || (is_for_cluster && dt_options_first(options, "write"));
    return (dt_plan_settings){.mode = job->mode,
                              .is_for_cluster = is_for_cluster,
                              .partitions = (uint32_t)dt_options_int(options, "partitions", 0),
                              .map_tasks = (uint32_t)dt_options_int(options, "map_tasks", 0),
                              .reduce_tasks = (uint32_t)dt_options_int(options, "reduce_tasks", 0),
                              .max_tasks = (uint32_t)dt_options_int(options, "max_tasks", 4096),
                              .max_attempts = dt_job_max_attempts(job),
                              .disabled_rules = job->disabled_rules,
                              .payloads = dt_options_last(options, "payloads"),
                              .combine = dt_options_bool(options, "combine", true),
                              .merge_in_task = dt_options_bool(options, "merge_in_task", true),
                              .adaptive = !is_for_cluster && dt_options_bool(options, "adaptive", true),
                              .has_checkpoint = has_checkpoint(job),
                              .mode_is_default = job->is_by_default,
                              .streams = dt_slice_is(dt_options_text(options, "transport", ""), "stream"),
                              .shuffle_to_disk = dt_options_bool(options, "shuffle_to_disk", false),
                              .labels_output = writes && dt_writer_needs_labels(options),
                              .partition_by = writes ? dt_options_first(options, "partition_by") : NULL};
}

static void forget_plan(dt_job *job, dt_plan *plan) {
    dt_plan_clear(plan);
    *plan = (dt_plan){{.memory = job->context.memory},
                      &job->context,
                      &job->catalog,
                      read_settings(job),
                      .earlier = plan->earlier,
                      .inner_root = plan->inner_root,
                      .later_count = plan->inner_root ? job->inners.pending_count + 1 : 0};
}

typedef struct planning {
    dt_operator op;
    dt_job *job;
} planning;

static dt_poll planning_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    dt_job *job = ((planning *)op)->job;
    dt_plan *plan = job->planning;
    dt_status status =
        plan->is_made ? DT_OK : dt_plan_make(plan, plan->inner_root ? plan->inner_root : job->dataset, fuel);
    if (status != DT_OK) return status == DT_AGAIN ? DT_POLL_YIELD : DT_POLL_FAILED;
    bool is_only_explained = job->action == DT_ACTION_DESCRIBE && !plan->inner_root && !dt_job_is_for_cluster(job);
    return is_only_explained ? dt_plan_preview(plan, &op->inputs[0], fuel) : DT_POLL_DONE;
}

/* Planning is a task, so that other jobs' rows can spill to make room for a large plan. */
static dt_poll start_planning(dt_job *job, dt_plan *plan) {
    static const dt_operator_class methods = {.next = planning_next};
    planning *task = plan ? dt_operator_new(&job->context, &methods, sizeof *task, NULL, NULL) : NULL;
    if (!task) return dt_poll_no_memory(&job->context);
    forget_plan(job, plan);
    task->job = job;
    job->planning = plan;
    dt_scheduler_add(&job->scheduler, &job->preparing, &task->op);
    return DT_POLL_YIELD;
}

/* READY if the plan that has been tried is to run. Under auto, one with a group that is too wide is made again, staged.
 */
static dt_poll accept_plan(dt_job *job, dt_plan *plan) {
    dt_status status = job->error.code;
    bool may_change = status == DT_OK || status == DT_BAD_EXPRESSION;
    if (may_change && dt_catalog_reconsider(&job->catalog, status != DT_OK, job->inners.newest != NULL)) {
        forget_plan(job, plan);
        job->error.code = DT_OK;
        return start_describing(job);
    }
    if (may_change && dt_inners_find_more(&job->inners, &job->catalog, job->dataset, plan)) {
        forget_plan(job, &job->plan);
        job->error.code = DT_OK;
        return start_describing(job);
    }
    if (status == DT_BAD_EXPRESSION && job->can_restart && !plan->inner_root) {
        /* The types came from a sample. The column that is missed, or the type that is wanted, may turn up later. */
        job->can_restart = false;
        job->error.code = DT_OK;
        return start_describing(job);
    }
    if (status != DT_OK) dt_inners_explain_failure(&job->inners, &job->error);
    if (status != DT_OK || (dt_job_is_for_cluster(job) && dt_cluster_take_plan(job) != DT_OK)) return DT_POLL_FAILED;
    if (job->context.has_told_time && has_checkpoint(job) && job->time_origin == DT_TIME_IS_OWN) {
        job->time_origin = DT_TIME_IS_SOUGHT;
        forget_plan(job, plan);
        forget_plan(job, &job->plan); /* Which gives it its settings. */
        return DT_POLL_YIELD;
    }
    if (dt_plan_admit(plan, &job->error) == DT_OK) return DT_POLL_READY;
    bool is_auto = dt_options_choice(job->options, "mode", DT_MODE_CHOICES, DT_MODE_AUTO) == DT_MODE_AUTO;
    if (!is_auto || job->mode == DT_MODE_STAGED) return DT_POLL_FAILED;
    job->mode = DT_MODE_STAGED;
    int numbers = (int)strcspn(job->error.message, ";");
    snprintf(job->reason, sizeof job->reason, "if pipelined, %.*s", DT_MIN(numbers, 200), job->error.message);
    job->error.code = DT_OK;
    return start_planning(job, plan);
}

static dt_poll give_columns(dt_job *job) {
    dt_batch *no_rows = dt_batch_new_flat(job->context.memory, &job->plan.schema, 0);
    if (!no_rows || !dt_outbox_put(&job->outbox, &job->plan.schema, no_rows)) return dt_poll_no_memory(&job->context);
    return DT_POLL_DONE;
}

static dt_poll announce_plan(dt_job *job) {
    char line[sizeof job->reason + 32];
    snprintf(line, sizeof line, "mode: %s, because %s", dt_mode_name(job->mode), job->reason);
    dt_engine_log(job->engine, DT_LOG_INFO, line);
    job->explanation.size = 0;
    dt_string_format(&job->explanation, "%s\n", line);
    dt_plan_explain(&job->plan, &job->explanation);
    if (job->explanation.failed) return dt_poll_no_memory(&job->context);
    job->phase = DT_JOB_RUNNING;
    if (job->action == DT_ACTION_DESCRIBE) return give_columns(job);
    if (job->announces_columns && give_columns(job) == DT_POLL_FAILED) return DT_POLL_FAILED;
    job->outbox.was_used = false; /* No row has left, so a retry is still possible. */
    return DT_POLL_YIELD;
}

static dt_poll run_plan(dt_job *job) {
    if (job->outbox.batches.first && !job->outbox.was_used) return DT_POLL_WAIT_HOST_OUTPUT; /* Announced columns. */
    dt_poll poll = dt_run_resume(&job->run);
    bool gave_no_rows = poll == DT_POLL_DONE && job->action != DT_ACTION_WRITE && !job->outbox.was_used;
    return gave_no_rows ? give_columns(job) : poll;
}

static dt_poll start_inner_plan(dt_job *job) {
    dt_operator *starter = dt_inners_start(&job->inners);
    if (!starter) return dt_poll_no_memory(&job->context);
    dt_scheduler_add(&job->scheduler, &job->preparing, starter);
    return DT_POLL_YIELD;
}

static dt_poll finish_planning(dt_job *job) {
    dt_plan *plan = job->planning;
    job->planning = NULL;
    dt_poll poll = accept_plan(job, plan);
    if (poll != DT_POLL_READY) return poll;
    if (plan->inner_root) return start_inner_plan(job);
    if (has_checkpoint(job) && job->action != DT_ACTION_DESCRIBE) {
        job->run.checkpoint = dt_checkpoint_new(job);
        if (!job->run.checkpoint) return dt_poll_no_memory(&job->context);
    }
    return announce_plan(job);
}

static dt_poll finish_describing(dt_job *job) {
    dt_poll poll = dt_job_settle_mode(job);
    if (poll != DT_POLL_READY) return poll;
    if (has_checkpoint(job) && !job->inners.newest) dt_checkpoint_cut_sources(job);
    if (dt_job_is_for_cluster(job) && dt_cluster_cut_sources(job) != DT_OK) return DT_POLL_FAILED;
    if (job->time_origin == DT_TIME_IS_SOUGHT) {
        if ((poll = dt_checkpoint_recall_time(job)) != DT_POLL_READY) return poll;
        job->time_origin = DT_TIME_IS_SETTLED;
    }
    dt_plan *inner = dt_inners_plan(&job->inners);
    if (inner && !inner->is_made) return start_planning(job, inner);
    if (job->inners.pending_count)
        return start_planning(job, dt_inners_add(&job->inners, &job->catalog, &job->context));
    job->plan.earlier = inner;
    dt_checkpoint_free(job->run.checkpoint);
    job->run = (dt_run){&job->plan, &job->scheduler, .make_sink = make_sink, .attempt = job->attempts};
    return start_planning(job, &job->plan);
}

/* Its one task has the sources describe themselves, makes a plan, or runs an inner plan up to its first rows. */
static dt_poll describe_and_plan(dt_job *job) {
    dt_poll poll = dt_scheduler_run(&job->scheduler);
    if (poll != DT_POLL_DONE && !(poll == DT_POLL_FAILED && job->planning)) return poll;
    while (dt_scheduler_drop_task(&job->scheduler)) continue;
    return job->planning ? finish_planning(job) : finish_describing(job);
}

bool dt_job_rows_have_left(const dt_job *job) {
    return job->rows_have_left || (job->action == DT_ACTION_STREAM && job->outbox.was_used);
}

static void take_back_output(dt_job *job) {
    job->error.code = DT_OK;
    job->owes_restart |= job->outbox.was_used;
    job->outbox.was_used = false;
}

static void warn_of_total(dt_job *job, uint64_t count, const char *what) {
    if (count <= DT_WARNED_REPAIRS) return;
    dt_error warning;
    dt_fail(&warning, DT_OK, "%llu %s in all", (unsigned long long)count, what);
    job->context.warn(&job->context, warning.message);
}

static void end_attempt(dt_job *job) {
    bool can_take_back = !dt_job_rows_have_left(job) && !job->announces_columns && !dt_job_is_for_cluster(job);
    if (job->error.code == DT_TYPES_CHANGED && can_take_back && dt_catalog_is_repeatable(&job->catalog)) {
        dt_engine_log(job->engine, DT_LOG_INFO, "a column's type has widened, so the job starts over");
        take_back_output(job);
        job->phase = DT_JOB_STARTING;
        return;
    }
    if (job->error.code == DT_TYPES_CHANGED) job->error.code = DT_BAD_DATA;
    if (job->error.code == DT_OK) {
        warn_of_total(job, job->context.repairs.skipped_rows, "rows were skipped");
        warn_of_total(job, job->context.repairs.replaced_characters, "characters were replaced");
    }
    dt_catalog_clear(&job->catalog);
    dt_regex_cache_clear(&job->regexes);
    job->phase = DT_JOB_TIDYING;
}

static dt_poll dismantle(dt_job *job) {
    dt_mailbox_withdraw(&job->mailbox, &job->question);
    job->is_asking = false;
    if (job->error.code != DT_OK) dt_discard(&job->context, &job->outbox.batches);
    if (dt_scheduler_drop_task(&job->scheduler)) return DT_POLL_YIELD;
    if (dt_job_retry(job)) {
        take_back_output(job);
        announce_plan(job); /* If that fails, the next quantum finds the error. */
    } else if ((!job->run.plan || !dt_run_dismantle(&job->run)) && !dt_inners_dismantle(&job->inners)) {
        end_attempt(job);
    }
    return DT_POLL_YIELD;
}

static dt_poll tidy(dt_job *job) {
    dt_engine *engine = job->engine;
    dt_fuel fuel = {DT_QUANTUM_FUEL};
    dt_checkpoint *checkpoint = job->run.checkpoint;
    if (checkpoint && job->error.code == DT_OK && dt_checkpoint_remove_file(checkpoint)) return DT_POLL_YIELD;
    dt_checkpoint_free(checkpoint);
    job->run.checkpoint = NULL;
    if (engine->spillables.discarded.first) return dt_spillables_relieve(&engine->spillables, &fuel, NULL);
    if (dt_spill_file_shrink(engine->spill_file, &fuel) || dt_memory_trim(engine->memory)) return DT_POLL_YIELD;
    job->phase = DT_JOB_ENDED;
    dt_job_give_up_place(job);
    return DT_POLL_DONE;
}

/* Ends the attempt and the job with the job's error, which is worded already. */
static void abort_job(dt_job *job) {
    if (job->phase < DT_JOB_DISMANTLING) job->phase = DT_JOB_DISMANTLING;
}

dt_poll dt_job_resume(dt_job *job) {
    if (job->error.code != DT_OK) abort_job(job); /* A spill can fail during another job's step. */
    dt_poll poll = DT_POLL_DONE;
    switch (job->phase) {
    case DT_JOB_STARTING: poll = start_attempt(job); break;
    case DT_JOB_PREPARING: poll = describe_and_plan(job); break;
    case DT_JOB_RUNNING: poll = run_plan(job); break;
    case DT_JOB_DISMANTLING: return dismantle(job);
    case DT_JOB_TIDYING: return tidy(job);
    case DT_JOB_ENDED: return DT_POLL_DONE;
    }
    if (poll != DT_POLL_DONE && poll != DT_POLL_FAILED) return poll;
    assert((poll == DT_POLL_FAILED) == (job->error.code != DT_OK));
    abort_job(job);
    return DT_POLL_YIELD;
}
