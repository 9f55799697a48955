/* cluster_storage.c: puts the folder before the paths that are read or listed, and passes all else on. */
#include "job/cluster_storage.h"

#include "base/string.h"
#include "storage/glob.h"

typedef struct dt_rebased_storage {
    dt_storage methods;
    struct dt_rebased_storage *next;
    const dt_storage *inner;
    dt_memory *memory;
    dt_slice folder;
} rebased;

/* ---- Reading ---- */

static bool is_relative(dt_slice path) {
#ifdef _WIN32
    if (path.size > 1 && (path.data[0] == '\\' || path.data[1] == ':')) return false;
#endif
    return path.size && path.data[0] != '/';
}

static size_t prefix_size(dt_slice folder) { return folder.size + (folder.data[folder.size - 1] != '/'); }

/* With a terminating zero. In a pattern, a wildcard in the folder's name must stand for itself. */
static dt_string join_to_folder(const rebased *self, dt_slice path, bool is_pattern) {
    dt_string joined = {.memory = self->memory};
    for (size_t i = 0; i < prefix_size(self->folder) - 1; i++) {
        dt_slice byte = {self->folder.data + i, 1};
        dt_string_format(&joined, is_pattern && dt_glob_has_wildcard(byte) ? "[%c]" : "%c", *byte.data);
    }
    dt_string_append_text(&joined, "/");
    dt_string_append(&joined, path);
    dt_string_append(&joined, (dt_slice){"", 1});
    return joined;
}

static dt_status open_from_folder(void *context, const char *path, size_t size, int32_t mode, void **file,
                                  dt_file_info *info, dt_error *error) {
    const rebased *self = context;
    const dt_storage *inner = self->inner;
    if (mode != DT_OPEN_READ || !is_relative((dt_slice){path, size})) {
        return inner->open(inner->context, path, size, mode, file, info, error);
    }
    dt_string joined = join_to_folder(self, (dt_slice){path, size}, false);
    dt_status status = joined.failed
                           ? dt_fail_memory(self->memory, error)
                           : inner->open(inner->context, joined.data, joined.size - 1, mode, file, info, error);
    dt_string_clear(&joined);
    return status;
}

typedef struct relative_visitor {
    dt_path_visitor visit;
    void *context;
    size_t prefix_size;
} relative_visitor;

static dt_status visit_without_folder(void *context, const char *path, size_t size) {
    const relative_visitor *visitor = context;
    size_t skipped = DT_MIN(size, visitor->prefix_size);
    return visitor->visit(visitor->context, path + skipped, size - skipped);
}

static dt_status list_from_folder(void *context, const char *pattern, size_t size, dt_path_visitor visit,
                                  void *visitor_context, dt_error *error) {
    const rebased *self = context;
    const dt_storage *inner = self->inner;
    if (!is_relative((dt_slice){pattern, size})) {
        return inner->list(inner->context, pattern, size, visit, visitor_context, error);
    }
    relative_visitor visitor = {visit, visitor_context, prefix_size(self->folder)};
    dt_string joined = join_to_folder(self, (dt_slice){pattern, size}, true);
    dt_status status = joined.failed ? dt_fail_memory(self->memory, error)
                                     : inner->list(inner->context, joined.data, joined.size - 1, visit_without_folder,
                                                   &visitor, error);
    dt_string_clear(&joined);
    return status;
}

/* ---- All else, but for what only a checkpoint needs ---- */

_Static_assert(sizeof(dt_storage) == offsetof(dt_storage, remove) + sizeof(void *), "pass the new method on");

#define PASS_ON(method, ...) ((rebased *)context)->inner->method(((rebased *)context)->inner->context, __VA_ARGS__)

static dt_status pass_read(void *context, void *file, uint64_t offset, void *bytes, size_t size, size_t *moved,
                           dt_error *error) {
    return PASS_ON(read, file, offset, bytes, size, moved, error);
}

static dt_status pass_write(void *context, void *file, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                            dt_error *error) {
    return PASS_ON(write, file, offset, bytes, size, moved, error);
}

static dt_status pass_commit(void *context, void *file, dt_error *error) { return PASS_ON(commit, file, error); }

static void pass_close(void *context, void *file) { PASS_ON(close, file); }

static void pass_truncate(void *context, void *file, uint64_t size) { PASS_ON(truncate, file, size); }

static void pass_prefetch(void *context, void *file, uint64_t offset, size_t size) {
    PASS_ON(prefetch, file, offset, size);
}

static void pass_wait(void *context, uint32_t timeout_us) { PASS_ON(wait, timeout_us); }

static dt_status pass_open_folder(void *context, const char *path, size_t size, void **folder, dt_error *error) {
    return PASS_ON(open_folder, path, size, folder, error);
}

static dt_status pass_open_in_folder(void *context, void *folder, const char *name, size_t size, void **file,
                                     dt_error *error) {
    return PASS_ON(open_in_folder, folder, name, size, file, error);
}

static dt_status pass_commit_folder(void *context, void *folder, dt_error *error) {
    return PASS_ON(commit_folder, folder, error);
}

static void pass_close_folder(void *context, void *folder) { PASS_ON(close_folder, folder); }

const dt_storage *dt_storage_reading_from(dt_engine *engine, dt_slice folder) {
    for (const rebased *known = engine->rebased; known; known = known->next) {
        if (dt_slice_equals(known->folder, folder)) return &known->methods;
    }
    rebased *self = dt_arena_alloc(&engine->arena, 1, sizeof *self);
    folder = dt_arena_copy(&engine->arena, folder);
    if (!self || !folder.data) return NULL;
    const dt_storage *inner = &engine->storage;
    dt_storage methods = {.struct_size = sizeof methods,
                          .context = self,
                          .open = open_from_folder,
                          .read = pass_read,
                          .write = pass_write,
                          .commit = pass_commit,
                          .close = pass_close,
                          .list = inner->list ? list_from_folder : NULL,
                          .truncate = inner->truncate ? pass_truncate : NULL,
                          .prefetch = inner->prefetch ? pass_prefetch : NULL,
                          .wait = inner->wait ? pass_wait : NULL,
                          .open_folder = inner->open_folder ? pass_open_folder : NULL,
                          .open_in_folder = pass_open_in_folder,
                          .commit_folder = pass_commit_folder,
                          .close_folder = pass_close_folder};
    *self = (rebased){methods, engine->rebased, inner, engine->memory, folder};
    engine->rebased = self;
    return &self->methods;
}
