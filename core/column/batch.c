/* batch.c: making, narrowing and listing batches. */
/* Optimise: rows */
#include "column/batch.h"

dt_batch *dt_batch_new(dt_memory *memory, uint32_t column_count, uint32_t row_count) {
    assert(row_count <= DT_MAX_BATCH_ROWS);
    dt_batch *batch = dt_alloc_zeroed(memory, sizeof *batch + column_count * sizeof(dt_vector *));
    if (!batch) return NULL;
    batch->memory = memory;
    batch->row_count = row_count;
    batch->column_count = column_count;
    return batch;
}

dt_batch *dt_batch_new_flat(dt_memory *memory, const dt_schema *schema, uint32_t capacity) {
    dt_batch *batch = dt_batch_new(memory, schema->count, 0);
    for (uint32_t i = 0; batch && i < schema->count; i++) {
        batch->columns[i] = dt_vector_new(memory, schema->fields[i].type, capacity);
        if (!batch->columns[i]) {
            dt_batch_free(batch);
            return NULL;
        }
    }
    return batch;
}

void dt_batch_free(dt_batch *batch) {
    if (!batch) return;
    for (uint32_t i = 0; i < batch->column_count; i++) dt_vector_release(batch->columns[i]);
    dt_free(batch->selection);
    dt_free(batch->schema);
    dt_batch_free(batch->other_forms);
    dt_free(batch);
}

dt_batch *dt_batch_share(const dt_batch *batch, const uint32_t *positions, uint32_t count) {
    dt_batch *shared = dt_batch_new(batch->memory, count, batch->row_count);
    if (!shared) return NULL;
    shared->partition = batch->partition;
    for (uint32_t i = 0; i < count; i++) {
        shared->columns[i] = dt_vector_retain(batch->columns[positions ? positions[i] : i]);
    }
    if (batch->selection && !dt_batch_select(shared, batch->selection, batch->row_count)) {
        dt_batch_free(shared);
        return NULL;
    }
    return shared;
}

dt_batch *dt_batch_empty(dt_batch *batch) {
    for (uint32_t i = 0; i < batch->column_count; i++) {
        dt_heap_release(batch->columns[i]->heap);
        batch->columns[i]->heap = NULL;
    }
    batch->row_count = 0;
    return batch;
}

bool dt_batch_select(dt_batch *batch, const uint32_t *rows, uint32_t count) {
    uint32_t *selection = dt_alloc(batch->memory, count * sizeof *rows);
    if (!selection) return false;
    if (batch->selection) {
        for (uint32_t i = 0; i < count; i++) selection[i] = batch->selection[rows[i]];
    } else {
        memcpy(selection, rows, count * sizeof *rows);
    }
    dt_free(batch->selection);
    batch->selection = selection;
    batch->row_count = count;
    return true;
}

bool dt_batch_slice(dt_batch *batch, uint32_t first, uint32_t count) {
    assert(first + count <= batch->row_count);
    if (first && batch->selection) {
        memmove(batch->selection, batch->selection + first, count * sizeof *batch->selection);
    } else if (first) {
        batch->selection = dt_alloc(batch->memory, count * sizeof *batch->selection);
        if (!batch->selection) return false;
        for (uint32_t i = 0; i < count; i++) batch->selection[i] = first + i;
    }
    batch->row_count = count;
    return true;
}

dt_batch *dt_batch_take_rows(dt_batch **rest, uint32_t count) {
    dt_batch *whole = *rest;
    uint32_t row_count = whole->row_count;
    if (row_count <= count) {
        *rest = NULL;
        return whole;
    }
    whole->row_count = count;
    dt_batch *front = dt_batch_share(whole, NULL, whole->column_count);
    whole->row_count = row_count;
    if (front && dt_batch_slice(whole, count, row_count - count)) return front;
    dt_batch_free(front);
    return NULL;
}

dt_vector *dt_batch_column(const dt_batch *batch, uint32_t position) {
    return dt_vector_gather(batch->columns[position], batch->selection, batch->row_count);
}

bool dt_batch_flatten(dt_batch *batch) {
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (!batch->selection && batch->columns[i]->form == DT_FORM_FLAT) continue;
        dt_vector *flat = dt_batch_column(batch, i);
        if (!flat) return false;
        dt_vector_release(batch->columns[i]);
        batch->columns[i] = flat;
    }
    dt_free(batch->selection);
    batch->selection = NULL;
    return true;
}

size_t dt_batch_bytes(const dt_batch *batch) {
    size_t bytes = dt_block_size(batch) + (batch->selection ? dt_block_size(batch->selection) : 0);
    for (uint32_t i = 0; i < batch->column_count; i++) bytes += dt_vector_bytes(batch->columns[i]);
    return bytes;
}

void dt_batch_list_push(dt_batch_list *list, dt_batch *batch) {
    batch->next = NULL;
    batch->listed_bytes = dt_batch_bytes(batch);
    dt_batch_list_splice(list, &(dt_batch_list){batch, batch, batch->listed_bytes, batch->row_count});
}

dt_batch *dt_batch_list_pop(dt_batch_list *list) {
    dt_batch *batch = list->first;
    if (!batch) return NULL;
    list->first = batch->next;
    if (!list->first) list->last = NULL;
    list->bytes -= batch->listed_bytes;
    list->rows -= batch->row_count;
    batch->next = NULL;
    return batch;
}

void dt_batch_list_splice(dt_batch_list *to, dt_batch_list *from) {
    if (!from->first) return;
    *(to->last ? &to->last->next : &to->first) = from->first;
    to->last = from->last;
    to->bytes += from->bytes;
    to->rows += from->rows;
    *from = (dt_batch_list){0};
}

void dt_batch_list_clear(dt_batch_list *list) {
    while (list->first) dt_batch_free(dt_batch_list_pop(list));
}
