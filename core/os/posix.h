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
/* The descriptor that a path stands for, also through links; or DT_NO_DESCRIPTOR or DT_FOREIGN_DESCRIPTOR. */
int dt_descriptor_at(const char *path);
/* As far as the system allows: only the superuser gives files away, and some file systems have no permissions. It fails
 * if an ACL cannot be copied. */
int dt_inherit_permissions(int descriptor, const char *old_path, const struct stat *old);
/* Succeeds where the file system cannot sync. */
int dt_sync(int descriptor);
/* Makes the names in the folder at `path` from `base` last. Succeeds too where that folder may not be read. */
int dt_sync_folder(int base, const char *path);
/* Opens a folder only to name files in it. Negative on a failure, with errno set. */
int dt_hold_folder(const char *path);

/* Where a draft is to go, and where it lies meanwhile if it needs a name. Start with DT_NO_PLACE. */
typedef struct dt_place {
    int parent, drafts;
    char name[DT_NAME_BYTES];
    char drafts_name[DT_DRAFT_NAME_BYTES]; /* In `parent`. */
    char draft_name[DT_DRAFT_NAME_BYTES];  /* In `drafts`. Empty while there is none. */
} dt_place;
#define DT_NO_PLACE ((dt_place){.parent = -1, .drafts = -1})

/* Also removes the drafts that killed processes left for it. `target` is no link, and is cut down to its folder. */
int dt_place_open(dt_place *place, char *target);
/* Makes a file or a folder, and gives EEXIST if the name is taken. */
typedef int (*dt_draft_maker)(int folder, const char *name, void *context);
int dt_place_add_draft(dt_place *place, dt_draft_maker make, void *context);
/* The draft has been moved or removed by then. */
void dt_place_close(dt_place *place);

/* A file that nobody else sees until it takes the place of another. Whether the first fails or not, the last follows.
 */
int dt_draft_open(dt_place *place, const char *path, int *descriptor);
int dt_draft_commit(dt_place *place, int descriptor);
void dt_draft_close(dt_place *place);
/* A file with no name, for this user alone. */
int dt_scratch_open(const char *path, int *descriptor);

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
    dt_place place; /* Of a draft. */
    char path[];    /* Of a scratch file, its folder. */
};

struct dt_walk {
    uint32_t depth;
    int base; /* The folder that the top one is in. */
    DIR *folders[DT_DEEPEST_FOLDER];
    char names[DT_DEEPEST_FOLDER][DT_NAME_BYTES];
};

int dt_walk_enter(dt_walk *tree, int parent, const char *name);

struct dt_draft_folder {
    dt_place place; /* After the exchange, its draft is the old folder. */
    int folder;
    dt_folder_state state;
    uint64_t file_count;
    dt_walk walk;
    char path[DT_PATH_BYTES];
};

#endif
#endif
