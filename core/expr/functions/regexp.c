/* regexp.c: the functions of regular expressions. The first two operands are the text and the pattern, and a call's
 * variant holds its options. */
/* Optimise: rows */
#include "expr/functions/regexp.h"

#include "base/utf8.h"
#include "expr/functions/nested.h"
#include "expr/regex/regex.h"

enum { REPLACES_ALL = 64, MUST_MATCH = 128, REGEX_FLAGS = REPLACES_ALL - 1 };
enum { MATCH_FUEL = 20 };

/* The job's cache, or else `own`, which the caller clears. */
static dt_regex_cache *cache_of(const dt_context *context, dt_regex_cache *own) {
    return context && context->regexes ? context->regexes : own;
}

/* ---- Going through the rows ---- */

typedef struct matcher {
    dt_call *call;
    dt_regex_cache own_cache;
    dt_regex *regex;
    dt_regex_search search;
    dt_string scratch;
} matcher;

static matcher matcher_of(dt_call *call) { return (matcher){call, .scratch = {.memory = call->evaluation->memory}}; }

static DT_NO_INLINE bool compile_pattern(matcher *m, uint32_t row) {
    dt_evaluation *evaluation = m->call->evaluation;
    dt_error problem;
    dt_status status = dt_regex_cache_get(cache_of(evaluation->context, &m->own_cache), evaluation->memory,
                                          dt_call_text(m->call, 1, row), m->call->variant & REGEX_FLAGS, &m->regex,
                                          &evaluation->work, &problem);
    return dt_call_check(m->call, row, status, &problem, NULL);
}

/* Settles the last row's search, and starts the next one's. When it says false, the matcher has been cleared. */
static DT_ALWAYS_INLINE bool start_row(matcher *m, uint32_t *row, uint32_t last_group) {
    dt_call *call = m->call;
    call->evaluation->work += m->search.work + m->scratch.size;
    m->scratch.size = 0;
    if (m->search.has_no_memory) dt_call_no_memory(call);
    if (dt_call_seek(call, row) && dt_call_may_go_on(call) &&
        ((m->regex && !call->operands[1].mask) || compile_pattern(m, *row))) {
        dt_regex_start(&m->search, m->regex, dt_call_text(call, 0, *row), last_group);
        return true;
    }
    dt_regex_cache_clear(&m->own_cache);
    dt_call_clear_scratch(call, &m->scratch);
    return false;
}

/* Where the character after the one at `at` starts. Past the text's end, that is one byte further. */
static uint32_t next_character(dt_slice text, uint32_t at) {
    do at++;
    while (at < text.size && dt_utf8_is_continuation(text.data[at]));
    return at;
}

/* The next match from `*from` on, which it moves beyond that match. It stops once the result is sure to be too large.
 */
static bool find_next(matcher *m, uint32_t *from) {
    dt_regex_search *search = &m->search;
    if (*from > search->text.size || m->scratch.size > m->call->max_text_size || !dt_regex_find(search, *from))
        return false;
    *from = search->slots[1] > search->slots[0] ? search->slots[1] : next_character(search->text, search->slots[1]);
    search->work += MATCH_FUEL;
    return true;
}

/* For a part of an operand, which has its slack. */
static DT_ALWAYS_INLINE void append_bytes(matcher *m, const char *bytes, size_t size) {
    dt_string *scratch = &m->scratch;
    if (scratch->capacity - scratch->size < size + DT_TEXT_SLACK && !dt_string_room(scratch, size + DT_TEXT_SLACK))
        return;
    dt_text_copy_bytes(scratch->data + scratch->size, bytes, size);
    scratch->size += size;
}

static void append_part(matcher *m, uint32_t start, size_t end) {
    append_bytes(m, m->search.text.data + start, end - start);
}

static void append_text_element(matcher *m, dt_slice text) {
    dt_element_append(&m->scratch, &(dt_value){DT_TEXT, !text.data, .text = text});
}

static void take_scratch(matcher *m, uint32_t row) { dt_call_set_text(m->call, row, dt_string_slice(&m->scratch)); }

/* ---- Kernels ---- */

static void test_texts(dt_call *call) {
    matcher m = matcher_of(call);
    for (uint32_t i = 0; start_row(&m, &i, 0); i++) call->result->ints[i] = dt_regex_matches(&m.search);
}

/* The group that a row asks for. One that no pattern can have gives UINT16_MAX. */
static uint32_t group_of(dt_call *call, uint32_t row) {
    if (!dt_call_seek(call, &row) || !dt_call_has(call, 2)) return 0;
    return (uint32_t)DT_MIN((uint64_t)dt_call_int(call, 2, row), UINT16_MAX);
}

static void extract_group(dt_call *call) {
    matcher m = matcher_of(call);
    for (uint32_t i = 0, group; start_row(&m, &i, group = group_of(call, i)); i++)
        dt_call_set_part(call, i, dt_regex_find(&m.search, 0) ? dt_regex_group(&m.search, group) : (dt_slice){0});
}

static void extract_struct(dt_call *call) {
    matcher m = matcher_of(call);
    uint32_t count = dt_type_nested(call->result->type)->count;
    for (uint32_t i = 0; start_row(&m, &i, count); i++) {
        bool is_found = dt_regex_find(&m.search, 0);
        for (uint32_t group = 1; group <= count; group++) {
            dt_slice text = is_found ? dt_regex_group(&m.search, group) : (dt_slice){0};
            append_text_element(&m, text.data ? text : dt_slice_of(""));
        }
        take_scratch(&m, i);
    }
}

static void extract_all_groups(dt_call *call) {
    matcher m = matcher_of(call);
    for (uint32_t i = 0, group; start_row(&m, &i, group = group_of(call, i)); i++) {
        bool is_negative = dt_call_has(call, 2) && dt_call_int(call, 2, i) < 0;
        for (uint32_t from = 0; !is_negative && call->count && find_next(&m, &from);) {
            if (group > dt_regex_group_count(m.regex))
                dt_call_fail(call, i, DT_BAD_DATA, "the pattern has no such group", NULL);
            append_text_element(&m, dt_regex_group(&m.search, group));
        }
        take_scratch(&m, i);
    }
}

static void extract_all_structs(dt_call *call) {
    matcher m = matcher_of(call);
    uint32_t count = dt_type_nested(dt_member_type(call->expr, 0))->count;
    for (uint32_t i = 0; start_row(&m, &i, count); i++) {
        for (uint32_t from = 0; find_next(&m, &from);) {
            size_t start = m.scratch.size;
            for (uint32_t group = 1; group <= count; group++) append_text_element(&m, dt_regex_group(&m.search, group));
            dt_element_enclose(&m.scratch, start);
        }
        take_scratch(&m, i);
    }
}

/* An empty match at the start of a part cuts off one character. */
static void split_at_matches(dt_call *call) {
    matcher m = matcher_of(call);
    for (uint32_t i = 0; start_row(&m, &i, 0); i++) {
        dt_slice text = m.search.text;
        uint32_t start = 0;
        while (start < text.size && dt_regex_find(&m.search, start)) {
            bool is_stuck = m.search.slots[1] == start;
            uint32_t end = is_stuck ? next_character(text, start) : m.search.slots[0];
            if (is_stuck && end == text.size) break;
            append_text_element(&m, (dt_slice){text.data + start, end - start});
            start = is_stuck ? end : m.search.slots[1];
            m.search.work += MATCH_FUEL;
        }
        append_text_element(&m, (dt_slice){text.data + start, text.size - start});
        take_scratch(&m, i);
    }
}

#define BAD_REPLACEMENT                                                                                                \
    "in a replacement, \\ comes before the number of one of the pattern's groups, or before another \\"

/* The highest group that a replacement names, or UINT32_MAX if it has a stray backslash. */
static uint32_t last_group_in(dt_slice replacement) {
    uint32_t last = 0;
    for (size_t i = 0; i < replacement.size; i++) {
        if (replacement.data[i] != '\\') continue;
        char next = ++i < replacement.size ? replacement.data[i] : ' ';
        if (next != '\\') last = dt_ascii_is_digit(next) ? DT_MAX(last, (uint32_t)(next - '0')) : UINT32_MAX;
    }
    return last;
}

static void append_replacement(matcher *m, dt_slice replacement) {
    for (const char *at = replacement.data, *end = at + replacement.size; at < end;) {
        const char *escape = at;
        while (escape < end && *escape != '\\') escape++;
        append_bytes(m, at, (size_t)(escape - at));
        if (escape == end || m->scratch.size > m->call->max_text_size) break;
        dt_slice text =
            escape[1] == '\\' ? (dt_slice){escape, 1} : dt_regex_group(&m->search, (uint32_t)(escape[1] - '0'));
        if (text.size) append_bytes(m, text.data, text.size);
        at = escape + 2;
    }
    m->search.work += 2 * replacement.size;
}

static uint32_t last_replacing_group(const dt_call *call, uint32_t row) {
    return dt_call_seek(call, &row) ? last_group_in(dt_call_text(call, 2, row)) : 0;
}

/* An empty match just after another match is not replaced. */
static void replace_matches(dt_call *call) {
    matcher m = matcher_of(call);
    for (uint32_t i = 0, last_group; start_row(&m, &i, last_group = last_replacing_group(call, i)); i++) {
        dt_slice replacement = dt_call_text(call, 2, i);
        uint32_t copied = 0, last_end = DT_REGEX_UNSET;
        if (last_group > dt_regex_group_count(m.regex)) dt_call_fail(call, i, DT_BAD_DATA, BAD_REPLACEMENT, NULL);
        for (uint32_t from = 0; call->count && find_next(&m, &from);) {
            if (m.search.slots[1] == last_end) continue;
            append_part(&m, copied, m.search.slots[0]);
            append_replacement(&m, replacement);
            copied = last_end = m.search.slots[1];
            if (!(call->variant & REPLACES_ALL)) break;
        }
        append_part(&m, copied, m.search.text.size);
        take_scratch(&m, i);
    }
}

/* ---- Binding ---- */

typedef struct regexp_call {
    dt_function function;
    dt_type type;
    const dt_regex *regex; /* Of a constant pattern, until the cache is asked again. */
    dt_regex_cache own_cache;
} regexp_call;

static dt_status compile_constant(dt_binding *binding, regexp_call *call, dt_slice pattern, dt_error *error) {
    uint64_t work = 0;
    dt_regex *regex = NULL;
    dt_status status = dt_regex_cache_get(cache_of(binding->context, &call->own_cache), binding->arena->memory, pattern,
                                          call->function.variant & REGEX_FLAGS, &regex, &work, error);
    if (binding->fuel) dt_burn(binding->fuel, work);
    call->regex = regex;
    return status;
}

static bool is_known_text(const dt_expr *operand) {
    return dt_expr_is_text_constant(operand) && !operand->value.is_null;
}

static bool convert_operand(dt_binder *binder, const dt_expr **operand, dt_type type, const char *role) {
    dt_type from = (*operand)->type;
    if (from != type && from != DT_JSON && from != DT_NULL)
        return dt_bind_fail(binder, "%s must be %s, but %s is %s; convert it with cast(x as type)", role,
                            dt_spell_type(type).text, dt_quote((*operand)->label).text, dt_spell_type(from).text);
    return (*operand = dt_bind_conversion(binder, *operand, type)) != NULL;
}

static bool read_options(dt_binder *binder, const dt_expr *options, bool is_replace, uint8_t *flags) {
    if (!is_known_text(options)) return dt_bind_fail(binder, "the options must be a constant text, such as 'i'");
    for (size_t i = 0; i < options->value.text.size; i++) {
        char letter = options->value.text.data[i];
        if (letter == 'i' || letter == 'l' || letter == 's' || (letter == 'g' && is_replace)) {
            *flags |= letter == 'i'   ? DT_REGEX_IGNORES_CASE
                      : letter == 'l' ? DT_REGEX_LITERAL
                      : letter == 's' ? DT_REGEX_DOT_IS_ANY
                                      : REPLACES_ALL;
        } else if (letter == 'c' || letter == 'm' || letter == 'n' || letter == 'p') {
            *flags &= (uint8_t) ~(letter == 'c' ? DT_REGEX_IGNORES_CASE : DT_REGEX_DOT_IS_ANY);
        } else if (!dt_ascii_is_space(letter)) {
            return dt_bind_fail(binder,
                                "the options are letters among c, i, l, m, n, p and s, and g for regexp_replace");
        }
    }
    return true;
}

/* Takes the text, the pattern and the options, which are the operand after `most` others. */
static bool start_binding(dt_binder *binder, regexp_call *call, const dt_expr **operands, uint32_t count,
                          uint32_t most) {
    call->function.flags |= DT_COUNTS_ITS_WORK;
    if (!convert_operand(binder, &operands[0], DT_TEXT, "the text to search") ||
        !convert_operand(binder, &operands[1], DT_TEXT, "the pattern") ||
        (count > most && !dt_expr_is_null(operands[most]) &&
         !read_options(binder, operands[most], call->function.kernel == replace_matches, &call->function.variant)))
        return false;
    if (!is_known_text(operands[1])) {
        call->function.flags &= (uint8_t)~DT_NEVER_FAILS;
        return true;
    }
    dt_error problem;
    return dt_bind_check(binder, compile_constant(binder->binding, call, operands[1]->value.text, &problem), &problem);
}

static const dt_expr *finish_binding(dt_binder *binder, regexp_call *call, const dt_expr *const *operands,
                                     uint32_t count) {
    dt_regex_cache_clear(&call->own_cache);
    if (binder->status != DT_OK) return NULL;
    dt_function *function = dt_arena_alloc(binder->arena, 1, sizeof *function);
    if (!function) return dt_bind_no_memory(binder);
    *function = call->function;
    return dt_bind_kernel(binder, function, call->type, operands, count, NULL);
}

static const dt_expr *bind_test(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    bool is_full = !dt_slice_is(binder->syntax->name, "regexp_matches");
    regexp_call call = {{is_full ? "regexp_full_match" : "regexp_matches", .flags = DT_NEVER_FAILS,
                         is_full ? DT_REGEX_MATCHES_WHOLE : 0, test_texts},
                        .type = DT_BOOL};
    start_binding(binder, &call, operands, count, 2);
    return finish_binding(binder, &call, operands, count);
}

/* A struct with a text for each name. DT_NULL after a failure. */
static dt_type type_of_names(dt_binder *binder, const dt_regex *regex, const dt_expr *names) {
    if (!regex || names->kind != DT_EXPR_CONSTANT || names->value.is_null || dt_member_type(names, 0) != DT_TEXT) {
        dt_bind_fail(binder, "with a list of names, the pattern and that list of texts must be constants");
        return DT_NULL;
    }
    uint32_t count = 0, most = dt_regex_group_count(regex);
    dt_member *fields = dt_arena_alloc(binder->binding->syntax, most, sizeof *fields);
    if (!fields) dt_bind_no_memory(binder);
    dt_elements elements = dt_elements_of(names->type, names->value.text);
    for (dt_value name; fields && binder->status == DT_OK && dt_elements_next(&elements, &name); count++) {
        if (count == most) {
            dt_bind_fail(binder, "there are more names than the pattern's %u groups", (unsigned)most);
        } else if (name.is_null || !name.text.size) {
            dt_bind_fail(binder, "a group's name cannot be NULL or empty");
        } else {
            fields[count] = (dt_member){name.text, DT_TEXT};
        }
    }
    return binder->status == DT_OK ? dt_bind_nested_type(binder, DT_STRUCT, fields, count) : DT_NULL;
}

static const dt_expr *bind_extract(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    bool takes_all = dt_slice_is(binder->syntax->name, "regexp_extract_all");
    bool has_names = count > 2 && dt_type_id(operands[2]->type) == DT_LIST;
    regexp_call call = {{"regexp_extract", .kernel = has_names ? extract_struct : extract_group}, .type = DT_TEXT};
    if (takes_all)
        call.function =
            (dt_function){"regexp_extract_all", .kernel = has_names ? extract_all_structs : extract_all_groups};
    if (!takes_all && !has_names) call.function.flags = DT_NEVER_FAILS;
    if (start_binding(binder, &call, operands, count, 3) && has_names) {
        call.type = type_of_names(binder, call.regex, operands[2]);
    } else if (binder->status == DT_OK && count > 2 && convert_operand(binder, &operands[2], DT_INT64, "the group")) {
        if (!takes_all && operands[2]->kind == DT_EXPR_CONSTANT && operands[2]->value.integer < 0)
            dt_bind_fail(binder, "groups count from 1, and group 0 is the whole match");
    }
    if (takes_all && binder->status == DT_OK) call.type = dt_bind_list_type(binder, call.type);
    return finish_binding(binder, &call, operands, count);
}

static const dt_expr *bind_replace(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    regexp_call call = {{"regexp_replace", .kernel = replace_matches}, .type = DT_TEXT};
    if (start_binding(binder, &call, operands, count, 3) &&
        convert_operand(binder, &operands[2], DT_TEXT, "the replacement") && call.regex && is_known_text(operands[2]) &&
        last_group_in(operands[2]->value.text) > dt_regex_group_count(call.regex))
        dt_bind_fail(binder, BAD_REPLACEMENT);
    return finish_binding(binder, &call, operands, count);
}

static const dt_expr *bind_split(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    regexp_call call = {.function = {"regexp_split_to_array", .kernel = split_at_matches}};
    if (start_binding(binder, &call, operands, count, 2)) call.type = dt_bind_list_type(binder, DT_TEXT);
    return finish_binding(binder, &call, operands, count);
}

const dt_form_rule dt_regexp_forms[] = {
    {"regexp_matches,regexp_full_match", 2, 3, bind_test},
    {"regexp_extract,regexp_extract_all", 2, 4, bind_extract},
    {"regexp_replace", 3, 4, bind_replace},
    {"regexp_split_to_array,string_split_regex,str_split_regex", 2, 3, bind_split},
    {0},
};

/* ---- For the verb `extract` ---- */

static DT_COLD void refuse_text(dt_call *call, uint32_t row) {
    call->count = 0;
    call->evaluation->status =
        dt_fail(call->evaluation->error, DT_BAD_DATA,
                "extract: the pattern does not match %s; set `on_error` to \"skip\" or \"null\" to go past such rows",
                dt_quote(dt_call_text(call, 0, row)).text);
}

static void find_spans(dt_call *call) {
    matcher m = matcher_of(call);
    for (uint32_t i = 0; start_row(&m, &i, UINT32_MAX); i++) {
        if (dt_regex_find(&m.search, 0)) {
            dt_call_set_text(
                call, i, (dt_slice){(const char *)(m.search.slots + 2), (m.search.slot_count - 2) * sizeof(uint32_t)});
        } else if (call->variant & MUST_MATCH && !m.search.has_no_memory) {
            refuse_text(call, i);
        } else {
            dt_vector_set_null(call->result, i);
        }
    }
}

/* With a variant, an empty group is NULL. */
static void cut_span(dt_call *call) {
    size_t offset = (size_t)(dt_call_int(call, 2, 0) - 1) * 2 * sizeof(uint32_t);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        const char *span = dt_call_text(call, 1, i).data + offset;
        uint32_t start = dt_load32(span), end = dt_load32(span + sizeof start);
        if (end == DT_REGEX_UNSET || (start == end && call->variant)) {
            dt_vector_set_null(call->result, i);
        } else {
            dt_call_set_part(call, i, (dt_slice){dt_call_text(call, 0, i).data + start, end - start});
        }
    }
}

dt_status dt_expr_extraction(dt_binding *binding, const dt_expr *text, dt_slice pattern, bool must_match,
                             dt_extraction *out, dt_error *error) {
    regexp_call call = {{"match", .flags = DT_COUNTS_ITS_WORK | (must_match ? 0 : DT_NEVER_FAILS),
                         must_match ? MUST_MATCH : 0, find_spans},
                        .type = DT_BYTES};
    dt_binder binder = {binding->arena, .error = error, .status = compile_constant(binding, &call, pattern, error)};
    uint32_t count = call.regex ? dt_regex_group_count(call.regex) : 0;
    dt_slice *names = dt_arena_alloc(binding->arena, count, sizeof *names);
    if (!names) dt_bind_no_memory(&binder);
    for (uint32_t i = 0; names && i < count; i++)
        if (!(names[i] = dt_arena_copy(binding->arena, dt_regex_group_name(call.regex, i + 1))).data)
            dt_bind_no_memory(&binder);
    const dt_expr *operands[] = {text, dt_bind_constant(&binder, (dt_value){DT_TEXT, .text = pattern})};
    *out = (dt_extraction){finish_binding(&binder, &call, operands, 2), names, count};
    return binder.status;
}

const dt_expr *dt_expr_extracted_group(dt_arena *arena, const dt_expr *text, const dt_expr *spans, uint32_t group,
                                       bool empty_is_null) {
    static const dt_function functions[] = {{"group", .flags = DT_NEVER_FAILS | DT_COUNTS_ITS_WORK, false, cut_span},
                                            {"group", .flags = DT_NEVER_FAILS | DT_COUNTS_ITS_WORK, true, cut_span}};
    dt_binder binder = {.arena = arena};
    const dt_expr *operands[] = {text, spans, dt_bind_constant(&binder, (dt_value){DT_INT64, .integer = group})};
    return dt_bind_kernel(&binder, &functions[empty_is_null], DT_TEXT, operands, 3, NULL);
}
