/* test_cluster.c: a host that runs the tasks of a global sort one by one, through dovetail.h alone. */
#include "jobs.h"

/* The stages of the sort. Each writes the exchange of its own number. */
enum { SAMPLE, MERGE_SAMPLES, PLACE, SORT };
enum { ROWS = 20000, TASKS = 2, MOST_BATCHES = 200 };

typedef struct cluster {
    dt_engine *engine;
    dt_dataset *dataset;
    char briefing[256];
} cluster;

typedef struct batches {
    dt_batch *items[MOST_BATCHES];
    uint32_t count;
} batches;

/* A `stage` below 0 only plans. */
static dt_job *cluster_job(const cluster *c, const char *settings, int stage, int task) {
    dt_options *options = options_of(settings);
    dt_options *group = dt_options_add_group(options, "cluster", SIZE_MAX);
    dt_options_add_bool(options, "describe", SIZE_MAX, stage < 0);
    if (stage >= 0) {
        dt_options_add_text(group, "briefing", SIZE_MAX, c->briefing, SIZE_MAX);
        dt_options_add_int64(group, "stage", SIZE_MAX, stage);
        dt_options_add_int64(group, "task", SIZE_MAX, task);
    }
    dt_job *job;
    ck_assert_int_eq(dt_job_new(c->engine, c->dataset, options, &job, NULL), DT_OK);
    dt_options_free(options);
    return job;
}

static cluster plan_sort(void) {
    cluster c = {engine_with("memory=8MB;map_tasks=2;partitions=2;reduce_tasks=2", NULL),
                 apply("sort", "key=id desc", apply("range", "count=20000", NULL, NULL), NULL), ""};
    dt_job *job = cluster_job(&c, "", -1, 0);
    const char *json;
    while (dt_job_stages(job, &json, NULL, NULL) == DT_AGAIN) ck_assert_int_eq(dt_job_step(job, 0, NULL, NULL), DT_OK);
    ck_assert_ptr_nonnull(
        strstr(json, "[[{\"exchange\":2,\"first\":0,\"end\":1}],[{\"exchange\":2,\"first\":1,\"end\":2}]]"));
    ck_assert_int_eq(sscanf(strstr(json, "\"briefing\""), "\"briefing\":\"%255[0-9a-f]", c.briefing), 1);
    dt_job_free(job);
    return c;
}

static void free_cluster(cluster *c) {
    dt_dataset_free(c->dataset);
    dt_engine_free(c->engine);
}

/* Runs the tasks that it reads from, and then at most `steps` steps of its own. Returns whether it got to its end. */
static bool run_task(const cluster *c, int stage, int task, uint32_t steps, batches *output) {
    batches input = {0};
    for (int producer = 0; stage > SAMPLE && producer < (stage == PLACE ? 1 : TASKS); producer++) {
        run_task(c, stage - 1, producer, UINT32_MAX, &input);
    }
    dt_job *job = cluster_job(c, "", stage, task);
    uint32_t next = 0;
    dt_status status = DT_AGAIN;
    for (; status != DT_DONE && steps > 0; steps--) {
        dt_error error;
        if (dt_job_step(job, 0, NULL, &error) != DT_OK) ck_abort_msg("%s", error.message);
        dt_request request = {.struct_size = sizeof request};
        if (dt_job_next_request(job, &request) == DT_OK) {
            ck_assert(request.kind == DT_REQUEST_EXCHANGE && request.handle == stage - 1);
            while (next < input.count && stage == SORT && dt_batch_partition(input.items[next]) != (uint32_t)task) {
                dt_batch_free(input.items[next++]);
            }
            dt_job_answer(job, request.id, next < input.count ? input.items[next++] : NULL, NULL);
        }
        while ((status = dt_job_poll(job, &output->items[output->count], NULL)) == DT_OK) output->count++;
    }
    while (next < input.count) dt_batch_free(input.items[next++]);
    dt_job_free(job);
    return status == DT_DONE;
}

START_TEST(the_last_tasks_each_give_about_half_of_the_order) {
    cluster c = plan_sort();
    int64_t expected = ROWS;
    for (int task = 0; task < TASKS; task++) {
        batches rows = {0};
        run_task(&c, SORT, task, UINT32_MAX, &rows);
        for (uint32_t i = 0; i < rows.count; i++) {
            for (uint32_t row = 0; row < dt_batch_row_count(rows.items[i]); row++) {
                if (dt_batch_int64s(rows.items[i], 0)[row] != --expected) ck_abort_msg("%d is missing", (int)expected);
            }
            dt_batch_free(rows.items[i]);
        }
        ck_assert(task == 0 ? expected > ROWS * 4 / 10 && expected < ROWS * 6 / 10 : expected == 0);
    }
    free_cluster(&c);
}
END_TEST

/* The sanitizers find what this leaks. */
START_TEST(a_task_can_be_freed_after_any_step) {
    cluster c = plan_sort();
    bool has_ended = false;
    for (uint32_t steps = 0; !has_ended; steps++) {
        batches rows = {0};
        has_ended = run_task(&c, PLACE, 1, steps, &rows);
        ck_assert(rows.count > 0 || !has_ended);
        while (rows.count) dt_batch_free(rows.items[--rows.count]);
    }
    free_cluster(&c);
}
END_TEST

static void assert_fails(dt_job *job, const char *part) {
    outcome o = outcome_of(job, 1000);
    ck_assert_msg(o.error.code != DT_OK && strstr(o.error.message, part), "%s", o.error.message);
}

START_TEST(a_task_of_another_plan_is_refused) {
    cluster c = plan_sort();
    assert_fails(cluster_job(&c, "map_tasks=3", SAMPLE, 0), "did not arrive at the plan");
    assert_fails(cluster_job(&c, "", SAMPLE, TASKS), "no task 2 in stage 0");

    batches sample = {0};
    run_task(&c, SAMPLE, 0, UINT32_MAX, &sample);
    dt_job *job = cluster_job(&c, "", SORT, 0);
    dt_request request = {.struct_size = sizeof request};
    while (dt_job_next_request(job, &request) != DT_OK) dt_job_step(job, 0, NULL, NULL);
    dt_job_answer(job, request.id, sample.items[--sample.count], NULL);
    assert_fails(job, "not from exchange 2");
    while (sample.count) dt_batch_free(sample.items[--sample.count]);

    for (size_t size = strlen(c.briefing); size-- > 0;) {
        c.briefing[size] = '\0';
        assert_fails(cluster_job(&c, "", SAMPLE, 0), "`briefing` is not");
    }
    free_cluster(&c);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("cluster");
    TCase *tests = tcase_create("cluster");
    tcase_add_test(tests, the_last_tasks_each_give_about_half_of_the_order);
    tcase_add_test(tests, a_task_can_be_freed_after_any_step);
    tcase_add_test(tests, a_task_of_another_plan_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
