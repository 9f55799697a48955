/* merge_runs.h: sorted runs in spools, in input order, and the passes that merge them within a share. */
#ifndef DT_OPS_SORT_MERGE_RUNS_H
#define DT_OPS_SORT_MERGE_RUNS_H

#include "ops/sort/sort.h"
#include "storage/spool.h"

typedef struct dt_sorted_run {
    dt_spool *spool;
    size_t weight;  /* What a merge holds for it: its largest batch, and a little. */
    uint32_t level; /* How many passes made it. */
} dt_sorted_run;

/* Start with {.context = context, .spec = spec}. */
typedef struct dt_runs {
    dt_context *context;
    const dt_sort_spec *spec;
    dt_sorted_run *runs;
    uint32_t count;
    dt_sorted_run open; /* The one being written. */
    dt_operator *pass;  /* Merges some runs into the open one, which will take their place. */
    uint32_t place;     /* Of the last pass. */
    dt_operator *last_pass;
} dt_runs;

void dt_runs_clear(dt_runs *runs);
/* What the batches that a merge has open may take together. */
size_t dt_merge_room(const dt_context *context, const dt_sort_spec *spec);
/* The size for a run's batches, small enough that many runs can be merged at once. */
size_t dt_runs_batch_bytes(const dt_runs *runs);

/* Adds a batch to the open run, and ends that run. False when there is no memory. */
bool dt_runs_write(dt_runs *runs, dt_batch *batch);
bool dt_runs_end_run(dt_runs *runs);
/* Writes all the rows of a sorted operator as a run. */
dt_poll dt_runs_write_all(dt_runs *runs, dt_operator *input, dt_fuel *fuel);
/* Merges runs while there are too many to keep track of. No run may be begun until it has answered READY. */
dt_poll dt_runs_thin_out(dt_runs *runs, dt_fuel *fuel);
/* Gives the rows of all runs in order, after which none may be added. */
dt_poll dt_runs_next(dt_runs *runs, dt_fuel *fuel, dt_batch **out);

#endif
