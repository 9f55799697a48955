/* fingerprint.h: all that a checkpoint's rows depend on, in three hashes. */
#ifndef DT_JOB_FINGERPRINT_H
#define DT_JOB_FINGERPRINT_H

#include "job/job.h"

typedef struct dt_fingerprint {
    uint64_t plan;    /* Which job it is. */
    uint64_t setup;   /* Its inputs, its options and the release. */
    uint64_t attempt; /* Its types, the stages that follow from them, and its time if it has told that. */
} dt_fingerprint;

/* Before the job has its plan, `attempt` means nothing. False when there is no memory. */
bool dt_fingerprint_take(const dt_job *job, dt_fingerprint *fingerprint, dt_fuel *fuel);
/* Whether the fingerprint would change with the rows that this stage makes of its inputs. */
bool dt_fingerprint_covers(const dt_job *job, const dt_stage *stage);

#endif
