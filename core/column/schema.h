/* schema.h: the named columns of a stream of rows. */
#ifndef DT_COLUMN_SCHEMA_H
#define DT_COLUMN_SCHEMA_H

#include "base/arena.h"
#include "column/inference.h"
#include "types/name.h"

typedef struct dt_field {
    dt_slice name;
    dt_type type;
    uint32_t id; /* Given by the planner: the same for a column wherever it travels, whatever its name or position. */
    dt_inference *inference; /* While its values are a file's, as they were read. Otherwise NULL. */
} dt_field;

typedef struct dt_schema {
    dt_field *fields;
    uint32_t count;
} dt_schema;

#define DT_NO_COLUMN UINT32_MAX

/* Appends a field, whose name must outlive the schema. The schema must have grown this way from empty. */
bool dt_schema_add(dt_schema *schema, dt_arena *arena, dt_field field);
/* A position, or DT_NO_COLUMN. */
uint32_t dt_schema_find(const dt_schema *schema, dt_slice name);
uint32_t dt_schema_find_id(const dt_schema *schema, uint32_t id);
/* Finds the column that a user means: by its name, or else the only one with that name in another letter case.
 * The failure suggests the nearest name, or lists them. */
dt_status dt_schema_resolve(const dt_schema *schema, dt_slice name, uint32_t *position, dt_error *error);
/* A copy, names included, in one block that dt_free frees. It has no inferences. */
dt_schema *dt_schema_clone(dt_memory *memory, const dt_schema *schema);
/* The same, with copies of the inferences that still matter once the source is gone. */
dt_schema *dt_schema_clone_inferred(dt_memory *memory, const dt_schema *schema);
/* The bytes of one row, long text aside. */
size_t dt_schema_row_width(const dt_schema *schema);

#endif
