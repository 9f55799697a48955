/* functions.h: a user's functions. The reference applies one to all of its rows at once, and the host to whatever rows
 * the engine hands to each call. */
#ifndef DT_TESTS_SIM_FUNCTIONS_H
#define DT_TESTS_SIM_FUNCTIONS_H

#include "sim/formula.h"

typedef struct user_function user_function;
struct user_function {
    /* Gives results for its inputs, which have keys and a group number at their end if it is a function of groups. */
    table *(*apply)(const user_function *f, const table *const inputs[2]);
    const formula *formula;
    const table *inputs[2], *results; /* For their columns. */
};

/* The calls that one job has begun. Start with {0}. */
typedef struct calls {
    struct call *newest;
} calls;

/* Gives the call's next results, asks for its rows, or ends it. Frees the request's rows. */
void answer_call(calls *open, const user_function *f, dt_engine *engine, dt_job *job, const dt_request *request,
                 dt_error *error);

#endif
