/* cache.c: a spool for each partition, under a context of the cache's own, since it outlives the job that filled it.
 * At the level "memory" the cache is itself a spillable, always larger than its spools, so it is dropped before any of
 * them would spill. Only while a job is reading it can it not be dropped, and then they do. */
#include "ops/source/cache.h"

#include "storage/spool.h"

struct dt_cache {
    dt_spillable spillable;
    dt_context context;
    dt_error error;
    dt_cache_level level;
    dt_cache_slot *slot; /* Where it is, or will be, published. */
    dt_schema *schema;
    void *note;
    uint32_t users;
    uint32_t partition_count, filled_count;
    bool is_spoilt; /* It has lost rows. */
    uint64_t bytes;
    dt_spool *spools[];
};

static void drop_rows(dt_cache *cache) {
    for (uint32_t i = 0; i < cache->partition_count; i++) {
        dt_spool_free(cache->spools[i]);
        cache->spools[i] = NULL;
    }
    cache->is_spoilt = true;
    dt_spillable_set_bytes(&cache->spillable, 0);
}

static bool is_published(const dt_cache *cache) { return cache->slot && cache->slot->cache == cache; }

static void free_if_unused(dt_cache *cache) {
    if (cache->users || is_published(cache)) return;
    drop_rows(cache);
    dt_spillable_leave(&cache->spillable);
    dt_free(cache->schema);
    dt_free(cache->note);
    dt_free(cache);
}

void dt_cache_slot_clear(dt_cache_slot *slot) {
    dt_cache *cache = slot->cache;
    if (!cache) return;
    *slot->link = slot->next;
    if (slot->next) slot->next->link = slot->link;
    *slot = (dt_cache_slot){0};
    cache->slot = NULL;
    free_if_unused(cache);
}

static void publish(dt_cache *cache) {
    dt_cache_slot *slot = cache->slot;
    dt_cache_slot **first = cache->context.caches;
    dt_cache_slot_clear(slot);
    *slot = (dt_cache_slot){cache, *first, first};
    if (*first) (*first)->link = &slot->next;
    *first = slot;
}

static dt_poll evict_cache(dt_spillable *spillable, dt_fuel *fuel) {
    dt_cache *cache = DT_CONTAINER_OF(spillable, dt_cache, spillable);
    dt_burn(fuel, UINT64_C(100) * cache->partition_count);
    drop_rows(cache);
    return DT_POLL_READY;
}

static void offer_for_eviction(dt_cache *cache) {
    if (cache->level != DT_CACHE_MEMORY || cache->is_spoilt) return;
    dt_spillable_set_bytes(&cache->spillable, (size_t)DT_MIN(cache->bytes, SIZE_MAX - 1) + 1);
}

dt_cache *dt_cache_new(dt_context *context, dt_cache_slot *slot, dt_cache_level level, const dt_schema *schema,
                       uint32_t partition_count, dt_slice note) {
    dt_cache *cache = dt_alloc_zeroed(context->memory, sizeof *cache + partition_count * sizeof *cache->spools);
    if (!cache) return NULL;
    *cache = (dt_cache){.level = level, .slot = slot, .users = 1, .partition_count = partition_count};
    cache->context = dt_context_beyond_job(context, &cache->error);
    dt_spillable_init(&cache->spillable, &cache->context, DT_SPILLABLE_WRITES, evict_cache);
    cache->schema = dt_schema_clone_inferred(context->memory, schema);
    cache->note = dt_alloc(context->memory, note.size);
    if (!cache->schema || !cache->note) {
        dt_cache_leave(cache);
        return NULL;
    }
    memcpy(cache->note, note.data, note.size);
    return cache;
}

dt_cache *dt_cache_find(const dt_context *context, dt_cache_slot *slot) {
    dt_cache *cache = slot->cache;
    if (!cache || cache->context.memory != context->memory) return NULL;
    if (cache->is_spoilt || cache->error.code != DT_OK) {
        dt_cache_slot_clear(slot);
        return NULL;
    }
    cache->users++;
    dt_spillable_set_bytes(&cache->spillable, 0);
    return cache;
}

void dt_cache_leave(dt_cache *cache) {
    if (!cache || --cache->users) return;
    if (cache->level == DT_CACHE_MEMORY && cache->context.spilled_bytes) drop_rows(cache);
    offer_for_eviction(cache);
    free_if_unused(cache);
}

static bool is_full(const dt_cache *cache) { return cache->filled_count == cache->partition_count; }

void dt_cache_stop_filling(dt_cache *cache) {
    if (cache && !is_full(cache) && (cache->bytes || cache->filled_count)) drop_rows(cache);
}

const dt_schema *dt_cache_schema(const dt_cache *cache) { return cache->schema; }
const void *dt_cache_note(const dt_cache *cache) { return cache->note; }
uint64_t dt_cache_bytes(const dt_cache *cache) { return cache->bytes; }

/* A spool's failure is worded in the cache's context, and is the job's too. */
static dt_poll pass_to_job(const dt_cache *cache, dt_context *job, dt_poll poll) {
    if (poll == DT_POLL_FAILED) *job->error = cache->error;
    return poll;
}

/* ---- Filling ---- */

typedef struct cache_filler {
    dt_operator op;
    dt_cache *cache;
    uint32_t partition_count;
    dt_spool *unwritten; /* At the level "disk". */
} cache_filler;

static bool keep_batch(cache_filler *filler, dt_batch *batch) {
    dt_cache *cache = filler->cache;
    dt_spool **spool = &cache->spools[batch->partition];
    if (!*spool) *spool = dt_spool_new(&cache->context);
    dt_batch *copy = *spool && dt_batch_flatten(batch) ? dt_batch_share(batch, NULL, batch->column_count) : NULL;
    if (!copy) return false;
    cache->bytes += dt_batch_bytes(copy);
    cache->context.widest_row = filler->op.context->widest_row;
    dt_spool_push(*spool, copy);
    offer_for_eviction(cache);
    if (cache->level == DT_CACHE_DISK) filler->unwritten = *spool;
    return true;
}

static dt_poll cache_filler_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    cache_filler *filler = (cache_filler *)op;
    dt_cache *cache = filler->cache;
    dt_poll poll = filler->unwritten ? dt_spool_evict(filler->unwritten, fuel) : DT_POLL_READY;
    if (poll != DT_POLL_READY) return pass_to_job(cache, op->context, poll);
    filler->unwritten = NULL;
    if (cache->level != DT_CACHE_MEMORY) {
        op->context->spilled_bytes += cache->context.spilled_bytes;
        cache->context.spilled_bytes = 0;
    }
    poll = dt_pull(op->inputs[0], fuel, out);
    if (cache->is_spoilt || is_full(cache)) return poll;
    if (poll == DT_POLL_DONE && (cache->filled_count += filler->partition_count) == cache->partition_count)
        publish(cache);
    if (poll != DT_POLL_READY) return poll;
    dt_burn(fuel, ((*out)->row_count + UINT64_C(50)) * (*out)->column_count);
    if (keep_batch(filler, *out)) return DT_POLL_READY;
    dt_batch_free(*out);
    *out = NULL;
    return dt_poll_no_memory(op->context);
}

dt_operator *dt_cache_filler_new(dt_context *context, dt_cache *cache, uint32_t partition_count, dt_operator *input) {
    static const dt_operator_class methods = {.next = cache_filler_next};
    cache_filler *filler = dt_operator_new(context, &methods, sizeof *filler, input, NULL);
    if (filler) *filler = (cache_filler){filler->op, cache, partition_count, NULL};
    return (dt_operator *)filler;
}

/* ---- Reading ---- */

typedef struct cache_reader {
    dt_operator op;
    dt_cache *cache;
    uint32_t partition, end;
    const uint32_t *positions;
    uint32_t column_count;
    dt_spool_cursor *cursor;
} cache_reader;

static void cache_reader_clear(dt_operator *op) {
    cache_reader *reader = (cache_reader *)op;
    dt_spool_cursor_free(reader->cursor);
    reader->cursor = NULL;
}

static dt_poll cache_reader_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    cache_reader *reader = (cache_reader *)op;
    for (; reader->partition < reader->end; reader->partition++, cache_reader_clear(op)) {
        dt_spool *spool = reader->cache->spools[reader->partition];
        if (!spool) continue;
        if (!reader->cursor) reader->cursor = dt_spool_cursor_new(spool);
        if (!reader->cursor) return dt_poll_no_memory(op->context);
        dt_batch *whole;
        dt_poll poll = dt_spool_cursor_next(reader->cursor, fuel, &whole);
        if (poll == DT_POLL_DONE) continue;
        if (poll != DT_POLL_READY) return pass_to_job(reader->cache, op->context, poll);
        *out = dt_batch_share(whole, reader->positions, reader->column_count);
        dt_batch_free(whole);
        return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
    }
    return DT_POLL_DONE;
}

dt_operator *dt_cache_reader_new(dt_context *context, dt_cache *cache, uint32_t first, uint32_t end,
                                 const uint32_t *positions, uint32_t column_count) {
    static const dt_operator_class methods = {
        .next = cache_reader_next, .clear = cache_reader_clear, .starts_stage = true};
    dt_expect_row(context, cache->context.widest_row);
    cache_reader *reader = dt_operator_new(context, &methods, sizeof *reader, NULL, NULL);
    if (reader) *reader = (cache_reader){reader->op, cache, first, end, positions, column_count, NULL};
    return (dt_operator *)reader;
}
