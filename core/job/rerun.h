/* rerun.h: which stages have to run, when some have run before and part of what they wrote is still there. */
#ifndef DT_JOB_RERUN_H
#define DT_JOB_RERUN_H

#include "physical/node.h"

/* Whether it may give other rows for the same plan and files. */
bool dt_node_is_opaque(const dt_node *node, const void *unused);

/* Sets each stage's `rerun_scope`, and changes nothing else. `lost` is NULL, or the exchange that has lost a block. */
void dt_plan_choose_reruns(dt_plan *plan, const dt_planned_exchange *lost);
/* Why the stage cannot run again, to follow "stage 3", or NULL if it can. */
const char *dt_stage_obstacle(const dt_stage *stage);
/* Whether a channel that the job's mode chose is in that group. */
bool dt_group_can_be_staged(const dt_plan *plan, const dt_stage *head);
/* Makes the plan a staged one, as far as it has still to run. */
void dt_plan_stage_the_rest(dt_plan *plan);

#endif
