/* store.c: a page in memory is one block, or many small parts if freeing such a block would not fit in a step. */
#include "format/parquet/store.h"

#define PART_BYTES (60 * DT_KIB)

dt_poll dt_parquet_damaged(dt_context *context, const char *problem) {
    return dt_poll_fail(context, DT_CORRUPT, "damaged file: %s", problem);
}

bool dt_parquet_claim(dt_context *context, size_t *claimed, size_t bytes, size_t most) {
    if ((uint64_t)context->page_bytes + bytes > most) return false;
    context->page_bytes += bytes;
    *claimed += bytes;
    return true;
}

void dt_parquet_unclaim(dt_context *context, size_t *claimed) {
    context->page_bytes -= *claimed;
    *claimed = 0;
}

/* ---- Stores ---- */

void dt_store_clear(dt_store *store) {
    switch (store->place) {
    case DT_IN_SPILL: dt_chain_drop_before(&store->chain, store->context, store->chain.end); break;
    case DT_IN_BLOCK: dt_free(store->block); break;
    case DT_IN_PARTS:
        for (char **part = store->parts; part && *part; part++) dt_free(*part);
        dt_free(store->parts);
        break;
    case DT_IN_FILE: break;
    }
    dt_parquet_unclaim(store->context, &store->claimed);
    *store = (dt_store){.context = store->context};
}

dt_poll dt_store_begin(dt_store *store, size_t size, size_t small) {
    dt_context *context = store->context;
    store->size = 0;
    if (store->place == DT_IN_BLOCK && dt_block_size(store->block) - DT_CURSOR_SLACK >= size) return DT_POLL_READY;
    dt_store_clear(store);
    /* A column's pages are of about one size, so a little more room lets the next one have the same block. */
    size_t room = size <= small ? size : size + size / 16, most = DT_SCALED(dt_memory_limit(context->memory) / 8);
    if (size > small && !dt_parquet_claim(context, &store->claimed, room, most)) return DT_POLL_READY;
    bool is_block = size <= DT_MAX(small, DT_SCALED(DT_LARGEST_BLOCK_BYTES));
    if (is_block && room > context->batch_bytes && !dt_reserve(context, room)) return DT_POLL_WAIT_MEMORY;
    void *block = is_block ? dt_alloc(context->memory, room + DT_CURSOR_SLACK)
                           : dt_alloc_zeroed(context->memory, (size / PART_BYTES + 2) * sizeof(char *));
    if (!block) return dt_poll_no_memory(context);
    store->place = is_block ? DT_IN_BLOCK : DT_IN_PARTS;
    if (is_block) store->block = block;
    if (!is_block) store->parts = block;
    return DT_POLL_READY;
}

static dt_poll append_to_parts(dt_store *store, const char *bytes, size_t size, size_t *moved, dt_fuel *fuel) {
    while (*moved < size) {
        char **part = &store->parts[store->size / PART_BYTES];
        size_t at = (size_t)(store->size % PART_BYTES), count = DT_MIN(size - *moved, PART_BYTES - at);
        if (!*part && !dt_reserve(store->context, PART_BYTES)) return DT_POLL_WAIT_MEMORY;
        if (!*part && !(*part = dt_alloc(store->context->memory, PART_BYTES))) return dt_poll_no_memory(store->context);
        memcpy(*part + at, bytes + *moved, count);
        dt_burn(fuel, count / 2);
        *moved += count;
        store->size += count;
    }
    return DT_POLL_READY;
}

dt_poll dt_store_append(dt_store *store, const char *bytes, size_t size, size_t *moved, dt_fuel *fuel) {
    if (store->place == DT_IN_PARTS) return append_to_parts(store, bytes, size, moved, fuel);
    if (store->place == DT_IN_SPILL) {
        dt_poll poll = dt_chain_append(&store->chain, store->context, bytes, size, moved, fuel);
        store->size = store->chain.end;
        return poll;
    }
    memcpy(store->block + store->size, bytes + *moved, size - *moved);
    dt_burn(fuel, (size - *moved) / 4);
    store->size += size - *moved;
    *moved = size;
    return DT_POLL_READY;
}

void dt_store_prefetch(const dt_store *store, uint64_t offset, uint64_t size) {
    if (store->place == DT_IN_FILE) dt_byte_stream_prefetch(store->stream, offset, (size_t)DT_MIN(size, INT32_MAX));
}

/* Some of the bytes, of which it may have moved a few even if it pauses. */
static dt_poll read_store(const dt_store *store, uint64_t offset, char *bytes, size_t size, size_t *moved,
                          dt_fuel *fuel) {
    if (store->place == DT_IN_SPILL)
        return dt_chain_read(&store->chain, store->context, offset, bytes, size, moved, fuel);
    if (store->place == DT_IN_PARTS) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        *moved = DT_MIN(size, PART_BYTES - (size_t)(offset % PART_BYTES));
        memcpy(bytes, store->parts[offset / PART_BYTES] + offset % PART_BYTES, *moved);
        dt_burn(fuel, *moved / 4);
        return DT_POLL_READY;
    }
    dt_byte_stream_seek(store->stream, offset);
    dt_poll poll = dt_byte_stream_read(store->stream, bytes, size, moved, fuel);
    return poll == DT_POLL_DONE ? dt_parquet_damaged(store->context, "it is shorter than its size") : poll;
}

/* ---- Cursors ---- */

void dt_cursor_close(dt_cursor *cursor) {
    dt_free(cursor->buffer);
    *cursor = (dt_cursor){0};
}

void dt_cursor_trim(dt_cursor *cursor) {
    if (!cursor->buffer || dt_cursor_held(cursor) || dt_block_size(cursor->buffer) <= DT_BLOCK_BYTES) return;
    dt_free(cursor->buffer);
    cursor->buffer = NULL;
    cursor->at = "";
    cursor->end = cursor->at;
}

void dt_cursor_open(dt_cursor *cursor, const dt_store *store, size_t window) {
    dt_cursor_close(cursor);
    *cursor = (dt_cursor){.at = "", .store = store, .window = window};
    cursor->end = cursor->at;
}

void dt_cursor_seek(dt_cursor *cursor, uint64_t offset, uint64_t stop) {
    assert(offset <= stop && stop <= cursor->store->size);
    cursor->stop = stop;
    if (cursor->store->place == DT_IN_BLOCK) {
        cursor->at = cursor->store->block + offset;
        cursor->end = cursor->store->block + stop;
        cursor->end_offset = stop;
        return;
    }
    if (!cursor->buffer) {
        cursor->end_offset = offset;
        return;
    }
    uint64_t start = cursor->end_offset - (size_t)(cursor->end - cursor->buffer);
    if (offset < start || offset > cursor->end_offset) start = cursor->end_offset = offset;
    cursor->end_offset = DT_MIN(cursor->end_offset, stop);
    cursor->at = cursor->buffer + (offset - start);
    cursor->end = cursor->buffer + (cursor->end_offset - start);
}

static dt_poll fail_too_short(const dt_cursor *cursor) {
    return dt_parquet_damaged(cursor->store->context, "its data ends too soon");
}

dt_poll dt_cursor_skip(dt_cursor *cursor, uint64_t size) {
    if (size > dt_cursor_left(cursor)) return fail_too_short(cursor);
    dt_cursor_seek(cursor, dt_cursor_offset(cursor) + size, cursor->stop);
    return DT_POLL_READY;
}

/* Moves the bytes at hand to the start of a buffer for `size` bytes. One that grew for an outsize value shrinks. */
static dt_poll make_room(dt_cursor *cursor, size_t size) {
    dt_context *context = cursor->store->context;
    size_t held = dt_cursor_held(cursor), room = cursor->buffer ? dt_block_size(cursor->buffer) - DT_CURSOR_SLACK : 0;
    char *buffer = cursor->buffer;
    if (!buffer || room < size || room > 2 * size + DT_BLOCK_BYTES) {
        if (size > DT_BLOCK_BYTES && !dt_reserve(context, size)) return DT_POLL_WAIT_MEMORY;
        if (!(buffer = dt_alloc(context->memory, size + DT_CURSOR_SLACK))) return dt_poll_no_memory(context);
    }
    if (buffer != cursor->at) memmove(buffer, cursor->at, held);
    if (buffer != cursor->buffer) dt_free(cursor->buffer);
    cursor->at = cursor->buffer = buffer;
    cursor->end = buffer + held;
    return DT_POLL_READY;
}

dt_poll dt_cursor_refill(dt_cursor *cursor, uint64_t size, dt_fuel *fuel) {
    if (size > dt_cursor_left(cursor)) return fail_too_short(cursor);
    size_t wanted = (size_t)DT_MIN(DT_MAX(size, (uint64_t)cursor->window), dt_cursor_left(cursor));
    dt_poll poll = make_room(cursor, wanted);
    while (poll == DT_POLL_READY && dt_cursor_held(cursor) < size) {
        size_t held = dt_cursor_held(cursor), moved = 0;
        poll = read_store(cursor->store, cursor->end_offset, cursor->buffer + held, wanted - held, &moved, fuel);
        cursor->end += moved;
        cursor->end_offset += moved;
    }
    return poll;
}
