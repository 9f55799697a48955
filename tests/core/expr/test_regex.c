/* The matcher's machines, its growth and its limits. tests/oracle/test_regex.py compares its answers with RE2's. */
#include "support/fixture.h"
#include "support/regex_machines.h"

#include <stdlib.h>

static dt_regex *compiled(fixture *f, const char *pattern) {
    dt_regex *regex;
    dt_status status = dt_regex_compile(f->context.memory, dt_slice_of(pattern), 0, &regex, &(uint64_t){0}, &f->error);
    ck_assert_msg(status == DT_OK, "%s: %s", pattern, f->error.message);
    return regex;
}

/* `count` pieces, drawn at random. */
static dt_slice drawn(fixture *f, const char *const *pieces, size_t piece_count, size_t count, uint64_t *seed) {
    char *text = dt_arena_alloc(&f->arena, 16 * count + DT_TEXT_SLACK, 1);
    size_t size = 0;
    while (count--) {
        const char *piece = pieces[test_random(seed) % piece_count];
        memcpy(text + size, piece, strlen(piece) + 1);
        size += strlen(piece);
    }
    return (dt_slice){text, size};
}

START_TEST(every_machine_finds_the_same_matches_and_groups) {
    static const char *const tokens[] = {"a",       "a",   "b",   "é",   ".",   "[^a]", "\\w",  "(a|ab)", "(b*)",
                                         "(a*b|a)", "(",   ")",   ")",   "(?:", "|",    "*",    "+",      "?",
                                         "*?",      "{2}", "\\b", "\\B", "^",   "$",    "(?m)", "(|a)",   "(.*)"};
    static const char *const letters[] = {"a", "a", "a", "b", "b", "é", " ", "\n"};
    fixture *f = fixture_new(8 * DT_MIB);
    uint64_t seed = 1;
    for (int valid = 0; valid < 4000; dt_arena_clear(&f->arena)) {
        dt_slice pattern = drawn(f, tokens, DT_COUNT_OF(tokens), 1 + test_random(&seed) % 8, &seed);
        dt_regex *regex;
        if (dt_regex_compile(f->context.memory, pattern, 0, &regex, &(uint64_t){0}, NULL) != DT_OK) continue;
        valid++;
        for (size_t length = 0; length < 50; length = 2 * length + 3) {
            dt_slice text = drawn(f, letters, DT_COUNT_OF(letters), length, &seed);
            if (!machines_agree(regex, text)) ck_abort_msg("%s on %s", pattern.data, dt_quote(text).text);
        }
        dt_regex_free(regex);
    }
    fixture_free(f);
}
END_TEST

/* Each is slow for a backtracker, for a DFA's cache, or for a search that starts afresh after each match. */
static const struct {
    const char *pattern, *letters[2];
} hard[] = {
    {"(a+)+b", {"a", "a"}},
    {"(a|aa)*(b|$)c?", {"a", "a"}},
    {"a*b|a", {"a", "a"}},
    {"(.*)(.*)(.*)[xy]", {"a", "é"}},
    {"[ab]*a[ab]{20}[cd]", {"a", "b"}},
    {"(a*c)?", {"a", "a"}},
    {"(?:(aa)*b|(aaa)*c|a)", {"a", "a"}},
    {"((a*)*)*\\b\\B|b", {"a", "b"}},
};

START_TEST(ten_times_the_text_takes_about_ten_times_the_work_in_bounded_memory) {
    fixture *f = fixture_new(8 * DT_MIB);
    dt_regex *regex = compiled(f, hard[_i].pattern);
    uint64_t seed = 1, small = 0, large = 0;
    dt_slice text = drawn(f, hard[_i].letters, 2, 4000, &seed);
    hash_matches(regex, text, AS_IT_CHOOSES, &small);
    hash_matches(regex, drawn(f, hard[_i].letters, 2, 40000, &seed), AS_IT_CHOOSES, &large);
    ck_assert_uint_le(large, 13 * small);
    ck_assert_uint_le(dt_regex_bytes(regex), 300 * DT_KIB);
    ck_assert(machines_agree(regex, drawn(f, hard[_i].letters, 2, 600, &seed)));
    dt_regex_free(regex);
    fixture_free(f);
}
END_TEST

/* Each # in `item` is a character of its own. */
static const struct {
    const char *item, *problem;
    int fitting, refused;
} large[] = {
    {"a", "10,000 steps", 10000, 10001},       {"(?:a{1000})", "10,000 steps", 10, 11},
    {"(?:)", "30,000 bytes", 7500, 7501},      {"(a)", "100 groups", 100, 101},
    {"(a{10})", "times its", 70, 71},          {"[#\\pL]", "large classes", 4, 3000},
    {"(?i)[#\\pL]", "large classes", 2, 2000}, {"[^#]", "large classes", 200, 4000},
    {"(?i)#", "large classes", 200, 4000},     {"\\pL", "10,000 steps", 10000, 0},
};

START_TEST(a_pattern_compiles_or_is_refused_within_bounded_work) {
    fixture *f = fixture_new(8 * DT_MIB);
    for (int is_refused = 0; is_refused < 1 + (large[_i].refused > 0); is_refused++) {
        dt_string pattern = {.memory = f->context.memory};
        for (int i = 0; i < (is_refused ? large[_i].refused : large[_i].fitting); i++) {
            char own[DT_UTF8_MAX];
            for (const char *c = large[_i].item; *c; c++)
                dt_string_append(&pattern, *c == '#' ? (dt_slice){own, dt_utf8_encode(0x4E00 + 2 * (uint32_t)i, own)}
                                                     : (dt_slice){c, 1});
        }
        dt_regex *regex;
        uint64_t work = 0;
        dt_status status = dt_regex_compile(f->context.memory, dt_string_slice(&pattern), 0, &regex, &work, &f->error);
        ck_assert_msg(is_refused ? status == DT_BAD_DATA && strstr(f->error.message, large[_i].problem)
                                 : status == DT_OK,
                      "%s: %s", large[_i].item, status == DT_OK ? "is accepted" : f->error.message);
        ck_assert_uint_le(work, 15 * DT_QUANTUM_FUEL);
        dt_regex_free(regex);
        dt_string_clear(&pattern);
    }
    fixture_free(f);
}
END_TEST

START_TEST(the_cache_keeps_to_its_part_of_the_budget_and_to_what_is_in_use) {
    fixture *f = fixture_new(8 * DT_MIB);
    dt_regex_cache cache = {0};
    dt_regex *regex, *favourite = NULL;
    for (int i = 0; i < 2000; i++) {
        dt_error pattern;
        dt_fail(&pattern, DT_OK, "x%d", i % 2 ? i : 0);
        ck_assert_int_eq(dt_regex_cache_get(&cache, f->context.memory, dt_slice_of(pattern.message), 0, &regex,
                                            &(uint64_t){0}, NULL),
                         DT_OK);
        if (i == 0) favourite = regex;
        ck_assert((regex == favourite) == (i % 2 == 0));
    }
    ck_assert_uint_le(dt_memory_used(f->context.memory), 600 * DT_KIB);
    dt_regex_cache_clear(&cache);
    fixture_free(f);
}
END_TEST

static void *allocate_but_once(void *countdown, size_t size) { return --*(int *)countdown ? malloc(size) : NULL; }

static void release(void *countdown, void *block, size_t size) {
    (void)countdown, (void)size;
    free(block);
}

START_TEST(any_allocation_may_fail) {
    char text[600 + DT_TEXT_SLACK] = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < 600; i++) text[i] = i == 599 ? 'c' : "ab"[test_random(&seed) % 2];
    dt_slice pattern = dt_slice_of("(?i)(?<all>(?:[ab]*)*a[ab]{0,9})\\PL?c");
    for (int failing = 2, countdown = 0; countdown <= 0; failing++) {
        countdown = failing;
        dt_memory *memory = dt_memory_new(&(dt_allocator){&countdown, allocate_but_once, release}, 8 * DT_MIB, false);
        dt_regex_cache cache = {0};
        dt_regex *regex;
        dt_status status = dt_regex_cache_get(&cache, memory, pattern, 0, &regex, &(uint64_t){0}, NULL);
        ck_assert(status == DT_OK || status == DT_NO_MEMORY);
        dt_regex_search search;
        if (status == DT_OK) dt_regex_start(&search, regex, (dt_slice){text, 600}, 1);
        if (status == DT_OK)
            ck_assert((dt_regex_find(&search, 0) && dt_regex_group(&search, 1).size == 599) || search.has_no_memory);
        dt_regex_cache_clear(&cache);
        ck_assert_uint_eq(dt_memory_used(memory), 0);
        dt_memory_release(memory);
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("regex");
    tcase_add_test(tests, every_machine_finds_the_same_matches_and_groups);
    tcase_add_loop_test(tests, ten_times_the_text_takes_about_ten_times_the_work_in_bounded_memory, 0,
                        DT_COUNT_OF(hard));
    tcase_add_loop_test(tests, a_pattern_compiles_or_is_refused_within_bounded_work, 0, DT_COUNT_OF(large));
    tcase_add_test(tests, the_cache_keeps_to_its_part_of_the_budget_and_to_what_is_in_use);
    tcase_add_test(tests, any_allocation_may_fail);
    Suite *suite = suite_create("regex");
    suite_add_tcase(suite, tests);
    return suite;
}
