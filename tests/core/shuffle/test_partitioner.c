/* The hashes are the published test vectors of Apache DataFusion Comet. */
#include "sched/simd_detect.h"
#include "shuffle/partitioner.h"
#include "support/fixture.h"

static const uint32_t first_columns[] = {0, 1};

static const struct {
    const char *schema, *rows;
    uint32_t hashes[10];
} vectors[] = {
    {"k int64",
     "1;0;-1;9223372036854775807;-9223372036854775808",
     {0x99f0149d, 0x9c67b85d, 0xc8008529, 0xa05b5d7b, 0xcd1e64fb}},
    {"k date", "1970-01-02;1970-01-01;1969-12-31", {0xdea578e3, 0x379fae8f, 0xa0590e3d}},
    {"k bool", "true;false", {0xdea578e3, 0x379fae8f}},
    {"k float64", "1.0;0.0;-0.0;-1.0", {0xe4876492, 0x9c67b85d, 0x9c67b85d, 0x13d81357}},
    {"k text",
     ";a;ab;abc;abcd;abcde;hello;bar;😁;天地",
     {0x087fcd5c, 0x58877852, 0xfa37157b, 0x4ed2cbb4, 0xe860e5cc, 0x308e6368, 0xc3e28528, 0x94300bfb, 0x34c06aff,
      0x8ec0d03e}},
    /* NULL leaves the hash as it is. */
    {"a int64, b text", "NULL|NULL;1|NULL;NULL|hello", {42, 0x99f0149d, 0xc3e28528}},
};

START_TEST(hashes_equal_sparks) {
    fixture *f = fixture_new(8 * DT_MIB);
    dt_batch *batch = fixture_batch(f, fixture_schema(f, vectors[_i].schema), vectors[_i].rows);
    uint32_t hashes[10];
    dt_spark_hash_rows(batch, first_columns, batch->column_count, hashes, DT_SIMD_NONE);
    for (uint32_t row = 0; row < batch->row_count; row++) ck_assert_uint_eq(hashes[row], vectors[_i].hashes[row]);
    dt_batch_free(batch);
    fixture_free(f);
}
END_TEST

START_TEST(a_negative_hash_gives_sparks_partition) {
    fixture *f = fixture_new(8 * DT_MIB);
    dt_batch *batch = fixture_batch(f, fixture_schema(f, vectors[0].schema), vectors[0].rows);
    uint32_t parts[5];
    dt_place_by_spark_hash(batch, first_columns, 1, 200, parts, DT_SIMD_NONE);
    ck_assert_mem_eq(parts, ((uint32_t[]){69, 5, 193, 171, 115}), sizeof parts);
    dt_batch_free(batch);
    fixture_free(f);
}
END_TEST

START_TEST(equal_floats_share_a_partition) {
    fixture *f = fixture_new(8 * DT_MIB);
    dt_batch *batch = fixture_batch(f, fixture_schema(f, "k float64"), "nan;-nan;0.0;-0.0");
    uint32_t parts[4];
    if (_i) {
        dt_place_by_hash(batch, first_columns, 1, 100000, parts);
    } else {
        dt_place_by_spark_hash(batch, first_columns, 1, 100000, parts, DT_SIMD_NONE);
    }
    ck_assert(parts[0] == parts[1] && parts[2] == parts[3] && parts[0] != parts[2]);
    dt_batch_free(batch);
    fixture_free(f);
}
END_TEST

START_TEST(the_fastest_placement_is_the_plain_hash_modulo_the_count) {
    static const uint32_t counts[] = {1, 2, 7, 8, 200, 65536, 99991, 100000};
    enum { ROWS = 1001 };
    fixture *f = fixture_new(8 * DT_MIB);
    dt_batch *batch = dt_batch_new_flat(f->context.memory, fixture_schema(f, "n int64, s text"), ROWS);
    for (uint32_t row = 0; row < ROWS; row++) {
        uint64_t bits[2] = {(row + 1) * UINT64_C(0x9e3779b97f4a7c15), row * UINT64_C(0xd1b54a32d192ed03)};
        batch->columns[0]->words[row] = bits[1];
        batch->columns[1]->texts[row] = dt_text_view((const char *)bits, row % (DT_TEXT_INLINE + 1));
    }
    batch->row_count = ROWS;
    uint32_t hashes[ROWS], parts[ROWS];
    int32_t count = (int32_t)counts[_i];
    dt_spark_hash_rows(batch, first_columns, 2, hashes, DT_SIMD_NONE);
    dt_place_by_spark_hash(batch, first_columns, 2, counts[_i], parts, dt_simd_detect());
    for (uint32_t row = 0; row < ROWS; row++)
        ck_assert_int_eq(parts[row], ((int32_t)hashes[row] % count + count) % count);
    dt_batch_free(batch);
    fixture_free(f);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("partitioner");
    TCase *tests = tcase_create("partitioner");
    tcase_add_loop_test(tests, hashes_equal_sparks, 0, DT_COUNT_OF(vectors));
    tcase_add_test(tests, a_negative_hash_gives_sparks_partition);
    tcase_add_loop_test(tests, equal_floats_share_a_partition, 0, 2);
    tcase_add_loop_test(tests, the_fastest_placement_is_the_plain_hash_modulo_the_count, 0, 8);
    suite_add_tcase(suite, tests);
    return suite;
}
