/* file.c: turns the host's storage calls into polls, and charges fuel for them.
 * A slice has a fixed size, so a call that is repeated after DT_AGAIN has the same arguments. */
#include "storage/file.h"

#include "base/hash.h"

#define SLICE_BYTES (128 * DT_KIB)
#define CALL_FUEL 1500
#define OPEN_FUEL 30000

/* A host's storage may fail without a word, and the job's error must still say something. */
static dt_poll poll_of(dt_status status, dt_context *context, const dt_error *error) {
    if (status == DT_OK) return DT_POLL_READY;
    if (status == DT_AGAIN) return DT_POLL_WAIT_STORAGE;
    const char *message = error->message[0] ? error->message : "the host's storage failed, and gave no reason";
    return dt_poll_fail(context, status < 0 ? status : DT_IO_ERROR, "%s", message);
}

dt_poll dt_refuse_second_reading(dt_context *context, dt_slice path) {
    dt_slice name = dt_slice_is(path, "-") ? dt_slice_of("stdin") : path;
    return dt_poll_fail(context, DT_MISUSE,
                        "%.*s can be read only once; to use its rows again, cache the dataset and count it first, or "
                        "save them to a file",
                        DT_SLICE_ARGS(name));
}

static bool names_a_descriptor(dt_slice path) {
    static const char *const starts[] = {"/dev/stdin", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < DT_COUNT_OF(starts); i++) {
        if (path.size >= strlen(starts[i]) && memcmp(path.data, starts[i], strlen(starts[i])) == 0) return true;
    }
    return dt_slice_is(path, "-");
}

/* A FIFO that is opened by its own name is not noted: each opening may meet a new writer. */
static dt_poll spend_pipe(dt_context *context, dt_slice path, uint64_t identity) {
    dt_spent_pipes *spent = context->spent_pipes;
    if (!spent || !names_a_descriptor(path)) return DT_POLL_READY;
    if (!identity) identity = dt_hash_bytes(0, path.data, path.size);
    for (size_t i = 0; i < DT_MIN(spent->count, DT_COUNT_OF(spent->identities)); i++) {
        if (spent->identities[i] == identity) return dt_refuse_second_reading(context, path);
    }
    spent->identities[spent->count++ % DT_COUNT_OF(spent->identities)] = identity;
    return DT_POLL_READY;
}

dt_poll dt_file_open(dt_file *file, dt_context *context, dt_slice path, int32_t mode, dt_fuel *fuel) {
    if (file->storage) return DT_POLL_READY;
    const dt_storage *storage = context->storage;
    dt_error error = {0};
    file->info = (dt_file_info){0};
    dt_status status = storage->open(storage->context, path.data, path.size, mode, &file->handle, &file->info, &error);
    if (status != DT_OK) return poll_of(status, context, &error);
    dt_burn(fuel, OPEN_FUEL);
    file->storage = storage;
    return mode == DT_OPEN_READ && file->info.is_stream ? spend_pipe(context, path, file->info.identity)
                                                        : DT_POLL_READY;
}

dt_poll dt_file_read(dt_file *file, dt_context *context, uint64_t offset, void *bytes, size_t size, size_t *moved,
                     dt_fuel *fuel) {
    *moved = 0;
    if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    const dt_storage *storage = file->storage;
    dt_error error = {0};
    size_t count = 0;
    dt_status status =
        storage->read(storage->context, file->handle, offset, bytes, DT_MIN(size, SLICE_BYTES), &count, &error);
    if (status == DT_AGAIN && file->info.is_stream) return DT_POLL_WAIT_PIPE;
    if (status != DT_OK) return poll_of(status, context, &error);
    dt_burn(fuel, CALL_FUEL + count / 3);
    *moved = count;
    return count ? DT_POLL_READY : DT_POLL_DONE;
}

dt_poll dt_file_write(dt_file *file, dt_context *context, uint64_t offset, const void *bytes, size_t size,
                      size_t *written, dt_fuel *fuel) {
    const dt_storage *storage = file->storage;
    while (*written < size) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_error error = {0};
        size_t count = 0;
        dt_status status =
            storage->write(storage->context, file->handle, offset + *written, (const char *)bytes + *written,
                           DT_MIN(size - *written, SLICE_BYTES), &count, &error);
        if (status != DT_OK) return poll_of(status, context, &error);
        if (count == 0) return dt_poll_fail(context, DT_IO_ERROR, "the host's storage took no bytes of a write");
        dt_burn(fuel, CALL_FUEL + count);
        *written += count;
    }
    return DT_POLL_READY;
}

dt_poll dt_file_commit(dt_file *file, dt_context *context, dt_fuel *fuel) {
    dt_error error = {0};
    dt_burn(fuel, DT_QUANTUM_FUEL);
    return poll_of(file->storage->commit(file->storage->context, file->handle, &error), context, &error);
}

void dt_file_close(dt_file *file) {
    if (file->storage) file->storage->close(file->storage->context, file->handle);
    file->storage = NULL;
}

uint64_t dt_file_stamp(const dt_file_info *info) {
    uint64_t facts[] = {info->identity, info->size, (uint64_t)info->modified_ns};
    return info->is_stream || !info->modified_ns ? 0 : dt_hash_bytes(0, facts, sizeof facts) | 1;
}

/* ---- Folders ---- */

dt_poll dt_files_list(dt_context *context, dt_slice pattern, dt_path_visitor visit, void *state, dt_fuel *fuel) {
    const dt_storage *storage = context->storage;
    dt_error error = {0};
    dt_burn(fuel, DT_QUANTUM_FUEL);
    dt_status status = storage->list(storage->context, pattern.data, pattern.size, visit, state, &error);
    return status == DT_NO_MEMORY ? dt_poll_no_memory(context) : poll_of(status, context, &error);
}

dt_poll dt_folder_make(dt_context *context, dt_slice path, dt_fuel *fuel) {
    const dt_storage *storage = context->storage;
    if (!storage->make_folder) return DT_POLL_READY;
    dt_error error = {0};
    dt_burn(fuel, DT_QUANTUM_FUEL);
    return poll_of(storage->make_folder(storage->context, path.data, path.size, &error), context, &error);
}

dt_poll dt_folder_open(dt_folder *folder, dt_context *context, dt_slice path, dt_fuel *fuel) {
    if (folder->storage) return DT_POLL_READY;
    const dt_storage *storage = context->storage;
    if (!storage->open_folder) {
        return dt_poll_fail(context, DT_BAD_OPTION,
                            "cannot write %s: this engine's storage has no folders; leave out `partition_by`",
                            dt_quote(path).text);
    }
    dt_error error = {0};
    dt_burn(fuel, DT_QUANTUM_FUEL);
    dt_status status = storage->open_folder(storage->context, path.data, path.size, &folder->handle, &error);
    if (status == DT_OK) folder->storage = storage;
    return poll_of(status, context, &error);
}

dt_poll dt_folder_add(dt_folder *folder, dt_context *context, dt_slice name, dt_file *file, dt_fuel *fuel) {
    const dt_storage *storage = folder->storage;
    dt_error error = {0};
    dt_burn(fuel, DT_QUANTUM_FUEL);
    *file = (dt_file){0};
    dt_status status =
        storage->open_in_folder(storage->context, folder->handle, name.data, name.size, &file->handle, &error);
    if (status == DT_OK) file->storage = storage;
    return poll_of(status, context, &error);
}

dt_poll dt_folder_commit(dt_folder *folder, dt_context *context, dt_fuel *fuel) {
    dt_error error = {0};
    dt_burn(fuel, DT_QUANTUM_FUEL);
    dt_status status = folder->storage->commit_folder(folder->storage->context, folder->handle, &error);
    if (status == DT_OK) return DT_POLL_YIELD;
    return status == DT_DONE ? DT_POLL_READY : poll_of(status, context, &error);
}

void dt_folder_close(dt_folder *folder) {
    if (folder->storage) folder->storage->close_folder(folder->storage->context, folder->handle);
    folder->storage = NULL;
}
