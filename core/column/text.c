/* text.c: the heap of long text, as a chain of chunks that grow with it. */
/* Optimise: rows */
#include "column/text.h"

struct dt_heap_chunk {
    struct dt_heap_chunk *next;
};

#define SMALLEST_HEAP_CHUNK ((size_t)512)
#define LARGEST_HEAP_CHUNK (32 * DT_KIB)

dt_heap *dt_heap_new(dt_memory *memory) {
    dt_heap *heap = dt_alloc(memory, sizeof *heap);
    if (heap) *heap = (dt_heap){.memory = memory, .bytes = sizeof *heap, .references = 1};
    return heap;
}

dt_heap *dt_heap_retain(dt_heap *heap) {
    if (heap) heap->references++;
    return heap;
}

void dt_heap_release(dt_heap *heap) {
    if (!heap || --heap->references) return;
    while (heap->chunks) {
        struct dt_heap_chunk *chunk = heap->chunks;
        heap->chunks = chunk->next;
        dt_free(chunk);
    }
    dt_free(heap);
}

bool dt_heap_grow(dt_heap *heap, size_t size) {
    size_t room = DT_MAX(size, dt_clamp(heap->bytes / 2, SMALLEST_HEAP_CHUNK, LARGEST_HEAP_CHUNK));
    size_t bytes = sizeof(struct dt_heap_chunk) + room + DT_TEXT_SLACK;
    struct dt_heap_chunk *chunk = room < SIZE_MAX / 2 ? dt_alloc(heap->memory, bytes) : NULL;
    if (!chunk) return false;
    chunk->next = heap->chunks;
    heap->chunks = chunk;
    heap->next = (char *)(chunk + 1);
    heap->room = room;
    heap->bytes += bytes;
    return true;
}
