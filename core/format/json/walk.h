/* walk.h: checks one JSON value that is too long for base/json.h to check within a quantum. */
#ifndef DT_FORMAT_JSON_WALK_H
#define DT_FORMAT_JSON_WALK_H

#include "base/json.h"

/* Start with {.at = where the value starts}. */
typedef struct dt_json_walk {
    size_t at;
    enum {
        DT_WALK_VALUE,
        DT_WALK_FIRST_ITEM,
        DT_WALK_KEY,
        DT_WALK_IN_KEY,
        DT_WALK_COLON,
        DT_WALK_IN_STRING,
        DT_WALK_AFTER_VALUE
    } state;
    bool took_non_finite;
    uint32_t depth;
    uint8_t is_object[DT_JSON_MAX_DEPTH / 8]; /* A bit for each level. */
    const char *problem;                      /* With `at` on the offending byte. */
} dt_json_walk;

static inline bool dt_json_walk_has_ended(const dt_json_walk *walk) {
    return walk->depth == 0 && walk->state == DT_WALK_AFTER_VALUE;
}

static inline bool dt_json_walk_in_object(const dt_json_walk *walk) {
    return walk->is_object[(walk->depth - 1) / 8] >> (walk->depth - 1) % 8 & 1;
}

/* Takes a token, white space or a run of a string. False on a problem, or for a token that may be cut off at `stop`. */
bool dt_json_walk_step(dt_json_walk *walk, const char *text, size_t stop);
/* Goes on towards offset `stop`, short of a token that may be cut off there. True once the value has ended, at `at`. */
bool dt_json_walk_on(dt_json_walk *walk, const char *text, size_t stop);

#endif
