/* nfa.c: follows threads through the instructions that take no text. Each instruction is visited once in a step, by
 * the thread of the highest priority, which is what keeps a search linear. */
/* Optimise: rows */
#include "expr/regex/program.h"

/* On the stack, above a slot's old value: the slot to give it back to. */
#define RESTORES_SLOT (UINT32_C(1) << 31)

dt_nfa *dt_nfa_of(dt_regex_search *search) {
    dt_regex *regex = search->regex;
    if (regex->nfa) return regex->nfa;
    size_t size = regex->size;
    dt_nfa *nfa = dt_arena_alloc(&regex->arena, 1, sizeof *nfa + 3 * size * (sizeof(uint32_t) + sizeof(uint16_t)));
    search->has_no_memory |= !nfa;
    if (!nfa) return NULL;
    nfa->marks = (uint32_t *)(nfa + 1);
    nfa->stack = nfa->marks + size;
    for (size_t i = 0; i < 3; i++) nfa->lists[i] = (uint16_t *)(nfa->marks + 3 * size) + i * size;
    return regex->nfa = nfa;
}

void dt_nfa_step(dt_nfa *nfa, uint32_t program_size, uint32_t character, uint32_t assertions) {
    if (!(nfa->generation += 2)) {
        memset(nfa->marks, 0, program_size * sizeof *nfa->marks);
        nfa->generation = 2;
    }
    nfa->character = character;
    nfa->assertions = assertions;
    nfa->taken.count = 0;
    nfa->work += 20;
}

static void take_thread(dt_nfa *nfa, uint32_t place, const uint32_t *slots) {
    dt_threads *taken = &nfa->taken;
    for (uint32_t i = 0; i < nfa->slot_count; i++) taken->slots[taken->count * nfa->slot_count + i] = slots[i];
    taken->places[taken->count++] = (uint16_t)place;
    nfa->work += nfa->slot_count / 2;
}

bool dt_nfa_follow(dt_nfa *nfa, uint32_t place, uint32_t *slots) {
    uint32_t *top = nfa->stack;
    bool has_matched = false;
    for (;;) {
        const dt_instruction *at = &nfa->program[place];
        bool goes_on = nfa->marks[place] != nfa->generation, is_taken = nfa->marks[place] == nfa->generation + 1;
        nfa->marks[place] = nfa->generation;
        nfa->work += 6;
        switch (goes_on ? (dt_opcode)at->opcode : DT_OP_JUMP) {
        case DT_OP_BYTE:
        case DT_OP_SET:
        case DT_OP_PLUS:
        case DT_OP_SPAN:
            if (!is_taken && dt_set_has(at->set, nfa->character)) take_thread(nfa, place, slots);
            goes_on = at->opcode == DT_OP_SPAN;
            place++;
            break;
        case DT_OP_SPLIT:
            /* The two splits of x* are one to RE2, which decides what a loop around it does after an empty round. */
            if (!at->value) *top++ = at->other;
            place = at->value ? at->value : at->target;
            break;
        case DT_OP_JUMP: place = at->target; break;
        case DT_OP_SAVE:
            place++;
            if (at->value >= nfa->slot_count) break;
            *top++ = slots[at->value];
            *top++ = RESTORES_SLOT | at->value;
            slots[at->value] = nfa->position;
            break;
        case DT_OP_ASSERT:
            goes_on = nfa->assertions & at->value;
            place++;
            break;
        case DT_OP_MATCH:
            for (uint32_t i = 0; i < nfa->slot_count; i++) nfa->matched_slots[i] = slots[i];
            if (!nfa->wants_longest) return true;
            has_matched = true;
            goes_on = false;
            break;
        }
        if (goes_on) continue;
        for (; top > nfa->stack && top[-1] & RESTORES_SLOT; top -= 2) slots[top[-1] & ~RESTORES_SLOT] = top[-2];
        if (top == nfa->stack) return has_matched;
        place = *--top;
    }
}
