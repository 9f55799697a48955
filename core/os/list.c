/* list.c: the files that match a glob. glob(3) depends on the locale and holds every path at once, outside the budget.
 * Only the parts of the pattern that have a wildcard make it read a folder. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "storage/glob.h"

typedef struct search {
    dt_path_visitor visit;
    void *visitor_context;
    dt_error *error;
    char path[DT_PATH_BYTES];
} search;

static dt_status descend(search *state, size_t size, dt_slice name, dt_slice pattern);

static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* Links are not followed by `**`, which might never end. */
static bool is_link(DIR *folder, const char *name) {
    struct stat status;
    return fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
}

/* The first `size` bytes of the path are empty or end in a slash. Visits what matches `pattern` from there. */
static dt_status search_folder(search *state, size_t size, dt_slice pattern) {
    dt_slice rest = pattern, part = dt_path_take_part(&rest);
    if (!dt_glob_has_wildcard(part)) return descend(state, size, part, rest);
    state->path[size] = 0;
    const char *path = size ? state->path : ".";
    DIR *folder = opendir(path);
    if (!folder) return errno == ENOENT || errno == ENOTDIR ? DT_OK : dt_fail_system(state->error, errno, "list", path);
    bool spans_folders = dt_slice_is(part, "**");
    dt_status status = spans_folders ? search_folder(state, size, rest.size ? rest : dt_slice_of("*")) : DT_OK;
    for (const struct dirent *entry; status == DT_OK && (entry = readdir(folder));) {
        dt_slice name = dt_slice_of(entry->d_name);
        if (dt_slice_is(name, ".") || dt_slice_is(name, "..") || !dt_glob_matches(part, name)) continue;
        if (spans_folders && is_link(folder, entry->d_name)) continue;
        status = descend(state, size, name, spans_folders ? pattern : rest);
    }
    closedir(folder);
    return status;
}

/* Adds a name to the path, and goes on with what is left of the pattern. */
static dt_status descend(search *state, size_t size, dt_slice name, dt_slice pattern) {
    if (size + name.size + 2 > sizeof state->path)
        return dt_fail_system(state->error, ENAMETOOLONG, "list", state->path);
    memcpy(state->path + size, name.data, name.size);
    size += name.size;
    state->path[size] = 0;
    if (!pattern.size) return is_file(state->path) ? state->visit(state->visitor_context, state->path, size) : DT_OK;
    state->path[size] = '/';
    return search_folder(state, size + 1, pattern);
}

dt_status dt_list_files(void *context, const char *pattern, size_t pattern_size, dt_path_visitor visit,
                        void *visitor_context, dt_error *error) {
    (void)context;
    search state = {.visit = visit, .visitor_context = visitor_context, .error = error};
    dt_slice glob = dt_slice_from_host(pattern, pattern_size);
    int failure = dt_path_copy(state.path, glob);
    if (failure) return dt_fail_system(error, failure, "list", state.path);
    /* A file may have a name that looks like a pattern, such as "report[1].csv". */
    return is_file(state.path) ? visit(visitor_context, glob.data, glob.size) : search_folder(&state, 0, glob);
}
