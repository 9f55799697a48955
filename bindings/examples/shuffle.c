/* shuffle.c: the shuffle alone, for an engine that brings its own operators.
 *
 *     ./shuffle 1000000
 *
 * Keys and values are bytes that mean nothing to Dovetail. It brings equal keys to one partition, sorts each partition
 * by key, and spills as it must. The host's map makes the records, and its reduce sums each run of equal keys. */
#include "example.h"

#include <string.h>

enum { KEY_COLUMN, VALUE_COLUMN };
enum { PARTITIONS = 4, KEY_BYTES = 3, DISTINCT_KEYS = 50000 };

/* Pushes records until the inlet is full, and returns the number of the next. */
static uint64_t map(dt_inlet *inlet, uint64_t next, uint64_t end) {
    dt_builder *row;
    for (; next < end && check(dt_inlet_next_row(inlet, &row, &error)) == DT_OK; next++) {
        uint64_t number = next % DISTINCT_KEYS;
        const char key[KEY_BYTES] = {(char)(number >> 16), (char)(number >> 8), (char)number};
        check(dt_builder_set_text(row, KEY_COLUMN, DT_BYTES, key, sizeof key, &error));
        check(dt_builder_set_text(row, VALUE_COLUMN, DT_BYTES, (const char *)&next, sizeof next, &error));
        check(dt_builder_end_row(row, &error));
    }
    if (next == end) dt_inlet_finish(inlet);
    return next;
}

typedef struct reducer {
    char key[KEY_BYTES]; /* Of the run that it is in. */
    unsigned long long runs, sum;
} reducer;

/* A batch is of one partition. A run may go on in that partition's next batch, and others may come between. */
static void reduce(reducer *state, const dt_batch *batch) {
    for (uint32_t row = 0; row < dt_batch_row_count(batch); row++) {
        const char *key = dt_batch_text(batch, KEY_COLUMN, row, NULL);
        uint64_t value;
        memcpy(&value, dt_batch_text(batch, VALUE_COLUMN, row, NULL), sizeof value);
        if (state->runs == 0 || memcmp(key, state->key, KEY_BYTES) != 0) state->runs++;
        memcpy(state->key, key, KEY_BYTES);
        state->sum += value;
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("usage: shuffle RECORDS\n", stderr), 2;
    uint64_t record_count = strtoull(argv[1], NULL, 10), pushed = 0;
    dt_engine *engine = make_engine(OPTIONS("memory", "8MB"), NULL);

    dt_options *columns = OPTIONS("schema", "key bytes, value bytes");
    dt_inlet *inlet;
    dt_dataset *records;
    check(dt_inlet_new(engine, columns, &inlet, &error));
    check(dt_inlet_dataset(inlet, &records, &error));
    dt_options_free(columns);
    dt_options *placing = OPTIONS("key", "key");
    dt_options_add_int64(placing, "count", SIZE_MAX, PARTITIONS);
    records = apply(records, "repartition", placing);
    dt_job *job = start(engine, apply(records, "sort_within", OPTIONS("key", "key")), NULL);

    reducer reducers[PARTITIONS] = {0};
    for (dt_status status = DT_AGAIN; status != DT_DONE;) {
        pushed = map(inlet, pushed, record_count);
        check(dt_job_step(job, 1000, NULL, &error));
        dt_batch *batch;
        while ((status = check(dt_job_poll(job, &batch, &error))) == DT_OK) {
            reduce(&reducers[dt_batch_partition(batch)], batch);
            dt_batch_free(batch);
        }
    }
    for (int i = 0; i < PARTITIONS; i++)
        printf("partition %d: %llu keys, sum %llu\n", i, reducers[i].runs, reducers[i].sum);
    dt_job_free(job);
    dt_inlet_free(inlet);
    dt_engine_free(engine);
    return 0;
}
