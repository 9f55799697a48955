/* column_encode.h: one column of a block, apart from the bytes of its long text. */
#ifndef DT_STORAGE_COLUMN_ENCODE_H
#define DT_STORAGE_COLUMN_ENCODE_H

#include "storage/block_layout.h"

/* The texts whose bytes are to follow the column. */
typedef struct dt_long_texts {
    const dt_text *views;
    uint64_t bytes;
    uint32_t count;
    uint32_t slots[DT_MAX_BATCH_ROWS];
} dt_long_texts;

/* The most that a column can take: for text an index, a size and short bytes in each row. */
static inline size_t dt_encoded_column_max(dt_type type, uint32_t row_count) {
    size_t header = 34 + (dt_type_is_nested(type) ? dt_type_nested(type)->name.size : 0);
    return header + row_count / 8 + row_count * (dt_type_is_view(type) ? 2 + 4 + DT_TEXT_INLINE : dt_type_width(type));
}

/* Returns the end of what it wrote, and may overrun that by DT_FRAME_SLACK. Without `light` it looks for no encoding
 * that it can do without. */
char *dt_encode_column(char *out, const dt_batch *batch, uint32_t column, bool light, dt_long_texts *long_texts,
                       dt_fuel *fuel);

#endif
