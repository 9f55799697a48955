/* buffer.c: rows stay in the batches that they came in while references to them are sorted, and move once. */
/* Optimise: rows */
#include "ops/sort/buffer.h"

/* A run is gathered in random order, which is quick only while it fits in the cache. But a second pass of merging costs
 * more than that, so runs grow once there have been many. */
#define CACHED_RUN_BYTES (4 * DT_MIB)
enum { RUNS_OF_ONE_SIZE = 128, MOST_DOUBLINGS = 3, MOST_RUN_ROWS = 1 << 18, FEWEST_KEPT_ROWS = 256 };

static size_t packed_batch_bytes(const dt_sort_buffer *buffer) {
    return DT_MIN(buffer->context->batch_bytes, buffer->spec->share / 8);
}

void dt_sort_buffer_init(dt_sort_buffer *buffer, dt_context *context, const dt_sort_spec *spec) {
    *buffer = (dt_sort_buffer){.context = context, .spec = spec};
    dt_appender_init(&buffer->appender, context->memory, spec->schema, context->batch_rows, packed_batch_bytes(buffer));
}

static void drop_rows(dt_sort_buffer *buffer) {
    dt_discard(buffer->context, &buffer->batches);
    dt_appender_clear(&buffer->appender);
    dt_gather_clear(&buffer->gather);
    buffer->batch_count = buffer->row_count = buffer->rows_given = 0;
    buffer->has_large_batch = false;
}

void dt_sort_buffer_clear(dt_sort_buffer *buffer) {
    drop_rows(buffer);
    dt_radix_clear(&buffer->radix);
}

size_t dt_sort_buffer_bytes(const dt_sort_buffer *buffer) {
    if (!buffer->row_count) return 0;
    size_t packed = buffer->appender.batch ? dt_batch_bytes(buffer->appender.batch) : 0;
    return buffer->batches.bytes + packed + dt_radix_bytes(buffer->radix.capacity);
}

bool dt_sort_buffer_is_full(const dt_sort_buffer *buffer) {
    size_t share = buffer->spec->share;
    size_t largest = CACHED_RUN_BYTES << DT_MIN(buffer->run_count / RUNS_OF_ONE_SIZE, MOST_DOUBLINGS);
    size_t room = DT_MIN(share - DT_MIN(buffer->context->batch_bytes, share / 4), largest);
    return dt_sort_buffer_bytes(buffer) >= room || buffer->row_count >= MOST_RUN_ROWS ||
           buffer->batch_count + 2 > DT_MAX_SOURCES;
}

static void keep_batch(dt_sort_buffer *buffer, dt_batch *batch) {
    if (!batch) return;
    dt_batch_list_push(&buffer->batches, batch);
    buffer->batch_count++;
    size_t most_bytes = DT_MIN(2 * buffer->context->batch_bytes, buffer->spec->share / 4);
    buffer->has_large_batch |= batch->row_count > buffer->context->batch_rows || batch->listed_bytes > most_bytes;
}

/* Whether it is large, and keeps little alive besides its rows. */
static bool is_worth_keeping(const dt_sort_buffer *buffer, const dt_batch *batch) {
    uint64_t bytes = (uint64_t)batch->row_count * dt_schema_row_width(buffer->spec->schema);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const dt_vector *vector = batch->columns[i];
        if (vector->heap && dt_type_is_view(vector->type)) bytes += dt_long_text_bytes(vector->texts, batch->row_count);
    }
    bool large = batch->row_count >= FEWEST_KEPT_ROWS || bytes >= packed_batch_bytes(buffer);
    return large && dt_batch_bytes(batch) <= 2 * bytes;
}

static bool pack_rows(dt_sort_buffer *buffer, const dt_batch *batch, uint32_t first, uint32_t *taken) {
    uint32_t rows[DT_MAX_BATCH_ROWS];
    uint32_t count = DT_MIN(batch->row_count - first, buffer->appender.max_rows);
    for (uint32_t i = 0; i < count; i++) rows[i] = first + i;
    if (!dt_appender_add(&buffer->appender, batch, rows, count, taken)) return false;
    if (dt_appender_is_full(&buffer->appender)) keep_batch(buffer, dt_appender_take(&buffer->appender));
    return true;
}

dt_poll dt_sort_buffer_add(dt_sort_buffer *buffer, const dt_batch *batch, uint32_t *first, dt_fuel *fuel) {
    dt_context *context = buffer->context;
    uint32_t taken = batch->row_count - *first;
    uint32_t needed = buffer->row_count + taken;
    if (needed > buffer->radix.capacity) {
        uint32_t capacity = DT_MAX(needed, DT_MIN(needed + needed / 8, MOST_RUN_ROWS));
        if (buffer->row_count && !dt_reserve(context, dt_radix_bytes(capacity))) return DT_POLL_WAIT_MEMORY;
        if (!dt_radix_resize(&buffer->radix, context->memory, capacity)) return dt_poll_no_memory(context);
    }
    size_t bytes_before = buffer->batches.bytes;
    if (*first == 0 && is_worth_keeping(buffer, batch)) {
        dt_batch *shared = dt_batch_share(batch, NULL, batch->column_count);
        if (!shared) return dt_poll_no_memory(context);
        keep_batch(buffer, dt_appender_take(&buffer->appender));
        keep_batch(buffer, shared);
    } else if (!pack_rows(buffer, batch, *first, &taken)) {
        return dt_poll_no_memory(context);
    }
    dt_burn(fuel, (taken + UINT64_C(30)) * batch->column_count + (buffer->batches.bytes - bytes_before) / 8);
    buffer->row_count += taken;
    *first += taken;
    return DT_POLL_READY;
}

static bool start_sorting(dt_sort_buffer *buffer, dt_fuel *fuel) {
    const dt_sort_spec *spec = buffer->spec;
    uint32_t wanted = (uint32_t)DT_MIN(buffer->row_count, spec->limit);
    if (!dt_gather_init(&buffer->gather, buffer->context, spec->schema, buffer->batch_count, 0, wanted)) return false;
    buffer->run_count++;
    uint32_t source = 0;
    for (const dt_batch *batch = buffer->batches.first; batch; batch = batch->next) {
        dt_gather_set_source(&buffer->gather, source++, batch);
    }
    dt_burn(fuel, UINT64_C(20) * source * spec->schema->count);
    dt_radix_start(&buffer->radix, spec->keys, spec->key_count, buffer->gather.sources, buffer->row_count, wanted);
    return true;
}

static dt_batch *take_first_batch(dt_sort_buffer *buffer, dt_fuel *fuel) {
    dt_batch *batch = dt_batch_list_pop(&buffer->batches);
    batch->partition = 0;
    buffer->batch_count--;
    buffer->row_count -= batch->row_count;
    dt_burn(fuel, 200 + batch->row_count);
    return batch;
}

dt_poll dt_sort_buffer_next(dt_sort_buffer *buffer, size_t max_bytes, dt_fuel *fuel, dt_batch **out) {
    dt_gather *gather = &buffer->gather;
    if (!buffer->row_count) return DT_POLL_DONE;
    keep_batch(buffer, dt_appender_take(&buffer->appender));
    if (dt_sort_keeps_order(buffer->spec) && !buffer->has_large_batch) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        *out = take_first_batch(buffer, fuel);
        return DT_POLL_READY;
    }
    if (!gather->sources && !start_sorting(buffer, fuel)) return dt_poll_no_memory(buffer->context);
    if (!dt_radix_continue(&buffer->radix, fuel) || !dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    uint32_t taken;
    gather->max_bytes = max_bytes;
    if (!dt_gather_add(gather, buffer->radix.entries + buffer->rows_given, (uint32_t)gather->rows_left, &taken, fuel)) {
        return dt_poll_no_memory(buffer->context);
    }
    buffer->rows_given += taken;
    *out = dt_gather_take(gather);
    if (!gather->rows_left) drop_rows(buffer);
    return DT_POLL_READY;
}
