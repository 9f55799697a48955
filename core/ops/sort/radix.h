/* radix.h: puts references to the rows of some batches in stable order, in slices. */
#ifndef DT_OPS_SORT_RADIX_H
#define DT_OPS_SORT_RADIX_H

#include "column/sort_key.h"
#include "ops/sort/gather.h"

/* Entries that agree in all digits before the one at `offset` in key number `key`. */
typedef struct dt_radix_range {
    uint32_t end, key, offset;
    uint32_t next; /* Where the next range that waits begins. */
} dt_radix_range;

/* Start with {0}. */
typedef struct dt_radix {
    uint64_t *entries; /* A digit above a row reference. In order once the sort is over. */
    uint64_t *spare;
    uint32_t *counts;
    uint32_t capacity;

    const dt_sort_key *keys;
    uint32_t key_count;
    const dt_batch *const *sources;
    uint32_t wanted;

    enum {
        DT_RADIX_LIST,
        DT_RADIX_LOAD,
        DT_RADIX_SKIP,
        DT_RADIX_COUNT,
        DT_RADIX_MOVE,
        DT_RADIX_SPLIT,
        DT_RADIX_OVER
    } phase;
    dt_radix_range range;
    uint32_t begin, at;
    uint32_t mark;        /* LIST: the next source. SKIP: the bytes in common. SPLIT: where the ties begin. */
    uint64_t varying;     /* The bits of the range's entries that have yet to be sorted by. */
    bool ascending;       /* Whether they came in order. */
    bool in_spare;        /* Whether they lie in `spare` now. */
    unsigned shift, bits; /* Of this pass. */
} dt_radix;

/* The memory for sorting that many rows. */
size_t dt_radix_bytes(uint32_t capacity);
/* Makes that room, keeping no entries. */
bool dt_radix_resize(dt_radix *radix, dt_memory *memory, uint32_t capacity);
void dt_radix_clear(dt_radix *radix);

/* The sources are flat and have `row_count` rows in all. Only the first `wanted` entries need to come out right. */
void dt_radix_start(dt_radix *radix, const dt_sort_key *keys, uint32_t key_count, const dt_batch *const *sources,
                    uint32_t row_count, uint32_t wanted);
/* True when the sort is over, false when the fuel is spent. */
bool dt_radix_continue(dt_radix *radix, dt_fuel *fuel);

#endif
