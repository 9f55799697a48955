/* process.c: the worker-process dispatcher's options and methods, over a pool. */
#define _GNU_SOURCE
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dispatchers/dovetail_dispatchers.h"
#include "dispatchers/failure.h"
#include "dispatchers/pool.h"

/* Results keep their order, so a slow call would leave workers idle unless others were waiting behind it. */
#define CALLS_PER_WORKER 3

/* ---- Methods ---- */

/* Tells payloads apart, so that a worker is sent each function once. Each round is a bijection. */
static uint64_t fingerprint_of(const dt_pool *pool, const char *payload, size_t size) {
    for (const dt_pool_call *call = pool->calls; call; call = call->next) {
        bool is_same = !call->is_abandoned && call->given.payload == payload && call->given.payload_size == size;
        if (is_same) return call->fingerprint;
    }
    uint64_t hash = size * UINT64_C(0xa3b195354a39b70d);
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, payload + at, size - at < sizeof word ? size - at : sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash ? hash : 1;
}

static dt_status start_call(void *context, const dt_function_call *given, dt_batch *rows, void **running,
                            dt_error *error) {
    dt_pool *pool = context;
    dt_pool_call *call = *running = calloc(1, sizeof *call), **link = &pool->calls;
    if (!call) {
        dt_batch_free(rows);
        return dt_word(error, DT_NO_MEMORY, "no memory left for a call");
    }
    call->given = *given;
    call->fingerprint = fingerprint_of(pool, given->payload, given->payload_size);
    call->rows = rows;
    while (*link) link = &(*link)->next;
    *link = call;
    return DT_OK;
}

static dt_status submit_rows(void *context, void *running, dt_batch *rows, dt_error *error) {
    (void)context;
    (void)error;
    dt_pool_call *call = running;
    call->rows = rows;
    /* Its worker may have been lost since it asked, which has then failed it. */
    if (call->state == DT_CALL_WANTS_ROWS) call->state = DT_CALL_DUE;
    return DT_OK;
}

static dt_status poll_call(void *context, void *running, dt_batch **out, int32_t *wanted_input, dt_error *error) {
    dt_pool_call *call = running;
    if (!call->result_count && call->state != DT_CALL_FINISHED) dt_pool_advance(context);
    if (call->state == DT_CALL_FAILED) return dt_word(error, call->error.code, "%s", call->error.message);
    call->is_committed |= call->result_count || call->state == DT_CALL_WANTS_ROWS;
    if (call->result_count) {
        *out = call->results[0];
        call->result_count--;
        for (uint32_t i = 0; i < call->result_count; i++) call->results[i] = call->results[i + 1];
        return DT_OK;
    }
    if (call->state == DT_CALL_WANTS_ROWS) *wanted_input = call->wanted_input;
    return call->state == DT_CALL_FINISHED ? DT_DONE : DT_AGAIN;
}

static void end_call(void *context, void *running) { dt_pool_abandon(context, running); }
static void wait_for_workers(void *context, uint32_t timeout_us) { dt_pool_wait(context, timeout_us); }
static void free_pool(void *context) { dt_pool_free(context); }

/* ---- Options ---- */

static int64_t count_cores(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
    return count < 1 ? 1 : count < DT_MOST_WORKERS ? count : DT_MOST_WORKERS;
}

typedef struct settings {
    const char *command, *pipes;
    int64_t workers;
    double timeout_seconds;
} settings;

static dt_status read_setting(const dt_options *options, const char *key, settings *out, dt_error *error) {
    if (strcmp(key, "udf.workers") == 0) {
        out->workers = dt_options_get_int64(options, key, SIZE_MAX, 0);
        if (out->workers >= 1 && out->workers <= DT_MOST_WORKERS) return DT_OK;
        return dt_word(error, DT_BAD_OPTION, "`udf.workers` must be a whole number from 1 to %d", DT_MOST_WORKERS);
    }
    if (strcmp(key, "udf.timeout") == 0) {
        out->timeout_seconds = dt_options_get_float64(options, key, SIZE_MAX, -1);
        if (out->timeout_seconds >= 0) return DT_OK;
        return dt_word(error, DT_BAD_OPTION, "`udf.timeout` must be a number of seconds, or 0 for no limit");
    }
    if (strcmp(key, "udf.command") == 0 || strcmp(key, "udf.pipes") == 0) {
        const char *text = dt_options_get_text(options, key, SIZE_MAX, NULL);
        *(strcmp(key, "udf.command") == 0 ? &out->command : &out->pipes) = text && *text ? text : NULL;
        return text ? DT_OK : dt_word(error, DT_BAD_OPTION, "`%s` must be text", key);
    }
    return DT_OK;
}

static bool read_descriptor(const char **text, char ending, int *descriptor) {
    char *end;
    long number = strtol(*text, &end, 10);
    bool is_valid = end != *text && *end == ending && number >= 0 && number <= INT_MAX;
    *descriptor = (int)number;
    *text = end + 1;
    return is_valid;
}

static dt_status adopt_worker(dt_worker *worker, const char *pipes, dt_error *error) {
    int input, output;
    const char *at = pipes;
    if (!read_descriptor(&at, ',', &input) || !read_descriptor(&at, '\0', &output)) {
        return dt_word(error, DT_BAD_OPTION,
                       "`udf.pipes` must be the descriptor to write to a worker and the one to read from it, as in "
                       "\"3,4\", not \"%s\"",
                       pipes);
    }
    int failure = dt_child_adopt(&worker->child, input, output);
    if (failure) return dt_word(error, DT_BAD_OPTION, "`udf.pipes` \"%s\": %s", pipes, strerror(failure));
    worker->state = DT_WORKER_IDLE;
    return DT_OK;
}

static dt_status new_pool(dt_engine *engine, const settings *chosen, dt_pool **out, dt_error *error) {
    uint32_t count = chosen->pipes ? 1 : (uint32_t)chosen->workers;
    dt_pool *pool = *out = calloc(1, sizeof *pool + count * sizeof(dt_worker));
    if (!pool) return dt_word(error, DT_NO_MEMORY, "no memory left for workers");
    pool->timeout_ms = chosen->timeout_seconds > 0 ? chosen->timeout_seconds * 1e3 : HUGE_VAL;
    pool->worker_count = count;
    for (uint32_t i = 0; i < count; i++)
        pool->workers[i] = (dt_worker){.child = DT_NO_CHILD, .transfer.engine = engine};
    if (chosen->pipes) return adopt_worker(&pool->workers[0], chosen->pipes, error);
    pool->command = strdup(chosen->command);
    return pool->command ? DT_OK : dt_word(error, DT_NO_MEMORY, "no memory left for workers");
}

dt_status dt_process_dispatcher(void *context, dt_engine *engine, const dt_options *options, int32_t is_worker,
                                dt_dispatcher *out, dt_error *error) {
    (void)context;
    if (is_worker) return dt_word(error, DT_BAD_OPTION, "`udf.role` is \"worker\", and a worker starts no workers");
    settings chosen = {.workers = count_cores()};
    for (uint32_t i = 0; dt_options_key(options, i, NULL); i++) {
        dt_status status = read_setting(options, dt_options_key(options, i, NULL), &chosen, error);
        if (status != DT_OK) return status;
    }
    if (!chosen.command && !chosen.pipes) {
        return dt_word(error, DT_BAD_OPTION, "set `udf.command` to the shell command that starts a worker");
    }
    dt_pool *pool;
    dt_status status = new_pool(engine, &chosen, &pool, error);
    if (status != DT_OK) {
        if (pool) dt_pool_free(pool);
        return status;
    }
    *out = (dt_dispatcher){.struct_size = sizeof *out,
                           .width = pool->worker_count * CALLS_PER_WORKER,
                           .context = pool,
                           .start = start_call,
                           .submit = submit_rows,
                           .poll = poll_call,
                           .end = end_call,
                           .wait = wait_for_workers,
                           .free = free_pool};
    return DT_OK;
}
