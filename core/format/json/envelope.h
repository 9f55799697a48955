/* envelope.h: the JSON around the array that the `path` option names. It is checked and dropped, so it may be of any
 * size. A file may hold several documents, each with such an array. */
#ifndef DT_FORMAT_JSON_ENVELOPE_H
#define DT_FORMAT_JSON_ENVELOPE_H

#include "base/json_path.h"
#include "format/json/walk.h"

/* Start with {.path = a valid one, with no negative index}. */
typedef struct dt_json_envelope {
    dt_slice path;
    dt_json_walk walk;
    enum { DT_BEFORE_DOCUMENT, DT_BEFORE_ROWS, DT_AFTER_ROWS } part;
    /* Before the rows: */
    dt_json_path rest;
    dt_json_step step; /* The one that is sought among the items at `depth`. */
    uint32_t depth;
    int64_t index;  /* Of the next of those. */
    bool is_chosen; /* The next of those is the one. */
    char keys[200]; /* The first that were not, for a message. */
} dt_json_envelope;

typedef enum dt_envelope_outcome {
    DT_ENVELOPE_CUT_OFF,
    DT_ENVELOPE_AT_ROWS,  /* Their opening bracket has been passed. The next call starts after the closing one. */
    DT_ENVELOPE_BAD_JSON, /* The walk has the problem. */
    DT_ENVELOPE_NO_ROWS,  /* The error has been worded, without its place. */
    DT_ENVELOPE_NO_MEMORY
} dt_envelope_outcome;

/* Walks from `walk.at` towards `stop`. With `may_wait`, it stops before a key that does not end by then. */
dt_envelope_outcome dt_json_pass_envelope(dt_json_envelope *self, const char *text, size_t stop, bool may_wait,
                                          dt_memory *memory, dt_error *error);

/* For a row that is too long, whose member at `text` is the cause: names the option, if that member leads to an array.
 */
void dt_json_suggest_path(dt_slice text, dt_error *error);

#endif
