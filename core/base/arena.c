/* arena.c: bump allocation from a chain of blocks. */
/* Optimise: rows */
#include "base/arena.h"

struct dt_arena_chunk {
    _Alignas(8) struct dt_arena_chunk *next;
};

enum { ARENA_CHUNK_BYTES = 8192, FIRST_ARRAY_CAPACITY = 4 };

void *dt_arena_alloc_raw(dt_arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size) return NULL;
    size_t bytes = dt_round_up(DT_MAX(count * size, (size_t)1), 8);
    if (bytes > arena->room) {
        bool alone = bytes > ARENA_CHUNK_BYTES / 4;
        struct dt_arena_chunk *chunk = dt_alloc(arena->memory, sizeof *chunk + (alone ? bytes : ARENA_CHUNK_BYTES));
        if (!chunk) return NULL;
        chunk->next = arena->chunks;
        arena->chunks = chunk;
        arena->bytes += alone ? bytes : ARENA_CHUNK_BYTES;
        if (alone) return chunk + 1;
        arena->next = (char *)(chunk + 1);
        arena->room = ARENA_CHUNK_BYTES;
    }
    void *object = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return object;
}

void *dt_arena_alloc(dt_arena *arena, size_t count, size_t size) {
    void *object = dt_arena_alloc_raw(arena, count, size);
    return object ? memset(object, 0, count * size) : NULL;
}

/* The capacity is never stored: it is the next power of two. */
void *dt_arena_extend(dt_arena *arena, void *items, size_t count, size_t size) {
    bool is_full = count == 0 || (count >= FIRST_ARRAY_CAPACITY && (count & (count - 1)) == 0);
    if (!is_full) return items;
    void *larger = dt_arena_alloc(arena, count ? 2 * count : FIRST_ARRAY_CAPACITY, size);
    return larger && count ? memcpy(larger, items, count * size) : larger;
}

dt_slice dt_arena_copy(dt_arena *arena, dt_slice text) {
    char *copy = dt_arena_alloc(arena, text.size + 1, 1);
    if (copy && text.size) memcpy(copy, text.data, text.size);
    return (dt_slice){copy, text.size};
}

void dt_arena_rewind(dt_arena *arena, const dt_arena *mark) {
    while (arena->chunks != mark->chunks) {
        struct dt_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        dt_free(chunk);
    }
    *arena = *mark;
}

size_t dt_arena_cost(const dt_arena *arena) {
    size_t cost = 0;
    for (const struct dt_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next) cost += dt_block_cost(chunk);
    return cost;
}

void dt_arena_clear(dt_arena *arena) { dt_arena_rewind(arena, &(dt_arena){.memory = arena->memory}); }
