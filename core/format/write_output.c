/* write_output.c: pieces have one size and so stay aligned in the file, which lets the system use large pages. */
#include "format/write_output.h"

#define PIECE_BYTES (64 * DT_KIB)
#define GZIP_LEVEL 3 /* The best of zlib's fast levels. */
#define GZIP_WINDOW_BITS (16 + 15)
#define GZIP_MEMORY_LEVEL 7

dt_poll dt_output_open(dt_output *output, dt_context *context, dt_slice path, bool gzip, dt_fuel *fuel) {
    dt_poll poll = dt_file_open(&output->file, context, path, DT_OPEN_REPLACE, fuel);
    if (poll != DT_POLL_READY) return poll;
    output->text = dt_alloc(context->memory, PIECE_BYTES + DT_OUTPUT_ROOM);
    if (!output->text) return dt_poll_no_memory(context);
    if (!gzip) return DT_POLL_READY;
    output->stream = dt_zlib_stream(context->memory);
    output->deflated = dt_alloc(context->memory, PIECE_BYTES);
    if (!output->deflated || deflateInit2(&output->stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                                          Z_DEFAULT_STRATEGY) != Z_OK) {
        return dt_poll_no_memory(context);
    }
    output->stream.next_out = (Bytef *)output->deflated;
    output->stream.avail_out = PIECE_BYTES;
    return DT_POLL_READY;
}

static dt_poll write_piece(dt_output *output, dt_context *context, const char *bytes, size_t size, dt_fuel *fuel) {
    dt_poll poll = dt_file_write(&output->file, context, output->offset, bytes, size, &output->written, fuel);
    if (poll != DT_POLL_READY) return poll;
    output->offset += size;
    output->written = 0;
    return DT_POLL_READY;
}

static dt_poll write_deflated(dt_output *output, dt_context *context, dt_fuel *fuel) {
    dt_poll poll = write_piece(output, context, output->deflated, PIECE_BYTES - output->stream.avail_out, fuel);
    if (poll != DT_POLL_READY) return poll;
    output->stream.next_out = (Bytef *)output->deflated;
    output->stream.avail_out = PIECE_BYTES;
    return DT_POLL_READY;
}

static dt_poll drain_through_gzip(dt_output *output, dt_context *context, dt_drain drain, dt_fuel *fuel) {
    int flush = drain == DT_DRAIN_FULL ? Z_NO_FLUSH : drain == DT_DRAIN_ALL ? Z_SYNC_FLUSH : Z_FINISH;
    while (!output->deflate_is_done) {
        dt_poll poll = dt_deflate(&output->stream, flush, fuel);
        output->deflate_is_done = poll == DT_POLL_READY;
        if (poll == DT_POLL_WAIT_OUTPUT) poll = write_deflated(output, context, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    return drain == DT_DRAIN_FULL ? DT_POLL_READY : write_deflated(output, context, fuel);
}

dt_poll dt_output_drain(dt_output *output, dt_context *context, dt_drain drain, dt_fuel *fuel) {
    if (drain == DT_DRAIN_FULL && output->size < PIECE_BYTES) return DT_POLL_READY;
    if (!output->draining) {
        output->draining = drain == DT_DRAIN_FULL ? PIECE_BYTES : output->size;
        output->stream.next_in = (Bytef *)output->text;
        output->stream.avail_in = (uInt)output->draining;
    }
    dt_poll poll = output->deflated ? drain_through_gzip(output, context, drain, fuel)
                                    : write_piece(output, context, output->text, output->draining, fuel);
    if (poll != DT_POLL_READY) return poll;
    output->size -= output->draining;
    memmove(output->text, output->text + output->draining, output->size);
    output->draining = 0;
    output->deflate_is_done = false;
    return DT_POLL_READY;
}

void dt_output_close(dt_output *output) {
    dt_file_close(&output->file);
    if (output->deflated) deflateEnd(&output->stream);
    dt_free(output->deflated);
    dt_free(output->text);
}
