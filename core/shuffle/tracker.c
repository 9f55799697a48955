/* tracker.c: growing, filling and scanning the tree of groups. */
#include "shuffle/tracker.h"

/* Announcing more than this at once would not fit in a quantum. */
#define LARGEST_PREFETCH (512 * DT_KIB)

bool dt_group_branch(dt_group *group, dt_memory *memory, uint32_t most, uint32_t piece_count,
                     const uint32_t *reads_left) {
    uint32_t span = group->end - group->first;
    uint32_t width = (span - 1) / most + 1;
    uint32_t count = (span - 1) / width + 1;
    group->children = dt_alloc(memory, count * sizeof(dt_group));
    if (!group->children) return false;
    group->child_count = count;
    group->child_width = width;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = group->first + i * width;
        dt_group child = {first, DT_MIN(first + width, group->end), .is_mixed = width > 1, .piece_count = piece_count};
        for (uint32_t partition = first; partition < child.end; partition++)
            child.live_count += reads_left[partition] > 0;
        group->children[i] = child;
    }
    return true;
}

static dt_spool *own_piece(dt_group *group, dt_context *context, uint32_t piece) {
    if (!group->pieces) group->pieces = dt_alloc_zeroed(context->memory, group->piece_count * sizeof(dt_spool *));
    if (!group->pieces) return NULL;
    if (!group->pieces[piece]) group->pieces[piece] = dt_spool_new(context);
    return group->pieces[piece];
}

bool dt_group_store(dt_group *group, dt_context *context, uint32_t piece, dt_batch *batch, dt_fuel *fuel) {
    dt_burn(fuel, 200 + (uint64_t)batch->column_count * 20);
    dt_spool *spool = group->live_count ? own_piece(group, context, piece) : NULL;
    if (!spool) {
        dt_batch_free(batch);
        return !group->live_count;
    }
    dt_spool_push(spool, batch);
    return true;
}

void dt_group_free_pieces(dt_group *group) {
    for (uint32_t i = 0; group->pieces && i < group->piece_count; i++) dt_spool_free(group->pieces[i]);
    dt_free(group->pieces);
    group->pieces = NULL;
}

void dt_group_free_children(dt_group *group) {
    for (uint32_t i = 0; i < group->child_count; i++) dt_group_clear(&group->children[i]);
    dt_free(group->children);
    group->children = NULL;
    group->child_count = 0;
}

void dt_group_clear(dt_group *group) {
    dt_group_free_pieces(group);
    dt_group_free_children(group);
}

/* ---- Scanning ---- */

static uint64_t bytes_on_disk(const dt_spool *piece) {
    return piece ? dt_spool_bytes(piece) - dt_spool_resident_bytes(piece) : 0;
}

/* Announces the next blocks, from the current piece on, once half of those announced before have been read. */
static void prefetch(dt_group_scan *scan, const dt_context *context, dt_fuel *fuel) {
    size_t window = DT_MIN(context->max_bytes_in_flight, LARGEST_PREFETCH);
    if (scan->keeps || scan->prefetched_bytes > window / 2) return;
    scan->prefetched_bytes = window;
    for (uint32_t i = scan->piece; window && i < scan->group->piece_count && dt_fuel_remains(fuel); i++) {
        size_t bytes = (size_t)DT_MIN(bytes_on_disk(scan->group->pieces[i]), (uint64_t)window);
        dt_burn(fuel, bytes ? 3000 : 10);
        if (bytes) dt_spool_prefetch(scan->group->pieces[i], bytes);
        window -= bytes;
    }
}

/* READY with the next batch of the current piece, or DONE if it has none or is left for the second pass. */
static dt_poll read_piece(dt_group_scan *scan, dt_context *context, dt_fuel *fuel, dt_batch **out) {
    dt_spool *piece = scan->group->pieces[scan->piece];
    if (!piece || (scan->resident_first && !scan->in_piece && bytes_on_disk(piece))) return DT_POLL_DONE;
    scan->in_piece = true;
    if (scan->keeps) {
        if (!scan->cursor) scan->cursor = dt_spool_cursor_new(piece);
        return scan->cursor ? dt_spool_cursor_next(scan->cursor, fuel, out) : dt_poll_no_memory(context);
    }
    prefetch(scan, context, fuel);
    uint64_t on_disk = bytes_on_disk(piece);
    dt_poll poll = dt_spool_pop(piece, fuel, out);
    scan->prefetched_bytes -= (size_t)DT_MIN(on_disk - bytes_on_disk(piece), (uint64_t)scan->prefetched_bytes);
    return poll;
}

dt_poll dt_group_scan_next(dt_group_scan *scan, dt_context *context, dt_fuel *fuel, dt_batch **out) {
    assert(!scan->keeps || !scan->resident_first);
    while (scan->group->pieces && (scan->piece < scan->group->piece_count || scan->resident_first)) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        if (scan->piece == scan->group->piece_count) {
            scan->resident_first = false; /* The first pass has emptied the pieces that it read. */
            scan->piece = 0;
        }
        dt_poll poll = read_piece(scan, context, fuel, out);
        if (poll != DT_POLL_DONE) return poll;
        dt_spool_cursor_free(scan->cursor);
        scan->cursor = NULL;
        scan->in_piece = false;
        scan->piece++;
        dt_burn(fuel, 50);
    }
    return DT_POLL_DONE;
}

void dt_group_scan_clear(dt_group_scan *scan) {
    dt_spool_cursor_free(scan->cursor);
    *scan = (dt_group_scan){0};
}
