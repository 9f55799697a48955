/* json.h: scanning and escaping JSON (RFC 8259) in place, with no allocation and no recursion.
 * A scanner is a position in a complete text, and never reads outside it. It checks the grammar only: bytes above 127
 * pass through strings, so text from outside goes through dt_utf8_validate as well. */
#ifndef DT_BASE_JSON_H
#define DT_BASE_JSON_H

#include "base/slice.h"

#define DT_JSON_MAX_DEPTH 1024

typedef enum dt_json_kind {
    DT_JSON_NULL,
    DT_JSON_FALSE,
    DT_JSON_TRUE,
    DT_JSON_INTEGER, /* A number with no fraction or exponent. It may still overflow an int64. */
    DT_JSON_FLOAT,
    DT_JSON_STRING,
    DT_JSON_ARRAY,
    DT_JSON_OBJECT
} dt_json_kind;

/* A valid value, as it is spelled in the text: with its quotes or brackets, and no white space around it. */
typedef struct dt_json_value {
    const char *text;
    size_t size;
    dt_json_kind kind;
    bool has_escapes; /* Only for a string. Without escapes, its content is the bytes between the quotes. */
} dt_json_value;

/* After a failure `problem` is a short static phrase, such as "expected ':' after the key", and `at` is the offending
 * byte. So `at == end` then means that the text stopped early, and more of it might have made it valid. */
typedef struct dt_json_scanner {
    const char *at;
    const char *end;
    const char *problem;
    bool at_first_item; /* Nothing has been read from the array or object last entered. */
    /* JSON has no NaN, Infinity or -Infinity, but Python writes them. They are then floats. */
    bool takes_non_finite, took_non_finite;
} dt_json_scanner;

static inline dt_json_scanner dt_json_scan(const char *text, size_t size) {
    return (dt_json_scanner){.at = text, .end = text + size};
}

static inline const char *dt_json_skip_space(const char *at, const char *end) {
    while (at < end && (uint8_t)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) at++;
    return at;
}

/* Skips white space, then validates one value with all that it contains, and moves past it. */
bool dt_json_read_value(dt_json_scanner *scanner, dt_json_value *value);

/* The same, and only white space may follow the value. */
bool dt_json_read_document(dt_json_scanner *scanner, dt_json_value *value);

/* A document that is known to be valid. An array or an object is not read, so this is quick. */
dt_json_value dt_json_peek(dt_slice json);

/* Iteration, which validates as it goes. The `next` functions return false once they have passed the closing bracket,
 * and on a failure; `problem` tells which.
 *
 *     dt_json_scanner members = dt_json_scan(text, size);
 *     if (dt_json_enter_object(&members))
 *         while (dt_json_next_member(&members, &key, &value)) ...
 *     if (members.problem) ...
 */
bool dt_json_enter_array(dt_json_scanner *scanner);
bool dt_json_enter_object(dt_json_scanner *scanner);
bool dt_json_next_element(dt_json_scanner *scanner, dt_json_value *value);
bool dt_json_next_member(dt_json_scanner *scanner, dt_json_value *key, dt_json_value *value);

/* The first byte from `at` that a string cannot hold as it is (a quote, a backslash or a control character), or `end`.
 */
static inline const char *dt_json_skip_plain(const char *at, const char *end) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; end - at >= 8; at += 8) {
        /* Flipping bit 1 puts the quote at 0x20, next to the controls. A borrow spoils only later bytes. */
        uint64_t word = dt_load64(at);
        uint64_t found = (((word ^ ones * 2) - ones * 0x21) | ((word ^ ones * '\\') - ones)) & ~word & ones * 0x80;
        if (found) return at + dt_lowest_bit(found) / 8;
    }
    while (at < end && (uint8_t)*at >= ' ' && *at != '"' && *at != '\\') at++;
    return at;
}

/* Writes the content of a string that a scanner gave, and returns its length, which is at most `string->size - 2`.
 * A lone surrogate becomes U+FFFD, and sets `*lone` to its escape unless `lone` is NULL. `out` may be the string's own
 * text. */
size_t dt_json_unescape(const dt_json_value *string, char *out, const char **lone);

/* How a warning of that ends. */
#define DT_JSON_LONE_SURROGATE "is half of a surrogate pair, which UTF-8 cannot hold, so it is read as U+FFFD"

/* The room that dt_json_escape needs for any text of this size. */
static inline size_t dt_json_escaped_size_max(size_t size) { return 6 * size + 2; }

/* The exact room that it needs for this text. */
size_t dt_json_escaped_size(const char *text, size_t size);

/* Writes the text as a JSON string, with its quotes, and returns the length. */
size_t dt_json_escape(const char *text, size_t size, char *out);

#endif
