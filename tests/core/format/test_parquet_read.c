/* Reading Parquet from awkward storage, with no room for pages, and from damaged files. The files are pyarrow's, by
 * tests/samples/make_parquet.py. Values of every type are tested in tests/python/test_parquet_reading.py. */
#include "format/reading.h"

#include "base/datetime.h"
#include "support/main.h"

static const char *const kinds[] = {"dictionary", "plain", "delta"};

enum { KIND_COUNT = DT_COUNT_OF(kinds), ROWS = 1200, SMALL_ROWS = 24 };

static text sample(int kind, const char *size) {
    char path[100], bytes[4096];
    snprintf(path, sizeof path, "tests/samples/%s%s.parquet", kinds[kind % KIND_COUNT], size);
    FILE *file = fopen(path, "rb");
    ck_assert_ptr_nonnull(file);
    text content = {0};
    add_text(&content, "");
    while (!feof(file) && !ferror(file)) add_bytes(&content, bytes, fread(bytes, 1, sizeof bytes, file));
    fclose(file);
    return content;
}

static void add_row(text *rows, int n) {
    static const char *const quarters[] = {".0", ".25", ".5", ".75"};
    add_format(rows, "\n%d|", n);
    if (n % 7) add_format(rows, "%d%s", n / 4, quarters[n % 4]);
    add_text(rows, n % 7 ? "|" : "NULL|");
    if (n % 5) add_format(rows, "the word number %d", n * 7 % 400);
    add_format(rows, "%s|%s|", n % 5 ? "" : "NULL", n % 3 ? "false" : "true");
    add_format(rows, "%s%d.%02d|", n < 50 ? "-" : "", abs(n - 50) / 100, abs(n - 50) % 100);
    if (n % 9 == 0) {
        add_text(rows, "NULL");
        return;
    }
    add_text(rows, "{\"tags\":[");
    for (int i = 0; i < n % 4; i++) add_format(rows, "%s%d", i ? "," : "", n);
    dt_civil_date day = dt_civil_from_days(n);
    add_format(rows, "],\"day\":\"%d-%02d-%02d\"}", (int)day.year, (int)day.month, (int)day.day);
}

static void assert_rows(const char *got, int count) {
    text rows = {0};
    add_text(&rows, "id int64, real float64, word text, flag bool, money decimal(20,2), ");
    add_text(&rows, "nest struct(tags list(int64), day date)");
    for (int n = 0; n < count; n++) add_row(&rows, n);
    assert_same_text(got, rows.data);
    free(rows.data);
}

START_TEST(rows_are_the_same_from_any_storage_and_with_no_room_for_pages) {
    int way = _i / KIND_COUNT;
    bool has_no_room = way & 1, is_awkward = way & 2, is_pipe = way & 4;
    reading *r = reading_new(has_no_room ? DT_MIB / 2 : 8 * DT_MIB);
    text content = sample(_i, "");
    put_text(r, "in", &content);
    if (has_no_room) r->f->context.page_bytes = DT_MIB;
    if (is_awkward) {
        r->storage->faults.delays = true;
        r->storage->faults.max_move = 7;
        r->f->context.simd = DT_SIMD_NONE;
        r->f->context.batch_rows = 67;
    }
    r->storage->faults.streams = is_pipe;
    assert_rows(read_with(r, "path=in"), ROWS);
    ck_assert_int_eq(r->f->context.spilled_bytes > 0, has_no_room || is_pipe);
    ck_assert_uint_eq(r->f->context.page_bytes, has_no_room ? DT_MIB : 0);
    ck_assert_int_lt(r->most_fuel, 3 * DT_QUANTUM_FUEL);
    reading_free(r);
}
END_TEST

START_TEST(one_column_takes_little_more_than_its_bytes_and_the_footer) {
    reading *r = reading_new(8 * DT_MIB);
    text content = sample(0, "");
    size_t footer_size = dt_load32(content.data + content.size - 8), size = content.size;
    put_text(r, "in.parquet", &content);
    r->columns = 1 << 3;
    assert_contains(read_with(r, "path=in.parquet"), "flag bool\ntrue\nfalse\nfalse\ntrue");
    ck_assert_uint_lt(r->storage->faults.bytes_moved, 2 * footer_size + size / 6);
    reading_free(r);
}
END_TEST

START_TEST(each_failure_of_storage_is_reported) {
    for (uint64_t call = 1, has_failed = true; has_failed; call++) {
        reading *r = reading_new(DT_MIB / 2);
        text content = sample(_i, "");
        put_text(r, "in", &content);
        r->f->context.page_bytes = DT_MIB;
        r->columns = 1 << 2;
        r->storage->faults.failing_call = call;
        const char *got = read_with(r, "path=in");
        has_failed = r->storage->faults.has_failed;
        /* The last call only asks whether the file has changed. */
        bool is_last = !has_failed || call == r->storage->faults.calls;
        if (!is_last || strncmp(got, "error: ", 7) == 0) assert_contains(got, "injected failure");
        if (!has_failed) assert_contains(got, "word text\nNULL\nthe word number 7");
        reading_free(r);
    }
}
END_TEST

static void *allocate_unless_due(void *left, size_t size) { return --*(int64_t *)left ? malloc(size) : NULL; }

START_TEST(each_failed_allocation_is_an_error_that_leaks_nothing) {
    text content = sample(_i, "-small");
    for (int64_t failing = 2, left = 0; left <= 0; failing++) {
        reading *r = reading_new(8 * DT_MIB);
        dt_allocator allocator = {&left, allocate_unless_due, dt_malloc_allocator()->release};
        dt_memory *fixtures_memory = r->f->context.memory;
        left = failing;
        dt_memory *memory = r->f->context.memory = dt_memory_new(&allocator, 8 * DT_MIB, false);
        put_bytes(r, "in.parquet", content.data, content.size);
        const char *got = read_with(r, "path=in.parquet");
        if (strncmp(got, "error: ", 7) == 0) {
            assert_contains(got, "out of memory");
        } else {
            assert_rows(got, SMALL_ROWS);
        }
        ck_assert_uint_eq(dt_memory_used(memory), 0);
        dt_memory_release(memory);
        r->f->context.memory = fixtures_memory;
        reading_free(r);
    }
    free(content.data);
}
END_TEST

START_TEST(a_file_cut_anywhere_is_an_error) {
    reading *r = reading_new(8 * DT_MIB);
    text content = sample(0, "-small");
    for (size_t size = 0; size < content.size; size++) {
        put_bytes(r, "in.parquet", content.data, size);
        assert_contains(read_with(r, "path=in.parquet"), "error: in.parquet: it ends at byte");
    }
    free(content.data);
    reading_free(r);
}
END_TEST

/* With no checksums a changed byte may give other values. */
START_TEST(any_changed_byte_gives_rows_or_an_error_that_names_the_file) {
    reading *r = reading_new(8 * DT_MIB);
    text content = sample(_i, "-small");
    uint64_t seed = (uint64_t)_i;
    for (size_t at = 0; at < content.size; at++) {
        char before = content.data[at];
        content.data[at] = (char)(at % 2 ? test_random(&seed) : (uint8_t)before ^ 1U << test_random(&seed) % 8);
        put_bytes(r, "in.parquet", content.data, content.size);
        const char *got = read_with(r, "path=in.parquet");
        if (strncmp(got, "error: ", 7) == 0) assert_contains(got, "error: in.parquet: ");
        content.data[at] = before;
    }
    free(content.data);
    reading_free(r);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("parquet_read");
    TCase *tests = tcase_create("parquet_read");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, rows_are_the_same_from_any_storage_and_with_no_room_for_pages, 0, 8 * KIND_COUNT);
    tcase_add_test(tests, one_column_takes_little_more_than_its_bytes_and_the_footer);
    tcase_add_loop_test(tests, each_failure_of_storage_is_reported, 0, KIND_COUNT);
    tcase_add_loop_test(tests, each_failed_allocation_is_an_error_that_leaks_nothing, 0, KIND_COUNT);
    tcase_add_test(tests, a_file_cut_anywhere_is_an_error);
    tcase_add_loop_test(tests, any_changed_byte_gives_rows_or_an_error_that_names_the_file, 0, KIND_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
