/* layout.h: what the writer and the reader of .dvt files agree on. docs/formats.md specifies it.
 *
 *     header | schema blocks | data blocks | end marker | index blocks | trailer
 *
 * All but the header and the trailer are blocks, told apart by their `partition`, so each has a checksum. Nothing
 * refers forward, so a file can be written to a pipe and read from one. */
#ifndef DT_FORMAT_DVT_LAYOUT_H
#define DT_FORMAT_DVT_LAYOUT_H

#include "column/batch.h"

/* The header is the magic and the version; the trailer is the end marker's offset and the magic. */
#define DT_DVT_MAGIC "\211DVT\r\n\032\n"
#define DT_DVT_MAGIC_BYTES 8
#define DT_DVT_VERSION 2
#define DT_DVT_HEADER_BYTES 16
#define DT_DVT_TRAILER_BYTES 16

#define DT_DVT_SCHEMA_TAG UINT32_C(0xffffffff)
#define DT_DVT_END_TAG UINT32_C(0xfffffffe)
#define DT_DVT_INDEX_TAG UINT32_C(0xfffffffd)
#define DT_DVT_MAX_PARTITION INT32_MAX

/* A schema or index block has at most this many rows, and the schema ends with the first block that has fewer. */
#define DT_DVT_LIST_ROWS 256

/* The columns of those blocks. The schema's are text, except that version 1 has a type's id. All others are int64. */
enum { DT_DVT_NAME, DT_DVT_TYPE, DT_DVT_SCHEMA_COLUMNS };
enum { DT_DVT_ROWS, DT_DVT_RUNS, DT_DVT_WIDEST_ROW, DT_DVT_VALUE_BYTES, DT_DVT_END_COLUMNS };
/* A run is consecutive data blocks of one partition. */
enum { DT_DVT_RUN_PARTITION, DT_DVT_RUN_OFFSET, DT_DVT_RUN_ROWS, DT_DVT_INDEX_COLUMNS };

/* At least the long text of any one row of a flat batch. */
static inline uint64_t dt_dvt_widest_row(const dt_batch *batch) {
    uint64_t bytes = 0;
    for (uint32_t column = 0; column < batch->column_count; column++) {
        const dt_vector *vector = batch->columns[column];
        uint32_t longest = 0;
        for (uint32_t row = 0; vector && vector->heap && row < batch->row_count; row++) {
            longest = DT_MAX(longest, vector->texts[row].size);
        }
        bytes += longest;
    }
    return bytes;
}

#endif
