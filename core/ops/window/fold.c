/* fold.c: a frame that only grows is one state. One that slides is a queue of states, in three parts:
 *
 *     head: for each row, the state of it and all after it in the head, so that dropping a row is free
 *     middle: whole chunks, in a spool, and the state of each chunk in another such queue
 *     tail: the newest rows, and their state so far
 *
 * The frame's state is those three merged. An empty head is made anew from the next chunk, or else from the tail. A
 * short frame never has a middle, and a long one holds two chunks for each power of the chunk's length. */
/* Optimise: rows */
#include "ops/window/fold.h"

#include "ops/window/word_state.h"

enum { CHUNK_STATES = 256, CHUNK_SKETCHES = 8, CHUNK_TEXT_BYTES = 16 * 1024, MERGED_AT_ONCE = 64, STATE_FUEL = 20 };

typedef struct queue {
    dt_batch *head, *tail;
    uint32_t dropped; /* From the head. */
    bool head_is_reusable;
    uint64_t *tail_total;
    size_t tail_text_bytes;
    dt_spool *middle;
    struct queue *chunk_totals;
    dt_batch *next_head; /* Out of the spool, while its total is being dropped. */
    uint64_t length;
} queue;

struct dt_fold {
    dt_arena *arena;
    dt_state_layout layout;
    dt_group_table table; /* Lays out a state as a group, and has the room for its text. */
    dt_word_fold word_fold;
    dt_word_order word_order;
    dt_row_reader *values;
    dt_batch *states; /* Of the reader's batch, which ends at `states_end`. */
    uint64_t states_end;
    uint64_t begin, end; /* The rows that are in `total`, or in the queue. */
    uint64_t *total;
    queue *queue;
    bool total_is_stale;
    dt_batch *view; /* One row that borrows a group's state. */
    dt_batch *noted;
};

/* ---- One state ---- */

static void reset_group(const dt_fold *fold, uint64_t *group) {
    const dt_group_table *table = &fold->table;
    for (uint32_t i = 0; i < table->header_words; i++) group[i] = table->new_header[i];
    for (uint32_t i = 0; i < table->schema->count; i++) {
        uint64_t *words = group + table->cells[i].word;
        switch (dt_type_layout(table->schema->fields[i].type)) {
        case DT_LAYOUT_WORD: words[0] = 0; break;
        case DT_LAYOUT_VIEW: words[0] = words[1] = 0; break; /* A text keeps its room. */
        }
    }
}

static uint64_t *new_group(dt_fold *fold) {
    uint64_t *group = dt_arena_alloc(fold->arena, fold->table.row_words, sizeof *group);
    if (group) reset_group(fold, group);
    return group;
}

/* Merges up to MERGED_AT_ONCE states into a group. */
static bool merge(dt_fold *fold, uint64_t *group, const dt_batch *states, uint32_t first, uint32_t count,
                  dt_fuel *fuel) {
    dt_vector slices[DT_MAX_STATE_COLUMNS];
    dt_vector *columns[DT_MAX_STATE_COLUMNS];
    uint64_t validity[DT_MAX_STATE_COLUMNS];
    uint64_t *groups[MERGED_AT_ONCE];
    for (uint32_t i = 0; i < states->column_count; i++) {
        dt_vector *slice = columns[i] = &slices[i];
        *slice = *states->columns[i];
        if (slice->form == DT_FORM_CONSTANT) continue;
        slice->values = (char *)slice->values + first * dt_type_width(slice->type);
        if (!slice->validity) continue;
        validity[i] = 0;
        for (uint32_t row = 0; row < count; row++) validity[i] |= (uint64_t)dt_bit(slice->validity, first + row) << row;
        slice->validity = &validity[i];
    }
    for (uint32_t row = 0; row < count; row++) groups[row] = group;
    dt_burn(fuel, STATE_FUEL + UINT64_C(5) * count);
    dt_state_merge work = {&fold->table, groups, count, columns, fold->table.cells, fuel, fold->layout.calls};
    return fold->layout.calls->function->accumulator->merge(&work);
}

static const dt_batch *view_of(dt_fold *fold, const uint64_t *group) {
    for (uint32_t i = 0; i < fold->view->column_count; i++) {
        const dt_cell *cell = &fold->table.cells[i];
        dt_vector *vector = fold->view->columns[i];
        switch (dt_type_layout(vector->type)) {
        case DT_LAYOUT_WORD: vector->words[0] = group[cell->word]; break;
        case DT_LAYOUT_VIEW: vector->texts[0] = dt_text_from_words(group + cell->word); break;
        }
        dt_set_has_value(vector, 0, !dt_cell_is_null(cell, group));
    }
    return fold->view;
}

/* Copies a state over any other. Text that the row after has too is shared with it. */
static bool copy_state(dt_batch *to, uint32_t to_row, const dt_batch *from, uint32_t from_row, size_t *text_bytes) {
    for (uint32_t i = 0; i < to->column_count; i++) {
        const dt_vector *values = from->columns[i];
        dt_vector *vector = to->columns[i];
        uint32_t slot = values->form == DT_FORM_CONSTANT ? 0 : from_row;
        dt_set_has_value(vector, to_row, dt_vector_has_value(values, slot));
        switch (dt_type_layout(vector->type)) {
        case DT_LAYOUT_WORD: vector->words[to_row] = values->words[slot]; continue;
        case DT_LAYOUT_VIEW: break;
        }
        const dt_text *text = &values->texts[slot];
        if (dt_text_is_inline(text)) {
            vector->texts[to_row] = *text;
        } else if (to_row + 1 < to->row_count && dt_text_equals(text, &vector->texts[to_row + 1])) {
            vector->texts[to_row] = vector->texts[to_row + 1];
        } else {
            *text_bytes += text->size;
            if (!dt_vector_set_text(vector, to_row, dt_text_slice(text))) return false;
        }
    }
    return true;
}

static bool append_state(dt_fold *fold, dt_batch **to, uint32_t capacity, const dt_batch *from, uint32_t row,
                         size_t *text_bytes) {
    if (!*to) *to = dt_batch_new_flat(fold->arena->memory, &fold->layout.schema, capacity);
    return *to && copy_state(*to, (*to)->row_count++, from, row, text_bytes);
}

/* ---- The queue ---- */

static queue *new_queue(dt_fold *fold) {
    queue *q = dt_arena_alloc(fold->arena, 1, sizeof *q);
    if (q) q->tail_total = new_group(fold);
    return q && q->tail_total ? q : NULL;
}

static dt_batch *take_tail(const dt_fold *fold, queue *q) {
    dt_batch *tail = q->tail;
    q->tail = NULL;
    q->tail_text_bytes = 0;
    reset_group(fold, q->tail_total);
    return tail;
}

static bool push(dt_fold *fold, queue *q, const dt_batch *states, uint32_t row, dt_fuel *fuel) {
    uint32_t capacity = fold->layout.calls->function->accumulator->is_sketch ? CHUNK_SKETCHES : CHUNK_STATES;
    size_t text_before = q->tail_text_bytes;
    if (!append_state(fold, &q->tail, capacity, states, row, &q->tail_text_bytes)) return false;
    if (!merge(fold, q->tail_total, states, row, 1, fuel)) return false;
    dt_burn(fuel, q->tail_text_bytes - text_before);
    q->length++;
    uint32_t count = q->tail->row_count;
    if (count < capacity && (count < 2 || q->tail_text_bytes < CHUNK_TEXT_BYTES)) return true;
    if (!q->middle) q->middle = dt_spool_new(fold->layout.context);
    if (!q->chunk_totals) q->chunk_totals = new_queue(fold);
    if (!q->middle || !q->chunk_totals || !push(fold, q->chunk_totals, view_of(fold, q->tail_total), 0, fuel))
        return false;
    dt_spool_push(q->middle, take_tail(fold, q));
    return true;
}

static DT_ALWAYS_INLINE void join_words_backwards(dt_word_fold kind, dt_word_order order, dt_batch *head) {
    const dt_word_columns columns = dt_word_columns_of(head, false);
    dt_word_state total = dt_word_state_at(kind, &columns, head->row_count - 1);
    for (uint32_t row = head->row_count - 1; row-- > 1;) {
        total = dt_word_states_join(kind, order, dt_word_state_at(kind, &columns, row), total);
        dt_word_state_put(kind, &columns, row, total);
    }
}

/* Makes the head from the next chunk, or else from the tail. Uses the fold's total as scratch. */
static bool renew_head(dt_fold *fold, queue *q, dt_fuel *fuel) {
    dt_batch *old = q->head;
    dt_batch *head = q->head = q->next_head ? q->next_head : take_tail(fold, q);
    if (old && q->head_is_reusable && !q->tail) {
        q->tail = dt_batch_empty(old);
    } else {
        dt_batch_free(old);
    }
    q->head_is_reusable = !q->next_head;
    q->next_head = NULL;
    q->dropped = 0;
    if (!dt_batch_flatten(head)) return false;
    dt_burn(fuel, UINT64_C(4) * head->row_count);
    switch (fold->word_fold) {
    case DT_FOLDS_INTEGERS: join_words_backwards(DT_FOLDS_INTEGERS, fold->word_order, head); return true;
    case DT_FOLDS_FLOATS: join_words_backwards(DT_FOLDS_FLOATS, fold->word_order, head); return true;
    case DT_FOLDS_EXTREMES: join_words_backwards(DT_FOLDS_EXTREMES, fold->word_order, head); return true;
    case DT_FOLDS_OTHER: break;
    }
    size_t text_bytes = 0;
    for (uint32_t row = head->row_count - 1; row-- > 1;) { /* The first is about to be dropped. */
        reset_group(fold, fold->total);
        if (!merge(fold, fold->total, head, row, 2, fuel)) return false;
        if (!copy_state(head, row, view_of(fold, fold->total), 0, &text_bytes)) return false;
    }
    dt_burn(fuel, text_bytes);
    return true;
}

static bool head_has_rows(const queue *q) { return q->head && q->dropped < q->head->row_count; }

static dt_poll drop_oldest(dt_fold *fold, queue *q, dt_fuel *fuel) {
    if (!head_has_rows(q)) {
        if (q->chunk_totals && q->chunk_totals->length) {
            dt_batch *chunk = q->next_head;
            dt_poll poll = chunk ? DT_POLL_READY : dt_spool_pop(q->middle, fuel, &chunk);
            if (poll != DT_POLL_READY) return poll;
            q->next_head = chunk;
            poll = drop_oldest(fold, q->chunk_totals, fuel);
            if (poll != DT_POLL_READY) return poll;
        }
        if (!renew_head(fold, q, fuel)) return dt_poll_no_memory(fold->layout.context);
    }
    q->dropped++;
    q->length--;
    dt_burn(fuel, 5);
    return DT_POLL_READY;
}

static bool merge_queue(dt_fold *fold, const queue *q, dt_fuel *fuel) {
    if (!q || !q->length) return true;
    if (head_has_rows(q) && !merge(fold, fold->total, q->head, q->dropped, 1, fuel)) return false;
    return merge_queue(fold, q->chunk_totals, fuel) &&
           merge(fold, fold->total, view_of(fold, q->tail_total), 0, 1, fuel);
}

/* ---- The frame ---- */

static dt_poll add_rows(dt_fold *fold, uint64_t end, dt_fuel *fuel) {
    dt_row_reader *values = fold->values;
    if (fold->end >= fold->states_end) {
        dt_batch_free(fold->states);
        fold->states = NULL;
        dt_poll poll = dt_row_reader_seek(values, fold->end, fuel);
        if (poll != DT_POLL_READY) return poll;
        fold->states = dt_states_from_rows(&fold->layout, values->batch);
        if (!fold->states) return dt_poll_no_memory(fold->layout.context);
        fold->states_end = values->end;
        dt_burn(fuel, UINT64_C(4) * values->batch->row_count);
    }
    uint32_t first = (uint32_t)(fold->end - values->first);
    uint32_t count = fold->queue ? 1 : (uint32_t)DT_MIN(DT_MIN(end, values->end) - fold->end, MERGED_AT_ONCE);
    fold->end += count;
    bool ok = fold->queue ? push(fold, fold->queue, fold->states, first, fuel)
                          : merge(fold, fold->total, fold->states, first, count, fuel);
    return ok ? DT_POLL_READY : dt_poll_no_memory(fold->layout.context);
}

/* Takes out some of the rows before `begin`. */
static dt_poll drop_rows(dt_fold *fold, uint64_t begin, dt_fuel *fuel) {
    if (fold->queue && fold->queue->length) {
        dt_poll poll = drop_oldest(fold, fold->queue, fuel);
        fold->begin += poll == DT_POLL_READY;
        return poll;
    }
    reset_group(fold, fold->total);
    fold->begin = fold->end = begin;
    return DT_POLL_READY;
}

dt_poll dt_fold_move(dt_fold *fold, uint64_t begin, uint64_t end, dt_fuel *fuel) {
    while (fold->begin < begin || fold->end < end) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        fold->total_is_stale = fold->queue != NULL;
        dt_poll poll = fold->begin < begin ? drop_rows(fold, begin, fuel) : add_rows(fold, end, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    if (!fold->total_is_stale) return DT_POLL_READY;
    fold->total_is_stale = false;
    reset_group(fold, fold->total);
    return merge_queue(fold, fold->queue, fuel) ? DT_POLL_READY : dt_poll_no_memory(fold->layout.context);
}

bool dt_fold_note(dt_fold *fold, uint32_t capacity, size_t *text_bytes) {
    return append_state(fold, &fold->noted, capacity, view_of(fold, fold->total), 0, text_bytes);
}

/* ---- Many frames at once, between one change of the head or the middle and the next ---- */

static dt_word_state words_of_group(const dt_fold *fold, const uint64_t *group) {
    const dt_cell *cell = fold->table.cells;
    uint32_t count = fold->layout.schema.count;
    return (dt_word_state){group[cell->word], count > 1 ? group[cell->word + 1] : 0,
                           count > 2 ? group[cell->word + 2] : 0, !dt_cell_is_null(cell, group)};
}

static void set_group_words(const dt_fold *fold, uint64_t *group, dt_word_state state) {
    const uint64_t words[] = {state.value, state.lost, state.terms};
    for (uint32_t i = 0; i < fold->layout.schema.count; i++) group[fold->table.cells[i].word] = words[i];
    dt_cell_set_null(fold->table.cells, group, !state.has_value);
}

/* Takes the frames from `at` to `count`, whose rows are all in hand. `middle` is NULL if the queue has none. */
static DT_ALWAYS_INLINE void slide_words(dt_fold *fold, dt_word_fold kind, bool is_plain, const dt_frame_list *frames,
                                         uint32_t at, uint32_t count, const dt_word_state *middle) {
    queue *q = fold->queue;
    const dt_word_order order = fold->word_order;
    const dt_word_columns states = dt_word_columns_of(fold->states, is_plain),
                          noted = dt_word_columns_of(fold->noted, is_plain);
    const dt_word_columns tail = q ? dt_word_columns_of(q->tail, is_plain) : (dt_word_columns){0};
    const dt_word_columns head = q && head_has_rows(q) ? dt_word_columns_of(q->head, is_plain) : (dt_word_columns){0};
    /* Each of these turns the number of a row into its slot. */
    const uint32_t to_states = 0 - (uint32_t)fold->values->first;
    const uint32_t to_head = q ? q->dropped - (uint32_t)fold->begin : 0;
    const uint32_t to_tail = q ? q->tail->row_count - (uint32_t)fold->end : 0;
    uint64_t *group = q ? q->tail_total : fold->total;
    dt_word_state tail_total = words_of_group(fold, group);
    tail_total.has_value |= is_plain;
    for (uint32_t row = (uint32_t)fold->end, slot = fold->noted->row_count; at < count; at++, slot++) {
        for (uint32_t end = (uint32_t)frames->ends[at]; row != end; row++) {
            dt_word_state state = dt_word_state_at(kind, &states, row + to_states);
            if (tail.values) dt_word_state_put(kind, &tail, row + to_tail, state);
            tail_total = dt_word_states_join(kind, order, tail_total, state);
        }
        dt_word_state total = middle ? dt_word_states_join(kind, order, *middle, tail_total) : tail_total;
        if (head.values) {
            dt_word_state oldest = dt_word_state_at(kind, &head, (uint32_t)frames->begins[at] + to_head);
            total = dt_word_states_join(kind, order, oldest, total);
        }
        dt_word_state_put(kind, &noted, slot, total);
    }
    set_group_words(fold, group, tail_total);
}

static bool is_all_plain(const dt_fold *fold) {
    const queue *q = fold->queue;
    return q && dt_word_states_are_plain(fold->states) && dt_word_states_are_plain(fold->noted) &&
           dt_word_states_are_plain(q->tail) && q->tail->row_count && head_has_rows(q) &&
           dt_word_states_are_plain(q->head);
}

static DT_ALWAYS_INLINE void slide_kind(dt_fold *fold, dt_word_fold kind, const dt_frame_list *frames, uint32_t at,
                                        uint32_t count, const dt_word_state *middle) {
    if (!middle && is_all_plain(fold)) {
        slide_words(fold, kind, true, frames, at, count, NULL);
    } else {
        slide_words(fold, kind, false, frames, at, count, middle);
    }
}

bool dt_fold_has_words(const dt_fold *fold) { return fold->word_fold != DT_FOLDS_OTHER; }

uint32_t dt_fold_slide(dt_fold *fold, const dt_frame_list *frames, uint32_t first, dt_fuel *fuel) {
    queue *q = fold->queue;
    bool has_middle = q && q->chunk_totals && q->chunk_totals->length;
    /* Floats round by the order of their merges, which must not depend on where a batch ends. */
    if (!fold->states || (q && !q->tail) || (has_middle && fold->word_fold == DT_FOLDS_FLOATS)) return first;
    uint64_t last_begin = fold->begin + (q && head_has_rows(q) ? q->head->row_count - q->dropped - 1 : 0);
    uint64_t last_end =
        q ? DT_MIN(fold->states_end, fold->end + CHUNK_STATES - 1 - q->tail->row_count) : fold->states_end;
    uint32_t count = first;
    while (count < frames->count && frames->begins[count] <= last_begin && frames->ends[count] <= last_end) count++;
    if (count == first) return first;
    dt_word_state middle_total, *middle = NULL;
    if (has_middle) {
        reset_group(fold, fold->total);
        merge_queue(fold, q->chunk_totals, fuel); /* Words need no memory. */
        middle_total = words_of_group(fold, fold->total);
        middle = &middle_total;
    }
    switch (fold->word_fold) {
    case DT_FOLDS_INTEGERS: slide_kind(fold, DT_FOLDS_INTEGERS, frames, first, count, middle); break;
    case DT_FOLDS_FLOATS: slide_kind(fold, DT_FOLDS_FLOATS, frames, first, count, NULL); break;
    case DT_FOLDS_EXTREMES: slide_kind(fold, DT_FOLDS_EXTREMES, frames, first, count, middle); break;
    case DT_FOLDS_OTHER: return first;
    }
    uint32_t dropped = (uint32_t)(frames->begins[count - 1] - fold->begin);
    uint32_t added = (uint32_t)(frames->ends[count - 1] - fold->end);
    fold->begin += dropped;
    fold->end += added;
    fold->noted->row_count += count - first;
    dt_burn(fuel, UINT64_C(8) * (added + count - first));
    if (!q) return count;
    q->dropped += dropped;
    q->tail->row_count += added;
    q->length = q->length + added - dropped;
    fold->total_is_stale = true;
    return count;
}

dt_poll dt_fold_finish(dt_fold *fold, dt_vector **out) {
    dt_batch *results;
    dt_poll poll = dt_states_finish(&fold->layout, fold->noted, &results);
    if (poll != DT_POLL_READY) return poll;
    *out = dt_vector_retain(results->columns[0]);
    dt_batch_free(results);
    dt_batch_free(fold->noted);
    fold->noted = NULL;
    return DT_POLL_READY;
}

dt_fold *dt_fold_new(const dt_aggregate_call *call, dt_row_reader *values, bool slides) {
    dt_context *context = values->rows->input->context;
    dt_arena *arena = &values->rows->arena;
    dt_fold *fold = dt_arena_alloc(arena, 1, sizeof *fold);
    if (!fold) return NULL;
    fold->arena = arena;
    fold->values = values;
    dt_state_layout *layout = &fold->layout;
    if (!dt_state_layout_init(layout, context, arena, &(dt_aggregate_spec){.calls = call, .call_count = 1}) ||
        !dt_group_table_init(&fold->table, context, arena, &layout->schema, 0, layout->nullable, DT_LEAST_SHARE)) {
        return NULL;
    }
    fold->word_fold = dt_word_fold_of(layout);
    fold->word_order.type = layout->schema.fields[0].type;
    fold->word_order.flip = call->function->accumulator == &dt_min_accumulator ? UINT64_MAX : 0;
    fold->total = new_group(fold);
    fold->queue = slides ? new_queue(fold) : NULL;
    if (!fold->total || (slides && !fold->queue)) return NULL;
    fold->view = dt_batch_new_flat(context->memory, &layout->schema, 1);
    return fold->view ? fold : NULL;
}

void dt_fold_clear(dt_fold *fold) {
    if (!fold) return;
    for (queue *q = fold->queue; q; q = q->chunk_totals) {
        dt_batch_free(q->head);
        dt_batch_free(q->tail);
        dt_batch_free(q->next_head);
        dt_spool_free(q->middle);
    }
    dt_batch_free(fold->states);
    dt_batch_free(fold->view);
    dt_batch_free(fold->noted);
    dt_group_table_clear(&fold->table);
}
