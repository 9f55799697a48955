/* test_glob.c: patterns against libc's fnmatch, and the files in memory that they list. */
#define _POSIX_C_SOURCE 200809L
#include "storage/glob.h"
#include "support/fixture.h"
#include "support/memory_storage.h"

#include <fnmatch.h>

static bool matches(const char *pattern, const char *path) {
    return dt_glob_matches(dt_slice_of(pattern), dt_slice_of(path));
}

START_TEST(patterns_match_what_fnmatch_does) {
    static const char *const elements[] = {"a", "b", ".", "*", "?", "[ab]", "[!a]", "[a-c]", "[]b]", "a*"};
    uint64_t seed = 1;
    for (int trial = 0; trial < 50000; trial++) {
        char pattern[40] = "d/x", path[12] = "d/x";
        for (uint64_t i = test_random(&seed) % 5; i > 0; i--) {
            strcat(pattern, elements[test_random(&seed) % DT_COUNT_OF(elements)]);
        }
        for (uint64_t i = 0, size = test_random(&seed) % 6; i < size; i++)
            path[3 + i] = "aabc.]"[test_random(&seed) % 6];
        if (matches(pattern, path) != !fnmatch(pattern, path, FNM_PATHNAME)) ck_abort_msg("%s, %s", pattern, path);
    }
}
END_TEST

START_TEST(wildcards_respect_folders_hidden_names_and_characters) {
    ck_assert(!matches("*.csv", "a/b.csv") && !matches("*", ".hidden") && matches(".*", ".hidden"));
    ck_assert(matches("**/*.csv", "b.csv") && matches("/a/**/*.csv", "/a/b/c/d.csv") && matches("a/**", "a/b/c"));
    ck_assert(!matches("**/*.csv", "a/.git/b.csv") && !matches("**/*.csv", "a/b") && !matches("a/**", "a"));
    ck_assert(matches("?.csv", "é.csv") && matches("[à-ü]", "é") && matches("a[", "a["));
}
END_TEST

static dt_status add_size(void *total, const char *path, size_t size) {
    (void)path;
    *(size_t *)total += size;
    return DT_OK;
}

START_TEST(storage_in_memory_lists_each_committed_match_once) {
    static const char *const paths[] = {"a.csv", "long.csv", "a.csv", "a.tsv", "d/a.csv"};
    dt_storage *storage = dt_memory_storage_new(NULL);
    for (size_t i = 0; i < DT_COUNT_OF(paths); i++) {
        ck_assert(dt_memory_storage_put(storage, dt_slice_of(paths[i]), dt_slice_of("x")));
    }
    void *draft;
    size_t total = 0;
    ck_assert(storage->open(storage->context, "b.csv", 5, DT_OPEN_REPLACE, &draft, &(dt_file_info){0}, NULL) == DT_OK);
    ck_assert(storage->list(storage->context, "*.csv", 5, add_size, &total, NULL) == DT_OK);
    ck_assert_uint_eq(total, strlen("a.csv") + strlen("long.csv"));
    storage->close(storage->context, draft);
    dt_memory_storage_free(storage);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("glob");
    TCase *cases = tcase_create("glob");
    tcase_add_test(cases, patterns_match_what_fnmatch_does);
    tcase_add_test(cases, wildcards_respect_folders_hidden_names_and_characters);
    tcase_add_test(cases, storage_in_memory_lists_each_committed_match_once);
    suite_add_tcase(suite, cases);
    return suite;
}
