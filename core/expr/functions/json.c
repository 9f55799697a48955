/* json.c: reaching into json values. A path is $ and steps such as .key, ."a key", [0] and [-1]; or a JSON pointer
 * such as /a/0; or one bare key; or an index. What it finds keeps its spelling. */
/* Optimise: rows */
#include "base/json.h"

#include "base/number.h"
#include "base/utf8.h"
#include "expr/functions/nested.h"

typedef struct step {
    dt_slice key; /* Its data is NULL when it selects no member. */
    bool has_index, in_pointer;
    int64_t index;
} step;

/* Walks a path. Its first character says which kind it is. */
typedef struct path_reader {
    const char *at, *end;
    char kind;
} path_reader;

static path_reader path_of(dt_slice text) {
    char kind = text.size ? text.data[0] : '$';
    return (path_reader){text.data + (text.size && kind == '$'), text.data + text.size, kind};
}

static bool accept(path_reader *path, char expected) {
    if (path->at == path->end || *path->at != expected) return false;
    path->at++;
    return true;
}

static dt_slice take_until(path_reader *path, char stop, char other_stop) {
    const char *start = path->at;
    while (path->at < path->end && *path->at != stop && *path->at != other_stop) path->at++;
    return (dt_slice){start, (size_t)(path->at - start)};
}

static bool read_index(dt_slice digits, step *next) {
    return next->has_index = dt_parse_int64(digits.data, digits.size, &next->index) == DT_NUMBER_OK;
}

/* False when the path is malformed. */
static bool read_step(path_reader *path, step *next) {
    *next = (step){.in_pointer = path->kind == '/'};
    if (next->in_pointer) {
        path->at++;
        next->key = take_until(path, '/', '/');
        next->has_index = read_index(next->key, next) && next->index >= 0;
        return true;
    }
    if (path->kind != '$') {
        next->key = (dt_slice){path->at, (size_t)(path->end - path->at)};
        path->at = path->end;
        return true;
    }
    if (accept(path, '[')) {
        bool from_end = accept(path, '#');
        return read_index(take_until(path, ']', ']'), next) && accept(path, ']') && (!from_end || next->index < 0);
    }
    if (!accept(path, '.')) return false;
    if (accept(path, '"')) {
        next->key = take_until(path, '"', '"');
        return accept(path, '"');
    }
    next->key = take_until(path, '.', '[');
    return next->key.size && !dt_slice_is(next->key, "*");
}

static bool is_valid_path(dt_slice text) {
    step next;
    for (path_reader path = path_of(text); path.at < path.end;)
        if (!read_step(&path, &next)) return false;
    return true;
}

static const char path_cure[] = "write it as $.a[0].b, with no wildcards";

static bool check_path(dt_binder *binder, dt_expr *call) {
    const dt_expr *path = call->operands[1];
    call->can_fail |= path->kind != DT_EXPR_CONSTANT;
    if (path->kind != DT_EXPR_CONSTANT || is_valid_path(path->value.text)) return true;
    return dt_bind_fail(binder, "%s is not a json path; %s", dt_quote(path->value.text).text, path_cure);
}

/* ---- Walking ---- */

typedef struct walker {
    dt_call *call;
    dt_string scratch; /* For keys with escapes. */
} walker;

/* In a pointer, ~0 stands for ~ and ~1 for /. */
static bool is_pointer_to(dt_slice token, dt_slice key) {
    size_t matched = 0;
    for (size_t i = 0; i < token.size; i++) {
        char c = token.data[i];
        if (c == '~' && i + 1 < token.size) c = token.data[++i] == '1' ? '/' : '~';
        if (matched == key.size || key.data[matched++] != c) return false;
    }
    return matched == key.size;
}

static bool is_key(walker *walk, const dt_json_value *key, const step *wanted) {
    dt_slice name = {key->text + 1, key->size - 2};
    if (key->has_escapes) {
        char *room = dt_string_room(&walk->scratch, key->size);
        if (!room) {
            dt_call_no_memory(walk->call);
            return false;
        }
        name = (dt_slice){room, dt_json_unescape(key, room, NULL)};
    }
    return wanted->in_pointer ? is_pointer_to(wanted->key, name) : dt_slice_equals(wanted->key, name);
}

/* 0 for what is not an array. */
static int64_t count_elements(const dt_json_value *array) {
    dt_json_scanner elements = dt_json_scan(array->text, array->size);
    int64_t count = 0;
    if (dt_json_enter_array(&elements))
        for (dt_json_value element; dt_json_next_element(&elements, &element);) count++;
    return count;
}

/* Replaces the value with its member or element. */
static bool descend(walker *walk, dt_json_value *value, const step *next) {
    dt_json_scanner members = dt_json_scan(value->text, value->size), elements = members;
    if (next->key.data && dt_json_enter_object(&members)) {
        for (dt_json_value key; dt_json_next_member(&members, &key, value);)
            if (is_key(walk, &key, next)) return true;
    } else if (next->has_index && dt_json_enter_array(&elements)) {
        int64_t index = next->index < 0 ? next->index + count_elements(value) : next->index;
        while (index >= 0 && dt_json_next_element(&elements, value))
            if (index-- == 0) return true;
    }
    return false;
}

static bool find(walker *walk, uint32_t row, dt_json_value *value) {
    dt_call *call = walk->call;
    dt_slice document = dt_call_text(call, 0, row);
    *value = (dt_json_value){.text = document.data, .size = document.size};
    if (!dt_call_has(call, 1)) return true;
    if (dt_call_type(call, 1) == DT_INT64)
        return descend(walk, value, &(step){.has_index = true, .index = dt_call_int(call, 1, row)});
    path_reader path = path_of(dt_call_text(call, 1, row));
    dt_json_scanner whole = dt_json_scan(document.data, document.size);
    bool found = path.at < path.end || dt_json_read_value(&whole, value);
    for (step next; path.at < path.end; found = found && descend(walk, value, &next)) {
        if (read_step(&path, &next)) continue;
        dt_call_fail(call, row, DT_BAD_DATA, "a json path is malformed", path_cure);
        return false;
    }
    return found;
}

size_t dt_expr_unescape(dt_context *context, const dt_json_value *string, char *out) {
    const char *lone = NULL;
    size_t size = dt_json_unescape(string, out, &lone);
    if (lone && context) context->warn(context, "an escape in a json value " DT_JSON_LONE_SURROGATE);
    return size;
}

/* The type of the result says what is wanted of the value at the path. */
static void extract(dt_call *call) {
    walker walk = {call, {.memory = call->evaluation->memory}};
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_json_value value;
        if (!find(&walk, i, &value)) {
            dt_vector_set_null(call->result, i);
        } else if (call->result->type == DT_JSON) {
            dt_call_set_part(call, i, (dt_slice){value.text, value.size});
        } else if (call->result->type == DT_TEXT) {
            dt_call_set_content(call, i, &value);
        } else {
            call->result->ints[i] = count_elements(&value);
        }
    }
    dt_string_clear(&walk.scratch);
}

/* x.name and x[i]: a key is never a path, positions count from 1, and a null is NULL. */
static void subscript(dt_call *call) {
    walker walk = {call, {.memory = call->evaluation->memory}};
    bool by_key = dt_call_type(call, 1) == DT_TEXT;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice document = dt_call_text(call, 0, i);
        dt_json_value value = {.text = document.data, .size = document.size};
        int64_t index = by_key ? 0 : dt_call_int(call, 1, i);
        step next = {by_key ? dt_call_text(call, 1, i) : (dt_slice){0}, index != 0, .index = index - (index > 0)};
        if (descend(&walk, &value, &next) && value.kind != DT_JSON_NULL) {
            dt_call_set_part(call, i, (dt_slice){value.text, value.size});
        } else {
            dt_vector_set_null(call->result, i);
        }
    }
    dt_string_clear(&walk.scratch);
}

/* ---- Keys and lengths ---- */

static void append_content(dt_call *call, dt_string *text, const dt_json_value *string) {
    char *room = dt_string_room(text, string->size);
    if (room) text->size += dt_expr_unescape(call->evaluation->context, string, room);
}

static void list_keys(dt_call *call) {
    walker walk = {call, {.memory = call->evaluation->memory}};
    dt_string list = walk.scratch;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_json_value value, key;
        if (!find(&walk, i, &value)) {
            dt_vector_set_null(call->result, i);
            continue;
        }
        dt_json_scanner members = dt_json_scan(value.text, value.size);
        list.size = 0;
        for (bool is_object = dt_json_enter_object(&members); is_object && dt_json_next_member(&members, &key, &value);) {
            size_t start = list.size;
            append_content(call, &list, &key);
            dt_element_enclose(&list, start);
        }
        dt_call_set_text(call, i, dt_string_slice(&list));
    }
    dt_call_clear_scratch(call, &list);
    dt_string_clear(&walk.scratch);
}

/* That of an array or an object, or of a scalar's content. */
static void length(dt_call *call) {
    dt_string content = {.memory = call->evaluation->memory};
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_slice_trim(dt_call_text(call, 0, i));
        dt_json_scanner members = dt_json_scan(text.data, text.size), scalar = members;
        dt_json_value value = {.text = text.data, .size = text.size}, key;
        int64_t *count = &call->result->ints[i];
        *count = 0;
        if (dt_json_enter_object(&members)) {
            while (dt_json_next_member(&members, &key, &value)) ++*count;
        } else if (text.size && text.data[0] == '[') {
            *count = count_elements(&value);
        } else if (!dt_json_read_value(&scalar, &value) || value.kind == DT_JSON_NULL) {
            dt_vector_set_null(call->result, i);
        } else if (value.kind == DT_JSON_STRING) {
            content.size = 0;
            append_content(call, &content, &value);
            *count = (int64_t)dt_utf8_count(dt_string_slice(&content).data, content.size);
        } else {
            *count = (int64_t)value.size;
        }
    }
    dt_call_clear_scratch(call, &content);
}

const dt_function dt_json_functions[] = {
    {"[]", DT_JSON, {DT_JSON, DT_TEXT}, DT_NEVER_FAILS, .kernel = subscript},
    {"[]", DT_JSON, {DT_JSON, DT_INT64}, DT_NEVER_FAILS, .kernel = subscript},
    {"length,len", DT_INT64, {DT_JSON}, DT_NEVER_FAILS, .kernel = length},
    {"json_keys", DT_ANY, {DT_JSON}, DT_NEVER_FAILS, .kernel = list_keys, .type_of = dt_type_of_texts},
    {"json_keys", DT_ANY, {DT_JSON, DT_TEXT}, DT_NEVER_FAILS, .kernel = list_keys, .type_of = dt_type_of_texts, .prepare = check_path},
    {"json_extract", DT_JSON, {DT_JSON, DT_TEXT}, DT_NEVER_FAILS, .kernel = extract, .prepare = check_path},
    {"json_extract", DT_JSON, {DT_JSON, DT_INT64}, DT_NEVER_FAILS, .kernel = extract},
    {"json_extract_string", DT_TEXT, {DT_JSON, DT_TEXT}, DT_NEVER_FAILS, .kernel = extract, .prepare = check_path},
    {"json_extract_string", DT_TEXT, {DT_JSON, DT_INT64}, DT_NEVER_FAILS, .kernel = extract},
    {"json_array_length", DT_INT64, {DT_JSON}, DT_NEVER_FAILS, .kernel = extract},
    {"json_array_length", DT_INT64, {DT_JSON, DT_TEXT}, DT_NEVER_FAILS, .kernel = extract, .prepare = check_path},
    {0},
};
