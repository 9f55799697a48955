/* write_index.h: the page index of one chunk: a ColumnIndex of the pages' bounds, and an OffsetIndex of their places.
 */
#ifndef DT_FORMAT_PARQUET_WRITE_INDEX_H
#define DT_FORMAT_PARQUET_WRITE_INDEX_H

#include "format/parquet/write_statistics.h"

typedef struct dt_written_index {
    dt_thrift_writer lists[4];  /* The items of the ColumnIndex. */
    dt_string pages;            /* A dt_written_page for each. */
    dt_written_statistics last; /* Of the last page that had values, as its bounds will be compared. */
    bool has_risen, has_fallen;
    bool lacks_bounds; /* It then has only an OffsetIndex. */
    bool is_dropped;   /* It has neither. */
} dt_written_index;

typedef struct dt_written_page {
    uint64_t size, first_row;
} dt_written_page;

void dt_written_index_start(dt_written_index *self, dt_memory *memory);
void dt_written_index_add(dt_written_index *self, dt_written_page page, const dt_written_statistics *statistics,
                          const dt_parquet_type *type);
/* These write nothing for an index that the chunk lacks. `offset` is that of the first data page. */
void dt_thrift_put_column_index(dt_thrift_writer *writer, const dt_written_index *index);
void dt_thrift_put_offset_index(dt_thrift_writer *writer, const dt_written_index *index, uint64_t offset);
void dt_written_index_clear(dt_written_index *self); /* Accepts one that is all zeros. */

#endif
