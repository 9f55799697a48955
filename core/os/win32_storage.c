/* win32_storage.c: dt_storage on Windows. Reading a pipe is polled; writing one, and reading a console, can block.
 * New content and scratch files are marked for deletion while they are open, so even a killed process leaves none. */
#include "os/win32.h"

#ifdef _WIN32

#include <winioctl.h>

#define PIPE_RETRY_MS 1
#define LARGEST_TRANSFER_BYTES (16 * DT_MIB)
#define FILETIME_OF_1970 UINT64_C(116444736000000000)

typedef struct win32_file {
    HANDLE handle;
    int32_t mode;
    enum { KIND_SEEKABLE, KIND_SEQUENTIAL, KIND_PIPE } kind;
    bool is_borrowed; /* The handle is the host's, and stays open. */
    bool needs_sync;
    uint64_t start;             /* Where a borrowed file stood when it was opened. */
    char draft[DT_PATH_BYTES];  /* Empty unless the file is yet to take the place of `target`. */
    char target[DT_PATH_BYTES]; /* Resolved. */
    char path[DT_PATH_BYTES];   /* As given. Of a scratch file, its folder. */
} win32_file;

static dt_status status_of(const win32_file *file, int failure, const char *verb, dt_error *error) {
    if (!failure) return DT_OK;
    if (failure == EAGAIN) return DT_AGAIN;
    if (file->mode == DT_OPEN_SCRATCH) return dt_fail_scratch(error, failure, verb, file->path);
    return dt_fail_system(error, failure, verb, file->path);
}

/* ---- Opening ---- */

static uint64_t join_halves(DWORD high, DWORD low) { return (uint64_t)high << 32 | low; }

static int examine(win32_file *file, dt_file_info *info) {
    DWORD type = GetFileType(file->handle);
    info->is_stream = type != FILE_TYPE_DISK || file->mode != DT_OPEN_READ;
    if (info->is_stream) {
        file->kind = type == FILE_TYPE_PIPE ? KIND_PIPE : KIND_SEQUENTIAL;
        return 0;
    }
    BY_HANDLE_FILE_INFORMATION facts;
    LARGE_INTEGER start = {0};
    if (!GetFileInformationByHandle(file->handle, &facts)) return dt_win32_failure();
    SetFilePointerEx(file->handle, start, &start, FILE_CURRENT);
    uint64_t size = join_halves(facts.nFileSizeHigh, facts.nFileSizeLow);
    uint64_t written = join_halves(facts.ftLastWriteTime.dwHighDateTime, facts.ftLastWriteTime.dwLowDateTime);
    file->start = DT_MIN((uint64_t)start.QuadPart, size);
    info->size = size - file->start;
    info->identity = join_halves(facts.nFileIndexHigh, facts.nFileIndexLow);
    info->modified_ns = (int64_t)((written - FILETIME_OF_1970) * 100);
    return 0;
}

static bool mark_for_deletion(HANDLE handle, bool is_marked) {
    FILE_DISPOSITION_INFO disposition = {is_marked};
    return SetFileInformationByHandle(handle, FileDispositionInfo, &disposition, sizeof disposition);
}

static int create_beside_target(win32_file *file, DWORD flags, SECURITY_ATTRIBUTES *permissions) {
    int failure = EEXIST;
    for (unsigned tries = 0; failure == EEXIST && tries < DT_MOST_NAME_TRIES; tries++) {
        failure = dt_path_beside(file->draft, file->target, tries);
        DWORD access = GENERIC_READ | GENERIC_WRITE | DELETE;
        if (!failure) failure = dt_win32_open(file->draft, access, CREATE_NEW, flags, permissions, &file->handle);
    }
    if (failure) file->draft[0] = 0;
    return failure;
}

/* Sparse, or a write far past its end would first fill the gap with zeros. */
static int open_scratch(win32_file *file) {
    int failure = file->path[0] ? 0 : dt_temporary_folder(file->path);
    if (!failure) failure = dt_join_path(file->target, file->path, "");
    if (!failure) failure = create_beside_target(file, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (!failure) DeviceIoControl(file->handle, FSCTL_SET_SPARSE, NULL, 0, NULL, 0, &(DWORD){0}, NULL);
    file->draft[0] = 0;
    return failure;
}

static int open_draft(win32_file *file) {
    dt_permissions permissions;
    dt_path_copy(file->target, dt_slice_of(file->path));
    int failure = dt_resolve_path(file->target);
    if (!failure && !*dt_name_in(file->target)) failure = EISDIR;
    if (!failure) failure = create_beside_target(file, 0, dt_read_permissions(file->target, &permissions));
    if (!failure) mark_for_deletion(file->handle, true);
    file->needs_sync = true;
    return failure;
}

static int open_handle(win32_file *file, dt_file_info *info) {
    bool reads = file->mode == DT_OPEN_READ;
    if (file->mode == DT_OPEN_SCRATCH) return open_scratch(file);
    if (strcmp(file->path, "-") == 0) {
        file->is_borrowed = true;
        file->handle = GetStdHandle(reads ? STD_INPUT_HANDLE : STD_OUTPUT_HANDLE);
        return file->handle && file->handle != INVALID_HANDLE_VALUE ? examine(file, info) : EBADF;
    }
    /* Opening the old file to write finds out early that it is read-only, or that another program has locked it. */
    int failure =
        dt_win32_open(file->path, reads ? GENERIC_READ : GENERIC_WRITE, OPEN_EXISTING, 0, NULL, &file->handle);
    if (failure == ENOENT && !reads) return open_draft(file);
    if (failure) {
        DWORD attributes = dt_win32_attributes(file->path);
        return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) ? EISDIR : failure;
    }
    if (reads || GetFileType(file->handle) != FILE_TYPE_DISK) return examine(file, info);
    CloseHandle(file->handle);
    file->handle = NULL;
    return open_draft(file);
}

static void close_file(void *context, void *handle) {
    (void)context;
    win32_file *file = handle;
    if (file->handle && !file->is_borrowed) CloseHandle(file->handle);
    if (file->draft[0]) dt_win32_remove(file->draft, false);
    dt_free(file);
}

static dt_status finish_opening(win32_file *file, int failure, void **out, dt_error *error) {
    dt_status status = status_of(file, failure, file->mode == DT_OPEN_READ ? "read" : "write", error);
    if (status == DT_OK) {
        *out = file;
    } else {
        close_file(NULL, file);
    }
    return status;
}

static dt_status open_file(void *memory, const char *path, size_t path_size, int32_t mode, void **out,
                           dt_file_info *info, dt_error *error) {
    win32_file *file = dt_alloc_zeroed(memory, sizeof *file);
    if (!file) return dt_fail_memory(memory, error);
    file->mode = mode;
    *info = (dt_file_info){0};
    int failure = dt_path_copy(file->path, dt_slice_from_host(path, path_size));
    return finish_opening(file, failure ? failure : open_handle(file, info), out, error);
}

static dt_status open_folder(void *memory, const char *path, size_t path_size, void **out, dt_error *error) {
    dt_draft_folder *draft = NULL;
    dt_status status = dt_draft_folder_open(memory, dt_slice_from_host(path, path_size), &draft, error);
    *out = draft;
    return status;
}

static dt_status open_in_folder(void *memory, void *folder, const char *name, size_t name_size, void **out,
                                dt_error *error) {
    win32_file *file = dt_alloc_zeroed(memory, sizeof *file);
    if (!file) return dt_fail_memory(memory, error);
    file->mode = DT_OPEN_REPLACE;
    file->needs_sync = true;
    dt_path_copy(file->path, dt_slice_of(dt_draft_folder_path(folder)));
    int failure = dt_draft_folder_add(folder, dt_slice_from_host(name, name_size), &file->handle);
    return finish_opening(file, failure, out, error);
}

/* ---- Moving bytes ---- */

static OVERLAPPED *place_at(const win32_file *file, uint64_t offset, OVERLAPPED *place) {
    offset += file->start;
    *place = (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    return file->kind == KIND_SEEKABLE ? place : NULL;
}

static dt_status read_file(void *context, void *handle, uint64_t offset, void *bytes, size_t size, size_t *moved,
                           dt_error *error) {
    (void)context;
    const win32_file *file = handle;
    DWORD waiting = LARGEST_TRANSFER_BYTES, count = 0;
    if (file->kind == KIND_PIPE && PeekNamedPipe(file->handle, NULL, 0, NULL, &waiting, NULL) && !waiting)
        return DT_AGAIN;
    OVERLAPPED place;
    size = DT_MIN(size, LARGEST_TRANSFER_BYTES);
    bool is_read = ReadFile(file->handle, bytes, (DWORD)size, &count, place_at(file, offset, &place)) ||
                   GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE;
    *moved = count;
    return status_of(file, is_read ? 0 : dt_win32_failure(), "read", error);
}

static dt_status write_file(void *context, void *handle, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                            dt_error *error) {
    (void)context;
    const win32_file *file = handle;
    DWORD count = 0;
    OVERLAPPED place;
    size = DT_MIN(size, LARGEST_TRANSFER_BYTES);
    bool is_written = WriteFile(file->handle, bytes, (DWORD)size, &count, place_at(file, offset, &place));
    *moved = count;
    return status_of(file, is_written ? 0 : dt_win32_failure(), "write", error);
}

static int take_place(win32_file *file) {
    mark_for_deletion(file->handle, false);
    CloseHandle(file->handle);
    file->handle = NULL;
    int failure = dt_win32_rename(file->draft, file->target);
    if (!failure) file->draft[0] = 0;
    return failure == EACCES ? ETXTBSY : failure; /* It could be written when it was opened. */
}

static dt_status commit_file(void *context, void *handle, dt_error *error) {
    (void)context;
    win32_file *file = handle;
    int failure = !file->needs_sync || FlushFileBuffers(file->handle) ? 0 : dt_win32_failure();
    if (!failure && file->draft[0]) failure = take_place(file);
    return status_of(file, failure, "write", error);
}

static void truncate_file(void *context, void *handle, uint64_t size) {
    (void)context;
    const win32_file *file = handle;
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    SetFileInformationByHandle(file->handle, FileEndOfFileInfo, &end, sizeof end);
}

/* An anonymous pipe cannot be waited for. */
static void wait_for_pipes(void *context, uint32_t timeout_us) {
    (void)context;
    Sleep(timeout_us ? PIPE_RETRY_MS : 0);
}

static dt_status make_folder(void *context, const char *path, size_t path_size, dt_error *error) {
    (void)context;
    char copy[DT_PATH_BYTES];
    int failure = dt_path_copy(copy, dt_slice_from_host(path, path_size));
    if (!failure) {
        dt_win32_make_parents(copy);
        failure = dt_win32_make_folder(copy, NULL);
        if (failure && dt_win32_attributes(copy) != INVALID_FILE_ATTRIBUTES) failure = dt_is_file(copy) ? ENOTDIR : 0;
    }
    return failure ? dt_fail_system(error, failure, "make the folder", copy) : DT_OK;
}

static void remove_file(void *context, const char *path, size_t path_size) {
    (void)context;
    char copy[DT_PATH_BYTES];
    if (dt_path_copy(copy, dt_slice_from_host(path, path_size)) == 0) dt_win32_remove(copy, false);
}

dt_storage *dt_os_storage_new(dt_memory *memory) {
    dt_storage *storage = dt_alloc(memory, sizeof *storage);
    if (!storage) return NULL;
    *storage = (dt_storage){.struct_size = sizeof(dt_storage),
                            .context = memory,
                            .open = open_file,
                            .read = read_file,
                            .write = write_file,
                            .commit = commit_file,
                            .close = close_file,
                            .list = dt_list_files,
                            .truncate = truncate_file,
                            .wait = wait_for_pipes,
                            .open_folder = open_folder,
                            .open_in_folder = open_in_folder,
                            .commit_folder = dt_draft_folder_commit,
                            .close_folder = dt_draft_folder_close,
                            .make_folder = make_folder,
                            .remove = remove_file};
    return storage;
}

void dt_os_storage_free(dt_storage *storage) { dt_free(storage); }

#endif
