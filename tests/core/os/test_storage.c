/* test_storage.c: the POSIX storage, in a folder of its own, checked through libc. */
#define _GNU_SOURCE
#include "os/os.h"
#include "support/main.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[32];
static dt_memory *memory;
static dt_storage *storage;
static dt_error error;
static dt_file_info info;
static void *file;
static size_t moved;

static void set_up(void) {
    snprintf(folder, sizeof folder, "/tmp/dovetail-test-XXXXXX");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    memory = dt_memory_new(dt_os_allocator(), 8 * DT_MIB, true);
    storage = dt_os_storage_new(memory);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void tear_down(void) {
    dt_os_storage_free(storage);
    ck_assert_uint_eq(dt_memory_used(memory), 0);
    dt_memory_release(memory);
    ck_assert(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static dt_status open_file(const char *path, int32_t mode) {
    return storage->open(storage->context, path, strlen(path), mode, &file, &info, &error);
}

static dt_status write_text(const char *text) {
    return storage->write(storage->context, file, 0, text, strlen(text), &moved, &error);
}

static char bytes[100];

static dt_status read_at(uint64_t offset) {
    memset(bytes, 0, sizeof bytes);
    return storage->read(storage->context, file, offset, bytes, sizeof bytes - 1, &moved, &error);
}

static void close_file(void) { storage->close(storage->context, file); }

static void replace(const char *path, const char *text) {
    ck_assert_msg(open_file(path, DT_OPEN_REPLACE) == DT_OK && write_text(text) == DT_OK &&
                      storage->commit(storage->context, file, &error) == DT_OK,
                  "%s", error.message);
    close_file();
}

static const char *content_of(const char *path) {
    FILE *stream = fopen(path, "r");
    ck_assert_ptr_nonnull(stream);
    bytes[fread(bytes, 1, sizeof bytes - 1, stream)] = 0;
    fclose(stream);
    return bytes;
}

static size_t count_entries(void) {
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    glob(".[!.]*", GLOB_APPEND, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static const char *path_of(int descriptor) {
    static char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    return path;
}

START_TEST(a_path_holds_its_old_content_until_the_commit) {
    replace("a", "old");
    ck_assert(open_file("a", DT_OPEN_REPLACE) == DT_OK && write_text("abandoned") == DT_OK && !info.is_stream);
    ck_assert_str_eq(content_of("a"), "old");
    close_file();
    ck_assert_str_eq(content_of("a"), "old");
    replace("a", "newer");
    ck_assert(open_file("a", DT_OPEN_READ) == DT_OK && info.size == 5 && info.modified_ns > 0 && read_at(2) == DT_OK);
    ck_assert_str_eq(bytes, "wer");
    close_file();
    ck_assert_uint_eq(count_entries(), 1);
}
END_TEST

START_TEST(replacing_keeps_permissions_and_links) {
    struct stat status;
    umask(022);
    ck_assert(mkdir("d", 0700) == 0 && symlink("target", "d/link") == 0 && symlink("d/link", "outer") == 0);
    replace("outer", "through a dangling link");
    ck_assert(stat("d/target", &status) == 0 && (status.st_mode & 0777) == 0644 && chmod("d/target", 0660) == 0);
    replace("outer", "again");
    ck_assert(stat("d/target", &status) == 0 && (status.st_mode & 0777) == 0660);
    ck_assert(lstat("outer", &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert_str_eq(content_of("d/target"), "again");
}
END_TEST

START_TEST(a_killed_process_leaves_no_file) {
#ifndef O_TMPFILE
    skip_test("this system has no nameless files");
#endif
    pid_t child = fork();
    if (child == 0) {
        bool wrote = open_file("a", DT_OPEN_REPLACE) == DT_OK && write_text("half") == DT_OK &&
                     open_file(".", DT_OPEN_SCRATCH) == DT_OK && write_text("spilled") == DT_OK;
        _exit(wrote ? raise(SIGKILL) : 1);
    }
    int outcome;
    ck_assert(waitpid(child, &outcome, 0) == child && WIFSIGNALED(outcome));
    ck_assert_uint_eq(count_entries(), 0);
}
END_TEST

START_TEST(a_scratch_file_reads_back_and_can_be_cut) {
    setenv("TMPDIR", folder, 1);
    ck_assert(open_file("", DT_OPEN_SCRATCH) == DT_OK && write_text("spilled") == DT_OK);
    storage->truncate(storage->context, file, 5);
    ck_assert_int_eq(read_at(0), DT_OK);
    ck_assert_str_eq(bytes, "spill");
    close_file();
}
END_TEST

START_TEST(errors_name_the_path_the_cause_and_the_cure) {
    ck_assert_int_eq(open_file("none.csv", DT_OPEN_READ), DT_IO_ERROR);
    ck_assert_str_eq(error.message, "cannot read \"none.csv\": no such file or folder; check the path");
    ck_assert_int_eq(open_file("none/a", DT_OPEN_REPLACE), DT_IO_ERROR);
    ck_assert_str_eq(error.message, "cannot write \"none/a\": no such file or folder; create its folder first");
    ck_assert(open_file("none", DT_OPEN_SCRATCH) == DT_IO_ERROR && strstr(error.message, "set temp_dir"));
    ck_assert(open_file(".", DT_OPEN_READ) == DT_IO_ERROR && strstr(error.message, "it is a folder"));
    ck_assert(open_file(".", DT_OPEN_REPLACE) == DT_IO_ERROR && strstr(error.message, "it is a folder"));
    ck_assert(symlink("loop", "loop") == 0 && open_file("loop", DT_OPEN_REPLACE) == DT_IO_ERROR);
    ck_assert(storage->open(storage->context, "a\0b", 3, DT_OPEN_REPLACE, &file, &info, &error) == DT_IO_ERROR);
    ck_assert_uint_eq(count_entries(), 1);
}
END_TEST

START_TEST(a_device_is_a_stream_and_can_be_full) {
    if (access("/dev/full", W_OK) != 0) skip_test("there is no /dev/full");
    ck_assert(open_file("/dev/full", DT_OPEN_REPLACE) == DT_OK && info.is_stream && write_text("x") == DT_IO_ERROR);
    ck_assert_ptr_nonnull(strstr(error.message, "the disk is full"));
    close_file();
}
END_TEST

START_TEST(standard_input_is_polled_and_keeps_its_flags) {
    int ends[2];
    ck_assert(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    ck_assert(open_file("-", DT_OPEN_READ) == DT_OK && info.is_stream && read_at(0) == DT_AGAIN);
    ck_assert(write(ends[1], "abc", 3) == 3);
    storage->wait(storage->context, UINT32_MAX);
    ck_assert(read_at(0) == DT_OK && moved == 3 && read_at(3) == DT_AGAIN);
    close(ends[1]);
    ck_assert(read_at(3) == DT_OK && moved == 0);
    close_file();
    ck_assert_int_eq(fcntl(STDIN_FILENO, F_GETFL) & O_NONBLOCK, 0);
}
END_TEST

START_TEST(a_redirected_file_is_read_from_where_it_stands_and_appended_to) {
    replace("a", "title\n");
    int descriptor = open("a", O_RDWR | O_APPEND);
    replace(path_of(descriptor), "rows");
    ck_assert(lseek(descriptor, 6, SEEK_SET) == 6 && open_file(path_of(descriptor), DT_OPEN_READ) == DT_OK);
    ck_assert(!info.is_stream && info.size == 4 && read_at(0) == DT_OK);
    ck_assert_str_eq(bytes, "rows");
    close_file();
}
END_TEST

START_TEST(a_full_pipe_never_blocks_and_a_closed_one_raises_no_signal) {
    static char large[300000];
    int ends[2];
    ck_assert(pipe(ends) == 0 && open_file(path_of(ends[1]), DT_OPEN_REPLACE) == DT_OK && info.is_stream);
    dt_status status;
    size_t total = 0;
    while ((status = storage->write(storage->context, file, total, large, sizeof large, &moved, &error)) == DT_OK) {
        total += moved;
    }
    ck_assert(status == DT_AGAIN && total > 0 && !(fcntl(ends[1], F_GETFL) & O_NONBLOCK));
    close(ends[0]);
    ck_assert(write_text("x") == DT_IO_ERROR && strstr(error.message, "broken pipe"));
    close_file();
}
END_TEST

START_TEST(a_fifo_waits_for_its_other_end) {
    ck_assert(mkfifo("fifo", 0600) == 0 && open_file("fifo", DT_OPEN_REPLACE) == DT_AGAIN);
    ck_assert(open_file("fifo", DT_OPEN_READ) == DT_OK && info.is_stream && read_at(0) == DT_AGAIN);
    void *reader = file;
    replace("fifo", "abc");
    file = reader;
    ck_assert(read_at(0) == DT_OK && moved == 3 && read_at(3) == DT_OK && moved == 0);
    close_file();
}
END_TEST

static const char *const listed_paths[] = {"a.csv", "b.csv", "a.tsv", ".h.csv", "d/a.csv", "d/e.csv/a.csv", "r[1]"};

static dt_status mark_path(void *marks, const char *path, size_t size) {
    for (size_t i = 0; i < DT_COUNT_OF(listed_paths); i++) {
        if (!dt_slice_is((dt_slice){path, size}, listed_paths[i])) continue;
        ((char *)marks)[i]++;
        return DT_OK;
    }
    return DT_HOST_ERROR;
}

START_TEST(globs_list_each_matching_file_once) {
    static const char *const cases[][2] = {{"*.csv", "1100000"},    {"a.?sv", "1010000"},  {"*/*.csv", "0000100"},
                                           {"**/a.csv", "1000110"}, {"d/**", "0000110"},   {"r[1]", "0000001"},
                                           {".*", "0001000"},       {"none/*", "0000000"}, {"a.csv/*", "0000000"}};
    ck_assert(mkdir("d", 0700) == 0 && mkdir("d/e.csv", 0700) == 0 && symlink("..", "d/up") == 0);
    for (size_t i = 0; i < DT_COUNT_OF(listed_paths); i++) close(creat(listed_paths[i], 0600));
    for (size_t i = 0; i < DT_COUNT_OF(cases); i++) {
        char marks[] = "0000000";
        ck_assert_int_eq(storage->list(storage->context, cases[i][0], SIZE_MAX, mark_path, marks, &error), DT_OK);
        ck_assert_str_eq(marks, cases[i][1]);
    }
    ck_assert_int_eq(storage->list(storage->context, "./*.csv", SIZE_MAX, mark_path, NULL, &error), DT_HOST_ERROR);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("posix storage");
    TCase *cases = tcase_create("posix storage");
    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_add_test(cases, a_path_holds_its_old_content_until_the_commit);
    tcase_add_test(cases, replacing_keeps_permissions_and_links);
    tcase_add_test(cases, a_killed_process_leaves_no_file);
    tcase_add_test(cases, a_scratch_file_reads_back_and_can_be_cut);
    tcase_add_test(cases, errors_name_the_path_the_cause_and_the_cure);
    tcase_add_test(cases, a_device_is_a_stream_and_can_be_full);
    tcase_add_test(cases, standard_input_is_polled_and_keeps_its_flags);
    tcase_add_test(cases, a_redirected_file_is_read_from_where_it_stands_and_appended_to);
    tcase_add_test(cases, a_full_pipe_never_blocks_and_a_closed_one_raises_no_signal);
    tcase_add_test(cases, a_fifo_waits_for_its_other_end);
    tcase_add_test(cases, globs_list_each_matching_file_once);
    suite_add_tcase(suite, cases);
    return suite;
}
