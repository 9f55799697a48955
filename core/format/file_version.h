/* file_version.h: making sure that a file stays as a job first saw it. It may only grow, and is then read to the length
 * that it had. Storage that tells no times gets no such check, beyond the file's length. */
#ifndef DT_FORMAT_FILE_VERSION_H
#define DT_FORMAT_FILE_VERSION_H

#include "storage/file.h"

/* Start with {0}. */
typedef struct dt_file_version {
    dt_file_info info;
    uint64_t fingerprint; /* Of its first and last bytes, which tell a longer file from one that has only grown. */
    bool is_known;
} dt_file_version;

/* A check under way. Start with {0}; it is left so at the end. */
typedef struct dt_version_check {
    dt_file again;
    uint64_t offset, hash;
} dt_version_check;

/* For a file that has just been opened: learns its version, or fails if that has changed. */
dt_poll dt_version_check_opened(dt_version_check *check, dt_file_version *version, dt_file *file, dt_context *context,
                                const char *name, dt_fuel *fuel);
/* For one that has been read: fails if it was written to meanwhile. */
dt_poll dt_version_check_path(dt_version_check *check, dt_file_version *version, dt_slice path, dt_context *context,
                              const char *name, dt_fuel *fuel);
dt_poll dt_fail_changed_file(dt_context *context, const char *name, const char *change);
static inline void dt_version_check_close(dt_version_check *check) { dt_file_close(&check->again); }

#endif
