/* block_reader.h: reads the blocks of a chain, one after another. */
#ifndef DT_STORAGE_BLOCK_READER_H
#define DT_STORAGE_BLOCK_READER_H

#include "storage/spill_file.h"

/* Start with {0}. It holds memory only in the middle of a block. */
typedef struct dt_block_reader {
    uint64_t offset;   /* Of the next frame. */
    size_t frame_size; /* Of that frame, or 0 while its header has not been seen. */
    struct dt_block_in_progress *block;
} dt_block_reader;

/* The chain has a whole block at the reader's offset. `batch_bytes` is the figure that its encoder gave. */
dt_poll dt_block_reader_next(dt_block_reader *reader, const dt_chain *chain, dt_context *context, dt_batch **out,
                             uint64_t *batch_bytes, dt_fuel *fuel);
void dt_block_reader_clear(dt_block_reader *reader);

#endif
