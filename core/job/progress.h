/* progress.h: how far a plan has run. */
#ifndef DT_JOB_PROGRESS_H
#define DT_JOB_PROGRESS_H

#include "physical/plan.h"

/* From 0 to 1, while its sources are open: of it and the job's earlier plans, and of it alone. */
double dt_plan_progress(const dt_plan *plan);
double dt_plan_own_progress(const dt_plan *plan);

#endif
