/* codec.h: the registry of compression methods, and the one interface to them all.
 * A coder allocates from the budget, and can pause anywhere in its input or its output. */
#ifndef DT_CODEC_CODEC_H
#define DT_CODEC_CODEC_H

#include "base/memory.h"
#include "sched/poll.h"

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
     * FAILED. After a pause it is called with the same `flush`, which a decoder ignores. */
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
};

typedef struct dt_codec_class {
    const char *name;
    const char *ending, *magic;                  /* Of its files. NULL for a codec of bare blocks. */
    dt_coder *(*new_encoder)(dt_memory *memory); /* Both give NULL when there is no memory. */
    dt_coder *(*new_decoder)(dt_memory *memory);
} dt_codec_class;

/* The codec of the frames of a block, with `compression = "zlib"`. */
extern const dt_codec_class dt_deflate_codec;

/* The codecs of whole files, from 0. NULL after the last. */
const dt_codec_class *dt_codec_at(uint32_t index);
/* Takes a codec's ending off `path`, if it has one. */
const dt_codec_class *dt_codec_by_ending(dt_slice *path);
/* Finds the codec whose magic starts `head`, or else one whose magic starts with all of `head`. */
const dt_codec_class *dt_codec_by_magic(dt_slice head);

/* Whether the two agree as far as both go. A NULL magic agrees with nothing. */
static inline bool dt_magic_agrees(const char *magic, dt_slice head) {
    return magic && memcmp(magic, head.data, DT_MIN(strlen(magic), head.size)) == 0;
}

static inline void dt_coder_free(dt_coder *coder) {
    if (coder) coder->methods->free(coder);
}

#endif
