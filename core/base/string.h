/* string.h: bytes that grow. Start with {.memory = memory}.
 * Running out of memory is sticky, so a writer appends freely and checks `failed` once. */
#ifndef DT_BASE_STRING_H
#define DT_BASE_STRING_H

#include "base/memory.h"

typedef struct dt_string {
    dt_memory *memory;
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} dt_string;

/* Returns room for `more` bytes at the end, or NULL. The caller adds what it wrote to `size`. */
char *dt_string_room(dt_string *string, size_t more);
void dt_string_append(dt_string *string, dt_slice text);
void dt_string_append_text(dt_string *string, const char *text);
DT_PRINTF(2, 3) void dt_string_format(dt_string *string, const char *format, ...);
void dt_string_append_int(dt_string *string, int64_t value);
void dt_string_append_float(dt_string *string, double value);
/* As a JSON string, with its quotes. */
void dt_string_append_json(dt_string *string, dt_slice text);
void dt_string_clear(dt_string *string); /* Frees the bytes; the string can be used again. */

static inline dt_slice dt_string_slice(const dt_string *string) {
    return (dt_slice){string->data ? string->data : "", string->size};
}

#endif
