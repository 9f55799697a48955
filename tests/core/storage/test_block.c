/* test_block.c: the block codec on plain buffers: round trips, sizes, the bytes of the specification, and bad input. */
#include "base/string.h"
#include "storage/block_layout.h"
#include "support/random_batch.h"

static fixture *f;
static dt_string block;

static void set_up(void) {
    f = fixture_new(64 * DT_MIB);
    block = (dt_string){.memory = f->context.memory};
}

static void tear_down(void) {
    dt_string_clear(&block);
    fixture_free(f);
}

/* Both directions get the least fuel there is, so they pause wherever they can. */
static void encode(const dt_batch *batch) {
    dt_block_encoder *encoder = dt_block_encoder_new(&f->context);
    block.size = 0;
    for (dt_poll poll = DT_POLL_READY; poll != DT_POLL_DONE;) {
        char *frame = dt_string_room(&block, DT_FRAME_BYTES);
        size_t size;
        while ((poll = dt_block_encode(encoder, batch, frame, &size, &(dt_fuel){1})) == DT_POLL_YIELD) continue;
        block.size += size;
    }
    dt_block_encoder_free(encoder);
}

/* NULL for a block that is refused or cut short. Each frame is copied, so that a sanitizer sees its bounds. */
static dt_batch *decode(void) {
    dt_block_decoder *decoder = dt_block_decoder_new(&f->context);
    dt_batch *batch = NULL;
    dt_poll poll = DT_POLL_READY;
    for (size_t at = 0, size; poll == DT_POLL_READY && at < block.size; at += size) {
        if (dt_frame_size(block.data + at, &size, &f->error) != DT_OK || size > block.size - at) break;
        char *frame = memcpy(dt_alloc_zeroed(f->context.memory, size + DT_FRAME_SLACK), block.data + at, size);
        while ((poll = dt_block_decode(decoder, (dt_slice){frame, size}, &batch, &(dt_fuel){1})) == DT_POLL_YIELD)
            continue;
        dt_free(frame);
    }
    dt_block_decoder_free(decoder);
    return batch;
}

/* Frees the batch, and returns the memory that its copy took. */
static size_t check_round_trip(dt_batch *batch) {
    encode(batch);
    dt_batch *copy = decode();
    ck_assert_msg(copy, "%s", f->error.message);
    assert_same_batch(copy, batch);
    size_t bytes = dt_batch_bytes(copy);
    dt_batch_free(copy);
    dt_batch_free(batch);
    return bytes;
}

START_TEST(batches_of_every_type_and_form_come_back_bit_for_bit) {
    static const uint32_t sizes[] = {1, 2, 64, 65, 500, DT_MAX_BATCH_ROWS};
    f->context.compression = (dt_compression)_i;
    for (uint64_t seed = 0; seed < (_i == DT_COMPRESSION_LIGHT ? 900 : 120); seed++) {
        check_round_trip(random_batch(f->context.memory, seed, sizes[seed % DT_COUNT_OF(sizes)]));
    }
    check_round_trip(fixture_batch(f, fixture_schema(f, "k int64, x float64, s text"), ""));
    check_round_trip(fixture_batch(f, fixture_schema(f, "a float64, b float64, c float64, d float64"),
                                   "0.1|nan|-0.0|4503599627370497;0.25|nan|1|1e300;1e-12|nan|2|5e-324"));
}
END_TEST

START_TEST(rows_that_share_a_large_text_still_share_it) {
    static char text[200000];
    uint32_t rows[DT_MAX_BATCH_ROWS];
    f->context.compression = (dt_compression)_i;
    dt_batch *batch = fixture_batch(f, fixture_schema(f, "s text"), "a;b;short;NULL");
    for (uint32_t i = 0; i < 2; i++) {
        text[1000] = (char)i;
        ck_assert(dt_vector_set_text(batch->columns[0], i, (dt_slice){text, sizeof text}));
    }
    for (uint32_t i = 0; i < 100; i++) rows[i] = i % 4;
    ck_assert(dt_batch_select(batch, rows, 100) && dt_batch_flatten(batch));
    ck_assert_uint_lt(check_round_trip(batch), 3 * sizeof text);
}
END_TEST

START_TEST(a_block_is_no_larger_than_its_rows_as_csv) {
    static const struct {
        const char *column, *format;
        unsigned bound, null_percent;
    } cases[] = {
        {"c int64", "%u;", 10, 0},     {"c int64", "17000%05u;", 100000, 0},      {"c int64", "%u000000;", 1000000, 95},
        {"c float64", "%u.5;", 10, 0}, {"c float64", "0.%06u;", 1000000, 5},      {"c date", "2026-01-1%u;", 10, 0},
        {"c text", "%u;", 10, 0},      {"c text", "a long text %u;", 100000, 10},
    };
    dt_string rows = {.memory = f->context.memory};
    uint64_t seed = 1;
    size_t null_count = 0;
    for (int row = 0; row < 1000; row++) {
        bool is_null = test_random(&seed) % 100 < cases[_i].null_percent;
        null_count += is_null;
        dt_string_format(&rows, is_null ? "NULL;" : cases[_i].format, (unsigned)(test_random(&seed) % cases[_i].bound));
    }
    rows.data[rows.size - 1] = 0;
    check_round_trip(fixture_batch(f, fixture_schema(f, cases[_i].column), rows.data));
    ck_assert_uint_le(block.size, rows.size - null_count * strlen("NULL") + 200);
    dt_string_clear(&rows);
}
END_TEST

START_TEST(repeated_text_takes_a_byte_for_each_row_and_a_constant_takes_none) {
    uint32_t rows[1000];
    dt_batch *batch = fixture_batch(f, fixture_schema(f, "s text, k int64"), "some repeated text|7;another one|7");
    for (uint32_t i = 0; i < DT_COUNT_OF(rows); i++) rows[i] = i % 2;
    ck_assert(dt_batch_select(batch, rows, DT_COUNT_OF(rows)));
    check_round_trip(batch);
    ck_assert_uint_lt(block.size, DT_COUNT_OF(rows) + 120);
}
END_TEST

/* The example in docs/formats.md, whose checksum comes from a program that follows that page. */
START_TEST(the_bytes_are_those_of_the_specification) {
    static const char expected[] = "DTB\1\x48\0\0\0"
                                   "\x59\xf0\x05\x4f\x09\x68\x6e\xa9"
                                   "\3\0\0\0\3\0\0\0\5\0\0\0"
                                   "\2\1\0\5\1\xe8\3\0\0\0\0\0\0\0\7"
                                   "\3\0\4\1\x19\0\0\0\0\0\0\0\x7d\0\xaf"
                                   "\6\0\0\1\0\0\0\0\0\0\0\0\2\0\x0d"
                                   "abthirteen long";
    dt_batch *batch = fixture_batch(f, fixture_schema(f, "k int64, x float64, s text"),
                                    "1000|1.5|ab;NULL|0.25|;1007|2|thirteen long");
    batch->partition = 5;
    check_round_trip(batch);
    ck_assert_uint_eq(block.size, sizeof expected - 1);
    ck_assert_mem_eq(block.data, expected, block.size);
}
END_TEST

START_TEST(every_flipped_bit_is_caught) {
    f->context.compression = (dt_compression)_i;
    check_round_trip(fixture_batch(f, fixture_schema(f, "k int64, s text"), "0|text that is long enough;0|NULL;0|a"));
    for (size_t bit = 0; bit < 8 * block.size; bit++) {
        block.data[bit / 8] ^= (char)(1 << bit % 8);
        if (decode()) ck_abort_msg("bit %zu went unnoticed", bit);
        block.data[bit / 8] ^= (char)(1 << bit % 8);
    }
    block.data[3] = 2;
    ck_assert(!decode() && f->error.code == DT_CORRUPT && strstr(f->error.message, "format version 2"));
}
END_TEST

/* A file may come from a faulty writer, whose checksums are right. What is accepted must be a batch like any other. */
START_TEST(a_malformed_payload_with_a_right_checksum_is_refused_or_harmless) {
    f->context.compression = (dt_compression)_i;
    unsigned refused = 0;
    for (uint64_t trial = 0; trial < (_i == DT_COMPRESSION_LIGHT ? 4000 : 500); trial++) {
        uint64_t seed = trial;
        dt_batch *batch = random_batch(f->context.memory, trial, 12);
        encode(batch);
        dt_batch_free(batch);
        dt_frame_header header;
        memcpy(&header, block.data, sizeof header);
        char *byte = block.data + sizeof header + test_random(&seed) % DT_MIN(header.stored_size, 100);
        *byte = (char)(trial % 2 ? test_random(&seed) : *byte + test_random(&seed) % 5 - 2);
        if (trial % 10 == 0) header.stored_size = (uint16_t)(1 + test_random(&seed) % header.stored_size);
        block.size = dt_frame_seal(block.data, header.stored_size, header.inflated_size);
        f->error.code = DT_OK;
        batch = decode();
        if (batch) check_round_trip(batch);
        refused += f->error.code == DT_CORRUPT;
    }
    ck_assert_uint_gt(refused, 100);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("block");
    TCase *cases = tcase_create("block");
    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_add_loop_test(cases, batches_of_every_type_and_form_come_back_bit_for_bit, 0, 3);
    tcase_add_loop_test(cases, rows_that_share_a_large_text_still_share_it, 0, 3);
    tcase_add_loop_test(cases, a_block_is_no_larger_than_its_rows_as_csv, 0, 8);
    tcase_add_test(cases, repeated_text_takes_a_byte_for_each_row_and_a_constant_takes_none);
    tcase_add_test(cases, the_bytes_are_those_of_the_specification);
    tcase_add_loop_test(cases, every_flipped_bit_is_caught, 0, 3);
    tcase_add_loop_test(cases, a_malformed_payload_with_a_right_checksum_is_refused_or_harmless, 0, 3);
    suite_add_tcase(suite, cases);
    return suite;
}
