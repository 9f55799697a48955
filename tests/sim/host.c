/* host.c: one turn of the loop steps a job, then feeds and polls it. */
#include "sim/host.h"

#include "sim/batches.h"
#include "sim/output.h"
#include "support/memory_storage.h"
#include "support/meter.h"

#include <stdio.h>

enum { MOST_IDLE_TURNS = 1000, MOST_BYTES_IN_A_QUANTUM = 1 << 20 };

typedef struct supply {
    dt_inlet *inlet;
    dt_batch *refused; /* By the inlet, for now. */
    uint32_t next_row;
} supply;

typedef struct session {
    world *world;
    manners *manners;
    const recipe *recipe;
    dt_dataset *datasets[MOST_STEPS];
    supply supplies[MOST_STEPS];
    calls calls;
    dt_job *job;
    dt_error error; /* The first, whether the job's or that of a call by the host. */
    table *rows;
    bool has_ended, saw_columns;
    uint32_t encores; /* How often the same datasets will be run again, to find what they have cached. */
    double progress;
    uint32_t idle_turns;
} session;

manners any_manners(dice *d) {
    manners m = {.dice = {roll(d)}};
    m.longest_step_us = one_in(d, 3) ? 1 : any_size(d, 100000);
    m.waits_to_be_told = one_in(d, 4);
    m.stalls = one_in(d, 3);
    return m;
}

static bool puts_off(session *s) { return s->manners->stalls && !one_in(&s->manners->dice, 4); }

/* ---- Starting ---- */

static dt_status make_dataset(session *s, const step *at) {
    dt_dataset **out = &s->datasets[at->number], *inputs[2] = {0};
    if (*out) return DT_OK;
    for (int i = 0; i < 2 && at->inputs[i]; i++) {
        dt_status status = make_dataset(s, at->inputs[i]);
        if (status != DT_OK) return status;
        inputs[i] = s->datasets[at->inputs[i]->number];
    }
    dt_options *arguments;
    if (!make_options(s->world, &at->arguments, &arguments)) return DT_NO_MEMORY;
    dt_status status;
    if (strcmp(at->verb, "inlet") == 0) {
        dt_inlet **inlet = &s->supplies[at->number].inlet;
        status = dt_inlet_new(s->world->engine, arguments, inlet, &s->error);
        if (status == DT_OK) status = dt_inlet_dataset(*inlet, out, &s->error);
    } else {
        status = dt_dataset_new(at->verb, SIZE_MAX, arguments, inputs[0], inputs[1], out, &s->error);
    }
    dt_options_free(arguments);
    return status;
}

static void start(session *s) {
    const step *result = s->recipe->result;
    s->rows = table_like(result->rows);
    put_earlier_output(s->world->files, s->recipe);
    dt_options *options = NULL;
    dt_status status = world_start(s->world, &s->error);
    if (status == DT_OK) status = make_dataset(s, result);
    if (status == DT_OK && !make_options(s->world, &s->recipe->options, &options)) status = DT_NO_MEMORY;
    if (status == DT_OK)
        status = dt_job_new(s->world->engine, s->datasets[result->number], options, &s->job, &s->error);
    dt_options_free(options);
    for (uint32_t i = 0; i < MOST_STEPS && !s->encores; i++) dt_dataset_free(s->datasets[i]);
    s->error.code = status;
    s->has_ended = status != DT_OK;
}

/* ---- Feeding ---- */

static dt_batch *next_rows(session *s, const step *source, uint32_t first) {
    const char *schema = setting(&source->arguments, "schema");
    return build_batch(s->world->engine, schema, source->rows, first, source->number, &s->error);
}

static bool answer_request(session *s) {
    dt_request request = {.struct_size = sizeof request};
    if (dt_job_next_request(s->job, &request) != DT_OK) return false;
    const step *source = &s->recipe->steps[request.handle];
    if (request.kind == DT_REQUEST_CALL) {
        answer_call(&s->calls, source->function, s->world->engine, s->job, &request, &s->error);
        return true;
    }
    supply *from = &s->supplies[request.handle];
    if (request.offset != from->next_row && strcmp(setting(&source->arguments, "repeatable"), "true") != 0) {
        fail("the job asks for row %llu of rows that can be read only once", (unsigned long long)request.offset);
    }
    dt_batch *batch = next_rows(s, source, (uint32_t)request.offset);
    if (batch) from->next_row += dt_batch_row_count(batch);
    if (s->error.code == DT_OK) dt_job_answer(s->job, request.id, batch, &s->error);
    return true;
}

static dt_status push_rows(session *s, const step *source, supply *to) {
    if (to->refused || one_in(&s->manners->dice, 2)) {
        if (!to->refused) to->refused = next_rows(s, source, to->next_row);
        if (!to->refused) return DT_DONE;
        uint32_t count = dt_batch_row_count(to->refused);
        dt_status status = dt_inlet_push(to->inlet, to->refused, &s->error);
        if (status != DT_OK) return status;
        to->next_row += count;
        to->refused = NULL;
        return DT_OK;
    }
    dt_status status = DT_OK;
    for (uint32_t count = any_size(&s->manners->dice, 1000); count > 0 && status == DT_OK; count--) {
        dt_builder *builder;
        status = to->next_row < source->rows->row_count ? dt_inlet_next_row(to->inlet, &builder, &s->error) : DT_DONE;
        if (status == DT_OK && build_row(builder, source->rows, to->next_row++, &s->error) < 0) return s->error.code;
    }
    return status;
}

static void close_supply(supply *from) {
    dt_batch_free(from->refused);
    dt_inlet_free(from->inlet);
    from->refused = NULL;
    from->inlet = NULL;
}

static bool feed_inlet(session *s, uint32_t number) {
    supply *to = &s->supplies[number];
    uint32_t before = to->next_row;
    if (push_rows(s, &s->recipe->steps[number], to) != DT_DONE || s->error.code != DT_OK) return to->next_row != before;
    dt_inlet_finish(to->inlet);
    close_supply(to);
    return true;
}

/* ---- Polling ---- */

static bool poll_once(session *s) {
    dt_batch *batch;
    dt_status status = dt_job_poll(s->job, &batch, &s->error);
    if (status == DT_OK && !keep_rows(s->rows, batch)) status = s->error.code = DT_NO_MEMORY;
    s->saw_columns |= status == DT_OK;
    dt_batch_free(batch);
    if (status == DT_RESTARTED && !*setting(&s->recipe->options, "collect")) fail("a stream has started over");
    if (status == DT_RESTARTED) s->rows->row_count = 0;
    s->has_ended = status == DT_DONE || status < 0;
    return status == DT_OK || status == DT_RESTARTED;
}

/* ---- The loop ---- */

/* Whether it did anything that could unblock the job. */
static bool serve(session *s) {
    bool served = false;
    while (s->error.code == DT_OK && !puts_off(s) && answer_request(s)) served = true;
    for (uint32_t i = 0; i < s->recipe->step_count && s->error.code == DT_OK; i++) {
        if (s->supplies[i].inlet && !puts_off(s)) served |= feed_inlet(s, i);
    }
    while (s->error.code == DT_OK && !puts_off(s) && poll_once(s)) served = true;
    return served;
}

static void look_at(session *s) {
    double progress = dt_job_progress(s->job);
    if (!(progress >= s->progress && progress <= 1)) fail("progress went from %g to %g", s->progress, progress);
    s->progress = progress;
}

static void lose_a_block(session *s) {
    dice *d = &s->manners->dice;
    for (int tries = 0; tries < 50 && !dt_job_lose_block(s->job, any_size(d, 8) - 1, any_size(d, 4) - 1);) tries++;
}

static void interrupt(session *s) {
    fault_kind kind = s->world->fault.kind;
    if (kind == FAULT_CANCEL) dt_job_cancel(s->job);
    if (kind == FAULT_HOST) dt_job_fail(s->job, "injected", SIZE_MAX);
    if (kind == FAULT_LOST_BLOCK) lose_a_block(s);
    if (kind == FAULT_FREE) s->error.code = DT_CANCELLED;
}

/* A step with no budget is one quantum. */
static int32_t take_step(session *s, uint32_t budget_us) {
    const faulty_storage *storage = &s->world->storage;
    uint64_t blocks = blocks_entered(), bytes = storage->bytes_moved;
    int32_t why;
    dt_job_step(s->job, budget_us, &why, &s->error);
    blocks = blocks_entered() - blocks;
    bytes = storage->bytes_moved - bytes;
    if (budget_us == 0 && (blocks > MOST_BLOCKS_IN_A_QUANTUM || bytes > MOST_BYTES_IN_A_QUANTUM)) {
        fail("step %llu is one quantum, but entered %llu basic blocks and moved %llu bytes",
             (unsigned long long)s->world->steps, (unsigned long long)blocks, (unsigned long long)bytes);
    }
    return why;
}

static void take_turn(session *s) {
    world *w = s->world;
    if (++w->steps == w->fault.at) interrupt(s);
    uint64_t storage_calls = w->storage.calls;
    int32_t why = DT_STEP_ENDED;
    if (s->error.code == DT_OK) why = take_step(s, below(&s->manners->dice, s->manners->longest_step_us));
    look_at(s);
    bool serves = why != DT_STEP_MORE || !s->manners->waits_to_be_told;
    bool moved = (serves && serve(s)) || why == DT_STEP_MORE || w->storage.calls != storage_calls;
    s->idle_turns = moved ? 0 : s->idle_turns + 1;
    if (s->idle_turns > MOST_IDLE_TURNS) fail("the job waits (%d), and its host owes it nothing", (int)why);
    s->has_ended |= s->error.code != DT_OK;
}

/* ---- The end ---- */

static bool insists_on_channels(const recipe *r) {
    bool insists = strcmp(setting(&r->options, "mode"), "pipelined") == 0;
    for (uint32_t i = 0; i < r->step_count; i++)
        insists |= strcmp(setting(&r->steps[i].arguments, "mode"), "pipelined") == 0;
    return insists;
}

/* A job cannot spill the row that it is working on while its host steps another, so jobs share one limit. */
static bool has_too_wide_rows_together(const scenario *s) {
    uint64_t total = 0;
    for (const recipe *r = s->jobs; r < s->jobs + s->job_count; r++) {
        uint64_t widest = 0;
        for (uint32_t i = 0; i < r->step_count; i++) widest = DT_MAX(widest, widest_row(r->steps[i].rows));
        total += widest;
    }
    return s->job_count > 1 && total > s->memory / 4;
}

static void check_end(session *s) {
    if (s->error.code == DT_OK && *setting(&s->recipe->options, "write")) {
        s->rows = check_output(s->world->files, s->recipe);
        return;
    }
    if (s->error.code == DT_OK) {
        if (!s->saw_columns) fail("the job gave no batch, not even an empty one");
        check_same_rows(s->rows, s->recipe->result->rows);
        return;
    }
    bool is_refusal = insists_on_channels(s->recipe) && strstr(s->error.message, " together");
    is_refusal |= s->error.code == DT_NO_MEMORY && has_too_wide_rows_together(s->world->scenario);
    if (!is_refusal && !world_explains(s->world, &s->error)) {
        fail("%s failed with %s: %s", s->recipe->name, dt_status_name(s->error.code), s->error.message);
    }
    /* A job that is freed may have just committed. */
    bool is_untouched = has_earlier_output(s->world->files, s->recipe);
    if (!is_untouched && s->world->fault.kind != FAULT_FREE) fail("a job that failed has changed its output file");
    if (!is_untouched) check_output(s->world->files, s->recipe);
}

static void finish(session *s) {
    const char *text;
    size_t size;
    if (s->job && dt_job_explain(s->job, &text, &size, NULL) == DT_OK && s->world->is_verbose) puts(text);
    if (s->job && dt_job_status(s->job, &text, &size, NULL) == DT_OK && s->world->is_verbose) printf("%.3000s\n", text);
    dt_job_free(s->job);
    for (uint32_t i = 0; i < MOST_STEPS; i++) close_supply(&s->supplies[i]);
    check_end(s);
}

/* Checks a job that has ended, and starts the next. False when there is none. */
static bool carry_on(session *s) {
    while (s->has_ended) {
        finish(s);
        if (s->encores == 0) return false;
        session next = {s->world, s->manners, s->recipe, .encores = s->encores - 1};
        memcpy(next.datasets, s->datasets, sizeof next.datasets);
        *s = next;
        start(s);
    }
    return true;
}

uint64_t run_jobs(world *w, manners m) {
    uint32_t count = w->scenario->job_count, live = 0;
    session *sessions = scratch(count * sizeof *sessions);
    for (uint32_t i = 0; i < count; i++) {
        const recipe *r = &w->scenario->jobs[i];
        sessions[i] = (session){w, &m, r, .encores = r->can_restart && uses(r, "cache")};
        start(&sessions[i]);
        live += carry_on(&sessions[i]);
    }
    while (live > 0) {
        session *s = &sessions[below(&m.dice, count)];
        if (s->has_ended) continue;
        take_turn(s);
        live -= !carry_on(s);
    }
    if (dt_memory_storage_open_count(w->files) > 1) fail("more files than the spill file are still open");
    return sessions[0].error.code == DT_OK ? table_digest(sessions[0].rows) : 0;
}
