/* result.h: the columns of a function's rows, and fitting each batch that it gives to them by name.
 *
 * They are declared, or else learnt from its first batch: the input's columns keep their order, and their types where
 * the values allow, and new ones follow by name. No value is changed or dropped: it converts exactly, or the job fails.
 */
#ifndef DT_OPS_FUNCTION_RESULT_H
#define DT_OPS_FUNCTION_RESULT_H

#include "sched/context.h"

/* Shared by all the calls of one function in one plan. */
typedef struct dt_call_result {
    const char *verb;
    dt_schema *columns;
    /* The rest is only for columns that are not declared. Until they are learnt, `columns` stays as it is. */
    dt_arena *arena;
    dt_schema input;
    bool *had_value; /* For each column of `input`. */
    bool is_learnt;
} dt_call_result;

/* Sees flat rows that the function is given, whose first columns are those of `input`. */
void dt_call_result_watch(dt_call_result *result, const dt_batch *rows);
/* Takes a batch that has its `schema`, and gives one with exactly the result's columns. */
dt_poll dt_call_result_fit(dt_call_result *result, dt_context *context, dt_batch *given, dt_fuel *fuel, dt_batch **out);

#endif
