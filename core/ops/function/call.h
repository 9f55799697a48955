/* call.h: the operator that hands rows to a user's function, and those that prepare groups for it. */
#ifndef DT_OPS_FUNCTION_CALL_H
#define DT_OPS_FUNCTION_CALL_H

#include "ops/function/result.h"
#include "ops/sort/sort.h"

/* What a function sees of the operator's input, as one of its own inputs. */
typedef struct dt_call_input {
    dt_schema columns;
    uint32_t *positions;
} dt_call_input;

/* Outlives the operator. */
typedef struct dt_call_spec {
    dt_function_call call; /* All but its id and partition. */
    dt_call_input inputs[2];
    uint32_t side_column; /* With two inputs: the column that is true for a row of the second. */
    dt_call_result result;
    uint64_t shown_rows; /* So far, for progress. */
} dt_call_spec;

/* The results come in the order of the rows, however many calls the dispatcher has in flight. */
dt_operator *dt_call_new(dt_context *context, dt_call_spec *spec, uint32_t partition, dt_operator *input);

/* Appends a column that numbers the runs of equal keys, from 0. */
dt_operator *dt_number_groups_new(dt_context *context, const dt_sort_key *keys, uint32_t key_count, dt_operator *input);
/* Sorts as much at a time as its share holds, so that equal keys mostly meet and nothing spills. */
dt_operator *dt_sort_in_chunks_new(dt_context *context, const dt_sort_spec *spec, dt_operator *input);

#endif
