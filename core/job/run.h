/* run.h: runs a plan, one group after another. */
#ifndef DT_JOB_RUN_H
#define DT_JOB_RUN_H

#include "physical/plan.h"
#include "sched/scheduler.h"

typedef struct dt_run dt_run;
typedef struct dt_checkpoint dt_checkpoint;

/* Start with the first three fields set. */
struct dt_run {
    dt_plan *plan;
    dt_scheduler *scheduler;
    /* Puts the job's sink on its last stage. NULL when there is no memory. */
    dt_operator *(*make_sink)(dt_run *run, dt_operator *rows);
    dt_checkpoint *checkpoint; /* NULL without one. */

    enum { DT_RUN_BETWEEN_GROUPS, DT_RUN_IN_GROUP, DT_RUN_CLOSING_GROUP } phase;
    dt_stage *head;      /* Of the present group. */
    dt_stage *launching; /* NULL once all of the group's tasks are made. */
    uint32_t launched;   /* Of that stage. */
    uint32_t attempt;    /* For the trace. */
    const dt_task *newest_task;
    dt_stage *last_busy;
    bool sink_has_failed; /* By itself, and not because its input did. */
    bool is_over;         /* It is being dismantled. */
};

/* Does one quantum, and answers as dt_scheduler_run does. */
dt_poll dt_run_resume(dt_run *run);
/* Visits each task of the stage that has been made. */
typedef void (*dt_task_visitor)(void *context, uint32_t index, dt_poll state, uint64_t rows_in);
void dt_run_visit_tasks(const dt_run *run, const dt_stage *stage, dt_task_visitor visit, void *context);
/* Once it has no tasks: frees or rewinds each exchange, and starts the stages that must run again. */
void dt_run_start_reruns(dt_run *run);
/* Frees a part of what the run holds, in any state. False once nothing is left. */
bool dt_run_dismantle(dt_run *run);

#endif
