/* sweep.h: feeds a sorted probe side past the chunks of a sorted build side, so that each row meets only the chunks
 * that it may match.
 *
 * A row is open while it may match the first row of the next chunk, which is the boundary. An as-of join leaves such
 * rows for that chunk. A range join matches them with this one too, and keeps them, in order, to be read again before
 * the rest. A pass ends at the first batch whose last row is beyond the chunk. So each row that is read either matches
 * or is read for the last time, and the time is linear in the input and the output however many rows are open. */
#ifndef DT_OPS_JOIN_SWEEP_H
#define DT_OPS_JOIN_SWEEP_H

#include "ops/join/order.h"
#include "storage/spool.h"

/* Start with {0}. It must not move. */
typedef struct dt_join_sweep {
    const dt_join_table *table;
    const bool *matched; /* For each row of the last batch, once it has met the table. */
    dt_operator *input;
    uint32_t *compared[2]; /* Positions of the keys, and then of the first inequality. */
    dt_sort_key *order;    /* Of those columns alone. */

    dt_batch *boundary; /* Those columns of the next chunk's first batch. NULL during the last chunk. */
    bool is_beyond_chunk;
    struct dt_open_rows
        *open;             /* A stack of spools. From the top down, and then on into the input, they are in order. */
    dt_spool *kept;        /* By this pass. */
    dt_schema kept_schema; /* The side's columns, and whether the row has matched. */
    dt_appender appender;

    dt_batch *batch; /* The last that a range join was given. */
    bool is_open[DT_MAX_BATCH_ROWS];
    bool is_never_lone[DT_MAX_BATCH_ROWS]; /* In this pass, since it is open or has matched an earlier chunk. */
} dt_join_sweep;

/* The table is open. Both are false when there is no memory. */
bool dt_join_sweep_init(dt_join_sweep *sweep, const dt_join_table *table, const bool *matched, dt_operator *input,
                        dt_arena *arena);
/* `next_chunk` is the flat batch that follows the table's rows, or NULL. */
bool dt_join_sweep_start_pass(dt_join_sweep *sweep, const dt_batch *next_chunk);
/* The next batch of the pass, flat. The table is indexed. */
dt_poll dt_join_sweep_next(dt_join_sweep *sweep, dt_fuel *fuel, dt_batch **out);
void dt_join_sweep_clear(dt_join_sweep *sweep);

#endif
