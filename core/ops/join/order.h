/* order.h: finds the rows of a join's table that meet its inequalities.
 *
 * The table is sorted by its keys and then by the first inequality, in the direction that puts the rows that meet it
 * first. So those are a start of their key's rows, whose end is found by bisection, and whose links lead back from
 * there. Among them, those that fail the second inequality are skipped without being visited: a row's parent is the
 * nearest row before it that meets the second inequality more easily, and the first ancestor to meet it is found in
 * logarithmic time by skew-binary jumps (Myers, "An applicative random-access stack", 1983). */
#ifndef DT_OPS_JOIN_ORDER_H
#define DT_OPS_JOIN_ORDER_H

#include "column/keys.h"
#include "ops/join/table.h"

/* The order of a side's rows that has those which meet the inequality most easily first. */
static inline dt_sort_key dt_join_order_of(const dt_join_inequality *inequality, int side) {
    return (dt_sort_key){inequality->columns[side], .descending = inequality->lesser_side != side};
}

/* For a segment that has just been given its links, in the order of the segments. False when there is no memory. */
bool dt_join_order_segment(dt_join_table *table, uint32_t first_id, dt_fuel *fuel);

/* Takes the ids of dt_join_table_find, and leaves for each row the last of its key that meets the first inequality. */
void dt_join_bisect(const dt_join_table *table, const dt_batch *probe, uint32_t *ids, dt_fuel *fuel);

/* One inequality, made ready for comparing the table's rows with those of one batch. */
typedef struct dt_join_bound {
    const dt_join_table *table;
    const dt_vector *limits; /* The batch's values. */
    dt_join_values held;
    uint32_t column;
    enum dt_bound_kind { DT_BOUND_INTEGER, DT_BOUND_FLOAT, DT_BOUND_VIEW } kind;
    uint64_t flip; /* All ones when the table's value must be the greater. */
    bool is_strict, has_nulls;
    uint32_t steps; /* Counts the rows that have been looked at. */
} dt_join_bound;

dt_join_bound dt_join_second_bound(const dt_join_table *table, const dt_batch *probe);
/* Lists up to `most` of the rows that meet the bound for that row of the batch, from `*id` back to the first of its
 * key. Returns how many, and leaves in `*id` where to go on, or 0. */
uint32_t dt_join_list_within(dt_join_bound *bound, uint32_t row, uint32_t *id, uint32_t *ids, uint32_t most);

#endif
