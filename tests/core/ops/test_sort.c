/* test_sort.c: sorts, top-k and merges against qsort of plain structs. */
#include "ops/sort/sort.h"
#include "support/fixture_storage.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ID, INT, FLOAT, TEXT, COLUMNS };
typedef enum shape { RANDOM, SORTED, REVERSED, EQUAL, FEW, PREFIXES, NULLS, EDGES, SHAPES, HUGE_ROWS, FAR_APART } shape;

typedef struct plain_row {
    int64_t id, integer;
    double real;
    char *text;
    size_t size;
    bool null[COLUMNS];
} plain_row;

typedef struct table {
    fixture *f;
    dt_sort_spec spec;
    dt_sort_key keys[3];
    plain_row *rows, *expected;
    uint64_t count, seen;
} table;

static void set_text(plain_row *row, size_t prefix, uint64_t number, int digits) {
    row->text = malloc(prefix + 24);
    memset(row->text, 'p', prefix);
    row->size = prefix + (size_t)snprintf(row->text + prefix, 24, "%0*llu", digits, (unsigned long long)number);
}

static void make_edge_row(plain_row *row, uint64_t *seed) {
    static const int64_t integers[] = {INT64_MIN, INT64_MIN + 1, -(1 << 21), -1, 0, 1, 1 << 21, INT64_MAX};
    static const double reals[] = {-INFINITY, -1.5, -0.0, 0.0, 5e-324, 1.5, INFINITY, NAN, -NAN};
    row->integer = integers[test_random(seed) % DT_COUNT_OF(integers)];
    row->real = reals[test_random(seed) % DT_COUNT_OF(reals)];
    row->size = test_random(seed) % 18;
    row->text = calloc(row->size + 1, 1);
    if (row->size && test_random(seed) % 2) row->text[test_random(seed) % row->size] = (char)0xff;
}

static plain_row make_row(shape kind, uint64_t id, uint64_t count, uint64_t *seed) {
    plain_row row = {.id = (int64_t)id};
    uint64_t value = test_random(seed);
    if (kind == SORTED) value = id / 2;
    if (kind == REVERSED) value = (count - id) * 1000;
    if (kind == EQUAL) value = 7;
    if (kind == FEW || kind == HUGE_ROWS || kind == FAR_APART) value %= 5;
    if (kind == PREFIXES || kind == NULLS) value %= count + 1;
    row.integer = (int64_t)value;
    row.real = kind == FEW ? (double)(test_random(seed) % 3) : (double)row.integer / 8;
    for (int i = INT; i < COLUMNS; i++) row.null[i] = test_random(seed) % 10 < (kind == NULLS ? 7U : kind == EDGES);
    size_t prefix = kind == PREFIXES ? 100 + test_random(seed) % 3 * 120 : kind == FAR_APART ? 11000 : 0;
    if (kind == HUGE_ROWS && id % 4 != 3) prefix = DT_MIB - 100;
    if (kind == EDGES) {
        make_edge_row(&row, seed);
    } else {
        set_text(&row, prefix, kind == FEW ? test_random(seed) % 4 : value, kind == RANDOM ? 1 : 9);
    }
    return row;
}

static int compare_values(uint32_t column, const plain_row *a, const plain_row *b) {
    if (column == INT) return (a->integer > b->integer) - (a->integer < b->integer);
    if (column == FLOAT && (isnan(a->real) || isnan(b->real))) return !!isnan(a->real) - !!isnan(b->real);
    if (column == FLOAT) return (a->real > b->real) - (a->real < b->real);
    int order = memcmp(a->text, b->text, DT_MIN(a->size, b->size));
    return order ? (order > 0) - (order < 0) : (a->size > b->size) - (a->size < b->size);
}

static const dt_sort_spec *compared_by;

static int compare_plain_rows(const void *left, const void *right) {
    const plain_row *a = left;
    const plain_row *b = right;
    for (uint32_t i = 0; i < compared_by->key_count; i++) {
        dt_sort_key key = compared_by->keys[i];
        if (a->null[key.column] && b->null[key.column]) continue;
        if (a->null[key.column]) return key.nulls_first ? -1 : 1;
        if (b->null[key.column]) return key.nulls_first ? 1 : -1;
        int order = compare_values(key.column, a, b);
        if (order) return key.descending ? -order : order;
    }
    return (a->id > b->id) - (a->id < b->id);
}

/* `variant` chooses the keys, their number and their directions. */
static table *table_new(shape kind, uint64_t count, unsigned variant, size_t memory, size_t share) {
    table *t = calloc(1, sizeof *t);
    uint64_t seed = variant * 100 + kind;
    t->f = fixture_new(memory);
    fixture_add_storage(t->f);
    t->count = count;
    t->spec = (dt_sort_spec){fixture_schema(t->f, "id int64, i int64, f float64, s text"), t->keys,
                             1 + (uint32_t)(test_random(&seed) % 3), DT_NO_LIMIT, share};
    for (unsigned i = 0; i < 3; i++) {
        t->keys[i] = (dt_sort_key){INT + (variant + i) % 3, test_random(&seed) % 2, test_random(&seed) % 2};
    }
    t->rows = calloc(count + 1, sizeof *t->rows);
    t->expected = calloc(count + 1, sizeof *t->expected);
    for (uint64_t i = 0; i < count; i++) t->rows[i] = t->expected[i] = make_row(kind, i, count, &seed);
    compared_by = &t->spec;
    qsort(t->expected, count, sizeof *t->expected, compare_plain_rows);
    return t;
}

static void table_free(table *t) {
    fixture_free(t->f);
    for (uint64_t i = 0; i < t->count; i++) free(t->rows[i].text);
    free(t->rows);
    free(t->expected);
    free(t);
}

static void fill_row(void *rows, uint64_t number, dt_batch *batch, uint32_t slot) {
    const plain_row *row = (const plain_row *)rows + number;
    batch->columns[ID]->ints[slot] = row->id;
    batch->columns[INT]->ints[slot] = row->integer;
    batch->columns[FLOAT]->floats[slot] = row->real;
    if (!dt_vector_set_text(batch->columns[TEXT], slot, (dt_slice){row->text, row->size})) ck_abort_msg("no memory");
    for (int i = INT; i < COLUMNS; i++) {
        if (row->null[i]) dt_vector_set_null(batch->columns[i], slot);
    }
}

static bool is_row(const dt_batch *batch, uint32_t slot, const plain_row *row) {
    dt_slice text = dt_text_slice(&batch->columns[TEXT]->texts[slot]);
    for (int i = ID; i < COLUMNS; i++) {
        if (dt_vector_has_value(batch->columns[i], slot) == row->null[i]) return false;
    }
    return batch->columns[ID]->ints[slot] == row->id &&
           batch->columns[INT]->ints[slot] == (row->null[INT] ? 0 : row->integer) &&
           batch->columns[FLOAT]->words[slot] == (row->null[FLOAT] ? 0 : dt_float_bits(row->real)) &&
           text.size == (row->null[TEXT] ? 0 : row->size) && memcmp(text.data, row->text, text.size) == 0;
}

static void check_batch(void *state, const dt_batch *batch) {
    table *t = state;
    ck_assert(batch->row_count <= t->f->context.batch_rows && t->seen + batch->row_count <= t->count);
    for (uint32_t slot = 0; slot < batch->row_count; slot++, t->seen++) {
        if (!is_row(batch, slot, &t->expected[t->seen])) ck_abort_msg("row %llu is wrong", (unsigned long long)t->seen);
    }
}

static dt_operator *sort_of(table *t) {
    return dt_sort_new(&t->f->context, &t->spec, fixture_generate(t->f, t->spec.schema, t->count, fill_row, t->rows));
}

static void check_output(table *t, dt_operator *op) {
    fixture_add_sink(t->f, op, check_batch, t);
    ck_assert_msg(fixture_run(t->f) == DT_POLL_DONE, "%s", t->f->error.message);
    ck_assert_uint_eq(t->seen, DT_MIN(t->count, t->spec.limit));
}

START_TEST(every_shape_sorts_stably_in_one_run) {
    table *t = table_new(_i % SHAPES, _i < SHAPES ? 10 : 3000, _i / SHAPES, 64 * DT_MIB, 16 * DT_MIB);
    check_output(t, sort_of(t));
    table_free(t);
}
END_TEST

START_TEST(every_shape_sorts_in_the_least_share_and_keeps_to_its_fuel) {
    table *t =
        table_new(_i % SHAPES, _i % SHAPES == PREFIXES ? 5000 : 20000, _i / SHAPES, 1300 * DT_KIB, DT_LEAST_SHARE);
    check_output(t, sort_of(t));
    ck_assert_uint_gt(t->f->context.spilled_bytes, 0);
    ck_assert_int_lt(t->f->most_fuel, 3 * DT_QUANTUM_FUEL);
    table_free(t);
}
END_TEST

/* The rows come in order of the last `_i % 4` keys, up to one that is out of place, if there is one. */
START_TEST(rows_that_come_in_order_of_some_keys_sort_stably) {
    static const uint64_t strays[] = {0, 1024, 9000, 11999};
    table *t = table_new(_i % 3 ? FEW : EDGES, 12000, _i, 2 * DT_MIB, _i / 16 ? DT_MIB : DT_LEAST_SHARE);
    compared_by = &(dt_sort_spec){.keys = t->keys + 3 - _i % 4, .key_count = _i % 4};
    qsort(t->rows, t->count, sizeof *t->rows, compare_plain_rows);
    plain_row first = t->rows[0];
    uint64_t stray = strays[_i / 4 % 4];
    memmove(t->rows, t->rows + 1, stray * sizeof first);
    t->rows[stray] = first;
    for (uint64_t i = 0; i < t->count; i++) t->rows[i].id = (int64_t)i;
    memcpy(t->expected, t->rows, t->count * sizeof first);
    t->spec.key_count = 3;
    compared_by = &t->spec;
    qsort(t->expected, t->count, sizeof *t->expected, compare_plain_rows);
    check_output(t, sort_of(t));
    table_free(t);
}
END_TEST

START_TEST(a_sort_spills_its_buffer_when_the_budget_is_smaller_than_its_share) {
    table *t = table_new(RANDOM, 50000, _i, 3 * DT_MIB, 16 * DT_MIB);
    check_output(t, sort_of(t));
    table_free(t);
}
END_TEST

START_TEST(a_sort_whose_output_waits_gives_its_memory_back) {
    table *t = table_new(RANDOM, 20000, 0, 8 * DT_MIB, 4 * DT_MIB);
    dt_operator *op = sort_of(t);
    dt_batch *batch;
    while (dt_pull(op, &(dt_fuel){DT_QUANTUM_FUEL}, &batch) != DT_POLL_READY) continue;
    check_batch(t, batch);
    dt_batch_free(batch);
    ck_assert(!dt_reserve(&t->f->context, 8 * DT_MIB));
    while (dt_spillables_relieve(&t->f->spillables, &(dt_fuel){DT_QUANTUM_FUEL}, &t->f->error) != DT_POLL_DONE)
        continue;
    ck_assert_uint_lt(dt_memory_used(t->f->context.memory), 64 * DT_KIB);
    check_output(t, op);
    table_free(t);
}
END_TEST

START_TEST(rows_of_a_megabyte_sort_in_eight) {
    table *t = table_new(HUGE_ROWS, 20, _i, 8 * DT_MIB, DT_MIB);
    t->spec.limit = _i == 2 ? 3 : DT_NO_LIMIT;
    check_output(t, sort_of(t));
    table_free(t);
}
END_TEST

START_TEST(keys_that_differ_only_after_many_kilobytes_are_merged) {
    table *t = table_new(FAR_APART, 200, 2, 8 * DT_MIB, 4 * DT_LEAST_SHARE);
    check_output(t, sort_of(t));
    table_free(t);
}
END_TEST

START_TEST(a_limit_gives_the_first_rows_whether_or_not_they_fit) {
    static const uint64_t limits[] = {0, 1, 100, 700, 4000, 9000};
    table *t = table_new(_i % SHAPES, 6000, _i, 8 * DT_MIB, DT_LEAST_SHARE * (1 + _i % 3));
    t->spec.limit = limits[_i / SHAPES];
    check_output(t, sort_of(t));
    table_free(t);
}
END_TEST

START_TEST(a_small_limit_holds_few_rows) {
    table *t = table_new(_i ? REVERSED : RANDOM, 50000, 0, 64 * DT_MIB, 16 * DT_MIB);
    t->spec.limit = 100;
    check_output(t, sort_of(t));
    ck_assert_uint_lt(dt_memory_peak(t->f->context.memory), DT_MIB + 64 * DT_KIB);
    table_free(t);
}
END_TEST

START_TEST(batches_of_one_row_sort) {
    table *t = table_new(EDGES, 4000, _i, 8 * DT_MIB, DT_LEAST_SHARE);
    t->f->context.batch_rows = 1;
    check_output(t, sort_of(t));
    table_free(t);
}
END_TEST

typedef struct pieces {
    table *t;
    uint32_t count, opened;
} pieces;

/* A stretch of the table, sorted. With more pieces than rows, some are empty. */
static dt_operator *open_piece(void *state, uint32_t index) {
    pieces *all = state;
    table *t = all->t;
    ck_assert_uint_eq(index, all->opened++);
    uint64_t first = t->count * index / all->count;
    uint64_t count = t->count * (index + 1) / all->count - first;
    qsort(t->rows + first, count, sizeof *t->rows, compare_plain_rows);
    return fixture_generate(t->f, t->spec.schema, count, fill_row, t->rows + first);
}

START_TEST(any_number_of_inputs_merge_with_earlier_ones_first) {
    static const uint32_t counts[] = {1, 2, 7, 100, 1500};
    table *t = table_new(_i % SHAPES, 1200, _i, 8 * DT_MIB, _i % 3 ? DT_LEAST_SHARE : 4 * DT_MIB);
    pieces all = {t, counts[_i / SHAPES], 0};
    t->spec.limit = _i % 5 ? DT_NO_LIMIT : 333;
    check_output(t, dt_merge_new(&t->f->context, &t->spec, &(dt_merge_inputs){&all, all.count, open_piece}));
    table_free(t);
}
END_TEST

START_TEST(no_rows_and_no_inputs_give_no_rows) {
    table *t = table_new(RANDOM, 0, 0, 8 * DT_MIB, DT_LEAST_SHARE);
    check_output(t, sort_of(t));
    check_output(t, dt_merge_new(&t->f->context, &t->spec, &(dt_merge_inputs){0}));
    table_free(t);
}
END_TEST

START_TEST(a_sort_may_be_freed_after_any_quantum) {
    table *t = table_new(RANDOM, 12000, _i, 1300 * DT_KIB, DT_LEAST_SHARE);
    t->spec.limit = _i ? 300 : DT_NO_LIMIT;
    dt_poll poll = DT_POLL_YIELD;
    for (unsigned quanta = 1; poll != DT_POLL_DONE; quanta += 1 + quanta / 4) {
        t->seen = 0;
        fixture_add_sink(t->f, sort_of(t), check_batch, t);
        for (unsigned i = 0; i < quanta && poll != DT_POLL_DONE; i++) poll = dt_scheduler_run(&t->f->scheduler);
        ck_assert_int_ne(poll, DT_POLL_FAILED);
        while (dt_scheduler_drop_task(&t->f->scheduler)) continue;
    }
    table_free(t);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("sort");
    TCase *tests = tcase_create("sort");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, every_shape_sorts_stably_in_one_run, 0, 7 * SHAPES);
    tcase_add_loop_test(tests, every_shape_sorts_in_the_least_share_and_keeps_to_its_fuel, 0, 3 * SHAPES);
    tcase_add_loop_test(tests, rows_that_come_in_order_of_some_keys_sort_stably, 0, 32);
    tcase_add_loop_test(tests, a_sort_spills_its_buffer_when_the_budget_is_smaller_than_its_share, 0, 2);
    tcase_add_test(tests, a_sort_whose_output_waits_gives_its_memory_back);
    tcase_add_loop_test(tests, rows_of_a_megabyte_sort_in_eight, 0, 6);
    tcase_add_test(tests, keys_that_differ_only_after_many_kilobytes_are_merged);
    tcase_add_loop_test(tests, a_limit_gives_the_first_rows_whether_or_not_they_fit, 0, 6 * SHAPES);
    tcase_add_loop_test(tests, a_small_limit_holds_few_rows, 0, 2);
    tcase_add_loop_test(tests, batches_of_one_row_sort, 0, 2);
    tcase_add_loop_test(tests, any_number_of_inputs_merge_with_earlier_ones_first, 0, 5 * SHAPES);
    tcase_add_test(tests, no_rows_and_no_inputs_give_no_rows);
    tcase_add_loop_test(tests, a_sort_may_be_freed_after_any_quantum, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
