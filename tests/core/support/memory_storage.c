/* memory_storage.c: each file is one growing block. It lives while it has a name or is open, as on a disk. */
#include "support/memory_storage.h"

#include "storage/glob.h"

#include <stdio.h>

typedef struct memory_file {
    struct memory_file *next;
    struct memory_file **home; /* The list that it joins when it is committed. */
    char *bytes;
    size_t size, capacity;
    int64_t version;
    uint32_t references;
    size_t path_size;
    char path[];
} memory_file;

typedef struct memory_storage {
    dt_storage methods;
    dt_allocator allocator;
    memory_file *named;
    size_t open_count;
    uint64_t bytes;
    int64_t last_version;
} memory_storage;

/* Its files have their whole paths, and stay in a list of its own until it is committed. */
typedef struct memory_folder {
    memory_file *files;
    char path[256];
} memory_folder;

static dt_slice path_of(const memory_file *file) { return (dt_slice){file->path, file->path_size}; }

/* The link that points to the file, or the one that ends the list. */
static memory_file **find_in(memory_file **link, dt_slice path) {
    while (*link && !dt_slice_equals(path_of(*link), path)) link = &(*link)->next;
    return link;
}

static memory_file **find(memory_storage *storage, dt_slice path) { return find_in(&storage->named, path); }

static void release(memory_storage *storage, memory_file *file) {
    if (--file->references) return;
    const dt_allocator *allocator = &storage->allocator;
    storage->bytes -= file->size;
    if (file->bytes) allocator->release(allocator->context, file->bytes, file->capacity);
    allocator->release(allocator->context, file, sizeof *file + file->path_size);
}

static dt_status fail_full(dt_slice path, dt_error *error) {
    return dt_fail(error, DT_IO_ERROR, "cannot write %s: the storage in memory is full",
                   path.size ? dt_quote(path).text : "a temporary file");
}

static dt_status open_file(void *context, const char *path, size_t path_size, int32_t mode, void **out,
                           dt_file_info *info, dt_error *error) {
    memory_storage *storage = context;
    dt_slice name = dt_slice_from_host(path, path_size);
    memory_file *file;
    if (mode == DT_OPEN_READ) {
        file = *find(storage, name);
        if (!file) {
            return dt_fail(error, DT_IO_ERROR, "cannot read %s: no such file; check the path", dt_quote(name).text);
        }
    } else {
        file = storage->allocator.allocate(storage->allocator.context, sizeof *file + name.size);
        if (!file) return fail_full(name, error);
        *file = (memory_file){.home = &storage->named, .path_size = name.size};
        memcpy(file->path, name.data, name.size);
    }
    file->references++;
    storage->open_count++;
    *info = (dt_file_info){.size = file->size, .modified_ns = file->version};
    *out = file;
    return DT_OK;
}

static dt_status read_file(void *context, void *handle, uint64_t offset, void *bytes, size_t size, size_t *moved,
                           dt_error *error) {
    (void)context, (void)error;
    const memory_file *file = handle;
    *moved = offset < file->size ? DT_MIN(size, file->size - (size_t)offset) : 0;
    if (*moved) memcpy(bytes, file->bytes + offset, *moved);
    return DT_OK;
}

static bool extend(memory_storage *storage, memory_file *file, size_t size) {
    const dt_allocator *allocator = &storage->allocator;
    if (size > file->capacity) {
        size_t capacity = DT_MAX(size, 2 * file->capacity);
        char *bytes = allocator->allocate(allocator->context, capacity);
        if (!bytes) return false;
        if (file->bytes) {
            memcpy(bytes, file->bytes, file->size);
            allocator->release(allocator->context, file->bytes, file->capacity);
        }
        file->bytes = bytes;
        file->capacity = capacity;
    }
    memset(file->bytes + file->size, 0, size - file->size);
    storage->bytes += size - file->size;
    file->size = size;
    return true;
}

static dt_status write_file(void *context, void *handle, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                            dt_error *error) {
    memory_file *file = handle;
    uint64_t end = offset + size;
    if (end > SIZE_MAX / 2 || (end > file->size && !extend(context, file, (size_t)end))) {
        return fail_full(path_of(file), error);
    }
    if (size) memcpy(file->bytes + offset, bytes, size);
    *moved = size;
    return DT_OK;
}

static dt_status commit_file(void *context, void *handle, dt_error *error) {
    (void)error;
    memory_storage *storage = context;
    memory_file *file = handle, **link = find_in(file->home, path_of(file)), *old = *link;
    file->next = old ? old->next : NULL;
    file->references++;
    file->version = ++storage->last_version;
    *link = file;
    if (old) release(storage, old);
    return DT_OK;
}

static void close_file(void *context, void *handle) {
    memory_storage *storage = context;
    storage->open_count--;
    release(storage, handle);
}

static dt_status list_files(void *context, const char *pattern, size_t pattern_size, dt_path_visitor visit,
                            void *visitor_context, dt_error *error) {
    (void)error;
    memory_storage *storage = context;
    dt_slice glob = dt_slice_from_host(pattern, pattern_size);
    if (*find(storage, glob)) return visit(visitor_context, glob.data, glob.size);
    dt_status status = DT_OK;
    for (const memory_file *file = storage->named; file && status == DT_OK; file = file->next) {
        if (dt_glob_matches(glob, path_of(file))) status = visit(visitor_context, file->path, file->path_size);
    }
    return status;
}

static void truncate_file(void *context, void *handle, uint64_t size) {
    memory_storage *storage = context;
    memory_file *file = handle;
    if (size >= file->size) return;
    storage->bytes -= file->size - size;
    file->size = (size_t)size;
}

static void remove_file(void *context, const char *path, size_t path_size) {
    memory_file **link = find(context, dt_slice_from_host(path, path_size)), *file = *link;
    if (!file) return;
    *link = file->next;
    release(context, file);
}

/* ---- Folders ---- */

static dt_status open_folder(void *context, const char *path, size_t path_size, void **out, dt_error *error) {
    memory_storage *storage = context;
    dt_slice name = dt_slice_from_host(path, path_size);
    memory_folder *folder = *out = storage->allocator.allocate(storage->allocator.context, sizeof *folder);
    if (!folder) return fail_full(name, error);
    folder->files = NULL;
    snprintf(folder->path, sizeof folder->path, "%.*s/", DT_SLICE_ARGS(name));
    storage->open_count++;
    return DT_OK;
}

static dt_status open_in_folder(void *context, void *handle, const char *name, size_t name_size, void **out,
                                dt_error *error) {
    memory_folder *folder = handle;
    char path[1024];
    snprintf(path, sizeof path, "%s%.*s", folder->path, DT_SLICE_ARGS(dt_slice_from_host(name, name_size)));
    dt_status status = open_file(context, path, SIZE_MAX, DT_OPEN_REPLACE, out, &(dt_file_info){0}, error);
    if (status == DT_OK) ((memory_file *)*out)->home = &folder->files;
    return status;
}

static void remove_files(memory_storage *storage, memory_file **link, dt_slice prefix) {
    for (memory_file *file; (file = *link);) {
        if (dt_slice_equals((dt_slice){file->path, DT_MIN(file->path_size, prefix.size)}, prefix)) {
            *link = file->next;
            release(storage, file);
        } else {
            link = &file->next;
        }
    }
}

static dt_status commit_folder(void *context, void *handle, dt_error *error) {
    (void)error;
    memory_storage *storage = context;
    memory_folder *folder = handle;
    remove_files(storage, &storage->named, dt_slice_of(folder->path));
    *find(storage, dt_slice_of(folder->path)) = folder->files;
    folder->files = NULL;
    return DT_DONE;
}

static void close_folder(void *context, void *handle) {
    memory_storage *storage = context;
    remove_files(storage, &((memory_folder *)handle)->files, dt_slice_of(""));
    storage->allocator.release(storage->allocator.context, handle, sizeof(memory_folder));
    storage->open_count--;
}

/* ---- The storage ---- */

dt_storage *dt_memory_storage_new(const dt_allocator *allocator) {
    if (!allocator) allocator = dt_malloc_allocator();
    memory_storage *storage = allocator->allocate(allocator->context, sizeof *storage);
    if (!storage) return NULL;
    *storage = (memory_storage){.allocator = *allocator};
    storage->methods = (dt_storage){.struct_size = sizeof(dt_storage),
                                    .context = storage,
                                    .open = open_file,
                                    .read = read_file,
                                    .write = write_file,
                                    .commit = commit_file,
                                    .close = close_file,
                                    .list = list_files,
                                    .truncate = truncate_file,
                                    .open_folder = open_folder,
                                    .open_in_folder = open_in_folder,
                                    .commit_folder = commit_folder,
                                    .close_folder = close_folder,
                                    .remove = remove_file};
    return &storage->methods;
}

void dt_memory_storage_free(dt_storage *storage) {
    if (!storage) return;
    memory_storage *state = storage->context;
    remove_files(state, &state->named, dt_slice_of(""));
    state->allocator.release(state->allocator.context, state, sizeof *state);
}

bool dt_memory_storage_put(dt_storage *storage, dt_slice path, dt_slice content) {
    void *file = NULL;
    dt_file_info info;
    size_t moved;
    open_file(storage->context, path.data, path.size, DT_OPEN_REPLACE, &file, &info, NULL);
    if (!file) return false;
    bool written = write_file(storage->context, file, 0, content.data, content.size, &moved, NULL) == DT_OK;
    if (written) commit_file(storage->context, file, NULL);
    close_file(storage->context, file);
    return written;
}

dt_slice dt_memory_storage_get(const dt_storage *storage, dt_slice path) {
    const memory_file *file = *find(storage->context, path);
    return file ? (dt_slice){file->bytes ? file->bytes : "", file->size} : (dt_slice){NULL, 0};
}

size_t dt_memory_storage_open_count(const dt_storage *storage) {
    return ((const memory_storage *)storage->context)->open_count;
}

uint64_t dt_memory_storage_bytes(const dt_storage *storage) {
    return ((const memory_storage *)storage->context)->bytes;
}
