/* paths.c: matches go into a heap as storage visits them, and come out a few to a quantum. */
#include "format/paths.h"

#include "base/hash.h"
#include "storage/glob.h"

static bool sorts_before(dt_slice a, dt_slice b) { return strcmp(a.data, b.data) < 0; }

/* Spark and Hive keep their own files under such names, as in _SUCCESS and _temporary/. A key may have one too. */
static bool is_hidden_below(dt_slice folder, dt_slice path) {
    size_t start = DT_MIN(folder.size, path.size);
    for (dt_slice rest = {path.data + start, path.size - start}; rest.size > 0;) {
        dt_slice name = dt_path_take_part(&rest);
        bool is_key = rest.size > 0 && memchr(name.data, '=', name.size);
        if (name.size > 0 && (*name.data == '.' || (*name.data == '_' && !is_key))) return true;
    }
    return false;
}

static dt_status push_match(void *state, const char *path, size_t size) {
    dt_paths *paths = state;
    if (paths->trial == DT_PATH_AS_FOLDER && is_hidden_below(paths->next->text, (dt_slice){path, size})) return DT_OK;
    dt_slice match = dt_arena_copy(paths->arena, (dt_slice){path, size});
    dt_slice *heap = paths->matches;
    if (!heap || dt_block_size(heap) / sizeof *heap == paths->match_count) {
        heap = dt_resize(paths->context->memory, heap, (2 * (size_t)paths->match_count + 16) * sizeof *heap);
    }
    if (heap) paths->matches = heap;
    if (!heap || !match.data) return dt_fail_memory(paths->context->memory, paths->context->error);
    uint32_t at = paths->match_count++;
    for (; at > 0 && sorts_before(match, heap[(at - 1) / 2]); at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = match;
    return DT_OK;
}

static dt_slice pop_match(dt_paths *paths) {
    dt_slice *heap = paths->matches, least = heap[0], last = heap[--paths->match_count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < paths->match_count; at = child, child = 2 * at + 1) {
        child += child + 1 < paths->match_count && sorts_before(heap[child + 1], heap[child]);
        if (!sorts_before(heap[child], last)) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

bool dt_paths_add(dt_paths *paths, dt_origin origin) {
    dt_input **inputs = dt_arena_extend(paths->arena, paths->inputs, paths->count, sizeof *inputs);
    if (!inputs) return false;
    paths->inputs = inputs;
    inputs[paths->count] = dt_arena_alloc(paths->arena, 1, sizeof **inputs);
    if (!inputs[paths->count]) return false;
    *inputs[paths->count++] = (dt_input){origin, .is_chosen = true};
    return true;
}

/* Adds the path as it is spelled, and takes it back if no file of that name opens. */
static dt_poll try_file(dt_paths *paths, dt_fuel *fuel) {
    dt_context *context = paths->context;
    dt_slice path = paths->next->text;
    if (!paths->probe.origin) {
        if (!dt_paths_add(paths, (dt_origin){.path = path})) return dt_poll_no_memory(context);
        if (!context->storage->list || dt_slice_is(path, "-") || path.size == 0) return DT_POLL_READY;
        paths->probe = (dt_byte_stream){
            .context = context, .origin = &paths->inputs[paths->count - 1]->origin, .only_looks = true};
    }
    dt_poll poll = dt_byte_stream_open(&paths->probe, fuel);
    if (poll != DT_POLL_READY && (poll != DT_POLL_FAILED || context->error->code != DT_IO_ERROR)) return poll;
    dt_byte_stream_close(&paths->probe);
    if (poll == DT_POLL_READY) return poll;
    if (!paths->not_a_file) paths->not_a_file = dt_arena_alloc(paths->arena, 1, sizeof *paths->not_a_file);
    if (!paths->not_a_file) return dt_poll_no_memory(context);
    *paths->not_a_file = *context->error;
    *context->error = (dt_error){.code = DT_OK};
    paths->count--;
    paths->trial = DT_PATH_AS_FOLDER;
    return DT_POLL_READY;
}

/* The glob for all that is under a folder, whose own name may hold wildcards. */
static dt_slice glob_for_folder(dt_slice folder, dt_arena *arena) {
    char *glob = dt_arena_alloc(arena, 3 * folder.size + sizeof "/**", 1), *end = glob;
    if (!glob) return (dt_slice){NULL, 0};
    for (const char *at = folder.data; at < folder.data + folder.size; at++) {
        bool is_wild = dt_glob_has_wildcard((dt_slice){at, 1});
        if (is_wild) *end++ = '[';
        *end++ = *at;
        if (is_wild) *end++ = ']';
    }
    if (end[-1] != '/') *end++ = '/';
    *end++ = '*';
    *end++ = '*';
    return (dt_slice){glob, (size_t)(end - glob)};
}

static dt_poll list_matches(dt_paths *paths, dt_fuel *fuel) {
    dt_context *context = paths->context;
    dt_slice path = paths->next->text;
    bool is_folder = paths->trial == DT_PATH_AS_FOLDER;
    dt_arena scratch = {.memory = context->memory};
    dt_slice pattern = is_folder ? glob_for_folder(path, &scratch) : path;
    if (!pattern.data) return dt_poll_no_memory(context);
    dt_status status = context->storage->list(context->storage->context, pattern.data, pattern.size, push_match, paths,
                                              context->error);
    dt_arena_clear(&scratch);
    dt_burn(fuel, 20000 + 1000 * (uint64_t)paths->match_count);
    if (status == DT_AGAIN) {
        paths->match_count = 0;
        return DT_POLL_WAIT_STORAGE;
    }
    if (paths->match_count > 0 || status == DT_NO_MEMORY) {
        paths->trial = DT_PATH_AS_FILE;
        return status == DT_OK ? DT_POLL_READY : DT_POLL_FAILED;
    }
    if (!is_folder)
        return status == DT_OK ? dt_poll_fail(context, DT_IO_ERROR, "no file matches %s", path.data) : DT_POLL_FAILED;
    bool is_glob = dt_glob_has_wildcard(path);
    *context->error = is_glob ? (dt_error){.code = DT_OK} : *paths->not_a_file;
    paths->trial = DT_PATH_AS_GLOB;
    return is_glob ? DT_POLL_READY : DT_POLL_FAILED;
}

dt_poll dt_paths_expand(dt_paths *paths, dt_fuel *fuel) {
    while (paths->match_count > 0 || paths->next) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, 1000);
        if (paths->match_count > 0) {
            if (!dt_paths_add(paths, (dt_origin){.path = pop_match(paths)})) return dt_poll_no_memory(paths->context);
            paths->inputs[paths->count - 1]->was_listed = true;
            continue;
        }
        dt_poll poll = paths->trial == DT_PATH_AS_FILE ? try_file(paths, fuel) : list_matches(paths, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (paths->trial == DT_PATH_AS_FILE) paths->next = dt_options_next(paths->next, "path");
    }
    dt_free(paths->matches);
    paths->matches = NULL;
    return DT_POLL_READY;
}

void dt_paths_identify(const dt_paths *paths, dt_source *source) {
    source->is_identified = true;
    source->input_hash = 0;
    for (uint32_t i = 0; i < paths->count; i++) {
        const dt_origin *origin = &paths->inputs[i]->origin;
        uint64_t stamp = dt_file_stamp(&origin->version.info);
        if (!paths->inputs[i]->is_chosen) continue;
        source->is_identified &= stamp != 0;
        source->input_hash = dt_hash_bytes(source->input_hash ^ stamp, origin->path.data, origin->path.size);
    }
}

void dt_paths_explain(const dt_paths *paths, dt_string *text) {
    uint32_t skipped = 0;
    for (uint32_t i = 0; i < paths->count; i++) skipped += paths->inputs[i]->is_skipped;
    dt_string_format(text, "read %s", dt_origin_name(&paths->inputs[0]->origin));
    if (paths->count > 1) dt_string_format(text, " and %u more", paths->count - 1);
    if (skipped) dt_string_format(text, ", skipping %u by their folders", skipped);
}

void dt_paths_clear(dt_paths *paths) {
    dt_byte_stream_close(&paths->probe);
    for (uint32_t i = 0; i < paths->count; i++) dt_origin_clear(&paths->inputs[i]->origin);
    dt_free(paths->matches);
}
