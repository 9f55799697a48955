/* merge_tree.h: one pass of a merge, over inputs that are all open at once. */
#ifndef DT_OPS_SORT_MERGE_TREE_H
#define DT_OPS_SORT_MERGE_TREE_H

#include "ops/sort/gather.h"
#include "ops/sort/sort.h"

/* What an input takes, besides its batch. */
#define DT_MERGE_INPUT_BYTES DT_KIB

/* For up to `capacity` inputs, which is at most DT_MAX_SOURCES. The spec outlives it. */
dt_operator *dt_merge_tree_new(dt_context *context, const dt_sort_spec *spec, uint32_t capacity);
/* Takes a sorted input, before the first pull. */
void dt_merge_tree_add(dt_operator *op, dt_operator *input);
/* Fetches the first batch of each input so far, in order. The first pull does so too. */
dt_poll dt_merge_tree_prime(dt_operator *op, dt_fuel *fuel);
/* Makes its batches smaller than the context's. */
void dt_merge_tree_set_batch_bytes(dt_operator *op, size_t bytes);

#endif
