/* block_encode.c: lays the columns of a batch out in frames, and deflates those when asked.
 * A column never crosses from one frame to the next, but the long text that follows it is cut wherever one is full. */
/* Optimise: rows */
#include "codec/codec.h"
#include "storage/column_encode.h"

struct dt_block_encoder {
    dt_compression compression;
    bool in_block, deflating;
    uint32_t next_column;
    uint32_t next_text; /* Of `long_texts`, */
    size_t text_copied; /* and how much of that one is done. */
    size_t payload_size;
    uint64_t batch_bytes;
    dt_coder *deflater; /* Only with zlib, as the next is. */
    char *deflated;
    dt_long_texts long_texts;
};

dt_block_encoder *dt_block_encoder_new(dt_context *context) {
    dt_block_encoder *encoder = dt_alloc(context->memory, sizeof *encoder);
    if (!encoder) return NULL;
    memset(encoder, 0, offsetof(dt_block_encoder, long_texts.slots));
    encoder->compression = context->compression;
    if (encoder->compression != DT_COMPRESSION_ZLIB) return encoder;
    encoder->deflater = dt_deflate_codec.new_encoder(context->memory);
    encoder->deflated = dt_alloc(context->memory, DT_PAYLOAD_BYTES);
    if (encoder->deflater && encoder->deflated) return encoder;
    dt_block_encoder_free(encoder);
    return NULL;
}

void dt_block_encoder_free(dt_block_encoder *encoder) {
    if (!encoder) return;
    dt_coder_free(encoder->deflater);
    dt_free(encoder->deflated);
    dt_free(encoder);
}

uint64_t dt_block_encoder_batch_bytes(const dt_block_encoder *encoder) { return encoder->batch_bytes; }

static bool has_long_text(const dt_block_encoder *encoder) { return encoder->next_text < encoder->long_texts.count; }

static bool has_more(const dt_block_encoder *encoder, const dt_batch *batch) {
    return has_long_text(encoder) || encoder->next_column < batch->column_count;
}

static void begin_block(dt_block_encoder *encoder, const dt_batch *batch, char *payload) {
    dt_block_header header = {batch->row_count, batch->column_count, batch->partition};
    memcpy(payload, &header, sizeof header);
    encoder->payload_size = sizeof header;
    encoder->next_column = 0;
    encoder->batch_bytes = sizeof *batch;
    encoder->in_block = true;
}

/* False when the frame is full. */
static bool put_long_text(dt_block_encoder *encoder, char *payload, dt_fuel *fuel) {
    const dt_long_texts *texts = &encoder->long_texts;
    size_t size = encoder->payload_size, copied = encoder->text_copied;
    uint32_t next = encoder->next_text;
    for (; next < texts->count; next++, copied = 0) {
        const dt_text *text = &texts->views[texts->slots[next]];
        size_t piece = DT_MIN(text->size - copied, DT_PAYLOAD_BYTES - size);
        dt_text_copy_bytes(payload + size, text->data + copied, piece);
        size += piece;
        copied += piece;
        if (copied < text->size) break;
    }
    dt_burn(fuel, 8 * (next - encoder->next_text) + (size - encoder->payload_size) / 4);
    encoder->payload_size = size;
    encoder->text_copied = copied;
    encoder->next_text = next;
    return next == texts->count;
}

/* False when the frame is full. */
static bool put_column(dt_block_encoder *encoder, const dt_batch *batch, char *payload, dt_fuel *fuel) {
    dt_type type = batch->columns[encoder->next_column]->type;
    if (encoder->payload_size + dt_encoded_column_max(type, batch->row_count) > DT_PAYLOAD_BYTES) return false;
    char *end = dt_encode_column(payload + encoder->payload_size, batch, encoder->next_column++,
                                 encoder->compression != DT_COMPRESSION_NONE, &encoder->long_texts, fuel);
    encoder->payload_size = (size_t)(end - payload);
    encoder->next_text = 0;
    encoder->batch_bytes += dt_decoded_column_bytes(type, batch->row_count) + encoder->long_texts.bytes;
    return true;
}

static dt_poll fill_payload(dt_block_encoder *encoder, const dt_batch *batch, char *payload, dt_fuel *fuel) {
    if (!encoder->in_block) begin_block(encoder, batch, payload);
    for (bool has_room = true; has_room && has_more(encoder, batch);) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        has_room =
            has_long_text(encoder) ? put_long_text(encoder, payload, fuel) : put_column(encoder, batch, payload, fuel);
    }
    return DT_POLL_READY;
}

/* READY when the payload has been replaced by a smaller one, and WAIT_OUTPUT when there is none. */
static dt_poll deflate_payload(dt_block_encoder *encoder, char *payload, dt_fuel *fuel) {
    dt_coder *coder = encoder->deflater;
    if (!encoder->deflating) {
        coder->methods->reset(coder);
        coder->input = (dt_slice){payload, encoder->payload_size};
        coder->output = encoder->deflated;
        coder->room = encoder->payload_size;
    }
    dt_poll poll = coder->methods->run(coder, DT_FLUSH_END, fuel);
    encoder->deflating = poll == DT_POLL_YIELD;
    if (poll == DT_POLL_READY) memcpy(payload, encoder->deflated, encoder->payload_size - coder->room);
    return poll;
}

dt_poll dt_block_encode(dt_block_encoder *encoder, const dt_batch *batch, char *frame, size_t *size, dt_fuel *fuel) {
    char *payload = frame + DT_FRAME_HEADER_BYTES;
    if (!encoder->deflating && fill_payload(encoder, batch, payload, fuel) == DT_POLL_YIELD) return DT_POLL_YIELD;
    size_t stored_size = encoder->payload_size, inflated_size = 0;
    if (encoder->compression == DT_COMPRESSION_ZLIB) {
        dt_poll poll = deflate_payload(encoder, payload, fuel);
        if (poll == DT_POLL_YIELD) return poll;
        if (poll == DT_POLL_READY) {
            inflated_size = stored_size;
            stored_size -= encoder->deflater->room;
        }
    }
    *size = dt_frame_seal(frame, stored_size, inflated_size);
    dt_burn(fuel, 100 + stored_size / 8);
    encoder->payload_size = 0;
    encoder->in_block = has_more(encoder, batch);
    return encoder->in_block ? DT_POLL_READY : DT_POLL_DONE;
}
