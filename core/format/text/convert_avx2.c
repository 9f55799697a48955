/* convert_avx2.c: each 64-bit lane holds eight bytes of one field, as a digit word (see base/digits.h).
 * A shift by 64 bits or more gives zero, which several steps count on. */
/* Optimise: kernel */
#include "base/digits.h"
#include "format/text/convert_lanes.h"

#ifdef DT_HAS_AVX2

#define LANE_FUNCTION DT_TARGET_AVX2 static DT_ALWAYS_INLINE

enum { LANES = 4 };

typedef __m256i lanes;

LANE_FUNCTION lanes each(int64_t value) { return _mm256_set1_epi64x(value); }
LANE_FUNCTION lanes bits_in(lanes bytes) { return _mm256_slli_epi64(bytes, 3); }
LANE_FUNCTION unsigned lanes_set(lanes truths) { return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(truths)); }

/* Broadcasts are plain loads, and with blends beat both inserts and the gather instruction. */
LANE_FUNCTION lanes load_four(const void *a, const void *b, const void *c, const void *d) {
    lanes low = _mm256_blend_epi32(each((int64_t)dt_load64(a)), each((int64_t)dt_load64(b)), 0x0C);
    lanes high = _mm256_blend_epi32(each((int64_t)dt_load64(c)), each((int64_t)dt_load64(d)), 0xC0);
    return _mm256_blend_epi32(low, high, 0xF0);
}

LANE_FUNCTION lanes load_digits(const char *text, const uint32_t *offsets, size_t stride) {
    lanes bytes =
        load_four(text + offsets[0], text + offsets[stride], text + offsets[2 * stride], text + offsets[3 * stride]);
    return bytes ^ _mm256_set1_epi8('0');
}

/* Adds to `*faults` the lanes that hold other than digits. */
LANE_FUNCTION lanes join_digits(lanes digits, lanes *faults) {
    *faults |= _mm256_subs_epu8(digits, _mm256_set1_epi8(9));
    lanes twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(10 | 1 << 8));
    lanes fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(100 | 1 << 16));
    return _mm256_mul_epu32(fours, each(10000)) + _mm256_srli_epi64(fours, 32);
}

/* The digits of the whole number in the first `size` bytes of `head`, at most 8, at the end of their lane. */
LANE_FUNCTION lanes align_whole(lanes head, lanes size, lanes *negative, lanes *faults) {
    lanes first = head & each(0xFF);
    *negative = _mm256_cmpeq_epi64(first, each('-' ^ '0'));
    lanes digit_count = size + *negative;
    lanes first_digit = _mm256_srlv_epi64(head, *negative & each(8)) & each(0xFF);
    *faults |= _mm256_cmpgt_epi64(each(1), digit_count) |
               (_mm256_cmpeq_epi64(first_digit, each(0)) & _mm256_cmpgt_epi64(digit_count, each(1)));
    return _mm256_sllv_epi64(head ^ (first & *negative), each(64) - bits_in(size));
}

LANE_FUNCTION lanes read_integers(const char *text, const uint32_t *bounds, size_t stride, lanes size, lanes *faults) {
    lanes head_size = _mm256_min_epu32(size, each(8)), tail_size = size - head_size, negative;
    lanes magnitude =
        join_digits(align_whole(load_digits(text + 1, bounds, stride), head_size, &negative, faults), faults);
    if (!_mm256_testz_si256(tail_size, tail_size)) {
        const lanes powers = _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000);
        lanes tail = _mm256_andnot_si256(_mm256_srlv_epi64(each(-1), bits_in(tail_size)),
                                         load_digits(text - 8, bounds + 1, stride));
        magnitude =
            _mm256_mul_epu32(magnitude, _mm256_permutevar8x32_epi32(powers, tail_size)) + join_digits(tail, faults);
        *faults |= _mm256_cmpgt_epi64(tail_size, each(7));
    }
    return (magnitude ^ negative) - negative;
}

/* How many bytes of `head` come before its mark or its end, or 8 if neither is in it. */
LANE_FUNCTION lanes find_mark(lanes head, lanes size, char mark) {
    lanes stops =
        _mm256_cmpeq_epi8(head, _mm256_set1_epi8((char)(mark ^ '0'))) | _mm256_sllv_epi64(each(-1), bits_in(size));
    return _mm256_sad_epu8(_mm256_andnot_si256(stops, stops - each(1)) & _mm256_set1_epi8(1), each(0));
}

/* Padded to eight places, every value is an exact integer over 10^8, so the one division rounds correctly. */
LANE_FUNCTION lanes read_floats(const char *text, const uint32_t *bounds, size_t stride, lanes size, char mark,
                                lanes *faults) {
    lanes head = load_digits(text + 1, bounds, stride), negative;
    lanes whole_size = find_mark(head, size, mark), places = size - whole_size - each(1);
    *faults |= _mm256_cmpgt_epi64(whole_size, each(7)) | _mm256_cmpgt_epi64(places, each(8));
    lanes fraction = _mm256_srlv_epi64(load_digits(text - 8, bounds + 1, stride), each(64) - bits_in(places));
    lanes whole = join_digits(align_whole(head, whole_size, &negative, faults), faults);
    lanes scaled = _mm256_mul_epu32(whole, each(100000000)) + join_digits(fraction, faults);
    const __m256d two_to_52 = _mm256_set1_pd(0x1p52); /* Its low bits count in ones. */
    __m256d exact = _mm256_castsi256_pd(scaled | _mm256_castpd_si256(two_to_52)) - two_to_52;
    return _mm256_castpd_si256(exact / _mm256_set1_pd(1e8)) | _mm256_slli_epi64(negative, 63);
}

LANE_FUNCTION lanes read_decimals(const char *text, const uint32_t *bounds, size_t stride, lanes size, bool knows_mark,
                                  dt_number_rules rules, lanes *faults) {
    const int64_t scale = rules.scale, most_whole = DT_MIN(rules.most_whole, knows_mark ? 8U : 7U);
    lanes head = load_digits(text + 1, bounds, stride), tail = load_digits(text - 8, bounds + 1, stride);
    lanes whole_size, fraction, negative;
    if (knows_mark) {
        const int64_t mark_at = 56 - 8 * scale;
        whole_size = size - each(scale + 1);
        *faults |= (tail ^ _mm256_set1_epi8((char)(rules.mark ^ '0'))) & each(INT64_C(0xFF) << mark_at);
        fraction = tail & each((int64_t)(UINT64_MAX << (mark_at + 8)));
    } else {
        whole_size = find_mark(head, size, rules.mark);
        lanes places = size - whole_size - each(1);
        *faults |= _mm256_cmpgt_epi64(places, each(scale));
        if (rules.is_even) *faults |= places ^ each(scale);
        fraction = _mm256_sllv_epi64(_mm256_srlv_epi64(tail, each(64) - bits_in(places)), each(64 - 8 * scale));
    }
    lanes whole = align_whole(head, whole_size, &negative, faults), magnitude;
    if (!lanes_set(_mm256_cmpgt_epi64(whole_size, each(DT_MIN(most_whole, 8 - scale))))) { /* Eight digits in all. */
        magnitude = join_digits(_mm256_srlv_epi64(whole, each(8 * scale)) | fraction, faults);
    } else {
        *faults |= _mm256_cmpgt_epi64(whole_size, each(most_whole));
        magnitude = _mm256_mul_epu32(join_digits(whole, faults), each((int64_t)dt_powers_of_ten[scale])) +
                    join_digits(fraction, faults);
    }
    return (magnitude ^ negative) - negative;
}

LANE_FUNCTION unsigned step(const char *text, const uint32_t *bounds, size_t stride, dt_lane_kind kind,
                            dt_number_rules rules, uint64_t *words) {
    lanes pairs = load_four(bounds, bounds + stride, bounds + 2 * stride, bounds + 3 * stride), faults = each(0);
    lanes size = _mm256_srli_epi64(pairs, 32) - (pairs & each(UINT32_MAX)) - each(1);
    lanes values = kind == DT_INTEGER_LANES ? read_integers(text, bounds, stride, size, &faults)
                   : kind == DT_FLOAT_LANES
                       ? read_floats(text, bounds, stride, size, rules.mark, &faults)
                       : read_decimals(text, bounds, stride, size, kind == DT_EVEN_DECIMAL_LANES, rules, &faults);
    _mm256_storeu_si256((void *)words, values);
    if (DT_LIKELY(_mm256_testz_si256(faults, faults))) return 0;
    return ~lanes_set(_mm256_cmpeq_epi64(faults, each(0)));
}

DT_TARGET_AVX2 uint32_t dt_convert_integer_lanes(const dt_fields *fields, uint64_t *words, uint32_t *misses) {
    return dt_convert_lanes(step, LANES, fields, DT_INTEGER_LANES, (dt_number_rules){0}, words, misses);
}

DT_TARGET_AVX2 uint32_t dt_convert_float_lanes(const dt_fields *fields, dt_number_rules rules, uint64_t *words,
                                               uint32_t *misses) {
    return dt_convert_lanes(step, LANES, fields, DT_FLOAT_LANES, rules, words, misses);
}

DT_TARGET_AVX2 uint32_t dt_convert_decimal_lanes(const dt_fields *fields, dt_number_rules rules, uint64_t *words,
                                                 uint32_t *misses) {
    return rules.is_even && rules.scale < DT_LANE_PLACES
               ? dt_convert_lanes(step, LANES, fields, DT_EVEN_DECIMAL_LANES, rules, words, misses)
               : dt_convert_lanes(step, LANES, fields, DT_DECIMAL_LANES, rules, words, misses);
}

#endif
