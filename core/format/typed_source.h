/* typed_source.h: the source for a format whose files declare their columns. The format reads one file; this matches
 * the files' columns by name, adds the folder keys and `filename`, skips files by the filter, and stops at the limit.
 */
#ifndef DT_FORMAT_TYPED_SOURCE_H
#define DT_FORMAT_TYPED_SOURCE_H

#include "format/reader.h"

/* The start of a format's own struct for one file. It has these filled in once the file is open. */
typedef struct dt_typed_file {
    dt_schema schema;
    uint64_t value_bytes; /* About the memory that all of its rows take. */
    uint64_t widest_row;  /* A bound on the long text of any one row so far. */
    uint64_t offset;      /* How far it has read, in the bytes as they are stored. */
} dt_typed_file;

typedef struct dt_typed_file_class {
    /* `origin` outlives the file. NULL when there is no memory. */
    dt_typed_file *(*create)(const dt_reader *reader, dt_origin *origin);
    dt_poll (*open)(dt_typed_file *file, dt_fuel *fuel); /* Answers READY at once if it is open. */
    /* The next flat batch, with the columns of the file's schema. `wanted` has a bit for each, and the others may be
     * NULL. Answers DONE once the rows are known to be complete. */
    dt_poll (*next)(dt_typed_file *file, const uint64_t *wanted, dt_fuel *fuel, dt_batch **out);
    void (*free)(dt_typed_file *file);                         /* Accepts NULL. */
    void (*explain)(const dt_reader *reader, dt_string *text); /* Appends ", " and each option that matters. */
} dt_typed_file_class;

/* As a format's `open_source`. */
bool dt_typed_source_open(dt_reader *reader, const dt_typed_file_class *files);

#endif
