/* reader.c: the format is the one that the `format` option names, or else a binary one that the first file shows by its
 * ending or its magic. Anything else is text. */
#include "format/reader.h"

#include "base/utf8.h"

typedef struct reader {
    dt_reader shared;
    dt_source *chunks;
    enum { STARTING, FINDING_FILES, RECOGNISING } state;
    dt_byte_stream stream; /* Of the first file, for its magic. */
    char head[DT_MAGIC_BYTES];
    size_t head_size;
} reader;

/* ---- The files of a cluster's task ---- */

void dt_reader_save_files(const dt_reader *self, dt_string *detected_schema) {
    dt_put_slice(detected_schema, dt_slice_of(self->format->name));
    dt_put_word(detected_schema, self->paths.count);
    for (uint32_t i = 0; i < self->paths.count; i++) {
        const dt_origin *origin = &self->paths.inputs[i]->origin;
        dt_put_slice(detected_schema, origin->path);
        dt_put_slice(detected_schema, dt_slice_of(origin->codec ? origin->codec->ending : ""));
    }
}

dt_poll dt_reader_fail_detected_schema(dt_context *context) {
    return dt_poll_fail(context, DT_CORRUPT, "read: the task's detected schema does not describe these files");
}

static dt_poll load_files(dt_reader *self) {
    dt_word_reader *in = &self->detected;
    *in = (dt_word_reader){self->source.detected_schema, false};
    self->format = dt_format_named(dt_take_slice(in), DT_READING, NULL);
    for (uint64_t left = dt_take_word(in, UINT32_MAX); left && !in->failed; left--) {
        dt_slice path = dt_arena_copy(&self->arena, dt_take_slice(in)), ending = dt_take_slice(in);
        if (!path.data || !dt_paths_add(&self->paths, (dt_origin){path, .codec = dt_codec_by_ending(&ending)}))
            return dt_poll_no_memory(self->source.context);
    }
    return self->format && self->paths.count && !in->failed ? DT_POLL_READY
                                                            : dt_reader_fail_detected_schema(self->source.context);
}

/* ---- Finding the files and their format ---- */

static dt_poll find_chunks(reader *r, dt_fuel *fuel) {
    dt_context *context = r->shared.source.context;
    dt_poll poll = r->chunks->methods->describe(r->chunks, false, fuel);
    if (poll != DT_POLL_READY) return poll;
    const dt_schema *schema = &r->chunks->schema;
    if (schema->count != 1 || (schema->fields[0].type != DT_NULL && !dt_type_is_text(schema->fields[0].type))) {
        return dt_poll_fail(context, DT_BAD_OPTION,
                            "read: an input must have one column of bytes; make its inlet with bytes = true");
    }
    dt_origin origin = {.path = dt_slice_of("input"), .chunks = r->chunks};
    return dt_paths_add(&r->shared.paths, origin) ? DT_POLL_READY : dt_poll_no_memory(context);
}

/* Reads only as many bytes as it takes to tell, since a pipe may pause after any. */
static dt_poll recognise(reader *r, dt_fuel *fuel) {
    dt_context *context = r->shared.source.context;
    dt_origin *origin = &r->shared.paths.inputs[0]->origin;
    const dt_format *format = dt_format_by_ending(origin->path);
    if (format && format->magic) {
        r->shared.format = format;
        return DT_POLL_READY;
    }
    if (!r->stream.origin) r->stream = (dt_byte_stream){context, origin, .only_looks = true};
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        format = dt_format_by_magic((dt_slice){r->head, r->head_size});
        if (!format || r->head_size >= strlen(format->magic)) break;
        poll = dt_byte_stream_read(&r->stream, r->head + r->head_size, 1, &(size_t){0}, fuel);
        r->head_size += poll == DT_POLL_READY;
    }
    /* Damaged compression is left for the format to report, since a filter may yet skip the file. */
    if (poll == DT_POLL_FAILED && context->error->code == DT_BAD_DATA && !origin->chunks) {
        *context->error = (dt_error){.code = DT_OK};
    } else if (poll != DT_POLL_READY && poll != DT_POLL_DONE) {
        return poll;
    }
    /* A part of a magic, and then the end, is a file that was cut short, unless it could be text. */
    if (format && (poll == DT_POLL_READY || !dt_utf8_is_valid(r->head, r->head_size))) r->shared.format = format;
    dt_byte_stream_close(&r->stream);
    return DT_POLL_READY;
}

static dt_poll find_format(reader *r, dt_fuel *fuel) {
    dt_reader *self = &r->shared;
    dt_context *context = self->source.context;
    if (self->source.detected_schema.size) return load_files(self);
    if (r->state == STARTING) {
        self->format = dt_format_named(dt_options_text(self->arguments, "format", "auto"), DT_READING, context->error);
        if (!self->format) return DT_POLL_FAILED;
        if (!self->paths.next && !r->chunks)
            return dt_poll_fail(context, DT_BAD_OPTION, "read: there is no path to read");
        r->state = FINDING_FILES;
    }
    if (r->state == FINDING_FILES) {
        dt_poll poll = r->chunks ? find_chunks(r, fuel) : dt_paths_expand(&self->paths, fuel);
        if (poll != DT_POLL_READY) return poll;
        r->state = RECOGNISING;
    }
    return self->format == dt_format_auto() ? recognise(r, fuel) : DT_POLL_READY;
}

static dt_poll describe(dt_source *source, bool can_restart, dt_fuel *fuel) {
    dt_reader *self = (dt_reader *)source;
    dt_poll poll = find_format((reader *)source, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (dt_format_check_options(self->format, DT_READING, self->arguments, source->context->error) != DT_OK)
        return DT_POLL_FAILED;
    if (!self->format->open_source(self)) return dt_poll_no_memory(source->context);
    return source->methods->describe(source, can_restart, fuel);
}

void dt_reader_free(dt_source *source) {
    reader *r = (reader *)source;
    dt_byte_stream_close(&r->stream);
    dt_paths_clear(&r->shared.paths);
    if (r->chunks) r->chunks->methods->free(r->chunks);
    dt_arena_clear(&r->shared.arena);
    dt_free(r);
}

dt_source *dt_reader_new(dt_context *context, const dt_options *arguments, dt_source *chunks) {
    static const dt_source_class methods = {.describe = describe, .free = dt_reader_free};
    reader *r = dt_alloc(context->memory, sizeof *r);
    if (!r) {
        if (chunks) chunks->methods->free(chunks);
        return NULL;
    }
    *r = (reader){{.source = {.methods = &methods, .context = context, .split_count = 1, .repeatable = true},
                   .arguments = arguments,
                   .arena = {.memory = context->memory},
                   .paths = {context, &r->shared.arena, .next = dt_options_first(arguments, "path")}},
                  .chunks = chunks};
    return &r->shared.source;
}
