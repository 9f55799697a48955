/* spool.h: a queue of batches of any length, which spills by itself.
 *
 * Batches stay in memory as they are until the budget is tight; then the oldest go to the spill file as blocks. Rows
 * come out in the order that they went in. Queues, partitions, sorted runs and caches are all spools, so this is the
 * only code that writes to the spill file. An empty spool is small, and its memory does not grow with its disk. */
#ifndef DT_STORAGE_SPOOL_H
#define DT_STORAGE_SPOOL_H

#include "sched/spillable.h"

typedef struct dt_spool dt_spool;

dt_spool *dt_spool_new(dt_context *context);
void dt_spool_free(dt_spool *spool); /* Quick at any length. Accepts NULL. */

/* Takes a batch of any form, and cannot fail or wait. Each batch is a block, so push well-filled ones. */
void dt_spool_push(dt_spool *spool, dt_batch *batch);
/* Hands over the oldest batch, with its `partition`, and gives back the room that it took. DONE while the spool is
 * empty; more may be pushed after that. Between calls it holds no buffer. */
dt_poll dt_spool_pop(dt_spool *spool, dt_fuel *fuel, dt_batch **out);
/* Writes what is in memory now, whatever the budget says. */
dt_poll dt_spool_evict(dt_spool *spool, dt_fuel *fuel);
/* Tells storage that up to `bytes` of the oldest blocks are about to be read. */
void dt_spool_prefetch(dt_spool *spool, size_t bytes);

/* Makes every later read fail as that of a damaged block does. */
void dt_spool_lose(dt_spool *spool);

/* Of what it holds now: the rows, the bytes that they take as batches, and how many of those are in memory. */
uint64_t dt_spool_rows(const dt_spool *spool);
uint64_t dt_spool_bytes(const dt_spool *spool);
size_t dt_spool_resident_bytes(const dt_spool *spool);

/* How far the spool that owns a chain has been read into it: by pops, or by its newest cursor. */
struct dt_chain;
uint64_t dt_spool_read_of(const struct dt_chain *chain);

/* Reads a spool from its start and leaves it whole, for rows that are read more than once. A spool may have many
 * cursors, which are freed before it, and is not popped while it has one. */
typedef struct dt_spool_cursor dt_spool_cursor;
dt_spool_cursor *dt_spool_cursor_new(dt_spool *spool);
dt_poll dt_spool_cursor_next(dt_spool_cursor *cursor, dt_fuel *fuel, dt_batch **out);
void dt_spool_cursor_free(dt_spool_cursor *cursor); /* Accepts NULL. */

#endif
