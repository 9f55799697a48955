/* session.c: a row leaves as soon as its session has ended. So only the rows of the newest session are held, in a
 * spool. The rows of a key that have no time count as one session. */
/* Optimise: rows */
#include "ops/window/session.h"

#include "storage/spool.h"

typedef struct session {
    dt_operator op;
    const dt_session_spec *spec;
    dt_batch *previous; /* The newest batch of the input, flat. */
    dt_value start;     /* Of the session that is open. */
    dt_spool *held;
    /* Once the held rows' session has ended, they leave with these bounds. `ended` follows, and `open` is held. */
    bool is_releasing;
    dt_value held_bounds[2];
    dt_batch *ended, *open;
} session;

static const dt_vector *times_of(const session *s, const dt_batch *batch) {
    return batch->columns[s->spec->keys[s->spec->key_count - 1].column];
}

static bool starts_session(const session *s, const dt_batch *batch, uint32_t row) {
    const dt_batch *before = row ? batch : s->previous;
    if (!before) return true;
    uint32_t last = (row ? row : before->row_count) - 1;
    const dt_vector *now = times_of(s, batch), *then = times_of(s, before);
    return now->words[row] - then->words[last] > s->spec->gap ||
           dt_vector_has_value(now, row) != dt_vector_has_value(then, last) ||
           dt_compare_rows(s->spec->keys, s->spec->key_count - 1, before, last, batch, row) != 0;
}

/* The first rows of a flat batch, with two more columns for the caller to fill. */
static dt_batch *widen(const session *s, const dt_batch *batch, uint32_t row_count) {
    dt_batch *wider = dt_batch_new(batch->memory, batch->column_count + 2, row_count);
    for (uint32_t i = 0; wider && i < wider->column_count; i++) {
        wider->columns[i] = i < batch->column_count ? dt_vector_retain(batch->columns[i])
                                                    : dt_vector_new(batch->memory, times_of(s, batch)->type, row_count);
        if (wider->columns[i]) continue;
        dt_batch_free(wider);
        return NULL;
    }
    return wider;
}

static void set_bounds(dt_batch *wider, uint32_t first, uint32_t end, const dt_value bounds[2]) {
    for (uint32_t side = 0; side < 2; side++) {
        dt_vector *column = wider->columns[wider->column_count - 2 + side];
        for (uint32_t row = first; row < end; row++) {
            column->words[row] = bounds[side].word;
            if (bounds[side].is_null) dt_vector_set_null(column, row);
        }
    }
}

static dt_value last_time_before(const session *s, const dt_batch *batch, uint32_t row) {
    if (row) return dt_vector_value(times_of(s, batch), row - 1);
    return s->previous ? dt_vector_value(times_of(s, s->previous), s->previous->row_count - 1) : s->start;
}

/* Cuts a batch into `ended` and `open`. */
static bool find_sessions(session *s, dt_batch *batch) {
    if (!dt_batch_flatten(batch) || !(s->ended = widen(s, batch, batch->row_count))) return false;
    uint32_t first = 0;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        if (!starts_session(s, batch, row)) continue;
        dt_value bounds[2] = {s->start, last_time_before(s, batch, row)};
        set_bounds(s->ended, first, row, bounds);
        if (!s->is_releasing) memcpy(s->held_bounds, bounds, sizeof bounds);
        s->is_releasing = true;
        s->start = dt_vector_value(times_of(s, batch), first = row);
    }
    s->ended->row_count = first;
    s->open = dt_batch_share(batch, NULL, batch->column_count);
    return s->open && (!first || dt_batch_slice(s->open, first, batch->row_count - first));
}

static dt_poll read_batch(session *s, dt_fuel *fuel) {
    dt_batch *batch = NULL;
    dt_poll poll = dt_pull(s->op.inputs[0], fuel, &batch);
    if (poll == DT_POLL_DONE && dt_spool_rows(s->held)) {
        s->held_bounds[0] = s->start;
        s->held_bounds[1] = last_time_before(s, NULL, 0);
        s->is_releasing = true;
        return DT_POLL_READY;
    }
    if (poll != DT_POLL_READY) return poll;
    dt_burn(fuel, batch->row_count * (UINT64_C(10) * s->spec->key_count + batch->column_count));
    bool has_memory = find_sessions(s, batch);
    dt_batch_free(s->previous);
    s->previous = batch;
    return has_memory ? DT_POLL_READY : dt_poll_no_memory(s->op.context);
}

static dt_poll release_held(session *s, dt_fuel *fuel, dt_batch **out) {
    dt_batch *batch;
    dt_poll poll = dt_spool_pop(s->held, fuel, &batch);
    if (poll != DT_POLL_READY) return poll;
    *out = dt_batch_flatten(batch) ? widen(s, batch, batch->row_count) : NULL;
    if (*out) set_bounds(*out, 0, batch->row_count, s->held_bounds);
    dt_burn(fuel, batch->row_count * (UINT64_C(4) + batch->column_count));
    dt_batch_free(batch);
    return *out ? DT_POLL_READY : dt_poll_no_memory(s->op.context);
}

static dt_poll session_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    session *s = (session *)op;
    for (;;) {
        dt_poll poll = s->is_releasing ? release_held(s, fuel, out) : DT_POLL_DONE;
        if (poll != DT_POLL_DONE) return poll;
        dt_batch *ended = s->ended;
        if (s->open) dt_spool_push(s->held, s->open);
        s->open = s->ended = NULL;
        s->is_releasing = false;
        if (ended && ended->row_count) {
            *out = ended;
            return DT_POLL_READY;
        }
        dt_batch_free(ended);
        if ((poll = read_batch(s, fuel)) != DT_POLL_READY) return poll;
    }
}

static void session_clear(dt_operator *op) {
    session *s = (session *)op;
    dt_batch_free(s->previous);
    dt_batch_free(s->ended);
    dt_batch_free(s->open);
    dt_spool_free(s->held);
}

dt_operator *dt_session_new(dt_context *context, const dt_session_spec *spec, dt_operator *input) {
    static const dt_operator_class methods = {.next = session_next, .clear = session_clear};
    session *s = dt_operator_new(context, &methods, sizeof *s, input, NULL);
    if (!s) return NULL;
    s->spec = spec;
    if ((s->held = dt_spool_new(context))) return &s->op;
    dt_operator_free(&s->op);
    return NULL;
}
