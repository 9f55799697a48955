/* json_scan.c: the JSON grammar. Nesting is a stack of bits, one for each open bracket.
 * Each `skip` function takes a position and returns the one after what it skipped, or NULL once it has recorded a
 * failure in the scanner. */
/* Optimise: kernel */
#include "base/json.h"

#include "base/utf8.h"

static const char *fail(dt_json_scanner *scanner, const char *at, const char *problem) {
    scanner->at = at;
    scanner->problem = problem;
    return NULL;
}

static bool is_at(const dt_json_scanner *scanner, const char *at, char expected) {
    return at < scanner->end && *at == expected;
}

/* `at` follows a backslash. */
static const char *skip_escape(dt_json_scanner *scanner, const char *at) {
    if (at == scanner->end) return fail(scanner, at, "the string has no closing quote");
    if (*at != 'u') return *at && strchr("\"\\/bfnrt", *at) ? at + 1 : fail(scanner, at, "unknown escape in a string");
    for (int i = 1; i <= 4; i++)
        if (at + i == scanner->end || dt_ascii_hex_value(at[i]) < 0)
            return fail(scanner, at + i, "expected four hexadecimal digits after \\u");
    return at + 5;
}

/* `at` is at the opening quote. */
static DT_ALWAYS_INLINE const char *skip_string(dt_json_scanner *scanner, const char *at, bool *has_escapes) {
    for (at++; at; at = skip_escape(scanner, at + 1)) {
        at = dt_json_skip_plain(at, scanner->end);
        if (at == scanner->end) return fail(scanner, at, "the string has no closing quote");
        if (*at == '"') return at + 1;
        if (*at != '\\') return fail(scanner, at, "a control character in a string must be escaped");
        *has_escapes = true;
    }
    return NULL;
}

static DT_ALWAYS_INLINE const char *skip_digits(dt_json_scanner *scanner, const char *start) {
    const char *at = start;
    while (at < scanner->end && dt_ascii_is_digit(*at)) at++;
    return at > start ? at : fail(scanner, at, "expected a digit");
}

static const char *skip_word(dt_json_scanner *scanner, const char *at, const char *word) {
    for (; *word; word++, at++)
        if (!is_at(scanner, at, *word)) return fail(scanner, at, "expected true, false or null");
    return at;
}

static DT_COLD const char *skip_non_finite(dt_json_scanner *scanner, const char *at, dt_json_kind *kind) {
    if (!scanner->takes_non_finite || (*at != 'N' && *at != 'I')) return fail(scanner, at, "expected a value");
    scanner->took_non_finite = true;
    *kind = DT_JSON_FLOAT;
    return skip_word(scanner, at, *at == 'N' ? "NaN" : "Infinity");
}

static DT_ALWAYS_INLINE const char *skip_number(dt_json_scanner *scanner, const char *at, dt_json_kind *kind) {
    const char *digits = at + (*at == '-');
    if (DT_UNLIKELY(*at == '-' && is_at(scanner, digits, 'I'))) return skip_non_finite(scanner, digits, kind);
    *kind = DT_JSON_INTEGER;
    at = skip_digits(scanner, digits);
    if (at && *digits == '0' && at > digits + 1) return fail(scanner, digits + 1, "a number has a leading zero");
    if (at && is_at(scanner, at, '.')) {
        *kind = DT_JSON_FLOAT;
        at = skip_digits(scanner, at + 1);
    }
    if (at && at < scanner->end && dt_ascii_lower(*at) == 'e') {
        *kind = DT_JSON_FLOAT;
        at++;
        at = skip_digits(scanner, at + (is_at(scanner, at, '+') || is_at(scanner, at, '-')));
    }
    return at;
}

static DT_ALWAYS_INLINE const char *skip_scalar(dt_json_scanner *scanner, const char *at, dt_json_value *value) {
    if (at == scanner->end) return fail(scanner, at, "expected a value");
    if (*at == '-' || dt_ascii_is_digit(*at)) return skip_number(scanner, at, &value->kind);
    switch (*at) {
    case '"': value->kind = DT_JSON_STRING; return skip_string(scanner, at, &value->has_escapes);
    case 't': value->kind = DT_JSON_TRUE; return skip_word(scanner, at, "true");
    case 'f': value->kind = DT_JSON_FALSE; return skip_word(scanner, at, "false");
    case 'n': value->kind = DT_JSON_NULL; return skip_word(scanner, at, "null");
    default: return skip_non_finite(scanner, at, &value->kind);
    }
}

/* Skips a key and its colon. */
static DT_ALWAYS_INLINE const char *skip_key(dt_json_scanner *scanner, const char *at, dt_json_value *key) {
    at = dt_json_skip_space(at, scanner->end);
    if (!is_at(scanner, at, '"')) return fail(scanner, at, "expected a key in double quotes");
    *key = (dt_json_value){.text = at, .kind = DT_JSON_STRING};
    at = skip_string(scanner, at, &key->has_escapes);
    if (!at) return NULL;
    key->size = (size_t)(at - key->text);
    at = dt_json_skip_space(at, scanner->end);
    return is_at(scanner, at, ':') ? at + 1 : fail(scanner, at, "expected ':' after the key");
}

/* Skips to the next item of an array or object, or else past its closing bracket, and then sets `closed`. */
static DT_ALWAYS_INLINE const char *skip_separator(dt_json_scanner *scanner, const char *at, bool in_object, bool first,
                                                   bool *closed) {
    at = dt_json_skip_space(at, scanner->end);
    *closed = is_at(scanner, at, in_object ? '}' : ']');
    if (*closed) return at + 1;
    if (first) return at;
    if (is_at(scanner, at, ',')) return at + 1;
    return fail(scanner, at, in_object ? "expected ',' or '}'" : "expected ',' or ']'");
}

static bool opens_container(const dt_json_scanner *scanner, const char *at) {
    return is_at(scanner, at, '[') || is_at(scanner, at, '{');
}

typedef struct nesting {
    size_t depth;
    uint64_t is_object[DT_JSON_MAX_DEPTH / 64]; /* A word for each 64 levels, with its innermost in bit 0. */
} nesting;

static void open_level(nesting *levels, bool is_object) {
    uint64_t *word = &levels->is_object[levels->depth++ / 64];
    *word = *word << 1 | is_object;
}

static void close_level(nesting *levels) { levels->is_object[--levels->depth / 64] >>= 1; }
static bool is_in_object(const nesting *levels) { return levels->is_object[(levels->depth - 1) / 64] & 1; }

/* Each turn of the loop takes one scalar or opening bracket, and all that lies between it and the next. */
static DT_NO_INLINE const char *skip_container(dt_json_scanner *scanner, const char *at) {
    nesting levels = {0};
    dt_json_value ignored = {0};
    while (at) {
        at = dt_json_skip_space(at, scanner->end);
        bool first = opens_container(scanner, at), closed;
        if (first && levels.depth == DT_JSON_MAX_DEPTH) return fail(scanner, at, "nested more than 1024 levels deep");
        if (first) open_level(&levels, *at == '{');
        at = first ? at + 1 : skip_scalar(scanner, at, &ignored);
        for (; at; first = false) {
            at = skip_separator(scanner, at, is_in_object(&levels), first, &closed);
            if (!closed) break;
            close_level(&levels);
            if (levels.depth == 0) return at;
        }
        if (at && is_in_object(&levels)) at = skip_key(scanner, at, &ignored);
    }
    return NULL;
}

static bool move_to(dt_json_scanner *scanner, const char *at) {
    if (at) scanner->at = at;
    return at != NULL;
}

bool dt_json_read_value(dt_json_scanner *scanner, dt_json_value *value) {
    const char *at = dt_json_skip_space(scanner->at, scanner->end);
    *value = (dt_json_value){.text = at};
    if (opens_container(scanner, at)) {
        value->kind = *at == '{' ? DT_JSON_OBJECT : DT_JSON_ARRAY;
        at = skip_container(scanner, at);
    } else {
        at = skip_scalar(scanner, at, value);
    }
    if (at) value->size = (size_t)(at - value->text);
    return move_to(scanner, at);
}

bool dt_json_read_document(dt_json_scanner *scanner, dt_json_value *value) {
    if (!dt_json_read_value(scanner, value)) return false;
    const char *at = dt_json_skip_space(scanner->at, scanner->end);
    return move_to(scanner, at == scanner->end ? at : fail(scanner, at, "unexpected text after the value"));
}

dt_json_value dt_json_peek(dt_slice json) {
    json = dt_slice_trim(json);
    dt_json_scanner scanner = dt_json_scan(json.data, json.size);
    scanner.takes_non_finite = true;
    dt_json_value scalar;
    if (!opens_container(&scanner, json.data) && dt_json_read_value(&scanner, &scalar)) return scalar;
    return (dt_json_value){json.data, json.size, is_at(&scanner, json.data, '{') ? DT_JSON_OBJECT : DT_JSON_ARRAY,
                           false};
}

static bool enter(dt_json_scanner *scanner, char bracket, const char *problem) {
    const char *at = dt_json_skip_space(scanner->at, scanner->end);
    scanner->at_first_item = true;
    return move_to(scanner, is_at(scanner, at, bracket) ? at + 1 : fail(scanner, at, problem));
}

bool dt_json_enter_array(dt_json_scanner *scanner) { return enter(scanner, '[', "expected an array"); }
bool dt_json_enter_object(dt_json_scanner *scanner) { return enter(scanner, '{', "expected an object"); }

static DT_ALWAYS_INLINE bool move_to_item(dt_json_scanner *scanner, bool in_object) {
    bool closed;
    const char *at = skip_separator(scanner, scanner->at, in_object, scanner->at_first_item, &closed);
    scanner->at_first_item = false;
    return move_to(scanner, at) && !closed;
}

bool dt_json_next_element(dt_json_scanner *scanner, dt_json_value *value) {
    return move_to_item(scanner, false) && dt_json_read_value(scanner, value);
}

bool dt_json_next_member(dt_json_scanner *scanner, dt_json_value *key, dt_json_value *value) {
    return move_to_item(scanner, true) && move_to(scanner, skip_key(scanner, scanner->at, key)) &&
           dt_json_read_value(scanner, value);
}
