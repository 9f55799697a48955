/* compile.c: from a pattern's tree to its two programs, and what lets a search skip text. */
#include "expr/regex/parse.h"

/* The Pike machine may hold every group for every instruction. */
enum { MOST_STEPS_TIMES_GROUPS = 60000, FIXED_FUEL = 3000, INSTRUCTION_FUEL = 30 };

typedef struct emitter {
    dt_instruction *program;
    dt_arena *arena;
    bool is_backward, has_no_memory;
} emitter;

static bool is_one_character(const dt_char_set *set) {
    return set->count == 1 && set->ranges[0].first == set->ranges[0].last;
}

static void emit_split(emitter *e, uint32_t at, uint32_t more, uint32_t done, bool is_lazy) {
    e->program[at] = (dt_instruction){DT_OP_SPLIT, .target = (uint16_t)(is_lazy ? done : more),
                                      .other = (uint16_t)(is_lazy ? more : done)};
}

static void emit_jump(emitter *e, uint32_t at, uint32_t target) {
    e->program[at] = (dt_instruction){DT_OP_JUMP, .target = (uint16_t)target};
}

static void emit(emitter *e, const dt_pattern *node, uint32_t at);

/* x{2,4} is xx(?:xx?)?, x{2,} is xx+, and x* is (?:x+)?. */
static void emit_repeat(emitter *e, const dt_pattern *node, uint32_t at) {
    const dt_pattern *part = node->parts;
    uint32_t end = at + node->size;
    if (!node->max) emit_jump(e, at, end);
    for (uint32_t i = 0; i < node->min; i++, at += part->size) emit(e, part, at);
    if (dt_pattern_is_span(node)) {
        e->program[at] = (dt_instruction){DT_OP_SPAN, .set = part->set};
        if (node->min) e->program[at - 1].opcode = DT_OP_PLUS;
        e->has_no_memory |= !dt_set_prepare_span(part->set, e->arena);
        return;
    }
    bool loops = node->max == DT_REGEX_UNBOUNDED;
    for (uint32_t i = node->min; i < (loops ? 1 : node->max); i++, at += 1U + part->size) {
        emit_split(e, at, at + 1, end, node->is_lazy);
        emit(e, part, at + 1);
    }
    if (loops) emit_split(e, at, at - part->size, end, node->is_lazy);
    if (loops && !node->min && !part->can_be_empty) e->program[at].value = (uint16_t)(end - node->size);
    if (loops && part->kind == DT_PATTERN_SET) e->program[at].set = part->set;
}

/* Writes the node's `size` instructions from `at` on. */
static void emit(emitter *e, const dt_pattern *node, uint32_t at) {
    dt_instruction *out = &e->program[at];
    uint32_t end = at + node->size;
    switch ((dt_pattern_kind)node->kind) {
    case DT_PATTERN_EMPTY: emit_jump(e, at, end); break;
    case DT_PATTERN_SET:
        *out = (dt_instruction){DT_OP_SET, .set = node->set};
        if (is_one_character(node->set) && node->set->ranges[0].first < 0x80)
            *out = (dt_instruction){DT_OP_BYTE, (uint16_t)node->set->ranges[0].first, .set = node->set};
        break;
    case DT_PATTERN_ASSERTION:
        *out = (dt_instruction){DT_OP_ASSERT, .value = node->assertion};
        if (e->is_backward && node->assertion < DT_AT_WORD_EDGE)
            out->value = node->assertion & (DT_AT_TEXT_START | DT_AT_LINE_START) ? out->value << 1 : out->value >> 1;
        break;
    case DT_PATTERN_SEQUENCE:
        for (const dt_pattern *part = node->parts; part; part = part->next) {
            emit(e, part, e->is_backward ? end - part->size : at);
            at += part->size;
            end -= part->size;
        }
        break;
    case DT_PATTERN_CHOICE:
        for (const dt_pattern *part = node->parts; part; at += part->size + 2U, part = part->next) {
            emit(e, part, at + (part->next != NULL));
            if (!part->next) break;
            emit_split(e, at, at + 1, at + part->size + 2, false);
            emit_jump(e, at + part->size + 1, end);
        }
        break;
    case DT_PATTERN_GROUP:
        *out = (dt_instruction){DT_OP_SAVE, .value = (uint16_t)(2 * node->group)};
        emit(e, node->parts, at + 1);
        e->program[end - 1] = (dt_instruction){DT_OP_SAVE, .value = (uint16_t)(2 * node->group + 1)};
        break;
    case DT_PATTERN_REPEAT: emit_repeat(e, node, at); break;
    }
}

static uint64_t guard_of(const dt_instruction *program, const dt_instruction *at) {
    switch ((dt_opcode)at->opcode) {
    case DT_OP_BYTE:
    case DT_OP_SET:
    case DT_OP_PLUS: return at->set->guard;
    case DT_OP_SPAN: return at->set->guard | at[1].guard;
    case DT_OP_SPLIT: return program[at->target].guard | program[at->other].guard;
    case DT_OP_JUMP: return program[at->target].guard;
    case DT_OP_SAVE: return at[1].guard;
    case DT_OP_ASSERT: return at[1].guard & (at->value == DT_AT_TEXT_END ? UINT64_C(1) << DT_GUARD_END : UINT64_MAX);
    case DT_OP_MATCH: break;
    }
    return UINT64_MAX;
}

static const dt_instruction *make_program(dt_regex *regex, const dt_pattern *root, const dt_char_set *any,
                                          bool is_backward) {
    emitter e = {dt_arena_alloc_raw(&regex->arena, regex->size, sizeof *e.program), &regex->arena,
                 .is_backward = is_backward};
    if (!e.program) return NULL;
    emit_split(&e, DT_UNANCHORED_START, 1, DT_ANCHORED_START, true);
    e.program[1] = (dt_instruction){DT_OP_SET, .set = any};
    emit_jump(&e, 2, DT_UNANCHORED_START);
    emit(&e, root, DT_ANCHORED_START);
    e.program[regex->size - 1] = (dt_instruction){.opcode = DT_OP_MATCH};
    /* The second pass carries the guards round the loops. More would be needed only past an empty loop, and there the
     * guard of the start is right all the same. */
    for (int pass = 0; pass < 2 && !is_backward; pass++) {
        for (uint32_t i = regex->size; i-- > DT_ANCHORED_START;)
            e.program[i].guard = guard_of(e.program, &e.program[i]);
    }
    return e.has_no_memory ? NULL : e.program;
}

/* ---- What every match has ---- */

typedef struct literal_finder {
    dt_regex *regex;
    char run[32], best[32];
    size_t run_size, best_size;
    bool has_passed_assertion;
    bool has_passed_other; /* Something that takes text, and is not in the run. */
} literal_finder;

static void find_literal(literal_finder *f, const dt_pattern *node) {
    if (node->kind == DT_PATTERN_SEQUENCE || node->kind == DT_PATTERN_GROUP) {
        for (const dt_pattern *part = node->parts; part; part = part->next) find_literal(f, part);
    } else if (node->kind == DT_PATTERN_ASSERTION) {
        f->regex->is_anchored |= node->assertion == DT_AT_TEXT_START && !f->has_passed_other && !f->run_size;
        f->has_passed_assertion = true;
    } else if (node->kind == DT_PATTERN_SET && is_one_character(node->set) &&
               f->run_size + DT_UTF8_MAX <= sizeof f->run) {
        f->run_size += dt_utf8_encode(node->set->ranges[0].first, f->run + f->run_size);
        /* A prefix also says where to start, so it gives way only if it is too short to be rare. */
        if (f->run_size <= f->best_size || (f->has_passed_other && f->regex->literal_is_prefix && f->best_size > 2))
            return;
        memcpy(f->best, f->run, f->best_size = f->run_size);
        f->regex->literal_is_prefix = !f->has_passed_other;
    } else {
        bool is_first = !f->has_passed_other && !f->has_passed_assertion && !f->run_size;
        if (is_first && node->kind == DT_PATTERN_REPEAT && dt_pattern_is_span(node))
            f->regex->leading_span = node->parts->set;
        f->run_size = 0;
        f->has_passed_other = true;
    }
}

static bool prepare_skipping(dt_regex *regex, const dt_pattern *root, dt_set_builder *sets) {
    literal_finder finder = {.regex = regex};
    find_literal(&finder, root);
    regex->literal = dt_arena_copy(&regex->arena, (dt_slice){finder.best, finder.best_size});
    uint64_t guard = regex->forward[DT_ANCHORED_START].guard;
    for (uint32_t first = 0, c = 0; c <= 0x80; c++) {
        bool can_start = guard >> regex->guard_bits[c] & 1;
        if (can_start && first < c) dt_set_add(sets, first, c - 1);
        if (can_start) first = c + 1;
        if (!can_start && c == 0x80) dt_set_add(sets, first, DT_LAST_CHARACTER);
    }
    dt_char_set *non_starters = dt_set_finish(sets);
    regex->non_starters = non_starters;
    return regex->literal.data && non_starters && dt_set_prepare_span(non_starters, &regex->arena);
}

/* ---- The whole ---- */

static dt_status build_regex(dt_regex *regex, const dt_pattern *root, dt_set_builder *sets, dt_arena *scratch,
                             dt_error *error) {
    regex->size = DT_ANCHORED_START + root->size + 1U;
    if (root->size * regex->group_count > MOST_STEPS_TIMES_GROUPS)
        return dt_fail(error, DT_BAD_DATA,
                       "the pattern's %u steps times its %u groups are more than 60,000; (?:...) is not a group",
                       (unsigned)root->size, (unsigned)regex->group_count);
    dt_set_negate(sets, 0);
    const dt_char_set *any = dt_set_finish(sets);
    dt_status status =
        any ? dt_regex_make_alphabet(regex, sets, scratch, error) : dt_fail_memory(scratch->memory, error);
    if (status != DT_OK) return status;
    sets->work += (uint64_t)INSTRUCTION_FUEL * regex->size;
    regex->forward = make_program(regex, root, any, false);
    regex->backward = make_program(regex, root, any, true);
    regex->slots = dt_arena_alloc(&regex->arena, regex->group_count + 1, 2 * sizeof *regex->slots);
    bool is_whole = regex->forward && regex->backward && regex->slots && prepare_skipping(regex, root, sets);
    return is_whole ? DT_OK : dt_fail_memory(scratch->memory, error);
}

dt_status dt_regex_compile(dt_memory *memory, dt_slice pattern, uint32_t flags, dt_regex **out, uint64_t *work,
                           dt_error *error) {
    dt_regex *regex = *out = dt_alloc_zeroed(memory, sizeof *regex);
    if (!regex) return dt_fail_memory(memory, error);
    regex->arena.memory = memory;
    dt_arena scratch = {.memory = memory};
    dt_set_builder sets = {{.memory = memory}, &regex->arena, .work = FIXED_FUEL};
    dt_pattern *root = NULL;
    dt_status status = dt_regex_parse(regex, pattern, flags, &sets, &scratch, &root, error);
    if (status == DT_OK) status = build_regex(regex, root, &sets, &scratch, error);
    *work += sets.work;
    dt_string_clear(&sets.ranges);
    dt_arena_clear(&scratch);
    if (status == DT_OK) return DT_OK;
    dt_regex_free(regex);
    *out = NULL;
    return status;
}

void dt_regex_free(dt_regex *regex) {
    if (!regex) return;
    dt_free(regex->dfas[0].words);
    dt_free(regex->dfas[1].words);
    dt_free(regex->thread_slots);
    dt_arena_clear(&regex->arena);
    dt_free(regex);
}

size_t dt_regex_bytes(const dt_regex *regex) {
    size_t words = (size_t)regex->dfas[0].capacity + regex->dfas[1].capacity;
    return sizeof *regex + regex->arena.bytes + words * sizeof(uint32_t) +
           (regex->thread_slots ? dt_block_size(regex->thread_slots) : 0);
}

uint32_t dt_regex_group_count(const dt_regex *regex) { return regex->group_count; }
dt_slice dt_regex_group_name(const dt_regex *regex, uint32_t group) { return regex->names[group - 1]; }
