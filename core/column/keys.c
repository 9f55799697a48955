/* keys.c: hashing and comparing rows by their key columns. */
#include "column/keys.h"

static void hash_column(const dt_vector *vector, uint32_t count, uint64_t *restrict hashes) {
    assert(vector->form == DT_FORM_FLAT);
    if (dt_type_is_text(vector->type)) {
        for (uint32_t i = 0; i < count; i++) hashes[i] = dt_hash_step_text(hashes[i], &vector->texts[i]);
    } else if (vector->type == DT_FLOAT64) {
        for (uint32_t i = 0; i < count; i++) hashes[i] = dt_hash_step(hashes[i], dt_float_key(vector->floats[i]));
    } else {
        for (uint32_t i = 0; i < count; i++) hashes[i] = dt_hash_step(hashes[i], vector->words[i]);
    }
}

void dt_hash_rows(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint64_t seed, uint64_t *hashes) {
    assert(!batch->selection);
    uint32_t rows = batch->row_count;
    uint64_t start = dt_hash_start(seed);
    for (uint32_t i = 0; i < rows; i++) hashes[i] = start;
    for (uint32_t i = 0; i < count; i++) hash_column(batch->columns[positions ? positions[i] : i], rows, hashes);
    for (uint32_t i = 0; i < rows; i++) hashes[i] = dt_hash_finish(hashes[i]);
}

static int compare_values(const dt_vector *a, uint32_t a_row, const dt_vector *b, uint32_t b_row) {
    if (dt_type_is_text(a->type)) return dt_text_compare(&a->texts[a_row], &b->texts[b_row]);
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
