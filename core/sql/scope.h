/* scope.h: the columns that a name can mean, in their order, and found by hash. */
#ifndef DT_SQL_SCOPE_H
#define DT_SQL_SCOPE_H

#include "column/schema.h"

/* Start with {.memory = memory}. Two names may stand for one id. All of a field but its name may be changed. */
typedef struct dt_scope {
    dt_memory *memory;
    dt_schema columns;
    uint32_t *slots; /* Twice as many as there is room for columns. Each is a position plus one, or 0. */
    uint32_t slot_count;
    size_t longest_name;
} dt_scope;

/* The name must outlive the scope. Both are false when there is no memory. */
bool dt_scope_add(dt_scope *scope, dt_field field);
bool dt_scope_reserve(dt_scope *scope, uint32_t count);
/* The first column of exactly that name, or NULL. Valid until the next addition. */
dt_field *dt_scope_find(const dt_scope *scope, dt_slice name);
bool dt_scope_has_in_any_case(const dt_scope *scope, dt_slice name);
/* As dt_schema_resolve. NULL after a failure. */
dt_field *dt_scope_resolve(const dt_scope *scope, dt_slice name, dt_error *error);
void dt_scope_clear(dt_scope *scope); /* It can be used again. */

#endif
