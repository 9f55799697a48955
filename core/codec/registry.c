/* registry.c: the list of codecs for whole files. A new codec is added here and nowhere else. */
#include "base/utf8.h"
#include "codec/codec.h"

static const dt_codec_class *const codecs[] = {&dt_gzip_codec, &dt_zstd_codec, NULL};

const dt_codec_class *dt_codec_at(uint32_t index) { return index < DT_COUNT_OF(codecs) ? codecs[index] : NULL; }

const dt_codec_class *dt_codec_by_ending(dt_slice *path) {
    const dt_codec_class *const *codec = codecs;
    while (*codec && !dt_ascii_ends_with(*path, (*codec)->ending)) codec++;
    if (*codec) path->size -= strlen((*codec)->ending);
    return *codec;
}

const dt_codec_class *dt_codec_by_magic(dt_slice head) {
    const dt_codec_class *const *codec = codecs;
    while (*codec && !dt_magic_agrees((*codec)->magic, head)) codec++;
    /* A zstd file may start with a frame to be skipped, as those of pzstd do. */
    return !*codec && dt_magic_agrees("P*M\x18", head) ? &dt_zstd_codec : *codec;
}
