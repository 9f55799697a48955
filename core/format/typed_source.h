/* typed_source.h: the source for a format whose files declare their columns. The format reads one file; this matches
 * the files' columns by name, converts those whose types differ, adds the folder keys and `filename`, skips files by
 * the filter, and stops at the limit. */
#ifndef DT_FORMAT_TYPED_SOURCE_H
#define DT_FORMAT_TYPED_SOURCE_H

#include "format/reader.h"

/* The start of a format's own struct for one file. It has these filled in once the file is open. */
typedef struct dt_typed_file {
    dt_schema schema;
    uint32_t split_count; /* 0 counts as 1. */
    uint64_t value_bytes; /* About the memory that all of its rows take. */
    uint64_t row_count;   /* 0 if the format does not say. */
    uint64_t widest_row;  /* A bound on the long text of any one row so far. */
    uint64_t offset;      /* How much it has read, in the bytes as they are stored. */
    dt_skipping skipping; /* Since the scan last took these counts. */
} dt_typed_file;

/* What a scan wants of one file. The spec's splits and columns are the file's own, and a column that it lacks is
 * DT_NO_COLUMN. Its filter, and its uses, are in terms of the source's columns in `fields`. */
typedef struct dt_typed_request {
    dt_scan_spec spec;
    const dt_field *fields;
    const uint32_t *field_positions; /* Of the spec's columns. */
} dt_typed_request;

static inline const dt_field *dt_requested_field(const dt_typed_request *request, uint32_t column) {
    return &request->fields[request->field_positions[column]];
}

typedef struct dt_typed_file_class {
    /* `origin` outlives the file. NULL when there is no memory. */
    dt_typed_file *(*create)(const dt_reader *reader, dt_origin *origin);
    dt_poll (*open)(dt_typed_file *file, dt_fuel *fuel); /* Answers READY at once if it is open. */
    /* The next batch, with the request's columns in the file's types, and no selection. A column may be left NULL if it
     * has no values. Answers DONE once the rows are known to be complete. The request is the same in each call. */
    dt_poll (*next)(dt_typed_file *file, const dt_typed_request *request, dt_fuel *fuel, dt_batch **out);
    void (*free)(dt_typed_file *file); /* Accepts NULL. */
    /* Appends ", " and each option that matters. May be NULL. */
    void (*explain)(const dt_reader *reader, dt_string *text);
    bool can_preview;
} dt_typed_file_class;

/* As a format's `open_source`. */
bool dt_typed_source_open(dt_reader *reader, const dt_typed_file_class *files);
/* What `types` says of a column, or DT_NULL. The source converts to it, but a format may know a better way. */
dt_type dt_typed_declared_type(const dt_reader *reader, dt_slice name);
/* That of `timezone`, or NULL for UTC. */
dt_zone *dt_typed_zone(const dt_reader *reader);
/* The format's own bits, for what values have shown about their types. After it changes them in a scan, it fails with
 * DT_TYPES_CHANGED, and the files are described again. */
uint32_t *dt_typed_findings(const dt_reader *reader);

#endif
