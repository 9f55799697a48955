/* write_encodings.c: see https://parquet.apache.org/docs/file-format/data-pages/encodings/ */
/* Optimise: kernel */
#include "format/parquet/write_encodings.h"

#include "format/parquet/write_thrift.h"

/* ---- Runs ---- */

enum { GROUP = 8 };

static DT_ALWAYS_INLINE uint64_t pack_four(uint64_t values, unsigned bits) {
    const uint64_t even = UINT64_C(0x0000ffff0000ffff);
    uint64_t pairs = (values & even) | (values >> 16 & even) << bits;
    return (pairs & UINT32_MAX) | pairs >> 32 << 2 * bits;
}

static char *put_packed(char *out, const uint16_t *values, size_t groups, unsigned bits) {
    if (!groups) return out;
    out = dt_put_varint(out, groups << 1 | 1);
    for (; groups; groups--, values += GROUP, out += bits) {
        uint64_t low = pack_four(dt_load64(values), bits), high = pack_four(dt_load64(values + 4), bits);
        dt_store64(out, low | high << 2 * bits << 2 * bits);
        dt_store64(out + 8, high >> (64 - 4 * bits));
    }
    return out;
}

static DT_ALWAYS_INLINE bool is_group_of(const uint16_t *values, uint64_t value) {
    uint64_t four = value * UINT64_C(0x0001000100010001);
    return !((dt_load64(values) ^ four) | (dt_load64(values + 4) ^ four));
}

/* A run must start where a packed group ends, so only those places are tried. */
char *dt_encode_runs(char *out, uint16_t *values, size_t count, unsigned bits) {
    size_t shortest_run = DT_MAX((size_t)GROUP, 32 / bits), packed_from = 0;
    for (size_t at = 0; at + GROUP <= count;) {
        size_t end = at;
        while (end + GROUP <= count && is_group_of(values + end, values[at])) end += GROUP;
        if (end - at < shortest_run) {
            at += GROUP;
            continue;
        }
        while (end < count && values[end] == values[at]) end++;
        out = put_packed(out, values + packed_from, (at - packed_from) / GROUP, bits);
        out = dt_put_varint(out, (end - at) << 1);
        memcpy(out, &values[at], sizeof *values);
        out += (bits + 7) / 8;
        packed_from = at = end;
    }
    memset(values + count, 0, (GROUP - 1) * sizeof *values);
    return put_packed(out, values + packed_from, (count - packed_from + GROUP - 1) / GROUP, bits);
}

/* ---- Plain ---- */

char *dt_encode_plain_words(char *out, const uint64_t *words, size_t count, size_t width) {
    if (width == 8) return (char *)memmove(out, words, count * width) + count * width;
    for (size_t i = 0; width > 1 && i < count; i++, out += width) dt_store32(out, dt_load32(&words[i]));
    for (size_t first = 0; width == 1 && first < count; first += 8) {
        unsigned byte = 0;
        for (size_t i = first; i < DT_MIN(first + 8, count); i++) byte |= (unsigned)words[i] << (i - first);
        *out++ = (char)byte;
    }
    return out;
}

char *dt_encode_plain_views(char *out, const dt_text *views, size_t count, bool has_sizes) {
    for (const dt_text *view = views; view < views + count; view++) {
        size_t size = view->size;
        if (has_sizes) {
            memcpy(out, view, sizeof *view); /* A short view is its own plain form. */
            out += sizeof view->size;
        }
        if (!has_sizes || size > DT_TEXT_INLINE) dt_text_copy_bytes(out, dt_text_data(view), size);
        out += size;
    }
    return out;
}

/* ---- Deltas ---- */

enum { MINIBLOCK = 64, MINIBLOCKS = 4, BLOCK = MINIBLOCK * MINIBLOCKS };

/* For at most 56 bits. */
static char *pack_miniblock(char *out, const uint64_t *deltas, unsigned bits) {
    uint64_t held = 0;
    unsigned held_bits = 0;
    for (size_t i = 0; bits && i < MINIBLOCK; i++) {
        held |= deltas[i] << held_bits;
        held_bits += bits;
        dt_store64(out, held);
        out += held_bits / 8;
        held >>= held_bits & 56;
        held_bits %= 8;
    }
    return out;
}

/* `words` has one more than `count`. */
static char *put_block(char *out, const uint64_t *words, size_t count) {
    uint64_t deltas[BLOCK];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        deltas[i] = words[i + 1] - words[i];
        least = DT_MIN(least, (int64_t)deltas[i]);
    }
    for (size_t i = count; i < BLOCK; i++) deltas[i] = (uint64_t)least;
    char *widths = memset(dt_put_zigzag(out, least), 0, MINIBLOCKS);
    out = widths + MINIBLOCKS;
    for (size_t first = 0; first < count; first += MINIBLOCK) {
        uint64_t all = 0;
        for (size_t i = first; i < first + MINIBLOCK; i++) all |= deltas[i] -= (uint64_t)least;
        *widths++ = (char)dt_bits_for(all);
        out = pack_miniblock(out, deltas + first, dt_bits_for(all));
    }
    return out;
}

char *dt_encode_deltas(char *out, const uint64_t *words, size_t count) {
    out = dt_put_varint(dt_put_varint(dt_put_varint(out, BLOCK), MINIBLOCKS), count);
    out = dt_put_zigzag(out, (int64_t)words[0]);
    for (size_t at = 0; at + 1 < count; at += BLOCK)
        out = put_block(out, words + at, DT_MIN(count - 1 - at, (size_t)BLOCK));
    return out;
}
