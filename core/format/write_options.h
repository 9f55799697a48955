/* write_options.h: what the options of `write` and the ending of its path come to. */
#ifndef DT_FORMAT_WRITE_OPTIONS_H
#define DT_FORMAT_WRITE_OPTIONS_H

#include "base/options.h"

typedef enum dt_write_format { DT_WRITE_CSV, DT_WRITE_TSV, DT_WRITE_JSON_LINES, DT_WRITE_JSON_ARRAY } dt_write_format;

typedef struct dt_write_settings {
    dt_slice path;
    dt_write_format format;
    char delimiter;
    bool is_json, gzip, header, spreadsheet;
} dt_write_settings;

/* `options` have passed dt_write_rules, and outlive the settings. */
dt_status dt_write_settings_of(const dt_options *options, dt_write_settings *settings, dt_error *error);

#endif
