/* host_dispatcher.c: the dispatcher that leaves functions to the job's own host. A call is one letter, posted again
 * after each answer until the host ends it. */
#include "sched/dispatch.h"
#include "sched/mailbox.h"

typedef struct host_call {
    dt_letter letter;
    dt_function_call call;
} host_call;

static dt_status start_call(void *context, const dt_function_call *call, dt_batch *rows, void **running,
                            dt_error *error) {
    dt_memory *memory = ((dt_context *)context)->memory;
    host_call *host = *running = dt_alloc_zeroed(memory, sizeof *host);
    if (!host) {
        dt_batch_free(rows);
        return dt_fail_memory(memory, error);
    }
    host->call = *call;
    host->letter.request =
        (dt_request){sizeof(dt_request), DT_REQUEST_CALL, .handle = call->handle, .call = &host->call, .rows = rows};
    return DT_OK;
}

static dt_status submit_rows(void *context, void *running, dt_batch *rows, dt_error *error) {
    (void)context;
    (void)error;
    ((host_call *)running)->letter.request.rows = rows;
    return DT_OK;
}

static dt_status poll_call(void *context, void *running, dt_batch **out, int32_t *wanted_input, dt_error *error) {
    (void)error;
    dt_letter *letter = &((host_call *)running)->letter;
    dt_poll poll = dt_mailbox_ask(((dt_context *)context)->mailbox, letter, out);
    if (poll == DT_POLL_READY) return DT_OK;
    if (poll != DT_POLL_DONE) return DT_AGAIN;
    *wanted_input = letter->wanted_input;
    return letter->wanted_input == DT_NO_INPUT ? DT_DONE : DT_AGAIN;
}

static void end_call(void *context, void *running) {
    dt_mailbox_withdraw(((dt_context *)context)->mailbox, &((host_call *)running)->letter);
    dt_free(running);
}

dt_dispatcher dt_host_dispatcher(dt_context *context) {
    return (dt_dispatcher){sizeof(dt_dispatcher), 1, context, start_call, submit_rows, poll_call, .end = end_call};
}
