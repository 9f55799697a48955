/* write_encodings.h: the encodings of one page's levels and values. Each writes at `out` and returns the end, beyond
 * which it may write DT_ENCODING_SLOP bytes. */
#ifndef DT_FORMAT_PARQUET_WRITE_ENCODINGS_H
#define DT_FORMAT_PARQUET_WRITE_ENCODINGS_H

#include "column/text.h"

enum { DT_ENCODING_SLOP = 32 };

static inline unsigned dt_bits_for(uint64_t most) { return most ? dt_highest_bit(most) + 1 : 0; }

/* The hybrid of run lengths and bit-packing. The values have room for seven more, which it zeroes. */
static inline size_t dt_most_run_bytes(size_t count, unsigned bits) { return (count / 8 + 1) * (bits + 3) + 8; }
char *dt_encode_runs(char *out, uint16_t *values, size_t count, unsigned bits);

/* PLAIN: the low `width` bytes of each word, or its lowest bit for a width of 1. `out` may be the words. */
char *dt_encode_plain_words(char *out, const uint64_t *words, size_t count, size_t width);
/* PLAIN: each view's bytes, after their size unless that is fixed. */
char *dt_encode_plain_views(char *out, const dt_text *views, size_t count, bool has_sizes);

/* DELTA_BINARY_PACKED, of at least one word. The greatest is less than 2^54 above the least, so no delta overflows. */
static inline size_t dt_most_delta_bytes(size_t count, unsigned bits) {
    return (count + 64) * bits / 8 + count / 16 + 50;
}
char *dt_encode_deltas(char *out, const uint64_t *words, size_t count);

#endif
