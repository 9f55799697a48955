/* The codecs of pages. Snappy and LZ4 are spelled here element by element, from their specifications. */
#include "codec/crc32.h"
#include "codec/pages.h"
#include "sched/simd_detect.h"
#include "support/fixture.h"

#include <stdio.h>
#include <zlib.h>

enum { MOST = 1 << 20 };
enum { SNAPPY, BARE_LZ4, HADOOP_LZ4, FRAMED_LZ4, SPELLINGS };

static const pieces ways[] = {{MOST, 0}, {1, 0}, {4099, 0}, {MOST, MOST}, {1, 50000}, {4099, 1}, {333, 777}};

static fixture *f;
static uint64_t seed;
static char plain[2 * MOST], page[4 * MOST];
static size_t plain_size, page_size;

static void set_up(void) {
    f = fixture_new(8 * DT_MIB);
    plain_size = page_size = 0;
}
static void tear_down(void) { fixture_free(f); }

static size_t below(size_t bound) { return (size_t)(test_random(&seed) % bound); }
static size_t mostly_small(size_t most) { return below(dt_clamp(below(8) ? 20 : below(8) ? 300 : 70000, 0, most) + 1); }

static void put(uint64_t value, size_t bytes) {
    memcpy(page + page_size, &value, bytes);
    page_size += bytes;
}

static void put_literal(size_t size) {
    for (size_t i = 0; i < size; i++) page[page_size++] = plain[plain_size++] = (char)below(256);
}

static void repeat(size_t offset, size_t size) {
    for (; size; size--, plain_size++) plain[plain_size] = plain[plain_size - offset];
}

static void put_varint(size_t value) {
    for (; value > 127; value >>= 7) put(value | 128, 1);
    put(value, 1);
}

static void spell_snappy(size_t size, size_t reach) {
    put_varint(size);
    while (plain_size < size) {
        size_t count = 1 + mostly_small(size - plain_size - 1);
        if (!plain_size || !below(3)) {
            size_t bytes = count <= 60 && below(20) ? 0 : count <= 256 ? 1 + below(4) : 3;
            put((bytes ? 59 + bytes : count - 1) << 2, 1);
            put(count - 1, bytes);
            put_literal(count);
            continue;
        }
        size_t offset = 1 + (below(2) ? mostly_small : below)(DT_MIN(plain_size, reach));
        offset = DT_MIN(offset, plain_size);
        count = DT_MIN(count, 64U);
        bool is_short = count >= 4 && count < 12 && offset<2048, is_far = offset> 65535 || !below(20);
        put(is_short ? 1 | (count - 4) << 2 | offset >> 8 << 5 : (is_far ? 3 : 2) | (count - 1) << 2, 1);
        put(offset, is_short ? 1 : is_far ? 4 : 2);
        repeat(offset, count);
    }
}

static void put_lz4_size(size_t size) {
    if (size < 15) return;
    for (size -= 15; size >= 255; size -= 255) put(255, 1);
    put(size, 1);
}

static void spell_lz4_block(size_t end) {
    while (true) {
        size_t literal = mostly_small(end - plain_size - 1) + !plain_size, copy = mostly_small(MOST);
        bool is_last = plain_size + literal + copy + 4 >= end;
        if (is_last) literal = end - plain_size;
        put(DT_MIN(literal, 15U) << 4 | (is_last ? 0 : DT_MIN(copy, 15U)), 1);
        put_lz4_size(literal);
        put_literal(literal);
        if (is_last) return;
        size_t reach = DT_MIN(plain_size, 65535U),
               offset = below(2) ? 1 + mostly_small(reach - 1) : reach - below(reach);
        put(offset, 2);
        put_lz4_size(copy);
        repeat(offset, copy + 4);
    }
}

static void spell_hadoop(size_t size) {
    while (plain_size < size) {
        size_t group_end = plain_size + 1 + below(size - plain_size);
        put(__builtin_bswap32((uint32_t)(group_end - plain_size)), 4);
        while (plain_size < group_end) {
            size_t start = page_size += 4;
            spell_lz4_block(below(2) ? group_end : plain_size + 1 + below(group_end - plain_size));
            dt_store32(page + start - 4, __builtin_bswap32((uint32_t)(page_size - start)));
        }
    }
}

static void spell_frame(size_t size) {
    size_t flags = 64 | below(8) << 2;
    put(0x184d2204, 4);
    put(flags | 0x7000, 2);
    put(size, flags & 8 ? 8 : 0);
    put(0, 1);
    while (plain_size < size) {
        size_t start = page_size += 4, count = 1 + below(size - plain_size);
        uint32_t is_stored = !below(4);
        if (is_stored) put_literal(count);
        if (!is_stored) spell_lz4_block(plain_size + count);
        dt_store32(page + start - 4, (uint32_t)(page_size - start) | is_stored << 31);
        put(0, flags & 16 ? 4 : 0);
    }
    put(0, flags & 4 ? 8 : 4);
}

static const dt_codec_class *spell(int spelling, size_t size) {
    plain_size = page_size = 0;
    if (spelling == SNAPPY) spell_snappy(size, below(2) ? 65535 : MOST);
    if (spelling == BARE_LZ4) spell_lz4_block(size);
    if (spelling == HADOOP_LZ4) spell_hadoop(size);
    if (spelling == FRAMED_LZ4) spell_frame(size);
    return spelling == SNAPPY ? &dt_snappy_codec : &dt_lz4_codec;
}

static dt_poll decode(dt_coder *decoder, size_t size, pieces most) {
    char *made = malloc(size + !size);
    dt_poll poll = decode_page(&f->context, decoder, (dt_slice){page, page_size}, made, size, most);
    if (poll == DT_POLL_READY) ck_assert(size == plain_size && memcmp(made, plain, size) == 0);
    free(made);
    return poll;
}

/* One decoder serves every way, as it serves page after page. */
static void check_every_way(const dt_codec_class *codec) {
    dt_coder *decoder = codec->new_decoder(f->context.memory);
    for (size_t i = 0; i < DT_COUNT_OF(ways); i++) {
        if (plain_size) ck_assert_int_ne(decode(decoder, plain_size + 1, ways[i]), DT_POLL_READY);
        if (plain_size > 1) ck_assert_int_ne(decode(decoder, plain_size - 1, ways[i]), DT_POLL_READY);
        ck_assert_msg(decode(decoder, plain_size, ways[i]) == DT_POLL_READY, "way %zu: %s", i, decoder->problem);
    }
    dt_coder_free(decoder);
}

START_TEST(every_element_decodes_in_place_and_in_pieces) {
    seed = (uint64_t)_i;
    check_every_way(spell(_i % SPELLINGS, 1 + below(_i < 16 ? 300000 : 2000)));
}
END_TEST

START_TEST(a_page_that_is_cut_short_never_passes) {
    seed = (uint64_t)_i;
    dt_coder *decoder = spell(_i, 700)->new_decoder(f->context.memory);
    if (_i == FRAMED_LZ4) page_size -= 12; /* Its checksums and its end mark hold nothing of the page. */
    while (page_size--) ck_assert_int_ne(decode(decoder, plain_size, ways[page_size % 7]), DT_POLL_READY);
    dt_coder_free(decoder);
}
END_TEST

START_TEST(what_is_encoded_decodes) {
    const dt_codec_class *codecs[] = {&dt_snappy_codec, &dt_gzip_codec, &dt_zstd_codec}, *codec = codecs[_i % 3];
    if (!codec->new_encoder) skip_test("the build lacks zstd");
    seed = (uint64_t)_i;
    if (_i >= 3) spell(SNAPPY, 1 + below(_i < 9 ? 300000 : 300));
    dt_coder *encoder = codec->new_encoder(f->context.memory);
    page_size = encode_page(encoder, (dt_slice){plain, plain_size}, page);
    dt_coder_free(encoder);
    check_every_way(codec);
}
END_TEST

START_TEST(brotli_decodes_what_pyarrow_encodes) {
    if (!dt_brotli_codec.new_decoder) skip_test("the build lacks Brotli");
    static const char sample[] = "\x5b\xbf\xb6\x06\x40\x1a\xa4\x0c\x8d\x6e\x0f\xd2\x88\x28\x8f\x69\x89\xaa\x40\x7d"
                                 "\x01\xcd\x09\x3f\x99\xab\x81\x02";
    memcpy(page, sample, page_size = sizeof sample - 1);
    while (plain_size < 440000) plain_size += (size_t)snprintf(plain + plain_size, 23, "the time of the world ");
    check_every_way(&dt_brotli_codec);
}
END_TEST

/* Zeros, and then a copy from the very start. */
START_TEST(a_window_that_cannot_fit_says_how_much_memory_it_takes) {
    size_t runs = 60000, size = 1 + 64 * runs + 1;
    put_varint(size);
    put(0, 2);
    for (size_t i = 0; i < runs; i++) put(2 | 63 << 2 | 1 << 8, 3);
    put(3 | (uint64_t)(size - 1) << 8, 5);
    char *made = malloc(size);
    dt_coder *decoder = dt_snappy_codec.new_decoder(f->context.memory);
    dt_slice bytes = {page, page_size};
    ck_assert_int_eq(decode_page(&f->context, decoder, bytes, made, size, (pieces){4096, 4096}), DT_POLL_FAILED);
    ck_assert_ptr_null(decoder->problem);
    dt_fail_window(decoder, &dt_snappy_codec, &f->context);
    ck_assert_msg(strstr(f->error.message, "`memory` of at least 10MB"), "%s", f->error.message);
    dt_memory_set_limit(f->context.memory, 10 * DT_MIB);
    ck_assert_int_eq(decode_page(&f->context, decoder, bytes, made, size, (pieces){4096, 4096}), DT_POLL_READY);
    dt_coder_free(decoder);
    free(made);
}
END_TEST

START_TEST(a_codec_that_the_build_lacks_names_its_package) {
    dt_codec_class absent = {.name = dt_zstd_codec.name, .package = dt_zstd_codec.package};
    ck_assert_int_eq(dt_codec_check(&absent, false, &f->error), DT_BAD_DATA);
    ck_assert_ptr_nonnull(strstr(f->error.message, "libzstd-dev"));
}
END_TEST

START_TEST(the_checksum_is_zlibs_at_any_size) {
    put_literal(1000);
    for (size_t size = 1; size < 1000; size++)
        ck_assert_uint_eq(dt_crc32(dt_simd_detect(), 7, (dt_slice){plain + 1, size}),
                          crc32(7, (Bytef *)plain + 1, size));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("pages");
    TCase *tests = tcase_create("pages");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 30);
    tcase_add_loop_test(tests, every_element_decodes_in_place_and_in_pieces, 0, 80);
    tcase_add_loop_test(tests, a_page_that_is_cut_short_never_passes, 0, SPELLINGS);
    tcase_add_loop_test(tests, what_is_encoded_decodes, 0, 30);
    tcase_add_test(tests, brotli_decodes_what_pyarrow_encodes);
    tcase_add_test(tests, a_window_that_cannot_fit_says_how_much_memory_it_takes);
    tcase_add_test(tests, a_codec_that_the_build_lacks_names_its_package);
    tcase_add_test(tests, the_checksum_is_zlibs_at_any_size);
    suite_add_tcase(suite, tests);
    return suite;
}
