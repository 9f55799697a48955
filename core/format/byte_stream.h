/* byte_stream.h: the bytes of one input from its start, decompressed if they begin with the magic of a codec.
 *
 * A file is opened anew for each pass. A pipe cannot be, so passes that only look at it record what they take, and
 * the one pass that uses it up replays that record first. */
#ifndef DT_FORMAT_BYTE_STREAM_H
#define DT_FORMAT_BYTE_STREAM_H

#include "codec/codec.h"
#include "format/file_version.h"
#include "sched/source.h"

/* A byte order mark, by its number in text/encoding.c. 0 is none. */
typedef uint8_t dt_byte_order_mark;

/* One input, and what is known of it from pass to pass. Start with a path, or with a name for messages and a source of
 * chunks. */
typedef struct dt_origin {
    dt_slice path;
    dt_source *chunks;
    struct dt_tap *kept; /* A pipe, between passes. */
    uint64_t size;       /* Known once it has been read, as the fields below are. */
    dt_file_version version;
    const dt_codec_class *codec; /* NULL unless it is compressed. */
    dt_byte_order_mark mark;
    bool is_pipe;
    bool is_spent; /* A pipe that has been used up. */
} dt_origin;

/* Zero-terminated. */
const char *dt_origin_name(const dt_origin *origin);
static inline bool dt_origin_can_seek(const dt_origin *origin) {
    return !origin->chunks && !origin->is_pipe && !origin->codec;
}
/* A guess, which takes compression to leave a quarter. */
static inline uint64_t dt_origin_plain_size(const dt_origin *origin) { return origin->size * (origin->codec ? 4 : 1); }
void dt_origin_clear(dt_origin *origin);

/* Start with the first three fields. */
typedef struct dt_byte_stream {
    dt_context *context;
    dt_origin *origin;
    bool only_looks; /* It records what it reads of a pipe, for the next pass. */
    uint64_t offset; /* In the bytes as they are stored. */
    uint64_t limit;  /* Unless it is 0, the stream runs dry there: it answers WAIT_INPUT. */
    bool is_checked; /* The file has been found unchanged, at `offset`. */
    struct dt_tap *tap;
    struct dt_recording *replay;
    size_t replayed;           /* Of `replay`. */
    char head[DT_MAGIC_BYTES]; /* The bytes that were read to look for a codec. */
    uint8_t head_size, head_given;
    bool knows_head;
    dt_coder *decoder;
    char *compressed;
    bool decoder_is_drained; /* It has nothing to give without more input. */
} dt_byte_stream;

/* Answers READY at once if it is open. */
dt_poll dt_byte_stream_open(dt_byte_stream *stream, dt_fuel *fuel);
/* One slice, opening the stream if need be: READY with `*moved` above zero, or DONE. */
dt_poll dt_byte_stream_read(dt_byte_stream *stream, char *bytes, size_t size, size_t *moved, dt_fuel *fuel);
/* For a reader that stops before the end: READY if the file has not been written to meanwhile. */
dt_poll dt_byte_stream_check(dt_byte_stream *stream, dt_fuel *fuel);
/* Needs an origin that can seek, whose first bytes have been read. */
void dt_byte_stream_seek(dt_byte_stream *stream, uint64_t offset);
/* Tells storage which bytes of such an origin will be read soon. */
void dt_byte_stream_prefetch(const dt_byte_stream *stream, uint64_t offset, size_t size);
void dt_byte_stream_close(dt_byte_stream *stream); /* Accepts one that is all zeros. */

#endif
