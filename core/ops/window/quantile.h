/* quantile.h: a quantile of a frame that moves. It holds the frame's values, in order, within a share. */
#ifndef DT_OPS_WINDOW_QUANTILE_H
#define DT_OPS_WINDOW_QUANTILE_H

#include "ops/window/rows.h"

typedef struct dt_moving_quantile dt_moving_quantile;

/* The call's positions are those of `values`. It lies in the arena of the reader's rows. */
dt_moving_quantile *dt_moving_quantile_new(const dt_aggregate_call *call, dt_row_reader *values, size_t share);
void dt_moving_quantile_clear(dt_moving_quantile *q); /* Accepts NULL. */
/* Moves to the frame from `begin` to `end`, neither of which goes back, and sets a slot to its result. */
dt_poll dt_moving_quantile_find(dt_moving_quantile *q, uint64_t begin, uint64_t end, dt_vector *results, uint32_t slot,
                                dt_fuel *fuel);

#endif
