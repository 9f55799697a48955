/* string.c: bytes that grow by doubling. */
/* Optimise: rows */
#include "base/string.h"

#include "base/json.h"
#include "base/number.h"

#include <stdio.h>

char *dt_string_room(dt_string *string, size_t more) {
    if (string->failed) return NULL;
    if (!string->data || more > string->capacity - string->size) {
        size_t capacity = DT_MAX(string->size + more, DT_MAX(2 * string->capacity, (size_t)240));
        char *data = more < SIZE_MAX / 2 ? dt_resize(string->memory, string->data, capacity) : NULL;
        string->failed = !data;
        if (!data) return NULL;
        string->data = data;
        string->capacity = capacity;
    }
    return string->data + string->size;
}

void dt_string_append(dt_string *string, dt_slice text) {
    char *room = dt_string_room(string, text.size);
    if (!room || !text.size) return;
    memcpy(room, text.data, text.size);
    string->size += text.size;
}

void dt_string_append_text(dt_string *string, const char *text) { dt_string_append(string, dt_slice_of(text)); }

void dt_string_format(dt_string *string, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = dt_string_room(string, size + 1);
    if (!room) return;
    va_start(arguments, format);
    string->size += (size_t)vsnprintf(room, size + 1, format, arguments);
    va_end(arguments);
}

void dt_string_append_int(dt_string *string, int64_t value) {
    char *room = dt_string_room(string, DT_NUMBER_TEXT_MAX);
    if (room) string->size += dt_format_int64(value, room);
}

void dt_string_append_float(dt_string *string, double value) {
    char *room = dt_string_room(string, DT_NUMBER_TEXT_MAX);
    if (room) string->size += dt_format_float64(value, room);
}

void dt_string_append_json(dt_string *string, dt_slice text) {
    char *room = dt_string_room(string, dt_json_escaped_size(text.data, text.size));
    if (room) string->size += dt_json_escape(text.data, text.size, room);
}

void dt_string_clear(dt_string *string) {
    dt_free(string->data);
    *string = (dt_string){.memory = string->memory};
}
