/* states.h: batches of states, from the rows that they start as to the results that they end as.
 * Such a batch has the keys and then each call's columns, and no selection. Only the columns that are never NULL may
 * be constant; the others are flat. Functions that return one return NULL when there is no memory. */
#ifndef DT_OPS_AGGREGATE_STATES_H
#define DT_OPS_AGGREGATE_STATES_H

#include "ops/aggregate/function.h"

typedef struct dt_state_layout {
    dt_context *context;
    const dt_aggregate_call *calls;
    uint32_t key_count, call_count;
    dt_schema schema;
    bool *nullable; /* For each column after the keys. */
} dt_state_layout;

bool dt_state_layout_init(dt_state_layout *layout, dt_context *context, dt_arena *arena, const dt_aggregate_spec *spec);

/* Each row as a state of its own. */
dt_batch *dt_states_from_rows(const dt_state_layout *layout, const dt_batch *rows);
/* States that have travelled, and so may be of any form. */
dt_batch *dt_states_from_batch(const dt_state_layout *layout, const dt_batch *batch);
/* The states of groups that have no rows, with the keys of `keys`. All are constant, as if they had travelled. */
dt_batch *dt_states_empty(const dt_state_layout *layout, const dt_batch *keys);

/* Merges them into a table that has been prepared for them. False when there is no memory. */
bool dt_states_merge(const dt_state_layout *layout, const dt_batch *states, dt_group_table *table, uint64_t seed,
                     dt_fuel *fuel);
/* Answers READY with the keys and the results of flat states, or FAILED. */
dt_poll dt_states_finish(const dt_state_layout *layout, const dt_batch *states, dt_batch **out);

#endif
