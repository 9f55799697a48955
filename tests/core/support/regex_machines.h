/* regex_machines.h: runs one search in each way that the matcher has, so that each checks the others. */
#ifndef DT_TESTS_SUPPORT_REGEX_MACHINES_H
#define DT_TESTS_SUPPORT_REGEX_MACHINES_H

#include "base/hash.h"
#include "expr/regex/program.h"

typedef enum machine { AS_IT_CHOOSES, WITH_DFA, WITH_PIKE, WITH_PLAIN_PIKE, MACHINE_COUNT } machine;

/* A hash of every match's groups, or 0 if there is no match. The plain machine skips and remembers nothing. */
static inline uint64_t hash_matches(dt_regex *regex, dt_slice text, machine which, uint64_t *work) {
    dt_regex_search search;
    dt_regex_start(&search, regex, text, UINT32_MAX);
    if (which != AS_IT_CHOOSES) search.steps_left = 0;
    if (which == WITH_PIKE) search.scans_left = -1;
    uint64_t hash = 0;
    for (uint32_t from = 0; from <= text.size;) {
        if (which == WITH_PLAIN_PIKE) search.doomed_count = 0;
        if (!(which == WITH_PLAIN_PIKE ? dt_pike_find(&search, from, DT_REGEX_UNSET) : dt_regex_find(&search, from)))
            break;
        for (uint32_t group = 0; group <= regex->group_count; group++) {
            dt_slice found = dt_regex_group(&search, group);
            hash = dt_hash_step(hash + found.size, found.data ? (uint64_t)(found.data - text.data) + 2 : 1) | 1;
        }
        from = search.slots[1] + (search.slots[0] == search.slots[1]);
        while (from < text.size && dt_utf8_is_continuation(text.data[from])) from++;
    }
    *work += search.work;
    return hash;
}

static inline bool machines_agree(dt_regex *regex, dt_slice text) {
    uint64_t work = 0, expected = hash_matches(regex, text, WITH_PLAIN_PIKE, &work);
    for (machine which = AS_IT_CHOOSES; which < WITH_PLAIN_PIKE; which++)
        if (hash_matches(regex, text, which, &work) != expected) return false;
    dt_regex_search search;
    dt_regex_start(&search, regex, text, 0);
    return dt_regex_matches(&search) == (expected != 0);
}

#endif
