/* test_aggregate_passes.c: the calls that cannot combine, alone, mixed, and on groups larger than memory. */
#include <stdio.h>

#include "aggregate_plan.h"

static const struct example {
    const char *columns;
    uint32_t key_count;
    const char *calls, *rows, *expected;
} examples[] = {
    {"k text, v float64", 1, "median 1", "a|9;b|NULL;a|1;NULL|5;a|2;a|4;a|NULL", "a|3.0;b|NULL;NULL|5.0"},
    {"v float64, q float64", 0, "quantile_cont 0 1", "10|0.25;0|0.25;20|0.25", "5.0"},
    {"v float64", 0, "median 0", "inf;1;inf;inf", "Infinity"},
    {"t timestamp", 0, "median 0", "2020-01-02 00:00:00;2020-01-01 00:00:00", "2020-01-01 12:00:00"},
    {"v float64, t text", 0, "median 0, count 1 distinct, list 1, string_agg 1, count", "", "NULL|0|NULL|NULL|0"},
    {"k int64, t text, s text", 1, "string_agg 1, string_agg 1 2, string_agg 1 distinct",
     "1|z|-;2|NULL|-;1||-;1|NULL|-;1|a|-;1|z|-", "1|z,,a,z|z--a-z|z,,a;2|NULL|NULL|NULL"},
    {"t text, v float64, d date, j json", 0, "list 0, list 1, list 2 distinct, list 3",
     "a\"b|1.5|2020-01-02|{\"x\":1};NULL|nan|2020-01-02|[]",
     "[\"a\\\"b\",null]|[1.5,\"NaN\"]|[\"2020-01-02\"]|[{\"x\":1},[]]"},
    {"k int64, v int64, p bool", 1,
     "count 1 distinct, sum 1, sum 1 distinct filter 2, list 1 filter 2, last 1 distinct",
     "1|5|false;1|5|true;1|7|true;1|5|true;2|NULL|NULL", "1|2|22|12|[5,7,5]|7;2|0|NULL|NULL|NULL|NULL"},
    {"k float64, v int64", 1, "list 1", "-0.0|1;nan|2;0.0|3;nan|4", "0.0|[1,3];NaN|[2,4]"},
};

START_TEST(worked_examples_give_their_results) {
    const struct example *example = &examples[_i];
    fixture *f = fixture_new(8 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, example->columns);
    dt_aggregate_spec spec = read_spec(f, schema, example->key_count, example->calls, DT_LEAST_SHARE);
    dt_operator *op = dt_aggregate_new(&f->context, &spec, fixture_rows(f, schema, example->rows));
    ck_assert_str_eq(fixture_collect(f, op), example->expected);
    fixture_free(f);
}
END_TEST

enum { ROWS = 200001, STRIDE = 7919 };

/* Key 0 has each value below ROWS once, shuffled; `v % 1000` repeats. A few rows follow for key 1. */
static void fill_row(void *state, uint64_t row, dt_batch *batch, uint32_t slot) {
    (void)state;
    uint64_t value = row < ROWS ? row * STRIDE % ROWS : 1;
    batch->columns[0]->ints[slot] = row >= ROWS;
    batch->columns[1]->floats[slot] = (double)value;
    batch->columns[2]->ints[slot] = (int64_t)(value % 1000);
    batch->columns[3]->ints[slot] = row % 50000 == 0;
}

static dt_operator *aggregate_generated(fixture *f, const char *calls) {
    const dt_schema *schema = fixture_schema(f, "k int64, v float64, w int64, p bool");
    dt_aggregate_spec spec = read_spec(f, schema, 1, calls, 384 * DT_KIB);
    return dt_aggregate_new(&f->context, &spec, fixture_generate(f, schema, ROWS + 2, fill_row, NULL));
}

START_TEST(one_group_larger_than_memory_takes_mixed_calls) {
    fixture *f = fixture_new(3 * DT_MIB);
    fixture_add_storage(f)->faults.delays = true;
    dt_operator *op = aggregate_generated(f, "median 1, count, count 1 distinct, sum 2 distinct, list 2 filter 3");
    char expected[256];
    int size = sprintf(expected, "0|100000.0|200001|200001|499500|");
    for (uint64_t row = 0; row < ROWS; row += 50000) {
        size += sprintf(expected + size, "%c%d", row ? ',' : '[', (int)(row * STRIDE % ROWS % 1000));
    }
    sprintf(expected + size, "];1|1.0|2|1|1|NULL");
    ck_assert_str_eq(fixture_collect(f, op), expected);
    ck_assert_uint_gt(f->context.spilled_bytes, 0);
    fixture_free(f);
}
END_TEST

static void ignore_rows(void *state, const dt_batch *batch) {
    (void)state;
    (void)batch;
}

START_TEST(a_result_too_large_for_a_row_fails_and_names_its_call) {
    fixture *f = fixture_new(8 * DT_MIB);
    fixture_add_storage(f);
    fixture_add_sink(f, aggregate_generated(f, "list 1"), ignore_rows, NULL);
    ck_assert_int_eq(fixture_run(f), DT_POLL_FAILED);
    ck_assert_msg(strstr(f->error.message, "\"list 1\" for one group is larger than 1MB"), "%s", f->error.message);
    fixture_free(f);
}
END_TEST

START_TEST(a_quantile_outside_0_to_1_fails) {
    fixture *f = fixture_new(8 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, "v float64, q float64");
    dt_aggregate_spec spec = read_spec(f, schema, 0, "quantile_cont 0 1", DT_LEAST_SHARE);
    fixture_add_sink(f, dt_aggregate_new(&f->context, &spec, fixture_rows(f, schema, "1|90")), ignore_rows, NULL);
    ck_assert_int_eq(fixture_run(f), DT_POLL_FAILED);
    ck_assert_ptr_nonnull(strstr(f->error.message, "from 0 to 1, not 90"));
    fixture_free(f);
}
END_TEST

static void *allocate_unless_due(void *countdown, size_t size) {
    return --*(int *)countdown == 0 ? NULL : malloc(size);
}

static void release(void *countdown, void *block, size_t size) {
    (void)countdown;
    (void)size;
    free(block);
}

START_TEST(any_refused_allocation_is_an_error_that_leaks_nothing) {
    int countdown = 0;
    for (int refused = 1; countdown <= 0; refused++) {
        fixture *f = fixture_new(DT_MIB);
        dt_memory_release(f->context.memory);
        countdown = 0;
        dt_allocator allocator = {&countdown, allocate_unless_due, release};
        f->context.memory = f->spillables.memory = f->arena.memory = dt_memory_new(&allocator, 8 * DT_MIB, false);
        const dt_schema *schema = fixture_schema(f, "k text, t text, v float64, p bool");
        dt_aggregate_spec spec = read_spec(
            f, schema, 1, "max 1 filter 3, approx_count_distinct 2, median 2, avg 2 distinct, list 1 distinct", DT_MIB);
        const char *rows = "a key that is long|a value that is long|1|true;b|NULL|2|false;b|c|3|true";
        fixture_add_sink(f, dt_aggregate_new(&f->context, &spec, fixture_rows(f, schema, rows)), ignore_rows, NULL);
        countdown = refused;
        dt_poll poll = fixture_run(f);
        ck_assert(countdown > 0 ? poll == DT_POLL_DONE : poll == DT_POLL_FAILED && f->error.code == DT_NO_MEMORY);
        fixture_free(f);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("aggregate passes");
    TCase *tests = tcase_create("aggregate passes");
    tcase_add_loop_test(tests, worked_examples_give_their_results, 0, DT_COUNT_OF(examples));
    tcase_add_test(tests, one_group_larger_than_memory_takes_mixed_calls);
    tcase_add_test(tests, a_result_too_large_for_a_row_fails_and_names_its_call);
    tcase_add_test(tests, a_quantile_outside_0_to_1_fails);
    tcase_add_test(tests, any_refused_allocation_is_an_error_that_leaks_nothing);
    suite_add_tcase(suite, tests);
    return suite;
}
