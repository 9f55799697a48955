/* A host's batches as bytes and back, through the public calls alone. */
#include <stdlib.h>
#include <string.h>

#include "dovetail.h"
#include "support/main.h"

enum { LONG_TEXT_BYTES = 150000 };

static dt_engine *engine;
static dt_error error;
static char text[LONG_TEXT_BYTES], encoded[2 * LONG_TEXT_BYTES];
static size_t encoded_size;

/* Encodes the rows (7, `size` letters) and (NULL, NULL). */
static void encode_sample(size_t size) {
    dt_builder *builder;
    dt_batch *batch;
    dt_codec *codec;
    for (size_t i = 0; i < size; i++) text[i] = (char)('a' + i % 23);
    ck_assert_int_eq(dt_engine_new(NULL, NULL, &engine, &error), DT_OK);
    ck_assert_int_eq(dt_builder_new(engine, "day date, \"a longer name\" text", SIZE_MAX, &builder, &error), DT_OK);
    dt_builder_set_int64(builder, 0, DT_DATE, 7, &error);
    dt_builder_set_text(builder, 1, DT_TEXT, text, size, &error);
    dt_builder_end_row(builder, &error);
    dt_builder_end_row(builder, &error);
    ck_assert_int_eq(dt_builder_take(builder, &batch, &error), DT_OK);
    ck_assert_int_eq(dt_codec_new(engine, &codec, &error), DT_OK);
    encoded_size = 0;
    for (dt_status status = DT_OK; status != DT_DONE;) {
        const void *piece;
        size_t piece_size;
        status = dt_codec_encode(codec, batch, &piece, &piece_size, &error);
        ck_assert_int_ge(status, 0);
        memcpy(encoded + encoded_size, piece, piece_size);
        encoded_size += piece_size;
    }
    dt_codec_free(codec);
    dt_batch_free(batch);
    dt_builder_free(builder);
}

static dt_status decode(dt_codec *codec, size_t piece, dt_batch **out) {
    dt_status status = DT_AGAIN;
    for (size_t at = 0, used; status == DT_AGAIN && at < encoded_size; at += used) {
        size_t left = encoded_size - at;
        status = dt_codec_decode(codec, encoded + at, left < piece ? left : piece, &used, out, &error);
    }
    return status;
}

START_TEST(batches_come_back_with_their_names_however_the_bytes_are_cut) {
    static const size_t pieces[] = {1, 17, SIZE_MAX};
    encode_sample(LONG_TEXT_BYTES);
    dt_codec *codec;
    ck_assert_int_eq(dt_codec_new(engine, &codec, &error), DT_OK);
    for (size_t i = 0, size; i < sizeof pieces / sizeof *pieces; i++) {
        dt_batch *batch = NULL;
        ck_assert_int_eq(decode(codec, pieces[i], &batch), DT_OK);
        ck_assert_uint_eq(dt_batch_row_count(batch), 2);
        ck_assert_mem_eq(dt_batch_column_name(batch, 1, &size), "a longer name", 13);
        ck_assert_int_eq(dt_batch_column_type(batch, 0), DT_DATE);
        ck_assert_int_eq(dt_batch_int64s(batch, 0)[0], 7);
        ck_assert_int_eq(dt_batch_validity(batch, 0)[0] & 3, 1);
        ck_assert(memcmp(dt_batch_text(batch, 1, 0, &size), text, LONG_TEXT_BYTES) == 0);
        ck_assert_uint_eq(size, LONG_TEXT_BYTES);
        dt_batch_free(batch);
    }
    dt_engine_free(engine);
    dt_codec_free(codec);
}
END_TEST

START_TEST(no_damaged_byte_gives_a_batch) {
    encode_sample(20);
    for (size_t at = 0; at < encoded_size; at++) {
        dt_codec *codec;
        dt_batch *batch = NULL;
        ck_assert_int_eq(dt_codec_new(engine, &codec, &error), DT_OK);
        encoded[at] ^= 0x10;
        dt_status status = decode(codec, SIZE_MAX, &batch);
        ck_assert(!batch && (status == DT_CORRUPT || status == DT_AGAIN));
        encoded[at] ^= 0x10;
        dt_codec_free(codec);
    }
    dt_engine_free(engine);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("codec");
    TCase *tests = tcase_create("codec");
    tcase_add_test(tests, batches_come_back_with_their_names_however_the_bytes_are_cut);
    tcase_add_test(tests, no_damaged_byte_gives_a_batch);
    suite_add_tcase(suite, tests);
    return suite;
}
