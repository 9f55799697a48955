/* text.h: a text value as a 16-byte view, and the heap that holds the long ones.
 * A short text lies inside its view, padded with zeros, so two short texts are equal when their two words are. */
#ifndef DT_COLUMN_TEXT_H
#define DT_COLUMN_TEXT_H

#include "base/memory.h"

#define DT_TEXT_INLINE 12

typedef union dt_text {
    uint64_t words[2];
    struct {
        uint32_t size;
        char bytes[DT_TEXT_INLINE]; /* All of a short text; the first four bytes of a long one. */
    };
    struct {
        uint64_t size_and_prefix;
        const char *data; /* All of a long text. */
    };
} dt_text;

static inline bool dt_text_is_inline(const dt_text *text) { return text->size <= DT_TEXT_INLINE; }
/* Points into the view itself when the text is short. */
static inline const char *dt_text_data(const dt_text *text) {
    return dt_text_is_inline(text) ? text->bytes : text->data;
}
static inline dt_slice dt_text_slice(const dt_text *text) { return (dt_slice){dt_text_data(text), text->size}; }

/* A view that borrows `data` when it is long. */
static inline dt_text dt_text_view(const char *data, size_t size) {
    dt_text text = {.words = {size, 0}};
    if (size > DT_TEXT_INLINE) {
        memcpy(text.bytes, data, 4);
        text.data = data;
    } else if (size) {
        memcpy(text.bytes, data, size);
    }
    return text;
}

static inline bool dt_text_equals(const dt_text *a, const dt_text *b) {
    if (a->words[0] != b->words[0]) return false;
    return a->words[1] == b->words[1] || (!dt_text_is_inline(a) && memcmp(a->data, b->data, a->size) == 0);
}

/* By unsigned bytes: negative, zero or positive. */
static inline int dt_text_compare(const dt_text *a, const dt_text *b) {
    uint32_t a_prefix = __builtin_bswap32(dt_load32(a->bytes));
    uint32_t b_prefix = __builtin_bswap32(dt_load32(b->bytes));
    if (a_prefix != b_prefix) return a_prefix < b_prefix ? -1 : 1;
    int order = memcmp(dt_text_data(a), dt_text_data(b), DT_MIN(a->size, b->size));
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* Any text, short or long, is followed by this many bytes that may be read, so a copy can go a word at a time.
 * Vectors and heaps see to it. A heap's newest text may also be overrun by this much when it is written. */
#define DT_TEXT_SLACK 32

/* Append-only bytes that never move, shared by the vectors whose views point into them. */
typedef struct dt_heap {
    dt_memory *memory;
    struct dt_heap_chunk *chunks;
    char *next;
    size_t room;
    size_t bytes; /* All that it has allocated. */
    uint32_t references;
} dt_heap;

dt_heap *dt_heap_new(dt_memory *memory);
dt_heap *dt_heap_retain(dt_heap *heap); /* Both accept NULL. */
void dt_heap_release(dt_heap *heap);
/* Starts a new chunk with room for at least `size` bytes. */
bool dt_heap_grow(dt_heap *heap, size_t size);

/* Room for `size` bytes, more than none, or NULL. */
static inline char *dt_heap_alloc(dt_heap *heap, size_t size) {
    if (DT_UNLIKELY(size > heap->room) && !dt_heap_grow(heap, size)) return NULL;
    char *bytes = heap->next;
    heap->next += size;
    heap->room -= size;
    return bytes;
}

/* Copies a text that has its slack into room that has its own. */
static inline void dt_text_copy_bytes(char *to, const char *from, size_t size) {
    if (size <= DT_TEXT_SLACK) {
        memmove(to, from, DT_TEXT_SLACK);
    } else {
        memcpy(to, from, size);
    }
}

/* Makes a view from a vector point at its own copy in `heap`. */
static inline bool dt_heap_adopt(dt_heap *heap, dt_text *text) {
    if (dt_text_is_inline(text)) return true;
    char *copy = dt_heap_alloc(heap, text->size);
    if (!copy) return false;
    dt_text_copy_bytes(copy, text->data, text->size);
    text->data = copy;
    return true;
}

#endif
