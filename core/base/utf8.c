/* utf8.c: UTF-8 as RFC 3629 defines it. Runs of ASCII, and counting, go a word at a time. */
/* Optimise: kernel */
#include "base/utf8.h"

#define TOP_BITS UINT64_C(0x8080808080808080)
#define BLOCK_BYTES 128

size_t dt_ascii_prefix(const char *text, size_t size) {
    size_t at = 0;
    for (; size - at >= 32; at += 32) {
        const char *block = text + at;
        if ((dt_load64(block) | dt_load64(block + 8) | dt_load64(block + 16) | dt_load64(block + 24)) & TOP_BITS) break;
    }
    for (; size - at >= 8; at += 8) {
        uint64_t found = dt_load64(text + at) & TOP_BITS;
        if (found) return at + dt_lowest_bit(found) / 8;
    }
    while (at < size && (uint8_t)text[at] < 0x80) at++;
    return at;
}

/* Checks the character at the start of a text whose first byte is not ASCII. */
static DT_ALWAYS_INLINE dt_utf8_result check_character(const char *text, size_t size, size_t *length) {
    uint8_t lead = (uint8_t)text[0];
    if (lead < 0xC2 || lead > 0xF4) return DT_UTF8_INVALID;
    if (size < 2) return DT_UTF8_CUT_OFF;
    *length = 2;
    if (lead < 0xE0) return dt_utf8_is_continuation(text[1]) ? DT_UTF8_VALID : DT_UTF8_INVALID;
    /* The second byte is what rules out overlong forms, surrogates and values that are too large. */
    uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if ((uint8_t)text[1] < lowest || (uint8_t)text[1] > highest) return DT_UTF8_INVALID;
    for (; *length < (lead < 0xF0 ? 3U : 4U); ++*length) {
        if (*length == size) return DT_UTF8_CUT_OFF;
        if (!dt_utf8_is_continuation(text[*length])) return DT_UTF8_INVALID;
    }
    return DT_UTF8_VALID;
}

/* Moves `at` over whole characters until it reaches `stop`. */
static dt_utf8_result check_characters(const char *text, size_t size, size_t stop, size_t *at) {
    for (size_t length = 0; *at < stop; *at += length) {
        if ((uint8_t)text[*at] < 0x80) {
            length = dt_ascii_prefix(text + *at, size - *at);
            continue;
        }
        dt_utf8_result result = check_character(text + *at, size - *at, &length);
        if (result != DT_UTF8_VALID) return result;
    }
    return DT_UTF8_VALID;
}

/* The same rules, for each byte by the three before it and with no branch, so that compilers vectorise them. */
static bool is_sound_block(const uint8_t *bytes) {
    uint8_t faults = 0;
    for (int i = 0; i < BLOCK_BYTES; i++) {
        uint8_t byte = bytes[i], before = bytes[i - 1];
        uint8_t must_continue = (before >= 0xC0) | (bytes[i - 2] >= 0xE0) | (bytes[i - 3] >= 0xF0);
        faults |= must_continue ^ ((byte & 0xC0) == 0x80);
        faults |= ((byte & 0xFE) == 0xC0) | (byte > 0xF4);
        faults |= ((before == 0xE0) & (byte < 0xA0)) | ((before == 0xED) & (byte > 0x9F));
        faults |= ((before == 0xF0) & (byte < 0x90)) | ((before == 0xF4) & (byte > 0x8F));
    }
    return !faults;
}

dt_utf8_result dt_utf8_validate(const char *text, size_t size, size_t *valid_size) {
    *valid_size = 0;
    dt_utf8_result result = check_characters(text, size, DT_MIN(size, (size_t)3), valid_size);
    if (result != DT_UTF8_VALID) return result;
    size_t at = *valid_size;
    while (size - at >= BLOCK_BYTES && is_sound_block((const uint8_t *)text + at)) at += BLOCK_BYTES;
    if (at > *valid_size) {
        while (dt_utf8_is_continuation(text[--at])) continue; /* The last character may go on past the block. */
        *valid_size = at;
    }
    return check_characters(text, size, size, valid_size);
}

size_t dt_utf8_decode(const char *text, size_t size, uint32_t *code_point) {
    *code_point = (uint8_t)text[0];
    if (*code_point < 0x80) return 1;
    size_t length;
    if (check_character(text, size, &length) != DT_UTF8_VALID) {
        *code_point = DT_REPLACEMENT_CHARACTER;
        return 1;
    }
    *code_point &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) *code_point = *code_point << 6 | ((uint8_t)text[i] & 0x3FU);
    return length;
}

size_t dt_utf8_encode(uint32_t code_point, char *out) {
    if (code_point < 0x80) {
        *out = (char)code_point;
        return 1;
    }
    if (code_point > 0x10FFFF || (code_point >= 0xD800 && code_point <= 0xDFFF)) code_point = DT_REPLACEMENT_CHARACTER;
    size_t length = code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6) out[i] = (char)(0x80 | (code_point & 0x3F));
    out[0] = (char)(0xFF00U >> length | code_point);
    return length;
}

/* How many characters start in the next eight bytes. */
static size_t count_starts(const char *text) {
    uint64_t word = dt_load64(text);
    return (size_t)((((~word | word << 1) & TOP_BITS) >> 7) * UINT64_C(0x0101010101010101) >> 56);
}

size_t dt_utf8_count(const char *text, size_t size) {
    size_t count = 0, at = 0;
    for (; size - at >= 8; at += 8) count += count_starts(text + at);
    for (; at < size; at++) count += !dt_utf8_is_continuation(text[at]);
    return count;
}

size_t dt_utf8_offset(const char *text, size_t size, size_t index) {
    size_t at = 0;
    for (; size - at >= 8 && index >= 8; at += 8) index -= count_starts(text + at);
    for (; at < size; at++) {
        if (dt_utf8_is_continuation(text[at])) continue;
        if (index == 0) break;
        index--;
    }
    return at;
}

bool dt_ascii_equal_ignoring_case(const char *a, size_t a_size, const char *b, size_t b_size) {
    if (a_size != b_size) return false;
    for (size_t i = 0; i < a_size; i++)
        if (dt_ascii_lower(a[i]) != dt_ascii_lower(b[i])) return false;
    return true;
}
