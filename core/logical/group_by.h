/* group_by.h: the steps of binding an aggregate, which is the verb's `node`. */
#ifndef DT_LOGICAL_GROUP_BY_H
#define DT_LOGICAL_GROUP_BY_H

#include "logical/calls.h"

/* The first of the verb's `names` has the keys, and the second has the results too. */
typedef struct dt_group_binding {
    dt_binding binding; /* For an expression over the keys and aggregate calls, whose column goes in `computed[1]`. */
    dt_verb_call *verb;
    bool has_computed_key;
    dt_ids key_values;
} dt_group_binding;

/* A loop that groups by the arguments under `key`, and then readies `groups`, which starts zeroed. */
void dt_bind_group_keys(dt_verb_call *verb, dt_group_binding *groups, const char *key);
/* Puts the aggregate, and what is computed before and after it, on the verb's input. */
void dt_apply_groups(dt_verb_call *verb, const dt_group_binding *groups);

#endif
