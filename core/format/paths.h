/* paths.h: the `path` options as a list of files: in their order, those of a glob or a folder sorted by bytes. */
#ifndef DT_FORMAT_PATHS_H
#define DT_FORMAT_PATHS_H

#include "base/options.h"
#include "format/byte_stream.h"

/* One file of a `read`. */
typedef struct dt_input {
    dt_origin origin;
    bool was_listed;    /* Found under a folder or by a glob, so that the key=value folders in its path are columns. */
    bool is_chosen;     /* The schema is learnt from it. Other files are not opened for that. */
    bool is_skipped;    /* The job's filters rule out all of its rows. */
    uint64_t held_keys; /* A bit for each folder key that the file also has as a column. */
    uint64_t differing_keys; /* And for each where that column has other values. */
    void *state;             /* The format's own. */
} dt_input;

/* Start with the first three fields. */
typedef struct dt_paths {
    dt_context *context;
    dt_arena *arena;
    const dt_option *next; /* The path to expand. */
    dt_input **inputs;     /* In the arena. */
    uint32_t count;
    dt_byte_stream probe; /* While it is asked whether the path is a file's name. */
    enum { DT_PATH_AS_FILE, DT_PATH_AS_FOLDER, DT_PATH_AS_GLOB } trial;
    dt_error *not_a_file; /* In the arena: why the last path that is no file's did not open. */
    dt_slice *matches;    /* A heap, with the least first. */
    uint32_t match_count;
} dt_paths;

dt_poll dt_paths_expand(dt_paths *paths, dt_fuel *fuel);
/* False when there is no memory. */
bool dt_paths_add(dt_paths *paths, dt_origin origin);
/* Sets a source's `is_identified` and `input_hash`, once every chosen file has been opened. */
void dt_paths_identify(const dt_paths *paths, dt_source *source);
/* The start of a source's `explain`. */
void dt_paths_explain(const dt_paths *paths, dt_string *text);
void dt_paths_clear(dt_paths *paths); /* Closes the pipes too. */

#endif
