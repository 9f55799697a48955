/* sink.h: the operator that writes one file: it opens the file, takes bytes from the format, compresses them if asked,
 * flushes a stream whenever the input runs dry, and commits. */
#ifndef DT_FORMAT_SINK_H
#define DT_FORMAT_SINK_H

#include "codec/codec.h"
#include "format/registry.h"
#include "storage/file.h"

#define DT_SINK_ROOM (33 * DT_KIB)
#define DT_MAX_PARTITION_KEYS 16

typedef struct dt_write_target {
    const dt_options *options;
    dt_slice path;
    const dt_format *format;
    const dt_codec_class *codec; /* Or NULL. */
    const dt_schema *schema;
    bool *rows_have_left;
    dt_file file; /* If it is open, it is written in place of the path, and belongs to the sink once that is made. */
} dt_write_target;

typedef struct dt_sink dt_sink;

typedef struct dt_sink_class {
    /* Pulls rows, or appends up to DT_SINK_ROOM bytes. Answers DONE after the last. It appends nothing before the first
     * rows or the end, so that a job that fails early leaves a stream untouched. */
    dt_poll (*write)(dt_sink *sink, dt_fuel *fuel);
    void (*clear)(dt_sink *sink);
} dt_sink_class;

/* The start of a format's own struct, which uses the first five fields. */
struct dt_sink {
    dt_operator op;
    dt_write_target target;
    char *bytes;
    size_t size;
    uint64_t drained; /* How many bytes came before those. */
    const dt_sink_class *methods;
    enum { DT_SINK_OPENING, DT_SINK_WRITING, DT_SINK_FLUSHING, DT_SINK_ENDING, DT_SINK_COMMITTING } state;
    size_t draining;   /* How many of the bytes are on their way out. */
    uint64_t flushed;  /* What `drained` was after the last flush. */
    uint64_t offset;   /* In the file, of the piece that is being written, */
    size_t written;    /* and how much of that piece has been. */
    dt_coder *encoder; /* Only with a codec, as the next two are. */
    char *encoded;
    bool is_encoded; /* The encoder is done with the bytes that are draining. */
};

/* Allocates a zeroed struct of `size` bytes that starts with a dt_sink. NULL when there is no memory. */
void *dt_sink_new(dt_context *context, const dt_sink_class *methods, size_t size, const dt_write_target *target,
                  dt_operator *input);

/* Where the next byte will be, before any codec. */
static inline uint64_t dt_sink_position(const dt_sink *sink) { return sink->drained + sink->size; }

static inline void dt_sink_put(dt_sink *sink, const void *bytes, size_t size) {
    memcpy(sink->bytes + sink->size, bytes, size);
    sink->size += size;
}

/* Refuses a codec that this build cannot write. Accepts NULL. */
dt_status dt_check_encoder(const dt_codec_class *codec, dt_error *error);

/* For `partition_by`: one file for each run of rows that are equal in those columns. */
dt_operator *dt_folder_sink_new(dt_context *context, const dt_write_target *target, dt_operator *input);

#endif
