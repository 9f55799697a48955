/* rows.h: one sorted input, read at several places at once.
 *
 * Each reader goes forwards at its own pace, and has a spool of just the columns that it wants. The one in front pulls
 * the input for all. So only the rows between readers are held, and those spill. Rows are numbered from 0. */
#ifndef DT_OPS_WINDOW_ROWS_H
#define DT_OPS_WINDOW_ROWS_H

#include "ops/window/window.h"
#include "storage/spool.h"

/* The column after the input's own says how each row stands to the one before it. */
enum { DT_MARK_NONE, DT_MARK_NEW_PEERS, DT_MARK_NEW_PARTITION };

/* Start with {.input = input, .spec = spec, .arena = {memory}}. It borrows the first two. */
typedef struct dt_window_rows {
    dt_operator *input;
    const dt_window_spec *spec;
    dt_arena arena; /* Has the readers. */
    struct dt_row_reader *readers;
    dt_batch *last_keys; /* Of the last row that was pulled. */
    bool marks_peers;
} dt_window_rows;

typedef struct dt_row_reader {
    dt_batch *batch;     /* Flat. */
    uint64_t first, end; /* Its rows. */
    dt_window_rows *rows;
    dt_spool *spool;
    const uint32_t *columns;
    uint32_t column_count;
    struct dt_row_reader *next;
} dt_row_reader;

void dt_window_rows_clear(dt_window_rows *rows);
/* A reader of the columns at those positions, which outlive it (NULL: the first `count`). Before any row is read. */
dt_row_reader *dt_row_reader_new(dt_window_rows *rows, const uint32_t *columns, uint32_t count);
dt_poll dt_row_reader_advance(dt_row_reader *reader, uint64_t row, dt_fuel *fuel);

/* Goes on to the batch that has that row. DONE when the input ends before it. */
static inline dt_poll dt_row_reader_seek(dt_row_reader *reader, uint64_t row, dt_fuel *fuel) {
    return row < reader->end ? DT_POLL_READY : dt_row_reader_advance(reader, row, fuel);
}

/* Those rows of a batch, flat, and after them `more` columns for the caller to fill. */
dt_batch *dt_batch_widen(const dt_batch *batch, uint32_t first, uint32_t count, uint32_t more);

#endif
