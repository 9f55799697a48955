/* top_threshold.h: the keys of the k-th row so far, which a later row must beat to be among the first k. */
#ifndef DT_OPS_SORT_TOP_THRESHOLD_H
#define DT_OPS_SORT_TOP_THRESHOLD_H

#include "ops/sort/sort.h"

/* Keeps the rows of a flat batch that sort before the threshold, which may be none. False when there is no memory. */
bool dt_threshold_filter(const dt_sort_spec *spec, const dt_batch *threshold, dt_batch *batch, dt_fuel *fuel);

#endif
