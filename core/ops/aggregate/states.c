/* states.c: turns rows into states, and states into results, as each call's function describes. */
/* Optimise: rows */
#include "ops/aggregate/states.h"

#include "column/decimal.h"

#define SKETCH_SEED 0

static dt_type state_type(const dt_aggregate_call *call, dt_state_kind kind) {
    switch (kind) {
    case DT_STATE_ARGUMENT: return call->argument_types[0];
    case DT_STATE_SECOND_ARGUMENT: return call->argument_types[1];
    case DT_STATE_SKETCH:
    case DT_STATE_HISTOGRAM: return DT_BYTES;
    case DT_STATE_RESULT: return call->type;
    case DT_STATE_ZERO: return call->argument_types[0] == DT_FLOAT64 ? DT_FLOAT64 : DT_INT64;
    case DT_STATE_LOW_WORD:
    case DT_STATE_HIGH_WORD:
    case DT_STATE_ONE:
    case DT_STATE_END: break;
    }
    return DT_INT64;
}

bool dt_aggregate_add_state_fields(const dt_aggregate_call *calls, uint32_t call_count, dt_arena *arena,
                                   dt_schema *schema) {
    for (const dt_aggregate_call *call = calls; call_count > 0; call++, call_count--) {
        for (const dt_state_kind *kind = call->function->accumulator->columns; *kind != DT_STATE_END; kind++) {
            dt_field field = {.name = call->label, .type = state_type(call, *kind)};
            if (!dt_schema_add(schema, arena, field)) return false;
        }
    }
    return true;
}

bool dt_state_layout_init(dt_state_layout *layout, dt_context *context, dt_arena *arena,
                          const dt_aggregate_spec *spec) {
    *layout = (dt_state_layout){
        .context = context, .calls = spec->calls, .key_count = spec->key_count, .call_count = spec->call_count};
    for (uint32_t key = 0; key < spec->key_count; key++) {
        if (!dt_schema_add(&layout->schema, arena, spec->input->fields[key])) return false;
    }
    if (!dt_aggregate_add_state_fields(spec->calls, spec->call_count, arena, &layout->schema)) return false;
    bool *nullable = layout->nullable = dt_arena_alloc(arena, layout->schema.count - spec->key_count, sizeof(bool));
    for (uint32_t i = 0; nullable && i < spec->call_count; i++) {
        const dt_state_kind *kind = spec->calls[i].function->accumulator->columns;
        while (*kind != DT_STATE_END) *nullable++ = dt_state_is_nullable(*kind++);
    }
    return nullable != NULL;
}

/* Returns the batch if it got all of its columns. */
static dt_batch *complete_or_free(dt_batch *batch) {
    for (uint32_t column = 0; column < batch->column_count; column++) {
        if (batch->columns[column]) continue;
        dt_batch_free(batch);
        return NULL;
    }
    return batch;
}

/* A batch that has the keys of `from`, unless memory ran out, and lacks its other columns. */
static dt_batch *start_with_keys(const dt_state_layout *layout, const dt_batch *from, uint32_t column_count) {
    dt_batch *batch = dt_batch_new(layout->context->memory, column_count, from->row_count);
    for (uint32_t key = 0; batch && key < layout->key_count; key++) batch->columns[key] = dt_batch_column(from, key);
    return batch;
}

/* ---- From rows ---- */

/* What one call sees of a batch. */
typedef struct call_input {
    dt_memory *memory;
    uint32_t count;
    dt_vector *arguments[DT_MAX_AGGREGATE_ARGUMENTS];
    bool all_count;
    uint64_t counting[DT_MAX_BATCH_ROWS / 64]; /* The rows that pass its filter and have the values that it needs. */
} call_input;

static bool apply_filter(call_input *input, const dt_batch *rows, uint32_t column) {
    dt_vector *passes = dt_batch_column(rows, column);
    if (!passes) return false;
    for (uint32_t row = 0; row < input->count; row++) {
        input->counting[row / 64] &= ~((uint64_t)!passes->words[row] << (row % 64));
    }
    input->all_count = false;
    dt_vector_release(passes);
    return true;
}

static bool read_call_input(call_input *input, const dt_aggregate_call *call, const dt_batch *rows) {
    memset(input->counting, 0xff, sizeof input->counting);
    for (uint32_t i = 0; i < call->argument_count; i++) {
        dt_vector *values = input->arguments[i] = dt_batch_column(rows, call->arguments[i]);
        if (!values) return false;
        if (!values->validity || call->function->accumulator->counts_nulls) continue;
        for (size_t word = 0; word < dt_bitmap_words(input->count); word++) {
            input->counting[word] &= values->validity[word];
        }
        input->all_count = false;
    }
    return call->filter == DT_NO_COLUMN || apply_filter(input, rows, call->filter);
}

/* Sets NULL the rows of a new vector that do not count. */
static dt_vector *blank_others(const call_input *input, dt_vector *vector) {
    if (input->all_count) return vector;
    uint64_t *validity = dt_vector_own_validity(vector);
    for (size_t word = 0; word < dt_bitmap_words(input->count); word++) validity[word] &= input->counting[word];
    unsigned row_shift = dt_lowest_bit(dt_type_width(vector->type) / sizeof *vector->words);
    for (uint32_t word = 0; word < input->count << row_shift; word++) {
        vector->words[word] &= 0 - (uint64_t)dt_bit(input->counting, word >> row_shift);
    }
    return vector;
}

static dt_vector *counting_values(const call_input *input, dt_vector *values) {
    assert(values);
    size_t bitmap_bytes = dt_bitmap_words(input->count) * sizeof(uint64_t);
    if (input->all_count || (values->validity && memcmp(values->validity, input->counting, bitmap_bytes) == 0)) {
        return dt_vector_retain(values);
    }
    dt_vector *copy = dt_vector_new(input->memory, values->type, input->count);
    if (!copy) return NULL;
    memcpy(copy->values, values->values, input->count * dt_type_width(values->type));
    if (values->validity) memcpy(dt_vector_own_validity(copy), values->validity, bitmap_bytes);
    copy->heap = dt_heap_retain(values->heap);
    return blank_others(input, copy);
}

static dt_vector *counting_ones(const call_input *input) {
    if (input->all_count) {
        dt_vector *one = dt_vector_new_constant(input->memory, DT_INT64);
        if (one) one->ints[0] = 1;
        return one;
    }
    dt_vector *ones = dt_vector_new(input->memory, DT_INT64, input->count);
    for (uint32_t row = 0; ones && row < input->count; row++) ones->ints[row] = dt_bit(input->counting, row);
    return ones;
}

static dt_vector *counting_sketches(const call_input *input) {
    dt_batch *values = dt_batch_new(input->memory, 1, input->count);
    dt_vector *sketches = values ? dt_vector_new(input->memory, DT_BYTES, input->count) : NULL;
    if (sketches) {
        values->columns[0] = dt_vector_retain(input->arguments[0]);
        dt_hash_rows(values, NULL, 1, SKETCH_SEED, sketches->words);
        for (uint32_t row = input->count; row-- > 0;) { /* Backwards, as each hash widens in place. */
            uint64_t hash = sketches->words[row];
            sketches->texts[row] = dt_text_view((const char *)&hash, sizeof hash);
        }
        blank_others(input, sketches);
    }
    dt_batch_free(values);
    return sketches;
}

static dt_vector *counting_words(const call_input *input, bool is_high) {
    dt_vector *words = dt_vector_new(input->memory, DT_INT64, input->count);
    if (!words) return NULL;
    assert(input->arguments[0]);
    const dt_text *views = input->arguments[0]->texts;
    uint64_t *out = words->words;
    if (input->arguments[0]->type == DT_BOOL) {
        memcpy(out, input->arguments[0]->words, input->count * sizeof *out);
    } else if (input->arguments[0]->type == DT_INTERVAL) {
        for (uint32_t row = 0; row < input->count; row++) {
            dt_interval interval = dt_vector_interval(input->arguments[0], row);
            words->ints[row] = is_high ? interval.months : interval.micros;
        }
    } else {
        for (uint32_t row = 0, count = input->count; row < count; row++) {
            dt_int128 digits = dt_view_digits(&views[row]);
            out[row] = is_high ? (uint64_t)digits.high + (digits.low >> 63) : digits.low;
        }
    }
    blank_others(input, words);
    if (is_high) words->validity = NULL;
    return words;
}

static dt_vector *state_column(const call_input *input, const dt_aggregate_call *call, dt_state_kind kind) {
    switch (kind) {
    case DT_STATE_ARGUMENT: return counting_values(input, input->arguments[0]);
    case DT_STATE_SECOND_ARGUMENT: return counting_values(input, input->arguments[1]);
    case DT_STATE_LOW_WORD: return counting_words(input, false);
    case DT_STATE_HIGH_WORD: return counting_words(input, true);
    case DT_STATE_SKETCH: return counting_sketches(input);
    case DT_STATE_HISTOGRAM: return dt_vector_new_of_nulls(input->memory, DT_BYTES, input->count);
    case DT_STATE_ONE: return counting_ones(input);
    case DT_STATE_ZERO:
    case DT_STATE_RESULT:
    case DT_STATE_END: break;
    }
    return dt_vector_new_constant(input->memory, state_type(call, kind));
}

/* Leaves NULL the columns that it has no memory for. */
static void make_call_states(const dt_aggregate_call *call, const dt_batch *rows, dt_vector **columns) {
    call_input input = {.memory = rows->memory, .count = rows->row_count, .all_count = true};
    if (read_call_input(&input, call, rows)) {
        const dt_state_kind *kind = call->function->accumulator->columns;
        while (*kind != DT_STATE_END) *columns++ = state_column(&input, call, *kind++);
    }
    for (uint32_t i = 0; i < call->argument_count; i++) dt_vector_release(input.arguments[i]);
}

dt_batch *dt_states_from_rows(const dt_state_layout *layout, const dt_batch *rows) {
    dt_batch *states = start_with_keys(layout, rows, layout->schema.count);
    if (!states) return NULL;
    for (uint32_t i = 0, column = layout->key_count; i < layout->call_count; i++) {
        make_call_states(&layout->calls[i], rows, &states->columns[column]);
        column += dt_state_column_count(&layout->calls[i]);
    }
    return complete_or_free(states);
}

/* ---- From states ---- */

dt_batch *dt_states_from_batch(const dt_state_layout *layout, const dt_batch *batch) {
    dt_batch *states = start_with_keys(layout, batch, layout->schema.count);
    if (!states) return NULL;
    for (uint32_t column = layout->key_count; column < layout->schema.count; column++) {
        dt_vector *vector = batch->columns[column];
        bool stays = vector->form == DT_FORM_CONSTANT && !layout->nullable[column - layout->key_count];
        states->columns[column] = stays ? dt_vector_retain(vector) : dt_batch_column(batch, column);
    }
    return complete_or_free(states);
}

dt_batch *dt_states_empty(const dt_state_layout *layout, const dt_batch *keys) {
    dt_memory *memory = layout->context->memory;
    dt_batch *states = start_with_keys(layout, keys, layout->schema.count);
    if (!states) return NULL;
    for (uint32_t column = layout->key_count; column < layout->schema.count; column++) {
        dt_type type = layout->schema.fields[column].type;
        bool nullable = layout->nullable[column - layout->key_count];
        states->columns[column] = nullable ? dt_vector_new_null(memory, type) : dt_vector_new_constant(memory, type);
    }
    return complete_or_free(states);
}

bool dt_states_merge(const dt_state_layout *layout, const dt_batch *states, dt_group_table *table, uint64_t seed,
                     dt_fuel *fuel) {
    uint64_t *groups[DT_GROUP_BATCH_ROWS];
    if (!dt_group_table_find(table, states, seed, groups)) return false;
    dt_state_merge merge = {.table = table, .groups = groups, .count = states->row_count, .fuel = fuel};
    for (uint32_t i = 0, column = layout->key_count; i < layout->call_count; i++) {
        merge.call = &layout->calls[i];
        merge.states = &states->columns[column];
        merge.cells = &table->cells[column];
        if (!layout->calls[i].function->accumulator->merge(&merge)) return false;
        column += dt_state_column_count(&layout->calls[i]);
    }
    return true;
}

/* ---- To results ---- */

static dt_poll finish_call(dt_context *context, const dt_aggregate_call *call, dt_vector *const *states, uint32_t count,
                           dt_vector **out) {
    dt_state_finisher finish = call->function->finish;
    *out = finish ? dt_vector_new(context->memory, call->type, count) : dt_vector_retain(states[0]);
    if (!*out) return dt_poll_no_memory(context);
    for (uint32_t row = 0; finish && row < count; row++) {
        dt_status status = finish(states, row, *out);
        if (status == DT_OK) continue;
        if (status == DT_NO_MEMORY) return dt_poll_no_memory(context);
        return dt_poll_fail(context, DT_OVERFLOW, "%s overflows %s; %s for an approximate total",
                            dt_quote(call->label).text, dt_spell_type(call->type).text,
                            call->type == DT_INTERVAL ? "take epoch of its argument" : "cast its argument to float64");
    }
    return DT_POLL_READY;
}

dt_poll dt_states_finish(const dt_state_layout *layout, const dt_batch *states, dt_batch **out) {
    dt_batch *results = start_with_keys(layout, states, layout->key_count + layout->call_count);
    if (!results) return dt_poll_no_memory(layout->context);
    for (uint32_t i = 0, column = layout->key_count; i < layout->call_count; i++) {
        dt_poll poll = finish_call(layout->context, &layout->calls[i], &states->columns[column], states->row_count,
                                   &results->columns[layout->key_count + i]);
        if (poll != DT_POLL_READY) {
            dt_batch_free(results);
            return poll;
        }
        column += dt_state_column_count(&layout->calls[i]);
    }
    *out = results;
    return DT_POLL_READY;
}
