/* test_aggregate.c: hash aggregation, on worked examples and against a naive model at every size of share. */
#include <math.h>
#include <stdio.h>

#include "aggregate_plan.h"

/* ---- Worked examples ---- */

static const struct example {
    const char *columns;
    uint32_t key_count;
    const char *calls, *rows, *expected;
} examples[] = {
    {"k text, v int64", 1, "count, count 1, sum 1, avg 1, min 1, max 1", "a|1;b|NULL;a|4;NULL|-2;|3",
     "a|2|2|5|2.5|1|4;b|1|0|NULL|NULL|NULL|NULL;NULL|1|1|-2|-2.0|-2|-2;|1|1|3|3.0|3|3"},
    {"v int64, t text", 0, "count, sum 0, avg 0, min 1, first 1, approx_count_distinct 1", "",
     "0|NULL|NULL|NULL|NULL|0"},
    {"k int64, v int64", 1, "count", "", ""},
    {"k int64, b bool", 2, "", "0|NULL;NULL|false;0|false;NULL|NULL;0|NULL", "0|NULL;NULL|false;0|false;NULL|NULL"},
    {"k float64", 1, "count", "-0.0;nan;0.0;-nan;NULL", "0.0|2;NaN|2;NULL|1"},
    {"k null, v null", 1, "count 1, min 1, last 1", "NULL|NULL;NULL|NULL", "NULL|0|NULL|NULL"},
    {"k int64, t text", 1, "first 1, last 1", "1|NULL;1|a text that is long;2|b;2|NULL",
     "1|NULL|a text that is long;2|b|NULL"},
    {"v int64, p bool", 0, "count filter 1, sum 0 filter 1, first 0 filter 1, last 0 filter 1, min 0 filter 1",
     "1|false;NULL|true;3|true;4|NULL", "2|3|NULL|3|3"},
    {"v float64", 0, "min 0, max 0", "1;nan;-inf;inf", "-Infinity|NaN"},
    {"v int64", 0, "sum 0", "9223372036854775807;9223372036854775807;-9223372036854775807;-7", "9223372036854775800"},
    {"v int64", 0, "avg 0", "4611686018427387904;4611686018427387904;4611686018427387904;-9223372036854775808",
     "1.152921504606847e+18"},
    {"v float64", 0, "sum 0", "1;1e100;1;-1e100", "2.0"},
    {"k int64, v float64", 1, "sum 1", "1|inf;1|1;2|inf;2|-inf;3|1e308;3|1e308", "1|Infinity;2|NaN;3|Infinity"},
    {"v float64", 0, "variance 0, var_pop 0", "1000000000004;1000000000007;1000000000013;1000000000016", "30.0|22.5"},
    {"v float64", 0, "stddev 0, stddev_pop 0", "1e200", "NULL|0.0"},
    {"x float64, y float64", 0, "corr 0 1", "1|9;3|1;NULL|5;7|NULL", "-1.0"},
    {"t timestamp", 0, "avg 0", "9000-01-01 00:00:00.000001;9000-01-01 00:00:00.000005", "9000-01-01 00:00:00.000003"},
    {"t text, d date", 0, "arg_min 0 1, arg_max 0 1", "NULL|2000-01-01;a|2001-01-01;b|2001-01-01;c|2002-01-01;d|NULL",
     "a|c"},
    {"k int64, b bool", 1, "bool_and 1, bool_or 1", "1|true;1|false;2|NULL;3|true;3|NULL",
     "1|false|true;2|NULL|NULL;3|true|true"},
    {"v float64", 0, "approx_count_distinct 0", "0.0;-0.0;NULL;1;2;1", "3"},
};

START_TEST(worked_examples_give_their_results_in_one_phase_and_in_two) {
    const struct example *example = &examples[_i];
    fixture *f = fixture_new(8 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, example->columns);
    dt_aggregate_spec spec = read_spec(f, schema, example->key_count, example->calls, DT_LEAST_SHARE);
    const char *whole =
        fixture_collect(f, dt_aggregate_new(&f->context, &spec, fixture_rows(f, schema, example->rows)));
    ck_assert_str_eq(whole, example->expected);
    const char *staged = fixture_collect(f, combine_then_finish(f, spec, fixture_rows(f, schema, example->rows)));
    ck_assert_str_eq(staged, example->expected);
    fixture_free(f);
}
END_TEST

static void count_rows(void *state, const dt_batch *batch) { *(uint64_t *)state += batch->row_count; }

START_TEST(a_sum_that_does_not_fit_fails_and_names_its_call) {
    fixture *f = fixture_new(8 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, "v int64");
    dt_aggregate_spec spec = read_spec(f, schema, 0, "sum 0", DT_LEAST_SHARE);
    dt_operator *input = fixture_rows(f, schema, "-9223372036854775808;-1");
    fixture_add_sink(f, dt_aggregate_new(&f->context, &spec, input), count_rows, &(uint64_t){0});
    ck_assert_int_eq(fixture_run(f), DT_POLL_FAILED);
    ck_assert_int_eq(f->error.code, DT_OVERFLOW);
    ck_assert_ptr_nonnull(strstr(f->error.message, "sum 0"));
    fixture_free(f);
}
END_TEST

START_TEST(binding_refuses_wrong_arguments) {
    dt_error error;
    dt_aggregate_call call = {dt_aggregate_find(dt_slice_of("sum")), 1, {DT_TEXT}, .filter = DT_NO_COLUMN};
    ck_assert_int_eq(dt_aggregate_bind(NULL, &call, &error), DT_BAD_EXPRESSION);
    ck_assert_ptr_nonnull(strstr(error.message, "sum needs a number, not text"));
    call.argument_count = 2;
    ck_assert_int_eq(dt_aggregate_bind(NULL, &call, &error), DT_BAD_EXPRESSION);
    ck_assert_str_eq(error.message, "sum takes 1 argument, not 2");
}
END_TEST

/* ---- Against a model ----
 * Each row belongs to a numbered group, from which its keys are made, so the model is an array. */

enum { ROWS = 40000, GROUPS = 20000, FLAG_KEYS = 36 };
typedef enum key_kind { SMALL, DRIFTING, STRIDED, FLOATS, TEXTS, MIXED, FLAGS, KEY_KINDS } key_kind;
typedef enum spread_kind { UNIFORM, SKEWED, CYCLIC, SPREADS } spread_kind;

typedef struct expected_group {
    int64_t rows, values, sum, squares, first, last, least_text;
    bool seen;
} expected_group;

typedef struct model {
    key_kind keys;
    spread_kind spread;
    uint32_t key_count;
    uint64_t random;
    expected_group groups[GROUPS];
} model;

/* Texts are of many lengths, and sort as their numbers do. */
static dt_slice numbered_text(int64_t number, char text[64]) {
    return (dt_slice){text, (size_t)snprintf(text, 64, "%06d%.*s", (int)number, (int)(number % 31),
                                             "...............................")};
}

static void set_numbered_text(dt_vector *vector, uint32_t slot, int64_t number) {
    char text[64];
    if (!dt_vector_set_text(vector, slot, numbered_text(number, text))) ck_abort_msg("no memory");
}

static void fill_keys(const model *m, int64_t group, dt_vector *const *keys, uint32_t slot) {
    switch (m->keys) {
    case SMALL: keys[0]->ints[slot] = group - 100; break;
    case DRIFTING: keys[0]->ints[slot] = group < GROUPS - 1 ? group * (group / 500 + 1) : INT64_MIN; break;
    case STRIDED: keys[0]->ints[slot] = group << 40; break;
    case FLOATS: keys[0]->floats[slot] = (double)group / 8; break;
    case TEXTS: set_numbered_text(keys[0], slot, group); break;
    case MIXED:
        keys[0]->ints[slot] = group % 7;
        set_numbered_text(keys[1], slot, group / 7);
        break;
    case FLAGS: /* Keys that differ only as zero does from NULL. */
        for (uint32_t key = 0; key < FLAG_KEYS; key++) {
            keys[key]->ints[slot] = 0;
            if ((group >> (FLAG_KEYS - 1 - key)) & 1) dt_vector_set_null(keys[key], slot);
        }
        return;
    case KEY_KINDS: break;
    }
    if (group == 3) dt_vector_set_null(keys[0], slot);
}

static void fill_row(void *state, uint64_t row, dt_batch *batch, uint32_t slot) {
    model *m = state;
    uint64_t bits = test_random(&m->random);
    int64_t group = (int64_t)((m->spread == CYCLIC ? row : bits) % GROUPS), value = (int64_t)(bits >> 48);
    if (m->spread == SKEWED) group >>= (bits >> 40) % 12;
    fill_keys(m, group, batch->columns, slot);

    dt_vector *const *columns = batch->columns + m->key_count;
    columns[0]->ints[slot] = group;
    columns[1]->ints[slot] = (int64_t)row;
    columns[2]->floats[slot] = (double)value;
    set_numbered_text(columns[3], slot, value);
    expected_group *expected = &m->groups[group];
    if (expected->rows++ == 0) expected->first = (int64_t)row;
    expected->last = (int64_t)row;
    if (expected->rows == 1 || value < expected->least_text) expected->least_text = value;
    if (value % 5 == 0) {
        dt_vector_set_null(columns[2], slot);
        return;
    }
    expected->values++;
    expected->sum += value;
    expected->squares += value * value;
}

static bool matches(const expected_group *expected, dt_vector *const *results, uint32_t row) {
    char text[64];
    double mean = (double)expected->sum / (double)DT_MAX(expected->values, 1);
    double variance = (double)expected->squares / (double)DT_MAX(expected->values, 1) - mean * mean;
    return results[1]->ints[row] == expected->rows && results[2]->ints[row] == expected->first &&
           results[3]->ints[row] == expected->last && results[4]->floats[row] == (double)expected->sum &&
           dt_vector_has_value(results[4], row) == (expected->values > 0) &&
           fabs(results[5]->floats[row] - variance) < 1e-3 &&
           dt_slice_equals(dt_text_slice(&results[6]->texts[row]), numbered_text(expected->least_text, text));
}

static void check_groups(void *state, const dt_batch *batch) {
    model *m = state;
    dt_vector *const *results = batch->columns + m->key_count;
    dt_batch *keys = dt_batch_new(batch->memory, m->key_count, batch->row_count);
    dt_sort_key columns[FLAG_KEYS];
    for (uint32_t key = 0; key < m->key_count; key++) {
        keys->columns[key] = dt_vector_new(batch->memory, batch->columns[key]->type, batch->row_count);
        columns[key] = (dt_sort_key){.column = key};
    }
    for (uint32_t row = 0; row < batch->row_count; row++) {
        int64_t group = results[0]->ints[row];
        fill_keys(m, group, keys->columns, row);
        expected_group *expected = &m->groups[group];
        if (expected->seen || !matches(expected, results, row) ||
            dt_compare_rows(columns, m->key_count, batch, row, keys, row)) {
            ck_abort_msg("group %d is wrong or repeated", (int)group);
        }
        expected->seen = true;
    }
    dt_batch_free(keys);
}

static const dt_schema *model_schema(fixture *f, model *m) {
    static const char *const keys[] = {"k int64", "k int64", "k int64", "k float64", "k text", "k int64, l text"};
    char columns[1024];
    int size = 0;
    m->key_count = m->keys == FLAGS ? FLAG_KEYS : m->keys == MIXED ? 2 : 1;
    for (uint32_t key = 0; m->keys == FLAGS && key < FLAG_KEYS; key++) size += sprintf(columns + size, "k bool, ");
    if (m->keys != FLAGS) size = sprintf(columns, "%s, ", keys[m->keys]);
    sprintf(columns + size, "group int64, row int64, value float64, label text");
    return fixture_schema(f, columns);
}

static void check_against_model(fixture *f, key_kind keys, spread_kind spread, size_t share, bool combines) {
    model *m = calloc(1, sizeof *m);
    m->keys = keys;
    m->spread = spread;
    const dt_schema *schema = model_schema(f, m);
    char calls[128];
    unsigned at = m->key_count;
    snprintf(calls, sizeof calls, "max %u, count, first %u, last %u, sum %u, var_pop %u, min %u", at, at + 1, at + 1,
             at + 2, at + 2, at + 3);
    dt_aggregate_spec spec = read_spec(f, schema, m->key_count, calls, share);
    dt_operator *input = fixture_generate(f, schema, ROWS, fill_row, m);
    dt_operator *op = combines ? combine_then_finish(f, spec, input) : dt_aggregate_new(&f->context, &spec, input);
    fixture_add_sink(f, op, check_groups, m);
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);
    for (int group = 0; group < GROUPS; group++) {
        if (m->groups[group].seen != (m->groups[group].rows > 0)) ck_abort_msg("group %d is missing", group);
    }
    ck_assert_int_le(f->most_fuel, 4 * DT_QUANTUM_FUEL);
    free(m);
}

START_TEST(groups_that_fit_need_no_storage) {
    fixture *f = fixture_new(256 * DT_MIB);
    check_against_model(f, _i, _i % SPREADS, 64 * DT_MIB, _i % 2);
    fixture_free(f);
}
END_TEST

START_TEST(groups_split_again_and_again_in_the_least_share) {
    fixture *f = fixture_new(3 * DT_MIB);
    fixture_add_storage(f)->faults.delays = true;
    check_against_model(f, _i, (_i + 1) % SPREADS, DT_LEAST_SHARE, !(_i % 2));
    ck_assert(f->context.spilled_bytes > 0 || (_i + 1) % SPREADS == SKEWED);
    fixture_free(f);
}
END_TEST

START_TEST(a_tight_budget_takes_tables_back) {
    fixture *f = fixture_new(4 * DT_MIB);
    fixture_add_storage(f);
    check_against_model(f, _i < 2 ? SMALL : TEXTS, UNIFORM, 12 * DT_MIB, _i % 2);
    ck_assert_uint_gt(f->context.spilled_bytes, 0);
    fixture_free(f);
}
END_TEST

/* ---- Combining ---- */

static void fill_cycle(void *period, uint64_t row, dt_batch *batch, uint32_t slot) {
    batch->columns[0]->ints[slot] = (int64_t)(row % *(uint64_t *)period * 1000003);
}

static uint64_t count_combined_states(uint64_t rows, row_filler fill, uint64_t parameter) {
    fixture *f = fixture_new(64 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, "k int64");
    dt_aggregate_spec spec = read_spec(f, schema, 1, "count", 16 * DT_MIB);
    spec.phase = DT_AGGREGATE_COMBINE;
    uint64_t states = 0;
    dt_operator *input = fixture_generate(f, schema, rows, fill, &parameter);
    fixture_add_sink(f, dt_aggregate_new(&f->context, &spec, input), count_rows, &states);
    ck_assert_int_eq(fixture_run(f), DT_POLL_DONE);
    fixture_free(f);
    return states;
}

START_TEST(a_combiner_gives_each_group_once_while_they_fit) {
    ck_assert_uint_eq(count_combined_states(200000, fill_cycle, 20000), 20000);
}
END_TEST

START_TEST(a_combiner_that_gave_up_tries_again_for_longer) {
    uint64_t states = count_combined_states(1500000, fill_cycle, 50000);
    ck_assert_uint_gt(states, 100000);
    ck_assert_uint_lt(states, 750000);
}
END_TEST

START_TEST(a_sketch_is_close_and_the_same_however_it_was_merged) {
    fixture *f = fixture_new(8 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, "v int64");
    dt_aggregate_spec spec = read_spec(f, schema, 0, "approx_count_distinct 0", DT_LEAST_SHARE);
    uint64_t period = (uint64_t[]){1000, 3000, 70000}[_i];
    dt_operator *input = fixture_generate(f, schema, 100000, fill_cycle, &period);
    const char *whole = fixture_collect(f, dt_aggregate_new(&f->context, &spec, input));
    ck_assert_double_eq_tol(strtod(whole, NULL), (double)period, period <= 1000 ? 0.5 : (double)period / 10);
    input = fixture_generate(f, schema, 100000, fill_cycle, &period);
    ck_assert_str_eq(fixture_collect(f, combine_then_finish(f, spec, input)), whole);
    fixture_free(f);
}
END_TEST

/* ---- Outsize rows ---- */

enum { HUGE_ROWS = 24, HUGE_GROUPS = 8, HUGE_BYTES = 1000000 };

/* Of the two columns, the one that `state` names is huge. The value of a later row is greater, and longer. */
static void fill_huge(void *state, uint64_t row, dt_batch *batch, uint32_t slot) {
    static char text[HUGE_BYTES + HUGE_ROWS];
    for (uint32_t column = 0; column < 2; column++) {
        size_t size = (column == *(uint32_t *)state ? HUGE_BYTES : 1) + (column == 0 ? row % HUGE_GROUPS : row);
        ck_assert(dt_vector_set_text(batch->columns[column], slot, (dt_slice){text, size}));
    }
}

static void check_huge(void *state, const dt_batch *batch) {
    for (uint32_t row = 0; row < batch->row_count; row++) {
        uint32_t key_size = batch->columns[0]->texts[row].size, value_size = batch->columns[1]->texts[row].size;
        uint32_t group = key_size - (key_size >= HUGE_BYTES ? HUGE_BYTES : 1);
        ck_assert_uint_eq(value_size - (value_size >= HUGE_BYTES ? HUGE_BYTES : 1), HUGE_ROWS - HUGE_GROUPS + group);
        ck_assert_int_eq(batch->columns[2]->ints[row], HUGE_ROWS / HUGE_GROUPS);
    }
    count_rows(state, batch);
}

START_TEST(keys_and_values_of_an_eighth_of_the_budget_aggregate) {
    fixture *f = fixture_new(8 * DT_MIB);
    fixture_add_storage(f);
    dt_expect_row(&f->context, HUGE_BYTES);
    const dt_schema *schema = fixture_schema(f, "k bytes, v bytes");
    dt_aggregate_spec spec = read_spec(f, schema, 1, "max 1, count", DT_MIB);
    uint32_t huge_column = _i % 2;
    uint64_t groups = 0;
    dt_operator *input = fixture_generate(f, schema, HUGE_ROWS, fill_huge, &huge_column);
    dt_operator *op = _i < 2 ? dt_aggregate_new(&f->context, &spec, input) : combine_then_finish(f, spec, input);
    fixture_add_sink(f, op, check_huge, &groups);
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);
    ck_assert_uint_eq(groups, HUGE_GROUPS);
    fixture_free(f);
}
END_TEST

START_TEST(an_aggregate_can_be_freed_after_any_quantum) {
    fixture *f = fixture_new(2 * DT_MIB);
    fixture_add_storage(f);
    const dt_schema *schema = fixture_schema(f, "k int64");
    dt_aggregate_spec spec = read_spec(f, schema, 1, "avg 0", _i % 2 ? DT_LEAST_SHARE : 8 * DT_MIB);
    uint64_t period = 40000, rows = 0;
    fixture_add_sink(f, combine_then_finish(f, spec, fixture_generate(f, schema, period, fill_cycle, &period)),
                     count_rows, &rows);
    for (int quantum = 0; quantum < 7 * _i; quantum++)
        ck_assert_int_ne(dt_scheduler_run(&f->scheduler), DT_POLL_FAILED);
    fixture_free(f); /* Checks for leaks. */
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("aggregate");
    TCase *tests = tcase_create("aggregate");
    tcase_add_loop_test(tests, worked_examples_give_their_results_in_one_phase_and_in_two, 0, DT_COUNT_OF(examples));
    tcase_add_test(tests, a_sum_that_does_not_fit_fails_and_names_its_call);
    tcase_add_test(tests, binding_refuses_wrong_arguments);
    tcase_add_loop_test(tests, groups_that_fit_need_no_storage, 0, KEY_KINDS);
    tcase_add_loop_test(tests, groups_split_again_and_again_in_the_least_share, 0, KEY_KINDS);
    tcase_add_loop_test(tests, a_tight_budget_takes_tables_back, 0, 4);
    tcase_add_test(tests, a_combiner_gives_each_group_once_while_they_fit);
    tcase_add_test(tests, a_combiner_that_gave_up_tries_again_for_longer);
    tcase_add_loop_test(tests, a_sketch_is_close_and_the_same_however_it_was_merged, 0, 3);
    tcase_add_loop_test(tests, keys_and_values_of_an_eighth_of_the_budget_aggregate, 0, 4);
    tcase_add_loop_test(tests, an_aggregate_can_be_freed_after_any_quantum, 0, 16);
    suite_add_tcase(suite, tests);
    return suite;
}
