/* scope.c: linear probing on a hash that ignores letter case, so that one probe meets every spelling of a name. */
/* Optimise: rows */
#include "sql/scope.h"

#include "base/hash.h"
#include "base/utf8.h"

/* An item with no alias is named by its whole text, which may be megabytes. */
enum { MOST_HASHED_BYTES = 4096 };

static uint32_t first_slot(const dt_scope *scope, dt_slice name) {
    uint64_t hash = name.size;
    size_t stride = name.size / MOST_HASHED_BYTES + 1;
    for (size_t i = 0; i < name.size; i += stride) hash = hash * 131 + ((uint8_t)name.data[i] | 0x20);
    return dt_hash_reduce(dt_hash_finish(hash * DT_HASH_ODD_A), scope->slot_count);
}

static uint32_t next_slot(const dt_scope *scope, uint32_t slot) { return slot ? slot - 1 : scope->slot_count - 1; }

static void enter_column(dt_scope *scope, uint32_t position) {
    uint32_t slot = first_slot(scope, scope->columns.fields[position].name);
    while (scope->slots[slot]) slot = next_slot(scope, slot);
    scope->slots[slot] = position + 1;
}

bool dt_scope_reserve(dt_scope *scope, uint32_t count) {
    if (count <= scope->slot_count / 2) return true;
    dt_field *fields = dt_resize(scope->memory, scope->columns.fields, count * sizeof *fields);
    if (fields) scope->columns.fields = fields;
    uint32_t *slots = fields ? dt_alloc_zeroed(scope->memory, 2 * sizeof *slots * count) : NULL;
    if (!slots) return false;
    dt_free(scope->slots);
    scope->slots = slots;
    scope->slot_count = 2 * count;
    for (uint32_t i = 0; i < scope->columns.count; i++) enter_column(scope, i);
    return true;
}

bool dt_scope_add(dt_scope *scope, dt_field field) {
    uint32_t count = scope->columns.count;
    if (count == scope->slot_count / 2 && !dt_scope_reserve(scope, count + count / 2 + 8)) return false;
    scope->columns.fields[scope->columns.count++] = field;
    scope->longest_name = DT_MAX(scope->longest_name, field.name.size);
    enter_column(scope, count);
    return true;
}

/* Returns the exact match, if any. Until that is met, `alike` gets the columns whose names differ only in case. */
static dt_field *probe(const dt_scope *scope, dt_slice name, dt_field **alike, uint32_t *alike_count) {
    *alike_count = 0;
    if (!scope->slots || name.size > scope->longest_name) return NULL;
    for (uint32_t slot = first_slot(scope, name); scope->slots[slot]; slot = next_slot(scope, slot)) {
        dt_field *field = &scope->columns.fields[scope->slots[slot] - 1];
        if (field->name.size != name.size) continue;
        if (dt_slice_equals(field->name, name)) return field;
        if (!dt_ascii_equal_ignoring_case(field->name.data, name.size, name.data, name.size)) continue;
        *alike = field;
        ++*alike_count;
    }
    return NULL;
}

dt_field *dt_scope_find(const dt_scope *scope, dt_slice name) {
    return probe(scope, name, &(dt_field *){NULL}, &(uint32_t){0});
}

bool dt_scope_has_in_any_case(const dt_scope *scope, dt_slice name) {
    uint32_t alike_count;
    return probe(scope, name, &(dt_field *){NULL}, &alike_count) || alike_count > 0;
}

dt_field *dt_scope_resolve(const dt_scope *scope, dt_slice name, dt_error *error) {
    dt_field *alike = NULL;
    uint32_t alike_count;
    dt_field *exact = probe(scope, name, &alike, &alike_count);
    if (exact || alike_count == 1) return exact ? exact : alike;
    if (error) dt_schema_resolve(&scope->columns, name, &(uint32_t){0}, error); /* It words the failure. */
    return NULL;
}

void dt_scope_clear(dt_scope *scope) {
    dt_free(scope->columns.fields);
    dt_free(scope->slots);
    *scope = (dt_scope){.memory = scope->memory};
}
