/* aggregate.c: builds an aggregation from other operators, when some of its calls cannot combine.
 *
 * The input is spooled and read in passes: one for all the calls that combine, and one for each other call, which
 * drops or counts repeats with a hash aggregate, sorts, or both. Each pass gives states that are empty but for its own
 * calls', and a last hash aggregate merges those by key. So whatever spills here is a spool, a sort or a table. */
#include "ops/aggregate/states.h"
#include "ops/sort/sort.h"
#include "storage/spool.h"

#define LONG_RESULT_BYTES (8 * DT_MIB) /* The budget takes this as an eighth of itself at most. */

/* ---- Replaying the input ---- */

/* Gives some columns of its input or else of a spool, and after them, if asked, the number of each row. */
typedef struct replay {
    dt_operator op;
    dt_spool_cursor *cursor;
    const uint32_t *columns;
    uint32_t column_count;
    bool numbers_rows;
    int64_t next_number;
} replay;

static dt_batch *pick_columns(replay *self, const dt_batch *rows) {
    dt_batch *picked = dt_batch_new(rows->memory, self->column_count + self->numbers_rows, rows->row_count);
    bool complete = picked != NULL;
    for (uint32_t i = 0; complete && i < self->column_count; i++) {
        picked->columns[i] = dt_batch_column(rows, self->columns[i]);
        complete = picked->columns[i] != NULL;
    }
    if (complete && self->numbers_rows) {
        dt_vector *numbers = picked->columns[self->column_count] =
            dt_vector_new(rows->memory, DT_INT64, rows->row_count);
        complete = numbers != NULL;
        for (uint32_t row = 0; complete && row < rows->row_count; row++) numbers->ints[row] = self->next_number++;
    }
    if (complete) return picked;
    dt_batch_free(picked);
    return NULL;
}

static dt_poll replay_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    replay *self = (replay *)op;
    dt_batch *rows;
    dt_poll poll = self->cursor ? dt_spool_cursor_next(self->cursor, fuel, &rows) : dt_pull(op->inputs[0], fuel, &rows);
    if (poll != DT_POLL_READY) return poll;
    dt_burn(fuel, rows->row_count * (self->column_count + UINT64_C(1)));
    *out = self->columns ? pick_columns(self, rows) : rows;
    if (self->columns) dt_batch_free(rows);
    return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
}

static void replay_clear(dt_operator *op) { dt_spool_cursor_free(((replay *)op)->cursor); }

static const dt_operator_class replay_class = {.next = replay_next, .clear = replay_clear};

/* ---- Planning the passes ---- */

typedef struct pass {
    /* Its calls, which read `schema`, and where each one's state starts among all. */
    dt_aggregate_call *calls;
    uint32_t *first_states;
    uint32_t call_count;
    dt_schema schema;
    /* The rest is for a call that cannot combine. Its schema is `columns` of the input: keys, order, filter and
     * arguments, the first of those last. */
    uint32_t *columns;
    uint32_t column_count;
    bool drops_repeats;
    bool numbers_rows; /* In one more column, which restores the order that dropping repeats loses. */
    /* What is kept of repeats: the first of the values, where they go by their keys, the least number, and the count.
     */
    dt_aggregate_call kept[3];
    uint32_t kept_count;
    dt_sort_key *sort_keys;
    uint32_t sort_key_count;
} pass;

typedef struct passes {
    dt_operator op;
    dt_arena arena;
    dt_state_layout layout;
    size_t share; /* Of each operator. */
    pass *list;
    uint32_t count, done;
    dt_spool *input; /* NULL when one pass reads it as it comes. */
    dt_operator *running;
} passes;

static bool pick_column(pass *plan, dt_arena *arena, const dt_schema *input, uint32_t *position) {
    plan->columns[plan->column_count] = *position;
    dt_field field = input->fields[*position];
    *position = plan->column_count++;
    return dt_schema_add(&plan->schema, arena, field);
}

static bool plan_columns(pass *plan, dt_arena *arena, const dt_aggregate_spec *spec) {
    dt_aggregate_call *call = plan->calls;
    plan->columns = dt_arena_alloc(arena, spec->key_count + call->order_count + DT_MAX_AGGREGATE_ARGUMENTS + 1,
                                   sizeof *plan->columns);
    if (!plan->columns) return false;
    for (uint32_t key = 0; key < spec->key_count; key++) {
        if (!pick_column(plan, arena, spec->input, &(uint32_t){key})) return false;
    }
    for (uint32_t i = 0; i < call->order_count; i++) {
        if (!pick_column(plan, arena, spec->input, &(uint32_t){call->order[i].column})) return false;
    }
    if (call->filter != DT_NO_COLUMN && !pick_column(plan, arena, spec->input, &call->filter)) return false;
    for (uint32_t i = call->argument_count; i-- > 0;) {
        if (!pick_column(plan, arena, spec->input, &call->arguments[i])) return false;
    }
    return true;
}

static void keep_of_repeats(pass *plan, const char *function, uint32_t column) {
    dt_type type = plan->schema.fields[column].type;
    plan->kept[plan->kept_count++] = (dt_aggregate_call){dt_aggregate_find(dt_slice_of(function)),
                                                         1,
                                                         {type},
                                                         .type = type,
                                                         .arguments = {column},
                                                         .filter = DT_NO_COLUMN};
}

static bool plan_numbering(pass *plan, dt_arena *arena) {
    if (!dt_schema_add(&plan->schema, arena, (dt_field){.name = dt_slice_of("row"), .type = DT_INT64})) return false;
    keep_of_repeats(plan, "min", plan->column_count);
    return true;
}

static bool counts_repeats(const dt_aggregate_call *call) {
    return call->function->accumulator->counts_repeats && !call->distinct;
}

static bool plan_counting(pass *plan, dt_arena *arena) {
    plan->kept[plan->kept_count++] =
        (dt_aggregate_call){dt_aggregate_find(dt_slice_of("count")), .type = DT_INT64, .filter = DT_NO_COLUMN};
    return dt_schema_add(&plan->schema, arena, (dt_field){.name = dt_slice_of("count"), .type = DT_INT64});
}

static bool plan_sort(pass *plan, dt_arena *arena, uint32_t key_count) {
    const dt_aggregate_call *call = plan->calls;
    dt_run_kind runs = call->function->accumulator->runs;
    dt_sort_key *keys = plan->sort_keys = dt_arena_alloc(arena, key_count + call->order_count + 2, sizeof *keys);
    if (!keys) return false;
    uint32_t count = 0;
    for (; runs != DT_RUNS_NONE && count < key_count; count++) keys[count].column = count;
    if (counts_repeats(call)) keys[count++] = (dt_sort_key){plan->schema.count - 1, .descending = true};
    for (uint32_t i = 0; i < call->order_count; i++)
        keys[count++] = (dt_sort_key){key_count + i, call->order[i].descending, call->order[i].nulls_first};
    if (runs == DT_RUNS_QUANTILE) keys[count++].column = call->arguments[0];
    if (plan->numbers_rows) keys[count++].column = plan->column_count;
    plan->sort_key_count = count;
    return true;
}

static bool plan_own_pass(pass *plan, dt_arena *arena, const dt_aggregate_spec *spec) {
    plan->drops_repeats = dt_aggregate_finds_repeats(plan->calls);
    plan->numbers_rows = plan->drops_repeats && dt_aggregate_needs_order(plan->calls);
    if (!plan_columns(plan, arena, spec)) return false;
    if (plan->calls->has_keys && plan->drops_repeats) keep_of_repeats(plan, "first", plan->calls->arguments[0]);
    return (!plan->numbers_rows || plan_numbering(plan, arena)) &&
           (!counts_repeats(plan->calls) || plan_counting(plan, arena)) && plan_sort(plan, arena, spec->key_count);
}

static bool add_call(pass *plan, dt_arena *arena, const dt_aggregate_call *call, uint32_t first_state) {
    plan->calls = dt_arena_extend(arena, plan->calls, plan->call_count, sizeof *plan->calls);
    plan->first_states = dt_arena_extend(arena, plan->first_states, plan->call_count, sizeof *plan->first_states);
    if (!plan->calls || !plan->first_states) return false;
    plan->calls[plan->call_count] = *call;
    plan->first_states[plan->call_count++] = first_state;
    return true;
}

static bool plan_passes(passes *self, const dt_aggregate_spec *spec) {
    self->list = dt_arena_alloc(&self->arena, spec->call_count, sizeof *self->list);
    if (!self->list) return false;
    pass *combining = NULL;
    for (uint32_t i = 0, first_state = spec->key_count; i < spec->call_count; i++) {
        const dt_aggregate_call *call = &spec->calls[i];
        bool combines = dt_aggregate_can_combine(call);
        pass *plan = combines && combining ? combining : &self->list[self->count++];
        if (!add_call(plan, &self->arena, call, first_state)) return false;
        if (combines) {
            combining = plan;
            plan->schema = *spec->input;
        } else if (!plan_own_pass(plan, &self->arena, spec)) {
            return false;
        }
        first_state += dt_state_column_count(call);
    }
    return true;
}

/* ---- Running them ---- */

static dt_operator *open_replay(passes *self, const pass *plan) {
    dt_operator *input = NULL;
    if (!self->input) {
        input = self->op.inputs[0];
        self->op.inputs[0] = NULL;
    }
    replay *rows = dt_operator_new(self->op.context, &replay_class, sizeof *rows, input, NULL);
    if (!rows) return NULL;
    rows->columns = plan->columns;
    rows->column_count = plan->column_count;
    rows->numbers_rows = plan->numbers_rows;
    if (input) return &rows->op;
    rows->cursor = dt_spool_cursor_new(self->input);
    if (rows->cursor) return &rows->op;
    dt_operator_free(&rows->op);
    return NULL;
}

static dt_operator *open_pass(passes *self, const pass *plan) {
    dt_context *context = self->op.context;
    dt_operator *op = open_replay(self, plan);
    if (op && plan->drops_repeats) {
        dt_aggregate_spec distinct = {.phase = DT_AGGREGATE_WHOLE,
                                      .input = &plan->schema,
                                      .key_count = plan->schema.count - plan->kept_count,
                                      .calls = plan->kept,
                                      .call_count = plan->kept_count,
                                      .share = self->share};
        op = dt_hash_aggregate_new(context, &distinct, op);
    }
    if (op && plan->sort_key_count > 0) {
        dt_sort_spec sort = {.schema = &plan->schema,
                             .keys = plan->sort_keys,
                             .key_count = plan->sort_key_count,
                             .limit = DT_NO_LIMIT,
                             .share = self->share};
        op = dt_sort_new(context, &sort, op);
    }
    if (!op) return NULL;
    dt_aggregate_spec states = {.phase = DT_AGGREGATE_COMBINE,
                                .input = &plan->schema,
                                .key_count = self->layout.key_count,
                                .calls = plan->calls,
                                .call_count = plan->call_count,
                                .share = self->share};
    bool has_runs = plan->calls->function->accumulator->runs != DT_RUNS_NONE;
    return has_runs ? dt_aggregate_runs_new(context, &states, op) : dt_hash_aggregate_new(context, &states, op);
}

/* Puts the states of one pass among empty ones for the other calls. */
static dt_batch *widen_states(const passes *self, const pass *plan, const dt_batch *narrow) {
    assert(!narrow->selection);
    dt_batch *wide = dt_states_empty(&self->layout, narrow);
    for (uint32_t i = 0, from = self->layout.key_count; wide && i < plan->call_count; i++) {
        dt_vector **columns = &wide->columns[plan->first_states[i]];
        for (uint32_t column = 0; column < dt_state_column_count(&plan->calls[i]); column++) {
            dt_vector_release(columns[column]);
            columns[column] = dt_vector_retain(narrow->columns[from++]);
        }
    }
    return wide;
}

static dt_poll spool_input(passes *self, dt_fuel *fuel) {
    dt_batch *rows;
    dt_poll poll;
    while ((poll = dt_pull(self->op.inputs[0], fuel, &rows)) == DT_POLL_READY) dt_spool_push(self->input, rows);
    return poll;
}

static dt_poll passes_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    passes *self = (passes *)op;
    dt_poll poll = self->input ? spool_input(self, fuel) : DT_POLL_DONE;
    for (; poll == DT_POLL_DONE && self->done < self->count; self->done++) {
        const pass *plan = &self->list[self->done];
        if (!self->running) {
            self->running = open_pass(self, plan);
            dt_burn(fuel, 10000);
        }
        if (!self->running) return dt_poll_no_memory(op->context);
        dt_batch *states;
        poll = dt_pull(self->running, fuel, &states);
        if (poll == DT_POLL_READY) {
            *out = widen_states(self, plan, states);
            dt_batch_free(states);
            return *out ? poll : dt_poll_no_memory(op->context);
        }
        if (poll != DT_POLL_DONE) return poll;
        dt_operator_free(self->running);
        self->running = NULL;
    }
    return poll;
}

static void passes_clear(dt_operator *op) {
    passes *self = (passes *)op;
    dt_operator_free(self->running);
    dt_spool_free(self->input);
    dt_arena_clear(&self->arena);
}

static const dt_operator_class passes_class = {.next = passes_next, .clear = passes_clear};

/* A long list is an outsize row that comes late. By then a small budget would be all pages, each kept by a few small
 * blocks however much has spilled, so the room is set aside before the input is read. */
static void expect_long_results(dt_context *context, const dt_aggregate_spec *spec) {
    for (uint32_t i = 0; i < spec->call_count; i++) {
        dt_run_kind runs = spec->calls[i].function->accumulator->runs;
        if (runs == DT_RUNS_TEXT || runs == DT_RUNS_LIST) dt_memory_expect_rows_of(context->memory, LONG_RESULT_BYTES);
    }
}

static dt_operator *passes_new(dt_context *context, const dt_aggregate_spec *spec, dt_operator *input) {
    passes *self = dt_operator_new(context, &passes_class, sizeof *self, input, NULL);
    if (!self) return NULL;
    self->arena.memory = context->memory;
    self->share = spec->share;
    expect_long_results(context, spec);
    bool is_built = dt_state_layout_init(&self->layout, context, &self->arena, spec) && plan_passes(self, spec);
    if (is_built && self->count > 1) {
        self->input = dt_spool_new(context);
        is_built = self->input != NULL;
    }
    if (is_built) return &self->op;
    dt_operator_free(&self->op);
    return NULL;
}

dt_operator *dt_aggregate_new(dt_context *context, const dt_aggregate_spec *spec, dt_operator *input) {
    bool all_combine = true;
    for (uint32_t i = 0; i < spec->call_count; i++) all_combine &= dt_aggregate_can_combine(&spec->calls[i]);
    if (all_combine) return dt_hash_aggregate_new(context, spec, input);

    assert(spec->phase == DT_AGGREGATE_WHOLE);
    dt_aggregate_spec finish = *spec;
    finish.phase = DT_AGGREGATE_FINISH;
    finish.share = DT_MAX(spec->share / 3, DT_LEAST_SHARE); /* Beside it, two operators of a pass can be full. */
    dt_operator *states = passes_new(context, &finish, input);
    bool are_results = spec->key_count > 0 && spec->call_count == 1 && spec->calls->function->accumulator->runs;
    return !states || are_results ? states : dt_hash_aggregate_new(context, &finish, states);
}
