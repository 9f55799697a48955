/* crc32.c: zlib's CRC-32, after a fold that is ten times as fast where the processor multiplies without carries.
 * See Intel's "Fast CRC Computation for Generic Polynomials Using PCLMULQDQ Instruction". */
/* Optimise: rows */
#include "codec/crc32.h"

#include <zlib.h>

static uint32_t crc_of(uint32_t crc, const void *bytes, size_t size) {
    return size ? (uint32_t)crc32(crc, bytes, (uInt)size) : crc;
}

#if defined(__x86_64__)
#include <immintrin.h>

enum { LANES = 4, STRIDE = 16 * LANES };

/* Folds whole strides into one that has the same remainder. */
__attribute__((target("pclmul"))) static uint32_t fold(uint32_t crc, const char *bytes, size_t size) {
    /* x^(512 - 32) and x^(512 + 32) modulo the polynomial, with their bits reversed. */
    const __m128i factors = _mm_set_epi64x(0x1c6e41596, 0x154442bd4);
    __m128i lanes[LANES];
    memcpy(lanes, bytes, STRIDE);
    lanes[0] = _mm_xor_si128(lanes[0], _mm_cvtsi32_si128((int)~crc));
    for (size_t at = STRIDE; at < size; at += STRIDE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++) {
            __m128i product = _mm_xor_si128(_mm_clmulepi64_si128(lanes[i], factors, 0),
                                            _mm_clmulepi64_si128(lanes[i], factors, 0x11));
            lanes[i] = _mm_xor_si128(product, _mm_loadu_si128((const void *)(bytes + at + 16 * i)));
        }
    }
    return crc_of(UINT32_MAX, lanes, STRIDE);
}
#endif

uint32_t dt_crc32(dt_simd simd, uint32_t crc, dt_slice bytes) {
    size_t folded = 0;
#if defined(__x86_64__)
    if (simd == DT_SIMD_AVX2) folded = bytes.size / STRIDE * STRIDE;
    if (folded) crc = fold(crc, bytes.data, folded);
#endif
    (void)simd;
    return crc_of(crc, bytes.data + folded, bytes.size - folded);
}
