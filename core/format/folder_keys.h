/* folder_keys.h: the key=value folders in a file's path, in Hive's layout, as columns of its rows.
 * Where the file holds such a column itself, its own values count. */
#ifndef DT_FORMAT_FOLDER_KEYS_H
#define DT_FORMAT_FOLDER_KEYS_H

#include "format/paths.h"
#include "format/text/columns.h"

typedef struct dt_folder_key {
    dt_slice name, value; /* Decoded, in `bytes`. The value's data is NULL for NULL. */
    uint64_t bit;         /* In an input's `held_keys`. */
    size_t next;          /* Where in the path to go on. */
    char bytes[1024];
} dt_folder_key;

/* Start with `bit` and `next` 0. False when there is no other. */
bool dt_next_folder_key(const dt_input *input, dt_folder_key *key);
bool dt_paths_have_keys(const dt_paths *paths);

/* Learns from the keys that the file does not hold, and adds a column for each new one. Of a file that has not been
 * looked at, it passes over the keys that other files hold. */
dt_poll dt_learn_folder_keys(dt_columns *columns, const dt_input *input, dt_context *context);
bool dt_find_folder_key(const dt_input *input, dt_slice name, dt_folder_key *key);
/* Sets `*out` to a constant if the column's value in this file is its folder's, and else to NULL. False when there is
 * no memory. */
bool dt_folder_column(const dt_columns *columns, uint32_t column, const dt_input *input, dt_memory *memory,
                      dt_vector **out);
/* As a source's `skip_files`. */
void dt_skip_by_folder_keys(dt_paths *paths, const dt_columns *columns, const dt_scan_filter *filter);

#endif
