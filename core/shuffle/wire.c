/* wire.c: batches to frames and back, one frame at a time. */
#include "shuffle/wire.h"

struct dt_wire {
    dt_context *context;
    bool keeps_labels;
    uint32_t newest_queue;
    dt_spool *backlog;
    dt_batch *block; /* Being encoded. */
    dt_block_encoder *encoder;
    char *buffer; /* It and the encoder exist only while there is a backlog. */
};

dt_wire *dt_wire_new(dt_context *context, bool keeps_labels) {
    dt_wire *wire = dt_alloc(context->memory, sizeof *wire);
    if (!wire) return NULL;
    *wire = (dt_wire){context, keeps_labels, .backlog = dt_spool_new(context)};
    if (wire->backlog) return wire;
    dt_wire_free(wire);
    return NULL;
}

static void free_encoder(dt_wire *wire) {
    dt_block_encoder_free(wire->encoder);
    dt_free(wire->buffer);
    wire->encoder = NULL;
    wire->buffer = NULL;
}

void dt_wire_free(dt_wire *wire) {
    if (!wire) return;
    dt_spool_free(wire->backlog);
    dt_batch_free(wire->block);
    free_encoder(wire);
    dt_free(wire);
}

void dt_wire_post(dt_wire *wire, uint32_t queue, dt_batch *batch) {
    assert(!wire->keeps_labels || queue == wire->newest_queue || (!wire->block && !dt_spool_rows(wire->backlog)));
    if (!wire->keeps_labels) batch->partition = queue;
    wire->newest_queue = queue;
    dt_spool_push(wire->backlog, batch);
}

/* The value includes the slack that the decoder reads. */
static dt_batch *wrap_frame(dt_wire *wire, size_t size) {
    dt_field field = {.type = DT_BYTES};
    dt_batch *frame = dt_batch_new_flat(wire->context->memory, &(dt_schema){&field, 1}, 1);
    if (!frame) return NULL;
    frame->row_count = 1;
    memset(wire->buffer + size, 0, DT_FRAME_SLACK);
    if (dt_vector_set_text(frame->columns[0], 0, (dt_slice){wire->buffer, size + DT_FRAME_SLACK})) return frame;
    dt_batch_free(frame);
    return NULL;
}

dt_poll dt_wire_next_frame(dt_wire *wire, dt_fuel *fuel, uint32_t *queue, dt_batch **frame, size_t *frame_bytes) {
    dt_context *context = wire->context;
    if (!wire->block && !dt_spool_rows(wire->backlog)) {
        free_encoder(wire);
        return DT_POLL_DONE;
    }
    if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    dt_poll poll = wire->block ? DT_POLL_READY : dt_spool_pop(wire->backlog, fuel, &wire->block);
    if (poll != DT_POLL_READY) return poll;
    if (!wire->encoder) wire->encoder = dt_block_encoder_new(context);
    if (!wire->buffer) wire->buffer = dt_alloc(context->memory, DT_FRAME_BYTES);
    if (!wire->encoder || !wire->buffer) return dt_poll_no_memory(context);

    *queue = wire->keeps_labels ? wire->newest_queue : wire->block->partition;
    poll = dt_block_encode(wire->encoder, wire->block, wire->buffer, frame_bytes, fuel);
    if (poll == DT_POLL_YIELD) return poll;
    if (poll == DT_POLL_DONE) {
        dt_batch_free(wire->block);
        wire->block = NULL;
    }
    dt_burn(fuel, 300 + *frame_bytes / 8);
    *frame = wrap_frame(wire, *frame_bytes);
    return *frame ? DT_POLL_READY : dt_poll_no_memory(context);
}

void dt_wire_reader_clear(dt_wire_reader *reader) {
    dt_block_decoder_free(reader->decoder);
    dt_batch_free(reader->frame);
    *reader = (dt_wire_reader){0};
}

dt_poll dt_wire_read(dt_wire_reader *reader, dt_context *context, dt_spool *frames, dt_fuel *fuel, dt_batch **out) {
    if (!reader->decoder) reader->decoder = dt_block_decoder_new(context);
    if (!reader->decoder) return dt_poll_no_memory(context);
    for (;;) {
        dt_poll poll = reader->frame ? DT_POLL_READY : dt_spool_pop(frames, fuel, &reader->frame);
        assert(poll != DT_POLL_DONE);
        if (poll != DT_POLL_READY) return poll;
        dt_slice frame = dt_text_slice(&reader->frame->columns[0]->texts[0]);
        frame.size -= DT_FRAME_SLACK;
        poll = dt_block_decode(reader->decoder, frame, out, fuel);
        if (poll == DT_POLL_DONE) break;
        if (poll != DT_POLL_READY) return poll;
        dt_batch_free(reader->frame);
        reader->frame = NULL;
    }
    dt_wire_reader_clear(reader);
    return DT_POLL_READY;
}
