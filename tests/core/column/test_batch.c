/* Vectors of every form, selections, the appender and keys. */
#include "column/appender.h"
#include "column/keys.h"
#include "support/fixture.h"

#define LONG "a text that is too long to be inline"

static const char *rows_of(fixture *f, const dt_schema *schema, dt_batch *batch) {
    dt_operator *op = fixture_rows(f, schema, "");
    op->parked = batch;
    return fixture_collect(f, op);
}

START_TEST(selections_compose_over_flat_constant_and_dictionary_vectors) {
    fixture *f = fixture_new(8 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, "n int64, s text, d date");
    dt_batch *batch = fixture_batch(f, schema, "1|" LONG "|NULL;NULL|b|NULL;3|NULL|NULL;4||NULL");
    dt_vector *reversed = dt_vector_pick(batch->columns[1], (uint32_t[]){3, 2, 1, 0}, 4);
    dt_vector_release(batch->columns[1]);
    batch->columns[1] = reversed;
    dt_vector_release(batch->columns[2]);
    batch->columns[2] = dt_vector_new_constant(f->context.memory, DT_DATE);
    batch->columns[2]->ints[0] = 31;
    ck_assert(dt_batch_select(batch, (uint32_t[]){0, 3, 1, 3}, 4) && dt_batch_slice(batch, 1, 2));
    ck_assert_str_eq(rows_of(f, schema, batch), "4|" LONG "|1970-02-01;NULL|NULL|1970-02-01");
    fixture_free(f);
}
END_TEST

START_TEST(the_appender_owns_its_text_and_stops_at_its_bytes) {
    fixture *f = fixture_new(8 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, "s text");
    dt_batch *batch = fixture_batch(f, schema, "NULL;" LONG "1;x;" LONG "2;" LONG "3");
    dt_appender appender;
    dt_appender_init(&appender, f->context.memory, schema, 8, 128);
    uint32_t taken;
    ck_assert(dt_appender_add(&appender, batch, NULL, 5, &taken) && dt_appender_is_full(&appender));
    dt_batch_free(batch);
    ck_assert_uint_eq(taken, 4);
    ck_assert_str_eq(rows_of(f, schema, dt_appender_take(&appender)), "NULL;" LONG "1;x;" LONG "2");
    fixture_free(f);
}
END_TEST

START_TEST(floats_are_keys_as_sql_has_them) {
    fixture *f = fixture_new(8 * DT_MIB);
    dt_batch *batch = fixture_batch(f, fixture_schema(f, "x float64"), "-inf;-1;-0.0;0.0;2;inf;nan;-nan;NULL");
    const int places[] = {0, 1, 2, 2, 3, 4, 5, 5, 6};
    uint64_t hashes[DT_COUNT_OF(places)];
    dt_hash_rows(batch, NULL, 1, 0, hashes);
    for (uint32_t a = 0; a < batch->row_count; a++) {
        for (uint32_t b = 0; b < batch->row_count; b++) {
            int order = dt_compare_rows(&(dt_sort_key){0}, 1, batch, a, batch, b);
            ck_assert_int_eq(order, (places[a] > places[b]) - (places[a] < places[b]));
            if (order == 0) ck_assert_uint_eq(hashes[a], hashes[b]);
        }
    }
    dt_batch_free(batch);
    fixture_free(f);
}
END_TEST

START_TEST(multiples_of_a_large_power_of_two_spread_over_both_ends_of_the_hash) {
    enum { BUCKETS = 64, KEYS = 64 * 1024 };
    uint32_t high[BUCKETS] = {0};
    uint32_t low[BUCKETS] = {0};
    for (uint64_t key = 0; key < KEYS; key++) {
        uint64_t hash = dt_hash_finish(dt_hash_step(dt_hash_start(0), key << (_i * 16)));
        high[dt_hash_reduce(hash, BUCKETS)]++;
        low[hash % BUCKETS]++;
    }
    for (int i = 0; i < BUCKETS; i++) ck_assert(high[i] > 850 && high[i] < 1200 && low[i] > 850 && low[i] < 1200);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("batch");
    TCase *tests = tcase_create("batch");
    tcase_add_test(tests, selections_compose_over_flat_constant_and_dictionary_vectors);
    tcase_add_test(tests, the_appender_owns_its_text_and_stops_at_its_bytes);
    tcase_add_test(tests, floats_are_keys_as_sql_has_them);
    tcase_add_loop_test(tests, multiples_of_a_large_power_of_two_spread_over_both_ends_of_the_hash, 0, 4);
    suite_add_tcase(suite, tests);
    return suite;
}
