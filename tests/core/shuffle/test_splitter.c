#include "rows.h"
#include "shuffle/splitter.h"

static const struct split_case {
    uint32_t parts, rows, columns, batch_rows;
    size_t text_bytes, share;
} cases[] = {
    {2, 20000, 4, 1024, 30, DT_LEAST_SHARE},
    {64, 150000, 4, 1024, 60, DT_MIB},
    {256, 20000, 10, 2048, 8, 2 * DT_MIB},
    {256, 5000, 4, 1024, 30, DT_LEAST_SHARE},
    {7, 2000, 4, 1, 30, DT_LEAST_SHARE},
    {2, 1500, 1000, 1024, 30, DT_LEAST_SHARE},
    {16, 24, 4, 1024, DT_MIB - 1000, DT_LEAST_SHARE},
};

typedef struct splitting {
    dt_operator op;
    dt_splitter *splitter;
    uint32_t part_count;
} splitting;

/* Half of the rows go to part 0. */
static uint32_t part_of(uint64_t number, uint32_t part_count) {
    uint64_t bits = row_bits(1, number);
    return bits >> 63 ? 0 : (uint32_t)(bits % part_count);
}

static dt_poll splitting_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    const splitting *self = (splitting *)op;
    for (;;) {
        dt_batch *batch;
        dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
        if (poll != DT_POLL_READY) return poll;
        uint32_t parts[DT_MAX_BATCH_ROWS];
        for (uint32_t row = 0; row < batch->row_count; row++) {
            parts[row] = part_of(batch->columns[NUMBER]->words[row], self->part_count);
        }
        require(dt_splitter_add(self->splitter, batch, parts, fuel));
        dt_batch_free(batch);
    }
}

/* Empties a part, whose rows must be exactly those that belong there, in order. */
static void check_part(dt_spool *spool, uint32_t part, const struct split_case *test, const row_maker *maker) {
    uint64_t expected = 0;
    for (dt_poll poll = DT_POLL_YIELD; poll != DT_POLL_DONE;) {
        dt_batch *batch;
        poll = dt_spool_pop(spool, &(dt_fuel){DT_QUANTUM_FUEL}, &batch);
        require(poll != DT_POLL_FAILED);
        if (poll != DT_POLL_READY) continue;
        require(batch->row_count > 0 && batch->row_count <= test->batch_rows);
        for (uint32_t row = 0; row < batch->row_count; row++) {
            while (part_of(expected, test->parts) != part) expected++;
            require(batch->columns[NUMBER]->words[row] == expected++);
            check_row(maker, batch, row);
        }
        dt_batch_free(batch);
    }
    for (; expected < test->rows; expected++) require(part_of(expected, test->parts) != part);
}

START_TEST(each_part_gets_its_rows_in_order_within_the_budget) {
    static const dt_operator_class methods = {.next = splitting_next};
    const struct split_case *test = &cases[_i];
    fixture *f = fixture_new(8 * DT_MIB);
    fixture_add_storage(f);
    f->context.batch_rows = test->batch_rows;
    const dt_schema *schema = row_schema(f, test->columns);
    row_maker maker = {.key_count = 100, .text_bytes = test->text_bytes};
    dt_splitter *splitter = dt_splitter_new(&f->context, schema, test->parts, test->share);
    dt_operator *rows = fixture_generate(f, schema, test->rows, fill_row, &maker);
    splitting *op = dt_operator_new(&f->context, &methods, sizeof *op, rows, NULL);
    op->splitter = splitter;
    op->part_count = test->parts;
    fixture_add_task(f, &op->op);
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);

    dt_splitter_flush(splitter);
    for (uint32_t part = 0; part < test->parts; part++) {
        dt_spool *spool = dt_splitter_take(splitter, part);
        check_part(spool, part, test, &maker);
        dt_spool_free(spool);
    }
    dt_splitter_free(splitter);
    fixture_free(f);
}
END_TEST

START_TEST(a_few_rows_take_little_of_a_large_share) {
    fixture *f = fixture_new(64 * DT_MIB);
    fixture_add_storage(f);
    const dt_schema *schema = fixture_schema(f, "a int64, b text");
    dt_splitter *splitter = dt_splitter_new(&f->context, schema, 4, 32 * DT_MIB);
    dt_batch *batch = fixture_batch(f, schema, "1|a;2|b;3|c;4|d");
    size_t before = dt_memory_used(f->context.memory);
    ck_assert(dt_splitter_add(splitter, batch, (uint32_t[]){0, 1, 2, 3}, &(dt_fuel){DT_QUANTUM_FUEL}));
    ck_assert_uint_lt(dt_memory_used(f->context.memory) - before, 8 * DT_KIB);
    dt_batch_free(batch);
    dt_splitter_free(splitter);
    fixture_free(f);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("splitter");
    TCase *tests = tcase_create("splitter");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, each_part_gets_its_rows_in_order_within_the_budget, 0, DT_COUNT_OF(cases));
    tcase_add_test(tests, a_few_rows_take_little_of_a_large_share);
    suite_add_tcase(suite, tests);
    return suite;
}
