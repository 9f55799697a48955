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

/* A pipe, socket or terminal. Its flags are never changed, since other processes may share them. */
typedef struct dt_stream {
    int descriptor;
    int write_flags; /* For a write that cannot block; 0 once the system has refused them all. */
} dt_stream;

dt_stream dt_stream_of(int descriptor);
/* Both give EAGAIN where they would block. */
int dt_stream_read(const dt_stream *stream, void *bytes, size_t size, size_t *moved);
int dt_stream_write(dt_stream *stream, const void *bytes, size_t size, size_t *moved);

struct dt_os_file {
    dt_os_file *next;
    int descriptor;
    int32_t mode;
    enum {
        DT_FILE_SEEKABLE,
        DT_FILE_SEQUENTIAL, /* A stream that never blocks, such as output that the shell sent to a file. */
        DT_FILE_POLLED,
        DT_FILE_DRAFT
    } kind;
    bool needs_sync;       /* Only in a draft folder. */
    bool is_borrowed;      /* The descriptor is the host's, and stays open. */
    short awaited;         /* The poll event that its last DT_AGAIN waits for. */
    uint64_t start;        /* Where a borrowed file stood when it was opened. */
    uint64_t written_back; /* Up to here a draft is on its way to the disk. */
    dt_stream stream;
    dt_draft draft;
    char path[]; /* Of a scratch file, its folder. */
};

typedef struct dt_walk {
    uint32_t depth;
    DIR *folders[DT_DEEPEST_FOLDER];
    char names[DT_DEEPEST_FOLDER][DT_NAME_BYTES];
} dt_walk;

struct dt_draft_folder {
    int parent, folder;
    dt_folder_state state;
    uint64_t file_count;
    char name[DT_NAME_BYTES];
    char temporary_name[DT_TEMPORARY_NAME_BYTES]; /* Of the draft, and after the exchange of the old folder. */
    dt_walk walk;
    char path[DT_PATH_BYTES];
};

#endif
#endif
