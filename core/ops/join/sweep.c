/* sweep.c: telling which probe rows are still open after a chunk, and keeping them for the next. */
/* Optimise: rows */
#include "ops/join/sweep.h"

typedef struct dt_open_rows {
    struct dt_open_rows *below;
    dt_spool *spool;
} dt_open_rows;

bool dt_join_sweep_init(dt_join_sweep *sweep, const dt_join_table *table, const bool *matched, dt_operator *input,
                        dt_arena *arena) {
    const dt_join_spec *spec = table->spec;
    uint32_t count = spec->key_count;
    sweep->table = table;
    sweep->matched = matched;
    sweep->input = input;
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        if (!(sweep->compared[side] = dt_arena_alloc(arena, count + 1, sizeof(uint32_t)))) return false;
        for (uint32_t i = 0; i < count; i++) sweep->compared[side][i] = spec->keys[side][i];
        sweep->compared[side][count] = spec->inequalities[0].columns[side];
    }
    const dt_schema *probed = spec->inputs[!table->side];
    dt_field *fields = dt_arena_alloc(arena, probed->count + 1, sizeof *fields);
    sweep->order = dt_arena_alloc(arena, count + 1, sizeof *sweep->order);
    if (!fields || !sweep->order) return false;
    for (uint32_t i = 0; i <= count; i++) sweep->order[i].column = i;
    sweep->order[count].descending = dt_join_order_of(&spec->inequalities[0], table->side).descending;
    memcpy(fields, probed->fields, probed->count * sizeof *fields);
    fields[probed->count].type = DT_BOOL;
    sweep->kept_schema = (dt_schema){fields, probed->count + 1};
    dt_context *context = table->context;
    dt_appender_init(&sweep->appender, context->memory, &sweep->kept_schema, context->batch_rows, context->batch_bytes);
    return true;
}

static void drop_top_spool(dt_join_sweep *sweep) {
    dt_open_rows *top = sweep->open;
    sweep->open = top->below;
    dt_spool_free(top->spool);
    dt_free(top);
}

void dt_join_sweep_clear(dt_join_sweep *sweep) {
    while (sweep->open) drop_top_spool(sweep);
    dt_spool_free(sweep->kept);
    dt_appender_clear(&sweep->appender);
    dt_batch_free(sweep->boundary);
    dt_batch_free(sweep->batch);
}

bool dt_join_sweep_start_pass(dt_join_sweep *sweep, const dt_batch *next_chunk) {
    const dt_join_table *table = sweep->table;
    if (sweep->kept) {
        dt_open_rows *top = dt_alloc(table->context->memory, sizeof *top);
        if (!top) return false;
        *top = (dt_open_rows){sweep->open, sweep->kept};
        sweep->open = top;
        sweep->kept = NULL;
    }
    dt_batch_free(sweep->boundary);
    sweep->boundary =
        next_chunk ? dt_batch_share(next_chunk, sweep->compared[table->side], table->spec->key_count + 1) : NULL;
    sweep->is_beyond_chunk = false;
    return sweep->boundary || !next_chunk;
}

/* Takes the batch, which may be NULL, also when it fails. */
static bool keep_batch(dt_join_sweep *sweep, dt_batch *batch) {
    if (!batch) return true;
    if (!sweep->kept) sweep->kept = dt_spool_new(sweep->table->context);
    if (sweep->kept) {
        dt_spool_push(sweep->kept, batch);
    } else {
        dt_batch_free(batch);
    }
    return sweep->kept != NULL;
}

/* `compared` has the probe side's columns of that name. */
static bool reaches_boundary(const dt_join_sweep *sweep, const dt_batch *compared, uint32_t row) {
    int order = dt_compare_rows(sweep->order, compared->column_count, compared, row, sweep->boundary, 0);
    return order >= sweep->table->spec->inequalities[0].is_strict;
}

/* ---- As-of joins ---- */

/* The open rows are an end of the batch, which is cut off. It may be left with none. */
static bool put_off_open_rows(dt_join_sweep *sweep, dt_batch *batch, const dt_batch *compared) {
    uint32_t first_open = 0;
    for (uint32_t end = batch->row_count; first_open < end;) {
        uint32_t middle = first_open + (end - first_open) / 2;
        if (reaches_boundary(sweep, compared, middle)) {
            end = middle;
        } else {
            first_open = middle + 1;
        }
    }
    if (first_open == batch->row_count) return true;
    sweep->is_beyond_chunk = true;
    dt_batch *rest = dt_batch_share(batch, NULL, batch->column_count);
    bool is_cut = rest && dt_batch_slice(rest, first_open, batch->row_count - first_open);
    batch->row_count = first_open;
    return keep_batch(sweep, rest) && is_cut;
}

/* ---- Range joins ---- */

static bool has_matched_before(const dt_join_sweep *sweep, const dt_batch *batch, uint32_t row) {
    return batch->column_count == sweep->kept_schema.count && batch->columns[batch->column_count - 1]->words[row];
}

/* Whether neither that row nor any later one can match the chunk. */
static bool is_beyond_chunk(const dt_join_sweep *sweep, const dt_batch *batch, const dt_batch *compared, uint32_t row) {
    const dt_join_table *table = sweep->table;
    int order = dt_compare_rows(sweep->order, table->spec->key_count, compared, row, sweep->boundary, 0);
    if (order != 0) return order > 0;
    return table->spec->inequality_count == 1 ? !table->index.last_id : !dt_join_last_key_reaches(table, batch, row);
}

static void mark_open_rows(dt_join_sweep *sweep, const dt_batch *batch, const dt_batch *compared, dt_fuel *fuel) {
    const dt_vector *values = compared->columns[compared->column_count - 1];
    for (uint32_t row = 0; row < batch->row_count; row++) {
        sweep->is_open[row] = dt_vector_has_value(values, row) && reaches_boundary(sweep, compared, row);
        sweep->is_never_lone[row] |= sweep->is_open[row];
    }
    sweep->is_beyond_chunk = is_beyond_chunk(sweep, batch, compared, batch->row_count - 1);
    dt_burn(fuel, UINT64_C(10) * batch->row_count * compared->column_count);
}

/* Of the batch that has just met the table. One match settles a row of a semi or an anti join. */
static bool keep_open_rows(dt_join_sweep *sweep, dt_fuel *fuel) {
    const dt_batch *batch = sweep->batch;
    bool keeps_matched = dt_join_gives_pairs(sweep->table->spec->kind);
    uint32_t rows[DT_MAX_BATCH_ROWS];
    uint32_t count = 0, last = sweep->kept_schema.count - 1;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        rows[count] = row;
        count += sweep->is_open[row] && (keeps_matched || !sweep->matched[row]);
    }
    if (count == 0) return true;
    dt_batch *flagged = dt_batch_new(batch->memory, last + 1, batch->row_count);
    bool ok = flagged && (flagged->columns[last] = dt_vector_new(batch->memory, DT_BOOL, batch->row_count));
    for (uint32_t i = 0; ok && i < last; i++) flagged->columns[i] = dt_vector_retain(batch->columns[i]);
    for (uint32_t row = 0; ok && row < batch->row_count; row++) {
        flagged->columns[last]->words[row] = sweep->matched[row] || has_matched_before(sweep, batch, row);
    }
    for (uint32_t first = 0, taken = 0; ok && first < count; first += taken) {
        ok = dt_appender_add(&sweep->appender, flagged, rows + first, count - first, &taken) &&
             (!dt_appender_is_full(&sweep->appender) || keep_batch(sweep, dt_appender_take(&sweep->appender)));
    }
    dt_batch_free(flagged);
    dt_burn(fuel, 500 + UINT64_C(4) * batch->row_count + dt_batch_bytes(batch) / 4);
    return ok;
}

/* ---- A pass ---- */

static dt_poll read_batch(dt_join_sweep *sweep, dt_fuel *fuel, dt_batch **out) {
    for (; sweep->open; drop_top_spool(sweep)) {
        dt_poll poll = dt_spool_pop(sweep->open->spool, fuel, out);
        if (poll != DT_POLL_DONE) return poll;
    }
    return dt_pull(sweep->input, fuel, out);
}

static bool prepare_batch(dt_join_sweep *sweep, dt_batch *batch, dt_fuel *fuel) {
    const dt_join_spec *spec = sweep->table->spec;
    dt_burn(fuel, 1000 + (uint64_t)batch->row_count * batch->column_count);
    if (!dt_batch_flatten(batch)) return false;
    for (uint32_t row = 0; !spec->is_asof && row < batch->row_count; row++) {
        sweep->is_never_lone[row] = has_matched_before(sweep, batch, row);
    }
    if (!sweep->boundary) return true;
    dt_batch *compared = dt_batch_share(batch, sweep->compared[!sweep->table->side], spec->key_count + 1);
    bool ok = compared != NULL;
    if (ok && spec->is_asof) {
        ok = put_off_open_rows(sweep, batch, compared);
    } else if (ok) {
        mark_open_rows(sweep, batch, compared, fuel);
        ok = (sweep->batch = dt_batch_share(batch, NULL, batch->column_count)) != NULL;
    }
    dt_batch_free(compared);
    return ok;
}

dt_poll dt_join_sweep_next(dt_join_sweep *sweep, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = sweep->table->context;
    if (sweep->batch && !keep_open_rows(sweep, fuel)) return dt_poll_no_memory(context);
    dt_batch_free(sweep->batch);
    sweep->batch = NULL;
    dt_batch *batch;
    dt_poll poll = sweep->is_beyond_chunk ? DT_POLL_DONE : read_batch(sweep, fuel, &batch);
    if (poll == DT_POLL_DONE && !keep_batch(sweep, dt_appender_take(&sweep->appender)))
        return dt_poll_no_memory(context);
    if (poll != DT_POLL_READY) return poll;
    bool ok = prepare_batch(sweep, batch, fuel);
    if (ok && batch->row_count) {
        *out = batch;
        return DT_POLL_READY;
    }
    dt_batch_free(batch);
    return ok ? DT_POLL_DONE : dt_poll_no_memory(context);
}
