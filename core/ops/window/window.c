/* window.c: goes through the rows one at a time, and has each call find its frame and its result. Any of them may have
 * to pause, and is then asked for the same row again. A batch ends with its input's, or when its results are large.
 * Where every call is a fold of words, results are never large, and each call takes a whole batch in turn. */
/* Optimise: rows */
#include "ops/window/fold.h"
#include "ops/window/groups.h"
#include "ops/window/quantile.h"

enum { RESULT_FUEL = 20 };

/* Counts the values that are not NULL, before a row. */
typedef struct value_counter {
    dt_row_reader *values;
    uint64_t row, count;
} value_counter;

typedef struct running_call {
    const dt_window_call *spec;
    dt_frames frames;
    dt_vector *results; /* A fold has its own. */
    uint64_t dense_rank;
    value_counter at_begin, at_end, at_value; /* For `ignore nulls`. The last has `values` as its reader. */

    dt_row_reader *values;  /* Of the columns that it takes. */
    dt_aggregate_call call; /* With its positions among them. */
    dt_fold *fold;          /* An aggregate has one of these three. */
    dt_moving_quantile *quantile;
    dt_operator *groups;
    dt_batch *group_results;
    uint32_t group_at;
} running_call;

typedef struct window {
    dt_operator op;
    dt_window_spec spec;
    dt_window_rows rows;
    dt_row_reader *current;
    running_call *calls;
    uint64_t row;
    uint32_t call_at;
    uint32_t filled, capacity; /* Of the batch being made. */
    size_t text_bytes;
    dt_frame_list *list; /* Only where calls take whole batches. It starts at `listed_from` in the batch. */
    uint32_t listed_from;
} window;

static dt_poll copy_result(window *w, running_call *c, const dt_vector *from, uint64_t row) {
    if (!dt_vector_copy(c->results, w->filled, from, &(uint32_t){(uint32_t)row}, 1))
        return dt_poll_no_memory(w->op.context);
    if (dt_type_is_view(from->type)) w->text_bytes += from->texts[row].size;
    return DT_POLL_READY;
}

/* ---- Ranks ---- */

/* From 0. The first tiles are a row larger, where they cannot all be equal. */
static uint64_t tile_of(uint64_t position, uint64_t size, uint64_t tiles) {
    uint64_t small = size / tiles, large_count = size % tiles;
    return position < large_count * (small + 1) ? position / (small + 1) : (position - large_count) / small;
}

static void set_rank(const window *w, running_call *c) {
    const dt_frames *frames = &c->frames;
    uint64_t first = frames->partition.begin, size = frames->partition.end - first, before = frames->begin - first;
    uint64_t *result = &c->results->words[w->filled];
    switch (c->spec->kind) {
    case DT_WINDOW_DENSE_RANK:
        *result = c->dense_rank = w->row == first ? 1 : c->dense_rank + (w->row == frames->begin);
        break;
    case DT_WINDOW_PERCENT_RANK: *result = dt_float_bits(before ? (double)before / (double)(size - 1) : 0); break;
    case DT_WINDOW_CUME_DIST: *result = dt_float_bits((double)(frames->end - first) / (double)size); break;
    case DT_WINDOW_NTILE: *result = tile_of(before, size, (uint64_t)c->spec->n) + 1; break;
    default: *result = before + 1;
    }
}

/* A rank's frame is the row itself, or its peers. */
static bool start_rank(window *w, running_call *c) {
    dt_window_kind kind = c->spec->kind;
    bool by_rows = kind == DT_WINDOW_ROW_NUMBER || kind == DT_WINDOW_NTILE;
    if (!dt_frames_init(&c->frames, &w->rows, (dt_frame){.by_rows = by_rows})) return false;
    bool needs_size = kind == DT_WINDOW_PERCENT_RANK || kind == DT_WINDOW_CUME_DIST || kind == DT_WINDOW_NTILE;
    if (needs_size) c->frames.ahead = DT_UNBOUNDED;
    return true;
}

/* ---- Values ---- */

/* Moves on to `row`, or to the value that has `count` values before it if that comes first. */
static dt_poll count_values(value_counter *counter, uint64_t row, uint64_t count, dt_fuel *fuel) {
    for (dt_row_reader *values = counter->values; counter->row < row; counter->row++) {
        dt_poll poll = dt_row_reader_seek(values, counter->row, fuel);
        if (poll != DT_POLL_READY) return poll;
        dt_burn(fuel, 3);
        if (!dt_vector_has_value(values->batch->columns[0], (uint32_t)(counter->row - values->first))) continue;
        if (counter->count == count) break;
        counter->count++;
    }
    return DT_POLL_READY;
}

/* The row that has the call's value. DONE if the frame has too few. */
static dt_poll find_value(running_call *c, uint64_t *row, dt_fuel *fuel) {
    uint64_t begin = c->frames.begin, end = c->frames.end;
    dt_poll poll = DT_POLL_READY;
    if (c->spec->ignores_nulls) {
        poll = count_values(&c->at_begin, begin, UINT64_MAX, fuel);
        if (poll == DT_POLL_READY) poll = count_values(&c->at_end, end, UINT64_MAX, fuel);
        if (poll != DT_POLL_READY) return poll;
        begin = c->at_begin.count;
        end = c->at_end.count;
    }
    *row = (c->spec->n < 0 ? end : begin) + (uint64_t)c->spec->n;
    if (*row < begin || *row >= end) return DT_POLL_DONE;
    if (!c->spec->ignores_nulls) return dt_row_reader_seek(c->values, *row, fuel);
    poll = count_values(&c->at_value, c->frames.end, *row, fuel);
    *row = c->at_value.row;
    return poll;
}

static bool start_value(window *w, running_call *c) {
    const uint32_t *column = c->spec->call.arguments;
    c->values = c->at_value.values = dt_row_reader_new(&w->rows, column, 1);
    if (!c->values || !c->spec->ignores_nulls) return c->values != NULL;
    c->at_begin.values = dt_row_reader_new(&w->rows, column, 1);
    c->at_end.values = dt_row_reader_new(&w->rows, column, 1);
    return c->at_begin.values && c->at_end.values;
}

static dt_poll set_value(window *w, running_call *c, dt_fuel *fuel) {
    const dt_aggregate_call *call = &c->spec->call;
    uint64_t row;
    dt_poll poll = find_value(c, &row, fuel);
    if (poll == DT_POLL_READY) return copy_result(w, c, c->values->batch->columns[0], row - c->values->first);
    if (poll != DT_POLL_DONE) return poll;
    if (call->argument_count > 1) {
        return copy_result(w, c, w->current->batch->columns[call->arguments[1]], w->row - w->current->first);
    }
    dt_vector_set_null(c->results, w->filled);
    return DT_POLL_READY;
}

/* ---- Every call ---- */

static dt_poll set_from_group(window *w, running_call *c, dt_fuel *fuel) {
    if (c->frames.begin == c->frames.end) {
        if (c->call.function->gives == DT_GIVES_INT) { /* A count. */
            c->results->ints[w->filled] = 0;
        } else {
            dt_vector_set_null(c->results, w->filled);
        }
        return DT_POLL_READY;
    }
    for (;; c->group_at++) {
        if (!c->group_results || c->group_at == c->group_results->row_count) {
            dt_batch *batch;
            dt_poll poll = dt_pull(c->groups, fuel, &batch);
            assert(poll != DT_POLL_DONE);
            if (poll != DT_POLL_READY) return poll;
            dt_batch_free(c->group_results);
            c->group_results = batch;
            c->group_at = 0;
            if (!dt_batch_flatten(batch)) return dt_poll_no_memory(w->op.context);
        }
        if (c->group_results->columns[0]->words[c->group_at] == dt_frame_key(&c->frames, w->row)) break;
    }
    return copy_result(w, c, c->group_results->columns[1], c->group_at);
}

static dt_poll set_result(window *w, running_call *c, dt_fuel *fuel) {
    dt_poll poll = dt_frames_find(&c->frames, w->row, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (c->fold) {
        poll = dt_fold_move(c->fold, c->frames.begin, c->frames.end, fuel);
        if (poll != DT_POLL_READY) return poll;
        return dt_fold_note(c->fold, w->capacity, &w->text_bytes) ? poll : dt_poll_no_memory(w->op.context);
    }
    if (!c->results) c->results = dt_vector_new(w->op.context->memory, c->spec->call.type, w->capacity);
    if (!c->results) return dt_poll_no_memory(w->op.context);
    if (c->quantile) {
        return dt_moving_quantile_find(c->quantile, c->frames.begin, c->frames.end, c->results, w->filled, fuel);
    }
    if (c->groups) return set_from_group(w, c, fuel);
    if (c->values) return set_value(w, c, fuel);
    set_rank(w, c);
    return DT_POLL_READY;
}

static dt_poll give_batch(window *w, dt_fuel *fuel, dt_batch **out) {
    const dt_batch *rows = w->current->batch;
    dt_batch *batch =
        dt_batch_widen(rows, (uint32_t)(w->row - w->current->first) - w->filled, w->filled, w->spec.call_count);
    if (!batch) return dt_poll_no_memory(w->op.context);
    for (uint32_t i = 0; i < w->spec.call_count; i++) {
        running_call *c = &w->calls[i];
        dt_vector **column = &batch->columns[rows->column_count + i];
        *column = c->results;
        c->results = NULL;
        if (!c->fold || dt_fold_finish(c->fold, column) == DT_POLL_READY) continue;
        dt_batch_free(batch);
        return DT_POLL_FAILED;
    }
    dt_burn(fuel, UINT64_C(4) * w->filled * batch->column_count + w->text_bytes / 4);
    w->filled = w->capacity = 0;
    w->text_bytes = 0;
    *out = batch;
    return DT_POLL_READY;
}

static dt_poll fill_by_rows(window *w, dt_fuel *fuel) {
    do {
        for (; w->call_at < w->spec.call_count; w->call_at++) {
            dt_poll poll = dt_fuel_remains(fuel) ? set_result(w, &w->calls[w->call_at], fuel) : DT_POLL_YIELD;
            if (poll != DT_POLL_READY) return poll;
            dt_burn(fuel, RESULT_FUEL);
        }
        w->call_at = 0;
        w->row++;
    } while (++w->filled < w->capacity && w->text_bytes < w->op.context->batch_bytes);
    return DT_POLL_READY;
}

static dt_poll fold_batch(window *w, running_call *c, dt_fuel *fuel) {
    dt_frame_list *list = w->list;
    while (w->filled < w->capacity) {
        uint32_t count = DT_MIN(w->capacity - w->listed_from, (uint32_t)DT_MOST_LISTED_FRAMES);
        uint32_t at = w->filled - w->listed_from;
        dt_poll poll = dt_frames_list(&c->frames, w->row + w->listed_from, count, list, fuel);
        if (poll == DT_POLL_READY && !dt_fuel_remains(fuel)) poll = DT_POLL_YIELD;
        if (poll == DT_POLL_READY) poll = dt_fold_move(c->fold, list->begins[at], list->ends[at], fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_fold_note(c->fold, w->capacity, &w->text_bytes)) return dt_poll_no_memory(w->op.context);
        dt_burn(fuel, RESULT_FUEL);
        w->filled = w->listed_from + dt_fold_slide(c->fold, list, at + 1, fuel);
        if (w->filled < w->listed_from + count) continue;
        w->listed_from = w->filled;
        list->count = 0;
    }
    w->filled = w->listed_from = 0;
    return DT_POLL_READY;
}

static dt_poll fill_by_calls(window *w, dt_fuel *fuel) {
    for (; w->call_at < w->spec.call_count; w->call_at++) {
        dt_poll poll = fold_batch(w, &w->calls[w->call_at], fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    w->call_at = 0;
    w->filled = w->capacity;
    w->row += w->filled;
    return DT_POLL_READY;
}

static dt_poll window_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    window *w = (window *)op;
    if (!w->capacity) {
        dt_poll poll = dt_row_reader_seek(w->current, w->row, fuel);
        if (poll != DT_POLL_READY) return poll;
        uint32_t most = dt_batch_rows_for(op->context, w->spec.call_count * sizeof(dt_text));
        w->capacity = (uint32_t)DT_MIN(w->current->end - w->row, most);
    }
    dt_poll poll = w->list ? fill_by_calls(w, fuel) : fill_by_rows(w, fuel);
    return poll == DT_POLL_READY ? give_batch(w, fuel, out) : poll;
}

static void window_clear(dt_operator *op) {
    window *w = (window *)op;
    for (uint32_t i = 0; w->calls && i < w->spec.call_count; i++) {
        running_call *c = &w->calls[i];
        dt_vector_release(c->results);
        dt_fold_clear(c->fold);
        dt_moving_quantile_clear(c->quantile);
        dt_operator_free(c->groups);
        dt_batch_free(c->group_results);
    }
    dt_window_rows_clear(&w->rows);
}

/* Gives the call a reader of its own columns, and their positions there. */
static bool read_own_columns(window *w, running_call *c) {
    dt_aggregate_call *call = &c->call;
    *call = c->spec->call;
    uint32_t *columns = dt_arena_alloc(&w->rows.arena, call->argument_count + call->order_count + 1, sizeof *columns);
    dt_sort_key *order = dt_arena_alloc(&w->rows.arena, call->order_count, sizeof *order);
    if (!columns || !order) return false;
    uint32_t count = 0;
    for (; count < call->argument_count; count++) {
        columns[count] = call->arguments[count];
        call->arguments[count] = count;
    }
    for (uint32_t i = 0; i < call->order_count; i++) {
        order[i] = call->order[i];
        columns[count] = order[i].column;
        order[i].column = count++;
    }
    call->order = order;
    if (call->filter != DT_NO_COLUMN) {
        columns[count] = call->filter;
        call->filter = count++;
    }
    c->values = dt_row_reader_new(&w->rows, columns, count);
    return c->values != NULL;
}

static bool start_aggregate(window *w, running_call *c) {
    const dt_aggregate_call *call = &c->call;
    if (!read_own_columns(w, c)) return false;
    size_t share = w->spec.share / w->spec.call_count;
    const dt_accumulator *accumulator = call->function->accumulator;
    bool is_quantile = accumulator->runs == DT_RUNS_QUANTILE && !call->distinct &&
                       !(accumulator->is_discrete && dt_type_is_view(call->type));
    if (dt_aggregate_can_combine(call)) {
        c->fold = dt_fold_new(call, c->values, c->spec->frame.first != -DT_UNBOUNDED);
    } else if (is_quantile && !dt_frame_is_whole(c->spec->frame)) {
        c->quantile = dt_moving_quantile_new(call, c->values, share);
    } else {
        c->groups = dt_frame_groups_new(call, c->spec->frame, c->values, share);
    }
    return c->fold || c->quantile || c->groups;
}

static bool start_call(window *w, running_call *c, const dt_window_call *spec) {
    c->spec = spec;
    if (spec->kind != DT_WINDOW_VALUE && spec->kind != DT_WINDOW_AGGREGATE) return start_rank(w, c);
    bool is_started = spec->kind == DT_WINDOW_VALUE ? start_value(w, c) : start_aggregate(w, c);
    return is_started && dt_frames_init(&c->frames, &w->rows, spec->frame);
}

static bool all_fold_words(const window *w) {
    uint32_t i = 0;
    while (i < w->spec.call_count && w->calls[i].fold && dt_fold_has_words(w->calls[i].fold)) i++;
    return i == w->spec.call_count;
}

dt_operator *dt_window_new(dt_context *context, const dt_window_spec *spec, dt_operator *input) {
    static const dt_operator_class methods = {.next = window_next, .clear = window_clear};
    window *w = dt_operator_new(context, &methods, sizeof *w, input, NULL);
    if (!w) return NULL;
    w->spec = *spec;
    w->rows = (dt_window_rows){.input = input, .spec = &w->spec, .arena = {.memory = context->memory}};
    w->current = dt_row_reader_new(&w->rows, NULL, spec->input->count);
    w->calls = dt_arena_alloc(&w->rows.arena, spec->call_count, sizeof *w->calls);
    bool ok = w->current && w->calls;
    for (uint32_t i = 0; ok && i < spec->call_count; i++) ok = start_call(w, &w->calls[i], &spec->calls[i]);
    if (ok && all_fold_words(w)) ok = (w->list = dt_arena_alloc(&w->rows.arena, 1, sizeof *w->list)) != NULL;
    if (ok) return &w->op;
    dt_operator_free(&w->op);
    return NULL;
}
