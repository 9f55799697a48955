/* files.h: what the storages of POSIX and Windows share. Functions that return an int give 0 or an errno value. */
#ifndef DT_OS_FILES_H
#define DT_OS_FILES_H

#include <errno.h>

#include "os/os.h"

#define DT_PATH_BYTES 4096

/* Words `cannot VERB "path": cause; cure`, and returns DT_IO_ERROR. A negative number is a system's own. */
dt_status dt_fail_system(dt_error *error, int number, const char *verb, const char *path);
/* The same for the temporary file in `folder`. */
dt_status dt_fail_scratch(dt_error *error, int number, const char *verb, const char *folder);

/* Makes a zero-terminated copy, which is cut short on a failure. */
int dt_path_copy(char copy[DT_PATH_BYTES], dt_slice path);
/* The last part of a path. */
char *dt_name_in(char *path);
/* A hidden name that is unlikely to be taken, and another one for each try. */
#define DT_TEMPORARY_NAME_BYTES 48
#define DT_MOST_NAME_TRIES 100
void dt_temporary_name(char name[DT_TEMPORARY_NAME_BYTES], unsigned tries);

/* ---- Reading a folder. Each system's header has the struct. ---- */

typedef struct dt_listing dt_listing;

int dt_listing_open(dt_listing *listing, const char *path);
/* The next name other than . and .., or NULL. */
const char *dt_listing_next(dt_listing *listing);
bool dt_listing_is_at_link(const dt_listing *listing);
void dt_listing_close(dt_listing *listing);
/* Whether something other than a folder is there. */
bool dt_is_file(const char *path);

dt_status dt_list_files(void *context, const char *pattern, size_t pattern_size, dt_path_visitor visit,
                        void *visitor_context, dt_error *error);

/* ---- A folder that nobody else sees until it takes the place of another ----
 *
 * The old folder is removed only if it is ours: it has the marker file, and nothing in it but key=value folders and
 * part files. That is checked just before the exchange, and the removal passes over any other name too. Links inside it
 * are never followed. Checking and removing take a few entries for each call, and hold one handle for each level. */

#define DT_FOLDER_MARKER ".dovetail"
#define DT_DEEPEST_FOLDER 17
#define DT_ENTRIES_PER_SLICE 4

typedef struct dt_draft_folder dt_draft_folder;

dt_status dt_draft_folder_open(dt_memory *memory, dt_slice path, dt_draft_folder **out, dt_error *error);
const char *dt_draft_folder_path(const dt_draft_folder *draft);
dt_status dt_draft_folder_commit(void *context, void *folder, dt_error *error);
void dt_draft_folder_close(void *context, void *folder);

/* Whether we would write a folder or a file of this name. The draft's own entries are at depth 1. */
bool dt_is_our_folder_name(const char *name, uint32_t depth);
bool dt_is_our_file_name(const char *name, uint32_t depth);

typedef enum dt_obstacle { DT_PATH_HAS_NO_NAME, DT_PATH_IS_A_FILE, DT_FOLDER_IS_NOT_OURS } dt_obstacle;
dt_status dt_refuse_folder(dt_error *error, const char *path, dt_obstacle obstacle);
dt_status dt_refuse_stranger(dt_error *error, const char *path, const char *stranger);

#endif
