/* convert.h: from values as a file stores them to the slots of a vector, with no value changed. */
#ifndef DT_FORMAT_PARQUET_CONVERT_H
#define DT_FORMAT_PARQUET_CONVERT_H

#include "format/parquet/parquet.h"
#include "format/parquet/store.h"

/* Where decoded values go. */
typedef struct dt_decoded {
    dt_context *context;
    const dt_parquet_type *stored;
    dt_zone *zone;     /* Or NULL: timestamps are by its clocks, and are brought to UTC. */
    bool may_truncate; /* Nanoseconds. Otherwise they fail with DT_TYPES_CHANGED, if the type has no place for them. */
    uint32_t count;
    dt_vector *vector;
    size_t bytes, enough; /* Of long text. Decoders stop at the value that makes it enough. */
    size_t longest;
} dt_decoded;

/* The bytes of one PLAIN value, or 0 for a BOOLEAN or a BYTE_ARRAY. */
uint32_t dt_parquet_width(const dt_parquet_type *stored);

static inline bool dt_decoded_is_full(const dt_decoded *out) { return out->bytes >= out->enough; }
/* How many of `count` values may be added at once, if each has up to `size` bytes. At least one. */
static inline uint32_t dt_decoded_room(const dt_decoded *out, uint32_t count, size_t size) {
    if (size <= DT_TEXT_INLINE) return count;
    return (uint32_t)dt_clamp(DT_MIN(out->enough - DT_MIN(out->bytes, out->enough), DT_BLOCK_BYTES * 2) / size, 1,
                              count);
}

/* Before a value or a row of this size is held: makes room for an outsize one, or refuses it. */
dt_poll dt_parquet_expect(dt_context *context, uint64_t size);

/* These add values, and fail or answer READY. `count` PLAIN values of a fixed width, or one of any physical type: */
dt_poll dt_decoded_add_fixed(dt_decoded *out, const char *values, uint32_t count, dt_fuel *fuel);
dt_poll dt_decoded_add(dt_decoded *out, dt_slice value, dt_fuel *fuel);
/* At least one and at most `count` PLAIN byte arrays, as far as they are at hand. The first one is. */
dt_poll dt_decoded_add_arrays(dt_decoded *out, dt_cursor *cursor, uint32_t count, dt_fuel *fuel);

#endif
