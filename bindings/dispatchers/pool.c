/* pool.c: each worker's turns, and what becomes of its calls when it fails. */
#define _POSIX_C_SOURCE 200809L
#include "dispatchers/pool.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "dispatchers/failure.h"

enum {
    ADVANCE_EFFORT = 8, /* In pieces of messages, each some tens of microseconds. Starting a worker takes it all. */
    LONGEST_REPLY_TEXT = 1 << 20,
    EXIT_GRACE_MS = 500,
    EXIT_LOOK_MS = 2 /* No descriptor tells of an exit, so it is looked for. */
};

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* ---- Calls ---- */

static void drop_results(dt_pool_call *call) {
    while (call->result_count) dt_batch_free(call->results[--call->result_count]);
}

static void free_call(dt_pool *pool, dt_pool_call *call) {
    dt_pool_call **link = &pool->calls;
    while (*link != call) link = &(*link)->next;
    *link = call->next;
    drop_results(call);
    dt_batch_free(call->rows);
    free(call);
}

/* Parts a call from its worker. One that was abandoned is then freed. */
static void release_call(dt_pool *pool, dt_pool_call *call) {
    if (call->worker) call->worker->held_count--;
    call->worker = NULL;
    if (call->is_abandoned) free_call(pool, call);
}

static void retry_or_fail(const dt_pool *pool, dt_pool_call *call, const char *cause) {
    drop_results(call);
    call->state = DT_CALL_FAILED;
    if (!pool->command) {
        dt_word(&call->error, DT_HOST_ERROR, "the worker of `udf.pipes` %s", cause);
    } else if (call->is_committed) {
        dt_word(&call->error, DT_HOST_ERROR,
                "a worker %s; its call is not tried again, since it had already taken or given rows", cause);
    } else if (++call->failed_attempts >= call->given.max_attempts) {
        dt_word(&call->error, DT_HOST_ERROR, "a worker %s; its call has reached `max_attempts` (%u)", cause,
                (unsigned)call->failed_attempts);
    } else {
        call->state = DT_CALL_QUEUED;
    }
}

/* ---- Losing a worker ---- */

/* `cause` goes on from "a worker". */
static void lose_worker(dt_pool *pool, dt_worker *worker, const char *cause) {
    dt_child_kill(&worker->child);
    dt_transfer_clear(&worker->transfer);
    for (dt_pool_call *call = pool->calls, *next; call; call = next) {
        next = call->next;
        if (call->worker != worker) continue;
        if (call->state != DT_CALL_FAILED) retry_or_fail(pool, call, cause);
        release_call(pool, call);
    }
    *worker = (dt_worker){.state = DT_WORKER_KILLED, .child = worker->child, .transfer = worker->transfer};
}

static void lose_ended_worker(dt_pool *pool, dt_worker *worker) {
    int status = worker->child.wait_status;
    char cause[128] = "closed its pipe";
    if (status >= 0 && WIFSIGNALED(status)) {
        snprintf(cause, sizeof cause, "was ended by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    } else if (status >= 0) {
        bool never_ran = WEXITSTATUS(status) == 126 || WEXITSTATUS(status) == 127;
        snprintf(cause, sizeof cause, "exited with status %d%s", WEXITSTATUS(status),
                 never_ran ? ", as when the shell cannot run `udf.command`" : "");
    }
    lose_worker(pool, worker, cause);
}

static void fail_transfer(dt_pool *pool, dt_worker *worker, const dt_error *error) {
    if (error->code == DT_IO_ERROR && pool->command) {
        worker->state = DT_WORKER_DYING;
        worker->deadline_ms = now_ms() + EXIT_GRACE_MS;
        return;
    }
    if (error->code == DT_NO_MEMORY && worker->call) { /* That is ours, and another worker would not help. */
        worker->call->state = DT_CALL_FAILED;
        worker->call->error = *error;
    }
    char cause[512];
    const char *verb = error->code == DT_CORRUPT ? "broke the protocol: " : "";
    snprintf(cause, sizeof cause, "%s%.400s", error->code == DT_NO_MEMORY ? "was dropped: " : verb, error->message);
    lose_worker(pool, worker, cause);
}

/* ---- Requests ---- */

static bool holds_fewest(const dt_pool *pool, const dt_worker *worker) {
    for (uint32_t i = 0; i < pool->worker_count; i++) {
        if (pool->workers[i].held_count < worker->held_count) return false;
    }
    return true;
}

/* The oldest call that could have a turn on this worker. Calls that last are dealt out evenly. */
static dt_pool_call *choose_call(const dt_pool *pool, const dt_worker *worker) {
    bool takes_lasting_calls = holds_fewest(pool, worker);
    for (dt_pool_call *call = pool->calls; call; call = call->next) {
        if (call->state == DT_CALL_QUEUED && (call->given.shape < DT_CALL_PARTITION || takes_lasting_calls))
            return call;
        if (call->state == DT_CALL_DUE && call->worker == worker && call->result_count < DT_HELD_RESULTS) return call;
    }
    return NULL;
}

static bool add_start(dt_worker *worker, const dt_pool_call *call) {
    const dt_function_call *given = &call->given;
    uint8_t slot = 0;
    while (slot < DT_FUNCTION_SLOTS && worker->functions[slot] != call->fingerprint) slot++;
    if (slot == DT_FUNCTION_SLOTS) {
        slot = worker->next_slot++ % DT_FUNCTION_SLOTS;
        worker->functions[slot] = call->fingerprint;
        dt_header function = {.kind = DT_MESSAGE_FUNCTION, .slot = slot};
        if (!dt_transfer_add(&worker->transfer, function, given->payload, given->payload_size, NULL)) return false;
    }
    dt_header start = {.kind = DT_MESSAGE_START,
                       .shape = (uint8_t)given->shape,
                       .slot = slot,
                       .call = given->id,
                       .partition = given->partition,
                       .key_count = given->key_count,
                       .input = given->input_count};
    return dt_transfer_add(&worker->transfer, start, given->schema, given->schema_size, call->rows);
}

static void begin_turn(dt_pool *pool, dt_worker *worker, dt_pool_call *call) {
    dt_header header = {.kind = call->is_abandoned ? DT_MESSAGE_FORGET : DT_MESSAGE_CONTINUE, .call = call->given.id};
    const dt_batch *asked_for = call->given.shape >= DT_CALL_PARTITION && !call->is_abandoned ? call->rows : NULL;
    bool is_added =
        call->worker ? dt_transfer_add(&worker->transfer, header, "", 0, asked_for) : add_start(worker, call);
    worker->held_count += !call->worker;
    worker->state = DT_WORKER_SENDING;
    worker->deadline_ms = now_ms() + pool->timeout_ms;
    worker->call = call->is_abandoned ? NULL : call;
    call->worker = worker;
    call->state = DT_CALL_IN_TURN;
    if (call->is_abandoned) release_call(pool, call);
    if (!is_added) fail_transfer(pool, worker, &(dt_error){DT_NO_MEMORY, "no memory left for a message to a worker"});
}

/* ---- Replies ---- */

static dt_status check_reply(const dt_header *reply, const dt_function_call *call, dt_error *error) {
    if (reply->call != call->id) return dt_word(error, DT_CORRUPT, "it replied for another call");
    switch (reply->kind) {
    case DT_MESSAGE_MORE: return reply->has_batch ? DT_OK : dt_word(error, DT_CORRUPT, "its `m` has no batch");
    case DT_MESSAGE_WANT:
        if (call->shape >= DT_CALL_PARTITION && reply->input < call->input_count) return DT_OK;
        return dt_word(error, DT_CORRUPT, "it asked for an input that its call does not have");
    case DT_MESSAGE_DONE:
    case DT_MESSAGE_ERROR: return DT_OK;
    default: return dt_word(error, DT_CORRUPT, "it sent a reply of the unknown kind 0x%02x", reply->kind);
    }
}

static void take_reply(dt_pool *pool, dt_pool_call *call, dt_transfer *reply) {
    uint8_t kind = reply->header.kind;
    if (reply->batch && !call->is_abandoned) {
        call->results[call->result_count++] = reply->batch;
        reply->batch = NULL;
    }
    if (call->given.shape >= DT_CALL_PARTITION) {
        dt_batch_free(call->rows);
        call->rows = NULL;
    }
    if (kind == DT_MESSAGE_MORE || kind == DT_MESSAGE_WANT) {
        call->state = kind == DT_MESSAGE_MORE || call->is_abandoned ? DT_CALL_DUE : DT_CALL_WANTS_ROWS;
        call->wanted_input = (int32_t)reply->header.input;
        return;
    }
    call->state = kind == DT_MESSAGE_DONE ? DT_CALL_FINISHED : DT_CALL_FAILED;
    if (kind == DT_MESSAGE_ERROR) dt_word(&call->error, DT_HOST_ERROR, "%s", reply->text);
    release_call(pool, call);
}

static void finish_transfer(dt_pool *pool, dt_worker *worker) {
    bool awaits_reply = worker->state == DT_WORKER_SENDING && worker->call;
    if (worker->state == DT_WORKER_RECEIVING) take_reply(pool, worker->call, &worker->transfer);
    dt_transfer_clear(&worker->transfer);
    worker->state = awaits_reply ? DT_WORKER_RECEIVING : DT_WORKER_IDLE;
    if (!awaits_reply) worker->call = NULL;
}

/* The time limit is judged only when the pipe has nothing, so a host that is slow to step costs no worker its life. */
static bool move_piece(dt_pool *pool, dt_worker *worker) {
    dt_child *child = &worker->child;
    bool had_ended = pool->command && dt_child_has_ended(child); /* A process that it started may hold its pipe. */
    bool is_sending = worker->state == DT_WORKER_SENDING;
    dt_error error;
    dt_status status = is_sending ? dt_transfer_send(&worker->transfer, child->input, &error)
                                  : dt_transfer_receive(&worker->transfer, child->output, LONGEST_REPLY_TEXT, &error);
    if (status == DT_DONE && !is_sending && check_reply(&worker->transfer.header, &worker->call->given, &error) < 0) {
        status = error.code;
    }
    if (status < 0) {
        fail_transfer(pool, worker, &error);
    } else if (status != DT_AGAIN) {
        worker->deadline_ms = now_ms() + pool->timeout_ms;
        if (status == DT_DONE) finish_transfer(pool, worker);
    } else if (had_ended) {
        lose_ended_worker(pool, worker);
    } else if (now_ms() >= worker->deadline_ms) {
        dt_word(&error, DT_HOST_ERROR, "did not reply within `udf.timeout` (%g s)", pool->timeout_ms / 1e3);
        lose_worker(pool, worker, error.message);
    } else {
        return false;
    }
    return true;
}

/* ---- The pool ---- */

/* The call that an absent worker should be started for: one that no idle worker will take. */
static dt_pool_call *call_in_need(const dt_pool *pool, const dt_worker *absent) {
    dt_pool_call *call = choose_call(pool, absent);
    for (uint32_t i = 0; call && i < pool->worker_count; i++) {
        if (pool->workers[i].state == DT_WORKER_IDLE && choose_call(pool, &pool->workers[i]) == call) return NULL;
    }
    return call;
}

static void start_worker(dt_pool *pool, dt_worker *worker, dt_pool_call *call) {
    if (!pool->command) {
        retry_or_fail(pool, call, "has failed before; set the option again for another");
        return;
    }
    int failure = dt_child_spawn(&worker->child, pool->command);
    begin_turn(pool, worker, call);
    if (!failure) return;
    char cause[128];
    snprintf(cause, sizeof cause, "could not be started (%s)", strerror(failure));
    lose_worker(pool, worker, cause);
}

/* Returns the effort that it took, which is 0 when the worker has to wait. */
static int advance_worker(dt_pool *pool, dt_worker *worker) {
    dt_pool_call *call;
    switch (worker->state) {
    case DT_WORKER_ABSENT:
        call = call_in_need(pool, worker);
        if (call) start_worker(pool, worker, call);
        return call ? ADVANCE_EFFORT : 0;
    case DT_WORKER_IDLE:
        call = choose_call(pool, worker);
        if (call) begin_turn(pool, worker, call);
        return call != NULL;
    case DT_WORKER_SENDING:
    case DT_WORKER_RECEIVING: return move_piece(pool, worker);
    case DT_WORKER_DYING:
        if (!dt_child_has_ended(&worker->child) && now_ms() < worker->deadline_ms) return 0;
        lose_ended_worker(pool, worker);
        return 1;
    case DT_WORKER_KILLED:
        if (!dt_child_reap(&worker->child)) return 0;
        worker->state = DT_WORKER_ABSENT;
        return 1;
    }
    return 0;
}

void dt_pool_advance(dt_pool *pool) {
    int effort = 0;
    for (uint32_t i = 0; i < pool->worker_count && effort < ADVANCE_EFFORT; i++) {
        dt_worker *worker = &pool->workers[pool->next_worker++ % pool->worker_count];
        for (int taken = 1; taken && effort < ADVANCE_EFFORT; effort += taken) taken = advance_worker(pool, worker);
    }
    pool->has_news |= effort > 0;
}

void dt_pool_wait(dt_pool *pool, uint32_t timeout_us) {
    struct pollfd requests[DT_MOST_WORKERS];
    nfds_t count = 0;
    double now = now_ms(), wait_ms = pool->has_news ? 0 : timeout_us / 1e3;
    pool->has_news = false;
    for (const dt_worker *worker = pool->workers; worker < pool->workers + pool->worker_count; worker++) {
        if (worker->state == DT_WORKER_ABSENT || worker->state == DT_WORKER_IDLE) continue;
        bool is_ending = worker->state == DT_WORKER_DYING || worker->state == DT_WORKER_KILLED;
        wait_ms = fmin(wait_ms, is_ending ? EXIT_LOOK_MS : fmax(worker->deadline_ms - now, 0));
        if (worker->state == DT_WORKER_SENDING) requests[count++] = (struct pollfd){worker->child.input, POLLOUT, 0};
        if (worker->state == DT_WORKER_RECEIVING) requests[count++] = (struct pollfd){worker->child.output, POLLIN, 0};
    }
    poll(requests, count, (int)ceil(wait_ms));
}

/* Whether any call that the worker holds is still wanted. */
static bool is_needed(const dt_pool *pool, const dt_worker *worker) {
    for (const dt_pool_call *call = pool->calls; call; call = call->next) {
        if (call->worker == worker && !call->is_abandoned) return true;
    }
    return false;
}

void dt_pool_abandon(dt_pool *pool, dt_pool_call *call) {
    dt_worker *worker = call->worker;
    call->is_abandoned = true;
    drop_results(call);
    if (!worker) {
        free_call(pool, call);
        return;
    }
    if (call->state != DT_CALL_IN_TURN) call->state = DT_CALL_DUE;
    /* Its function may never return, and nobody waits for it now. */
    if (worker->call && pool->command && !is_needed(pool, worker)) lose_worker(pool, worker, "was not needed");
}

void dt_pool_free(dt_pool *pool) {
    for (uint32_t i = 0; i < pool->worker_count; i++) dt_child_kill(&pool->workers[i].child);
    for (uint32_t i = 0; i < pool->worker_count; i++) {
        dt_child_destroy(&pool->workers[i].child);
        dt_transfer_clear(&pool->workers[i].transfer);
    }
    while (pool->calls) free_call(pool, pool->calls);
    free(pool->command);
    free(pool);
}
