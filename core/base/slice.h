/* slice.h: borrowed bytes with a size. */
#ifndef DT_BASE_SLICE_H
#define DT_BASE_SLICE_H

#include "base/compiler.h"

typedef struct dt_slice {
    const char *data;
    size_t size;
} dt_slice;

/* The two arguments of a "%.*s". */
#define DT_SLICE_ARGS(slice) (int)(slice).size, (slice).data

static inline dt_slice dt_slice_of(const char *text) { return (dt_slice){text, strlen(text)}; }

/* A string as the public header takes it. */
static inline dt_slice dt_slice_from_host(const char *text, size_t size) {
    if (!text) return (dt_slice){"", 0};
    return size == SIZE_MAX ? dt_slice_of(text) : (dt_slice){text, size};
}

static inline bool dt_slice_equals(dt_slice a, dt_slice b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* By unsigned bytes: negative, zero or positive. */
static inline int dt_slice_compare(dt_slice a, dt_slice b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, DT_MIN(a.size, b.size)) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool dt_slice_is(dt_slice slice, const char *text) { return dt_slice_equals(slice, dt_slice_of(text)); }

#endif
