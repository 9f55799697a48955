/* sort_key.c: finding the first digit in which two rows differ, without making the digits before it. */
/* Optimise: kernel */
#include "column/sort_key.h"

/* These give the first digits that differ, or the last if none do, before they are placed. */

static dt_key_difference rank_difference(uint64_t a, uint64_t b) {
    bool in_second = dt_rank_digit(a ^ b, 0) == 0;
    return (dt_key_difference){in_second, dt_rank_digit(a, in_second), dt_rank_digit(b, in_second)};
}

static dt_key_difference text_difference(const dt_text *a, const dt_text *b) {
    uint32_t surely_followed = DT_MAX(DT_MIN(a->size, b->size), 1) - 1;
    uint32_t digit = (uint32_t)dt_common_prefix(dt_text_data(a), dt_text_data(b), surely_followed) / DT_DIGIT_BYTES;
    return (dt_key_difference){digit, dt_text_digit(a, digit * DT_DIGIT_BYTES),
                               dt_text_digit(b, digit * DT_DIGIT_BYTES)};
}

static DT_ALWAYS_INLINE dt_key_difference value_difference(const dt_vector *a, uint32_t a_row, const dt_vector *b,
                                                           uint32_t b_row) {
    switch (dt_type_layout(a->type)) {
    case DT_LAYOUT_VIEW: return text_difference(&a->texts[a_row], &b->texts[b_row]);
    case DT_LAYOUT_WORD: break;
    }
    return rank_difference(dt_word_rank(a->type, a->words[a_row]), dt_word_rank(a->type, b->words[b_row]));
}

dt_key_difference dt_find_key_difference(const dt_sort_key *keys, uint32_t key_count, const dt_batch *a, uint32_t a_row,
                                         const dt_batch *b, uint32_t b_row) {
    uint64_t position = 0;
    for (const dt_sort_key *key = keys; key < keys + key_count; key++, position++) {
        const dt_vector *left = a->columns[key->column];
        const dt_vector *right = b->columns[key->column];
        if (!dt_vector_has_value(left, a_row) || !dt_vector_has_value(right, b_row)) {
            if (dt_vector_has_value(left, a_row) == dt_vector_has_value(right, b_row)) continue;
            return (dt_key_difference){position, dt_key_digit(*key, left, a_row, 0),
                                       dt_key_digit(*key, right, b_row, 0)};
        }
        dt_key_difference found = value_difference(left, a_row, right, b_row);
        position += found.position;
        if (found.a_digit == found.b_digit) continue;
        return (dt_key_difference){position, dt_place_digit(*key, found.a_digit, true),
                                   dt_place_digit(*key, found.b_digit, true)};
    }
    return (dt_key_difference){position, 0, 0};
}

dt_batch *dt_copy_last_keys(const dt_sort_key *keys, uint32_t key_count, const dt_batch *batch) {
    uint32_t row = batch->row_count - 1;
    dt_batch *copy = dt_batch_new(batch->memory, batch->column_count, 1);
    for (uint32_t i = 0; copy && i < key_count; i++) {
        const dt_vector *from = batch->columns[keys[i].column];
        dt_vector **to = &copy->columns[keys[i].column];
        if (*to) continue;
        *to = dt_vector_new(batch->memory, from->type, 1);
        if (!*to || !dt_vector_copy(*to, 0, from, &row, 1)) {
            dt_batch_free(copy);
            return NULL;
        }
    }
    return copy;
}
