/* cluster.h: a job with the option `cluster`, which either plans for a cluster or runs one task of such a plan.
 * The first hands the second a briefing: what its sources have found out, and a hash of the plan to arrive at. */
#ifndef DT_JOB_CLUSTER_H
#define DT_JOB_CLUSTER_H

#include "job/job.h"

static inline bool dt_job_is_for_cluster(const dt_job *job) { return dt_options_first(job->options, "cluster"); }

/* Before its sources describe themselves: refuses what no cluster can run, and briefs the sources of a task. */
dt_status dt_cluster_prepare(dt_job *job);
/* After that: refuses those that cannot be read again, and cuts the files that any task can find its place in. */
dt_status dt_cluster_cut_sources(dt_job *job);
/* Once the plan is made: lists its stages, or keeps only the job's own task. */
dt_status dt_cluster_take_plan(dt_job *job);

#endif
