/* convert_avx2.h: the commonest numbers, four at a time. Only for DT_SIMD_AVX2.
 * Both list the rows that they did not convert, in order, and return how many. */
#ifndef DT_FORMAT_CONVERT_AVX2_H
#define DT_FORMAT_CONVERT_AVX2_H

#include "base/simd.h"
#include "format/fields.h"

#ifdef DT_HAS_AVX2
/* Up to 15 bytes: an optional minus, and digits with no leading zero. */
uint32_t dt_convert_integers_avx2(const dt_fields *fields, uint64_t *words, uint32_t *misses);
/* Up to 7 such bytes, then optionally `mark` and up to 8 digits. */
uint32_t dt_convert_decimals_avx2(const dt_fields *fields, char mark, uint64_t *words, uint32_t *misses);
#endif

#endif
