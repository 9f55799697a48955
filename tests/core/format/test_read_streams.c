/* Reading at size: generated files against what generated them, late types, pipes, gzip, limits and failures. */
#include "base/number.h"
#include "base/simd.h"
#include "format/csv/scan.h"
#include "format/reading.h"

static reading *r;
static text content, expected;

static void set_up(void) {
    r = reading_new(8 * DT_MIB);
    content = expected = (text){0};
}

static void tear_down(void) {
    reading_free(r);
    free(content.data);
    free(expected.data);
}

/* The fuel that was left may be all but gone, and then comes one stretch of work. */
static void assert_quanta_were_short(void) { ck_assert_int_le(r->most_fuel, DT_QUANTUM_FUEL + 250000); }

static void use_simd(int level) { r->f->context.simd = DT_MIN((dt_simd)level, dt_simd_detect()); }

/* ---- Vector code and its twins ---- */

START_TEST(masks_agree_with_their_scalar_twins) {
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        char block[DT_SIMD_BLOCK];
        for (size_t i = 0; i < sizeof block; i++) block[i] = "a,\xff\x80"[test_random(&seed) % 4];
        ck_assert(dt_match_baseline(block, ',') == dt_match_scalar(block, ','));
        ck_assert(dt_match_baseline(block, '\xff') == dt_match_scalar(block, '\xff'));
        ck_assert(dt_high_baseline(block) == dt_high_scalar(block));
    }
}
END_TEST

static dt_csv_scanner scan_in_pieces(const char *bytes, uint32_t size, int kind, dt_simd simd, uint32_t *ends,
                                     uint64_t *seed) {
    dt_csv_scanner scanner = {.ends = ends};
    while (scanner.at < size) {
        uint32_t stop = scanner.at + 1 + (uint32_t)(test_random(seed) % 400);
        dt_csv_scan(&scanner, &(dt_dialect){',', '"', '#', .escape = kind == 2 ? '\\' : 0, .is_padded = kind == 1},
                    simd, bytes, DT_MIN(stop, size), UINT32_MAX, UINT32_MAX);
    }
    return scanner;
}

START_TEST(the_block_scanner_agrees_with_the_byte_scanner_on_any_text) {
    static const char *const pieces[] = {"abc", ",",        "\r\n", ",\"x,\r\n\",", "\n", ",\"\"\"\"\n",
                                         "\r",  ", \"y\",", " ",    "\"",           "\\", ",=\"1\""};
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < 400; round++) {
        content.size = 0;
        size_t variety = 4 + test_random(&seed) % 9;
        while (content.size < 500)
            add_text(&content, pieces[test_random(&seed) % (test_random(&seed) % 8 ? 4 : variety)]);
        uint32_t ends[2][600 + DT_CSV_OVERRUN], size = (uint32_t)content.size;
        dt_csv_scanner a = scan_in_pieces(content.data, size, round % 3, DT_SIMD_NONE, ends[0], &seed);
        dt_csv_scanner b =
            scan_in_pieces(content.data, size, round % 3, DT_MIN((dt_simd)_i, dt_simd_detect()), ends[1], &seed);
        ck_assert(a.count == b.count && a.row_count == b.row_count && a.state == b.state);
        ck_assert(a.has_quotes == b.has_quotes && a.has_escapes == b.has_escapes &&
                  a.has_odd_quotes == b.has_odd_quotes && a.has_breaks == b.has_breaks);
        ck_assert_mem_eq(ends[0], ends[1], a.count * sizeof ends[0][0]);
    }
}
END_TEST

START_TEST(one_odd_value_among_numbers_keeps_its_column_text) {
    static const char *const odd[] = {"007",        "-01",   "-x",   "1-2", "--1", "12a",
                                      "123456789x", "1.2.3", "01.5", ".x",  "1:5", "9223372036854775808"};
    for (size_t i = 0; i < DT_COUNT_OF(odd); i++) {
        use_simd(_i);
        add_text(&content, "n,x\n");
        add_repeated(&content, "1,1.5\n", 601 + i);
        add_format(&content, "%s,%s\n", odd[i], odd[i]);
        add_repeated(&content, "1,1.5\n", 9);
        put_text(r, "in", &content);
        ck_assert_msg(strncmp(read_with(r, "path=in"), "n text, x text\n", 15) == 0, "%s", odd[i]);
    }
}
END_TEST

/* ---- Generated tables ---- */

static void add_digits(text *t, size_t count, bool may_start_with_zero, uint64_t *seed) {
    for (size_t i = 0; i < count; i++) {
        bool may_be_zero = i > 0 || count == 1 || may_start_with_zero;
        add_format(t, "%d", (int)(may_be_zero ? test_random(seed) % 10 : 1 + test_random(seed) % 9));
    }
}

/* libc says what each number is. */
static void add_number(bool is_float, uint64_t *seed) {
    size_t start = content.size;
    if (test_random(seed) % 4 == 0) add_text(&content, "-");
    add_digits(&content, 1 + test_random(seed) % (is_float ? 9 : 18), false, seed);
    char spelled[DT_NUMBER_TEXT_MAX];
    if (is_float) {
        add_text(&content, ".");
        add_digits(&content, 1 + test_random(seed) % 11, true, seed);
        add_bytes(&expected, spelled, dt_format_float64(strtod(content.data + start, NULL), spelled));
    } else {
        add_format(&expected, "%lld", strtoll(content.data + start, NULL, 10));
    }
}

static void add_string(bool is_json, bool is_awkward, uint64_t *seed) {
    static const char *const pieces[][3] = {
        {"ab", "ab", "ab"}, {"\u00e9", "\u00e9", "\\u00e9"}, {"word word", "word word", "word word"},
        {",", ",", ","},    {"\r\n", "\r\n", "\\r\\n"},      {"\"", "\"\"", "\\\""}};
    bool is_quoted = is_json || is_awkward;
    if (is_quoted) add_text(&content, "\"");
    for (uint64_t count = test_random(seed) % 5 + !is_quoted; count > 0; count--) {
        const char *const *piece = pieces[test_random(seed) % (is_awkward ? 6 : 3)];
        add_text(&expected, piece[0]);
        add_text(&content, piece[1 + is_json]);
    }
    if (is_quoted) add_text(&content, "\"");
}

static void generate(bool is_json, bool is_awkward, uint64_t *seed) {
    static const char *const names[] = {"s", "n", "x", "t"};
    add_text(&expected, "s text, n int64, x float64, t text");
    add_text(&content, is_json ? is_awkward ? "[" : "" : "s,n,x,t\n");
    for (int row = 0; row < 3000; row++) {
        if (is_json) add_text(&content, row && is_awkward ? ",{" : "{");
        for (int column = 0; column < 4; column++) {
            add_text(&expected, column ? "|" : "\n");
            if (column) add_text(&content, ",");
            if (is_json)
                add_format(&content, "\"%s\":%s", names[column], is_awkward && test_random(seed) % 9 == 0 ? " " : "");
            if (column < 3 && test_random(seed) % 16 == 0) {
                add_text(&expected, "NULL");
                if (is_json) add_text(&content, "null");
            } else if (column == 1 || column == 2) {
                add_number(column == 2, seed);
            } else {
                add_string(is_json, is_awkward && test_random(seed) % 2, seed);
            }
        }
        add_format(&content, "%s%s", is_json ? "}" : "", is_awkward ? "\r\n" : "\n");
    }
    if (is_json && is_awkward) add_text(&content, "]");
}

START_TEST(a_generated_table_reads_back_however_its_bytes_arrive) {
    uint64_t seed = (uint64_t)_i;
    generate(_i & 1, _i & 2, &seed);
    put_text(r, "in", &content);
    use_simd(_i / 4);
    assert_same_text(read_with(r, "path=in"), expected.data);
    r->storage->faults.delays = true;
    r->storage->faults.max_move = 300;
    r->f->context.batch_rows = 7;
    r->largest_batch_rows = 0;
    assert_same_text(read_with(r, "path=in"), expected.data);
    ck_assert_uint_eq(r->largest_batch_rows, 7);
    r->storage->faults.streams = true;
    assert_same_text(read_with(r, "path=in&types.s=text&types.n=int64&types.x=float64&types.t=text"), expected.data);
    assert_quanta_were_short();
}
END_TEST

/* Each length of whole part, with either sign, at one scale. The expected value is the text with zeros added. */
static void generate_decimals(size_t scale, bool is_even, char mark, uint64_t *seed) {
    size_t most_whole = 1 + test_random(seed) % (is_even ? 38 - scale : 15 - DT_MIN(scale, (size_t)14));
    size_t digits = most_whole + scale;
    add_text(&content, "a\tb\n");
    add_format(&expected, "a decimal(%d,%zu), b text", digits <= 15 ? 15 : digits <= 18 ? 18 : 38, scale);
    for (size_t row = 0; row < 1200; row++) {
        bool is_widest = row == 700;
        size_t whole = is_widest ? most_whole : 1 + test_random(seed) % DT_MIN(most_whole, 1 + row / 50);
        size_t places = is_even || row == 900 ? scale : test_random(seed) % (DT_MIN(scale, (size_t)14) + 1);
        size_t start = content.size;
        bool is_negative = test_random(seed) % 4 == 0;
        add_text(&content, is_negative ? "-1" : is_widest ? "1" : "");
        add_digits(&content, whole - (is_negative || is_widest), is_negative || is_widest, seed);
        add_format(&expected, "\n%s.", content.data + start);
        if (places) add_bytes(&content, &mark, 1);
        add_digits(&content, places, true, seed);
        add_text(&expected, content.data + content.size - places);
        add_repeated(&expected, "0", scale - places);
        add_text(&expected, "|x");
        add_text(&content, "\tx\n");
    }
}

START_TEST(decimals_of_every_shape_keep_their_digits) {
    uint64_t seed = (uint64_t)_i;
    use_simd(_i % 2 ? DT_SIMD_AVX2 : DT_SIMD_NONE);
    for (size_t round = 0; round < 36; round++) {
        bool is_even = round % 2;
        expected.size = 0;
        generate_decimals(1 + round / 2 % (is_even ? 18 : 14), is_even, _i & 2 ? ',' : '.', &seed);
        put_text(r, "in", &content);
        r->cannot_restart = round % 3 == 0;
        assert_same_text(read_with(r, "path=in"), expected.data);
        ck_assert_uint_eq(r->attempts, 1);
    }
    assert_quanta_were_short();
}
END_TEST

/* ---- Late values ---- */

static void add_sample_of_integers(void) {
    add_text(&content, "a,b,c,pad\n");
    for (int row = 0; row < 5000; row++) add_format(&content, "1,2,,%0250d\n", 0);
}

START_TEST(columns_that_widen_late_cost_one_more_attempt_together) {
    add_sample_of_integers();
    add_text(&content, "1.50,2,,\n");
    add_repeated(&content, "1,2,,\n", 3000);
    add_text(&content, "1,02,2024-01-31,\n");
    put_text(r, "in", &content);
    r->columns = 7;
    r->cannot_restart = _i;
    const char *table = read_with(r, "path=in");
    assert_contains(table, "a decimal(15,2), b text, c date\n1.00|2|NULL\n");
    assert_contains(table, "\n1.50|2|NULL\n");
    assert_contains(table, "\n1.00|02|2024-01-31");
    ck_assert_uint_eq(r->attempts, _i ? 1 : 2);
}
END_TEST

START_TEST(places_that_grow_one_by_one_cost_one_more_attempt) {
    add_sample_of_integers();
    for (int places = 1; places <= 12; places++) {
        add_format(&content, "1.%0*d,2,,\n", places, 1);
        add_repeated(&content, "1,2,,\n", 3000);
    }
    put_text(r, "in", &content);
    r->columns = 1;
    assert_contains(read_with(r, "path=in"), "a decimal(15,12)\n1.000000000000\n");
    ck_assert_uint_eq(r->attempts, 2);
}
END_TEST

START_TEST(decimals_on_a_long_pipe_are_floats_that_may_lose_no_digit) {
    r->storage->faults.streams = true;
    put(r, "-", "a\n1.50\n");
    assert_same_text(read_with(r, "path=-"), "a decimal(15,2)\n1.50");
    add_text(&content, "a,pad\n");
    for (int row = 0; row < 5000; row++) add_format(&content, "1.50,%0250d\n", 0);
    add_text(&content, "12345678901234.56,\n");
    put_bytes(r, "-", content.data, content.size);
    r->columns = 1;
    assert_contains(read_with(r, "path=-"), "a float64\n1.5\n");
    assert_contains(r->table.data, "\n12345678901234.56");
    add_text(&content, _i ? "9007199254740993,\n" : "90071992547409.93,\n");
    put_text(r, "-", &content);
    assert_contains(read_with(r, "path=-"), "stdin, line 5003: column \"a\": ");
    assert_contains(r->table.data, _i ? "9007199254740993" : "\"90071992547409.93\" loses digits");
    assert_contains(read_with(r, "path=-&types.a=decimal(18,2)"), _i ? "\n9007199254740993.00" : "\n90071992547409.93");
}
END_TEST

START_TEST(a_column_that_is_not_in_use_never_restarts_the_job_but_its_rows_are_checked) {
    add_sample_of_integers();
    add_text(&content, "x,2,,\n");
    put_bytes(r, "in", content.data, content.size);
    r->columns = 2;
    assert_contains(read_with(r, "path=in"), "b int64\n");
    ck_assert_uint_eq(r->attempts, 1);
    add_text(&content, "1,2,3,4,5\n");
    put_text(r, "in", &content);
    assert_contains(read_with(r, "path=in"), "in, line 5003: the row has 5 fields");
}
END_TEST

START_TEST(a_late_value_on_a_long_pipe_names_its_place_and_the_cure) {
    add_sample_of_integers();
    add_text(&content, "1,12.5,,\n");
    put_text(r, "-", &content);
    r->storage->faults.streams = true;
    assert_contains(read_with(r, "path=-"), "stdin, line 5002: column \"b\": cannot read \"12.5\" as int64");
    assert_contains(r->table.data, "types = {[\"b\"] = \"float64\"}");
    assert_contains(read_with(r, "path=-&types.b=float64"), "1|12.5|");
}
END_TEST

START_TEST(dates_that_are_ambiguous_at_first_are_decided_by_the_rest_of_the_file) {
    add_text(&content, "d,pad\n");
    for (int row = 0; row < 5000; row++) add_format(&content, "01/02/2024,%0250d\n", 0);
    add_text(&content, "01/13/2024,\n");
    put_text(r, "in", &content);
    r->columns = 1;
    assert_contains(read_with(r, "path=in"), "d date\n2024-01-02\n");
    assert_contains(r->explained, "month-first");
    ck_assert_str_eq(r->f->warnings, "");
}
END_TEST

START_TEST(a_late_key_adds_a_column_and_a_late_object_makes_one_json) {
    for (int row = 0; row < 5000; row++) add_format(&content, "{\"s\":\"x\",\"pad\":\"%0250d\"}\n", 0);
    add_text(&content, _i ? "{\"s\":{}}\n" : "{\"late\":1}\n");
    put_text(r, "in", &content);
    r->columns = 5;
    assert_contains(read_with(r, "path=in"), _i ? "s json\n\"x\"\n" : "s text, late int64\nx|NULL\n");
    ck_assert_uint_eq(r->attempts, 2);
    r->storage->faults.streams = true;
    assert_contains(read_with(r, "path=in"), "line 5001");
}
END_TEST

START_TEST(a_late_byte_that_is_not_utf8_is_an_error_or_is_skipped_or_replaced) {
    add_text(&content, _i ? "" : "a,pad\n");
    for (int row = 0; row < 5000; row++)
        add_format(&content, _i ? "{\"a\":\"x\",\"p\":\"%0250d\"}\n" : "x,%0250d\n", 0);
    add_repeated(&content, _i ? "{\"a\":\"\x80\xe9y\"}\n{\"a\":\"z\"}\n" : "\x80\xe9y,\nz,\n", 9000);
    put_text(r, "in", &content);
    r->columns = 1;
    assert_contains(read_with(r, "path=in"),
                    _i ? "line 5001: the text is not valid utf-8" : "line 5002: the text is not valid utf-8");

    add_text(&expected, "a text");
    add_repeated(&expected, "\nx", 5000);
    size_t common = expected.size;
    add_repeated(&expected, "\nz", 9000);
    assert_same_text(read_with(r, "path=in&on_error=skip"), expected.data);
    ck_assert_uint_eq(r->f->context.repairs.skipped_rows, 9000);

    expected.size = common;
    add_repeated(&expected, "\n\ufffd\ufffdy\nz", 9000);
    assert_same_text(read_with(r, "path=in&on_error=replace"), expected.data);
    ck_assert_uint_eq(r->f->context.repairs.replaced_characters, 18000);
    assert_quanta_were_short();
}
END_TEST

START_TEST(a_long_file_in_another_encoding_is_decoded_across_every_boundary) {
    static const struct {
        const char *encoding, *bytes, *text;
        size_t size;
    } cases[] = {{"windows-1252", "\x80\x80\x80\xe9\n", "\n\u20ac\u20ac\u20ac\u00e9", 5},
                 {"shift_jis", "a\x93\xfa\x96\x7b\xb1\n", "\na\u65e5\u672c\uff71", 7},
                 {"utf-16be", "\0a\xd8\x3d\xde\x01\x65\xe5\0\n", "\na\U0001F601\u65e5", 10}};
    add_text(&expected, "line text");
    for (int row = 0; row < 30000; row++) add_bytes(&content, cases[_i].bytes, cases[_i].size);
    add_repeated(&expected, cases[_i].text, 30000);
    put_text(r, "in", &content);
    char options[64];
    snprintf(options, sizeof options, "path=in&format=lines&encoding=%s", cases[_i].encoding);
    assert_same_text(read_with(r, options), expected.data);
    assert_quanta_were_short();
}
END_TEST

START_TEST(a_quote_that_is_never_closed_swallows_no_rows_of_a_file_beyond_the_row_limit) {
    add_text(&content, "n,s\n1,\"open\n");
    add_text(&expected, "n int64, s text\n1|\"open");
    add_repeated(&content, "2,a line of some length\n", 60000);
    add_repeated(&expected, "\n2|a line of some length", 60000);
    put_text(r, "in", &content);
    assert_same_text(read_with(r, "path=in"), expected.data);
    assert_quanta_were_short();
}
END_TEST

START_TEST(a_late_backslash_or_a_late_last_column_corrects_the_rows_before_it) {
    add_text(&content, _i ? "s,pad,\n\"a\",,\n" : "s,pad\n\"a\\\\b\",\n");
    for (int row = 0; row < 5000; row++) add_format(&content, "x,%0250d%s\n", 0, _i ? "," : "");
    add_text(&content, _i ? "y,,7\n" : "\"say \\\"hi\\\"\",\n");
    put_text(r, "in", &content);
    r->columns = 5;
    const char *table = read_with(r, "path=in");
    assert_contains(table, _i ? "s text, column_3 int64\na|NULL\n" : "s text\na\\b\n");
    assert_contains(table, _i ? "\ny|7" : "\nsay \"hi\"");
    r->storage->faults.streams = true;
    assert_contains(read_with(r, "path=in"), _i ? "types = {column_3" : "pass escape");
    assert_contains(read_with(r, _i ? "path=in&types.column_3=int64" : "path=in&escape=\\"),
                    _i ? "\ny|7" : "\nsay \"hi\"");
}
END_TEST

START_TEST(numbers_after_a_sample_of_missing_marks_are_still_numbers) {
    add_text(&content, "a,pad\n");
    for (int row = 0; row < 5000; row++) add_format(&content, "NA,%0250d\n", 0);
    add_text(&content, "9,\n");
    put_text(r, "in", &content);
    r->columns = 1;
    assert_contains(read_with(r, "path=in"), "a int64\nNULL\n");
    assert_contains(r->table.data, "NULL\n9");
}
END_TEST

START_TEST(a_number_among_zeros_is_noticed_before_a_percentage_follows_it) {
    add_text(&content, "a\n");
    add_repeated(&content, "0\n", 2000);
    add_text(&content, _i ? "7\n" : "0\n");
    add_repeated(&content, "0\n", 2000);
    add_text(&content, "5%\n");
    put_text(r, "in", &content);
    assert_contains(read_with(r, "path=in"), _i ? "a text\n" : "a decimal(15,2)\n");
}
END_TEST

START_TEST(sparse_keys_land_in_their_own_columns) {
    ck_assert(dt_memory_set_limit(r->f->context.memory, 64 * DT_MIB));
    enum { KEYS = 600, ROWS = 1500 };
    add_text(&expected, "id int64");
    for (int key = 0; key < KEYS; key++) add_format(&expected, ", k%d int64", key);
    for (int row = 0; row < ROWS; row++) {
        add_format(&content, "{\"id\":%d,\"k%d\":%d}\n", row, row % KEYS, row);
        add_format(&expected, "\n%d", row);
        for (int key = 0; key < KEYS; key++) add_format(&expected, key == row % KEYS ? "|%d" : "|NULL", row);
    }
    put_text(r, "in", &content);
    assert_same_text(read_with(r, "path=in"), expected.data);
}
END_TEST

START_TEST(a_pipe_with_no_row_in_sight_names_the_limit) {
    add_repeated(&content, _i ? ",,,,,,,,,," : "\n\n\n\n\n\n\n\n\n\n", 1000000);
    put_text(r, "-", &content);
    r->storage->faults.streams = true;
    assert_contains(read_with(r, "path=-"), "the limit");
    ck_assert_int_eq(r->f->error.code, DT_BAD_DATA);
}
END_TEST

START_TEST(the_same_rows_are_skipped_and_counted_whichever_columns_are_in_use) {
    add_text(&content, "a,b\n");
    add_repeated(&content, "1,1\n2,x\n3,3,3\n", 700);
    put_text(r, "in", &content);
    add_text(&expected, "a int64");
    add_repeated(&expected, "\n1", 700);
    r->columns = 1;
    assert_same_text(read_with(r, "path=in&on_error=skip&types.b=int64&header=true"), expected.data);
    ck_assert_uint_eq(r->f->context.repairs.skipped_rows, 1400);
    ck_assert_uint_lt(strlen(r->f->warnings), 1500);
}
END_TEST

START_TEST(a_document_larger_than_memory_streams_by_its_path) {
    add_text(&content, "{\"note\":\"");
    add_repeated(&content, "a \\\"]", _i ? 1 : 2000000);
    add_text(&content, "\",\"");
    add_repeated(&content, "k", _i ? 1 : 100000);
    add_text(&content, "\":0,\"the result\":{\"n\":[1],\"data\":[");
    add_repeated(&content, "{\"a\":1},", 200000);
    add_text(&content, "{\"a\":2.5}]},\"links\":[");
    add_repeated(&content, "[[],{}],", _i ? 1 : 1200000);
    add_text(&content, "0]}");
    put_text(r, "in", &content);
    add_text(&expected, "a decimal(15,1)");
    add_repeated(&expected, "\n1.0", 200000);
    add_text(&expected, "\n2.5");
    assert_same_text(read_with(r, "path=in&json_path=$.\"the result\".data"), expected.data);
    assert_quanta_were_short();
    assert_contains(read_with(r, "path=in"), _i ? "pass path = '$.\"the result\".data'" : "as in path = \"$.data\"");
}
END_TEST

/* ---- Several files ---- */

START_TEST(files_are_sorted_and_matched_by_name_each_in_its_own_dialect) {
    put(r, "p-3.csv", "{\"c\":true,\"a\":4}\n");
    put(r, "p-1.csv", "a,b\n1,x\n");
    put(r, "p-2.csv", "b;a\ny;2,5\n");
    put(r, "p-0.csv", "");
    put(r, "p-4.csv", "a,b\n");
    put(r, "first", "a\n0\n");
    assert_same_text(read_with(r, "path=first&path=p-*.csv&filename=from"),
                     "a decimal(15,1), b text, c bool, from text\n0.0|NULL|NULL|first\n1.0|x|NULL|p-1.csv\n"
                     "2.5|y|NULL|p-2.csv\n4.0|NULL|true|p-3.csv");
}
END_TEST

START_TEST(a_file_with_the_very_name_wins_over_the_pattern) {
    put(r, "a1.csv", "n\n1\n");
    assert_same_text(read_with(r, "path=a[1].csv"), "n int64\n1");
    put(r, "a[1].csv", "n\n2\n");
    assert_same_text(read_with(r, "path=a[1].csv"), "n int64\n2");
    assert_same_text(read_with(r, "path=b*.csv"), "error: no file matches b*.csv");
    assert_contains(read_with(r, "path=b.csv"), "b.csv");
}
END_TEST

START_TEST(many_files_come_in_order) {
    add_text(&expected, "n int64, s text");
    for (int i = 0; i < 600; i++) {
        char name[32], rows[32];
        snprintf(name, sizeof name, "f%03d", i * 7 % 600);
        snprintf(rows, sizeof rows, "n,s\n%d,x\n", i * 7 % 600);
        put(r, name, rows);
        add_format(&expected, "\n%d|x", i);
    }
    assert_same_text(read_with(r, "path=f*"), expected.data);
    ck_assert_uint_eq(dt_memory_storage_open_count(r->storage->files), 0);
}
END_TEST

/* ---- Gzip and pipes ---- */

START_TEST(every_gzip_member_is_read_and_no_shorter_or_damaged_file_passes) {
    add_gzipped(&content, "n\n1", 3);
    add_gzipped(&content, "", 0);
    size_t last_member = content.size;
    add_gzipped(&content, "2\n3\n", 4);
    for (size_t size = last_member + 1; size < content.size; size++) {
        put_bytes(r, "in", content.data, size);
        assert_contains(read_with(r, "path=in"), "in: the gzip data is cut short");
    }
    add_bytes(&content, "\0\0\0", 3);
    put_bytes(r, "in", content.data, content.size);
    assert_same_text(read_with(r, "path=in"), "n int64\n12\n3");
    content.data[content.size - 9] ^= 1;
    put_text(r, "in", &content);
    assert_contains(read_with(r, "path=in"), "damaged");
}
END_TEST

/* A pipe that has been given `content` so far, and never ends. */
static dt_status read_trickle(void *context, void *file, uint64_t offset, void *bytes, size_t size, size_t *moved,
                              dt_error *error) {
    (void)context, (void)file, (void)error;
    *moved = DT_MIN(size, content.size - (size_t)offset);
    memcpy(bytes, content.data + offset, *moved);
    return *moved ? DT_OK : DT_AGAIN;
}

START_TEST(each_row_of_a_trickle_moves_on_at_once) {
    static const char *const lines[][3] = {{"n,s\n1,a\n2,", "b\n", "path=-"},
                                           {"{\"n\":1}\n{\"n\"", ":2}\n", "path=-"},
                                           {"[{\"n\":1},{", "\"n\":2}", "path=-"},
                                           {"1\n", "2\n", "path=-&format=lines"}};
    put(r, "-", "");
    r->storage->faults.streams = true;
    r->storage->faults.methods.read = read_trickle;
    add_text(&content, lines[_i][0]);
    dt_options *options = options_from(lines[_i][2]);
    dt_source *source = dt_reader_new(&r->f->context, options, NULL);
    ck_assert_int_eq(describe(r, source), DT_POLL_READY);
    ck_assert(!source->repeatable);
    dt_operator *scan = source->methods->scan(source, &(dt_scan_spec){0, 1, (const uint32_t[]){0}, .column_count = 1});
    dt_batch *batch;
    for (int row = 0; row < 2; row++) {
        ck_assert_int_eq(next_batch(r, scan, &batch), DT_POLL_READY);
        spell_batch(r, batch);
        ck_assert_int_eq(dt_pull(scan, &(dt_fuel){DT_QUANTUM_FUEL}, &batch), DT_POLL_WAIT_PIPE);
        add_text(&content, lines[_i][1]);
    }
    ck_assert_str_eq(r->table.data, "\n1\n2");
    dt_operator_free(scan);
    source->methods->free(source);
    dt_options_free(options);
}
END_TEST

static dt_poll describe_chunks(dt_source *source, bool can_restart, dt_fuel *fuel) {
    (void)can_restart, (void)fuel;
    source->schema = *fixture_schema(r->f, "chunk text");
    return DT_POLL_READY;
}

static dt_operator *scan_chunks(dt_source *source, const dt_scan_spec *spec) {
    (void)spec;
    return fixture_rows(r->f, &source->schema, "a,;NULL;b\n1;2,a text that is long;\n");
}

static void free_chunks(dt_source *source) { free(source); }

START_TEST(chunks_are_one_stream_of_bytes) {
    static const dt_source_class methods = {.describe = describe_chunks, .scan = scan_chunks, .free = free_chunks};
    r->chunks = malloc(sizeof *r->chunks);
    *r->chunks = (dt_source){.methods = &methods, .split_count = 1, .repeatable = _i};
    assert_same_text(read_with(r, ""), "a int64, b text\n12|a text that is long");
}
END_TEST

/* ---- Limits ---- */

START_TEST(a_row_may_take_an_eighth_of_memory_and_is_read_in_short_quanta) {
    static const char *const shapes[][5] = {
        {"n,s\n1,", "abcdefghij", "\n2,y\n", "abcdefghij", "text\n1|"},
        {"n,s\n1,\"", "ab\"\"c,\r\ndd", "\"\n2,y\n", "ab\"c,\r\ndd", "text\n1|"},
        {"{\"n\":1,\"s\":\"", "\\ud83d\\ude01\\\\a", "\"}\n{\"n\":2,\"s\":\"y\"}", "\U0001F601\\a", "text\n1|"},
        {"[{\"n\":1,\"s\":[", "{\"k\": [1.5, \"\\\"\"]}, ", "0]},{\"n\":2}]", "{\"k\":[1.5,\"\\\"\"]},", "json\n1|["}};
    const char *const *shape = shapes[_i];
    size_t count = (DT_MIB - 100) / strlen(shape[1]);
    add_text(&content, shape[0]);
    add_repeated(&content, shape[1], count);
    add_text(&content, shape[2]);
    put_text(r, "in", &content);
    add_format(&expected, "n int64, s %s", shape[4]);
    add_repeated(&expected, shape[3], count);
    add_text(&expected, _i == 3 ? "0]\n2|NULL" : "\n2|y");
    assert_same_text(read_with(r, "path=in"), expected.data);
    ck_assert_uint_gt(r->f->context.widest_row, DT_MIB / 2);
    assert_quanta_were_short();

    add_text(&content, shape[0]);
    add_repeated(&content, shape[1], count + count / 8);
    put_text(r, "in", &content);
    assert_contains(read_with(r, "path=in"), "the row is longer than 1");
}
END_TEST

START_TEST(a_wide_file_reads_and_one_past_the_limit_is_refused) {
    ck_assert(dt_memory_set_limit(r->f->context.memory, 64 * DT_MIB));
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 5000; column++) {
            add_format(&content, "%s%d%s", row ? "" : "c", column + row, column < 4999 ? "," : "\n");
            add_format(&expected, row ? "%s%d" : "%sc%d int64",
                       column ? row ? "|" : ", "
                       : row  ? "\n"
                              : "",
                       column + row);
        }
    }
    put_text(r, "in", &content);
    assert_same_text(read_with(r, "path=in"), expected.data);
    assert_quanta_were_short();
    add_repeated(&content, "a,", 100001);
    put_text(r, "in", &content);
    assert_contains(read_with(r, "path=in"), "more than 100000 fields");
}
END_TEST

START_TEST(words_are_read_after_a_key_that_was_foreseen) {
    add_text(&content, "{\"a\":true,\"b\":1}\n{\"a\":false,\"b\":2}\n{\"a\":null,\"b\":null}\n{\"a\":true,\"b\":4}\n");
    add_text(&content, "{\"a\":true,\"a\":true,\"b\":5}\n{\"a\":true,\"a\":null,\"b\":6}\n{}\n");
    put_text(r, "in.jsonl", &content);
    assert_same_text(read_with(r, "path=in.jsonl"),
                     "a bool, b int64\ntrue|1\nfalse|2\nNULL|NULL\ntrue|4\ntrue|5\nNULL|6\nNULL|NULL");
}
END_TEST

START_TEST(what_only_resembles_a_word_is_refused) {
    static const char *const near_words[] = {"tru",   "fals", "nul",   "ftrue", "talse",
                                             "fnull", "alse", "truee", "falsey"};
    add_format(&content, "{\"a\":true,\"b\":1}\n{\"a\":%s,\"b\":2}\n{\"a\":true,\"b\":3}\n", near_words[_i]);
    put_text(r, "in.jsonl", &content);
    assert_contains(read_with(r, "path=in.jsonl"), "line 2: invalid JSON");
}
END_TEST

START_TEST(json_past_the_depth_limit_is_refused) {
    add_text(&content, "{\"a\":");
    add_repeated(&content, _i ? "[                                                  " : "[", 2000);
    put_text(r, "in", &content);
    assert_contains(read_with(r, "path=in"), "1024");
}
END_TEST

START_TEST(comments_longer_than_the_sample_are_passed_over) {
    add_repeated(&content, "## a line, of some; length\r\n", 4000);
    add_text(&content, "#id\tn\r\nx\t1\r\ny\t2\t3\r\n");
    put_text(r, "in", &content);
    assert_same_text(read_with(r, "path=in&on_error=skip"), "#id text, n int64\nx|1");
    assert_contains(r->f->warnings, "line 4003");
}
END_TEST

START_TEST(a_scan_holds_little_memory_and_makes_small_batches) {
    add_text(&expected, "n,s\n");
    for (int row = 0; row < 5000; row++) add_format(&expected, "%d,%0300d\n", row, row);
    add_gzipped(&content, expected.data, expected.size);
    put_text(r, "in", &content);
    read_with(r, "path=in");
    ck_assert_uint_le(r->largest_batch_bytes, 2 * r->f->context.batch_bytes);
    if (!DT_CHECKS_ADDRESSES) return; /* Otherwise the peak counts whole pages. */
    ck_assert_uint_le(dt_memory_peak(r->f->context.memory), 256 * DT_KIB + r->largest_batch_bytes);
}
END_TEST

/* ---- Failures ---- */

static void put_mixed_files(void) {
    add_gzipped(&content, "a,a,\"b\"\"\"\n1,a text that is long,\n\n2\n", 36);
    put_text(r, "f1", &content);
    put(r, "f2", "{\"\\u0061\":3,\"c\":[\"a text that is long\"]}");
}

START_TEST(a_failure_of_any_storage_call_is_reported) {
    put_mixed_files();
    add_text(&expected, read_with(r, "path=f1&path=f2"));
    unsigned passed_over = 0;
    for (uint64_t calls = r->storage->faults.calls, call = 1; call <= calls; call++) {
        r->storage->faults.calls = 0;
        r->storage->faults.failing_call = call;
        if (strcmp(read_with(r, "path=f1&path=f2"), expected.data) == 0) {
            passed_over++;
        } else {
            assert_contains(r->table.data, "injected failure");
        }
    }
    /* Each of two passes opens each file again at its end, and a file that is gone by then has been read whole. */
    ck_assert_uint_eq(passed_over, 4);
}
END_TEST

typedef struct stingy {
    uint64_t allowed;
} stingy;

static void *allocate_stingily(void *context, size_t size) {
    return ((stingy *)context)->allowed-- == 0 ? NULL : malloc(size);
}

static void release_stingily(void *context, void *block, size_t size) {
    (void)context, (void)size;
    free(block);
}

START_TEST(a_failure_of_any_allocation_is_reported_and_leaks_nothing) {
    const char *options = "path=f*&filename=true&null_values=x&types.a=int64";
    put_mixed_files();
    r->storage->faults.streams = _i;
    add_text(&expected, read_with(r, options));
    stingy host = {UINT64_MAX};
    dt_allocator allocator = {&host, allocate_stingily, release_stingily};
    dt_memory *own = r->f->context.memory, *memory = dt_memory_new(&allocator, 8 * DT_MIB, false);
    r->f->context.memory = memory;
    for (uint64_t allowed = 0; allowed == 0 || r->f->error.code == DT_NO_MEMORY; allowed++) {
        host.allowed = allowed;
        r->f->error.code = DT_OK;
        read_with(r, options);
        ck_assert_uint_eq(dt_memory_used(memory), 0);
    }
    assert_same_text(r->table.data, expected.data);
    r->f->context.memory = own;
    dt_memory_release(memory);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("read streams");
    TCase *tests = tcase_create("streams");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, masks_agree_with_their_scalar_twins);
    tcase_add_loop_test(tests, the_block_scanner_agrees_with_the_byte_scanner_on_any_text, 1, 3);
    tcase_add_loop_test(tests, one_odd_value_among_numbers_keeps_its_column_text, 1, 3);
    tcase_add_loop_test(tests, a_generated_table_reads_back_however_its_bytes_arrive, 0, 12);
    tcase_add_loop_test(tests, decimals_of_every_shape_keep_their_digits, 0, 4);
    tcase_add_loop_test(tests, columns_that_widen_late_cost_one_more_attempt_together, 0, 2);
    tcase_add_loop_test(tests, a_document_larger_than_memory_streams_by_its_path, 0, 2);
    tcase_add_test(tests, places_that_grow_one_by_one_cost_one_more_attempt);
    tcase_add_loop_test(tests, decimals_on_a_long_pipe_are_floats_that_may_lose_no_digit, 0, 2);
    tcase_add_test(tests, a_column_that_is_not_in_use_never_restarts_the_job_but_its_rows_are_checked);
    tcase_add_test(tests, a_late_value_on_a_long_pipe_names_its_place_and_the_cure);
    tcase_add_test(tests, dates_that_are_ambiguous_at_first_are_decided_by_the_rest_of_the_file);
    tcase_add_loop_test(tests, a_late_key_adds_a_column_and_a_late_object_makes_one_json, 0, 2);
    tcase_add_loop_test(tests, a_late_byte_that_is_not_utf8_is_an_error_or_is_skipped_or_replaced, 0, 2);
    tcase_add_loop_test(tests, a_long_file_in_another_encoding_is_decoded_across_every_boundary, 0, 3);
    tcase_add_test(tests, a_quote_that_is_never_closed_swallows_no_rows_of_a_file_beyond_the_row_limit);
    tcase_add_loop_test(tests, a_late_backslash_or_a_late_last_column_corrects_the_rows_before_it, 0, 2);
    tcase_add_test(tests, numbers_after_a_sample_of_missing_marks_are_still_numbers);
    tcase_add_loop_test(tests, a_number_among_zeros_is_noticed_before_a_percentage_follows_it, 0, 2);
    tcase_add_test(tests, sparse_keys_land_in_their_own_columns);
    tcase_add_loop_test(tests, a_pipe_with_no_row_in_sight_names_the_limit, 0, 2);
    tcase_add_test(tests, the_same_rows_are_skipped_and_counted_whichever_columns_are_in_use);
    tcase_add_test(tests, files_are_sorted_and_matched_by_name_each_in_its_own_dialect);
    tcase_add_test(tests, a_file_with_the_very_name_wins_over_the_pattern);
    tcase_add_test(tests, many_files_come_in_order);
    tcase_add_test(tests, every_gzip_member_is_read_and_no_shorter_or_damaged_file_passes);
    tcase_add_loop_test(tests, each_row_of_a_trickle_moves_on_at_once, 0, 4);
    tcase_add_loop_test(tests, chunks_are_one_stream_of_bytes, 0, 2);
    tcase_add_loop_test(tests, a_row_may_take_an_eighth_of_memory_and_is_read_in_short_quanta, 0, 4);
    tcase_add_test(tests, a_wide_file_reads_and_one_past_the_limit_is_refused);
    tcase_add_test(tests, words_are_read_after_a_key_that_was_foreseen);
    tcase_add_loop_test(tests, what_only_resembles_a_word_is_refused, 0, 9);
    tcase_add_loop_test(tests, json_past_the_depth_limit_is_refused, 0, 2);
    tcase_add_test(tests, comments_longer_than_the_sample_are_passed_over);
    tcase_add_test(tests, a_scan_holds_little_memory_and_makes_small_batches);
    tcase_add_test(tests, a_failure_of_any_storage_call_is_reported);
    tcase_add_loop_test(tests, a_failure_of_any_allocation_is_reported_and_leaks_nothing, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
