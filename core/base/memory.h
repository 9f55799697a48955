/* memory.h: the budget that every byte of an engine comes from.
 *
 * Blocks are carved from fixed-size pages, which are reused, so a hot loop takes no page faults and freeing is cheap.
 * A block larger than half a page is an allocation of its own from the host, and slow: keep hot blocks within
 * DT_BLOCK_BYTES, and every block but an outsize row's within DT_LARGEST_BLOCK_BYTES, so that touching or freeing it
 * fits in a step.
 *
 * What is held from the host never passes `limit`: an allocation fails instead. Well before that the budget is
 * "tight", and the scheduler makes spillable buffers spill between quanta. The gap, the headroom, is what a quantum may
 * allocate without asking. */
#ifndef DT_BASE_MEMORY_H
#define DT_BASE_MEMORY_H

#include "base/error.h"

#define DT_BLOCK_BYTES (120 * DT_KIB)
#define DT_LARGEST_BLOCK_BYTES (4 * DT_MIB)

typedef struct dt_memory dt_memory;

/* `allocator` NULL means malloc. Without `paged`, each block comes from the allocator, as sanitizers and fault
 * injection need. Returns NULL when the allocator refuses. */
dt_memory *dt_memory_new(const dt_allocator *allocator, size_t limit, bool paged);
/* The budget lives on until its last block is freed. */
void dt_memory_release(dt_memory *memory);
const dt_allocator *dt_malloc_allocator(void);

/* These return NULL at the limit or when the host refuses. Blocks are aligned to 8 bytes. */
void *dt_alloc(dt_memory *memory, size_t size);
void *dt_alloc_zeroed(dt_memory *memory, size_t size);
/* Like realloc: `block` may be NULL, and is untouched on failure. */
void *dt_resize(dt_memory *memory, void *block, size_t size);
void dt_free(void *block);               /* Accepts NULL. */
size_t dt_block_size(const void *block); /* At least what was asked for. */
size_t dt_block_cost(const void *block); /* What it adds to dt_memory_used. */

/* A block that is never freed by itself, but with all such, or with the budget. `size` bytes follow its link. */
typedef struct dt_lasting {
    struct dt_lasting *next;
} dt_lasting;

dt_lasting *dt_alloc_lasting(dt_memory *memory, size_t size);
dt_lasting *dt_memory_lasting(const dt_memory *memory); /* The newest, or NULL. */
void dt_memory_free_lasting(dt_memory *memory);

/* Words the last refusal, and returns DT_NO_MEMORY. */
dt_status dt_fail_memory(const dt_memory *memory, dt_error *error);

size_t dt_memory_limit(const dt_memory *memory);
size_t dt_memory_used(const dt_memory *memory); /* In live blocks, but for the lasting ones. */
size_t dt_memory_peak(const dt_memory *memory); /* The most that was ever held from the host. */
/* Fails, changing nothing, when more than that is in use. */
bool dt_memory_set_limit(dt_memory *memory, size_t limit);

/* Whether `more` bytes would eat into the headroom. */
bool dt_memory_is_tight(const dt_memory *memory, size_t more);
/* Whether half of it is in use, or a quarter is lost in gaps that an outsize row could not have. */
bool dt_memory_is_cramped(const dt_memory *memory);
/* Widens the headroom, for good, so that rows of this size can be in flight. */
void dt_memory_expect_rows_of(dt_memory *memory, size_t row_bytes);
/* Gives one spare page back to the host, keeping a few. False when there is no more to do. */
bool dt_memory_trim(dt_memory *memory);

/* What the system can do with a part of a page, which stays usable. Either may be NULL. */
typedef struct dt_pager {
    size_t (*decommit)(void *start, size_t size); /* Takes back what it can, and says how many bytes that was. */
    void (*commit)(void *start, size_t size);     /* Backs it at once, which costs less than a fault for each 4 KB. */
} dt_pager;

void dt_memory_set_pager(dt_memory *memory, dt_pager pager);

#endif
