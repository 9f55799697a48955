/* byte_stream.c: three layers, from the bottom: a tap on a file or on chunks, a pipe's recording, and a decoder. */
#include "format/byte_stream.h"

#include "storage/file.h"

enum { LARGEST_PAGE_BYTES = 64 * 1024, RECORDING_BYTES = 60 * 1024, COMPRESSED_BYTES = 16 * 1024 };

typedef struct dt_recording {
    struct dt_recording *next;
    size_t size;
    char bytes[RECORDING_BYTES];
} dt_recording;

typedef struct dt_tap {
    dt_file file;
    dt_operator *chunks;
    dt_batch *batch;
    uint32_t row;
    size_t taken; /* Of that row's chunk. */
    uint64_t offset;
    bool is_open, ended;
    dt_version_check check;
    dt_recording *first, *last;
} dt_tap;

/* ---- The tap ---- */

static void free_tap(dt_tap *tap) {
    if (!tap) return;
    while (tap->first) {
        dt_recording *next = tap->first->next;
        dt_free(tap->first);
        tap->first = next;
    }
    dt_file_close(&tap->file);
    dt_version_check_close(&tap->check);
    dt_batch_free(tap->batch);
    dt_operator_free(tap->chunks);
    dt_free(tap);
}

static dt_poll read_chunks(dt_tap *tap, char *bytes, size_t size, size_t *moved, dt_fuel *fuel) {
    for (*moved = 0; *moved == 0;) {
        if (!tap->batch) {
            dt_poll poll = dt_pull(tap->chunks, fuel, &tap->batch);
            if (poll != DT_POLL_READY) return poll;
            if (!dt_batch_flatten(tap->batch)) return dt_poll_no_memory(tap->chunks->context);
            tap->row = 0;
        }
        const dt_vector *column = tap->batch->columns[0];
        for (; tap->row < tap->batch->row_count && dt_type_is_text(column->type); tap->row++, tap->taken = 0) {
            dt_slice chunk = dt_text_slice(&column->texts[tap->row]);
            size_t part = DT_MIN(chunk.size - tap->taken, size - *moved);
            memcpy(bytes + *moved, chunk.data + tap->taken, part);
            dt_burn(fuel, 10 + part / 4);
            *moved += part;
            tap->taken += part;
            if (tap->taken < chunk.size) return DT_POLL_READY;
        }
        dt_batch_free(tap->batch);
        tap->batch = NULL;
    }
    return DT_POLL_READY;
}

/* The kernel's own files, as in /sys, claim a page whatever they hold. */
static bool has_ended_early(const dt_tap *tap) {
    return tap->offset < tap->file.info.size && tap->file.info.size > LARGEST_PAGE_BYTES;
}

static dt_poll read_tap(dt_tap *tap, dt_context *context, char *bytes, size_t size, size_t *moved, dt_fuel *fuel) {
    if (tap->ended) return DT_POLL_DONE;
    dt_poll poll = tap->chunks ? read_chunks(tap, bytes, size, moved, fuel)
                               : dt_file_read(&tap->file, context, tap->offset, bytes, size, moved, fuel);
    if (poll == DT_POLL_READY) tap->offset += *moved;
    tap->ended = poll == DT_POLL_DONE;
    return poll;
}

static dt_poll open_tap(dt_tap *tap, dt_context *context, dt_origin *origin, dt_fuel *fuel) {
    if (origin->chunks) {
        static const uint32_t only_column = 0;
        dt_scan_spec everything = {0, origin->chunks->split_count, &only_column, .column_count = 1};
        tap->chunks = origin->chunks->methods->scan(origin->chunks, &everything);
        origin->is_pipe = !origin->chunks->repeatable;
        origin->size = origin->chunks->size;
        return tap->chunks ? DT_POLL_READY : dt_poll_no_memory(context);
    }
    dt_poll poll = dt_file_open(&tap->file, context, origin->path, DT_OPEN_READ, fuel);
    if (poll != DT_POLL_READY) return poll;
    poll = dt_version_check_opened(&tap->check, &origin->version, &tap->file, context, dt_origin_name(origin), fuel);
    origin->is_pipe = tap->file.info.is_stream;
    origin->size = origin->is_pipe ? 0 : origin->version.info.size;
    return poll;
}

const char *dt_origin_name(const dt_origin *origin) {
    return dt_slice_is(origin->path, "-") ? "stdin" : origin->path.data;
}

void dt_origin_clear(dt_origin *origin) {
    free_tap(origin->kept);
    origin->kept = NULL;
}

dt_poll dt_byte_stream_open(dt_byte_stream *stream, dt_fuel *fuel) {
    dt_origin *origin = stream->origin;
    if (stream->tap && stream->tap->is_open) return DT_POLL_READY;
    if (origin->is_spent) return dt_refuse_second_reading(stream->context, origin->path);
    if (origin->kept) {
        stream->tap = origin->kept;
    } else {
        if (!stream->tap) stream->tap = dt_alloc_zeroed(stream->context->memory, sizeof *stream->tap);
        if (!stream->tap) return dt_poll_no_memory(stream->context);
        dt_poll poll = open_tap(stream->tap, stream->context, origin, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    stream->tap->is_open = true;
    stream->replay = stream->tap->first;
    origin->kept = origin->is_pipe && stream->only_looks ? stream->tap : NULL;
    origin->is_spent = origin->is_pipe && !stream->only_looks;
    return DT_POLL_READY;
}

/* ---- The recording ---- */

static DT_COLD dt_poll fail_no_rows(const dt_byte_stream *stream, size_t most) {
    return dt_poll_fail(
        stream->context, DT_BAD_DATA,
        "%s has no row in its first %s, which is the limit for a pipe (three eighths of memory); drop the "
        "lines above its table, or save it to a file and read that",
        dt_origin_name(stream->origin), dt_spell_size(most).text);
}

static dt_poll record_more(dt_byte_stream *stream, dt_fuel *fuel) {
    dt_tap *tap = stream->tap;
    if (!tap->last || tap->last->size == RECORDING_BYTES) {
        /* A sample, a header and a row may each take an eighth. */
        size_t most = dt_memory_limit(stream->context->memory) / 8 * 3 + 2 * (size_t)RECORDING_BYTES;
        if (tap->offset > most) return fail_no_rows(stream, most);
        if (!dt_reserve(stream->context, sizeof(dt_recording))) return DT_POLL_WAIT_MEMORY;
        dt_recording *added = dt_alloc(stream->context->memory, sizeof *added);
        if (!added) return dt_poll_no_memory(stream->context);
        added->next = NULL;
        added->size = 0;
        *(tap->last ? &tap->last->next : &tap->first) = added;
        tap->last = stream->replay = added;
        stream->replayed = 0;
    }
    size_t moved;
    dt_recording *last = tap->last;
    dt_poll poll = read_tap(tap, stream->context, last->bytes + last->size, RECORDING_BYTES - last->size, &moved, fuel);
    if (poll == DT_POLL_READY) last->size += moved;
    return poll;
}

/* Whether recorded bytes remain. The pass that uses the pipe up frees those that it has passed. */
static bool seek_replay(dt_byte_stream *stream) {
    while (stream->replay && stream->replayed == stream->replay->size) {
        dt_recording *next = stream->replay->next;
        if (!stream->only_looks) {
            dt_free(stream->replay);
            stream->tap->first = next;
        } else if (!next) {
            return false;
        }
        stream->replay = next;
        stream->replayed = 0;
    }
    return stream->replay != NULL;
}

dt_poll dt_byte_stream_check(dt_byte_stream *stream, dt_fuel *fuel) {
    dt_origin *origin = stream->origin;
    if (stream->is_checked) return DT_POLL_READY;
    dt_poll poll = dt_version_check_path(&stream->tap->check, &origin->version, origin->path, stream->context,
                                         dt_origin_name(origin), fuel);
    stream->is_checked = poll == DT_POLL_READY;
    return poll;
}

/* Answers `outcome` once the file has been found unchanged. */
static dt_poll stop_reading(dt_byte_stream *stream, dt_poll outcome, dt_fuel *fuel) {
    dt_poll poll = dt_byte_stream_check(stream, fuel);
    return poll == DT_POLL_READY ? outcome : poll;
}

static dt_poll read_unrecorded(dt_byte_stream *stream, char *bytes, size_t size, size_t *moved, dt_fuel *fuel) {
    dt_tap *tap = stream->tap;
    const dt_origin *origin = stream->origin;
    if (dt_file_stamp(&origin->version.info)) size = (size_t)DT_MIN((uint64_t)size, origin->size - tap->offset);
    dt_poll poll = size ? read_tap(tap, stream->context, bytes, size, moved, fuel) : DT_POLL_DONE;
    if (poll == DT_POLL_READY) stream->is_checked = false;
    if (poll != DT_POLL_DONE) return poll;
    if (size && has_ended_early(tap))
        return dt_fail_changed_file(stream->context, dt_origin_name(origin), "became shorter");
    return stop_reading(stream, DT_POLL_DONE, fuel);
}

static dt_poll read_stored(dt_byte_stream *stream, char *bytes, size_t size, size_t *moved, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    if (!seek_replay(stream) && stream->origin->kept == stream->tap) poll = record_more(stream, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (stream->replay) {
        *moved = DT_MIN(size, stream->replay->size - stream->replayed);
        memcpy(bytes, stream->replay->bytes + stream->replayed, *moved);
        stream->replayed += *moved;
        dt_burn(fuel, 50 + *moved / 4);
    } else {
        poll = read_unrecorded(stream, bytes, size, moved, fuel);
    }
    if (poll == DT_POLL_READY) stream->offset += *moved;
    return poll;
}

/* ---- The decoder ---- */

static dt_poll name_the_failure(const dt_byte_stream *stream) {
    dt_error_prepend(stream->context->error, "%s: ", dt_origin_name(stream->origin));
    return DT_POLL_FAILED;
}

static dt_poll start_decoder(dt_byte_stream *stream) {
    if (dt_codec_check(stream->origin->codec, false, stream->context->error) != DT_OK) return name_the_failure(stream);
    stream->decoder = stream->origin->codec->new_decoder(stream->context->memory);
    stream->compressed = dt_alloc(stream->context->memory, COMPRESSED_BYTES);
    if (!stream->decoder || !stream->compressed) return dt_poll_no_memory(stream->context);
    stream->decoder->input = (dt_slice){memcpy(stream->compressed, stream->head, stream->head_size), stream->head_size};
    return DT_POLL_READY;
}

static dt_poll fail_decoding(dt_byte_stream *stream, const char *problem, const char *detail) {
    if (!detail) {
        dt_fail_window(stream->decoder, stream->origin->codec, stream->context);
        return name_the_failure(stream);
    }
    return dt_poll_fail(stream->context, DT_BAD_DATA, "%s: the %s data is %s at byte %llu (%s); fetch the file again",
                        dt_origin_name(stream->origin), stream->origin->codec->name, problem,
                        (unsigned long long)(stream->offset - stream->decoder->input.size), detail);
}

static dt_poll read_decoded(dt_byte_stream *stream, char *bytes, size_t size, size_t *moved, dt_fuel *fuel) {
    dt_coder *decoder = stream->decoder;
    do {
        if (stream->decoder_is_drained) {
            dt_poll poll = read_stored(stream, stream->compressed, COMPRESSED_BYTES, moved, fuel);
            if (poll == DT_POLL_DONE && !decoder->is_complete)
                return fail_decoding(stream, "cut short", "unexpected end");
            if (poll != DT_POLL_READY) return poll;
            decoder->input = (dt_slice){stream->compressed, *moved};
        }
        decoder->output = bytes;
        decoder->room = size;
        dt_poll poll = dt_decode(decoder, stream->context, fuel);
        if (poll == DT_POLL_FAILED) return fail_decoding(stream, "damaged", decoder->problem);
        stream->decoder_is_drained = poll == DT_POLL_READY;
        *moved = size - decoder->room;
        if (*moved) return DT_POLL_READY;
        if (poll == DT_POLL_WAIT_MEMORY) return poll;
    } while (dt_fuel_remains(fuel));
    return DT_POLL_YIELD;
}

/* ---- The stream ---- */

/* Reads only as many bytes as it takes to tell the codec, since a pipe may pause after any. */
static dt_poll read_head(dt_byte_stream *stream, dt_fuel *fuel) {
    dt_poll poll = dt_byte_stream_open(stream, fuel);
    const dt_codec_class *codec = NULL;
    while (poll == DT_POLL_READY) {
        codec = dt_codec_by_magic((dt_slice){stream->head, stream->head_size});
        if (!codec || stream->head_size >= strlen(codec->magic)) break;
        poll = read_stored(stream, stream->head + stream->head_size, 1, &(size_t){0}, fuel);
        stream->head_size += poll == DT_POLL_READY;
    }
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    stream->knows_head = true;
    stream->origin->codec = poll == DT_POLL_READY ? codec : NULL;
    return stream->origin->codec ? start_decoder(stream) : DT_POLL_READY;
}

dt_poll dt_byte_stream_read(dt_byte_stream *stream, char *bytes, size_t size, size_t *moved, dt_fuel *fuel) {
    dt_poll poll = stream->knows_head ? DT_POLL_READY : read_head(stream, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (stream->decoder) return read_decoded(stream, bytes, size, moved, fuel);
    if (stream->limit && stream->offset >= stream->limit) return stop_reading(stream, DT_POLL_WAIT_INPUT, fuel);
    if (stream->limit) size = (size_t)DT_MIN((uint64_t)size, stream->limit - stream->offset);
    if (stream->head_given == stream->head_size) return read_stored(stream, bytes, size, moved, fuel);
    *bytes = stream->head[stream->head_given++];
    *moved = 1;
    return DT_POLL_READY;
}

void dt_byte_stream_seek(dt_byte_stream *stream, uint64_t offset) {
    stream->offset = stream->tap->offset = offset;
    stream->tap->ended = false;
}

void dt_byte_stream_prefetch(const dt_byte_stream *stream, uint64_t offset, size_t size) {
    const dt_file *file = &stream->tap->file;
    if (file->storage->prefetch) file->storage->prefetch(file->storage->context, file->handle, offset, size);
}

void dt_byte_stream_close(dt_byte_stream *stream) {
    dt_coder_free(stream->decoder);
    dt_free(stream->compressed);
    if (stream->tap && stream->tap != stream->origin->kept) free_tap(stream->tap);
    *stream = (dt_byte_stream){0};
}
