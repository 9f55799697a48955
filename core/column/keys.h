/* keys.h: columns as keys. NULLs are one key, all NaNs are one key above every number, and -0.0 is 0.0. */
#ifndef DT_COLUMN_KEYS_H
#define DT_COLUMN_KEYS_H

#include "base/hash.h"
#include "column/batch.h"
#include "types/key.h"

/* One product takes both words. Each factor depends on the hash, so no text is zero under every seed. */
static inline uint64_t dt_hash_step_short_text(uint64_t hash, const dt_text *text) {
    return dt_hash_fold(hash ^ text->words[0], (hash << 32 | hash >> 32) ^ text->words[1]);
}

static inline uint64_t dt_hash_step_text(uint64_t hash, const dt_text *text) {
    if (!dt_text_is_inline(text)) return dt_hash_step_bytes(hash, text->data, text->size);
    return dt_hash_step_short_text(hash, text);
}

/* Hashes each row of a flat batch by the columns at `positions` (NULL: the first `count`). Equal keys hash alike;
 * so do NULL and zero or empty text. Seeds below DT_FIRST_OPERATOR_SEED are the exchanges'. */
void dt_hash_rows(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint64_t seed, uint64_t *hashes);
#define DT_FIRST_OPERATOR_SEED 16

typedef struct dt_sort_key {
    uint32_t column;
    bool descending;
    bool nulls_first;
} dt_sort_key;

bool dt_sort_keys_equal(const dt_sort_key *a, const dt_sort_key *b, uint32_t count);
/* Compares a row of one flat batch with a row of another: negative when the first sorts before the second. */
int dt_compare_rows(const dt_sort_key *keys, uint32_t key_count, const dt_batch *a, uint32_t a_row, const dt_batch *b,
                    uint32_t b_row);

#endif
