/* fixture.c: the context, sources and sinks that operator tests share. */
#include "support/fixture.h"

#include "os/os.h"

#include "base/string.h"

#include <stdio.h>
#include <stdlib.h>

static void keep_warning(dt_context *context, const char *message) {
    fixture *f = DT_CONTAINER_OF(context, fixture, context);
    size_t size = strlen(f->warnings);
    if (!strstr(f->warnings, message)) snprintf(f->warnings + size, sizeof f->warnings - size, "%s\n", message);
}

fixture *fixture_new(size_t memory_limit) {
    fixture *f = calloc(1, sizeof *f);
    dt_memory *memory = dt_memory_new(NULL, memory_limit, !DT_CHECKS_ADDRESSES);
    ck_assert(f && memory);
    f->context = (dt_context){.memory = memory,
                              .decoders = &dt_os_decoders,
                              .zones = &dt_os_zones,
                              .spillables = &f->spillables,
                              .simd = DT_SIMD_BASELINE,
                              .max_open_files = 64,
                              .max_bytes_in_flight = memory_limit / 8,
                              .error = &f->error,
                              .mailbox = &f->mailbox,
                              .warn = keep_warning,
                              .compression = DT_COMPRESSION_LIGHT,
                              .batch_rows = 1024,
                              .batch_bytes = dt_batch_bytes_for(memory_limit)};
    f->spillables.memory = memory;
    f->arena.memory = memory;
    f->scheduler.context = &f->context;
    return f;
}

void fixture_free(fixture *f) {
    while (dt_scheduler_drop_task(&f->scheduler)) continue;
    if (f->tear_down) f->tear_down(f);
    dt_batch_list_clear(&f->spillables.discarded);
    dt_arena_clear(&f->arena);
    ck_assert_msg(dt_memory_used(f->context.memory) == 0, "%zu bytes leaked", dt_memory_used(f->context.memory));
    ck_assert(!f->spillables.first[DT_SPILLABLE_WRITES] && !f->spillables.first[DT_SPILLABLE_MOVES]);
    dt_memory_release(f->context.memory);
    free(f);
}

/* Takes the text up to the next of `separators`, and moves past that one. */
static dt_slice next_piece(const char **text, const char *separators) {
    dt_slice piece = {*text, strcspn(*text, separators)};
    *text += piece.size + (piece.data[piece.size] != '\0');
    return piece;
}

const dt_schema *fixture_schema(fixture *f, const char *columns) {
    dt_schema *schema = dt_arena_alloc(&f->arena, 1, sizeof *schema);
    ck_assert_ptr_nonnull(schema);
    for (; *columns; columns += strspn(columns, " ")) {
        dt_field field = {dt_arena_copy(&f->arena, next_piece(&columns, " ")), DT_NULL, .id = ++f->last_column_id};
        dt_slice rest = dt_slice_of(columns);
        bool is_null = strncmp(columns, "null", 4) == 0;
        ck_assert(is_null || dt_type_read(f->arena.memory, &rest, &field.type, NULL) == DT_OK);
        columns = rest.data;
        next_piece(&columns, ",");
        ck_assert(dt_schema_add(schema, &f->arena, field));
    }
    return schema;
}

static void set_from_text(dt_vector *vector, uint32_t slot, dt_slice text) {
    if (dt_slice_is(text, "NULL")) {
        dt_vector_set_null(vector, slot);
        return;
    }
    dt_value value = {vector->type, .text = text};
    char room[DT_PACKED_MAX];
    ck_assert(dt_type_is_text(value.type) || dt_type_describe(value.type)->parse(text, &value, room));
    ck_assert(dt_vector_set_value(vector, slot, &value));
}

dt_batch *fixture_batch(fixture *f, const dt_schema *schema, const char *rows) {
    uint32_t count = *rows != '\0';
    for (const char *at = rows; *at; at++) count += *at == ';';
    dt_batch *batch = dt_batch_new_flat(f->context.memory, schema, count);
    ck_assert_ptr_nonnull(batch);
    for (; batch->row_count < count; batch->row_count++) {
        for (uint32_t i = 0; i < schema->count; i++) {
            set_from_text(batch->columns[i], batch->row_count, next_piece(&rows, "|;"));
        }
    }
    return batch;
}

typedef struct generator {
    dt_operator op;
    const dt_schema *schema;
    uint64_t next_row, row_count;
    row_filler fill;
    void *state;
} generator;

static size_t heap_bytes(const dt_batch *batch) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (batch->columns[i]->heap) bytes += batch->columns[i]->heap->bytes;
    }
    return bytes;
}

static dt_poll generator_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    generator *g = (generator *)op;
    dt_context *context = op->context;
    if (g->next_row == g->row_count) return DT_POLL_DONE;
    uint32_t capacity = dt_batch_rows_for(context, dt_schema_row_width(g->schema));
    dt_batch *batch = dt_batch_new_flat(context->memory, g->schema, capacity);
    if (!batch) return dt_poll_no_memory(context);
    size_t bytes = 0;
    while (batch->row_count < capacity && g->next_row < g->row_count && bytes < context->batch_bytes) {
        size_t before = bytes;
        g->fill(g->state, g->next_row++, batch, batch->row_count++);
        bytes = heap_bytes(batch);
        if (bytes - before > context->batch_bytes) dt_expect_row(context, bytes - before);
    }
    dt_burn(fuel, (uint64_t)batch->row_count * 20 + bytes / 4);
    *out = batch;
    return DT_POLL_READY;
}

dt_operator *fixture_generate(fixture *f, const dt_schema *schema, uint64_t row_count, row_filler fill, void *state) {
    static const dt_operator_class methods = {.next = generator_next, .starts_stage = true};
    generator *g = dt_operator_new(&f->context, &methods, sizeof *g, NULL, NULL);
    ck_assert_ptr_nonnull(g);
    *g = (generator){g->op, schema, 0, row_count, fill, state};
    return &g->op;
}

dt_operator *fixture_rows(fixture *f, const dt_schema *schema, const char *rows) {
    dt_operator *op = fixture_generate(f, schema, 0, NULL, NULL);
    if (*rows) op->parked = fixture_batch(f, schema, rows);
    return op;
}

dt_task *fixture_add_task(fixture *f, dt_operator *root) {
    dt_task *task = dt_arena_alloc(&f->arena, 1, sizeof *task);
    ck_assert(task && root);
    dt_scheduler_add(&f->scheduler, task, root);
    return task;
}

typedef struct visiting_sink {
    dt_operator op;
    batch_visitor visit;
    void *state;
} visiting_sink;

static dt_poll visiting_sink_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    visiting_sink *sink = (visiting_sink *)op;
    fixture *f = DT_CONTAINER_OF(op->context, fixture, context);
    for (;;) {
        dt_batch *batch;
        int64_t before = fuel->left;
        dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
        f->most_fuel = DT_MAX(f->most_fuel, before - fuel->left);
        if (poll != DT_POLL_READY) return poll;
        bool flat = dt_batch_flatten(batch);
        if (flat) sink->visit(sink->state, batch);
        dt_batch_free(batch);
        if (!flat) return dt_poll_no_memory(op->context);
    }
}

dt_task *fixture_add_sink(fixture *f, dt_operator *input, batch_visitor visit, void *state) {
    static const dt_operator_class methods = {.next = visiting_sink_next};
    ck_assert_ptr_nonnull(input);
    visiting_sink *sink = dt_operator_new(&f->context, &methods, sizeof *sink, input, NULL);
    ck_assert_ptr_nonnull(sink);
    sink->visit = visit;
    sink->state = state;
    return fixture_add_task(f, &sink->op);
}

dt_poll fixture_run(fixture *f) {
    dt_poll poll;
    do {
        dt_scheduler_begin_step(&f->scheduler);
        while ((poll = dt_scheduler_run(&f->scheduler)) == DT_POLL_YIELD) f->quanta++;
    } while (poll == DT_POLL_WAIT_STORAGE || poll == DT_POLL_WAIT_PIPE);
    return poll;
}

void fixture_spell(dt_string *text, const dt_vector *vector, uint32_t slot) {
    char scratch[DT_SPELLING_MAX];
    dt_value value = dt_vector_value(vector, slot);
    if (!value.is_null && dt_type_is_nested(value.type)) {
        dt_value_append_json(text, &value);
    } else {
        dt_string_append(text, value.is_null ? dt_slice_of("NULL") : dt_value_spell(&value, scratch));
    }
}

static void spell_rows(void *state, const dt_batch *batch) {
    dt_string *text = state;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t i = 0; i < batch->column_count; i++) {
            const dt_vector *vector = batch->columns[i];
            if (i) dt_string_append_text(text, "|");
            fixture_spell(text, vector, row);
        }
        dt_string_append_text(text, ";");
    }
}

const char *fixture_collect(fixture *f, dt_operator *input) {
    dt_string text = {.memory = f->context.memory};
    fixture_add_sink(f, input, spell_rows, &text);
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);
    dt_slice rows = dt_arena_copy(&f->arena, (dt_slice){text.data, text.size ? text.size - 1 : 0});
    ck_assert(rows.data && !text.failed);
    dt_string_clear(&text);
    return rows.data;
}

uint64_t test_random(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

dt_scope fixture_scope(fixture *f, const dt_schema *schema) {
    dt_scope scope = {.memory = f->context.memory};
    for (uint32_t i = 0; i < schema->count; i++) ck_assert(dt_scope_add(&scope, schema->fields[i]));
    return scope;
}
