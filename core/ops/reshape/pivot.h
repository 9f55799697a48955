/* pivot.h: the values that become a pivot's columns, and the operator that spreads groups over them. */
#ifndef DT_OPS_RESHAPE_PIVOT_H
#define DT_OPS_RESHAPE_PIVOT_H

#include "column/keys.h"
#include "sched/operator.h"

enum { DT_MOST_PIVOT_COLUMNS = 10000 };

/* ---- pivot_values.c ---- */

typedef struct dt_pivot_value {
    dt_slice key, name;
    uint32_t position; /* Among the values, as their columns stand. The planner sets it. */
} dt_pivot_value;

/* Start with the arena. */
typedef struct dt_pivot_values {
    dt_arena *arena;
    dt_pivot_value **items; /* In the order of their keys. */
    uint32_t count;
} dt_pivot_values;

/* NULL if it is not there, or if `scratch` has failed. */
dt_pivot_value *dt_pivot_values_find(const dt_pivot_values *values, const dt_value *value, dt_string *scratch,
                                     dt_fuel *fuel);
/* For a value that is not there. NULL when there is no memory. */
dt_pivot_value *dt_pivot_values_add(dt_pivot_values *values, const dt_value *value, dt_string *scratch, dt_fuel *fuel);
/* Passes its input on, and adds each value of the first column but NULL. It fails beyond DT_MOST_PIVOT_COLUMNS. */
dt_operator *dt_pivot_finder_new(dt_context *context, dt_pivot_values *values, dt_operator *input);

/* ---- pivot.c ---- */

/* Outlives the operator. The input has one row for each group and value, sorted by the groups' keys. */
typedef struct dt_pivot_spec {
    const dt_schema *output; /* The input's first `shown_count` columns, and then the cells. */
    uint32_t shown_count;
    const dt_sort_key *keys;
    uint32_t key_count;
    /* After the shown columns, the input has the value, a cell for each aggregate, and what each is for no rows. */
    uint32_t aggregate_count;
    const dt_pivot_values *values;
    const uint32_t *cells; /* By value and then aggregate: a position in the output, or 0 if unread, counted from 1. */
} dt_pivot_spec;

/* One row for each group. */
dt_operator *dt_pivot_new(dt_context *context, const dt_pivot_spec *spec, dt_operator *input);

#endif
