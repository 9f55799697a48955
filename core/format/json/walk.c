/* walk.c: a token at a time, or within a string a run at a time. Each step returns where it got to, or NULL to
 * pause or fail. */
/* Optimise: rows */
#include "format/json/walk.h"

#include "base/utf8.h"

static const char *fail(dt_json_walk *walk, const char *problem) {
    walk->problem = problem;
    return NULL;
}

static const char *step_in_string(dt_json_walk *walk, const char *at, const char *end) {
    if (*at == '"') {
        walk->state = walk->state == DT_WALK_IN_KEY ? DT_WALK_COLON : DT_WALK_AFTER_VALUE;
        return at + 1;
    }
    if ((uint8_t)*at < ' ') return fail(walk, "a control character in a string");
    if (*at != '\\') return dt_json_skip_plain(at, end);
    if (end - at < 2 || (at[1] == 'u' && end - at < 6)) return NULL;
    if (memchr("\"\\/bfnrt", at[1], 8)) return at + 2;
    bool valid = at[1] == 'u';
    for (int i = 2; valid && i < 6; i++) valid = dt_ascii_hex_value(at[i]) >= 0;
    return valid ? at + 6 : fail(walk, "an invalid escape");
}

static const char *step_value(dt_json_walk *walk, const char *at, const char *end) {
    if (*at == '"') {
        walk->state = DT_WALK_IN_STRING;
        return at + 1;
    }
    if (*at == '{' || *at == '[') {
        if (walk->depth == DT_JSON_MAX_DEPTH) return fail(walk, "nested deeper than the limit of 1024 levels");
        uint8_t *bits = &walk->is_object[walk->depth / 8], bit = (uint8_t)(1 << walk->depth % 8);
        *bits = *at == '{' ? *bits | bit : *bits & ~bit;
        walk->depth++;
        walk->state = DT_WALK_FIRST_ITEM;
        return at + 1;
    }
    dt_json_scanner scanner = dt_json_scan(at, (size_t)(end - at));
    dt_json_value value;
    scanner.takes_non_finite = true;
    bool valid = dt_json_read_value(&scanner, &value);
    walk->took_non_finite |= scanner.took_non_finite;
    if (scanner.at == end) return NULL;
    walk->state = DT_WALK_AFTER_VALUE;
    return valid ? scanner.at : fail(walk, scanner.problem);
}

static const char *step_between_items(dt_json_walk *walk, const char *at) {
    bool is_first = walk->state == DT_WALK_FIRST_ITEM, is_object = dt_json_walk_in_object(walk);
    if (*at == (is_object ? '}' : ']')) {
        walk->depth--;
        walk->state = DT_WALK_AFTER_VALUE;
        return at + 1;
    }
    if (!is_first && *at != ',') return fail(walk, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
    walk->state = is_object ? DT_WALK_KEY : DT_WALK_VALUE;
    return at + !is_first;
}

static const char *step(dt_json_walk *walk, const char *at, const char *end) {
    if (walk->state == DT_WALK_IN_KEY || walk->state == DT_WALK_IN_STRING) return step_in_string(walk, at, end);
    const char *token = dt_json_skip_space(at, end);
    if (token > at) return token;
    if (walk->state == DT_WALK_VALUE) return step_value(walk, at, end);
    if (walk->state == DT_WALK_KEY) {
        walk->state = DT_WALK_IN_KEY;
        return *at == '"' ? at + 1 : fail(walk, "expected a key in double quotes");
    }
    if (walk->state != DT_WALK_COLON) return step_between_items(walk, at);
    walk->state = DT_WALK_VALUE;
    return *at == ':' ? at + 1 : fail(walk, "expected ':' after the key");
}

bool dt_json_walk_step(dt_json_walk *walk, const char *text, size_t stop) {
    const char *next = walk->at < stop ? step(walk, text + walk->at, text + stop) : NULL;
    if (next) walk->at = (size_t)(next - text);
    return next != NULL;
}

bool dt_json_walk_on(dt_json_walk *walk, const char *text, size_t stop) {
    while (!dt_json_walk_has_ended(walk)) {
        if (!dt_json_walk_step(walk, text, stop)) return false;
    }
    return true;
}
