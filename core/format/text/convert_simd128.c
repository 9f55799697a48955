/* convert_simd128.c: each 64-bit lane holds eight bytes of one field, as a digit word (see base/digits.h).
 * Lanes cannot shift by different amounts, so a size is kept in every byte of its lane, and moves bytes by a swizzle.
 */
/* Optimise: kernel */
#include "base/digits.h"
#include "format/text/convert_lanes.h"

#ifdef DT_HAS_SIMD128

enum { LANES = 2, TOO_LONG = 100 };

typedef v128_t lanes;

static DT_ALWAYS_INLINE lanes each_byte(char value) { return wasm_i8x16_splat(value); }
static DT_ALWAYS_INLINE lanes places(void) { return wasm_u64x2_const_splat(0x0706050403020100); }
static DT_ALWAYS_INLINE lanes lane_starts(void) { return wasm_u64x2_const(0, 0x0808080808080808); }
static DT_ALWAYS_INLINE lanes spread_first_byte(lanes bytes) { return wasm_i8x16_swizzle(bytes, lane_starts()); }
static DT_ALWAYS_INLINE lanes above(lanes sizes, char limit) { return wasm_i8x16_gt(sizes, each_byte(limit)); }

static DT_ALWAYS_INLINE lanes load_two(const void *a, const void *b) {
    return wasm_v128_load64_lane(b, wasm_v128_load64_zero(a), 1);
}

static DT_ALWAYS_INLINE lanes load_digits(const char *text, const uint32_t *offsets, size_t stride) {
    return load_two(text + offsets[0], text + offsets[stride]) ^ each_byte('0');
}

/* The first `size` bytes, at most 8, at the end of their lane, after zeros. A negative index picks a zero. */
static DT_ALWAYS_INLINE lanes align_right(lanes bytes, lanes size) {
    return wasm_i8x16_swizzle(bytes, wasm_i8x16_add(wasm_i8x16_sub(places(), each_byte(8)), size) | lane_starts());
}

/* The last `size` bytes at the start of their lane, before zeros. */
static DT_ALWAYS_INLINE lanes align_left(lanes bytes, lanes size) {
    lanes index = wasm_i8x16_sub(wasm_i8x16_add(places(), each_byte(8)), size);
    return wasm_i8x16_swizzle(bytes, index | above(index, 7) | lane_starts());
}

/* Each four digits as a number. Adds to `*faults` the lanes that hold other than digits. */
static DT_ALWAYS_INLINE lanes join_fours(lanes digits, lanes *faults) {
    *faults |= wasm_u8x16_sub_sat(digits, each_byte(9));
    lanes twos = wasm_u16x8_shr(wasm_i16x8_mul(digits, wasm_i16x8_splat(1 + (10 << 8))), 8);
    return wasm_i32x4_dot_i16x8(twos, wasm_i32x4_splat(100 | 1 << 16));
}

/* Four 32-bit numbers: those of the lanes of `a`, and then those of `b`. */
static DT_ALWAYS_INLINE lanes join_eights(lanes a, lanes b) {
    return wasm_i32x4_dot_i16x8(wasm_i16x8_narrow_i32x4(a, b), wasm_i32x4_splat(10000 | 1 << 16));
}

/* Turns a leading minus into a zero, and checks that the first `size` bytes start as a whole number should. */
static DT_ALWAYS_INLINE lanes take_sign(lanes head, lanes size, lanes *negative, lanes *faults) {
    lanes first = head & wasm_u64x2_const_splat(0xFF);
    *negative = wasm_i64x2_eq(first, wasm_u64x2_const_splat('-' ^ '0'));
    lanes digit_count = wasm_i8x16_add(size, *negative);
    lanes is_leading_zero = wasm_i8x16_eq(head | wasm_i8x16_add(places(), *negative), each_byte(0));
    *faults |= wasm_i8x16_gt(each_byte(1), digit_count) | (is_leading_zero & above(digit_count, 1));
    return head ^ (first & *negative);
}

/* For the result of join_eights: each lane's first number times `factor`, plus its second. */
static DT_ALWAYS_INLINE lanes join_halves(lanes both, uint64_t factor) {
    return wasm_i64x2_add(wasm_u64x2_extmul_low_u32x4(both, wasm_i32x4_splat((int32_t)factor)),
                          wasm_u64x2_extend_high_u32x4(both));
}

static DT_ALWAYS_INLINE lanes read_integers(const char *text, const uint32_t *bounds, size_t stride, lanes size,
                                            lanes *faults) {
    lanes negative, is_long = above(size, 8);
    lanes head = take_sign(load_digits(text + 1, bounds, stride), size, &negative, faults);
    lanes fours = join_fours(align_right(head, wasm_i8x16_sub(size, is_long & each_byte(8))), faults);
    lanes magnitude = wasm_u64x2_extend_low_u32x4(join_eights(fours, fours));
    if (wasm_v128_any_true(is_long)) {
        lanes both = join_eights(fours, join_fours(load_digits(text - 8, bounds + 1, stride) & is_long, faults));
        magnitude = wasm_v128_bitselect(join_halves(both, 100000000), magnitude, is_long);
        *faults |= above(size, 15);
    }
    return wasm_i64x2_sub(magnitude ^ negative, negative);
}

/* How many bytes of `head` come before its mark or its end, or 8 if neither is in it. */
static DT_ALWAYS_INLINE lanes find_mark(lanes head, lanes size, char mark) {
    lanes stops = wasm_i8x16_eq(head, each_byte((char)(mark ^ '0'))) | wasm_i8x16_eq(places(), size);
    lanes ones = wasm_v128_andnot(wasm_i64x2_sub(stops, wasm_i64x2_splat(1)), stops) & each_byte(1);
    ones = wasm_i8x16_add(ones, wasm_u64x2_shr(ones, 32));
    ones = wasm_i8x16_add(ones, wasm_u64x2_shr(ones, 16));
    return spread_first_byte(wasm_i8x16_add(ones, wasm_u64x2_shr(ones, 8)));
}

/* Padded to eight places, every value is an exact integer over 10^8, so the one division rounds correctly. */
static DT_ALWAYS_INLINE lanes read_floats(const char *text, const uint32_t *bounds, size_t stride, lanes size,
                                          char mark, lanes *faults) {
    lanes head = load_digits(text + 1, bounds, stride), negative;
    lanes whole_size = find_mark(head, size, mark);
    lanes decimals = wasm_i8x16_sub(wasm_i8x16_sub(size, whole_size), each_byte(1));
    *faults |= above(whole_size, 7) | above(decimals, 8);
    lanes whole = align_right(take_sign(head, whole_size, &negative, faults), whole_size);
    lanes fraction = align_left(load_digits(text - 8, bounds + 1, stride), decimals);
    lanes both = join_eights(join_fours(whole, faults), join_fours(fraction, faults));
    const lanes scale = wasm_f64x2_splat(1e8);
    lanes scaled = wasm_f64x2_add(wasm_f64x2_mul(wasm_f64x2_convert_low_i32x4(both), scale),
                                  wasm_f64x2_convert_low_i32x4(wasm_i64x2_shuffle(both, both, 1, 1)));
    return wasm_f64x2_div(scaled, scale) | wasm_i64x2_shl(negative, 63);
}

static DT_ALWAYS_INLINE lanes read_decimals(const char *text, const uint32_t *bounds, size_t stride, lanes size,
                                            bool knows_mark, dt_number_rules rules, lanes *faults) {
    const char scale = (char)rules.scale;
    const lanes in_fraction = above(places(), (char)(7 - scale));
    lanes head = load_digits(text + 1, bounds, stride), tail = load_digits(text - 8, bounds + 1, stride);
    lanes whole_size, negative;
    if (knows_mark) {
        whole_size = wasm_i8x16_sub(size, each_byte((char)(scale + 1)));
        *faults |= (tail ^ each_byte((char)(rules.mark ^ '0'))) & wasm_i8x16_eq(places(), each_byte((char)(7 - scale)));
    } else {
        whole_size = find_mark(head, size, rules.mark);
        lanes decimals = wasm_i8x16_sub(wasm_i8x16_sub(size, whole_size), each_byte(1));
        *faults |= above(decimals, scale);
        if (rules.is_even) *faults |= decimals ^ each_byte(scale);
        tail = align_left(tail, wasm_i8x16_add(decimals, each_byte((char)(8 - scale))));
    }
    *faults |= above(whole_size, (char)DT_MIN(rules.most_whole, knows_mark ? 8U : 7U));
    lanes whole = align_right(take_sign(head, whole_size, &negative, faults), whole_size);
    lanes both = join_eights(join_fours(whole, faults), join_fours(tail & in_fraction, faults));
    return wasm_i64x2_sub(join_halves(both, dt_powers_of_ten[rules.scale]) ^ negative, negative);
}

static DT_ALWAYS_INLINE unsigned step(const char *text, const uint32_t *bounds, size_t stride, dt_lane_kind kind,
                                      dt_number_rules rules, uint64_t *words) {
    lanes pairs = load_two(bounds, bounds + stride), faults = each_byte(0);
    lanes size = wasm_i32x4_add(wasm_u64x2_shr(pairs, 32), ~pairs);
    size = spread_first_byte(wasm_u32x4_min(size, wasm_i32x4_splat(TOO_LONG)));
    lanes values = kind == DT_INTEGER_LANES ? read_integers(text, bounds, stride, size, &faults)
                   : kind == DT_FLOAT_LANES
                       ? read_floats(text, bounds, stride, size, rules.mark, &faults)
                       : read_decimals(text, bounds, stride, size, kind == DT_EVEN_DECIMAL_LANES, rules, &faults);
    wasm_v128_store(words, values);
    if (DT_LIKELY(!wasm_v128_any_true(faults))) return 0;
    return (wasm_i64x2_extract_lane(faults, 0) != 0) | (unsigned)(wasm_i64x2_extract_lane(faults, 1) != 0) << 1;
}

uint32_t dt_convert_integer_lanes(const dt_fields *fields, uint64_t *words, uint32_t *misses) {
    return dt_convert_lanes(step, LANES, fields, DT_INTEGER_LANES, (dt_number_rules){0}, words, misses);
}

uint32_t dt_convert_float_lanes(const dt_fields *fields, dt_number_rules rules, uint64_t *words, uint32_t *misses) {
    return dt_convert_lanes(step, LANES, fields, DT_FLOAT_LANES, rules, words, misses);
}

uint32_t dt_convert_decimal_lanes(const dt_fields *fields, dt_number_rules rules, uint64_t *words, uint32_t *misses) {
    return rules.is_even && rules.scale < DT_LANE_PLACES
               ? dt_convert_lanes(step, LANES, fields, DT_EVEN_DECIMAL_LANES, rules, words, misses)
               : dt_convert_lanes(step, LANES, fields, DT_DECIMAL_LANES, rules, words, misses);
}

#endif
