/* groups.h: the aggregates that have no state to merge (such as lists, `mode` and `distinct`), computed
 * by the aggregate operator with each frame as a group. */
#ifndef DT_OPS_WINDOW_GROUPS_H
#define DT_OPS_WINDOW_GROUPS_H

#include "ops/window/frames.h"

/* The key of a row's frame. */
static inline uint64_t dt_frame_key(const dt_frames *frames, uint64_t row) {
    return dt_frame_is_whole(frames->frame) ? frames->partition.begin : row;
}

/* Gives the key and the result of each frame that has rows, in the order of the keys. The call's positions are those of
 * `values`. */
dt_operator *dt_frame_groups_new(const dt_aggregate_call *call, dt_frame frame, dt_row_reader *values, size_t share);

#endif
