/* encoding.h: what the first bytes of a file say that it is, and other encodings as UTF-8. */
#ifndef DT_FORMAT_ENCODING_H
#define DT_FORMAT_ENCODING_H

#include "base/slice.h"

typedef enum dt_encoding {
    DT_ENCODING_UNKNOWN,
    DT_ENCODING_UTF8,
    DT_ENCODING_UTF16LE,
    DT_ENCODING_UTF16BE,
    DT_ENCODING_WINDOWS_1252
} dt_encoding;

/* The functions that take a file's head look at no more than this. */
#define DT_HEAD_BYTES 512

const char *dt_encoding_name(dt_encoding encoding);
/* Knows the usual aliases, in any letter case. */
dt_encoding dt_encoding_named(dt_slice name);
/* By a byte order mark, whose size it stores, or by the zeros of UTF-16. */
dt_encoding dt_encoding_detect(dt_slice head, size_t *mark_size);
/* NULL for text. Otherwise what the file is and what to do about it, to follow "this is ". */
const char *dt_describe_non_text(dt_slice head);

/* Converts whole characters from `*from` up to `end`, moving both pointers. The output lies earlier in the same
 * buffer, and stops before it would overtake the input. False at an unpaired surrogate. */
bool dt_transcode(dt_encoding encoding, const char **from, const char *end, char **to);

#endif
