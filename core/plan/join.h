/* join.h: the node that joins, for the verbs that make one. */
#ifndef DT_PLAN_JOIN_H
#define DT_PLAN_JOIN_H

#include "ops/join/join.h"
#include "plan/node.h"

typedef enum dt_join_strategy {
    DT_JOIN_AUTO,
    DT_JOIN_BY_HASH,
    DT_JOIN_BY_MERGE,
    DT_JOIN_BY_BROADCAST
} dt_join_strategy;

typedef struct dt_joining {
    dt_join_kind kind;
    dt_join_strategy strategy;
    dt_keys keys[2]; /* Pairwise of the same type. */
    bool nulls_match;
    const dt_expr *condition;
} dt_joining;

/* Its columns are the left's and then, unless it is a semi or anti join, the right's. */
dt_node *dt_node_join(dt_plan *plan, dt_node *left, dt_node *right, const dt_joining *joining);

#endif
