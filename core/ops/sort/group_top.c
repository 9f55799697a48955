/* group_top.c: a table of groups, each with its best rows so far, in order. A better row takes the room of the worst,
 * and most rows are turned away by their first digit.
 *
 * As a combiner does, it gives up all its rows when it is full, and lets rows go past for a while if it has dropped too
 * few to pay. They go past only while it is empty, so the rows of a group keep their order. */
/* Optimise: rows */
#include "ops/sort/group_top.h"

#include "column/sort_key.h"
#include "ops/aggregate/group_table.h"
#include "storage/spool.h"

enum { ROWS_PASSED_PER_ROW_TRIED = 16, FIRST_PLACES = 4 };
#define MOST_HELD_BYTES (48 * DT_MIB) /* It frees that much at once. */

typedef struct place {
    uint64_t digit; /* The first of the row's order. */
    uint64_t *row;  /* Laid out as a group of `rows`. */
} place;

/* The words of a group after its keys. */
typedef struct ranking {
    uint64_t cutoff; /* Once it is full, the complement of its worst row's digit. So zero turns no row away. */
    uint64_t count;
    union {
        place *places;
        uint64_t word;
    };
} ranking;

enum { RANKING_WORDS = sizeof(ranking) / sizeof(uint64_t) };

typedef struct group_top {
    dt_operator op;
    dt_sort_spec spec;
    const dt_sort_key *order;
    uint32_t order_count, slice_rows;
    dt_arena arena;
    uint32_t *key_columns;
    dt_schema group_schema;
    dt_group_table groups;
    dt_group_table rows; /* Lays out a row, and has the room for its text. */
    dt_arena held;       /* The rows and their places. */

    dt_batch *batch;
    uint32_t batch_at;
    uint64_t rows_seen, rows_held, rows_to_pass;
    bool is_draining, has_ended;
    uint32_t group_at, place_at; /* Of the draining. */
    dt_spillable spillable;
    dt_spool *made_early; /* What a tight budget drove out. */
} group_top;

static ranking *ranking_of(const group_top *self, uint64_t *group) {
    return (ranking *)(group + self->groups.cells[self->groups.key_count].word);
}

static size_t held_bytes(const group_top *self) {
    return dt_group_table_bytes(&self->groups) + self->held.bytes + self->rows.state_text_bytes;
}

static bool is_full(const group_top *self) {
    return self->rows_held && (held_bytes(self) >= self->groups.max_bytes || dt_group_table_is_full(&self->groups));
}

/* ---- Taking rows ---- */

static bool sorts_before(const group_top *self, uint32_t row, uint64_t digit, place other) {
    if (digit != other.digit) return digit < other.digit;
    for (const dt_sort_key *key = self->order; key < self->order + self->order_count; key++) {
        const dt_vector *values = self->batch->columns[key->column];
        const dt_cell *cell = &self->rows.cells[key->column];
        bool has_value = dt_vector_has_value(values, row);
        if (has_value == dt_cell_is_null(cell, other.row)) return has_value != key->nulls_first;
        int order = 0;
        switch (dt_type_layout(values->type)) {
        case DT_LAYOUT_WORD: {
            uint64_t own = dt_word_rank(values->type, values->words[row]);
            uint64_t held = dt_word_rank(values->type, other.row[cell->word]);
            order = (own > held) - (own < held);
            break;
        }
        case DT_LAYOUT_VIEW: {
            dt_text held = dt_text_from_words(other.row + cell->word);
            order = dt_text_compare(&values->texts[row], &held);
            break;
        }
        }
        if (order) return (order < 0) != key->descending;
    }
    return false;
}

static bool store_row(group_top *self, uint32_t row, uint64_t *to, dt_fuel *fuel) {
    for (uint32_t i = 0; i < self->batch->column_count; i++) {
        const dt_vector *values = self->batch->columns[i];
        const dt_cell *cell = &self->rows.cells[i];
        dt_cell_set_null(cell, to, !dt_vector_has_value(values, row));
        switch (dt_type_layout(values->type)) {
        case DT_LAYOUT_WORD: to[cell->word] = values->words[row]; break;
        case DT_LAYOUT_VIEW:
            if (!dt_group_set_text(&self->rows, to + cell->word, &values->texts[row])) return false;
            dt_burn(fuel, values->texts[row].size / 4);
            break;
        }
    }
    return true;
}

/* Adds a last place, with room for a row. */
static bool add_place(group_top *self, ranking *best) {
    size_t count = (size_t)best->count;
    if (count == 0 || (count >= FIRST_PLACES && (count & (count - 1)) == 0)) {
        size_t capacity = (size_t)DT_MIN(DT_MAX(2 * count, (size_t)FIRST_PLACES), self->spec.limit);
        place *places = dt_arena_alloc_raw(&self->held, capacity, sizeof *places);
        if (!places) return false;
        best->places = count ? memcpy(places, best->places, count * sizeof *places) : places;
    }
    best->places[count].row = dt_arena_alloc(&self->held, self->rows.row_words, sizeof(uint64_t));
    if (!best->places[count].row) return false;
    best->count++;
    self->rows_held++;
    return true;
}

static bool offer_row(group_top *self, ranking *best, uint32_t row, uint64_t digit, dt_fuel *fuel) {
    dt_burn(fuel, UINT64_C(10) * self->order_count);
    if (best->count < self->spec.limit) {
        if (!add_place(self, best)) return false;
    } else if (!sorts_before(self, row, digit, best->places[best->count - 1])) {
        return true;
    }
    place *places = best->places;
    uint32_t last = (uint32_t)best->count - 1, at = 0;
    for (uint32_t count = last + 1; count > 1; count -= count / 2)
        at += sorts_before(self, row, digit, places[at + count / 2 - 1]) ? 0 : count / 2;
    place taken = {digit, places[last].row};
    memmove(places + at + 1, places + at, (last - at) * sizeof *places);
    places[at] = taken;
    if (best->count == self->spec.limit) best->cutoff = ~places[last].digit;
    dt_burn(fuel, 40 + UINT64_C(5) * self->batch->column_count + (last - at) / 2);
    return store_row(self, row, taken.row, fuel);
}

/* Offers each row to its group, until the fuel or the room ends. False when there is no memory. */
static bool offer_rows(group_top *self, uint64_t *const *groups, uint32_t count, dt_fuel *fuel) {
    const dt_sort_key key = self->order_count ? *self->order : (dt_sort_key){0};
    const dt_vector *values = self->order_count ? self->batch->columns[key.column] : NULL;
    const uint32_t first = self->batch_at, word = self->groups.cells[self->groups.key_count].word;
    uint32_t taken = 0;
    while (taken < count) {
        uint32_t row = first + taken;
        ranking *best = (ranking *)(groups[taken++] + word);
        uint64_t digit = values ? dt_key_digit(key, values, row, 0) : 0;
        if (DT_LIKELY(~digit < best->cutoff)) continue;
        if (!offer_row(self, best, row, digit, fuel)) return false;
        if (!dt_fuel_remains(fuel) || self->held.bytes + self->rows.state_text_bytes >= self->groups.max_bytes) break;
    }
    self->batch_at += taken;
    self->rows_seen += taken;
    dt_burn(fuel, 500 + UINT64_C(15) * count);
    return true;
}

static dt_poll take_slice(group_top *self, dt_fuel *fuel) {
    uint64_t *groups[DT_GROUP_BATCH_ROWS];
    if (!dt_batch_flatten(self->batch)) return dt_poll_no_memory(self->op.context);
    uint32_t count = DT_MIN(self->batch->row_count - self->batch_at, self->slice_rows);
    dt_batch *keys = dt_batch_share(self->batch, self->key_columns, self->groups.key_count);
    bool ok = keys && dt_batch_slice(keys, self->batch_at, count) && dt_batch_flatten(keys);
    dt_poll poll = ok ? dt_group_table_prepare(&self->groups, keys, fuel) : DT_POLL_READY;
    if (ok && poll == DT_POLL_READY)
        ok = dt_group_table_find(&self->groups, keys, DT_FIRST_OPERATOR_SEED, groups) &&
             offer_rows(self, groups, count, fuel);
    dt_batch_free(keys);
    if (self->batch_at == self->batch->row_count) {
        dt_batch_free(self->batch);
        self->batch = NULL;
    }
    return ok ? poll : dt_poll_no_memory(self->op.context);
}

/* ---- Giving rows ---- */

static bool load_row(const group_top *self, const uint64_t *from, dt_batch *to, size_t *text_bytes) {
    uint32_t row = to->row_count++;
    for (uint32_t i = 0; i < to->column_count; i++) {
        const dt_cell *cell = &self->rows.cells[i];
        dt_vector *values = to->columns[i];
        if (dt_cell_is_null(cell, from)) {
            dt_vector_set_null(values, row);
            continue;
        }
        switch (dt_type_layout(values->type)) {
        case DT_LAYOUT_WORD: values->words[row] = from[cell->word]; continue;
        case DT_LAYOUT_VIEW: break;
        }
        dt_text text = dt_text_from_words(from + cell->word);
        *text_bytes += text.size;
        if (!dt_vector_set_text(values, row, dt_text_slice(&text))) return false;
    }
    return true;
}

static void drop_held_rows(group_top *self) {
    dt_group_table_clear(&self->groups);
    dt_group_table_clear(&self->rows);
    dt_arena_clear(&self->held);
    self->rows_seen = self->rows_held = 0;
    self->group_at = self->place_at = 0;
    self->is_draining = false;
}

static void start_draining(group_top *self) {
    if (self->rows_held > self->rows_seen / 2) self->rows_to_pass = ROWS_PASSED_PER_ROW_TRIED * self->rows_seen;
    self->is_draining = self->rows_held > 0;
}

static dt_poll drain_some(group_top *self, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = self->op.context;
    uint32_t capacity = dt_batch_rows_for(context, dt_schema_row_width(self->spec.schema));
    dt_batch *batch = dt_batch_new_flat(context->memory, self->spec.schema, capacity);
    size_t text_bytes = 0;
    bool ok = batch != NULL;
    while (ok && self->rows_held && batch->row_count < capacity && text_bytes < context->batch_bytes) {
        const ranking *best = ranking_of(self, dt_group_at(&self->groups, self->group_at));
        if (self->place_at == best->count) {
            self->group_at++;
            self->place_at = 0;
            continue;
        }
        ok = load_row(self, best->places[self->place_at++].row, batch, &text_bytes);
        self->rows_held--;
    }
    if (!ok) {
        dt_batch_free(batch);
        return dt_poll_no_memory(context);
    }
    dt_burn(fuel, batch->row_count * (20 + UINT64_C(5) * batch->column_count) + text_bytes / 2);
    if (!self->rows_held) drop_held_rows(self);
    *out = batch;
    return DT_POLL_READY;
}

static void report_held_bytes(group_top *self) {
    size_t bytes = held_bytes(self);
    dt_spillable_set_bytes(&self->spillable, self->rows_held && bytes > DT_LEAST_SHARE / 2 ? bytes : 0);
}

static dt_poll spill(dt_spillable *spillable, dt_fuel *fuel) {
    group_top *self = DT_CONTAINER_OF(spillable, group_top, spillable);
    if (!self->is_draining) start_draining(self);
    while (self->is_draining) {
        dt_batch *batch = NULL;
        dt_poll poll = dt_fuel_remains(fuel) ? drain_some(self, fuel, &batch) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
        dt_spool_push(self->made_early, batch);
    }
    report_held_bytes(self);
    return DT_POLL_READY;
}

/* ---- The operator ---- */

static dt_poll read_batch(group_top *self, dt_fuel *fuel) {
    dt_poll poll = dt_pull(self->op.inputs[0], fuel, &self->batch);
    self->batch_at = 0;
    self->has_ended = poll == DT_POLL_DONE;
    return self->has_ended ? DT_POLL_READY : poll;
}

static dt_poll pass_batch(group_top *self, dt_batch **out) {
    uint32_t count = self->batch->row_count - self->batch_at;
    if (self->batch_at && !dt_batch_slice(self->batch, self->batch_at, count))
        return dt_poll_no_memory(self->op.context);
    self->rows_to_pass -= DT_MIN(self->rows_to_pass, count);
    *out = self->batch;
    self->batch = NULL;
    return DT_POLL_READY;
}

/* Does one bounded piece of work, which may set `out`. */
static dt_poll advance(group_top *self, dt_fuel *fuel, dt_batch **out) {
    if (dt_spool_rows(self->made_early)) return dt_spool_pop(self->made_early, fuel, out);
    if (!self->is_draining && (self->has_ended || is_full(self))) start_draining(self);
    if (self->is_draining) return drain_some(self, fuel, out);
    if (self->has_ended) return DT_POLL_DONE;
    if (!self->batch) return read_batch(self, fuel);
    return self->rows_to_pass ? pass_batch(self, out) : take_slice(self, fuel);
}

static dt_poll group_top_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    group_top *self = (group_top *)op;
    for (*out = NULL; dt_fuel_remains(fuel);) {
        dt_poll poll = advance(self, fuel, out);
        report_held_bytes(self);
        if (poll != DT_POLL_READY || *out) return poll;
    }
    return DT_POLL_YIELD;
}

static void group_top_clear(dt_operator *op) {
    group_top *self = (group_top *)op;
    dt_spillable_leave(&self->spillable);
    dt_spool_free(self->made_early);
    dt_batch_free(self->batch);
    drop_held_rows(self);
    dt_arena_clear(&self->arena);
}

static bool lay_out_tables(group_top *self, uint32_t key_count) {
    static const bool never_null[RANKING_WORDS] = {0};
    dt_context *context = self->op.context;
    const dt_schema *schema = self->spec.schema;
    size_t max_bytes = DT_MIN(self->spec.share / 2, MOST_HELD_BYTES);
    bool *nullable = dt_arena_alloc(&self->arena, schema->count, sizeof *nullable);
    self->key_columns = dt_arena_alloc(&self->arena, key_count, sizeof *self->key_columns);
    if (!nullable || !self->key_columns) return false;
    for (uint32_t i = 0; i < schema->count; i++) nullable[i] = true;
    for (uint32_t i = 0; i < key_count + RANKING_WORDS; i++) {
        if (i < key_count) self->key_columns[i] = self->spec.keys[i].column;
        dt_field field = i < key_count ? schema->fields[self->key_columns[i]] : (dt_field){.type = DT_INT64};
        if (!dt_schema_add(&self->group_schema, &self->arena, field)) return false;
    }
    if (!dt_group_table_init(&self->groups, context, &self->arena, &self->group_schema, key_count, never_null,
                             max_bytes))
        return false;
    size_t rows = self->spec.share / 8 / (self->groups.row_words * sizeof(uint64_t));
    self->slice_rows = (uint32_t)dt_clamp(rows, 1, DT_GROUP_BATCH_ROWS);
    return dt_group_table_init(&self->rows, context, &self->arena, schema, 0, nullable, max_bytes);
}

dt_operator *dt_group_top_new(dt_context *context, const dt_sort_spec *spec, uint32_t group_key_count,
                              dt_operator *input) {
    static const dt_operator_class methods = {.next = group_top_next, .clear = group_top_clear};
    group_top *self = dt_operator_new(context, &methods, sizeof *self, input, NULL);
    if (!self) return NULL;
    self->spec = *spec;
    self->order = spec->keys + group_key_count;
    self->order_count = spec->key_count - group_key_count;
    self->arena.memory = self->held.memory = context->memory;
    dt_spillable_init(&self->spillable, context, DT_SPILLABLE_MOVES, spill);
    self->made_early = dt_spool_new(context);
    if (self->made_early && lay_out_tables(self, group_key_count)) return &self->op;
    dt_operator_free(&self->op);
    return NULL;
}
