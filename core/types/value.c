/* value.c: spells one value. */
/* Optimise: rows */
#include "types/value.h"

#include "base/json.h"

#include <stdio.h>

dt_slice dt_value_spell(const dt_value *value, char scratch[DT_SPELLING_MAX]) {
    assert(!dt_type_is_nested(value->type));
    size_t (*format)(const dt_value *, char *) = dt_type_describe(value->type)->format;
    if (format) return (dt_slice){scratch, format(value, scratch)};
    return dt_type_is_view(value->type) ? value->text : dt_slice_of("");
}

/* ---- JSON ---- */

/* Counts every byte, and writes those that fit. */
typedef struct json_writer {
    char *out;
    size_t size, capacity;
} json_writer;

static void put(json_writer *json, dt_slice text) {
    if (text.size && json->size < json->capacity)
        memcpy(json->out + json->size, text.data, DT_MIN(text.size, json->capacity - json->size));
    json->size += text.size;
}

static void put_string(json_writer *json, dt_slice text) {
    put(json, dt_slice_of("\""));
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *special = dt_json_skip_plain(at, end);
        put(json, (dt_slice){at, (size_t)(special - at)});
        if (special == end) break;
        char escape[8];
        put(json, (dt_slice){escape + 1, dt_json_escape(special, 1, escape) - 2});
        at = special + 1;
    }
    put(json, dt_slice_of("\""));
}

/* As the writers do: a quote, a backslash and what is not printable ASCII become \xFF. */
static void put_bytes(json_writer *json, dt_slice bytes) {
    put(json, dt_slice_of("\""));
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        char escape[] = {'\\', '\\', 'x', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
        bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\'' && byte != '\\';
        put(json, is_plain ? (dt_slice){bytes.data + i, 1} : (dt_slice){escape, sizeof escape});
    }
    put(json, dt_slice_of("\""));
}

static DT_NO_INLINE void put_scalar(json_writer *json, const dt_value *value, bool as_string) {
    char scratch[DT_SPELLING_MAX];
    dt_slice text = value->is_null ? dt_slice_of("null") : dt_value_spell(value, scratch);
    if (!as_string && (value->is_null || dt_spells_as_json(value->type, value->word))) {
        put(json, text);
    } else if (value->type == DT_BYTES) {
        put_bytes(json, text);
    } else {
        put_string(json, text);
    }
}

static void put_value(json_writer *json, const dt_value *value) {
    if (value->is_null || !dt_type_is_nested(value->type)) {
        put_scalar(json, value, false);
        return;
    }
    int32_t id = dt_type_id(value->type);
    dt_elements elements = dt_elements_of(value->type, value->text);
    dt_value element;
    put(json, dt_slice_of(id == DT_LIST ? "[" : "{"));
    for (size_t i = 0; dt_elements_next(&elements, &element); i++) {
        if (i) put(json, dt_slice_of(","));
        if (id == DT_STRUCT) put_string(json, elements.type->members[i % elements.type->count].name);
        if (id == DT_MAP) put_scalar(json, &element, true);
        if (id == DT_MAP && !dt_elements_next(&elements, &element)) element.is_null = true;
        if (id != DT_LIST) put(json, dt_slice_of(":"));
        put_value(json, &element);
    }
    put(json, dt_slice_of(id == DT_LIST ? "]" : "}"));
}

size_t dt_value_write_json(const dt_value *value, char *out, size_t capacity) {
    json_writer json = {.capacity = capacity};
    json.out = out;
    put_value(&json, value);
    return json.size;
}

void dt_value_append_json(dt_string *json, const dt_value *value) {
    for (size_t size = DT_SPELLING_MAX; dt_string_room(json, size);) {
        size_t room = json->capacity - json->size;
        size = dt_value_write_json(value, json->data + json->size, room);
        if (size > room) continue;
        json->size += size;
        return;
    }
}

dt_quoted dt_value_quote(const dt_value *value) {
    dt_quoted quoted;
    char scratch[sizeof quoted.text];
    if (value->is_null) return (dt_quoted){"NULL"};
    if (dt_type_is_text(value->type)) return dt_quote(value->text);
    if (dt_type_is_nested(value->type)) {
        size_t size = dt_value_write_json(value, scratch, sizeof scratch);
        return dt_quote((dt_slice){scratch, DT_MIN(size, sizeof scratch)});
    }
    dt_slice text = dt_value_spell(value, scratch);
    snprintf(quoted.text, sizeof quoted.text, "%.*s", DT_SLICE_ARGS(text));
    return quoted;
}
