/* retry.c: whether a run goes on after a failure, and from where.
 *
 * Three failures are worth another try: a lost block or a damaged checkpoint, whose rows their producer can make again,
 * and a failure of storage or memory in a group that can run staged instead. All keep the plan and every exchange that
 * is still whole. */
#include "job/checkpoint.h"
#include "job/cluster.h"
#include "job/rerun.h"

#include <stdio.h>

enum { DEFAULT_MAX_ATTEMPTS = 3 };

uint32_t dt_job_max_attempts(const dt_job *job) {
    if (dt_job_is_for_cluster(job)) return 1; /* The cluster runs a task again. */
    return (uint32_t)dt_options_int(job->options, "max_attempts", DEFAULT_MAX_ATTEMPTS);
}

bool dt_job_may_retry(const dt_job *job) {
    dt_status code = job->error.code;
    bool is_the_worlds = code == DT_IO_ERROR || code == DT_CORRUPT || code == DT_NO_MEMORY;
    return is_the_worlds && job->run.phase == DT_RUN_IN_GROUP && !job->run.is_over;
}

static const dt_planned_exchange *find_loss(const dt_job *job, dt_transport transport) {
    for (const dt_stage *stage = job->plan.stages; stage->output; stage = stage->next) {
        const dt_planned_exchange *exchange = stage->output;
        if (exchange->spec.transport != transport || !exchange->run->live) continue;
        if (dt_exchange_loss(exchange->run->live)->has_happened) return exchange;
    }
    return NULL;
}

static bool can_fall_back(const dt_job *job) {
    bool is_auto = dt_options_choice(job->options, "mode", DT_MODE_CHOICES, DT_MODE_AUTO) == DT_MODE_AUTO;
    bool is_the_outputs = job->run.sink_has_failed && job->error.code != DT_NO_MEMORY;
    return is_auto && dt_options_bool(job->options, "fallback", true) && !is_the_outputs &&
           dt_group_can_be_staged(&job->plan, job->run.head);
}

/* Adds the reason to the job's error if the stages cannot run again. */
static bool is_refused(dt_job *job) {
    if (dt_job_rows_have_left(job)) {
        dt_error_append(&job->error, "; it is not tried again, since rows have left the job");
        return true;
    }
    for (const dt_stage *stage = job->plan.stages; stage; stage = stage->next) {
        const char *obstacle = dt_stage_obstacle(stage);
        if (obstacle) {
            dt_error_append(&job->error, "; it is not tried again, since stage %u %s", (unsigned)stage->id, obstacle);
            return true;
        }
        if (stage->run->rerun_scope != DT_RERUN_NONE && stage->run->attempts >= dt_job_max_attempts(job)) {
            dt_error_append(&job->error, "; it is not tried again, since stage %u has reached `max_attempts` (%u)",
                            (unsigned)stage->id, (unsigned)dt_job_max_attempts(job));
            return true;
        }
    }
    return false;
}

static void warn_of_loss(dt_job *job, const dt_planned_exchange *lost) {
    dt_error warning;
    uint32_t producer;
    dt_fail(&warning, DT_OK, "exchange %u lost a block, so ", (unsigned)lost->id);
    if (lost->from->run->rerun_scope == DT_RERUN_ONE_TASK && dt_exchange_lost_producer(lost, &producer)) {
        dt_error_append(&warning, "task %u of ", (unsigned)producer);
    }
    const dt_stage *stage = lost->from->run->rerun_scope == DT_RERUN_NONE ? job->run.head : lost->from;
    dt_error_append(&warning, "stage %u runs again (attempt %u): %s", (unsigned)stage->id,
                    (unsigned)stage->run->attempts + 1, job->error.message);
    job->context.warn(&job->context, warning.message);
}

static void fall_back(dt_job *job) {
    unsigned group = job->run.head->group;
    const char *cause = job->error.code == DT_NO_MEMORY ? "ran out of memory" : "met a failure of storage";
    job->mode = DT_MODE_STAGED;
    snprintf(job->reason, sizeof job->reason, "the job fell back after pipelined group %u %s", group, cause);
    dt_error warning;
    dt_fail(&warning, DT_OK, "pipelined group %u failed, and runs again staged: %s", group, job->error.message);
    job->context.warn(&job->context, warning.message);
    dt_plan_stage_the_rest(&job->plan);
}

bool dt_job_retry(dt_job *job) {
    if (!dt_job_may_retry(job)) return false;
    const dt_planned_exchange *lost = find_loss(job, DT_TRANSPORT_FILE);
    bool falls_back = can_fall_back(job);
    if (dt_checkpoint_take_damage(job->run.checkpoint)) {
        job->run.head->run->attempts--; /* The checkpoint bounds these itself. */
    } else if (!lost && !falls_back) {
        if (find_loss(job, DT_TRANSPORT_CHANNEL)) {
            dt_error_append(&job->error, "; it is not tried again, since a pipelined group fails as one");
        }
        return false;
    }
    dt_plan_choose_reruns(&job->plan, lost);
    if (is_refused(job)) return false;

    if (lost) warn_of_loss(job, lost);
    if (falls_back) fall_back(job);
    for (uint32_t i = 0; i < job->catalog.count; i++) dt_cache_stop_filling(job->catalog.entries[i].filling);
    dt_run_start_reruns(&job->run);
    return true;
}

int32_t dt_job_lose_block(dt_job *job, uint32_t id, uint32_t producer) {
    if (!job || job->phase != DT_JOB_RUNNING || job->engine->is_stepping) return 0;
    for (const dt_stage *stage = job->plan.stages; stage->output; stage = stage->next) {
        const dt_planned_exchange *exchange = stage->output;
        if (exchange->id == id && exchange->run->live) return dt_exchange_lose_block(exchange->run->live, producer);
    }
    return 0;
}
