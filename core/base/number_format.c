/* number_format.c: int64 and float64 to text. Digits are made and stored eight at a time, and the surplus is left
 * beyond the returned length, so little depends on how many there are. */
/* Optimise: kernel */
#include "base/number.h"

#include "base/wide_powers.h"

#define HIDDEN_BIT (UINT64_C(1) << 52)
#define TEN_TO_8 UINT64_C(100000000)

/* Writes a number below 10^8 without leading zeros, and returns the end. */
static DT_ALWAYS_INLINE char *write_short(char *out, uint64_t number) {
    uint64_t word = dt_split_digits(number);
    unsigned zero_bits = dt_lowest_bit(word | UINT64_C(1) << 56) & 56;
    dt_store64(out, word >> zero_bits ^ DT_ASCII_ZEROS);
    return out + 8 - zero_bits / 8;
}

static DT_ALWAYS_INLINE char *write_eight(char *out, uint64_t number) {
    dt_store64(out, dt_split_digits(number) ^ DT_ASCII_ZEROS);
    return out + 8;
}

size_t dt_format_int64(int64_t value, char *out) {
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    *out = '-';
    char *at = out + (value < 0);
    if (magnitude < TEN_TO_8) return (size_t)(write_short(at, magnitude) - out);
    uint64_t upper = magnitude / TEN_TO_8;
    at = upper < TEN_TO_8 ? write_short(at, upper) : write_eight(write_short(at, upper / TEN_TO_8), upper % TEN_TO_8);
    return (size_t)(write_eight(at, magnitude % TEN_TO_8) - out);
}

typedef struct decimal {
    uint64_t digits; /* At most 17, perhaps with trailing zeros. */
    int exponent;
} decimal;

/* The top word of a product, made odd when the product is not whole. That keeps comparisons with even numbers exact. */
static DT_ALWAYS_INLINE uint64_t scale_to_odd(dt_wide_power power, uint64_t factor) {
    uint64_t whole, carry;
    dt_multiply_wide(power.low, factor, &carry);
    uint64_t fraction = dt_multiply_wide(power.high, factor, &whole) + carry;
    return (whole + (fraction < carry)) | (fraction > 1);
}

/* Giulietti's Schubfach, for a positive finite float. The numbers that read back as it form an interval, here scaled so
 * that it holds at least one integer and at most one multiple of ten. The answer is that multiple, or else the
 * integer inside that is nearest. Scaled values are in quarters. */
static decimal shortest_decimal(uint64_t bits) {
    int field = (int)(bits >> 52);
    uint64_t significand = bits % HIDDEN_BIT + (field ? HIDDEN_BIT : 0);
    int binary_exponent = DT_MAX(field, 1) - 1075;
    bool lopsided = significand == HIDDEN_BIT && field > 1; /* The float below is only half as far as the one above. */
    int exponent = (binary_exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22; /* log10 of the interval's width */
    int shift = binary_exponent + dt_log2_of_power_of_ten(-exponent) + 1;
    dt_wide_power power = dt_wide_power_of_ten(-exponent);
    power.low++; /* Rounds up. No power has a low word of all ones. */

    uint64_t open = significand % 2; /* Ties read back as the even neighbour. */
    uint64_t lower = scale_to_odd(power, (4 * significand - 2 + lopsided) << shift) + open;
    uint64_t exact = scale_to_odd(power, 4 * significand << shift);
    uint64_t upper = scale_to_odd(power, (4 * significand + 2) << shift) - open;

    uint64_t down = exact / 4;
    bool up_is_nearer = exact % 4 + down % 2 > 2;
    uint64_t nearest = down + ((4 * down < lower) | (up_is_nearer & (4 * down + 4 <= upper)));
    uint64_t round = upper / 40 * 10;
    uint64_t round_is_inside = 0 - (uint64_t)(4 * round >= lower); /* A mask, since a branch would be a coin toss. */
    return (decimal){nearest ^ ((nearest ^ round) & round_is_inside), exponent};
}

/* Seventeen digits as text, padded with zeros on the right, of which `count` are significant. */
typedef struct digit_text {
    uint64_t first, second;
    char last;
    unsigned count;
} digit_text;

static digit_text spell_digits(uint64_t seventeen_digits) {
    uint64_t sixteen = seventeen_digits / 10, last = seventeen_digits % 10;
    uint64_t first = dt_split_digits(sixteen / TEN_TO_8), second = dt_split_digits(sixteen % TEN_TO_8);
    unsigned count = second ? dt_highest_bit(second) / 8 + 9 : dt_highest_bit(first) / 8 + 1;
    count = DT_MAX(count, 17U * (last != 0));
    return (digit_text){first ^ DT_ASCII_ZEROS, second ^ DT_ASCII_ZEROS, (char)('0' + last), count};
}

static void write_digits(char *out, digit_text text) {
    dt_store64(out, text.first);
    dt_store64(out + 8, text.second);
    out[16] = text.last;
}

/* Writes all the digits one place to the right, then moves back the 1 to 16 that precede the point. */
static void write_digits_with_point(char *out, digit_text text, unsigned point) {
    write_digits(out + 1, text);
    dt_store64(out, text.first);
    uint64_t word = point > 8 ? text.second : text.first;
    uint64_t before_point = UINT64_MAX >> (0 - 8 * point) % 64;
    dt_store64(out + (point > 8 ? 8 : 0), (word & before_point) | (word << 8 & ~before_point));
    out[point] = '.';
}

static char *write_exponent(char *out, int exponent) {
    uint64_t magnitude = (uint64_t)(exponent < 0 ? -exponent : exponent);
    out[0] = 'e';
    out[1] = exponent < 0 ? '-' : '+';
    out[2] = '0';
    return write_short(out + 2 + (magnitude < 10), magnitude);
}

static DT_NO_INLINE char *write_shortest(char *out, uint64_t bits) {
    decimal number = shortest_decimal(bits);
    unsigned length = dt_count_digits(number.digits);
    digit_text text = spell_digits(number.digits * dt_powers_of_ten[17 - length]);
    int point = (int)length + number.exponent;
    if (point > -4 && point <= 0) {
        dt_store64(out, DT_ASCII_ZEROS);
        out[1] = '.';
        write_digits(out + 2 - point, text);
        return out + 2 - point + text.count;
    }
    bool plain = point > 0 && point <= 16;
    write_digits_with_point(out, text, plain ? (unsigned)point : 1);
    if (plain) return out + DT_MAX(text.count, (unsigned)point + 1) + 1;
    return write_exponent(out + text.count + (text.count > 1), point - 1);
}

/* Prices and measurements: up to seven digits before the point and eight after it. No two decimals of 15 digits read as
 * the same float, so one that reads back is the shortest. Returns NULL for any other value. */
static DT_ALWAYS_INLINE char *write_few_decimals(char *out, double magnitude) {
    if (!(magnitude < 1e7) || (magnitude < 1e-4 && magnitude != 0)) return NULL;
    int64_t scaled = (int64_t)(magnitude * 1e8 + 0.5), whole = (int64_t)magnitude;
    if ((double)scaled / 1e8 != magnitude) return NULL;
    uint64_t fraction = dt_split_digits((uint64_t)scaled - (uint64_t)whole * TEN_TO_8);
    out = write_short(out, (uint64_t)whole);
    *out = '.';
    dt_store64(out + 1, fraction ^ DT_ASCII_ZEROS);
    return out + 2 + dt_highest_bit(fraction | 1) / 8;
}

size_t dt_format_float64(double value, char *out) {
    uint64_t bits = dt_float_bits(value) & (UINT64_MAX >> 1);
    size_t negative = (size_t)(dt_float_bits(value) >> 63);
    *out = '-';
    char *end = write_few_decimals(out + negative, dt_float_from_bits(bits));
    if (end) return (size_t)(end - out);
    if (DT_LIKELY(bits >> 52 != 0x7FF)) return (size_t)(write_shortest(out + negative, bits) - out);
    if (bits % HIDDEN_BIT) {
        memcpy(out, "NaN", sizeof "NaN");
        return strlen("NaN");
    }
    memcpy(out + negative, "Infinity", sizeof "Infinity");
    return negative + strlen("Infinity");
}
