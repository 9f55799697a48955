/* hash.c: hash aggregation, in one loop for every phase.
 *
 * States are merged into one table. When that is full it is drained: downstream by a combiner, and otherwise into a
 * splitter, whose parts are aggregated in turn once the input has ended, each in the same way with another seed. While
 * the table merges too little to pay, states go past it to the same place. They do so only while it is empty, so the
 * states of a key keep their order.
 *
 * Splitting ends because a table with one group is never full, and some seed separates any two keys. */
/* Optimise: rows */
#include "ops/aggregate/states.h"
#include "shuffle/splitter.h"

/* Past this size a table is in no cache, and splitting costs less than its misses. */
#define MAX_TABLE_BYTES (24 * DT_MIB)
/* A table this small is not worth taking back, and its parts would be no smaller. */
#define LEAST_HELD_BYTES (DT_LEAST_SHARE / 2)
#define MAX_SLICE_BYTES (128 * DT_KIB)
#define FIRST_TRIAL_GROUPS 32768
#define ROWS_PASSED_PER_ROW_TRIED 16
#define FIRST_PACED_ROWS 32U
#define PARTS_OF_UNKNOWN_INPUT 64

/* States that share some bits of their hashes, and wait for their turn. */
typedef struct part {
    struct part *next;
    dt_spool *states;
    uint32_t depth;
} part;

typedef struct aggregate {
    dt_operator op;
    dt_aggregate_phase phase;
    size_t share;
    dt_arena arena;
    dt_state_layout layout;
    uint32_t slice_rows; /* With `slice_bytes` of long text, the most that is taken at once. */
    size_t slice_bytes;
    uint32_t
        paced_rows; /* A row can cost a sketch its whole size, so slices of those follow what the last one burnt. */

    /* The source: the input, or else the first of `parts`. */
    part *parts;
    bool source_ended;
    dt_batch *batch;
    uint32_t batch_at;
    dt_batch *slice; /* The states of some rows of `batch`, kept while the table makes room for them. */
    size_t slice_text_bytes;

    dt_group_table table;
    dt_spillable spillable;
    bool draining;
    uint64_t merged_rows;  /* Since the table was empty. */
    uint64_t rows_to_pass; /* Before the table is tried again. */
    uint32_t trial_groups; /* How large it may grow while hardly merging. */

    dt_splitter *splitter;
    uint32_t part_count;
    dt_spool *made_early; /* Output that a tight budget drove out of the table. */
} aggregate;

static uint64_t seed_of(const aggregate *self) {
    return DT_FIRST_OPERATOR_SEED + (self->parts ? self->parts->depth : 0);
}

/* Whether states have somewhere to go besides the table. */
static bool has_outlet(const aggregate *self) { return self->phase == DT_AGGREGATE_COMBINE || self->splitter; }

/* The rest of the share is for the slice that overfills the table, and for the splitter if there is one. A splitter
 * starts small, and grows as the table that it relieves shrinks. */
static size_t table_bytes_within(size_t share, bool has_splitter) {
    return DT_MIN(share / 8 * (has_splitter ? 3 : 6), MAX_TABLE_BYTES);
}

static void report_held_bytes(aggregate *self) {
    size_t bytes = dt_group_table_bytes(&self->table);
    dt_spillable_set_bytes(&self->spillable, self->table.count > 1 && bytes > LEAST_HELD_BYTES ? bytes : 0);
}

/* ---- Splitting ---- */

static bool start_splitter(aggregate *self) {
    dt_context *context = self->op.context;
    uint64_t wanted = PARTS_OF_UNKNOWN_INPUT;
    /* Enough for each to fit with room to spare, should every row that is left be a group. */
    if (self->parts) wanted = 2 + dt_spool_rows(self->parts->states) * 3 / 2 / self->table.count;
    size_t share = self->share / 2;
    self->part_count = (uint32_t)DT_MIN(wanted, dt_splitter_max_parts(&self->layout.schema, share));
    self->splitter = dt_splitter_new(context, &self->layout.schema, self->part_count, share);
    self->table.max_bytes = table_bytes_within(self->share, true);
    return self->splitter != NULL;
}

static bool split(aggregate *self, dt_batch *states, dt_fuel *fuel) {
    uint64_t hashes[DT_GROUP_BATCH_ROWS];
    uint32_t parts[DT_GROUP_BATCH_ROWS];
    if (!dt_batch_flatten(states)) return false;
    dt_group_hash(states, self->layout.key_count, seed_of(self), hashes);
    for (uint32_t row = 0; row < states->row_count; row++) parts[row] = dt_hash_reduce(hashes[row], self->part_count);
    return dt_splitter_add(self->splitter, states, parts, fuel);
}

static void drop_first_part(aggregate *self) {
    part *first = self->parts;
    self->parts = first->next;
    dt_spool_free(first->states);
    dt_free(first);
}

static bool queue_parts(aggregate *self, uint32_t depth) {
    dt_splitter_flush(self->splitter);
    for (uint32_t i = 0; i < self->part_count; i++) {
        part *added = dt_alloc(self->op.context->memory, sizeof *added);
        if (!added) return false;
        *added = (part){.next = self->parts, .states = dt_splitter_take(self->splitter, i), .depth = depth};
        self->parts = added;
        if (!added->states) return false;
    }
    dt_splitter_free(self->splitter);
    self->splitter = NULL;
    self->table.max_bytes = table_bytes_within(self->share, false);
    return true;
}

/* Once a source has ended and the table is empty. DONE if that was the last. */
static dt_poll start_next_source(aggregate *self, dt_fuel *fuel) {
    uint32_t depth = self->parts ? self->parts->depth : 0;
    if (self->parts) drop_first_part(self);
    dt_burn(fuel, 1000 + (self->splitter ? 200 * self->part_count : 0));
    if (self->splitter && !queue_parts(self, depth + 1)) return dt_poll_no_memory(self->op.context);
    if (!self->parts) return DT_POLL_DONE;
    self->source_ended = false;
    self->rows_to_pass = 0;
    self->trial_groups = FIRST_TRIAL_GROUPS;
    self->table.expected_count = (uint32_t)DT_MIN(self->table.expected_count, dt_spool_rows(self->parts->states));
    return DT_POLL_READY;
}

/* ---- Emptying the table ---- */

/* Takes states that will be merged no further here. Sets `out` if they become output. */
static dt_poll let_out(aggregate *self, dt_batch *states, dt_fuel *fuel, dt_batch **out) {
    dt_poll poll = DT_POLL_READY;
    if (self->phase == DT_AGGREGATE_COMBINE) {
        *out = states;
        return poll;
    }
    if (!self->splitter) {
        poll = dt_states_finish(&self->layout, states, out);
    } else if (!split(self, states, fuel)) {
        poll = dt_poll_no_memory(self->op.context);
    }
    dt_batch_free(states);
    return poll;
}

static dt_poll drain_some(aggregate *self, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = self->op.context;
    uint32_t rows =
        self->splitter ? self->slice_rows : dt_batch_rows_for(context, dt_schema_row_width(&self->layout.schema));
    dt_batch *states = dt_group_table_drain(&self->table, rows, context->batch_bytes, fuel);
    if (!states) return dt_poll_no_memory(context);
    self->draining = self->table.count > 0;
    return let_out(self, states, fuel, out);
}

/* Starts to drain a table that more rows were meant for, and judges whether filling it was worth the work. */
static dt_poll start_early_drain(aggregate *self) {
    if (!has_outlet(self) && !start_splitter(self)) return dt_poll_no_memory(self->op.context);
    uint32_t groups = self->table.count;
    if (self->merged_rows < groups + groups / 2) self->rows_to_pass = ROWS_PASSED_PER_ROW_TRIED * self->merged_rows;
    self->table.expected_count = groups;
    self->merged_rows = 0;
    self->draining = true;
    return DT_POLL_READY;
}

/* Each failed trial makes the next one longer, since keys may repeat only after many others. */
static bool fails_trial(aggregate *self) {
    uint32_t groups = self->table.count;
    if (!has_outlet(self) || groups < self->trial_groups || self->merged_rows > groups + groups / 16) return false;
    self->trial_groups *= 2;
    return true;
}

static dt_poll spill(dt_spillable *spillable, dt_fuel *fuel) {
    aggregate *self = DT_CONTAINER_OF(spillable, aggregate, spillable);
    if (!self->made_early) self->made_early = dt_spool_new(self->op.context);
    if (!self->made_early) return dt_poll_no_memory(self->op.context);
    dt_poll poll = self->draining ? DT_POLL_READY : start_early_drain(self);
    while (poll == DT_POLL_READY && self->draining) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_batch *batch = NULL;
        poll = drain_some(self, fuel, &batch);
        if (batch) dt_spool_push(self->made_early, batch);
    }
    report_held_bytes(self);
    return poll;
}

/* ---- Filling the table ---- */

/* Cuts states short where their long text reaches `max_bytes`, and returns how much they keep. */
static size_t limit_long_text(dt_batch *states, size_t max_bytes) {
    size_t bytes = 0;
    for (uint32_t column = 0; column < states->column_count; column++) {
        const dt_vector *vector = states->columns[column];
        if (!vector->heap) continue;
        for (uint32_t row = 0; row < states->row_count; row++) bytes += vector->texts[row].size;
    }
    while (bytes > max_bytes && states->row_count > 1) {
        states->row_count--;
        for (uint32_t column = 0; column < states->column_count; column++) {
            if (states->columns[column]->heap) bytes -= states->columns[column]->texts[states->row_count].size;
        }
    }
    return bytes;
}

static bool cut_slice(aggregate *self) {
    uint32_t most = self->rows_to_pass > self->slice_rows ? self->slice_rows : self->paced_rows;
    uint32_t count = DT_MIN(self->batch->row_count - self->batch_at, most);
    dt_batch *rows = dt_batch_share(self->batch, NULL, self->batch->column_count);
    if (rows && (count == rows->row_count || dt_batch_slice(rows, self->batch_at, count))) {
        bool is_raw = self->phase != DT_AGGREGATE_FINISH && !self->parts;
        self->slice = is_raw ? dt_states_from_rows(&self->layout, rows) : dt_states_from_batch(&self->layout, rows);
    }
    dt_batch_free(rows);
    if (!self->slice) return false;
    self->slice_text_bytes = limit_long_text(self->slice, self->slice_bytes);
    self->batch_at += self->slice->row_count;
    if (self->batch_at == self->batch->row_count) {
        dt_batch_free(self->batch);
        self->batch = NULL;
        self->batch_at = 0;
    }
    return true;
}

static dt_poll end_source(aggregate *self) {
    if (self->layout.key_count == 0 && self->table.count == 0 && self->phase != DT_AGGREGATE_COMBINE) {
        dt_batch *empty = dt_states_empty(&self->layout, &(dt_batch){.row_count = 1});
        if (empty) self->slice = dt_states_from_batch(&self->layout, empty);
        dt_batch_free(empty);
        return self->slice ? DT_POLL_READY : dt_poll_no_memory(self->op.context);
    }
    self->source_ended = true;
    self->draining = self->table.count > 0;
    self->table.expected_count = self->table.count;
    self->merged_rows = 0;
    return DT_POLL_READY;
}

static dt_poll read_slice(aggregate *self, dt_fuel *fuel) {
    if (!self->batch) {
        dt_poll poll = self->parts ? dt_spool_pop(self->parts->states, fuel, &self->batch)
                                   : dt_pull(self->op.inputs[0], fuel, &self->batch);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? end_source(self) : poll;
    }
    return cut_slice(self) ? DT_POLL_READY : dt_poll_no_memory(self->op.context);
}

static dt_poll pass_slice(aggregate *self, dt_fuel *fuel, dt_batch **out) {
    dt_batch *states = self->slice;
    self->slice = NULL;
    self->rows_to_pass -= DT_MIN(self->rows_to_pass, states->row_count);
    dt_burn(fuel, 500 + states->row_count * self->table.row_words);
    return let_out(self, states, fuel, out);
}

static dt_poll merge_slice(aggregate *self, dt_fuel *fuel) {
    if (dt_group_table_is_full(&self->table) || fails_trial(self)) return start_early_drain(self);
    dt_poll poll = dt_group_table_prepare(&self->table, self->slice, fuel);
    if (poll != DT_POLL_READY) return poll;
    int64_t fuel_before = fuel->left;
    if (!dt_states_merge(&self->layout, self->slice, &self->table, seed_of(self), fuel)) {
        return dt_poll_no_memory(self->op.context);
    }
    uint32_t rows = self->slice->row_count;
    bool was_costly = fuel_before - fuel->left > DT_QUANTUM_FUEL / 2;
    self->paced_rows =
        was_costly ? (rows + 1) / 2 : DT_MIN(self->paced_rows + 1 + self->paced_rows / 4, self->slice_rows);
    dt_burn(fuel, 500 + rows * (10 + 3 * self->table.row_words) + self->slice_text_bytes / 2);
    self->merged_rows += rows;
    dt_batch_free(self->slice);
    self->slice = NULL;
    /* A full table usually waits to see whether more rows come, but an outsize one would have no room beside it. */
    bool is_outsize = self->slice_text_bytes > self->slice_bytes;
    return is_outsize && dt_group_table_is_full(&self->table) ? start_early_drain(self) : DT_POLL_READY;
}

/* ---- The operator ---- */

/* Does one bounded piece of work, which may set `out`. */
static dt_poll advance(aggregate *self, dt_fuel *fuel, dt_batch **out) {
    if (self->made_early && dt_spool_rows(self->made_early) > 0) return dt_spool_pop(self->made_early, fuel, out);
    if (self->draining) return drain_some(self, fuel, out);
    if (self->source_ended) return start_next_source(self, fuel);
    if (!self->slice) return read_slice(self, fuel);
    return self->rows_to_pass > 0 ? pass_slice(self, fuel, out) : merge_slice(self, fuel);
}

static dt_poll aggregate_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    aggregate *self = (aggregate *)op;
    dt_poll poll;
    *out = NULL;
    do {
        poll = advance(self, fuel, out);
    } while (poll == DT_POLL_READY && !*out && dt_fuel_remains(fuel));
    report_held_bytes(self);
    return poll == DT_POLL_READY && !*out ? DT_POLL_YIELD : poll;
}

static void aggregate_clear(dt_operator *op) {
    aggregate *self = (aggregate *)op;
    dt_spillable_leave(&self->spillable);
    while (self->parts) drop_first_part(self);
    dt_splitter_free(self->splitter);
    dt_spool_free(self->made_early);
    dt_batch_free(self->batch);
    dt_batch_free(self->slice);
    dt_group_table_clear(&self->table);
    dt_arena_clear(&self->arena);
}

static const dt_operator_class aggregate_class = {.next = aggregate_next, .clear = aggregate_clear};

dt_operator *dt_hash_aggregate_new(dt_context *context, const dt_aggregate_spec *spec, dt_operator *input) {
    aggregate *self = dt_operator_new(context, &aggregate_class, sizeof *self, input, NULL);
    if (!self) return NULL;
    self->phase = spec->phase;
    self->share = spec->share;
    self->arena.memory = context->memory;
    self->trial_groups = FIRST_TRIAL_GROUPS;
    dt_spillable_init(&self->spillable, context, DT_SPILLABLE_MOVES, spill);

    dt_state_layout *layout = &self->layout;
    if (!dt_state_layout_init(layout, context, &self->arena, spec) ||
        !dt_group_table_init(&self->table, context, &self->arena, &layout->schema, spec->key_count, layout->nullable,
                             table_bytes_within(spec->share, false))) {
        dt_operator_free(&self->op);
        return NULL;
    }
    self->slice_bytes = DT_MIN(spec->share / 8, MAX_SLICE_BYTES);
    size_t rows = self->slice_bytes / (self->table.row_words * sizeof(uint64_t));
    self->slice_rows = (uint32_t)dt_clamp(rows, 1, DT_GROUP_BATCH_ROWS);
    self->paced_rows = self->slice_rows;
    for (uint32_t i = 0; i < spec->call_count; i++) {
        if (spec->calls[i].function->accumulator->is_sketch)
            self->paced_rows = DT_MIN(self->slice_rows, FIRST_PACED_ROWS);
    }
    return &self->op;
}
