/* sort_key.c: finding the first digit in which two rows differ, without reading the digits before it. */
#include "column/sort_key.h"

/* The number of the first digit that differs, or of the last if none does. */
static uint32_t deciding_digit(const dt_vector *a, uint32_t a_row, const dt_vector *b, uint32_t b_row) {
    if (!dt_type_is_text(a->type)) {
        uint64_t differing = dt_word_rank(a->type, a->words[a_row]) ^ dt_word_rank(a->type, b->words[b_row]);
        return differing >> (65 - DT_DIGIT_BITS) == 0 && dt_vector_has_value(a, a_row) && dt_vector_has_value(b, b_row);
    }
    const dt_text *left = &a->texts[a_row];
    const dt_text *right = &b->texts[b_row];
    uint32_t shorter = DT_MIN(left->size, right->size);
    if (shorter == 0) return 0;
    return (uint32_t)dt_common_prefix(dt_text_data(left), dt_text_data(right), shorter - 1) / DT_DIGIT_BYTES;
}

dt_key_difference dt_find_key_difference(const dt_sort_key *keys, uint32_t key_count, const dt_batch *a, uint32_t a_row,
                                         const dt_batch *b, uint32_t b_row) {
    uint64_t position = 0;
    for (const dt_sort_key *key = keys; key < keys + key_count; key++, position++) {
        const dt_vector *left = a->columns[key->column];
        const dt_vector *right = b->columns[key->column];
        uint32_t digit = deciding_digit(left, a_row, right, b_row);
        uint64_t a_digit = dt_key_digit(*key, left, a_row, digit * DT_DIGIT_BYTES);
        uint64_t b_digit = dt_key_digit(*key, right, b_row, digit * DT_DIGIT_BYTES);
        position += digit;
        if (a_digit != b_digit) return (dt_key_difference){position, a_digit, b_digit};
    }
    return (dt_key_difference){position, 0, 0};
}
