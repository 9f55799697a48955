/* walk.c: follows threads through the instructions that take no text. Each instruction is visited once in a step, by
 * the thread of the highest priority, which is what keeps a search linear. */
/* Optimise: rows */
#include "expr/regex/program.h"

/* On the stack, above a slot's old value: the slot to give it back to. */
#define RESTORES_SLOT (UINT32_C(1) << 31)

dt_walk *dt_walk_of(dt_regex_search *search) {
    dt_regex *regex = search->regex;
    if (regex->walk) return regex->walk;
    size_t size = regex->size;
    dt_walk *walk = dt_arena_alloc(&regex->arena, 1, sizeof *walk + 3 * size * (sizeof(uint32_t) + sizeof(uint16_t)));
    search->has_no_memory |= !walk;
    if (!walk) return NULL;
    walk->marks = (uint32_t *)(walk + 1);
    walk->stack = walk->marks + size;
    for (size_t i = 0; i < 3; i++) walk->lists[i] = (uint16_t *)(walk->marks + 3 * size) + i * size;
    return regex->walk = walk;
}

void dt_walk_step(dt_walk *walk, uint32_t program_size, uint32_t character, uint32_t assertions) {
    if (++walk->generation == UINT32_MAX) {
        memset(walk->marks, 0, program_size * sizeof *walk->marks);
        walk->generation = 1;
    }
    walk->character = character;
    walk->assertions = assertions;
    walk->taken.count = 0;
    walk->work += 20;
}

static void take_thread(dt_walk *walk, uint32_t place, const uint32_t *slots) {
    dt_threads *taken = &walk->taken;
    for (uint32_t i = 0; i < walk->slot_count; i++) taken->slots[taken->count * walk->slot_count + i] = slots[i];
    taken->places[taken->count++] = (uint16_t)place;
    walk->work += walk->slot_count / 2;
}

bool dt_walk_follow(dt_walk *walk, uint32_t place, uint32_t *slots) {
    uint32_t *top = walk->stack;
    bool has_matched = false;
    for (;;) {
        const dt_instruction *at = &walk->program[place];
        bool goes_on = walk->marks[place] != walk->generation;
        walk->marks[place] = walk->generation;
        walk->work += 6;
        switch (goes_on ? (dt_opcode)at->opcode : DT_OP_JUMP) {
        case DT_OP_BYTE:
        case DT_OP_SET:
        case DT_OP_SPAN:
            if (dt_set_has(at->set, walk->character)) take_thread(walk, place, slots);
            goes_on = at->opcode == DT_OP_SPAN;
            place++;
            break;
        case DT_OP_SPLIT:
            *top++ = at->other;
            place = at->target;
            break;
        case DT_OP_JUMP: place = at->target; break;
        case DT_OP_SAVE:
            place++;
            if (at->value >= walk->slot_count) break;
            *top++ = slots[at->value];
            *top++ = RESTORES_SLOT | at->value;
            slots[at->value] = walk->position;
            break;
        case DT_OP_ASSERT:
            goes_on = walk->assertions & at->value;
            place++;
            break;
        case DT_OP_MATCH:
            for (uint32_t i = 0; i < walk->slot_count; i++) walk->matched_slots[i] = slots[i];
            if (!walk->wants_longest) return true;
            has_matched = true;
            goes_on = false;
            break;
        }
        if (goes_on) continue;
        for (; top > walk->stack && top[-1] & RESTORES_SLOT; top -= 2) slots[top[-1] & ~RESTORES_SLOT] = top[-2];
        if (top == walk->stack) return has_matched;
        place = *--top;
    }
}
