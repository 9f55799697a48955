/* thrift.h: reads a struct in Thrift's compact protocol as a stream of values, so that one of any size takes no memory
 * and can pause anywhere. Each value has a path, the ids of the fields that lead to it. Lists add nothing to a path. */
#ifndef DT_FORMAT_PARQUET_THRIFT_H
#define DT_FORMAT_PARQUET_THRIFT_H

#include "format/parquet/store.h"

enum { DT_THRIFT_MAX_DEPTH = 32, DT_THRIFT_MAX_BYTES = 16 * 1024 };

/* Paths, as constants: a field of the struct at a path, where the root's is 0; and the end of such a struct. */
#define DT_FIELD(path, id) ((uint64_t)(path) << 8 | (id))
#define DT_END_OF(path) ((uint64_t)(path) | UINT64_C(1) << 63)

typedef struct dt_thrift {
    dt_cursor *cursor;
    /* The last value. A file may give a field the wrong type, so the other of these two is then zero or empty. */
    uint64_t path;
    int64_t integer;
    dt_slice bytes; /* Valid until the next. Its data is NULL if they are more than DT_THRIFT_MAX_BYTES. */
    uint32_t depth;
    struct dt_thrift_frame {
        uint64_t path;
        uint64_t left; /* Of a list's elements, or a map's keys and values. In a struct, the last field's id. */
        uint8_t types; /* Of keys and values, in four bits each. 0 for a struct. */
    } frames[DT_THRIFT_MAX_DEPTH];
} dt_thrift;

/* For a struct that starts where the cursor is. */
void dt_thrift_start(dt_thrift *thrift, dt_cursor *cursor);
/* READY with a value or the end of an inner struct, and DONE at the end of the root. */
dt_poll dt_thrift_next(dt_thrift *thrift, dt_fuel *fuel);

/* The last value as a count, a size or an enum. One that is out of range is `most`. */
static inline uint32_t dt_thrift_count(const dt_thrift *thrift, uint32_t most) {
    return (uint32_t)DT_MIN((uint64_t)thrift->integer, (uint64_t)most);
}

#endif
