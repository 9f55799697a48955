/* reshape.h: the nodes of pivot, unpivot, describe and session. */
#ifndef DT_LOGICAL_RESHAPE_H
#define DT_LOGICAL_RESHAPE_H

#include "logical/bind.h"
#include "ops/reshape/pivot.h"

/* It reads the value, then a cell for each aggregate, and then what each is for no rows. It defines a column for each
 * value and aggregate, with ids that count up. */
typedef struct dt_pivot_node {
    dt_logical node;
    dt_ids shown_keys;
    dt_pivot_values *values;
    uint32_t aggregate_count, first_id;
} dt_pivot_node;

/* It reads the columns that become rows. */
typedef struct dt_unpivot_node {
    dt_logical node;
    dt_slice *names;
    uint32_t name, value;
    bool keeps_nulls;
} dt_unpivot_node;

/* It reads what dt_describe_new takes, and defines the columns of dt_summary_schema, with ids that count up. */
typedef struct dt_describe_node {
    dt_logical node;
    dt_schema columns;
    uint32_t first_id;
} dt_describe_node;

/* Its last key is the time. */
typedef struct dt_session_node {
    dt_logical node;
    uint64_t gap; /* In the time's own unit. */
    uint32_t start, end;
} dt_session_node;

extern const dt_logical_class dt_pivot_class, dt_unpivot_class, dt_describe_class, dt_session_class;

/* The second half of a pivot, over the groups that its first half gives. */
dt_verb_binder dt_bind_pivot_columns;

#endif
