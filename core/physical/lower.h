/* lower.h: lowering chooses the operators and exchanges for each logical node, inputs first, and so cuts the plan into
 * stages. It only reads the logical plan. */
#ifndef DT_PHYSICAL_LOWER_H
#define DT_PHYSICAL_LOWER_H

#include "logical/nodes.h"
#include "physical/node.h"

/* Set `plan` and `logical`, and zero the rest. */
typedef struct dt_lowering {
    dt_plan *plan;
    dt_logical_plan *logical; /* Its status, its fuel and its arena serve lowering too. */
    dt_node **lowered;        /* By a logical node's number, less one. */
    uint32_t done_count;
    uint32_t *positions; /* By id: where the column was in the schema that was last searched. */
} dt_lowering;

/* It has ended if the logical plan's status is then DT_OK. */
void dt_lower(dt_lowering *lowering);

/* Returns what gives the node's rows, with at least the columns that are read above it. NULL when there is no memory.
 */
typedef dt_node *dt_lowerer(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]);

dt_lowerer dt_lower_scan, dt_lower_cached, dt_lower_fill_cache, dt_lower_shared, dt_lower_use, dt_lower_union,
    dt_lower_filter, dt_lower_compute, dt_lower_explode, dt_lower_limit, dt_lower_sample, dt_lower_ordinal,
    dt_lower_repeat, dt_lower_sort, dt_lower_repartition, dt_lower_coalesce, dt_lower_aggregate, dt_lower_window,
    dt_lower_join, dt_lower_function;
dt_lowerer dt_lower_pivot, dt_lower_unpivot, dt_lower_describe, dt_lower_session;

/* ---- What they share ---- */

static inline dt_field dt_field_of(const dt_lowering *lowering, uint32_t id) {
    return lowering->logical->columns[id].field;
}

static inline bool dt_is_read_here_or_above(const dt_lowering *lowering, const dt_logical *node, uint32_t id) {
    return lowering->logical->columns[id].last_reader >= node->number;
}

static inline bool dt_is_read_above(const dt_lowering *lowering, const dt_logical *node, uint32_t id) {
    return lowering->logical->columns[id].last_reader > node->number;
}

/* The position of a column that is in the schema. */
uint32_t dt_locate(dt_lowering *lowering, const dt_schema *schema, uint32_t id);
/* Exactly these columns of `input`, by their ids, under these names. */
dt_node *dt_pick_columns(dt_lowering *lowering, dt_node *input, dt_schema columns);
/* Without the columns that neither `node` nor a node above it reads. It is for nodes that hold or move rows. */
dt_node *dt_narrow(dt_lowering *lowering, dt_node *input, const dt_logical *node);
/* Those of `count` columns, from `first_id` on, that are read. `*positions` gets where each is among all of them. */
dt_schema dt_read_columns_from(dt_lowering *lowering, uint32_t first_id, uint32_t count, uint32_t **positions);
/* An aggregate's or a window's call, with the positions of what it takes. */
dt_window_call dt_locate_call(dt_lowering *lowering, uint32_t result, const dt_schema *input);
/* For rows that are partitioned as others were. Those have their keys by position, among columns that now have ids from
 * `first_id` on. False when there is no memory. */
bool dt_inherit_placement(dt_plan *plan, dt_distribution *heir, const dt_distribution *original, uint32_t first_id);
/* For a node that reads these columns from outside the plan: gives each one's warning about its inferred type. */
void dt_warn_of_columns(dt_context *context, const dt_schema *columns);

#endif
