/* result.h: the columns of a function's rows, and fitting each batch that it gives to them by name.
 *
 * They are declared, or else learnt from its first batch: the input's columns keep their order, and their types where
 * the values allow, and new ones follow by name. No value is changed or dropped: it converts exactly, or the job fails.
 *
 * A script gets decimals as floats, and may compute with them. So an input's decimal column, even under the * of a
 * declared schema, stays a decimal only if the first batch gives back values that the function was given. */
#ifndef DT_OPS_FUNCTION_RESULT_H
#define DT_OPS_FUNCTION_RESULT_H

#include "sched/context.h"

/* Shared by all the calls of one function in one plan. */
typedef struct dt_call_result {
    const char *verb;
    dt_schema *columns;
    /* The rest is only for a function whose first batch has something to tell. Until then `columns` stays as it is. */
    bool is_learning;
    dt_arena *arena;
    dt_schema inputs[2];
    dt_schema declared;       /* With float64 for the decimals under its *. It has no fields without a schema. */
    bool *had_value;          /* For each column of the first input. */
    uint64_t *given_decimals; /* A Bloom filter. NULL when the inputs have none. */
} dt_call_result;

/* Has the result learn from its first batch. `verb` and `columns` are set. False when there is no memory. */
bool dt_call_result_start_learning(dt_call_result *result, dt_arena *arena, const dt_schema inputs[2],
                                   dt_schema declared);
/* Sees flat rows that the function is given, whose first columns are those of that input. */
void dt_call_result_watch(dt_call_result *result, int32_t input, const dt_batch *rows);
/* Takes a batch that has its `schema`, and gives one with exactly the result's columns. */
dt_poll dt_call_result_fit(dt_call_result *result, dt_context *context, dt_batch *given, dt_fuel *fuel, dt_batch **out);

#endif
