/* groups.c: bringing equal keys side by side for a function, and telling it where each group starts. */
/* Optimise: rows */
#include "column/sort_key.h"
#include "ops/function/call.h"

/* A longer chunk combines little more, and no longer sorts in cache. */
#define LARGEST_CHUNK_BYTES (8 * DT_MIB)

/* ---- Numbering ---- */

typedef struct numberer {
    dt_operator op;
    const dt_sort_key *keys;
    uint32_t key_count;
    dt_batch *last_keys; /* Of the row before. */
    int64_t group;
} numberer;

static bool number_rows(numberer *n, const dt_batch *batch, dt_vector **out) {
    dt_vector *numbers = *out = dt_vector_new(batch->memory, DT_INT64, batch->row_count);
    if (!numbers) return false;
    n->group += n->last_keys && dt_compare_rows(n->keys, n->key_count, n->last_keys, 0, batch, 0) != 0;
    numbers->ints[0] = n->group;
    for (uint32_t row = 1; row < batch->row_count; row++) {
        n->group += dt_compare_rows(n->keys, n->key_count, batch, row - 1, batch, row) != 0;
        numbers->ints[row] = n->group;
    }
    dt_batch_free(n->last_keys);
    n->last_keys = dt_copy_last_keys(n->keys, n->key_count, batch);
    return n->last_keys != NULL;
}

static dt_poll numberer_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    numberer *n = (numberer *)op;
    dt_batch *batch;
    dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
    if (poll != DT_POLL_READY) return poll;
    uint32_t last = batch->column_count;
    dt_batch *wider = dt_batch_flatten(batch) ? dt_batch_new(batch->memory, last + 1, batch->row_count) : NULL;
    if (wider && number_rows(n, batch, &wider->columns[last])) {
        for (uint32_t i = 0; i < last; i++) wider->columns[i] = dt_vector_retain(batch->columns[i]);
        dt_burn(fuel, batch->row_count * (UINT64_C(10) * n->key_count + last));
        *out = wider;
    } else {
        dt_batch_free(wider);
        poll = dt_poll_no_memory(op->context);
    }
    dt_batch_free(batch);
    return poll;
}

static void numberer_clear(dt_operator *op) { dt_batch_free(((numberer *)op)->last_keys); }

dt_operator *dt_number_groups_new(dt_context *context, const dt_sort_key *keys, uint32_t key_count,
                                  dt_operator *input) {
    static const dt_operator_class methods = {.next = numberer_next, .clear = numberer_clear};
    numberer *n = dt_operator_new(context, &methods, sizeof *n, input, NULL);
    if (n) *n = (numberer){n->op, keys, .key_count = key_count};
    return (dt_operator *)n;
}

/* ---- Sorting in chunks ---- */

/* The next part of an input that it does not own. */
typedef struct chunk {
    dt_operator op;
    dt_operator *rows;
    size_t room;
} chunk;

static dt_poll chunk_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    chunk *part = (chunk *)op;
    dt_poll poll = part->room ? dt_pull(part->rows, fuel, out) : DT_POLL_DONE;
    if (poll == DT_POLL_READY) part->room -= DT_MIN(part->room, dt_batch_bytes(*out));
    return poll;
}

/* Its second input is the sort of the present chunk of its first. */
typedef struct chunk_sorter {
    dt_operator op;
    dt_sort_spec spec;
} chunk_sorter;

static dt_poll chunk_sorter_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    static const dt_operator_class chunk_methods = {.next = chunk_next};
    const dt_sort_spec *spec = &((chunk_sorter *)op)->spec;
    for (;;) {
        dt_poll poll = op->inputs[1] ? dt_pull(op->inputs[1], fuel, out) : DT_POLL_DONE;
        if (poll != DT_POLL_DONE || op->inputs[0]->ended) return poll;
        dt_operator_free(op->inputs[1]);
        chunk *part = dt_operator_new(op->context, &chunk_methods, sizeof *part, NULL, NULL);
        if (part) *part = (chunk){part->op, op->inputs[0], DT_MIN(spec->share / 4, LARGEST_CHUNK_BYTES)};
        op->inputs[1] = part ? dt_sort_new(op->context, spec, &part->op) : NULL;
        if (!op->inputs[1]) return dt_poll_no_memory(op->context);
    }
}

dt_operator *dt_sort_in_chunks_new(dt_context *context, const dt_sort_spec *spec, dt_operator *input) {
    static const dt_operator_class methods = {.next = chunk_sorter_next};
    chunk_sorter *sorter = dt_operator_new(context, &methods, sizeof *sorter, input, NULL);
    if (sorter) sorter->spec = *spec;
    return (dt_operator *)sorter;
}
