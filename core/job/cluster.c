/* cluster.c: the briefing is in hexadecimal. It holds a checksum of the rest, the plan's hash, the job's time, and each
 * source's detected schema. Only the release that wrote it reads it. */
#include "job/cluster.h"

#include "base/hash.h"
#include "base/words.h"
#include "job/cluster_storage.h"
#include "physical/cluster.h"

/* So many that tasks get about equal parts of files of any sizes. */
enum { SPLITS_PER_TASK = 16 };

static const char HEX_DIGITS[] = "0123456789abcdef";

static const dt_options *cluster_options(const dt_job *job) { return dt_options_last(job->options, "cluster")->group; }

static dt_status refuse(dt_job *job, const char *reason) {
    return dt_fail(&job->error, DT_MISUSE, "this plan cannot run on a cluster: %s", reason);
}

static dt_status refuse_single_pass(dt_job *job) {
    return refuse(job, "it reads a pipe, an inlet, a generator or other rows that a task could not read again; write "
                       "them to a file that every machine sees, and read that");
}

/* ---- Before planning ---- */

static bool reads_standard_input(const dt_dataset *dataset) {
    const dt_option *path = dt_options_first(dataset->arguments, "path");
    while (path && !dt_slice_is(path->text, "-")) path = dt_options_next(path, "path");
    return path != NULL;
}

static dt_status check_entry(dt_job *job, const dt_catalog_entry *entry) {
    const dt_dataset *dataset = entry->dataset;
    if (entry->cache) return refuse(job, "it reads a cache, which is in one engine; plan it on a new one");
    if (entry->source && (dataset->inlet || dataset->inputs[0] || reads_standard_input(dataset))) {
        return refuse_single_pass(job);
    }
    if (dt_verb_is(dataset->verb, "host") && !dt_options_bool(dataset->arguments, "repeatable", false)) {
        return refuse_single_pass(job);
    }
    if (dt_dataset_finds_values(dataset))
        return refuse(job, "only running it would tell the columns of its pivot; give that its `values`");
    if (!dt_dataset_hides_its_columns(dataset)) return DT_OK;
    refuse(job, "only running it would tell the columns of its ");
    dt_slice name = dt_options_text(dataset->arguments, "name", dataset->verb->name);
    dt_error_append(&job->error, "%.*s; give that a `schema`, such as \"*, n int64\"", DT_SLICE_ARGS(name));
    return DT_MISUSE;
}

static uint8_t digit_value(char digit) { return (uint8_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10); }

static uint64_t checksum_of(dt_slice content) {
    return dt_hash_bytes(dt_hash_bytes(0, dt_version(), strlen(dt_version())), content.data, content.size);
}

static dt_status brief_sources(dt_job *job, dt_slice hex) {
    char *bytes = dt_arena_alloc(&job->catalog.arena, hex.size / 2, 1);
    if (!bytes) return dt_fail_memory(job->context.memory, &job->error);
    for (size_t i = 0; i < hex.size / 2; i++) {
        bytes[i] = (char)(digit_value(hex.data[2 * i]) << 4 | digit_value(hex.data[2 * i + 1]));
    }
    dt_word_reader reader = {{bytes, hex.size / 2}, false};
    uint64_t checksum = dt_take_word(&reader, UINT64_MAX);
    reader.failed |= checksum != checksum_of(reader.rest);
    job->briefed_plan_hash = dt_take_word(&reader, UINT64_MAX);
    job->context.time_us = (int64_t)dt_take_word(&reader, UINT64_MAX);
    for (uint32_t i = 0; i < job->catalog.count; i++) {
        if (job->catalog.entries[i].source) job->catalog.entries[i].source->detected_schema = dt_take_slice(&reader);
    }
    if (!reader.failed) return DT_OK;
    return dt_fail(&job->error, DT_BAD_OPTION,
                   "cluster: `briefing` is not what dt_job_stages of this release, %s, gave for this dataset",
                   dt_version());
}

dt_status dt_cluster_prepare(dt_job *job) {
    static const dt_option_rule rules[] = {{"briefing", .kind = DT_OPTION_TEXT},
                                           {"folder", .kind = DT_OPTION_TEXT},
                                           {"stage", DT_OPTION_INT, 0, INT32_MAX, NULL},
                                           {"task", DT_OPTION_INT, 0, INT32_MAX, NULL},
                                           {0}};
    const dt_options *options = cluster_options(job);
    dt_status status = dt_options_check(options, (const dt_option_rule *[]){rules, NULL}, "cluster", &job->error);
    for (uint32_t i = 0; status == DT_OK && i < job->catalog.count; i++) {
        status = check_entry(job, &job->catalog.entries[i]);
    }
    if (status != DT_OK) return status;
    if (dt_options_text(job->options, "checkpoint", "").size) {
        return refuse(job, "it has a `checkpoint`, and a cluster recovers by running tasks again; leave that out");
    }
    dt_slice folder = dt_options_text(options, "folder", "");
    const dt_storage *storage = folder.size ? dt_storage_reading_from(job->engine, folder) : job->context.storage;
    if (!storage) return dt_fail_memory(job->context.memory, &job->error);
    job->context.storage = storage;
    return job->action == DT_ACTION_DESCRIBE ? DT_OK : brief_sources(job, dt_options_text(options, "briefing", ""));
}

dt_status dt_cluster_cut_sources(dt_job *job) {
    for (uint32_t i = 0; i < job->catalog.count; i++) {
        dt_source *source = job->catalog.entries[i].source;
        if (source && !source->repeatable) return refuse_single_pass(job);
        if (!source || !source->has_a_row_per_line) continue;
        source->wanted_tasks = (uint32_t)dt_options_int(job->options, "map_tasks", 1) * SPLITS_PER_TASK;
        source->methods->cut(source);
        source->wanted_tasks = 0;
    }
    return DT_OK;
}

/* ---- After planning ---- */

static uint64_t hash_plan(const dt_job *job, dt_string *scratch) {
    dt_plan_explain_stages(&job->plan, scratch);
    for (uint32_t i = 0; i < job->catalog.count; i++) {
        const dt_source *source = job->catalog.entries[i].source;
        if (!source) continue;
        dt_put_word(scratch, source->split_count);
        dt_put_word(scratch, source->size);
    }
    uint64_t hash = checksum_of(dt_string_slice(scratch));
    scratch->size = 0;
    return hash;
}

static void put_detected_schema(const dt_source *source, dt_string *briefing) {
    dt_string detected_schema = {.memory = briefing->memory};
    if (source->methods->save_detected_schema) source->methods->save_detected_schema(source, &detected_schema);
    dt_put_slice(briefing, dt_string_slice(&detected_schema));
    briefing->failed |= detected_schema.failed;
    dt_string_clear(&detected_schema);
}

static void put_hex(dt_string *json, const void *bytes, size_t size) {
    for (const uint8_t *at = bytes; size; size--, at++) {
        dt_string_append(json, (dt_slice){(char[]){HEX_DIGITS[*at >> 4], HEX_DIGITS[*at & 15]}, 2});
    }
}

static bool list_stages(dt_job *job, uint64_t plan_hash, dt_string *briefing) {
    dt_put_word(briefing, plan_hash);
    dt_put_word(briefing, job->context.has_told_time ? (uint64_t)job->context.time_us : 0);
    for (uint32_t i = 0; i < job->catalog.count; i++) {
        if (job->catalog.entries[i].source) put_detected_schema(job->catalog.entries[i].source, briefing);
    }
    uint64_t checksum = checksum_of(dt_string_slice(briefing));
    dt_string *json = &job->stage_list;
    dt_string_append_text(json, "{\"stages\":");
    dt_plan_list_tasks(&job->plan, json);
    dt_string_append_text(json, ",\"briefing\":\"");
    put_hex(json, &checksum, sizeof checksum);
    put_hex(json, briefing->data, briefing->size);
    dt_string_append_text(json, "\"}");
    return !briefing->failed && !json->failed;
}

static dt_status keep_own_task(dt_job *job, uint64_t plan_hash) {
    if (plan_hash != job->briefed_plan_hash) {
        return dt_fail(&job->error, DT_BAD_DATA,
                       "a task did not arrive at the plan that it was briefed for; its files have changed since, or "
                       "differ between machines, or its options differ");
    }
    int64_t id = dt_options_int(cluster_options(job), "stage", 0);
    int64_t task = dt_options_int(cluster_options(job), "task", 0);
    dt_stage *stage = job->plan.stages;
    while (stage && stage->id != id) stage = stage->next;
    if (!stage || task >= stage->task_count) {
        return dt_fail(&job->error, DT_BAD_OPTION, "cluster: the plan has no task %lld in stage %lld", (long long)task,
                       (long long)id);
    }
    if (stage->output) job->action = DT_ACTION_STREAM;
    bool is_kept = dt_plan_keep_task(&job->plan, stage, (uint32_t)task);
    return is_kept ? DT_OK : dt_fail_memory(job->context.memory, &job->error);
}

dt_status dt_cluster_take_plan(dt_job *job) {
    dt_string scratch = {.memory = job->context.memory};
    uint64_t plan_hash = hash_plan(job, &scratch);
    bool describes = job->action == DT_ACTION_DESCRIBE;
    bool has_memory = describes ? list_stages(job, plan_hash, &scratch) : !scratch.failed;
    dt_string_clear(&scratch);
    if (!has_memory) return dt_fail_memory(job->context.memory, &job->error);
    return describes ? DT_OK : keep_own_task(job, plan_hash);
}

dt_status dt_job_stages(dt_job *job, const char **json, size_t *size, dt_error *error) {
    if (!job || !dt_job_is_for_cluster(job) || job->action != DT_ACTION_DESCRIBE) {
        return dt_fail(error, DT_MISUSE, "only a job with the options `cluster` and `describe` lists its stages");
    }
    if (job->phase != DT_JOB_ENDED || job->error.code != DT_OK) return DT_AGAIN;
    return dt_job_hand_over(&job->stage_list, json, size, error);
}
