/* shuffle_run.h: one exchange with its producers and consumers, run by the real scheduler and checked row by row. */
#ifndef DT_TESTS_SHUFFLE_SHUFFLE_RUN_H
#define DT_TESTS_SHUFFLE_SHUFFLE_RUN_H

#include "rows.h"
#include "shuffle/exchange.h"
#include "storage/spill_file.h"

#include <stdlib.h>

#define SPEC(place, producers, partitions)                                                                             \
    .placement = (place), .producer_count = (producers), .partition_count = (partitions)

/* What is left zero gets a default. */
typedef struct shuffle_case {
    dt_exchange_spec spec; /* Without its schema. */
    uint32_t rows;         /* Of each producer. */
    uint32_t readers, columns, batch_rows, key_count;
    size_t text_bytes;
} shuffle_case;

typedef struct shuffle_run {
    shuffle_case test;
    fixture *f;
    fixture_storage *storage;
    dt_exchange *exchange;
    row_maker *makers;
    uint64_t batches;
} shuffle_run;

/* What one reading of the exchange has seen. */
typedef struct reading {
    shuffle_run *run;
    uint32_t *partition_of; /* For each row, plus one. */
    uint32_t *next_number;  /* For each partition and producer: the least that may still come. */
    uint64_t rows;
} reading;

/* Set to run the tests of channels on the stream transport. */
static bool channels_encode;

static inline shuffle_run *shuffle_run_new(shuffle_case test) {
    static const dt_sort_key by_key = {.column = KEY};
    shuffle_run *run = calloc(1, sizeof *run);
    run->f = fixture_new(8 * DT_MIB);
    run->storage = fixture_add_storage(run->f);
    if (test.batch_rows) run->f->context.batch_rows = test.batch_rows;
    test.spec.schema = row_schema(run->f, test.columns);
    if (!test.spec.keys) {
        test.spec.keys = &by_key;
        test.spec.key_count = 1;
    }
    if (!test.spec.share) test.spec.share = 512 * DT_KIB;
    test.spec.encodes = channels_encode;
    test.readers = dt_clamp(test.readers, 1, test.spec.partition_count);
    run->test = test;
    run->makers = calloc(test.spec.producer_count, sizeof(row_maker));
    for (uint32_t i = 0; i < test.spec.producer_count; i++) {
        run->makers[i] = (row_maker){i, test.key_count, test.text_bytes ? test.text_bytes : 30};
    }
    run->exchange = dt_exchange_new(&run->f->context, &test.spec);
    ck_assert_ptr_nonnull(run->exchange);
    return run;
}

static inline void shuffle_run_free(shuffle_run *run) {
    while (dt_scheduler_drop_task(&run->f->scheduler)) continue;
    dt_exchange_free(run->exchange);
    fixture_free(run->f);
    free(run->makers);
    free(run);
}

static inline const dt_exchange_stats *stats_of(const shuffle_run *run) { return dt_exchange_stats_of(run->exchange); }

static inline dt_operator *producer_rows(shuffle_run *run, uint32_t producer) {
    return fixture_generate(run->f, run->test.spec.schema, run->test.rows, fill_row, &run->makers[producer]);
}

static inline void add_writers(shuffle_run *run) {
    for (uint32_t i = 0; i < run->test.spec.producer_count; i++) {
        fixture_add_task(run->f, dt_exchange_writer_new(run->exchange, i, producer_rows(run, i)));
    }
}

static inline reading *reading_new(shuffle_run *run) {
    size_t producers = run->test.spec.producer_count;
    reading *seen = malloc(sizeof *seen);
    *seen = (reading){run, calloc(producers * run->test.rows + 1, sizeof(uint32_t)),
                      calloc(producers * run->test.spec.partition_count, sizeof(uint32_t)), 0};
    return seen;
}

static inline void reading_free(reading *seen) {
    free(seen->partition_of);
    free(seen->next_number);
    free(seen);
}

/* Each row is intact, comes once, and follows its producer's earlier rows in its partition. */
static inline void see_batch(void *state, const dt_batch *batch) {
    reading *seen = state;
    shuffle_run *run = seen->run;
    require(batch->row_count <= run->f->context.batch_rows && batch->partition < run->test.spec.partition_count);
    require(batch->column_count == run->test.spec.schema->count);
    run->batches++;
    seen->rows += batch->row_count;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        check_row(run->makers, batch, row);
        uint64_t producer = batch->columns[PRODUCER]->words[row];
        uint32_t number = (uint32_t)batch->columns[NUMBER]->words[row];
        uint32_t *next = &seen->next_number[batch->partition * run->test.spec.producer_count + producer];
        uint32_t *partition = &seen->partition_of[producer * run->test.rows + number];
        require(number >= *next && *partition == 0);
        *next = number + 1;
        *partition = batch->partition + 1;
    }
}

static inline void add_readers(reading *seen) {
    const shuffle_case *test = &seen->run->test;
    for (uint64_t i = 0, count = test->spec.partition_count; i < test->readers; i++) {
        dt_operator *reader = dt_exchange_reader_new(seen->run->exchange, (uint32_t)(count * i / test->readers),
                                                     (uint32_t)(count * (i + 1) / test->readers));
        fixture_add_sink(seen->run->f, reader, see_batch, seen);
    }
}

static inline void run_to_end(shuffle_run *run) {
    ck_assert_msg(fixture_run(run->f) == DT_POLL_DONE, "%s", run->f->error.message);
}

static inline uint32_t partition_seen(const reading *seen, uint32_t producer, uint32_t number) {
    return seen->partition_of[(size_t)producer * seen->run->test.rows + number] - 1;
}

/* Every row has come, and the statistics agree. */
static inline void check_complete(const reading *seen) {
    const shuffle_case *test = &seen->run->test;
    const dt_exchange_stats *stats = stats_of(seen->run);
    ck_assert_uint_eq(seen->rows, (uint64_t)test->rows * test->spec.producer_count);
    ck_assert_uint_eq(stats->rows, seen->rows);
    uint64_t *counts = calloc(test->spec.partition_count, sizeof *counts);
    for (uint64_t i = 0; i < seen->rows; i++) counts[seen->partition_of[i] - 1]++;
    ck_assert(memcmp(counts, stats->partition_rows, test->spec.partition_count * sizeof *counts) == 0);
    free(counts);
}

static inline reading *shuffle_all(shuffle_run *run) {
    reading *seen = reading_new(run);
    add_writers(run);
    add_readers(seen);
    run_to_end(run);
    check_complete(seen);
    return seen;
}

#endif
