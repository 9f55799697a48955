/* write_footer.h: all that follows the last row group: the page index, the FileMetaData, and the trailer. What the
 * row groups add to it waits in spools, so a footer may be far larger than memory. */
#ifndef DT_FORMAT_PARQUET_WRITE_FOOTER_H
#define DT_FORMAT_PARQUET_WRITE_FOOTER_H

#include "format/parquet/write_chunk.h"

typedef struct dt_footer_writer {
    const dt_written_schema *schema;
    dt_parquet_codec codec;
    dt_thrift_writer thrift;
    dt_byte_queue column_indexes, offset_indexes, row_groups;
    uint64_t row_count, group_count;
    uint64_t group_offset, group_plain_size;
    /* While it is being sent: */
    int part;
    uint32_t item; /* Of that part. */
    size_t sent;   /* Of the bytes of `thrift`. */
    uint64_t column_index_offset, offset_index_offset, offset;
} dt_footer_writer;

void dt_footer_writer_init(dt_footer_writer *self, dt_context *context, const dt_written_schema *schema,
                           dt_parquet_codec codec);
/* Enters a chunk that is about to be written at `offset`. They come in the order of the file. `rows` are those of its
 * row group. False when there is no memory. */
bool dt_footer_writer_add(dt_footer_writer *self, const dt_written_chunk *chunk, uint64_t offset, uint64_t rows,
                          dt_fuel *fuel);
/* Gives the sink more of it, or answers DONE. */
dt_poll dt_footer_writer_send(dt_footer_writer *self, dt_sink *sink, dt_fuel *fuel);
void dt_footer_writer_clear(dt_footer_writer *self);

#endif
