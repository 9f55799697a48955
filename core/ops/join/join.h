/* join.h: joins two inputs on equal keys and inequalities, in bounded memory whatever their size or skew. */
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

static inline bool dt_join_gives_pairs(dt_join_kind kind) { return kind != DT_JOIN_SEMI && kind != DT_JOIN_ANTI; }

/* Between a column of each side, of one type. A NULL meets none. */
typedef struct dt_join_inequality {
    uint32_t columns[2];
    int lesser_side;
    bool is_strict;
} dt_join_inequality;

typedef struct dt_join_spec {
    dt_join_kind kind;
    const dt_schema *inputs[2]; /* By DT_LEFT and DT_RIGHT. No column id is on both sides. */
    /* Positions of keys, whose types are the same on both sides. With none, every pair of rows is a candidate. */
    const uint32_t *keys[2];
    uint32_t key_count;
    bool nulls_match;         /* For set operations; otherwise a NULL key joins nothing. */
    const dt_expr *condition; /* Part of the match, over columns of both sides. May be NULL. */
    const dt_schema *output;  /* Columns of either side, by id. A semi or anti join has only the left's. */
    int build_side;           /* Read to its end first, and held. See dt_join_may_build_left. */
    size_t share;             /* What it may hold besides spools. At least DT_LEAST_SHARE. */

    /* Part of the match, for dt_range_join_new alone. */
    dt_join_inequality inequalities[2];
    uint32_t inequality_count;
    /* With one inequality: a left row's only candidate is the nearest right row. Of those that tie, it is the nearest
     * in the order of the right's column `ordinal`, as if that went on where the values leave off. */
    bool is_asof;
    uint32_t ordinal;
} dt_join_spec;

/* With inequalities, a left row that needs only one match must be the one that searches. */
static inline bool dt_join_may_build_left(const dt_join_spec *spec) {
    return !spec->inequality_count || (!spec->is_asof && dt_join_gives_pairs(spec->kind));
}

dt_operator *dt_hash_join_new(dt_context *context, const dt_join_spec *spec, dt_operator *left, dt_operator *right);
/* For inputs that are sorted by their keys, ascending with NULLs last. */
dt_operator *dt_merge_join_new(dt_context *context, const dt_join_spec *spec, dt_operator *left, dt_operator *right);
/* For a spec with inequalities. It sorts its inputs itself, and each of those sorts takes a further `share`. */
dt_operator *dt_range_join_new(dt_context *context, const dt_join_spec *spec, dt_operator *left, dt_operator *right);

#endif
