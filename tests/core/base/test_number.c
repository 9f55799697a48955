/* Numbers as text, against libc. */
#include "base/number.h"
#include "base/number_padded.h"
#include "base/wide_powers.h"
#include "text_samples.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void expect_parses_as_strtod(const char *text) {
    double value;
    EXPECT(dt_parse_float64(TEXT(text), &value), "refused %s", text);
    EXPECT(dt_float_bits(value) == dt_float_bits(strtod(text, NULL)), "%s gave %a", text, value);
}

static double sample_finite(void) { return dt_float_from_bits(sample_bits() % dt_float_bits(DBL_MAX)); }

START_TEST(integers_print_as_printf_does_and_read_back) {
    for (int i = 0; i < sample_count(); i++) {
        uint64_t magnitude = i < 60 ? dt_powers_of_ten[i / 3] + i % 3 - 1 : sample_bits() >> sample_below(64);
        int64_t value = i == 60 ? INT64_MIN : i == 61 ? INT64_MAX : (int64_t)(i % 2 ? magnitude : 0 - magnitude), back;
        char expected[32], text[DT_NUMBER_TEXT_MAX];
        snprintf(expected, sizeof expected, "%" PRId64, value);
        text[dt_format_int64(value, text)] = 0;
        EXPECT(strcmp(text, expected) == 0, "%s for %s", text, expected);
        EXPECT(dt_parse_int64(TEXT(text), &back) == DT_NUMBER_OK && back == value, "%s", text);
    }
}
END_TEST

START_TEST(integer_overflow_is_told_apart_from_bad_syntax) {
    const char *too_large[] = {"9223372036854775808", "-9223372036854775809", "18446744073709551617",
                               "0100000000000000000000"};
    const char *invalid[] = {"", "-", "+", "--1", " 1", "1 ", "1.0", "1e3", "0x1", "99999999999999999999999x"};
    int64_t value;
    for (size_t i = 0; i < DT_COUNT_OF(too_large); i++)
        ck_assert(dt_parse_int64(TEXT(too_large[i]), &value) == DT_NUMBER_OVERFLOW);
    for (size_t i = 0; i < DT_COUNT_OF(invalid); i++)
        ck_assert(dt_parse_int64(TEXT(invalid[i]), &value) == DT_NUMBER_INVALID);
    ck_assert(dt_parse_int64(TEXT("+0000000000000000000000000042"), &value) == DT_NUMBER_OK && value == 42);
}
END_TEST

START_TEST(floats_accept_their_grammar_and_nothing_else) {
    const char *valid[] = {"0",
                           "-0",
                           "+.5",
                           "5.",
                           "5.e1",
                           "1E+2",
                           "inf",
                           "-INFINITY",
                           "1e23",
                           "9007199254740993",
                           "1e309",
                           "1e-400",
                           "0e999999999999999999999",
                           "1e99999999999999999999999",
                           "1e-99999999999999999999999",
                           "2.4703282292062327e-324",
                           "2.4703282292062328e-324",
                           "2.2250738585072011e-308",
                           "1.7976931348623158e308",
                           "1.7976931348623159e308",
                           "0.000000000000000000000000000000",
                           "9999999999999999999e-343",
                           "0000000000000000000000001.5"};
    const char *invalid[] = {"",      ".",   "-",  "-.", "e5",   ".e5",     "1e",   "1e+",
                             "1.2.3", "1,5", " 1", "1 ", "0x10", "infinit", "nanx", "1e1.5"};
    double value;
    for (size_t i = 0; i < DT_COUNT_OF(valid); i++) expect_parses_as_strtod(valid[i]);
    for (size_t i = 0; i < DT_COUNT_OF(invalid); i++)
        ck_assert_msg(!dt_parse_float64(TEXT(invalid[i]), &value), "%s", invalid[i]);
    ck_assert(dt_parse_float64(TEXT("NaN"), &value) && isnan(value));
    ck_assert(dt_parse_float64_with_mark(TEXT("-1,25e1"), ',', &value) && value == -12.5);
    ck_assert(!dt_parse_float64_with_mark(TEXT("1.25"), ',', &value));
}
END_TEST

START_TEST(floats_of_any_length_round_as_strtod_does) {
    for (int i = 0; i < 3 * sample_count(); i++) {
        char text[64];
        int size = 2 + sample_below(40);
        for (int at = 0; at < size; at++) text[at] = (char)('0' + sample_below(10));
        text[sample_below(size)] = '.';
        snprintf(text + size, 16, "e%d", i % 2 ? sample_below(700) - 370 : sample_below(60) - 30);
        expect_parses_as_strtod(text);
    }
}
END_TEST

START_TEST(ties_between_floats_are_decided_by_the_last_digit) {
    if (LDBL_MANT_DIG <= DBL_MANT_DIG) skip_test("long double cannot hold a tie");
    for (int i = 0; i < sample_count() / 10; i++) {
        double below = i % 4 ? sample_finite() : dt_float_from_bits(sample_bits() >> (11 + sample_below(53)));
        long double tie = ((long double)below + nextafter(below, INFINITY)) / 2;
        char text[1024];
        snprintf(text, sizeof text, "%.*Le", 15 + sample_below(30), tie);
        expect_parses_as_strtod(text);
        snprintf(text, sizeof text, "%.900Le", tie);
        expect_parses_as_strtod(text);
        text[901] = '1';
        expect_parses_as_strtod(text);
    }
}
END_TEST

static size_t significant_digits(const char *text, char *digits) {
    size_t count = 0;
    for (; *text && *text != 'e'; text++)
        if (*text >= (count ? '0' : '1') && *text <= '9') digits[count++] = *text;
    while (count && digits[count - 1] == '0') count--;
    digits[count] = 0;
    return count;
}

/* Digits are lost when printf, asked for as many, gives others. */
START_TEST(digits_that_a_float_cannot_hold_are_reported) {
    for (int i = 0; i < sample_count(); i++) {
        char text[64], back[64], digits[64];
        int count = 18 + i % 2;
        double value = dt_float_from_bits(dt_float_bits(DBL_MIN) + sample_bits() % dt_float_bits(1e300));
        snprintf(text, sizeof text, "%.*e", sample_below(19), value);
        EXPECT(dt_parse_float64_with_mark(TEXT(text), '.', &value) == DT_FLOAT_KEPT, "%s", text);
        snprintf(text, sizeof text, "%.*e", count - 1, value);
        text[count] = (char)('1' + sample_below(9));
        snprintf(back, sizeof back, "%.*e", count - 1, strtod(text, NULL));
        bool is_lost = dt_parse_float64_with_mark(TEXT(text), '.', &value) == DT_FLOAT_LOST_DIGITS;
        snprintf(digits, sizeof digits, "%.40e", value);
        bool is_tie = strncmp(digits + count + 1, "50000000000", 11) == 0;
        EXPECT(is_tie || is_lost == (strcmp(text, back) != 0), "%s reads as %s", text, back);
    }
    ck_assert(dt_parse_float64_with_mark(TEXT("2.48e-324"), '.', &(double){0}) == DT_FLOAT_KEPT);
    const char *lost[] = {"1e-400", "2.47e-324", "9007199254740993.0", "1.00000000000000000000001",
                          "0.333333333333333333"};
    for (size_t i = 0; i < DT_COUNT_OF(lost); i++)
        ck_assert(dt_parse_float64_with_mark(TEXT(lost[i]), '.', &(double){0}) == DT_FLOAT_LOST_DIGITS);
}
END_TEST

static void expect_prints_shortest(double value) {
    char text[DT_NUMBER_TEXT_MAX], reference[40], digits[40], reference_digits[40];
    text[dt_format_float64(value, text)] = 0;
    EXPECT(strtod(text, NULL) == value, "%s for %.17g", text, value);
    expect_parses_as_strtod(text);
    int count = (int)significant_digits(text, digits);
    snprintf(reference, sizeof reference, "%.*e", DT_MAX(count - 2, 0), value);
    EXPECT(count <= 1 || strtod(reference, NULL) != value, "%s is longer than %s", text, reference);
    snprintf(reference, sizeof reference, "%.*e", DT_MAX(count - 1, 0), value);
    significant_digits(reference, reference_digits);
    EXPECT(strtod(reference, NULL) != value || strcmp(digits, reference_digits) == 0, "%s is not as near as %s", text,
           reference);
}

START_TEST(floats_print_the_fewest_and_nearest_digits_that_read_back) {
    for (uint64_t field = 0; field < 2047; field++) {
        expect_prints_shortest(dt_float_from_bits(field));
        expect_prints_shortest(dt_float_from_bits(field << 52));
        expect_prints_shortest(dt_float_from_bits(((field + 1) << 52) - 1));
    }
    for (int i = 0; i < sample_count(); i++) {
        expect_prints_shortest(sample_finite());
        expect_prints_shortest(-(double)(sample_bits() >> sample_below(64)) / dt_float_powers_of_ten[sample_below(20)]);
    }
}
END_TEST

START_TEST(floats_are_spelled_as_duckdb_spells_them) {
    const char *spellings[] = {"0.0",
                               "-0.0",
                               "1.0",
                               "0.1",
                               "-12.345678",
                               "0.0001",
                               "0.00012345678901",
                               "1e-05",
                               "1.5e-07",
                               "9999999.99999999",
                               "10000000.0",
                               "123456789.125",
                               "1000000000000000.0",
                               "1234567890123456.5",
                               "1e+16",
                               "1e+20",
                               "1e+23",
                               "1.2345678901234568e+17",
                               "5e-324",
                               "1.7976931348623157e+308",
                               "0.30000000000000004",
                               "NaN",
                               "Infinity",
                               "-Infinity"};
    for (size_t i = 0; i < DT_COUNT_OF(spellings); i++) {
        char text[DT_NUMBER_TEXT_MAX];
        text[dt_format_float64(strtod(spellings[i], NULL), text)] = 0;
        ck_assert_str_eq(text, spellings[i]);
    }
}
END_TEST

static void expect_scalar_twin_agrees(const char *text, size_t size, char mark) {
    uint64_t digits[2];
    size_t decimals[2];
    bool valid = dt_read_padded_decimal(text + size, size, mark, &digits[0], &decimals[0]);
    EXPECT(dt_read_padded_decimal_scalar(text + size, size, mark, &digits[1], &decimals[1]) == valid, "%.*s", (int)size,
           text);
    EXPECT(!valid || (digits[0] == digits[1] && decimals[0] == decimals[1]), "%.*s", (int)size, text);
}

START_TEST(padded_parsers_take_exactly_the_short_plain_numbers) {
    const char odd[] = "..,,--+e/: \xff\xb0\x8a";
    for (int i = 0; i < 4 * sample_count(); i++) {
        char buffer[2 * DT_NUMBER_PADDING + 20], *text = buffer + DT_NUMBER_PADDING, mark = ".,"[i % 2];
        for (size_t at = 0; at < sizeof buffer; at++)
            buffer[at] = (char)(sample_below(8) ? '0' + sample_below(10) : odd[sample_below(sizeof odd)]);
        size_t size = (size_t)sample_below(20), sign = size && *text == '-', digits = 0, marks = 0;
        for (size_t at = sign; at < size; at++) {
            digits += text[at] >= '0' && text[at] <= '9';
            marks += text[at] == mark;
        }
        bool plain = digits > 0 && marks <= 1 && sign + digits + marks == size && size - sign <= 16;
        int64_t integer = 0, expected_integer = 0;
        double real = 0, expected_real = 0;
        EXPECT(dt_parse_padded_int64(text, size, &integer) == (plain && !marks), "%.*s", (int)size, text);
        EXPECT(dt_parse_padded_float64(text, size, mark, &real) == plain, "%.*s", (int)size, text);
        if (size >= 1 && size <= 16) expect_scalar_twin_agrees(text, size, mark);
        if (!plain) continue;
        dt_parse_int64(text, size, &expected_integer);
        dt_parse_float64_with_mark(text, size, mark, &expected_real);
        EXPECT(marks || integer == expected_integer, "%.*s", (int)size, text);
        EXPECT(dt_float_bits(real) == dt_float_bits(expected_real), "%.*s", (int)size, text);
    }
}
END_TEST

enum { POINT = 1400, BITS = 2600 }; /* A fixed-point number, with one bit to a byte. */

static void expect_wide_power(const uint8_t *bits, int exponent) {
    int top = BITS - 1;
    while (!bits[top]) top--;
    uint64_t words[2] = {0, 0};
    for (int i = 0; i < 128; i++) words[i / 64] = words[i / 64] << 1 | bits[top - i];
    dt_wide_power power = dt_wide_power_of_ten(exponent);
    EXPECT(power.high == words[0] && power.low == words[1] && power.low != UINT64_MAX, "1e%d", exponent);
    EXPECT(dt_log2_of_power_of_ten(exponent) == top - POINT, "1e%d", exponent);
}

START_TEST(every_wide_power_matches_long_arithmetic) {
    uint8_t large[BITS] = {[POINT] = 1}, small[BITS] = {[POINT] = 1};
    for (int exponent = 0; exponent <= DT_WIDE_POWER_MAX; exponent++) {
        expect_wide_power(large, exponent);
        for (int i = 0, carry = 0; i < BITS; i++, carry /= 2) large[i] = (uint8_t)((carry += large[i] * 10) % 2);
    }
    for (int exponent = 0; exponent >= DT_WIDE_POWER_MIN; exponent--) {
        expect_wide_power(small, exponent);
        for (int i = POINT, rest = 0; i >= 0; i--, rest %= 10) small[i] = (uint8_t)((rest = rest * 2 + small[i]) / 10);
    }
}
END_TEST

Suite *test_suite(void) {
    const TTest *tests[] = {
        integers_print_as_printf_does_and_read_back,       integer_overflow_is_told_apart_from_bad_syntax,
        floats_accept_their_grammar_and_nothing_else,      floats_of_any_length_round_as_strtod_does,
        ties_between_floats_are_decided_by_the_last_digit, floats_print_the_fewest_and_nearest_digits_that_read_back,
        floats_are_spelled_as_duckdb_spells_them,          padded_parsers_take_exactly_the_short_plain_numbers,
        every_wide_power_matches_long_arithmetic,          digits_that_a_float_cannot_hold_are_reported};
    return suite_of("number", tests, DT_COUNT_OF(tests));
}
