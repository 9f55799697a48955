/* write_statistics.h: the bounds and the NULLs of pages and of chunks. */
#ifndef DT_FORMAT_PARQUET_WRITE_STATISTICS_H
#define DT_FORMAT_PARQUET_WRITE_STATISTICS_H

#include "column/text.h"
#include "format/parquet/write_thrift.h"

/* A longer value is cut. */
enum { DT_BOUND_BYTES = 64 };

/* Bytes that order as the value does, whatever its type. One more than DT_BOUND_BYTES shows that it was cut. */
typedef struct dt_value_bound {
    uint8_t size;
    char bytes[DT_BOUND_BYTES + 1];
} dt_value_bound;

/* Start with {0}. */
typedef struct dt_written_statistics {
    uint64_t values, nulls;
    bool has_nan;
    dt_value_bound least, greatest; /* Once there are values. */
} dt_written_statistics;

/* These take in at least one value. The first returns how far apart the least and the greatest word are.
 * `keys` are views that order as the stored `views` do. */
uint64_t dt_bound_words(dt_written_statistics *self, const dt_parquet_type *type, const uint64_t *words, size_t count);
void dt_bound_views(dt_written_statistics *self, const dt_parquet_type *type, const dt_text *views, const dt_text *keys,
                    size_t count);
void dt_written_statistics_add(dt_written_statistics *self, const dt_written_statistics *more);
/* Makes the bounds PLAIN, for a file. False if there are none to give. */
bool dt_written_statistics_spell(dt_written_statistics *statistics, const dt_parquet_type *type);
/* `distinct` is 0 if it is not known. */
void dt_thrift_put_statistics(dt_thrift_writer *writer, unsigned id, const dt_written_statistics *statistics,
                              const dt_parquet_type *type, uint32_t distinct);

static inline dt_slice dt_value_bound_slice(const dt_value_bound *bound) {
    return (dt_slice){bound->bytes, bound->size};
}

/* Negative, zero or positive. */
static inline int dt_value_bound_compare(const dt_value_bound *a, const dt_value_bound *b) {
    int order = memcmp(a->bytes, b->bytes, DT_MIN(a->size, b->size));
    return order ? order : a->size - b->size;
}

#endif
