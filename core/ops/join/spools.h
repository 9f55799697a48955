/* spools.h: joins two spools of any length in the memory of one table.
 *
 * A side that does not fit is loaded a chunk at a time, and the other is read again for each chunk. Only the rows in
 * the table have a flag for having matched, so if the other side has lone rows too, the two then change places for a
 * second round that looks for nothing else. */
#ifndef DT_OPS_JOIN_SPOOLS_H
#define DT_OPS_JOIN_SPOOLS_H

#include "ops/join/matcher.h"

/* Start with {.matcher = matcher}. */
typedef struct dt_spool_join {
    dt_matcher *matcher;
    dt_join_feed sides[2];
    int build_side;
    uint64_t unloaded_rows;
    enum { DT_CHUNK_NONE, DT_CHUNK_LOADING, DT_CHUNK_MATCHING } chunk;
    bool is_first_chunk, is_second_round, needs_second_round;
} dt_spool_join;

/* The size of the smaller of the tables that the two would make. */
uint64_t dt_spool_join_table_size(dt_spool *const spools[2]);

/* Takes both spools, also when it fails for want of memory. */
bool dt_spool_join_start(dt_spool_join *join, dt_spool *spools[2]);
/* After DONE, it can be started again. */
dt_poll dt_spool_join_next(dt_spool_join *join, dt_fuel *fuel, dt_batch **out);
void dt_spool_join_clear(dt_spool_join *join);

#endif
