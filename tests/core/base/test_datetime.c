/* Dates and timestamps, against libc's calendar. */
#include "base/datetime.h"
#include "text_samples.h"

#include <stdio.h>
#include <time.h>

static struct tm libc_time(int64_t seconds) { return *gmtime(&(time_t){(time_t)seconds}); }

static const char *timestamp_text(int64_t micros) {
    static char text[DT_DATETIME_TEXT_MAX];
    text[dt_format_timestamp(micros, text)] = 0;
    return text;
}

static const char *patterned(const char *pattern, int64_t micros) {
    static char text[512];
    dt_pattern_info info;
    EXPECT(dt_check_pattern(TEXT(pattern), &info), "%s", pattern);
    size_t size = dt_strftime(TEXT(pattern), (dt_instant){micros, 0}, text);
    EXPECT(size <= info.max_text_size, "%s", pattern);
    text[size] = 0;
    return text;
}

/* In the years 1019 to 9892, which every libc prints with four digits. */
static int64_t sample_seconds(void) { return (int64_t)(sample_bits() % 280000000000) - 30000000000; }

START_TEST(the_calendar_agrees_with_libc) {
    for (int i = 0; i < 146097 + sample_count(); i++) {
        int64_t days = i < 146097 ? i - 50000 : (int64_t)sample_bits() % 700000000000;
        struct tm expected = libc_time(days * 86400);
        dt_civil_date date = dt_civil_from_days(days);
        EXPECT(date.year == expected.tm_year + 1900LL && date.month == expected.tm_mon + 1 &&
                   date.day == expected.tm_mday && dt_weekday(days) == expected.tm_wday &&
                   dt_day_of_year(days) == expected.tm_yday + 1,
               "day %lld", (long long)days);
        EXPECT(dt_days_from_civil(date.year, date.month, date.day) == days, "day %lld", (long long)days);
        EXPECT((date.day == dt_days_in_month(date.year, date.month)) == (dt_civil_from_days(days + 1).day == 1),
               "day %lld", (long long)days);
    }
}
END_TEST

START_TEST(iso_text_matches_libc_and_reads_back) {
    for (int i = 0; i < sample_count(); i++) {
        int64_t seconds = sample_seconds(), micros = seconds * DT_MICROS_PER_SECOND, back;
        struct tm parts = libc_time(seconds);
        char expected[32];
        strftime(expected, sizeof expected, "%Y-%m-%d %H:%M:%S", &parts);
        EXPECT(strcmp(timestamp_text(micros), expected) == 0, "%s", expected);
        EXPECT(dt_parse_date(unterminated(expected, 10), 10, &back) && back == dt_timestamp_days(micros), "%s",
               expected);
        micros = (int64_t)sample_bits() / (INT64_C(2) << sample_below(40));
        const char *text = timestamp_text(micros);
        EXPECT(dt_parse_timestamp(TEXT(text), &back) == DT_TIMESTAMP_EXACT && back == micros, "%s", text);
    }
}
END_TEST

START_TEST(extreme_values_print_within_their_room) {
    ck_assert_str_eq(timestamp_text(INT64_MAX), "294247-01-10 04:00:54.775807");
    ck_assert_str_eq(timestamp_text(INT64_MIN), "-290308-12-21 19:59:05.224192");
    ck_assert_str_eq(patterned("%Y%G", INT64_MIN), "-290308-290308");
    char text[DT_DATETIME_TEXT_MAX];
    ck_assert_uint_lt(dt_format_date(INT64_MAX, text), sizeof text);
    ck_assert_uint_lt(dt_format_date(INT64_MIN, text), sizeof text);
}
END_TEST

START_TEST(timestamps_are_read_as_their_instant_in_utc) {
    const char *cases[][2] = {{"2024-02-29", "2024-02-29 00:00:00"},
                              {"2026-1-5 8:30", "2026-01-05 08:30:00"},
                              {"2026-01-31T08:00Z", "2026-01-31 08:00:00"},
                              {"2026-01-31T08:00:00.250000000Z", "2026-01-31 08:00:00.25"},
                              {"2026-01-01 01:00:00+05:30", "2025-12-31 19:30:00"},
                              {"2026-01-01 23:00:00 -0130", "2026-01-02 00:30:00"},
                              {"2026-01-01 03:00:00-08", "2026-01-01 11:00:00"},
                              {"0001-01-01 00:00:00.000001 UTC", "0001-01-01 00:00:00.000001"}};
    int64_t micros;
    for (size_t i = 0; i < DT_COUNT_OF(cases); i++) {
        ck_assert_msg(dt_parse_timestamp(TEXT(cases[i][0]), &micros) == DT_TIMESTAMP_EXACT, "%s", cases[i][0]);
        ck_assert_str_eq(timestamp_text(micros), cases[i][1]);
    }
    ck_assert(dt_parse_timestamp(TEXT("1970-01-01 00:00:00.1234569"), &micros) == DT_TIMESTAMP_TRUNCATED &&
              micros == 123456);
}
END_TEST

START_TEST(impossible_dates_and_times_are_refused) {
    const char *invalid[] = {"",
                             "2026",
                             "26-01-01",
                             "2026-01-",
                             "2026-02-29",
                             "1900-02-29",
                             "2026-04-31",
                             "2026-13-01",
                             "2026-00-10",
                             "2026-01-00",
                             "2026/01/01",
                             "2026,01,01",
                             "2026-01-011",
                             "2026-01-01 ",
                             "2026-01-01T08",
                             "2026-01-01 24:00:00",
                             "2026-01-01 08:60:00",
                             "2026-01-01 08:00:60",
                             "2026-01-01 08:00:",
                             "2026-01-01 08:00.5",
                             "2026-01-01 08:00:00.",
                             "2026-01-01 08:00:00 ",
                             "2026-01-01 08:00:00+1",
                             "2026-01-01 08:00:00+01:",
                             "2026-01-01 08:00:00+24",
                             "2026-01-01 08:00:00Zx",
                             "999999-01-01 00:00"};
    for (size_t i = 0; i < DT_COUNT_OF(invalid); i++) {
        int64_t value;
        ck_assert_msg(!dt_parse_timestamp(TEXT(invalid[i]), &value), "%s", invalid[i]);
        ck_assert_msg(!dt_parse_date(TEXT(invalid[i]), &value), "%s", invalid[i]);
    }
}
END_TEST

START_TEST(patterns_print_as_libc_does_and_read_back) {
    const char *all = "%Y %y %m %d %H %I %M %S %p %b %h %B %a %A %j %w %u %U %W %V %G %F %T 100%%";
    const char *complete[] = {"%Y%m%d%H%M%S%f", "%A, %-d %B %Y %-I:%M:%S.%n %p %z", "%Y/%j %X.%f", "%c.%f"};
    for (int i = 0; i < sample_count() / 4; i++) {
        int64_t seconds = sample_seconds(), micros = seconds * DT_MICROS_PER_SECOND + sample_below(1000000);
        dt_instant back;
        struct tm parts = libc_time(seconds);
        char expected[256];
        strftime(expected, sizeof expected, all, &parts);
        EXPECT(strcmp(patterned(all, micros), expected) == 0, "%s for %s", patterned(all, micros), expected);
        const char *pattern = complete[i % 4], *text = patterned(pattern, micros);
        EXPECT(dt_strptime(pattern, strlen(pattern), TEXT(text), &back) && back.micros == micros, "%s", text);
    }
    ck_assert_str_eq(patterned("%-d/%-m %-H %g %f %z%Z", 25000), "1/1 0 025 025000 +00");
}
END_TEST

START_TEST(patterns_fill_in_missing_parts_and_refuse_mismatches) {
    const char *cases[][3] = {{"%y", "69", "1969-01-01 00:00:00"},
                              {"%y", "68", "2068-01-01 00:00:00"},
                              {"%S.%f", "5.12", "1900-01-01 00:00:05.12"},
                              {"%I %p", "12 am", "1900-01-01 00:00:00"},
                              {"%d %b %Y", " 3   MAR 2026 ", "2026-03-03 00:00:00"},
                              {"%H%z", "08-01:30", "1900-01-01 09:30:00"},
                              {"%d/%m/%Y", "30/02/2026", ""},
                              {"%Y %j", "2026 366", ""},
                              {"%H %p", "13 PM", ""},
                              {"%Y %m", "20261", ""},
                              {"%Y", "2026x", ""},
                              {"%b", "Ja", ""}};
    for (size_t i = 0; i < DT_COUNT_OF(cases); i++) {
        dt_instant instant;
        bool matched = dt_strptime(cases[i][0], strlen(cases[i][0]), TEXT(cases[i][1]), &instant);
        ck_assert_str_eq(matched ? timestamp_text(instant.micros) : "", cases[i][2]);
    }
}
END_TEST

START_TEST(checking_a_pattern_describes_it_or_locates_the_fault) {
    dt_pattern_info info;
    ck_assert(dt_check_pattern(TEXT("%d.%m.%Y"), &info) && !info.has_time && info.can_parse);
    ck_assert(dt_check_pattern(TEXT("%V %T"), &info) && info.has_time && !info.can_parse);
    ck_assert(!dt_check_pattern(TEXT("%Y-%q"), &info) && info.error_offset == 3 && info.error_size == 2);
    ck_assert(!dt_check_pattern(TEXT("%-B"), &info) && info.error_offset == 0 && info.error_size == 3);
    ck_assert(!dt_check_pattern(TEXT("a%"), &info) && info.error_offset == 1 && info.error_size == 1);
}
END_TEST

Suite *test_suite(void) {
    const TTest *tests[] = {the_calendar_agrees_with_libc,
                            iso_text_matches_libc_and_reads_back,
                            extreme_values_print_within_their_room,
                            timestamps_are_read_as_their_instant_in_utc,
                            impossible_dates_and_times_are_refused,
                            patterns_print_as_libc_does_and_read_back,
                            patterns_fill_in_missing_parts_and_refuse_mismatches,
                            checking_a_pattern_describes_it_or_locates_the_fault};
    return suite_of("datetime", tests, DT_COUNT_OF(tests));
}
