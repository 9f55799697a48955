/* posix_file.c: files on POSIX. Regular files answer at once; everything else is a stream, and is polled. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRITEBACK_BYTES (2 * DT_MIB)
#define MAX_AWAITED_STREAMS 64
#define RETRY_MS 5 /* For what cannot be polled: a FIFO that has no reader yet. */

/* ---- Opening ---- */

/* Opening a descriptor by name would lose its place in a file, and replacing that file would lose the rest of it. */
static int descriptor_of(const char *path, int32_t mode) {
    if (strcmp(path, "-") == 0) return mode == DT_OPEN_READ ? STDIN_FILENO : STDOUT_FILENO;
    return dt_descriptor_at(path);
}

/* Files such as those in /proc claim to be empty, and are not. */
static bool hides_its_size(int descriptor, const struct stat *status) {
    return status->st_size == 0 && pread(descriptor, &(char){0}, 1, 0) > 0;
}

static int64_t modified_ns(const struct stat *status) {
#ifdef __APPLE__
    struct timespec time = status->st_mtimespec;
#else
    struct timespec time = status->st_mtim;
#endif
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

/* Learns what an open descriptor is. */
static int examine(dt_os_file *file, dt_file_info *info) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) return errno;
    if (S_ISDIR(status.st_mode)) return EISDIR;
    if (!S_ISREG(status.st_mode)) {
        file->kind = DT_FILE_POLLED;
        file->stream = dt_stream_of(file->descriptor);
        info->identity = (uint64_t)status.st_ino;
    } else if (file->mode != DT_OPEN_READ || hides_its_size(file->descriptor, &status)) {
        file->kind = DT_FILE_SEQUENTIAL;
    } else {
        off_t start = file->is_borrowed ? lseek(file->descriptor, 0, SEEK_CUR) : 0;
        file->start = start > 0 ? (uint64_t)DT_MIN(start, status.st_size) : 0;
        info->size = (uint64_t)status.st_size - file->start;
        info->identity = (uint64_t)status.st_ino;
        info->modified_ns = modified_ns(&status);
    }
    info->is_stream = file->kind != DT_FILE_SEEKABLE;
    return 0;
}

int dt_os_file_open(dt_os_file *file, dt_file_info *info) {
    file->descriptor = -1;
    if (file->mode == DT_OPEN_SCRATCH) return dt_scratch_open(file->path, &file->descriptor);
    int named = descriptor_of(file->path, file->mode);
    file->is_borrowed = named >= 0;
    if (file->is_borrowed) {
        file->descriptor = named;
        return examine(file, info);
    }
    struct stat status = {0};
    bool is_special = file->mode == DT_OPEN_READ || (stat(file->path, &status) == 0 && !S_ISREG(status.st_mode));
    if (!is_special && named == DT_NO_DESCRIPTOR) {
        file->kind = DT_FILE_DRAFT;
        return dt_draft_open(&file->place, file->path, &file->descriptor);
    }
    int direction = file->mode == DT_OPEN_READ ? O_RDONLY : O_WRONLY | (is_special ? 0 : O_APPEND);
    file->descriptor = open(file->path, direction | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file->descriptor >= 0) return examine(file, info);
    return errno == ENXIO && S_ISFIFO(status.st_mode) ? EAGAIN : errno;
}

void dt_os_file_close(dt_os_file *file) {
    if (file->kind == DT_FILE_DRAFT) dt_draft_close(&file->place);
    if (file->descriptor >= 0 && !file->is_borrowed) close(file->descriptor);
}

/* ---- Moving bytes ---- */

int dt_os_file_read(dt_os_file *file, uint64_t offset, void *bytes, size_t size, size_t *moved) {
    int failure = file->kind == DT_FILE_POLLED
                      ? dt_stream_read(&file->stream, bytes, size, moved)
                      : dt_outcome(pread(file->descriptor, bytes, size, (off_t)(file->start + offset)), moved);
    file->awaited = failure == EAGAIN ? POLLIN : 0;
    return failure;
}

/* Lets the disk work while the job does, so that little is left for the sync at the end. */
static void start_writeback(dt_os_file *file, uint64_t end) {
    if (end < file->written_back + WRITEBACK_BYTES) return;
#if defined(SYNC_FILE_RANGE_WRITE) && !defined(__EMSCRIPTEN__)
    sync_file_range(file->descriptor, (off_t)file->written_back, WRITEBACK_BYTES, SYNC_FILE_RANGE_WRITE);
#endif
    file->written_back += WRITEBACK_BYTES;
}

int dt_os_file_write(dt_os_file *file, uint64_t offset, const void *bytes, size_t size, size_t *moved) {
    int failure;
    if (file->kind == DT_FILE_POLLED) {
        failure = dt_stream_write(&file->stream, bytes, size, moved);
    } else if (file->kind == DT_FILE_SEQUENTIAL) {
        failure = dt_outcome(write(file->descriptor, bytes, size), moved);
    } else {
        failure = dt_outcome(pwrite(file->descriptor, bytes, size, (off_t)offset), moved);
    }
    if (!failure && file->kind == DT_FILE_DRAFT) start_writeback(file, offset + *moved);
    file->awaited = failure == EAGAIN ? POLLOUT : 0;
    return failure;
}

int dt_os_file_commit(dt_os_file *file) {
    if (file->needs_sync) return dt_sync(file->descriptor);
    return file->kind == DT_FILE_DRAFT ? dt_draft_commit(&file->place, file->descriptor) : 0;
}

void dt_os_file_truncate(void *context, void *handle, uint64_t size) {
    (void)context;
    const dt_os_file *file = handle;
    while (ftruncate(file->descriptor, (off_t)size) != 0 && errno == EINTR) continue;
}

void dt_os_file_prefetch(void *context, void *handle, uint64_t offset, size_t size) {
    (void)context, (void)handle, (void)offset, (void)size;
#ifdef POSIX_FADV_WILLNEED
    const dt_os_file *file = handle;
    posix_fadvise(file->descriptor, (off_t)(file->start + offset), (off_t)size, POSIX_FADV_WILLNEED);
#endif
}

/* Each DT_AGAIN is waited for once, so a stream that is ready and that nobody comes back to cannot make a host spin. */
void dt_os_wait(dt_os_file *files, uint32_t timeout_us) {
    struct pollfd requests[MAX_AWAITED_STREAMS];
    nfds_t count = 0;
    for (dt_os_file *file = files; file && count < DT_COUNT_OF(requests); file = file->next) {
        if (file->awaited) requests[count++] = (struct pollfd){.fd = file->descriptor, .events = file->awaited};
        file->awaited = 0;
    }
    int timeout_ms = (int)(((uint64_t)timeout_us + 999) / 1000);
    poll(requests, count, count ? timeout_ms : DT_MIN(timeout_ms, RETRY_MS));
}

/* ---- Paths ---- */

int dt_temporary_folder(char path[DT_PATH_BYTES]) {
    const char *folder = getenv("TMPDIR");
    return dt_path_copy(path, dt_slice_of(folder && *folder ? folder : "/tmp"));
}

/* Its name is to last as long as the files that are committed in it. */
static int make_one_folder(const char *path) {
    if (mkdir(path, 0777) != 0) return errno;
    int folder = dt_hold_folder(path);
    if (folder < 0) return errno;
    int failure = dt_sync_folder(folder, "..");
    close(folder);
    return failure;
}

int dt_os_make_folders(char *path) {
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        make_one_folder(path); /* If it mattered, the last one fails too. */
        *slash = '/';
    }
    struct stat status;
    int failure = make_one_folder(path);
    if (failure && stat(path, &status) == 0) failure = S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    return failure;
}

void dt_os_remove_file(const char *path) { unlink(path); }

#endif
