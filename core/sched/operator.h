/* operator.h: the one interface of sources, operators and sinks.
 *
 * A task is a tree of operators, pulled from its root. An operator is a stackless coroutine: what outlives a pause
 * is in its struct, which starts with a dt_operator. It never sees the scheduler or a transport:
 *
 *     dt_batch *batch;
 *     dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
 *     if (poll != DT_POLL_READY) return poll;
 *
 * A constructor returns NULL only for want of memory. It owns its inputs in either case. What else it is given
 * (schemas, key lists, expressions) outlives the operator, except the spec struct itself. */
#ifndef DT_SCHED_OPERATOR_H
#define DT_SCHED_OPERATOR_H

#include "sched/spillable.h"

typedef struct dt_operator dt_operator;

/* An operator that holds rows is given a share of the budget, and works in one as small as this, however large its
 * input. Only outsize rows may take it over its share, by the two or three that it cannot do without. */
#define DT_LEAST_SHARE (128 * DT_KIB)

typedef enum dt_stall {
    DT_STALL_STARVED, /* The job is about to wait for outside input, so part-filled batches should move on. */
    DT_STALL_DEADLOCK /* Nothing can run and the host owes nothing, so a full queue should take more and spill. */
} dt_stall;

typedef struct dt_operator_class {
    /* Hands over the next batch, which has at least one row. A sink gives none, and answers DONE at its end. */
    dt_poll (*next)(dt_operator *op, dt_fuel *fuel, dt_batch **out);
    /* Frees what the operator holds, in any state, even half-built, and quickly: long lists go to dt_discard.
     * Called once, as soon as it answers DONE or is freed. May be NULL. */
    void (*clear)(dt_operator *op);
    /* Asked of a task's root. True if it woke a task. May be NULL. */
    bool (*unstall)(dt_operator *op, dt_stall stall);
    bool starts_stage; /* A scan or an exchange's reader: its rows are the stage's `rows_in`. */
} dt_operator_class;

struct dt_operator {
    const dt_operator_class *methods;
    dt_context *context;
    dt_operator *inputs[2];
    dt_batch *parked; /* Made when the fuel ran out; the next pull gets it. */
    bool ended;
};

/* Allocates a zeroed struct of `size` bytes that starts with a dt_operator. Inputs may be NULL. */
void *dt_operator_new(dt_context *context, const dt_operator_class *methods, size_t size, dt_operator *input,
                      dt_operator *second_input);
/* Asks for the next batch. Yields by itself when the fuel is spent or the budget is tight, so a loop around it is
 * bounded. After DONE it keeps answering DONE. */
dt_poll dt_pull(dt_operator *op, dt_fuel *fuel, dt_batch **out);
/* Ends an operator and its inputs early, which is how a satisfied consumer stops its producers. */
void dt_operator_stop(dt_operator *op);
void dt_operator_free(dt_operator *op); /* Accepts NULL. */

#endif
