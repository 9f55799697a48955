/* json_path.c: reads a path a step at a time. */
/* Optimise: rows */
#include "base/json_path.h"

#include "base/number.h"

static bool accept(dt_json_path *path, char expected) {
    if (path->at == path->end || *path->at != expected) return false;
    path->at++;
    return true;
}

static dt_slice take_until(dt_json_path *path, char stop, char other_stop) {
    const char *start = path->at;
    while (path->at < path->end && *path->at != stop && *path->at != other_stop) path->at++;
    return (dt_slice){start, (size_t)(path->at - start)};
}

static bool read_index(dt_slice digits, dt_json_step *next) {
    return next->has_index = dt_parse_int64(digits.data, digits.size, &next->index) == DT_NUMBER_OK;
}

bool dt_json_read_step(dt_json_path *path, dt_json_step *next) {
    *next = (dt_json_step){.in_pointer = path->kind == '/'};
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

bool dt_json_path_is_valid(dt_slice text) {
    dt_json_step next;
    for (dt_json_path path = dt_json_path_of(text); path.at < path.end;)
        if (!dt_json_read_step(&path, &next)) return false;
    return true;
}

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

bool dt_json_step_has_key(const dt_json_step *step, const dt_json_value *key, dt_string *scratch) {
    dt_slice name = {key->text + 1, key->size - 2};
    if (key->has_escapes) {
        char *room = dt_string_room(scratch, key->size);
        if (!room) return false;
        name = (dt_slice){room, dt_json_unescape(key, room, NULL)};
    }
    return step->in_pointer ? is_pointer_to(step->key, name) : dt_slice_equals(step->key, name);
}
