/* neighbours.h: compares each row of a stream with the one before it, a column at a time. */
#ifndef DT_OPS_SORT_NEIGHBOURS_H
#define DT_OPS_SORT_NEIGHBOURS_H

#include "ops/sort/sort.h"

/* Where a row of a flat batch differs in `key` from the row before, sets its order to that of dt_compare_rows. So keys
 * are taken from the last to the first. `before` is the one row before the batch, or NULL. */
void dt_compare_neighbours(dt_sort_key key, const dt_batch *before, const dt_batch *batch, int8_t *orders);

/* What order a sort's input has already. If that is the order of the last keys, a stable sort needs only the others.
 * Start with {0}. */
typedef struct dt_input_order {
    uint32_t needed_keys; /* How many of the first keys the rows so far must be sorted by. It only grows. */
    uint64_t unordered;   /* Bit i: they are not in order of the keys from i on. */
    dt_batch *last_keys;  /* The owner frees it. */
} dt_input_order;

/* Takes account of the next flat batch. False when there is no memory. */
bool dt_input_order_add(dt_input_order *order, const dt_sort_spec *spec, const dt_batch *batch, dt_fuel *fuel);

#endif
