/* Strategies that a C host adds to its engine. */
#include "dovetail.h"
#include "support/main.h"

#include <string.h>

static void stage_ranges(void *calls, dt_job *job) {
    const char *question;
    ++*(int *)calls;
    ck_assert_int_eq(dt_job_question(job, &question, NULL, NULL), DT_OK);
    ck_assert_ptr_nonnull(strstr(question, "\"inputs\":[{\"verb\":\"range\""));
    ck_assert_int_eq(dt_job_decide(job, "staged", SIZE_MAX, "it is a range", SIZE_MAX, NULL), DT_OK);
}

static void refuse(void *calls, dt_job *job) {
    ++*(int *)calls;
    dt_job_fail(job, "over quota", SIZE_MAX);
}

static void say_nothing(void *calls, dt_job *job) {
    (void)job;
    ++*(int *)calls;
}

static const struct {
    const char *strategy, *mode;
    int calls;
    dt_status outcome;
    const char *in_status;
} cases[] = {
    {"ranges", "auto", 1, DT_OK, "\"mode\":\"staged\",\"reason\":\"it is a range\""},
    {"ranges", "pipelined", 0, DT_OK, "\"mode\":\"pipelined\""},
    {"default", "auto", 0, DT_OK, "\"mode\":\"pipelined\""},
    {"refuse", "auto", 1, DT_HOST_ERROR, "over quota"},
    {"silent", "auto", 1, DT_HOST_ERROR, "dt_job_decide"},
    {"other", "auto", 0, DT_BAD_OPTION, "ranges"},
};

START_TEST(the_named_strategy_decides_or_fails_the_job) {
    int calls = 0;
    dt_engine *engine;
    ck_assert_int_eq(dt_engine_new(NULL, NULL, &engine, NULL), DT_OK);
    ck_assert_int_eq(dt_engine_add_strategy(engine, "ranges", SIZE_MAX, stage_ranges, &calls, NULL), DT_OK);
    ck_assert_int_eq(dt_engine_add_strategy(engine, "refuse", SIZE_MAX, refuse, &calls, NULL), DT_OK);
    ck_assert_int_eq(dt_engine_add_strategy(engine, "silent", SIZE_MAX, say_nothing, &calls, NULL), DT_OK);
    dt_options *arguments = dt_options_new(NULL);
    dt_options *options = dt_options_new(NULL);
    dt_options_add_int64(arguments, "count", SIZE_MAX, 10);
    dt_options_add_text(options, "strategy", SIZE_MAX, cases[_i].strategy, SIZE_MAX);
    dt_options_add_text(options, "mode", SIZE_MAX, cases[_i].mode, SIZE_MAX);
    dt_dataset *range;
    dt_job *job;
    ck_assert_int_eq(dt_dataset_new("range", SIZE_MAX, arguments, NULL, NULL, &range, NULL), DT_OK);
    ck_assert_int_eq(dt_job_new(engine, range, options, &job, NULL), DT_OK);

    int32_t why = DT_STEP_MORE;
    dt_status outcome = DT_OK;
    while (why == DT_STEP_MORE) outcome = dt_job_step(job, 1000, &why, NULL);
    const char *status;
    ck_assert_int_eq(dt_job_status(job, &status, NULL, NULL), DT_OK);
    ck_assert_msg(outcome == cases[_i].outcome && strstr(status, cases[_i].in_status), "%s", status);
    ck_assert_int_eq(calls, cases[_i].calls);
    ck_assert_int_eq(dt_job_decide(job, "staged", SIZE_MAX, NULL, 0, NULL), DT_MISUSE);
    dt_job_free(job);
    dt_dataset_free(range);
    dt_options_free(options);
    dt_options_free(arguments);
    dt_engine_free(engine);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("strategy");
    TCase *tests = tcase_create("strategy");
    tcase_add_loop_test(tests, the_named_strategy_decides_or_fails_the_job, 0, sizeof cases / sizeof *cases);
    suite_add_tcase(suite, tests);
    return suite;
}
