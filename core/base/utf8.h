/* utf8.h: validating, decoding and counting UTF-8, and the ASCII classes that <ctype.h> would tie to a locale. */
#ifndef DT_BASE_UTF8_H
#define DT_BASE_UTF8_H

#include "base/slice.h"

#define DT_UTF8_MAX 4 /* Bytes in the longest character. */
#define DT_REPLACEMENT_CHARACTER 0xFFFDU

typedef enum dt_utf8_result {
    DT_UTF8_VALID,
    DT_UTF8_CUT_OFF, /* The text ends inside a character that more bytes could complete. */
    DT_UTF8_INVALID  /* A stray byte, an overlong form, a surrogate, or a code point above U+10FFFF. */
} dt_utf8_result;

/* Stores the length of the longest prefix made of whole, valid characters, and says what follows it. */
dt_utf8_result dt_utf8_validate(const char *text, size_t size, size_t *valid_size);

static inline bool dt_utf8_is_valid(const char *text, size_t size) {
    size_t valid_size;
    return dt_utf8_validate(text, size, &valid_size) == DT_UTF8_VALID;
}

/* Reads the first character of a text that is not empty, and returns its length.
 * A byte that starts no valid character reads as U+FFFD, of length 1. */
size_t dt_utf8_decode(const char *text, size_t size, uint32_t *code_point);

/* Writes up to DT_UTF8_MAX bytes and returns how many. A surrogate or a value above U+10FFFF becomes U+FFFD. */
size_t dt_utf8_encode(uint32_t code_point, char *out);

/* The number of characters in valid text. */
size_t dt_utf8_count(const char *text, size_t size);

/* Where character `index`, counted from 0, starts in valid text; `size` when there are not that many. */
size_t dt_utf8_offset(const char *text, size_t size, size_t index);

static inline bool dt_utf8_is_continuation(char byte) { return ((uint8_t)byte & 0xC0) == 0x80; }

/* The length of the prefix that is ASCII. */
size_t dt_ascii_prefix(const char *text, size_t size);

static inline bool dt_is_ascii(const char *text, size_t size) { return dt_ascii_prefix(text, size) == size; }
static inline bool dt_ascii_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool dt_ascii_is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static inline bool dt_ascii_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline char dt_ascii_lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c); }
static inline char dt_ascii_upper(char c) { return (char)(c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c); }

/* Without the ASCII white space at its ends. */
static inline dt_slice dt_slice_trim(dt_slice text) {
    while (text.size && dt_ascii_is_space(text.data[0])) text = (dt_slice){text.data + 1, text.size - 1};
    while (text.size && dt_ascii_is_space(text.data[text.size - 1])) text.size--;
    return text;
}

/* The length of the space that a text starts with, or 0: ASCII's, or a no-break or thin one, as in formatted times. */
static inline size_t dt_utf8_space_size(const char *text, size_t size) {
    if (size >= 3 && (memcmp(text, "\u202f", 3) == 0 || memcmp(text, "\u2009", 3) == 0)) return 3;
    return size >= 2 && memcmp(text, "\u00a0", 2) == 0 ? 2 : size >= 1 && dt_ascii_is_space(*text);
}

/* The value of a hexadecimal digit, or -1. */
static inline int dt_ascii_hex_value(char c) {
    if (dt_ascii_is_digit(c)) return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

bool dt_ascii_equal_ignoring_case(const char *a, size_t a_size, const char *b, size_t b_size);

static inline bool dt_slice_is_in_any_case(dt_slice text, const char *word) {
    return dt_ascii_equal_ignoring_case(text.data, text.size, word, strlen(word));
}

/* In any letter case. */
static inline bool dt_ascii_ends_with(dt_slice text, const char *end) {
    size_t size = strlen(end);
    return text.size >= size && dt_ascii_equal_ignoring_case(text.data + text.size - size, size, end, size);
}

#endif
