/* test_dvt.c: .dvt files read back as they were written, or fail. */
#include "format/reader.h"
#include "format/writer.h"
#include "support/fixture_storage.h"

#include <stdio.h>
#include <stdlib.h>

#define COLUMNS "b bool, i int64, x float64, d date, t timestamp, s text, y bytes, j json, n null"
#define ROW_0 "true|-9223372036854775808|0.1|2026-01-31|2026-01-31 08:00:00|longer than twelve|007|[1]|NULL"
#define ROW_1 "NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL"
#define ROW_2 "false|0|-0.0|0001-01-01|1969-12-31 23:59:59.5||z|null|NULL"

static fixture *f;
static fixture_storage *storage;

static void set_up(void) {
    f = fixture_new(8 * DT_MIB);
    storage = fixture_add_storage(f);
}

static void tear_down(void) { fixture_free(f); }

static dt_options *options_with(const char *key, const char *path) {
    dt_options *options = dt_options_new(NULL);
    dt_options_add_text(options, key, SIZE_MAX, path, SIZE_MAX);
    return options;
}

static dt_slice write_dvt(const char *path, const dt_schema *schema, dt_operator *rows) {
    dt_options *options = options_with("write", path);
    bool rows_have_left = false;
    fixture_add_task(f, dt_writer_new(&f->context, options, schema, &rows_have_left, rows));
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);
    dt_options_free(options);
    return dt_arena_copy(&f->arena, dt_memory_storage_get(storage->files, dt_slice_of(path)));
}

/* Shows all columns of the rows to `visit`. Returns how the reading ended, and leaves a failure's words behind. */
static dt_status read_dvt(const char *path, int64_t partition, batch_visitor visit, void *state) {
    dt_options *options = options_with("path", path);
    if (partition >= 0) dt_options_add_int64(options, "partition", SIZE_MAX, partition);
    dt_source *source = dt_reader_new(&f->context, options, NULL);
    dt_poll poll = DT_POLL_YIELD;
    while (poll != DT_POLL_READY && poll != DT_POLL_FAILED) {
        poll = source->methods->describe(source, true, &(dt_fuel){DT_QUANTUM_FUEL});
    }
    if (poll == DT_POLL_READY) {
        uint32_t columns[1000];
        for (uint32_t i = 0; i < source->schema.count; i++) columns[i] = i;
        dt_scan_spec spec = {0, source->split_count, columns, .column_count = source->schema.count};
        fixture_add_sink(f, source->methods->scan(source, &spec), visit, state);
        if (fixture_run(f) == DT_POLL_DONE) ck_assert_uint_eq(source->done, source->total);
        while (dt_scheduler_drop_task(&f->scheduler)) continue;
    }
    source->methods->free(source);
    dt_options_free(options);
    dt_status status = f->error.code;
    f->error.code = DT_OK;
    return status;
}

static void spell(void *state, const dt_batch *batch) {
    char *text = state, scratch[64];
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t i = 0; i < batch->column_count; i++) {
            bool has_value = dt_vector_has_value(batch->columns[i], row);
            dt_slice value = has_value ? dt_vector_spell(batch->columns[i], row, scratch) : dt_slice_of("NULL");
            size_t size = strlen(text);
            snprintf(text + size, 8192 - size, "%s%.*s", i ? "|" : size ? ";" : "", DT_SLICE_ARGS(value));
        }
    }
}

/* NULL after a failure. */
static const char *rows_of(const char *path, int64_t partition) {
    static char text[8192];
    text[0] = 0;
    return read_dvt(path, partition, spell, text) == DT_OK ? text : NULL;
}

static dt_slice write_rows(const char *path, const char *columns, const char *rows) {
    const dt_schema *schema = fixture_schema(f, columns);
    return write_dvt(path, schema, fixture_rows(f, schema, rows));
}

START_TEST(every_type_reads_back_from_files_and_awkward_streams) {
    f->context.compression = (dt_compression)(_i % 3);
    storage->faults.delays = storage->faults.streams = _i >= 3;
    storage->faults.max_move = _i >= 3 ? 7 : 0;
    write_rows("a.dvt", COLUMNS, ROW_0 ";" ROW_1 ";" ROW_2);
    f->context.batch_rows = 2;
    ck_assert_pstr_eq(rows_of("a.dvt", -1), ROW_0 ";" ROW_1 ";" ROW_2);
    ck_assert_pstr_eq(rows_of("a.dvt", 0), ROW_0 ";" ROW_1 ";" ROW_2);
    ck_assert_pstr_eq(rows_of("a.dvt", 1), "");
    write_rows("empty.dvt", COLUMNS, "");
    ck_assert_pstr_eq(rows_of("empty.dvt", -1), "");
    ck_assert_pstr_eq(rows_of("empty.dvt", 0), "");
}
END_TEST

START_TEST(standard_input_is_recognised_and_checked_to_its_end) {
    dt_slice bytes = write_rows("a.dvt", COLUMNS, ROW_0 ";" ROW_1);
    storage->faults.delays = storage->faults.streams = true;
    storage->faults.max_move = _i ? 3 : 0;
    for (size_t size = 1; size <= bytes.size; size++) {
        ck_assert(dt_memory_storage_put(storage->files, dt_slice_of("-"), (dt_slice){bytes.data, size}));
        ck_assert_pstr_eq(rows_of("-", -1), size == bytes.size ? ROW_0 ";" ROW_1 : NULL);
    }
}
END_TEST

START_TEST(files_are_matched_by_column_name) {
    write_rows("1.dvt", "a int64, b null", "1|NULL");
    write_rows("2.dvt", "c date, b text, a int64", "2026-01-31|x|2");
    ck_assert_pstr_eq(rows_of("*.dvt", -1), "1|NULL|NULL;2|x|2026-01-31");
    write_rows("3.dvt", "a text", "3");
    ck_assert_pstr_eq(rows_of("*.dvt", -1), NULL);
    ck_assert_ptr_nonnull(strstr(f->error.message, "3.dvt: column \"a\" is text, and int64 in the files before it"));
}
END_TEST

/* ---- Many rows: row n holds n in every number, and is in partition n / run_rows % 7 ---- */

typedef struct numbering {
    uint32_t run_rows;
    size_t text_bytes;
    int64_t partition;
    uint64_t next, count;
} numbering;

static char filler[DT_MIB];

static void fill_numbered(void *state, uint64_t number, dt_batch *batch, uint32_t slot) {
    const numbering *rows = state;
    batch->partition = (uint32_t)(number / rows->run_rows % 7);
    if (!dt_vector_set_text(batch->columns[0], slot, (dt_slice){filler, rows->text_bytes - number % 5})) abort();
    for (uint32_t i = 1; i < batch->column_count; i++) batch->columns[i]->words[slot] = number;
}

static void expect_numbered(void *state, const dt_batch *batch) {
    numbering *rows = state;
    for (uint32_t row = 0; row < batch->row_count; row++, rows->next++, rows->count++) {
        while (rows->partition >= 0 && rows->next / rows->run_rows % 7 != (uint64_t)rows->partition) rows->next++;
        bool is_right = batch->columns[0]->texts[row].size == rows->text_bytes - rows->next % 5;
        for (uint32_t i = 1; i < batch->column_count; i++) is_right &= batch->columns[i]->words[row] == rows->next;
        if (!is_right) ck_abort_msg("row %llu is wrong", (unsigned long long)rows->next);
    }
}

static const struct {
    uint32_t rows, run_rows, batch_rows, columns;
    size_t text_bytes;
} shapes[] = {{7 * 4096, 4096, 512, 3, 40},
              {7 * 256, 1, 1, 2, 8},
              {14, 1, 1, 2, DT_MIB - 1000},
              {14, 2, 2, 256, 8},
              {14, 2, 2, 700, 8}};

START_TEST(a_partition_is_read_by_the_index) {
    dt_schema *schema = (dt_schema *)fixture_schema(f, "s text");
    while (schema->count < shapes[_i].columns) {
        char name[16];
        snprintf(name, sizeof name, "n%u", (unsigned)schema->count);
        ck_assert(dt_schema_add(schema, &f->arena,
                                (dt_field){dt_arena_copy(&f->arena, dt_slice_of(name)), .type = DT_INT64}));
    }
    f->context.batch_rows = shapes[_i].batch_rows;
    f->context.compression = DT_COMPRESSION_NONE;
    numbering rows = {shapes[_i].run_rows, shapes[_i].text_bytes, -1, 0, 0};
    dt_options *options = options_with("write", "a.dvt");
    dt_operator *input = fixture_generate(f, schema, shapes[_i].rows, fill_numbered, &rows);
    fixture_add_task(f, dt_writer_new(&f->context, options, schema, &(bool){false}, input));
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);
    dt_options_free(options);

    for (rows.partition = -1; rows.partition < 7; rows.partition += 3) {
        rows.next = rows.count = storage->faults.bytes_read = 0;
        ck_assert_msg(read_dvt("a.dvt", rows.partition, expect_numbered, &rows) == DT_OK, "%s", f->error.message);
        ck_assert_uint_eq(rows.count, shapes[_i].rows / (rows.partition < 0 ? 1 : 7));
    }
    size_t size = dt_memory_storage_get(storage->files, dt_slice_of("a.dvt")).size;
    if (size > DT_MIB) ck_assert_uint_lt(storage->faults.bytes_read, size / 4);
}
END_TEST

/* ---- Damage. The lowest bit of a loop test's index makes the file a stream. ---- */

static const char *rows_in(dt_slice bytes, int64_t partition) {
    ck_assert(dt_memory_storage_put(storage->files, dt_slice_of("bad.dvt"), bytes));
    const char *rows = rows_of("bad.dvt", partition);
    if (!rows) ck_assert_msg(strncmp(f->error.message, "bad.dvt: ", 9) == 0, "%s", f->error.message);
    return rows;
}

START_TEST(a_file_cut_anywhere_is_an_error) {
    dt_slice bytes = write_rows("a.dvt", "k int64, s text", "1|longer than twelve;2|NULL");
    storage->faults.streams = _i % 2;
    while (bytes.size--) {
        ck_assert_pstr_eq(rows_in(bytes, _i / 2 - 1), NULL);
        ck_assert_msg(strstr(f->error.message, "cut short"), "%s", f->error.message);
    }
}
END_TEST

START_TEST(a_flipped_bit_anywhere_is_an_error) {
    dt_slice bytes = write_rows("a.dvt", "k int64, s text", "1|longer than twelve;2|NULL");
    storage->faults.streams = _i % 2;
    for (size_t at = 0; at < bytes.size; at++) {
        char *byte = (char *)bytes.data + at;
        *byte ^= (char)(1 << at % 8);
        ck_assert_msg(!rows_in(bytes, _i / 2 - 1), "byte %zu is not checked", at);
        *byte ^= (char)(1 << at % 8);
    }
    ck_assert_pstr_eq(rows_in(bytes, _i / 2 - 1), "1|longer than twelve;2|NULL");
}
END_TEST

START_TEST(two_files_joined_are_an_error) {
    dt_slice bytes = write_rows("a.dvt", "k int64", "1;2");
    storage->faults.streams = _i % 2;
    char twice[1024];
    memcpy(twice, bytes.data, bytes.size);
    memcpy(twice + bytes.size, bytes.data, bytes.size);
    ck_assert_pstr_eq(rows_in((dt_slice){twice, 2 * bytes.size}, _i / 2 - 1), NULL);
    ck_assert_ptr_nonnull(strstr(f->error.message, "two files are joined"));
}
END_TEST

START_TEST(a_newer_version_and_another_format_are_named) {
    dt_slice bytes = write_rows("a.dvt", "k int64", "1");
    ck_assert_mem_eq(bytes.data, "\x89\x44\x56\x54\x0d\x0a\x1a\x0a\2\0\0\0\0\0\0\0DTB", 19);
    ((char *)bytes.data)[8] = 3;
    ck_assert_pstr_eq(rows_in(bytes, -1), NULL);
    ck_assert_ptr_nonnull(strstr(f->error.message, "format version 3, and this build reads up to version 2"));
    ck_assert_pstr_eq(rows_in(dt_slice_of("k\n1\n"), -1), NULL);
    ck_assert_ptr_nonnull(strstr(f->error.message, "does not start as a .dvt file does"));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("dvt");
    TCase *tests = tcase_create("dvt");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, every_type_reads_back_from_files_and_awkward_streams, 0, 6);
    tcase_add_loop_test(tests, standard_input_is_recognised_and_checked_to_its_end, 0, 2);
    tcase_add_test(tests, files_are_matched_by_column_name);
    tcase_add_loop_test(tests, a_partition_is_read_by_the_index, 0, DT_COUNT_OF(shapes));
    tcase_add_loop_test(tests, a_file_cut_anywhere_is_an_error, 0, 4);
    tcase_add_loop_test(tests, a_flipped_bit_anywhere_is_an_error, 0, 4);
    tcase_add_loop_test(tests, two_files_joined_are_an_error, 0, 4);
    tcase_add_test(tests, a_newer_version_and_another_format_are_named);
    suite_add_tcase(suite, tests);
    return suite;
}
