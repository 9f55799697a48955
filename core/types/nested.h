/* nested.h: lists, structs and maps, as types and as values.
 *
 * A value is a view of its elements, one after another, so operators move it as they move text. A struct has one for
 * each member, and a map a key and then its value for each entry. An element is a count of bytes plus one, in LEB128,
 * and then those bytes; a count of 0 is NULL. They are a view's own, or a word's without its high bytes of sign. */
#ifndef DT_TYPES_NESTED_H
#define DT_TYPES_NESTED_H

#include "base/string.h"
#include "types/type.h"

/* ---- Types ---- */

enum { DT_MAX_TYPE_DEPTH = 64, DT_MAX_TYPE_NAME_BYTES = 20000 }; /* A block's frame holds the name and a column. */

typedef struct dt_member {
    dt_slice name; /* Empty, except in a struct. */
    dt_type type;
} dt_member;

/* Made once for each type in a budget, and never changed. It lasts while any block but the engine's own does. */
typedef struct dt_nested_type {
    dt_memory *memory;
    dt_slice name; /* Such as `list(int64)`, with a terminating zero. */
    uint32_t depth, count;
    dt_member members[]; /* A list has one, and a map two. */
} dt_nested_type;

static inline const dt_nested_type *dt_type_nested(dt_type type) {
    return (const dt_nested_type *)(type - (dt_type)dt_type_id(type)); /* NOLINT(performance-no-int-to-ptr) */
}

/* `id` is DT_LIST, DT_STRUCT or DT_MAP. Fails with DT_NO_MEMORY, or with DT_BAD_OPTION for a type beyond the limits,
 * for a struct with no members or two of one name, and for a map whose key is nested. */
dt_status dt_nested_type_new(dt_memory *memory, int32_t id, const dt_member *members, uint32_t count, dt_type *type,
                             dt_error *error);

/* ---- Reading a value. Damaged bytes give wrong elements, but are never read beyond. ---- */

typedef struct dt_elements {
    const dt_nested_type *type;
    dt_slice rest;
    uint32_t member; /* Of the next element. */
} dt_elements;

static inline dt_elements dt_elements_of(dt_type type, dt_slice bytes) {
    return (dt_elements){dt_type_nested(type), bytes, 0};
}

/* False after the last. A view borrows from the value's bytes. */
bool dt_elements_next(dt_elements *elements, dt_value *element);
/* Moves past so many elements, or as many as there are. */
void dt_elements_skip(dt_elements *elements, uint64_t count);
/* Moves past one, which it writes to `out` as it is encoded. Returns the end of that. */
char *dt_elements_copy_next(dt_elements *elements, char *out);

/* ---- Writing one ---- */

/* The most bytes that an element takes, and a function that writes it and returns its end. */
static inline size_t dt_element_max(const dt_value *element) {
    return !element->is_null && dt_type_is_view(element->type) ? 5 + element->text.size : 9;
}
char *dt_element_write(char *out, const dt_value *element);
/* Only what stands before `size` bytes to make them an element. */
char *dt_element_write_size(char *out, size_t size);

void dt_element_append(dt_string *bytes, const dt_value *element);
/* Makes one element of all that was appended from the size `start` on, such as the elements of an inner list. */
void dt_element_enclose(dt_string *bytes, size_t start);

#endif
