/* write_chunk.h: encodes the values of one leaf in one row group as pages. The bytes depend on the values alone, and
 * not on how they are cut into pieces. */
#ifndef DT_FORMAT_PARQUET_WRITE_CHUNK_H
#define DT_FORMAT_PARQUET_WRITE_CHUNK_H

#include "format/parquet/write_index.h"
#include "format/parquet/write_queue.h"
#include "format/parquet/write_schema.h"

typedef struct dt_written_chunk {
    uint32_t leaf;
    dt_byte_queue dictionary_page, data_pages;           /* In the order of the file. */
    uint64_t plain_size;                                 /* Of those, were they not compressed. */
    uint32_t distinct;                                   /* The entries of its dictionary, or 0. */
    uint32_t page_counts[DT_PARQUET_RLE_DICTIONARY + 1]; /* The data pages of each encoding. */
    dt_written_statistics statistics;
    dt_written_index index;
} dt_written_chunk;

typedef struct dt_chunk_writer dt_chunk_writer;

typedef struct dt_chunk_settings {
    const dt_codec_class *codec; /* Or NULL. */
    bool has_deltas;
    /* A leaf whose values do not fit the type that it was read from gets the usual one, in the schema. Otherwise that
     * is an error. */
    bool may_retype;
} dt_chunk_settings;

/* NULL when there is no memory. */
dt_chunk_writer *dt_chunk_writer_new(dt_context *context, dt_written_schema *schema, dt_chunk_settings settings);
void dt_chunk_writer_free(dt_chunk_writer *self); /* Accepts NULL. */

/* Takes the spool of the leaf's pieces, which has at least one. */
void dt_chunk_writer_start(dt_chunk_writer *self, uint32_t leaf, dt_spool *pieces);
/* Lends the chunk, until the next start. */
dt_poll dt_chunk_writer_run(dt_chunk_writer *self, dt_fuel *fuel, dt_written_chunk **out);

#endif
