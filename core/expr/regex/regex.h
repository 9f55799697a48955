/* regex.h: regular expressions with RE2's syntax, on UTF-8, in time linear in the text.
 * Of the matches that start leftmost, the one that Perl would find is taken. search.c says how. */
#ifndef DT_EXPR_REGEX_REGEX_H
#define DT_EXPR_REGEX_REGEX_H

#include "base/memory.h"

/* A compiled pattern, with the caches and scratch of its searches. So it serves one search at a time. */
typedef struct dt_regex dt_regex;

enum {
    DT_REGEX_IGNORES_CASE = 1,  /* (?i) */
    DT_REGEX_DOT_IS_ANY = 2,    /* (?s) */
    DT_REGEX_MULTILINE = 4,     /* (?m) */
    DT_REGEX_UNGREEDY = 8,      /* (?U) */
    DT_REGEX_LITERAL = 16,      /* The pattern has no operators. */
    DT_REGEX_MATCHES_WHOLE = 32 /* As if between \A and \z. */
};

/* Fails with DT_BAD_DATA, in words that show the place, or with DT_NO_MEMORY. Adds its fuel to `work`. The limits on a
 * pattern keep that near a millisecond. */
dt_status dt_regex_compile(dt_memory *memory, dt_slice pattern, uint32_t flags, dt_regex **out, uint64_t *work,
                           dt_error *error);
void dt_regex_free(dt_regex *regex); /* Accepts NULL. */
size_t dt_regex_bytes(const dt_regex *regex);

/* Groups count from 1. Group 0 is the whole match. */
uint32_t dt_regex_group_count(const dt_regex *regex);
dt_slice dt_regex_group_name(const dt_regex *regex, uint32_t group); /* Empty if it has none. */

/* ---- Searching. A text must have its slack (DT_TEXT_SLACK), and be shorter than 4 GB. ---- */

#define DT_REGEX_UNSET UINT32_MAX

typedef struct dt_regex_search {
    dt_regex *regex;
    dt_slice text;
    /* After a match: where each wanted group starts and ends, or DT_REGEX_UNSET for one that took no part. */
    uint32_t *slots;
    uint32_t slot_count;
    uint64_t work; /* In fuel. */
    bool has_no_memory;

    /* What the backtracker and the DFA may still spend on this text. */
    int64_t steps_left, scans_left;
    uint32_t doomed_count, doomed_at; /* See pike.c. */
} dt_regex_search;

/* Groups up to `last_group` are wanted, of those that the pattern has. */
void dt_regex_start(dt_regex_search *search, dt_regex *regex, dt_slice text, uint32_t last_group);
/* The first match that starts at `from` or later, which is not before the end of the last match. */
bool dt_regex_find(dt_regex_search *search, uint32_t from);
/* Whether there is a match at all, which costs less. */
bool dt_regex_matches(dt_regex_search *search);

/* Its data is NULL when the group took no part in the match, or was not wanted. */
static inline dt_slice dt_regex_group(const dt_regex_search *search, uint32_t group) {
    if (group >= search->slot_count / 2 || search->slots[2 * group + 1] == DT_REGEX_UNSET) return (dt_slice){0};
    const uint32_t *span = search->slots + 2 * group;
    return (dt_slice){search->text.data + span[0], span[1] - span[0]};
}

/* ---- cache.c: the patterns that a job has used lately, within a part of its budget. Start with {0}. ---- */

typedef struct dt_regex_cache {
    struct dt_cached_regex **buckets;
    struct dt_cached_regex *newest, *oldest;
    size_t bytes;
} dt_regex_cache;

/* As dt_regex_compile. The result is the cache's, and lasts until the next call. */
dt_status dt_regex_cache_get(dt_regex_cache *cache, dt_memory *memory, dt_slice pattern, uint32_t flags, dt_regex **out,
                             uint64_t *work, dt_error *error);
void dt_regex_cache_clear(dt_regex_cache *cache);

#endif
