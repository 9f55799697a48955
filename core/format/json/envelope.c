/* envelope.c: a walk over the whole document, which is watched where it comes to an item on the path. */
/* Optimise: rows */
#include "format/json/envelope.h"

#include "base/utf8.h"

#include <stdio.h>

static dt_envelope_outcome fail_missing(const dt_json_envelope *self, dt_error *error) {
    dt_fail(error, DT_BAD_DATA, "there is nothing at the path %s", dt_quote(self->path).text);
    if (*self->keys) dt_error_append(error, "; where it leads, the keys include%s", self->keys + 1);
    return DT_ENVELOPE_NO_ROWS;
}

static dt_envelope_outcome fail_no_array(const dt_json_envelope *self, char first, dt_error *error) {
    const char *kind = first == '{'   ? "an object"
                       : first == '"' ? "a string"
                       : first == 'n' ? "null"
                                      : "a single value";
    dt_fail(error, DT_BAD_DATA, "the path %s leads to %s; it must lead to an array, whose elements are the rows",
            dt_quote(self->path).text, kind);
    return DT_ENVELOPE_NO_ROWS;
}

static bool judge_key(dt_json_envelope *self, const dt_json_value *key, dt_memory *memory) {
    dt_string scratch = {.memory = memory};
    self->is_chosen = dt_json_step_has_key(&self->step, key, &scratch);
    bool had_memory = !scratch.failed;
    dt_string_clear(&scratch);
    size_t size = strlen(self->keys);
    if (size + strlen(", ") + key->size < sizeof self->keys && dt_utf8_is_valid(key->text, key->size))
        snprintf(self->keys + size, sizeof self->keys - size, ", %.*s", (int)key->size, key->text);
    return had_memory;
}

/* At the first byte of the value that the steps so far lead to. CUT_OFF stands for going on. */
static dt_envelope_outcome enter(dt_json_envelope *self, char first, dt_error *error) {
    *self->keys = 0;
    if (self->rest.at == self->rest.end) {
        if (first != '[') return fail_no_array(self, first, error);
        self->part = self->depth ? DT_AFTER_ROWS : DT_BEFORE_DOCUMENT;
        self->walk.state = DT_WALK_AFTER_VALUE;
        self->walk.at++;
        return DT_ENVELOPE_AT_ROWS;
    }
    dt_json_read_step(&self->rest, &self->step);
    if (first == '{' ? !self->step.key.data : first != '[' || !self->step.has_index) return fail_missing(self, error);
    self->depth++;
    self->index = 0;
    self->is_chosen = false;
    return DT_ENVELOPE_CUT_OFF;
}

dt_envelope_outcome dt_json_pass_envelope(dt_json_envelope *self, const char *text, size_t stop, bool may_wait,
                                          dt_memory *memory, dt_error *error) {
    dt_json_walk *walk = &self->walk;
    for (const size_t start = walk->at;;) {
        if (self->part == DT_AFTER_ROWS && dt_json_walk_has_ended(walk)) self->part = DT_BEFORE_DOCUMENT;
        if (self->part == DT_BEFORE_ROWS && walk->depth < self->depth) return fail_missing(self, error);
        if (walk->at == stop) return DT_ENVELOPE_CUT_OFF;
        const char *at = text + walk->at;
        bool is_token = dt_json_skip_space(at, at + 1) == at;
        if (self->part == DT_BEFORE_DOCUMENT && !is_token) {
            walk->at++;
            continue;
        }
        if (self->part == DT_BEFORE_DOCUMENT) {
            walk->state = DT_WALK_VALUE;
            self->part = DT_BEFORE_ROWS;
            self->rest = dt_json_path_of(self->path);
            self->depth = 0;
            self->is_chosen = true;
        }
        bool is_watched = is_token && self->part == DT_BEFORE_ROWS && walk->depth == self->depth;
        if (is_watched && walk->state == DT_WALK_KEY && *at == '"') {
            dt_json_scanner scanner = dt_json_scan(at, stop - walk->at);
            dt_json_value key;
            bool is_whole = dt_json_read_value(&scanner, &key);
            if (!is_whole && scanner.at == scanner.end && (may_wait || walk->at > start)) return DT_ENVELOPE_CUT_OFF;
            if (is_whole && !judge_key(self, &key, memory)) return DT_ENVELOPE_NO_MEMORY;
        }
        bool is_item = is_watched && walk->state == DT_WALK_VALUE && strchr("{[\"-0123456789tfnNI", *at);
        bool is_element = is_item && walk->depth > 0 && !dt_json_walk_in_object(walk);
        bool is_chosen = is_element ? self->index == self->step.index : is_item && self->is_chosen;
        dt_envelope_outcome outcome = is_chosen ? enter(self, *at, error) : DT_ENVELOPE_CUT_OFF;
        if (outcome != DT_ENVELOPE_CUT_OFF) return outcome;
        if (!dt_json_walk_step(walk, text, stop)) return walk->problem ? DT_ENVELOPE_BAD_JSON : DT_ENVELOPE_CUT_OFF;
        self->index += is_element && !is_chosen;
    }
}

/* ---- Without the option ---- */

static bool is_bare_key(dt_slice key) {
    for (size_t i = 0; i < key.size; i++) {
        if (!dt_ascii_is_letter(key.data[i]) && !dt_ascii_is_digit(key.data[i]) && key.data[i] != '_') return false;
    }
    return key.size > 0;
}

void dt_json_suggest_path(dt_slice text, dt_error *error) {
    const char *at = text.data, *end = at + text.size;
    char path[128] = "$";
    /* A member that does not end in sight is the large one. */
    for (size_t size = 1; at < end && size < sizeof path;) {
        at = dt_json_skip_space(at, end);
        dt_json_scanner scanner =
            dt_json_scan(at + (at < end && *at == ','), (size_t)(end - at) - (at < end && *at == ','));
        dt_json_value key, value;
        if (!dt_json_read_value(&scanner, &key) || key.kind != DT_JSON_STRING || key.has_escapes) break;
        at = dt_json_skip_space(scanner.at, end);
        if (at == end || *at != ':') break;
        const char *first = scanner.at = dt_json_skip_space(at + 1, end);
        at = dt_json_read_value(&scanner, &value) ? scanner.at : NULL;
        if (at) continue;
        dt_slice name = {key.text + 1, key.size - 2};
        const char *quote = is_bare_key(name) ? "" : "\"";
        size += (size_t)snprintf(path + size, sizeof path - size, ".%s%.*s%s", quote, DT_SLICE_ARGS(name), quote);
        if (first < end && *first == '[' && size < sizeof path) {
            quote = strchr(path, '"') ? "'" : "\"";
            dt_error_append(error, "; if the rows are the elements of its array, pass path = %s%s%s", quote, path,
                            quote);
            return;
        }
        if (first == end || *first != '{') break;
        at = first + 1;
    }
    dt_error_append(error, "; if the rows are in an array inside it, name that as in path = \"$.data\"");
}
