/* UTF-8, against RFC 3629. */
#include "base/utf8.h"
#include "text_samples.h"

#include <ctype.h>

START_TEST(every_code_point_round_trips_and_its_prefixes_are_cut_off) {
    for (uint32_t code_point = 0; code_point <= 0x110000; code_point++) {
        char text[DT_UTF8_MAX];
        uint32_t back;
        bool is_scalar = code_point < 0xD800 || (code_point > 0xDFFF && code_point < 0x110000);
        size_t size = dt_utf8_encode(code_point, text), valid;
        EXPECT(dt_utf8_decode(text, size, &back) == size && back == (is_scalar ? code_point : 0xFFFD), "U+%X",
               code_point);
        for (size_t cut = 1; cut < size; cut++)
            EXPECT(dt_utf8_validate(text, cut, &valid) == DT_UTF8_CUT_OFF && valid == 0, "U+%X", code_point);
    }
    char text[DT_UTF8_MAX];
    ck_assert(dt_utf8_encode(0x233B4, text) == 4 && memcmp(text, "\xF0\xA3\x8E\xB4", 4) == 0);
}
END_TEST

START_TEST(malformed_sequences_are_found_at_any_offset) {
    const char *invalid[] = {"\x80",
                             "\xC0\x80",
                             "\xC1",
                             "\xC2z",
                             "\xE0\x9F",
                             "\xED\xA0\x80",
                             "\xE2\x82z",
                             "\xF0\x8F",
                             "\xF4\x90",
                             "\xF0\x9F\x98z",
                             "\xF5",
                             "\xFF",
                             "\xE0\x9F\xBF",
                             "\xF0\x8F\xBF\xBF",
                             "\xF4\x90\x80\x80",
                             "\xF5\x80\x80\x80"};
    for (size_t i = 0; i < DT_COUNT_OF(invalid); i++) {
        for (size_t offset = 0; offset < 400; offset++) {
            char text[600];
            size_t size = offset % 2 ? sizeof text : offset + strlen(invalid[i]), valid;
            uint32_t code_point;
            memset(text, 'a', sizeof text);
            for (size_t at = 0; i % 2 && at + DT_UTF8_MAX <= offset;)
                at += dt_utf8_encode((uint32_t)sample_below(2 << sample_below(20)), text + at);
            memcpy(text + offset, invalid[i], strlen(invalid[i]));
            EXPECT(dt_utf8_validate(unterminated(text, size), size, &valid) == DT_UTF8_INVALID && valid == offset,
                   "case %zu", i);
            EXPECT(dt_utf8_decode(text + offset, size - offset, &code_point) == 1 && code_point == 0xFFFD, "case %zu",
                   i);
        }
    }
}
END_TEST

START_TEST(characters_are_counted_and_found) {
    for (size_t count = 0; count < 100; count++) {
        char buffer[100 * DT_UTF8_MAX];
        size_t starts[101] = {0};
        for (size_t i = 0; i < count; i++)
            starts[i + 1] =
                starts[i] + dt_utf8_encode((uint32_t)sample_below(2 << sample_below(20)), buffer + starts[i]);
        size_t size = starts[count];
        const char *text = unterminated(buffer, size);
        ck_assert(dt_utf8_is_valid(text, size) && dt_utf8_count(text, size) == count);
        for (size_t i = 0; i < count + 10; i++)
            EXPECT(dt_utf8_offset(text, size, i) == starts[DT_MIN(i, count)], "character %zu", i);
    }
}
END_TEST

START_TEST(ascii_classes_match_the_c_locale) {
    for (int byte = 0; byte < 256; byte++) {
        char c = (char)byte;
        ck_assert(dt_ascii_is_digit(c) == !!isdigit(byte) && dt_ascii_is_space(c) == !!isspace(byte));
        ck_assert(dt_ascii_is_letter(c) == !!isalpha(byte) && (dt_ascii_hex_value(c) >= 0) == !!isxdigit(byte));
        ck_assert(dt_ascii_lower(c) == (char)tolower(byte) && dt_ascii_upper(c) == (char)toupper(byte));
    }
    ck_assert(dt_ascii_equal_ignoring_case("NuLL", 4, "null", 4));
    ck_assert(!dt_ascii_equal_ignoring_case("null", 3, "null", 4) && !dt_ascii_equal_ignoring_case("[", 1, "{", 1));
}
END_TEST

Suite *test_suite(void) {
    const TTest *tests[] = {every_code_point_round_trips_and_its_prefixes_are_cut_off,
                            malformed_sequences_are_found_at_any_offset, characters_are_counted_and_found,
                            ascii_classes_match_the_c_locale};
    return suite_of("utf8", tests, DT_COUNT_OF(tests));
}
