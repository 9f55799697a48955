/* convert.h: one value to another type, for what is converted an element at a time: JSON and nested values. */
#ifndef DT_TYPES_CONVERT_H
#define DT_TYPES_CONVERT_H

#include "types/nested.h"

/* The type that values of both convert to implicitly: dt_type_common, and nested types member by member. Structs meet
 * by name, and have the fields of both. Lists of unlike elements meet as json.
 * DT_BAD_DATA, which is not worded, when there is none. Otherwise it fails as dt_nested_type_new does. */
dt_status dt_type_unify(dt_type a, dt_type b, dt_type *common, dt_error *error);

/* What a conversion may lose. A cast allows both. */
enum { DT_MAY_ROUND = 1, DT_MAY_DROP_FIELDS = 2 };
/* With this among them, an int64 that no float holds is refused. Without it, it becomes the nearest. */
enum { DT_KEEPS_INTEGERS = 4 };

/* Converts any value to any type. JSON converts by what it holds: an array to a list, an object to a struct or a map,
 * a string as its content, and null to NULL. A text becomes a nested value as JSON does, and JSON as a string.
 * A struct's fields go by name, and one that is missing is NULL.
 *
 * The JSON need not be valid, but must be UTF-8. `room` is emptied first, and `out` borrows from it or from `value`.
 * Fails with DT_NO_MEMORY, or with DT_BAD_DATA and a message such as `"x" is not an int64`. */
dt_status dt_value_convert(const dt_value *value, dt_type type, unsigned allowed, dt_string *room, dt_value *out,
                           dt_error *error);

/* Any value as UTF-8, to name it by: what it converts to, or else its JSON. The result borrows from `value` or from
 * `room`, whose `failed` says that there was no memory. */
dt_slice dt_value_label(const dt_value *value, dt_string *room);

/* Fails with DT_BAD_DATA unless the keys of these elements of a map are all different, and not NULL. */
dt_status dt_map_check_keys(dt_type type, dt_slice bytes, dt_error *error);

/* The position of the field with that name, or else of the only one that has it in another letter case. Otherwise the
 * count of fields. `guess` is tried first. */
uint32_t dt_struct_find(const dt_nested_type *type, dt_slice name, uint32_t guess);
/* The same for the field of `other` that stands for this one of `type`. No two fields have the same match. */
uint32_t dt_struct_match(const dt_nested_type *type, uint32_t field, const dt_nested_type *other);

#endif
