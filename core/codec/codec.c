/* codec.c: what all codecs share: pages, the room for a decoder's window, and the refusal of one that a build lacks. */
#include "codec/codec.h"

#include "sched/spillable.h"

/* A window cannot spill, so it may take three eighths of the budget. */
static uint64_t memory_for(size_t window) { return (uint64_t)window * 8 / 3; }

void *dt_library_allocate(void *memory, size_t size) { return dt_alloc(memory, size); }

void dt_library_release(void *memory, void *block) {
    (void)memory;
    dt_free(block);
}

dt_status dt_codec_check(const dt_codec_class *codec, bool encodes, dt_error *error) {
    if (encodes ? codec->new_encoder : codec->new_decoder) return DT_OK;
    dt_status code = encodes ? DT_BAD_OPTION : DT_BAD_DATA;
    const char *verb = encodes ? "write" : "read";
#ifdef __wasm__
    return dt_fail(error, code, "Dovetail for WebAssembly cannot %s %s; use gzip, or a native build", verb,
                   codec->name);
#else
    return dt_fail(error, code,
                   "this build of Dovetail cannot %s %s; install that library (on Debian: %s), and build or install "
                   "Dovetail again",
                   verb, codec->name, codec->package);
#endif
}

void dt_coder_start_page(dt_coder *coder, uint64_t size, bool is_in_place) {
    coder->is_page = true;
    coder->is_in_place = is_in_place;
    coder->page_size = size;
    coder->given = 0;
    coder->wants_window = false;
    coder->methods->reset(coder);
}

dt_poll dt_decode(dt_coder *decoder, dt_context *context, dt_fuel *fuel) {
    dt_poll poll;
    do {
        if (decoder->wants_window) {
            decoder->problem = NULL;
            if (memory_for(decoder->window) > dt_memory_limit(context->memory)) return DT_POLL_FAILED;
            if (!dt_reserve(context, decoder->window)) return DT_POLL_WAIT_MEMORY;
        }
        poll = decoder->methods->run(decoder, DT_FLUSH_NONE, fuel);
    } while (poll == DT_POLL_WAIT_MEMORY);
    return poll;
}

dt_poll dt_fail_window(const dt_coder *decoder, const dt_codec_class *codec, dt_context *context) {
    uint64_t needed = memory_for(decoder->window);
    if (needed <= dt_memory_limit(context->memory)) return dt_poll_no_memory(context);
    return dt_poll_fail(context, DT_NO_MEMORY,
                        "the %s data has a window of %s, which takes a `memory` of at least %lluMB; raise that option",
                        codec->name, dt_spell_size(decoder->window).text,
                        (unsigned long long)((needed + DT_MIB - 1) / DT_MIB));
}
