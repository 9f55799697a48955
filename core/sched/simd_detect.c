/* simd_detect.c: asks cpuid directly, because the compiler's own helper keeps its answer in a global. */
/* Optimise: rows */
#include "sched/simd_detect.h"

#if defined(__x86_64__)
#include <cpuid.h>

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static bool system_saves_avx_registers(void) {
    const unsigned sse_and_avx_state = 6;
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return has_all(low, sse_and_avx_state);
}

dt_simd dt_simd_detect(void) {
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!has_all(c, bit_OSXSAVE | bit_AVX | bit_POPCNT | bit_PCLMUL) || !system_saves_avx_registers())
        return DT_SIMD_BASELINE;
    __cpuid_count(7, 0, a, b, c, d); /* A processor with XSAVE has leaves up to 13. */
    return has_all(b, bit_AVX2 | bit_BMI | bit_BMI2) ? DT_SIMD_AVX2 : DT_SIMD_BASELINE;
}
#else
dt_simd dt_simd_detect(void) { return DT_SIMD_BASELINE; }
#endif
