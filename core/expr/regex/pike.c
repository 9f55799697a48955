/* pike.c: Pike's machine, which runs all threads in step and gives each its own groups. It is slow, and never gives up.
 *
 * A search reads on past its match while threads of higher priority live, and the next search would read that text
 * again: so finding every match of a*b|a in a row of a's takes RE2 quadratic time. But those threads are known to fail.
 * They are handed to the next search as doomed. There they keep other threads from the same instructions, and do not
 * keep the search going. So no text is read more often than the program has instructions. */
/* Optimise: rows */
#include "expr/regex/program.h"

typedef struct pike_machine {
    dt_regex_search *search;
    dt_nfa *nfa;
    dt_threads running;
    uint32_t doomed_count; /* They come first. */
    uint32_t *fresh_slots;
} pike_machine;

static bool prepare_machine(pike_machine *m) {
    dt_regex *regex = m->search->regex;
    size_t slot_count = m->search->slot_count, list_size = regex->size * slot_count;
    size_t bytes = (2 * list_size + slot_count) * sizeof(uint32_t);
    if (!regex->thread_slots || dt_block_size(regex->thread_slots) < bytes) {
        dt_free(regex->thread_slots);
        regex->thread_slots = dt_alloc(regex->arena.memory, bytes);
    }
    m->search->has_no_memory |= !regex->thread_slots;
    dt_nfa *nfa = m->nfa = dt_nfa_of(m->search);
    if (!nfa || !regex->thread_slots) return false;
    m->running = (dt_threads){nfa->lists[0], regex->thread_slots, 0};
    m->fresh_slots = regex->thread_slots + 2 * list_size;
    nfa->taken = (dt_threads){nfa->lists[1], regex->thread_slots + list_size, 0};
    nfa->program = regex->forward;
    nfa->slot_count = (uint32_t)slot_count;
    nfa->matched_slots = m->search->slots;
    nfa->wants_longest = false;
    nfa->work = 0;
    return true;
}

static void add_doomed(const pike_machine *m, dt_threads *threads) {
    threads->count = m->search->doomed_count;
    memcpy(threads->places, m->nfa->lists[2], threads->count * sizeof *threads->places);
}

/* Takes the running threads over one character, and then a new one if `starts`. Says whether any met the match. */
static bool step_threads(pike_machine *m, bool starts) {
    dt_nfa *nfa = m->nfa;
    uint32_t was_doomed = m->doomed_count;
    m->doomed_count = nfa->taken.count;
    for (uint32_t i = 0; i < m->running.count; i++) {
        uint32_t place = dt_place_after(nfa->program, m->running.places[i]);
        if (dt_nfa_follow(nfa, place, m->running.slots + i * nfa->slot_count)) return true;
        if (i < was_doomed) m->doomed_count = nfa->taken.count;
    }
    if (!starts) return false;
    memset(m->fresh_slots, 0xFF, nfa->slot_count * sizeof *m->fresh_slots);
    m->fresh_slots[0] = nfa->position;
    return dt_nfa_follow(nfa, DT_ANCHORED_START, m->fresh_slots);
}

bool dt_pike_find(dt_regex_search *search, uint32_t from, uint32_t end) {
    pike_machine m = {.search = search};
    if (!prepare_machine(&m)) return false;
    dt_nfa *nfa = m.nfa;
    dt_slice text = search->text;
    bool is_known = end != DT_REGEX_UNSET, has_matched = false;
    uint32_t first = search->doomed_count ? search->doomed_at : from;
    for (uint32_t at = first;;) {
        uint32_t character = DT_NO_CHARACTER;
        size_t size = at < text.size ? dt_utf8_decode(text.data + at, text.size - at, &character) : 0;
        dt_nfa_step(nfa, search->regex->size, character, dt_assertions_at(text, at));
        nfa->position = at;
        if (at == first) add_doomed(&m, &nfa->taken);
        for (uint32_t i = 0; i < nfa->taken.count; i++) nfa->marks[nfa->taken.places[i]] = nfa->generation + 1;
        if (step_threads(&m, !has_matched && (is_known ? at == from : at >= from))) {
            has_matched = true;
            search->slots[1] = search->doomed_at = at;
            search->doomed_count = is_known ? 0 : nfa->taken.count;
            memcpy(nfa->lists[2], nfa->taken.places, search->doomed_count * sizeof *nfa->taken.places);
        }
        if (!size || at == end || (has_matched && nfa->taken.count == m.doomed_count)) break;
        dt_threads spare = m.running;
        m.running = nfa->taken;
        nfa->taken = spare;
        at += (uint32_t)size;
    }
    search->work += nfa->work;
    return has_matched;
}
