/* json.c: reaching into json values, by a path (base/json_path.h) or an index. What it finds keeps its spelling. */
/* Optimise: rows */
#include "base/json_path.h"

#include "base/utf8.h"
#include "expr/functions/nested.h"

static bool check_path(dt_binder *binder, dt_expr *call) {
    const dt_expr *path = call->operands[1];
    call->can_fail |= path->kind != DT_EXPR_CONSTANT;
    if (path->kind != DT_EXPR_CONSTANT || dt_json_path_is_valid(path->value.text)) return true;
    return dt_bind_fail(binder, "%s is not a json path; %s", dt_quote(path->value.text).text, DT_JSON_PATH_CURE);
}

/* ---- Walking ---- */

typedef struct walker {
    dt_call *call;
    dt_string scratch; /* For keys with escapes. */
} walker;

static bool is_key(walker *walk, const dt_json_value *key, const dt_json_step *wanted) {
    if (!key->has_escapes && !wanted->in_pointer)
        return dt_slice_equals(wanted->key, (dt_slice){key->text + 1, key->size - 2});
    if (dt_json_step_has_key(wanted, key, &walk->scratch)) return true;
    if (walk->scratch.failed) dt_call_no_memory(walk->call);
    return false;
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
static bool descend(walker *walk, dt_json_value *value, const dt_json_step *next) {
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
        return descend(walk, value, &(dt_json_step){.has_index = true, .index = dt_call_int(call, 1, row)});
    dt_json_path path = dt_json_path_of(dt_call_text(call, 1, row));
    dt_json_scanner whole = dt_json_scan(document.data, document.size);
    bool found = path.at < path.end || dt_json_read_value(&whole, value);
    for (dt_json_step next; path.at < path.end; found = found && descend(walk, value, &next)) {
        if (dt_json_read_step(&path, &next)) continue;
        dt_call_fail(call, row, DT_BAD_DATA, "a json path is malformed", DT_JSON_PATH_CURE);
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
        dt_json_step next = {by_key ? dt_call_text(call, 1, i) : (dt_slice){0}, index != 0,
                             .index = index - (index > 0)};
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
        for (bool is_object = dt_json_enter_object(&members);
             is_object && dt_json_next_member(&members, &key, &value);) {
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
    {"json_keys",
     DT_ANY,
     {DT_JSON, DT_TEXT},
     DT_NEVER_FAILS,
     .kernel = list_keys,
     .type_of = dt_type_of_texts,
     .prepare = check_path},
    {"json_extract", DT_JSON, {DT_JSON, DT_TEXT}, DT_NEVER_FAILS, .kernel = extract, .prepare = check_path},
    {"json_extract", DT_JSON, {DT_JSON, DT_INT64}, DT_NEVER_FAILS, .kernel = extract},
    {"json_extract_string", DT_TEXT, {DT_JSON, DT_TEXT}, DT_NEVER_FAILS, .kernel = extract, .prepare = check_path},
    {"json_extract_string", DT_TEXT, {DT_JSON, DT_INT64}, DT_NEVER_FAILS, .kernel = extract},
    {"json_array_length", DT_INT64, {DT_JSON}, DT_NEVER_FAILS, .kernel = extract},
    {"json_array_length", DT_INT64, {DT_JSON, DT_TEXT}, DT_NEVER_FAILS, .kernel = extract, .prepare = check_path},
    {0},
};
