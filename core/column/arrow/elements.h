/* elements.h: one of Arrow's lists, structs or maps as the bytes of a nested value. It can pause at any element.
 *
 * An element starts with its size, so the bytes are written from the last to the first. Those that the room cannot
 * hold are only counted, and a second pass with room of exactly that size writes them. */
#ifndef DT_COLUMN_ARROW_ELEMENTS_H
#define DT_COLUMN_ARROW_ELEMENTS_H

#include "column/arrow/column.h"

/* A nested value that is being written. */
typedef struct dt_arrow_level {
    const dt_arrow_column *column;
    int64_t first;       /* Its position in the column's children. */
    uint64_t left;       /* The elements still to write. */
    uint64_t size_after; /* The bytes that follow it. */
} dt_arrow_level;

typedef struct dt_arrow_encoder {
    char *room;
    size_t capacity;
    uint64_t size; /* The bytes so far. If they fit, they end where the room does. */
    uint64_t element_count;
    uint32_t depth; /* 0 when it has finished. */
    dt_arrow_level levels[DT_MAX_TYPE_DEPTH];
} dt_arrow_encoder;

dt_status dt_arrow_encoder_start(dt_arrow_encoder *encoder, dt_arrow_place place, char *room, size_t capacity,
                                 dt_error *error);
/* DT_AGAIN when `*fuel` is spent. A value of more than `most_bytes` ends early, with a `size` beyond that. */
dt_status dt_arrow_encoder_resume(dt_arrow_encoder *encoder, uint64_t most_bytes, int64_t *fuel, dt_error *error);

#endif
