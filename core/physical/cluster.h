/* cluster.h: a plan whose tasks run on separate engines, with a host that carries the batches between them.
 *
 * Every engine makes the whole plan, and gets the same one. Then it keeps one task: the exchanges that the task reads
 * are filled from the host, and the task's rows go to the host, labelled with their partitions. The host gives each
 * partition's batches in the order of their producers, so an exchange keeps all the order that its input had. */
#ifndef DT_PHYSICAL_CLUSTER_H
#define DT_PHYSICAL_CLUSTER_H

#include "physical/node.h"

/* For the input of a range exchange: adds the stages that sample it, whose result each of its tasks then reads. */
dt_node *dt_node_with_sample(dt_plan *plan, dt_node *input, const dt_shuffle *shuffle);

/* The stages as a JSON array, each with the partitions that each of its tasks reads. */
void dt_plan_list_tasks(const dt_plan *plan, dt_string *json);
/* Cuts the plan down to one task. False when there is no memory. */
bool dt_plan_keep_task(dt_plan *plan, dt_stage *stage, uint32_t task);

#endif
