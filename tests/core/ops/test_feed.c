/* The sources of a host's rows: the `host` dataset and inlets. */
#include "column/builder.h"
#include "ops/source/host_source.h"
#include "ops/source/inlet.h"
#include "support/fixture.h"

static fixture *f;
static dt_options *options;
static dt_source *source;

static void set_up(void) {
    f = fixture_new(8 * DT_MIB);
    options = dt_options_new(NULL);
}

static void tear_down(void) {
    source->methods->free(source);
    dt_options_free(options);
    fixture_free(f);
}

static dt_batch *host_batch(const char *columns, const char *rows) {
    const dt_schema *schema = fixture_schema(f, columns);
    dt_batch *batch = fixture_batch(f, schema, rows);
    batch->schema = dt_schema_clone(f->context.memory, schema);
    return batch;
}

/* Four rows, whose second batch widens `a`, brings `c`, and has its columns in another order. */
static bool serve(dt_poll poll) {
    const dt_request *request = poll == DT_POLL_WAIT_HOST_INPUT ? dt_mailbox_take(&f->mailbox) : NULL;
    if (!request) return poll == DT_POLL_YIELD;
    dt_batch *batch = request->offset == 0   ? host_batch("a int64, b text", "1|x;NULL|y;3|z")
                      : request->offset == 3 ? host_batch("c bool, a float64", "true|0.5")
                                             : NULL;
    dt_mailbox_answer(&f->mailbox, request->id, batch);
    return true;
}

static dt_poll describe(bool can_restart) {
    dt_poll poll;
    do poll = source->methods->describe(source, can_restart, &(dt_fuel){DT_QUANTUM_FUEL});
    while (serve(poll));
    return poll;
}

static dt_operator *scan_all(void) {
    static const uint32_t columns[] = {0, 1, 2};
    return source->methods->scan(source, &(dt_scan_spec){0, 1, columns, .column_count = source->schema.count});
}

static void spell_rows(dt_batch *batch, dt_string *text) {
    ck_assert(dt_batch_flatten(batch));
    ck_assert_uint_le(batch->row_count, f->context.batch_rows);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t column = 0; column < batch->column_count; column++) {
            char scratch[64];
            const dt_vector *vector = batch->columns[column];
            dt_string_append(text, dt_vector_has_value(vector, row) ? dt_vector_spell(vector, row, scratch)
                                                                    : dt_slice_of("NULL"));
            dt_string_append_text(text, column + 1 < batch->column_count ? "|" : ";");
        }
    }
}

/* Pulls until the scan ends, fails, or waits for an inlet. */
static void assert_pulls(dt_operator *scan, const char *rows, dt_poll then) {
    dt_string text = {.memory = f->context.memory};
    dt_poll poll;
    do {
        dt_batch *batch = NULL;
        poll = dt_pull(scan, &(dt_fuel){DT_QUANTUM_FUEL}, &batch);
        if (poll == DT_POLL_READY) spell_rows(batch, &text);
        dt_batch_free(batch);
    } while (poll == DT_POLL_READY || serve(poll));
    ck_assert_str_eq(dt_arena_copy(&f->arena, dt_string_slice(&text)).data, rows);
    ck_assert_int_eq(poll, then);
    dt_string_clear(&text);
}

static void assert_attempt(bool can_restart, const char *rows, dt_poll then) {
    ck_assert_int_eq(describe(can_restart), DT_POLL_READY);
    dt_operator *scan = scan_all();
    assert_pulls(scan, rows, then);
    dt_operator_free(scan);
}

static void start_host_source(bool repeatable) {
    dt_options_add_bool(options, "repeatable", SIZE_MAX, repeatable);
    source = dt_host_source_new(&f->context, options);
}

static const char first_rows[] = "1|x;NULL|y;3|z;";
static const char all_rows[] = "1.0|x|NULL;NULL|y|NULL;3.0|z|NULL;0.5|NULL|true;";

START_TEST(late_types_and_columns_make_a_repeatable_source_start_over) {
    f->context.batch_rows = _i;
    start_host_source(true);
    assert_attempt(true, first_rows, DT_POLL_FAILED);
    ck_assert_int_eq(f->error.code, DT_TYPES_CHANGED);
    assert_attempt(true, all_rows, DT_POLL_DONE);
}
END_TEST

START_TEST(a_job_that_cannot_start_over_has_all_rows_looked_at_first) {
    start_host_source(true);
    assert_attempt(false, all_rows, DT_POLL_DONE);
}
END_TEST

START_TEST(a_source_that_is_read_once_keeps_the_types_of_its_first_batch) {
    start_host_source(false);
    assert_attempt(false, first_rows, DT_POLL_FAILED);
    ck_assert_int_eq(f->error.code, DT_BAD_DATA);
    ck_assert(strstr(f->error.message, "\"c\"") && strstr(f->error.message, "schema"));
}
END_TEST

START_TEST(a_declared_schema_needs_no_rows_and_matches_by_name) {
    dt_options_add_text(options, "schema", SIZE_MAX, "a float64, b text, c bool", SIZE_MAX);
    start_host_source(false);
    ck_assert_int_eq(describe(false), DT_POLL_READY);
    ck_assert_uint_eq(f->mailbox.last_id, 0);
    assert_attempt(false, all_rows, DT_POLL_DONE);
}
END_TEST

static dt_inlet *start_inlet(void) {
    dt_inlet *inlet;
    ck_assert_int_eq(dt_inlet_create(f->context.memory, options, 2, DT_MIB, &inlet, &f->error), DT_OK);
    source = dt_inlet_source_new(&f->context, inlet);
    return inlet;
}

static dt_status push_row(dt_inlet *inlet, int64_t value) {
    dt_builder *builder;
    uint32_t column;
    dt_status status = dt_inlet_next_row(inlet, &builder, &f->error);
    if (status != DT_OK) return status;
    dt_builder_column(builder, "n", 1, &column, NULL);
    dt_builder_set_int64(builder, column, DT_INT64, value, NULL);
    dt_builder_end_row(builder, NULL);
    return DT_OK;
}

START_TEST(an_inlet_passes_on_a_trickle_in_order_and_is_bounded) {
    dt_inlet *inlet = start_inlet();
    ck_assert_int_eq(describe(false), DT_POLL_WAIT_HOST_INPUT);
    push_row(inlet, 1);
    ck_assert_int_eq(dt_inlet_push(inlet, host_batch("n int64", "2;3"), &f->error), DT_OK);
    push_row(inlet, 4);
    ck_assert_int_eq(describe(false), DT_POLL_READY);
    dt_operator *scan = scan_all();
    assert_pulls(scan, "1;2;3;4;", DT_POLL_WAIT_HOST_INPUT);
    for (int i = 0; i < 10; i++) ck_assert_int_eq(push_row(inlet, i), DT_OK);
    ck_assert_int_eq(push_row(inlet, 10), DT_AGAIN);
    dt_inlet_finish(inlet);
    ck_assert_int_eq(push_row(inlet, 10), DT_MISUSE);
    dt_inlet_free(inlet);
    assert_pulls(scan, "0;1;2;3;4;5;6;7;8;9;", DT_POLL_DONE);
    dt_operator_free(scan);
}
END_TEST

START_TEST(describing_an_inlet_leaves_its_rows_but_scanning_it_uses_it_up) {
    dt_inlet *inlet = start_inlet();
    push_row(inlet, 1);
    for (int job = 0; job < 2; job++) {
        ck_assert_int_eq(describe(false), DT_POLL_READY);
        if (job == 1) assert_attempt(false, "1;", DT_POLL_WAIT_HOST_INPUT);
        source->methods->free(source);
        source = dt_inlet_source_new(&f->context, inlet);
    }
    ck_assert_int_eq(push_row(inlet, 2), DT_DONE);
    ck_assert_int_eq(describe(false), DT_POLL_FAILED);
    ck_assert(strstr(f->error.message, "only once"));
    dt_inlet_free(inlet);
}
END_TEST

START_TEST(an_inlet_that_is_freed_unfinished_fails_its_job) {
    dt_inlet_free(start_inlet());
    ck_assert_int_eq(describe(false), DT_POLL_FAILED);
    ck_assert_int_eq(f->error.code, DT_HOST_ERROR);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("feed");
    TCase *tests = tcase_create("feed");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, late_types_and_columns_make_a_repeatable_source_start_over, 1, 4);
    tcase_add_test(tests, a_job_that_cannot_start_over_has_all_rows_looked_at_first);
    tcase_add_test(tests, a_source_that_is_read_once_keeps_the_types_of_its_first_batch);
    tcase_add_test(tests, a_declared_schema_needs_no_rows_and_matches_by_name);
    tcase_add_test(tests, an_inlet_passes_on_a_trickle_in_order_and_is_bounded);
    tcase_add_test(tests, describing_an_inlet_leaves_its_rows_but_scanning_it_uses_it_up);
    tcase_add_test(tests, an_inlet_that_is_freed_unfinished_fails_its_job);
    suite_add_tcase(suite, tests);
    return suite;
}
