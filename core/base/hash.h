/* hash.h: the engine's own fast hash. Every bit of a result is usable, and another seed gives an unrelated one. */
#ifndef DT_BASE_HASH_H
#define DT_BASE_HASH_H

#include "base/compiler.h"

#define DT_HASH_ODD_A UINT64_C(0x9e3779b97f4a7c15)
#define DT_HASH_ODD_B UINT64_C(0xd6e8feb86659fd93)

static inline uint64_t dt_hash_fold(uint64_t a, uint64_t b) {
    uint64_t high;
    uint64_t low = dt_multiply_wide(a, b, &high);
    return low ^ high;
}

/* Takes one more word into a running hash. Only dt_hash_finish makes all of its bits good. */
static inline uint64_t dt_hash_step(uint64_t hash, uint64_t word) { return dt_hash_fold(hash ^ word, DT_HASH_ODD_A); }
static inline uint64_t dt_hash_finish(uint64_t hash) { return dt_hash_fold(hash, DT_HASH_ODD_B); }
/* The running hash to start from. */
static inline uint64_t dt_hash_start(uint64_t seed) { return dt_hash_finish((seed + 1) * DT_HASH_ODD_A); }

/* Takes bytes, and their number, into a running hash. */
uint64_t dt_hash_step_bytes(uint64_t hash, const void *bytes, size_t size);

static inline uint64_t dt_hash_bytes(uint64_t seed, const void *bytes, size_t size) {
    return dt_hash_finish(dt_hash_step_bytes(dt_hash_start(seed), bytes, size));
}

/* Maps the top bits of a hash evenly onto [0, count). */
static inline uint32_t dt_hash_reduce(uint64_t hash, uint32_t count) { return (uint32_t)((hash >> 32) * count >> 32); }

#endif
