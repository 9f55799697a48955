/* files.h: what the storages of POSIX and Windows share. Functions that return an int give 0 or an errno value. */
#ifndef DT_OS_FILES_H
#define DT_OS_FILES_H

#include <errno.h>

#include "os/os.h"
#include "os/policy.h"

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
/* Where temporary files go. It is terminated even after a failure. */
int dt_temporary_folder(char path[DT_PATH_BYTES]);
/* Makes a folder and those above it, unless it is there. */
int dt_os_make_folders(char *path);
void dt_os_remove_file(const char *path);

/* ---- An open file. Each system's header has the struct, with `next`, `mode` and `path`; the rest starts zeroed. ----
 */

typedef struct dt_os_file dt_os_file;

/* Whether this fails or not, dt_os_file_close follows. EAGAIN from any of these means "later". */
int dt_os_file_open(dt_os_file *file, dt_file_info *info);
int dt_os_file_read(dt_os_file *file, uint64_t offset, void *bytes, size_t size, size_t *moved);
int dt_os_file_write(dt_os_file *file, uint64_t offset, const void *bytes, size_t size, size_t *moved);
int dt_os_file_commit(dt_os_file *file);
void dt_os_file_close(dt_os_file *file);
/* These two are methods of dt_storage as they are. */
void dt_os_file_truncate(void *context, void *handle, uint64_t size);
void dt_os_file_prefetch(void *context, void *handle, uint64_t offset, size_t size);
/* Sleeps until one of a list that gave EAGAIN is worth another try. */
void dt_os_wait(dt_os_file *files, uint32_t timeout_us);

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

typedef enum dt_folder_state {
    DT_FOLDER_WRITING,
    DT_FOLDER_SYNCING,
    DT_FOLDER_CHECKING_OLD,
    DT_FOLDER_REMOVING_OLD
} dt_folder_state;

/* Each system's header has the struct, with a `depth` that is 0 unless a tree is being walked. */
typedef struct dt_walk dt_walk;

/* Visits one more entry, and removes it if asked. Returns its name if it is not one of ours, and then it stays. */
const char *dt_walk_step(dt_walk *tree, bool removes);
void dt_walk_end(dt_walk *tree);

/* Each system's header has the struct, with `state`, `path` and `walk`. */
typedef struct dt_draft_folder dt_draft_folder;

dt_status dt_draft_folder_open(dt_memory *memory, dt_slice path, void **out, dt_error *error);
dt_status dt_draft_folder_commit(void *context, void *folder, dt_error *error);
void dt_draft_folder_close(void *context, void *folder);

/* What each system does for those. The first sets `path`, gives EINVAL if that ends in no name, and removes the
 * drafts that killed processes left for it. Whether it fails or not, the last follows. */
int dt_os_folder_locate(dt_draft_folder *draft, dt_slice path);
int dt_os_folder_create(dt_draft_folder *draft);
/* As dt_os_file_open, for a new file and the folders above it. */
int dt_os_folder_add(dt_draft_folder *draft, dt_slice name, dt_os_file *file);
/* Is called again for as long as it leaves a walk under way. */
int dt_os_folder_sync(dt_draft_folder *draft);
/* Once the draft is in place, the state is REMOVING_OLD and the walk is of the old folder, even if this then fails. */
int dt_os_folder_take_place(dt_draft_folder *draft);
/* Starts a walk of what is at the target now. ENOTEMPTY for a folder with content but no marker. */
int dt_os_folder_enter_target(dt_draft_folder *draft);
void dt_os_folder_enter_draft(dt_draft_folder *draft); /* If it exists. */
void dt_os_folder_release(dt_draft_folder *draft);

typedef enum dt_obstacle { DT_PATH_HAS_NO_NAME, DT_PATH_IS_A_FILE, DT_FOLDER_IS_NOT_OURS } dt_obstacle;
dt_status dt_refuse_folder(dt_error *error, const char *path, dt_obstacle obstacle);
dt_status dt_refuse_stranger(dt_error *error, const char *path, const char *stranger);

#endif
