/* block_reader.c: each read fetches a frame and the header of the next. So there is one call to storage for each
 * frame, with no index of their sizes and no buffer kept between blocks. */
#include "storage/block_reader.h"

#include "storage/block.h"

typedef struct dt_block_in_progress {
    dt_block_decoder *decoder;
    char *buffer;
    size_t wanted, filled; /* Nothing is wanted between two reads. */
} dt_block_in_progress;

void dt_block_reader_clear(dt_block_reader *reader) {
    if (!reader->block) return;
    dt_block_decoder_free(reader->block->decoder);
    dt_free(reader->block->buffer);
    dt_free(reader->block);
    reader->block = NULL;
}

static dt_poll fail_at(uint64_t offset, const dt_chain *chain, dt_context *context) {
    if (context->error->code != DT_CORRUPT) return DT_POLL_FAILED;
    dt_error_prepend(context->error,
                     "the temporary file, at byte %llu: ", (unsigned long long)dt_chain_place(chain, offset));
    dt_error_append(context->error, "; check the disk, or set temp_dir to another");
    return DT_POLL_FAILED;
}

static dt_poll fill_buffer(dt_block_reader *reader, const dt_chain *chain, dt_context *context, dt_fuel *fuel) {
    dt_block_in_progress *block = reader->block;
    if (!block->wanted) {
        uint64_t left = chain->end - reader->offset;
        if (left < DT_MAX(reader->frame_size, DT_FRAME_HEADER_BYTES)) {
            dt_fail(context->error, DT_CORRUPT, "damaged block: it runs past the end of what was written");
            return fail_at(chain->end - 1, chain, context);
        }
        size_t size = reader->frame_size + DT_FRAME_SLACK;
        if (!block->buffer || dt_block_size(block->buffer) < size) {
            dt_free(block->buffer);
            block->buffer = dt_alloc(context->memory, size);
            if (!block->buffer) return dt_poll_no_memory(context);
        }
        bool has_next = left >= reader->frame_size + DT_FRAME_HEADER_BYTES;
        block->wanted = reader->frame_size + (has_next ? DT_FRAME_HEADER_BYTES : 0);
        block->filled = 0;
    }
    return dt_chain_read(chain, context, reader->offset, block->buffer, block->wanted, &block->filled, fuel);
}

/* Moves past the frame in the buffer, of which there is none if only a header was read. */
static dt_status step_to_next_frame(dt_block_reader *reader, dt_error *error) {
    dt_block_in_progress *block = reader->block;
    size_t size = reader->frame_size;
    bool has_header = block->wanted > size;
    block->wanted = 0;
    reader->offset += size;
    reader->frame_size = 0;
    return has_header ? dt_frame_size(block->buffer + size, &reader->frame_size, error) : DT_OK;
}

static bool begin_block(dt_block_reader *reader, dt_context *context) {
    reader->block = dt_alloc_zeroed(context->memory, sizeof *reader->block);
    if (!reader->block) return false;
    reader->block->decoder = dt_block_decoder_new(context);
    return reader->block->decoder != NULL;
}

dt_poll dt_block_reader_next(dt_block_reader *reader, const dt_chain *chain, dt_context *context, dt_batch **out,
                             uint64_t *batch_bytes, dt_fuel *fuel) {
    if (!reader->block && !begin_block(reader, context)) return dt_poll_no_memory(context);
    dt_batch *batch = NULL;
    while (!batch) {
        dt_poll poll = fill_buffer(reader, chain, context, fuel);
        if (poll != DT_POLL_READY) return poll;
        dt_slice frame = {reader->block->buffer, reader->frame_size};
        if (frame.size) poll = dt_block_decode(reader->block->decoder, frame, &batch, fuel);
        if (poll == DT_POLL_YIELD) return poll;
        if (poll == DT_POLL_FAILED || step_to_next_frame(reader, context->error) != DT_OK) {
            dt_batch_free(batch);
            return fail_at(reader->offset, chain, context);
        }
    }
    *out = batch;
    *batch_bytes = dt_block_decoder_batch_bytes(reader->block->decoder);
    dt_block_reader_clear(reader);
    return DT_POLL_READY;
}
