/* decoder.h: the platform's way from bytes in a named encoding to UTF-8. os/ supplies it, and an engine lends it. */
#ifndef DT_BASE_DECODER_H
#define DT_BASE_DECODER_H

#include "base/memory.h"

/* What a decoder writes for a sequence that its encoding refuses. UTF-8 never holds this byte, so such a sequence is
 * then treated as invalid UTF-8 is. */
#define DT_UNDECODED ((char)0xFE)

/* The room for the UTF-8 of so many bytes is GROWTH for each, and SLACK for what the decoder has held back. */
enum { DT_DECODING_GROWTH = 4, DT_DECODING_SLACK = 16 };

typedef struct dt_decoder dt_decoder;

typedef struct dt_decoder_class {
    /* DT_BAD_OPTION if the platform does not know the name, which is in lower case. No failure is worded. */
    dt_status (*open)(dt_memory *memory, const char *encoding, dt_decoder **out);
    /* Returns how much it wrote. It may leave a character that is cut off out of `*used`, unless `is_last`. */
    size_t (*decode)(dt_decoder *decoder, const char *bytes, size_t size, bool is_last, size_t *used, char *out);
    void (*close)(dt_decoder *decoder);
} dt_decoder_class;

#endif
