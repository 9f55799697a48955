/* aggregate.h: groups rows by key and aggregates each group, in bounded memory. */
#ifndef DT_OPS_AGGREGATE_AGGREGATE_H
#define DT_OPS_AGGREGATE_AGGREGATE_H

#include "column/keys.h"
#include "sched/operator.h"

typedef struct dt_aggregate_function dt_aggregate_function;

/* By its lower-case name, or NULL. */
const dt_aggregate_function *dt_aggregate_find(dt_slice name);
const char *dt_aggregate_name(uint32_t index); /* NULL past the last. */

#define DT_MAX_AGGREGATE_ARGUMENTS 2

typedef struct dt_aggregate_call {
    const dt_aggregate_function *function;
    uint32_t argument_count; /* None for count(*). */
    /* The types that the arguments have; dt_aggregate_bind changes them to those that they must be converted to. */
    dt_type argument_types[DT_MAX_AGGREGATE_ARGUMENTS];
    bool distinct;
    bool has_keys;                /* See dt_aggregate_take_keys. */
    bool descending, nulls_first; /* See dt_aggregate_take_order. */
    dt_type type;                 /* Of the result, set by dt_aggregate_bind. */
    dt_slice label;               /* As it was written, for messages. */
    /* Positions in the input. */
    uint32_t arguments[DT_MAX_AGGREGATE_ARGUMENTS];
    uint32_t filter; /* A bool column, or DT_NO_COLUMN. */
    uint32_t order_count;
    const dt_sort_key *order; /* In which it takes a group's rows. Those that tie keep theirs. */
} dt_aggregate_call;

dt_status dt_aggregate_bind(dt_memory *memory, dt_aggregate_call *call, dt_error *error);
/* Has a bound call that orders by its last argument, or that is `distinct` in its only one, compare a second argument
 * instead, which has the keys of those values. False, changing nothing, if it has no room for one. */
bool dt_aggregate_take_keys(dt_aggregate_call *call);
/* Has a bound call that picks the first or last row by one key take that key, of `type`, as a second argument in place
 * of its order, so that it can combine. Any other call stays as it is. */
bool dt_aggregate_take_order(dt_aggregate_call *call, dt_type type);
bool dt_aggregate_is_count(const dt_aggregate_call *call); /* So it gives 0 for no rows, where others give NULL. */
bool dt_aggregate_counts_distinct(const dt_aggregate_call *call);
bool dt_aggregate_finds_repeats(const dt_aggregate_call *call); /* To drop them, or to count them. */
bool dt_aggregate_orders_by(const dt_aggregate_call *call, uint32_t argument);
bool dt_aggregate_takes_fraction(const dt_aggregate_call *call); /* A constant from 0 to 1, as its second argument. */
bool dt_aggregate_picks_a_value(const dt_aggregate_call *call);  /* Of its first argument, unchanged. */
/* Whether its result depends on the order of the rows. The operator keeps that order for each key, in every phase. */
bool dt_aggregate_needs_order(const dt_aggregate_call *call);
/* Whether it has a partial state, and so can be combined on the map side. */
bool dt_aggregate_can_combine(const dt_aggregate_call *call);

typedef enum dt_aggregate_phase {
    DT_AGGREGATE_WHOLE,   /* Rows in, results out. */
    DT_AGGREGATE_COMBINE, /* Rows in, states out, perhaps several for a key. It never spills. */
    DT_AGGREGATE_FINISH   /* States in, results out. */
} dt_aggregate_phase;

/* The keys come first in every phase's input and output. After them, results are one column for each call.
 * With no keys, WHOLE and FINISH give exactly one row. With no calls, this is `distinct`. */
typedef struct dt_aggregate_spec {
    dt_aggregate_phase phase;
    const dt_schema *input;
    uint32_t key_count;
    const dt_aggregate_call *calls;
    uint32_t call_count;
    size_t share; /* What it may hold besides spools. At least DT_LEAST_SHARE. */
} dt_aggregate_spec;

/* Appends the columns of the calls' states, which follow the keys out of COMBINE and into FINISH. */
bool dt_aggregate_add_state_fields(const dt_aggregate_call *calls, uint32_t call_count, dt_arena *arena,
                                   dt_schema *schema);
dt_operator *dt_aggregate_new(dt_context *context, const dt_aggregate_spec *spec, dt_operator *input);

#endif
