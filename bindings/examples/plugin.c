/* plugin.c: a dispatcher plug-in with one function, "collatz", which counts the steps that each `id` takes to reach 1.
 *
 *     cc -shared -fPIC -Icore/include -Ibindings/dispatchers bindings/examples/plugin.c -o collatz.so
 *     dovetail -e 'range(9):map("collatz")' --set udf.dispatcher=plugin --set udf.plugin=./collatz.so
 *
 * It works inside `poll`, a few rows at a time, so that steps stay short. It gives up on a number after
 * `udf.plugin.most_steps`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dovetail_dispatchers.h"

enum { ROWS_PER_POLL = 256 };

typedef struct plugin {
    dt_engine *engine;
    int64_t most_steps;
} plugin;

typedef struct call {
    dt_batch *rows;
    uint32_t next_row;
    dt_builder *results;
} call;

static dt_status fail(dt_error *error, dt_status code, const char *message) {
    snprintf(error->message, sizeof error->message, "%s", message);
    return error->code = code;
}

static void end_call(void *context, void *running) {
    (void)context;
    call *self = running;
    dt_batch_free(self->rows);
    dt_builder_free(self->results);
    free(self);
}

static dt_status start_call(void *context, const dt_function_call *given, dt_batch *rows, void **running,
                            dt_error *error) {
    call *self = *running = calloc(1, sizeof *self);
    if (!self) {
        dt_batch_free(rows);
        return fail(error, DT_NO_MEMORY, "no memory left for a call");
    }
    self->rows = rows;
    dt_status status;
    if (given->payload_size != strlen("collatz") || memcmp(given->payload, "collatz", given->payload_size) != 0) {
        status = fail(error, DT_MISUSE, "this plug-in has only the function \"collatz\"");
    } else if (given->shape != DT_CALL_ROWS || dt_batch_column_type(rows, 0) != DT_INT64) {
        status = fail(error, DT_MISUSE, "collatz is for a map over rows whose first column is an int64");
    } else {
        status = dt_builder_new(((plugin *)context)->engine, "id int64, steps int64", SIZE_MAX, &self->results, error);
    }
    if (status != DT_OK) end_call(context, self);
    return status;
}

/* Its calls start with all their rows, and never ask for more. */
static dt_status submit_rows(void *context, void *running, dt_batch *rows, dt_error *error) {
    (void)context;
    (void)running;
    dt_batch_free(rows);
    return fail(error, DT_MISUSE, "collatz asked for no rows");
}

/* A row with no answer keeps a NULL for it. */
static dt_status add_result(const plugin *settings, dt_builder *results, int64_t id, dt_error *error) {
    int64_t n = id, steps = 0;
    for (; n > 1 && n < INT64_MAX / 3 && steps < settings->most_steps; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    dt_status status = dt_builder_set_int64(results, 0, DT_INT64, id, error);
    if (status == DT_OK && n == 1) status = dt_builder_set_int64(results, 1, DT_INT64, steps, error);
    return status == DT_OK ? dt_builder_end_row(results, error) : status;
}

static dt_status poll_call(void *context, void *running, dt_batch **out, int32_t *wanted_input, dt_error *error) {
    *wanted_input = DT_NO_INPUT;
    call *self = running;
    uint32_t count = dt_batch_row_count(self->rows), stop = self->next_row + ROWS_PER_POLL;
    if (self->next_row == count) return DT_DONE;
    const int64_t *ids = dt_batch_int64s(self->rows, 0);
    const uint8_t *validity = dt_batch_validity(self->rows, 0);
    dt_status status = DT_OK; /* DT_DONE once the builder is full. */
    for (uint32_t row = self->next_row; status == DT_OK && row < count && row < stop; row = ++self->next_row) {
        if (!validity || validity[row / 8] >> (row % 8) & 1)
            status = add_result(context, self->results, ids[row], error);
    }
    return status < 0 ? status : dt_builder_take(self->results, out, error);
}

static dt_status make_dispatcher(void *context, dt_engine *engine, const dt_options *options, int32_t is_worker,
                                 dt_dispatcher *out, dt_error *error) {
    (void)context;
    (void)is_worker; /* It is the same on a driver and on a worker. */
    plugin *self = malloc(sizeof *self);
    if (!self) return fail(error, DT_NO_MEMORY, "no memory left for the plug-in");
    *self = (plugin){engine, dt_options_get_int64(options, "udf.plugin.most_steps", SIZE_MAX, 1000)};
    *out = (dt_dispatcher){sizeof *out, 1, self, start_call, submit_rows, poll_call, end_call, .free = free};
    return DT_OK;
}

DT_API const dt_plugin dovetail_plugin = {DT_PLUGIN_ABI_VERSION, DT_PLUGIN_DISPATCHER, make_dispatcher};
