/* What a job does when its storage or its allocator fails: retries, falls back to staged, or says why it does not. */
#include "jobs.h"
#include "support/faulty_storage.h"
#include "support/memory_storage.h"

#include <stdlib.h>

typedef struct rig {
    dt_storage *files;
    faulty_storage faults;
    dt_allocator allocator;
    uint64_t allocations, refused_allocation;
    dt_engine *engine;
    dt_job *job;
    dt_error error;
    char rows[256];
} rig;

static void *allocate(void *context, size_t size) {
    rig *r = context;
    return ++r->allocations == r->refused_allocation ? NULL : malloc(size);
}

static void release(void *context, void *block, size_t size) {
    (void)context, (void)size;
    free(block);
}

/* A staged exchange on disk, read by a group of two stages unless the job is staged. */
static void start(rig *r, const char *settings) {
    *r = (rig){.files = dt_memory_storage_new(NULL), .allocator = {r, allocate, release}};
    dt_host host = {sizeof host, .allocator = &r->allocator, .storage = faulty_storage_wrap(&r->faults, r->files)};
    char csv[8192] = "id\n";
    for (int id = 0; id < 1000; id++) snprintf(csv + strlen(csv), 16, "%d\n", id);
    dt_memory_storage_put(r->files, dt_slice_of("in.csv"), dt_slice_of(csv));
    r->engine = engine_with("map_tasks=3;shuffle_to_disk=true", &host);
    dt_dataset *rows = apply("range", "count=30000", NULL, NULL);
    rows = apply("repartition", "count=4;key=id;mode=staged", rows, NULL);
    rows = apply("union", "", rows, apply("read", "path=in.csv", NULL, NULL));
    rows = apply("aggregate", "expr=count(*);expr=sum(id)", rows, NULL);
    r->job = job_of(r->engine, rows, settings);
    dt_dataset_free(rows);
}

static const char *const RIGHT_ROWS = "31000|450484500;";

static bool status_has(rig *r, const char *part) {
    const char *json;
    ck_assert_int_eq(dt_job_status(r->job, &json, NULL, NULL), DT_OK);
    return strstr(json, part) != NULL;
}

static void run_until(rig *r, const char *part) {
    for (int32_t why; !status_has(r, part);) {
        dt_job_step(r->job, 0, &why, NULL);
        ck_assert_int_ne(why, DT_STEP_ENDED);
    }
}

static void run_into_the_last_group(rig *r) { run_until(r, "\"state\":\"running\",\"group\":1"); }

static dt_status finish(rig *r) {
    int32_t why;
    dt_status status;
    do status = dt_job_step(r->job, 1000, &why, &r->error);
    while (why != DT_STEP_ENDED);
    outcome o = {0};
    for (dt_batch *batch; dt_job_poll(r->job, &batch, NULL) == DT_OK; dt_batch_free(batch)) note_rows(&o, batch);
    memcpy(r->rows, o.rows, sizeof r->rows);
    return status;
}

static void tear_down(rig *r) {
    dt_job_free(r->job);
    dt_engine_free(r->engine);
    ck_assert_uint_eq(dt_memory_storage_open_count(r->files), 0);
    dt_memory_storage_free(r->files);
}

START_TEST(a_flipped_bit_runs_one_producer_again) {
    rig r;
    start(&r, "mode=staged");
    r.faults.flips_only_scratch = true;
    r.faults.flipped_byte = 1 + (uint64_t)_i * 4001;
    ck_assert_int_eq(finish(&r), DT_OK);
    ck_assert_str_eq(r.rows, RIGHT_ROWS);
    ck_assert(status_has(&r, "of stage 0 runs again (attempt 2): the temporary file, at byte"));
    tear_down(&r);
}
END_TEST

START_TEST(whichever_storage_call_fails_in_a_group_it_runs_again_staged) {
    for (uint64_t call = 1, passed_over = 0;; call++) {
        rig r;
        start(&r, "");
        run_into_the_last_group(&r);
        r.faults.failing_call = r.faults.calls + call;
        ck_assert_msg(finish(&r) == DT_OK, "%s", r.error.message);
        ck_assert_str_eq(r.rows, RIGHT_ROWS);
        bool fell_back = status_has(&r, "\"mode\":\"staged\",\"reason\":\"the job fell back");
        ck_assert(status_has(&r, "\"transport\":\"channel\"") != fell_back);
        tear_down(&r);
        passed_over += r.faults.has_failed && !fell_back;
        if (r.faults.has_failed) continue;
        ck_assert(!fell_back);
        ck_assert_uint_eq(passed_over, 1); /* The input is opened again at its end, and may be gone by then. */
        ck_assert_uint_gt(call, 10);
        break;
    }
}
END_TEST

START_TEST(a_group_that_runs_out_of_memory_runs_again_staged) {
    rig r;
    start(&r, "");
    run_into_the_last_group(&r);
    r.refused_allocation = r.allocations + 1;
    ck_assert_int_eq(finish(&r), DT_OK);
    ck_assert_str_eq(r.rows, RIGHT_ROWS);
    ck_assert(r.allocations < r.refused_allocation || status_has(&r, "pipelined group 1 ran out of memory"));
    tear_down(&r);
}
END_TEST

START_TEST(only_auto_with_fallback_falls_back) {
    static const char *const settings[] = {"mode=pipelined", "fallback=false", "mode=staged"};
    rig r;
    start(&r, settings[_i]);
    run_into_the_last_group(&r);
    r.files->remove(r.files->context, "in.csv", SIZE_MAX);
    ck_assert_int_eq(finish(&r), DT_IO_ERROR);
    ck_assert(!status_has(&r, "\"attempts\":2"));
    ck_assert_str_eq(r.rows, "");
    tear_down(&r);
}
END_TEST

START_TEST(storage_that_keeps_failing_ends_the_job) {
    rig r;
    start(&r, "");
    run_into_the_last_group(&r);
    r.faults.failing_call = r.faults.calls + 1;
    r.faults.keeps_failing = true;
    ck_assert_int_eq(finish(&r), DT_IO_ERROR);
    ck_assert_ptr_nonnull(strstr(r.error.message, "injected failure"));
    tear_down(&r);
}
END_TEST

START_TEST(a_job_can_be_cancelled_at_any_moment_of_a_retry) {
    rig r;
    start(&r, "");
    run_into_the_last_group(&r);
    r.faults.failing_call = r.faults.calls + 1;
    while (!r.faults.has_failed) dt_job_step(r.job, 0, NULL, NULL);
    for (int step = 0; step < _i; step++) dt_job_step(r.job, 0, NULL, NULL);
    dt_job_cancel(r.job);
    ck_assert_int_eq(finish(&r), DT_CANCELLED);
    tear_down(&r);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("retry");
    TCase *tests = tcase_create("retry");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, a_flipped_bit_runs_one_producer_again, 0, 8);
    tcase_add_test(tests, whichever_storage_call_fails_in_a_group_it_runs_again_staged);
    tcase_add_test(tests, a_group_that_runs_out_of_memory_runs_again_staged);
    tcase_add_loop_test(tests, only_auto_with_fallback_falls_back, 0, 3);
    tcase_add_test(tests, storage_that_keeps_failing_ends_the_job);
    tcase_add_loop_test(tests, a_job_can_be_cancelled_at_any_moment_of_a_retry, 0, 12);
    suite_add_tcase(suite, tests);
    return suite;
}
