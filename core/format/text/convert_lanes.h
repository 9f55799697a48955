/* convert_lanes.h: the commonest numbers, several at a time: four with AVX2, and two in WebAssembly and on Arm.
 * A target has at most one of those, and convert_avx2.c or convert_simd128.c then defines the two conversions. */
#ifndef DT_FORMAT_TEXT_CONVERT_LANES_H
#define DT_FORMAT_TEXT_CONVERT_LANES_H

#include "base/simd.h"
#include "base/simd128.h"
#include "format/text/fields.h"

#if defined(DT_HAS_AVX2)
#define DT_LANES_NEED DT_SIMD_AVX2
#elif defined(DT_HAS_SIMD128)
#define DT_LANES_NEED DT_SIMD_BASELINE
#endif

#ifdef DT_LANES_NEED

/* Both list the rows that they did not convert, in order, and return how many. */

/* Up to 15 bytes: an optional minus, and digits with no leading zero. */
uint32_t dt_convert_integer_lanes(const dt_fields *fields, uint64_t *words, uint32_t *misses);
/* Up to 7 such bytes, then optionally `mark` and up to 8 digits. */
uint32_t dt_convert_decimal_lanes(const dt_fields *fields, char mark, uint64_t *words, uint32_t *misses);

/* Converts a field in each lane, and returns a bit for each lane whose word is void. */
typedef unsigned (*dt_lane_step)(const char *text, const uint32_t *bounds, size_t stride, bool are_decimals, char mark,
                                 uint64_t *words);

static DT_ALWAYS_INLINE uint32_t dt_convert_lanes(dt_lane_step step, unsigned lane_count, const dt_fields *fields,
                                                  bool are_decimals, char mark, uint64_t *words, uint32_t *misses) {
    enum { TRIAL_ROWS = 32 };
    const char *text = fields->text;
    const uint32_t *bounds = fields->bounds, count = fields->count;
    const size_t stride = fields->stride;
    uint32_t row = 0, miss_count = 0;
    for (; row + lane_count <= count; row += lane_count, bounds += lane_count * stride) {
        unsigned missed = step(text, bounds, stride, are_decimals, mark, words + row);
        if (DT_LIKELY(!missed)) continue;
        if (miss_count == row && row >= TRIAL_ROWS) break; /* The column is of some other kind. */
        for (unsigned lane = 0; lane < lane_count; lane++) {
            misses[miss_count] = row + lane;
            miss_count += missed >> lane & 1;
        }
    }
    while (row < count) misses[miss_count++] = row++;
    return miss_count;
}

#endif

#endif
