/* non_rows.h: the lines below a header that are not rows of its table. */
#ifndef DT_FORMAT_CSV_NON_ROWS_H
#define DT_FORMAT_CSV_NON_ROWS_H

#include "base/string.h"
#include "format/csv/scan.h"

#define DT_UNKNOWN_ROW_COUNT ((UINT64_C(1) << 40) - 1)

typedef struct dt_table_line {
    dt_slice text;
    uint32_t width;
    const dt_dialect *dialect;
    uint32_t table_width;
    size_t header_size; /* 0 unless a line that repeats the header is no row. */
    uint64_t header_hash;
    uint64_t rows_above; /* Since the last header, or DT_UNKNOWN_ROW_COUNT. */
    bool follows_count;  /* With no row between. */
} dt_table_line;

/* The kinds, a bit each. */
typedef uint32_t dt_non_rows;
enum { DT_REPEATED_HEADER = 1, DT_ROW_COUNT = 1 << 5 };

/* The kind of non-row that a line is, or 0 for a row. */
dt_non_rows dt_kind_of_non_row(const dt_table_line *line);
/* Whether a line with this text is no row in some table, whatever the header is. */
bool dt_may_be_non_row(dt_slice text);
/* Such as `----+-----`. */
bool dt_is_ruled_line(dt_slice text, char delimiter);
/* Such as `-,-` below names of one letter. Only a row count tells it from missing values. */
bool dt_is_short_rule(const dt_table_line *line);
void dt_non_rows_explain(dt_non_rows kinds, dt_string *text);

#endif
