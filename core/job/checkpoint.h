/* checkpoint.h: keeps each finished producer's rows in a file, and gives them back in place of running it.
 *
 * There is no manifest and no lock. A file appears whole or not at all, and its name and its trailer say all that its
 * rows depend on. So any set of files is a sound checkpoint, whoever wrote them and whenever they stopped. */
#ifndef DT_JOB_CHECKPOINT_H
#define DT_JOB_CHECKPOINT_H

#include "job/job.h"

/* The job's folder, which is empty if it has no checkpoint. */
dt_slice dt_checkpoint_folder(const dt_options *options);
/* Before planning: has each source ask for enough tasks that little is lost with one. */
void dt_checkpoint_cut_sources(dt_job *job);

/* For a job whose plan has told the time. If the folder has files of the same job over the same inputs, the job takes
 * the time that their names hold. It must then plan again. */
dt_poll dt_checkpoint_recall_time(dt_job *job);

/* It belongs to one attempt, which has its plan. NULL when there is no memory. */
dt_checkpoint *dt_checkpoint_new(dt_job *job);
/* Finds what can be reused, and takes the stages that nobody needs out of the run. READY at once after that. */
dt_poll dt_checkpoint_open(dt_checkpoint *self);
/* As dt_stage_build. */
dt_operator *dt_checkpoint_build(dt_checkpoint *self, dt_stage *stage, uint32_t task);
/* Whether the run has failed on a damaged file, which is now forgotten. True once for each. Accepts NULL. */
bool dt_checkpoint_take_damage(dt_checkpoint *self);
/* Removes one more file of the job's, or an outdated one of its plan's. False once none is left. */
bool dt_checkpoint_remove_file(dt_checkpoint *self);
void dt_checkpoint_free(dt_checkpoint *self); /* Accepts NULL. */

#endif
