/* sort.h: stable sorting and merging, in bounded memory. */
#ifndef DT_OPS_SORT_SORT_H
#define DT_OPS_SORT_SORT_H

#include "column/keys.h"
#include "sched/operator.h"

#define DT_NO_LIMIT UINT64_MAX

typedef struct dt_sort_spec {
    const dt_schema *schema; /* Of the input and the output. */
    const dt_sort_key *keys;
    uint32_t key_count;
    uint64_t limit; /* Only this many first rows are given, which makes a sort a top-k. */
    size_t share;   /* What it may hold besides spools. At least DT_LEAST_SHARE. */
} dt_sort_spec;

dt_operator *dt_sort_new(dt_context *context, const dt_sort_spec *spec, dt_operator *input);

/* Inputs that are made only when they are needed. `open` returns NULL when there is no memory. */
typedef struct dt_merge_inputs {
    void *state; /* Outlives the merge. */
    uint32_t count;
    dt_operator *(*open)(void *state, uint32_t index);
} dt_merge_inputs;

/* Merges inputs that are each sorted; of equal rows, an earlier input's go first. It opens them in order, and no more
 * at once than its share allows, making passes through spools when there are more. */
dt_operator *dt_merge_new(dt_context *context, const dt_sort_spec *spec, const dt_merge_inputs *inputs);

#endif
