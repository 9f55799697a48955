/* aggregate_runs.c: quantiles, string_agg and list, from rows that come one group after another.
 * It holds one group at a time: its text so far, or its values, which go to a spool when there are many. */
#include <math.h>

#include "base/string.h"
#include "ops/aggregate_function.h"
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

    uint64_t value_count; /* Of the open group. */
    dt_string text;
    double fraction;
    dt_spool *earlier_values;
    dt_batch *latest_values; /* Those that are not in the spool; never none, once there is one. */
    uint64_t values_read;
    uint64_t neighbours[2]; /* The values on both sides of the quantile. */
} runs;

static dt_vector *result_column(const runs *self) { return self->results->columns[self->key_count]; }
static const dt_vector *argument(const runs *self, uint32_t index) {
    return self->rows->columns[self->call->arguments[index]];
}

/* ---- Text and lists ---- */

static void append_json_value(dt_string *json, const dt_vector *values, uint32_t row) {
    char scratch[64];
    if (!dt_vector_has_value(values, row)) {
        dt_string_append_text(json, "null");
        return;
    }
    dt_type type = values->type;
    dt_slice spelling = dt_vector_spell(values, row, scratch);
    if (type == DT_BOOL || type == DT_INT64 || type == DT_JSON ||
        (type == DT_FLOAT64 && isfinite(values->floats[row]))) {
        dt_string_append(json, spelling);
    } else {
        dt_string_append_json(json, spelling);
    }
}

static dt_poll add_text(runs *self, uint32_t row, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    dt_string *text = &self->text;
    size_t size_before = text->size;
    dt_slice separator = dt_slice_of(",");
    if (self->call->argument_count > 1) separator = dt_text_slice(&argument(self, 1)->texts[row]);
    if (self->value_count > 0) dt_string_append(text, separator);
    if (self->kind == DT_RUNS_TEXT) {
        dt_string_append(text, dt_text_slice(&argument(self, 0)->texts[row]));
    } else {
        if (self->value_count == 0) dt_string_append_text(text, "[");
        append_json_value(text, argument(self, 0), row);
    }
    dt_burn(fuel, 50 + text->size - size_before);
    if (text->failed) return dt_poll_no_memory(context);
    if (text->size <= context->batch_bytes) return DT_POLL_READY;

    size_t most = DT_MIN(dt_memory_limit(context->memory) / 8, (size_t)INT32_MAX);
    if (text->size > most) {
        return dt_poll_fail(context, DT_NO_MEMORY,
                            "the result of %s for one group is larger than %s, the most that a row may take; "
                            "raise `memory`, or make the groups smaller",
                            dt_quote(self->call->label).text, dt_spell_size(most).text);
    }
    /* Ahead of need, so that holders have spilled by the time that the text doubles. */
    dt_expect_row(context, DT_MIN(2 * text->size, most));
    return DT_POLL_READY;
}

static dt_poll close_text(runs *self, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    dt_string *text = &self->text;
    if (self->kind == DT_RUNS_LIST) dt_string_append_text(text, "]");
    if (text->failed || !dt_vector_set_text(result_column(self), self->results->row_count, dt_string_slice(text))) {
        return dt_poll_no_memory(context);
    }
    dt_burn(fuel, text->size / 2);
    self->result_text_bytes += text->size;
    text->size = 0;
    if (text->capacity > context->batch_bytes) dt_string_clear(text);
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

static dt_poll add_value(runs *self, uint32_t row) {
    dt_context *context = self->op.context;
    if (self->latest_values && self->latest_values->row_count == HELD_VALUES) {
        if (!self->earlier_values) self->earlier_values = dt_spool_new(context);
        if (!self->earlier_values) return dt_poll_no_memory(context);
        dt_spool_push(self->earlier_values, self->latest_values);
        self->latest_values = NULL;
    }
    if (!self->latest_values) {
        dt_schema one_value = {.fields = &self->schema.fields[self->key_count], .count = 1};
        self->latest_values = dt_batch_new_flat(context->memory, &one_value, HELD_VALUES);
        if (!self->latest_values) return dt_poll_no_memory(context);
    }
    self->latest_values->columns[0]->words[self->latest_values->row_count++] = argument(self, 0)->words[row];
    if (self->value_count > 0) return DT_POLL_READY;
    return dt_quantile_read_fraction(context, self->call, self->rows, row, &self->fraction);
}

/* Picks the values at those two ranks, if they are among the next ones. */
static void pick_neighbours(runs *self, const dt_batch *values, const uint64_t ranks[2]) {
    for (int side = 0; side < 2; side++) {
        uint64_t row = ranks[side] - self->values_read;
        if (row < values->row_count) self->neighbours[side] = values->columns[0]->words[row];
    }
    self->values_read += values->row_count;
}

uint64_t dt_quantile_interpolate(dt_type type, uint64_t low, uint64_t high, double part) {
    if (low == high) return low;
    if (type != DT_FLOAT64) return low + (uint64_t)(part * (double)(high - low) + 0.5);
    return dt_float_bits(dt_float_from_bits(low) * (1 - part) + dt_float_from_bits(high) * part);
}

static dt_poll close_quantile(runs *self, dt_fuel *fuel) {
    double rank = self->fraction * (double)(self->value_count - 1);
    uint64_t ranks[2] = {(uint64_t)floor(rank), (uint64_t)ceil(rank)};
    while (self->earlier_values && dt_spool_rows(self->earlier_values) > 0 && self->values_read <= ranks[1]) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_batch *values;
        dt_poll poll = dt_spool_pop(self->earlier_values, fuel, &values);
        if (poll != DT_POLL_READY) return poll;
        bool is_flat = dt_batch_flatten(values);
        if (is_flat) pick_neighbours(self, values, ranks);
        dt_batch_free(values);
        if (!is_flat) return dt_poll_no_memory(self->op.context);
        dt_burn(fuel, 1000);
    }
    pick_neighbours(self, self->latest_values, ranks);
    result_column(self)->words[self->results->row_count] =
        dt_quantile_interpolate(self->call->type, self->neighbours[0], self->neighbours[1], rank - floor(rank));
    dt_spool_free(self->earlier_values);
    self->earlier_values = NULL;
    self->latest_values->row_count = 0;
    self->values_read = 0;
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
        dt_poll poll = self->kind == DT_RUNS_QUANTILE ? add_value(self, row) : add_text(self, row, fuel);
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
    dt_spool_free(self->earlier_values);
    dt_string_clear(&self->text);
    dt_arena_clear(&self->arena);
}

static const dt_operator_class runs_class = {.next = runs_next, .clear = runs_clear};

dt_operator *dt_aggregate_runs_new(dt_context *context, const dt_aggregate_spec *spec, dt_operator *input) {
    runs *self = dt_operator_new(context, &runs_class, sizeof *self, input, NULL);
    if (!self) return NULL;
    self->call = spec->calls;
    self->kind = spec->calls->function->accumulator->runs;
    self->arena.memory = self->text.memory = context->memory;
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
