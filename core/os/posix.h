/* posix.h: what the parts of the POSIX storage share. Functions that return an int give 0 or an errno value. */
#ifndef DT_OS_POSIX_H
#define DT_OS_POSIX_H

#include <errno.h>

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

/* A file that nobody else sees until it takes the place of another. */
typedef struct dt_draft {
    int folder;
    char name[DT_NAME_BYTES];
    char temporary_name[48]; /* Empty while it has none. */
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

#endif
