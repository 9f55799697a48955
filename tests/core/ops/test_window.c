/* test_window.c: the window operator against a loop over each frame. tests/oracle has the whole language. */
#include "ops/window/window.h"
#include "support/fixture_storage.h"

#include <stdio.h>

enum { PARTITION, ORDER, NUMBER, TEXT, TIME, RANK, LAG, SUM, LEAST, LAST, MEDIAN, DISTINCT, LONGEST_TEXT = 3000 };

typedef struct world {
    fixture *f;
    int64_t count, partition_rows, seen;
    int text_size;
    dt_frame frame;
    dt_window_call calls[DISTINCT - RANK + 1];
} world;

static bool has_value(int64_t row) { return row % 11 != 3; }
static int64_t number_of(int64_t row) { return row * 7919 % 61; }

static dt_slice text_of(const world *w, int64_t number, char *text) {
    return (dt_slice){text, (size_t)snprintf(text, LONGEST_TEXT + 1, "%0*d", w->text_size, (int)number)};
}

/* Rows are peers in threes. */
static void fill_row(void *state, uint64_t row_number, dt_batch *batch, uint32_t slot) {
    const world *w = state;
    int64_t row = (int64_t)row_number;
    char text[LONGEST_TEXT + 1];
    batch->columns[PARTITION]->ints[slot] = row / w->partition_rows;
    batch->columns[ORDER]->ints[slot] = row / 3;
    batch->columns[NUMBER]->ints[slot] = number_of(row);
    batch->columns[TIME]->ints[slot] = row * 2;
    if (!dt_vector_set_text(batch->columns[TEXT], slot, text_of(w, number_of(row), text))) ck_abort_msg("no memory");
    if (has_value(row)) return;
    dt_vector_set_null(batch->columns[NUMBER], slot);
    dt_vector_set_null(batch->columns[TEXT], slot);
}

/* A negative number stands for NULL. */
static void expect(const world *w, const dt_batch *batch, uint32_t slot, uint32_t column, int64_t number) {
    const dt_vector *vector = batch->columns[column];
    char text[LONGEST_TEXT + 1];
    bool right = dt_vector_has_value(vector, slot) == (number >= 0);
    if (right && number >= 0) {
        right = dt_type_is_view(vector->type)
                    ? dt_slice_equals(dt_text_slice(&vector->texts[slot]), text_of(w, number, text))
                    : vector->ints[slot] == number;
    }
    if (!right) ck_abort_msg("column %u of row %d is not %d", column, (int)w->seen, (int)number);
}

static void check_row(const world *w, const dt_batch *batch, uint32_t slot) {
    int64_t row = w->seen;
    int64_t start = row - row % w->partition_rows;
    int64_t begin = DT_MAX(row + w->frame.first, start);
    int64_t end = DT_MIN(row + w->frame.last + 1, DT_MIN(start + w->partition_rows, w->count));
    int64_t sum = 0;
    uint64_t numbers = 0;
    for (int64_t at = begin; at < end; at++) {
        if (!has_value(at)) continue;
        sum += number_of(at);
        numbers |= UINT64_C(1) << number_of(at);
    }
    expect(w, batch, slot, TEXT, has_value(row) ? number_of(row) : -1);
    expect(w, batch, slot, RANK, DT_MAX(row - row % 3, start) - start + 1);
    expect(w, batch, slot, LAG, row - 5 >= start && has_value(row - 5) ? number_of(row - 5) : -1);
    expect(w, batch, slot, SUM, numbers ? sum : -1);
    expect(w, batch, slot, LEAST, numbers ? (int64_t)dt_lowest_bit(numbers) : -1);
    expect(w, batch, slot, LAST, begin < end && has_value(end - 1) ? number_of(end - 1) : -1);
    expect(w, batch, slot, MEDIAN, begin < end ? begin + end - 1 : -1);
    if (batch->column_count > DISTINCT) expect(w, batch, slot, DISTINCT, dt_count_bits(numbers));
}

static void check_batch(void *state, const dt_batch *batch) {
    world *w = state;
    for (uint32_t slot = 0; slot < batch->row_count; slot++, w->seen++) check_row(w, batch, slot);
}

static dt_window_call aggregate_of(const world *w, const char *name, uint32_t column, bool distinct) {
    dt_aggregate_call call = {dt_aggregate_find(dt_slice_of(name)),
                              1,
                              {column == TEXT   ? DT_TEXT
                               : column == TIME ? DT_TIMESTAMP
                                                : DT_INT64},
                              distinct,
                              .label = dt_slice_of(name),
                              .arguments = {column},
                              .filter = DT_NO_COLUMN};
    ck_assert_int_eq(dt_aggregate_bind(w->f->context.memory, &call, NULL), DT_OK);
    return (dt_window_call){DT_WINDOW_AGGREGATE, w->frame, .call = call};
}

static void add_window(world *w, bool with_distinct) {
    static const dt_sort_key keys[] = {{.column = PARTITION}, {.column = ORDER}};
    const dt_schema *schema = fixture_schema(w->f, "p int64, o int64, n int64, t text, w timestamp");
    const dt_window_call calls[] = {{DT_WINDOW_RANK, .call = {.type = DT_INT64}},
                                    {DT_WINDOW_VALUE,
                                     {-5, -5, .by_rows = true},
                                     .call = {.argument_count = 1, .type = DT_TEXT, .arguments = {TEXT}}},
                                    aggregate_of(w, "sum", NUMBER, false),
                                    aggregate_of(w, "min", TEXT, false),
                                    aggregate_of(w, "last", TEXT, false),
                                    aggregate_of(w, "median", TIME, false),
                                    aggregate_of(w, "count", NUMBER, true)};
    memcpy(w->calls, calls, sizeof calls);
    dt_window_spec spec = {schema, keys, 2, 1, w->calls, DT_COUNT_OF(calls) - !with_distinct, DT_LEAST_SHARE};
    dt_operator *input = fixture_generate(w->f, schema, (uint64_t)w->count, fill_row, w);
    w->seen = 0;
    fixture_add_sink(w->f, dt_window_new(&w->f->context, &spec, input), check_batch, w);
}

static void run_window(world *w, bool with_distinct) {
    fixture_add_storage(w->f);
    add_window(w, with_distinct);
    ck_assert_msg(fixture_run(w->f) == DT_POLL_DONE, "%s", w->f->error.message);
    ck_assert_int_eq(w->seen, w->count);
}

START_TEST(every_frame_has_its_own_rows_and_no_others) {
    static const int64_t bounds[] = {-DT_UNBOUNDED, -300, -2, 0, 1, 7, DT_UNBOUNDED};
    dt_frame frame = {bounds[_i / 6], bounds[1 + _i % 6], .by_rows = true};
    world w = {fixture_new(8 * DT_MIB), 1200, _i % 4 ? 700 : 4, .text_size = _i % 3 ? 20 : 2, .frame = frame};
    run_window(&w, frame.last - frame.first < 10 || (frame.first == -DT_UNBOUNDED && frame.last == DT_UNBOUNDED));
    fixture_free(w.f);
}
END_TEST

START_TEST(a_frame_larger_than_memory_spills_and_keeps_to_its_fuel) {
    world w = {fixture_new(4 * DT_MIB), 2000, 1900, .text_size = LONGEST_TEXT,
               .frame = {-1, DT_UNBOUNDED, .by_rows = true}};
    run_window(&w, false);
    ck_assert_uint_gt(w.f->context.spilled_bytes, 4 * DT_MIB);
    ck_assert_int_lt(w.f->most_fuel, 3 * DT_QUANTUM_FUEL);
    fixture_free(w.f);
}
END_TEST

START_TEST(a_short_frame_streams_through_a_long_partition) {
    world w = {fixture_new(4 * DT_MIB), 40000, 40000, .text_size = 100, .frame = {-3, 3, .by_rows = true}};
    run_window(&w, false);
    ck_assert_uint_eq(w.f->context.spilled_bytes, 0);
    fixture_free(w.f);
}
END_TEST

START_TEST(a_window_may_be_freed_after_any_quantum) {
    world w = {fixture_new(8 * DT_MIB), 200, 150, .text_size = LONGEST_TEXT, .frame = {-40, 2, .by_rows = true}};
    fixture_add_storage(w.f);
    dt_poll poll = DT_POLL_YIELD;
    for (unsigned quanta = 1; poll != DT_POLL_DONE; quanta += 1 + quanta / 4) {
        add_window(&w, true);
        for (unsigned i = 0; i < quanta && poll != DT_POLL_DONE; i++) poll = dt_scheduler_run(&w.f->scheduler);
        ck_assert_int_ne(poll, DT_POLL_FAILED);
        while (dt_scheduler_drop_task(&w.f->scheduler)) continue;
    }
    fixture_free(w.f);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("window");
    TCase *tests = tcase_create("window");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, every_frame_has_its_own_rows_and_no_others, 0, 36);
    tcase_add_test(tests, a_frame_larger_than_memory_spills_and_keeps_to_its_fuel);
    tcase_add_test(tests, a_short_frame_streams_through_a_long_partition);
    tcase_add_test(tests, a_window_may_be_freed_after_any_quantum);
    suite_add_tcase(suite, tests);
    return suite;
}
