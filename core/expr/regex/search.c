/* search.c: chooses among the machines. Each has an allowance in proportion to the text, and hands over to a surer one
 * when that is spent, so all searches in one text together take linear time:
 *
 * 1. A literal that every match has, and the bytes that one can start with, rule out most places.
 * 2. The backtracker finds the match and its groups.
 * 3. The DFA finds the match's end and then its start. The backtracker, or else Pike's machine, finds its groups.
 * 4. Pike's machine does it all, once the DFA has read the text several times over. */
/* Optimise: rows */
#include "expr/functions/search.h"
#include "expr/regex/program.h"

enum { SEARCH_FUEL = 20, DISTRUST_OF_GIVING_UP = 8, MOST_DISTRUST = 32 };

static int64_t allowance_for(size_t size) { return 100 + 4 * (int64_t)size; }

void dt_regex_start(dt_regex_search *search, dt_regex *regex, dt_slice text, uint32_t last_group) {
    bool backtracks = !regex->has_empty_loop && regex->distrust < MOST_DISTRUST;
    regex->distrust -= regex->distrust > 0;
    *search = (dt_regex_search){regex,
                                text,
                                regex->slots,
                                2 * (DT_MIN(last_group, regex->group_count) + 1),
                                .steps_left = backtracks ? allowance_for(text.size) : 0,
                                .scans_left = 2 * allowance_for(text.size)};
}

static uint32_t first_candidate(dt_regex_search *search, uint32_t from) {
    const dt_regex *regex = search->regex;
    dt_slice text = search->text;
    search->work += SEARCH_FUEL;
    if (!from && regex->literal.size && !regex->literal_is_prefix && !regex->is_anchored) {
        search->work += text.size / 2;
        if (!dt_search(text.data, text.data + text.size, regex->literal)) return DT_REGEX_UNSET;
    }
    return dt_regex_skip(search, from);
}

static dt_verdict try_backtracking(dt_regex_search *search, uint32_t from) {
    if (search->steps_left <= 0) return DT_GAVE_UP;
    dt_verdict verdict = dt_regex_backtrack(search, from, search->regex->is_anchored, &search->steps_left);
    if (verdict != DT_GAVE_UP) return verdict;
    search->steps_left = 0;
    search->regex->distrust += DISTRUST_OF_GIVING_UP;
    return verdict;
}

static bool find_groups(dt_regex_search *search, uint32_t start, uint32_t end) {
    search->slots[0] = start;
    search->slots[1] = end;
    if (search->slot_count == 2) return true;
    if (!search->regex->has_empty_loop) {
        int64_t steps_left = 4 * allowance_for(end - start);
        dt_verdict verdict = dt_regex_backtrack(search, start, true, &steps_left);
        search->scans_left += DT_MIN(steps_left, 0); /* It may have read far beyond the match. */
        if (verdict == DT_MATCH) return true;
    }
    return dt_pike_find(search, start, end);
}

bool dt_regex_find(dt_regex_search *search, uint32_t from) {
    if ((from = first_candidate(search, from)) == DT_REGEX_UNSET) return false;
    dt_verdict verdict = try_backtracking(search, from);
    if (verdict != DT_GAVE_UP) return verdict == DT_MATCH;
    if (search->scans_left < 0) return dt_pike_find(search, from, DT_REGEX_UNSET);
    uint32_t end = dt_dfa_find_end(search, from, false);
    if (end == DT_REGEX_UNSET) return false;
    uint32_t start = search->regex->is_anchored ? 0 : dt_dfa_find_start(search, from, end);
    return !search->has_no_memory && find_groups(search, start, end);
}

bool dt_regex_matches(dt_regex_search *search) {
    uint32_t from = first_candidate(search, 0);
    if (from == DT_REGEX_UNSET) return false;
    /* With few places to try, spans make the backtracker the quicker. */
    bool has_few_starts = search->regex->is_anchored || search->regex->literal_is_prefix;
    dt_verdict verdict = has_few_starts ? try_backtracking(search, from) : DT_GAVE_UP;
    return verdict != DT_GAVE_UP ? verdict == DT_MATCH : dt_dfa_find_end(search, from, true) != DT_REGEX_UNSET;
}
