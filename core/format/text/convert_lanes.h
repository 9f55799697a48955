/* convert_lanes.h: the commonest numbers, several at a time: four with AVX2, and two in WebAssembly and on Arm.
 * A target has at most one of those, and convert_avx2.c or convert_simd128.c then defines the conversions. */
#ifndef DT_FORMAT_TEXT_CONVERT_LANES_H
#define DT_FORMAT_TEXT_CONVERT_LANES_H

#include "base/simd.h"
#include "base/simd128.h"
#include "format/text/fields.h"

/* Which numbers a short cut may take, in lanes or one at a time. */
typedef struct dt_number_rules {
    char mark;
    bool takes_long, may_lose_digits; /* For a float64. */
    /* For a decimal. The two counts come to at most DT_FLOAT_DIGITS, unless the scale alone is more. */
    bool is_even; /* A value must have all the places. */
    uint32_t scale, most_whole;
} dt_number_rules;

#if defined(DT_HAS_AVX2)
#define DT_LANES_NEED DT_SIMD_AVX2
#elif defined(DT_HAS_SIMD128)
#define DT_LANES_NEED DT_SIMD_BASELINE
#endif

#ifdef DT_LANES_NEED

enum { DT_LANE_PLACES = 8 };

/* These list the rows that they did not convert, in order, and return how many. */

/* Up to 15 bytes: an optional minus, and digits with no leading zero. */
uint32_t dt_convert_integer_lanes(const dt_fields *fields, uint64_t *words, uint32_t *misses);
/* Up to 7 such bytes, then optionally the mark and up to DT_LANE_PLACES digits. */
uint32_t dt_convert_float_lanes(const dt_fields *fields, dt_number_rules rules, uint64_t *words, uint32_t *misses);
/* The same, for a scale of at most DT_LANE_PLACES. */
uint32_t dt_convert_decimal_lanes(const dt_fields *fields, dt_number_rules rules, uint64_t *words, uint32_t *misses);

/* The mark of an even decimal lies a fixed way from the end, so there is no search for it. */
typedef enum dt_lane_kind { DT_INTEGER_LANES, DT_FLOAT_LANES, DT_DECIMAL_LANES, DT_EVEN_DECIMAL_LANES } dt_lane_kind;

/* Converts a field in each lane, and returns a bit for each lane whose word is void. */
typedef unsigned (*dt_lane_step)(const char *text, const uint32_t *bounds, size_t stride, dt_lane_kind kind,
                                 dt_number_rules rules, uint64_t *words);

static DT_ALWAYS_INLINE uint32_t dt_convert_lanes(dt_lane_step step, unsigned lane_count, const dt_fields *fields,
                                                  dt_lane_kind kind, dt_number_rules rules, uint64_t *words,
                                                  uint32_t *misses) {
    enum { TRIAL_ROWS = 32 };
    const char *text = fields->text;
    const uint32_t *bounds = fields->bounds, count = fields->count;
    const size_t stride = fields->stride;
    uint32_t row = 0, miss_count = 0;
    for (; row + lane_count <= count; row += lane_count, bounds += lane_count * stride) {
        unsigned missed = step(text, bounds, stride, kind, rules, words + row);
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
