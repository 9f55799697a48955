/* text_samples.h: what the tests of the text conversions share. They check with EXPECT, because a Check assertion that
 * passes costs a system call, which is too much for a loop over many samples. */
#ifndef DT_TESTS_BASE_TEXT_SAMPLES_H
#define DT_TESTS_BASE_TEXT_SAMPLES_H

#include "base/compiler.h"
#include "support/main.h"

#include <stdlib.h>

#define EXPECT(condition, ...) ((condition) ? (void)0 : (void)ck_abort_msg(__VA_ARGS__))

/* The same sequence on every run. */
static inline uint64_t sample_bits(void) {
    static uint64_t state;
    uint64_t high;
    state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t low = dt_multiply_wide(state, state ^ UINT64_C(0xD1B54A32D192ED03), &high);
    return low ^ high;
}

static inline int sample_below(int limit) { return (int)(sample_bits() % (uint64_t)limit); }

static inline int sample_count(void) { return getenv("DOVETAIL_TEST_ALL") ? 1000000 : 20000; }

/* A copy that ends where its allocation does, so that the sanitizer sees a read past it. Valid until the next call. */
static inline const char *unterminated(const char *text, size_t size) {
    static char *copy;
    free(copy);
    copy = malloc(size ? size : 1);
    return memcpy(copy, text, size);
}

/* Expands to the two arguments `text, size`. */
#define TEXT(string) unterminated(string, strlen(string)), strlen(string)

static inline Suite *suite_of(const char *name, const TTest *const *tests, size_t count) {
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(name);
    tcase_set_timeout(all, 120);
    for (size_t i = 0; i < count; i++) tcase_add_test(all, tests[i]);
    suite_add_tcase(suite, all);
    return suite;
}

#endif
