/* formats.c: the formats that are drawn. */
#include "sim/formats.h"

static const file_format *const formats[] = {&csv_format,        &csv_format,        &csv_format,
                                             &json_lines_format, &json_array_format, &dvt_format,
                                             &dvt_format,        &parquet_format,    &parquet_format};

const file_format *any_format(dice *d) { return formats[below(d, DT_COUNT_OF(formats))]; }

const file_format *format_of(const char *path) {
    for (size_t i = 0; i < DT_COUNT_OF(formats); i++) {
        if (strcmp(strrchr(path, '.') + 1, formats[i]->ending) == 0) return formats[i];
    }
    fail("%s has no known ending", path);
}
