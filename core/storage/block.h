/* block.h: a batch as bytes, and back. docs/formats.md specifies them.
 *
 * A block is one or more frames, each small and with a checksum of its own. So both directions work in one fixed
 * buffer however large a row is, and no byte is used before it has been checked. Nothing here does I/O. */
#ifndef DT_STORAGE_BLOCK_H
#define DT_STORAGE_BLOCK_H

#include "sched/context.h"

#define DT_FRAME_HEADER_BYTES 16
#define DT_FRAME_BYTES (60 * DT_KIB) /* Room for any frame and its slack. */
#define DT_FRAME_SLACK 32            /* The decoder reads, and ignores, this many bytes after a frame. */

typedef struct dt_block_encoder dt_block_encoder;

/* Compresses as the context says. NULL when there is no memory. */
dt_block_encoder *dt_block_encoder_new(dt_context *context);
/* Makes the next frame of a batch of any form, in DT_FRAME_BYTES at `frame`. Answers YIELD, or with the frame's `size`
 * READY when more follow and DONE for the last, after which the encoder takes another batch. */
dt_poll dt_block_encode(dt_block_encoder *encoder, const dt_batch *batch, char *frame, size_t *size, dt_fuel *fuel);
/* About the memory that the last block takes once it is decoded. The decoder gives the same figure. */
uint64_t dt_block_encoder_batch_bytes(const dt_block_encoder *encoder);
void dt_block_encoder_free(dt_block_encoder *encoder); /* Accepts NULL. */

/* Both functions below fail with DT_CORRUPT and say what is wrong. The caller knows the place, and prepends it. */

/* Reads the header of a frame at `bytes`, and gives the size of the whole frame. */
dt_status dt_frame_size(const char *bytes, size_t *size, dt_error *error);

typedef struct dt_block_decoder dt_block_decoder;

dt_block_decoder *dt_block_decoder_new(dt_context *context);
/* From now on, a block of `count` columns with a partition below 2^31 has NULL for those whose bit in `wanted` is 0. */
void dt_block_decoder_want(dt_block_decoder *decoder, const uint64_t *wanted, uint32_t count);
/* Takes the next frame, of the size that dt_frame_size gave. Answers YIELD to be given the same one again, READY
 * when the block has more frames, and DONE with a flat batch after its last. */
dt_poll dt_block_decode(dt_block_decoder *decoder, dt_slice frame, dt_batch **out, dt_fuel *fuel);
uint64_t dt_block_decoder_batch_bytes(const dt_block_decoder *decoder);
void dt_block_decoder_free(dt_block_decoder *decoder); /* Accepts NULL. */

#endif
