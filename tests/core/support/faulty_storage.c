/* faulty_storage.c: every fault follows from the settings and the seed, so a failing test repeats. */
#include "support/faulty_storage.h"

static uint64_t next_random(faulty_storage *faulty) {
    faulty->seed = faulty->seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return faulty->seed >> 33;
}

/* Never delays twice running, so that a test need not loop for long. */
static dt_status interfere(faulty_storage *faulty, dt_error *error) {
    faulty->just_delayed = faulty->delays && !faulty->just_delayed && next_random(faulty) % 4 != 0;
    if (faulty->just_delayed) return DT_AGAIN;
    faulty->calls++;
    if (faulty->calls != faulty->failing_call && !(faulty->has_failed && faulty->keeps_failing)) return DT_OK;
    faulty->has_failed = true;
    return dt_fail(error, DT_IO_ERROR, "injected failure of storage call %llu", (unsigned long long)faulty->calls);
}

static size_t shorten(faulty_storage *faulty, size_t size) {
    size_t most = faulty->max_move ? 1 + (size_t)(next_random(faulty) % faulty->max_move) : size;
    return DT_MIN(size, most);
}

static dt_status open_file(void *context, const char *path, size_t path_size, int32_t mode, void **file,
                           dt_file_info *info, dt_error *error) {
    faulty_storage *faulty = context;
    dt_status status = interfere(faulty, error);
    if (status == DT_OK) status = faulty->inner->open(faulty->inner->context, path, path_size, mode, file, info, error);
    if (status == DT_OK && mode == DT_OPEN_SCRATCH) faulty->scratch = *file;
    if (status == DT_OK && faulty->streams && mode != DT_OPEN_SCRATCH) *info = (dt_file_info){.is_stream = true};
    return status;
}

static dt_status read_file(void *context, void *file, uint64_t offset, void *bytes, size_t size, size_t *moved,
                           dt_error *error) {
    faulty_storage *faulty = context;
    dt_status status = interfere(faulty, error);
    if (status != DT_OK) return status;
    status = faulty->inner->read(faulty->inner->context, file, offset, bytes, shorten(faulty, size), moved, error);
    if (status == DT_OK) faulty->bytes_moved += *moved;
    if (status != DT_OK || (faulty->flips_only_scratch && file != faulty->scratch)) return status;
    uint64_t flipped = faulty->flipped_byte - 1 - faulty->bytes_read;
    if (flipped < *moved) ((uint8_t *)bytes)[flipped] ^= (uint8_t)(1U << next_random(faulty) % 8);
    faulty->bytes_read += *moved;
    return DT_OK;
}

static dt_status write_file(void *context, void *file, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                            dt_error *error) {
    faulty_storage *faulty = context;
    dt_status status = interfere(faulty, error);
    if (status != DT_OK) return status;
    status = faulty->inner->write(faulty->inner->context, file, offset, bytes, shorten(faulty, size), moved, error);
    if (status != DT_OK) return status;
    faulty->bytes_written += *moved;
    faulty->bytes_moved += *moved;
    return DT_OK;
}

static dt_status commit_file(void *context, void *file, dt_error *error) {
    faulty_storage *faulty = context;
    dt_status status = interfere(faulty, error);
    return status == DT_OK ? faulty->inner->commit(faulty->inner->context, file, error) : status;
}

static void close_file(void *context, void *file) {
    faulty_storage *faulty = context;
    if (file == faulty->scratch) faulty->scratch = NULL;
    faulty->inner->close(faulty->inner->context, file);
}

static dt_status list_files(void *context, const char *pattern, size_t pattern_size, dt_path_visitor visit,
                            void *visitor_context, dt_error *error) {
    faulty_storage *faulty = context;
    dt_status status = interfere(faulty, error);
    if (status != DT_OK) return status;
    return faulty->inner->list(faulty->inner->context, pattern, pattern_size, visit, visitor_context, error);
}

static void truncate_file(void *context, void *file, uint64_t size) {
    const dt_storage *inner = ((faulty_storage *)context)->inner;
    inner->truncate(inner->context, file, size);
}

static void remove_file(void *context, const char *path, size_t path_size) {
    const dt_storage *inner = ((faulty_storage *)context)->inner;
    inner->remove(inner->context, path, path_size);
}

static dt_status open_folder(void *context, const char *path, size_t path_size, void **folder, dt_error *error) {
    faulty_storage *faulty = context;
    dt_status status = interfere(faulty, error);
    return status == DT_OK ? faulty->inner->open_folder(faulty->inner->context, path, path_size, folder, error)
                           : status;
}

static dt_status open_in_folder(void *context, void *folder, const char *name, size_t name_size, void **file,
                                dt_error *error) {
    faulty_storage *faulty = context;
    dt_status status = interfere(faulty, error);
    if (status != DT_OK) return status;
    return faulty->inner->open_in_folder(faulty->inner->context, folder, name, name_size, file, error);
}

static dt_status commit_folder(void *context, void *folder, dt_error *error) {
    faulty_storage *faulty = context;
    dt_status status = interfere(faulty, error);
    return status == DT_OK ? faulty->inner->commit_folder(faulty->inner->context, folder, error) : status;
}

static void close_folder(void *context, void *folder) {
    const dt_storage *inner = ((faulty_storage *)context)->inner;
    inner->close_folder(inner->context, folder);
}

const dt_storage *faulty_storage_wrap(faulty_storage *faulty, const dt_storage *inner) {
    *faulty = (faulty_storage){.inner = inner};
    faulty->methods = (dt_storage){.struct_size = sizeof(dt_storage),
                                   .context = faulty,
                                   .open = open_file,
                                   .read = read_file,
                                   .write = write_file,
                                   .commit = commit_file,
                                   .close = close_file,
                                   .list = inner->list ? list_files : NULL,
                                   .truncate = inner->truncate ? truncate_file : NULL,
                                   .open_folder = inner->open_folder ? open_folder : NULL,
                                   .open_in_folder = open_in_folder,
                                   .commit_folder = commit_folder,
                                   .close_folder = close_folder,
                                   .remove = inner->remove ? remove_file : NULL};
    return &faulty->methods;
}
