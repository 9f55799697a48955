/* posix.h: what the parts of the POSIX storage share. */
#ifndef DT_OS_POSIX_H
#define DT_OS_POSIX_H

#include "os/files.h"

#ifndef _WIN32

#include <dirent.h>
#include <sys/stat.h>

#define DT_NAME_BYTES 256

/* Takes the result of a read or a write. */
static inline int dt_outcome(ptrdiff_t count, size_t *moved) {
    if (count < 0) return errno == EINTR ? EAGAIN : errno;
    *moved = (size_t)count;
    return 0;
}

struct dt_listing {
    DIR *folder;
    const char *name; /* The last that it gave. */
};

/* Replaces a link by its target, which need not exist, so that the link stays a link. */
int dt_follow_links(char path[DT_PATH_BYTES]);
/* As far as the system allows: only the superuser gives files away, and some file systems have no permissions. */
void dt_inherit_permissions(int descriptor, const struct stat *old);
/* Succeeds where the file system cannot sync. */
int dt_sync(int descriptor);
/* Makes the names in the folder at `path` from `base` last. Succeeds too where that folder may not be read. */
int dt_sync_folder(int base, const char *path);
/* Opens a folder only to name files in it. Negative on a failure, with errno set. */
int dt_hold_folder(const char *path);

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

/* Makes a file, and the folders above it. `*needs_sync` says whether it is to be synced by itself. */
int dt_draft_folder_add(dt_draft_folder *draft, dt_slice name, int *descriptor, bool *needs_sync);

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
#endif
