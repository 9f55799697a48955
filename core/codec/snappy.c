/* snappy.c: Snappy's raw format: the plain size as a varint, and then elements that each start with a tag byte.
 * https://github.com/google/snappy/blob/main/format_description.txt */
/* Optimise: kernel */
#include "codec/lz77.h"

enum { LITERAL, SHORT_COPY, COPY, FAR_COPY }; /* The low two bits of a tag. */
enum { LONGEST_TAGGED_LITERAL = 60, LONGEST_COPY = 64 };

/* Google's encoder and ours copy only within a fragment, so a ring of that size never has to look across its end. */
#define FRAGMENT_BYTES (64 * DT_KIB)

/* ---- Decoding ---- */

typedef struct decoder {
    dt_lz77 lz;
    enum { IN_SIZE, AT_TAG, IN_OPERAND } state;
    uint8_t tag, operand_bytes, shift;
    uint64_t operand;
} decoder;

/* For each tag: its size, less the part of the offset that it holds. A literal counts as a copy from 256 bytes back,
 * and the elements that the fast loop leaves alone have a size above any offset. */
#define SIZE_LESS_OFFSET(tag)                                                                                          \
    ((tag) % 4 == LITERAL      ? ((tag) / 4 < LONGEST_TAGGED_LITERAL ? (tag) / 4 + 1 - 256 : 255)                      \
     : (tag) % 4 == SHORT_COPY ? (tag) / 4 % 8 + 4 - (tag) / 32 * 256                                                  \
     : (tag) % 4 == COPY       ? (tag) / 4 + 1                                                                         \
                               : 255)
#define TAGS_4(n) SIZE_LESS_OFFSET(n), SIZE_LESS_OFFSET((n) + 1), SIZE_LESS_OFFSET((n) + 2), SIZE_LESS_OFFSET((n) + 3)
#define TAGS_16(n) TAGS_4(n), TAGS_4((n) + 4), TAGS_4((n) + 8), TAGS_4((n) + 12)
#define TAGS_64(n) TAGS_16(n), TAGS_16((n) + 16), TAGS_16((n) + 32), TAGS_16((n) + 48)
static const int16_t size_less_offset[256] = {TAGS_64(0), TAGS_64(64), TAGS_64(128), TAGS_64(192)};

/* Whether an element is a literal or a copy cannot be predicted, so the loop does not branch on that. */
static void run_fast(dt_lz77 *lz, const char *limit) {
    enum { MARGIN = LONGEST_COPY + 16 };
    dt_slice *input = &lz->coder.input;
    if (((decoder *)lz)->state != AT_TAG || input->size <= MARGIN || limit - lz->at <= MARGIN) return;
    const char *in = input->data, *last_in = in + input->size - MARGIN, *base = lz->base;
    size_t made = (size_t)(lz->at - base), last_made = (size_t)(limit - base) - MARGIN;
    char *out = lz->base;
    while (in < last_in && made < last_made) {
        size_t tag = (uint8_t)*in, kind = tag & 3, is_copy = -(size_t)(kind != LITERAL);
        ptrdiff_t entry = size_less_offset[tag];
        size_t size = (size_t)entry & 255;
        ptrdiff_t overlap = entry - (ptrdiff_t)(dt_load32(in + 1) & (uint16_t)(UINT64_C(0xffff00ff0000) >> kind * 16));
        size_t offset = (size - (size_t)overlap) & is_copy;
        if (DT_UNLIKELY(offset > made)) break;
        if (DT_UNLIKELY(overlap > 0)) {
            if (size > LONGEST_COPY || !offset) break;
            dt_lz77_repeat(out + made, offset, size);
        } else {
            uintptr_t literal = (uintptr_t)(in + 1);
            const char *from = (const char *)(literal + (((uintptr_t)(base + made - offset) - literal) & is_copy));
            dt_lz77_move32(out + made, from);
            if (DT_UNLIKELY(size > 32)) dt_lz77_move32(out + made + 32, from + 32);
        }
        made += size;
        in += kind ? kind + 1 : tag / 4 + 2;
    }
    dt_coder_take(&lz->coder, (size_t)(in - input->data));
    lz->at = out + made;
}

static const char *take_byte(dt_lz77 *lz, uint8_t byte) {
    decoder *self = (decoder *)lz;
    switch (self->state) {
    case IN_SIZE:
        self->operand |= (uint64_t)(byte & 127) << self->shift;
        self->shift += 7;
        if (byte > 127 && self->shift < 35) return NULL;
        self->state = AT_TAG;
        return byte > 127 || self->operand != lz->coder.page_size ? "its size is not the page's" : NULL;
    case AT_TAG:
        self->state = IN_OPERAND;
        self->tag = byte;
        self->operand_bytes = byte % 4 == FAR_COPY ? 4 : byte % 4;
        self->operand = self->shift = 0;
        if (byte % 4 != LITERAL) return NULL;
        if (byte / 4 >= LONGEST_TAGGED_LITERAL) {
            self->operand_bytes = (uint8_t)(byte / 4 - LONGEST_TAGGED_LITERAL + 1);
            return NULL;
        }
        self->operand = byte / 4;
        break;
    case IN_OPERAND:
        self->operand |= (uint64_t)byte << self->shift;
        self->shift += 8;
        if (--self->operand_bytes) return NULL;
    }
    self->state = AT_TAG;
    unsigned tag = self->tag;
    if (tag % 4 == LITERAL) {
        lz->literal = self->operand + 1;
    } else {
        lz->copy = tag % 4 == SHORT_COPY ? tag / 4 % 8 + 4 : tag / 4 + 1;
        lz->offset = self->operand + (tag % 4 == SHORT_COPY ? tag / 32 * 256 : 0);
    }
    return NULL;
}

static dt_coder *new_decoder(dt_memory *memory) {
    static const dt_lz77_format format = {sizeof(decoder), FRAGMENT_BYTES, run_fast, take_byte};
    return dt_lz77_new(memory, &format);
}

/* ---- Encoding ---- */

enum { TABLE_BITS = 14, TAIL_BYTES = 16 };

typedef struct encoder {
    dt_coder coder;
    bool has_begun;
    uint16_t table[1 << TABLE_BITS]; /* Where four bytes of each hash were last seen. */
} encoder;

/* With `may_overrun`, 16 bytes can be read at `from`. */
static DT_ALWAYS_INLINE char *put_literal(char *out, const char *from, size_t size, bool may_overrun) {
    if (size <= LONGEST_TAGGED_LITERAL) {
        *out++ = (char)((size - 1) << 2);
    } else {
        size_t operand_bytes = size <= 256 ? 1 : 2;
        dt_store32(out, (uint32_t)((LONGEST_TAGGED_LITERAL - 1 + operand_bytes) << 2 | (size - 1) << 8));
        out += 1 + operand_bytes;
    }
    if (may_overrun && size <= 16) {
        memcpy(out, from, 16);
    } else {
        memcpy(out, from, size);
    }
    return out + size;
}

static DT_ALWAYS_INLINE char *put_copy(char *out, uint32_t offset, size_t size) {
    while (DT_UNLIKELY(size > LONGEST_COPY)) {
        uint32_t part = size < LONGEST_COPY + 4 ? LONGEST_COPY - 4 : LONGEST_COPY; /* A copy has at least four. */
        dt_store32(out, COPY | (part - 1) << 2 | offset << 8);
        out += 3;
        size -= part;
    }
    uint32_t is_short = (size < 12) & (offset < 2048);
    uint32_t tag = COPY | (uint32_t)(size - 1) << 2,
             short_tag = SHORT_COPY | (uint32_t)(size - 4) << 2 | offset >> 8 << 5;
    dt_store32(out, (tag ^ ((tag ^ short_tag) & (0 - is_short))) | offset << 8);
    return out + 3 - is_short;
}

/* The first four bytes are equal, and a tail follows. */
static DT_ALWAYS_INLINE size_t match_size(const char *earlier, const char *at, const char *end) {
    uint64_t first = dt_load64(earlier + 4) ^ dt_load64(at + 4);
    if (DT_LIKELY(first)) return 4 + dt_lowest_bit(first) / 8;
    size_t size = 12;
    for (; at + size + 8 <= end; size += 8) {
        uint64_t difference = dt_load64(earlier + size) ^ dt_load64(at + size);
        if (difference) return size + dt_lowest_bit(difference) / 8;
    }
    while (at + size < end && earlier[size] == at[size]) size++;
    return size;
}

static DT_ALWAYS_INLINE uint32_t hash_of(uint32_t bytes, uint32_t mask) {
    return (bytes * UINT32_C(0x1e35a7bd)) >> (32 - TABLE_BITS) & mask;
}

/* The search takes longer strides the longer it finds nothing, so data that does not compress costs little. */
static char *encode_fragment(const char *in, size_t size, char *out, uint16_t *table) {
    size_t written = 0, at = 1, last = size > TAIL_BYTES ? size - TAIL_BYTES : 0;
    uint32_t mask = (uint32_t)dt_clamp((size_t)2 << dt_highest_bit(size), 256, 1 << TABLE_BITS) - 1;
    memset(table, 0, (mask + 1) * sizeof *table);
    for (size_t stride = 32; at < last;) {
        uint32_t bytes = dt_load32(in + at);
        uint16_t *entry = &table[hash_of(bytes, mask)];
        size_t earlier = *entry;
        *entry = (uint16_t)at;
        if (dt_load32(in + earlier) != bytes) {
            at += stride / 32;
            stride += stride / 32;
            continue;
        }
        out = put_literal(out, in + written, at - written, true);
        do {
            size_t matched = match_size(in + earlier, in + at, in + size);
            out = put_copy(out, (uint32_t)(at - earlier), matched);
            written = at += matched;
            if (at >= last) break;
            uint64_t around = dt_load64(in + at - 1);
            table[hash_of((uint32_t)around, mask)] = (uint16_t)(at - 1);
            bytes = (uint32_t)(around >> 8);
            entry = &table[hash_of(bytes, mask)];
            earlier = *entry;
            *entry = (uint16_t)at;
        } while (dt_load32(in + earlier) == bytes);
        stride = 32;
        at++;
    }
    return written < size ? put_literal(out, in + written, size - written, false) : out;
}

static dt_poll encode(dt_coder *coder, dt_flush flush, dt_fuel *fuel) {
    (void)flush;
    encoder *self = (encoder *)coder;
    while (coder->input.size || !self->has_begun) {
        size_t size = DT_MIN(coder->input.size, FRAGMENT_BYTES);
        if (coder->room < DT_SNAPPY_ROOM(size)) return DT_POLL_WAIT_OUTPUT;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        char *out = coder->output;
        for (uint64_t rest = coder->page_size; !self->has_begun; rest >>= 7) {
            self->has_begun = rest < 128;
            *out++ = (char)(rest < 128 ? rest : rest | 128);
        }
        if (size) out = encode_fragment(coder->input.data, size, out, self->table);
        dt_coder_take(coder, size);
        dt_coder_give(coder, (size_t)(out - coder->output));
        dt_burn(fuel, 200 + 3 * size);
    }
    return DT_POLL_READY;
}

static void reset_encoder(dt_coder *coder) { ((encoder *)coder)->has_begun = false; }
static void free_encoder(dt_coder *coder) { dt_free(coder); }

static dt_coder *new_encoder(dt_memory *memory) {
    static const dt_coder_class methods = {encode, reset_encoder, free_encoder};
    encoder *self = dt_alloc_zeroed(memory, sizeof *self);
    if (self) self->coder.methods = &methods;
    return (dt_coder *)self;
}

const dt_codec_class dt_snappy_codec = {"snappy", NULL, NULL, new_encoder, new_decoder, NULL};
