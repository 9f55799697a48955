/* value_number.c: the spellings of numbers. Signs and units are taken off the ends, the digits between them are
 * rewritten in the standard spelling, and base/ parses that. */
/* Optimise: rows */
#include "base/digits.h"
#include "base/number.h"
#include "base/utf8.h"
#include "format/text/value.h"

enum { TELEPHONE_DIGITS = 7, FIRST_NAME_TAG = 128 };

static bool take_prefix(dt_slice *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) return false;
    *text = (dt_slice){text->data + size, text->size - size};
    return true;
}

static bool take_suffix(dt_slice *text, const char *suffix) {
    size_t size = strlen(suffix);
    if (text->size < size || memcmp(text->data + text->size - size, suffix, size) != 0) return false;
    text->size -= size;
    return true;
}

static size_t count_digits(dt_slice text) {
    size_t count = 0;
    while (count < text.size && dt_ascii_is_digit(text.data[count])) count++;
    return count;
}

/* ---- Signs and units ---- */

typedef struct number_form {
    dt_slice digits; /* What is left between the affixes. */
    char sign;       /* '+', '-' or 0. */
    bool is_unsure;  /* The sign is one that a code could have too. */
    dt_traits unit;
} number_form;

static bool take_spaces(number_form *form) {
    static const char *const spaces[] = {" ", "\u00a0", "\u202f", "\u2009"};
    size_t before = form->digits.size;
    for (size_t i = 0; i < DT_COUNT_OF(spaces); i++) {
        take_prefix(&form->digits, spaces[i]);
        take_suffix(&form->digits, spaces[i]);
    }
    return form->digits.size < before;
}

static bool take_minus(number_form *form) {
    return take_prefix(&form->digits, "-") || take_prefix(&form->digits, "\u2212");
}

static bool take_plus(number_form *form) { return take_prefix(&form->digits, "+"); }

static bool take_parentheses(number_form *form) {
    dt_slice inside = form->digits;
    if (!take_prefix(&inside, "(") || !take_suffix(&inside, ")")) return false;
    form->digits = inside;
    return form->is_unsure = true;
}

/* Unlike the open range of years "1990-". */
static bool take_trailing_minus(number_form *form) {
    bool is_year = form->digits.size == 5 && count_digits(form->digits) == 4;
    return !is_year && take_suffix(&form->digits, "-") && (form->is_unsure = true);
}

static bool take_percent(number_form *form) {
    if (!take_suffix(&form->digits, "%")) return false;
    form->unit = DT_HAS_PERCENT | dt_tagged(DT_TAG_UNIT, '%');
    return true;
}

static dt_traits unit_of(const char *sign, size_t size) {
    uint8_t tag = 0;
    for (size_t i = 0; i < size; i++) tag = (uint8_t)(tag * 31 + sign[i]);
    return dt_tagged(DT_TAG_UNIT, tag % FIRST_NAME_TAG);
}

/* The length of the sign that a text starts with, or 0. A dollar may have its country before it, as in HK$. */
static size_t currency_sign_size(dt_slice text, uint32_t *sign) {
    size_t letters = 0;
    while (letters < DT_MIN(text.size, (size_t)2) && text.data[letters] >= 'A' && text.data[letters] <= 'Z') letters++;
    if (letters == text.size) return 0;
    size_t size = letters + dt_utf8_decode(text.data + letters, text.size - letters, sign);
    bool is_other =
        (*sign >= 0xA2 && *sign <= 0xA5) || (*sign >= 0x20A0 && *sign <= 0x20CF) || *sign == 0x0E3F || *sign == 0xFFE5;
    return *sign == '$' || (is_other && letters == 0) ? size : 0;
}

static bool take_leading_currency(number_form *form) {
    uint32_t sign;
    const char *start = form->digits.data;
    size_t size = currency_sign_size(form->digits, &sign);
    if (size == 0) return false;
    /* The dollar but not the real, and the pound, yen, won and rupee. */
    bool goes_with_point = (sign == '$' && *start != 'R') || sign == 0xA3 || sign == 0xA5 || sign == 0xFFE5 ||
                           sign == 0x20A9 || sign == 0x20B9;
    form->unit = unit_of(start, size) | (goes_with_point ? DT_HAS_POINT_CURRENCY : 0);
    form->digits = (dt_slice){start + size, form->digits.size - size};
    return true;
}

static bool take_trailing_currency(number_form *form) {
    uint32_t sign;
    const char *end = form->digits.data + form->digits.size;
    for (size_t size = DT_MIN(form->digits.size, (size_t)3); size > 0; size--) {
        if (currency_sign_size((dt_slice){end - size, size}, &sign) != size) continue;
        form->unit = unit_of(end - size, size);
        form->digits.size -= size;
        return true;
    }
    return false;
}

/* It needs a space beside it, unlike the code "EUR100". Of ISO 4217, codes that are also words (ALL, PHP) are left out.
 */
static bool take_currency_name(number_form *form) {
    static const char names[][4] = {"AED", "ARS", "AUD", "BDT", "BGN", "BRL", "CAD",     "CHF",    "CLP", "CNY", "CZK",
                                    "DKK", "EGP", "EUR", "GBP", "HKD", "HUF", "IDR",     "ILS",    "INR", "ISK", "JPY",
                                    "KES", "KRW", "KWD", "KZT", "LKR", "MXN", "MYR",     "NGN",    "NOK", "NZD", "PKR",
                                    "PLN", "QAR", "RON", "RSD", "RUB", "SAR", "SEK",     "SGD",    "THB", "TRY", "TWD",
                                    "UAH", "USD", "VND", "ZAR", "kr.", "kr",  "z\u0142", "K\u010d"};
    if (!memchr(form->digits.data, ' ', form->digits.size) && dt_is_ascii(form->digits.data, form->digits.size))
        return false;
    for (size_t i = 0; i < DT_COUNT_OF(names); i++) {
        number_form rest = *form;
        if (!(take_prefix(&rest.digits, names[i]) || take_suffix(&rest.digits, names[i])) || !take_spaces(&rest))
            continue;
        form->digits = rest.digits;
        form->unit = dt_tagged(DT_TAG_UNIT, (uint8_t)(FIRST_NAME_TAG + i));
        return true;
    }
    return false;
}

/* A number has at most one sign and one unit, in either order: -$5, $-5, ($5), (5) €. */
static const struct affix {
    bool (*take)(number_form *form);
    char sign; /* 0 for a unit. */
} affixes[] = {
    {take_minus, '-'},           /* -5 */
    {take_plus, '+'},            /* +5 */
    {take_parentheses, '-'},     /* (5.00) */
    {take_trailing_minus, '-'},  /* 5.00- */
    {take_percent, 0},           /* 5% */
    {take_leading_currency, 0},  /* $5 */
    {take_trailing_currency, 0}, /* 5 € */
    {take_currency_name, 0},     /* CHF 5 */
};

static bool is_all_taken(dt_slice text) {
    return text.size == 0 || (dt_ascii_is_digit(text.data[0]) && dt_ascii_is_digit(text.data[text.size - 1]));
}

static number_form take_affixes(dt_slice text) {
    number_form form = {.digits = text};
    if (!is_all_taken(text)) take_spaces(&form);
    for (size_t i = 0; i < DT_COUNT_OF(affixes) && !is_all_taken(form.digits);) {
        const struct affix *affix = &affixes[i++];
        if ((affix->sign ? form.sign != 0 : form.unit != 0) || !affix->take(&form)) continue;
        if (affix->sign) form.sign = affix->sign;
        if (form.unit) take_spaces(&form);
        i = 0;
    }
    /* A spreadsheet's accounting format shows zero as $ -. */
    if (form.digits.size == 0 && form.sign == '-' && form.unit && !(form.unit & DT_HAS_PERCENT))
        return (number_form){dt_slice_of("0"), .unit = form.unit};
    return form;
}

/* ---- Digits ---- */

typedef struct plain_number {
    char text[DT_LONGEST_VALUE + sizeof "e-2"];
    size_t size;
} plain_number;

static size_t copy_digits(dt_slice *rest, plain_number *plain) {
    size_t count = count_digits(*rest);
    memcpy(plain->text + plain->size, rest->data, count);
    plain->size += count;
    *rest = (dt_slice){rest->data + count, rest->size - count};
    return count;
}

/* Takes the groups of three digits that follow a first group, and returns how many. */
static size_t copy_groups(dt_slice *rest, dt_style style, plain_number *plain, dt_traits *traits) {
    const char *const separators[] = {
        style == DT_STYLE_FIRST ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    size_t groups = 0;
    for (size_t i = 0; i < DT_COUNT_OF(separators) && groups == 0; i++) {
        for (dt_slice next = *rest; take_prefix(&next, separators[i]) && count_digits(next) == 3;
             *rest = next, groups++) {
            copy_digits(&next, plain);
            if (i == 0) *traits |= style == DT_STYLE_FIRST ? DT_HAS_COMMA : DT_HAS_POINT;
            if (i == 1) *traits |= DT_HAS_SPACES;
        }
    }
    return groups;
}

/* For the standard spelling of a finite number. */
static void measure(dt_slice plain, dt_number *number) {
    const char *at = plain.data + (*plain.data == '-'), *end = plain.data + plain.size, *point = NULL;
    int64_t significant = 0, exponent = 0;
    uint64_t size = 0; /* It wraps where there are too many digits for a word. */
    for (; at < end && *at <= '9'; at++) {
        if (*at == '.') {
            point = at;
        } else {
            size = size * 10 + (uint64_t)(*at - '0');
            significant += significant || *at != '0';
        }
    }
    if (at < end && dt_parse_int64(at + 1, (size_t)(end - at - 1), &exponent) != DT_NUMBER_OK) exponent = INT64_MIN;
    int64_t places = (point ? at - point - 1 : 0) - DT_MIN(DT_MAX(exponent, INT16_MIN), INT16_MAX);
    const int64_t too_many = DT_MAX_DECIMAL_DIGITS + 1;
    dt_digits *digits = &number->digits;
    digits->whole = (uint8_t)(significant ? DT_MIN(DT_MAX(significant - places, 0), too_many) : 0);
    digits->places = (uint8_t)DT_MIN(DT_MAX(places, 0), too_many);
    digits->has_any = true;
    digits->is_long = places > 0 && significant > DT_FLOAT_DIGITS;
    if (digits->whole == too_many) return;
    number->scale = (uint8_t)DT_MIN((int)digits->places, DT_MAX_DECIMAL_DIGITS - digits->whole);
    number->exact = dt_int128_of((int64_t)(*plain.data == '-' ? 0 - size : size));
    number->is_exact = (significant <= DT_MAX_WORD_DIGITS && places == number->scale) ||
                       dt_decimal_parse(plain, dt_decimal_type(DT_MAX_DECIMAL_DIGITS, number->scale), &number->exact) ==
                           DT_DECIMAL_EXACT;
}

static dt_traits read_float(plain_number *plain, const number_form *form, bool has_digits, dt_number *number) {
    if (form->unit & DT_HAS_PERCENT) { /* Dividing the float instead would round twice. */
        memcpy(plain->text + plain->size, "e-2", 3);
        plain->size += 3;
    }
    double real;
    dt_float_result parsed = dt_parse_float64_with_mark(plain->text, plain->size, '.', &real);
    if (parsed == DT_FLOAT_INVALID) return DT_NOT_POINT_NUMBER;
    if (has_digits ? real - real != 0 : form->unit || form->is_unsure) return DT_NOT_POINT_NUMBER;
    number->word = dt_float_bits(real);
    if (has_digits) measure((dt_slice){plain->text, plain->size}, number);
    return DT_FLOAT_WITH_POINT | (parsed == DT_FLOAT_LOST_DIGITS ? DT_LOSES_DIGITS : 0);
}

static dt_traits read_integer(plain_number *plain, const number_form *form, bool is_declared, dt_number *number) {
    const int64_t largest_exact = INT64_C(1) << 53;
    int64_t integer;
    if (form->unit & DT_HAS_PERCENT) return read_float(plain, form, true, number);
    if (dt_parse_int64(plain->text, plain->size, &integer) != DT_NUMBER_OK)
        return is_declared ? read_float(plain, form, true, number) : DT_NOT_POINT_NUMBER;
    uint8_t whole = integer ? (uint8_t)dt_count_digits(dt_int128_abs(dt_int128_of(integer)).low) : 0;
    *number =
        (dt_number){(uint64_t)integer, dt_int128_of(integer), .is_exact = true, .digits = {whole, .has_any = true}};
    return integer > largest_exact || integer < -largest_exact ? DT_HAS_HUGE_INTEGER : 0;
}

/* Whatever the style, the traits that come in pairs are given as the first style's. */
static dt_traits read_number(const number_form *form, dt_style style, bool is_declared, dt_number *number) {
    dt_slice rest = form->digits;
    plain_number plain;
    plain.text[0] = '-';
    plain.size = form->sign == '-';
    dt_traits traits = 0;
    bool starts_with_zero = rest.size > 0 && *rest.data == '0';
    size_t digits = copy_digits(&rest, &plain);
    if (starts_with_zero && digits > 1 && !is_declared) return DT_NOT_POINT_NUMBER;
    size_t groups = digits - 1 < 3 && !starts_with_zero && rest.size ? copy_groups(&rest, style, &plain, &traits) : 0;
    if ((traits & (DT_HAS_POINT | DT_HAS_COMMA)) && (groups > 1 || rest.size)) traits |= DT_HAS_SURE_THOUSANDS;
    if (rest.size == 0) {
        bool is_telephone = form->sign == '+' && plain.size >= TELEPHONE_DIGITS;
        bool is_ip_address = groups == 3 && (traits & DT_HAS_POINT);
        if (!is_declared && !form->unit && (is_telephone || is_ip_address)) return DT_NOT_POINT_NUMBER;
        if (!form->is_unsure || form->unit || groups) traits |= DT_HAS_SURE_NUMBER;
        return traits | read_integer(&plain, form, is_declared, number);
    }
    if (take_prefix(&rest, style == DT_STYLE_FIRST ? "." : ",")) {
        traits |= style == DT_STYLE_FIRST ? DT_HAS_POINT : DT_HAS_COMMA;
        plain.text[plain.size++] = '.';
        digits += copy_digits(&rest, &plain);
    }
    if (rest.size > 0 && !dt_ascii_is_letter(*rest.data)) return DT_NOT_POINT_NUMBER;
    memcpy(plain.text + plain.size, rest.data, rest.size); /* An exponent or infinity, if anything. */
    plain.size += rest.size;
    number->digits.has_exponent = rest.size > 0;
    return (digits > 0 ? traits | DT_HAS_SURE_NUMBER : 0) | read_float(&plain, form, digits > 0, number);
}

dt_traits dt_examine_number(dt_slice text, dt_traits known, bool is_declared, dt_number numbers[2]) {
    const dt_traits paired = DT_NOT_POINT_NUMBER | DT_FLOAT_WITH_POINT;
    number_form form = take_affixes(text);
    dt_traits found = 0;
    for (dt_style style = DT_STYLE_FIRST; style <= DT_STYLE_SECOND; style++) {
        bool is_open = !(known & (dt_traits)DT_NOT_POINT_NUMBER << style);
        dt_traits traits = is_open ? read_number(&form, style, is_declared, &numbers[style]) : DT_NOT_POINT_NUMBER;
        if (traits & DT_NOT_POINT_NUMBER)
            traits = DT_NOT_POINT_NUMBER;
        else if (!form.unit && numbers[style].word << 1)
            traits |= DT_HAS_BARE_NUMBER;
        found |= (traits & paired) << style | (traits & ~paired);
    }
    if ((found & DT_NOT_NUMBER) == DT_NOT_NUMBER) return found;
    bool is_all_digits = count_digits(text) == text.size;
    return found | form.unit |
           (is_all_digits ? dt_tagged(DT_TAG_DIGIT_COUNT, (uint8_t)DT_MIN(text.size, dt_tag_mask(DT_TAG_DIGIT_COUNT)))
                          : DT_SORTS_UNLIKE_TEXT);
}
