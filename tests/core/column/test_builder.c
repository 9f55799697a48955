/* A host's values reach a batch unchanged, or are refused with their row. */
#include "base/string.h"
#include "column/builder.h"
#include "support/fixture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static fixture *f;
static dt_builder *builder;

static void set_up(void) { f = fixture_new(8 * DT_MIB); }

static void tear_down(void) {
    dt_builder_free(builder);
    builder = NULL;
    fixture_free(f);
}

static dt_status create(const char *schema, uint32_t max_rows, size_t max_bytes) {
    return dt_builder_create(f->context.memory, dt_slice_of(schema), max_rows, max_bytes, &builder, &f->error);
}

/* The first letter of `value` is its type: integer, float, bool, date, text, raw bytes, json, spelled decimal or
 * NULL. A bracket begins or ends a nested value. */
static dt_status set(const char *name, const char *value) {
    uint32_t column;
    dt_status status = dt_builder_column(builder, name, SIZE_MAX, &column, &f->error);
    if (status != DT_OK) return status;
    int64_t integer = strtoll(value + 1, NULL, 10);
    switch (value[0]) {
    case 'i': return dt_builder_set_int64(builder, column, DT_INT64, integer, &f->error);
    case 'b': return dt_builder_set_int64(builder, column, DT_BOOL, integer, &f->error);
    case 'd': return dt_builder_set_int64(builder, column, DT_DATE, integer, &f->error);
    case 'f': return dt_builder_set_float64(builder, column, strtod(value + 1, NULL), &f->error);
    case 'r': return dt_builder_set_text(builder, column, DT_BYTES, value + 1, SIZE_MAX, &f->error);
    case 's': return dt_builder_set_text(builder, column, DT_DECIMAL64, value + 1, SIZE_MAX, &f->error);
    case 'n': return dt_builder_set_null(builder, column, &f->error);
    case '[': return dt_builder_begin_nested(builder, column, &f->error);
    case ']': return dt_builder_end_nested(builder, &f->error);
    case 'j': return dt_builder_set_text(builder, column, DT_JSON, value + 1, SIZE_MAX, &f->error);
    default: return dt_builder_set_text(builder, column, DT_TEXT, value + 1, SIZE_MAX, &f->error);
    }
}

static void end_row(void) { ck_assert_int_eq(dt_builder_end_row(builder, &f->error), DT_OK); }

static void add(const char *name, const char *value) {
    ck_assert_msg(set(name, value) == DT_OK, "%s", f->error.message);
    end_row();
}

/* Takes the batch, and compares it with text like "a int64: 1 NULL; b text: x y; ". */
static void assert_taken(const char *expected) {
    dt_batch *batch;
    ck_assert_int_eq(dt_builder_take(builder, &batch, &f->error), DT_OK);
    dt_string text = {.memory = f->context.memory};
    for (uint32_t column = 0; column < dt_batch_column_count(batch); column++) {
        dt_slice word;
        char scratch[64];
        word.data = dt_batch_column_name(batch, column, &word.size);
        dt_string_format(&text, "%.*s %s:", DT_SLICE_ARGS(word), dt_type_name(dt_batch_column_type(batch, column)));
        for (uint32_t row = 0; row < dt_batch_row_count(batch); row++) {
            word.data = dt_batch_spell(batch, column, row, scratch, &word.size);
            if (!word.data) word = dt_slice_of("NULL");
            dt_string_format(&text, " %.*s", DT_SLICE_ARGS(word));
        }
        dt_string_append_text(&text, "; ");
    }
    ck_assert_str_eq(dt_arena_copy(&f->arena, dt_string_slice(&text)).data, expected);
    dt_string_clear(&text);
    dt_batch_free(batch);
}

static void assert_mentions(const char *part) {
    ck_assert_msg(strstr(f->error.message, part), "no '%s' in: %s", part, f->error.message);
}

START_TEST(undeclared_columns_take_the_type_of_their_values) {
    create("", 100, DT_MIB);
    add("a", "i1");
    add("b", "ta text that is not short");
    add("a", "f2.5");
    add("a", "i3");
    assert_taken("a float64: 1.0 NULL 2.5 3.0; b text: NULL a text that is not short NULL NULL; ");
    add("a", "i4");
    assert_taken("a float64: 4.0; b text: NULL; ");
    assert_taken("a float64:; b text:; ");
}
END_TEST

static const struct {
    const char *schema, *value, *taken;
} conversions[] = {
    {"x int64", "f3", "x int64: 3; "},
    {"x float64", "i9007199254740992", "x float64: 9007199254740992.0; "},
    {"x date", "t2024-02-29", "x date: 2024-02-29; "},
    {"x timestamp", "t2024-02-29T01:00:00+01:00", "x timestamp: 2024-02-29 00:00:00; "},
    {"x timestamp", "d1", "x timestamp: 1970-01-02 00:00:00; "},
    {"x text", "f0.1", "x text: 0.1; "},
    {"x bytes", "t\xff", "x bytes: \xff; "},
    {"x json", "ta\"b", "x json: \"a\\\"b\"; "},
    {"x json", "b1", "x json: true; "},
    {"x decimal(4,2)", "f0.30000000000000004", "x decimal: 0.30; "},
    {"x decimal(4,2)", "f5.551115123125783e-17", "x decimal: 0.00; "},
    {"x decimal(38,2)", "t-123456789012345678901234567890123456.7",
     "x decimal: -123456789012345678901234567890123456.70; "},
    {"x int64", "s12.00", "x int64: 12; "},
    {"x time", "t08:00", "x time: 08:00:00; "},
    {"x interval", "t14 months 36h", "x interval: 1 year 2 months 1 day 12:00:00; "},
    {"x timestamp_ns", "d1", "x timestamp_ns: 1970-01-02 00:00:00; "},
    {"x list(date)", "j[\"2024-02-29\", null]", "x list: [\"2024-02-29\",null]; "},
    {" \"a \"\"b\"\", c\"  INT64 , *", "j[1]", "a \"b\", c int64: NULL; x json: [1]; "},
};

START_TEST(declared_columns_accept_what_converts_exactly) {
    ck_assert_int_eq(create(conversions[_i].schema, 100, DT_MIB), DT_OK);
    add("x", conversions[_i].value);
    assert_taken(conversions[_i].taken);
}
END_TEST

static const struct {
    const char *schema, *earlier, *value;
} refusals[] = {
    {"x int64", "i1", "f1.5"},
    {"x int64", "i1", "f9223372036854775808"},
    {"x int64", "i1", "fnan"},
    {"x int64", "i1", "t12"},
    {"x bool", "b1", "i1"},
    {"x float64", "f1", "i9007199254740993"},
    {"x date", "d0", "t2023-02-29"},
    {"x timestamp", "d0", "t2024-01-01 00:00:00.0000001"},
    {"x text", "ta", "t\xff"},
    {"x decimal(4,2)", "i1", "f15.125"},
    {"x decimal(4,2)", "i1", "f12.500001"},
    {"x decimal(4,2)", "i1", "i100"},
    {"x decimal(4,2)", "i1", "fnan"},
    {"x float64", "i1", "s0.12345678901234567891"},
    {"x time", "t08:00", "t08:00:00.0000001"},
    {"x list(int64)", "j[]", "j[1.5]"},
    {"", "f1e-60", "s0.12345678901234567891"},
    {"", "i1", "ta"},
    {"", "ta", "i1"},
    {"", "i9007199254740993", "f0.5"},
    {"", "f0.5", "i9223372036854775807"},
};

START_TEST(a_value_that_would_change_is_refused) {
    create(refusals[_i].schema, 100, DT_MIB);
    add("x", refusals[_i].earlier);
    ck_assert_int_eq(set("x", refusals[_i].value), DT_BAD_DATA);
    assert_mentions("column \"x\"");
    assert_mentions("schema");
    add("x", refusals[_i].earlier);
    ck_assert_uint_eq(dt_builder_row_count(builder), 2);
}
END_TEST

START_TEST(a_refused_row_leaves_neither_values_nor_types_behind) {
    create("", 100, DT_MIB);
    add("a", "i1");
    ck_assert_int_eq(set("a", "f0.5"), DT_OK);
    ck_assert_int_eq(set("b", "ttext"), DT_OK);
    ck_assert_int_eq(set("c", "j{"), DT_BAD_DATA);
    add("b", "i2");
    assert_taken("a int64: 1 NULL; b int64: NULL 2; c null: NULL NULL; ");
}
END_TEST

START_TEST(an_unknown_key_suggests_the_nearest_declared_one) {
    create("word text", 100, DT_MIB);
    ck_assert_int_eq(set("wrod", "ta"), DT_BAD_DATA);
    assert_mentions("\"wrod\" is not in the schema");
    assert_mentions("\"word\"");
}
END_TEST

static const char *const bad_schemas[] = {"a",        "a int64,", "a int64 b text", "a number?",
                                          ", a text", "\"a text", "a text, a text", "\""};

START_TEST(a_wrong_schema_is_an_error_that_quotes_it) {
    ck_assert_int_eq(create(bad_schemas[_i], 100, DT_MIB), DT_BAD_OPTION);
    assert_mentions(dt_quote(dt_slice_of(bad_schemas[_i])).text);
}
END_TEST

START_TEST(a_batch_fills_by_rows_or_by_bytes) {
    create("", 2000, _i ? 4000 : DT_MIB);
    char value[32];
    uint32_t count = 0;
    dt_status status = DT_OK;
    for (; status == DT_OK; count++) {
        snprintf(value, sizeof value, "t%024u", count);
        if (count % 3) ck_assert_int_eq(set("x", value), DT_OK);
        status = dt_builder_end_row(builder, &f->error);
    }
    ck_assert_int_eq(status, DT_DONE);
    ck_assert(_i ? count > 100 && count < 150 : count == 2000);
    ck_assert_int_eq(set("x", "tmore"), DT_MISUSE);
    dt_batch *batch;
    dt_builder_take(builder, &batch, &f->error);
    ck_assert_uint_eq(batch->row_count, count);
    for (uint32_t row = 0; row < count; row++) {
        snprintf(value, sizeof value, "%024u", row);
        ck_assert(dt_vector_has_value(batch->columns[0], row) == (row % 3 != 0));
        ck_assert(dt_slice_is(dt_text_slice(&batch->columns[0]->texts[row]), row % 3 ? value : ""));
    }
    dt_batch_free(batch);
}
END_TEST

START_TEST(decimals_widen_an_undeclared_column_and_keep_every_digit) {
    create("", 100, DT_MIB);
    add("a", "i999999999999999999");
    add("a", "s1.5");
    add("a", "s-0.125");
    add("a", "f0.25");
    ck_assert_int_eq(set("a", "s0.00001"), DT_OK);
    dt_builder_drop_row(builder);
    assert_taken("a decimal: 999999999999999999.000 1.500 -0.125 0.250; ");
}
END_TEST

/* Sets each of the values, which have a space between them. */
static dt_status set_all(const char *name, const char *values) {
    dt_status status = DT_OK;
    char value[64];
    for (int size; status == DT_OK && sscanf(values, "%63s%n", value, &size) == 1; values += size)
        status = set(name, value);
    return status;
}

#define ITEM "x struct(id int64, sizes list(decimal(20,1)), stock map(date, bytes))"

START_TEST(a_nested_value_takes_its_fields_in_any_order) {
    create(ITEM, 100, DT_MIB);
    ck_assert_int_eq(set_all("x", "[ tstock [ d1 t\xff d0 n ] tsizes [ f1.5 n t1234567890123456789 ] tid i-7 ]"),
                     DT_OK);
    end_row();
    ck_assert_int_eq(set_all("x", "[ tsizes [ ] ]"), DT_OK);
    end_row();
    assert_taken(
        "x struct: {\"id\":-7,\"sizes\":[1.5,null,1234567890123456789.0],\"stock\":{\"1970-01-02\":\"\\\\xFF\","
        "\"1970-01-01\":null}} {\"id\":null,\"sizes\":[],\"stock\":null}; ");
}
END_TEST

static const struct {
    const char *values, *message;
    dt_status status;
} nested_refusals[] = {{"[ tsku", "has no field \"sku\"", DT_BAD_DATA},
                       {"[ tsizes [ f1.25", "\"1.25\" as decimal(20,1)", DT_BAD_DATA},
                       {"[ tstock [ n", "a key cannot be NULL", DT_BAD_DATA},
                       {"[ tstock [ d0 ta t1970-01-01 tb ]", "twice", DT_BAD_DATA},
                       {"[ tid ]", "has no value", DT_MISUSE},
                       {"[ tid [", "expects no list", DT_MISUSE},
                       {"[ tid i1 ] ]", "has begun", DT_MISUSE}};

START_TEST(a_wrong_element_drops_its_row_and_leaves_the_builder_usable) {
    create(ITEM, 100, DT_MIB);
    ck_assert_int_eq(set_all("x", nested_refusals[_i].values), nested_refusals[_i].status);
    assert_mentions(nested_refusals[_i].message);
    ck_assert_int_eq(set_all("x", "[ tid i1 ]"), DT_OK);
    end_row();
    assert_taken("x struct: {\"id\":1,\"sizes\":null,\"stock\":null}; ");
}
END_TEST

START_TEST(a_list_stops_growing_at_an_eighth_of_the_memory) {
    create("x list(int64)", 100, DT_MIB);
    dt_status status = set("x", "[");
    while (status == DT_OK) status = dt_builder_set_int64(builder, 0, DT_INT64, INT64_MAX, &f->error);
    ck_assert_int_eq(status, DT_NO_MEMORY);
    assert_mentions("an eighth of the memory");
}
END_TEST

START_TEST(a_decimal_column_is_also_given_as_its_nearest_floats) {
    create("x decimal(38,2)", 100, DT_MIB);
    add("x", "t-12.50");
    add("x", "t184467440737095516.17");
    dt_batch *batch;
    ck_assert_int_eq(dt_builder_take(builder, &batch, NULL), DT_OK);
    const double *floats = dt_batch_float64s(batch, 0);
    ck_assert(floats[0] == -12.5 && floats[1] == 184467440737095516.17 && dt_batch_float64s(batch, 0) == floats);
    dt_batch_free(batch);
}
END_TEST

START_TEST(a_datum_has_the_digits_of_a_decimal_and_the_parts_of_an_interval) {
    create("x struct(wide decimal(38,2), span interval, none text)", 100, DT_MIB);
    ck_assert_int_eq(set_all("x", "[ twide t-184467440737095516.17 tspan t14mon1s ]"), DT_OK); /* -(2^64 + 1) cents */
    end_row();
    dt_batch *batch;
    ck_assert_int_eq(dt_builder_take(builder, &batch, NULL), DT_OK);
    dt_datum whole, field;
    dt_batch_datum(batch, 0, 0, &whole);
    ck_assert(whole.type == DT_STRUCT && dt_datum_next(&whole, &field));
    ck_assert(field.type == DT_DECIMAL128 && field.scale == 2 && field.high == -2 && field.integer == -1);
    ck_assert(isnan(field.real) && dt_slice_is((dt_slice){field.name, field.name_size}, "wide"));
    ck_assert(dt_datum_next(&whole, &field) && field.high == 14 && field.integer == 1000000);
    ck_assert(!dt_datum_next(&field, &whole));
    ck_assert(dt_datum_next(&whole, &field) && field.type == DT_NULL && !dt_datum_next(&whole, &field));
    dt_batch_datum(batch, 0, 1, &whole);
    ck_assert_int_eq(whole.type, DT_NULL);
    dt_batch_free(batch);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("builder");
    TCase *tests = tcase_create("builder");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, undeclared_columns_take_the_type_of_their_values);
    tcase_add_loop_test(tests, declared_columns_accept_what_converts_exactly, 0, DT_COUNT_OF(conversions));
    tcase_add_loop_test(tests, a_value_that_would_change_is_refused, 0, DT_COUNT_OF(refusals));
    tcase_add_test(tests, a_refused_row_leaves_neither_values_nor_types_behind);
    tcase_add_test(tests, an_unknown_key_suggests_the_nearest_declared_one);
    tcase_add_loop_test(tests, a_wrong_schema_is_an_error_that_quotes_it, 0, DT_COUNT_OF(bad_schemas));
    tcase_add_loop_test(tests, a_batch_fills_by_rows_or_by_bytes, 0, 2);
    tcase_add_test(tests, decimals_widen_an_undeclared_column_and_keep_every_digit);
    tcase_add_test(tests, a_nested_value_takes_its_fields_in_any_order);
    tcase_add_loop_test(tests, a_wrong_element_drops_its_row_and_leaves_the_builder_usable, 0,
                        DT_COUNT_OF(nested_refusals));
    tcase_add_test(tests, a_list_stops_growing_at_an_eighth_of_the_memory);
    tcase_add_test(tests, a_decimal_column_is_also_given_as_its_nearest_floats);
    tcase_add_test(tests, a_datum_has_the_digits_of_a_decimal_and_the_parts_of_an_interval);
    suite_add_tcase(suite, tests);
    return suite;
}
