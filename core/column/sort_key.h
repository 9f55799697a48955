/* sort_key.h: the sort keys of a row as a string of digits, whose unsigned order is the order of dt_compare_rows.
 *
 * The string is never stored: a digit is read from its column when it is wanted, and most rows are told apart by
 * their first. A digit leaves 20 bits of a word free, for a row's number or a position. Its top bit places NULL, which
 * is one digit. Any other word is two. A text is one for every five bytes, which also says how many of them there are
 * and whether more follow. So rows whose digits agree so far have their next digit at the same place. */
#ifndef DT_COLUMN_SORT_KEY_H
#define DT_COLUMN_SORT_KEY_H

#include "column/keys.h"

enum { DT_DIGIT_BITS = 44, DT_DIGIT_BYTES = 5 };

#define DT_DIGIT_TOP (UINT64_C(1) << (DT_DIGIT_BITS - 1))

/* The digit at `offset` of a value, in ascending order and with no top bit. An offset counts the bytes of a text; for a
 * word it is zero or anything else. */
static inline uint64_t dt_text_digit(const dt_text *text, uint32_t offset) {
    uint32_t rest = text->size - offset;
    uint64_t bytes = dt_load64(dt_text_data(text) + offset) & ((UINT64_C(1) << 8 * DT_MIN(rest, DT_DIGIT_BYTES)) - 1);
    return __builtin_bswap64(bytes) >> (65 - DT_DIGIT_BITS) | DT_MIN(rest, DT_DIGIT_BYTES + 1);
}

static inline uint64_t dt_rank_digit(uint64_t rank, uint32_t offset) {
    return offset ? rank & (DT_DIGIT_TOP - 1) : rank >> (65 - DT_DIGIT_BITS);
}

/* Turns such a digit into the key's. */
static inline uint64_t dt_place_digit(dt_sort_key key, uint64_t digit, bool has_value) {
    digit ^= (key.descending ? DT_DIGIT_TOP - 1 : 0) | (key.nulls_first ? DT_DIGIT_TOP : 0);
    return has_value ? digit : key.nulls_first ? 0 : DT_DIGIT_TOP;
}

static DT_ALWAYS_INLINE uint64_t dt_key_digit(dt_sort_key key, const dt_vector *vector, uint32_t slot,
                                              uint32_t offset) {
    uint64_t digit = 0;
    switch (dt_type_layout(vector->type)) {
    case DT_LAYOUT_WORD: digit = dt_rank_digit(dt_word_rank(vector->type, vector->words[slot]), offset); break;
    case DT_LAYOUT_VIEW: digit = dt_text_digit(&vector->texts[slot], offset); break;
    }
    return dt_place_digit(key, digit, dt_vector_has_value(vector, slot));
}

/* Whether the slot has another digit, at `offset` + DT_DIGIT_BYTES. */
static inline bool dt_key_continues(const dt_vector *vector, uint32_t slot, uint32_t offset) {
    switch (dt_type_layout(vector->type)) {
    case DT_LAYOUT_VIEW: return vector->texts[slot].size - offset > DT_DIGIT_BYTES;
    case DT_LAYOUT_WORD: break;
    }
    return offset == 0 && dt_vector_has_value(vector, slot);
}

/* How many of the first `size` bytes of two texts agree. Both have their slack. */
static inline size_t dt_common_prefix(const char *a, const char *b, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t differing = dt_load64(a + at) ^ dt_load64(b + at);
        if (differing) return DT_MIN(at + dt_lowest_bit(differing) / 8, size);
    }
    return size;
}

/* Where the digits of two rows part. For equal rows, both digits are zero. */
typedef struct dt_key_difference {
    uint64_t position; /* Grows with the digits that agree. */
    uint64_t a_digit, b_digit;
} dt_key_difference;

/* Of a row of one flat batch and a row of another. */
dt_key_difference dt_find_key_difference(const dt_sort_key *keys, uint32_t key_count, const dt_batch *a, uint32_t a_row,
                                         const dt_batch *b, uint32_t b_row);

/* The last row of a flat batch, as one that has only its key columns and keeps nothing else alive. */
dt_batch *dt_copy_last_keys(const dt_sort_key *keys, uint32_t key_count, const dt_batch *batch);

#endif
