/* cache.h: the rows of a dataset, kept in an engine from one job to the next.
 * A job fills a cache as the rows go by, and the cache is published only if they all did. */
#ifndef DT_OPS_SOURCE_CACHE_H
#define DT_OPS_SOURCE_CACHE_H

#include "sched/operator.h"

typedef enum dt_cache_level { DT_CACHE_MEMORY_AND_DISK, DT_CACHE_MEMORY, DT_CACHE_DISK } dt_cache_level;
#define DT_CACHE_LEVEL_CHOICES "memory_and_disk|memory|disk"

typedef struct dt_cache dt_cache;

/* Where a dataset keeps its cache. Start with {0}. */
typedef struct dt_cache_slot {
    dt_cache *cache;
    struct dt_cache_slot *next, **link; /* In its engine's list. */
} dt_cache_slot;

/* Each of these makes the caller a user, until dt_cache_leave. `note` is copied, for the planner to read back.
 * NULL when there is no memory, or no cache on the context's engine. */
dt_cache *dt_cache_new(dt_context *context, dt_cache_slot *slot, dt_cache_level level, const dt_schema *schema,
                       uint32_t partition_count, dt_slice note);
dt_cache *dt_cache_find(const dt_context *context, dt_cache_slot *slot);
void dt_cache_leave(dt_cache *cache); /* Accepts NULL. */
/* For a job that will show its fillers some rows twice. A cache that is complete or untouched stays. Accepts NULL. */
void dt_cache_stop_filling(dt_cache *cache);

/* Jobs that are reading the cache go on doing so. */
void dt_cache_slot_clear(dt_cache_slot *slot);

const dt_schema *dt_cache_schema(const dt_cache *cache);
const void *dt_cache_note(const dt_cache *cache);
uint64_t dt_cache_bytes(const dt_cache *cache);

/* Passes on the labelled batches of that many partitions, and keeps them. */
dt_operator *dt_cache_filler_new(dt_context *context, dt_cache *cache, uint32_t partition_count, dt_operator *input);
/* The columns at `positions` of partitions [first, end), labelled. */
dt_operator *dt_cache_reader_new(dt_context *context, dt_cache *cache, uint32_t first, uint32_t end,
                                 const uint32_t *positions, uint32_t column_count);

#endif
