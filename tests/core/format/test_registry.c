/* test_registry.c: what holds for every format and codec, so that a new one is tested by being listed. */
#include "format/reading.h"
#include "format/writer.h"

#define ROWS "a;b;c"
#define TABLE "line text\na\nb\nc"

static reading *r;

static void set_up(void) { r = reading_new(8 * DT_MIB); }
static void tear_down(void) { reading_free(r); }

DT_PRINTF(1, 2) static const char *spell(const char *format, ...) {
    char words[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    return dt_arena_copy(&r->f->arena, dt_slice_of(words)).data;
}

/* Gives the file's bytes, whose data is NULL if the options were refused. */
static dt_slice write_from(const char *spelled_options, const dt_schema *schema, dt_operator *rows) {
    dt_options *options = options_from(spelled_options);
    dt_slice bytes = {0};
    r->f->error.code = DT_OK;
    ck_assert_int_eq(dt_options_check(options, (const dt_option_rule *[]){dt_write_rules, NULL}, "write", NULL), DT_OK);
    if (dt_writer_check(options, &r->f->error) == DT_OK) {
        fixture_add_task(r->f, dt_writer_new(&r->f->context, options, schema, &(bool){false}, rows));
        ck_assert_msg(fixture_run(r->f) == DT_POLL_DONE, "%s", r->f->error.message);
        bytes = dt_memory_storage_get(r->storage->files, dt_options_text(options, "write", ""));
        bytes = dt_arena_copy(&r->f->arena, bytes);
    } else {
        dt_operator_free(rows);
    }
    dt_options_free(options);
    return bytes;
}

static dt_slice write_with(const char *spelled_options, const char *columns, const char *rows) {
    const dt_schema *schema = fixture_schema(r->f, columns);
    return write_from(spelled_options, schema, fixture_rows(r->f, schema, rows));
}

static uint32_t count_formats(void) {
    uint32_t count = 0;
    while (dt_format_at(count)) count++;
    return count;
}

START_TEST(every_name_and_ending_serves_both_directions) {
    const dt_format *format = dt_format_at((uint32_t)_i);
    const char *names[] = {format->name, format->alias ? format->alias : format->name};
    for (size_t i = 0; i < DT_COUNT_OF(names); i++) {
        ck_assert_ptr_nonnull(write_with(spell("write=a.x&format=%s", names[i]), "line text", ROWS).data);
        ck_assert_str_eq(read_with(r, spell("path=a.x&format=%s", names[i])), TABLE);
    }
    for (const char *const *ending = format->endings; *ending; ending++) {
        ck_assert_ptr_nonnull(write_with(spell("write=a%s&format=auto", *ending), "line text", ROWS).data);
        ck_assert_str_eq(read_with(r, spell("path=a%s", *ending)), TABLE);
    }
    for (uint32_t i = 0; dt_codec_at(i); i++) {
        const char *path = spell("a%s%s", format->endings[0], dt_codec_at(i)->ending);
        dt_slice bytes = write_with(spell("write=%s", path), "line text", ROWS);
        ck_assert_int_eq(bytes.data == NULL, format->has_index || !dt_codec_at(i)->new_encoder);
        if (!bytes.data) continue;
        ck_assert_uint_le(strlen(dt_codec_at(i)->magic), DT_MAGIC_BYTES);
        ck_assert_mem_eq(bytes.data, dt_codec_at(i)->magic, strlen(dt_codec_at(i)->magic));
        ck_assert_str_eq(read_with(r, spell("path=%s", path)), TABLE);
    }
}
END_TEST

START_TEST(every_option_of_a_format_has_a_rule) {
    for (dt_direction direction = DT_READING; direction <= DT_WRITING; direction++) {
        for (const char *const *key = dt_format_at((uint32_t)_i)->options[direction]; *key; key++) {
            const dt_option_rule *rule = direction == DT_READING ? dt_read_rules[0] : dt_write_rules;
            while (rule->key && strcmp(rule->key, *key) != 0) rule++;
            ck_assert_msg(rule->key, "`%s` has no rule", *key);
        }
    }
}
END_TEST

START_TEST(a_magic_is_recognised_under_any_name_from_a_pipe_and_through_gzip) {
    const dt_format *format = dt_format_at((uint32_t)_i);
    if (!format->magic) return;
    ck_assert_uint_le(strlen(format->magic), DT_MAGIC_BYTES);
    dt_slice bytes = write_with(spell("write=a&format=%s", format->name), "line text", ROWS);
    const char *paths[] = {"a", "a.csv", "a.json.gz", spell("a%s", format->endings[0]),
                           spell("a%s.gz", format->endings[0])};
    for (unsigned way = 0; way < 4 * DT_COUNT_OF(paths); way++) {
        text content = {0};
        (way & 1 ? add_gzipped : add_bytes)(&content, bytes.data, bytes.size);
        put_text(r, paths[way / 4], &content);
        r->storage->faults.streams = r->storage->faults.delays = way & 2;
        r->storage->faults.max_move = way & 2 ? 3 : 0;
        ck_assert_str_eq(read_with(r, spell("path=%s", paths[way / 4])), TABLE);
        assert_contains(r->explained, spell("(%s%s", way & 1 ? "gzip, " : "", format->name));
    }
    r->storage->faults.streams = false;
    put(r, "text", "line\nd\n");
    assert_contains(read_with(r, "path=text&path=a"),
                    spell("cannot read a as text: this is a %s file", format->endings[0]));
}
END_TEST

START_TEST(a_tab_has_the_same_spellings_both_ways) {
    const char *delimiter = (const char *[]){"tab", "\\t", "\t"}[_i];
    ck_assert_str_eq(write_with(spell("write=a&delimiter=%s", delimiter), "a text, b int64", "x,y|1").data,
                     "a\tb\nx,y\t1\n");
    ck_assert_str_eq(read_with(r, spell("path=a&delimiter=%s", delimiter)), "a text, b int64\nx,y|1");
}
END_TEST

START_TEST(a_wrong_name_or_option_is_refused_with_the_right_ones) {
    write_with("write=a.dvt", "line text", ROWS);
    write_with("write=a.csv", "line text", ROWS);
    assert_contains(read_with(r, "path=a.csv&format=cvs"), "read: `format` must be \"csv\", \"tsv\", ");
    assert_contains(read_with(r, "path=a.csv&partition=0"), "read: `partition` is for dvt, not for text");
    assert_contains(read_with(r, "path=a.dvt&skip=1"), "read: `skip` is for csv, tsv, jsonl, json, lines, not for dvt");
    ck_assert_ptr_null(write_with("write=a&format=cvs", "line text", ROWS).data);
    assert_contains(r->f->error.message, "write: `format` must be \"csv\", \"tsv\", ");
    ck_assert_ptr_nonnull(write_with("write=a.dvt&header=false", "line text", ROWS).data);
}
END_TEST

/* ---- What a scan is handed ---- */

START_TEST(a_scan_stops_at_its_limit_unless_a_filter_comes_first) {
    const char *name = dt_format_at((uint32_t)_i)->name, *both = spell("path=a&path=a&format=%s", name);
    write_with(spell("write=a&format=%s", name), "line text", ROWS);
    r->limit = 2;
    ck_assert_str_eq(read_with(r, both), "line text\na\nb");
    r->limit = 4;
    ck_assert_str_eq(read_with(r, both), TABLE "\na");
    r->condition_count = 1;
    ck_assert_str_eq(read_with(r, both), TABLE "\na\nb\nc");
}
END_TEST

START_TEST(a_limit_hides_no_late_value_of_its_batch) {
    text content = {0};
    add_text(&content, "n,pad\n");
    for (int row = 0; row < 20; row++) {
        add_text(&content, "1,");
        add_repeated(&content, "x", 100000);
        add_text(&content, "\n");
    }
    add_text(&content, "0.5,x\n");
    put_text(r, "a", &content);
    r->columns = r->limit = 1;
    assert_contains(read_with(r, "path=a"), "n decimal(15,1)\n1.0");
}
END_TEST

/* Row n has NULL in column n % 7, and its texts are short, repeated, long, and longer than a frame. */
static void fill_mixed(void *state, uint64_t number, dt_batch *batch, uint32_t slot) {
    text *expected = state;
    static char letters[70000];
    if (!*letters) memset(letters, 'x', sizeof letters);
    size_t sizes[] = {number % 13, 20 * (number % 2), number % 100 == 5 ? sizeof letters : number % 30};
    for (uint32_t i = 0; i < 5; i++) {
        char digits[32];
        snprintf(digits, sizeof digits, i == 3 ? "%u" : "%u.5", (unsigned)number);
        dt_slice value = number % 7 == i ? dt_slice_of("NULL")
                         : i < 3         ? (dt_slice){letters, sizes[i]}
                                         : dt_slice_of(digits);
        if (number % 7 == i) {
            dt_vector_set_null(batch->columns[i], slot);
        } else if (i >= 3) {
            batch->columns[i]->words[slot] = i == 3 ? number : dt_float_bits((double)number + 0.5);
        } else if (!dt_vector_set_text(batch->columns[i], slot, value)) {
            abort();
        }
        add_text(&expected[i], "\n");
        add_bytes(&expected[i], value.data, value.size);
    }
}

START_TEST(a_column_of_a_dvt_file_is_read_without_the_others) {
    text expected[5] = {{0}};
    const dt_schema *schema = fixture_schema(r->f, "a text, b text, c text, d int64, e float64");
    r->f->context.compression = (dt_compression)(_i % 3);
    r->f->context.batch_rows = 131;
    write_from("write=a", schema, fixture_generate(r->f, schema, 700, fill_mixed, expected));
    r->storage->faults.streams = _i >= 3;
    for (uint32_t i = 0; i < 5; i++) {
        r->columns = 1U << i;
        assert_same_text(strchr(read_with(r, "path=a"), '\n'), expected[i].data);
        free(expected[i].data);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("registry");
    TCase *tests = tcase_create("registry");
    int formats = (int)count_formats();
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, every_name_and_ending_serves_both_directions, 0, formats);
    tcase_add_loop_test(tests, every_option_of_a_format_has_a_rule, 0, formats);
    tcase_add_loop_test(tests, a_magic_is_recognised_under_any_name_from_a_pipe_and_through_gzip, 0, formats);
    tcase_add_loop_test(tests, a_tab_has_the_same_spellings_both_ways, 0, 3);
    tcase_add_test(tests, a_wrong_name_or_option_is_refused_with_the_right_ones);
    tcase_add_loop_test(tests, a_scan_stops_at_its_limit_unless_a_filter_comes_first, 0, formats);
    tcase_add_test(tests, a_limit_hides_no_late_value_of_its_batch);
    tcase_add_loop_test(tests, a_column_of_a_dvt_file_is_read_without_the_others, 0, 6);
    suite_add_tcase(suite, tests);
    return suite;
}
