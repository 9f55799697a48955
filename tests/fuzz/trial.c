/* trial.c: the engine and the job that every target runs. */
#include "fuzz/trial.h"

#include "dispatchers/dovetail_dispatchers.h"

#include <stdio.h>
#include <stdlib.h>

static const char table[] = "k,f,s,d,t,b,j\n"
                            "1,0.5,abc,2026-01-31,2026-01-31 08:00:00,true,\"{\"\"a\"\":[1,2]}\"\n"
                            "9223372036854775807,-1e308,\"h\xc3\xa9, a text of some length\",0001-01-01,,false,[]\n"
                            ",,,,9999-12-31 23:59:59,,\n";

void add_text(dt_options *options, const char *key, const char *text) {
    dt_options_add_text(options, key, SIZE_MAX, text, SIZE_MAX);
}

void trial_open(trial *t) {
    *t = (trial){.files = dt_memory_storage_new(NULL),
                 .engine_options = dt_options_new(NULL),
                 .job_options = dt_options_new(NULL),
                 .arguments = dt_options_new(NULL)};
    faulty_storage_wrap(&t->storage, t->files);
    add_text(t->engine_options, "memory", "8MB");
}

void trial_close(trial *t) {
    const char *status;
    size_t size;
    dt_job_status(t->job, &status, &size, NULL);
    dt_job_free(t->job);
    dt_engine_free(t->engine);
    dt_dataset_free(t->dataset);
    dt_options_free(t->arguments);
    dt_options_free(t->job_options);
    dt_options_free(t->engine_options);
    if (dt_memory_storage_open_count(t->files)) abort();
    dt_memory_storage_free(t->files);
}

void apply(trial *t, const char *verb) {
    dt_dataset *input = t->dataset, *other = strcmp(verb, "cogroup") == 0 ? input : NULL;
    dt_dataset_new(verb, SIZE_MAX, t->arguments, input, other, &t->dataset, NULL);
    dt_dataset_free(input);
    dt_options_free(t->arguments);
    t->arguments = dt_options_new(NULL);
}

void read_file(trial *t, const char *path, dt_slice content) {
    dt_memory_storage_put(t->files, dt_slice_of(path), content);
    add_text(t->arguments, "path", path);
    apply(t, "read");
}

void read_table(trial *t) { read_file(t, "in.csv", dt_slice_of(table)); }

void start_job(trial *t) {
    dt_host host = {sizeof host, .storage = &t->storage.methods};
    if (dt_engine_new(t->engine_options, &host, &t->engine, NULL) != DT_OK) abort();
    dt_engine_register_dispatcher(t->engine, "process", SIZE_MAX, dt_process_dispatcher, NULL, NULL);
    dt_job_new(t->engine, t->dataset, t->job_options, &t->job, NULL);
}

int32_t step_job(trial *t) {
    int32_t why;
    dt_error error;
    if (dt_job_step(t->job, 0, &why, &error) == DT_INTERNAL_ERROR) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    for (dt_batch *batch; dt_job_poll(t->job, &batch, NULL) == DT_OK;) dt_batch_free(batch);
    return why;
}

void run_job(trial *t) {
    if (!t->dataset) return;
    start_job(t);
    for (int i = 0; i < MOST_STEPS && step_job(t) != DT_STEP_ENDED;) i++;
}

void save_seed(const char *folder, dt_slice content) {
    static unsigned count;
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%u", folder, ++count);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(content.data, 1, content.size, file) != content.size || fclose(file) != 0) abort();
}
