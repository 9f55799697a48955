/* convert_simd128.h: the commonest numbers, two at a time, in WebAssembly and on Arm. They take what those of
 * convert_avx2.h do.
 */
#ifndef DT_FORMAT_CONVERT_SIMD128_H
#define DT_FORMAT_CONVERT_SIMD128_H

#include "base/simd128.h"
#include "format/fields.h"

#ifdef DT_HAS_SIMD128
uint32_t dt_convert_integers_simd128(const dt_fields *fields, uint64_t *words, uint32_t *misses);
uint32_t dt_convert_decimals_simd128(const dt_fields *fields, char mark, uint64_t *words, uint32_t *misses);
#endif

#endif
