/* zlib_stream.c: deflate takes up to 40 ns for a byte, so it is shown its input a little at a time. */
/* Optimise: rows */
#include "storage/zlib_stream.h"

#define SLICE_BYTES 4096U
#define FUEL_PER_BYTE 30

static void *allocate(void *memory, unsigned count, unsigned size) { return dt_alloc(memory, (size_t)count * size); }

static void release(void *memory, void *block) {
    (void)memory;
    dt_free(block);
}

z_stream dt_zlib_stream(dt_memory *memory) {
    return (z_stream){.zalloc = allocate, .zfree = release, .opaque = memory};
}

dt_poll dt_deflate(z_stream *stream, int flush, dt_fuel *fuel) {
    while (stream->avail_out) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        unsigned slice = DT_MIN(stream->avail_in, SLICE_BYTES), rest = stream->avail_in - slice;
        stream->avail_in = slice;
        int result = deflate(stream, rest ? Z_NO_FLUSH : flush);
        stream->avail_in += rest;
        dt_burn(fuel, 1000 + slice * FUEL_PER_BYTE);
        if (result == Z_STREAM_END || (!stream->avail_in && stream->avail_out)) return DT_POLL_READY;
    }
    return DT_POLL_WAIT_OUTPUT;
}
