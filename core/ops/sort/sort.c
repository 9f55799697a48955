/* sort.c: fills a buffer, sorts it into a run whenever it is full or must spill, and merges the runs. An input that
 * fits in one buffer comes straight out of it.
 *
 * Without a limit, it drops the last keys for as long as the input is in their order. While that leaves no key, each
 * buffer goes on with the same run, so rows that come in order are neither moved nor merged.
 *
 * With a limit of k, a buffer that reaches twice k is sorted early, and its first k rows are read again before the rest
 * of the input. Any run of k rows sets a threshold for the rows to come. When twice k do not fit, this is the full
 * sort, with runs and merges cut short at k. */
#include "ops/sort/buffer.h"
#include "ops/sort/merge_runs.h"
#include "ops/sort/neighbours.h"
#include "ops/sort/top_threshold.h"

/* Less than this is not offered for spilling: it is within any share, and would make a run of next to nothing. */
#define LEAST_SPILL_BYTES (DT_LEAST_SHARE / 2)
enum { FEWEST_TRIMMED_ROWS = 1024 };

typedef struct sort {
    dt_operator op;
    dt_sort_spec asked, spec; /* The second has only the keys that are needed. */
    dt_input_order input_order;
    dt_spillable spillable;
    enum { SORT_READING, SORT_WRITING, SORT_TRIMMING, SORT_THINNING, SORT_GIVING, SORT_MERGING } state;
    dt_batch *batch; /* On its way into the buffer. */
    uint32_t rows_added;
    dt_sort_buffer buffer;
    dt_runs runs;
    uint64_t rows_written; /* From the buffer, since it was last filled. */
    dt_spool *best;        /* What a trim kept. */
    dt_batch *threshold;
} sort;

static void report_bytes(sort *s) {
    size_t bytes = dt_sort_buffer_bytes(&s->buffer);
    dt_spillable_set_bytes(&s->spillable, bytes < LEAST_SPILL_BYTES ? 0 : bytes);
}

static bool follow_input_order(sort *s, dt_fuel *fuel) {
    if (!dt_input_order_add(&s->input_order, &s->asked, s->batch, fuel)) return false;
    s->spec.key_count = s->input_order.needed_keys;
    return !s->spec.key_count || dt_runs_end_run(&s->runs);
}

static dt_poll fetch_batch(sort *s, dt_fuel *fuel) {
    dt_batch *batch;
    bool is_new = !s->best || !dt_spool_rows(s->best);
    dt_poll poll = is_new ? dt_pull(s->op.inputs[0], fuel, &batch) : dt_spool_pop(s->best, fuel, &batch);
    if (poll != DT_POLL_READY) return poll;
    s->batch = batch;
    s->rows_added = 0;
    bool ok = dt_batch_flatten(batch);
    if (ok && s->spec.limit == DT_NO_LIMIT) ok = follow_input_order(s, fuel);
    if (ok && is_new && s->threshold) ok = dt_threshold_filter(&s->spec, s->threshold, batch, fuel);
    return ok ? DT_POLL_READY : dt_poll_no_memory(s->op.context);
}

static dt_poll read_rows(sort *s, dt_fuel *fuel) {
    dt_poll poll = s->batch ? DT_POLL_READY : fetch_batch(s, fuel);
    if (poll == DT_POLL_DONE) {
        s->state = s->runs.count || s->runs.open.spool ? SORT_WRITING : SORT_GIVING;
        return DT_POLL_READY;
    }
    if (poll == DT_POLL_READY && s->batch->row_count) {
        poll = dt_sort_buffer_add(&s->buffer, s->batch, &s->rows_added, fuel);
    }
    if (poll != DT_POLL_READY) return poll;
    if (s->rows_added == s->batch->row_count) {
        dt_batch_free(s->batch);
        s->batch = NULL;
    }
    report_bytes(s);
    bool full = dt_sort_buffer_is_full(&s->buffer);
    if (!s->batch && s->buffer.row_count / 2 >= s->spec.limit && (full || s->buffer.row_count >= FEWEST_TRIMMED_ROWS)) {
        s->state = SORT_TRIMMING;
    } else if (full) {
        s->state = SORT_WRITING;
    }
    return DT_POLL_READY;
}

static bool write_batch(sort *s, dt_batch *batch) {
    s->rows_written += batch->row_count;
    /* An outsize row is not worth holding a copy of. */
    if (s->rows_written == s->spec.limit && dt_batch_bytes(batch) < s->spec.share / 2) {
        dt_batch_free(s->threshold);
        s->threshold = dt_copy_last_keys(s->spec.keys, s->spec.key_count, batch);
        if (!s->threshold) {
            dt_batch_free(batch);
            return false;
        }
    }
    if (s->state == SORT_WRITING) return dt_runs_write(&s->runs, batch);
    dt_spool_push(s->best, batch);
    return true;
}

/* Empties the buffer, in order, into a run or into `best`. */
static dt_poll write_buffer(sort *s, dt_fuel *fuel) {
    dt_batch *batch;
    dt_poll poll;
    while ((poll = dt_sort_buffer_next(&s->buffer, dt_runs_batch_bytes(&s->runs), fuel, &batch)) == DT_POLL_READY) {
        if (!write_batch(s, batch)) return dt_poll_no_memory(s->op.context);
    }
    if (poll != DT_POLL_DONE) return poll;
    bool run_goes_on = dt_sort_keeps_order(&s->spec) && !s->op.inputs[0]->ended;
    if (!run_goes_on && !dt_runs_end_run(&s->runs)) return dt_poll_no_memory(s->op.context);
    report_bytes(s);
    s->rows_written = 0;
    s->state = s->op.inputs[0]->ended ? SORT_MERGING : SORT_THINNING;
    return DT_POLL_READY;
}

static dt_poll sort_spill(dt_spillable *spillable, dt_fuel *fuel) {
    sort *s = DT_CONTAINER_OF(spillable, sort, spillable);
    if (s->state != SORT_TRIMMING) s->state = SORT_WRITING;
    dt_poll poll = write_buffer(s, fuel);
    if (poll == DT_POLL_READY) dt_sort_buffer_clear(&s->buffer);
    return poll;
}

static dt_poll sort_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    sort *s = (sort *)op;
    dt_poll poll = s->spec.limit ? DT_POLL_READY : DT_POLL_DONE;
    while (poll == DT_POLL_READY) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        switch (s->state) {
        case SORT_READING: poll = read_rows(s, fuel); break;
        case SORT_WRITING:
        case SORT_TRIMMING:
            poll = write_buffer(s, fuel);
            if (poll == DT_POLL_READY) return DT_POLL_YIELD; /* So that the old rows are freed before new ones come. */
            break;
        case SORT_THINNING:
            poll = dt_runs_thin_out(&s->runs, fuel);
            if (poll == DT_POLL_READY) s->state = SORT_READING;
            if (s->runs.pass) dt_sort_buffer_clear(&s->buffer);
            break;
        case SORT_GIVING:
            poll = dt_sort_buffer_next(&s->buffer, op->context->batch_bytes, fuel, out);
            report_bytes(s);
            return poll;
        case SORT_MERGING: dt_sort_buffer_clear(&s->buffer); return dt_runs_next(&s->runs, fuel, out);
        }
    }
    return poll;
}

static void sort_clear(dt_operator *op) {
    sort *s = (sort *)op;
    dt_spillable_leave(&s->spillable);
    dt_batch_free(s->batch);
    dt_batch_free(s->threshold);
    dt_batch_free(s->input_order.last_keys);
    dt_spool_free(s->best);
    dt_sort_buffer_clear(&s->buffer);
    dt_runs_clear(&s->runs);
}

dt_operator *dt_sort_new(dt_context *context, const dt_sort_spec *spec, dt_operator *input) {
    static const dt_operator_class methods = {.next = sort_next, .clear = sort_clear};
    sort *s = dt_operator_new(context, &methods, sizeof *s, input, NULL);
    if (!s) return NULL;
    s->asked = s->spec = *spec;
    s->runs = (dt_runs){.context = context, .spec = &s->spec};
    dt_spillable_init(&s->spillable, context, DT_SPILLABLE_MOVES, sort_spill);
    dt_sort_buffer_init(&s->buffer, context, &s->spec);
    if (spec->limit == DT_NO_LIMIT || (s->best = dt_spool_new(context))) return &s->op;
    dt_operator_free(&s->op);
    return NULL;
}
