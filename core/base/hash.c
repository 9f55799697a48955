/* hash.c: hashing bytes, sixteen to a multiplication. */
/* Optimise: kernel */
#include "base/hash.h"

/* The plain sum keeps each word in the hash even when the other makes the product zero. */
static inline uint64_t step_pair(uint64_t hash, uint64_t first, uint64_t second) {
    return dt_hash_fold(first ^ hash, second ^ DT_HASH_ODD_B) + (first ^ hash) + (second << 32 | second >> 32);
}

uint64_t dt_hash_step_bytes(uint64_t hash, const void *bytes, size_t size) {
    const uint8_t *at = bytes;
    const uint8_t *end = size ? at + size : at;
    hash += (size + 1) * DT_HASH_ODD_A;
    if (size > 16) {
        for (; end - at > 16; at += 16) hash = step_pair(hash, dt_load64(at), dt_load64(at + 8));
        return step_pair(hash, dt_load64(end - 16), dt_load64(end - 8));
    }
    if (size >= 8) return step_pair(hash, dt_load64(at), dt_load64(end - 8));
    if (size >= 4) return dt_hash_step(hash, (uint64_t)dt_load32(at) << 32 | dt_load32(end - 4));
    return dt_hash_step(hash, size ? (uint64_t)at[0] << 16 | (uint64_t)at[size / 2] << 8 | end[-1] : 0);
}
