/* brotli.c: Brotli's own decoder as a codec of pages, in a build that defines DT_WITH_BROTLI.
 * It decodes into its window until the input runs out, so each call is shown only a slice of that. */
#include "codec/codec.h"

#ifdef DT_WITH_BROTLI

#include <brotli/decode.h>

#define INPUT_SLICE_BYTES DT_KIB
#define OUTPUT_SLICE_BYTES (32 * DT_KIB)

typedef struct decoder {
    dt_coder coder;
    dt_memory *memory;
    BrotliDecoderState *stream; /* Made for each page, since it cannot be reset. */
    bool is_stalled;            /* It stopped for its output to be taken, and may have more to make. */
} decoder;

/* The first byte gives the window (RFC 7932, 9.1). The decoder takes only the power of two that holds the page. */
static size_t window_of(const dt_coder *coder) {
    unsigned first = (uint8_t)*coder->input.data;
    unsigned bits = first & 1 ? 17 + (first >> 1 & 7) : 16;
    return (size_t)1 << DT_MIN(bits, dt_highest_bit(DT_MAX(coder->page_size, 2U) - 1) + 1);
}

static dt_poll decode_slice(decoder *self, dt_fuel *fuel) {
    dt_coder *coder = &self->coder;
    coder->problem = NULL;
    if (!self->stream) {
        if (dt_decoder_asks_for(coder, window_of(coder))) return DT_POLL_WAIT_MEMORY;
        self->stream = BrotliDecoderCreateInstance(dt_library_allocate, dt_library_release, self->memory);
        if (!self->stream) return DT_POLL_FAILED;
    }
    size_t size = DT_MIN(coder->input.size, INPUT_SLICE_BYTES), left = size;
    const uint8_t *in = (const uint8_t *)coder->input.data;
    BrotliDecoderResult result = BrotliDecoderDecompressStream(self->stream, &left, &in, &(size_t){0}, NULL, NULL);
    dt_coder_take(coder, size - left);
    dt_burn(fuel, 500 + 20 * (size - left));
    self->is_stalled = result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    coder->is_complete = result == BROTLI_DECODER_RESULT_SUCCESS;
    if (result != BROTLI_DECODER_RESULT_ERROR && !(coder->is_complete && coder->input.size)) return DT_POLL_READY;
    BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(self->stream);
    if (code > BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES || code < BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES)
        coder->problem = coder->is_complete ? "bytes follow its end" : "not Brotli";
    return DT_POLL_FAILED;
}

static dt_poll decode(dt_coder *coder, dt_flush flush, dt_fuel *fuel) {
    (void)flush;
    decoder *self = (decoder *)coder;
    do {
        if (self->stream && BrotliDecoderHasMoreOutput(self->stream)) {
            size_t size = DT_MIN(coder->room, OUTPUT_SLICE_BYTES);
            if (!size) return DT_POLL_WAIT_OUTPUT;
            const uint8_t *bytes = BrotliDecoderTakeOutput(self->stream, &size);
            if (size) memcpy(coder->output, bytes, size);
            dt_coder_give(coder, size);
            dt_burn(fuel, 100 + 2 * size);
        } else {
            if (!coder->input.size && !self->is_stalled) return DT_POLL_READY;
            dt_poll poll = decode_slice(self, fuel);
            if (poll != DT_POLL_READY) return poll;
        }
    } while (dt_fuel_remains(fuel));
    return DT_POLL_YIELD;
}

static void reset(dt_coder *coder) {
    decoder *self = (decoder *)coder;
    if (self->stream) BrotliDecoderDestroyInstance(self->stream);
    self->stream = NULL;
    self->is_stalled = coder->is_complete = false;
}

static void free_decoder(dt_coder *coder) {
    reset(coder);
    dt_free(coder);
}

static dt_coder *new_decoder(dt_memory *memory) {
    static const dt_coder_class methods = {decode, reset, free_decoder};
    decoder *self = dt_alloc(memory, sizeof *self);
    if (self) *self = (decoder){{.methods = &methods}, .memory = memory};
    return (dt_coder *)self;
}

#define DT_BROTLI_DECODER new_decoder
#else
#define DT_BROTLI_DECODER NULL
#endif

const dt_codec_class dt_brotli_codec = {"Brotli", NULL, NULL, NULL, DT_BROTLI_DECODER, "libbrotli-dev"};
