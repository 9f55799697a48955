/* number_parse.c: text to int64 and float64.
 * A float takes the first of three ways that is certain: one float operation on exact operands (Clinger); a product
 * with a wide power of ten, unless it falls next to a tie (after Eisel and Lemire); a comparison of big integers. */
/* Optimise: kernel */
#include "base/number.h"

#include "base/utf8.h"
#include "base/wide_powers.h"

#define INFINITY_BITS UINT64_C(0x7FF0000000000000)
#define NAN_BITS UINT64_C(0x7FF8000000000000)
#define HIDDEN_BIT (UINT64_C(1) << 52)
#define LEAST_OF_18_DIGITS UINT64_C(100000000000000000)
#define EXPONENT_LIMIT INT64_C(100000000000000000) /* More than the digits of any text could make up for. */

enum {
    LEAST_EXPONENT = -323, /* Of a power of ten that does not round to zero. */
    WORD_DIGITS = 19,      /* Any number of this many digits fits in a uint64. */
    TIE_DIGITS = 768,      /* No point halfway between two floats has more significant digits. */
    BIG_LIMBS = 96         /* Holds 10^768, and 5^(768 + 343) times a significand. */
};

/* Moves past a sign, and says whether it was a minus. */
static bool read_sign(const char **at, const char *end) {
    if (*at == end) return false;
    bool negative = **at == '-';
    *at += negative | (**at == '+');
    return negative;
}

/* Appends a run of digits to `number`, which wraps when there are too many. Returns the end of the run. */
static DT_ALWAYS_INLINE const char *read_digits(const char *at, const char *end, uint64_t *number) {
    for (; end - at >= 8; at += 8) {
        uint64_t word = dt_load64(at) ^ DT_ASCII_ZEROS;
        if (dt_non_digits(word)) break;
        *number = *number * 100000000 + dt_join_digits(word);
    }
    for (; at < end && dt_ascii_is_digit(*at); at++) *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

dt_number_result dt_parse_int64(const char *text, size_t size, int64_t *value) {
    if (size == 0) return DT_NUMBER_INVALID;
    const char *end = text + size;
    bool negative = read_sign(&text, end);
    uint64_t magnitude = 0;
    if (text == end || read_digits(text, end, &magnitude) != end) return DT_NUMBER_INVALID;
    for (; end - text > WORD_DIGITS; text++)
        if (*text != '0') return DT_NUMBER_OVERFLOW;
    if (magnitude > (uint64_t)INT64_MAX + negative) return DT_NUMBER_OVERFLOW;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return DT_NUMBER_OK;
}

/* A number that is `leading` * 10^`exponent`, plus whatever the digits from `rest` to `end` add. */
typedef struct decimal {
    uint64_t leading;
    int64_t exponent;
    const char *rest; /* May include the mark. */
    const char *end;
} decimal;

typedef struct big_integer {
    size_t count;
    uint32_t limbs[BIG_LIMBS]; /* The least significant first. */
} big_integer;

static void big_set(big_integer *big, uint64_t value) {
    for (big->count = 0; value; value >>= 32) big->limbs[big->count++] = (uint32_t)value;
}

static void big_multiply_add(big_integer *big, uint32_t factor, uint32_t addend) {
    uint64_t carry = addend;
    for (size_t i = 0; i < big->count; i++, carry >>= 32) {
        carry += (uint64_t)big->limbs[i] * factor;
        big->limbs[i] = (uint32_t)carry;
    }
    assert(big->count < BIG_LIMBS);
    if (carry) big->limbs[big->count++] = (uint32_t)carry;
}

/* Does nothing for a negative exponent. `base` is 2 or 5. */
static DT_NO_INLINE void big_multiply_by_power(big_integer *big, uint32_t base, int64_t exponent) {
    while (exponent > 0) {
        uint32_t factor = 1;
        for (; exponent > 0 && factor <= UINT32_MAX / 5; exponent--) factor *= base;
        big_multiply_add(big, factor, 0);
    }
}

static int big_compare(const big_integer *a, const big_integer *b) {
    if (a->count != b->count) return a->count < b->count ? -1 : 1;
    for (size_t i = a->count; i-- > 0;)
        if (a->limbs[i] != b->limbs[i]) return a->limbs[i] < b->limbs[i] ? -1 : 1;
    return 0;
}

/* Chooses exactly between the float with the bits `below` and the next one up. */
static DT_NO_INLINE uint64_t round_near_tie(decimal number, uint64_t below) {
    big_integer digits, tie;
    big_set(&digits, number.leading);
    bool dropped_nonzero = false;
    for (size_t count = WORD_DIGITS; number.rest < number.end; number.rest++) {
        if (!dt_ascii_is_digit(*number.rest)) continue;
        if (count++ < TIE_DIGITS) {
            big_multiply_add(&digits, 10, (uint32_t)(*number.rest - '0'));
            number.exponent--;
        } else {
            dropped_nonzero |= *number.rest != '0';
        }
    }
    int64_t field = (int64_t)(below >> 52);
    int64_t tie_exponent = DT_MAX(field, 1) - 1076;
    big_set(&tie, 2 * (below % HIDDEN_BIT + (field ? HIDDEN_BIT : 0)) + 1);
    big_multiply_by_power(&digits, 5, number.exponent);
    big_multiply_by_power(&tie, 5, -number.exponent);
    big_multiply_by_power(&digits, 2, number.exponent - tie_exponent);
    big_multiply_by_power(&tie, 2, tie_exponent - number.exponent);
    int order = big_compare(&digits, &tie);
    return below + (order > 0 || (order == 0 && (dropped_nonzero || below % 2)));
}

static uint64_t nearest_float_bits(decimal number) {
    if (number.leading <= 2 * HIDDEN_BIT && number.exponent >= -22 && number.exponent <= 22) {
        double exact = (double)(int64_t)number.leading;
        return dt_float_bits(number.exponent < 0 ? exact / dt_float_powers_of_ten[-number.exponent]
                                                 : exact * dt_float_powers_of_ten[number.exponent]);
    }
    if (number.leading == 0 || number.exponent < -343) return 0;
    if (number.exponent > 308) return INFINITY_BITS;

    unsigned top_bit = dt_highest_bit(number.leading);
    uint64_t product;
    dt_multiply_wide(number.leading << (63 - top_bit), dt_wide_power_of_ten((int)number.exponent).high, &product);
    unsigned carried = (unsigned)(product >> 63);
    product <<= 1 - carried;
    int field = dt_log2_of_power_of_ten((int)number.exponent) + (int)(top_bit + carried) + 1023;
    if (field > 2046) return INFINITY_BITS;
    if (field < 1) {
        product = field > -63 ? product >> (1 - field) : 0;
        field = 1;
    }
    /* The true product is less than 4 above this one; further digits add less than 32. Its last 11 bits round. */
    uint64_t below = ((uint64_t)(field - 1) << 52) + (product >> 11);
    uint64_t remainder = product & 0x7FF, error = number.rest == number.end ? 4 : 36;
    if (DT_UNLIKELY(0x400 - remainder <= error)) return round_near_tie(number, below);
    return below + (remainder > 0x400);
}

/* Whether the number lies more than half a unit of its last digit from the nearest float, or that float is zero. */
static DT_ALWAYS_INLINE bool loses_digits(decimal number) {
    if (number.leading == 0 || number.exponent > 308) return false;
    if (number.exponent < -343) return true;
    bool is_judged = number.leading >= LEAST_OF_18_DIGITS || number.exponent == -1;
    if (!is_judged && number.exponent >= LEAST_EXPONENT) return false;
    for (; number.rest < number.end; number.rest++)
        if (*number.rest > '0' && *number.rest <= '9') return true;
    for (; number.leading % 10 == 0; number.leading /= 10) number.exponent++;

    dt_wide_power power = dt_wide_power_of_ten((int)number.exponent);
    unsigned shift = 63 - dt_highest_bit(number.leading);
    uint64_t high, carry;
    dt_multiply_wide(number.leading << shift, power.low, &carry);
    uint64_t low = dt_multiply_wide(number.leading << shift, power.high, &high) + carry;
    high += low < carry;
    if (dt_log2_of_power_of_ten((int)number.exponent) + (int)(63 - shift + (high >> 63)) < -1075) return true;
    /* The 64 bits below the float's 53, taken as signed, are the distance from it. */
    unsigned spare = 10 + (unsigned)(high >> 63);
    uint64_t offset = high << (64 - spare) | low >> spare;
    return is_judged && shift <= spare && DT_MIN(offset, 0 - offset) > (power.high >> (spare + 1 - shift)) + 2;
}

/* Reads a long run of digits again, keeping the first WORD_DIGITS significant ones. */
static void keep_leading_digits(decimal *number, const char *at, size_t digit_count) {
    number->leading = 0;
    for (; at < number->end && number->leading < dt_powers_of_ten[WORD_DIGITS - 1]; at++) {
        if (!dt_ascii_is_digit(*at)) continue;
        number->leading = number->leading * 10 + (uint64_t)(*at - '0');
        digit_count--;
    }
    number->rest = at;
    number->exponent += (int64_t)digit_count;
}

/* Adds a suffix such as "e-7" to `exponent`. */
static bool read_exponent(const char *at, const char *end, int64_t *exponent) {
    if (dt_ascii_lower(*at++) != 'e') return false;
    bool negative = read_sign(&at, end);
    if (at == end) return false;
    int64_t magnitude = 0;
    for (; at < end; at++) {
        if (!dt_ascii_is_digit(*at)) return false;
        if (magnitude < EXPONENT_LIMIT) magnitude = magnitude * 10 + (*at - '0');
    }
    *exponent += negative ? -magnitude : magnitude;
    return true;
}

static bool read_decimal(const char *start, const char *end, char mark, decimal *number) {
    const char *at = read_digits(start, end, &number->leading);
    size_t digit_count = (size_t)(at - start);
    if (at < end && *at == mark) {
        const char *fraction = at + 1;
        at = read_digits(fraction, end, &number->leading);
        digit_count += (size_t)(at - fraction);
        number->exponent = fraction - at;
    }
    number->rest = number->end = at;
    if (digit_count > WORD_DIGITS) keep_leading_digits(number, start, digit_count);
    return digit_count > 0 && (at == end || read_exponent(at, end, &number->exponent));
}

static bool spells(const char *at, const char *end, const char *word) {
    return dt_ascii_equal_ignoring_case(at, (size_t)(end - at), word, strlen(word));
}

dt_float_result dt_parse_float64_with_mark(const char *text, size_t size, char mark, double *value) {
    if (size == 0) return DT_FLOAT_INVALID;
    dt_float_result result = DT_FLOAT_KEPT;
    const char *end = text + size;
    uint64_t bits = (uint64_t)read_sign(&text, end) << 63;
    decimal number = {0};
    if (read_decimal(text, end, mark, &number)) {
        bool is_in_doubt = number.leading >= 20 * HIDDEN_BIT || number.exponent < LEAST_EXPONENT;
        if (DT_UNLIKELY(is_in_doubt) && loses_digits(number)) result = DT_FLOAT_LOST_DIGITS;
        bits |= nearest_float_bits(number);
    } else if (spells(text, end, "inf") || spells(text, end, "infinity")) {
        bits |= INFINITY_BITS;
    } else if (spells(text, end, "nan")) {
        bits = NAN_BITS;
    } else {
        return DT_FLOAT_INVALID;
    }
    *value = dt_float_from_bits(bits);
    return result;
}

bool dt_parse_float64(const char *text, size_t size, double *value) {
    return dt_parse_float64_with_mark(text, size, '.', value) != DT_FLOAT_INVALID;
}
