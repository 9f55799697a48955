/* Functions through dovetail.h: a host that answers requests, and a dispatcher with calls in flight. */
#include "jobs.h"
#include "support/memory_storage.h"

#include <stdlib.h>

static dt_batch *batch_of(dt_engine *engine, const dt_function_call *call, const char *name, int64_t value) {
    dt_builder *builder;
    dt_batch *batch = NULL;
    uint32_t column;
    if (dt_builder_new(engine, call->schema, call->schema_size, &builder, NULL) != DT_OK) return NULL;
    if (dt_builder_column(builder, name, SIZE_MAX, &column, NULL) == DT_OK &&
        dt_builder_set_int64(builder, column, DT_INT64, value, NULL) == DT_OK &&
        dt_builder_end_row(builder, NULL) >= 0) {
        dt_builder_take(builder, &batch, NULL);
    }
    dt_builder_free(builder);
    return batch;
}

static dt_dataset *range(const char *count) { return apply("range", count, NULL, NULL); }

/* ---- A dispatcher whose calls give the first id of their batch, late, or fail if the payload says so ---- */

typedef struct pool {
    dt_engine *engine;
    int made, freed, is_worker, in_flight, most_in_flight;
} pool;

typedef struct pooled_call {
    dt_batch *result;
    int polls_left;
    bool fails;
} pooled_call;

static dt_status pool_start(void *context, const dt_function_call *call, dt_batch *rows, void **running,
                            dt_error *error) {
    (void)error;
    pool *p = context;
    pooled_call *started = *running = malloc(sizeof *started);
    *started = (pooled_call){batch_of(p->engine, call, "id", dt_batch_int64s(rows, 0)[0]), (int)(call->id % 3),
                             call->payload_size == 4 && memcmp(call->payload, "fail", 4) == 0};
    dt_batch_free(rows);
    if (++p->in_flight > p->most_in_flight) p->most_in_flight = p->in_flight;
    return DT_OK;
}

static dt_status pool_submit(void *context, void *running, dt_batch *rows, dt_error *error) {
    (void)context, (void)running, (void)error;
    dt_batch_free(rows);
    return DT_MISUSE;
}

static dt_status pool_poll(void *context, void *running, dt_batch **out, int32_t *wanted_input, dt_error *error) {
    (void)context, (void)error;
    pooled_call *call = running;
    *wanted_input = DT_NO_INPUT;
    if (call->polls_left-- > 0) return DT_AGAIN;
    if (call->fails) return DT_IO_ERROR;
    *out = call->result;
    call->result = NULL;
    return *out ? DT_OK : DT_DONE;
}

static void pool_end(void *context, void *running) {
    ((pool *)context)->in_flight--;
    dt_batch_free(((pooled_call *)running)->result);
    free(running);
}

static void pool_free(void *context) { ((pool *)context)->freed++; }

static dt_status make_pool(void *context, dt_engine *engine, const dt_options *options, int32_t is_worker,
                           dt_dispatcher *out, dt_error *error) {
    (void)error;
    pool *p = context;
    p->engine = engine;
    p->is_worker = is_worker;
    p->made++;
    uint32_t width = (uint32_t)dt_options_get_int64(options, "udf.width", SIZE_MAX, 1);
    *out = (dt_dispatcher){sizeof *out, width, p, pool_start, pool_submit, pool_poll, pool_end, .free = pool_free};
    return DT_OK;
}

static dt_engine *engine_with_pool(const char *settings, pool *p) {
    dt_engine *engine = engine_with(settings, NULL);
    ck_assert_int_eq(dt_engine_register_dispatcher(engine, "pool", SIZE_MAX, make_pool, p, NULL), DT_OK);
    return engine;
}

/* Takes the dataset. */
static outcome run_on(dt_engine *engine, dt_dataset *dataset) {
    dt_job *job = job_of(engine, dataset, "batch_size=10");
    dt_dataset_free(dataset);
    return outcome_of(job, 1000);
}

START_TEST(calls_in_flight_give_their_results_in_order) {
    pool p = {0};
    dt_engine *engine = engine_with_pool("udf.dispatcher=pool;udf.width=4;udf.role=worker", &p);
    ck_assert_uint_eq(run_on(engine, range("count=70")).row_count, 70);
    ck_assert_int_eq(p.made, 0);
    dt_dataset *firsts = apply("map", _i ? "handle=1" : "handle=1;schema=*", range("count=70"), NULL);
    outcome o = run_on(engine, apply("limit", "count=6", firsts, NULL));
    ck_assert_str_eq(o.rows, "0;10;20;30;40;50;");
    ck_assert(p.made == 1 && p.is_worker && p.most_in_flight == 4 && p.in_flight == 0 && p.freed == 0);
    dt_engine_free(engine);
    ck_assert_int_eq(p.freed, 1);
}
END_TEST

START_TEST(a_function_with_no_schema_ignores_the_partitions_that_a_file_was_written_with) {
    pool p = {0};
    dt_storage *files = dt_memory_storage_new(NULL);
    dt_engine *engine = engine_with("udf.dispatcher=pool;map_tasks=2", &(dt_host){sizeof(dt_host), .storage = files});
    ck_assert_int_eq(dt_engine_register_dispatcher(engine, "pool", SIZE_MAX, make_pool, &p, NULL), DT_OK);
    dt_dataset *rows = apply("repartition", "count=7;mode=staged", range("count=7"), NULL);
    outcome_of(job_of(engine, rows, "write=a.dvt;mode=staged;adaptive=false"), 1000);
    outcome_of(job_of(engine, rows, "write=b.dvt;mode=staged;adaptive=false"), 1000);
    outcome o = run_on(engine, apply("map", "handle=1", apply("read", "path=?.dvt", NULL, NULL), NULL));
    outcome as_stored = run_on(engine, apply("read", "path=?.dvt", NULL, NULL));
    ck_assert_uint_eq(as_stored.row_count, 14);
    ck_assert_str_eq(o.rows, as_stored.rows);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    dt_memory_storage_free(files);
}
END_TEST

START_TEST(a_function_with_no_schema_keeps_the_order_of_several_tasks) {
    pool p = {0};
    dt_engine *engine = engine_with_pool("udf.dispatcher=pool;map_tasks=3;mode=pipelined", &p);
    dt_dataset *late = apply("sort", "key=id desc", apply("repartition", "count=2", range("count=20"), NULL), NULL);
    outcome o = run_on(engine, apply("map", "handle=1", apply("union", "", late, range("count=3")), NULL));
    ck_assert_str_eq(o.rows, "19;9;0;1;2;");
    dt_engine_free(engine);
}
END_TEST

/* Its tasks wait for their calls while another task runs the plan of the function below them. */
static uint64_t order_after_functions_with_no_schema(uint32_t step_us) {
    pool p = {0};
    dt_engine *engine = engine_with_pool("udf.dispatcher=pool", &p);
    dt_dataset *rows = apply("repartition", "count=7;key=id", range("count=3000"), NULL);
    rows = apply("repartition", "count=5;key=id", apply("map", "handle=1", rows, NULL), NULL);
    rows = apply("map", "handle=2;schema=*", rows, NULL);
    dt_dataset *other = apply("map", "handle=3;schema=*", range("count=300"), NULL);
    rows = apply("repartition", "count=1", apply("union", "", rows, other), NULL);
    outcome o = outcome_of(job_of(engine, rows, "batch_size=3;reduce_tasks=3;map_tasks=2;mode=pipelined"), step_us);
    ck_assert_str_eq(o.error.message, "");
    dt_dataset_free(rows);
    dt_engine_free(engine);
    return o.digest;
}

START_TEST(a_function_with_no_schema_gives_one_order_however_long_the_steps_are) {
    ck_assert_uint_eq(order_after_functions_with_no_schema(0), order_after_functions_with_no_schema(60000000));
}
END_TEST

START_TEST(a_failed_call_is_not_tried_again) {
    pool p = {0};
    dt_engine *engine = engine_with_pool("udf.dispatcher=pool", &p);
    dt_dataset *failing = apply("map", "handle=1;schema=*;payload=fail", range("count=5"), NULL);
    outcome o = run_on(engine, apply("aggregate", "key=id;expr=count(*)", failing, NULL));
    ck_assert_int_eq(o.error.code, DT_IO_ERROR);
    ck_assert_ptr_nonnull(strstr(o.error.message, "map: its dispatcher failed"));
    ck_assert_ptr_nonnull(strstr(o.error.message, "not tried again"));
    dt_engine_free(engine);
}
END_TEST

START_TEST(a_missing_dispatcher_names_the_option_and_those_that_exist) {
    pool p = {0};
    dt_engine *engine = engine_with_pool(_i ? "udf.dispatcher=puddle" : "", &p);
    ck_assert_int_eq(dt_engine_register_dispatcher(engine, "host", SIZE_MAX, make_pool, &p, NULL), DT_MISUSE);
    ck_assert_int_eq(run_on(engine, apply("map", "handle=1", range("count=0"), NULL)).error.code, DT_OK);
    outcome o = run_on(engine, apply("map", "handle=1", range("count=1"), NULL));
    ck_assert_int_eq(o.error.code, DT_BAD_OPTION);
    ck_assert_ptr_nonnull(strstr(o.error.message, "udf.dispatcher"));
    ck_assert_ptr_nonnull(strstr(o.error.message, "\"host\", \"pool\""));
    dt_engine_free(engine);
}
END_TEST

/* ---- A host whose functions count the rows of their inputs, the second first ---- */

typedef struct counting_call {
    int64_t count;
    uint32_t ended_inputs;
    bool has_asked, has_answered;
} counting_call;

static void answer_by_counting(dt_engine *engine, dt_job *job, const dt_request *request, counting_call *state) {
    const dt_function_call *call = request->call;
    state->count += dt_batch_row_count(request->rows);
    state->ended_inputs += call->shape == DT_CALL_ROWS || (state->has_asked && !request->rows);
    dt_batch_free(request->rows);
    state->has_asked = state->ended_inputs < call->input_count;
    if (state->has_asked) {
        dt_job_ask_for_rows(job, request->id, call->input_count - 1 - state->ended_inputs);
        return;
    }
    dt_batch *result = state->has_answered ? NULL : batch_of(engine, call, "id", state->count);
    if (!result && !state->has_answered) dt_job_fail(job, "no memory", SIZE_MAX);
    state->has_answered = true;
    dt_job_answer(job, request->id, result, NULL);
}

static outcome run_counting(dt_engine *engine, dt_job *job) {
    counting_call calls[64] = {0};
    for (int32_t why = DT_STEP_MORE; why != DT_STEP_ENDED && why != DT_STEP_OUTPUT;) {
        dt_job_step(job, 0, &why, NULL);
        dt_request request = {.struct_size = sizeof request};
        while (dt_job_next_request(job, &request) == DT_OK) {
            ck_assert_uint_lt(request.call->id, 64);
            answer_by_counting(engine, job, &request, &calls[request.call->id]);
        }
    }
    return outcome_of(job, 1000);
}

/* Every kind of inner plan, and both inputs of a call: 3 partitions make 3 rows, and 3 + 2500 + 2500 are counted. */
static dt_dataset *counting_plan(void) {
    dt_dataset *shared = range("count=2500"), *placed, *twice;
    dt_options *options = options_of("count=3;key=id");
    ck_assert_int_eq(dt_dataset_new("repartition", SIZE_MAX, options, shared, NULL, &placed, NULL), DT_OK);
    ck_assert_int_eq(dt_dataset_new("union", SIZE_MAX, NULL, shared, shared, &twice, NULL), DT_OK);
    dt_options_free(options);
    dt_dataset_free(shared);
    twice = apply("explode", "expr=string_split('a', ',') as part;index=i", twice, NULL);
    return apply("cogroup", "handle=2;on=id", apply("map_partitions", "handle=1", placed, NULL), twice);
}

START_TEST(any_refused_allocation_ends_the_job_cleanly) {
    dt_dataset *dataset = counting_plan();
    for (long refused = 0, left = -1; left < 0; refused++) {
        dt_allocator allocator = {&left, allocate_until, free_block};
        dt_host host = {.struct_size = sizeof host, .allocator = &allocator};
        dt_engine *engine = engine_with("udf.dispatcher=host", &host);
        dt_job *job = job_of(engine, dataset, "");
        left = refused;
        outcome o = run_counting(engine, job);
        if (left >= 0 || o.error.code == DT_OK) {
            ck_assert_str_eq(o.rows, "5003;");
        } else {
            ck_assert_msg(o.error.code == DT_NO_MEMORY || o.error.code == DT_HOST_ERROR, "%s", o.error.message);
        }
        dt_engine_free(engine);
    }
    dt_dataset_free(dataset);
}
END_TEST

START_TEST(a_host_that_breaks_the_protocol_fails_the_job) {
    dt_engine *engine = engine_with("udf.dispatcher=host", NULL);
    dt_dataset *dataset = apply("filter_by", "handle=7", range("count=3"), NULL);
    dt_job *job = job_of(engine, dataset, "");
    dt_request request = {.struct_size = sizeof request};
    while (dt_job_next_request(job, &request) != DT_OK) dt_job_step(job, 0, NULL, NULL);
    ck_assert(request.kind == DT_REQUEST_CALL && request.handle == 7 && request.call->shape == DT_CALL_FILTER);
    dt_batch_free(request.rows);
    _i ? dt_job_ask_for_rows(job, request.id, 0) : (void)dt_job_answer(job, request.id, NULL, NULL);
    outcome o = outcome_of(job, 1000);
    ck_assert_int_eq(o.error.code, DT_MISUSE);
    ck_assert_ptr_nonnull(strstr(o.error.message, _i ? "no input 0" : "one verdict for each row"));
    dt_dataset_free(dataset);
    dt_engine_free(engine);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("functions");
    TCase *tests = tcase_create("functions");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, calls_in_flight_give_their_results_in_order, 0, 2);
    tcase_add_test(tests, a_function_with_no_schema_ignores_the_partitions_that_a_file_was_written_with);
    tcase_add_test(tests, a_function_with_no_schema_keeps_the_order_of_several_tasks);
    tcase_add_test(tests, a_function_with_no_schema_gives_one_order_however_long_the_steps_are);
    tcase_add_test(tests, a_failed_call_is_not_tried_again);
    tcase_add_loop_test(tests, a_missing_dispatcher_names_the_option_and_those_that_exist, 0, 2);
    tcase_add_test(tests, any_refused_allocation_ends_the_job_cleanly);
    tcase_add_loop_test(tests, a_host_that_breaks_the_protocol_fails_the_job, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
