/* nodes.h: the kinds of logical node, each with what it has besides a dt_logical. The file that is named defines it. */
#ifndef DT_LOGICAL_NODES_H
#define DT_LOGICAL_NODES_H

#include "logical/catalog.h"
#include "logical/plan.h"
#include "ops/function/call.h"
#include "ops/join/join.h"
#include "ops/window/window.h"
#include "shuffle/exchange.h"

/* ---- scan.c ---- */

/* It defines a column for each of its source's, with ids that count up. */
typedef struct dt_scan_node {
    dt_logical node;
    dt_catalog_entry *entry;
    dt_source *source; /* The entry's own, that of its inner plan, or NULL for its cache. */
    uint32_t first_id, count;
    uint64_t limit; /* Only so many of its first rows are wanted, or DT_NO_LIMIT. */
} dt_scan_node;

/* The root, and the filling of a cache: where rows leave the plan, under their names. */
typedef struct dt_sink_node {
    dt_logical node;
    dt_schema columns;
    dt_catalog_entry *entry; /* Of the cache. */
} dt_sink_node;

extern const dt_logical_class dt_scan_class, dt_cached_class, dt_output_class, dt_fill_cache_class;

/* ---- shared.c ---- */

/* A dataset that the plan uses more than once, and computes once. It is no node's input. */
typedef struct dt_shared_node {
    dt_logical node;
    dt_schema columns;
    struct dt_use_node *uses;
    uint32_t use_count;
    uint32_t id; /* For `explain`. */
} dt_shared_node;

/* It has ids of its own for the columns, which count up, so that a dataset can be joined to itself. */
typedef struct dt_use_node {
    dt_logical node;
    dt_shared_node *shared;
    struct dt_use_node *next;
    uint32_t first_id;
} dt_use_node;

extern const dt_logical_class dt_shared_class, dt_use_class;

/* ---- filter.c ---- */

/* A list of conditions that must all hold. They are tested in order, so one may guard the next from failing. */
typedef struct dt_condition {
    const dt_expr *expr;
    struct dt_condition *next;
} dt_condition;

typedef struct dt_filter_node {
    dt_logical node;
    dt_condition *conditions;
} dt_filter_node;

/* A skip is a filter whose dropped rows count in the status, so no other condition may get at them first. */
extern const dt_logical_class dt_filter_class, dt_skip_class;

/* Appends each term of an `and` on its own. */
void dt_conditions_add(dt_logical_plan *plan, dt_condition **list, const dt_expr *expr);
void dt_conditions_mark_read(dt_logical_plan *plan, const dt_logical *reader, const dt_condition *list);
void dt_conditions_explain(const dt_condition *list, const char *first, dt_string *text);
/* All of a list that is not empty, as one expression. NULL when there is no memory. */
const dt_expr *dt_conditions_and(dt_arena *arena, const dt_condition *list);

/* ---- compute.c ---- */

/* It appends columns. The `value` of each may name those before it. */
typedef struct dt_compute_node {
    dt_logical node;
    dt_ids columns;
} dt_compute_node;

extern const dt_logical_class dt_compute_class;

/* The column that holds `expr`: the one that it merely names, one of the node's that is equal, or a new one. The node
 * is made if it is NULL and there is need. */
uint32_t dt_compute(dt_logical_plan *plan, dt_compute_node **node, dt_slice name, const dt_expr *expr);
/* The column that an operator compares in place of the column `id`: that one, or a hidden one with its keys. */
uint32_t dt_compute_key(dt_logical_plan *plan, dt_compute_node **node, uint32_t id, dt_key_use use);
/* As dt_compute, with 0 in place of a new one. */
uint32_t dt_find_computed(dt_logical_plan *plan, const dt_compute_node *node, const dt_expr *expr);
/* A new one, whatever `expr` is. */
uint32_t dt_compute_anew(dt_logical_plan *plan, dt_compute_node **node, dt_slice name, const dt_expr *expr);
void dt_explain_computed(dt_string *text, const dt_expr *value, dt_slice name);

/* ---- position.c and sample.c ---- */

typedef struct dt_limit_node {
    dt_logical node;
    uint64_t count;
} dt_limit_node;

typedef struct dt_sample_node {
    dt_logical node;
    double fraction;
    uint64_t seed;
} dt_sample_node;

/* It appends a column whose order is the rows' present one. */
typedef struct dt_ordinal_node {
    dt_logical node;
    uint32_t column;
    bool is_position; /* It counts from 0 with no gaps, however many tasks there are. */
} dt_ordinal_node;

extern const dt_logical_class dt_limit_class, dt_sample_class, dt_ordinal_class;

/* ---- sort.c and repartition.c ---- */

typedef struct dt_sort_node {
    dt_logical node;
    uint64_t limit;
    bool is_within;      /* Each partition is sorted on its own. */
    bool restores_order; /* It sorts by an ordinal, which matters only to a reader that uses the order. */
} dt_sort_node;

typedef struct dt_repartition_node {
    dt_logical node;
    dt_placement placement;
    uint32_t count;
    dt_mode mode;
} dt_repartition_node;

/* Coalescing has only the count. A hash places a row without regard to the others, so it is a kind of its own. */
extern const dt_logical_class dt_sort_class, dt_repartition_class, dt_hash_repartition_class, dt_coalesce_class;

/* ---- calls.c: aggregates and windows ---- */

typedef struct dt_logical_call {
    dt_window_call spec; /* All but its positions. A call of an aggregate node has no frame. */
    uint32_t arguments[DT_MAX_AGGREGATE_ARGUMENTS], filter; /* The filter may be 0. */
} dt_logical_call;

/* Only the keys and the results come out of an aggregate. A window sorts its input by its keys, and appends its
 * results. */
typedef struct dt_calls_node {
    dt_logical node;
    dt_ids results;
    uint32_t ordinal; /* Of a window: the column that orders the rows that tie, or 0 for their order in its input. */
    uint32_t limit;   /* Of a window: only so many first rows of each partition are wanted, or 0 for all. */
} dt_calls_node;

extern const dt_logical_class dt_aggregate_class, dt_window_class;

/* ---- join.c and sets.c ---- */

typedef enum dt_join_strategy {
    DT_JOIN_AUTO,
    DT_JOIN_BY_HASH,
    DT_JOIN_BY_MERGE,
    DT_JOIN_BY_BROADCAST
} dt_join_strategy;

typedef struct dt_join_node {
    dt_logical node;
    dt_join_kind kind;
    dt_join_strategy strategy;
    dt_keys keys[2]; /* Pairwise of the same type. */
    bool nulls_match;
    dt_condition *conditions;           /* Part of the match. */
    dt_join_inequality inequalities[2]; /* So are these, whose columns are ids. */
    uint32_t inequality_count;
    uint32_t ordinal; /* Only of an as-of join: the column that orders the right rows that tie. */
} dt_join_node;

/* Whether a side's rows can come out with no match, or without the row that they match. */
static inline bool dt_join_preserves(dt_join_kind kind, int side) {
    if (kind == DT_JOIN_INNER || kind == DT_JOIN_FULL) return kind == DT_JOIN_FULL;
    return (kind == DT_JOIN_RIGHT) == (side == DT_RIGHT);
}

const char *dt_join_kind_name(dt_join_kind kind);
/* Converts a key of each side to one type, or to NULL when there is no memory. False if they can never be equal. */
bool dt_unify_join_keys(dt_arena *arena, const dt_expr *keys[2]);

/* An inequality taken apart. */
typedef struct dt_comparison {
    const dt_expr *operands[2];
    int lesser;
    bool is_strict;
} dt_comparison;

/* False unless the condition is a call of <, <=, > or >=. */
bool dt_split_inequality(const dt_expr *condition, dt_comparison *out);
static inline dt_comparison dt_comparison_mirrored(dt_comparison c) {
    return (dt_comparison){{c.operands[1], c.operands[0]}, !c.lesser, c.is_strict};
}
/* Converts the operands to one type, or to NULL when there is no memory. False if they had one already. */
bool dt_unify_comparison(dt_arena *arena, dt_comparison *comparison);
/* For the column that an operand is computed into: its spelling. */
dt_slice dt_name_of_bound(dt_logical_plan *plan, const dt_expr *bound);
/* One item of what a join is on, after `index` others. */
void dt_explain_join_term(dt_string *text, uint32_t index, dt_slice left, const dt_join_inequality *inequality,
                          dt_slice right);

/* Its columns have ids that count up. Each comes from a column of the same type on either side. */
typedef struct dt_union_node {
    dt_logical node;
    dt_schema columns;
    uint32_t first_id;
    dt_ids sources[2];
} dt_union_node;

/* A repeat node gives each row as often as the column that it reads says. */
extern const dt_logical_class dt_join_class, dt_union_class, dt_repeat_class;

/* ---- function.c ---- */

/* It reads all that the function sees. One that takes groups has their keys, and then those of a secondary sort. */
typedef struct dt_function_node {
    dt_logical node;
    const dt_options *arguments;
    const char *verb;
    int32_t shape;
    dt_schema shown[2], group_keys; /* The function's inputs, and the keys as it knows them. */
    uint32_t input_count;
    uint32_t side;      /* With two inputs: the column that is true for a row of the second. */
    bool learns;        /* Its first rows tell its columns, to an inner plan (job/inner.h). */
    dt_schema declared; /* What it is then asked for, if it has a schema: see ops/function/result.h. */
    dt_schema expected; /* From the function. */
    uint32_t first_id;  /* It defines those columns, with ids that count up, unless it filters or reduces. */
} dt_function_node;

extern const dt_logical_class dt_function_class;

#endif
