/* write_options.h: what the options of `write` and the ending of its path come to. */
#ifndef DT_FORMAT_WRITE_OPTIONS_H
#define DT_FORMAT_WRITE_OPTIONS_H

#include "base/options.h"

typedef enum dt_write_format {
    DT_WRITE_CSV,
    DT_WRITE_TSV,
    DT_WRITE_JSON_LINES,
    DT_WRITE_JSON_ARRAY,
    DT_WRITE_LINES,
    DT_WRITE_DVT
} dt_write_format;

#define DT_MAX_PARTITION_KEYS 16

typedef struct dt_write_settings {
    dt_slice path;
    dt_write_format format;
    char delimiter;
    bool is_json, gzip, header, spreadsheet, has_decimal_comma;
} dt_write_settings;

/* `options` have passed dt_write_rules, and outlive the settings. */
dt_status dt_write_settings_of(const dt_options *options, dt_write_settings *settings, dt_error *error);

/* What the names of files in that format end in, such as ".csv". */
const char *dt_write_ending(dt_write_format format);

#endif
