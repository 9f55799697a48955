/* simd.h: 64 bytes of text as bit masks, where bit i stands for byte i.
 *
 * Each instruction set gives the same two functions. A loop takes them as arguments of an always-inline body, and is
 * instantiated once for the baseline and once, under DT_TARGET_AVX2, for the processors that dt_simd_detect admits. */
#ifndef DT_BASE_SIMD_H
#define DT_BASE_SIMD_H

#include "base/compiler.h"

#define DT_SIMD_BLOCK 64

typedef uint64_t (*dt_match_function)(const char *block, char byte); /* The bytes that equal `byte`. */
typedef uint64_t (*dt_high_function)(const char *block);             /* The bytes above 127. */

static inline uint64_t dt_match_scalar(const char *block, char byte) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < DT_SIMD_BLOCK; i++) bits |= (uint64_t)(block[i] == byte) << i;
    return bits;
}

static inline uint64_t dt_high_scalar(const char *block) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < DT_SIMD_BLOCK; i++) bits |= (uint64_t)((uint8_t)block[i] >> 7) << i;
    return bits;
}

/* Bit i of the result is the parity of bits 0 to i. */
static inline uint64_t dt_prefix_parity(uint64_t bits) {
    for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define DT_HAS_AVX2 1
#define DT_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static inline uint64_t dt_match_baseline(const char *block, char byte) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < DT_SIMD_BLOCK; i += 16) {
        __m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(block + i)), _mm_set1_epi8(byte));
        bits |= (uint64_t)_mm_movemask_epi8(equal) << i;
    }
    return bits;
}

static inline uint64_t dt_high_baseline(const char *block) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < DT_SIMD_BLOCK; i += 16) {
        bits |= (uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const void *)(block + i))) << i;
    }
    return bits;
}

DT_TARGET_AVX2 static inline uint64_t dt_avx2_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

DT_TARGET_AVX2 static inline uint64_t dt_match_avx2(const char *block, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    return dt_avx2_bits(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), wanted),
                        _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), wanted));
}

DT_TARGET_AVX2 static inline uint64_t dt_high_avx2(const char *block) {
    return dt_avx2_bits(_mm256_loadu_si256((const void *)block), _mm256_loadu_si256((const void *)(block + 32)));
}

#elif defined(__aarch64__)
#include <arm_neon.h>

/* NEON has no mask instruction. The load deals the bytes out to four vectors, so that shifting their top bits
 * together leaves a nibble for each four bytes, in order. */
static inline uint64_t dt_neon_bits(uint8x16x4_t tops) {
    uint8x16_t low = vsriq_n_u8(tops.val[1], tops.val[0], 1);
    uint8x16_t high = vsriq_n_u8(tops.val[3], tops.val[2], 1);
    uint8x16_t nibbles = vsriq_n_u8(high, low, 2);
    uint8x16_t doubled = vsriq_n_u8(nibbles, nibbles, 4);
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(doubled), 4)), 0);
}

static inline uint64_t dt_match_baseline(const char *block, char byte) {
    uint8x16x4_t bytes = vld4q_u8((const uint8_t *)block);
    for (unsigned i = 0; i < 4; i++) bytes.val[i] = vceqq_u8(bytes.val[i], vdupq_n_u8((uint8_t)byte));
    return dt_neon_bits(bytes);
}

static inline uint64_t dt_high_baseline(const char *block) { return dt_neon_bits(vld4q_u8((const uint8_t *)block)); }

#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>

static inline uint64_t dt_match_baseline(const char *block, char byte) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < DT_SIMD_BLOCK; i += 16) {
        bits |= (uint64_t)wasm_i8x16_bitmask(wasm_i8x16_eq(wasm_v128_load(block + i), wasm_i8x16_splat(byte))) << i;
    }
    return bits;
}

static inline uint64_t dt_high_baseline(const char *block) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < DT_SIMD_BLOCK; i += 16)
        bits |= (uint64_t)wasm_i8x16_bitmask(wasm_v128_load(block + i)) << i;
    return bits;
}

#define DT_MASKS_ARE_COSTLY 1

static inline bool dt_holds_either(const char *block, char a, char b) {
    v128_t found = wasm_i8x16_splat(0);
    for (unsigned i = 0; i < DT_SIMD_BLOCK; i += 16) {
        v128_t bytes = wasm_v128_load(block + i);
        found |= wasm_i8x16_eq(bytes, wasm_i8x16_splat(a)) | wasm_i8x16_eq(bytes, wasm_i8x16_splat(b));
    }
    return wasm_v128_any_true(found);
}

#else
#define dt_match_baseline dt_match_scalar
#define dt_high_baseline dt_high_scalar
#endif

/* Where masks are costly, it pays to ask first whether a block has a rare byte at all. */
#ifndef DT_MASKS_ARE_COSTLY
#define DT_MASKS_ARE_COSTLY 0
static inline bool dt_holds_either(const char *block, char a, char b) {
    return dt_match_baseline(block, a) | dt_match_baseline(block, b);
}
#endif

#endif
