/* order.h: finds the rows of a join's table that meet its inequalities.
 *
 * The table is sorted by its keys and then by the first inequality, in the direction that puts the rows that meet it
 * first. So those are a start of their key's rows: bisect.c finds the last of them, and its links lead back through the
 * others. ancestors.c skips those that fail the second inequality, without visiting them. */
#ifndef DT_OPS_JOIN_ORDER_H
#define DT_OPS_JOIN_ORDER_H

#include "column/keys.h"
#include "ops/join/table.h"

/* The order of a side's rows that has those which meet the inequality most easily first. */
static inline dt_sort_key dt_join_order_of(const dt_join_inequality *inequality, int side) {
    return (dt_sort_key){inequality->columns[side], .descending = inequality->lesser_side != side};
}

/* ---- Building. The first two are for each segment in turn, once it has its links, and false for want of memory. ----
 */

bool dt_join_find_key_starts(dt_join_table *table, uint32_t first_id, dt_fuel *fuel);
bool dt_join_find_ancestors(dt_join_table *table, uint32_t first_id, dt_fuel *fuel);
/* After the last segment. Buckets make bisection quicker. Once begun, they must be finished before a search. */
dt_poll dt_join_fill_buckets(dt_join_table *table, dt_fuel *fuel);

/* ---- Searching, for the rows of a flat batch ---- */

/* Takes the ids of dt_join_table_find, and leaves for each row the last of its key that meets the first inequality.
 * It does so for some rows from `first_row` on, and returns the next. */
uint32_t dt_join_bisect(const dt_join_table *table, const dt_batch *probe, uint32_t *ids, uint32_t first_row,
                        dt_fuel *fuel);
/* The same for the whole batch, with no need of buckets. False, changing nothing, unless its rows come in order. */
bool dt_join_merge(const dt_join_table *table, const dt_batch *probe, uint32_t *ids, dt_fuel *fuel);

typedef struct dt_join_listing {
    uint32_t *candidates;   /* For each probe row: the id to go back from, or 0. */
    const bool *is_skipped; /* For each probe row. May be NULL. */
    uint32_t row, depth;    /* The next probe row, and the most pairs to list for each. */
    uint32_t *rows, *ids;   /* The pairs, with room for a batch of them. */
    uint32_t count;
    bool leaves_candidates; /* Set when it moves on from a row that has more. */
} dt_join_listing;

/* Lists the pairs that meet the second inequality too, as far as the room and a slice of time allow. */
void dt_join_list_pairs(const dt_join_table *table, const dt_batch *probe, dt_join_listing *listing, dt_fuel *fuel);
/* Whether any row of the table's last key meets the second inequality for that row. */
bool dt_join_last_key_reaches(const dt_join_table *table, const dt_batch *probe, uint32_t row);

#endif
