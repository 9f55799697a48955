/* calls.c: the host's side of a call. A function of groups reads all of its inputs, in an order that differs from one
 * to the next, before it gives any rows. Any other gives the results of each batch before it asks for the next. */
#include "sim/batches.h"
#include "sim/functions.h"

typedef struct call {
    struct call *older;
    uint64_t id;
    table *inputs[2];
    bool has_ended[2];
    int32_t asked_input; /* Or DT_NO_INPUT. */
    const table *results;
    uint32_t next_result, turn;
} call;

static call *find_call(calls *open, const user_function *f, const dt_function_call *given) {
    for (call *c = open->newest; c; c = c->older) {
        if (c->id == given->id) return c;
    }
    call *c = scratch(sizeof *c);
    *c = (call){
        open->newest, given->id, {table_like(f->inputs[0]), table_like(f->inputs[1])}, .results = table_like(NULL)};
    c->has_ended[1] = given->input_count == 1;
    c->asked_input = given->shape < DT_CALL_PARTITION ? 0 : DT_NO_INPUT;
    return open->newest = c;
}

static void forget_call(calls *open, const call *c) {
    call **link = &open->newest;
    while (*link != c) link = &(*link)->older;
    *link = c->older;
}

static bool take_rows(call *c, const user_function *f, const dt_request *request) {
    int32_t shape = request->call->shape;
    if (request->rows && !keep_rows(c->inputs[c->asked_input], request->rows)) return false;
    c->has_ended[c->asked_input] = !request->rows || shape < DT_CALL_PARTITION;
    c->asked_input = DT_NO_INPUT;
    if (shape >= DT_CALL_GROUPS && !(c->has_ended[0] && c->has_ended[1])) return true;
    c->results = f->apply(f, (const table *const *)c->inputs);
    c->next_result = 0;
    c->inputs[0] = table_like(f->inputs[0]);
    return true;
}

static int32_t choose_input(call *c, uint32_t partition) {
    uint32_t preferred = partition % 3 == 2 ? c->turn++ % 2 : 1 - partition % 3;
    return (int32_t)(c->has_ended[preferred] ? 1 - preferred : preferred);
}

void answer_call(calls *open, const user_function *f, dt_engine *engine, dt_job *job, const dt_request *request,
                 dt_error *error) {
    const dt_function_call *given = request->call;
    call *c = find_call(open, f, given);
    if (c->asked_input == DT_NO_INPUT && request->rows) fail("a call got rows that it did not ask for");
    if (c->asked_input != DT_NO_INPUT && !take_rows(c, f, request)) error->code = DT_NO_MEMORY;
    dt_batch_free(request->rows);
    if (error->code != DT_OK) return;

    if (c->next_result < c->results->row_count) {
        const char *schema = format("%.*s", (int)given->schema_size, given->schema);
        dt_batch *batch = build_batch(engine, schema, c->results, c->next_result, c->results->row_count, error);
        c->next_result += dt_batch_row_count(batch);
        if (batch) dt_job_answer(job, request->id, batch, error);
    } else if (c->has_ended[0] && c->has_ended[1]) {
        forget_call(open, c);
        dt_job_answer(job, request->id, NULL, error);
    } else {
        c->asked_input = choose_input(c, given->partition + (uint32_t)given->handle);
        dt_job_ask_for_rows(job, request->id, (uint32_t)c->asked_input);
    }
}
