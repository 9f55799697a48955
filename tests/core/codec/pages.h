/* pages.h: a page through a coder, as its owner would drive it, in pieces of any size. */
#ifndef DT_TESTS_CODEC_PAGES_H
#define DT_TESTS_CODEC_PAGES_H

#include "codec/codec.h"

#include <stdlib.h>

typedef struct pieces {
    size_t input, output; /* An output of 0 decodes in place. */
} pieces;

/* READY, FAILED, or DONE for a page that is too short or too long. Each piece of input is a block of its own, so that
 * the sanitizers see a read past it. */
static inline dt_poll decode_page(dt_context *context, dt_coder *decoder, dt_slice page, char *plain, size_t size,
                                  pieces most) {
    dt_coder_start_page(decoder, size, !most.output);
    decoder->input.size = 0;
    decoder->output = plain;
    decoder->room = most.output ? 0 : size;
    char *piece = NULL;
    dt_poll poll = DT_POLL_READY;
    for (size_t at = 0; poll != DT_POLL_FAILED;) {
        if (poll == DT_POLL_WAIT_INPUT) at = 0;
        if (poll == DT_POLL_READY || poll == DT_POLL_WAIT_INPUT) {
            size_t part = DT_MIN(most.input, page.size - at);
            if (!part) break;
            free(piece);
            piece = malloc(part);
            decoder->input = (dt_slice){memcpy(piece, page.data + at, part), part};
            at += part;
        }
        if (most.output) decoder->room = DT_MIN(most.output, (size_t)(plain + size - decoder->output));
        bool is_full = !decoder->room;
        poll = dt_decode(decoder, context, &(dt_fuel){DT_QUANTUM_FUEL});
        if (poll == DT_POLL_WAIT_OUTPUT && is_full) break;
    }
    free(piece);
    if (poll == DT_POLL_FAILED) return poll;
    return decoder->is_complete && decoder->output == plain + size ? DT_POLL_READY : DT_POLL_DONE;
}

/* Gives the size. There must be DT_SNAPPY_ROOM. */
static inline size_t encode_page(dt_coder *encoder, dt_slice plain, char *page) {
    dt_coder_start_page(encoder, plain.size, false);
    encoder->input = plain;
    encoder->output = page;
    encoder->room = DT_SNAPPY_ROOM(plain.size);
    while (encoder->methods->run(encoder, DT_FLUSH_END, &(dt_fuel){1}) == DT_POLL_YIELD) continue;
    return (size_t)(encoder->output - page);
}

#endif
