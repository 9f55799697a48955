/* nested_builder.h: makes one list, struct or map from a host's values, which come an element at a time.
 * A struct comes as a map does: a name, and then its value. Its fields may be in any order, or be left out. */
#ifndef DT_COLUMN_NESTED_BUILDER_H
#define DT_COLUMN_NESTED_BUILDER_H

#include "column/conversion.h"

/* Start with both strings given their memory. */
typedef struct dt_nested_builder {
    dt_string bytes;  /* The value so far, and all of it once `depth` is back at 0. */
    dt_string levels; /* The values that have begun and not ended. */
    size_t innermost; /* Its offset in `levels`. */
    uint32_t depth;
} dt_nested_builder;

/* The type of the next element, which is text for the name of a field. */
dt_type dt_nested_builder_next_type(const dt_nested_builder *builder);

/* These word their failure, unless it is DT_NO_MEMORY. After one, dt_nested_builder_clear must come next. */

/* Starts a value, or else an element, of that type. */
dt_status dt_nested_builder_begin(dt_nested_builder *builder, dt_type type);
/* For a NULL, or a value of the next element's type. */
dt_status dt_nested_builder_add(dt_nested_builder *builder, const dt_value *element, dt_error *error);
dt_status dt_nested_builder_end(dt_nested_builder *builder, dt_error *error);

/* Frees what it holds. It can be used again. */
void dt_nested_builder_clear(dt_nested_builder *builder);

#endif
