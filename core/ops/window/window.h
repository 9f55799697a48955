/* window.h: window functions over sorted rows, in bounded memory however large a partition or a frame is. */
#ifndef DT_OPS_WINDOW_WINDOW_H
#define DT_OPS_WINDOW_WINDOW_H

#include "base/int128.h"
#include "column/keys.h"
#include "ops/aggregate/aggregate.h"

/* An offset that reaches the end of any partition, and can still be negated or added to a row's number. */
#define DT_UNBOUNDED (INT64_C(1) << 61)

/* How far a bound lies from a row's key. It is negative towards the rows that come first, whichever the direction. */
typedef struct dt_distance {
    dt_int128 steps; /* Of the key's digits or ticks. They are added after the months. */
    int64_t months;
    double real; /* For a float key. */
} dt_distance;

/* The bounds of a frame that go by the value of the only order key, which is a number or counts ticks. */
typedef struct dt_frame_range {
    dt_distance distances[2];
    /* A month before noon on 30 March is later than a month before dawn on the 31st, and frames never go back. So with
     * months and timestamps, a range is right only for the rows of this day of the month, where 28 takes in all earlier
     * days. 0 is all rows. */
    int64_t day;
} dt_frame_range;

enum { DT_SHORTEST_MONTH = 28, DT_LONGEST_MONTH = 31 };

/* The rows of its partition that a row's result is made from. */
typedef struct dt_frame {
    int64_t first, last; /* Offsets from that row, within DT_UNBOUNDED. */
    bool by_rows;        /* Otherwise each is unbounded or 0, and 0 takes in the row's peers: those that tie with it. */
    const dt_frame_range *range; /* If set, it moves each bound that is such a 0. */
} dt_frame;

typedef enum dt_window_kind {
    DT_WINDOW_ROW_NUMBER,
    DT_WINDOW_RANK,
    DT_WINDOW_DENSE_RANK,
    DT_WINDOW_PERCENT_RANK,
    DT_WINDOW_CUME_DIST,
    DT_WINDOW_NTILE,
    DT_WINDOW_VALUE, /* The first argument in one row of the frame. Where there is none, the second, or NULL. */
    DT_WINDOW_AGGREGATE
} dt_window_kind;

typedef struct dt_window_call {
    dt_window_kind kind;
    dt_frame frame;         /* Only a value and an aggregate have one. */
    dt_aggregate_call call; /* Its arguments, type and label serve every kind. */
    int64_t n;              /* The count of tiles; or which value, from 0 for the first or from -1 for the last. */
    bool ignores_nulls;     /* In counting to that value. */
} dt_window_call;

typedef struct dt_window_spec {
    const dt_schema *input;
    const dt_sort_key *keys; /* That the input is sorted by: those of the partition, then those of the order. */
    uint32_t key_count, partition_key_count;
    const dt_window_call *calls;
    uint32_t call_count;
    size_t share; /* What it may hold besides spools. At least DT_LEAST_SHARE. */
} dt_window_spec;

/* Gives the rows of its input, in order, with one more column for each call. */
dt_operator *dt_window_new(dt_context *context, const dt_window_spec *spec, dt_operator *input);

#endif
