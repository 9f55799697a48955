/* codec.h: the registry of compression methods, and the one interface to them all.
 * A coder allocates from the budget, and can pause anywhere in its input or its output. */
#ifndef DT_CODEC_CODEC_H
#define DT_CODEC_CODEC_H

#include "sched/context.h"

/* No codec's magic is longer, nor any format's. */
#define DT_MAGIC_BYTES 8

typedef enum dt_flush {
    DT_FLUSH_NONE, /* Output may be held back until there is more input. */
    DT_FLUSH_ALL,  /* A reader of the output gets all of the input so far. */
    DT_FLUSH_END   /* The input is complete. */
} dt_flush;

typedef struct dt_coder dt_coder;

typedef struct dt_coder_class {
    /* Answers READY once all input is taken and flushed as asked, WAIT_OUTPUT if the room runs out first, YIELD, or
     * FAILED. After a pause it is called with the same `flush`, which a decoder ignores. A decoder may also answer
     * WAIT_MEMORY, which dt_decode deals with, and WAIT_INPUT, which dt_decode describes. */
    dt_poll (*run)(dt_coder *coder, dt_flush flush, dt_fuel *fuel);
    void (*reset)(dt_coder *coder); /* Starts a new stream. */
    void (*free)(dt_coder *coder);
} dt_coder_class;

/* An encoder or a decoder. Its owner sets the input and the output, and `run` moves them on. */
struct dt_coder {
    const dt_coder_class *methods;
    dt_slice input;
    char *output;
    size_t room;
    bool is_complete;    /* A decoder's input so far is a whole stream. */
    const char *problem; /* After FAILED: what is wrong with the input, or NULL if there was no memory. */
    size_t window;       /* The bytes that a decoder last asked for, in which to keep its recent output. */
    bool wants_window;   /* It has yet to allocate them. */
    bool is_page;        /* These three are set by dt_coder_start_page. */
    bool is_in_place;
    uint64_t page_size;
    uint64_t given; /* The output since the page began. */
};

typedef struct dt_codec_class {
    const char *name;
    const char *ending, *magic; /* Of its files. NULL for a codec of bare blocks. */
    /* Both give NULL when there is no memory. Either is NULL if the build lacks it: see dt_codec_check. */
    dt_coder *(*new_encoder)(dt_memory *memory);
    dt_coder *(*new_decoder)(dt_memory *memory);
    const char *package; /* The library that a build may lack, as Debian names it. */
} dt_codec_class;

extern const dt_codec_class dt_gzip_codec, dt_zstd_codec, dt_brotli_codec;
/* These two are for pages only. The LZ4 decoder tells a bare block, Hadoop's framing and the LZ4 frame apart.
 * The Snappy encoder takes 64 KB at a time, and waits for output until it has DT_SNAPPY_ROOM of what it takes. */
extern const dt_codec_class dt_snappy_codec, dt_lz4_codec;
#define DT_SNAPPY_ROOM(size) ((size) + (size) / 6 + 48)
/* The codec of the frames of a block, with `compression = "zlib"`. */
extern const dt_codec_class dt_deflate_codec;

/* The codecs of whole files, from 0. NULL after the last. */
const dt_codec_class *dt_codec_at(uint32_t index);
/* Takes a codec's ending off `path`, if it has one. */
const dt_codec_class *dt_codec_by_ending(dt_slice *path);
/* Finds the codec whose magic starts `head`, or else one whose magic starts with all of `head`. */
const dt_codec_class *dt_codec_by_magic(dt_slice head);

/* Fails if this build lacks the encoder or the decoder, and says what adds it. The caller prepends the place. */
dt_status dt_codec_check(const dt_codec_class *codec, bool encodes, dt_error *error);

/* Starts a page: a stream whose plain size is known. `is_in_place` promises a decoder one output buffer of that size,
 * which its owner neither moves nor changes. It then needs no window of its own. */
void dt_coder_start_page(dt_coder *coder, uint64_t size, bool is_in_place);
/* Runs a decoder, and makes room in the budget for its window. WAIT_INPUT asks for the page's input again from its
 * start, while the output goes on from where it is: Snappy's window grows that way, when a copy reaches beyond it. */
dt_poll dt_decode(dt_coder *decoder, dt_context *context, dt_fuel *fuel);
/* Words a failure of dt_decode that has no `problem`: how much `memory` the window takes. The caller prepends the
 * place. */
dt_poll dt_fail_window(const dt_coder *decoder, const dt_codec_class *codec, dt_context *context);

/* For a decoder, before it allocates a window: true if it must answer WAIT_MEMORY first. */
static inline bool dt_decoder_asks_for(dt_coder *decoder, size_t window) {
    decoder->window = window;
    return decoder->wants_window = !decoder->wants_window;
}

/* The budget as a library takes it: `memory` is its opaque pointer. */
void *dt_library_allocate(void *memory, size_t size);
void dt_library_release(void *memory, void *block);

static inline void dt_coder_take(dt_coder *coder, size_t size) {
    coder->input.data += size;
    coder->input.size -= size;
}

static inline void dt_coder_give(dt_coder *coder, size_t size) {
    coder->output += size;
    coder->room -= size;
    coder->given += size;
}

/* A decoder that has no room may then hold nothing more, and need only the input of its trailer. */
static inline bool dt_decoder_has_given_page(const dt_coder *decoder) {
    return decoder->is_page && decoder->given == decoder->page_size;
}

/* Whether the two agree as far as both go. A NULL magic agrees with nothing. */
static inline bool dt_magic_agrees(const char *magic, dt_slice head) {
    return magic && memcmp(magic, head.data, DT_MIN(strlen(magic), head.size)) == 0;
}

static inline void dt_coder_free(dt_coder *coder) {
    if (coder) coder->methods->free(coder);
}

#endif
