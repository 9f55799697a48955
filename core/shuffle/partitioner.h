/* partitioner.h: the placements that need only the row itself. Each sets `parts[i]` for row i of a flat batch. */
#ifndef DT_SHUFFLE_PARTITIONER_H
#define DT_SHUFFLE_PARTITIONER_H

#include "column/keys.h"
#include "sched/context.h"

/* Spark's hash of each row: Murmur3 with seed 42, each column's hash seeding the next. */
void dt_spark_hash_rows(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint32_t *hashes,
                        dt_simd simd);

void dt_place_by_spark_hash(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint32_t partition_count,
                            uint32_t *parts, dt_simd simd);
/* Every exchange uses the same seed, so two with the same key types and partition count place alike. */
void dt_place_by_hash(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint32_t partition_count,
                      uint32_t *parts);
/* Starts at partition `*next`, and leaves there the one to go on with. */
void dt_place_in_turn(const dt_batch *batch, uint32_t *next, uint32_t partition_count, uint32_t *parts);

#endif
