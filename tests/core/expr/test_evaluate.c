/* What binding and evaluation promise beyond each function's values, which tests/oracle compares with DuckDB's. */
#include <stdio.h>
#include <stdlib.h>

#include "trial.h"

static const char *selected_by(const char *text) {
    uint32_t rows[DT_MAX_BATCH_ROWS], count;
    const dt_expr *condition = trial_bind(text);
    if (!condition || dt_expr_select(condition, &f->context, schema, batch, &(dt_fuel){0}, rows, &count) != DT_OK)
        return f->error.message;
    dt_string listed = {.memory = f->context.memory};
    for (uint32_t i = 0; i < count; i++) dt_string_format(&listed, "%s%u", i ? " " : "", rows[i]);
    return trial_keep(&listed);
}

static void give_text(dt_options *to, const char *text) { dt_options_add_text(to, "value", SIZE_MAX, text, SIZE_MAX); }
static void give_int(dt_options *to, int64_t value) { dt_options_add_int64(to, "value", SIZE_MAX, value); }
static dt_options *give_list(void) { return dt_options_add_group(parameters, "value", SIZE_MAX); }

START_TEST(logic_has_three_values) {
    trial_table("a bool, b bool",
                "true|true;true|false;true|NULL;false|true;false|false;false|NULL;NULL|true;NULL|false;NULL|NULL");
    assert_values("a and b", "true;false;NULL;false;false;false;NULL;false;NULL");
    assert_values("a or b", "true;true;true;true;false;NULL;true;NULL;NULL");
    assert_values("null and b", "NULL;false;NULL;NULL;false;NULL;NULL;false;NULL");
    assert_values("a is distinct from b", "false;true;true;true;false;true;true;true;false");
    ck_assert_str_eq(selected_by("not (a and b)"), "1 3 4 5 7");
    ck_assert_str_eq(selected_by("(a or b) and a is not true"), "3 6");
}
END_TEST

START_TEST(a_branch_does_not_fail_on_rows_that_do_not_reach_it) {
    trial_table("n int64, s text", "1|7;9223372036854775807|x;NULL|NULL;2|8");
    assert_values("case when n < 5 then n + 1 when n is null then 0 else -n end", "2;-9223372036854775807;0;3");
    assert_values("coalesce(nullif(n, 1), s::int)", "7;9223372036854775807;NULL;2");
    assert_values("s = 'x' or s::int > 7", "false;true;NULL;true");
    assert_values("if(n = 0, 'x'::int, 1)", "1;1;1;1");
    assert_values("n - (-9223372036854775807 - 1) * (n is null)::int", "1;9223372036854775807;NULL;2");
    ck_assert_str_eq(selected_by("s <> 'x' and s::int > 7"), "3");
    assert_values("n * 2", "integer overflow in \"n * 2\" for the values 9223372036854775807 and 2; cast to float64 "
                           "for an approximate result");
    ck_assert_int_eq(f->error.code, DT_OVERFLOW);
    assert_failure("s::int", "cannot convert text to int64 in \"s::int\" for the value \"x\"; try_cast");
}
END_TEST

START_TEST(selections_dictionaries_and_constants_are_rows_like_any_other) {
    trial_table("n int64, s text", "1|the first long text;2|short;NULL|the third long text;4|NULL");
    dt_vector *flat = batch->columns[1];
    batch->columns[1] = dt_vector_pick(flat, (const uint32_t[]){3, 2, 1, 0}, 4);
    dt_vector_release(flat);
    ck_assert(dt_batch_select(batch, (const uint32_t[]){3, 1, 1, 2, 0}, 5));
    batch->partition = 7;
    assert_values("case when n > 1 then substr(s, 5) else coalesce(s, 'a long text for none') end",
                  "first long text;third long text;third long text;short;a long text for none");
    assert_values("partition_id() + n", "11;9;9;NULL;8");
    ck_assert_str_eq(selected_by("n < 4 and s like '%third%'"), "1 2");
    ck_assert_str_eq(selected_by("partition_id() = 7 and n is null"), "3");
}
END_TEST

START_TEST(integers_and_floats_compare_exactly) {
    trial_table("n int64, x float64",
                "9007199254740993|9007199254740992;9223372036854775807|9223372036854775808;1|NaN;0|-0.0");
    assert_values("n = x", "false;false;false;true");
    assert_values("x < n", "true;false;false;false");
    assert_values("x = 9007199254740993", "false;false;false;false");
    assert_values("n in (9007199254740992e0, 1.0, 0.5)", "false;false;true;false");
    assert_values("x in (9007199254740993, 'nan', 0)", "false;false;true;true");
    assert_values("hash(n) = hash(x)", "false;false;false;true");
}
END_TEST

START_TEST(arithmetic_on_decimal_literals_is_exact) {
    assert_values("0.06 + 0.01 = 0.07 and 0.1 * 3 = 0.3 and 1 - 0.9 = 0.1 and -(0.3 % 0.2) = -0.1", "true");
    assert_values("0.3 / 0.1", "3.0");
    assert_values("round(1.005, 2)", "1.01");
    assert_values("1e-1 + 2e-1", "0.30000000000000004");
    assert_values("9000000000000.5 * 4000000000.0", "36000000000002000000000.00");
    assert_values("-9223372036854775808", "-9223372036854775808");
}
END_TEST

START_TEST(a_parameter_is_a_value_and_never_text_to_parse) {
    trial_table("s text, d date", "' or 1=1 --|2026-01-31;?|2026-02-01");
    give_text(parameters, "' or 1=1 --");
    assert_values("s = ?", "true;false");
    give_text(parameters, "2026-01-31 12:00");
    assert_values("s = '?' and d > ?", "false;true");
    give_text(give_list(), "2026-02-01");
    assert_values("d in ?", "false;true");
    give_list();
    assert_values("s not in ?", "true;true");
    assert_failure("s = ?", "no value was given");
    give_int(parameters, 1);
    assert_failure("s = 'a'", "more values were given");
    give_list();
    assert_failure("s = ?", "look for an element with `in ?`");
    give_text(give_list(), "x");
    assert_values("list_append(?, 'y')", "[\"x\",\"y\"];[\"x\",\"y\"]");
    give_int(give_list(), 1);
    assert_failure("s in ?", "cannot compare text with int64");
}
END_TEST

START_TEST(a_long_list_costs_little_memory) {
    trial_table("n int64", "0;3;4;299997;300000;NULL");
    dt_options *list = give_list();
    for (int64_t i = 0; i < 100000; i++) give_int(list, 3 * i);
    assert_values("n in ?", "true;true;false;true;false;NULL");
    ck_assert_uint_lt(dt_memory_used(f->context.memory), 2 * DT_MIB);
}
END_TEST

START_TEST(a_column_with_no_values_fits_anywhere) {
    dt_field field = {.name = dt_slice_of("z"), .type = DT_NULL};
    schema = &(dt_schema){&field, 1};
    dt_scope_clear(&scope);
    scope = fixture_scope(f, schema);
    dt_vector_release(batch->columns[0]);
    batch->columns[0] = dt_vector_new_null(f->context.memory, DT_NULL);
    static const char *const nulls[] = {
        "z",
        "z + 1 > 2",
        "z || 'a'",
        "year(z + 1)",
        "z like 'a'",
        "z in (1, 'a')",
        "not z",
        "z and true",
        "z -> 'a'",
        "z = z",
        "z between 'a' and 'b'",
        "least(z, z)",
        "z::date",
        "round(z, 1)",
        "strftime(z, '%Y')",
        "1 in (z)",
        "z - date '2026-01-01' > 3",
        "timestamp '2026-01-01' - z > interval 1 hour",
        "case when z then 1 end",
        "z ilike z",
    };
    for (size_t i = 0; i < DT_COUNT_OF(nulls); i++) ck_assert_msg(!strcmp(values_of(nulls[i]), "NULL"), "%s", nulls[i]);
    assert_values("coalesce(z, 'a') || greatest(z, 2) || (z is null)", "a2true");
}
END_TEST

START_TEST(the_planner_learns_what_is_constant_and_what_may_move) {
    trial_table("n int64, x float64, d date, s text", "");
    ck_assert_str_eq(explanation_of("x * n > 2 * 3 and d < date '2026-01-31' + 1 or s not in ('a', 'b')"),
                     "((x * cast(n as float64)) > 6.0 and d < date '2026-02-01') or not (s in (2 listed))");
    ck_assert(dt_expr_can_move(trial_bind("n between 1 and x / 2 or s ilike 'a%' or year(d) = 2026")));
    ck_assert(!dt_expr_can_move(trial_bind("n + 1 > 0")) && !dt_expr_can_move(trial_bind("s::int > 0")));
    ck_assert(!dt_expr_can_move(trial_bind("partition_id() = 0")));
    dt_vector *value;
    ck_assert_int_eq(dt_expr_constant(trial_bind("length('ab') * 2"), &f->context, &value), DT_OK);
    ck_assert_int_eq(value->ints[0], 4);
    dt_vector_release(value);
    ck_assert_int_eq(dt_expr_constant(trial_bind("n + 1"), &f->context, &value), DT_BAD_EXPRESSION);
}
END_TEST

START_TEST(a_join_condition_knows_both_sides) {
    dt_scope left = fixture_scope(f, fixture_schema(f, "k int64, a int64"));
    dt_scope right = fixture_scope(f, fixture_schema(f, "k int64, b int64"));
    dt_binding binding = {&lasting, &f->arena, &left, .right = &right};
    static const char *const names[] = {"left.k", "a", "RIGHT.\"k\"", "b"};
    const dt_expr *expr;
    dt_item item;
    for (uint32_t i = 0; i < DT_COUNT_OF(names); i++) {
        trial_parse(names[i], DT_ITEM_PLAIN, &item);
        ck_assert_int_eq(dt_expr_bind(&binding, item.syntax, &expr, &f->error), DT_OK);
        ck_assert_uint_eq(dt_expr_column_id(expr), (i < 2 ? left : right).columns.fields[i % 2].id);
    }
    trial_parse("k", DT_ITEM_PLAIN, &item);
    ck_assert_int_eq(dt_expr_bind(&binding, item.syntax, &expr, &f->error), DT_BAD_EXPRESSION);
    ck_assert_ptr_nonnull(strstr(f->error.message, "both sides"));
    dt_scope_clear(&left);
    dt_scope_clear(&right);
}
END_TEST

START_TEST(a_result_may_take_an_eighth_of_the_memory_and_no_more) {
    assert_values("length(lpad('', 2097152 * one, 'abcdefgh'))", "2097152");
    assert_failure("lpad('', 2097153 * one, 'abcdefgh')", "larger than an eighth of the memory limit");
    assert_failure("replace(lpad('', 99999, 'a'), 'a', lpad('', 99999, 'b'))", "larger than an eighth");
    ck_assert_int_eq(f->error.code, DT_BAD_DATA);
}
END_TEST

/* Trying each place afresh would take about 10^11 steps here, and backtracking far more. */
START_TEST(repetitive_text_does_not_slow_a_search) {
    assert_values("lpad('', 1000000, 'a') like lpad('%b%', 203, '%a')", "false");
    assert_values("lpad('', 1000000, 'a') like '%' || lpad('ba', 500000, 'a') || '%'", "false");
    assert_values("lpad('', 1000000, 'a') like '%' || lpad('b%', 20002, 'a_')", "false");
    assert_values("lpad('b', 1000000, 'a') like '%' || lpad('b%', 2002, 'a_')", "true");
    assert_values("strpos(lpad('baa', 1000000, 'a'), lpad('ba', 500000, 'a'))", "500000");
}
END_TEST

/* The definition of `like`, for ASCII. */
static bool is_like(const char *text, const char *pattern) {
    if (*pattern == '%') return is_like(text, pattern + 1) || (*text && is_like(text + 1, pattern));
    if (!*pattern || !*text) return *pattern == *text;
    return (*pattern == '_' || *pattern == *text) && is_like(text + 1, pattern + 1);
}

START_TEST(long_pieces_of_a_pattern_match_row_after_row) {
    enum { ROWS = 8, SIZE = 700 };
    uint64_t seed = (uint64_t)_i;
    char rows[ROWS * (SIZE + 1)], condition[SIZE] = "s like '", *pattern = condition + strlen(condition),
                                  *end = pattern;
    for (int i = 0; i < SIZE; i++) rows[i] = "ab"[test_random(&seed) % 2];
    for (int piece = 0; piece < 3; piece++) {
        *end++ = '%';
        for (int i = 0, size = 17 + (int)(test_random(&seed) % 80); i < size; i++)
            *end++ = (char)(i % 3 == 1 ? '_' : rows[100 * piece + i]);
    }
    *end++ = '%';
    char expected[64] = "";
    for (size_t row = ROWS; row-- > 0;) {
        char *text = memmove(rows + row * (SIZE + 1), rows, SIZE);
        text[test_random(&seed) % 300] = 'c';
    }
    for (size_t row = 0, size = 0; row < ROWS; row++) {
        char *text = rows + row * (SIZE + 1);
        text[SIZE] = 0;
        size += (size_t)snprintf(expected + size, 8, "%s%s", row ? ";" : "", is_like(text, pattern) ? "true" : "false");
        if (row) text[-1] = ';';
    }
    *end = '\'';
    trial_table("s text", rows);
    assert_values(condition, expected);
}
END_TEST

START_TEST(a_lone_surrogate_is_replaced_with_a_warning) {
    trial_table("j json", "[\"\\ud83d\\ude01\",\"\\ud83d\"]");
    assert_values("j ->> 0", "\U0001F601");
    ck_assert_str_eq(f->warnings, "");
    assert_values("j ->> 1", "\uFFFD");
    ck_assert_ptr_nonnull(strstr(f->warnings, "surrogate"));
}
END_TEST

/* SplitMix64's published first output for the seed 0, and for the seed 1234567, without their lowest bit. */
START_TEST(hash_is_the_same_in_every_build) {
    assert_values("hash(0)", "8147104208329303767");
    assert_values("hash(1234567)", "3228913858555182658");
}
END_TEST

static void *allocate_counted(void *allowance, size_t size) { return (*(int *)allowance)-- == 0 ? NULL : malloc(size); }

static void release_counted(void *allowance, void *block, size_t size) {
    (void)allowance, (void)size;
    free(block);
}

static dt_status run_with(dt_memory *memory, const char *text) {
    dt_arena arena = {.memory = memory}, syntax = arena;
    dt_parsing own = {&syntax, .texts = &arena};
    dt_binding binding = {&arena, &syntax, .scope = &scope};
    dt_context context = {.memory = memory, .error = &f->error, .batch_bytes = DT_MIB};
    dt_option argument = {.kind = DT_OPTION_TEXT, .text = dt_slice_of(text)};
    dt_item item;
    const dt_expr *expr;
    dt_vector *result = NULL;
    dt_status status = dt_item_parse(&own, &argument, DT_ITEM_PLAIN, &scope, NULL, &item, &f->error);
    if (status == DT_OK) status = dt_expr_bind(&binding, item.syntax, &expr, &f->error);
    if (status == DT_OK) status = dt_expr_evaluate(expr, &context, schema, batch, &(dt_fuel){0}, NULL, NULL, &result);
    dt_vector_release(result);
    dt_arena_clear(&arena);
    dt_arena_clear(&syntax);
    return status;
}

START_TEST(any_refused_allocation_is_a_clean_failure) {
    trial_table("s text", "a text that is rather long;NULL;{\"\\u0061\": 1}");
    const char *text =
        "case when s like '%long' or s in ('x', 'y') then upper(s) || 0.5 * 3 else coalesce(s ->> 'a', 'none') end";
    assert_values(text, "A TEXT THAT IS RATHER LONG1.5;none;1");
    int failures = 0;
    for (int refused = 1, allowance = -1; allowance < 0; refused++) {
        allowance = refused;
        dt_memory *memory =
            dt_memory_new(&(dt_allocator){&allowance, allocate_counted, release_counted}, 16 * DT_MIB, false);
        dt_status status = run_with(memory, text);
        ck_assert(status == DT_OK || status == DT_NO_MEMORY);
        failures += status != DT_OK;
        ck_assert_uint_eq(dt_memory_used(memory), 0);
        dt_memory_release(memory);
    }
    ck_assert_int_gt(failures, 20);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("evaluate");
    TCase *tests = trial_case(suite);
    tcase_add_test(tests, logic_has_three_values);
    tcase_add_test(tests, a_branch_does_not_fail_on_rows_that_do_not_reach_it);
    tcase_add_test(tests, selections_dictionaries_and_constants_are_rows_like_any_other);
    tcase_add_test(tests, integers_and_floats_compare_exactly);
    tcase_add_test(tests, arithmetic_on_decimal_literals_is_exact);
    tcase_add_test(tests, a_parameter_is_a_value_and_never_text_to_parse);
    tcase_add_test(tests, a_long_list_costs_little_memory);
    tcase_add_test(tests, a_column_with_no_values_fits_anywhere);
    tcase_add_test(tests, the_planner_learns_what_is_constant_and_what_may_move);
    tcase_add_test(tests, a_join_condition_knows_both_sides);
    tcase_add_test(tests, a_result_may_take_an_eighth_of_the_memory_and_no_more);
    tcase_add_test(tests, repetitive_text_does_not_slow_a_search);
    tcase_add_test(tests, a_lone_surrogate_is_replaced_with_a_warning);
    tcase_add_loop_test(tests, long_pieces_of_a_pattern_match_row_after_row, 0, 20);
    tcase_add_test(tests, hash_is_the_same_in_every_build);
    tcase_add_test(tests, any_refused_allocation_is_a_clean_failure);
    return suite;
}
