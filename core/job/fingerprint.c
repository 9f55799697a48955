/* fingerprint.c: options are hashed as the planner took them, so their spelling does not count. */
#include "job/fingerprint.h"

#include "base/hash.h"
#include "job/rerun.h"
#include "logical/saved.h"
#include "physical/node.h"

static const dt_option *version_of(const dt_job *job) {
    const dt_option *version = dt_options_last(job->options, "checkpoint_version");
    bool is_off = !version || version->kind == DT_OPTION_NULL || (version->kind == DT_OPTION_BOOL && !version->integer);
    return is_off ? NULL : version;
}

static void spell_version(const dt_option *version, dt_string *text) {
    if (version->kind == DT_OPTION_TEXT) {
        dt_string_append(text, version->text);
    } else if (version->kind == DT_OPTION_FLOAT) {
        dt_string_append_float(text, version->real);
    } else if (version->kind == DT_OPTION_GROUP) {
        dt_options_save(version->group, text);
    } else {
        dt_string_append_int(text, version->integer);
    }
}

static void spell_setup(const dt_job *job, dt_string *text) {
    const dt_plan_settings *settings = &job->plan.settings;
    dt_string_format(text, "%s %llu %u %u %u %u %d %d %d %d;", dt_version(),
                     (unsigned long long)dt_memory_limit(job->context.memory), (unsigned)job->context.batch_rows,
                     (unsigned)settings->partitions, (unsigned)settings->map_tasks, (unsigned)settings->reduce_tasks,
                     settings->combine, settings->merge_in_task, settings->adaptive, settings->labels_output);
    for (const dt_option *key = settings->partition_by; key; key = dt_options_next(key, "partition_by")) {
        dt_string_append_json(text, key->text);
    }
    if (version_of(job)) spell_version(version_of(job), text);
}

static uint64_t take_hash(dt_string *text, dt_fuel *fuel) {
    uint64_t hash = dt_hash_bytes(0, dt_string_slice(text).data, text->size);
    dt_burn(fuel, 1000 + 20 * (uint64_t)text->size);
    text->size = 0;
    return hash;
}

bool dt_fingerprint_take(const dt_job *job, dt_fingerprint *fingerprint, dt_fuel *fuel) {
    dt_string text = {.memory = job->context.memory};
    dt_dataset_append_json(job->dataset, &text);
    fingerprint->plan = take_hash(&text, fuel);
    spell_setup(job, &text);
    fingerprint->setup = take_hash(&text, fuel);
    dt_plan_explain_stages(&job->plan, &text);
    if (job->context.has_told_time) dt_string_append_int(&text, job->context.time_us);
    fingerprint->attempt = take_hash(&text, fuel);
    for (uint32_t i = 0; i < job->catalog.count; i++) {
        const dt_source *source = job->catalog.entries[i].source;
        if (!source) continue;
        fingerprint->setup = dt_hash_bytes(fingerprint->setup, &source->input_hash, sizeof(uint64_t));
        fingerprint->attempt = dt_hash_bytes(fingerprint->attempt, &source->reading_hash, sizeof(uint64_t));
    }
    bool is_whole = !text.failed;
    dt_string_clear(&text);
    return is_whole;
}

bool dt_fingerprint_covers(const dt_job *job, const dt_stage *stage) {
    return version_of(job) || !dt_node_has(stage->root, dt_node_is_opaque, NULL);
}
