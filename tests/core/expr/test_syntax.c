/* The grammar, a verb's items, messages that point at their place, and the limits. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>

#include "trial.h"

static dt_item item_of(const char *text, dt_item_kind kind) {
    dt_item item;
    ck_assert_msg(trial_parse(text, kind, &item) == DT_OK, "%s", f->error.message);
    return item;
}

static bool same_tree(const dt_syntax *a, const dt_syntax *b) {
    bool is_same = a->kind == b->kind && dt_slice_equals(a->name, b->name) && a->type == b->type &&
                   a->distinct == b->distinct && a->argument_count == b->argument_count;
    for (uint32_t i = 0; is_same && i < a->argument_count; i++) is_same = same_tree(a->arguments[i], b->arguments[i]);
    return is_same;
}

static bool same_syntax(const char *a, const char *b) {
    return same_tree(item_of(a, DT_ITEM_PLAIN).syntax, item_of(b, DT_ITEM_PLAIN).syntax);
}

START_TEST(operators_group_as_in_sql) {
    static const char *const pairs[][2] = {
        {"a + b * c - d", "(a + (b * c)) - d"},
        {"a or b and not c = d", "a or (b and (not (c = d)))"},
        {"a between b and c and d", "(a between b and c) and d"},
        {"a || b + c like d", "(a || (b + c)) like d"},
        {"a not in (b) is not null", "not ((not (a in (b))) is null)"},
        {"-a ^ b ** c", "pow(pow(-a, b), c)"},
        {"j -> 'a' ->> 0 = b", "json_extract_string(json_extract(j, 'a'), 0) == b"},
        {"-a::int", "-(CAST(a AS BIGINT))"},
        {"a /* first */ != 1_000 -- last", "a<>1000"},
    };
    for (size_t i = 0; i < DT_COUNT_OF(pairs); i++)
        ck_assert_msg(same_syntax(pairs[i][0], pairs[i][1]), "%s", pairs[i][0]);
    ck_assert(!same_syntax("a - b - c", "a - (b - c)"));
    ck_assert(!same_syntax("sum(a)", "sum(distinct a)"));
    ck_assert(!same_syntax("a::int", "a::text"));
}
END_TEST

START_TEST(calls_take_distinct_filter_and_a_window) {
    const dt_syntax *call =
        item_of("COUNT(distinct a) filter (where b > 1) over (partition by c, d order by e desc nulls first "
                "rows between 2 preceding and unbounded following)",
                DT_ITEM_PLAIN)
            .syntax;
    ck_assert(dt_slice_is(call->name, "count") && call->distinct && dt_slice_is(call->filter->span, "b > 1"));
    const dt_syntax_window *window = call->window;
    ck_assert(window->partition_count == 2 && window->order_count == 1 && window->by_rows);
    ck_assert(window->order[0].descending && window->order[0].nulls_first);
    ck_assert(window->first == -2 && window->last == DT_UNBOUNDED_FOLLOWING);
    call = item_of("count(*) over ()", DT_ITEM_PLAIN).syntax;
    ck_assert_int_eq(call->arguments[0]->kind, DT_SYNTAX_STAR);
    ck_assert(call->window->first == DT_UNBOUNDED_PRECEDING && call->window->last == 0 && !call->window->by_rows);
    assert_failure("sum(a) over (rows between 1 following and current row)", "ends before it starts");
}
END_TEST

START_TEST(a_column_name_means_that_column_whatever_it_looks_like) {
    dt_schema columns = {0};
    static const char *const names[] = {"unit price", "a-b", "paid?", "2024", "x desc", "x", "end", "sepal.length"};
    for (uint32_t i = 0; i < DT_COUNT_OF(names); i++)
        dt_schema_add(&columns, &f->arena, (dt_field){dt_slice_of(names[i]), DT_INT64, .id = i});
    schema = &columns;
    dt_scope_clear(&scope);
    scope = fixture_scope(f, schema);
    for (uint32_t i = 0; i < DT_COUNT_OF(names); i++) {
        dt_item item = item_of(names[i], DT_ITEM_ORDERED);
        ck_assert(item.syntax->kind == DT_SYNTAX_COLUMN && dt_slice_is(item.name, names[i]) && !item.descending);
    }
    dt_item item = item_of("unit price DESC nulls first", DT_ITEM_ORDERED);
    ck_assert(dt_slice_is(item.syntax->name, "unit price") && item.descending && item.nulls_first);
    item = item_of("a-b as \"the \"\"gap\"\"\"", DT_ITEM_NAMED);
    ck_assert(dt_slice_is(item.syntax->name, "a-b") && item.has_alias && dt_slice_is(item.name, "the \"gap\""));
    ck_assert(dt_slice_is(item_of("  (x + 1) * 2 ", DT_ITEM_NAMED).name, "(x + 1) * 2"));
    ck_assert_int_eq(item_of("*", DT_ITEM_NAMED).syntax->kind, DT_SYNTAX_STAR);
    ck_assert_str_eq(explanation_of("end - sepal.length + X"), "(end - \"sepal.length\") + x");
    assert_failure("2 * unit price", "write the column as \"unit price\"");
}
END_TEST

START_TEST(a_failure_points_at_its_place) {
    trial_table("fare float64, city text", "");
    assert_values("city = 'é' and faer > 1", "unknown column \"faer\"; did you mean \"fare\"?\n"
                                             "  city = 'é' and faer > 1\n"
                                             "                 ^^^^");
    assert_values("fare >\n  (1 +", "expected a value or a column, but the expression ends\n"
                                    "    (1 +\n"
                                    "        ^");
    static const char *const cases[][2] = {
        {"", "the expression ends"},
        {"city = 'x", "quote is never closed"},
        {"fare > 1 && fare < 2", "write and"},
        {"1 < fare < 2", "do not chain"},
        {"city = \"Oslo\"", "single quotes"},
        {"lenght(city)", "did you mean \"length\""},
        {"sum(fare) > 1", "sum is an aggregate: use it in agg"},
        {"count(*)", "count is an aggregate"},
        {"rank()", "add over"},
        {"abs(distinct fare)", "not an aggregate"},
        {"city + 1", "\"+\" cannot take (text, int64)"},
        {"substr(city)", "it takes (text, int64), (text, int64, int64)"},
        {"nullif(city)", "takes 2 arguments, not 1"},
        {"city > 1", "cannot compare text with int64"},
        {"coalesce(fare, city)", "cannot mix float64 with text"},
        {"fare and true", "must be a bool, but \"fare\" is float64"},
        {"cast(fare as money)", "unknown type \"money\""},
        {"cast(fare as date)", "cannot cast float64 to date"},
        {"date '2026-02-30'", "cannot read \"2026-02-30\" as date"},
        {"interval '1 fortnight'", "as an interval"},
        {"date_trunc('moon', date '2026-01-01')", "the unit must be one of"},
        {"strptime(city, '%Q')", "unknown specifier, \"%Q\""},
        {"city -> '$.a[*]'", "not a json path"},
        {"left.fare", "`where` of a join"},
        {"'\xff'", "not UTF-8"},
    };
    for (size_t i = 0; i < DT_COUNT_OF(cases); i++) assert_failure(cases[i][0], cases[i][1]);
}
END_TEST

START_TEST(every_cut_of_an_expression_binds_or_fails_cleanly) {
    const char *whole =
        "case when one not in (1, -2.5e1) or 'é''' not like 'a%' escape '!' then try_cast(\"one\" as "
        "decimal(4, 1)) else extract(year from date '2026-01-31' + interval (one) day) end + '[1]'->>0::int "
        "is not distinct from sum(one) filter (where true) over (partition by one order by one rows 1 preceding)";
    for (size_t size = 0; size <= strlen(whole); size++) {
        f->error.code = DT_OK;
        const dt_expr *expr = trial_bind(dt_arena_copy(&f->arena, (dt_slice){whole, size}).data);
        ck_assert_int_eq(f->error.code, expr ? DT_OK : DT_BAD_EXPRESSION);
    }
}
END_TEST

static const char *repeated(const char *before, const char *middle, const char *after, int times) {
    dt_string text = {.memory = f->context.memory};
    for (int i = 0; i < times; i++) dt_string_append_text(&text, before);
    dt_string_append_text(&text, middle);
    for (int i = 0; i < times; i++) dt_string_append_text(&text, after);
    return trial_keep(&text);
}

static void *try_the_limits(void *unused) {
    const int depth = DT_MAX_EXPRESSION_DEPTH, nesting = DT_MAX_EXPRESSION_NESTING;
    assert_values(repeated("", "one", " + one", depth), "1025");
    ck_assert_ptr_nonnull(strstr(explanation_of(repeated("", "one", " + one", depth)), "...")); /* It is cut short. */
    ck_assert(same_syntax(repeated("", "one", "+one", depth), repeated("", "one", " + one", depth)));
    assert_values(repeated("one = 0 or ", "one = 1", "", 5000), "true");
    assert_values(repeated("abs(", "one", ")", nesting), "1");
    assert_values(repeated("case when one = 0 then 0 else ", "one", " end", nesting - 1), "1");
    assert_values(repeated("", "(one = 1)", " in (true)", depth - 1), "true");
    assert_failure(repeated("lag(1) over (order by ", "one", ")", nesting), "a window cannot stand here");

    assert_failure(repeated("", "one", " + one", depth + 1), "more than 1024 operations deep");
    assert_failure(repeated("(", "one", ")", 100000), "more than 256 levels deep");
    assert_failure(repeated("not ", "true", "", 100000), "more than 256 levels deep");
    assert_failure(repeated("interval ", "1", "", 100000), "expected");
    assert_failure(repeated("nullif(", "one", ", 0)", 100), "too complex");
    return unused;
}

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define STACK_BYTES (8 * DT_MIB) /* Its frames are many times larger. */
#endif
#endif
#ifndef STACK_BYTES
#define STACK_BYTES (256 * DT_KIB)
#endif

START_TEST(expressions_up_to_the_limits_fit_a_small_stack_and_larger_ones_are_refused) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, STACK_BYTES), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, try_the_limits, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("syntax");
    TCase *tests = trial_case(suite);
    tcase_add_test(tests, operators_group_as_in_sql);
    tcase_add_test(tests, calls_take_distinct_filter_and_a_window);
    tcase_add_test(tests, a_column_name_means_that_column_whatever_it_looks_like);
    tcase_add_test(tests, a_failure_points_at_its_place);
    tcase_add_test(tests, every_cut_of_an_expression_binds_or_fails_cleanly);
    tcase_add_test(tests, expressions_up_to_the_limits_fit_a_small_stack_and_larger_ones_are_refused);
    return suite;
}
