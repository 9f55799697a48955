/* nested.c: one copy of each nested type, found by its name; and the elements of a value. */
/* Optimise: rows */
#include "types/nested.h"

#include "base/hash.h"
#include "types/name.h"

/* ---- Types ---- */

enum { ALIGNMENT = 1 << DT_TYPE_ID_BITS }; /* Leaves the low bits of an address free for the id. */

/* The types of a budget form a tree, in which each bit of a name's hash picks a branch. */
typedef struct entry {
    dt_lasting block;
    struct entry *root, *branches[2];
} entry;

static dt_nested_type *type_in(entry *in) {
    char *start = (char *)(in + 1);
    return (dt_nested_type *)(void *)(start + (0 - (uintptr_t)start) % ALIGNMENT);
}

/* The link to the entry of that name, or the empty one where it belongs. */
static entry **find_entry(entry **link, dt_slice name) {
    uint64_t hash = dt_hash_bytes(0, name.data, name.size);
    for (; *link && !dt_slice_equals(type_in(*link)->name, name); hash >>= 1) link = &(*link)->branches[hash & 1];
    return link;
}

static void write_name(dt_string *name, int32_t id, const dt_member *members, uint32_t count) {
    dt_string_append_text(name, dt_type_name(id));
    for (uint32_t i = 0; i < count && name->size <= DT_MAX_TYPE_NAME_BYTES; i++) {
        dt_string_append_text(name, i ? ", " : "(");
        if (id == DT_STRUCT) dt_member_write(name, members[i]);
        if (id != DT_STRUCT) dt_type_write(name, members[i].type);
    }
    dt_string_append_text(name, ")");
}

static dt_slice append_copy(char **room, dt_slice text) {
    char *copy = *room;
    if (text.size) memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    *room += text.size + 1;
    return (dt_slice){copy, text.size};
}

static dt_status check_names(const dt_member *members, uint32_t count, dt_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t before = 0; before < i; before++) {
            if (!dt_slice_equals(members[before].name, members[i].name)) continue;
            return dt_fail(error, DT_BAD_OPTION, "a struct has two fields named %s", dt_quote(members[i].name).text);
        }
    }
    return DT_OK;
}

static dt_status add_type(dt_memory *memory, int32_t id, dt_slice name, const dt_member *members, uint32_t count,
                          entry **out, dt_error *error) {
    uint32_t depth = 1;
    for (uint32_t i = 0; i < count; i++)
        if (dt_type_is_nested(members[i].type)) depth = DT_MAX(depth, dt_type_nested(members[i].type)->depth + 1);
    if (!count) return dt_fail(error, DT_BAD_OPTION, "a struct needs at least one field");
    if (id == DT_MAP && dt_type_is_nested(members[0].type)) /* JSON and the hosts' own maps have no such keys. */
        return dt_fail(error, DT_BAD_OPTION, "the key of a map cannot be %s; use a list of structs instead",
                       dt_spell_type(members[0].type).text);
    if (depth > DT_MAX_TYPE_DEPTH || name.size > DT_MAX_TYPE_NAME_BYTES) {
        return dt_fail(error, DT_BAD_OPTION,
                       "a type may be nested %d deep, and take %d bytes to write out; use json for a larger one",
                       DT_MAX_TYPE_DEPTH, DT_MAX_TYPE_NAME_BYTES);
    }
    if (id == DT_STRUCT && check_names(members, count, error) != DT_OK) return DT_BAD_OPTION;

    size_t size = sizeof(entry) + ALIGNMENT + sizeof(dt_nested_type) + count * sizeof *members + 2 * (name.size + 1);
    const entry *newest = (entry *)dt_memory_lasting(memory);
    entry *added = *out = (entry *)dt_alloc_lasting(memory, size);
    if (!added) return dt_fail_memory(memory, error);
    *added = (entry){added->block, .root = newest ? newest->root : added};
    dt_nested_type *type = type_in(added);
    char *room = (char *)(type->members + count);
    *type = (dt_nested_type){memory, append_copy(&room, name), depth, count};
    for (uint32_t i = 0; i < count; i++)
        type->members[i] =
            (dt_member){append_copy(&room, id == DT_STRUCT ? members[i].name : (dt_slice){0}), members[i].type};
    return DT_OK;
}

dt_status dt_nested_type_new(dt_memory *memory, int32_t id, const dt_member *members, uint32_t count, dt_type *type,
                             dt_error *error) {
    assert(id == DT_STRUCT || count == (id == DT_MAP ? 2U : 1U));
    dt_string name = {.memory = memory};
    write_name(&name, id, members, count);
    const entry *newest = (entry *)dt_memory_lasting(memory);
    entry *root = newest ? newest->root : NULL, **link = find_entry(&root, dt_string_slice(&name));
    dt_status status = name.failed ? dt_fail_memory(memory, error) : DT_OK;
    if (status == DT_OK && !*link) status = add_type(memory, id, dt_string_slice(&name), members, count, link, error);
    dt_string_clear(&name);
    *type = status == DT_OK ? (dt_type)type_in(*link) + (dt_type)id : DT_NULL;
    return status;
}

/* ---- Elements ---- */

/* Moves past an element, and gives its bytes. False for a NULL. */
static DT_ALWAYS_INLINE bool take_element(dt_elements *elements, dt_slice *bytes) {
    const uint8_t *at = (const uint8_t *)elements->rest.data, *end = at + elements->rest.size;
    uint64_t count = *at & 127;
    for (unsigned shift = 7; *at++ >= 128 && at < end && shift < 35; shift += 7)
        count |= (uint64_t)(*at & 127) << shift;
    size_t size = (size_t)DT_MIN(count - (count > 0), (uint64_t)(end - at));
    *bytes = (dt_slice){(const char *)at, size};
    elements->rest = (dt_slice){(const char *)at + size, (size_t)(end - at) - size};
    elements->member = elements->member + 1 == elements->type->count ? 0 : elements->member + 1;
    return count > 0;
}

void dt_elements_skip(dt_elements *elements, uint64_t count) {
    for (dt_slice bytes; count > 0 && elements->rest.size; count--) take_element(elements, &bytes);
}

char *dt_elements_copy_next(dt_elements *elements, char *out) {
    dt_slice before = elements->rest;
    dt_elements_skip(elements, 1);
    size_t size = before.size - elements->rest.size;
    return (char *)memcpy(out, before.data, size) + size;
}

bool dt_elements_next(dt_elements *elements, dt_value *element) {
    if (!elements->rest.size) return false;
    dt_type type = element->type = elements->type->members[elements->member].type;
    element->is_null = !take_element(elements, &element->text) || type == DT_NULL;
    if (!dt_type_is_view(type)) {
        const uint8_t *at = (const uint8_t *)element->text.data;
        size_t size = element->text.size;
        uint64_t word = size && at[size - 1] >= 128 ? UINT64_MAX : 0;
        for (size_t i = DT_MIN(size, sizeof word); i-- > 0;) word = word << 8 | at[i];
        element->word = type == DT_BOOL ? word != 0 : word;
    }
    return true;
}

static char *write_count(char *out, size_t count) {
    for (; count >= 128; count >>= 7) *out++ = (char)(count | 128);
    *out = (char)count;
    return out + 1;
}

char *dt_element_write_size(char *out, size_t size) { return write_count(out, size + 1); }

char *dt_element_write(char *out, const dt_value *element) {
    if (element->is_null) return write_count(out, 0);
    if (dt_type_is_view(element->type)) {
        out = write_count(out, element->text.size + 1);
        if (element->text.size) memcpy(out, element->text.data, element->text.size);
        return out + element->text.size;
    }
    uint64_t bits = element->word ^ (element->integer < 0 ? UINT64_MAX : 0);
    size_t size = element->word ? dt_highest_bit(bits << 1 | 1) / 8 + 1 : 0;
    dt_store64(out + 1, element->word);
    return write_count(out, size + 1) + size;
}

void dt_element_append(dt_string *bytes, const dt_value *element) {
    char *room = dt_string_room(bytes, dt_element_max(element));
    if (room) bytes->size += (size_t)(dt_element_write(room, element) - room);
}

void dt_element_enclose(dt_string *bytes, size_t start) {
    char count[10];
    if (!dt_string_room(bytes, sizeof count)) return;
    size_t size = bytes->size - start, count_size = (size_t)(write_count(count, size + 1) - count);
    memmove(bytes->data + start + count_size, bytes->data + start, size);
    memcpy(bytes->data + start, count, count_size);
    bytes->size += count_size;
}
