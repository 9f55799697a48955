/* targets.c: libFuzzer targets for what the engine parses. FUZZ_TARGET in the environment names one.
 * Any input may be refused. None may crash, leak, hang or be called an internal error. */
#include "dovetail.h"
#include "storage/memory_storage.h"

#include <stdlib.h>

enum { MOST_STEPS = 300 };

/* What expressions, plans and options are tried on. */
static const char table[] = "k,f,s,d,t,b,j\n"
                            "1,0.5,abc,2026-01-31,2026-01-31 08:00:00,true,\"{\"\"a\"\":[1,2]}\"\n"
                            "9223372036854775807,-1e308,\"h\xc3\xa9, a text of some length\",0001-01-01,,false,[]\n"
                            ",,,,9999-12-31 23:59:59,,\n";

typedef struct trial {
    dt_storage *files;
    dt_options *arguments, *job_options;
    dt_dataset *dataset;
} trial;

static void apply(trial *t, const char *verb) {
    dt_dataset *input = t->dataset;
    dt_dataset_new(verb, SIZE_MAX, t->arguments, input, NULL, &t->dataset, NULL);
    dt_dataset_free(input);
    dt_options_free(t->arguments);
    t->arguments = dt_options_new(NULL);
}

static void read_file(trial *t, const char *path, dt_slice content) {
    dt_memory_storage_put(t->files, dt_slice_of(path), content);
    dt_options_add_text(t->arguments, "path", SIZE_MAX, path, SIZE_MAX);
    apply(t, "read");
}

static void fuzz_csv(trial *t, dt_slice input) { read_file(t, "in.csv", input); }
static void fuzz_json(trial *t, dt_slice input) { read_file(t, "in.jsonl", input); }
static void fuzz_dvt(trial *t, dt_slice input) { read_file(t, "in.dvt", input); }

static void fuzz_expression(trial *t, dt_slice input) {
    read_file(t, "in.csv", dt_slice_of(table));
    dt_options_add_text(t->arguments, "expr", SIZE_MAX, input.data, input.size);
    apply(t, input.size % 4 ? "select" : "aggregate");
}

static void fuzz_plan(trial *t, dt_slice input) {
    dt_memory_storage_put(t->files, dt_slice_of("in.csv"), dt_slice_of(table));
    dt_dataset_load(input.data, input.size, NULL, &t->dataset, NULL);
}

/* Lines of key=value: for `read` until a line with no =, and then for the job. */
static void fuzz_options(trial *t, dt_slice input) {
    dt_options *options = t->arguments;
    for (const char *at = input.data, *end = at + input.size, *stop; (stop = memchr(at, '\n', (size_t)(end - at)));) {
        const char *sign = memchr(at, '=', (size_t)(stop - at));
        if (sign) dt_options_add_text(options, at, (size_t)(sign - at), sign + 1, (size_t)(stop - sign - 1));
        if (!sign) options = t->job_options;
        at = stop + 1;
    }
    read_file(t, "in.csv", dt_slice_of(table));
}

static void run(const trial *t) {
    dt_options *options = dt_options_new(NULL);
    dt_options_add_text(options, "memory", SIZE_MAX, "8MB", SIZE_MAX);
    dt_engine *engine;
    if (dt_engine_new(options, &(dt_host){sizeof(dt_host), .storage = t->files}, &engine, NULL) != DT_OK) abort();
    dt_job *job;
    dt_job_new(engine, t->dataset, t->job_options, &job, NULL);
    int32_t why = DT_STEP_MORE;
    for (int i = 0; i < MOST_STEPS && why != DT_STEP_ENDED; i++) {
        if (dt_job_step(job, 0, &why, NULL) == DT_INTERNAL_ERROR) abort();
        for (dt_batch *batch; dt_job_poll(job, &batch, NULL) == DT_OK;) dt_batch_free(batch);
    }
    const char *status;
    size_t size;
    dt_job_status(job, &status, &size, NULL);
    dt_job_free(job);
    dt_engine_free(engine);
    dt_options_free(options);
}

static const struct {
    const char *name;
    void (*prepare)(trial *t, dt_slice input);
} targets[] = {{"csv", fuzz_csv},   {"json", fuzz_json},       {"dvt", fuzz_dvt},
               {"plan", fuzz_plan}, {"options", fuzz_options}, {"expression", fuzz_expression}};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = getenv("FUZZ_TARGET");
    size_t at = 0;
    while (name && at < DT_COUNT_OF(targets) && strcmp(targets[at].name, name) != 0) at++;
    if (!name || at == DT_COUNT_OF(targets)) abort();
    trial t = {dt_memory_storage_new(NULL), dt_options_new(NULL), dt_options_new(NULL), NULL};
    dt_options_add_text(t.job_options, "write", SIZE_MAX, size % 2 ? "out.csv" : "out.jsonl", SIZE_MAX);
    targets[at].prepare(&t, (dt_slice){(const char *)data, size});
    if (t.dataset) run(&t);
    dt_dataset_free(t.dataset);
    dt_options_free(t.arguments);
    dt_options_free(t.job_options);
    dt_memory_storage_free(t.files);
    return 0;
}
