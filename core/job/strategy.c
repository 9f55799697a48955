/* strategy.c: who chooses a job's mode. Under auto it is a strategy, asked once, when the sources' sizes are known. */
#include "job/checkpoint.h"
#include "job/cluster.h"
#include "logical/saved.h"

struct dt_named_strategy {
    struct dt_named_strategy *next;
    dt_slice name;
    dt_strategy decide; /* NULL for one that the host is asked for by its handle. */
    void *context;
    int64_t handle;
};

static struct dt_named_strategy *find_strategy(const dt_engine *engine, dt_slice name) {
    struct dt_named_strategy *strategy = engine->strategies;
    while (strategy && !dt_slice_equals(strategy->name, name)) strategy = strategy->next;
    return strategy;
}

static dt_status add_strategy(dt_engine *engine, struct dt_named_strategy given, dt_error *error) {
    struct dt_named_strategy *strategy = find_strategy(engine, given.name);
    if (!strategy) {
        dt_slice copy = dt_arena_copy(&engine->arena, given.name);
        strategy = copy.data ? dt_arena_alloc(&engine->arena, 1, sizeof *strategy) : NULL;
        if (!strategy) return dt_fail_memory(engine->memory, error);
        *strategy = (struct dt_named_strategy){.next = engine->strategies, .name = copy};
        engine->strategies = strategy;
    }
    *strategy = (struct dt_named_strategy){strategy->next, strategy->name, given.decide, given.context, given.handle};
    return DT_OK;
}

dt_status dt_engine_add_strategy(dt_engine *engine, const char *name, size_t name_size, dt_strategy decide,
                                 void *context, dt_error *error) {
    if (!engine || !decide) return dt_fail(error, DT_MISUSE, "a strategy needs an engine and a function");
    struct dt_named_strategy given = {.name = dt_slice_from_host(name, name_size), decide, context};
    return add_strategy(engine, given, error);
}

dt_status dt_engine_name_strategy(dt_engine *engine, const char *name, size_t name_size, int64_t handle,
                                  dt_error *error) {
    if (!engine) return dt_fail(error, DT_MISUSE, "a strategy needs an engine");
    struct dt_named_strategy given = {.name = dt_slice_from_host(name, name_size), .handle = handle};
    return add_strategy(engine, given, error);
}

const char *dt_mode_name(dt_mode mode) {
    return mode == DT_MODE_STAGED ? "staged" : mode == DT_MODE_PIPELINED ? "pipelined" : "auto";
}

static dt_poll set_mode(dt_job *job, dt_mode mode, dt_slice reason) {
    dt_error cut; /* Which ends a long text between characters. */
    dt_fail(&cut, DT_OK, "%.*s", (int)DT_MIN(reason.size, sizeof cut.message), reason.data);
    memcpy(job->reason, cut.message, strlen(cut.message) + 1);
    job->mode = mode;
    return DT_POLL_READY;
}

static void append_inputs(const dt_catalog *catalog, dt_string *json) {
    uint64_t total = 0;
    bool is_known = true;
    const char *separator = "";
    dt_string_append_text(json, "\"inputs\":[");
    for (const dt_catalog_entry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        if (!entry->source && !entry->cache) continue;
        uint64_t bytes = entry->source ? entry->source->size : dt_cache_bytes(entry->cache);
        dt_string_format(json, "%s{\"verb\":\"%s\"", separator, entry->dataset->verb->name);
        dt_string_format(json, bytes ? ",\"bytes\":%llu}" : "}", (unsigned long long)bytes);
        total += bytes;
        is_known &= bytes > 0;
        separator = ",";
    }
    dt_string_format(json, is_known ? "],\"input_bytes\":%llu," : "],", (unsigned long long)total);
}

dt_status dt_job_question(dt_job *job, const char **json, size_t *size, dt_error *error) {
    if (!job || !job->is_asking) return dt_fail(error, DT_MISUSE, "the job is not asking for a mode");
    dt_string *text = &job->report;
    dt_string_clear(text);
    dt_string_format(text, "{\"writes\":%s,\"memory\":%zu,", dt_job_writes_file(job) ? "true" : "false",
                     dt_memory_limit(job->context.memory));
    append_inputs(&job->catalog, text);
    const dt_option *tags = dt_options_last(job->options, "tags");
    dt_string_append_text(text, "\"tags\":");
    if (tags && tags->group) {
        dt_options_save(tags->group, text);
    } else {
        dt_string_append_text(text, "[");
        for (tags = dt_options_first(job->options, "tags"); tags; tags = dt_options_next(tags, "tags")) {
            dt_option_save(tags, text);
            dt_string_append_text(text, dt_options_next(tags, "tags") ? "," : "");
        }
        dt_string_append_text(text, "]");
    }
    dt_string_append_text(text, ",\"options\":");
    dt_options_save(job->options, text);
    dt_string_append_text(text, ",\"plan\":");
    dt_dataset_append_json(job->dataset, text);
    dt_string_append_text(text, "}");
    return dt_job_hand_over(text, json, size, error);
}

dt_status dt_job_decide(dt_job *job, const char *mode, size_t mode_size, const char *reason, size_t reason_size,
                        dt_error *error) {
    if (!job || !job->is_asking) return dt_fail(error, DT_MISUSE, "the job is not asking for a mode");
    dt_slice name = dt_slice_from_host(mode, mode_size);
    dt_slice why = dt_slice_from_host(reason, reason_size);
    bool is_staged = dt_slice_is(name, "staged");
    if (!is_staged && !dt_slice_is(name, "pipelined")) {
        return dt_fail(error, DT_BAD_OPTION, "a strategy answers \"staged\" or \"pipelined\", not %s",
                       dt_quote(name).text);
    }
    set_mode(job, is_staged ? DT_MODE_STAGED : DT_MODE_PIPELINED, why.size ? why : dt_slice_of("the strategy says so"));
    dt_mailbox_withdraw(&job->mailbox, &job->question);
    job->is_asking = false;
    return DT_OK;
}

static dt_poll fail_undecided(dt_job *job) {
    return dt_poll_fail(&job->context, DT_HOST_ERROR, "the strategy gave no mode; it must call dt_job_decide");
}

static dt_poll ask_host(dt_job *job, int64_t handle) {
    dt_batch *answer = NULL;
    job->is_asking = true;
    job->question.request.kind = DT_REQUEST_STRATEGY;
    job->question.request.handle = handle;
    dt_poll poll = dt_mailbox_ask(&job->mailbox, &job->question, &answer);
    dt_batch_free(answer);
    return poll == DT_POLL_WAIT_HOST_INPUT ? poll : fail_undecided(job);
}

static dt_poll ask_named(dt_job *job, dt_slice name) {
    const struct dt_named_strategy *strategy = find_strategy(job->engine, name);
    if (!strategy) {
        dt_fail(&job->error, DT_BAD_OPTION, "there is no strategy %s; the known ones are default", dt_quote(name).text);
        for (strategy = job->engine->strategies; strategy; strategy = strategy->next)
            dt_error_append(&job->error, ", %s", strategy->name.data);
        return DT_POLL_FAILED;
    }
    if (!strategy->decide) return ask_host(job, strategy->handle);
    job->is_asking = true;
    strategy->decide(strategy->context, job);
    if (job->error.code != DT_OK) return DT_POLL_FAILED;
    return job->is_asking ? fail_undecided(job) : DT_POLL_READY;
}

dt_poll dt_job_settle_mode(dt_job *job) {
    if (job->mode != DT_MODE_AUTO) return DT_POLL_READY;
    if (dt_checkpoint_folder(job->options).size)
        return set_mode(job, DT_MODE_STAGED, dt_slice_of("the job has a checkpoint"));
    if (dt_job_is_for_cluster(job)) return set_mode(job, DT_MODE_STAGED, dt_slice_of("the job is for a cluster"));
    dt_mode given = (dt_mode)dt_options_choice(job->options, "mode", DT_MODE_CHOICES, DT_MODE_AUTO);
    if (given != DT_MODE_AUTO) return set_mode(job, given, dt_slice_of("the `mode` option says so"));
    const dt_option *strategy = dt_options_last(job->options, "strategy");
    if (strategy && strategy->kind == DT_OPTION_INT) return ask_host(job, strategy->integer);
    if (strategy && (!dt_slice_is(strategy->text, "default") || find_strategy(job->engine, strategy->text)))
        return ask_named(job, strategy->text);
    job->is_by_default = true;
    if (dt_job_writes_file(job)) return set_mode(job, DT_MODE_STAGED, dt_slice_of("the plan writes output"));
    return set_mode(job, DT_MODE_PIPELINED, dt_slice_of("the rows are wanted as they come"));
}
