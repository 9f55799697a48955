/* search.c: looks at eight places at a time for the needle's first and last byte, and compares only where both are.
 * Repetitive text could make that quadratic, so once the comparisons outweigh the progress a rolling hash takes over.
 */
/* Optimise: rows */
#include "expr/functions/search.h"

#define PRIME UINT64_C(4294967291)
#define BASE UINT64_C(1000003)

/* Rabin and Karp. The needle is no longer than the text. */
static const char *search_by_hash(const char *at, const char *end, dt_slice needle) {
    uint64_t wanted = 0, window = 0, leaving = 1;
    for (size_t i = 0; i < needle.size; i++) {
        wanted = (wanted * BASE + (uint8_t)needle.data[i]) % PRIME;
        window = (window * BASE + (uint8_t)at[i]) % PRIME;
        leaving = leaving * BASE % PRIME;
    }
    for (;; at++) {
        if (window == wanted && memcmp(at, needle.data, needle.size) == 0) return at;
        if (at + needle.size == end) return NULL;
        window = (window * BASE + (uint8_t)at[needle.size] + (PRIME - leaving) * (uint8_t)at[0]) % PRIME;
    }
}

const char *dt_search(const char *at, const char *end, dt_slice needle) {
    if (needle.size > (size_t)(end - at)) return NULL;
    if (!needle.size) return at;
    const uint64_t ones = UINT64_C(0x0101010101010101), low_bits = ones * 0x7F;
    uint64_t first = ones * (uint8_t)needle.data[0], last = ones * (uint8_t)needle.data[needle.size - 1], compared = 0;
    for (const char *start = at, *final = end - needle.size; at <= final; at += 8) {
        uint64_t differ = (dt_load64(at) ^ first) | (dt_load64(at + needle.size - 1) ^ last);
        for (uint64_t found = ~(((differ & low_bits) + low_bits) | differ | low_bits); found; found &= found - 1) {
            const char *place = at + dt_lowest_bit(found) / 8;
            if (place > final) return NULL;
            if (needle.size <= 2 || memcmp(place, needle.data, needle.size) == 0) return place;
            compared += needle.size;
            if (compared > 16 * ((uint64_t)(place - start) + needle.size)) return search_by_hash(place, end, needle);
        }
    }
    return NULL;
}
