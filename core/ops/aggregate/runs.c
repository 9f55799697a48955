/* runs.c: quantiles, string_agg and list, from rows that come one group after another.
 * It holds one group at a time: the latest of its text or values, while the earlier ones wait in a spool. */
/* Optimise: rows */
#include <math.h>

#include "base/string.h"
#include "ops/aggregate/function.h"
#include "storage/spool.h"

#define HELD_VALUES DT_MAX_BATCH_ROWS

typedef struct runs {
    dt_operator op;
    const dt_aggregate_call *call;
    dt_run_kind kind;
    dt_arena arena;
    dt_schema schema; /* Of the output. */
    dt_sort_key *keys;
    uint32_t key_count;

    dt_batch *rows;
    uint32_t rows_at;
    dt_batch *results; /* The row after its last has the keys of the open group. */
    size_t result_text_bytes;
    enum { BETWEEN_GROUPS, IN_GROUP, CLOSING_GROUP } state;

    uint64_t value_count;  /* Of the open group. */
    dt_spool *earlier;     /* Batches of one column: values, or a piece of text. */
    uint64_t earlier_read; /* In values or bytes. */

    dt_string latest_text;
    size_t earlier_text_bytes;
    char *whole_text; /* In the result's heap, while the pieces are copied there. */

    double fraction;
    dt_batch *latest_values;
    uint64_t neighbours[2]; /* The values on both sides of the quantile. */
} runs;

static dt_vector *result_column(const runs *self) { return self->results->columns[self->key_count]; }
static const dt_vector *argument(const runs *self, uint32_t index) {
    return self->rows->columns[self->call->arguments[index]];
}

/* Whether its result is one of the values, which are views. Those of any other quantile are held as words. */
static bool picks_a_view(const runs *self) {
    return self->call->function->accumulator->is_discrete && dt_type_is_view(self->call->type);
}

/* With the result's type. */
static dt_batch *new_column(const runs *self, uint32_t capacity) {
    dt_field field = self->schema.fields[self->key_count];
    if (field.type == DT_INTERVAL && !picks_a_view(self)) field.type = DT_INT64; /* As dt_quantile_word gives it. */
    dt_schema schema = {.fields = &field, .count = 1};
    return dt_batch_new_flat(self->op.context->memory, &schema, capacity);
}

static bool has_spool(runs *self) {
    if (!self->earlier) self->earlier = dt_spool_new(self->op.context);
    return self->earlier != NULL;
}

/* The next batch of the spool, flat. DONE when there is none. */
static dt_poll pop_earlier(runs *self, dt_fuel *fuel, dt_batch **out) {
    if (!self->earlier) return DT_POLL_DONE;
    if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    dt_poll poll = dt_spool_pop(self->earlier, fuel, out);
    if (poll != DT_POLL_READY) return poll;
    dt_burn(fuel, 1000);
    if (dt_batch_flatten(*out)) return poll;
    dt_batch_free(*out);
    return dt_poll_no_memory(self->op.context);
}

/* ---- Text and lists ---- */

static size_t text_bytes(const runs *self) { return self->earlier_text_bytes + self->latest_text.size; }

static dt_poll check_text_size(const runs *self) {
    dt_context *context = self->op.context;
    size_t most = DT_MIN(dt_memory_limit(context->memory) / 8, (size_t)INT32_MAX);
    if (text_bytes(self) <= most) return DT_POLL_READY;
    return dt_poll_fail(context, DT_BAD_DATA,
                        "the result of %s for one group is larger than %s, the most that a row may take; "
                        "raise `memory`, or make the groups smaller",
                        dt_quote(self->call->label).text, dt_spell_size(most).text);
}

static dt_poll spool_text(runs *self) {
    dt_string *text = &self->latest_text;
    dt_batch *piece = has_spool(self) ? new_column(self, 1) : NULL;
    if (!piece || !dt_vector_set_text(piece->columns[0], 0, dt_string_slice(text))) {
        dt_batch_free(piece);
        return dt_poll_no_memory(self->op.context);
    }
    piece->row_count = 1;
    dt_spool_push(self->earlier, piece);
    self->earlier_text_bytes += text->size;
    dt_string_clear(text);
    return check_text_size(self);
}

static dt_poll add_text(runs *self, uint32_t row, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    dt_string *text = &self->latest_text;
    size_t size_before = text->size;
    dt_value value = dt_vector_value(argument(self, 0), row);
    if (self->kind == DT_RUNS_LIST) {
        dt_element_append(text, &value);
    } else {
        dt_slice separator =
            self->call->argument_count > 1 ? dt_text_slice(&argument(self, 1)->texts[row]) : dt_slice_of(",");
        if (self->value_count > 0) dt_string_append(text, separator);
        dt_string_append(text, value.text);
    }
    dt_burn(fuel, 50 + text->size - size_before);
    if (text->failed) return dt_poll_no_memory(context);
    return text->size < context->batch_bytes / 2 ? DT_POLL_READY : spool_text(self);
}

static dt_poll make_room_for_text(runs *self, size_t size) {
    dt_context *context = self->op.context;
    if (size > context->batch_bytes) {
        if (check_text_size(self) != DT_POLL_READY) return DT_POLL_FAILED;
        dt_expect_row(context, size);
        if (!dt_reserve(context, size)) return DT_POLL_WAIT_MEMORY;
    }
    dt_heap *heap = dt_vector_own_heap(result_column(self));
    self->whole_text = heap ? dt_heap_alloc(heap, size + 1) : NULL; /* Never of no bytes. */
    return self->whole_text ? DT_POLL_READY : dt_poll_no_memory(context);
}

static void copy_piece(runs *self, dt_slice piece, dt_fuel *fuel) {
    assert(self->whole_text);
    memcpy(self->whole_text + self->earlier_read, piece.data, piece.size);
    self->earlier_read += piece.size;
    dt_burn(fuel, piece.size);
}

static dt_poll close_text(runs *self, dt_fuel *fuel) {
    size_t size = text_bytes(self);
    dt_poll poll = self->whole_text ? DT_POLL_READY : make_room_for_text(self, size);
    dt_batch *piece;
    while (poll == DT_POLL_READY && (poll = pop_earlier(self, fuel, &piece)) == DT_POLL_READY) {
        copy_piece(self, dt_text_slice(&piece->columns[0]->texts[0]), fuel);
        dt_batch_free(piece);
    }
    if (poll != DT_POLL_DONE) return poll;
    copy_piece(self, dt_string_slice(&self->latest_text), fuel);
    result_column(self)->texts[self->results->row_count] = dt_text_view(self->whole_text, size);
    self->result_text_bytes += size;
    self->latest_text.size = self->earlier_text_bytes = 0;
    self->whole_text = NULL;
    return DT_POLL_READY;
}

/* ---- Quantiles ---- */

dt_poll dt_quantile_read_fraction(dt_context *context, const dt_aggregate_call *call, const dt_batch *rows,
                                  uint32_t row, double *fraction) {
    const dt_vector *given = call->argument_count > 1 ? rows->columns[call->arguments[1]] : NULL;
    *fraction = given ? given->floats[row] : 0.5;
    if (*fraction >= 0 && *fraction <= 1) return DT_POLL_READY;
    char scratch[64];
    dt_slice spelling = dt_vector_spell(given, row, scratch);
    return dt_poll_fail(context, DT_BAD_EXPRESSION, "%s: the quantile must be from 0 to 1, not %.*s",
                        dt_quote(call->label).text, DT_SLICE_ARGS(spelling));
}

double dt_quantile_rank(const dt_aggregate_call *call, double fraction, uint64_t count) {
    double all = (double)count;
    if (!call->function->accumulator->is_discrete) return fraction * (all - 1);
    /* As floats, 100 * 0.55 is a little over 55. */
    return DT_MAX(ceil(all * fraction * (1 - 0x1p-51)), 1) - 1;
}

uint64_t dt_quantile_between(dt_type type, uint64_t low, uint64_t high, double part) {
    if (low == high || part == 0 || part >= 1) return part == 0 ? low : high;
    if (type != DT_FLOAT64) return low + DT_MIN((uint64_t)(part * (double)(high - low) + 0.5), high - low);
    return dt_float_bits(dt_float_from_bits(low) * (1 - part) + dt_float_from_bits(high) * part);
}

void dt_quantile_interpolate(dt_vector *results, uint32_t slot, uint64_t low, uint64_t high, double part) {
    uint64_t word = dt_quantile_between(results->type, low, high, part);
    if (results->type == DT_INTERVAL) {
        dt_vector_set_interval(results, slot, (dt_interval){0, (int64_t)word});
    } else {
        results->words[slot] = word;
    }
}

static bool has_no_room_for_values(const runs *self) {
    const dt_heap *heap = self->latest_values->columns[0]->heap;
    return self->latest_values->row_count == HELD_VALUES || (heap && heap->bytes > self->op.context->batch_bytes);
}

static dt_poll add_value(runs *self, uint32_t row, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    if (self->latest_values && has_no_room_for_values(self)) {
        if (!has_spool(self)) return dt_poll_no_memory(context);
        dt_spool_push(self->earlier, self->latest_values);
        self->latest_values = NULL;
    }
    if (!self->latest_values) self->latest_values = new_column(self, HELD_VALUES);
    if (!self->latest_values) return dt_poll_no_memory(context);
    dt_vector *held = self->latest_values->columns[0];
    uint32_t slot = self->latest_values->row_count++;
    if (dt_type_is_view(held->type)) {
        if (!dt_vector_copy(held, slot, argument(self, 0), &row, 1)) return dt_poll_no_memory(context);
        dt_burn(fuel, 20 + held->texts[slot].size / 4);
    } else {
        held->words[slot] = dt_quantile_word(argument(self, 0), row);
    }
    if (self->value_count > 0) return DT_POLL_READY;
    return dt_quantile_read_fraction(context, self->call, self->rows, row, &self->fraction);
}

/* Picks the values at those two ranks, if they are among the next ones. False when there is no memory. */
static bool pick_neighbours(runs *self, const dt_batch *batch, const uint64_t ranks[2]) {
    const dt_vector *values = batch->columns[0];
    uint64_t first = self->earlier_read;
    self->earlier_read += batch->row_count;
    for (int side = 0; side < 2; side++) {
        if (ranks[side] - first >= batch->row_count) continue;
        uint32_t row = (uint32_t)(ranks[side] - first);
        if (picks_a_view(self)) {
            self->result_text_bytes += values->texts[row].size;
            return dt_vector_copy(result_column(self), self->results->row_count, values, &row, 1);
        }
        self->neighbours[side] = values->words[row];
    }
    return true;
}

static dt_poll close_quantile(runs *self, dt_fuel *fuel) {
    double rank = dt_quantile_rank(self->call, self->fraction, self->value_count);
    uint64_t ranks[2] = {(uint64_t)floor(rank), (uint64_t)ceil(rank)};
    bool has_memory = true;
    while (has_memory && self->earlier_read <= ranks[1]) {
        dt_batch *values;
        dt_poll poll = pop_earlier(self, fuel, &values);
        if (poll == DT_POLL_DONE) break;
        if (poll != DT_POLL_READY) return poll;
        has_memory = pick_neighbours(self, values, ranks);
        dt_batch_free(values);
    }
    if (!has_memory || !pick_neighbours(self, self->latest_values, ranks)) return dt_poll_no_memory(self->op.context);
    if (!picks_a_view(self))
        dt_quantile_interpolate(result_column(self), self->results->row_count, self->neighbours[0], self->neighbours[1],
                                rank - floor(rank));
    dt_batch_empty(self->latest_values);
    return DT_POLL_READY;
}

/* ---- Groups ---- */

static bool open_group(runs *self, uint32_t row, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    if (!self->results) {
        uint32_t capacity = dt_batch_rows_for(context, dt_schema_row_width(&self->schema));
        self->results = dt_batch_new_flat(context->memory, &self->schema, capacity);
        if (!self->results) return false;
    }
    for (uint32_t key = 0; key < self->key_count; key++) {
        const dt_vector *keys = self->rows->columns[key];
        dt_vector *kept = self->results->columns[key];
        uint32_t slot = self->results->row_count;
        if (!dt_vector_copy(kept, slot, keys, &row, 1)) return false;
        if (keys->type == DT_FLOAT64) kept->words[slot] = dt_float_key(keys->floats[row]);
        if (keys->heap) self->result_text_bytes += keys->texts[row].size;
    }
    dt_burn(fuel, 50 + 20 * self->key_count);
    self->value_count = 0;
    self->state = IN_GROUP;
    return true;
}

bool dt_aggregate_counts_row(const dt_aggregate_call *call, const dt_batch *rows, uint32_t row) {
    if (call->filter != DT_NO_COLUMN && !rows->columns[call->filter]->words[row]) return false;
    for (uint32_t i = 0; i < call->argument_count && !call->function->accumulator->counts_nulls; i++) {
        if (!dt_vector_has_value(rows->columns[call->arguments[i]], row)) return false;
    }
    return true;
}

/* Takes rows until the group, the batch or the fuel ends. */
static dt_poll take_rows(runs *self, dt_fuel *fuel) {
    if (self->state == BETWEEN_GROUPS && !open_group(self, self->rows_at, fuel)) {
        return dt_poll_no_memory(self->op.context);
    }
    for (; self->rows_at < self->rows->row_count && dt_fuel_remains(fuel); self->rows_at++) {
        uint32_t row = self->rows_at;
        dt_burn(fuel, 10 + 10 * self->key_count);
        if (dt_compare_rows(self->keys, self->key_count, self->rows, row, self->results, self->results->row_count)) {
            self->state = CLOSING_GROUP;
            return DT_POLL_READY;
        }
        if (!dt_aggregate_counts_row(self->call, self->rows, row)) continue;
        dt_poll poll = self->kind == DT_RUNS_QUANTILE ? add_value(self, row, fuel) : add_text(self, row, fuel);
        if (poll != DT_POLL_READY) return poll;
        self->value_count++;
    }
    if (self->rows_at == self->rows->row_count) {
        dt_batch_free(self->rows);
        self->rows = NULL;
        self->rows_at = 0;
    }
    return DT_POLL_READY;
}

/* Sets `out` if that fills the batch, or no rows are left. */
static dt_poll close_group(runs *self, dt_fuel *fuel, dt_batch **out) {
    if (self->value_count == 0) {
        dt_vector_set_null(result_column(self), self->results->row_count);
    } else {
        dt_poll poll = self->kind == DT_RUNS_QUANTILE ? close_quantile(self, fuel) : close_text(self, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    dt_spool_free(self->earlier);
    self->earlier = NULL;
    self->earlier_read = 0;
    self->state = BETWEEN_GROUPS;
    bool is_full = ++self->results->row_count == result_column(self)->capacity ||
                   self->result_text_bytes >= self->op.context->batch_bytes;
    if (is_full || !self->rows) {
        *out = self->results;
        self->results = NULL;
        self->result_text_bytes = 0;
    }
    return DT_POLL_READY;
}

static dt_poll pull_rows(runs *self, dt_fuel *fuel) {
    dt_poll poll = dt_pull(self->op.inputs[0], fuel, &self->rows);
    if (poll == DT_POLL_READY && !dt_batch_flatten(self->rows)) return dt_poll_no_memory(self->op.context);
    if (poll != DT_POLL_DONE || self->state != IN_GROUP) return poll;
    self->state = CLOSING_GROUP;
    return DT_POLL_READY;
}

static dt_poll runs_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    runs *self = (runs *)op;
    *out = NULL;
    while (dt_fuel_remains(fuel)) {
        dt_poll poll = self->state == CLOSING_GROUP ? close_group(self, fuel, out)
                       : self->rows                 ? take_rows(self, fuel)
                                                    : pull_rows(self, fuel);
        if (poll != DT_POLL_READY || *out) return poll;
    }
    return DT_POLL_YIELD;
}

static void runs_clear(dt_operator *op) {
    runs *self = (runs *)op;
    dt_batch_free(self->rows);
    dt_batch_free(self->results);
    dt_batch_free(self->latest_values);
    dt_spool_free(self->earlier);
    dt_string_clear(&self->latest_text);
    dt_arena_clear(&self->arena);
}

static const dt_operator_class runs_class = {.next = runs_next, .clear = runs_clear};

dt_operator *dt_aggregate_runs_new(dt_context *context, const dt_aggregate_spec *spec, dt_operator *input) {
    runs *self = dt_operator_new(context, &runs_class, sizeof *self, input, NULL);
    if (!self) return NULL;
    self->call = spec->calls;
    self->kind = spec->calls->function->accumulator->runs;
    self->arena.memory = self->latest_text.memory = context->memory;
    self->key_count = spec->key_count;
    self->keys = dt_arena_alloc(&self->arena, spec->key_count, sizeof *self->keys);
    bool is_built = self->keys != NULL;
    for (uint32_t key = 0; is_built && key < spec->key_count; key++) {
        self->keys[key].column = key;
        is_built = dt_schema_add(&self->schema, &self->arena, spec->input->fields[key]);
    }
    if (is_built && dt_aggregate_add_state_fields(self->call, 1, &self->arena, &self->schema)) return &self->op;
    dt_operator_free(&self->op);
    return NULL;
}
