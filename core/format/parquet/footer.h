/* footer.h: a file's metadata, read as a stream. One pass learns the schema and the totals. A scan then goes through
 * the row groups, and sees one column chunk at a time. So a footer's size costs no memory. */
#ifndef DT_FORMAT_PARQUET_FOOTER_H
#define DT_FORMAT_PARQUET_FOOTER_H

#include "format/parquet/parquet.h"
#include "format/parquet/thrift.h"

enum { DT_PARQUET_MAX_ELEMENTS = 200000 };

/* A node of the schema, as the footer lists them: depth first. */
typedef struct dt_element {
    dt_slice name;
    dt_parquet_type type;
    uint32_t child_count;
    uint8_t repetition;
    uint8_t converted; /* A dt_parquet_converted plus one, or 0. */
    bool has_physical;
} dt_element;

typedef struct dt_file_range {
    uint64_t offset, size;
} dt_file_range;

/* A count that is unknown is negative, and a bound that is has NULL data. */
typedef struct dt_statistics {
    dt_slice min, max;
    dt_slice old_min, old_max; /* From when all values were compared as if they had a sign. */
    int64_t null_count, nan_count;
} dt_statistics;

typedef struct dt_chunk {
    dt_file_range pages, offset_index, column_index; /* Not checked yet. */
    uint64_t entry_count, plain_size, dictionary_offset;
    uint32_t physical, codec;
    bool is_encrypted, is_elsewhere;
    dt_statistics statistics;
} dt_chunk;

typedef struct dt_footer {
    dt_context *context;
    dt_cursor cursor;
    dt_thrift thrift;
    dt_file_range range;

    /* What the first pass learns: */
    dt_string elements; /* Of dt_element. */
    dt_element element;
    uint64_t claimed_rows, row_count, plain_size;
    uint32_t group_count;
    uint32_t order_count, known_order_count; /* Of the leaves' sort orders. */
    bool is_from_polars;      /* It may count a NULL once for each page, and calls a page null if it has a NaN. */
    bool is_from_early_arrow; /* Before 4.0, when it put decimals in bytes in the wrong order (PARQUET-1655). */

    /* The row group and the chunk that a scan has come to: */
    uint64_t group_rows;
    dt_chunk chunk;
} dt_footer;

/* For a footer that is all zeros, or has been started before. */
void dt_footer_start(dt_footer *footer, const dt_store *file, dt_file_range range);
/* The first pass. The elements' names are put in the arena. */
dt_poll dt_footer_read(dt_footer *footer, dt_arena *names, dt_fuel *fuel);
/* After a new start: READY with the next `chunk`, or DONE at the end of its row group, with `group_rows`. The bounds of
 * the chunk's statistics are put in the arena, unless that is NULL. */
dt_poll dt_footer_next_chunk(dt_footer *footer, dt_arena *bounds, dt_fuel *fuel);
/* A copy with slack after it, as a page's values have. Its data is NULL when there is no memory. */
dt_slice dt_bound_copy(dt_arena *arena, dt_slice bound);
void dt_footer_clear(dt_footer *footer);

#endif
