/* Arrow through the public header, with arrays laid out by hand. tests/package/test_arrow.py has real producers. */
#include "job/jobs.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define BUFFERS(...)                                                                                                   \
    .n_buffers = sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *), .buffers = (const void *[]) { __VA_ARGS__ }

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

/* Imports a table of one column, "c". Returns its rows as text, or the error's message. */
static const char *import_of(struct ArrowSchema field, struct ArrowArray column) {
    static outcome o;
    o = (outcome){0};
    field.name = "c";
    struct ArrowSchema schema = {"+s", .n_children = 1, .children = &(struct ArrowSchema *){&field},
                                 .release = release_schema};
    struct ArrowArray array = {column.length, .n_children = 1, .children = &(struct ArrowArray *){&column},
                               .release = release_array};
    dt_engine *engine = engine_with("memory=8MB", NULL);
    dt_batch *batch;
    dt_status status = dt_batch_from_arrow(engine, &schema, &array, 0, &batch, &o.error);
    ck_assert((status == DT_OK) == (batch != NULL));
    note_rows(&o, batch);
    dt_batch_free(batch);
    dt_engine_free(engine);
    return status == DT_OK ? o.rows : o.error.message;
}

static const char *import_as(const char *format, struct ArrowArray column) {
    return import_of((struct ArrowSchema){.format = format}, column);
}

static void assert_has(const char *text, const char *part) {
    ck_assert_msg(strstr(text, part), "no '%s' in: %s", part, text);
}

START_TEST(values_are_read_from_the_offset_with_their_sign_and_unit) {
    const uint8_t valid[] = {0x0b};
    const int8_t bytes[] = {9, -128, 9, -1};
    struct ArrowArray sliced = {3, -1, 1, BUFFERS(valid, bytes)};
    ck_assert_str_eq(import_as("c", sliced), "-128;NULL;-1;");
    ck_assert_str_eq(import_as("C", sliced), "128;NULL;255;");
    ck_assert_str_eq(import_as("b", sliced), "false;NULL;true;");
    const uint16_t halves[] = {0x3c00, 0xc100, 0x0200, 0x7c00};
    ck_assert_str_eq(import_as("e", (struct ArrowArray){4, BUFFERS(NULL, halves)}),
                     "1.0;-2.5;3.0517578125e-05;Infinity;");
    const int64_t times[] = {-1000};
    struct ArrowArray time = {1, BUFFERS(NULL, times)};
    ck_assert_str_eq(import_as("tss:Asia/Tokyo", time), "1969-12-31 23:43:20;");
    ck_assert_str_eq(import_as("tsn:", time), "1969-12-31 23:59:59.999999;");
    ck_assert_str_eq(import_as("tDs", time), "-00:16:40;");
    const int32_t counts[] = {14, -3};
    ck_assert_str_eq(import_as("tiM", (struct ArrowArray){2, BUFFERS(NULL, counts)}), "1 year 2 months;-3 months;");
    ck_assert_str_eq(import_as("tiD", (struct ArrowArray){1, BUFFERS(NULL, counts)}), "13 days 23:59:59.997;");
    ck_assert_str_eq(import_as("L", time), "18446744073709550616;");
    const int64_t decimals[] = {-12345, -1, 0, 0};
    ck_assert_str_eq(import_as("d:10,2", (struct ArrowArray){2, BUFFERS(NULL, decimals)}), "-123.45;0.00;");
    ck_assert_str_eq(import_as("d:10,0", (struct ArrowArray){2, BUFFERS(NULL, decimals)}), "-12345;0;");
}
END_TEST

START_TEST(a_value_that_would_change_is_refused_with_its_column_and_row) {
    const int64_t words[] = {0, INT64_MIN + 1};
    struct ArrowArray column = {2, BUFFERS(NULL, words)};
    assert_has(import_as("tDn", column), "column \"c\": row 1: the interval -9223372036854775807 ns is finer");
    assert_has(import_as("ttu", column), "not within a day");
    assert_has(import_as("tss:", column), "out of range");
    assert_has(import_as("tdm", column), "not a whole day");
    assert_has(import_as("d:38,0", (struct ArrowArray){1, BUFFERS(NULL, words)}), "more digits than decimal(38,0)");
    const int32_t months[] = {INT32_MAX};
    assert_has(import_as("tiM", (struct ArrowArray){1, BUFFERS(NULL, months)}), "2147483647 months");
    const int32_t offsets[] = {0, 1};
    assert_has(import_as("u", (struct ArrowArray){1, BUFFERS(NULL, offsets, "\xff")}), "is not UTF-8");
    assert_has(import_as("+us:0", column), "column \"c\": Arrow's union type");
    assert_has(import_as("d:1", column), "not supported");
}
END_TEST

START_TEST(an_array_that_contradicts_itself_is_refused) {
    const int32_t backwards[] = {2, 1}, offsets[] = {0, 1}, view[] = {20, 0, 0, 5};
    const int64_t sizes[] = {24};
    assert_has(import_as("u", (struct ArrowArray){1, BUFFERS(NULL, backwards, "ab")}), "malformed");
    assert_has(import_as("u", (struct ArrowArray){1, BUFFERS(NULL, offsets)}), "malformed");
    assert_has(import_as("l", (struct ArrowArray){1, BUFFERS(NULL, NULL)}), "malformed");
    assert_has(import_as("vu", (struct ArrowArray){1, BUFFERS(NULL, view, "twenty-four bytes of text", sizes)}),
               "malformed");
    struct ArrowSchema field = {"i", .dictionary = &(struct ArrowSchema){.format = "u"}};
    struct ArrowArray words = {1, BUFFERS(NULL, offsets, "a")};
    ck_assert_str_eq(import_of(field, (struct ArrowArray){1, BUFFERS(NULL, offsets), .dictionary = &words}), "a;");
    assert_has(import_of(field, (struct ArrowArray){2, BUFFERS(NULL, offsets), .dictionary = &words}),
               "outside its dictionary");
    assert_has(import_of(field, (struct ArrowArray){1, BUFFERS(NULL, offsets)}), "malformed");
}
END_TEST

#define CHILDREN(type, ...)                                                                                            \
    .n_children = sizeof((struct type *[]){__VA_ARGS__}) / sizeof(void *), .children = (struct type *[]) { __VA_ARGS__ }
#define FIELDS(...) CHILDREN(ArrowSchema, __VA_ARGS__)
#define ARRAYS(...) CHILDREN(ArrowArray, __VA_ARGS__)

START_TEST(a_malformed_schema_is_refused) {
    struct ArrowSchema item = {"i", .name = "x"}, odd = {"?", .name = "y"}, endless = {"+l", FIELDS(&endless)};
    struct ArrowSchema half = {"+s", FIELDS(&item)}, coded = {"i", .dictionary = &coded};
    const struct {
        struct ArrowSchema field;
        const char *message;
    } cases[] = {
        {{.format = "+l"}, "wrong number of children"},
        {{"i", FIELDS(&item)}, "wrong number of children"},
        {{"+s", .n_children = -1}, "wrong number of children"},
        {{"+l", .n_children = 1}, "a field is missing"},
        {{"+s", FIELDS(&item, NULL)}, "a field is missing"},
        {{"+m", FIELDS(&item)}, "entries of a map"},
        {{"+m", FIELDS(&half)}, "entries of a map"},
        {{.format = "+s"}, "at least one field"},
        {{"+s", FIELDS(&item, &item)}, "two fields named \"x\""},
        {{"+s", FIELDS(&item, &odd)}, "column \"\": field \"y\": Arrow's unknown type \"?\""},
        {{"+w:-1", FIELDS(&item)}, "unknown type"},
        {{.format = "d:0,0"}, "unknown type"},
        {{"u", .dictionary = &item}, "indices are not integers"},
        {{.format = NULL}, "unknown type"},
        {endless, "nested 64 deep"},
        {coded, "nested 64 deep"},
    };
    dt_engine *engine = engine_with("memory=8MB", NULL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct ArrowSchema field = cases[i].field, table = {"+s", FIELDS(&field), .release = release_schema};
        dt_batch *batch;
        dt_error error;
        ck_assert_int_eq(dt_batch_from_arrow(engine, &table, NULL, 0, &batch, &error), DT_BAD_DATA);
        ck_assert_int_eq(error.code, DT_BAD_DATA);
        assert_has(error.message, cases[i].message);
    }
    dt_engine_free(engine);
}
END_TEST

START_TEST(a_nested_array_that_contradicts_itself_is_refused) {
    const int32_t numbers[] = {0, 2, 1, 9}, negative[] = {-1, 1};
    struct ArrowSchema item = {"i", .name = "x"}, entry = {"+s", FIELDS(&item, &item)};
    struct ArrowArray items = {2, BUFFERS(NULL, numbers)}, nulls = {2, 2, BUFFERS("", numbers)};
    struct ArrowSchema list = {"+l", FIELDS(&item)}, map = {"+m", FIELDS(&entry)};
    for (int64_t offset = 1; offset < 3; offset++) {
        assert_has(import_of(list, (struct ArrowArray){1, 0, offset, BUFFERS(NULL, numbers), ARRAYS(&items)}),
                   "row 0: the Arrow data is malformed: a list or map lies outside");
    }
    struct ArrowArray column = {1, BUFFERS(NULL, negative), ARRAYS(&items)};
    assert_has(import_of(list, column), "lies outside");
    assert_has(import_of((struct ArrowSchema){"+w:3", FIELDS(&item)}, column), "lies outside");
    assert_has(import_of((struct ArrowSchema){"+vl", FIELDS(&item)}, column), "lacks a buffer");
    assert_has(import_of(list, (struct ArrowArray){1, BUFFERS(NULL, numbers)}), "different numbers of children");
    assert_has(import_of(list, (struct ArrowArray){1, BUFFERS(NULL, numbers), ARRAYS(NULL)}), "is missing");
    assert_has(import_of((struct ArrowSchema){"+s", FIELDS(&item)}, (struct ArrowArray){3, ARRAYS(&items)}), "shorter");
    struct ArrowArray entries = {2, ARRAYS(&nulls, &items)};
    assert_has(import_of(map, (struct ArrowArray){1, BUFFERS(NULL, numbers), ARRAYS(&entries)}), "key is NULL");
}
END_TEST

/* A stream of one array, whose rows are list views that share their elements. */
typedef struct long_lists {
    int32_t starts[4], lengths[4];
    struct ArrowSchema schema;
    struct ArrowArray array;
} long_lists;

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    *out = ((long_lists *)stream->private_data)->schema;
    return 0;
}

static int give_array(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    long_lists *lists = stream->private_data;
    *out = lists->array;
    lists->array.release = NULL;
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream) { stream->release = NULL; }

static dt_dataset *dataset_of(dt_engine *engine, struct ArrowArrayStream stream) {
    dt_dataset *dataset;
    dt_error error;
    if (dt_dataset_from_arrow_stream(engine, &stream, &dataset, &error) != DT_OK) ck_abort_msg("%s", error.message);
    ck_assert(!stream.release);
    return dataset;
}

START_TEST(a_long_list_pauses_and_makes_a_batch_of_its_own) {
    enum { LENGTH = 400000 };
    int8_t *bytes = memset(malloc(LENGTH), 7, LENGTH);
    long_lists lists = {.lengths = {LENGTH, LENGTH, 1, 2}};
    struct ArrowSchema item = {.format = "c"}, field = {"+vl", .name = "c", FIELDS(&item)};
    struct ArrowArray items = {LENGTH, BUFFERS(NULL, bytes)};
    struct ArrowArray column = {4, BUFFERS(NULL, lists.starts, lists.lengths), ARRAYS(&items)};
    lists.schema = (struct ArrowSchema){"+s", FIELDS(&field), .release = release_schema};
    lists.array = (struct ArrowArray){4, ARRAYS(&column), .release = release_array};
    dt_engine *engine = engine_with("memory=8MB", NULL);
    dt_dataset *rows =
        dataset_of(engine, (struct ArrowArrayStream){give_schema, give_array, NULL, release_stream, &lists});
    dt_job *job = job_of(engine, rows, "");
    dt_batch *batch;
    int steps = 0, most_steps = _i ? 20 : INT32_MAX; /* The second run leaves in the middle of a list. */
    for (; steps < most_steps && dt_job_poll(job, &batch, NULL) == DT_AGAIN; steps++) dt_job_step(job, 0, NULL, NULL);
    if (!_i) {
        ck_assert_int_gt(steps, LENGTH / 10000);
        ck_assert_uint_eq(dt_batch_row_count(batch), 1);
        struct ArrowArray out;
        ck_assert_int_eq(dt_batch_to_arrow(batch, NULL, &out, NULL), DT_OK);
        const struct ArrowArray *numbers = out.children[0]->children[0];
        int64_t sum = 0;
        for (int64_t i = 0; i < numbers->length; i++) sum += ((const int64_t *)numbers->buffers[1])[i];
        ck_assert_int_eq(sum, 7 * LENGTH);
        out.release(&out);
        dt_batch_free(batch);
    }
    dt_job_free(job);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    free(bytes);
}
END_TEST

static dt_dataset *every_type(const char *count) {
    return apply(
        "with",
        "expr=id % 3 = 0 as b;expr=nullif(id % 5, 0) / 4 as f;expr=nullif('a text that is long ' || id % 7, "
        "'a text that is long 3') as t;expr=cast('x' || id as bytes) as y;expr=cast(to_timestamp(id * 9999) as "
        "date) as d;expr=to_timestamp(id) as s;expr=string_split('a,' || id, ',') as j;expr=null as n",
        apply("range", count, NULL, NULL), NULL);
}

/* Takes the dataset. The stream is all that keeps its engine alive. */
static struct ArrowArrayStream stream_of(dt_dataset *dataset) {
    dt_engine *engine = engine_with("memory=8MB", NULL);
    struct ArrowArrayStream stream;
    ck_assert_int_eq(dt_job_to_arrow_stream(job_of(engine, dataset, ""), &stream, NULL), DT_OK);
    dt_dataset_free(dataset);
    dt_engine_free(engine);
    return stream;
}

START_TEST(rows_pass_unchanged_from_one_engine_to_another) {
    const char *count = _i ? "count=5000" : "count=0";
    dt_engine *engine = engine_with("batch_size=100", NULL);
    dt_dataset *passed = apply("select", "expr=id;expr=b;expr=f;expr=t;expr=y;expr=d;expr=s;expr=j;expr=n",
                               dataset_of(engine, stream_of(every_type(count))), NULL);
    ck_assert_int_eq(outcome_of(job_of(engine, passed, "describe=true"), 1000).error.code, DT_OK);
    outcome got = outcome_of(job_of(engine, passed, ""), 1000), expected = run_alone(every_type(count), "");
    ck_assert_str_eq(got.error.message, "");
    ck_assert_uint_eq(got.row_count, _i ? 5000 : 0);
    ck_assert_str_eq(got.rows, expected.rows);
    ck_assert_uint_eq(got.digest, expected.digest);
    assert_has(outcome_of(job_of(engine, passed, ""), 1000).error.message, "only once");
    dt_engine_free(engine);
    dt_dataset_free(passed);
}
END_TEST

static void *release_elsewhere(void *array) {
    ((struct ArrowArray *)array)->release(array);
    return NULL;
}

START_TEST(a_column_outlives_its_table_and_engine_and_is_released_by_another_thread) {
    struct ArrowArrayStream stream = stream_of(every_type("count=5000"));
    struct ArrowArray table;
    ck_assert_int_eq(stream.get_next(&stream, &table), 0);
    stream.release(&stream);
    struct ArrowArray texts = *table.children[3];
    table.children[3]->release = NULL;
    table.release(&table);
    ck_assert_mem_eq(texts.buffers[2], "a text that is long 0a text that is long 1", 42);
    ck_assert_int_eq(texts.null_count, (texts.length + 3) / 7);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, release_elsewhere, &texts), 0);
    pthread_join(thread, NULL);
    ck_assert(!texts.release && !table.release && !stream.release);
}
END_TEST

static void assert_stream_fails(struct ArrowArrayStream stream, const char *part) {
    struct ArrowArray array;
    for (int again = 0; again < 2; again++) ck_assert_int_eq(stream.get_next(&stream, &array), EINVAL);
    assert_has(stream.get_last_error(&stream), part);
    stream.release(&stream);
}

START_TEST(a_stream_reports_its_jobs_failure_and_never_hangs) {
    assert_stream_fails(stream_of(apply("filter", "expr=idd > 1", every_type("count=1"), NULL)), "unknown column");
    assert_stream_fails(stream_of(apply("host", "handle=1", NULL, NULL)), "waits for its host");

    dt_engine *engine = engine_with("", NULL);
    dt_dataset *overflowing = apply("select", "expr=9223372036854700000 + id", every_type("count=90000"), NULL);
    dt_dataset *passed = dataset_of(engine, stream_of(overflowing));
    assert_has(outcome_of(job_of(engine, passed, ""), 1000).error.message, "the Arrow stream failed: ");
    struct ArrowArrayStream stream;
    ck_assert_int_eq(dt_job_to_arrow_stream(job_of(engine, passed, "collect=true"), &stream, NULL), DT_MISUSE);
    dt_dataset_free(passed);

    dt_dataset *rows = every_type("count=90000");
    ck_assert_int_eq(dt_job_to_arrow_stream(job_of(engine, rows, ""), &stream, NULL), DT_OK);
    passed = dataset_of(engine, stream);
    assert_has(outcome_of(job_of(engine, passed, ""), 1000).error.message, "the same engine");
    dt_dataset_free(passed);
    dt_dataset_free(rows);
    dt_engine_free(engine);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("arrow");
    TCase *tests = tcase_create("arrow");
    tcase_add_test(tests, values_are_read_from_the_offset_with_their_sign_and_unit);
    tcase_add_test(tests, a_value_that_would_change_is_refused_with_its_column_and_row);
    tcase_add_test(tests, an_array_that_contradicts_itself_is_refused);
    tcase_add_test(tests, a_malformed_schema_is_refused);
    tcase_add_test(tests, a_nested_array_that_contradicts_itself_is_refused);
    tcase_add_loop_test(tests, a_long_list_pauses_and_makes_a_batch_of_its_own, 0, 2);
    tcase_add_loop_test(tests, rows_pass_unchanged_from_one_engine_to_another, 0, 2);
    tcase_add_test(tests, a_column_outlives_its_table_and_engine_and_is_released_by_another_thread);
    tcase_add_test(tests, a_stream_reports_its_jobs_failure_and_never_hangs);
    suite_add_tcase(suite, tests);
    return suite;
}
