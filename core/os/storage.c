/* storage.c: dt_storage on the system's files: copies their paths, keeps a list of them, and words their failures. */
#include "os/posix.h"
#include "os/win32.h"

typedef struct os_storage {
    dt_storage methods;
    dt_memory *memory;
    dt_os_file *files;
} os_storage;

static dt_status status_of(int32_t mode, const char *path, int failure, const char *verb, dt_error *error) {
    if (!failure) return DT_OK;
    if (failure == EAGAIN || failure == EINTR) return DT_AGAIN;
    return (mode == DT_OPEN_SCRATCH ? dt_fail_scratch : dt_fail_system)(error, failure, verb, path);
}

/* ---- Opening ---- */

static const char *verb_of(int32_t mode) { return mode == DT_OPEN_READ ? "read" : "write"; }

static dt_os_file *new_file(os_storage *storage, const char *path, int32_t mode) {
    dt_os_file *file = dt_alloc_zeroed(storage->memory, sizeof *file + strlen(path) + 1);
    if (!file) return NULL;
    file->next = storage->files;
    file->mode = mode;
    memcpy(file->path, path, strlen(path) + 1);
    storage->files = file;
    return file;
}

static void close_file(void *context, void *handle) {
    dt_os_file *file = handle, **link = &((os_storage *)context)->files;
    while (*link != file) link = &(*link)->next;
    *link = file->next;
    dt_os_file_close(file);
    dt_free(file);
}

static dt_status finish_opening(os_storage *storage, dt_os_file *file, int failure, void **out, dt_error *error) {
    dt_status status = status_of(file->mode, file->path, failure, verb_of(file->mode), error);
    if (status == DT_OK) {
        *out = file;
    } else {
        close_file(storage, file);
    }
    return status;
}

static dt_status open_file(void *context, const char *path, size_t path_size, int32_t mode, void **out,
                           dt_file_info *info, dt_error *error) {
    os_storage *storage = context;
    dt_slice given = dt_slice_from_host(path, path_size);
    char copy[DT_PATH_BYTES];
    int failure = mode == DT_OPEN_SCRATCH && !given.size ? dt_temporary_folder(copy) : dt_path_copy(copy, given);
    if (failure) return status_of(mode, copy, failure, verb_of(mode), error);
    dt_os_file *file = new_file(storage, copy, mode);
    if (!file) return dt_fail_memory(storage->memory, error);
    *info = (dt_file_info){0};
    return finish_opening(storage, file, dt_os_file_open(file, info), out, error);
}

static dt_status open_folder(void *context, const char *path, size_t path_size, void **out, dt_error *error) {
    return dt_draft_folder_open(((os_storage *)context)->memory, dt_slice_from_host(path, path_size), out, error);
}

static dt_status open_in_folder(void *context, void *folder, const char *name, size_t name_size, void **out,
                                dt_error *error) {
    os_storage *storage = context;
    dt_draft_folder *draft = folder;
    dt_os_file *file = new_file(storage, draft->path, DT_OPEN_REPLACE);
    if (!file) return dt_fail_memory(storage->memory, error);
    return finish_opening(storage, file, dt_os_folder_add(draft, dt_slice_from_host(name, name_size), file), out,
                          error);
}

/* ---- Using ---- */

static dt_status read_file(void *context, void *handle, uint64_t offset, void *bytes, size_t size, size_t *moved,
                           dt_error *error) {
    (void)context;
    dt_os_file *file = handle;
    return status_of(file->mode, file->path, dt_os_file_read(file, offset, bytes, size, moved), "read", error);
}

static dt_status write_file(void *context, void *handle, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                            dt_error *error) {
    (void)context;
    dt_os_file *file = handle;
    return status_of(file->mode, file->path, dt_os_file_write(file, offset, bytes, size, moved), "write", error);
}

static dt_status commit_file(void *context, void *handle, dt_error *error) {
    (void)context;
    dt_os_file *file = handle;
    return status_of(file->mode, file->path, dt_os_file_commit(file), "write", error);
}

static void wait_for_files(void *context, uint32_t timeout_us) {
    dt_os_wait(((os_storage *)context)->files, timeout_us);
}

static dt_status make_folder(void *context, const char *path, size_t path_size, dt_error *error) {
    (void)context;
    char copy[DT_PATH_BYTES];
    int failure = dt_path_copy(copy, dt_slice_from_host(path, path_size));
    if (!failure) failure = dt_os_make_folders(copy);
    return failure ? dt_fail_system(error, failure, "make the folder", copy) : DT_OK;
}

static void remove_file(void *context, const char *path, size_t path_size) {
    (void)context;
    char copy[DT_PATH_BYTES];
    if (dt_path_copy(copy, dt_slice_from_host(path, path_size)) == 0) dt_os_remove_file(copy);
}

dt_storage *dt_os_storage_new(dt_memory *memory) {
    os_storage *storage = dt_alloc_zeroed(memory, sizeof *storage);
    if (!storage) return NULL;
    storage->memory = memory;
    storage->methods = (dt_storage){.struct_size = sizeof(dt_storage),
                                    .context = storage,
                                    .open = open_file,
                                    .read = read_file,
                                    .write = write_file,
                                    .commit = commit_file,
                                    .close = close_file,
                                    .list = dt_list_files,
                                    .truncate = dt_os_file_truncate,
                                    .prefetch = dt_os_file_prefetch,
                                    .wait = wait_for_files,
                                    .open_folder = open_folder,
                                    .open_in_folder = open_in_folder,
                                    .commit_folder = dt_draft_folder_commit,
                                    .close_folder = dt_draft_folder_close,
                                    .make_folder = make_folder,
                                    .remove = remove_file};
    return &storage->methods;
}

void dt_os_storage_free(dt_storage *storage) {
    if (storage) dt_free(storage->context);
}
