/* jobs.h: short ways to make datasets and run them, through dovetail.h alone. */
#ifndef DT_TESTS_JOB_JOBS_H
#define DT_TESTS_JOB_JOBS_H

#include "dovetail.h"
#include "support/main.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From text like "key=a;key=b". */
static inline dt_options *options_of(const char *text) {
    dt_options *options = dt_options_new(NULL);
    while (*text) {
        size_t key_size = strcspn(text, "="), size = strcspn(text, ";");
        dt_options_add_text(options, text, key_size, text + key_size + 1, size - key_size - 1);
        text += size + (text[size] == ';');
    }
    return options;
}

static inline dt_engine *engine_with(const char *settings, const dt_host *host) {
    dt_options *options = options_of(settings);
    dt_engine *engine;
    dt_error error;
    if (dt_engine_new(options, host, &engine, &error) != DT_OK) ck_abort_msg("%s", error.message);
    dt_options_free(options);
    return engine;
}

/* Takes its inputs. */
static inline dt_dataset *apply(const char *verb, const char *arguments, dt_dataset *input, dt_dataset *other) {
    dt_options *options = options_of(arguments);
    dt_dataset *dataset;
    dt_error error;
    if (dt_dataset_new(verb, SIZE_MAX, options, input, other, &dataset, &error) != DT_OK) {
        ck_abort_msg("%s", error.message);
    }
    dt_options_free(options);
    dt_dataset_free(input);
    dt_dataset_free(other);
    return dataset;
}

static inline dt_job *job_of(dt_engine *engine, dt_dataset *dataset, const char *settings) {
    dt_options *options = options_of(settings);
    dt_job *job;
    dt_error error;
    if (dt_job_new(engine, dataset, options, &job, &error) != DT_OK) ck_abort_msg("%s", error.message);
    dt_options_free(options);
    return job;
}

typedef struct outcome {
    dt_error error;
    uint64_t row_count;
    uint64_t digest; /* Of all the values, in order. */
    char rows[256];  /* The first of them, as "1|a;NULL|b;". */
} outcome;

static inline void note_rows(outcome *o, const dt_batch *batch) {
    uint32_t width = dt_batch_column_count(batch);
    for (uint32_t at = 0; at < width * dt_batch_row_count(batch); at++) {
        char scratch[64];
        size_t size, used = strlen(o->rows);
        const char *text = dt_batch_spell(batch, at % width, at / width, scratch, &size);
        for (size_t i = 0; i < size; i++) o->digest = o->digest * 31 + (uint8_t)text[i];
        if (used + 1 == sizeof o->rows) continue;
        snprintf(o->rows + used, sizeof o->rows - used, "%.*s%c", text ? (int)size : 4, text ? text : "NULL",
                 (at + 1) % width ? '|' : ';');
    }
    o->row_count += dt_batch_row_count(batch);
}

/* Steps and polls a job to its end, and frees it. */
static inline outcome outcome_of(dt_job *job, uint32_t step_us) {
    outcome o = {0};
    for (dt_status status = DT_AGAIN; status >= DT_OK && status != DT_DONE;) {
        if (status == DT_AGAIN) dt_job_step(job, step_us, NULL, NULL);
        dt_batch *batch;
        status = dt_job_poll(job, &batch, &o.error);
        if (status == DT_RESTARTED) o = (outcome){0};
        note_rows(&o, batch);
        dt_batch_free(batch);
    }
    dt_job_free(job);
    return o;
}

/* Takes the dataset, and runs it on an engine of its own. */
static inline outcome run_alone(dt_dataset *dataset, const char *settings) {
    dt_engine *engine = engine_with(settings, NULL);
    dt_job *job = job_of(engine, dataset, "");
    dt_dataset_free(dataset);
    dt_engine_free(engine);
    return outcome_of(job, 1000);
}

static inline void *allocate_until(void *left, size_t size) { return (*(long *)left)-- == 0 ? NULL : malloc(size); }

static inline void free_block(void *left, void *block, size_t size) {
    (void)left, (void)size;
    free(block);
}

#endif
