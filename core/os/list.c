/* list.c: the files that match a glob. glob(3) depends on the locale and holds every path at once, outside the budget.
 * Only the parts of the pattern that have a wildcard make it read a folder. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"
#include "os/win32.h"
#include "storage/glob.h"

typedef struct search {
    dt_path_visitor visit;
    void *visitor_context;
    dt_error *error;
    char path[DT_PATH_BYTES];
} search;

static dt_status descend(search *state, size_t size, dt_slice name, dt_slice pattern);

/* The first `size` bytes of the path are empty or end in a slash. Visits what matches `pattern` from there. */
static dt_status search_folder(search *state, size_t size, dt_slice pattern) {
    dt_slice rest = pattern, part = dt_path_take_part(&rest);
    if (!dt_glob_has_wildcard(part)) return descend(state, size, part, rest);
    state->path[size] = 0;
    const char *path = size ? state->path : ".";
    dt_listing listing;
    int failure = dt_listing_open(&listing, path);
    if (failure == ENOENT || failure == ENOTDIR) return DT_OK;
    if (failure) return dt_fail_system(state->error, failure, "list", path);
    bool spans_folders = dt_slice_is(part, "**");
    dt_status status = spans_folders ? search_folder(state, size, rest.size ? rest : dt_slice_of("*")) : DT_OK;
    for (const char *entry; status == DT_OK && (entry = dt_listing_next(&listing));) {
        dt_slice name = dt_slice_of(entry);
        if (!dt_glob_matches(part, name)) continue;
        if (spans_folders && dt_listing_is_at_link(&listing)) continue; /* Following links might never end. */
        status = descend(state, size, name, spans_folders ? pattern : rest);
    }
    dt_listing_close(&listing);
    return status;
}

/* Adds a name to the path, and goes on with what is left of the pattern. */
static dt_status descend(search *state, size_t size, dt_slice name, dt_slice pattern) {
    if (size + name.size + 2 > sizeof state->path)
        return dt_fail_system(state->error, ENAMETOOLONG, "list", state->path);
    memcpy(state->path + size, name.data, name.size);
    size += name.size;
    state->path[size] = 0;
    if (!pattern.size) return dt_is_file(state->path) ? state->visit(state->visitor_context, state->path, size) : DT_OK;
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
#ifdef _WIN32
    char forward[DT_PATH_BYTES];
    dt_path_copy(forward, glob);
    for (char *slash = forward; (slash = strchr(slash, '\\'));) *slash = '/';
    glob = dt_slice_of(forward);
#endif
    /* A file may have a name that looks like a pattern, such as "report[1].csv". */
    return dt_is_file(state.path) ? visit(visitor_context, glob.data, glob.size) : search_folder(&state, 0, glob);
}
