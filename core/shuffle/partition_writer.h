/* partition_writer.h: copies rows into one part-filled batch for each of many parts, and hands on those that fill up.
 * The rows of a part keep their order, and a part's batch owns its text, so it keeps nothing else alive. */
#ifndef DT_SHUFFLE_PARTITION_WRITER_H
#define DT_SHUFFLE_PARTITION_WRITER_H

#include "sched/context.h"

typedef struct dt_partition_writer dt_partition_writer;

/* What one batch of `rows` rows takes, long text aside. */
size_t dt_partition_writer_batch_bytes(const dt_schema *schema, uint32_t rows);
/* How many parts can have blocks worth writing within `share` bytes. Perhaps none. */
size_t dt_partition_writer_max_parts(const dt_schema *schema, size_t share);

/* Where full batches go. So do part-filled ones, between quanta, when the budget is tight and nothing else is left to
 * spill. */
typedef struct dt_outlet {
    /* Takes the batch, whose `partition` is its part. False when there is no memory. */
    bool (*take)(void *owner, dt_batch *batch, dt_fuel *fuel);
    void *owner;
} dt_outlet;

/* Its part-filled batches stay within about `share` bytes: with too many parts for that, each row is a batch. */
dt_partition_writer *dt_partition_writer_new(dt_context *context, const dt_schema *schema, uint32_t part_count,
                                             size_t share, dt_outlet outlet);
void dt_partition_writer_free(dt_partition_writer *writer); /* Accepts NULL. */

/* Copies row i of a flat batch to part `parts[i]`, from row `*scattered` on and counting there. It stops early rather
 * than allocate much more than a batch. False when there is no memory. */
bool dt_partition_writer_add(dt_partition_writer *writer, const dt_batch *batch, const uint32_t *parts,
                             uint32_t *scattered, dt_fuel *fuel);
/* Hands over a part's part-filled batch, with its part as its `partition`, or NULL. */
dt_batch *dt_partition_writer_take(dt_partition_writer *writer, uint32_t part);
/* Does that for any part that has one. NULL when none has. */
dt_batch *dt_partition_writer_take_any(dt_partition_writer *writer);

#endif
