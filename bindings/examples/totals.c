/* totals.c: a complete program. It sums the fares of each city in a CSV file, and writes the sums as CSV.
 *
 *     cc totals.c $(pkg-config --cflags --libs dovetail) -o totals && ./totals trips.csv -
 *
 * A call that is given a NULL handle fails, and would put its own error in place of the first: hence the chain. */
#include <dovetail.h>
#include <stdio.h>

static dt_options *add(dt_options *options, const char *key, const char *value) {
    if (!options) options = dt_options_new(NULL);
    dt_options_add_text(options, key, SIZE_MAX, value, SIZE_MAX);
    return options;
}

int main(int argc, char **argv) {
    if (argc != 3) return fputs("usage: totals INPUT OUTPUT\n", stderr), 2;
    dt_options *memory = add(NULL, "memory", "64MB");
    dt_options *path = add(NULL, "path", argv[1]);
    dt_options *sums = add(add(NULL, "key", "city"), "expr", "sum(fare) as total");
    dt_options *order = add(NULL, "key", "total desc");
    dt_options *output = add(NULL, "write", argv[2]);

    dt_engine *engine = NULL;
    dt_dataset *trips = NULL, *totals = NULL, *sorted = NULL;
    dt_job *job = NULL;
    dt_error error;
    dt_status status = dt_engine_new(memory, NULL, &engine, &error);
    if (status == DT_OK) status = dt_dataset_new("read", SIZE_MAX, path, NULL, NULL, &trips, &error);
    if (status == DT_OK) status = dt_dataset_new("aggregate", SIZE_MAX, sums, trips, NULL, &totals, &error);
    if (status == DT_OK) status = dt_dataset_new("sort", SIZE_MAX, order, totals, NULL, &sorted, &error);
    if (status == DT_OK) status = dt_job_new(engine, sorted, output, &job, &error);
    for (int32_t why = DT_STEP_MORE; status == DT_OK && why != DT_STEP_ENDED;) {
        if (why == DT_STEP_INPUT) dt_job_sleep(job, 100000); /* It waits for a pipe. */
        status = dt_job_step(job, 10000, &why, &error);
    }
    if (status != DT_OK) fprintf(stderr, "totals: %s\n", error.message);

    dt_job_free(job);
    dt_dataset_free(sorted);
    dt_dataset_free(totals);
    dt_dataset_free(trips);
    dt_engine_free(engine);
    dt_options *all[] = {memory, path, sums, order, output};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) dt_options_free(all[i]);
    return status != DT_OK;
}
