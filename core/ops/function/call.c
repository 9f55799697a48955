/* call.c: runs a function through the engine's dispatcher.
 *
 * A function of rows gets a call for each batch, as many at once as the dispatcher takes, and only the oldest is
 * polled. Any other gets one call, which asks for its rows. When that has two inputs, the rows of the one that it is
 * not reading wait in a spool, so it may read them in any order. A call is polled only when this operator is pulled,
 * which is what holds back a function with more rows than there is room for. */
#include "ops/function/call.h"

#include "sched/dispatch.h"
#include "storage/spool.h"

enum { MOST_CALLS = 64, CALL_FUEL = 2000 };

typedef struct open_call {
    void *running;
    uint32_t partition;
    dt_batch *rows; /* Of a filter: those that it is to judge. */
    uint32_t judged_count;
} open_call;

typedef struct caller {
    dt_operator op;
    dt_call_spec *spec;
    uint32_t partition;
    dt_dispatcher dispatcher; /* Borrowed at the first call. */
    open_call *calls;         /* A ring. */
    uint32_t width, oldest, open_count;
    bool all_started;
    int32_t wanted_input;
    dt_spool *waiting[2];
} caller;

static bool reads_its_rows(const caller *c) { return c->spec->call.shape >= DT_CALL_PARTITION; }

/* A dispatcher is outside code, so its failure may come with no words. */
static dt_poll fail_dispatch(const caller *c, dt_status status) {
    dt_error *error = c->op.context->error;
    if (error->code == DT_OK) dt_fail(error, status < 0 ? status : DT_MISUSE, "its dispatcher failed");
    dt_error_prepend(error, "%s: ", c->spec->result.verb);
    return DT_POLL_FAILED;
}

/* ---- Rows for the function ---- */

static dt_batch *view_input(const caller *c, int32_t input, const dt_batch *batch) {
    const dt_call_input *seen = &c->spec->inputs[input];
    return dt_batch_share(batch, seen->positions, seen->columns.count);
}

/* Takes a view, which may be NULL, and makes it fit for a host. */
static dt_poll present(caller *c, int32_t input, dt_batch *view, dt_fuel *fuel, dt_batch **out) {
    if (view && dt_batch_flatten(view)) view->schema = dt_schema_clone(view->memory, &c->spec->inputs[input].columns);
    if (!view || !view->schema) {
        dt_batch_free(view);
        return dt_poll_no_memory(c->op.context);
    }
    view->exact_decimals = c->op.context->exact_decimals;
    c->spec->shown_rows += view->row_count;
    dt_call_result_watch(&c->spec->result, input, view);
    dt_burn(fuel, (view->row_count + UINT64_C(100)) * view->column_count * 2);
    *out = view;
    return DT_POLL_READY;
}

/* Scatters a flat batch to the spools of the two inputs. */
static DT_NO_INLINE bool scatter_sides(caller *c, const dt_batch *batch) {
    const int64_t *sides = batch->columns[c->spec->side_column]->ints;
    uint32_t rows[DT_MAX_BATCH_ROWS];
    for (int32_t side = 0; side < 2; side++) {
        uint32_t count = 0;
        for (uint32_t row = 0; row < batch->row_count; row++) {
            rows[count] = row;
            count += sides[row] == side;
        }
        if (count == 0) continue;
        dt_batch *view = view_input(c, side, batch);
        if (!view || !dt_batch_select(view, rows, count)) {
            dt_batch_free(view);
            return false;
        }
        dt_spool_push(c->waiting[side], view);
    }
    return true;
}

static dt_poll next_view(caller *c, int32_t input, dt_fuel *fuel, dt_batch **view) {
    for (;;) {
        dt_poll poll = c->waiting[input] ? dt_spool_pop(c->waiting[input], fuel, view) : DT_POLL_DONE;
        if (poll != DT_POLL_DONE) return poll;
        dt_batch *batch;
        poll = dt_pull(c->op.inputs[0], fuel, &batch);
        if (poll != DT_POLL_READY) return poll;
        if (!c->waiting[input]) {
            *view = view_input(c, input, batch);
            dt_batch_free(batch);
            return DT_POLL_READY;
        }
        bool is_scattered = dt_batch_flatten(batch) && scatter_sides(c, batch);
        dt_burn(fuel, (batch->row_count + UINT64_C(100)) * batch->column_count * 2);
        dt_batch_free(batch);
        if (!is_scattered) return dt_poll_no_memory(c->op.context);
    }
}

static dt_poll next_rows(caller *c, int32_t input, dt_fuel *fuel, dt_batch **out) {
    dt_batch *view = NULL;
    dt_poll poll = next_view(c, input, fuel, &view);
    return poll == DT_POLL_READY ? present(c, input, view, fuel, out) : poll;
}

static dt_poll submit_wanted_rows(caller *c, dt_fuel *fuel) {
    if (!reads_its_rows(c) || (uint32_t)c->wanted_input >= c->spec->call.input_count) {
        return dt_poll_fail(c->op.context, DT_MISUSE, "%s: its function has no input %d to read", c->spec->result.verb,
                            (int)c->wanted_input);
    }
    dt_batch *rows = NULL;
    dt_poll poll = next_rows(c, c->wanted_input, fuel, &rows);
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    c->wanted_input = DT_NO_INPUT;
    dt_status status = c->dispatcher.submit(c->dispatcher.context, c->calls[0].running, rows, c->op.context->error);
    return status == DT_OK ? DT_POLL_READY : fail_dispatch(c, status);
}

/* ---- Calls ---- */

static dt_poll borrow_dispatcher(caller *c) {
    dt_context *context = c->op.context;
    if (dt_dispatcher_borrow(context, c->spec->result.verb, &c->dispatcher) != DT_OK) return DT_POLL_FAILED;
    size_t affordable = dt_memory_limit(context->memory) / 32 / context->batch_bytes;
    if (!reads_its_rows(c)) c->width = (uint32_t)dt_clamp(DT_MIN(c->dispatcher.width, affordable), 1, MOST_CALLS);
    c->calls = dt_alloc(context->memory, c->width * sizeof *c->calls);
    return c->calls ? DT_POLL_READY : dt_poll_no_memory(context);
}

/* Takes `rows`, which may be NULL. */
static dt_poll start_call(caller *c, dt_batch *rows) {
    dt_context *context = c->op.context;
    open_call opened = {.partition = rows ? rows->partition : c->partition};
    dt_poll poll = c->calls ? DT_POLL_READY : borrow_dispatcher(c);
    if (poll == DT_POLL_READY && rows && c->spec->call.shape == DT_CALL_FILTER) {
        opened.rows = dt_batch_share(rows, NULL, rows->column_count);
        if (!opened.rows) poll = dt_poll_no_memory(context);
    }
    if (poll != DT_POLL_READY) {
        dt_batch_free(rows);
        return poll;
    }
    dt_function_call call = c->spec->call;
    call.id = ++context->dispatchers->last_call_id;
    call.partition = opened.partition;
    dt_status status = c->dispatcher.start(c->dispatcher.context, &call, rows, &opened.running, context->error);
    if (status != DT_OK) {
        dt_batch_free(opened.rows);
        return fail_dispatch(c, status);
    }
    c->calls[(c->oldest + c->open_count++) % c->width] = opened;
    return DT_POLL_READY;
}

/* READY once there is a call to poll and no other can start now. */
static dt_poll start_calls(caller *c, dt_fuel *fuel) {
    while (!c->all_started && c->open_count < c->width) {
        dt_batch *rows = NULL;
        dt_poll poll = reads_its_rows(c) ? DT_POLL_READY : next_rows(c, 0, fuel, &rows);
        c->all_started = reads_its_rows(c) || poll == DT_POLL_DONE;
        if (poll == DT_POLL_READY) poll = start_call(c, rows);
        if (poll == DT_POLL_READY) continue;
        bool must_return = poll == DT_POLL_FAILED || poll == DT_POLL_YIELD || poll == DT_POLL_WAIT_MEMORY;
        return must_return || c->open_count == 0 ? poll : DT_POLL_READY;
    }
    return c->open_count ? DT_POLL_READY : DT_POLL_DONE;
}

static void end_oldest_call(caller *c) {
    open_call *call = &c->calls[c->oldest];
    c->dispatcher.end(c->dispatcher.context, call->running);
    dt_batch_free(call->rows);
    c->oldest = (c->oldest + 1) % c->width;
    c->open_count--;
}

static dt_poll fail_verdict_count(const caller *c) {
    return dt_poll_fail(c->op.context, DT_MISUSE, "%s: its function must give one verdict for each row",
                        c->spec->result.verb);
}

/* Turns a filter's verdicts into the rows that they keep, or NULL for none. */
static DT_NO_INLINE dt_poll apply_verdicts(caller *c, open_call *call, dt_batch **batch) {
    uint32_t rows[DT_MAX_BATCH_ROWS];
    uint32_t count = 0;
    dt_batch *verdicts = *batch;
    bool are_expected = verdicts->row_count <= call->rows->row_count - call->judged_count;
    bool is_flat = dt_batch_flatten(verdicts);
    for (uint32_t row = 0; are_expected && is_flat && row < verdicts->row_count; row++) {
        rows[count] = call->judged_count++;
        count += verdicts->columns[0]->ints[row] != 0;
    }
    dt_batch_free(verdicts);
    *batch = count ? dt_batch_share(call->rows, NULL, call->rows->column_count) : NULL;
    if (!are_expected) return fail_verdict_count(c);
    if (is_flat && (count == 0 || (*batch && dt_batch_select(*batch, rows, count)))) return DT_POLL_READY;
    dt_batch_free(*batch);
    *batch = NULL;
    return dt_poll_no_memory(c->op.context);
}

/* Takes a batch from the function. Leaves `*out` NULL when there are no rows to show for it. */
static dt_poll accept_answer(caller *c, open_call *call, dt_batch *answer, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = c->op.context;
    bool is_usable = answer && answer->memory == context->memory && answer->schema;
    if (!is_usable || answer->row_count == 0) {
        dt_batch_free(answer);
        if (is_usable) return DT_POLL_READY;
        return dt_poll_fail(context, DT_MISUSE, "%s: a job takes only batches that were made on its own engine",
                            c->spec->result.verb);
    }
    dt_poll poll = dt_call_result_fit(&c->spec->result, context, answer, fuel, out);
    if (poll != DT_POLL_READY) return poll;
    (*out)->partition = call->partition;
    return call->rows ? apply_verdicts(c, call, out) : DT_POLL_READY;
}

/* READY on any progress, with or without rows. */
static dt_poll poll_oldest_call(caller *c, dt_fuel *fuel, dt_batch **out) {
    open_call *call = &c->calls[c->oldest];
    dt_batch *answer = NULL;
    dt_status status =
        c->dispatcher.poll(c->dispatcher.context, call->running, &answer, &c->wanted_input, c->op.context->error);
    if (status == DT_AGAIN && c->wanted_input == DT_NO_INPUT) return DT_POLL_WAIT_CALL;
    dt_burn(fuel, CALL_FUEL);
    if (status == DT_AGAIN) return DT_POLL_READY;
    if (status == DT_OK) return accept_answer(c, call, answer, fuel, out);
    if (status != DT_DONE) return fail_dispatch(c, status);
    if (call->rows && call->judged_count < call->rows->row_count) return fail_verdict_count(c);
    end_oldest_call(c);
    return DT_POLL_READY;
}

static dt_poll caller_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    caller *c = (caller *)op;
    while (dt_fuel_remains(fuel)) {
        dt_poll poll = c->wanted_input == DT_NO_INPUT ? start_calls(c, fuel) : submit_wanted_rows(c, fuel);
        if (poll == DT_POLL_READY) poll = poll_oldest_call(c, fuel, out);
        if (poll != DT_POLL_READY || *out) return poll;
    }
    return DT_POLL_YIELD;
}

static void caller_clear(dt_operator *op) {
    caller *c = (caller *)op;
    while (c->open_count) end_oldest_call(c);
    if (c->dispatcher.start) dt_dispatcher_return(op->context);
    dt_free(c->calls);
    dt_spool_free(c->waiting[0]);
    dt_spool_free(c->waiting[1]);
}

dt_operator *dt_call_new(dt_context *context, dt_call_spec *spec, uint32_t partition, dt_operator *input) {
    static const dt_operator_class methods = {.next = caller_next, .clear = caller_clear};
    caller *c = dt_operator_new(context, &methods, sizeof *c, input, NULL);
    if (!c) return NULL;
    *c = (caller){c->op, spec, partition, .width = 1, .wanted_input = DT_NO_INPUT};
    if (spec->call.input_count == 1) return &c->op;
    c->waiting[0] = dt_spool_new(context);
    c->waiting[1] = dt_spool_new(context);
    if (c->waiting[0] && c->waiting[1]) return &c->op;
    dt_operator_free(&c->op);
    return NULL;
}
