/* host_text.h: a text that is made for a host outside any engine, and copied into the host's own buffer. */
#ifndef DT_HOST_HOST_TEXT_H
#define DT_HOST_HOST_TEXT_H

#include "base/string.h"

static inline dt_string dt_host_text_new(void) {
    dt_memory *memory = dt_memory_new(NULL, SIZE_MAX, false);
    return (dt_string){memory, .failed = !memory};
}

/* Frees the text. Sets `size`, and writes the text if it fits in `capacity`; otherwise answers DT_AGAIN. */
dt_status dt_host_text_hand_over(dt_string *text, char *out, size_t capacity, size_t *size, dt_error *error);

#endif
