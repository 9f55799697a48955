/* source.h: where a job's rows come from.
 * A source belongs to the job and outlives its attempts, so what it has learnt about its types is kept. */
#ifndef DT_SCHED_SOURCE_H
#define DT_SCHED_SOURCE_H

#include "base/string.h"
#include "sched/operator.h"

typedef struct dt_source dt_source;

/* For progress, which counts values. */
enum { DT_GUESSED_VALUE_BYTES = 8 };

/* Conditions that every row of a scan must meet, over the columns of `layout`. The plan checks them too. */
typedef struct dt_scan_filter {
    const struct dt_expr *const *conditions;
    uint32_t count;
    const dt_schema *layout;
} dt_scan_filter;

/* The parts of a nested value that a job uses. A scan may leave the others NULL. */
typedef struct dt_member_use {
    bool is_whole;
    struct dt_member_use *members; /* One for each of its type's. NULL when none is used. */
} dt_member_use;

/* What one task reads. */
typedef struct dt_scan_spec {
    uint32_t first_split, end_split;
    const uint32_t *columns; /* Ascending positions in the source's schema. There may be none. */
    uint32_t column_count;
    /* A scan may go by these two to leave rows out, and need not. */
    dt_scan_filter filter;
    uint64_t limit;            /* Only so many of its first rows are wanted. 0 for all. */
    const dt_member_use *uses; /* For each of its columns, or NULL when all are used whole. */
    bool is_preview;           /* It gives no rows, and only finds out what it would skip, for `explain`. */
} dt_scan_spec;

/* Where a split starts in a file, as a scan has found out. */
typedef struct dt_bookmark {
    uint64_t split; /* 0 for no bookmark. */
    uint64_t offset, line_ends;
    uint64_t state; /* The source's own. */
} dt_bookmark;

typedef enum dt_plan_outcome { DT_PLAN_MADE, DT_PLAN_DISPUTES_TYPES, DT_PLAN_FAILED } dt_plan_outcome;

typedef struct dt_source_class {
    /* Fills in the fields below, and answers READY. Called at the start of each attempt. Without `can_restart`, a
     * later change of types would fail the job, so the source looks harder now. */
    dt_poll (*describe)(dt_source *source, bool can_restart, dt_fuel *fuel);
    /* The rows of those splits, in order. On a value that does not fit, the scan widens the source's types and fails
     * with DT_TYPES_CHANGED. NULL when there is no memory. */
    dt_operator *(*scan)(dt_source *source, const dt_scan_spec *spec);
    /* One line, with no line end, on what it is and what was detected. */
    void (*explain)(const dt_source *source, dt_string *text);
    void (*free)(dt_source *source);
    /* After `describe`: makes about `wanted_tasks` splits, to be scanned one after another. May be NULL. */
    void (*cut)(dt_source *source);
    /* While a plan is made: leaves out of its scans the files that have no row for the filter. May be NULL. */
    void (*skip_files)(dt_source *source, const dt_scan_filter *filter);
    /* After a plan has been tried: whether it will describe itself otherwise for another try, with the types that were
     * disputed (column/inference.h), or from the files that were not skipped. May be NULL. */
    bool (*reconsider)(dt_source *source, dt_plan_outcome outcome);
    /* After `describe`: appends what it has found out, to be the `detected_schema` of a task's source. May be NULL. */
    void (*save_detected_schema)(const dt_source *source, dt_string *detected_schema);
} dt_source_class;

struct dt_source {
    const dt_source_class *methods;
    dt_context *context;
    dt_schema schema;     /* Stays as it is until the next `describe`. */
    uint32_t split_count; /* At least one. */
    bool repeatable;      /* Whether another attempt can read it again. */
    bool was_scanned;
    bool can_preview; /* Its scans heed `is_preview`. */
    bool labels_rows; /* Its batches have the `partition` that they were written with. */
    uint64_t size;    /* About how many bytes its rows take, or 0 if that is unknown. */
    uint64_t rows;    /* How many it has, or 0 if that is unknown. */
    /* Progress, in a unit of its own. Scans add to `done`, which the job zeroes for each attempt. */
    uint64_t total, done;
    uint64_t value_count; /* Stands in for an unknown `size` there, as soon as it can be told. Until then it is 0. */

    bool is_reconsidering;
    /* Whether the job would use a column of this name. NULL if it would use any. */
    bool (*is_named)(const void *job, dt_slice name);
    const void *job;

    /* For a checkpoint: */
    bool is_identified;    /* Its rows follow from its dataset and these two. */
    uint64_t input_hash;   /* Of its files' identities, sizes and times. */
    uint64_t reading_hash; /* Of what it has concluded about them. */
    uint32_t wanted_tasks;
    dt_bookmark bookmark; /* The newest. */

    /* For a cluster: */
    dt_slice detected_schema; /* In a task, what `describe` goes by in place of looking. */
    bool has_a_row_per_line;  /* So a task can find the start of any split that `cut` makes. */
};

#endif
