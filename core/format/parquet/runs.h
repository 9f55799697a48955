/* runs.h: small integers in runs that are repeated or bit-packed: levels, dictionary indices and booleans. */
#ifndef DT_FORMAT_PARQUET_RUNS_H
#define DT_FORMAT_PARQUET_RUNS_H

#include "format/parquet/store.h"

typedef struct dt_run_reader {
    dt_cursor cursor;
    uint32_t left, value; /* Of the run. */
    uint8_t width;        /* In bits, at most 32. */
    uint8_t bit;          /* Where the next packed value starts, in the cursor's byte. */
    enum { DT_RUN_REPEATED, DT_RUN_PACKED, DT_RUN_PACKED_FROM_TOP /* The old BIT_PACKED encoding. */ } kind;
} dt_run_reader;

/* For the RLE encoding, from where the cursor is. */
static inline void dt_runs_start(dt_run_reader *runs, unsigned width) {
    *runs = (dt_run_reader){runs->cursor, .width = (uint8_t)width};
}

/* For values that are all one packed run, with no header. */
static inline void dt_runs_start_packed(dt_run_reader *runs, unsigned width, bool is_from_top) {
    *runs = (dt_run_reader){runs->cursor,   UINT32_MAX, 0,
                            (uint8_t)width, 0,          is_from_top ? DT_RUN_PACKED_FROM_TOP : DT_RUN_PACKED};
}

/* `out` has room for this many more than are asked for. */
enum { DT_RUNS_SLACK = 8 };

/* Both go on from `*done`, counting there, until `count` are in `out` (READY) or they have to pause. */
dt_poll dt_runs_read(dt_run_reader *runs, uint32_t *out, uint32_t count, uint32_t *done, dt_fuel *fuel);
dt_poll dt_runs_read_levels(dt_run_reader *runs, uint8_t *out, uint32_t count, uint32_t *done, dt_fuel *fuel);

#endif
