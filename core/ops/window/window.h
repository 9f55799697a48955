/* window.h: window functions over sorted rows, in bounded memory however large a partition or a frame is. */
#ifndef DT_OPS_WINDOW_WINDOW_H
#define DT_OPS_WINDOW_WINDOW_H

#include "column/keys.h"
#include "ops/aggregate/aggregate.h"

/* An offset that reaches the end of any partition, and can still be negated or added to a row's number. */
#define DT_UNBOUNDED (INT64_C(1) << 61)

/* The rows of its partition that a row's result is made from. */
typedef struct dt_frame {
    int64_t first, last; /* Offsets from that row, within DT_UNBOUNDED. */
    bool by_rows;        /* Otherwise each is unbounded or 0, and 0 takes in the row's peers: those that tie with it. */
} dt_frame;

typedef enum dt_window_kind {
    DT_WINDOW_ROW_NUMBER,
    DT_WINDOW_RANK,
    DT_WINDOW_DENSE_RANK,
    DT_WINDOW_NEIGHBOUR, /* The first argument in a frame of one row. Where there is none, the second, or NULL. */
    DT_WINDOW_AGGREGATE
} dt_window_kind;

typedef struct dt_window_call {
    dt_window_kind kind;
    dt_frame frame;
    dt_aggregate_call call; /* Its arguments, type and label serve every kind. */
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
