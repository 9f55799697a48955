/* dfa.c: a DFA whose states are made when the text first reaches them. It finds where a match ends or starts, with one
 * look in a table for each character. When its cache is full it starts afresh, so at worst a character costs a step of
 * all threads.
 *
 * A state is the places of its threads, in order, and the kind of character that came before. Assertions need the next
 * character too, so a match shows one character late: on the transition over what follows it. */
/* Optimise: kernel */
#include "base/hash.h"
#include "expr/regex/program.h"

/* A state is known by the index of its transitions. These words come before them, and its places after them. */
enum { NEXT_IN_BUCKET = 3, PLACE_COUNT = 2, NEIGHBOUR = 1, HEADER_WORDS = 3 };
enum { FIRST_CAPACITY = 1024, WORDS_PER_BUCKET = 32 };

/* A transition is a state, perhaps with these. */
#define AFTER_MATCH (UINT32_C(1) << 31)
#define DEAD (UINT32_C(1) << 30)
#define UNKNOWN UINT32_MAX

typedef struct dfa_scan {
    dt_regex_search *search;
    dt_dfa *dfa;
    bool is_backward;
    bool was_emptied; /* By the last state that was made. */
} dfa_scan;

/* Empties the cache, which grows until it has its part of the budget. It always has room for two such states. */
static bool start_afresh(dfa_scan *scan, uint32_t state_words) {
    dt_dfa *dfa = scan->dfa;
    dt_memory *memory = scan->search->regex->arena.memory;
    size_t most = DT_MIN(dt_memory_limit(memory) / 64, DT_MIB) / sizeof(uint32_t);
    size_t capacity = DT_MAX(dt_clamp(4 * (size_t)dfa->capacity, FIRST_CAPACITY, most), 3 * (size_t)state_words);
    if (!dfa->words || capacity > dfa->capacity) {
        dt_free(dfa->words);
        *dfa = (dt_dfa){.words = dt_alloc(memory, capacity * sizeof(uint32_t))};
        scan->search->has_no_memory |= !dfa->words;
        if (!dfa->words) return false;
        dfa->capacity = (uint32_t)capacity;
    }
    dfa->size = dfa->bucket_count = dfa->capacity / WORDS_PER_BUCKET;
    memset(dfa->words, 0, dfa->bucket_count * sizeof *dfa->words);
    memset(dfa->starts, 0, sizeof dfa->starts);
    scan->was_emptied = true;
    return true;
}

/* DEAD when there is no memory. */
static uint32_t find_state(dfa_scan *scan, const uint16_t *places, uint32_t count, dt_neighbour neighbour) {
    dt_dfa *dfa = scan->dfa;
    uint32_t columns = scan->search->regex->column_count, size = HEADER_WORDS + columns + (count + 1) / 2;
    size_t bytes = count * sizeof *places;
    uint64_t hash = dt_hash_bytes(neighbour, (const char *)places, bytes);
    scan->search->work += 50 + count;
    uint32_t state = dfa->words ? dfa->words[dt_hash_reduce(hash, dfa->bucket_count)] : 0;
    for (; state; state = dfa->words[state - NEXT_IN_BUCKET]) {
        const uint32_t *known = dfa->words + state;
        if (known[-PLACE_COUNT] == count && known[-NEIGHBOUR] == neighbour &&
            memcmp(known + columns, places, bytes) == 0)
            return state;
    }
    if ((!dfa->words || size > dfa->capacity - dfa->size) && !start_afresh(scan, size)) return DEAD;
    state = dfa->size + HEADER_WORDS;
    dfa->size += size;
    uint32_t *made = dfa->words + state, *bucket = &dfa->words[dt_hash_reduce(hash, dfa->bucket_count)];
    made[-NEXT_IN_BUCKET] = *bucket;
    made[-PLACE_COUNT] = count;
    made[-NEIGHBOUR] = neighbour;
    memset(made, 0xFF, columns * sizeof *made);
    memcpy(made + columns, places, bytes);
    scan->search->work += 2 * (uint64_t)size;
    return *bucket = state;
}

/* Kinds that no assertion of the pattern tells apart share a column, and so must share a state. */
static dt_neighbour neighbour_for(const dt_regex *regex, dt_slice text, size_t at) {
    dt_neighbour neighbour = dt_neighbour_at(text, at);
    bool matters = regex->assertions > (neighbour == DT_NEIGHBOUR_NONE ? 0 : DT_AT_TEXT_START | DT_AT_TEXT_END);
    return matters ? neighbour : DT_NEIGHBOUR_OTHER;
}

static DT_NO_INLINE uint32_t make_transition(dfa_scan *scan, uint32_t state, uint32_t column, uint32_t character,
                                             dt_neighbour next) {
    const dt_regex *regex = scan->search->regex;
    dt_nfa *nfa = dt_nfa_of(scan->search);
    if (!nfa) return DEAD;
    const uint32_t *from = scan->dfa->words + state;
    memcpy(nfa->lists[0], from + regex->column_count, from[-PLACE_COUNT] * sizeof(uint16_t));
    nfa->program = scan->is_backward ? regex->backward : regex->forward;
    nfa->taken.places = nfa->lists[1];
    nfa->wants_longest = scan->is_backward;
    nfa->work = nfa->slot_count = 0;
    dt_nfa_step(nfa, regex->size, character, dt_assertions_between(from[-NEIGHBOUR], next));
    bool has_matched = false;
    for (uint32_t i = 0; i < from[-PLACE_COUNT] && (!has_matched || nfa->wants_longest); i++)
        has_matched |= dt_nfa_follow(nfa, nfa->lists[0][i], NULL);
    scan->search->work += nfa->work;

    dt_threads *taken = &nfa->taken;
    for (uint32_t i = 0; i < taken->count; i++)
        taken->places[i] = (uint16_t)dt_place_after(nfa->program, taken->places[i]);
    scan->was_emptied = false;
    uint32_t to =
        (taken->count ? find_state(scan, taken->places, taken->count, next) : DEAD) | (has_matched ? AFTER_MATCH : 0);
    if (!scan->was_emptied && scan->dfa->words) scan->dfa->words[state + column] = to;
    return to;
}

/* The transition over the character at `at`, or over the text's edge if that lies outside. Stores its size. */
static uint32_t cross_character(dfa_scan *scan, uint32_t state, size_t at, size_t *size) {
    const dt_regex *regex = scan->search->regex;
    dt_slice text = scan->search->text;
    uint32_t character = DT_NO_CHARACTER, column = regex->column_count - 1;
    *size = 0;
    if (at < text.size && (column = regex->byte_columns[character = (uint8_t)text.data[at]])) {
        *size = 1;
    } else if (at < text.size) {
        *size = dt_utf8_decode(text.data + at, text.size - at, &character);
        column = regex->interval_columns[dt_ranges_find(regex->intervals, regex->interval_count, character)];
        scan->search->work += 15;
    }
    uint32_t to = scan->dfa->words[state + column];
    return to != UNKNOWN ? to : make_transition(scan, state, column, character, neighbour_for(regex, text, at));
}

static uint32_t start_state(dfa_scan *scan, uint16_t place, size_t neighbour_at) {
    dt_neighbour neighbour = neighbour_for(scan->search->regex, scan->search->text, neighbour_at);
    uint32_t state = scan->dfa->starts[neighbour];
    if (!state && (state = find_state(scan, &place, 1, neighbour)) != DEAD) scan->dfa->starts[neighbour] = state;
    return state;
}

uint32_t dt_dfa_find_end(dt_regex_search *search, uint32_t from, bool is_any_enough) {
    dt_regex *regex = search->regex;
    dfa_scan scan = {.search = search, .dfa = &regex->dfas[0]};
    const uint8_t *text = (const uint8_t *)search->text.data, *columns = regex->byte_columns;
    uint32_t end = DT_REGEX_UNSET;
    uint32_t state = start_state(&scan, regex->is_anchored ? DT_ANCHORED_START : DT_UNANCHORED_START, (size_t)from - 1);
    size_t at = from;
    for (size_t size, text_size = search->text.size; state != DEAD; at += size) {
        const uint32_t *words = scan.dfa->words;
        size_t known = state;
        for (size_t next; at < text_size && (next = words[known + columns[text[at]]]) < DEAD; at++) known = next;
        state = cross_character(&scan, (uint32_t)known, at, &size);
        if (!(state & AFTER_MATCH)) continue;
        end = (uint32_t)at;
        state = is_any_enough ? DEAD : state & ~AFTER_MATCH;
        search->work += 6;
    }
    search->scans_left -= (int64_t)(at - from);
    search->work += 2 * (uint64_t)(at - from);
    return end;
}

uint32_t dt_dfa_find_start(dt_regex_search *search, uint32_t from, uint32_t end) {
    dfa_scan scan = {.search = search, .dfa = &search->regex->dfas[1], .is_backward = true};
    uint32_t start = end, state = start_state(&scan, DT_ANCHORED_START, end);
    for (size_t at = end, size; state != DEAD; search->work += 8) {
        size_t before = at - 1;
        while (at && before && dt_utf8_is_continuation(search->text.data[before])) before--;
        state = cross_character(&scan, state, before, &size);
        if (state & AFTER_MATCH) start = (uint32_t)at;
        state = at > from ? state & ~AFTER_MATCH : DEAD;
        at = before;
    }
    return start;
}
