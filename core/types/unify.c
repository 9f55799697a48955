/* unify.c: the common type of nested types. */
#include "base/utf8.h"
#include "types/convert.h"

uint32_t dt_struct_find(const dt_nested_type *type, dt_slice name, uint32_t guess) {
    if (guess < type->count && dt_slice_equals(type->members[guess].name, name)) return guess;
    uint32_t alike = type->count, alike_count = 0;
    for (uint32_t i = 0; i < type->count; i++) {
        dt_slice own = type->members[i].name;
        if (own.size != name.size || !dt_ascii_equal_ignoring_case(own.data, own.size, name.data, name.size)) continue;
        if (dt_slice_equals(own, name)) return i;
        alike = i;
        alike_count++;
    }
    return alike_count == 1 ? alike : type->count;
}

static dt_status unify_members(int32_t id, const dt_nested_type *a, const dt_nested_type *b, dt_type *common,
                               dt_error *error) {
    dt_member *members = dt_alloc(a->memory, (a->count + b->count) * sizeof *members);
    if (!members) return dt_fail_memory(a->memory, error);
    memcpy(members, a->members, a->count * sizeof *members);
    uint32_t count = a->count;
    dt_status status = DT_OK;
    for (uint32_t i = 0; i < b->count && status == DT_OK; i++) {
        uint32_t at = id == DT_STRUCT ? dt_struct_match(b, i, a) : i;
        if (at == a->count) {
            members[count++] = b->members[i];
        } else {
            status = dt_type_unify(members[at].type, b->members[i].type, &members[at].type, error);
        }
    }
    if (status == DT_OK) status = dt_nested_type_new(a->memory, id, members, count, common, error);
    dt_free(members);
    return status;
}

uint32_t dt_struct_match(const dt_nested_type *type, uint32_t field, const dt_nested_type *other) {
    uint32_t at = dt_struct_find(other, type->members[field].name, field);
    bool is_mutual = at < other->count && dt_struct_find(type, other->members[at].name, field) == field;
    return is_mutual ? at : other->count;
}

dt_status dt_type_unify(dt_type a, dt_type b, dt_type *common, dt_error *error) {
    int32_t id = dt_type_id(a);
    if (a == b || id != dt_type_id(b) || !dt_type_is_nested(a))
        return dt_type_common(a, b, common) ? DT_OK : DT_BAD_DATA;
    dt_status status = unify_members(id, dt_type_nested(a), dt_type_nested(b), common, error);
    if (status != DT_BAD_DATA || id != DT_LIST) return status;
    *common = DT_JSON;
    return DT_OK;
}
