/* block_decode.c: checks each frame, inflates it if need be, and builds the batch from its payload. */
/* Optimise: rows */
#include "codec/codec.h"
#include "storage/column_decode.h"

#define MAX_COLUMNS (UINT32_C(1) << 20)

struct dt_block_decoder {
    dt_context *context;
    enum { AWAITING_FRAME, INFLATING, READING_PAYLOAD } state;
    dt_slice payload; /* What is left of it. */
    dt_batch *batch;
    uint32_t next_column;
    dt_text_run run, next_run; /* Of the column before that. */
    uint64_t text_to_skip;     /* In place of those, if that column is not wanted. */
    const uint64_t *wanted;
    uint32_t wanted_count;
    uint64_t batch_bytes;
    dt_coder *inflater; /* Made for the first deflated frame, as the next is. */
    char *inflated;
};

dt_block_decoder *dt_block_decoder_new(dt_context *context) {
    dt_block_decoder *decoder = dt_alloc_zeroed(context->memory, sizeof *decoder);
    if (decoder) decoder->context = context;
    return decoder;
}

void dt_block_decoder_free(dt_block_decoder *decoder) {
    if (!decoder) return;
    dt_coder_free(decoder->inflater);
    dt_free(decoder->inflated);
    dt_batch_free(decoder->batch);
    dt_free(decoder);
}

uint64_t dt_block_decoder_batch_bytes(const dt_block_decoder *decoder) { return decoder->batch_bytes; }

void dt_block_decoder_want(dt_block_decoder *decoder, const uint64_t *wanted, uint32_t count) {
    decoder->wanted = wanted;
    decoder->wanted_count = count;
}

static dt_poll fail_damaged(dt_block_decoder *decoder, const char *problem) {
    return dt_poll_fail(decoder->context, DT_CORRUPT, "damaged block: %s", problem);
}

/* ---- Frames ---- */

static dt_poll start_inflating(dt_block_decoder *decoder, size_t inflated_size) {
    dt_memory *memory = decoder->context->memory;
    if (!decoder->inflater) decoder->inflater = dt_deflate_codec.new_decoder(memory);
    if (!decoder->inflated) decoder->inflated = dt_alloc(memory, DT_PAYLOAD_BYTES + DT_FRAME_SLACK);
    dt_coder *coder = decoder->inflater;
    if (!coder || !decoder->inflated) return dt_poll_no_memory(decoder->context);
    coder->methods->reset(coder);
    coder->input = decoder->payload;
    coder->output = decoder->inflated;
    coder->room = inflated_size;
    decoder->payload = (dt_slice){decoder->inflated, inflated_size};
    return DT_POLL_READY;
}

static dt_poll open_frame(dt_block_decoder *decoder, dt_slice frame, dt_fuel *fuel) {
    dt_frame_header header;
    size_t size;
    if (dt_frame_size(frame.data, &size, decoder->context->error) != DT_OK) return DT_POLL_FAILED;
    memcpy(&header, frame.data, sizeof header);
    dt_burn(fuel, 100 + size / 8);
    if (size != frame.size || !dt_frame_is_intact(frame.data))
        return fail_damaged(decoder, "its checksum does not match");
    decoder->payload = (dt_slice){frame.data + sizeof header, header.stored_size};
    decoder->state = header.inflated_size ? INFLATING : READING_PAYLOAD;
    return header.inflated_size ? start_inflating(decoder, header.inflated_size) : DT_POLL_READY;
}

static dt_poll inflate_payload(dt_block_decoder *decoder, dt_fuel *fuel) {
    dt_coder *coder = decoder->inflater;
    dt_poll poll = coder->methods->run(coder, DT_FLUSH_END, fuel);
    if (poll == DT_POLL_YIELD) return poll;
    if (poll == DT_POLL_FAILED && !coder->problem) return dt_poll_no_memory(decoder->context);
    if (poll != DT_POLL_READY || !coder->is_complete || coder->room)
        return fail_damaged(decoder, "a frame does not inflate to its size");
    decoder->state = READING_PAYLOAD;
    return DT_POLL_READY;
}

/* ---- Payloads ---- */

static void skip(dt_block_decoder *decoder, size_t size) {
    decoder->payload.data += size;
    decoder->payload.size -= size;
}

static dt_poll read_block_header(dt_block_decoder *decoder) {
    dt_block_header header;
    memcpy(&header, decoder->payload.data, sizeof header);
    if (decoder->payload.size < sizeof header || header.row_count > DT_MAX_BATCH_ROWS ||
        header.column_count > MAX_COLUMNS) {
        return fail_damaged(decoder, "it has an impossible number of rows or columns");
    }
    skip(decoder, sizeof header);
    decoder->batch = dt_batch_new(decoder->context->memory, header.column_count, header.row_count);
    if (!decoder->batch) return dt_poll_no_memory(decoder->context);
    decoder->batch->partition = header.partition;
    decoder->next_column = 0;
    decoder->batch_bytes = sizeof(dt_batch);
    return DT_POLL_READY;
}

static void begin_run(dt_block_decoder *decoder, dt_text_run run) {
    decoder->run = run;
    decoder->batch_bytes += run.size;
    if (run.size) memcpy(&decoder->next_run, run.at, sizeof run);
}

static dt_poll read_column(dt_block_decoder *decoder, dt_fuel *fuel) {
    dt_context *context = decoder->context;
    dt_batch *batch = decoder->batch;
    if (decoder->next_column == batch->column_count) return fail_damaged(decoder, "bytes follow its last column");
    if (batch->column_count == decoder->wanted_count && batch->partition <= INT32_MAX &&
        !dt_bit(decoder->wanted, decoder->next_column)) {
        decoder->next_column++;
        dt_burn(fuel, 100 + batch->row_count);
        if (dt_skip_column(&decoder->payload, batch->row_count, &decoder->text_to_skip)) return DT_POLL_READY;
        return fail_damaged(decoder, "a column is malformed");
    }
    dt_vector **column = &batch->columns[decoder->next_column++];
    dt_text_run run = {0};
    dt_burn(fuel, 200 + 4 * batch->row_count);
    dt_status status = dt_decode_column(&decoder->payload, context->memory, batch->row_count, column, &run);
    if (status == DT_NO_MEMORY) return dt_poll_no_memory(context);
    if (status != DT_OK) {
        return dt_poll_fail(context, status, "damaged block: column %u is malformed", (unsigned)decoder->next_column);
    }
    decoder->batch_bytes += dt_decoded_column_bytes((*column)->type, batch->row_count);
    begin_run(decoder, run);
    return DT_POLL_READY;
}

static dt_poll read_long_text(dt_block_decoder *decoder, dt_fuel *fuel) {
    uint32_t piece = (uint32_t)DT_MIN(decoder->run.size, decoder->payload.size);
    memcpy(decoder->run.at, decoder->payload.data, piece);
    skip(decoder, piece);
    dt_burn(fuel, 100 + piece / 2);
    decoder->run.at += piece;
    decoder->run.size -= piece;
    if (!decoder->run.size) begin_run(decoder, decoder->next_run);
    if (!decoder->run.size) {
        dt_restore_prefixes(decoder->batch->columns[decoder->next_column - 1], decoder->batch->row_count);
    }
    return DT_POLL_READY;
}

static dt_poll advance(dt_block_decoder *decoder, dt_slice frame, dt_fuel *fuel) {
    if (decoder->state == AWAITING_FRAME) return open_frame(decoder, frame, fuel);
    if (decoder->state == INFLATING) return inflate_payload(decoder, fuel);
    if (!decoder->batch) return read_block_header(decoder);
    if (!decoder->text_to_skip) return decoder->run.size ? read_long_text(decoder, fuel) : read_column(decoder, fuel);
    size_t piece = (size_t)DT_MIN(decoder->text_to_skip, (uint64_t)decoder->payload.size);
    skip(decoder, piece);
    decoder->text_to_skip -= piece;
    return DT_POLL_READY;
}

dt_poll dt_block_decode(dt_block_decoder *decoder, dt_slice frame, dt_batch **out, dt_fuel *fuel) {
    do {
        dt_poll poll = dt_fuel_remains(fuel) ? advance(decoder, frame, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
    } while (decoder->payload.size);
    decoder->state = AWAITING_FRAME;
    if (decoder->run.size || decoder->text_to_skip || decoder->next_column < decoder->batch->column_count)
        return DT_POLL_READY;
    *out = decoder->batch;
    decoder->batch = NULL;
    return DT_POLL_DONE;
}
