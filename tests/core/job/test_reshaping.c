/* The verbs that reshape rows keep the promises: they end cleanly without memory, and work in short quanta. */
#include "jobs.h"
#include "support/meter.h"

static const struct {
    const char *verb, *arguments;
} verbs[] = {
    {"pivot", "by=id % 7 * interval 1 day as k;on=id % 1500;agg=max(s);agg=count(*)"},
    {"pivot", "on=id;values=1;values=2"},
    {"unpivot", "columns=s;columns=t;keep_nulls=true"},
    {"describe", ""},
    {"sample", "rows=20"},
    {"hop", "time=at;size=5 seconds;every=2 seconds"},
    {"session", "time=at;gap=1 day;by=id // 2500"},
};

static dt_dataset *reshaped(int index, const char *count) {
    dt_dataset *rows =
        apply("with", "expr=lpad(id::text, 20, 'x') as s;expr=nullif(s, s) as t;expr=to_timestamp(id) as at",
              apply("range", count, NULL, NULL), NULL);
    return apply(verbs[index].verb, verbs[index].arguments, rows, NULL);
}

START_TEST(any_refused_allocation_ends_the_job_cleanly) {
    dt_dataset *dataset = reshaped(_i, "count=30");
    uint64_t digest = run_alone(reshaped(_i, "count=30"), "").digest;
    for (long refused = 0, left = -1; left < 0; refused++) {
        dt_allocator allocator = {&left, allocate_until, free_block};
        dt_engine *engine = engine_with("", &(dt_host){.struct_size = sizeof(dt_host), .allocator = &allocator});
        dt_job *job = job_of(engine, dataset, "");
        left = refused;
        outcome o = outcome_of(job, 1000);
        ck_assert_msg(o.error.code == DT_OK ? o.digest == digest : o.error.code == DT_NO_MEMORY, "%s", o.error.message);
        dt_engine_free(engine);
    }
    dt_dataset_free(dataset);
}
END_TEST

START_TEST(no_quantum_is_long) {
    dt_engine *engine = engine_with("memory=8MB", NULL);
    dt_dataset *dataset = reshaped(_i, "count=20000");
    dt_job *job = job_of(engine, dataset, "");
    dt_status status = DT_AGAIN;
    while (status == DT_OK || status == DT_AGAIN) {
        uint64_t before = blocks_entered();
        dt_job_step(job, 0, NULL, NULL);
        uint64_t blocks = blocks_entered() - before;
        if (blocks > MOST_BLOCKS_IN_A_QUANTUM) ck_abort_msg("a quantum took %llu blocks", (unsigned long long)blocks);
        dt_batch *batch;
        status = dt_job_poll(job, &batch, NULL);
        dt_batch_free(batch);
    }
    ck_assert_int_eq(status, DT_DONE);
    dt_job_free(job);
    dt_dataset_free(dataset);
    dt_engine_free(engine);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("reshaping");
    TCase *tests = tcase_create("reshaping");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, any_refused_allocation_ends_the_job_cleanly, 0, sizeof verbs / sizeof *verbs);
    tcase_add_loop_test(tests, no_quantum_is_long, 0, sizeof verbs / sizeof *verbs);
    suite_add_tcase(suite, tests);
    return suite;
}
