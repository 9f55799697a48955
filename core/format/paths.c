/* paths.c: matches go into a heap as storage visits them, and come out a few to a quantum. */
#include "format/paths.h"

#include "base/hash.h"
#include "storage/glob.h"

static bool sorts_before(dt_slice a, dt_slice b) { return strcmp(a.data, b.data) < 0; }

static dt_status push_match(void *state, const char *path, size_t size) {
    dt_paths *paths = state;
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
    inputs[paths->count++]->origin = origin;
    return true;
}

/* Adds the path as it is spelled, and takes it back if it is a pattern and no file's name. */
static dt_poll try_literal(dt_paths *paths, dt_fuel *fuel) {
    dt_context *context = paths->context;
    if (!paths->probe.origin) {
        if (!dt_paths_add(paths, (dt_origin){.path = paths->next->text})) return dt_poll_no_memory(context);
        if (!context->storage->list || !dt_glob_has_wildcard(paths->next->text)) return DT_POLL_READY;
        paths->probe = (dt_byte_stream){
            .context = context, .origin = &paths->inputs[paths->count - 1]->origin, .only_looks = true};
    }
    dt_poll poll = dt_byte_stream_open(&paths->probe, fuel);
    if (poll != DT_POLL_READY && (poll != DT_POLL_FAILED || context->error->code == DT_NO_MEMORY)) return poll;
    dt_byte_stream_close(&paths->probe);
    if (poll == DT_POLL_FAILED) {
        *context->error = (dt_error){.code = DT_OK};
        paths->count--;
        paths->is_listing = true;
    }
    return DT_POLL_READY;
}

static dt_poll list_matches(dt_paths *paths, dt_fuel *fuel) {
    dt_context *context = paths->context;
    dt_slice pattern = paths->next->text;
    dt_status status = context->storage->list(context->storage->context, pattern.data, pattern.size, push_match, paths,
                                              context->error);
    dt_burn(fuel, 20000 + 1000 * (uint64_t)paths->match_count);
    if (status == DT_AGAIN) paths->match_count = 0;
    if (status != DT_OK) return status == DT_AGAIN ? DT_POLL_WAIT_STORAGE : DT_POLL_FAILED;
    if (paths->match_count == 0) return dt_poll_fail(context, DT_IO_ERROR, "no file matches %s", pattern.data);
    paths->is_listing = false;
    return DT_POLL_READY;
}

dt_poll dt_paths_expand(dt_paths *paths, dt_fuel *fuel) {
    while (paths->match_count > 0 || paths->next) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, 1000);
        if (paths->match_count > 0) {
            if (!dt_paths_add(paths, (dt_origin){.path = pop_match(paths)})) return dt_poll_no_memory(paths->context);
            continue;
        }
        dt_poll poll = paths->is_listing ? list_matches(paths, fuel) : try_literal(paths, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!paths->is_listing) paths->next = dt_options_next(paths->next, "path");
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
        source->is_identified &= origin->stamp != 0;
        source->input_hash = dt_hash_bytes(source->input_hash ^ origin->stamp, origin->path.data, origin->path.size);
    }
}

void dt_paths_clear(dt_paths *paths) {
    dt_byte_stream_close(&paths->probe);
    for (uint32_t i = 0; i < paths->count; i++) dt_origin_clear(&paths->inputs[i]->origin);
    dt_free(paths->matches);
}
