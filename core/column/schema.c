/* schema.c: finding and copying columns. */
#include "column/schema.h"

#include "base/utf8.h"

static bool alike(dt_slice a, dt_slice b) { return dt_ascii_equal_ignoring_case(a.data, a.size, b.data, b.size); }

bool dt_schema_add(dt_schema *schema, dt_arena *arena, dt_field field) {
    dt_field *fields = dt_arena_extend(arena, schema->fields, schema->count, sizeof field);
    if (!fields) return false;
    fields[schema->count++] = field;
    schema->fields = fields;
    return true;
}

uint32_t dt_schema_find(const dt_schema *schema, dt_slice name) {
    for (uint32_t i = 0; i < schema->count; i++) {
        if (dt_slice_equals(schema->fields[i].name, name)) return i;
    }
    return DT_NO_COLUMN;
}

uint32_t dt_schema_find_id(const dt_schema *schema, uint32_t id) {
    /* Ids mostly run in step with positions, which keeps wide tables from costing a search for each column. */
    uint32_t guess = schema->count ? id - schema->fields[0].id : 0;
    if (guess < schema->count && schema->fields[guess].id == id) return guess;
    uint32_t low = 0; /* Where they do not, they mostly still rise. */
    for (uint32_t count = schema->count; count > 1; count -= count / 2) {
        if (schema->fields[low + count / 2].id <= id) low += count / 2;
    }
    if (schema->count && schema->fields[low].id == id) return low;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (schema->fields[i].id == id) return i;
    }
    return DT_NO_COLUMN;
}

static dt_status fail_unknown_column(const dt_schema *schema, dt_slice name, dt_error *error) {
    enum { MOST_LISTED = 12 };
    dt_suggestion suggestion = {.wrong = name};
    for (uint32_t i = 0; i < schema->count; i++) dt_suggestion_offer(&suggestion, schema->fields[i].name);
    dt_fail(error, DT_BAD_EXPRESSION, "unknown column %s", dt_quote(name).text);
    if (dt_suggestion_append(&suggestion, error)) return DT_BAD_EXPRESSION;
    dt_error_append(error, schema->count ? "; the columns are " : "; there are no columns");
    for (uint32_t i = 0; i < schema->count && i < MOST_LISTED; i++) {
        dt_error_append(error, "%s%s", i ? ", " : "", dt_quote(schema->fields[i].name).text);
    }
    if (schema->count > MOST_LISTED) dt_error_append(error, " and %u more", (unsigned)(schema->count - MOST_LISTED));
    return DT_BAD_EXPRESSION;
}

dt_status dt_schema_resolve(const dt_schema *schema, dt_slice name, uint32_t *position, dt_error *error) {
    *position = dt_schema_find(schema, name);
    if (*position != DT_NO_COLUMN) return DT_OK;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (!alike(schema->fields[i].name, name)) continue;
        if (*position != DT_NO_COLUMN) {
            return dt_fail(error, DT_BAD_EXPRESSION, "column %s could be %s or %s; spell it exactly",
                           dt_quote(name).text, dt_quote(schema->fields[*position].name).text,
                           dt_quote(schema->fields[i].name).text);
        }
        *position = i;
    }
    return *position != DT_NO_COLUMN ? DT_OK : fail_unknown_column(schema, name, error);
}

static bool keeps_inference(const dt_field *field, bool keeps_any) {
    return keeps_any && field->inference && field->inference->reason;
}

static const char *append_copy(char **room, dt_slice text) {
    char *copy = *room;
    if (text.size) memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    *room += text.size + 1;
    return copy;
}

static dt_schema *clone_schema(dt_memory *memory, const dt_schema *schema, bool keeps_inferences) {
    size_t fixed = sizeof *schema + schema->count * sizeof(dt_field), texts = 0;
    for (uint32_t i = 0; i < schema->count; i++) {
        const dt_field *field = &schema->fields[i];
        texts += field->name.size + 1;
        if (!keeps_inference(field, keeps_inferences)) continue;
        fixed += sizeof *field->inference;
        texts += strlen(field->inference->reason) + 1;
    }
    dt_schema *clone = dt_alloc(memory, fixed + texts);
    if (!clone) return NULL;
    *clone = (dt_schema){(dt_field *)(clone + 1), schema->count};
    dt_inference *inference = (dt_inference *)(clone->fields + schema->count);
    char *room = (char *)clone + fixed;
    for (uint32_t i = 0; i < schema->count; i++) {
        const dt_field *field = &schema->fields[i];
        clone->fields[i] =
            (dt_field){{append_copy(&room, field->name), field->name.size}, field->type, field->id, NULL};
        if (!keeps_inference(field, keeps_inferences)) continue;
        *inference =
            (dt_inference){append_copy(&room, dt_slice_of(field->inference->reason)), .kind = field->inference->kind};
        clone->fields[i].inference = inference++;
    }
    return clone;
}

dt_schema *dt_schema_clone(dt_memory *memory, const dt_schema *schema) { return clone_schema(memory, schema, false); }
dt_schema *dt_schema_clone_inferred(dt_memory *memory, const dt_schema *schema) {
    return clone_schema(memory, schema, true);
}

size_t dt_schema_row_width(const dt_schema *schema) {
    size_t width = 0;
    for (uint32_t i = 0; i < schema->count; i++) width += dt_type_width(schema->fields[i].type);
    return width;
}
