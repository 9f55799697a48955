/* posix_decoder.c: text encodings, through iconv. */
#include "os/os.h"

#ifndef _WIN32

#include <errno.h>
#include <iconv.h>

#ifdef __APPLE__
/* There iconv is a library apart from libc. Finding it at run time spares every host a linker flag. */
#include <dlfcn.h>
#define ICONV(function, name) ((__typeof__(&function))dlsym(dlopen("/usr/lib/libiconv.2.dylib", RTLD_LAZY), name))
#else
#define ICONV(function, name) function
#endif

struct dt_decoder {
    iconv_t state;
    size_t unit_bytes; /* How far on the next character may start, after one that is refused. */
};

static dt_status open_iconv(dt_memory *memory, const char *encoding, dt_decoder **out) {
    dt_decoder *decoder = *out = dt_alloc(memory, sizeof *decoder);
    if (!decoder) return DT_NO_MEMORY;
    bool is_utf = strncmp(encoding, "utf", 3) == 0;
    decoder->unit_bytes = is_utf && strstr(encoding, "32") ? 4 : is_utf && strstr(encoding, "16") ? 2 : 1;
    decoder->state = ICONV(iconv_open, "iconv_open")("UTF-8", encoding);
    if ((intptr_t)decoder->state != -1) return DT_OK;
    dt_status status = errno == EINVAL ? DT_BAD_OPTION : DT_NO_MEMORY;
    dt_free(decoder);
    *out = NULL;
    return status;
}

static size_t decode_with_iconv(dt_decoder *decoder, const char *bytes, size_t size, bool is_last, size_t *used,
                                char *out) {
    char *from = (char *)bytes, *to = out;
    size_t left = size, room = DT_DECODING_GROWTH * size + DT_DECODING_SLACK;
    while (left > 0 && ICONV(iconv, "iconv")(decoder->state, &from, &left, &to, &room) == SIZE_MAX) {
        if (errno == E2BIG || room == 0 || (errno == EINVAL && !is_last)) break;
        size_t refused = errno == EINVAL ? left : DT_MIN(left, decoder->unit_bytes);
        from += refused;
        left -= refused;
        *to++ = DT_UNDECODED;
        room--;
    }
    /* Some encodings hold a letter back, in case an accent follows it. */
    if (is_last && left == 0) ICONV(iconv, "iconv")(decoder->state, NULL, NULL, &to, &room);
    *used = size - left;
    return (size_t)(to - out);
}

static void close_iconv(dt_decoder *decoder) {
    ICONV(iconv_close, "iconv_close")(decoder->state);
    dt_free(decoder);
}

const dt_decoder_class dt_os_decoders = {open_iconv, decode_with_iconv, close_iconv};

#endif
