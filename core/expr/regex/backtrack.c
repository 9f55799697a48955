/* backtrack.c: tries one way through the program after another, as Perl does, but for a limited number of steps.
 *
 * It is the quickest way to groups for the patterns that people write. A guard rules out most ways by the next byte, so
 * on those it makes one pass and leaves nothing to come back to, and it crosses a span 16 bytes at a time. */
/* Optimise: kernel */
#include "expr/functions/search.h"
#include "expr/regex/program.h"

enum { MOST_CHOICES = 256, STEP_FUEL = 3, BYTES_PER_STEP = 16 };
enum { FAILED_STEPS = 60, BYTES_PER_FAILED_STEP = 4 };

/* A way that is left to try: `next` at each place from `at` back to `least`. With no `next`, a slot to restore. */
typedef struct open_choice {
    const dt_instruction *next;
    union {
        struct {
            const char *at, *least;
        };
        struct {
            uint32_t slot, value;
        };
    };
} open_choice;

static DT_ALWAYS_INLINE uint64_t guard_at(const dt_regex *regex, const char *at, const char *end) {
    return UINT64_C(1) << (at < end ? regex->guard_bits[(uint8_t)*at] : DT_GUARD_END);
}

/* Moves the choice back to the last of its places where its way may go on, or else to the first. False if that
 * lies within a character. */
static DT_ALWAYS_INLINE bool back_off(const dt_regex *regex, open_choice *choice, const char *end, int64_t *steps) {
    const char *at = choice->at, *least = choice->least;
    uint64_t guard = choice->next->guard;
    if (at == end) return true;
    while (at > least && !(guard >> regex->guard_bits[(uint8_t)*at] & 1 && !dt_utf8_is_continuation(*at))) at--;
    *steps += (choice->at - at) / 2;
    choice->at = at;
    return !dt_utf8_is_continuation(*at);
}

/* Goes round a lazy loop until what follows it may match. */
static DT_ALWAYS_INLINE const char *pass_lazily(const dt_regex *regex, const dt_instruction *split, const char *at,
                                                const char *end) {
    uint64_t guard = split[1].guard;
    for (size_t size;
         at < end && !(guard >> regex->guard_bits[(uint8_t)*at] & 1) && (size = dt_set_take(split->set, at, end));)
        at += size;
    return at;
}

static dt_verdict try_at(dt_regex_search *search, uint32_t from, int64_t *steps_left) {
    const dt_regex *regex = search->regex;
    const dt_instruction *program = regex->forward, *next = program + DT_ANCHORED_START;
    const char *text = search->text.data, *at = text + from, *end = text + search->text.size;
    uint32_t *slots = search->slots, slot_count = search->slot_count;
    open_choice choices[MOST_CHOICES], *top = choices;
    int64_t steps = 4;
    dt_verdict verdict = DT_GAVE_UP;
    for (uint32_t i = 2; i < slot_count; i += 2) dt_store64(slots + i, UINT64_MAX);
    for (;; steps++) {
        const dt_instruction *now = next++;
        switch ((dt_opcode)now->opcode) {
        case DT_OP_BYTE:
            if (at == end || (uint8_t)*at != now->value) break;
            at++;
            continue;
        case DT_OP_SET: {
            size_t size = at < end ? dt_set_take(now->set, at, end) : 0;
            if (!size) break;
            at += size;
            continue;
        }
        case DT_OP_PLUS:
        case DT_OP_SPAN: {
            const char *start = at, *least = at;
            at = dt_set_span(now->set, at, end, &steps);
            steps += (int64_t)((size_t)(at - start) / BYTES_PER_STEP) + 2;
            if (now->opcode == DT_OP_PLUS) { /* With its span, in one step. */
                if (at == least++) break;
                next++;
            }
            if (!(next->guard & now->set->guard) || at == least) continue;
            if (top == choices + MOST_CHOICES) goto stop;
            *top++ = (open_choice){next, .at = at - 1, .least = least};
            continue;
        }
        case DT_OP_SPLIT: {
            const char *start = at;
            if (now->set) at = pass_lazily(regex, now, at, end);
            steps += at - start;
            uint64_t guard = guard_at(regex, at, end);
            const dt_instruction *other = program + now->other;
            next = program + now->target;
            if (!(next->guard & guard)) {
                next = other;
            } else if (other->guard & guard) {
                if (top == choices + MOST_CHOICES) goto stop;
                *top++ = (open_choice){other, .at = at, .least = at};
            }
            continue;
        }
        case DT_OP_JUMP: next = program + now->target; continue;
        case DT_OP_SAVE:
            if (now->value >= slot_count) continue;
            if (top > choices) {
                if (top == choices + MOST_CHOICES) goto stop;
                *top++ = (open_choice){.slot = now->value, .value = slots[now->value]};
            }
            slots[now->value] = (uint32_t)(at - text);
            continue;
        case DT_OP_ASSERT:
            if (now->value <= DT_AT_TEXT_END ? at == (now->value == DT_AT_TEXT_END ? end : text)
                                             : dt_assertions_at(search->text, (size_t)(at - text)) & now->value)
                continue;
            break;
        case DT_OP_MATCH:
            slots[0] = from;
            slots[1] = (uint32_t)(at - text);
            verdict = DT_MATCH;
            goto stop;
        }

        /* This way has failed. */
        for (; top > choices && !(top[-1].next && back_off(regex, top - 1, end, &steps)); top--)
            if (!top[-1].next) slots[top[-1].slot] = top[-1].value;
        if (top == choices) verdict = DT_NO_MATCH;
        if (top == choices || steps > *steps_left) break;
        next = top[-1].next;
        at = top[-1].at;
        if (at == top[-1].least) {
            top--;
        } else {
            top[-1].at--;
        }
    }
stop:
    *steps_left -= steps;
    search->work += STEP_FUEL * (uint64_t)steps;
    return verdict;
}

uint32_t dt_regex_skip(dt_regex_search *search, uint32_t from) {
    const dt_regex *regex = search->regex;
    if (regex->is_anchored) return from ? DT_REGEX_UNSET : 0;
    const char *text = search->text.data, *end = text + search->text.size;
    int64_t steps = 3;
    const char *at = regex->literal_is_prefix && regex->literal.size > 1
                         ? dt_search(text + from, end, regex->literal)
                         : dt_set_span(regex->non_starters, text + from, end, &steps);
    search->work += STEP_FUEL * (uint64_t)steps + (size_t)((at ? at : end) - text - from) / 2;
    bool can_start = at && regex->forward[DT_ANCHORED_START].guard & guard_at(regex, at, end);
    return can_start ? (uint32_t)(at - text) : DT_REGEX_UNSET;
}

dt_verdict dt_regex_backtrack(dt_regex_search *search, uint32_t from, bool only_there, int64_t *steps_left) {
    /* Where many starts fail, the DFA is the quicker. */
    int64_t patience = *steps_left - FAILED_STEPS + from / BYTES_PER_FAILED_STEP;
    for (dt_slice text = search->text;;) {
        dt_verdict verdict = try_at(search, from, steps_left);
        if (verdict != DT_NO_MATCH || only_there) return verdict;
        if (*steps_left < DT_MAX(patience - from / BYTES_PER_FAILED_STEP, 0)) return DT_GAVE_UP;
        const dt_char_set *span = search->regex->leading_span;
        if (span)
            from = (uint32_t)(dt_set_span(span, text.data + from, text.data + text.size, &(int64_t){0}) - text.data);
        if (from == text.size) return DT_NO_MATCH;
        do from++;
        while (from < text.size && dt_utf8_is_continuation(text.data[from]));
        if ((from = dt_regex_skip(search, from)) == DT_REGEX_UNSET) return DT_NO_MATCH;
    }
}
