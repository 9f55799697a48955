/* output.h: makes a batch out of pairs of rows, for a join's output or for its condition to look at. */
#ifndef DT_OPS_JOIN_OUTPUT_H
#define DT_OPS_JOIN_OUTPUT_H

#include "ops/join/table.h"

typedef struct dt_join_origin {
    int side;
    uint32_t column;
} dt_join_origin;

/* Columns of either side, and where each comes from. */
typedef struct dt_join_layout {
    dt_schema schema;
    dt_join_origin *origins;
} dt_join_layout;

/* Both are false when there is no memory. */
bool dt_join_layout_of_output(dt_join_layout *layout, const dt_join_spec *spec, dt_arena *arena);
bool dt_join_layout_of_condition(dt_join_layout *layout, const dt_join_spec *spec, dt_arena *arena);

/* Pair i is row `rows[i]` of a flat batch with row `ids[i]` of the table. The batch's columns are NULL when there is
 * no batch, and the table's are NULL for id 0. */
typedef struct dt_join_pairs {
    const dt_join_table *table;
    const dt_batch *probe;
    const uint32_t *rows, *ids;
    uint32_t count;
} dt_join_pairs;

/* A batch of as many of the first pairs as the context's bounds allow, at least one. It shares the probe batch's
 * vectors but copies from the table, which it so never keeps alive. NULL when there is no memory. */
dt_batch *dt_join_assemble(const dt_join_layout *layout, dt_join_pairs pairs, dt_fuel *fuel);

#endif
