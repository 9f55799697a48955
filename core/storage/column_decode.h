/* column_decode.h: one column of a block, checked as it is read. */
#ifndef DT_STORAGE_COLUMN_DECODE_H
#define DT_STORAGE_COLUMN_DECODE_H

#include "storage/block_layout.h"

/* Heap room that waits for the bytes of some long texts. Until they come, each run holds in its own first bytes, of
 * which there are more than DT_TEXT_INLINE, the description of the next. The last one's has no size. */
typedef struct __attribute__((packed)) dt_text_run {
    char *at;
    uint32_t size;
} dt_text_run;

/* Takes a column off the front of `payload`, which has DT_FRAME_SLACK after it. Fails, without words, with DT_CORRUPT
 * or DT_NO_MEMORY, and the caller releases `*out` in any case. If `*run` then has a size, the caller fills the runs
 * and calls dt_restore_prefixes. */
dt_status dt_decode_column(dt_slice *payload, dt_memory *memory, uint32_t row_count, dt_vector **out, dt_text_run *run);
void dt_restore_prefixes(dt_vector *vector, uint32_t row_count);
/* Takes a column off without decoding it, and gives the size of the long text that follows. False if it is malformed.
 */
bool dt_skip_column(dt_slice *payload, uint32_t row_count, uint64_t *long_text_bytes);

#endif
