/* formats.h: tables as files, written and read without the engine's help wherever a page of code will do. */
#ifndef DT_TESTS_SIM_FORMATS_H
#define DT_TESTS_SIM_FORMATS_H

#include "sim/table.h"

typedef struct file_format {
    const char *ending;
    /* The rows from `first` to before `end`. */
    const char *(*write)(const table *t, uint32_t first, uint32_t end, size_t *size);
    /* What the engine wrote, which must have the columns of `model`. */
    table *(*read)(const char *bytes, size_t size, const table *model);
    bool is_binary;
} file_format;

extern const file_format csv_format, json_lines_format, json_array_format, dvt_format, parquet_format;

table *read_by_engine(const char *bytes, size_t size, const table *model);

const file_format *any_format(dice *d);
const file_format *format_of(const char *path);

#endif
