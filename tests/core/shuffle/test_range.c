/* Range placement on both transports. Each loop test's lowest bit picks one. */
#include "shuffle_run.h"

static const dt_sort_key key_down[] = {{KEY, .descending = true, .nulls_first = true}};
static const dt_sort_key text_up[] = {{.column = TEXT}};
static const dt_sort_key text_down_then_key[] = {{TEXT, .descending = true}, {KEY, .nulls_first = true}};
static const dt_sort_key key_then_number[] = {{.column = KEY}, {NUMBER, .descending = true}};

static const struct range_case {
    shuffle_case test;
    bool is_even; /* It has enough different keys for even partitions. */
} cases[] = {
    {{.spec = {SPEC(DT_PLACE_RANGE, 2, 5)}, .rows = 0}, false},
    {{.spec = {SPEC(DT_PLACE_RANGE, 2, 50)}, .rows = 3}, false},
    {{.spec = {SPEC(DT_PLACE_RANGE, 2, 1)}, .rows = 500}, true},
    {{.spec = {SPEC(DT_PLACE_RANGE, 1, 7)}, .rows = 20000}, true},
    {{.spec = {SPEC(DT_PLACE_RANGE, 3, 7)}, .rows = 400, .batch_rows = 1, .key_count = 1000}, true},
    {{.spec = {SPEC(DT_PLACE_RANGE, 3, 7)}, .rows = 3000, .key_count = 1}, false},
    {{.spec = {SPEC(DT_PLACE_RANGE, 3, 50), .keys = key_down, .key_count = 1}, .rows = 6000, .key_count = 99999}, true},
    {{.spec = {SPEC(DT_PLACE_RANGE, 2, 8), .keys = text_up, .key_count = 1}, .rows = 5000, .text_bytes = 45}, true},
    {{.spec = {SPEC(DT_PLACE_RANGE, 2, 4), .keys = text_up, .key_count = 1}, .rows = 2000, .text_bytes = 3000}, true},
    {{.spec = {SPEC(DT_PLACE_RANGE, 2, 9), .keys = text_down_then_key, .key_count = 2}, .rows = 5000, .key_count = 50},
     true},
    {{.spec = {SPEC(DT_PLACE_RANGE, 2, 20), .keys = key_then_number, .key_count = 2}, .rows = 5000, .key_count = 3},
     true},
    {{.spec = {SPEC(DT_PLACE_RANGE, 4, 2000), .share = DT_MIB}, .rows = 3000, .readers = 3, .key_count = 999999},
     false},
};

typedef struct row_id {
    uint32_t producer, number;
} row_id;

static int compare_by(const dt_sort_key *key, const row_maker *maker, row_id a, row_id b) {
    uint64_t a_bits = row_bits(a.producer, a.number), b_bits = row_bits(b.producer, b.number);
    dt_slice a_text = row_text(maker, a_bits), b_text = row_text(maker, b_bits);
    bool a_null = key->column == TEXT ? !a_text.data : key->column == KEY && row_key_is_null(maker, a_bits);
    bool b_null = key->column == TEXT ? !b_text.data : key->column == KEY && row_key_is_null(maker, b_bits);
    if (a_null || b_null) return key->nulls_first ? b_null - a_null : a_null - b_null;
    int64_t order = (int64_t)a.number - b.number;
    if (key->column == KEY) order = row_key(maker, a.producer, a.number) - row_key(maker, b.producer, b.number);
    if (key->column == TEXT) {
        order = memcmp(a_text.data, b_text.data, DT_MIN(a_text.size, b_text.size));
        if (!order) order = (int64_t)a_text.size - (int64_t)b_text.size;
    }
    return ((order > 0) - (order < 0)) * (key->descending ? -1 : 1);
}

static int compare(const shuffle_run *run, row_id a, row_id b) {
    int order = 0;
    for (uint32_t i = 0; !order && i < run->test.spec.key_count; i++) {
        order = compare_by(&run->test.spec.keys[i], run->makers, a, b);
    }
    return order;
}

static void check_ranges_are_disjoint(const reading *seen) {
    const shuffle_run *run = seen->run;
    struct {
        bool has_rows;
        row_id least, greatest;
    } *ranges = calloc(run->test.spec.partition_count, sizeof *ranges);
    for (row_id row = {0, 0}; row.producer < run->test.spec.producer_count; row.producer++) {
        for (row.number = 0; row.number < run->test.rows; row.number++) {
            uint32_t at = partition_seen(seen, row.producer, row.number);
            if (!ranges[at].has_rows || compare(run, row, ranges[at].least) < 0) ranges[at].least = row;
            if (!ranges[at].has_rows || compare(run, row, ranges[at].greatest) > 0) ranges[at].greatest = row;
            ranges[at].has_rows = true;
        }
    }
    const row_id *greatest = NULL;
    for (uint32_t at = 0; at < run->test.spec.partition_count; at++) {
        if (!ranges[at].has_rows) continue;
        require(!greatest || compare(run, *greatest, ranges[at].least) < 0);
        greatest = &ranges[at].greatest;
    }
    free(ranges);
}

START_TEST(every_key_of_a_partition_precedes_those_of_the_next) {
    shuffle_case test = cases[_i / 2].test;
    test.spec.transport = _i % 2 ? DT_TRANSPORT_FILE : DT_TRANSPORT_CHANNEL;
    shuffle_run *run = shuffle_run_new(test);
    reading *seen = shuffle_all(run);
    check_ranges_are_disjoint(seen);
    for (uint32_t i = 0; cases[_i / 2].is_even && i < test.spec.partition_count; i++) {
        ck_assert_uint_lt(stats_of(run)->partition_rows[i], seen->rows * 8 / 5 / test.spec.partition_count);
    }
    reading_free(seen);
    shuffle_run_free(run);
}
END_TEST

/* A small input is its own sample, so the bounds are 24, 49 and 74. */
START_TEST(a_key_equal_to_a_bound_goes_low) {
    shuffle_run *run = shuffle_run_new((shuffle_case){.spec = {SPEC(DT_PLACE_RANGE, 2, 4)}, .rows = 100});
    reading *seen = shuffle_all(run);
    for (uint32_t number = 0; number < 100; number++) ck_assert_uint_eq(partition_seen(seen, 1, number), number / 25);
    reading_free(seen);
    shuffle_run_free(run);
}
END_TEST

START_TEST(bounds_do_not_depend_on_how_producers_interleave) {
    uint64_t first_counts[10];
    for (uint32_t batch_rows = 1024; batch_rows > 50; batch_rows /= 3) {
        shuffle_run *run = shuffle_run_new(
            (shuffle_case){.spec = {SPEC(DT_PLACE_RANGE, 3, 10)}, .rows = 8000, .batch_rows = batch_rows});
        reading_free(shuffle_all(run));
        if (batch_rows == 1024) memcpy(first_counts, stats_of(run)->partition_rows, sizeof first_counts);
        ck_assert_mem_eq(first_counts, stats_of(run)->partition_rows, sizeof first_counts);
        shuffle_run_free(run);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("range");
    TCase *tests = tcase_create("range");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, every_key_of_a_partition_precedes_those_of_the_next, 0, 2 * DT_COUNT_OF(cases));
    tcase_add_test(tests, a_key_equal_to_a_bound_goes_low);
    tcase_add_test(tests, bounds_do_not_depend_on_how_producers_interleave);
    suite_add_tcase(suite, tests);
    return suite;
}
