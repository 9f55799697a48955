/* splitter.h: scatters rows to a few spools, through one part-filled batch for each.
 * Exchanges, aggregates and joins all partition with it. The rows of a part keep their order. */
#ifndef DT_SHUFFLE_SPLITTER_H
#define DT_SHUFFLE_SPLITTER_H

#include "storage/spool.h"

typedef struct dt_splitter dt_splitter;

#define DT_MAX_SPLITTER_PARTS 256

/* How many parts, from 2 up, can have blocks worth writing within `share` bytes. */
uint32_t dt_splitter_max_parts(const dt_schema *schema, size_t share);
/* Its part-filled batches stay within about `share` bytes. */
dt_splitter *dt_splitter_new(dt_context *context, const dt_schema *schema, uint32_t part_count, size_t share);
/* Copies row i of a flat batch to part `parts[i]`. False when there is no memory. */
bool dt_splitter_add(dt_splitter *splitter, const dt_batch *batch, const uint32_t *parts, dt_fuel *fuel);
/* Moves the part-filled batches to their spools. */
void dt_splitter_flush(dt_splitter *splitter);
/* Hands over a part's spool, after the last flush. */
dt_spool *dt_splitter_take(dt_splitter *splitter, uint32_t part);
void dt_splitter_free(dt_splitter *splitter); /* Accepts NULL. */

#endif
