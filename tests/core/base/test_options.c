/* Options by key, and the wording of errors. */
#include "base/options.h"
#include "support/main.h"

static const dt_option_rule rules[] = {{"memory", DT_OPTION_SIZE, 8 << 20, INT64_MAX, NULL},
                                       {"partitions", DT_OPTION_INT, 1, 100, NULL},
                                       {"combine", DT_OPTION_BOOL, 0, 0, NULL},
                                       {"mode", DT_OPTION_CHOICE, 0, 0, "auto|staged|pipelined"},
                                       {0}};
static const dt_option_rule *const tables[] = {rules, NULL};

static dt_options *one_option(const char *key, const char *text) {
    dt_options *options = dt_options_new(NULL);
    dt_options_add_text(options, key, SIZE_MAX, text, SIZE_MAX);
    return options;
}

static const struct {
    const char *text;
    int64_t bytes;
} sizes[] = {{"64MB", 67108864}, {"1.5 GiB", 1610612736}, {"9000k", 9216000}, {"9000000", 9000000}, {"1tb", 1LL << 40}};

START_TEST(sizes_have_binary_units) {
    dt_options *options = one_option("memory", sizes[_i].text);
    ck_assert_int_eq(dt_options_check(options, tables, "engine", NULL), DT_OK);
    ck_assert_int_eq(dt_options_int(options, "memory", 0), sizes[_i].bytes);
    dt_options_free(options);
}
END_TEST

static const struct {
    const char *key, *text, *message;
} mistakes[] = {
    {"memroy", "1GB", "job: unknown option \"memroy\"; did you mean \"memory\"?"},
    {"x\033", "1", "job: unknown option \"x\\x1b\"; the options are memory, partitions, combine, mode"},
    {"memory", "1MB", "job: `memory` must be a size such as \"64MB\", of at least 8MB, not \"1MB\""},
    {"memory", "64 parsecs", "job: `memory` must be a size such as \"64MB\", of at least 8MB, not \"64 parsecs\""},
    {"partitions", "2.5", "job: `partitions` must be a whole number from 1 to 100, not \"2.5\""},
    {"combine", "maybe", "job: `combine` must be true or false, not \"maybe\""},
    {"mode", "fast", "job: `mode` must be \"auto\", \"staged\" or \"pipelined\", not \"fast\""},
};

START_TEST(a_mistake_names_the_key_and_what_is_expected) {
    dt_options *options = one_option(mistakes[_i].key, mistakes[_i].text);
    dt_error error;
    ck_assert_int_eq(dt_options_check(options, tables, "job", &error), DT_BAD_OPTION);
    ck_assert_str_eq(error.message, mistakes[_i].message);
    dt_options_free(options);
}
END_TEST

START_TEST(merging_overrides_the_keys_that_it_has_and_keeps_the_rest) {
    dt_options *defaults = one_option("mode", "staged");
    dt_options_add_bool(defaults, "combine", SIZE_MAX, 1);
    dt_options *newer = one_option("combine", "off");
    dt_options_add_int64(dt_options_add_group(newer, "tags", SIZE_MAX), "year", SIZE_MAX, 2026);
    ck_assert(dt_options_merge(defaults, newer));
    dt_options_free(newer);
    ck_assert_uint_eq(dt_options_count(defaults, NULL), 3);
    ck_assert(!dt_options_bool(defaults, "combine", true));
    ck_assert_int_eq(dt_options_choice(defaults, "mode", "auto|staged", 0), 1);
    ck_assert_int_eq(dt_options_int(dt_options_last(defaults, "tags")->group, "year", 0), 2026);
    dt_options_free(defaults);
}
END_TEST

START_TEST(a_long_message_is_cut_between_characters) {
    dt_error error;
    dt_fail(&error, DT_BAD_DATA, "x");
    for (int i = 0; i < 600; i++) dt_error_append(&error, "\xc3\xa9");
    size_t size = strlen(error.message);
    ck_assert_uint_lt(size, sizeof error.message);
    ck_assert_ptr_null(strstr(error.message, "\xc3."));
    ck_assert_str_eq(error.message + size - 3, "...");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("options");
    TCase *tests = tcase_create("options");
    tcase_add_loop_test(tests, sizes_have_binary_units, 0, DT_COUNT_OF(sizes));
    tcase_add_loop_test(tests, a_mistake_names_the_key_and_what_is_expected, 0, DT_COUNT_OF(mistakes));
    tcase_add_test(tests, merging_overrides_the_keys_that_it_has_and_keeps_the_rest);
    tcase_add_test(tests, a_long_message_is_cut_between_characters);
    suite_add_tcase(suite, tests);
    return suite;
}
