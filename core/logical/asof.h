/* asof.h: the part of the verb `join` that binds `asof` and `tolerance`. */
#ifndef DT_LOGICAL_ASOF_H
#define DT_LOGICAL_ASOF_H

#include "logical/bind.h"

/* Loops and steps that make it an as-of join if the verb's arguments ask for one. `both` has both sides' names. */
void dt_bind_asof(dt_verb_call *verb, dt_join_node *join, dt_binding *both);

#endif
