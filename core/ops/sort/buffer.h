/* buffer.h: the rows of one run. It is filled, then gives them back in order, and is then empty again. */
#ifndef DT_OPS_SORT_BUFFER_H
#define DT_OPS_SORT_BUFFER_H

#include "column/appender.h"
#include "ops/sort/radix.h"
#include "ops/sort/sort.h"

typedef struct dt_sort_buffer {
    dt_context *context;
    const dt_sort_spec *spec;
    dt_batch_list batches;
    dt_appender appender; /* Packs the rows of batches that are not worth keeping as they are. */
    uint32_t batch_count, row_count;
    bool has_large_batch; /* Too large to be given as it is. */
    dt_radix radix;       /* Has room for every row, so that a spill needs no more. */
    dt_gather gather;
    uint32_t rows_given;
    uint32_t run_count;
} dt_sort_buffer;

static inline bool dt_sort_keeps_order(const dt_sort_spec *spec) {
    return !spec->key_count && spec->limit == DT_NO_LIMIT;
}

void dt_sort_buffer_init(dt_sort_buffer *buffer, dt_context *context, const dt_sort_spec *spec);
/* Also frees the room for sorting, which an emptied buffer keeps for the next run. It may be filled again. */
void dt_sort_buffer_clear(dt_sort_buffer *buffer);

size_t dt_sort_buffer_bytes(const dt_sort_buffer *buffer);
bool dt_sort_buffer_is_full(const dt_sort_buffer *buffer);
/* Takes some rows of a flat batch, from `*first` on, and moves that past them. */
dt_poll dt_sort_buffer_add(dt_sort_buffer *buffer, const dt_batch *batch, uint32_t *first, dt_fuel *fuel);
/* Gives the next rows in order, up to the spec's limit, in a batch of about `max_bytes`. Rows that keep their order may
 * stay in their batch, of up to a quarter of the share. It never waits. */
dt_poll dt_sort_buffer_next(dt_sort_buffer *buffer, size_t max_bytes, dt_fuel *fuel, dt_batch **out);

#endif
