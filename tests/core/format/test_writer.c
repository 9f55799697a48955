/* test_writer.c: the writers, against files spelled out by hand and against a writer that goes byte by byte. */
#include "base/string.h"
#include "format/writer.h"
#include "support/fixture_storage.h"

#include <stdio.h>
#include <zlib.h>

static fixture *f;
static fixture_storage *storage;
static dt_options *options;
static bool rows_have_left;

static void set_up(void) {
    f = fixture_new(64 * DT_MIB);
    storage = fixture_add_storage(f);
    options = dt_options_new(NULL);
    rows_have_left = false;
}

static void tear_down(void) {
    fixture_free(f);
    dt_options_free(options);
}

static void set(const char *key, const char *value) { dt_options_add_text(options, key, SIZE_MAX, value, SIZE_MAX); }

static void start(const char *path, const dt_schema *schema, dt_operator *input) {
    set("write", path);
    ck_assert_int_eq(dt_options_check(options, (const dt_option_rule *[]){dt_write_rules, NULL}, "write", NULL), DT_OK);
    ck_assert_msg(dt_writer_check(options, &f->error) == DT_OK, "%s", f->error.message);
    fixture_add_task(f, dt_writer_new(&f->context, options, schema, &rows_have_left, input));
}

static dt_slice write_file(const char *path, const dt_schema *schema, dt_operator *input) {
    start(path, schema, input);
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);
    return dt_memory_storage_get(storage->files, dt_slice_of(path));
}

static const char *written(const char *path, const char *columns, const char *rows) {
    const dt_schema *schema = fixture_schema(f, columns);
    return dt_arena_copy(&f->arena, write_file(path, schema, fixture_rows(f, schema, rows))).data;
}

#define EVERY_TYPE "b bool, i int64, x float64, d date, t timestamp, s text, y bytes, j json, n null"
#define EVERY_VALUE                                                                                                    \
    "true|-9223372036854775808|2|2026-01-31|2026-01-31 08:00:00|say \"\\\"\n|a\xff\"|{\"k\":\n[1]}|NULL;"              \
    "NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL;"                                                                    \
    "false|0|-inf|0001-01-01|1969-12-31 23:59:59.5||z|null|NULL"

START_TEST(csv_spells_every_type) {
    ck_assert_str_eq(written("out", EVERY_TYPE, EVERY_VALUE),
                     "b,i,x,d,t,s,y,j,n\n"
                     "true,-9223372036854775808,2.0,2026-01-31,2026-01-31 08:00:00,\"say \"\"\\\"\"\n\","
                     "\"a\\xFF\\x22\",\"{\"\"k\"\":\n[1]}\",\n"
                     "\"\",,,,,,,,\n"
                     "false,0,-Infinity,0001-01-01,1969-12-31 23:59:59.5,\"\",z,,\n");
    ck_assert(!rows_have_left);
}
END_TEST

START_TEST(json_lines_spell_every_type) {
    ck_assert_str_eq(
        written("out.jsonl", EVERY_TYPE, EVERY_VALUE),
        "{\"b\":true,\"i\":-9223372036854775808,\"x\":2.0,\"d\":\"2026-01-31\",\"t\":\"2026-01-31 08:00:00\","
        "\"s\":\"say \\\"\\\\\\\"\\n\",\"y\":\"a\\\\xFF\\\\x22\",\"j\":{\"k\": [1]},\"n\":null}\n"
        "{\"b\":null,\"i\":null,\"x\":null,\"d\":null,\"t\":null,\"s\":null,\"y\":null,\"j\":null,\"n\":null}\n"
        "{\"b\":false,\"i\":0,\"x\":\"-Infinity\",\"d\":\"0001-01-01\",\"t\":\"1969-12-31 23:59:59.5\",\"s\":\"\","
        "\"y\":\"z\",\"j\":null,\"n\":null}\n");
}
END_TEST

START_TEST(the_format_follows_the_ending_unless_it_is_given) {
    ck_assert_str_eq(written("a.TSV", "k int64, s text", "1|a,b;2|c\td"), "k\ts\n1\ta,b\n2\t\"c\td\"\n");
    ck_assert_str_eq(written("a.ndjson", "a_rather_long_\"name\" int64", "1"), "{\"a_rather_long_\\\"name\\\"\":1}\n");
    ck_assert_str_eq(written("a.json", "k int64", "1;2"), "[\n{\"k\":1},\n{\"k\":2}\n]\n");
    set("format", "csv");
    set("header", "false");
    set("delimiter", " ");
    ck_assert_str_eq(written("a.json", "t timestamp, s text", "2026-01-31|a b"), "\"2026-01-31 00:00:00\" \"a b\"\n");
}
END_TEST

START_TEST(no_rows_still_make_a_file) {
    ck_assert_str_eq(written("a.csv", "k int64, 2026 text", ""), "k,\"2026\"\n");
    ck_assert_str_eq(written("a.jsonl", "k int64", ""), "");
    ck_assert_str_eq(written("a.json", "k int64", ""), "[]\n");
}
END_TEST

START_TEST(a_row_of_nulls_is_marked_however_wide_it_is) {
    dt_schema schema = {0};
    for (uint32_t i = 0; i < 1000; i++)
        dt_schema_add(&schema, &f->arena, (dt_field){dt_slice_of("k"), DT_INT64, .id = i});
    char rows[2 * 1000 * 5] = "1", *end = rows + 1;
    for (size_t i = 1; i < 2000; i++, end += 5) memcpy(end, i == 1000 ? ";NULL" : "|NULL", 6);
    set("header", "false");
    dt_slice file = write_file("a.csv", &schema, fixture_rows(f, &schema, rows));
    ck_assert_uint_eq(file.size, 1001 + 1002);
    ck_assert_mem_eq(file.data + 1001, "\"\",", 3);
}
END_TEST

static const char *written_text(const char *text) {
    char row[100];
    snprintf(row, sizeof row, "%s|NULL", text);
    return written("a.csv", "s text, k int64", row);
}

START_TEST(text_is_quoted_only_where_it_would_not_read_back) {
    static const char *const quoted[] = {"",
                                         " a",
                                         "a ",
                                         "a\t",
                                         "a\rb",
                                         "12",
                                         "-1.5e3",
                                         ".5",
                                         "+7",
                                         "TRUE",
                                         "false",
                                         "NaN",
                                         "-Infinity",
                                         "inf",
                                         "007",
                                         "1E5",
                                         "1/2/2026",
                                         "\xEF\xBB\xBFx",
                                         "2026-01-31",
                                         "2026-01-31T08:00:00Z",
                                         "2026-01-31 08:00:00 UTC",
                                         "0123456789abcdef,"};
    static const char *const bare[] = {
        "a",    "a b", "id001", "null", "NA",  "-",          "truth",      "infant",
        "nano", "3M",  "e5",    "=1",   "été", "1st street", "ten  bytes", "0123456789abcdef"};
    char expected[100];
    set("header", "false");
    for (size_t i = 0; i < DT_COUNT_OF(quoted); i++) {
        snprintf(expected, sizeof expected, "\"%s\",\n", quoted[i]);
        ck_assert_str_eq(written_text(quoted[i]), expected);
    }
    for (size_t i = 0; i < DT_COUNT_OF(bare); i++) {
        snprintf(expected, sizeof expected, "%s,\n", bare[i]);
        ck_assert_str_eq(written_text(bare[i]), expected);
    }
    ck_assert_str_eq(written("a.csv", "s text", "a\tb;NULL;;c"), "\"a\tb\"\n\n\"\"\nc\n");
}
END_TEST

START_TEST(a_spreadsheet_gets_a_mark_and_no_formula) {
    set("spreadsheet", "true");
    ck_assert_str_eq(written("a.csv", "=s text, k int64", "=1+1|-1;@a|2; +b|3;-|4;\tc|5;a=b|6"),
                     "\xEF\xBB\xBF\"'=s\",k\n\"'=1+1\",-1\n\"'@a\",2\n\"' +b\",3\n\"'-\",4\n\"'\tc\",5\na=b,6\n");
}
END_TEST

START_TEST(options_that_do_not_go_together_are_refused) {
    static const char *const cases[][4] = {
        {"a.parquet", "header", "true", "no format"}, {"a.csv.zst", "header", "true", "no format"},
        {"", "header", "true", "path is empty"},      {"a.jsonl", "delimiter", ";", "`delimiter` is for csv"},
        {"a.csv", "delimiter", "::", "not \"::\""},   {"a.csv", "delimiter", ".", "part of a number"},
        {"a.csv", "delimiter", "", "one ASCII"},      {"a.json.gz", "spreadsheet", "true", "`spreadsheet` is for"},
    };
    set("write", cases[_i][0]);
    set(cases[_i][1], cases[_i][2]);
    ck_assert_int_eq(dt_writer_check(options, &f->error), DT_BAD_OPTION);
    ck_assert_msg(strstr(f->error.message, cases[_i][3]), "%s", f->error.message);
}
END_TEST

/* ---- Many rows ---- */

typedef struct reference {
    bool is_json;
    uint64_t seed;
    dt_string text;
} reference;

static void put(reference *expected, const char *text) { dt_string_append_text(&expected->text, text); }

static void put_reference_text(reference *expected, const char *text) {
    bool quoted = expected->is_json || !*text || strpbrk(text, "\",\n");
    put(expected, quoted ? "\"" : "");
    for (; *text; text++) {
        const char *escape = *text == '"' ? "\"\"" : NULL;
        if (expected->is_json) escape = *text == '"' ? "\\\"" : *text == '\n' ? "\\n" : *text == 1 ? "\\u0001" : NULL;
        dt_string_append(&expected->text, escape ? dt_slice_of(escape) : (dt_slice){text, 1});
    }
    put(expected, quoted ? "\"" : "");
}

/* Mostly short, at times larger than any buffer. A text is clean, or has one special byte, or nothing else. */
static const char *random_text(uint64_t *seed) {
    static char text[150000];
    uint64_t kind = test_random(seed) % 400;
    size_t size = test_random(seed) % (kind == 0 ? sizeof text : kind < 5 ? 9000 : 40);
    char special = "\",\n\1"[test_random(seed) % 4];
    memset(text, test_random(seed) % 8 ? 'x' : special, size);
    if (size && test_random(seed) % 2) text[test_random(seed) % size] = special;
    text[size] = 0;
    return text;
}

/* The columns are named c, and are text and int64 by turns. */
static void fill_random(void *state, uint64_t row_number, dt_batch *batch, uint32_t slot) {
    (void)row_number;
    reference *expected = state;
    size_t start = expected->text.size;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        dt_vector *vector = batch->columns[i];
        put(expected, expected->is_json ? (i ? ",\"c\":" : "{\"c\":") : i ? "," : "");
        if (test_random(&expected->seed) % 10 == 0) {
            dt_vector_set_null(vector, slot);
            put(expected, expected->is_json ? "null" : "");
        } else if (vector->type == DT_INT64) {
            vector->ints[slot] = (int64_t)test_random(&expected->seed) >> slot % 64;
            dt_string_format(&expected->text, "%lld", (long long)vector->ints[slot]);
        } else {
            const char *text = random_text(&expected->seed);
            if (!dt_vector_set_text(vector, slot, dt_slice_of(text))) ck_abort_msg("no memory");
            put_reference_text(expected, text);
        }
    }
    if (batch->column_count > 1 && expected->text.size - start == batch->column_count - 1) { /* Nothing but NULLs. */
        expected->text.size = start;
        for (uint32_t i = 1; i < batch->column_count; i++) put(expected, i == 1 ? ",\"\"" : ",");
    }
    put(expected, expected->is_json ? "}\n" : "\n");
}

static const dt_schema *alternating_schema(uint32_t count) {
    dt_schema *schema = dt_arena_alloc(&f->arena, 1, sizeof *schema);
    for (uint32_t i = 0; i < count; i++) {
        dt_schema_add(schema, &f->arena, (dt_field){dt_slice_of("c"), i % 2 ? DT_INT64 : DT_TEXT, .id = i});
    }
    return schema;
}

static dt_slice gunzip(dt_slice packed, size_t room) {
    char *text = dt_arena_alloc(&f->arena, room, 1);
    z_stream stream = {.next_in = (Bytef *)packed.data,
                       .avail_in = (uInt)packed.size,
                       .next_out = (Bytef *)text,
                       .avail_out = (uInt)room};
    ck_assert_int_eq(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
    ck_assert(inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_in);
    inflateEnd(&stream);
    return (dt_slice){text, stream.total_out};
}

START_TEST(rows_of_any_size_match_the_reference_on_awkward_storage) {
    static const char *const paths[] = {"a.csv", "a.jsonl", "a.csv.gz", "a.jsonl.gz"};
    uint32_t column_count = _i < 4 ? 3 : 2000;
    reference expected = {.is_json = _i % 2, .seed = (uint64_t)_i, .text.memory = f->context.memory};
    const dt_schema *schema = alternating_schema(column_count);
    storage->faults.delays = true;
    storage->faults.max_move = 50000;
    set("header", "false");
    dt_slice actual =
        write_file(paths[_i % 4], schema, fixture_generate(f, schema, 6000 / column_count, fill_random, &expected));
    if (_i % 4 > 1) actual = gunzip(actual, expected.text.size + 1);
    ck_assert(dt_slice_equals(actual, dt_string_slice(&expected.text)));
    ck_assert_uint_gt(f->quanta, expected.text.size / (4 * DT_QUANTUM_FUEL));
    dt_string_clear(&expected.text);
}
END_TEST

static void fill_count(void *state, uint64_t row_number, dt_batch *batch, uint32_t slot) {
    (void)state;
    batch->columns[0]->ints[slot] = (int64_t)row_number;
}

static void fill_near_powers(void *expected, uint64_t row_number, dt_batch *batch, uint32_t slot) {
    int64_t value = 1;
    for (uint64_t power = row_number / 256; power > 0; power--) value *= 10;
    value = row_number % 256 < 128 ? value * (int64_t)(row_number % 128) / 200 : value - 1 + (int64_t)row_number % 2;
    batch->columns[0]->ints[slot] = value;
    dt_string_format(expected, "%lld\n", (long long)value);
}

START_TEST(integers_of_every_length_are_spelled_as_printf_does) {
    const dt_schema *schema = fixture_schema(f, "k int64");
    dt_string expected = {.memory = f->context.memory};
    set("header", "false");
    dt_slice actual = write_file("a", schema, fixture_generate(f, schema, 16 * 256, fill_near_powers, &expected));
    ck_assert(dt_slice_equals(actual, dt_string_slice(&expected)));
    dt_string_clear(&expected);
}
END_TEST

START_TEST(a_failure_of_any_storage_call_keeps_the_old_file) {
    const dt_schema *schema = fixture_schema(f, "k int64");
    dt_slice path = dt_slice_of("a.csv"), old = dt_slice_of("old");
    ck_assert(dt_memory_storage_put(storage->files, path, old));
    for (uint64_t call = 1;; call++) {
        storage->faults.failing_call = storage->faults.calls + call;
        start(path.data, schema, fixture_generate(f, schema, 30000, fill_count, NULL));
        if (fixture_run(f) == DT_POLL_DONE) break;
        ck_assert_int_eq(f->error.code, DT_IO_ERROR);
        f->error.code = DT_OK;
        while (dt_scheduler_drop_task(&f->scheduler)) continue;
        ck_assert(dt_slice_equals(dt_memory_storage_get(storage->files, path), old));
        ck_assert_uint_eq(dt_memory_storage_bytes(storage->files), old.size);
    }
    ck_assert_uint_gt(storage->faults.failing_call, storage->faults.calls);
}
END_TEST

static dt_poll wait_for_host(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)op, (void)fuel, (void)out;
    return DT_POLL_WAIT_HOST_INPUT;
}

START_TEST(a_stream_gets_nothing_before_the_first_rows_and_then_all_that_has_come) {
    static const dt_operator_class methods = {.next = wait_for_host};
    const char *path = _i ? "pipe.gz" : "pipe";
    const dt_schema *schema = fixture_schema(f, "k int64");
    dt_operator *input = dt_operator_new(&f->context, &methods, sizeof *input, NULL, NULL);
    storage->faults.streams = storage->faults.delays = true;
    start(path, schema, input);
    ck_assert_int_eq(fixture_run(f), DT_POLL_WAIT_HOST_INPUT);
    ck_assert(storage->faults.bytes_written == 0 && !rows_have_left);

    input->parked = fixture_batch(f, schema, "1;2");
    ck_assert_int_eq(fixture_run(f), DT_POLL_WAIT_HOST_INPUT);
    ck_assert(storage->faults.bytes_written >= strlen("k\n1\n2\n") && rows_have_left);

    dt_operator_stop(input);
    ck_assert_int_eq(fixture_run(f), DT_POLL_DONE);
    dt_slice actual = dt_memory_storage_get(storage->files, dt_slice_of(path));
    ck_assert(dt_slice_is(_i ? gunzip(actual, 100) : actual, "k\n1\n2\n"));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("writer");
    TCase *cases = tcase_create("writer");
    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_add_test(cases, csv_spells_every_type);
    tcase_add_test(cases, json_lines_spell_every_type);
    tcase_add_test(cases, the_format_follows_the_ending_unless_it_is_given);
    tcase_add_test(cases, no_rows_still_make_a_file);
    tcase_add_test(cases, a_row_of_nulls_is_marked_however_wide_it_is);
    tcase_add_test(cases, text_is_quoted_only_where_it_would_not_read_back);
    tcase_add_test(cases, a_spreadsheet_gets_a_mark_and_no_formula);
    tcase_add_loop_test(cases, options_that_do_not_go_together_are_refused, 0, 8);
    tcase_add_loop_test(cases, rows_of_any_size_match_the_reference_on_awkward_storage, 0, 6);
    tcase_add_test(cases, integers_of_every_length_are_spelled_as_printf_does);
    tcase_add_test(cases, a_failure_of_any_storage_call_keeps_the_old_file);
    tcase_add_loop_test(cases, a_stream_gets_nothing_before_the_first_rows_and_then_all_that_has_come, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
