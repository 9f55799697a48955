/* lz77.h: the decoder that Snappy and LZ4 share. A page of either is a row of elements: literal bytes, and copies of
 * earlier output.
 *
 * A format supplies two readers of elements: a fast loop that stays clear of the ends of its buffers, and one that
 * takes a byte at a time and leaves a literal or a copy pending. The output is made in place, or else in a ring. */
#ifndef DT_CODEC_LZ77_H
#define DT_CODEC_LZ77_H

#include "codec/codec.h"

/* A fast loop may write this far past the output that it makes. */
#define DT_LZ77_SLOP 64

typedef struct dt_lz77 dt_lz77;

typedef struct dt_lz77_format {
    size_t size;       /* Of its struct, which starts with a dt_lz77. The rest is zeroed for each page. */
    size_t first_ring; /* Copies may reach back this far, less the slop, before the ring must grow. */
    /* Moves the input and `at` on by whole elements, if it is between two, and writes nothing at or past `limit`. */
    void (*run_fast)(dt_lz77 *lz, const char *limit);
    /* Answers what is wrong, or NULL. */
    const char *(*take_byte)(dt_lz77 *lz, uint8_t byte);
} dt_lz77_format;

struct dt_lz77 {
    dt_coder coder;
    const dt_lz77_format *format;
    dt_memory *memory;
    char *ring;
    size_t ring_size; /* That which this page needs. */
    uint64_t skipped; /* After the ring has grown: how much output is made again, and not given. */
    /* The rest starts as zeros. */
    char *base, *at, *given, *end;  /* In the ring, or the owner's buffer. */
    uint64_t made_before;           /* The output of earlier turns of the ring. */
    uint64_t taken;                 /* Of the input, before the byte that take_byte has. */
    uint64_t literal, copy, offset; /* What is pending. */
};

/* NULL when there is no memory. */
dt_coder *dt_lz77_new(dt_memory *memory, const dt_lz77_format *format);

static inline uint64_t dt_lz77_made(const dt_lz77 *lz) { return lz->made_before + (uint64_t)(lz->at - lz->base); }

/* Loads all before it stores any. */
static DT_ALWAYS_INLINE void dt_lz77_move32(char *to, const char *from) {
    char low[16], high[16];
    memcpy(low, from, 16);
    memcpy(high, from + 16, 16);
    memcpy(to, low, 16);
    memcpy(to + 16, high, 16);
}

/* A copy that may overlap its own output, and so repeats a pattern. It writes up to 16 bytes too many. */
static DT_ALWAYS_INLINE void dt_lz77_repeat(char *to, size_t offset, size_t size) {
    const char *from = to - offset, *end = to + size;
    for (; to - from < 8; to += to - from) dt_store64(to, dt_load64(from));
    for (; to < end; to += 8, from += 8) dt_store64(to, dt_load64(from));
}

#endif
