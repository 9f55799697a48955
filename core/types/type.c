/* type.c: the descriptors, and finding a type by its name. */
#include "types/type.h"

#include "base/datetime.h"
#include "base/number.h"
#include "base/utf8.h"
#include "types/spelling.h"

#define DESCRIPTOR(id, layout, family, ...) [id] = {__VA_ARGS__},
static const dt_type_descriptor descriptors[DT_TYPE_COUNT] = {DT_TYPES(DESCRIPTOR)};

#define CHECK_LAYOUT(id, layout, ...) _Static_assert((layout) >> DT_LAYOUT_BITS == 0, "raise DT_LAYOUT_BITS");
DT_TYPES(CHECK_LAYOUT)
_Static_assert(DT_TYPE_COUNT <= 64 / DT_LAYOUT_BITS, "the layouts of all types fit in one word");

const dt_type_descriptor *dt_type_describe(dt_type type) {
    assert(type >= 0 && type < DT_TYPE_COUNT);
    return &descriptors[type];
}

const char *dt_type_name(int32_t type) { return dt_is_column_type(type) ? descriptors[type].name : "unknown"; }

static bool is_named(const char *known, dt_slice name) { return known && dt_slice_is_in_any_case(name, known); }

dt_status dt_type_parse(dt_slice name, dt_type *type, dt_error *error) {
#define ID(id, ...) id,
    static const uint8_t ids[] = {DT_COLUMN_TYPES(ID)};
    const size_t first = 1, last = DT_COUNT_OF(ids) - 1; /* Null, in the first row, cannot be asked for. */
    for (size_t i = first; i <= last; i++) {
        *type = ids[i];
        const dt_type_descriptor *descriptor = &descriptors[*type];
        if (is_named(descriptor->name, name)) return DT_OK;
        for (size_t alias = 0; alias < DT_COUNT_OF(descriptor->aliases); alias++) {
            if (is_named(descriptor->aliases[alias], name)) return DT_OK;
        }
    }
    dt_fail(error, DT_BAD_OPTION, "unknown type %s; the types are", dt_quote(name).text);
    for (size_t i = first; i <= last; i++) {
        dt_error_append(error, "%s %s", i == first ? "" : i == last ? " and" : ",", descriptors[ids[i]].name);
    }
    return DT_BAD_OPTION;
}

static bool converts(dt_type from, dt_type to) {
    return from == to || from == DT_NULL || (to != DT_NULL && dt_type_describe(from)->widens_to == to);
}

bool dt_type_common(dt_type a, dt_type b, dt_type *common) {
    *common = converts(a, b) ? b : a;
    return converts(a, b) || converts(b, a);
}
