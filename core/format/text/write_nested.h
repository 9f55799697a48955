/* write_nested.h: the JSON of a nested value of any size, in pieces of a bounded size. */
#ifndef DT_FORMAT_TEXT_WRITE_NESTED_H
#define DT_FORMAT_TEXT_WRITE_NESTED_H

#include "sched/context.h"
#include "types/value.h"

enum { DT_JSON_PIECE_BYTES = 1536 };

typedef struct dt_json_pieces {
    dt_value key, value; /* Those that are due, in this order. */
    bool has_key, has_value;
    size_t done; /* Of the text of the one that is being written. */
    char key_text[DT_SPELLING_MAX];
    uint32_t depth;
    struct dt_open_value {
        dt_elements elements;
        int32_t id;
        bool has_begun;
    } open[DT_MAX_TYPE_DEPTH];
} dt_json_pieces;

/* It borrows the value's bytes. */
static inline void dt_json_pieces_start(dt_json_pieces *pieces, dt_value value) {
    pieces->value = value;
    pieces->has_value = true;
    pieces->has_key = false;
    pieces->done = pieces->depth = 0;
}

static inline bool dt_json_pieces_remain(const dt_json_pieces *pieces) { return pieces->has_value || pieces->depth; }

/* Returns the size of the piece, which may be zero. */
size_t dt_json_next_piece(dt_json_pieces *pieces, char out[DT_JSON_PIECE_BYTES], dt_fuel *fuel);

#endif
