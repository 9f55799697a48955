/* storage.c: dt_storage on POSIX files. Regular files answer at once; everything else is a stream, and is polled. */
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

#include "base/number.h"

#define WRITEBACK_BYTES (2 * DT_MIB)
#define MAX_AWAITED_STREAMS 64
#define RETRY_MS 5 /* For what cannot be polled: a FIFO that has no reader yet. */

typedef struct posix_file {
    struct posix_file *next;
    int descriptor;
    int32_t mode;
    enum {
        FILE_SEEKABLE,
        FILE_SEQUENTIAL, /* A stream that never blocks, such as output that the shell sent to a file. */
        FILE_POLLED,
        FILE_DRAFT
    } kind;
    bool needs_sync;       /* Only in a draft folder. */
    bool is_borrowed;      /* The descriptor is the host's, and stays open. */
    short awaited;         /* The poll event that its last DT_AGAIN waits for. */
    uint64_t start;        /* Where a borrowed file stood when it was opened. */
    uint64_t written_back; /* Up to here a draft is on its way to the disk. */
    dt_stream stream;
    dt_draft draft;
    char path[]; /* Of a scratch file, its folder. */
} posix_file;

typedef struct posix_storage {
    dt_storage methods;
    dt_memory *memory;
    posix_file *files;
} posix_storage;

static dt_status status_of(const posix_file *file, int failure, const char *verb, dt_error *error) {
    if (!failure) return DT_OK;
    if (failure == EAGAIN || failure == EINTR) return DT_AGAIN;
    if (file->mode == DT_OPEN_SCRATCH) return dt_fail_scratch(error, failure, verb, file->path);
    return dt_fail_system(error, failure, verb, file->path);
}

/* ---- Opening ---- */

/* The host's descriptor that a path stands for, or -1. Opening it by name would lose its place in a file. */
static int borrowed_descriptor(const char *path, int32_t mode) {
    static const char prefix[] = "/dev/fd/";
    if (strcmp(path, "-") == 0) return mode == DT_OPEN_READ ? STDIN_FILENO : STDOUT_FILENO;
    if (strcmp(path, "/dev/stdin") == 0) return STDIN_FILENO;
    if (strcmp(path, "/dev/stdout") == 0) return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0) return STDERR_FILENO;
    if (strncmp(path, prefix, strlen(prefix)) != 0) return -1;
    int64_t number;
    const char *digits = path + strlen(prefix);
    bool is_number = dt_parse_int64(digits, strlen(digits), &number) == DT_NUMBER_OK;
    return is_number && number >= 0 && number <= INT32_MAX ? (int)number : -1;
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
static int examine(posix_file *file, dt_file_info *info) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) return errno;
    if (S_ISDIR(status.st_mode)) return EISDIR;
    if (!S_ISREG(status.st_mode)) {
        file->kind = FILE_POLLED;
        file->stream = dt_stream_of(file->descriptor);
        info->identity = (uint64_t)status.st_ino;
    } else if (file->mode != DT_OPEN_READ || hides_its_size(file->descriptor, &status)) {
        file->kind = FILE_SEQUENTIAL;
    } else {
        off_t start = file->is_borrowed ? lseek(file->descriptor, 0, SEEK_CUR) : 0;
        file->start = start > 0 ? (uint64_t)DT_MIN(start, status.st_size) : 0;
        info->size = (uint64_t)status.st_size - file->start;
        info->identity = (uint64_t)status.st_ino;
        info->modified_ns = modified_ns(&status);
    }
    info->is_stream = file->kind != FILE_SEEKABLE;
    return 0;
}

static int open_descriptor(posix_file *file, dt_file_info *info) {
    if (file->mode == DT_OPEN_SCRATCH) return dt_scratch_open(file->path, &file->descriptor);
    file->descriptor = borrowed_descriptor(file->path, file->mode);
    file->is_borrowed = file->descriptor >= 0;
    if (file->is_borrowed) return examine(file, info);

    struct stat status = {0};
    if (file->mode == DT_OPEN_REPLACE && (stat(file->path, &status) != 0 || S_ISREG(status.st_mode))) {
        file->kind = FILE_DRAFT;
        return dt_draft_open(&file->draft, file->path, &file->descriptor);
    }
    int direction = file->mode == DT_OPEN_READ ? O_RDONLY : O_WRONLY;
    file->descriptor = open(file->path, direction | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file->descriptor >= 0) return examine(file, info);
    return errno == ENXIO && S_ISFIFO(status.st_mode) ? EAGAIN : errno;
}

static void close_file(void *context, void *handle) {
    posix_storage *storage = context;
    posix_file *file = handle, **link = &storage->files;
    while (*link != file) link = &(*link)->next;
    *link = file->next;
    if (file->kind == FILE_DRAFT) dt_draft_close(&file->draft);
    if (file->descriptor >= 0 && !file->is_borrowed) close(file->descriptor);
    dt_free(file);
}

static dt_slice system_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return dt_slice_of(folder && *folder ? folder : "/tmp");
}

static posix_file *new_file(posix_storage *storage, const char *path, int32_t mode) {
    posix_file *file = dt_alloc(storage->memory, sizeof *file + strlen(path) + 1);
    if (!file) return NULL;
    *file = (posix_file){.next = storage->files, .descriptor = -1, .mode = mode};
    memcpy(file->path, path, strlen(path) + 1);
    storage->files = file;
    return file;
}

static dt_status finish_opening(posix_storage *storage, posix_file *file, int failure, void **out, dt_error *error) {
    dt_status status = status_of(file, failure, file->mode == DT_OPEN_READ ? "read" : "write", error);
    if (status == DT_OK) {
        *out = file;
    } else {
        close_file(storage, file);
    }
    return status;
}

static dt_status open_file(void *context, const char *path, size_t path_size, int32_t mode, void **out,
                           dt_file_info *info, dt_error *error) {
    posix_storage *storage = context;
    dt_slice given = dt_slice_from_host(path, path_size);
    char copy[DT_PATH_BYTES];
    int failure = dt_path_copy(copy, mode == DT_OPEN_SCRATCH && !given.size ? system_temporary_folder() : given);
    posix_file *file = new_file(storage, copy, mode);
    if (!file) return dt_fail_memory(storage->memory, error);
    *info = (dt_file_info){0};
    return finish_opening(storage, file, failure ? failure : open_descriptor(file, info), out, error);
}

static dt_status open_folder(void *context, const char *path, size_t path_size, void **out, dt_error *error) {
    const posix_storage *storage = context;
    dt_draft_folder *draft = NULL;
    dt_status status = dt_draft_folder_open(storage->memory, dt_slice_from_host(path, path_size), &draft, error);
    *out = draft;
    return status;
}

static dt_status open_in_folder(void *context, void *folder, const char *name, size_t name_size, void **out,
                                dt_error *error) {
    posix_storage *storage = context;
    posix_file *file = new_file(storage, dt_draft_folder_path(folder), DT_OPEN_REPLACE);
    if (!file) return dt_fail_memory(storage->memory, error);
    int failure =
        dt_draft_folder_add(folder, dt_slice_from_host(name, name_size), &file->descriptor, &file->needs_sync);
    return finish_opening(storage, file, failure, out, error);
}

/* ---- Moving bytes ---- */

static dt_status read_file(void *context, void *handle, uint64_t offset, void *bytes, size_t size, size_t *moved,
                           dt_error *error) {
    (void)context;
    posix_file *file = handle;
    int failure = file->kind == FILE_POLLED
                      ? dt_stream_read(&file->stream, bytes, size, moved)
                      : dt_outcome(pread(file->descriptor, bytes, size, (off_t)(file->start + offset)), moved);
    file->awaited = failure == EAGAIN ? POLLIN : 0;
    return status_of(file, failure, "read", error);
}

/* Lets the disk work while the job does, so that little is left for the sync at the end. */
static void start_writeback(posix_file *file, uint64_t end) {
    if (end < file->written_back + WRITEBACK_BYTES) return;
#if defined(SYNC_FILE_RANGE_WRITE) && !defined(__EMSCRIPTEN__)
    sync_file_range(file->descriptor, (off_t)file->written_back, WRITEBACK_BYTES, SYNC_FILE_RANGE_WRITE);
#endif
    file->written_back += WRITEBACK_BYTES;
}

static dt_status write_file(void *context, void *handle, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                            dt_error *error) {
    (void)context;
    posix_file *file = handle;
    int failure;
    if (file->kind == FILE_POLLED) {
        failure = dt_stream_write(&file->stream, bytes, size, moved);
    } else if (file->kind == FILE_SEQUENTIAL) {
        failure = dt_outcome(write(file->descriptor, bytes, size), moved);
    } else {
        failure = dt_outcome(pwrite(file->descriptor, bytes, size, (off_t)offset), moved);
    }
    if (!failure && file->kind == FILE_DRAFT) start_writeback(file, offset + *moved);
    file->awaited = failure == EAGAIN ? POLLOUT : 0;
    return status_of(file, failure, "write", error);
}

static dt_status commit_file(void *context, void *handle, dt_error *error) {
    (void)context;
    posix_file *file = handle;
    if (file->needs_sync) return status_of(file, dt_sync(file->descriptor), "write", error);
    if (file->kind != FILE_DRAFT) return DT_OK;
    return status_of(file, dt_draft_commit(&file->draft, file->descriptor), "write", error);
}

static void truncate_file(void *context, void *handle, uint64_t size) {
    (void)context;
    const posix_file *file = handle;
    while (ftruncate(file->descriptor, (off_t)size) != 0 && errno == EINTR) continue;
}

static void prefetch_file(void *context, void *handle, uint64_t offset, size_t size) {
    (void)context, (void)handle, (void)offset, (void)size;
#ifdef POSIX_FADV_WILLNEED
    const posix_file *file = handle;
    posix_fadvise(file->descriptor, (off_t)(file->start + offset), (off_t)size, POSIX_FADV_WILLNEED);
#endif
}

/* Each DT_AGAIN is waited for once, so a stream that is ready and that nobody comes back to cannot make a host spin. */
static void wait_for_streams(void *context, uint32_t timeout_us) {
    posix_storage *storage = context;
    struct pollfd requests[MAX_AWAITED_STREAMS];
    nfds_t count = 0;
    for (posix_file *file = storage->files; file && count < DT_COUNT_OF(requests); file = file->next) {
        if (file->awaited) requests[count++] = (struct pollfd){.fd = file->descriptor, .events = file->awaited};
        file->awaited = 0;
    }
    int timeout_ms = (int)(((uint64_t)timeout_us + 999) / 1000);
    poll(requests, count, count ? timeout_ms : DT_MIN(timeout_ms, RETRY_MS));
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

static dt_status make_folder(void *context, const char *path, size_t path_size, dt_error *error) {
    (void)context;
    char copy[DT_PATH_BYTES];
    int failure = dt_path_copy(copy, dt_slice_from_host(path, path_size));
    for (char *slash = copy; !failure && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        make_one_folder(copy); /* If it mattered, the last one fails too. */
        *slash = '/';
    }
    struct stat status;
    if (!failure) failure = make_one_folder(copy);
    if (failure && stat(copy, &status) == 0) failure = S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    return failure ? dt_fail_system(error, failure, "make the folder", copy) : DT_OK;
}

static void remove_file(void *context, const char *path, size_t path_size) {
    (void)context;
    char copy[DT_PATH_BYTES];
    if (dt_path_copy(copy, dt_slice_from_host(path, path_size)) == 0) unlink(copy);
}

dt_storage *dt_os_storage_new(dt_memory *memory) {
    posix_storage *storage = dt_alloc_zeroed(memory, sizeof *storage);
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
                                    .truncate = truncate_file,
                                    .prefetch = prefetch_file,
                                    .wait = wait_for_streams,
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

#endif
