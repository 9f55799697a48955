/* values.h: decodes the values of one page, in any encoding but for the dictionary's look-up. */
#ifndef DT_FORMAT_PARQUET_VALUES_H
#define DT_FORMAT_PARQUET_VALUES_H

#include "format/parquet/convert.h"
#include "format/parquet/runs.h"

/* Room that all the columns of a file share, since one is decoded at a time. */
typedef union dt_scratch {
    uint32_t indices[DT_MAX_BATCH_ROWS + DT_RUNS_SLACK];
    uint64_t words[DT_MAX_BATCH_ROWS + DT_CURSOR_SLACK / 8];
    char bytes[8 * DT_MAX_BATCH_ROWS];
} dt_scratch;

/* Start with {0}. */
typedef struct dt_values {
    dt_run_reader runs; /* Its cursor is every encoding's. */
    uint32_t encoding;
    uint32_t progress; /* In starting, or among the streams of BYTE_STREAM_SPLIT. */
    bool has_started;
    uint64_t start; /* In the store. */
    union {
        uint32_t split_done;
        struct dt_delta_values *deltas;
    };
} dt_values;

static inline bool dt_is_dictionary_encoding(uint32_t encoding) {
    return encoding == DT_PARQUET_PLAIN_DICTIONARY || encoding == DT_PARQUET_RLE_DICTIONARY;
}

/* For the values from `start` to the store's end. Nothing is read yet, since a page of NULLs may have no bytes here. */
void dt_values_open(dt_values *values, uint32_t encoding, const dt_store *store, uint64_t start, size_t window);
/* Adds up to `count` to `out`, which is not full. READY says only that it can go on. */
dt_poll dt_values_read(dt_values *values, dt_decoded *out, uint32_t count, dt_scratch *scratch, dt_fuel *fuel);
/* Of a dictionary encoding: up to `*count` indices, which are not checked. READY with at least one. */
dt_poll dt_values_read_indices(dt_values *values, uint32_t *count, dt_scratch *scratch, dt_fuel *fuel);
void dt_values_close(dt_values *values);

#endif
