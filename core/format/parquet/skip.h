/* skip.h: which rows of a row group a filter may want, by the statistics of its chunks and of their pages. */
#ifndef DT_FORMAT_PARQUET_SKIP_H
#define DT_FORMAT_PARQUET_SKIP_H

#include "expr/bounds.h"
#include "format/parquet/footer.h"
#include "format/parquet/leaf.h"

typedef struct dt_row_range {
    uint64_t first, end;
} dt_row_range;

/* Where a leaf finds a range of rows: as dt_leaf_skip takes it. */
typedef struct dt_range_pages {
    uint64_t page, rows_in_page, end;
} dt_range_pages;

/* A column that the filter names, and that is one leaf. */
typedef struct dt_tested_column {
    uint32_t id;
    const dt_leaf *leaf;
    dt_chunk chunk;
    dt_bounds bounds;
    dt_vector *ends; /* Has the bytes of the bounds. */
} dt_tested_column;

/* Start with the first six fields, and the memory of its strings and its arena. */
typedef struct dt_skipper {
    dt_pages *pages;
    const dt_footer *footer;
    dt_scan_filter filter;
    dt_tested_column *columns; /* In the order of their ids. */
    uint32_t column_count;
    uint32_t most_ranges; /* Beyond that, rows between them are read too. */

    dt_string ranges; /* The result, of dt_row_range in their order. */
    uint64_t skipped_pages;
    dt_arena arena, mark; /* For the bytes of statistics. Its owner clears it before each row group. */

    enum { DT_SKIP_CHUNKS, DT_SKIP_CHOOSING_INDEX, DT_SKIP_COLUMN_INDEX, DT_SKIP_OFFSET_INDEX } state;
    uint32_t next_column, next_condition, next_range;
    dt_string page_statistics, kept;
    uint32_t counts[5]; /* Of the lists of a column index. */

    /* In an offset index: */
    bool is_in_index, is_sound, has_page, has_ended;
    uint32_t page_count;
    uint64_t offset, size, first_row; /* Of the location that is being read. */
    dt_file_range page, following;
    dt_row_range page_rows;
} dt_skipper;

static inline uint32_t dt_range_count(const dt_skipper *self) {
    return (uint32_t)(self->ranges.size / sizeof(dt_row_range));
}
static inline const dt_row_range *dt_ranges(const dt_skipper *self) { return (const void *)self->ranges.data; }

/* Finds the ranges, once the columns have their chunks and the footer has the group's rows. */
dt_poll dt_skipper_choose(dt_skipper *self, dt_fuel *fuel);
/* Fills in a place for each range from a leaf's offset index, and counts the pages that no range needs. */
dt_poll dt_skipper_locate(dt_skipper *self, const dt_leaf *leaf, dt_file_range offset_index, dt_range_pages *places,
                          dt_fuel *fuel);
void dt_skipper_clear(dt_skipper *self);

#endif
