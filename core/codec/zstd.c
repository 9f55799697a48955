/* zstd.c: libzstd as a codec, in a build that defines DT_WITH_ZSTD. WebAssembly has only its decoder.
 * libzstd cannot pause within a block, so each call is shown one block to decode, or a small one to encode. */
#include "codec/codec.h"

#ifdef DT_WITH_ZSTD

#define ZSTD_STATIC_LINKING_ONLY /* For the allocator and two parameters, which the shared library has too. */
#include <zstd.h>
#include <zstd_errors.h>

/* ---- Decoding ---- */

enum { MAGIC_BYTES = 4, LONGEST_HEADER = 18 };

typedef struct decoder {
    dt_coder coder;
    ZSTD_DCtx *stream;
    uint8_t header[LONGEST_HEADER]; /* A frame's is gathered first, to learn its window before libzstd allocates it. */
    size_t header_size;
    bool is_in_frame;
    bool holds_output;
    size_t next_input;    /* How much libzstd wants for its next block. */
    ZSTD_outBuffer place; /* Of a page that is decoded in place. */
} decoder;

static dt_poll fail(dt_coder *coder, size_t result) {
    coder->problem = ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? NULL : ZSTD_getErrorName(result);
    return DT_POLL_FAILED;
}

/* The header's layout is in RFC 8878, 3.1.1.1. */
static bool is_single_segment(const uint8_t *header) { return header[MAGIC_BYTES] >> 5 & 1; }

static size_t content_size_bytes(const uint8_t *header) {
    unsigned flag = header[MAGIC_BYTES] >> 6;
    return flag ? 1U << flag : is_single_segment(header);
}

/* Anything but an ordinary frame is left to libzstd, which skips or refuses it. */
static size_t whole_header_size(const decoder *self) {
    const uint8_t *header = self->header;
    if (self->header_size <= MAGIC_BYTES || dt_load32(header) != ZSTD_MAGICNUMBER) return MAGIC_BYTES + 1;
    size_t dictionary_bytes = (1U << (header[MAGIC_BYTES] & 3)) / 2;
    return MAGIC_BYTES + 1 + !is_single_segment(header) + dictionary_bytes + content_size_bytes(header);
}

static size_t window_of(const decoder *self) {
    const uint8_t *header = self->header;
    if (dt_load32(header) != ZSTD_MAGICNUMBER || self->coder.is_in_place) return 0;
    size_t size_bytes = content_size_bytes(header);
    uint64_t content = size_bytes ? 0 : UINT64_MAX;
    memcpy(&content, header + self->header_size - size_bytes, size_bytes);
    uint64_t window = (uint64_t)(8 + header[MAGIC_BYTES + 1] % 8) << (7 + header[MAGIC_BYTES + 1] / 8);
    window = is_single_segment(header) ? content : DT_MIN(window, content);
    window = DT_MIN(window, (uint64_t)INT32_MAX);
    return (size_t)(window + 2 * DT_MIN(window, (uint64_t)ZSTD_BLOCKSIZE_MAX));
}

static size_t decode_some(decoder *self, ZSTD_inBuffer *in, dt_fuel *fuel) {
    dt_coder *coder = &self->coder;
    ZSTD_outBuffer piece = {coder->output, DT_MIN(coder->room, (size_t)ZSTD_BLOCKSIZE_MAX), 0};
    if (!self->place.dst) self->place = (ZSTD_outBuffer){coder->output, coder->room, 0};
    ZSTD_outBuffer *out = coder->is_in_place ? &self->place : &piece;
    size_t before = out->pos, result = ZSTD_decompressStream(self->stream, out, in);
    dt_coder_give(coder, out->pos - before);
    /* A block that is decoded into the window costs as much when little of it is given. */
    bool is_held = !coder->is_in_place && piece.pos == piece.size;
    dt_burn(fuel, 200 + in->pos + 2 * (is_held && !self->holds_output ? ZSTD_BLOCKSIZE_MAX : out->pos - before));
    self->holds_output = is_held && result && !dt_decoder_has_given_page(coder);
    self->next_input = result;
    self->is_in_frame = result != 0;
    coder->is_complete = result == 0;
    return result;
}

/* READY unless it fails or waits for memory. */
static dt_poll start_frame(decoder *self, dt_fuel *fuel) {
    dt_coder *coder = &self->coder;
    for (; self->header_size < whole_header_size(self); dt_coder_take(coder, 1)) {
        if (!coder->input.size) return DT_POLL_READY;
        self->header[self->header_size++] = (uint8_t)*coder->input.data;
        coder->is_complete = false;
    }
    size_t window = window_of(self);
    if ((window > coder->window || coder->wants_window) && dt_decoder_asks_for(coder, window))
        return DT_POLL_WAIT_MEMORY;
    size_t result = decode_some(self, &(ZSTD_inBuffer){self->header, self->header_size, 0}, fuel);
    self->header_size = 0;
    return ZSTD_isError(result) ? fail(coder, result) : DT_POLL_READY;
}

static dt_poll decode(dt_coder *coder, dt_flush flush, dt_fuel *fuel) {
    (void)flush;
    decoder *self = (decoder *)coder;
    do {
        if (self->holds_output && !coder->room) return DT_POLL_WAIT_OUTPUT;
        if (!self->holds_output && !coder->input.size && !coder->wants_window) return DT_POLL_READY;
        if (!self->is_in_frame) {
            dt_poll poll = start_frame(self, fuel);
            if (poll != DT_POLL_READY) return poll;
            continue;
        }
        ZSTD_inBuffer in = {coder->input.data, DT_MIN(coder->input.size, self->next_input), 0};
        size_t result = decode_some(self, &in, fuel);
        dt_coder_take(coder, in.pos);
        if (ZSTD_isError(result)) return fail(coder, result);
    } while (dt_fuel_remains(fuel));
    return DT_POLL_YIELD;
}

static void reset_decoder(dt_coder *coder) {
    decoder *self = (decoder *)coder;
    *self = (decoder){.coder = *coder, .stream = self->stream};
    coder->is_complete = false;
    ZSTD_DCtx_reset(self->stream, ZSTD_reset_session_only);
    ZSTD_DCtx_setParameter(self->stream, ZSTD_d_stableOutBuffer, coder->is_in_place);
}

static void free_decoder(dt_coder *coder) {
    ZSTD_freeDCtx(((decoder *)coder)->stream);
    dt_free(coder);
}

static ZSTD_customMem allocator_of(dt_memory *memory) {
    return (ZSTD_customMem){dt_library_allocate, dt_library_release, memory};
}

static dt_coder *new_decoder(dt_memory *memory) {
    static const dt_coder_class methods = {decode, reset_decoder, free_decoder};
    decoder *self = dt_alloc(memory, sizeof *self);
    if (self) *self = (decoder){{.methods = &methods}, .stream = ZSTD_createDCtx_advanced(allocator_of(memory))};
    if (!self || !self->stream) {
        dt_free(self);
        return NULL;
    }
    ZSTD_DCtx_setParameter(self->stream, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX); /* The budget is the limit. */
    return &self->coder;
}

#define DT_ZSTD_DECODER new_decoder
#else
#define DT_ZSTD_DECODER NULL
#endif

#if defined(DT_WITH_ZSTD) && !defined(__wasm__)

/* ---- Encoding ---- */

#define BLOCK_BYTES (32 * DT_KIB)
/* The usual level, with a window and tables that come to about 1 MB. */
enum { LEVEL = 3, WINDOW_BITS = 18, HASH_BITS = 15, CHAIN_BITS = 14 };

typedef struct encoder {
    dt_coder coder;
    ZSTD_CCtx *stream;
    size_t in_block; /* The input since the last block ended. */
} encoder;

static dt_poll encode(dt_coder *coder, dt_flush flush, dt_fuel *fuel) {
    encoder *self = (encoder *)coder;
    while (coder->room) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        ZSTD_inBuffer in = {coder->input.data, DT_MIN(coder->input.size, BLOCK_BYTES - self->in_block), 0};
        ZSTD_outBuffer out = {coder->output, coder->room, 0};
        bool is_last = in.size == coder->input.size;
        bool ends_block = self->in_block + in.size == BLOCK_BYTES || flush != DT_FLUSH_NONE;
        ZSTD_EndDirective directive = is_last && flush == DT_FLUSH_END ? ZSTD_e_end
                                      : ends_block                     ? ZSTD_e_flush
                                                                       : ZSTD_e_continue;
        size_t result = ZSTD_compressStream2(self->stream, &out, &in, directive);
        if (ZSTD_isError(result)) return fail(coder, result);
        dt_coder_take(coder, in.pos);
        dt_coder_give(coder, out.pos);
        self->in_block += in.pos;
        dt_burn(fuel, 1000 + (ends_block ? 8 * self->in_block : in.pos));
        if (in.pos < in.size || (ends_block && result)) continue;
        if (ends_block) self->in_block = 0;
        if (is_last) return DT_POLL_READY;
    }
    return DT_POLL_WAIT_OUTPUT;
}

static void reset_encoder(dt_coder *coder) {
    encoder *self = (encoder *)coder;
    self->in_block = 0;
    ZSTD_CCtx_reset(self->stream, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(self->stream, ZSTD_c_checksumFlag, !coder->is_page);
    if (coder->is_page) ZSTD_CCtx_setPledgedSrcSize(self->stream, coder->page_size);
}

static void free_encoder(dt_coder *coder) {
    ZSTD_freeCCtx(((encoder *)coder)->stream);
    dt_free(coder);
}

static dt_coder *new_encoder(dt_memory *memory) {
    static const dt_coder_class methods = {encode, reset_encoder, free_encoder};
    encoder *self = dt_alloc(memory, sizeof *self);
    if (self) *self = (encoder){{.methods = &methods}, .stream = ZSTD_createCCtx_advanced(allocator_of(memory))};
    if (!self || !self->stream) {
        dt_free(self);
        return NULL;
    }
    ZSTD_CCtx_setParameter(self->stream, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(self->stream, ZSTD_c_windowLog, WINDOW_BITS);
    ZSTD_CCtx_setParameter(self->stream, ZSTD_c_hashLog, HASH_BITS);
    ZSTD_CCtx_setParameter(self->stream, ZSTD_c_chainLog, CHAIN_BITS);
    reset_encoder(&self->coder);
    return &self->coder;
}

#define DT_ZSTD_ENCODER new_encoder
#else
#define DT_ZSTD_ENCODER NULL
#endif

const dt_codec_class dt_zstd_codec = {"zstd",          ".zst",          "\x28\xb5\x2f\xfd",
                                      DT_ZSTD_ENCODER, DT_ZSTD_DECODER, "libzstd-dev"};
