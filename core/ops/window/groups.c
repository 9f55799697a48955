/* groups.c: each row is given once for every frame that it is in, with that frame's key. Frames never go back, so
 * those are a run of them. No row is held or read twice, and each group gets its rows in order.
 *
 * A whole partition is one frame. Other frames cost their length for each row. That is the size of the result for a
 * list or joined text; for any other call, the length is limited. */
/* Optimise: rows */
#include "ops/window/groups.h"

#include "ops/aggregate/function.h"
#include "ops/sort/sort.h"

enum { LONGEST_MOVING_FRAME = 5000, MEMBER_FUEL = 10 };

/* The frame of one row after another. */
typedef struct frame_cursor {
    dt_frames frames;
    uint64_t row;
} frame_cursor;

typedef struct members {
    dt_operator op;
    const dt_aggregate_call *call;
    dt_row_reader *values;
    uint64_t row;
    frame_cursor oldest, next; /* The first frame that ends after that row, and the first that begins after it. */
    uint64_t key, frames_left; /* For that row. */
} members;

static size_t long_text_bytes(const dt_batch *batch, uint32_t row) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (batch->columns[i]->heap && dt_type_is_view(batch->columns[i]->type))
            bytes += batch->columns[i]->texts[row].size;
    }
    return bytes;
}

/* Moves on until `edge`, which is the begin or the end of the cursor's frame, is past the row. */
static dt_poll pass_frames(frame_cursor *cursor, const uint64_t *edge, uint64_t row, dt_fuel *fuel) {
    for (; dt_fuel_remains(fuel); cursor->row++) {
        dt_poll poll = dt_frames_find(&cursor->frames, cursor->row, fuel);
        if (poll != DT_POLL_READY || *edge > row) return poll == DT_POLL_DONE ? DT_POLL_READY : poll;
        dt_burn(fuel, MEMBER_FUEL);
    }
    return DT_POLL_YIELD;
}

static dt_poll find_frames_of_row(members *m, dt_fuel *fuel) {
    dt_frames *oldest = &m->oldest.frames;
    if (dt_frame_is_whole(oldest->frame)) {
        dt_poll poll = dt_frames_find(oldest, m->row, fuel);
        m->key = oldest->begin;
        m->frames_left = poll == DT_POLL_READY;
        return poll;
    }
    dt_poll poll = pass_frames(&m->oldest, &oldest->end, m->row, fuel);
    if (poll == DT_POLL_READY) poll = pass_frames(&m->next, &m->next.frames.begin, m->row, fuel);
    if (poll != DT_POLL_READY) return poll;
    m->key = m->oldest.row;
    m->frames_left = m->next.row - m->oldest.row;
    dt_run_kind runs = m->call->function->accumulator->runs;
    bool gives_all = !m->call->distinct && (runs == DT_RUNS_TEXT || runs == DT_RUNS_LIST);
    if (gives_all || m->frames_left <= LONGEST_MOVING_FRAME) return poll;
    return dt_poll_fail(m->op.context, DT_BAD_EXPRESSION,
                        "%s takes a moving frame of at most %d rows; shorten the frame with `rows between`, or %s",
                        dt_quote(m->call->label).text, LONGEST_MOVING_FRAME,
                        m->call->distinct ? "start it at `unbounded preceding`" : "take the whole partition");
}

/* Lists members from the reader's batch, until there are `most` or it has to pause. */
static dt_poll list_members(members *m, uint32_t most, uint32_t *rows, uint64_t *keys, uint32_t *listed,
                            dt_fuel *fuel) {
    size_t text_bytes = 0;
    while (m->row < m->values->end && *listed < most && text_bytes < m->op.context->batch_bytes) {
        dt_poll poll = m->frames_left ? DT_POLL_READY : find_frames_of_row(m, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (m->frames_left) {
            uint32_t row = rows[*listed] = (uint32_t)(m->row - m->values->first);
            keys[(*listed)++] = m->key++;
            text_bytes += long_text_bytes(m->values->batch, row);
            m->frames_left--;
        }
        m->row += !m->frames_left;
        dt_burn(fuel, MEMBER_FUEL);
    }
    return DT_POLL_READY;
}

static dt_poll members_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    members *m = (members *)op;
    dt_context *context = op->context;
    dt_poll poll = dt_row_reader_seek(m->values, m->row, fuel);
    if (poll != DT_POLL_READY) return poll;
    const dt_batch *values = m->values->batch;
    uint32_t most = dt_batch_rows_for(context, (values->column_count + 1) * sizeof(dt_text));
    uint32_t rows[DT_MAX_BATCH_ROWS];
    dt_batch *batch = dt_batch_new(context->memory, values->column_count + 1, 0);
    bool ok = batch && (batch->columns[0] = dt_vector_new(context->memory, DT_INT64, most));
    if (ok) poll = list_members(m, most, rows, batch->columns[0]->words, &batch->row_count, fuel);
    for (uint32_t i = 0; ok && i < values->column_count; i++) {
        ok = (batch->columns[i + 1] = dt_vector_gather(values->columns[i], rows, batch->row_count)) != NULL;
    }
    if (ok && poll != DT_POLL_FAILED && batch->row_count) {
        *out = batch;
        return DT_POLL_READY;
    }
    dt_batch_free(batch);
    return !ok ? dt_poll_no_memory(context) : poll == DT_POLL_READY ? DT_POLL_YIELD : poll;
}

/* What the operators of one call refer to. */
typedef struct grouping {
    dt_aggregate_call call;
    dt_schema members, results;
} grouping;

static grouping *plan_grouping(const dt_aggregate_call *call, const dt_row_reader *values) {
    dt_arena *arena = &values->rows->arena;
    grouping *plan = dt_arena_alloc(arena, 1, sizeof *plan);
    dt_field key = {.name = dt_slice_of("frame"), .type = DT_INT64};
    bool ok = plan && dt_schema_add(&plan->members, arena, key) && dt_schema_add(&plan->results, arena, key) &&
              dt_schema_add(&plan->results, arena, (dt_field){.name = call->label, .type = call->type});
    for (uint32_t i = 0; ok && i < values->column_count; i++) {
        ok = dt_schema_add(&plan->members, arena, values->rows->spec->input->fields[values->columns[i]]);
    }
    if (!ok) return NULL;
    plan->call = *call;
    for (uint32_t i = 0; i < call->argument_count; i++) plan->call.arguments[i]++;
    dt_sort_key *order = dt_arena_alloc(arena, call->order_count, sizeof *order);
    if (!order) return NULL;
    for (uint32_t i = 0; i < call->order_count; i++) {
        order[i] = call->order[i];
        order[i].column++;
    }
    plan->call.order = order;
    plan->call.filter += call->filter != DT_NO_COLUMN;
    return plan;
}

dt_operator *dt_frame_groups_new(const dt_aggregate_call *call, dt_frame frame, dt_row_reader *values, size_t share) {
    static const dt_operator_class methods = {.next = members_next};
    static const dt_sort_key by_key = {0};
    dt_context *context = values->rows->input->context;
    const grouping *plan = plan_grouping(call, values);
    members *m = plan ? dt_operator_new(context, &methods, sizeof *m, NULL, NULL) : NULL;
    if (!m) return NULL;
    m->call = call;
    m->values = values;
    if (!dt_frames_init(&m->oldest.frames, values->rows, frame) ||
        (!dt_frame_is_whole(frame) && !dt_frames_init(&m->next.frames, values->rows, frame))) {
        dt_operator_free(&m->op);
        return NULL;
    }
    share = DT_MAX(share / 2, DT_LEAST_SHARE);
    dt_aggregate_spec groups = {DT_AGGREGATE_WHOLE, &plan->members, 1, &plan->call, 1, share};
    dt_operator *results = dt_aggregate_new(context, &groups, &m->op);
    return results ? dt_sort_new(context, &(dt_sort_spec){&plan->results, &by_key, 1, DT_NO_LIMIT, share}, results)
                   : NULL;
}
