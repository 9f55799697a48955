/* json_escape.c: between text and JSON strings. Escaping changes only what JSON requires, and prefers short forms. */
/* Optimise: rows */
#include "base/json.h"

#include "base/utf8.h"

/* The characters that have a short escape, and the letter for each. */
static const char short_characters[] = "\"\\\n\r\t\b\f/";
static const char short_letters[] = "\"\\nrtbf/";

enum { LONG_ESCAPE_SIZE = 6 }; /* A backslash, 'u' and four digits. */

/* Looks `c` up in one of the lists above and answers from the other, or with 0. */
static char translate(char c, const char *from, const char *to) {
    while (*from && *from != c) from++, to++;
    return *to;
}

static uint32_t long_escape_value(const char *escape) {
    uint32_t unit = 0;
    for (int i = 2; i < LONG_ESCAPE_SIZE; i++) unit = unit << 4 | (uint32_t)dt_ascii_hex_value(escape[i]);
    return unit;
}

/* Reads one escape, or two that form a surrogate pair, and returns their end. */
static const char *read_escape(const char *at, uint32_t *code_point) {
    if (at[1] != 'u') {
        *code_point = (uint8_t)translate(at[1], short_letters, short_characters);
        return at + 2;
    }
    *code_point = long_escape_value(at);
    at += LONG_ESCAPE_SIZE;
    if ((*code_point & 0xFC00) != 0xD800 || at[0] != '\\' || at[1] != 'u') return at; /* The quote stops this look. */
    uint32_t low = long_escape_value(at);
    if ((low & 0xFC00) != 0xDC00) return at;
    *code_point = 0x10000 + ((*code_point & 0x3FF) << 10 | (low & 0x3FF));
    return at + LONG_ESCAPE_SIZE;
}

static char *append(char *out, const char *from, const char *end) {
    memmove(out, from, (size_t)(end - from));
    return out + (end - from);
}

size_t dt_json_unescape(const dt_json_value *string, char *out, const char **lone) {
    const char *at = string->text + 1, *end = string->text + string->size - 1;
    char *to = out;
    for (;;) {
        const char *escape = string->has_escapes ? dt_json_skip_plain(at, end) : end;
        to = append(to, at, escape);
        if (escape == end) return (size_t)(to - out);
        uint32_t code_point;
        at = read_escape(escape, &code_point);
        if (DT_UNLIKELY(code_point >> 11 == 0xD800 >> 11) && lone) *lone = escape;
        to += dt_utf8_encode(code_point, to);
    }
}

static size_t write_escape(char c, char *out) {
    out[0] = '\\';
    out[1] = translate(c, short_characters, short_letters);
    if (out[1]) return 2;
    out[1] = 'u';
    out[2] = out[3] = '0';
    out[4] = (char)('0' + (c >> 4));
    out[5] = "0123456789abcdef"[c & 15];
    return LONG_ESCAPE_SIZE;
}

size_t dt_json_escaped_size(const char *text, size_t size) {
    size_t total = size + 2;
    if (size == 0) return total;
    char scratch[LONG_ESCAPE_SIZE];
    const char *end = text + size;
    while ((text = dt_json_skip_plain(text, end)) < end) total += write_escape(*text++, scratch) - 1;
    return total;
}

size_t dt_json_escape(const char *text, size_t size, char *out) {
    char *to = out;
    *to++ = '"';
    for (size_t at = 0; at < size; at++) {
        const char *special = dt_json_skip_plain(text + at, text + size);
        to = append(to, text + at, special);
        at = (size_t)(special - text);
        if (at < size) to += write_escape(*special, to);
    }
    *to++ = '"';
    return (size_t)(to - out);
}
