/* gather.h: makes batches from rows that are picked from many others, a column at a time.
 * Sorting and merging decide an order of row references; this is the only place where they move rows. */
#ifndef DT_OPS_SORT_GATHER_H
#define DT_OPS_SORT_GATHER_H

#include "sched/context.h"

/* A row reference is the number of a source batch above the number of one of its rows. */
enum { DT_REF_ROW_BITS = 11, DT_REF_SOURCE_BITS = 9, DT_MAX_SOURCES = 1 << DT_REF_SOURCE_BITS };
_Static_assert(DT_MAX_BATCH_ROWS <= 1 << DT_REF_ROW_BITS, "a reference reaches every row of a batch");

static inline uint32_t dt_ref(uint32_t source, uint32_t row) { return source << DT_REF_ROW_BITS | row; }
static inline uint32_t dt_ref_source(uint64_t ref) { return (ref >> DT_REF_ROW_BITS) & (DT_MAX_SOURCES - 1); }
static inline uint32_t dt_ref_row(uint64_t ref) { return ref & ((1 << DT_REF_ROW_BITS) - 1); }

typedef struct dt_gather {
    dt_context *context;
    const dt_schema *schema;
    const dt_batch **sources; /* Flat, and borrowed. */
    struct dt_gather_column *columns;
    size_t row_width;
    size_t max_bytes;   /* Of a batch. May be changed between batches. */
    uint64_t rows_left; /* No more are to come, so no batch needs room for more. */
    dt_batch *batch;    /* The one being filled. */
    uint32_t capacity;
    size_t text_bytes;
    size_t text_per_row; /* In the last batch, to size the next. */
    bool full;
} dt_gather;

bool dt_gather_init(dt_gather *gather, dt_context *context, const dt_schema *schema, uint32_t source_count,
                    size_t max_bytes, uint64_t rows_left);
void dt_gather_clear(dt_gather *gather); /* Accepts one that is all zeros. */
void dt_gather_set_source(dt_gather *gather, uint32_t source, const dt_batch *batch);

/* For a source that is read in order among many, which is more than the processor can follow: asks for the long text of
 * `count` rows, and for the slots of as many after them. */
void dt_gather_prefetch(const dt_gather *gather, const dt_batch *source, uint32_t first, uint32_t count);

/* Appends rows to a batch that is not full, and says how many: all, unless it is then full. Only the low bits of a
 * reference count. False when there is no memory. */
bool dt_gather_add(dt_gather *gather, const uint64_t *refs, uint32_t count, uint32_t *taken, dt_fuel *fuel);
/* Hands over the batch so far, or NULL if there are no rows. */
dt_batch *dt_gather_take(dt_gather *gather);

/* The bytes of the long ones among `count` texts. */
static inline uint64_t dt_long_text_bytes(const dt_text *texts, uint32_t count) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++) bytes += dt_text_is_inline(&texts[i]) ? 0 : texts[i].size;
    return bytes;
}

#endif
