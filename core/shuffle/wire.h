/* wire.h: what makes a channel a stream. Its queues carry the frames of encoded blocks, as a pipe would, and so no
 * row crosses by reference. A queue holds each frame as a batch of one value, so it spills as any other does.
 *
 *     batches -> backlog -> encoder -> frames -> queue 0 .. n-1 -> a decoder for each reader -> batches
 *
 * Posting cannot wait and encoding takes time, so batches stand in a backlog. Whoever next uses the channel, at
 * either end, first moves all of it on. */
#ifndef DT_SHUFFLE_WIRE_H
#define DT_SHUFFLE_WIRE_H

#include "storage/block.h"
#include "storage/spool.h"

typedef struct dt_wire dt_wire;

/* A block is tagged with its queue. With `keeps_labels` it has its batch's own tag, and the backlog is for one queue
 * at a time. NULL when there is no memory. */
dt_wire *dt_wire_new(dt_context *context, bool keeps_labels);
void dt_wire_free(dt_wire *wire); /* Accepts NULL. */

/* Takes the batch. */
void dt_wire_post(dt_wire *wire, uint32_t queue, dt_batch *batch);
/* Hands over the next frame of the backlog, and says which queue it is for. DONE when the backlog is empty. */
dt_poll dt_wire_next_frame(dt_wire *wire, dt_fuel *fuel, uint32_t *queue, dt_batch **frame, size_t *frame_bytes);

/* Start with {0}. It holds memory only in the middle of a block. */
typedef struct dt_wire_reader {
    dt_block_decoder *decoder;
    dt_batch *frame;
} dt_wire_reader;

/* Checks and decodes the next block of a queue, which has all of its frames. */
dt_poll dt_wire_read(dt_wire_reader *reader, dt_context *context, dt_spool *frames, dt_fuel *fuel, dt_batch **out);
void dt_wire_reader_clear(dt_wire_reader *reader);

#endif
