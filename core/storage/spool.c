/* spool.c: the older rows are blocks in a chain, and the newer ones batches in a list.
 *
 * A flush moves some batches from the list to the chain, through one buffer, so that small blocks share a write. It
 * ends between two blocks. Whoever reads finishes the flush first, and so never meets rows that are in neither place.
 * A flush that fails loses nothing and can be tried again, since the failure may have been told to another job. */
#include "storage/spool.h"

#include "storage/block.h"
#include "storage/block_reader.h"

#define BATCH_FUEL 100
#define FLUSH_BYTES (2 * DT_FRAME_BYTES)

typedef struct flush {
    dt_block_encoder *encoder;
    char *buffer;
    size_t capacity, size, written;
    bool in_block; /* The oldest batch is partly encoded. */
    bool is_writing;
} flush;

struct dt_spool {
    dt_spillable spillable;
    dt_batch_list resident;
    dt_chain chain;
    uint64_t spilled_rows, spilled_batch_bytes;
    dt_block_reader reader;
    flush *flush;
    dt_spool_cursor *cursors;
    bool is_lost;
};

struct dt_spool_cursor {
    dt_spool *spool;
    dt_spool_cursor *next;
    dt_block_reader reader;
    const dt_batch *last; /* The batch that it gave last, while that is resident. Otherwise `reader` has its place. */
};

/* ---- Flushing ---- */

static void free_flush(dt_spool *spool) {
    if (!spool->flush) return;
    dt_block_encoder_free(spool->flush->encoder);
    dt_free(spool->flush->buffer);
    dt_free(spool->flush);
    spool->flush = NULL;
}

static bool begin_flush(dt_spool *spool) {
    dt_context *context = spool->spillable.context;
    flush *state = spool->flush = dt_alloc_zeroed(context->memory, sizeof *state);
    if (!state) return false;
    state->capacity = DT_MIN(DT_FRAME_BYTES + spool->resident.bytes, FLUSH_BYTES);
    state->buffer = dt_alloc(context->memory, state->capacity);
    state->encoder = dt_block_encoder_new(context);
    if (!state->buffer || !state->encoder) free_flush(spool);
    return spool->flush != NULL;
}

/* Frees the oldest batch, whose last frame is now in the buffer. */
static void retire_batch(dt_spool *spool, dt_fuel *fuel) {
    dt_batch *batch = dt_batch_list_pop(&spool->resident);
    spool->spilled_rows += batch->row_count;
    spool->spilled_batch_bytes += dt_block_encoder_batch_bytes(spool->flush->encoder);
    for (dt_spool_cursor *cursor = spool->cursors; cursor; cursor = cursor->next) {
        if (cursor->last != batch) continue;
        cursor->last = NULL;
        cursor->reader = (dt_block_reader){.offset = spool->chain.end + spool->flush->size};
    }
    dt_burn(fuel, BATCH_FUEL * (1 + batch->column_count));
    dt_batch_free(batch);
}

/* Once the buffer has been written, it takes only what finishes a block. */
static dt_poll fill_buffer(dt_spool *spool, dt_fuel *fuel) {
    flush *state = spool->flush;
    bool is_finishing = state->written > 0;
    while (spool->resident.first && state->capacity - state->size >= DT_FRAME_BYTES) {
        if (is_finishing && !state->in_block) break;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        size_t size;
        dt_poll poll = dt_block_encode(state->encoder, spool->resident.first, state->buffer + state->size, &size, fuel);
        state->in_block = poll != DT_POLL_DONE;
        if (poll == DT_POLL_YIELD) return poll;
        state->size += size;
        if (poll == DT_POLL_DONE) retire_batch(spool, fuel);
    }
    state->is_writing = true;
    state->written = 0;
    return DT_POLL_READY;
}

static dt_poll finish_flush(dt_spool *spool, dt_fuel *fuel) {
    flush *state = spool->flush;
    if (!state) return DT_POLL_READY;
    do {
        dt_poll poll = state->is_writing ? DT_POLL_READY : fill_buffer(spool, fuel);
        if (poll != DT_POLL_READY) return poll;
        poll =
            dt_chain_append(&spool->chain, spool->spillable.context, state->buffer, state->size, &state->written, fuel);
        if (poll != DT_POLL_READY) return poll;
        state->is_writing = false;
        state->size = 0;
    } while (state->in_block);
    free_flush(spool);
    dt_spillable_set_bytes(&spool->spillable, spool->resident.bytes);
    return DT_POLL_READY;
}

static dt_poll spill(dt_spillable *spillable, dt_fuel *fuel) {
    dt_spool *spool = DT_CONTAINER_OF(spillable, dt_spool, spillable);
    if (!spool->flush && spool->resident.first && !begin_flush(spool)) return dt_poll_no_memory(spillable->context);
    return finish_flush(spool, fuel);
}

dt_poll dt_spool_evict(dt_spool *spool, dt_fuel *fuel) {
    while (spool->flush || spool->resident.first) {
        dt_poll poll = dt_fuel_remains(fuel) ? spill(&spool->spillable, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
    }
    return DT_POLL_READY;
}

/* ---- The queue ---- */

dt_spool *dt_spool_new(dt_context *context) {
    dt_spool *spool = dt_alloc_zeroed(context->memory, sizeof *spool);
    if (spool) dt_spillable_init(&spool->spillable, context, DT_SPILLABLE_WRITES, spill);
    return spool;
}

void dt_spool_free(dt_spool *spool) {
    if (!spool) return;
    assert(!spool->cursors);
    dt_context *context = spool->spillable.context;
    dt_spillable_leave(&spool->spillable);
    free_flush(spool);
    dt_block_reader_clear(&spool->reader);
    dt_chain_drop_before(&spool->chain, context, spool->chain.end);
    dt_discard(context, &spool->resident);
    dt_free(spool);
}

void dt_spool_push(dt_spool *spool, dt_batch *batch) {
    dt_batch_list_push(&spool->resident, batch);
    dt_spillable_set_bytes(&spool->spillable, spool->resident.bytes);
}

void dt_spool_lose(dt_spool *spool) { spool->is_lost = true; }

static dt_poll prepare_to_read(dt_spool *spool, dt_fuel *fuel) {
    if (spool->is_lost) return dt_poll_fail(spool->spillable.context, DT_CORRUPT, "a block was lost on purpose");
    return finish_flush(spool, fuel);
}

static dt_poll pop_spilled(dt_spool *spool, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = spool->spillable.context;
    uint64_t batch_bytes;
    dt_poll poll = dt_block_reader_next(&spool->reader, &spool->chain, context, out, &batch_bytes, fuel);
    if (poll != DT_POLL_READY) return poll;
    spool->spilled_rows -= (*out)->row_count;
    spool->spilled_batch_bytes -= batch_bytes;
    dt_chain_drop_before(&spool->chain, context, spool->reader.offset);
    return DT_POLL_READY;
}

dt_poll dt_spool_pop(dt_spool *spool, dt_fuel *fuel, dt_batch **out) {
    assert(!spool->cursors);
    dt_poll poll = prepare_to_read(spool, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (spool->reader.offset < spool->chain.end) return pop_spilled(spool, fuel, out);
    if (!spool->resident.first) return DT_POLL_DONE;
    dt_burn(fuel, BATCH_FUEL);
    *out = dt_batch_list_pop(&spool->resident);
    dt_spillable_set_bytes(&spool->spillable, spool->resident.bytes);
    return DT_POLL_READY;
}

void dt_spool_prefetch(dt_spool *spool, size_t bytes) {
    dt_chain_prefetch(&spool->chain, spool->spillable.context, spool->reader.offset, bytes);
}

uint64_t dt_spool_rows(const dt_spool *spool) { return spool->spilled_rows + spool->resident.rows; }
uint64_t dt_spool_bytes(const dt_spool *spool) { return spool->spilled_batch_bytes + spool->resident.bytes; }
size_t dt_spool_resident_bytes(const dt_spool *spool) { return spool->resident.bytes; }

uint64_t dt_spool_read_of(const dt_chain *chain) {
    const dt_spool *spool = DT_CONTAINER_OF(chain, dt_spool, chain);
    if (!spool->cursors) return spool->reader.offset;
    return spool->cursors->last ? chain->end : spool->cursors->reader.offset;
}

/* ---- Cursors ---- */

dt_spool_cursor *dt_spool_cursor_new(dt_spool *spool) {
    assert(!spool->reader.block);
    dt_spool_cursor *cursor = dt_alloc(spool->spillable.context->memory, sizeof *cursor);
    if (!cursor) return NULL;
    *cursor = (dt_spool_cursor){.spool = spool, .next = spool->cursors, .reader = spool->reader};
    spool->cursors = cursor;
    return cursor;
}

dt_poll dt_spool_cursor_next(dt_spool_cursor *cursor, dt_fuel *fuel, dt_batch **out) {
    dt_spool *spool = cursor->spool;
    dt_context *context = spool->spillable.context;
    dt_poll poll = prepare_to_read(spool, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (!cursor->last && cursor->reader.offset < spool->chain.end) {
        return dt_block_reader_next(&cursor->reader, &spool->chain, context, out, &(uint64_t){0}, fuel);
    }
    const dt_batch *batch = cursor->last ? cursor->last->next : spool->resident.first;
    if (!batch) return DT_POLL_DONE;
    dt_burn(fuel, BATCH_FUEL * (1 + batch->column_count));
    *out = dt_batch_share(batch, NULL, batch->column_count);
    if (!*out) return dt_poll_no_memory(context);
    cursor->last = batch;
    return DT_POLL_READY;
}

void dt_spool_cursor_free(dt_spool_cursor *cursor) {
    if (!cursor) return;
    dt_spool_cursor **link = &cursor->spool->cursors;
    while (*link != cursor) link = &(*link)->next;
    *link = cursor->next;
    dt_block_reader_clear(&cursor->reader);
    dt_free(cursor);
}
