/* sink.c: bytes go out in pieces of one size. Those stay aligned in the file, which lets the system use large pages. */
#include "format/sink.h"

#define PIECE_BYTES (64 * DT_KIB)

static dt_poll open_file(dt_sink *sink, dt_fuel *fuel) {
    dt_context *context = sink->op.context;
    dt_poll poll = dt_file_open(&sink->target.file, context, sink->target.path, DT_OPEN_REPLACE, fuel);
    if (poll != DT_POLL_READY) return poll;
    sink->state = DT_SINK_WRITING;
    sink->bytes = dt_alloc(context->memory, PIECE_BYTES + DT_SINK_ROOM);
    if (!sink->bytes) return dt_poll_no_memory(context);
    if (!sink->target.codec) return DT_POLL_READY;
    sink->encoded = dt_alloc(context->memory, PIECE_BYTES);
    sink->encoder = sink->target.codec->new_encoder(context->memory);
    if (!sink->encoded || !sink->encoder) return dt_poll_no_memory(context);
    sink->encoder->output = sink->encoded;
    sink->encoder->room = PIECE_BYTES;
    return DT_POLL_READY;
}

static dt_poll write_piece(dt_sink *sink, const char *bytes, size_t size, dt_fuel *fuel) {
    dt_file *file = &sink->target.file;
    dt_poll poll = dt_file_write(file, sink->op.context, sink->offset, bytes, size, &sink->written, fuel);
    if (file->info.is_stream && sink->written) *sink->target.rows_have_left = true;
    if (poll != DT_POLL_READY) return poll;
    sink->offset += size;
    sink->written = 0;
    return DT_POLL_READY;
}

static dt_poll write_encoded(dt_sink *sink, dt_fuel *fuel) {
    dt_poll poll = write_piece(sink, sink->encoded, PIECE_BYTES - sink->encoder->room, fuel);
    if (poll != DT_POLL_READY) return poll;
    sink->encoder->output = sink->encoded;
    sink->encoder->room = PIECE_BYTES;
    return DT_POLL_READY;
}

static dt_poll drain_through_codec(dt_sink *sink, dt_flush flush, dt_fuel *fuel) {
    while (!sink->is_encoded) {
        dt_poll poll = sink->encoder->methods->run(sink->encoder, flush, fuel);
        if (poll == DT_POLL_FAILED) return dt_poll_no_memory(sink->op.context);
        sink->is_encoded = poll == DT_POLL_READY;
        if (poll == DT_POLL_WAIT_OUTPUT) poll = write_encoded(sink, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    return flush == DT_FLUSH_NONE ? DT_POLL_READY : write_encoded(sink, fuel);
}

/* Without a flush it writes only a whole piece. After a pause it is called again with the same `flush`. */
static dt_poll drain(dt_sink *sink, dt_flush flush, dt_fuel *fuel) {
    if (!sink->draining) {
        sink->draining = flush == DT_FLUSH_NONE ? PIECE_BYTES : sink->size;
        if (sink->encoder) sink->encoder->input = (dt_slice){sink->bytes, sink->draining};
    }
    dt_poll poll =
        sink->encoder ? drain_through_codec(sink, flush, fuel) : write_piece(sink, sink->bytes, sink->draining, fuel);
    if (poll != DT_POLL_READY) return poll;
    sink->size -= sink->draining;
    memmove(sink->bytes, sink->bytes + sink->draining, sink->size);
    sink->drained += sink->draining;
    sink->draining = 0;
    sink->is_encoded = false;
    if (flush == DT_FLUSH_NONE) return DT_POLL_READY;
    sink->flushed = sink->drained;
    sink->state = flush == DT_FLUSH_ALL ? DT_SINK_WRITING : DT_SINK_COMMITTING;
    return DT_POLL_READY;
}

static dt_poll write_more(dt_sink *sink, dt_fuel *fuel) {
    if (sink->size >= PIECE_BYTES) return drain(sink, DT_FLUSH_NONE, fuel);
    dt_poll poll = sink->methods->write(sink, fuel);
    bool flushes =
        dt_poll_is_dry(poll) && sink->target.file.info.is_stream && sink->drained + sink->size > sink->flushed;
    if (!flushes && poll != DT_POLL_DONE) return poll;
    sink->state = flushes ? DT_SINK_FLUSHING : DT_SINK_ENDING;
    return DT_POLL_READY;
}

static dt_poll sink_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    dt_sink *sink = (dt_sink *)op;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && dt_fuel_remains(fuel)) {
        switch (sink->state) {
        case DT_SINK_OPENING: poll = open_file(sink, fuel); break;
        case DT_SINK_WRITING: poll = write_more(sink, fuel); break;
        case DT_SINK_FLUSHING: poll = drain(sink, DT_FLUSH_ALL, fuel); break;
        case DT_SINK_ENDING: poll = drain(sink, DT_FLUSH_END, fuel); break;
        case DT_SINK_COMMITTING:
            poll = dt_file_commit(&sink->target.file, op->context, fuel);
            return poll == DT_POLL_READY ? DT_POLL_DONE : poll;
        }
    }
    return poll == DT_POLL_READY ? DT_POLL_YIELD : poll;
}

static void sink_clear(dt_operator *op) {
    dt_sink *sink = (dt_sink *)op;
    sink->methods->clear(sink);
    dt_file_close(&sink->target.file);
    dt_coder_free(sink->encoder);
    dt_free(sink->encoded);
    dt_free(sink->bytes);
}

void *dt_sink_new(dt_context *context, const dt_sink_class *methods, size_t size, const dt_write_target *target,
                  dt_operator *input) {
    static const dt_operator_class operator_methods = {.next = sink_next, .clear = sink_clear};
    dt_sink *sink = dt_operator_new(context, &operator_methods, size, input, NULL);
    if (!sink) return NULL;
    sink->methods = methods;
    sink->target = *target;
    return sink;
}
