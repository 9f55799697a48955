/* regex.c: a byte of flags, a pattern, a zero and a text. All ways of searching must find the same. */
#include "fuzz/trial.h"
#include "support/regex_machines.h"

#include "column/text.h"

#include <stdlib.h>

void fuzz_regex(trial *t, dt_slice input) {
    enum { LONGEST_TEXT = 200, ALL_FLAGS = 2 * DT_REGEX_MATCHES_WHOLE - 1 };
    (void)t;
    const char *zero = input.size > 1 ? memchr(input.data + 1, 0, input.size - 1) : NULL;
    if (!zero) return;
    size_t size = DT_MIN((size_t)(input.data + input.size - zero - 1), (size_t)LONGEST_TEXT);
    dt_utf8_validate(zero + 1, size, &size);
    char *text = memcpy(memset(malloc(size + DT_TEXT_SLACK), 'a', size + DT_TEXT_SLACK), zero + 1, size);
    dt_memory *memory = dt_memory_new(NULL, 8 * DT_MIB, false);
    dt_slice pattern = {input.data + 1, (size_t)(zero - input.data - 1)};
    dt_regex *regex;
    dt_error error;
    if (dt_regex_compile(memory, pattern, input.data[0] & ALL_FLAGS, &regex, &(uint64_t){0}, &error) == DT_OK &&
        !machines_agree(regex, (dt_slice){text, size}))
        abort();
    dt_regex_free(regex);
    dt_memory_release(memory);
    free(text);
}

void save_regex_seeds(const char *folder) {
    static const char seeds[][100] = {
        "@^(\\S+) \\[([^]]*)\\] \"(?P<verb>GET|PUT)\" (?<n>\\d{1,3})$\0ip [x y] \"GET\" 20",
        "A(?m:^é+?|\\bK\\B)[[:^alpha:]\\p{Greek}-]\\x{3c3}\\Q.*\\E\\z\0\nÉ-ς.*",
        "@(a*b|a)(?U:(c|)*)(?s:.){0,2}\\PL\0aaaaaaaaaaaacc\n1",
    };
    for (size_t i = 0; i < DT_COUNT_OF(seeds); i++) {
        size_t first = strlen(seeds[i]) + 1;
        save_seed(folder, (dt_slice){seeds[i], first + strlen(seeds[i] + first)});
    }
}
