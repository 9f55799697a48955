/* reader.h: the source behind `read`. It finds the files and decides their format, which then takes the source over. */
#ifndef DT_FORMAT_READER_H
#define DT_FORMAT_READER_H

#include "base/words.h"
#include "format/paths.h"
#include "format/registry.h"

/* The arguments of `read`, `path` among them. */
extern const dt_option_rule *const dt_read_rules[]; /* Tables, and then NULL. */

/* `arguments` have passed the rules and outlive the source. With no path, the bytes come from `chunks`, a source of
 * one text or bytes column, which the reader then describes, scans and owns. NULL when there is no memory. */
dt_source *dt_reader_new(dt_context *context, const dt_options *arguments, dt_source *chunks);

/* What a format's `open_source` is handed. */
typedef struct dt_reader {
    dt_source source;
    const dt_options *arguments;
    const dt_format *format;
    dt_arena arena;
    dt_paths paths;          /* At least one file. */
    dt_word_reader detected; /* In a cluster's task: what the format saved after dt_reader_save_files. */
    void *state;             /* The format's own. */
} dt_reader;

/* A limit counts the rows that pass the filter, so it says nothing to a scan that leaves the filter to the plan. */
static inline uint64_t dt_rows_wanted(const dt_scan_spec *spec) {
    return spec->limit && !spec->filter.count ? spec->limit : UINT64_MAX;
}

/* A format's `save_detected_schema` starts with this, so that a task need not list the files or look at them. */
void dt_reader_save_files(const dt_reader *self, dt_string *detected_schema);
dt_poll dt_reader_fail_detected_schema(dt_context *context);
/* A format's `free` ends with this. */
void dt_reader_free(dt_source *source);

#endif
