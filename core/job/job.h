/* job.h: a job is a sequence of attempts over its dataset. Each has its sources describe themselves, plans, runs, and
 * frees what it held; all of that in quanta. */
#ifndef DT_JOB_JOB_H
#define DT_JOB_JOB_H

#include "expr/regex/regex.h"
#include "job/engine.h"
#include "job/inner.h"
#include "job/outbox.h"
#include "job/run.h"
#include "sched/mailbox.h"

typedef enum dt_action { DT_ACTION_STREAM, DT_ACTION_COLLECT, DT_ACTION_WRITE, DT_ACTION_DESCRIBE } dt_action;

typedef enum dt_job_phase {
    DT_JOB_STARTING,
    DT_JOB_PREPARING,
    DT_JOB_RUNNING,
    DT_JOB_DISMANTLING, /* The attempt is over. The job's error says how. */
    DT_JOB_TIDYING,     /* So is the job, which gives memory and disk back. */
    DT_JOB_ENDED
} dt_job_phase;

enum { DT_MOST_WARNINGS = 32 };

struct dt_job {
    dt_engine *engine;
    dt_dataset *dataset;
    dt_options *options;
    dt_action action;
    dt_context context;
    dt_error error;
    dt_job_phase phase;
    dt_catalog catalog;
    dt_mailbox mailbox;
    dt_outbox outbox;
    dt_scheduler scheduler;
    dt_regex_cache regexes;
    dt_pool_seat seat;
    bool has_place, found_standstill; /* See job/queue.h. */

    uint32_t attempts;
    bool can_restart;    /* As far as could be told before it ran. */
    bool rows_have_left; /* To a stream. Those in the outbox are known there. */
    bool owes_restart;   /* The host has polled rows of an earlier attempt. */
    bool announces_columns;
    dt_task preparing; /* Describes the sources, or plans. */
    dt_inners inners;
    dt_plan plan;
    dt_plan *planning; /* The plan that is being made, if any: that one, or an inner one. */
    uint32_t disabled_rules;
    dt_run run;
    dt_mode mode;
    bool is_by_default; /* Neither the user nor their strategy chose the mode. */
    char reason[sizeof(dt_error)];
    bool is_asking; /* Its strategy, for the mode. */
    dt_letter question;
    enum { DT_TIME_IS_OWN, DT_TIME_IS_SOUGHT, DT_TIME_IS_SETTLED } time_origin; /* See dt_checkpoint_recall_time. */

    dt_poll last_poll;
    double progress;
    uint64_t started_ns, elapsed_ns;
    uint64_t step_count, longest_step_ns;
    uint64_t slowest_quantum_ns; /* In the last step. */
    char *warnings[DT_MOST_WARNINGS];
    uint32_t warning_count;
    dt_string explanation, report;

    /* For a cluster (job/cluster.h): */
    dt_string stage_list;
    uint64_t briefed_plan_hash;
};

/* Does one quantum. Answers YIELD, DONE once the job has ended, or the wait that only the outside can end. */
dt_poll dt_job_resume(dt_job *job);
/* Gives the host a text with a terminating zero, or fails if there was no memory for it. */
dt_status dt_job_hand_over(dt_string *text, const char **data, size_t *size, dt_error *error);
/* READY once it has a mode and a reason, which it then keeps. */
dt_poll dt_job_settle_mode(dt_job *job);
bool dt_job_writes_file(const dt_job *job);
const char *dt_mode_name(dt_mode mode);
bool dt_job_rows_have_left(const dt_job *job);

uint32_t dt_job_max_attempts(const dt_job *job);
/* Whether the job's error may yet be taken back. */
bool dt_job_may_retry(const dt_job *job);
/* Once a failed run has no tasks: sets it going again, if the failure allows that. The caller clears the error. */
bool dt_job_retry(dt_job *job);

#endif
