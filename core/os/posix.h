/* posix.h: what the parts of the POSIX storage share. Functions that return an int give 0 or an errno value. */
#ifndef DT_OS_POSIX_H
#define DT_OS_POSIX_H

#include <errno.h>
#include <sys/stat.h>

#include "os/os.h"

#define DT_PATH_BYTES 4096
#define DT_NAME_BYTES 256

/* Takes the result of a read or a write. */
static inline int dt_outcome(ptrdiff_t count, size_t *moved) {
    if (count < 0) return errno == EINTR ? EAGAIN : errno;
    *moved = (size_t)count;
    return 0;
}

/* Words `cannot VERB "path": cause; cure`, and returns DT_IO_ERROR. */
dt_status dt_fail_system(dt_error *error, int number, const char *verb, const char *path);
/* The same for the temporary file in `folder`. */
dt_status dt_fail_scratch(dt_error *error, int number, const char *verb, const char *folder);
/* Makes a zero-terminated copy, which is cut short on a failure. */
int dt_path_copy(char copy[DT_PATH_BYTES], dt_slice path);

dt_status dt_list_files(void *context, const char *pattern, size_t pattern_size, dt_path_visitor visit,
                        void *visitor_context, dt_error *error);

/* Replaces a link by its target, which need not exist, so that the link stays a link. */
int dt_follow_links(char path[DT_PATH_BYTES]);
/* As far as the system allows: only the superuser gives files away, and some file systems have no permissions. */
void dt_inherit_permissions(int descriptor, const struct stat *old);
/* Succeeds where the file system cannot sync. */
int dt_sync(int descriptor);
/* Makes the names in the folder at `path` from `base` last. Succeeds too where that folder may not be read. */
int dt_sync_folder(int base, const char *path);
/* The last part of a path. */
char *dt_name_in(char *path);
/* Opens a folder only to name files in it. Negative on a failure, with errno set. */
int dt_hold_folder(const char *path);
/* A hidden name that is unlikely to be taken, and another one for each try. */
#define DT_TEMPORARY_NAME_BYTES 48
void dt_temporary_name(char name[DT_TEMPORARY_NAME_BYTES], unsigned tries);

/* A file that nobody else sees until it takes the place of another. */
typedef struct dt_draft {
    int folder;
    char name[DT_NAME_BYTES];
    char temporary_name[DT_TEMPORARY_NAME_BYTES]; /* Empty while it has none. */
} dt_draft;

/* Whether this fails or not, dt_draft_close follows. */
int dt_draft_open(dt_draft *draft, const char *path, int *descriptor);
int dt_draft_commit(dt_draft *draft, int descriptor);
void dt_draft_close(dt_draft *draft);
/* A file with no name, for this user alone. */
int dt_scratch_open(const char *folder, int *descriptor);

/* A folder that nobody else sees until it takes the place of another. */
typedef struct dt_draft_folder dt_draft_folder;

dt_status dt_draft_folder_open(dt_memory *memory, dt_slice path, dt_draft_folder **out, dt_error *error);
const char *dt_draft_folder_path(const dt_draft_folder *draft);
/* Makes a file, and the folders above it. `*needs_sync` says whether it is to be synced by itself. */
int dt_draft_folder_add(dt_draft_folder *draft, dt_slice name, int *descriptor, bool *needs_sync);
dt_status dt_draft_folder_commit(void *context, void *folder, dt_error *error);
void dt_draft_folder_close(void *context, void *folder);

/* A pipe, socket or terminal. Its flags are never changed, since other processes may share them. */
typedef struct dt_stream {
    int descriptor;
    int write_flags; /* For a write that cannot block; 0 once the system has refused them all. */
} dt_stream;

dt_stream dt_stream_of(int descriptor);
/* Both give EAGAIN where they would block. */
int dt_stream_read(const dt_stream *stream, void *bytes, size_t size, size_t *moved);
int dt_stream_write(dt_stream *stream, const void *bytes, size_t size, size_t *moved);

#endif
