/* declaration.c: reads the `schema` option. Names are copied into the arena, so the text need not outlive the call. */
#include "column/declaration.h"

#include "base/utf8.h"

typedef struct cursor {
    const char *at, *end;
} cursor;

static bool at_end(cursor *text) {
    while (text->at < text->end && dt_ascii_is_space(*text->at)) text->at++;
    return text->at == text->end;
}

static bool accept(cursor *text, char expected) {
    if (at_end(text) || *text->at != expected) return false;
    text->at++;
    return true;
}

static dt_slice read_word(cursor *text) {
    if (at_end(text)) return (dt_slice){"", 0};
    const char *start = text->at;
    while (text->at < text->end && *text->at != ',' && !dt_ascii_is_space(*text->at)) text->at++;
    return (dt_slice){start, (size_t)(text->at - start)};
}

/* A word, or any text in double quotes, where "" is one quote. Its data is NULL when there is no memory. */
static dt_slice read_name(cursor *text, dt_arena *arena) {
    if (!accept(text, '"')) return dt_arena_copy(arena, read_word(text));
    size_t most = 0;
    for (bool inside = true; text->at + most < text->end && (inside || text->at[most] == '"'); most++) {
        inside ^= text->at[most] == '"';
    }
    char *name = dt_arena_alloc(arena, most + 1, 1);
    size_t size = 0;
    for (size_t i = 0; name && i + 1 < most; i += text->at[i] == '"' ? 2 : 1) name[size++] = text->at[i];
    text->at += most;
    return (dt_slice){name, size};
}

static dt_status fail_syntax(dt_error *error) {
    return dt_fail(error, DT_BAD_OPTION, "expected names with their types, as in \"word text, n int64\"");
}

static dt_status read_column(cursor *text, dt_arena *arena, dt_schema *schema, dt_error *error) {
    dt_field field = {.name = read_name(text, arena)};
    if (!field.name.data) return dt_fail_memory(arena->memory, error);
    dt_slice type = read_word(text);
    if (!field.name.size || !type.size || !dt_utf8_is_valid(field.name.data, field.name.size))
        return fail_syntax(error);
    if (!dt_slice_is(type, "null") && dt_type_parse(type, &field.type, error) != DT_OK) {
        if (error) error->code = DT_BAD_OPTION;
        return DT_BAD_OPTION;
    }
    if (dt_schema_find(schema, field.name) != DT_NO_COLUMN) {
        return dt_fail(error, DT_BAD_OPTION, "column %s is declared twice", dt_quote(field.name).text);
    }
    return dt_schema_add(schema, arena, field) ? DT_OK : dt_fail_memory(arena->memory, error);
}

/* Sets `star` to how many columns come before the *, or to DT_NO_COLUMN. */
static dt_status parse(dt_slice text, dt_arena *arena, dt_schema *schema, uint32_t *star, dt_error *error) {
    cursor rest = {text.data, text.data + text.size};
    *star = at_end(&rest) ? 0 : DT_NO_COLUMN;
    if (*star == 0) return DT_OK;
    dt_status status = DT_OK;
    do {
        if (accept(&rest, '*')) {
            *star = schema->count;
        } else {
            status = read_column(&rest, arena, schema, error);
        }
    } while (status == DT_OK && accept(&rest, ','));
    if (status == DT_OK && !at_end(&rest)) status = fail_syntax(error);
    if (status == DT_BAD_OPTION) dt_error_prepend(error, "schema %s: ", dt_quote(text).text);
    return status;
}

dt_status dt_declaration_parse(dt_slice text, dt_arena *arena, dt_schema *schema, bool *open, dt_error *error) {
    uint32_t star;
    dt_status status = parse(text, arena, schema, &star, error);
    *open = star != DT_NO_COLUMN;
    return status;
}

dt_status dt_declaration_expand(dt_slice text, const dt_schema *input, dt_arena *arena, dt_schema *schema,
                                dt_error *error) {
    dt_schema named = {0};
    uint32_t star;
    dt_status status = parse(text, arena, &named, &star, error);
    uint32_t input_count = star == DT_NO_COLUMN ? 0 : input->count;
    for (uint32_t i = 0; status == DT_OK && i < named.count + input_count; i++) {
        dt_field field = i < star                 ? named.fields[i]
                         : i < star + input_count ? input->fields[i - star]
                                                  : named.fields[i - input_count];
        uint32_t declared = dt_schema_find(&named, field.name);
        if (declared < named.count) field = named.fields[declared];
        if (dt_schema_find(schema, field.name) != DT_NO_COLUMN) continue;
        if (!dt_schema_add(schema, arena, field)) status = dt_fail_memory(arena->memory, error);
    }
    return status;
}

void dt_declaration_write(const dt_schema *schema, dt_string *text) {
    for (uint32_t i = 0; i < schema->count; i++) {
        dt_slice name = schema->fields[i].name;
        dt_string_append_text(text, i ? ", \"" : "\"");
        for (size_t at = 0; at < name.size; at++) {
            dt_string_append(text, name.data[at] == '"' ? dt_slice_of("\"\"") : (dt_slice){name.data + at, 1});
        }
        dt_string_format(text, "\" %s", dt_type_name(schema->fields[i].type));
    }
}
