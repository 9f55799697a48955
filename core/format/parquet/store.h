/* store.h: bytes that can be read at any offset, and the cursors that read them.
 *
 * A store is the file itself, or one page after decompression. The pages that a job's scans hold in memory have a part
 * of the budget between them. A page for which that has no room goes to the spill file, and is then read through small
 * windows. So no page is too large, and no file has too many columns. */
#ifndef DT_FORMAT_PARQUET_STORE_H
#define DT_FORMAT_PARQUET_STORE_H

#include "format/byte_stream.h"
#include "storage/spill_file.h"

/* Fails with DT_CORRUPT. The caller that knows the place prepends it. */
DT_COLD dt_poll dt_parquet_damaged(dt_context *context, const char *problem);

/* Counts `bytes` as held by a scan, if all scans then hold at most `most`. */
bool dt_parquet_claim(dt_context *context, size_t *claimed, size_t bytes, size_t most);
void dt_parquet_unclaim(dt_context *context, size_t *claimed);

/* Start with {.context = context}, which is empty and in the spill file. It must not move while it has bytes. */
typedef struct dt_store {
    dt_context *context;
    enum { DT_IN_SPILL, DT_IN_BLOCK, DT_IN_PARTS, DT_IN_FILE } place;
    uint64_t size;
    size_t claimed;
    union {
        dt_chain chain;
        char *block;
        char **parts;
        dt_byte_stream *stream; /* Borrowed, and able to seek. */
    };
} dt_store;

/* Empties the store, and chooses the place for `size` bytes. Up to `small` bytes are always in a block. */
dt_poll dt_store_begin(dt_store *store, size_t size, size_t small);
/* Goes on from `*moved`, counting there, until all `size` bytes are in (READY) or it has to pause. */
dt_poll dt_store_append(dt_store *store, const char *bytes, size_t size, size_t *moved, dt_fuel *fuel);
/* Tells storage which bytes of a file will be read soon. */
void dt_store_prefetch(const dt_store *store, uint64_t offset, uint64_t size);
void dt_store_clear(dt_store *store);

/* This many bytes after a cursor's `end` may be read, and mean nothing. */
enum { DT_CURSOR_SLACK = 32 };

/* Reads a range of a store. Start with {0}. */
typedef struct dt_cursor {
    const char *at, *end; /* The bytes at hand. */
    uint64_t end_offset, stop;
    const dt_store *store;
    char *buffer;  /* NULL for a block, which is read where it lies. */
    size_t window; /* How much it reads at once, unless more is needed. */
} dt_cursor;

/* For a store that has new bytes. The range is empty until a seek. */
void dt_cursor_open(dt_cursor *cursor, const dt_store *store, size_t window);
/* The range must lie within the store. Bytes at hand are kept, so a seek may be repeated after a pause. */
void dt_cursor_seek(dt_cursor *cursor, uint64_t offset, uint64_t stop);
dt_poll dt_cursor_refill(dt_cursor *cursor, uint64_t size, dt_fuel *fuel);
/* Frees a buffer that grew for an outsize value, once that is used up: the row must fit several times over elsewhere.
 */
void dt_cursor_trim(dt_cursor *cursor);
void dt_cursor_close(dt_cursor *cursor);

static inline size_t dt_cursor_held(const dt_cursor *cursor) { return (size_t)(cursor->end - cursor->at); }
static inline uint64_t dt_cursor_offset(const dt_cursor *cursor) { return cursor->end_offset - dt_cursor_held(cursor); }
static inline uint64_t dt_cursor_left(const dt_cursor *cursor) { return cursor->stop - dt_cursor_offset(cursor); }

/* READY once `size` bytes are at hand. The file is damaged if the range has fewer. */
static inline dt_poll dt_cursor_need(dt_cursor *cursor, uint64_t size, dt_fuel *fuel) {
    return DT_LIKELY(dt_cursor_held(cursor) >= size) ? DT_POLL_READY : dt_cursor_refill(cursor, size, fuel);
}

/* For an item of at most `size` bytes, at least one. Its reader may run into the slack, and calls dt_cursor_advance. */
static inline dt_poll dt_cursor_peek(dt_cursor *cursor, size_t size, dt_fuel *fuel) {
    if (DT_LIKELY(dt_cursor_held(cursor) >= size)) return DT_POLL_READY;
    uint64_t left = dt_cursor_left(cursor);
    return dt_cursor_need(cursor, left ? DT_MIN(left, (uint64_t)size) : 1, fuel);
}

static inline dt_poll dt_cursor_advance(dt_cursor *cursor, const char *to) {
    if (DT_UNLIKELY(to > cursor->end)) return dt_cursor_refill(cursor, UINT64_MAX, NULL);
    cursor->at = to;
    return DT_POLL_READY;
}

/* Passes over bytes that need not be at hand. */
dt_poll dt_cursor_skip(dt_cursor *cursor, uint64_t size);

enum { DT_VARINT_BYTES = 10 };

/* LEB128, of which it takes at most DT_VARINT_BYTES. */
static inline uint64_t dt_take_varint(const char **at) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = (uint8_t) * (*at)++;
        value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128) break;
    }
    return value;
}

static inline int64_t dt_take_zigzag(const char **at) {
    uint64_t bits = dt_take_varint(at);
    return (int64_t)(bits >> 1 ^ (0 - (bits & 1)));
}

#endif
