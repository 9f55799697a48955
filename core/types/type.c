/* type.c: the descriptors, and which types convert to which without a cast. */
#include "types/type.h"

#include "types/decimal.h"
#include "types/spelling.h"

#define DESCRIPTOR(id, layout, family, ...) [id] = {__VA_ARGS__},
static const dt_type_descriptor descriptors[DT_TYPE_COUNT] = {DT_TYPES(DESCRIPTOR)};

#define CHECK_LAYOUT(id, layout, ...) _Static_assert((layout) >> DT_LAYOUT_BITS == 0, "raise DT_LAYOUT_BITS");
DT_TYPES(CHECK_LAYOUT)
_Static_assert(DT_TYPE_COUNT <= 32 / DT_LAYOUT_BITS, "the layouts of all types fit in one constant");

const dt_type_descriptor *dt_type_describe(dt_type type) {
    assert(dt_type_id(type) < DT_TYPE_COUNT);
    return &descriptors[dt_type_id(type)];
}

const char *dt_type_name(int32_t type) { return dt_is_type_id(type) ? descriptors[type].name : "unknown"; }

static bool converts(dt_type from, dt_type to) {
    if (from == DT_DATE && to == DT_TIMESTAMP_NS) return true;
    if (dt_type_is_nested(from) && (to == DT_JSON || (to == DT_TEXT && dt_type_id(from) == DT_LIST))) return true;
    return from == to || from == DT_NULL || (to != DT_NULL && dt_type_describe(from)->widens_to == to);
}

bool dt_type_common(dt_type a, dt_type b, dt_type *common) {
    if (a != b && dt_type_is_exact(a) && dt_type_is_exact(b)) {
        *common = dt_decimal_common(a, b);
        return true;
    }
    *common = converts(a, b) ? b : a;
    return converts(a, b) || converts(b, a);
}
