/* parts.h: the parts of a text between its separators. An empty separator parts every character. */
#ifndef DT_EXPR_FUNCTIONS_PARTS_H
#define DT_EXPR_FUNCTIONS_PARTS_H

#include "base/utf8.h"
#include "expr/functions/search.h"

typedef struct dt_text_parts {
    const char *at, *end; /* `at` is NULL after the last part. */
    dt_slice separator;
} dt_text_parts;

static inline bool dt_next_part(dt_text_parts *parts, dt_slice *part) {
    if (!parts->at) return false;
    const char *stop = parts->at;
    if (parts->separator.size) {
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
