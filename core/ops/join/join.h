/* join.h: joins two inputs on equal keys, in bounded memory whatever their size or skew. */
#ifndef DT_OPS_JOIN_JOIN_H
#define DT_OPS_JOIN_JOIN_H

#include "expr/expr.h"
#include "sched/operator.h"

typedef enum dt_join_kind {
    DT_JOIN_INNER,
    DT_JOIN_LEFT,
    DT_JOIN_RIGHT,
    DT_JOIN_FULL,
    DT_JOIN_SEMI,
    DT_JOIN_ANTI
} dt_join_kind;

enum { DT_LEFT, DT_RIGHT };

typedef struct dt_join_spec {
    dt_join_kind kind;
    const dt_schema *inputs[2]; /* By DT_LEFT and DT_RIGHT. No column id is on both sides. */
    /* Positions of keys, whose types are the same on both sides. With none, every pair of rows is a candidate. */
    const uint32_t *keys[2];
    uint32_t key_count;
    bool nulls_match;         /* For set operations; otherwise a NULL key joins nothing. */
    const dt_expr *condition; /* Part of the match, over columns of both sides. May be NULL. */
    const dt_schema *output;  /* Columns of either side, by id. A semi or anti join has only the left's. */
    int build_side;           /* Read to its end first, and held. Any kind of join can build either side. */
    size_t share;             /* What it may hold besides spools. At least DT_LEAST_SHARE. */
} dt_join_spec;

dt_operator *dt_hash_join_new(dt_context *context, const dt_join_spec *spec, dt_operator *left, dt_operator *right);
/* For inputs that are sorted by their keys, ascending with NULLs last. */
dt_operator *dt_merge_join_new(dt_context *context, const dt_join_spec *spec, dt_operator *left, dt_operator *right);

#endif
