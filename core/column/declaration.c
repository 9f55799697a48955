/* declaration.c: reads the `schema` option. Names are copied into the arena, so the text need not outlive the call. */
#include "column/declaration.h"

#include "base/utf8.h"

static bool is_blank(dt_slice text) {
    while (text.size && dt_ascii_is_space(text.data[text.size - 1])) text.size--;
    return !text.size;
}

static dt_status fail_syntax(dt_error *error) {
    return dt_fail(error, DT_BAD_OPTION, "expected names with their types, as in \"word text, n int64\"");
}

static dt_status read_column(dt_slice *text, dt_arena *arena, dt_schema *schema, dt_error *error) {
    dt_member column;
    dt_status status = dt_member_read(arena, text, &column, error);
    if (status != DT_OK) return status;
    if (!column.name.size) return fail_syntax(error);
    dt_field field = {column.name, .type = column.type};
    if (dt_schema_find(schema, field.name) != DT_NO_COLUMN) {
        return dt_fail(error, DT_BAD_OPTION, "column %s is declared twice", dt_quote(field.name).text);
    }
    return dt_schema_add(schema, arena, field) ? DT_OK : dt_fail_memory(arena->memory, error);
}

/* Sets `star` to how many columns come before the *, or to DT_NO_COLUMN. */
static dt_status parse(dt_slice text, dt_arena *arena, dt_schema *schema, uint32_t *star, dt_error *error) {
    dt_slice rest = text;
    *star = is_blank(rest) ? 0 : DT_NO_COLUMN;
    if (*star == 0) return DT_OK;
    dt_status status = DT_OK;
    do {
        if (dt_type_accept(&rest, '*')) {
            *star = schema->count;
        } else {
            status = read_column(&rest, arena, schema, error);
        }
    } while (status == DT_OK && dt_type_accept(&rest, ','));
    if (status == DT_OK && !is_blank(rest)) status = fail_syntax(error);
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
        if (i) dt_string_append_text(text, ", ");
        dt_member_write(text, (dt_member){schema->fields[i].name, schema->fields[i].type});
    }
}
