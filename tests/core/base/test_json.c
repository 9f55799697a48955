/* JSON scanning and escaping, against RFC 8259 and JSONTestSuite. */
#include "base/json.h"
#include "text_samples.h"

#include <glob.h>
#include <stdio.h>

/* The offset of the failure, or -1 for a valid document. */
static long failure_offset(const char *text, size_t size) {
    dt_json_scanner scanner = dt_json_scan(text, size);
    dt_json_value value;
    bool valid = dt_json_read_document(&scanner, &value);
    EXPECT(valid == !scanner.problem, "a failure has a reason, and only a failure");
    return valid ? -1 : scanner.at - text;
}

static bool is_spelled(dt_json_value value, dt_json_kind kind, const char *text) {
    return value.kind == kind && value.size == strlen(text) && memcmp(value.text, text, value.size) == 0;
}

START_TEST(the_test_suite_is_accepted_and_its_prefixes_fail_only_at_their_end) {
    glob_t files;
    if (glob("../shared/formats/json-test-suite/y_*.json", 0, NULL, &files) != 0) skip_test("../shared is absent");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char text[4096];
        FILE *file = fopen(files.gl_pathv[i], "rb");
        ck_assert_ptr_nonnull(file);
        size_t size = fread(text, 1, sizeof text, file);
        fclose(file);
        for (size_t cut = 0; cut <= size; cut++) {
            long offset = failure_offset(unterminated(text, cut), cut);
            EXPECT(offset == -1 || (cut < size && offset == (long)cut), "%s cut at %zu", files.gl_pathv[i], cut);
        }
    }
    globfree(&files);
}
END_TEST

START_TEST(invalid_texts_fail_at_the_offending_byte) {
    /* Each is split where the fault is. */
    const char *cases[][2] = {{"", ""},           {"[1,", "]"},
                              {"[", ",1]"},       {"[1 ", "2]"},
                              {"[1", "}"},        {"{\"a\":1", "]"},
                              {"{\"a\":1,", "}"}, {"{", "a:1}"},
                              {"{\"a\" ", "1}"},  {"{\"a\":", "}"},
                              {"0", "1"},         {"-0", "1"},
                              {"-", "a"},         {"1.", "e1"},
                              {"", ".5"},         {"", "+1"},
                              {"[1e+", "]"},      {"tru", "x"},
                              {"", "NaN"},        {"", "'a'"},
                              {"\"a", "\tb\""},   {"\"long enough for a word", "\n  to be loaded\""},
                              {"\"\\", "x\""},    {"\"\\u12", "g4\""},
                              {"\"abc", ""},      {"{} ", "{}"},
                              {"[[]]", "]"},      {"", "\f1"}};
    for (size_t i = 0; i < DT_COUNT_OF(cases); i++) {
        char text[64];
        snprintf(text, sizeof text, "%s%s", cases[i][0], cases[i][1]);
        ck_assert_msg(failure_offset(TEXT(text)) == (long)strlen(cases[i][0]), "%s", text);
    }
}
END_TEST

START_TEST(nesting_is_followed_to_its_limit) {
    for (int depth = DT_JSON_MAX_DEPTH; depth <= DT_JSON_MAX_DEPTH + 1; depth++) {
        char text[8 * DT_JSON_MAX_DEPTH], *at = text;
        for (int i = 0; i < depth; i++) at += sprintf(at, "%s", i % 3 ? "[" : "{\"\":");
        *at++ = '1';
        for (int i = depth; i-- > 0;) *at++ = i % 3 ? ']' : '}';
        ck_assert((failure_offset(text, (size_t)(at - text)) == -1) == (depth == DT_JSON_MAX_DEPTH));
    }
}
END_TEST

START_TEST(members_and_elements_come_in_order_with_their_kinds) {
    dt_json_scanner members = dt_json_scan(TEXT(" { \"a\\n\" : [1, -2e3,null,true ,false,\"x\",{}] , \"b\":[]}"));
    dt_json_value key, value;
    ck_assert(dt_json_enter_object(&members) && dt_json_next_member(&members, &key, &value));
    ck_assert(is_spelled(key, DT_JSON_STRING, "\"a\\n\"") && key.has_escapes);
    dt_json_scanner elements = dt_json_scan(value.text, value.size);
    const char *texts[] = {"1", "-2e3", "null", "true", "false", "\"x\"", "{}"};
    dt_json_kind kinds[] = {DT_JSON_INTEGER, DT_JSON_FLOAT,  DT_JSON_NULL,  DT_JSON_TRUE,
                            DT_JSON_FALSE,   DT_JSON_STRING, DT_JSON_OBJECT};
    ck_assert(dt_json_enter_array(&elements));
    for (size_t i = 0; i < DT_COUNT_OF(texts); i++)
        ck_assert(dt_json_next_element(&elements, &value) && is_spelled(value, kinds[i], texts[i]));
    ck_assert(!dt_json_next_element(&elements, &value) && !elements.problem);
    ck_assert(dt_json_next_member(&members, &key, &value) && !key.has_escapes &&
              is_spelled(value, DT_JSON_ARRAY, "[]"));
    ck_assert(!dt_json_next_member(&members, &key, &value) && !members.problem && members.at == members.end);

    elements = dt_json_scan(TEXT("[1,]"));
    ck_assert(dt_json_enter_array(&elements) && dt_json_next_element(&elements, &value));
    ck_assert(!dt_json_next_element(&elements, &value) && elements.problem);
}
END_TEST

static size_t unescape_in_place(char *text, size_t size) {
    dt_json_scanner scanner = dt_json_scan(text, size);
    dt_json_value string;
    EXPECT(dt_json_read_document(&scanner, &string), "%s", scanner.problem);
    return dt_json_unescape(&string, text, NULL);
}

START_TEST(escapes_decode_and_lone_surrogates_are_replaced) {
    char text[] = "\"\\\"\\\\\\/\\b\\f\\n\\r\\t \\u00e9\\uD83D\\uDE00 \\udc00\\ud800\\u0041\\ud800\\n\\ud800\"";
    text[unescape_in_place(text, strlen(text))] = 0;
    ck_assert_str_eq(text, "\"\\/\b\f\n\r\t \u00e9\U0001F600 \uFFFD\uFFFDA\uFFFD\n\uFFFD");
}
END_TEST

START_TEST(any_text_survives_escaping) {
    char text[40], escaped[6 * sizeof text + 2];
    for (int i = 0; i < sample_count(); i++) {
        size_t size = (size_t)sample_below(sizeof text);
        for (size_t at = 0; at < size; at++) text[at] = (char)sample_bits();
        size_t escaped_size = dt_json_escape(unterminated(text, size), size, escaped);
        EXPECT(escaped_size == dt_json_escaped_size(text, size) && escaped_size <= dt_json_escaped_size_max(size),
               "size");
        EXPECT(unescape_in_place(escaped, escaped_size) == size && memcmp(escaped, text, size) == 0, "content");
    }
    escaped[dt_json_escape(TEXT("a/b! #\"\\\n\x1f\x7f\u00e9 and so on"), escaped)] = 0;
    ck_assert_str_eq(escaped, "\"a/b! #\\\"\\\\\\n\\u001f\x7f\u00e9 and so on\"");
}
END_TEST

Suite *test_suite(void) {
    const TTest *tests[] = {the_test_suite_is_accepted_and_its_prefixes_fail_only_at_their_end,
                            invalid_texts_fail_at_the_offending_byte,
                            nesting_is_followed_to_its_limit,
                            members_and_elements_come_in_order_with_their_kinds,
                            escapes_decode_and_lone_surrogates_are_replaced,
                            any_text_survives_escaping};
    return suite_of("json", tests, DT_COUNT_OF(tests));
}
