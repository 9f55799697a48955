/* Types: the table's rows are complete, and names, decimals and nested values read back as they were written. */
#include "column/arrow/type.h"
#include "support/main.h"
#include "types/decimal.h"
#include "types/name.h"
#include "types/value.h"

#include <stdio.h>

static dt_memory *memory;
static dt_error error;

static void set_up(void) { memory = dt_memory_new(NULL, 8 * DT_MIB, false); }
static void tear_down(void) { dt_memory_release(memory); }

static dt_type type_named(const char *name) {
    dt_type type;
    return dt_type_parse(memory, dt_slice_of(name), &type, &error) == DT_OK ? type : DT_NULL;
}

START_TEST(each_name_and_alias_means_one_type) {
    for (int32_t id = DT_BOOL; dt_is_type_id(id); id++) {
        const dt_type_descriptor *descriptor = dt_type_describe(id);
        if (dt_type_has_parameters(id)) continue;
        ck_assert_uint_eq(type_named(dt_type_name(id)), id);
        for (size_t i = 0; i < DT_COUNT_OF(descriptor->aliases) && descriptor->aliases[i]; i++) {
            ck_assert_uint_eq(type_named(descriptor->aliases[i]), id);
        }
    }
    ck_assert_uint_eq(type_named("BigInt"), DT_INT64);
    ck_assert_uint_eq(type_named("null"), DT_NULL);
    ck_assert_ptr_nonnull(strstr(error.message, "the types are bool, int64, decimal, float64, text, "));
}
END_TEST

START_TEST(a_type_has_one_name_however_it_is_written) {
    static const char *const names[][2] = {
        {"NUMERIC( 12 , 2 )", "decimal(12,2)"},
        {"decimal(38)", "decimal(38,0)"},
        {"double precision", "float64"},
        {"varchar(20)[][]", "list(list(text))"},
        {"list(null)", "list(null)"},
        {"Map(string,decimal(20,20))", "map(text, decimal(20,20))"},
        {"struct(\"a\" int, \"b \"\"c\" date[], \"\" bool)", "struct(a int64, \"b \"\"c\" list(date), \"\" bool)"},
    };
    for (size_t i = 0; i < DT_COUNT_OF(names); i++) {
        ck_assert_str_eq(dt_spell_type(type_named(names[i][0])).text, names[i][1]);
        ck_assert_uint_eq(type_named(names[i][0]), type_named(names[i][1]));
    }
}
END_TEST

START_TEST(a_malformed_type_is_refused) {
    static const char *const cases[][2] = {
        {"decimal(39,0)", "1 to 38 digits"},
        {"decimal(2,3)", "1 to 38 digits"},
        {"list", "as list(int64)"},
        {"list(int, int)", "as list(int64)"},
        {"map(text)", "as map(text, int64)"},
        {"struct(a int, a text)", "two fields named \"a\""},
        {"struct(a)", "names with their types"},
        {"int64 x", "\"x\" follows the type int64"},
    };
    for (size_t i = 0; i < DT_COUNT_OF(cases); i++) {
        ck_assert_uint_eq(type_named(cases[i][0]), DT_NULL);
        ck_assert_msg(strstr(error.message, cases[i][1]), "%s: %s", cases[i][0], error.message);
    }
    char deep[5 * 1000 + 1] = {0};
    for (size_t at = 0; at + 1 < sizeof deep; at++) deep[at] = "list("[at % 5];
    ck_assert_uint_eq(type_named(deep), DT_NULL);
    ck_assert_ptr_nonnull(strstr(error.message, "nested 64 deep"));
}
END_TEST

START_TEST(a_word_parses_back_from_its_text) {
    for (int32_t id = DT_BOOL; dt_is_type_id(id); id++) {
        dt_type type = id == DT_DECIMAL64 ? dt_decimal_type(5, 2) : (dt_type)id;
        for (uint64_t word = 0; dt_type_layout(type) == DT_LAYOUT_WORD && word <= 1; word++) {
            char text[DT_SPELLING_MAX], room[DT_PACKED_MAX];
            dt_value value = {type, .word = word}, back = {.type = type};
            ck_assert(dt_type_describe(type)->parse(dt_value_spell(&value, text), &back, room));
            ck_assert_uint_eq(back.word, word);
        }
    }
}
END_TEST

START_TEST(the_bytes_of_long_decimals_order_as_the_numbers_do) {
    static const char *const rising[] = {"-99999999999999999999999999999999999999",
                                         "-39614081238685424723062423553",
                                         "-39614081238685424723062423552",
                                         "-18446744073709551616",
                                         "-1",
                                         "0",
                                         "18446744073709551615",
                                         "39614081238685424723062423551",
                                         "39614081238685424723062423552",
                                         "99999999999999999999999999999999999999"};
    char rooms[2][DT_PACKED_MAX] = {0}, text[DT_SPELLING_MAX];
    for (size_t i = 0; i < DT_COUNT_OF(rising); i++) {
        dt_value value = {.type = dt_decimal_type(38, 0)};
        ck_assert(dt_type_describe(value.type)->parse(dt_slice_of(rising[i]), &value, rooms[i % 2]));
        ck_assert(dt_slice_is(dt_value_spell(&value, text), rising[i]));
        if (i) ck_assert_int_gt(memcmp(rooms[i % 2], rooms[1 - i % 2], value.text.size), 0);
    }
}
END_TEST

START_TEST(a_nested_value_gives_back_its_elements) {
    dt_type type = type_named("struct(n list(int64), m map(date, text), d decimal(4,2))");
    static const int64_t numbers[] = {0, -1, 127, 128, -128, -129, INT64_MAX, INT64_MIN};
    char long_text[200];
    memset(long_text, 'x', sizeof long_text);
    dt_string bytes = {.memory = memory}, json = {.memory = memory};
    for (size_t i = 0; i < DT_COUNT_OF(numbers); i++)
        dt_element_append(&bytes, &(dt_value){DT_INT64, .integer = numbers[i]});
    dt_element_append(&bytes, &(dt_value){DT_INT64, .is_null = true});
    dt_element_enclose(&bytes, 0);
    size_t start = bytes.size;
    dt_element_append(&bytes, &(dt_value){DT_DATE, .integer = 1});
    dt_element_append(&bytes, &(dt_value){DT_TEXT, .text = dt_slice_of("a\"\n")});
    dt_element_append(&bytes, &(dt_value){DT_DATE, .integer = 2});
    dt_element_append(&bytes, &(dt_value){DT_TEXT, .text = {long_text, sizeof long_text}});
    dt_element_enclose(&bytes, start);
    dt_element_append(&bytes, &(dt_value){dt_decimal_type(4, 2), .integer = -5});

    char expected[400];
    snprintf(expected, sizeof expected,
             "{\"n\":[0,-1,127,128,-128,-129,9223372036854775807,-9223372036854775808,null],"
             "\"m\":{\"1970-01-02\":\"a\\\"\\n\",\"1970-01-03\":\"%.200s\"},\"d\":-0.05}",
             long_text);
    dt_value_append_json(&json, &(dt_value){type, .text = dt_string_slice(&bytes)});
    ck_assert_msg(dt_slice_is(dt_string_slice(&json), expected), "%.*s", DT_SLICE_ARGS(dt_string_slice(&json)));
    dt_string_clear(&bytes);
    dt_string_clear(&json);
}
END_TEST

START_TEST(each_type_has_a_spark_hash_and_an_arrow_format_that_imports) {
    for (int32_t id = DT_BOOL; dt_is_type_id(id); id++) {
        const dt_type_descriptor *descriptor = dt_type_describe(id);
        ck_assert_int_ne(descriptor->spark_hash, DT_SPARK_NULL);
        if (dt_type_has_parameters(id)) continue;
        ck_assert((descriptor->spark_hash == DT_SPARK_BYTES) == dt_type_is_text(id));
        dt_arrow_type imported;
        ck_assert_int_eq(dt_arrow_type_parse(descriptor->arrow.format, NULL, &imported, NULL), DT_OK);
        ck_assert_uint_eq(imported.type, id == DT_JSON ? DT_TEXT : id); /* Only metadata tells json from text. */
        ck_assert_uint_eq(imported.width, descriptor->arrow.bits / 8);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("type");
    TCase *tests = tcase_create("type");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, each_name_and_alias_means_one_type);
    tcase_add_test(tests, a_type_has_one_name_however_it_is_written);
    tcase_add_test(tests, a_malformed_type_is_refused);
    tcase_add_test(tests, a_word_parses_back_from_its_text);
    tcase_add_test(tests, the_bytes_of_long_decimals_order_as_the_numbers_do);
    tcase_add_test(tests, a_nested_value_gives_back_its_elements);
    tcase_add_test(tests, each_type_has_a_spark_hash_and_an_arrow_format_that_imports);
    suite_add_tcase(suite, tests);
    return suite;
}
