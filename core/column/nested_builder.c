/* nested_builder.c: elements are appended as they come. When a struct ends, its fields are put in their order. */
/* Optimise: rows */
#include "column/nested_builder.h"

#include "types/convert.h"

#define NO_FIELD UINT32_MAX

typedef struct span {
    size_t start, end; /* In the builder's bytes. */
} span;

typedef struct level {
    dt_type type;
    size_t outer;   /* The offset of the level around it. */
    size_t start;   /* Of its bytes. */
    size_t count;   /* Of its elements so far, with the names of fields. */
    uint32_t field; /* Of a struct: the one that was named last. */
    span fields[];  /* Of a struct. Empty for one that has not come. */
} level;

static level *innermost(const dt_nested_builder *builder) {
    return (level *)(void *)(builder->levels.data + builder->innermost);
}

static bool awaits_key(const level *at) { return dt_type_id(at->type) != DT_LIST && at->count % 2 == 0; }

dt_type dt_nested_builder_next_type(const dt_nested_builder *builder) {
    const level *at = innermost(builder);
    const dt_nested_type *type = dt_type_nested(at->type);
    if (dt_type_id(at->type) != DT_STRUCT) return type->members[at->count % type->count].type;
    return awaits_key(at) ? DT_TEXT : type->members[at->field].type;
}

dt_status dt_nested_builder_begin(dt_nested_builder *builder, dt_type type) {
    if (builder->depth == 0) builder->bytes.size = 0;
    size_t size = sizeof(level) + (dt_type_id(type) == DT_STRUCT ? dt_type_nested(type)->count * sizeof(span) : 0);
    level *added = (level *)(void *)dt_string_room(&builder->levels, size);
    if (!added) return DT_NO_MEMORY;
    memset(added, 0, size);
    *added = (level){type, builder->innermost, builder->bytes.size, .field = NO_FIELD};
    builder->innermost = builder->levels.size;
    builder->levels.size += size;
    builder->depth++;
    return DT_OK;
}

/* The search starts after the last field, since most hosts keep their order. */
static dt_status name_field(level *at, dt_slice name, dt_error *error) {
    const dt_nested_type *type = dt_type_nested(at->type);
    for (uint32_t tries = 0; tries < type->count; tries++) {
        at->field = (at->field + 1) % type->count;
        if (!dt_slice_equals(type->members[at->field].name, name)) continue;
        at->count++;
        return DT_OK;
    }
    return dt_fail(error, DT_BAD_DATA, "%s has no field %s", dt_spell_type(at->type).text, dt_quote(name).text);
}

/* Counts the element that was appended from `start` on. */
static dt_status count_element(dt_nested_builder *builder, size_t start) {
    level *at = innermost(builder);
    if (dt_type_id(at->type) == DT_STRUCT) at->fields[at->field] = (span){start, builder->bytes.size};
    at->count++;
    return builder->bytes.failed ? DT_NO_MEMORY : DT_OK;
}

dt_status dt_nested_builder_add(dt_nested_builder *builder, const dt_value *element, dt_error *error) {
    level *at = innermost(builder);
    if (awaits_key(at) && element->is_null) return dt_fail(error, DT_BAD_DATA, "a key cannot be NULL");
    if (awaits_key(at) && dt_type_id(at->type) == DT_STRUCT) return name_field(at, element->text, error);
    size_t start = builder->bytes.size;
    dt_element_append(&builder->bytes, element);
    return count_element(builder, start);
}

static dt_status order_fields(dt_string *bytes, const level *ended) {
    uint32_t count = dt_type_nested(ended->type)->count;
    char *ordered = dt_string_room(bytes, bytes->size - ended->start + count), *end = ordered;
    if (!ordered) return DT_NO_MEMORY;
    for (const span *field = ended->fields; field < ended->fields + count; field++) {
        size_t size = field->end - field->start;
        memcpy(end, bytes->data + field->start, size);
        end = size ? end + size : dt_element_write(end, &(dt_value){.is_null = true});
    }
    memmove(bytes->data + ended->start, ordered, (size_t)(end - ordered));
    bytes->size = ended->start + (size_t)(end - ordered);
    return DT_OK;
}

dt_status dt_nested_builder_end(dt_nested_builder *builder, dt_error *error) {
    const level *ended = innermost(builder);
    int32_t id = dt_type_id(ended->type);
    if (id != DT_LIST && !awaits_key(ended)) return dt_fail(error, DT_MISUSE, "the last key has no value");
    dt_status status = id == DT_STRUCT ? order_fields(&builder->bytes, ended) : DT_OK;
    if (id == DT_MAP && ended->count > 2) {
        dt_slice entries = {builder->bytes.data + ended->start, builder->bytes.size - ended->start};
        status = dt_map_check_keys(ended->type, entries, error);
    }
    if (status != DT_OK) return status;
    builder->levels.size = builder->innermost;
    builder->innermost = ended->outer;
    if (--builder->depth == 0) return DT_OK;
    dt_element_enclose(&builder->bytes, ended->start);
    return count_element(builder, ended->start);
}

void dt_nested_builder_clear(dt_nested_builder *builder) {
    dt_string_clear(&builder->bytes);
    dt_string_clear(&builder->levels);
    builder->depth = 0;
}
