/* The main job under Emscripten: a file is read, grouped in less memory than its groups need, sorted and polled. */
#include "dovetail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 600000, GROUPS = 300000 };

static dt_error error;

static void check(dt_status status) {
    if (status >= DT_OK) return;
    printf("%s\n0 passed, 1 failed\n", error.message);
    exit(1);
}

/* `pairs` alternates keys and values, and ends with NULL. */
static dt_options *options_of(const char *const *pairs) {
    dt_options *options = dt_options_new(NULL);
    for (; *pairs; pairs += 2) dt_options_add_text(options, pairs[0], SIZE_MAX, pairs[1], SIZE_MAX);
    return options;
}

static dt_dataset *apply(dt_dataset *input, const char *verb, const char *const *pairs) {
    dt_options *arguments = options_of(pairs);
    dt_dataset *dataset;
    check(dt_dataset_new(verb, SIZE_MAX, arguments, input, NULL, &dataset, &error));
    dt_options_free(arguments);
    dt_dataset_free(input);
    return dataset;
}

static void write_input(const char *path) {
    FILE *file = fopen(path, "w");
    fputs("key,value\n", file);
    for (long row = 0; row < ROWS; row++) fprintf(file, "a long key %06ld,%ld.5\n", row % GROUPS, row);
    fclose(file);
}

/* Group g has the rows g and g + GROUPS. */
static long count_wrong_rows(const dt_batch *batch, long first_group) {
    long wrong = 0;
    for (uint32_t row = 0; row < dt_batch_row_count(batch); row++) {
        long group = first_group + (long)row;
        char key[32];
        size_t size;
        const char *text = dt_batch_text(batch, 0, row, &size);
        wrong += size != (size_t)snprintf(key, sizeof key, "a long key %06ld", group) || memcmp(text, key, size) != 0 ||
                 dt_batch_float64s(batch, 1)[row] != (double)(2 * group + GROUPS + 1);
    }
    return wrong;
}

int main(void) {
    write_input("input.csv");
    dt_dataset *rows = apply(NULL, "read", (const char *[]){"path", "input.csv", NULL});
    rows = apply(rows, "aggregate", (const char *[]){"key", "key", "expr", "sum(value)", NULL});
    rows = apply(rows, "sort", (const char *[]){"key", "key", NULL});
    dt_options *options = options_of((const char *[]){"memory", "8MB", NULL});
    dt_engine *engine;
    dt_job *job;
    check(dt_engine_new(options, NULL, &engine, &error));
    check(dt_job_new(engine, rows, NULL, &job, &error));

    long groups = 0;
    long wrong = 0;
    for (dt_status status = DT_AGAIN; status != DT_DONE;) {
        check(dt_job_step(job, 1000, NULL, &error));
        dt_batch *batch;
        while ((status = dt_job_poll(job, &batch, &error)) == DT_OK) {
            wrong += count_wrong_rows(batch, groups);
            groups += (long)dt_batch_row_count(batch);
            dt_batch_free(batch);
        }
    }
    const char *status;
    check(dt_job_status(job, &status, NULL, &error));
    int failed = groups != GROUPS || wrong > 0 || strstr(status, "\"spill\":{\"bytes\":0") != NULL;
    if (failed) printf("%ld groups, %ld of them wrong: %s\n", groups, wrong, status);
    printf("%d passed, %d failed\n", !failed, failed);
    dt_job_free(job);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    dt_options_free(options);
    return failed;
}
