/* deltas.h: integers in the DELTA_BINARY_PACKED encoding, which the two delta encodings of bytes use for lengths. */
#ifndef DT_FORMAT_PARQUET_DELTAS_H
#define DT_FORMAT_PARQUET_DELTAS_H

#include "format/parquet/store.h"

enum { DT_MAX_MINIBLOCKS = 256 }; /* In a block. Writers have 4 or 8. */

typedef struct dt_deltas {
    dt_cursor cursor;
    bool has_header, owes_first;
    uint8_t bit;
    uint64_t left, last, least; /* The values to come, the one before them, and the block's least delta. */
    uint32_t miniblock_size, miniblock_count, next_miniblock, left_in_miniblock;
    uint8_t widths[DT_MAX_MINIBLOCKS];
} dt_deltas;

/* From where the cursor is. */
static inline void dt_deltas_start(dt_deltas *deltas) { deltas->has_header = false; }
/* Goes on from `*done`, counting there, until `count` are in `out` (READY) or it has to pause. */
dt_poll dt_deltas_read(dt_deltas *deltas, uint64_t *out, uint32_t count, uint32_t *done, dt_fuel *fuel);
/* Moves the cursor to the byte after the last value. */
dt_poll dt_deltas_pass(dt_deltas *deltas, dt_fuel *fuel);

#endif
