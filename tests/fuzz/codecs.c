/* codecs.c: the input is a page, after a byte that chooses its pieces and three that give its plain size. It must
 * decode alike in place and in pieces. The same bytes, taken as plain, must come back from the encoder. */
#include "fuzz/trial.h"

#include "codec/pages.h"
#include "sched/spillable.h"

enum { HEAD_BYTES = 4, MOST_PLAIN = 1 << 19 };

static void check_round_trip(dt_context *context, const dt_codec_class *codec, dt_coder *decoder, dt_slice plain,
                             pieces most) {
    dt_coder *encoder = codec->new_encoder(context->memory);
    char *page = malloc(DT_SNAPPY_ROOM(plain.size)), *back = malloc(plain.size + 1);
    dt_slice stored = {page, encode_page(encoder, plain, page)};
    if (decode_page(context, decoder, stored, back, plain.size, most) != DT_POLL_READY) abort();
    if (memcmp(back, plain.data, plain.size) != 0) abort();
    dt_coder_free(encoder);
    free(page);
    free(back);
}

static void fuzz_codec(const dt_codec_class *codec, dt_slice input) {
    if (input.size < HEAD_BYTES || !codec->new_decoder) return;
    dt_memory *memory = dt_memory_new(NULL, 8 * DT_MIB, false);
    dt_context context = {.memory = memory, .spillables = &(dt_spillables){.memory = memory}};
    uint32_t head = dt_load32(input.data);
    size_t size = (head >> 8) % MOST_PLAIN;
    pieces most = {(size_t)1 << (head & 15), (size_t)16 << (head >> 4 & 15)};
    dt_slice page = {input.data + HEAD_BYTES, input.size - HEAD_BYTES};
    dt_coder *decoder = codec->new_decoder(memory);
    char *whole = malloc(size + !size), *pieced = malloc(size + !size);
    bool is_whole = decode_page(&context, decoder, page, whole, size, (pieces){SIZE_MAX, 0}) == DT_POLL_READY;
    bool is_pieced = decode_page(&context, decoder, page, pieced, size, most) == DT_POLL_READY;
    /* libzstd checks a frame's window only where it keeps one. */
    if (!codec->package && (is_whole != is_pieced || (is_whole && memcmp(whole, pieced, size) != 0))) abort();
    if (codec->new_encoder) check_round_trip(&context, codec, decoder, page, most);
    dt_coder_free(decoder);
    free(whole);
    free(pieced);
    dt_memory_release(memory);
}

void fuzz_snappy(trial *t, dt_slice input) { (void)t, fuzz_codec(&dt_snappy_codec, input); }
void fuzz_lz4(trial *t, dt_slice input) { (void)t, fuzz_codec(&dt_lz4_codec, input); }
void fuzz_zstd(trial *t, dt_slice input) { (void)t, fuzz_codec(&dt_zstd_codec, input); }

/* A short page, and one that is longer than a ring. */
static void save_encoded_seeds(const char *folder, const dt_codec_class *codec) {
    static char plain[70000], seed[HEAD_BYTES + DT_SNAPPY_ROOM(sizeof plain)];
    if (!codec->new_encoder) return;
    for (size_t i = 0; i < sizeof plain; i++) plain[i] = (char)(i < 400 ? i * i / 64 % 11 : i % 3);
    dt_memory *memory = dt_memory_new(NULL, 8 * DT_MIB, false);
    dt_coder *encoder = codec->new_encoder(memory);
    for (uint32_t size = 700; size <= sizeof plain; size *= 100) {
        dt_store32(seed, size << 8 | 0x77);
        save_seed(folder,
                  (dt_slice){seed, HEAD_BYTES + encode_page(encoder, (dt_slice){plain, size}, seed + HEAD_BYTES)});
    }
    dt_coder_free(encoder);
    dt_memory_release(memory);
}

void save_snappy_seeds(const char *folder) { save_encoded_seeds(folder, &dt_snappy_codec); }
void save_zstd_seeds(const char *folder) { save_encoded_seeds(folder, &dt_zstd_codec); }

/* Of 1,024 plain bytes, in each framing. */
void save_lz4_seeds(const char *folder) {
#define BLOCK "\x3fxyz\3\0\xff\xff\xff\xe8\x50tails"
#define SEED(text) save_seed(folder, (dt_slice){"\x11\0\4\0" text, HEAD_BYTES + sizeof(text) - 1})
    SEED(BLOCK);
    SEED("\0\0\4\0\0\0\0\x10" BLOCK);
    SEED("\4\x22\x4d\x18\x60\x40\x82\x10\0\0\0" BLOCK "\0\0\0\0");
}
