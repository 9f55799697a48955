/* program.h: a compiled pattern, and the three machines that run it.
 *
 * An instruction takes a whole character, so a class costs one instruction however large it is. Characters that no set
 * of the pattern tells apart share a column of the DFA's table. */
#ifndef DT_EXPR_REGEX_PROGRAM_H
#define DT_EXPR_REGEX_PROGRAM_H

#include "expr/regex/regex.h"
#include "expr/regex/set.h"

/* Each assertion about a start is one bit below its mirror image. */
enum {
    DT_AT_TEXT_START = 1,
    DT_AT_TEXT_END = 2,
    DT_AT_LINE_START = 4,
    DT_AT_LINE_END = 8,
    DT_AT_WORD_EDGE = 16,
    DT_AT_NO_WORD_EDGE = 32
};

/* Each goes on to the next instruction, unless it says otherwise. */
typedef enum dt_opcode {
    DT_OP_BYTE, /* A set of one ASCII character, which is `value`. */
    DT_OP_SET,  /* One character of the set. */
    DT_OP_PLUS, /* The same, where a span of that set follows. */
    DT_OP_SPAN, /* As many as there are, or else fewer. */
    /* The split that ends x* has the one that starts it in `value`. */
    DT_OP_SPLIT,  /* To `target`, or else to `other`. With a set, it ends a lazy loop over that set. */
    DT_OP_JUMP,   /* To `target`. */
    DT_OP_SAVE,   /* Notes the place in the slot `value`. */
    DT_OP_ASSERT, /* That in `value`. */
    DT_OP_MATCH
} dt_opcode;

/* A guard has a bit for each kind of byte with which a match can go on from an instruction. Kinds may share a bit. */
enum { DT_GUARD_ASCII_BITS = 62, DT_GUARD_WIDE = 62, DT_GUARD_END = 63 };

typedef struct dt_instruction {
    uint8_t opcode;
    uint16_t value, target, other;
    const dt_char_set *set;
    uint64_t guard;
} dt_instruction;

/* A program starts with a loop that skips any text, and the pattern follows that. */
enum { DT_UNANCHORED_START = 0, DT_ANCHORED_START = 3 };

/* What an assertion sees on one side of a place. */
typedef enum dt_neighbour {
    DT_NEIGHBOUR_OTHER,
    DT_NEIGHBOUR_WORD,
    DT_NEIGHBOUR_NEWLINE,
    DT_NEIGHBOUR_NONE
} dt_neighbour;

typedef struct dt_dfa {
    uint32_t *words; /* The buckets of a hash table, and then the states. */
    uint32_t size, capacity, bucket_count;
    uint32_t starts[DT_NEIGHBOUR_NONE + 1]; /* 0 until made. */
} dt_dfa;

struct dt_regex {
    dt_arena arena;
    const dt_instruction *forward, *backward; /* The second matches the text from its end. */
    uint32_t size;                            /* Of each. */
    uint32_t group_count;
    dt_slice *names;
    uint8_t assertions;  /* All that it has. */
    bool is_anchored;    /* To the text's start. */
    bool has_empty_loop; /* Such as (a*)*, which the backtracker would never leave. */

    dt_slice literal; /* The longest that every match has. */
    bool literal_is_prefix;
    const dt_char_set *leading_span; /* As in \w+@: where a match fails to start, so it does in the rest of the span. */
    const dt_char_set *non_starters; /* No match starts with one of these. */

    /* The column of each ASCII byte; column 0 for all others, which must be decoded and looked up in `intervals`. */
    uint8_t byte_columns[256], guard_bits[256];
    const dt_char_range *intervals;
    const uint16_t *interval_columns;
    uint32_t interval_count, column_count; /* The last column is for the text's end. */

    /* What searches change: */
    uint32_t *slots;
    uint32_t distrust; /* While it is high the backtracker is not tried, since it has often given up. */
    dt_dfa dfas[2];    /* Forward and backward. */
    struct dt_nfa *nfa;
    uint32_t *thread_slots;
};

static inline bool dt_regex_is_word_byte(char c) { return dt_ascii_is_letter(c) || dt_ascii_is_digit(c) || c == '_'; }

/* For the byte at `at`, which may lie outside the text. */
static inline dt_neighbour dt_neighbour_at(dt_slice text, size_t at) {
    if (at >= text.size) return DT_NEIGHBOUR_NONE;
    return text.data[at] == '\n' ? DT_NEIGHBOUR_NEWLINE : (dt_neighbour)dt_regex_is_word_byte(text.data[at]);
}

/* The assertions that hold between the two. */
static inline uint32_t dt_assertions_between(dt_neighbour before, dt_neighbour after) {
    static const uint8_t starts[] = {0, 0, DT_AT_LINE_START, DT_AT_LINE_START | DT_AT_TEXT_START};
    bool is_edge = (before == DT_NEIGHBOUR_WORD) != (after == DT_NEIGHBOUR_WORD);
    return starts[before] | starts[after] << 1 | (is_edge ? DT_AT_WORD_EDGE : DT_AT_NO_WORD_EDGE);
}

static inline uint32_t dt_assertions_at(dt_slice text, size_t at) {
    return dt_assertions_between(dt_neighbour_at(text, at - 1), dt_neighbour_at(text, at));
}

/* ---- alphabet.c ---- */

/* Gives the characters their columns, and the builder's sets their guards. Fails as dt_regex_compile does. */
dt_status dt_regex_make_alphabet(dt_regex *regex, dt_set_builder *sets, dt_arena *scratch, dt_error *error);

/* ---- nfa.c: one step of all threads at once, for the DFA and the Pike machine ---- */

#define DT_NO_CHARACTER UINT32_MAX

/* In order of priority: the instructions that have just taken a character, and the slots of each. */
typedef struct dt_threads {
    uint16_t *places;
    uint32_t *slots;
    uint32_t count;
} dt_threads;

typedef struct dt_nfa {
    const dt_instruction *program;
    uint32_t position, character, assertions; /* The place in the text, what follows it, and what holds there. */
    uint32_t slot_count;
    bool wants_longest; /* Threads of less priority than a match go on too. */
    dt_threads taken;
    uint32_t *matched_slots;
    uint64_t work;

    /* An instruction's mark is the generation once this step has visited it, and one more if it is among `taken` before
     * that. */
    uint32_t *marks, generation;
    uint32_t *stack;
    uint16_t *lists[3]; /* Room for as many places as there are instructions. */
} dt_nfa;

/* The regex's own, made at the first call. NULL when there is no memory, which it notes in the search. */
dt_nfa *dt_nfa_of(dt_regex_search *search);
/* Starts a step, with no thread taken. */
void dt_nfa_step(dt_nfa *nfa, uint32_t program_size, uint32_t character, uint32_t assertions);
/* Follows a thread from `place` to each instruction that takes the character, and says whether it met the match.
 * May change `slots`. */
bool dt_nfa_follow(dt_nfa *nfa, uint32_t place, uint32_t *slots);

/* Where a thread goes on after that instruction has taken a character. */
static inline uint32_t dt_place_after(const dt_instruction *program, uint32_t place) {
    return place + (program[place].opcode != DT_OP_SPAN);
}

/* ---- The machines. Each adds to the search's work. ---- */

typedef enum dt_verdict { DT_NO_MATCH, DT_MATCH, DT_GAVE_UP } dt_verdict;

/* The first place from `from` on where a match may start, or DT_REGEX_UNSET. */
uint32_t dt_regex_skip(dt_regex_search *search, uint32_t from);
/* Tries `from`, and the later places unless `only_there`. Sets the slots. Gives up once `*steps_left` is spent. */
dt_verdict dt_regex_backtrack(dt_regex_search *search, uint32_t from, bool only_there, int64_t *steps_left);
/* Where the first match from `from` on ends, or where any does if `is_any_enough`; or DT_REGEX_UNSET. */
uint32_t dt_dfa_find_end(dt_regex_search *search, uint32_t from, bool is_any_enough);
/* Where the longest match that ends at `end` starts, at `from` or later. */
uint32_t dt_dfa_find_start(dt_regex_search *search, uint32_t from, uint32_t end);
/* Sets the slots of the first match from `from` on. If `end` is not DT_REGEX_UNSET, the match is known to lie there. */
bool dt_pike_find(dt_regex_search *search, uint32_t from, uint32_t end);

#endif
