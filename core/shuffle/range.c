/* range.c: sampling keys, choosing bounds from them, and finding a row's place among the bounds.
 *
 * Each row draws a ticket, a hash of its producer and its number, and the sample is the rows with the lowest tickets.
 * How low is known only at the end, so a row whose ticket is low enough for the rows so far is kept as a candidate.
 * Candidates are a few times the sample and wait in a spool. So the sample is uniform over all producers, and the same
 * however their work is interleaved.
 *
 * A producer that has sampled its input waits for the others. They wait for nothing but their own input, and the last
 * of them chooses the bounds and wakes the rest. */
/* Optimise: rows */
#include "shuffle/range.h"

#include "column/appender.h"
#include "sched/scheduler.h"
#include "storage/spool.h"

enum {
    SAMPLES_PER_PARTITION = 60,
    FEWEST_SAMPLES = 2048,
    MOST_SAMPLES = 150000,
    /* Any key will do as a bound, so a sampled text is cut to this size. */
    LONGEST_SAMPLED_TEXT = 1024,
    KEY_BATCH_ROWS = 256,
    KEY_BATCH_BYTES = 16 * 1024
};

/* A row of a batch of keys. Keys with different ranks are ordered by them. */
typedef struct key {
    uint64_t rank;
    const dt_batch *batch;
    uint32_t row;
} key;

/* Keys with batches of their own. */
typedef struct key_set {
    dt_appender appender;
    dt_batch_list batches;
    key *keys;
    uint32_t count, capacity;
} key_set;

struct dt_range {
    dt_context *context;
    const dt_exchange_spec *spec;
    const uint32_t *key_columns;
    dt_schema key_schema, candidate_schema; /* A candidate has one more column, its ticket. */
    dt_sort_key *order;                     /* The spec's keys, as columns of those. */
    dt_task **waiting;                      /* For each producer. */
    uint32_t sampled_count;                 /* Of producers. */
    enum { RANGE_SAMPLING, RANGE_LOADING, RANGE_CHOOSING, RANGE_KNOWN } state;

    uint64_t rows, text_bytes; /* Seen so far. */
    dt_appender candidate_appender;
    dt_spool *candidates;
    uint64_t highest_ticket;
    key_set sample; /* A heap, with its least key first. */
    uint32_t sample_size;
    key_set bounds; /* Ascending. */
};

static void init_key_set(key_set *set, dt_range *range) {
    dt_appender_init(&set->appender, range->context->memory, &range->key_schema, KEY_BATCH_ROWS, KEY_BATCH_BYTES);
}

static void clear_key_set(key_set *set, dt_context *context) {
    dt_appender_clear(&set->appender);
    dt_discard(context, &set->batches);
    dt_free(set->keys);
    set->keys = NULL;
}

dt_range *dt_range_new(dt_context *context, const dt_exchange_spec *spec, const uint32_t *key_columns) {
    dt_range *range = dt_alloc_zeroed(context->memory, sizeof *range);
    if (!range) return NULL;
    uint32_t count = spec->key_count;
    assert(count > 0);
    dt_field *fields = dt_alloc(context->memory, (count + 1) * sizeof *fields);
    range->context = context;
    range->spec = spec;
    range->key_columns = key_columns;
    range->key_schema = (dt_schema){fields, count};
    range->candidate_schema = (dt_schema){fields, count + 1};
    range->order = dt_alloc(context->memory, count * sizeof(dt_sort_key));
    range->waiting = dt_alloc_zeroed(context->memory, spec->producer_count * sizeof(dt_task *));
    range->candidates = dt_spool_new(context);
    if (!fields || !range->order || !range->waiting || !range->candidates) {
        dt_range_free(range);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        fields[i] = spec->schema->fields[key_columns[i]];
        range->order[i] = spec->keys[i];
        range->order[i].column = i;
    }
    fields[count] = (dt_field){.type = DT_INT64};
    dt_appender_init(&range->candidate_appender, context->memory, &range->candidate_schema, KEY_BATCH_ROWS,
                     KEY_BATCH_BYTES);
    init_key_set(&range->sample, range);
    init_key_set(&range->bounds, range);
    return range;
}

void dt_range_free(dt_range *range) {
    if (!range) return;
    dt_appender_clear(&range->candidate_appender);
    dt_spool_free(range->candidates);
    clear_key_set(&range->sample, range->context);
    clear_key_set(&range->bounds, range->context);
    dt_free(range->key_schema.fields);
    dt_free(range->order);
    dt_free(range->waiting);
    dt_free(range);
}

/* ---- Keys ---- */

static uint64_t text_rank(const dt_text *text) {
    return __builtin_bswap64(dt_load64(dt_text_data(text))); /* A short text is padded with zeros. */
}

static inline uint64_t rank_of(const dt_sort_key *order, const dt_vector *vector, uint32_t row) {
    if (!dt_vector_has_value(vector, row)) return order->nulls_first ? 0 : UINT64_MAX;
    uint64_t rank = 0;
    switch (dt_type_layout(vector->type)) {
    case DT_LAYOUT_WORD: rank = dt_word_rank(vector->type, vector->words[row]); break;
    case DT_LAYOUT_VIEW: rank = text_rank(&vector->texts[row]); break;
    }
    return order->descending ? ~rank : rank;
}

static bool precedes(const dt_range *range, const key *a, const key *b, dt_fuel *fuel) {
    dt_burn(fuel, a->rank != b->rank ? 15 : 60);
    if (a->rank != b->rank) return a->rank < b->rank;
    return dt_compare_rows(range->order, range->key_schema.count, a->batch, a->row, b->batch, b->row) < 0;
}

/* Appends a copy of a key. */
static bool add_key(dt_range *range, key_set *set, const dt_batch *from, uint32_t row, dt_fuel *fuel) {
    if (dt_appender_is_full(&set->appender)) dt_batch_list_push(&set->batches, dt_appender_take(&set->appender));
    uint32_t taken;
    if (!dt_appender_add(&set->appender, from, &row, 1, &taken)) return false;
    const dt_batch *batch = set->appender.batch;
    set->keys[set->count++] = (key){rank_of(range->order, from->columns[0], row), batch, batch->row_count - 1};
    dt_burn(fuel, 100 * (uint64_t)range->key_schema.count);
    return true;
}

/* ---- Sampling ---- */

static uint32_t affordable_samples(const dt_range *range, size_t text_per_row) {
    size_t each = sizeof(key) + dt_schema_row_width(&range->key_schema) + text_per_row;
    uint64_t wanted = DT_MAX((uint64_t)range->spec->partition_count * SAMPLES_PER_PARTITION, (uint64_t)FEWEST_SAMPLES);
    return (uint32_t)dt_clamp(range->spec->share / 4 * 3 / each, 16, (size_t)DT_MIN(wanted, (uint64_t)MOST_SAMPLES));
}

/* The highest ticket that lets in about `samples` of the rows so far. */
static uint64_t ticket_for(const dt_range *range, uint32_t samples) {
    uint64_t rows = DT_MAX(range->rows, UINT64_C(1));
    return rows <= samples ? UINT64_MAX : UINT64_MAX / rows * samples;
}

static void count_key_text(dt_range *range, const dt_batch *batch) {
    for (uint32_t i = 0; i < range->key_schema.count; i++) {
        const dt_vector *vector = batch->columns[range->key_columns[i]];
        for (uint32_t row = 0; vector->heap && row < batch->row_count; row++) {
            const dt_text *text = &vector->texts[row];
            if (!dt_text_is_inline(text)) range->text_bytes += DT_MIN(text->size, (uint32_t)LONGEST_SAMPLED_TEXT);
        }
    }
}

/* Fills the key columns of `candidates` from the listed rows of `batch`, and keeps them. */
static bool keep_candidates(dt_range *range, dt_batch *candidates, const dt_batch *batch, uint32_t *rows) {
    uint32_t count = candidates->row_count;
    for (uint32_t i = 0; i < range->key_schema.count; i++) {
        dt_vector *keys = candidates->columns[i] = dt_vector_gather(batch->columns[range->key_columns[i]], rows, count);
        if (!keys) return false;
        for (uint32_t row = 0; keys->heap && row < count; row++) {
            keys->texts[row].size = DT_MIN(keys->texts[row].size, (uint32_t)LONGEST_SAMPLED_TEXT);
        }
    }
    for (uint32_t row = 0; row < count; row++) rows[row] = row;
    dt_appender *appender = &range->candidate_appender;
    for (uint32_t done = 0, taken; done < count; done += taken) {
        if (!dt_appender_add(appender, candidates, rows + done, count - done, &taken)) return false;
        if (dt_appender_is_full(appender)) dt_spool_push(range->candidates, dt_appender_take(appender));
    }
    return true;
}

/* The rows' tickets come from `first_ticket` on. */
static bool sample_batch(dt_range *range, const dt_batch *batch, uint64_t first_ticket, dt_fuel *fuel) {
    dt_memory *memory = range->context->memory;
    uint32_t key_count = range->key_schema.count;
    range->rows += batch->row_count;
    count_key_text(range, batch);
    dt_batch *candidates = dt_batch_new(memory, key_count + 1, 0);
    dt_vector *tickets = candidates ? dt_vector_new(memory, DT_INT64, batch->row_count) : NULL;
    if (tickets) {
        candidates->columns[key_count] = tickets;
        uint64_t highest = ticket_for(range, affordable_samples(range, 0));
        uint32_t rows[DT_MAX_BATCH_ROWS];
        for (uint32_t row = 0; row < batch->row_count; row++) {
            uint64_t ticket = dt_hash_finish(dt_hash_step(0, first_ticket + row));
            if (ticket > highest) continue;
            tickets->words[candidates->row_count] = ticket;
            rows[candidates->row_count++] = row;
        }
        dt_burn(fuel, 300 + (uint64_t)batch->row_count * 4 + (uint64_t)candidates->row_count * key_count * 20);
        if (candidates->row_count && !keep_candidates(range, candidates, batch, rows)) tickets = NULL;
    }
    dt_batch_free(candidates);
    return tickets != NULL;
}

/* ---- Choosing the bounds ---- */

static dt_poll start_loading(dt_range *range) {
    dt_context *context = range->context;
    uint32_t samples = affordable_samples(range, (size_t)(range->text_bytes / DT_MAX(range->rows, UINT64_C(1))));
    range->highest_ticket = ticket_for(range, samples);
    /* The number of lucky tickets is random, but six standard deviations below this. */
    range->sample.capacity = (uint32_t)DT_MIN(range->rows, (uint64_t)samples + samples / 8 + 80);
    range->bounds.capacity = DT_MIN(range->spec->partition_count - 1, range->sample.capacity);
    if (!dt_reserve(context, ((size_t)range->sample.capacity + range->bounds.capacity) * sizeof(key))) {
        return DT_POLL_WAIT_MEMORY;
    }
    range->sample.keys = dt_alloc(context->memory, range->sample.capacity * sizeof(key));
    range->bounds.keys = dt_alloc(context->memory, range->bounds.capacity * sizeof(key));
    if (!range->sample.keys || !range->bounds.keys) return dt_poll_no_memory(context);
    dt_batch *last = dt_appender_take(&range->candidate_appender);
    if (last) dt_spool_push(range->candidates, last);
    range->state = RANGE_LOADING;
    return DT_POLL_READY;
}

static void sift_up(dt_range *range, uint32_t at, dt_fuel *fuel) {
    key *heap = range->sample.keys;
    key rising = heap[at];
    for (; at && precedes(range, &rising, &heap[(at - 1) / 2], fuel); at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = rising;
}

/* Moves the hole down to a leaf and lets the last key rise from there, which takes half the usual comparisons. */
static key pop_least(dt_range *range, dt_fuel *fuel) {
    key *heap = range->sample.keys;
    key least = heap[0];
    uint32_t count = --range->sample.count;
    uint32_t hole = 0;
    for (uint32_t child = 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && precedes(range, &heap[child + 1], &heap[child], fuel);
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = heap[count];
    sift_up(range, hole, fuel);
    return least;
}

static dt_poll load_candidates(dt_range *range, dt_fuel *fuel) {
    dt_batch *batch;
    dt_poll poll = dt_spool_pop(range->candidates, fuel, &batch);
    if (poll == DT_POLL_DONE) {
        range->sample_size = range->sample.count;
        range->state = RANGE_CHOOSING;
        return DT_POLL_READY;
    }
    if (poll != DT_POLL_READY) return poll;
    key_set *sample = &range->sample;
    bool ok = dt_batch_flatten(batch);
    dt_burn(fuel, 300 + batch->row_count + dt_batch_bytes(batch) / 4);
    for (uint32_t row = 0; ok && row < batch->row_count && sample->count < sample->capacity; row++) {
        if (batch->columns[range->key_schema.count]->words[row] > range->highest_ticket) continue;
        ok = add_key(range, sample, batch, row, fuel);
        if (ok) sift_up(range, sample->count - 1, fuel);
    }
    dt_batch_free(batch);
    return ok ? DT_POLL_READY : dt_poll_no_memory(range->context);
}

/* The next key is a bound if it completes its partition's part of the sample, unless it repeats the last bound. */
static dt_poll consider_next_key(dt_range *range, dt_fuel *fuel) {
    key_set *bounds = &range->bounds;
    if (!range->sample.count || bounds->count == bounds->capacity) {
        clear_key_set(&range->sample, range->context);
        range->state = RANGE_KNOWN;
        for (uint32_t i = 0; i < range->spec->producer_count; i++) dt_task_wake(range->waiting[i]);
        return DT_POLL_READY;
    }
    key next = pop_least(range, fuel);
    uint64_t passed = range->sample_size - range->sample.count;
    if (passed * range->spec->partition_count < (bounds->count + UINT64_C(1)) * range->sample_size)
        return DT_POLL_READY;
    if (bounds->count && !precedes(range, &bounds->keys[bounds->count - 1], &next, fuel)) return DT_POLL_READY;
    return add_key(range, bounds, next.batch, next.row, fuel) ? DT_POLL_READY : dt_poll_no_memory(range->context);
}

static dt_poll choose_bounds(dt_range *range, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && dt_fuel_remains(fuel)) {
        switch (range->state) {
        case RANGE_SAMPLING: poll = start_loading(range); break;
        case RANGE_LOADING: poll = load_candidates(range, fuel); break;
        case RANGE_CHOOSING: poll = consider_next_key(range, fuel); break;
        case RANGE_KNOWN: return DT_POLL_READY;
        }
        if (range->state == RANGE_LOADING && dt_spillables_can_help(range->context->spillables, 0)) break;
    }
    return poll == DT_POLL_READY ? DT_POLL_YIELD : poll;
}

/* ---- Holding a producer's input ---- */

typedef struct hold {
    dt_operator op;
    dt_range *range;
    uint32_t producer;
    uint64_t next_ticket;
    dt_spool *held;
    enum { HOLD_SAMPLING, HOLD_WAITING, HOLD_CHOOSING } state;
} hold;

static dt_poll hold_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    hold *self = (hold *)op;
    dt_range *range = self->range;
    while (self->state == HOLD_SAMPLING) {
        dt_batch *batch;
        dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
        if (poll == DT_POLL_DONE) {
            self->state = ++range->sampled_count == range->spec->producer_count ? HOLD_CHOOSING : HOLD_WAITING;
            break;
        }
        if (poll != DT_POLL_READY) return poll;
        if (!dt_batch_flatten(batch) || !sample_batch(range, batch, self->next_ticket, fuel)) {
            dt_batch_free(batch);
            return dt_poll_no_memory(op->context);
        }
        self->next_ticket += batch->row_count;
        dt_spool_push(self->held, batch);
    }
    if (range->state != RANGE_KNOWN) {
        range->waiting[self->producer] = op->context->task;
        dt_poll poll = self->state == HOLD_CHOOSING ? choose_bounds(range, fuel) : DT_POLL_WAIT_INPUT;
        if (poll != DT_POLL_READY) return poll;
    }
    return dt_spool_pop(self->held, fuel, out);
}

static void hold_clear(dt_operator *op) {
    hold *self = (hold *)op;
    self->range->waiting[self->producer] = NULL;
    dt_spool_free(self->held);
}

dt_operator *dt_range_hold_new(dt_range *range, uint32_t producer, dt_operator *input) {
    static const dt_operator_class methods = {.next = hold_next, .clear = hold_clear};
    hold *self = dt_operator_new(range->context, &methods, sizeof *self, input, NULL);
    if (!self) return NULL;
    self->range = range;
    self->producer = producer;
    self->next_ticket = dt_hash_start(producer);
    self->held = dt_spool_new(range->context);
    if (self->held) return &self->op;
    dt_operator_free(&self->op);
    return NULL;
}

/* ---- Placing ---- */

/* How many bounds from `low` on precede a key, plus `low`. */
static uint32_t search_bounds(const dt_range *range, const key *sought, uint32_t low, dt_fuel *fuel) {
    for (uint32_t high = range->bounds.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (precedes(range, &range->bounds.keys[middle], sought, fuel)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool dt_range_place(const dt_range *range, const dt_batch *batch, uint32_t *parts, dt_fuel *fuel) {
    const key *bounds = range->bounds.keys;
    uint32_t rows = batch->row_count;
    memset(parts, 0, rows * sizeof *parts);
    if (!range->bounds.count) return true;
    dt_batch *keys = dt_batch_share(batch, range->key_columns, range->key_schema.count);
    if (!keys) return false;
    uint64_t ranks[DT_MAX_BATCH_ROWS];
    for (uint32_t row = 0; row < rows; row++) ranks[row] = rank_of(range->order, keys->columns[0], row);

    /* A binary search with no branch, one level at a time for all rows, so that their loads overlap. */
    for (uint32_t span = range->bounds.count; span > 1; span -= span / 2) {
        uint32_t half = span / 2;
        for (uint32_t row = 0; row < rows; row++)
            parts[row] += half & -(uint32_t)(bounds[parts[row] + half].rank < ranks[row]);
        dt_burn(fuel, (uint64_t)rows * 2);
    }
    /* One word is its rank, except that NULL shares the first or the last. */
    bool is_one_word = range->key_schema.count == 1 && dt_type_layout(keys->columns[0]->type) == DT_LAYOUT_WORD;
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t rank = ranks[row];
        uint32_t at = parts[row] + (bounds[parts[row]].rank < rank);
        bool is_settled = at == range->bounds.count || bounds[at].rank != rank || (is_one_word && rank + 1 > 1);
        parts[row] = is_settled ? at : search_bounds(range, &(key){rank, keys, row}, at, fuel);
    }
    dt_batch_free(keys);
    return true;
}
