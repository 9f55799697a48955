/* queue.h: what a job cannot spill limits how many fit in an engine at once, so the others wait to start.
 * They wait only while those work, since nobody may be stepping them, or they may need a new job's rows. */
#ifndef DT_JOB_QUEUE_H
#define DT_JOB_QUEUE_H

#include "job/job.h"

/* Whether the job has yet to start, and the engine has as many running as fit. */
bool dt_job_lacks_room(const dt_job *job);
/* Before each step: true while the job is to wait. Otherwise it has its place from then on. */
bool dt_job_queues(dt_job *job, uint64_t now_ns);
/* After a quantum that did more than find nothing to do. */
void dt_engine_note_work(dt_engine *engine, uint64_t now_ns);
/* Once it has ended. */
void dt_job_give_up_place(dt_job *job);

#endif
