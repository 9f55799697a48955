/* targets.c: libFuzzer targets for what the engine parses. FUZZ_TARGET in the environment names one.
 * With FUZZ_SEEDS set to a folder, a target that can make its own first inputs writes them there. */
#include "fuzz/trial.h"
#include "os/tzif.h"

#include <stdio.h>
#include <stdlib.h>

static void fuzz_csv(trial *t, dt_slice input) {
    read_file(t, "in.csv", input);
    run_job(t);
}

static void fuzz_json(trial *t, dt_slice input) {
    read_file(t, "in.jsonl", input);
    run_job(t);
}

/* A file's size is fixed by its layout, and a byte of a checksum is not. */
static uint8_t spare_byte_of_dvt(dt_slice input) {
    enum { IN_FIRST_CHECKSUM = 24 };
    return input.size > IN_FIRST_CHECKSUM ? (uint8_t)input.data[IN_FIRST_CHECKSUM] : 0;
}

static void fuzz_dvt(trial *t, dt_slice input) {
    if (spare_byte_of_dvt(input) & 1) add_text(t->arguments, "partition", "1");
    read_file(t, "in.dvt", input);
    run_job(t);
}

/* Standard input, which comes a few bytes at a time, and whose format is known from its first bytes. */
static void fuzz_stream(trial *t, dt_slice input) {
    uint8_t choices = spare_byte_of_dvt(input);
    t->storage.streams = true;
    t->storage.max_move = choices & 2 ? 100 : 0;
    t->storage.delays = choices & 4;
    if (choices & 1) add_text(t->arguments, "partition", "1");
    if (choices & 8) add_text(t->job_options, "format", "dvt");
    read_file(t, "-", input);
    run_job(t);
}

static void fuzz_expression(trial *t, dt_slice input) {
    read_table(t);
    dt_options_add_text(t->arguments, "expr", SIZE_MAX, input.data, input.size);
    apply(t, input.size % 4 ? "select" : "aggregate");
    run_job(t);
}

static void fuzz_plan(trial *t, dt_slice input) {
    read_table(t);
    dt_dataset_free(t->dataset);
    dt_dataset_load(input.data, input.size, NULL, &t->dataset, NULL);
    run_job(t);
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
    read_table(t);
    run_job(t);
}

static void fuzz_zone(trial *t, dt_slice input) {
    (void)t;
    static const dt_zone_class platform = {.span_at = dt_tzif_span_at};
    dt_arena arena = {.memory = dt_memory_new(NULL, 8 * DT_MIB, false)};
    dt_zone zone = {.platform = &platform};
    bool is_valid = dt_tzif_read(&arena, input, &zone.rules) == DT_OK;
    for (int64_t far = INT64_MAX; is_valid && far; far /= -3) {
        dt_zone_from_utc(&zone, &(int64_t){far});
        dt_zone_to_utc(&zone, &(int64_t){far});
    }
    dt_arena_clear(&arena);
    dt_memory_release(arena.memory);
}

typedef struct target {
    const char *name;
    void (*fuzz)(trial *t, dt_slice input);
    void (*save_seeds)(const char *folder); /* NULL where seeds.lua does. */
} target;

static const target targets[] = {
    {"csv", fuzz_csv, NULL},
    {"json", fuzz_json, NULL},
    {"dvt", fuzz_dvt, NULL},
    {"stream", fuzz_stream, NULL},
    {"expression", fuzz_expression, NULL},
    {"plan", fuzz_plan, NULL},
    {"options", fuzz_options, NULL},
    {"checkpoint", fuzz_checkpoint, save_checkpoint_seeds},
    {"worker", fuzz_worker, save_worker_seeds},
    {"snappy", fuzz_snappy, save_snappy_seeds},
    {"lz4", fuzz_lz4, save_lz4_seeds},
    {"zstd", fuzz_zstd, save_zstd_seeds},
    {"parquet_footer", fuzz_parquet_footer, save_parquet_footer_seeds},
    {"parquet_pages", fuzz_parquet_pages, save_parquet_page_seeds},
    {"zone", fuzz_zone, NULL},
    {"regex", fuzz_regex, save_regex_seeds},
};

static const target *chosen;

int LLVMFuzzerInitialize(const int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(const int *count, char ***words) {
    (void)count, (void)words;
    const char *name = getenv("FUZZ_TARGET"), *seeds = getenv("FUZZ_SEEDS");
    for (size_t i = 0; name && i < DT_COUNT_OF(targets); i++) {
        if (strcmp(targets[i].name, name) == 0) chosen = &targets[i];
    }
    if (!chosen) {
        fputs("set FUZZ_TARGET to one of the targets in tests/fuzz/targets.c\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    if (seeds && chosen->save_seeds) chosen->save_seeds(seeds);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    trial t;
    trial_open(&t);
    add_text(t.job_options, "write", size % 2 ? "out.csv" : "out.jsonl");
    chosen->fuzz(&t, (dt_slice){(const char *)data, size});
    trial_close(&t);
    return 0;
}
