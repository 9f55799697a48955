/* common.c: SplitMix64, a stack of allocations, and the end of a failed run. */
#include "sim/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t roll(dice *d) {
    uint64_t bits = d->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

uint32_t any_size(dice *d, uint32_t most) {
    uint32_t bound = most >> below(d, dt_highest_bit(most) + 1);
    return bound - below(d, bound / 2 + 1);
}

const char *any_word(dice *d, const char *words) {
    uint32_t count = 1;
    for (const char *at = words; *at; at++) count += *at == '|';
    for (uint32_t skipped = below(d, count); skipped > 0; skipped--) words = strchr(words, '|') + 1;
    return format("%.*s", (int)strcspn(words, "|"), words);
}

typedef struct allocation {
    struct allocation *older;
    max_align_t bytes[];
} allocation;

static allocation *newest;

void *scratch(size_t size) {
    allocation *made = calloc(1, sizeof *made + size);
    if (!made) fail("the simulation itself ran out of memory");
    made->older = newest;
    newest = made;
    return made->bytes;
}

void *scratch_mark(void) { return newest; }

void forget_since(void *mark) {
    while (newest != mark) {
        allocation *older = newest->older;
        free(newest);
        newest = older;
    }
}

char *format(const char *pattern, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    return memcpy(scratch(strlen(text) + 1), text, strlen(text));
}

void fail(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    vprintf(pattern, arguments);
    va_end(arguments);
    putchar('\n');
    end_run(EXIT_FAILURE);
}

void end_run(int status) {
    fflush(stdout);
    if (DT_CHECKS_ADDRESSES) _Exit(status); /* The ledgers find leaks, and the sanitizer's own search is slow. */
    exit(status);                           /* NOLINT(concurrency-mt-unsafe): a coverage build writes its counts now. */
}
