/* keys.c: hashing and comparing rows by their key columns. */
/* Optimise: kernel */
#include "column/keys.h"

typedef enum key_shape { KEY_WORD, KEY_FLOAT, KEY_SHORT_TEXT, KEY_TEXT } key_shape;

/* The first column starts the hashes and the last one finishes them, so each column takes one loop. */
static DT_ALWAYS_INLINE void hash_values(const dt_vector *vector, key_shape shape, uint32_t count, uint64_t start,
                                         bool is_first, bool is_last, uint64_t *restrict hashes) {
    for (uint32_t i = 0; i < count; i++) {
        uint64_t hash = is_first ? start : hashes[i];
        switch (shape) {
        case KEY_WORD: hash = dt_hash_step(hash, vector->words[i]); break;
        case KEY_FLOAT: hash = dt_hash_step(hash, dt_float_key(vector->floats[i])); break;
        case KEY_SHORT_TEXT: hash = dt_hash_step_short_text(hash, &vector->texts[i]); break;
        case KEY_TEXT: hash = dt_hash_step_text(hash, &vector->texts[i]); break;
        }
        hashes[i] = is_last ? dt_hash_finish(DT_MINIATURE ? hash % 4093 : hash) : hash;
    }
}

void dt_hash_rows(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint64_t seed, uint64_t *hashes) {
    assert(!batch->selection);
    uint32_t rows = batch->row_count;
    uint64_t start = dt_hash_start(seed);
    for (uint32_t i = 0; count == 0 && i < rows; i++) hashes[i] = start;
    for (uint32_t i = 0; i < count; i++) {
        const dt_vector *vector = batch->columns[positions ? positions[i] : i];
        assert(vector->form == DT_FORM_FLAT);
        bool is_first = i == 0, is_last = i == count - 1;
        switch (dt_type_layout(vector->type)) {
        case DT_LAYOUT_WORD:
            if (vector->type == DT_FLOAT64) {
                hash_values(vector, KEY_FLOAT, rows, start, is_first, is_last, hashes);
            } else {
                hash_values(vector, KEY_WORD, rows, start, is_first, is_last, hashes);
            }
            break;
        case DT_LAYOUT_VIEW:
            if (vector->heap) {
                hash_values(vector, KEY_TEXT, rows, start, is_first, is_last, hashes);
            } else {
                hash_values(vector, KEY_SHORT_TEXT, rows, start, is_first, is_last, hashes);
            }
            break;
        }
    }
}

bool dt_sort_keys_equal(const dt_sort_key *a, const dt_sort_key *b, uint32_t count) {
    for (; count > 0; count--, a++, b++) {
        if (a->column != b->column || a->descending != b->descending || a->nulls_first != b->nulls_first) return false;
    }
    return true;
}

static int compare_values(const dt_vector *a, uint32_t a_row, const dt_vector *b, uint32_t b_row) {
    switch (dt_type_layout(a->type)) {
    case DT_LAYOUT_VIEW: return dt_text_compare(&a->texts[a_row], &b->texts[b_row]);
    case DT_LAYOUT_WORD: break;
    }
    uint64_t a_rank = dt_word_rank(a->type, a->words[a_row]);
    uint64_t b_rank = dt_word_rank(a->type, b->words[b_row]);
    return (a_rank > b_rank) - (a_rank < b_rank);
}

int dt_compare_rows(const dt_sort_key *keys, uint32_t key_count, const dt_batch *a, uint32_t a_row, const dt_batch *b,
                    uint32_t b_row) {
    for (const dt_sort_key *key = keys; key < keys + key_count; key++) {
        const dt_vector *left = a->columns[key->column];
        const dt_vector *right = b->columns[key->column];
        bool left_has_value = dt_vector_has_value(left, a_row);
        if (left_has_value != dt_vector_has_value(right, b_row)) return left_has_value == key->nulls_first ? 1 : -1;
        int order = compare_values(left, a_row, right, b_row);
        if (order) return (order < 0) == key->descending ? 1 : -1;
    }
    return 0;
}
