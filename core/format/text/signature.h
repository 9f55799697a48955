/* signature.h: what the first and last bytes of a file say about it. */
#ifndef DT_FORMAT_TEXT_SIGNATURE_H
#define DT_FORMAT_TEXT_SIGNATURE_H

#include "base/error.h"

/* No more of a file's head than this is looked at. */
#define DT_HEAD_BYTES 512

/* Fails on a file that is no text, and says what it is and what to do about it. */
dt_status dt_check_is_text(dt_slice head, const char *name, dt_error *error);

/* DOS ends a file with Ctrl-Z, and tools that write whole blocks fill the last with zeros. */
static inline bool dt_is_padding(char byte) { return byte == 0 || byte == 0x1a; }

/* Of the bytes at the end. */
static inline size_t dt_count_padding(dt_slice text) {
    size_t count = 0;
    while (count < text.size && dt_is_padding(text.data[text.size - 1 - count])) count++;
    return count;
}

#endif
