/* simd128.h: 128-bit vectors, for the kernels that WebAssembly and Arm share.
 *
 * Those are written in WebAssembly's operations, which were chosen to be cheap on NEON. Here is each one that they use,
 * with WebAssembly's exact meaning. */
#ifndef DT_BASE_SIMD128_H
#define DT_BASE_SIMD128_H

#include "base/compiler.h"

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>
#define DT_HAS_SIMD128 1

#elif defined(__aarch64__)
#include <arm_neon.h>
#define DT_HAS_SIMD128 1

typedef int32x4_t v128_t;

#define DT_V128 static DT_ALWAYS_INLINE v128_t

/* ---- Memory and constants ---- */

static DT_ALWAYS_INLINE void wasm_v128_store(void *to, v128_t a) { vst1q_u8(to, (uint8x16_t)a); }
DT_V128 wasm_u64x2_const(uint64_t low, uint64_t high) { return (v128_t)(uint64x2_t){low, high}; }
DT_V128 wasm_v128_load64_zero(const void *from) { return wasm_u64x2_const(dt_load64(from), 0); }

DT_V128 wasm_v128_load64_lane(const void *from, v128_t a, int lane) {
    uint64x2_t words = (uint64x2_t)a;
    words[lane] = dt_load64(from);
    return (v128_t)words;
}

DT_V128 wasm_i8x16_splat(int8_t value) { return (v128_t)vdupq_n_s8(value); }
DT_V128 wasm_i16x8_splat(int16_t value) { return (v128_t)vdupq_n_s16(value); }
DT_V128 wasm_i32x4_splat(int32_t value) { return vdupq_n_s32(value); }
DT_V128 wasm_i64x2_splat(int64_t value) { return (v128_t)vdupq_n_s64(value); }
DT_V128 wasm_u64x2_const_splat(uint64_t value) { return (v128_t)vdupq_n_u64(value); }
DT_V128 wasm_f64x2_splat(double value) { return (v128_t)vdupq_n_f64(value); }

/* ---- Bits and lanes ---- */

DT_V128 wasm_v128_andnot(v128_t a, v128_t b) { return a & ~b; }
DT_V128 wasm_v128_bitselect(v128_t a, v128_t b, v128_t mask) { return vbslq_s32((uint32x4_t)mask, a, b); }
static DT_ALWAYS_INLINE bool wasm_v128_any_true(v128_t a) { return vmaxvq_u32((uint32x4_t)a) != 0; }
static DT_ALWAYS_INLINE int64_t wasm_i64x2_extract_lane(v128_t a, int lane) { return ((int64x2_t)a)[lane]; }
DT_V128 wasm_i8x16_swizzle(v128_t a, v128_t places) { return (v128_t)vqtbl1q_u8((uint8x16_t)a, (uint8x16_t)places); }

DT_V128 wasm_i64x2_shuffle(v128_t a, v128_t b, int low, int high) {
    return (v128_t)(int64x2_t){wasm_i64x2_extract_lane(low < 2 ? a : b, low % 2),
                               wasm_i64x2_extract_lane(high < 2 ? a : b, high % 2)};
}

/* ---- Arithmetic, which wraps ---- */

DT_V128 wasm_i8x16_eq(v128_t a, v128_t b) { return (v128_t)vceqq_u8((uint8x16_t)a, (uint8x16_t)b); }
DT_V128 wasm_i8x16_gt(v128_t a, v128_t b) { return (v128_t)vcgtq_s8((int8x16_t)a, (int8x16_t)b); }
DT_V128 wasm_i8x16_add(v128_t a, v128_t b) { return (v128_t)((uint8x16_t)a + (uint8x16_t)b); }
DT_V128 wasm_i8x16_sub(v128_t a, v128_t b) { return (v128_t)((uint8x16_t)a - (uint8x16_t)b); }
DT_V128 wasm_u8x16_sub_sat(v128_t a, v128_t b) { return (v128_t)vqsubq_u8((uint8x16_t)a, (uint8x16_t)b); }
DT_V128 wasm_i16x8_mul(v128_t a, v128_t b) { return (v128_t)((uint16x8_t)a * (uint16x8_t)b); }
DT_V128 wasm_u16x8_shr(v128_t a, uint16_t bits) { return (v128_t)((uint16x8_t)a >> bits); }
DT_V128 wasm_i32x4_add(v128_t a, v128_t b) { return (v128_t)((uint32x4_t)a + (uint32x4_t)b); }
DT_V128 wasm_u32x4_min(v128_t a, v128_t b) { return (v128_t)vminq_u32((uint32x4_t)a, (uint32x4_t)b); }
DT_V128 wasm_i64x2_eq(v128_t a, v128_t b) { return (v128_t)vceqq_u64((uint64x2_t)a, (uint64x2_t)b); }
DT_V128 wasm_i64x2_add(v128_t a, v128_t b) { return (v128_t)((uint64x2_t)a + (uint64x2_t)b); }
DT_V128 wasm_i64x2_sub(v128_t a, v128_t b) { return (v128_t)((uint64x2_t)a - (uint64x2_t)b); }
DT_V128 wasm_i64x2_shl(v128_t a, uint64_t bits) { return (v128_t)((uint64x2_t)a << bits); }
DT_V128 wasm_u64x2_shr(v128_t a, uint64_t bits) { return (v128_t)((uint64x2_t)a >> bits); }
DT_V128 wasm_f64x2_add(v128_t a, v128_t b) { return (v128_t)((float64x2_t)a + (float64x2_t)b); }
DT_V128 wasm_f64x2_mul(v128_t a, v128_t b) { return (v128_t)((float64x2_t)a * (float64x2_t)b); }
DT_V128 wasm_f64x2_div(v128_t a, v128_t b) { return (v128_t)((float64x2_t)a / (float64x2_t)b); }

/* ---- Changes of width ---- */

DT_V128 wasm_i16x8_narrow_i32x4(v128_t a, v128_t b) { return (v128_t)vqmovn_high_s32(vqmovn_s32(a), b); }
DT_V128 wasm_u64x2_extend_low_u32x4(v128_t a) { return (v128_t)vmovl_u32(vget_low_u32((uint32x4_t)a)); }
DT_V128 wasm_u64x2_extend_high_u32x4(v128_t a) { return (v128_t)vmovl_high_u32((uint32x4_t)a); }
DT_V128 wasm_f64x2_convert_low_i32x4(v128_t a) { return (v128_t)vcvtq_f64_s64(vmovl_s32(vget_low_s32(a))); }

DT_V128 wasm_u64x2_extmul_low_u32x4(v128_t a, v128_t b) {
    return (v128_t)vmull_u32(vget_low_u32((uint32x4_t)a), vget_low_u32((uint32x4_t)b));
}

DT_V128 wasm_i32x4_dot_i16x8(v128_t a, v128_t b) {
    int16x8_t left = (int16x8_t)a, right = (int16x8_t)b;
    return vpaddq_s32(vmull_s16(vget_low_s16(left), vget_low_s16(right)), vmull_high_s16(left, right));
}

#endif
#endif
