/* deflate.c: zlib as two codecs: gzip for files, and bare deflate for the frames of a block.
 * zlib cannot pause, so each call is shown only a slice: deflate takes up to 40 ns for a byte, and inflate 4. */
/* Optimise: rows */
#include "codec/codec.h"

#include <zlib.h>

#define DEFLATE_SLICE_BYTES (4 * DT_KIB)
#define INFLATE_SLICE_BYTES (32 * DT_KIB)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define GZIP_LEVEL 3 /* The best of zlib's fast levels. */
#define GZIP_MEMORY_LEVEL 7
#define BLOCK_WINDOW_BITS (-13) /* Small, because a spill needs its memory just when there is little. */
#define BLOCK_MEMORY_LEVEL 5

typedef struct zlib_coder {
    dt_coder coder;
    z_stream z;
    bool is_gzip;
} zlib_coder;

static void *allocate(void *memory, unsigned count, unsigned size) { return dt_alloc(memory, (size_t)count * size); }

static zlib_coder *new_coder(dt_memory *memory, const dt_coder_class *methods, int window_bits) {
    zlib_coder *self = dt_alloc(memory, sizeof *self);
    if (self)
        *self = (zlib_coder){
            {.methods = methods}, {.zalloc = allocate, .zfree = dt_library_release, .opaque = memory}, window_bits > 0};
    return self;
}

/* One call of deflate or inflate, on at most so many bytes of the input and of the room. */
static int call(zlib_coder *self, int (*function)(z_stream *, int), int flush, size_t most_in, size_t most_out) {
    dt_coder *coder = &self->coder;
    uInt in = self->z.avail_in = (uInt)DT_MIN(coder->input.size, most_in);
    uInt out = self->z.avail_out = (uInt)DT_MIN(coder->room, most_out);
    self->z.next_in = (Bytef *)coder->input.data;
    self->z.next_out = (Bytef *)coder->output;
    int result = function(&self->z, in < coder->input.size ? Z_NO_FLUSH : flush);
    dt_coder_take(coder, in - self->z.avail_in);
    dt_coder_give(coder, out - self->z.avail_out);
    return result;
}

/* ---- Encoding ---- */

static dt_poll encode(dt_coder *coder, dt_flush flush, dt_fuel *fuel) {
    int mode = flush == DT_FLUSH_NONE ? Z_NO_FLUSH : flush == DT_FLUSH_ALL ? Z_SYNC_FLUSH : Z_FINISH;
    while (coder->room) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, 1000 + 30 * DT_MIN(coder->input.size, DEFLATE_SLICE_BYTES));
        int result = call((zlib_coder *)coder, deflate, mode, DEFLATE_SLICE_BYTES, INT32_MAX);
        if (result == Z_STREAM_END || (!coder->input.size && coder->room)) return DT_POLL_READY;
    }
    return DT_POLL_WAIT_OUTPUT;
}

static void reset_encoder(dt_coder *coder) { deflateReset(&((zlib_coder *)coder)->z); }

static void free_encoder(dt_coder *coder) {
    deflateEnd(&((zlib_coder *)coder)->z);
    dt_free(coder);
}

static dt_coder *new_encoder(dt_memory *memory, int level, int window_bits, int memory_level) {
    static const dt_coder_class methods = {encode, reset_encoder, free_encoder};
    zlib_coder *self = new_coder(memory, &methods, window_bits);
    if (self && deflateInit2(&self->z, level, Z_DEFLATED, window_bits, memory_level, Z_DEFAULT_STRATEGY) == Z_OK)
        return &self->coder;
    dt_free(self);
    return NULL;
}

/* ---- Decoding ---- */

static void reset_decoder(dt_coder *coder) {
    inflateReset(&((zlib_coder *)coder)->z);
    coder->is_complete = false;
}

static dt_poll decode(dt_coder *coder, dt_flush flush, dt_fuel *fuel) {
    (void)flush;
    zlib_coder *self = (zlib_coder *)coder;
    dt_slice *input = &coder->input;
    do {
        size_t in = input->size, out = coder->room;
        if (coder->is_complete) {
            /* Another gzip member may follow, and tools that write whole blocks pad the last one with zeros. */
            for (; self->is_gzip && input->size && !*input->data; input->size--) input->data++;
            if (!input->size) return DT_POLL_READY;
            coder->problem = "bytes follow its end";
            if (!self->is_gzip) return DT_POLL_FAILED;
            reset_decoder(coder);
        }
        int result = call(self, inflate, Z_NO_FLUSH, INT32_MAX, INFLATE_SLICE_BYTES);
        dt_burn(fuel, 500 + in - input->size + 4 * (out - coder->room));
        coder->is_complete = result == Z_STREAM_END;
        if (coder->is_complete) continue;
        if (result != Z_OK && result != Z_BUF_ERROR) {
            coder->problem = result == Z_MEM_ERROR ? NULL : self->z.msg ? self->z.msg : "not deflate";
            return DT_POLL_FAILED;
        }
        if (self->z.avail_out || (!input->size && dt_decoder_has_given_page(coder))) return DT_POLL_READY;
        if (!coder->room) return DT_POLL_WAIT_OUTPUT;
    } while (dt_fuel_remains(fuel));
    return DT_POLL_YIELD;
}

static void free_decoder(dt_coder *coder) {
    inflateEnd(&((zlib_coder *)coder)->z);
    dt_free(coder);
}

static dt_coder *new_decoder(dt_memory *memory, int window_bits) {
    static const dt_coder_class methods = {decode, reset_decoder, free_decoder};
    zlib_coder *self = new_coder(memory, &methods, window_bits);
    if (self && inflateInit2(&self->z, window_bits) == Z_OK) return &self->coder;
    dt_free(self);
    return NULL;
}

/* ---- The codecs ---- */

static dt_coder *new_gzip_encoder(dt_memory *memory) {
    return new_encoder(memory, GZIP_LEVEL, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL);
}
static dt_coder *new_block_encoder(dt_memory *memory) {
    return new_encoder(memory, Z_BEST_SPEED, BLOCK_WINDOW_BITS, BLOCK_MEMORY_LEVEL);
}
static dt_coder *new_gzip_decoder(dt_memory *memory) { return new_decoder(memory, GZIP_WINDOW_BITS); }
static dt_coder *new_block_decoder(dt_memory *memory) { return new_decoder(memory, BLOCK_WINDOW_BITS); }

const dt_codec_class dt_gzip_codec = {"gzip", ".gz", "\x1f\x8b", new_gzip_encoder, new_gzip_decoder, NULL};
const dt_codec_class dt_deflate_codec = {"deflate", NULL, NULL, new_block_encoder, new_block_decoder, NULL};
