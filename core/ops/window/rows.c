/* rows.c: keys are compared once, as rows come in, for a column of marks after the input's own. */
/* Optimise: rows */
#include "ops/window/rows.h"

#include "column/sort_key.h"
#include "ops/sort/neighbours.h"

void dt_window_rows_clear(dt_window_rows *rows) {
    for (dt_row_reader *reader = rows->readers; reader; reader = reader->next) {
        dt_batch_free(reader->batch);
        dt_spool_free(reader->spool);
    }
    dt_batch_free(rows->last_keys);
    dt_arena_clear(&rows->arena);
}

dt_row_reader *dt_row_reader_new(dt_window_rows *rows, const uint32_t *columns, uint32_t count) {
    dt_row_reader *reader = dt_arena_alloc(&rows->arena, 1, sizeof *reader);
    dt_spool *spool = reader ? dt_spool_new(rows->input->context) : NULL;
    if (!spool) return NULL;
    *reader =
        (dt_row_reader){.rows = rows, .spool = spool, .columns = columns, .column_count = count, .next = rows->readers};
    return rows->readers = reader;
}

dt_batch *dt_batch_widen(const dt_batch *batch, uint32_t first, uint32_t count, uint32_t more) {
    dt_batch *slice = dt_batch_share(batch, NULL, batch->column_count);
    bool ok = slice && dt_batch_slice(slice, first, count) && dt_batch_flatten(slice);
    dt_batch *wide = ok ? dt_batch_new(batch->memory, batch->column_count + more, count) : NULL;
    for (uint32_t i = 0; wide && i < batch->column_count; i++) wide->columns[i] = dt_vector_retain(slice->columns[i]);
    dt_batch_free(slice);
    return wide;
}

/* Marks the rows that differ from the one before in any of the keys from `first` to `end`. */
static void mark_changes(const dt_window_rows *rows, dt_batch *marked, uint32_t first, uint32_t end, uint64_t mark) {
    if (first == end) return;
    int8_t orders[DT_MAX_BATCH_ROWS] = {0};
    for (uint32_t i = first; i < end; i++) dt_compare_neighbours(rows->spec->keys[i], rows->last_keys, marked, orders);
    uint64_t *marks = marked->columns[marked->column_count - 1]->words;
    for (uint32_t row = 0, count = marked->row_count; row < count; row++) {
        if (orders[row]) marks[row] = mark;
    }
}

/* The batch, flat and with its marks. */
static dt_batch *mark_rows(dt_window_rows *rows, const dt_batch *batch) {
    dt_batch *marked = dt_batch_widen(batch, 0, batch->row_count, 1);
    dt_vector *marks = marked ? dt_vector_new(batch->memory, DT_INT64, batch->row_count) : NULL;
    if (marks) {
        marked->columns[batch->column_count] = marks;
        const dt_window_spec *spec = rows->spec;
        memset(marks->words, DT_MARK_NONE, batch->row_count * sizeof *marks->words);
        if (rows->marks_peers)
            mark_changes(rows, marked, spec->partition_key_count, spec->key_count, DT_MARK_NEW_PEERS);
        mark_changes(rows, marked, 0, spec->partition_key_count, DT_MARK_NEW_PARTITION);
        if (!rows->last_keys) marks->words[0] = DT_MARK_NEW_PARTITION;
        dt_batch_free(rows->last_keys);
        rows->last_keys = dt_copy_last_keys(rows->spec->keys, rows->spec->key_count, marked);
        if (rows->last_keys) return marked;
    }
    dt_batch_free(marked);
    return NULL;
}

static dt_poll pull_for_all(dt_window_rows *rows, dt_fuel *fuel) {
    dt_batch *batch;
    dt_poll poll = dt_pull(rows->input, fuel, &batch);
    if (poll != DT_POLL_READY) return poll;
    dt_burn(fuel, batch->row_count * (2 + UINT64_C(8) * rows->spec->key_count));
    dt_batch *marked = mark_rows(rows, batch);
    dt_batch_free(batch);
    bool ok = marked != NULL;
    for (dt_row_reader *reader = rows->readers; ok && reader; reader = reader->next) {
        dt_batch *shared = dt_batch_share(marked, reader->columns, reader->column_count);
        if (shared) dt_spool_push(reader->spool, shared);
        ok = shared != NULL;
        dt_burn(fuel, 200);
    }
    dt_batch_free(marked);
    return ok ? DT_POLL_READY : dt_poll_no_memory(rows->input->context);
}

dt_poll dt_row_reader_advance(dt_row_reader *reader, uint64_t row, dt_fuel *fuel) {
    while (row >= reader->end) {
        dt_batch_free(reader->batch);
        reader->batch = NULL;
        dt_poll poll = dt_spool_rows(reader->spool) ? DT_POLL_READY : pull_for_all(reader->rows, fuel);
        if (poll != DT_POLL_READY) return poll;
        dt_batch *batch;
        poll = dt_fuel_remains(fuel) ? dt_spool_pop(reader->spool, fuel, &batch) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
        reader->batch = batch;
        reader->first = reader->end;
        reader->end += batch->row_count;
        if (!dt_batch_flatten(batch)) return dt_poll_no_memory(reader->rows->input->context);
    }
    return DT_POLL_READY;
}
