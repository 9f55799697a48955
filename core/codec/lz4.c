/* lz4.c: a decoder of LZ4 blocks, in the three framings that Parquet's writers have used.
 *
 * A block is a row of sequences: a token with two sizes, literal bytes, and a copy, which the last sequence lacks.
 * Hadoop puts big-endian sizes before its blocks. The LZ4 frame has a magic, a descriptor and little-endian sizes; its
 * checksums are passed over, since a page has its own. https://github.com/lz4/lz4/tree/dev/doc */
/* Optimise: rows */
#include "codec/lz77.h"

enum { SHORTEST_COPY = 4, MORE = 15 };
enum { HAS_DICTIONARY = 1, HAS_CHECKSUM = 4, HAS_SIZE = 8, HAS_BLOCK_CHECKSUMS = 16 }; /* A frame's flags. */

#define FRAME_MAGIC UINT32_C(0x184d2204)
#define STORED_BLOCK UINT32_C(0x80000000)

typedef enum state {
    AT_START,
    IN_MAGIC, /* Or in Hadoop's plain size, which is as long. */
    IN_HADOOP_SIZE,
    AT_FRAME_FLAGS,
    IN_FRAME_SIZE,
    AT_TOKEN,
    IN_LITERAL_SIZE,
    IN_OFFSET,
    IN_COPY_SIZE
} state;

typedef struct decoder {
    dt_lz77 lz;
    state state;
    bool is_frame;
    uint8_t flags, token, field_bytes, ignored_bytes;
    uint32_t field;
    uint64_t size;      /* Of the literal or the copy, so far. */
    uint64_t block_end; /* In the input. */
    uint64_t group_end; /* In the output, of the blocks that follow one of Hadoop's plain sizes. */
} decoder;

/* Takes the sequences whose literal has no further size bytes, and whose copy has at most one. */
static void run_fast(dt_lz77 *lz, const char *limit) {
    enum { INPUT_MARGIN = 32, OUTPUT_MARGIN = 320 };
    const decoder *self = (decoder *)lz;
    size_t available = (size_t)DT_MIN((uint64_t)lz->coder.input.size, self->block_end - lz->taken);
    if (self->state != AT_TOKEN || available <= INPUT_MARGIN || limit - lz->at <= OUTPUT_MARGIN) return;
    const char *in = lz->coder.input.data, *last_in = in + available - INPUT_MARGIN, *base = lz->base;
    char *out = lz->at;
    while (in < last_in && out < limit - OUTPUT_MARGIN) {
        size_t literal = (uint8_t)*in >> 4, copy = *in & MORE;
        uint32_t after = dt_load32(in + 1 + literal);
        size_t offset = after & 0xffff, more = copy == MORE ? after >> 16 & 255 : 0;
        if (literal == MORE || more == 255 || offset - 1 >= (size_t)(out - base) + literal) break;
        memcpy(out, in + 1, 16);
        in += 3 + literal + (copy == MORE);
        out += literal;
        copy += more + SHORTEST_COPY;
        if (copy <= 32 && copy <= offset) {
            dt_lz77_move32(out, out - offset);
        } else {
            dt_lz77_repeat(out, offset, copy);
        }
        out += copy;
    }
    dt_coder_take(&lz->coder, (size_t)(in - lz->coder.input.data));
    lz->at = out;
}

/* True once the little-endian field is whole. */
static bool add_to_field(decoder *self, uint8_t byte, unsigned size) {
    self->field = (self->field_bytes ? self->field : 0) | (uint32_t)byte << 8 * self->field_bytes;
    self->field_bytes = (uint8_t)((self->field_bytes + 1U) % size);
    return !self->field_bytes;
}

static void start_block(decoder *self, uint32_t size) {
    self->block_end = self->lz.taken + 1 + size;
    self->state = AT_TOKEN;
}

static void end_block(decoder *self) {
    self->ignored_bytes = self->is_frame && self->flags & HAS_BLOCK_CHECKSUMS ? 4 : 0;
    self->state = self->is_frame                              ? IN_FRAME_SIZE
                  : dt_lz77_made(&self->lz) < self->group_end ? IN_HADOOP_SIZE
                                                              : IN_MAGIC;
}

static const char *take_framing(decoder *self, uint8_t byte) {
    if (self->state == AT_FRAME_FLAGS) {
        self->flags = byte;
        self->ignored_bytes = byte & HAS_SIZE ? 10 : 2;
        self->state = IN_FRAME_SIZE;
        return byte >> 6 != 1 || byte & HAS_DICTIONARY ? "its frame is of an unknown kind" : NULL;
    }
    if (!add_to_field(self, byte, 4)) return NULL;
    if (self->state == IN_MAGIC) {
        self->is_frame = self->field == FRAME_MAGIC;
        self->group_end = dt_lz77_made(&self->lz) + __builtin_bswap32(self->field);
        self->state = self->is_frame ? AT_FRAME_FLAGS : IN_HADOOP_SIZE;
    } else if (self->state == IN_HADOOP_SIZE) {
        start_block(self, __builtin_bswap32(self->field));
    } else if (!self->field) {
        self->ignored_bytes = self->flags & HAS_CHECKSUM ? 4 : 0;
        self->state = IN_MAGIC;
    } else {
        start_block(self, self->field & ~STORED_BLOCK);
        if (self->field & STORED_BLOCK) self->lz.literal = self->field & ~STORED_BLOCK;
    }
    return NULL;
}

static const char *take_sequence(decoder *self, uint8_t byte) {
    bool has_more = byte == 255;
    if (self->state == AT_TOKEN) {
        self->token = byte;
        self->size = byte >> 4;
        self->state = IN_LITERAL_SIZE;
        has_more = self->size == MORE;
    } else if (self->state == IN_OFFSET) {
        if (!add_to_field(self, byte, 2)) return NULL;
        self->size = SHORTEST_COPY + (self->token & MORE);
        self->state = IN_COPY_SIZE;
        has_more = (self->token & MORE) == MORE;
    } else {
        self->size += byte;
    }
    if (has_more) return NULL;
    if (self->state == IN_COPY_SIZE) {
        self->lz.copy = self->size;
        self->lz.offset = self->field;
        self->state = AT_TOKEN;
        return NULL;
    }
    self->lz.literal = self->size;
    self->state = IN_OFFSET;
    return self->size < self->block_end - self->lz.taken ? NULL : "a literal runs past its block";
}

static const char *take_byte(dt_lz77 *lz, uint8_t byte) {
    decoder *self = (decoder *)lz;
    if (self->state == AT_START) {
        /* A bare block starts with a literal, so its first byte is too large to start a size of Hadoop's. */
        bool is_bare = byte >= 16 && (uint64_t)byte << 24 > lz->coder.page_size;
        self->state = is_bare ? AT_TOKEN : IN_MAGIC;
        self->block_end = UINT64_MAX;
    }
    if (self->state >= AT_TOKEN && lz->taken == self->block_end) {
        if (self->field_bytes || (self->state != AT_TOKEN && self->state != IN_OFFSET)) return "a block is cut short";
        end_block(self);
    }
    if (!self->ignored_bytes) return self->state >= AT_TOKEN ? take_sequence(self, byte) : take_framing(self, byte);
    self->ignored_bytes--;
    return NULL;
}

static dt_coder *new_decoder(dt_memory *memory) {
    static const dt_lz77_format format = {sizeof(decoder), 112 * DT_KIB, run_fast, take_byte};
    return dt_lz77_new(memory, &format);
}

const dt_codec_class dt_lz4_codec = {"LZ4", NULL, NULL, NULL, new_decoder, NULL};
