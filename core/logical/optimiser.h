/* optimiser.h: applies the rules (rules/rules.h) to a bound plan, and then estimates its rows. */
#ifndef DT_LOGICAL_OPTIMISER_H
#define DT_LOGICAL_OPTIMISER_H

#include "logical/plan.h"

/* Set `disabled_rules`, and zero the rest. */
typedef struct dt_optimiser {
    uint32_t disabled_rules; /* A bit for each, in the order of their table. */
    uint32_t pass, done_count, rule;
} dt_optimiser;

/* From the job option `disable_rules`. */
dt_status dt_find_disabled_rules(const dt_options *options, uint32_t *disabled, dt_error *error);
/* It has ended if the plan's status is then DT_OK. The plan's `nodes` are in order, with some that are removed, each
 * column has its `last_reader`, and `explanation` has a line for each node. */
void dt_optimise(dt_logical_plan *plan, dt_optimiser *optimiser, dt_string *explanation);

#endif
