/* name.c: writes and reads the names of types. What is written reads back as the same type. */
#include "types/name.h"

#include "base/number.h"
#include "base/utf8.h"
#include "types/decimal.h"

#include <stdio.h>

/* ---- Writing ---- */

dt_slice dt_type_text(dt_type type, char scratch[DT_SPELLING_MAX]) {
    if (dt_type_is_nested(type)) return dt_type_nested(type)->name;
    if (!dt_type_is_decimal(type)) return dt_slice_of(dt_type_describe(type)->name);
    snprintf(scratch, DT_SPELLING_MAX, "decimal(%u,%u)", (unsigned)dt_decimal_precision(type),
             (unsigned)dt_decimal_scale(type));
    return dt_slice_of(scratch);
}

void dt_type_write(dt_string *text, dt_type type) {
    char scratch[DT_SPELLING_MAX];
    dt_string_append(text, dt_type_text(type, scratch));
}

static bool is_word_byte(char byte) { return dt_ascii_is_letter(byte) || dt_ascii_is_digit(byte) || byte == '_'; }

void dt_member_write(dt_string *text, dt_member member) {
    bool is_bare = member.name.size > 0;
    for (size_t i = 0; i < member.name.size; i++) is_bare &= is_word_byte(member.name.data[i]);
    if (!is_bare) dt_string_append_text(text, "\"");
    for (size_t i = 0; i < member.name.size; i++) {
        if (member.name.data[i] == '"') dt_string_append_text(text, "\"");
        dt_string_append(text, (dt_slice){member.name.data + i, 1});
    }
    dt_string_append_text(text, is_bare ? " " : "\" ");
    dt_type_write(text, member.type);
}

dt_quoted dt_spell_type(dt_type type) {
    char scratch[DT_SPELLING_MAX];
    dt_quoted spelled;
    dt_slice name = dt_type_text(type, scratch);
    size_t size = DT_MIN(name.size, sizeof spelled.text - sizeof "...");
    while (size < name.size && (name.data[size] & 0xc0) == 0x80) size--;
    snprintf(spelled.text, sizeof spelled.text, "%.*s%s", (int)size, name.data, size < name.size ? "..." : "");
    return spelled;
}

/* ---- Tokens ---- */

static dt_slice take(dt_slice *text, size_t size) {
    *text = (dt_slice){text->data + size, text->size - size};
    return (dt_slice){text->data - size, size};
}

static void skip_space(dt_slice *text) {
    while (text->size && dt_ascii_is_space(text->data[0])) take(text, 1);
}

bool dt_type_accept(dt_slice *text, char symbol) {
    skip_space(text);
    return text->size && text->data[0] == symbol && take(text, 1).size;
}

static dt_slice take_word(dt_slice *text) {
    skip_space(text);
    size_t size = 0;
    while (size < text->size && is_word_byte(text->data[size])) size++;
    return take(text, size);
}

static bool accept_word(dt_slice *text, const char *word) {
    dt_slice rest = *text;
    if (!dt_slice_is_in_any_case(take_word(&rest), word)) return false;
    *text = rest;
    return true;
}

static bool take_number(dt_slice *text, int64_t *number) {
    dt_slice word = take_word(text);
    return dt_parse_int64(word.data, word.size, number) == DT_NUMBER_OK;
}

/* Up to a space or a comma, or any text in double quotes, where "" is one quote. No data: there is no memory. */
static dt_slice take_name(dt_slice *text, dt_arena *arena) {
    size_t size = 0;
    if (!dt_type_accept(text, '"')) {
        while (size < text->size && text->data[size] != ',' && !dt_ascii_is_space(text->data[size])) size++;
        return dt_arena_copy(arena, take(text, size));
    }
    for (bool inside = true; size < text->size && (inside || text->data[size] == '"'); size++)
        inside ^= text->data[size] == '"';
    dt_slice quoted = take(text, size);
    char *name = dt_arena_alloc(arena, size + 1, 1);
    size = 0;
    for (size_t i = 0; name && i + 1 < quoted.size; i += quoted.data[i] == '"' ? 2 : 1) name[size++] = quoted.data[i];
    return (dt_slice){name, size};
}

/* ---- Reading ---- */

typedef struct reader {
    dt_arena *arena;
    dt_slice *text;
    dt_error *error;
    uint32_t depth;
} reader;

static bool is_named(const char *known, dt_slice name) { return known && dt_slice_is_in_any_case(name, known); }

static dt_status find_id(dt_slice name, dt_type *id, dt_error *error) {
#define ID(id, ...) id,
    static const uint8_t ids[] = {DT_TYPES(ID)};
    const size_t first = 1, last = DT_COUNT_OF(ids) - 1; /* Null, in the first row, cannot be asked for. */
    for (size_t i = first; i <= last; i++) {
        const dt_type_descriptor *descriptor = dt_type_describe(*id = ids[i]);
        if (is_named(descriptor->name, name)) return DT_OK;
        for (size_t alias = 0; alias < DT_COUNT_OF(descriptor->aliases); alias++)
            if (is_named(descriptor->aliases[alias], name)) return DT_OK;
    }
    dt_fail(error, DT_BAD_OPTION, "unknown type %s; the types are", dt_quote(name).text);
    for (size_t i = first; i <= last; i++) {
        if (ids[i] == DT_DECIMAL128) continue;
        dt_error_append(error, "%s %s", i == first ? "" : i == last ? " and" : ",", dt_type_name(ids[i]));
    }
    return DT_BAD_OPTION;
}

static dt_status read_decimal(reader *r, dt_type *type) {
    int64_t precision = 18, scale = 3; /* SQL's, for a bare `decimal`. */
    if (dt_type_accept(r->text, '(')) {
        scale = 0;
        if (!take_number(r->text, &precision) || (dt_type_accept(r->text, ',') && !take_number(r->text, &scale)) ||
            !dt_type_accept(r->text, ')') || !dt_decimal_is_valid(precision, scale)) {
            return dt_fail(r->error, DT_BAD_OPTION,
                           "write a decimal as decimal(12,2): 1 to 38 digits, and how many of them follow the point");
        }
    }
    *type = dt_decimal_type((uint32_t)precision, (uint32_t)scale);
    return DT_OK;
}

static dt_status read_type(reader *r, dt_type *type);

static dt_status read_member(reader *r, bool has_name, dt_member *member) {
    *member = (dt_member){has_name ? take_name(r->text, r->arena) : dt_slice_of(""), DT_NULL};
    if (!member->name.data) return dt_fail_memory(r->arena->memory, r->error);
    dt_slice ahead = *r->text;
    if (has_name && (!take_word(&ahead).size || !dt_utf8_is_valid(member->name.data, member->name.size)))
        return dt_fail(r->error, DT_BAD_OPTION, "expected names with their types, as in \"word text, n int64\"");
    return accept_word(r->text, "null") ? DT_OK : read_type(r, &member->type);
}

static dt_status read_nested(reader *r, int32_t id, dt_type *type) {
    if (++r->depth > DT_MAX_TYPE_DEPTH)
        return dt_fail(r->error, DT_BAD_OPTION, "a type may be nested %d deep", DT_MAX_TYPE_DEPTH);
    dt_member *members = NULL;
    uint32_t count = 0;
    for (char before = '('; count < DT_MAX_TYPE_NAME_BYTES && dt_type_accept(r->text, before); before = ',') {
        members = dt_arena_extend(r->arena, members, count, sizeof *members);
        if (!members) return dt_fail_memory(r->arena->memory, r->error);
        dt_status status = read_member(r, id == DT_STRUCT, &members[count++]);
        if (status != DT_OK) return status;
    }
    r->depth--;
    if (count && dt_type_accept(r->text, ')') && (id == DT_STRUCT || count == (id == DT_MAP ? 2U : 1U)))
        return dt_nested_type_new(r->arena->memory, id, members, count, type, r->error);
    const char *example = id == DT_LIST ? "int64" : id == DT_MAP ? "text, int64" : "sku text, n int64";
    return dt_fail(r->error, DT_BAD_OPTION, "write a %s as %s(%s)", dt_type_name(id), dt_type_name(id), example);
}

/* The length in varchar(20), which means nothing here. */
static void skip_length(dt_slice *text) {
    dt_slice rest = *text;
    if (dt_type_accept(&rest, '(') && take_number(&rest, &(int64_t){0}) && dt_type_accept(&rest, ')')) *text = rest;
}

static dt_status read_type(reader *r, dt_type *type) {
    dt_status status = find_id(take_word(r->text), type, r->error);
    if (status != DT_OK) return status;
    if (*type == DT_FLOAT64) accept_word(r->text, "precision");
    if (*type == DT_TEXT) skip_length(r->text);
    if (dt_type_has_parameters(*type))
        status = dt_type_is_nested(*type) ? read_nested(r, dt_type_id(*type), type) : read_decimal(r, type);
    for (dt_slice rest = *r->text; status == DT_OK && dt_type_accept(&rest, '[') && dt_type_accept(&rest, ']');) {
        *r->text = rest;
        status = dt_nested_type_new(r->arena->memory, DT_LIST, &(dt_member){.type = *type}, 1, type, r->error);
    }
    return status;
}

dt_status dt_type_read(dt_memory *memory, dt_slice *text, dt_type *type, dt_error *error) {
    dt_arena arena = {.memory = memory};
    dt_status status = read_type(&(reader){&arena, text, error, 0}, type);
    dt_arena_clear(&arena);
    return status;
}

dt_status dt_member_read(dt_arena *arena, dt_slice *text, dt_member *member, dt_error *error) {
    return read_member(&(reader){arena, text, error, 0}, true, member);
}

dt_status dt_type_parse(dt_memory *memory, dt_slice text, dt_type *type, dt_error *error) {
    dt_status status = dt_type_read(memory, &text, type, error);
    skip_space(&text);
    if (status != DT_OK || !text.size) return status;
    return dt_fail(error, DT_BAD_OPTION, "%s follows the type %s", dt_quote(text).text, dt_spell_type(*type).text);
}
