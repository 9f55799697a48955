/* quantile.c: the values lie in sorted blocks, so one that enters or leaves moves part of one block. The place
 * of the quantile moves by one value at a time, and its block is remembered. Only a sole block is ever empty. */
/* Optimise: rows */
#include "ops/window/quantile.h"

#include "ops/aggregate/function.h"

#include <math.h>

enum { BLOCK_VALUES = 1024, MOST_BLOCKS = 8192, VALUE_FUEL = 200 };

typedef struct sorted_block {
    uint32_t count;
    uint64_t words[BLOCK_VALUES];
} sorted_block;

struct dt_moving_quantile {
    dt_context *context;
    const dt_aggregate_call *call;
    dt_row_reader *entering, *leaving;
    uint64_t begin, end;
    double fraction;
    sorted_block **blocks;
    uint32_t block_count, most_blocks;
    uint32_t value_count;
    uint32_t finger, before_finger; /* A block, and how many values come before it. */
};

static bool is_below(const dt_moving_quantile *q, uint64_t a, uint64_t b) {
    return dt_word_rank(q->call->type, a) < dt_word_rank(q->call->type, b);
}

/* The first block that has a value not below `word`, or else the last. */
static uint32_t find_block(const dt_moving_quantile *q, uint64_t word) {
    uint32_t first = 0;
    for (uint32_t count = q->block_count; count > 1; count -= count / 2) {
        const sorted_block *block = q->blocks[first + count / 2 - 1];
        first += is_below(q, block->words[block->count - 1], word) ? count / 2 : 0;
    }
    return first;
}

static uint32_t count_below(const dt_moving_quantile *q, const sorted_block *block, uint64_t word) {
    uint32_t first = 0;
    for (uint32_t count = block->count + 1; count > 1; count -= count / 2) {
        first += is_below(q, block->words[first + count / 2 - 1], word) ? count / 2 : 0;
    }
    return first;
}

static sorted_block *insert_block(dt_moving_quantile *q, uint32_t at) {
    if (!q->blocks || dt_block_size(q->blocks) < (q->block_count + 1) * sizeof(void *)) {
        sorted_block **blocks = dt_resize(q->context->memory, q->blocks, (q->block_count + 1) * sizeof(void *) * 2);
        if (!blocks) return NULL;
        q->blocks = blocks;
    }
    sorted_block *block = dt_alloc(q->context->memory, sizeof *block);
    if (!block) return NULL;
    block->count = 0;
    memmove(q->blocks + at + 1, q->blocks + at, (q->block_count++ - at) * sizeof(void *));
    return q->blocks[at] = block;
}

static dt_poll split_block(dt_moving_quantile *q, uint32_t at) {
    if (q->block_count == q->most_blocks) {
        return dt_poll_fail(q->context, DT_NO_MEMORY,
                            "%s: a frame that moves must fit in memory, and one of %u values does not; %sshorten it "
                            "with `rows between`, or leave out `order by` to take the whole partition",
                            dt_quote(q->call->label).text, (unsigned)q->value_count,
                            q->most_blocks < MOST_BLOCKS ? "raise `memory`, " : "");
    }
    sorted_block *upper = insert_block(q, at + 1);
    if (!upper) return dt_poll_no_memory(q->context);
    upper->count = q->blocks[at]->count = BLOCK_VALUES / 2;
    memcpy(upper->words, q->blocks[at]->words + BLOCK_VALUES / 2, sizeof upper->words / 2);
    q->finger += q->finger > at;
    return DT_POLL_READY;
}

/* Joins a block and the next, if one is empty or they have little between them. */
static void join_if_sparse(dt_moving_quantile *q, uint32_t at) {
    if (at + 1 >= q->block_count) return;
    sorted_block *lower = q->blocks[at];
    sorted_block *upper = q->blocks[at + 1];
    if (lower->count && upper->count && lower->count + upper->count > BLOCK_VALUES * 3 / 4) return;
    if (q->finger == at + 1) q->before_finger -= lower->count;
    q->finger -= q->finger > at;
    memcpy(lower->words + lower->count, upper->words, upper->count * sizeof *upper->words);
    lower->count += upper->count;
    dt_free(upper);
    memmove(q->blocks + at + 1, q->blocks + at + 2, (--q->block_count - at - 1) * sizeof(void *));
}

static dt_poll add_value(dt_moving_quantile *q, uint64_t word) {
    uint32_t at = find_block(q, word);
    sorted_block *block = q->blocks[at];
    uint32_t place = count_below(q, block, word);
    memmove(block->words + place + 1, block->words + place, (block->count++ - place) * sizeof word);
    block->words[place] = word;
    q->value_count++;
    q->before_finger += at < q->finger;
    return block->count == BLOCK_VALUES ? split_block(q, at) : DT_POLL_READY;
}

static void remove_value(dt_moving_quantile *q, uint64_t word) {
    uint32_t at = find_block(q, word);
    sorted_block *block = q->blocks[at];
    uint32_t place = count_below(q, block, word);
    memmove(block->words + place, block->words + place + 1, (--block->count - place) * sizeof word);
    q->value_count--;
    q->before_finger -= at < q->finger;
    join_if_sparse(q, at);
    if (at > 0) join_if_sparse(q, at - 1);
}

static uint64_t value_at(dt_moving_quantile *q, uint32_t rank) {
    while (rank < q->before_finger) q->before_finger -= q->blocks[--q->finger]->count;
    while (rank - q->before_finger >= q->blocks[q->finger]->count) q->before_finger += q->blocks[q->finger++]->count;
    return q->blocks[q->finger]->words[rank - q->before_finger];
}

/* Takes the frame's first row out, or the row after its last in. */
static dt_poll pass_row(dt_moving_quantile *q, bool leaves, dt_fuel *fuel) {
    dt_row_reader *reader = leaves ? q->leaving : q->entering;
    uint64_t *edge = leaves ? &q->begin : &q->end;
    dt_poll poll = dt_row_reader_seek(reader, *edge, fuel);
    if (poll != DT_POLL_READY) return poll;
    dt_burn(fuel, VALUE_FUEL);
    uint32_t row = (uint32_t)((*edge)++ - reader->first);
    if (!dt_aggregate_counts_row(q->call, reader->batch, row)) return DT_POLL_READY;
    uint64_t word = dt_quantile_word(reader->batch->columns[q->call->arguments[0]], row);
    if (leaves) {
        remove_value(q, word);
        return DT_POLL_READY;
    }
    poll = dt_quantile_read_fraction(q->context, q->call, reader->batch, row, &q->fraction);
    return poll == DT_POLL_READY ? add_value(q, word) : poll;
}

dt_poll dt_moving_quantile_find(dt_moving_quantile *q, uint64_t begin, uint64_t end, dt_vector *results, uint32_t slot,
                                dt_fuel *fuel) {
    while (q->begin < begin || q->end < end) {
        if (q->begin == q->end) q->begin = q->end = begin;
        if (q->begin == end) break;
        dt_poll poll = dt_fuel_remains(fuel) ? pass_row(q, q->begin < begin, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
    }
    if (q->value_count == 0) {
        dt_vector_set_null(results, slot);
        return DT_POLL_READY;
    }
    double rank = dt_quantile_rank(q->call, q->fraction, q->value_count);
    uint64_t low = value_at(q, (uint32_t)rank);
    dt_quantile_interpolate(results, slot, low, value_at(q, (uint32_t)ceil(rank)), rank - floor(rank));
    return DT_POLL_READY;
}

dt_moving_quantile *dt_moving_quantile_new(const dt_aggregate_call *call, dt_row_reader *values, size_t share) {
    dt_moving_quantile *q = dt_arena_alloc(&values->rows->arena, 1, sizeof *q);
    if (!q) return NULL;
    *q = (dt_moving_quantile){.context = values->rows->input->context,
                              .call = call,
                              .entering = values,
                              .leaving = dt_row_reader_new(values->rows, values->columns, values->column_count),
                              .most_blocks =
                                  (uint32_t)DT_MIN(DT_MAX(share, DT_LEAST_SHARE) / sizeof(sorted_block), MOST_BLOCKS)};
    if (q->leaving && insert_block(q, 0)) return q;
    dt_moving_quantile_clear(q);
    return NULL;
}

void dt_moving_quantile_clear(dt_moving_quantile *q) {
    if (!q) return;
    for (uint32_t i = 0; i < q->block_count; i++) dt_free(q->blocks[i]);
    dt_free(q->blocks);
}
