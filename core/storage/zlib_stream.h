/* zlib_stream.h: zlib within the memory budget, and in slices that fit a quantum. */
#ifndef DT_STORAGE_ZLIB_STREAM_H
#define DT_STORAGE_ZLIB_STREAM_H

#include <zlib.h>

#include "base/memory.h"
#include "sched/poll.h"

/* A stream for deflateInit2 or inflateInit2 that allocates from `memory`. */
z_stream dt_zlib_stream(dt_memory *memory);
/* Deflates the stream's input and then flushes as asked. READY when that is done, WAIT_OUTPUT when the output is full
 * first, or YIELD. */
dt_poll dt_deflate(z_stream *stream, int flush, dt_fuel *fuel);

#endif
