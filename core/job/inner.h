/* inner.h: the parts of a job that start to run before the rest can be planned.
 *
 * What follows a function with no declared schema cannot be bound until the function has given rows. So the function
 * and all under it get a plan of their own, which runs until its first batch and then stands still. To the next plan
 * it is a source, and it runs on whenever that is pulled. No row is computed twice.
 *
 * A dataset under such a function that has several uses gets an inner plan too, since they may be in different plans.
 * That one runs to its end, and keeps its rows for each use to read.
 *
 * So does the first half of a pivot that has no `values`, which notes them on the way. */
#ifndef DT_JOB_INNER_H
#define DT_JOB_INNER_H

#include "job/run.h"

typedef struct dt_inner dt_inner;

/* Start with {0}. */
typedef struct dt_inners {
    dt_inner *newest;
    uint32_t pending_count; /* Of those that are not planned yet. */
} dt_inners;

/* Marks the entries of a new catalog that need an inner plan. With `learns_decimals`, binding may find more: the
 * functions that have decimals under the * of their schema (ops/function/result.h). */
void dt_inners_find(dt_inners *inners, dt_catalog *catalog, const dt_dataset *root, bool learns_decimals);
/* Whether binding `tried` has found more. If so, and it was an inner plan, it is freed to be made again after them. */
bool dt_inners_find_more(dt_inners *inners, dt_catalog *catalog, const dt_dataset *root, const dt_plan *tried);
/* Readies the plan of the next one, whose inputs are ready, for dt_plan_make. NULL when there is no memory. */
dt_plan *dt_inners_add(dt_inners *inners, dt_catalog *catalog, dt_context *context);
/* A sink that runs the newest, once it is planned, until its columns are known. NULL when there is no memory. */
dt_operator *dt_inners_start(dt_inners *inners);
/* The newest one's plan, from which `earlier` leads to the others. NULL when there is none. */
dt_plan *dt_inners_plan(const dt_inners *inners);
/* As dt_run_visit_tasks, for a stage of any of them. */
void dt_inners_visit_tasks(const dt_inners *inners, const dt_stage *stage, dt_task_visitor visit, void *context);
/* Adds to a binding error that a function gave no rows to tell its columns by, if one did. */
void dt_inners_explain_failure(const dt_inners *inners, dt_error *error);
/* Frees a part of what they hold, after the plan that reads them. False once only their plans are left. */
bool dt_inners_dismantle(dt_inners *inners);
void dt_inners_clear(dt_inners *inners);

#endif
