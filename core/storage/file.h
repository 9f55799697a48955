/* file.h: the host's storage, as resumable work. Each call burns fuel, and moves at most a slice that fits in a
 * quantum. DT_AGAIN becomes WAIT_STORAGE, or WAIT_PIPE for reading a stream. */
#ifndef DT_STORAGE_FILE_H
#define DT_STORAGE_FILE_H

#include "sched/context.h"

/* Start with {0}. */
typedef struct dt_file {
    const dt_storage *storage; /* NULL while it is closed. */
    void *handle;
    dt_file_info info;
} dt_file;

/* `mode` is one of DT_OPEN_*. Answers READY at once if the file is open. */
dt_poll dt_file_open(dt_file *file, dt_context *context, dt_slice path, int32_t mode, dt_fuel *fuel);
/* Fails the job for going back to a pipe, which `dt_file_open` does by itself where it can tell. */
dt_poll dt_refuse_second_reading(dt_context *context, dt_slice path);
/* One slice: READY with `*moved` above zero, or DONE at the end of the file. */
dt_poll dt_file_read(dt_file *file, dt_context *context, uint64_t offset, void *bytes, size_t size, size_t *moved,
                     dt_fuel *fuel);
/* Writes from `*written` on, counting there, until all `size` bytes are at `offset` (READY) or it has to pause. */
dt_poll dt_file_write(dt_file *file, dt_context *context, uint64_t offset, const void *bytes, size_t size,
                      size_t *written, dt_fuel *fuel);
dt_poll dt_file_commit(dt_file *file, dt_context *context, dt_fuel *fuel);
void dt_file_close(dt_file *file); /* Accepts one that is closed. */
/* Changes with a file's identity, size or time. 0 for a stream, or where storage does not tell the time. */
uint64_t dt_file_stamp(const dt_file_info *info);
/* Needs a storage with `list`. It may pause, and then visits again from the start. */
dt_poll dt_files_list(dt_context *context, dt_slice pattern, dt_path_visitor visit, void *state, dt_fuel *fuel);
/* An ordinary folder, unless it is there or the storage has none. */
dt_poll dt_folder_make(dt_context *context, dt_slice path, dt_fuel *fuel);

/* A new folder of files, which takes a path's place when it is committed. Start with {0}. */
typedef struct dt_folder {
    const dt_storage *storage; /* NULL while it is closed. */
    void *handle;
} dt_folder;

dt_poll dt_folder_open(dt_folder *folder, dt_context *context, dt_slice path, dt_fuel *fuel);
/* Opens a new file in it, for writing. */
dt_poll dt_folder_add(dt_folder *folder, dt_context *context, dt_slice name, dt_file *file, dt_fuel *fuel);
dt_poll dt_folder_commit(dt_folder *folder, dt_context *context, dt_fuel *fuel);
void dt_folder_close(dt_folder *folder); /* Accepts one that is closed. */

#endif
