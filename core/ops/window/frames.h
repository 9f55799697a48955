/* frames.h: finds the frame of each row in turn. Its bounds only go forwards, so each passes a row once. */
#ifndef DT_OPS_WINDOW_FRAMES_H
#define DT_OPS_WINDOW_FRAMES_H

#include "ops/window/rows.h"

/* The partition, or the peers, of a row. */
typedef struct dt_segment {
    dt_row_reader *marks;
    uint64_t least_mark; /* That starts a new one. */
    uint64_t begin, end; /* It goes at least this far. */
} dt_segment;

/* A bound of a range. */
typedef struct dt_range_edge {
    dt_row_reader *keys; /* With the marks after them. NULL if it is unbounded. */
    uint64_t row;
} dt_range_edge;

typedef struct dt_frames {
    dt_frame frame;
    int64_t
        ahead; /* How far past a row its partition is followed: as far as the frame, unless the owner raises this. */
    dt_segment partition;
    dt_segment peers;    /* Unless the frame is by rows, a range, or the whole partition. */
    dt_row_reader *keys; /* Of a range, at the row itself. */
    bool descending, nulls_first;
    dt_range_edge edges[2];
    uint64_t begin, end; /* The last frame found. */
} dt_frames;

enum { DT_MOST_LISTED_FRAMES = 128 };

/* The frames of some rows that follow one another. */
typedef struct dt_frame_list {
    uint32_t count;
    uint64_t begins[DT_MOST_LISTED_FRAMES], ends[DT_MOST_LISTED_FRAMES];
} dt_frame_list;

static inline bool dt_frame_is_whole(dt_frame frame) {
    return frame.first == -DT_UNBOUNDED && frame.last == DT_UNBOUNDED;
}

bool dt_frames_init(dt_frames *frames, dt_window_rows *rows, dt_frame frame);
/* Finds the frame of the same row as last time, or of the next. It reads no further than that takes. DONE if the input
 * has no such row. */
dt_poll dt_frames_find(dt_frames *frames, uint64_t row, dt_fuel *fuel);
/* Instead of that, fills a list that starts at `first_row`, until it has `count` frames. The input has those rows. */
dt_poll dt_frames_list(dt_frames *frames, uint64_t first_row, uint32_t count, dt_frame_list *list, dt_fuel *fuel);

#endif
