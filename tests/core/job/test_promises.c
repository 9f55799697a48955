/* What the simulation has found, each as the smallest job that shows it. */
#include "jobs.h"
#include "support/faulty_storage.h"
#include "support/memory_storage.h"

#include <stdlib.h>

static uint32_t rows_at_first_sight(uint32_t step_us) {
    dt_engine *engine = engine_with("", NULL);
    dt_dataset *rare = apply("filter", "expr=id % 10000 = 0", apply("range", "count=3000000", NULL, NULL), NULL);
    dt_job *job = job_of(engine, rare, "collect=true");
    uint32_t rows = 0;
    while (rows == 0) {
        ck_assert_int_eq(dt_job_step(job, step_us, NULL, NULL), DT_OK);
        for (dt_batch *batch; dt_job_poll(job, &batch, NULL) == DT_OK; dt_batch_free(batch)) {
            rows += dt_batch_row_count(batch);
        }
    }
    dt_job_free(job);
    dt_dataset_free(rare);
    dt_engine_free(engine);
    return rows;
}

START_TEST(a_host_polls_at_the_same_points_however_long_its_steps_are) {
    ck_assert_uint_eq(rows_at_first_sight(0), rows_at_first_sight(60000000));
}
END_TEST

static void answer_with_rows(dt_engine *engine, dt_job *job, const dt_request *request) {
    dt_builder *builder;
    dt_batch *batch = NULL;
    dt_builder_new(engine, "id int64", SIZE_MAX, &builder, NULL);
    for (uint64_t id = request->offset; id < request->offset + 700 && id < 3000; id++) {
        dt_builder_set_int64(builder, 0, DT_INT64, (int64_t)id, NULL);
        dt_builder_end_row(builder, NULL);
    }
    if (request->offset < 3000) dt_builder_take(builder, &batch, NULL);
    dt_job_answer(job, request->id, batch, NULL);
    dt_builder_free(builder);
}

/* The host answers only when a step says that the job waits, and storage often answers "later". A point is told by the
 * calls that storage has had. */
static uint64_t points_of_answers(uint32_t step_us, uint64_t seed) {
    faulty_storage slow;
    dt_storage *files = dt_memory_storage_new(NULL);
    dt_engine *engine = engine_with("", &(dt_host){sizeof(dt_host), .storage = faulty_storage_wrap(&slow, files)});
    slow.delays = true, slow.max_move = 1400, slow.seed = seed;
    char padding[64]; /* For some length, the fuel ends with a batch, and the next quantum does nothing but ask. */
    snprintf(padding, sizeof padding, "expr=lpad('x', %d + id %% 2, 'y') as s", (int)seed * 15);
    dt_dataset *rows = apply("with", padding, apply("host", "handle=1;schema=id int64", NULL, NULL), NULL);
    rows = apply("repartition", "count=2", rows, NULL);
    dt_job *job = job_of(engine, rows, "write=out.csv;mode=pipelined");
    uint64_t points = 0;
    for (int32_t why = DT_STEP_MORE; why != DT_STEP_ENDED;) {
        ck_assert_int_eq(dt_job_step(job, step_us, &why, NULL), DT_OK);
        dt_request request = {.struct_size = sizeof request};
        if (why != DT_STEP_INPUT || dt_job_next_request(job, &request) != DT_OK) continue;
        answer_with_rows(engine, job, &request);
        points = points * 31 + slow.calls;
    }
    dt_job_free(job);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    dt_memory_storage_free(files);
    return points;
}

START_TEST(a_host_answers_at_the_same_points_however_long_its_steps_are) {
    ck_assert_uint_eq(points_of_answers(0, _i), points_of_answers(60000000, _i));
}
END_TEST

static uint64_t slow_clock(void *now_ns) { return *(uint64_t *)now_ns += 150000; }

/* A quantum of this job reads the clock five times, so a second one would take a step to 1.5 ms. */
START_TEST(a_step_begins_no_quantum_that_is_likely_to_end_late) {
    uint64_t now_ns = 0;
    dt_engine *engine = engine_with("", &(dt_host){sizeof(dt_host), &now_ns, .clock_ns = slow_clock});
    dt_dataset *rows = apply("aggregate", "expr=max(hash(id))", apply("range", "count=9000000", NULL, NULL), NULL);
    dt_job *job = job_of(engine, rows, "");
    for (int i = 0; i < 30; i++) dt_job_step(job, 1000, NULL, NULL);
    uint64_t started_ns = now_ns;
    dt_job_step(job, 0, NULL, NULL);
    uint64_t one_quantum_ns = now_ns - started_ns;
    dt_job_step(job, 1000, NULL, NULL);
    ck_assert_uint_eq(now_ns - started_ns, 2 * one_quantum_ns);
    dt_job_step(job, 2000, NULL, NULL);
    ck_assert_uint_gt(now_ns - started_ns, 3 * one_quantum_ns);
    dt_job_free(job);
    dt_dataset_free(rows);
    dt_engine_free(engine);
}
END_TEST

START_TEST(the_shortest_steps_come_to_say_that_the_job_waits) {
    dt_engine *engine = engine_with("", NULL);
    dt_dataset *rows = _i ? apply("host", "handle=1", NULL, NULL) : apply("range", "count=3000000", NULL, NULL);
    dt_job *job = job_of(engine, rows, "");
    int32_t why = DT_STEP_MORE;
    for (int i = 0; i < 10000 && why == DT_STEP_MORE; i++) dt_job_step(job, 0, &why, NULL);
    ck_assert_int_eq(why, _i ? DT_STEP_INPUT : DT_STEP_OUTPUT);
    dt_job_free(job);
    dt_dataset_free(rows);
    dt_engine_free(engine);
}
END_TEST

START_TEST(a_host_can_build_the_widest_row_while_a_job_fills_the_budget) {
    enum { WIDEST = 8 << 20 };
    char *text = memset(malloc(WIDEST), 'x', WIDEST);
    dt_engine *engine = engine_with("memory=64MB", NULL);
    dt_dataset *rows = apply("with", "expr=hash(id) as h", apply("range", "count=5000000", NULL, NULL), NULL);
    rows = apply("repartition", "count=2;mode=staged", rows, NULL);
    dt_job *job = job_of(engine, rows, "");
    for (int32_t why = DT_STEP_MORE; why == DT_STEP_MORE;) ck_assert_int_eq(dt_job_step(job, 1000, &why, NULL), DT_OK);
    dt_builder *builder;
    dt_error error = {0};
    ck_assert_int_eq(dt_builder_new(engine, "s text", SIZE_MAX, &builder, NULL), DT_OK);
    dt_builder_set_text(builder, 0, DT_TEXT, text, WIDEST, &error);
    ck_assert_str_eq(error.message, "");
    dt_builder_free(builder);
    dt_job_free(job);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    free(text);
}
END_TEST

START_TEST(a_row_of_nulls_that_was_written_is_read_back) {
    dt_storage *files = dt_memory_storage_new(NULL);
    dt_engine *engine = engine_with("", &(dt_host){sizeof(dt_host), .storage = files});
    dt_dataset *rows =
        apply("select", "expr=nullif(id, 0) as a;expr=nullif(id, 0) as b", apply("range", "count=2", NULL, NULL), NULL);
    dt_dataset *written = apply("read", "path=rows.csv", NULL, NULL);
    ck_assert_int_eq(outcome_of(job_of(engine, rows, "write=rows.csv"), 1000).error.code, DT_OK);
    outcome o = outcome_of(job_of(engine, written, ""), 1000);
    ck_assert_str_eq(o.rows, "NULL|NULL;1|1;");
    dt_dataset_free(written);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    dt_memory_storage_free(files);
}
END_TEST

static const struct {
    const char *arguments, *rows;
} uses_of_a_late_column[] = {
    {"expr=sum(late)", "7;"},
    {"expr=max(late + id)", "200007;"},
    {"expr=max(abs(late))", "7;"},
    {"expr=max(cast(late as text))", "7;"},
    {"expr=max(coalesce(late, 0))", "7;"},
    {"expr=max(greatest(never, late))", "7;"},
    {"expr=count(*) filter (where late > 1)", "1;"},
    {"expr=count(*) filter (where late in (7, 8))", "1;"},
    {"expr=max(to_timestamp(late) + interval '1 day')", "1970-01-02 00:00:07;"},
};

START_TEST(a_column_whose_first_value_comes_after_the_sample_is_not_taken_for_null) {
    enum { ROWS = 200000 };
    char *csv = malloc((size_t)ROWS * 10), *at = csv + sprintf(csv, "id,late,never\n");
    for (int id = 0; id < ROWS; id++) at += sprintf(at, "%d,,\n", id);
    sprintf(at, "%d,7,\n", ROWS);
    dt_storage *files = dt_memory_storage_new(NULL);
    dt_memory_storage_put(files, dt_slice_of("in.csv"), dt_slice_of(csv));
    dt_engine *engine = engine_with("", &(dt_host){sizeof(dt_host), .storage = files});
    dt_dataset *rows = apply("read", "path=in.csv", NULL, NULL);
    rows = apply("aggregate", uses_of_a_late_column[_i].arguments, rows, NULL);
    outcome o = outcome_of(job_of(engine, rows, "collect=true"), 1000);
    ck_assert_str_eq(o.error.message, "");
    ck_assert_str_eq(o.rows, uses_of_a_late_column[_i].rows);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    dt_memory_storage_free(files);
    free(csv);
}
END_TEST

START_TEST(a_cache_spills_after_the_traced_job_that_filled_it_is_gone) {
    dt_engine *engine = engine_with("memory=8MB", NULL);
    dt_dataset *cached = apply("cache", "", apply("range", "count=400000", NULL, NULL), NULL);
    outcome first = outcome_of(job_of(engine, cached, "trace=true"), 1000);
    dt_dataset *large = apply("sort", "key=id desc", apply("range", "count=600000", NULL, NULL), NULL);
    ck_assert_uint_eq(outcome_of(job_of(engine, large, ""), 1000).row_count, 600000);
    ck_assert_uint_eq(outcome_of(job_of(engine, cached, ""), 1000).digest, first.digest);
    dt_dataset_free(large);
    dt_dataset_free(cached);
    dt_engine_free(engine);
}
END_TEST

/* Enough narrow rows to fill the part-filled batches of an exchange, with rows of an eighth of the budget among them.
 */
START_TEST(the_widest_rows_fit_beside_exchanges_of_many_partitions) {
    enum { EXCHANGES = 10 };
    dt_dataset *rows = NULL;
    for (int i = 0; i < EXCHANGES; i++) {
        dt_dataset *more = apply("with",
                                 "expr=id * 2 as a;expr=id * 3 as b;"
                                 "expr=lpad('x', case when id % 20000 = 19999 then 1040000 else 20 end, 'y') as s",
                                 apply("range", "count=40000", NULL, NULL), NULL);
        more = apply("repartition", "count=10000;key=a", apply("sort", "key=id % 20000 desc", more, NULL), NULL);
        rows = rows ? apply("union", "", rows, more) : more;
    }
    rows = apply("aggregate", "expr=sum(strlen(s));expr=sum(b - a - id)",
                 apply("repartition_by_range", "count=10000;key=b", rows, NULL), NULL);
    char expected[32];
    snprintf(expected, sizeof expected, "%d|0;", EXCHANGES * (2 * 1040000 + 39998 * 20));
    outcome o = run_alone(rows, "memory=8MB;mode=staged");
    ck_assert_str_eq(o.error.message, "");
    ck_assert_str_eq(o.rows, expected);
}
END_TEST

static const struct {
    const char *verb, *arguments;
    bool takes_other;
} keepers_of_rows[] = {
    {"distinct", "", false},         {"intersect", "", true},
    {"join", "on=s;how=semi", true}, {"join", "on=s;how=semi;strategy=merge", true},
    {"sort", "key=s", false},        {"with", "expr=max(id) over (partition by s) as id", false},
};

static dt_dataset *rows_with_many_of_the_widest(void) {
    dt_dataset *rows =
        apply("with", "expr=lpad(cast(id as text), case when id % 100 = 0 then 1040000 else 20 end, 'y') as s",
              apply("range", "count=4000", NULL, NULL), NULL);
    return apply("repartition", "count=16;key=s", rows, NULL);
}

START_TEST(the_widest_rows_fit_when_many_tasks_have_some) {
    dt_dataset *other = keepers_of_rows[_i].takes_other ? rows_with_many_of_the_widest() : NULL;
    dt_dataset *rows =
        apply(keepers_of_rows[_i].verb, keepers_of_rows[_i].arguments, rows_with_many_of_the_widest(), other);
    rows = apply("aggregate", "expr=sum(strlen(s));expr=sum(id)", rows, NULL);
    dt_engine *engine = engine_with("memory=8MB", NULL);
    outcome o = outcome_of(job_of(engine, rows, "partitions=16;reduce_tasks=7;mode=pipelined"), 1000);
    char expected[32];
    snprintf(expected, sizeof expected, "%d|%d;", 40 * 1040000 + 3960 * 20, 3999 * 4000 / 2);
    ck_assert_str_eq(o.error.message, "");
    ck_assert_str_eq(o.rows, expected);
    dt_dataset_free(rows);
    dt_engine_free(engine);
}
END_TEST

START_TEST(a_job_that_reads_a_cache_expects_its_widest_rows) {
    dt_engine *engine = engine_with("memory=8MB", NULL);
    dt_dataset *cached = apply("cache", "", rows_with_many_of_the_widest(), NULL);
    ck_assert_uint_eq(outcome_of(job_of(engine, cached, ""), 1000).row_count, 4000);
    dt_dataset *sorted = apply("sort", "key=s", apply("repartition", "count=16;key=id", cached, NULL), NULL);
    dt_dataset *rows = apply("aggregate", "expr=sum(strlen(s));expr=first(id)", sorted, NULL);
    outcome o = outcome_of(job_of(engine, rows, "reduce_tasks=12;mode=pipelined"), 1000);
    ck_assert_str_eq(o.error.message, "");
    ck_assert_str_eq(o.rows, "41679200|1001;"); /* The fewest y's come first. */
    dt_dataset_free(rows);
    dt_engine_free(engine);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("promises");
    tcase_add_test(tests, a_host_polls_at_the_same_points_however_long_its_steps_are);
    tcase_add_loop_test(tests, a_host_answers_at_the_same_points_however_long_its_steps_are, 1, 21);
    tcase_add_test(tests, a_step_begins_no_quantum_that_is_likely_to_end_late);
    tcase_add_loop_test(tests, the_shortest_steps_come_to_say_that_the_job_waits, 0, 2);
    tcase_add_test(tests, a_host_can_build_the_widest_row_while_a_job_fills_the_budget);
    tcase_add_test(tests, a_row_of_nulls_that_was_written_is_read_back);
    tcase_add_loop_test(tests, a_column_whose_first_value_comes_after_the_sample_is_not_taken_for_null, 0,
                        DT_COUNT_OF(uses_of_a_late_column));
    tcase_add_test(tests, a_cache_spills_after_the_traced_job_that_filled_it_is_gone);
    tcase_add_test(tests, the_widest_rows_fit_beside_exchanges_of_many_partitions);
    tcase_add_loop_test(tests, the_widest_rows_fit_when_many_tasks_have_some, 0, DT_COUNT_OF(keepers_of_rows));
    tcase_add_test(tests, a_job_that_reads_a_cache_expects_its_widest_rows);
    Suite *suite = suite_create("promises");
    suite_add_tcase(suite, tests);
    return suite;
}
