/* The table of types: every row is complete, and agrees with the code that reads it. */
#include "column/arrow/type.h"
#include "support/main.h"
#include "types/type.h"

static dt_type type_named(const char *name) {
    dt_type type;
    return dt_type_parse(dt_slice_of(name), &type, NULL) == DT_OK ? type : DT_NULL;
}

START_TEST(each_name_and_alias_means_one_type) {
    for (dt_type type = DT_BOOL; dt_is_column_type(type); type++) {
        const dt_type_descriptor *descriptor = dt_type_describe(type);
        ck_assert_int_eq(type_named(dt_type_name(type)), type);
        for (size_t i = 0; i < DT_COUNT_OF(descriptor->aliases) && descriptor->aliases[i]; i++) {
            ck_assert_int_eq(type_named(descriptor->aliases[i]), type);
        }
    }
    ck_assert_int_eq(type_named("BigInt"), DT_INT64);
    dt_error error;
    ck_assert_int_eq(dt_type_parse(dt_slice_of("null"), &(dt_type){0}, &error), DT_BAD_OPTION);
    ck_assert_ptr_nonnull(strstr(error.message, "the types are bool, int64, float64, text, "));
}
END_TEST

START_TEST(a_word_parses_back_from_its_text) {
    for (dt_type type = DT_BOOL; dt_is_column_type(type); type++) {
        const dt_type_descriptor *descriptor = dt_type_describe(type);
        for (int64_t word = 0, back; dt_type_layout(type) == DT_LAYOUT_WORD && word <= 1; word++) {
            char text[64];
            ck_assert(descriptor->parse((dt_slice){text, descriptor->format(word, text)}, &back));
            ck_assert_int_eq(back, word);
        }
    }
}
END_TEST

START_TEST(each_type_has_a_spark_hash_and_an_arrow_format_that_imports) {
    for (dt_type type = DT_BOOL; dt_is_column_type(type); type++) {
        const dt_type_descriptor *descriptor = dt_type_describe(type);
        ck_assert_int_ne(descriptor->spark_hash, DT_SPARK_NULL);
        ck_assert((descriptor->spark_hash == DT_SPARK_BYTES) == dt_type_is_text(type));
        dt_arrow_type imported;
        ck_assert_int_eq(dt_arrow_type_parse(descriptor->arrow.format, NULL, &imported, NULL), DT_OK);
        ck_assert_int_eq(imported.type, type == DT_JSON ? DT_TEXT : type); /* Only metadata tells json from text. */
        ck_assert_uint_eq(imported.width, descriptor->arrow.bits / 8);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("type");
    TCase *tests = tcase_create("type");
    tcase_add_test(tests, each_name_and_alias_means_one_type);
    tcase_add_test(tests, a_word_parses_back_from_its_text);
    tcase_add_test(tests, each_type_has_a_spark_hash_and_an_arrow_format_that_imports);
    suite_add_tcase(suite, tests);
    return suite;
}
