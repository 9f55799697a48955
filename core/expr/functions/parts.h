/* parts.h: the parts of a text between its separators. An empty separator parts every character. */
#ifndef DT_EXPR_FUNCTIONS_PARTS_H
#define DT_EXPR_FUNCTIONS_PARTS_H

#include "base/utf8.h"
#include "expr/functions/search.h"

typedef struct dt_text_parts {
    const char *at, *end; /* `at` is NULL after the last part. */
    dt_slice separator;
} dt_text_parts;

/* The first such byte, or NULL. It looks at eight at a time, into the text's slack. */
static DT_ALWAYS_INLINE const char *dt_find_byte(const char *at, const char *end, char byte) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; at < end; at += 8) {
        uint64_t differ = dt_load64(at) ^ ones * (uint8_t)byte, found = (differ - ones) & ~differ & ones * 0x80;
        if (found) return at + dt_lowest_bit(found) / 8 < end ? at + dt_lowest_bit(found) / 8 : NULL;
    }
    return NULL;
}

static DT_ALWAYS_INLINE bool dt_next_part(dt_text_parts *parts, dt_slice *part) {
    if (!parts->at) return false;
    const char *stop = parts->at;
    if (DT_LIKELY(parts->separator.size == 1)) {
        stop = dt_find_byte(stop, parts->end, parts->separator.data[0]);
    } else if (parts->separator.size) {
        stop = dt_search(stop, parts->end, parts->separator);
    } else {
        while (++stop < parts->end && dt_utf8_is_continuation(*stop)) continue;
        if (stop >= parts->end) stop = NULL;
    }
    *part = (dt_slice){parts->at, (size_t)((stop ? stop : parts->end) - parts->at)};
    parts->at = stop ? stop + parts->separator.size : NULL;
    return true;
}

#endif
