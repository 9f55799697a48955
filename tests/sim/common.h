/* common.h: chance, scratch memory and failure. Seeds run in a child process, which a failure ends. */
#ifndef DT_TESTS_SIM_COMMON_H
#define DT_TESTS_SIM_COMMON_H

#include "base/compiler.h"

typedef struct dice {
    uint64_t state;
} dice;

uint64_t roll(dice *d);
static inline uint32_t below(dice *d, uint64_t bound) { return (uint32_t)(roll(d) % bound); }
static inline bool one_in(dice *d, uint32_t odds) { return below(d, odds) == 0; }
/* From 1 to `most`, with each order of magnitude about as likely as the next. */
uint32_t any_size(dice *d, uint32_t most);
/* One of the words of a list like "a|b|c". */
const char *any_word(dice *d, const char *words);

/* Zeroed memory, which lives until a `forget_since` of an earlier mark. */
void *scratch(size_t size);
void *scratch_mark(void);
void forget_since(void *mark);
DT_PRINTF(1, 2) char *format(const char *pattern, ...);

DT_PRINTF(1, 2) _Noreturn void fail(const char *pattern, ...);
_Noreturn void end_run(int status);

#endif
