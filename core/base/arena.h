/* arena.h: many small objects that die together, such as a plan. Start with {.memory = memory}. */
#ifndef DT_BASE_ARENA_H
#define DT_BASE_ARENA_H

#include "base/memory.h"

typedef struct dt_arena {
    dt_memory *memory;
    struct dt_arena_chunk *chunks;
    char *next;
    size_t room;
    size_t bytes; /* Of its chunks. */
} dt_arena;

/* Zeroed room for `count` objects, which may be none. NULL when there is no memory. */
void *dt_arena_alloc(dt_arena *arena, size_t count, size_t size);
void *dt_arena_alloc_raw(dt_arena *arena, size_t count, size_t size); /* The same, not zeroed. */
/* Returns an array with room for one more after its `count` items: `items` itself or a copy. The array must have
 * been made by this function alone, from NULL. */
void *dt_arena_extend(dt_arena *arena, void *items, size_t count, size_t size);
/* A zero-terminated copy, whose data is NULL when there is no memory. */
dt_slice dt_arena_copy(dt_arena *arena, dt_slice text);
/* Frees what was allocated since `mark` was copied from the arena. */
void dt_arena_rewind(dt_arena *arena, const dt_arena *mark);
size_t dt_arena_cost(const dt_arena *arena); /* What it adds to dt_memory_used. */
void dt_arena_clear(dt_arena *arena);

#endif
