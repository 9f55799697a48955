/* host_text.c: hands a text to a host. */
#include "host/host_text.h"

dt_status dt_host_text_hand_over(dt_string *text, char *out, size_t capacity, size_t *size, dt_error *error) {
    dt_status status = text->size > capacity ? DT_AGAIN : DT_OK;
    if (text->failed) status = dt_fail(error, DT_NO_MEMORY, "out of memory: the system would give none for a text");
    if (status == DT_OK && text->size) memcpy(out, text->data, text->size);
    *size = text->size;
    dt_string_clear(text);
    dt_memory_release(text->memory);
    return status;
}
