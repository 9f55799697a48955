/* settings.h: the options for reading and writing text, checked and decoded. */
#ifndef DT_FORMAT_TEXT_SETTINGS_H
#define DT_FORMAT_TEXT_SETTINGS_H

#include "base/options.h"
#include "column/schema.h"
#include "sched/context.h"
#include "types/decimal.h"

typedef enum dt_text_format {
    DT_FORMAT_UNKNOWN,
    DT_FORMAT_CSV,
    DT_FORMAT_JSON,
    DT_FORMAT_JSON_LINES,
    DT_FORMAT_LINES,
    DT_FORMAT_TSV /* It is read as CSV with a tab. */
} dt_text_format;

#define DT_DECIMAL_MARKS ".|,"
#define DT_INFER_CHOICES "auto|all|none"
#define DT_ON_ERROR_CHOICES "fail|skip|replace"
typedef enum dt_infer { DT_INFER_AUTO, DT_INFER_ALL, DT_INFER_NONE } dt_infer;
typedef enum dt_on_error { DT_ON_ERROR_FAIL, DT_ON_ERROR_SKIP, DT_ON_ERROR_REPLACE } dt_on_error;

/* A bare "decimal" in `types`: one with the places that the file has. No column has this type. */
#define DT_ANY_DECIMAL ((dt_type)DT_DECIMAL64)

typedef struct dt_write_settings {
    dt_text_format format;
    char delimiter;
    bool is_json, header, spreadsheet, has_decimal_comma;
} dt_write_settings;

/* Zero means "detect it". */
typedef struct dt_read_settings {
    dt_text_format format;
    dt_slice json_path; /* Its data is NULL for none. */
    char delimiter, quote, escape, decimal;
    bool says_header, has_header;
    bool says_skip, says_encoding;
    uint64_t skip;
    const char *encoding; /* NULL for UTF-8. */
    dt_slice date_format;
    dt_pattern_info date_format_info;
    dt_zone *zone; /* Of timestamps that have no offset. NULL for UTC. */
    dt_slice *null_values;
    uint32_t null_value_count;
    dt_schema types;    /* Those that were declared by name. */
    dt_type other_type; /* That of "*", or DT_NULL. */
    dt_infer infer;
    dt_slice filename; /* The name of the column for it; its data is NULL for none. */
    dt_on_error on_error;
    bool has_a_row_per_line;
} dt_read_settings;

/* `settings` is all zeros. It borrows from `options` and `arena`. A failure is the context's. */
dt_status dt_read_settings_decode(dt_read_settings *settings, dt_text_format format, const dt_options *options,
                                  dt_arena *arena, dt_context *context);
dt_poll dt_fail_filename_taken(dt_context *context, dt_slice name);

/* The value of an option such as `delimiter`, for reading and for writing. A tab is hard to type, so it has names. */
static inline dt_slice dt_option_character(dt_slice text) {
    return dt_slice_is(text, "\\t") || dt_slice_is(text, "tab") ? dt_slice_of("\t") : text;
}

#endif
