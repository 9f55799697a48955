/* dispatch.h: who runs a user's functions.
 * An engine has factories by name, and one dispatcher, made when the first function is called. */
#ifndef DT_SCHED_DISPATCH_H
#define DT_SCHED_DISPATCH_H

#include "base/options.h"
#include "sched/context.h"

#define DT_ROLE_CHOICES "driver|worker"

/* One for each engine. Start with the first three fields set. */
typedef struct dt_dispatchers {
    dt_arena arena;
    dt_engine *engine;
    const dt_options *options; /* The engine's. */
    struct dt_named_factory *factories;
    dt_dispatcher made; /* Its `start` is NULL while there is none. */
    uint32_t user_count;
    uint64_t last_call_id;
} dt_dispatchers;

dt_status dt_dispatchers_register(dt_dispatchers *dispatchers, dt_slice name, dt_dispatcher_factory make, void *context,
                                  dt_error *error);
/* Before `changes` join the engine's options. A new `udf.` option ends the dispatcher, and so needs it idle. */
dt_status dt_dispatchers_reconsider(dt_dispatchers *dispatchers, const dt_options *changes, dt_error *error);
/* False at once unless a dispatcher is at work that can be waited for. */
bool dt_dispatchers_wait(dt_dispatchers *dispatchers, uint32_t timeout_us);
void dt_dispatchers_clear(dt_dispatchers *dispatchers);

/* Lends the dispatcher that `udf.dispatcher` names, for the function of `verb`. A failure is worded in the context. */
dt_status dt_dispatcher_borrow(dt_context *context, const char *verb, dt_dispatcher *out);
void dt_dispatcher_return(dt_context *context);

/* The built-in one, whose calls are letters in the mailbox of that job. */
dt_dispatcher dt_host_dispatcher(dt_context *context);

#endif
