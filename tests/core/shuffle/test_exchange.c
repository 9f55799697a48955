/* What both transports promise. Each loop test's lowest bit picks the transport. */
#include "shuffle/partitioner.h"
#include "shuffle_run.h"

static dt_transport transport_for(int index) { return index % 2 ? DT_TRANSPORT_FILE : DT_TRANSPORT_CHANNEL; }

/* Places one row at a time, with no exchange. */
static uint32_t expected_partition(shuffle_run *run, dt_batch *scratch, uint32_t producer, uint32_t number) {
    const dt_exchange_spec *spec = &run->test.spec;
    if (spec->placement == DT_PLACE_BY_PRODUCER) return producer;
    if (spec->placement == DT_PLACE_ROUND_ROBIN) return (producer + number) % spec->partition_count;
    scratch->columns[0]->validity = NULL;
    scratch->columns[0]->ints[0] = row_key(run->makers, producer, number);
    if (row_key_is_null(run->makers, row_bits(producer, number))) dt_vector_set_null(scratch->columns[0], 0);
    uint32_t partition;
    if (spec->placement == DT_PLACE_HASH) {
        dt_place_by_hash(scratch, &(uint32_t){0}, 1, spec->partition_count, &partition);
    } else {
        dt_place_by_spark_hash(scratch, &(uint32_t){0}, 1, spec->partition_count, &partition, DT_SIMD_NONE);
    }
    return partition;
}

static void shuffle_and_check_places(shuffle_run *run) {
    reading *seen = shuffle_all(run);
    dt_batch *scratch = fixture_batch(run->f, fixture_schema(run->f, "k int64"), "0");
    for (uint32_t producer = 0; producer < run->test.spec.producer_count; producer++) {
        for (uint32_t number = 0; number < run->test.rows; number++) {
            require(partition_seen(seen, producer, number) == expected_partition(run, scratch, producer, number));
        }
    }
    dt_batch_free(scratch);
    reading_free(seen);
}

static const shuffle_case cases[] = {
    {.spec = {SPEC(DT_PLACE_SINGLE, 1, 1)}, .rows = 0},
    {.spec = {SPEC(DT_PLACE_SINGLE, 3, 1)}, .rows = 5000},
    {.spec = {SPEC(DT_PLACE_SINGLE, 2, 1)}, .rows = 300, .batch_rows = 1},
    {.spec = {SPEC(DT_PLACE_HASH, 2, 1)}, .rows = 3000},
    {.spec = {SPEC(DT_PLACE_HASH, 3, 7)}, .rows = 0, .readers = 2},
    {.spec = {SPEC(DT_PLACE_HASH, 3, 7)}, .rows = 5000, .readers = 7, .key_count = 1000},
    {.spec = {SPEC(DT_PLACE_HASH, 2, 7)}, .rows = 500, .readers = 2, .batch_rows = 1},
    {.spec = {SPEC(DT_PLACE_HASH, 2, 7)}, .rows = 8000, .key_count = 1},
    {.spec = {SPEC(DT_PLACE_SPARK_HASH, 4, 200)}, .rows = 5000, .readers = 3, .columns = 10, .key_count = 5000},
    {.spec = {SPEC(DT_PLACE_SPARK_HASH, 1, 200)}, .rows = 1000, .readers = 200, .batch_rows = 1},
    {.spec = {SPEC(DT_PLACE_ROUND_ROBIN, 5, 3000)}, .rows = 2000, .readers = 4},
    {.spec = {SPEC(DT_PLACE_ROUND_ROBIN, 2, 3)}, .rows = 300, .columns = 1000},
    {.spec = {SPEC(DT_PLACE_ROUND_ROBIN, 1, 40)}, .rows = 20, .text_bytes = DT_MIB - 1000},
    {.spec = {SPEC(DT_PLACE_BY_PRODUCER, 5, 5)}, .rows = 3000, .readers = 5},
    {.spec = {SPEC(DT_PLACE_BY_PRODUCER, 100, 100)}, .rows = 30, .readers = 3},
};

START_TEST(every_row_reaches_its_partition_once_and_in_order) {
    shuffle_case test = cases[_i / 2];
    test.spec.transport = transport_for(_i);
    shuffle_run *run = shuffle_run_new(test);
    shuffle_and_check_places(run);
    ck_assert_uint_eq(stats_of(run)->deadlocks_broken, 0);
    shuffle_run_free(run);
}
END_TEST

/* ---- Operators that stand for the rest of a plan ---- */

typedef struct limit {
    dt_operator op;
    uint32_t batches;
} limit;

static dt_poll limit_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    limit *self = (limit *)op;
    dt_poll poll = self->batches ? dt_pull(op->inputs[0], fuel, out) : DT_POLL_DONE;
    self->batches -= poll == DT_POLL_READY;
    return poll;
}

static dt_operator *limit_new(shuffle_run *run, dt_operator *input, uint32_t batches) {
    static const dt_operator_class methods = {.next = limit_next};
    limit *self = dt_operator_new(&run->f->context, &methods, sizeof *self, input, NULL);
    self->batches = batches;
    return &self->op;
}

static dt_poll one_after_another_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    dt_poll poll = dt_pull(op->inputs[0], fuel, out);
    return poll == DT_POLL_DONE ? dt_pull(op->inputs[1], fuel, out) : poll;
}

static dt_operator *one_after_another(shuffle_run *run, dt_operator *first, dt_operator *second) {
    static const dt_operator_class methods = {.next = one_after_another_next};
    return dt_operator_new(&run->f->context, &methods, sizeof(dt_operator), first, second);
}

static dt_poll silent_host_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)op, (void)fuel, (void)out;
    return DT_POLL_WAIT_HOST_INPUT;
}

/* Labels each batch by its first row's number, and drops its last row by selection. */
static dt_poll labeller_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    dt_poll poll = dt_pull(op->inputs[0], fuel, out);
    if (poll != DT_POLL_READY) return poll;
    (*out)->partition = (uint32_t)((*out)->columns[NUMBER]->words[0] / 1000 % 300);
    uint32_t rows[DT_MAX_BATCH_ROWS];
    for (uint32_t row = 0; row < (*out)->row_count; row++) rows[row] = row;
    require(dt_batch_select(*out, rows, (*out)->row_count - 1));
    return poll;
}

static void ignore_batch(void *state, const dt_batch *batch) { (void)state, (void)batch; }

/* ---- Labels and sizes ---- */

static void count_labelled(void *state, const dt_batch *batch) {
    for (uint32_t row = 0; row < batch->row_count; row++) {
        require(batch->partition == batch->columns[NUMBER]->words[row] / 1000 % 300);
    }
    *(uint64_t *)state += batch->row_count;
}

START_TEST(labels_place_batches_or_survive_them) {
    static const dt_operator_class labeller = {.next = labeller_next};
    shuffle_case test = {.spec = {SPEC(DT_PLACE_BY_LABEL, 2, 300)}, .rows = 20000, .batch_rows = 250};
    if (_i / 2) test.spec = (dt_exchange_spec){SPEC(DT_PLACE_SINGLE, 2, 1), .keeps_labels = true};
    test.spec.transport = transport_for(_i);
    shuffle_run *run = shuffle_run_new(test);
    for (uint32_t i = 0; i < 2; i++) {
        dt_operator *rows = dt_operator_new(&run->f->context, &labeller, sizeof *rows, producer_rows(run, i), NULL);
        fixture_add_task(run->f, dt_exchange_writer_new(run->exchange, i, rows));
    }
    uint64_t rows = 0;
    fixture_add_sink(run->f, dt_exchange_reader_new(run->exchange, 0, test.spec.partition_count), count_labelled,
                     &rows);
    run_to_end(run);
    ck_assert_uint_eq(rows, 2 * 20000 / 250 * 249);
    shuffle_run_free(run);
}
END_TEST

START_TEST(a_batch_above_batch_size_is_cut_up) {
    shuffle_run *run = shuffle_run_new(
        (shuffle_case){.spec = {.transport = transport_for(_i), SPEC(DT_PLACE_SINGLE, 1, 1)}, .rows = 700});
    dt_operator *rows = producer_rows(run, 0);
    dt_batch *large;
    ck_assert_int_eq(dt_pull(rows, &(dt_fuel){DT_QUANTUM_FUEL}, &large), DT_POLL_READY);
    ck_assert_uint_eq(large->row_count, 700);
    rows->parked = large;
    run->f->context.batch_rows = 300;
    reading *seen = reading_new(run);
    fixture_add_task(run->f, dt_exchange_writer_new(run->exchange, 0, rows));
    add_readers(seen);
    run_to_end(run);
    check_complete(seen);
    ck_assert_uint_eq(run->batches, 3);
    reading_free(seen);
    shuffle_run_free(run);
}
END_TEST

/* ---- Starting and stopping ---- */

START_TEST(channel_writers_pull_nothing_before_a_reader_is_pulled) {
    shuffle_run *run = shuffle_run_new((shuffle_case){.spec = {SPEC(DT_PLACE_HASH, 2, 4)}, .rows = 100});
    add_writers(run);
    for (int i = 0; i < 2; i++) ck_assert_int_eq(dt_scheduler_run(&run->f->scheduler), DT_POLL_YIELD);
    ck_assert(!dt_scheduler_has(&run->f->scheduler, DT_POLL_YIELD));
    ck_assert_uint_eq(run->f->scheduler.tasks->rows_in, 0);
    reading *seen = reading_new(run);
    add_readers(seen);
    run_to_end(run);
    check_complete(seen);
    reading_free(seen);
    shuffle_run_free(run);
}
END_TEST

START_TEST(channel_writers_end_when_no_reader_ever_pulls) {
    shuffle_run *run =
        shuffle_run_new((shuffle_case){.spec = {SPEC(_i ? DT_PLACE_RANGE : DT_PLACE_HASH, 2, 4)}, .rows = UINT32_MAX});
    add_writers(run);
    dt_exchange_abandon(run->exchange, 2, 4);
    fixture_add_sink(run->f, limit_new(run, dt_exchange_reader_new(run->exchange, 0, 2), 0), ignore_batch, NULL);
    run_to_end(run);
    ck_assert_uint_eq(stats_of(run)->rows, 0);
    shuffle_run_free(run);
}
END_TEST

START_TEST(a_reader_that_stops_early_costs_the_others_nothing) {
    shuffle_run *run = shuffle_run_new(
        (shuffle_case){.spec = {.transport = transport_for(_i), SPEC(DT_PLACE_HASH, 3, 300)}, .rows = 9000});
    reading *seen = reading_new(run);
    add_writers(run);
    fixture_add_sink(run->f, limit_new(run, dt_exchange_reader_new(run->exchange, 0, 101), 2), ignore_batch, NULL);
    fixture_add_sink(run->f, dt_exchange_reader_new(run->exchange, 101, 300), see_batch, seen);
    run_to_end(run);
    uint64_t expected = 0;
    for (uint32_t i = 101; i < 300; i++) expected += stats_of(run)->partition_rows[i];
    ck_assert_uint_eq(stats_of(run)->rows, 27000);
    ck_assert_uint_eq(seen->rows, expected);
    ck_assert_uint_eq(stats_of(run)->deadlocks_broken, 0);
    reading_free(seen);
    shuffle_run_free(run);
}
END_TEST

START_TEST(freeing_at_any_moment_leaks_nothing) {
    bool is_done = false;
    for (uint32_t quanta = 0; !is_done; quanta += 1 + quanta / 3) {
        shuffle_run *run = shuffle_run_new((shuffle_case){
            .spec = {.transport = transport_for(_i), SPEC(DT_PLACE_RANGE, 2, 150), .share = DT_LEAST_SHARE},
            .rows = 1500,
            .readers = 3});
        reading *seen = reading_new(run);
        add_writers(run);
        add_readers(seen);
        for (uint32_t i = 0; i < quanta && !is_done; i++)
            is_done = dt_scheduler_run(&run->f->scheduler) == DT_POLL_DONE;
        ck_assert_int_eq(run->f->error.code, DT_OK);
        reading_free(seen);
        shuffle_run_free(run);
    }
}
END_TEST

/* ---- The channel ---- */

START_TEST(a_satisfied_reader_stops_endless_producers) {
    static const dt_exchange_spec specs[] = {
        {SPEC(DT_PLACE_SINGLE, 3, 1)}, {SPEC(DT_PLACE_HASH, 3, 200)}, {SPEC(DT_PLACE_BY_PRODUCER, 3, 3)}};
    shuffle_run *run = shuffle_run_new((shuffle_case){.spec = specs[_i], .rows = UINT32_MAX});
    add_writers(run);
    dt_operator *reader = dt_exchange_reader_new(run->exchange, 0, specs[_i].partition_count);
    fixture_add_sink(run->f, limit_new(run, reader, 3), ignore_batch, NULL);
    run_to_end(run);
    ck_assert_uint_lt(stats_of(run)->rows, 30000);
    shuffle_run_free(run);
}
END_TEST

START_TEST(a_stuck_reader_holds_its_producers_back_within_the_share) {
    static const dt_operator_class silent_host = {.next = silent_host_next};
    shuffle_case test = {
        .spec = {SPEC(DT_PLACE_HASH, 2, _i ? 200 : 1)}, .rows = UINT32_MAX, .columns = 10, .text_bytes = 8};
    shuffle_run *run = shuffle_run_new(test);
    ck_assert_uint_le(dt_exchange_least_share(&run->test.spec), 512 * DT_KIB);
    dt_operator *reader = dt_exchange_reader_new(run->exchange, 0, test.spec.partition_count);
    dt_batch *none;
    ck_assert_int_eq(dt_pull(reader, &(dt_fuel){DT_QUANTUM_FUEL}, &none), DT_POLL_WAIT_INPUT);
    fixture_add_task(run->f, dt_operator_new(&run->f->context, &silent_host, sizeof *reader, reader, NULL));
    add_writers(run);
    ck_assert_int_eq(fixture_run(run->f), DT_POLL_WAIT_HOST_INPUT);
    ck_assert(dt_scheduler_has(&run->f->scheduler, DT_POLL_WAIT_OUTPUT));
    /* Each producer also has the batch that it was sending. */
    ck_assert_uint_le(dt_memory_used(run->f->context.memory), 512 * DT_KIB + 2 * 2 * run->f->context.batch_bytes);
    ck_assert_uint_eq(run->f->context.spilled_bytes, 0);
    shuffle_run_free(run);
}
END_TEST

START_TEST(a_trickle_moves_on_when_the_job_waits_for_input) {
    static const dt_operator_class silent_host = {.next = silent_host_next};
    shuffle_run *run = shuffle_run_new((shuffle_case){.spec = {SPEC(DT_PLACE_HASH, 1, 200)}, .rows = 50, .readers = 3});
    dt_operator *host = dt_operator_new(&run->f->context, &silent_host, sizeof *host, NULL, NULL);
    fixture_add_task(run->f,
                     dt_exchange_writer_new(run->exchange, 0, one_after_another(run, producer_rows(run, 0), host)));
    reading *seen = reading_new(run);
    add_readers(seen);
    ck_assert_int_eq(fixture_run(run->f), DT_POLL_WAIT_HOST_INPUT);
    check_complete(seen);
    reading_free(seen);
    shuffle_run_free(run);
}
END_TEST

START_TEST(a_deadlock_is_broken_once_by_spilling_in_order) {
    shuffle_run *run =
        shuffle_run_new((shuffle_case){.spec = {SPEC(DT_PLACE_HASH, 2, 20)}, .rows = 20000, .text_bytes = 400});
    reading *seen = reading_new(run);
    add_writers(run);
    dt_operator *readers = one_after_another(run, dt_exchange_reader_new(run->exchange, 0, 1),
                                             dt_exchange_reader_new(run->exchange, 1, 20));
    fixture_add_sink(run->f, readers, see_batch, seen);
    run_to_end(run);
    check_complete(seen);
    ck_assert_uint_eq(stats_of(run)->deadlocks_broken, 1);
    ck_assert_uint_gt(run->f->context.spilled_bytes, 0);
    reading_free(seen);
    shuffle_run_free(run);
}
END_TEST

START_TEST(a_partition_by_producer_ends_with_its_own_producer) {
    shuffle_run *run = shuffle_run_new((shuffle_case){.spec = {SPEC(DT_PLACE_BY_PRODUCER, 2, 2)}, .rows = 30000});
    reading *seen = reading_new(run);
    add_writers(run);
    dt_operator *readers = one_after_another(run, dt_exchange_reader_new(run->exchange, 0, 1),
                                             dt_exchange_reader_new(run->exchange, 1, 2));
    fixture_add_sink(run->f, readers, see_batch, seen);
    run_to_end(run);
    check_complete(seen);
    ck_assert_uint_eq(stats_of(run)->deadlocks_broken, 0);
    reading_free(seen);
    shuffle_run_free(run);
}
END_TEST

/* ---- The file transport ---- */

START_TEST(ten_thousand_partitions_spill_within_the_budget) {
    shuffle_case test = {
        .spec = {.transport = DT_TRANSPORT_FILE, SPEC(DT_PLACE_HASH, _i ? 30 : 1, 10000), .share = DT_MIB},
        .rows = _i ? 2000 : 60000,
        .readers = _i ? 5 : 1,
        .text_bytes = 150};
    shuffle_run *run = shuffle_run_new(test);
    run->storage->faults.delays = _i;
    ck_assert_uint_le(dt_exchange_least_share(&run->test.spec), DT_MIB);
    shuffle_and_check_places(run);
    ck_assert_uint_gt(run->f->context.spilled_bytes, 0);
    ck_assert_uint_eq(stats_of(run)->files, test.spec.producer_count);
    ck_assert_int_lt(run->f->most_fuel, 5 * DT_QUANTUM_FUEL);
    shuffle_run_free(run);
}
END_TEST

START_TEST(blocks_stay_in_memory_unless_asked_to_disk) {
    shuffle_run *run = shuffle_run_new((shuffle_case){
        .spec = {.transport = DT_TRANSPORT_FILE, SPEC(DT_PLACE_HASH, 2, 7), .to_disk = _i}, .rows = 4000});
    shuffle_and_check_places(run);
    ck_assert_int_eq(run->f->context.spilled_bytes > 0, _i);
    for (uint32_t i = 0; i < 7; i++) {
        uint64_t rows = stats_of(run)->partition_rows[i], bytes = stats_of(run)->partition_bytes[i];
        ck_assert(bytes > rows * 40 && bytes < rows * 70); /* 40 bytes of slots, and up to 30 of text. */
    }
    shuffle_run_free(run);
}
END_TEST

static void expect_ascending(void *state, const dt_batch *batch) {
    uint64_t *least = state;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        uint64_t place = (uint64_t)batch->partition << 48 | batch->columns[PRODUCER]->words[row] << 32 |
                         batch->columns[NUMBER]->words[row];
        require(place >= *least);
        *least = place + 1;
    }
}

START_TEST(ordered_rows_come_partition_by_partition_and_producer_by_producer) {
    static const shuffle_case ordered[] = {
        {.spec = {.transport = DT_TRANSPORT_FILE, SPEC(DT_PLACE_SINGLE, 4, 1)}, .rows = 6000, .text_bytes = 400},
        {.spec = {.transport = DT_TRANSPORT_FILE, SPEC(DT_PLACE_BY_PRODUCER, 4, 4)}, .rows = 6000},
        {.spec = {.transport = DT_TRANSPORT_FILE, SPEC(DT_PLACE_ROUND_ROBIN, 1, 1000)}, .rows = 6000}};
    shuffle_run *run = shuffle_run_new(ordered[_i]);
    add_writers(run);
    uint64_t least = 0;
    dt_operator *reader = dt_exchange_reader_new(run->exchange, 0, ordered[_i].spec.partition_count);
    fixture_add_sink(run->f, reader, expect_ascending, &least);
    run_to_end(run);
    ck_assert_uint_eq(least >> 48, ordered[_i].spec.partition_count - 1);
    shuffle_run_free(run);
}
END_TEST

START_TEST(partitions_are_read_again_and_freed_after_the_last_read) {
    shuffle_run *run = shuffle_run_new((shuffle_case){.spec = {.transport = DT_TRANSPORT_FILE,
                                                               SPEC(DT_PLACE_HASH, 3, _i % 2 ? 500 : 3),
                                                               .read_count = 3,
                                                               .to_disk = _i / 2},
                                                      .rows = 5000,
                                                      .readers = 2});
    size_t used_when_empty = dt_memory_used(run->f->context.memory);
    reading *readings[] = {reading_new(run), reading_new(run), reading_new(run)};
    add_writers(run);
    add_readers(readings[0]);
    add_readers(readings[1]);
    run_to_end(run);
    add_readers(readings[2]);
    run_to_end(run);
    for (int i = 0; i < 3; i++) check_complete(readings[i]);
    for (int i = 0; i < 3; i++) reading_free(readings[i]);
    ck_assert_uint_lt(dt_memory_used(run->f->context.memory), used_when_empty + 64 * DT_KIB);
    while (dt_spill_file_shrink(run->f->context.spill_file, &(dt_fuel){DT_QUANTUM_FUEL})) continue;
    ck_assert_uint_eq(dt_memory_storage_bytes(run->storage->files), 0);
    shuffle_run_free(run);
}
END_TEST

static void use_streams(void) { channels_encode = true; }

static TCase *tests_with_channels(const char *name) {
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, every_row_reaches_its_partition_once_and_in_order, 0, 2 * DT_COUNT_OF(cases));
    tcase_add_loop_test(tests, labels_place_batches_or_survive_them, 0, 4);
    tcase_add_loop_test(tests, a_batch_above_batch_size_is_cut_up, 0, 2);
    tcase_add_test(tests, channel_writers_pull_nothing_before_a_reader_is_pulled);
    tcase_add_loop_test(tests, channel_writers_end_when_no_reader_ever_pulls, 0, 2);
    tcase_add_loop_test(tests, a_reader_that_stops_early_costs_the_others_nothing, 0, 2);
    tcase_add_loop_test(tests, freeing_at_any_moment_leaks_nothing, 0, 2);
    tcase_add_loop_test(tests, a_satisfied_reader_stops_endless_producers, 0, 3);
    tcase_add_loop_test(tests, a_stuck_reader_holds_its_producers_back_within_the_share, 0, 2);
    tcase_add_test(tests, a_trickle_moves_on_when_the_job_waits_for_input);
    tcase_add_test(tests, a_deadlock_is_broken_once_by_spilling_in_order);
    tcase_add_test(tests, a_partition_by_producer_ends_with_its_own_producer);
    return tests;
}

Suite *test_suite(void) {
    Suite *suite = suite_create("exchange");
    TCase *tests = tests_with_channels("exchange");
    tcase_add_loop_test(tests, ten_thousand_partitions_spill_within_the_budget, 0, 2);
    tcase_add_loop_test(tests, blocks_stay_in_memory_unless_asked_to_disk, 0, 2);
    tcase_add_loop_test(tests, ordered_rows_come_partition_by_partition_and_producer_by_producer, 0, 3);
    tcase_add_loop_test(tests, partitions_are_read_again_and_freed_after_the_last_read, 0, 4);
    suite_add_tcase(suite, tests);
    TCase *streams = tests_with_channels("stream");
    tcase_add_checked_fixture(streams, use_streams, NULL);
    suite_add_tcase(suite, streams);
    return suite;
}
