/* Wrong use of dovetail.h gives a status, and the locale does not change what an engine does. */
#define _POSIX_C_SOURCE 200809L

#include "jobs.h"
#include "support/memory_storage.h"

#include <locale.h>

static dt_dataset *counts_by_remainder(void) {
    dt_dataset *counts =
        apply("aggregate", "key=id % 3 as r;expr=count(*) as n", apply("range", "count=10", NULL, NULL), NULL);
    return apply("sort", "key=r", counts, NULL);
}

static dt_batch *one_row(dt_engine *engine) {
    dt_builder *builder;
    dt_batch *batch;
    ck_assert_int_eq(dt_builder_new(engine, "n int64", SIZE_MAX, &builder, NULL), DT_OK);
    ck_assert_int_eq(dt_builder_set_int64(builder, 0, DT_INT64, 7, NULL), DT_OK);
    ck_assert_int_eq(dt_builder_end_row(builder, NULL), DT_OK);
    ck_assert_int_eq(dt_builder_take(builder, &batch, NULL), DT_OK);
    dt_builder_free(builder);
    return batch;
}

static dt_inlet *new_inlet(dt_engine *engine, dt_dataset **rows) {
    dt_inlet *inlet;
    ck_assert_int_eq(dt_inlet_new(engine, NULL, &inlet, NULL), DT_OK);
    ck_assert_int_eq(dt_inlet_dataset(inlet, rows, NULL), DT_OK);
    return inlet;
}

START_TEST(a_null_handle_gives_a_status) {
    dt_engine *engine = engine_with("", NULL);
    dt_batch *batch, *row = one_row(engine);
    dt_builder *builder;
    dt_dataset *dataset;
    dt_inlet *inlet;
    dt_job *job;
    const char *text;
    size_t size;
    uint32_t column;
    dt_status statuses[] = {dt_engine_configure(NULL, NULL, NULL),
                            dt_builder_new(NULL, "", 0, &builder, NULL),
                            dt_builder_column(NULL, "a", 1, &column, NULL),
                            dt_builder_set_int64(NULL, 0, DT_INT64, 1, NULL),
                            dt_builder_set_float64(NULL, 0, 1, NULL),
                            dt_builder_set_text(NULL, 0, DT_TEXT, "a", 1, NULL),
                            dt_builder_end_row(NULL, NULL),
                            dt_builder_take(NULL, &batch, NULL),
                            dt_dataset_new(NULL, SIZE_MAX, NULL, NULL, NULL, &dataset, NULL),
                            dt_dataset_new("distinct", SIZE_MAX, NULL, NULL, NULL, &dataset, NULL),
                            dt_inlet_new(NULL, NULL, &inlet, NULL),
                            dt_inlet_dataset(NULL, &dataset, NULL),
                            dt_inlet_push(NULL, row, NULL),
                            dt_inlet_next_row(NULL, &builder, NULL),
                            dt_job_new(NULL, NULL, NULL, &job, NULL),
                            dt_job_new(engine, NULL, NULL, &job, NULL),
                            dt_job_step(NULL, 1, NULL, NULL),
                            dt_job_poll(NULL, &batch, NULL),
                            dt_job_next_request(NULL, &(dt_request){.struct_size = sizeof(dt_request)}),
                            dt_job_answer(NULL, 1, one_row(engine), NULL),
                            dt_job_status(NULL, &text, &size, NULL),
                            dt_job_explain(NULL, &text, &size, NULL)};
    for (size_t i = 0; i < DT_COUNT_OF(statuses); i++) ck_assert_msg(statuses[i] == DT_MISUSE, "call %zu", i);
    dt_batch_free(row);
    dt_engine_free(engine);
}
END_TEST

START_TEST(a_call_with_no_status_ignores_a_null_handle) {
    dt_options_add_text(dt_options_add_group(NULL, "a", 1), "b", 1, NULL, SIZE_MAX);
    dt_builder_drop_row(NULL);
    dt_dataset_uncache(NULL);
    dt_inlet_finish(NULL);
    dt_inlet_fail(NULL, NULL, 0);
    dt_job_cancel(NULL);
    dt_job_fail(NULL, NULL, SIZE_MAX);
    dt_options_free(NULL);
    dt_engine_free(NULL);
    dt_batch_free(NULL);
    dt_builder_free(NULL);
    dt_dataset_free(NULL);
    dt_inlet_free(NULL);
    dt_job_free(NULL);
    ck_assert_int_eq(dt_job_sleep(NULL, 1), 0);
    ck_assert(dt_job_progress(NULL) == 0 && dt_batch_row_count(NULL) == 0 && !dt_batch_text(NULL, 0, 0, NULL));
    ck_assert(dt_status_name(-1000) && dt_status_name(1000) && dt_type_name(-1) && dt_type_name(1000));
}
END_TEST

START_TEST(calls_too_early_or_too_late_change_nothing) {
    dt_engine *engine = engine_with("", NULL);
    dt_dataset *dataset = counts_by_remainder();
    dt_job *job = job_of(engine, dataset, "");
    dt_batch *batch;
    const char *text;
    size_t size;
    ck_assert_int_eq(dt_job_poll(job, &batch, NULL), DT_AGAIN);
    ck_assert_int_eq(dt_job_explain(job, &text, &size, NULL), DT_AGAIN);
    ck_assert_int_eq(dt_job_next_request(job, &(dt_request){0}), DT_MISUSE);
    for (int32_t why = DT_STEP_MORE; why != DT_STEP_ENDED;) {
        ck_assert_int_eq(dt_job_status(job, &text, &size, NULL), DT_OK);
        ck_assert_int_eq(dt_job_answer(job, 1, one_row(engine), NULL), DT_OK);
        ck_assert_int_eq(dt_job_step(job, 0, &why, NULL), DT_OK);
    }
    dt_job_cancel(job);
    dt_job_fail(job, "late", SIZE_MAX);
    ck_assert_int_eq(dt_job_step(job, 0, NULL, NULL), DT_OK);
    outcome o = outcome_of(job, 0);
    ck_assert_str_eq(o.rows, "0|4;1|3;2|3;");
    dt_dataset_free(dataset);
    dt_engine_free(engine);
}
END_TEST

START_TEST(an_inlet_refuses_rows_after_its_end_and_a_second_reader) {
    dt_engine *engine = engine_with("", NULL);
    dt_dataset *rows;
    dt_inlet *inlet = new_inlet(engine, &rows);
    ck_assert_int_eq(dt_inlet_push(inlet, one_row(engine), NULL), DT_OK);
    dt_inlet_finish(inlet);
    dt_batch *late = one_row(engine);
    ck_assert_int_eq(dt_inlet_push(inlet, late, NULL), DT_MISUSE);
    ck_assert_uint_eq(outcome_of(job_of(engine, rows, ""), 1000).row_count, 1);
    ck_assert_int_eq(outcome_of(job_of(engine, rows, ""), 1000).error.code, DT_MISUSE);
    dt_batch_free(late);
    dt_inlet_free(inlet);
    dt_dataset_free(rows);
    dt_engine_free(engine);
}
END_TEST

START_TEST(rows_do_not_cross_from_one_engine_to_another) {
    dt_engine *engine = engine_with("", NULL), *stranger = engine_with("", NULL);
    dt_dataset *rows;
    dt_inlet *inlet = new_inlet(engine, &rows);
    dt_batch *foreign = one_row(stranger);
    ck_assert_int_eq(dt_inlet_push(inlet, foreign, NULL), DT_MISUSE);
    dt_job *job = job_of(engine, rows, "");
    ck_assert_int_eq(dt_job_answer(job, 1, foreign, NULL), DT_MISUSE);
    dt_job_free(job);
    dt_inlet_finish(inlet);
    ck_assert_int_eq(outcome_of(job_of(stranger, rows, ""), 1000).error.code, DT_MISUSE);
    dt_inlet_free(inlet);
    dt_dataset_free(rows);
    dt_engine_free(stranger);
    dt_engine_free(engine);
}
END_TEST

typedef struct meddler {
    dt_engine *engine;
    dt_job *job;
    dt_status stepped, configured;
} meddler;

static void meddle(void *context, int32_t level, const char *message, size_t size) {
    (void)level, (void)message, (void)size;
    meddler *m = context;
    m->stepped = dt_job_step(m->job, 0, NULL, NULL);
    m->configured = dt_engine_configure(m->engine, NULL, NULL);
}

START_TEST(a_callback_cannot_step_or_configure) {
    meddler m = {0};
    m.engine = engine_with("log=info", &(dt_host){sizeof(dt_host), &m, .log = meddle});
    dt_dataset *dataset = counts_by_remainder();
    m.job = job_of(m.engine, dataset, "");
    ck_assert_uint_eq(outcome_of(m.job, 1000).row_count, 3);
    ck_assert(m.stepped == DT_MISUSE && m.configured == DT_MISUSE);
    dt_dataset_free(dataset);
    dt_engine_free(m.engine);
}
END_TEST

/* Each of the 720 orders, with the job in the middle of its run and a cache that is full. */
START_TEST(handles_may_be_freed_in_any_order) {
    enum { ENGINE, BUILDER, BATCH, INLET, DATASET, JOB, HANDLES };
    for (uint32_t order = 0; order < 720; order++) {
        dt_engine *engine = engine_with("memory=8MB", NULL);
        dt_dataset *pushed, *dataset = apply("cache", "", counts_by_remainder(), NULL);
        ck_assert_uint_eq(outcome_of(job_of(engine, dataset, ""), 1000).row_count, 3);
        dt_inlet *inlet = new_inlet(engine, &pushed);
        ck_assert_int_eq(dt_inlet_push(inlet, one_row(engine), NULL), DT_OK);
        dataset = apply("union", "", dataset, pushed);
        dt_job *job = job_of(engine, dataset, "");
        for (int32_t why = DT_STEP_MORE; why == DT_STEP_MORE;) dt_job_step(job, 1000, &why, NULL);
        dt_batch *batch;
        dt_builder *builder;
        ck_assert_int_eq(dt_job_poll(job, &batch, NULL), DT_OK);
        ck_assert_int_eq(dt_builder_new(engine, "", 0, &builder, NULL), DT_OK);

        int left[] = {ENGINE, BUILDER, BATCH, INLET, DATASET, JOB};
        for (uint32_t count = HANDLES, rest = order; count > 0; rest /= count--) {
            int *next = &left[rest % count];
            if (*next == ENGINE) dt_engine_free(engine);
            if (*next == BUILDER) dt_builder_free(builder);
            if (*next == BATCH) dt_batch_free(batch);
            if (*next == INLET) dt_inlet_free(inlet);
            if (*next == DATASET) dt_dataset_free(dataset);
            if (*next == JOB) dt_job_free(job);
            *next = left[count - 1];
        }
    }
}
END_TEST

/* German has a decimal comma, and in Turkish the lower case of I is not i. */
START_TEST(the_locale_changes_nothing) {
    static const char *const locales[] = {"C", "de_DE.UTF-8", "tr_TR.UTF-8"};
    if (!setlocale(LC_ALL, locales[_i])) skip_test("a German or Turkish locale is not installed");
    dt_storage *files = dt_memory_storage_new(NULL);
    dt_memory_storage_put(files, dt_slice_of("in.csv"), dt_slice_of("x,s,d\n1234.5,TITLE i,2026-03-01\n"));
    dt_engine *engine = engine_with("memory=8.5MiB;mode=PIPELINED", &(dt_host){sizeof(dt_host), .storage = files});
    dt_dataset *rows = apply("filter", "expr=s ILIKE 'title%' AND x IS NOT NULL AND x IN (1234.5)",
                             apply("read", "path=in.csv", NULL, NULL), NULL);
    rows = apply(
        "select",
        "expr=x * 1.5 as y;expr=lower(s) || upper(s) as t;expr=CAST(x AS BIGINT) > 0 as b;expr=strftime(d, '%B') as m",
        rows, NULL);
    ck_assert_int_eq(outcome_of(job_of(engine, rows, "write=out.csv"), 1000).error.code, DT_OK);
    ck_assert(dt_slice_is(dt_memory_storage_get(files, dt_slice_of("out.csv")),
                          "y,t,b,m\n1851.75,title iTITLE I,true,March\n"));
    dt_dataset_free(rows);
    dt_engine_free(engine);
    dt_memory_storage_free(files);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("misuse");
    tcase_add_test(tests, a_null_handle_gives_a_status);
    tcase_add_test(tests, a_call_with_no_status_ignores_a_null_handle);
    tcase_add_test(tests, calls_too_early_or_too_late_change_nothing);
    tcase_add_test(tests, an_inlet_refuses_rows_after_its_end_and_a_second_reader);
    tcase_add_test(tests, rows_do_not_cross_from_one_engine_to_another);
    tcase_add_test(tests, a_callback_cannot_step_or_configure);
    tcase_add_test(tests, handles_may_be_freed_in_any_order);
    tcase_add_loop_test(tests, the_locale_changes_nothing, 0, 3);
    Suite *suite = suite_create("misuse");
    suite_add_tcase(suite, tests);
    return suite;
}
