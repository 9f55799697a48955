/* win32_file.c: files on Windows. Reading a pipe is polled; writing one, and reading a console, can block.
 * New content and scratch files are marked for deletion while they are open, so even a killed process leaves none. */
#include "os/win32.h"

#ifdef _WIN32

#include <winioctl.h>

#define PIPE_RETRY_MS 1
#define LARGEST_TRANSFER_BYTES (16 * DT_MIB)
#define FILETIME_OF_1970 UINT64_C(116444736000000000)

/* ---- Opening ---- */

static uint64_t join_halves(DWORD high, DWORD low) { return (uint64_t)high << 32 | low; }

static int examine(dt_os_file *file, dt_file_info *info) {
    DWORD type = GetFileType(file->handle);
    info->is_stream = type != FILE_TYPE_DISK || file->mode != DT_OPEN_READ;
    if (info->is_stream) {
        file->kind = type == FILE_TYPE_PIPE ? DT_FILE_PIPE : DT_FILE_SEQUENTIAL;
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

static int create_beside_target(dt_os_file *file, DWORD flags, SECURITY_ATTRIBUTES *permissions) {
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
static int open_scratch(dt_os_file *file) {
    int failure = dt_join_path(file->target, file->path, "");
    if (!failure) failure = create_beside_target(file, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (!failure) DeviceIoControl(file->handle, FSCTL_SET_SPARSE, NULL, 0, NULL, 0, &(DWORD){0}, NULL);
    file->draft[0] = 0;
    return failure;
}

static int open_draft(dt_os_file *file) {
    dt_permissions permissions;
    dt_path_copy(file->target, dt_slice_of(file->path));
    int failure = dt_resolve_path(file->target);
    if (!failure && !*dt_name_in(file->target)) failure = EISDIR;
    if (!failure) failure = create_beside_target(file, 0, dt_read_permissions(file->target, &permissions));
    if (!failure) mark_for_deletion(file->handle, true);
    file->needs_sync = true;
    return failure;
}

int dt_os_file_open(dt_os_file *file, dt_file_info *info) {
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

void dt_os_file_close(dt_os_file *file) {
    if (file->handle && !file->is_borrowed) CloseHandle(file->handle);
    if (file->draft[0]) dt_os_remove_file(file->draft);
}

/* ---- Moving bytes ---- */

static OVERLAPPED *place_at(const dt_os_file *file, uint64_t offset, OVERLAPPED *place) {
    offset += file->start;
    *place = (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    return file->kind == DT_FILE_SEEKABLE ? place : NULL;
}

int dt_os_file_read(dt_os_file *file, uint64_t offset, void *bytes, size_t size, size_t *moved) {
    DWORD waiting = LARGEST_TRANSFER_BYTES, count = 0;
    if (file->kind == DT_FILE_PIPE && PeekNamedPipe(file->handle, NULL, 0, NULL, &waiting, NULL) && !waiting)
        return EAGAIN;
    OVERLAPPED place;
    size = DT_MIN(size, LARGEST_TRANSFER_BYTES);
    bool is_read = ReadFile(file->handle, bytes, (DWORD)size, &count, place_at(file, offset, &place)) ||
                   GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE;
    *moved = count;
    return is_read ? 0 : dt_win32_failure();
}

int dt_os_file_write(dt_os_file *file, uint64_t offset, const void *bytes, size_t size, size_t *moved) {
    DWORD count = 0;
    OVERLAPPED place;
    size = DT_MIN(size, LARGEST_TRANSFER_BYTES);
    bool is_written = WriteFile(file->handle, bytes, (DWORD)size, &count, place_at(file, offset, &place));
    *moved = count;
    return is_written ? 0 : dt_win32_failure();
}

static int take_place(dt_os_file *file) {
    mark_for_deletion(file->handle, false);
    CloseHandle(file->handle);
    file->handle = NULL;
    int failure = dt_win32_rename(file->draft, file->target);
    if (!failure) file->draft[0] = 0;
    return failure == EACCES ? ETXTBSY : failure; /* It could be written when it was opened. */
}

int dt_os_file_commit(dt_os_file *file) {
    if (file->needs_sync && !FlushFileBuffers(file->handle)) return dt_win32_failure();
    return file->draft[0] ? take_place(file) : 0;
}

void dt_os_file_truncate(void *context, void *handle, uint64_t size) {
    (void)context;
    const dt_os_file *file = handle;
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    SetFileInformationByHandle(file->handle, FileEndOfFileInfo, &end, sizeof end);
}

void dt_os_file_prefetch(void *context, void *handle, uint64_t offset, size_t size) {
    (void)context, (void)handle, (void)offset, (void)size;
}

/* An anonymous pipe cannot be waited for. */
void dt_os_wait(dt_os_file *files, uint32_t timeout_us) {
    (void)files;
    Sleep(timeout_us ? PIPE_RETRY_MS : 0);
}

/* ---- Paths ---- */

int dt_os_make_folders(char *path) {
    dt_win32_make_parents(path);
    int failure = dt_win32_make_folder(path, NULL);
    if (failure && dt_win32_attributes(path) != INVALID_FILE_ATTRIBUTES) failure = dt_is_file(path) ? ENOTDIR : 0;
    return failure;
}

void dt_os_remove_file(const char *path) { dt_win32_remove(path, false); }

#endif
