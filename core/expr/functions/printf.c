/* printf.c: `printf`. It uses nothing of C's own, so it has no locale, and it rounds a number's exact digits: a float's
 * to even, as C does, and a decimal's away from zero, as `round` does. */
#include "base/number.h"
#include "base/utf8.h"
#include "expr/binder.h"
#include "types/convert.h"
#include "types/decimal.h"

#include <math.h>

enum { MOST_WIDTH = 100000, MOST_FLOAT_DIGITS = 774, NO_PRECISION = -1, FIELD_FUEL = 150 };

typedef struct field_format {
    bool is_left, has_zeros, is_alternate;
    char sign, separator, letter;
    int32_t width, precision;
} field_format;

typedef struct printer {
    dt_call *call;
    uint32_t row, next_operand;
    const char *at, *end;
    dt_string out;
} printer;

static bool refuse_format(printer *p, const char *problem) {
    dt_call_fail(p->call, p->row, DT_BAD_DATA, problem, NULL);
    return false;
}

static void put_repeated(dt_string *out, char c, int64_t count) {
    char *room = count > 0 ? dt_string_room(out, (size_t)count) : NULL;
    if (!room) return;
    memset(room, c, (size_t)count);
    out->size += (size_t)count;
}

static void put_char(dt_string *out, char c) { put_repeated(out, c, c != 0); }

/* Widens what was written from `start` on. Zeros go in at `body`, after any sign. */
static void pad_field(dt_string *out, const field_format *format, size_t start, size_t body) {
    size_t end = out->size;
    int64_t missing = out->failed || !format->width
                          ? 0
                          : format->width - (int64_t)(end > start ? dt_utf8_count(out->data + start, end - start) : 0);
    put_repeated(out, ' ', missing);
    if (missing <= 0 || format->is_left || out->failed) return;
    size_t at = format->has_zeros ? body : start;
    memmove(out->data + at + missing, out->data + at, end - at);
    memset(out->data + at, format->has_zeros ? '0' : ' ', (size_t)missing);
}

/* ---- Exact digits ---- */

/* 0.DIGITS times ten to the power of `point`. It has no zeros at either end. */
typedef struct exact_number {
    char digits[MOST_FLOAT_DIGITS];
    int32_t count, point;
    bool is_negative, rounds_to_even;
} exact_number;

static void trim_zeros(exact_number *n) {
    int32_t first = 0;
    while (n->count && n->digits[n->count - 1] == '0') n->count--;
    while (first < n->count && n->digits[first] == '0') first++;
    memmove(n->digits, n->digits + first, (size_t)(n->count -= first));
    n->point = n->count ? n->point - first : 1;
}

/* A finite float is an integer times 2^e, which for a negative e is that integer times 5^-e, over 10^-e. */
static void spell_float(double value, exact_number *n) {
    enum { BILLION = 1000000000 };
    int exponent;
    uint64_t significand = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
    unsigned zeros = significand ? dt_lowest_bit(significand) : 53;
    significand >>= zeros;
    exponent += (int)zeros - 53;
    uint32_t limbs[MOST_FLOAT_DIGITS / 9] = {(uint32_t)(significand % BILLION), (uint32_t)(significand / BILLION)};
    int32_t count = 2;
    for (int left = exponent < 0 ? -exponent : exponent; left > 0;) {
        uint64_t factor = 1, carry = 0;
        for (int i = 0; i < 12 && left > 0; i++, left--) factor *= exponent < 0 ? 5 : 2;
        for (int32_t i = 0; i < count; i++, carry /= BILLION)
            limbs[i] = (uint32_t)((carry += limbs[i] * factor) % BILLION);
        if (carry) limbs[count++] = (uint32_t)carry;
    }
    n->count = 9 * count;
    n->point = n->count + DT_MIN(exponent, 0);
    for (int32_t i = 0; i < n->count; limbs[i++ / 9] /= 10)
        n->digits[n->count - 1 - i] = (char)('0' + limbs[i / 9] % 10);
}

static void spell_exactly(const dt_value *value, exact_number *n) {
    n->rounds_to_even = value->type == DT_FLOAT64;
    if (n->rounds_to_even) {
        n->is_negative = signbit(value->real);
        spell_float(value->real, n);
    } else {
        dt_int128 digits = dt_value_digits(value);
        n->is_negative = digits.high < 0;
        n->count = (int32_t)dt_decimal_format(dt_int128_abs(digits), 0, n->digits);
        n->point = n->count - (int32_t)dt_decimal_scale(value->type);
    }
    trim_zeros(n);
}

static char digit_at(const exact_number *n, int32_t at) { return at >= 0 && at < n->count ? n->digits[at] : '0'; }

static void keep_digits(exact_number *n, int32_t kept) {
    if (kept >= n->count) return;
    bool is_even_tie = n->rounds_to_even && kept + 1 == n->count && digit_at(n, kept - 1) % 2 == 0;
    bool goes_up = digit_at(n, kept) >= (is_even_tie ? '6' : '5');
    n->count = DT_MAX(kept, 0);
    while (goes_up && n->count && n->digits[n->count - 1] == '9') n->count--;
    if (goes_up && n->count) {
        n->digits[n->count - 1]++;
    } else if (goes_up) {
        n->digits[n->count++] = '1';
        n->point++;
    }
    trim_zeros(n);
}

/* With the point after `point` of its digits. */
static void put_digits(dt_string *out, const field_format *format, const exact_number *n, int32_t point,
                       int32_t places) {
    for (int32_t at = DT_MIN(point - 1, 0); at < point; at++) {
        put_char(out, digit_at(n, at));
        if (at + 1 < point && (point - at) % 3 == 1) put_char(out, format->separator);
    }
    if (places || format->is_alternate) put_char(out, '.');
    for (int32_t at = point; at < point + places; at++) put_char(out, digit_at(n, at));
}

static void put_real(dt_string *out, const field_format *format, exact_number *n) {
    char style = dt_ascii_lower(format->letter);
    int32_t places = format->precision == NO_PRECISION ? 6 : format->precision;
    if (style == 'g') {
        int32_t significant = DT_MAX(places, 1);
        keep_digits(n, significant);
        style = n->point > significant || n->point < -3 ? 'e' : 'f';
        places = DT_MAX((format->is_alternate ? significant : n->count) - (style == 'e' ? 1 : n->point), 0);
    }
    keep_digits(n, places + (style == 'e' ? 1 : n->point));
    put_digits(out, format, n, style == 'e' ? 1 : n->point, places);
    if (style == 'e') dt_string_format(out, "%c%+03d", format->letter < 'a' ? 'E' : 'e', (int)n->point - 1);
}

/* ---- Fields ---- */

static void print_real(dt_string *out, field_format *format, const dt_value *value) {
    size_t start = out->size;
    exact_number n;
    bool is_finite = value->type != DT_FLOAT64 || isfinite(value->real);
    if (is_finite) spell_exactly(value, &n);
    put_char(out, (is_finite ? n.is_negative : value->real < 0) ? '-' : format->sign);
    size_t body = out->size;
    if (is_finite) {
        put_real(out, format, &n);
    } else {
        bool is_upper = format->letter < 'a';
        dt_string_append_text(out, isnan(value->real) ? (is_upper ? "NAN" : "nan") : is_upper ? "INF" : "inf");
        format->has_zeros = false;
    }
    pad_field(out, format, start, body);
}

static void print_integer(dt_string *out, const field_format *format, const dt_value *value) {
    char letter = format->letter;
    unsigned bits = letter == 'b' ? 1 : letter == 'o' ? 3 : dt_ascii_lower(letter) == 'x' ? 4 : 0;
    size_t start = out->size;
    exact_number n;
    if (bits || letter == 'u') {
        uint64_t base = bits ? 1U << bits : 10;
        n.count = 0;
        for (uint64_t rest = value->word; rest || !n.count; rest /= base) n.count++;
        uint64_t rest = value->word;
        for (int32_t at = n.point = n.count; at-- > 0; rest /= base)
            n.digits[at] = (letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[rest % base];
        if (format->is_alternate && bits && value->word)
            dt_string_append(out, (dt_slice){(char[]){'0', letter}, letter == 'o' ? 1 : 2});
    } else {
        spell_exactly(value, &n);
        put_char(out, n.is_negative ? '-' : format->sign);
    }
    size_t body = out->size;
    put_repeated(out, '0', format->precision - n.point);
    put_digits(out, &(field_format){.separator = format->separator}, &n, n.point, 0);
    pad_field(out, format, start, body);
}

static void print_text(dt_string *out, field_format *format, const dt_value *value) {
    char scratch[DT_SPELLING_MAX];
    dt_slice text = format->letter == 'c'
                        ? (dt_slice){scratch, dt_utf8_encode((uint32_t)DT_MIN(value->word, UINT32_MAX), scratch)}
                        : dt_value_spell(value, scratch);
    if (format->letter == 's' && format->precision != NO_PRECISION)
        text.size = dt_utf8_offset(text.data, text.size, (size_t)format->precision);
    size_t start = out->size;
    dt_string_append(out, text);
    format->has_zeros = false;
    pad_field(out, format, start, start);
}

static bool print_value(printer *p, field_format *format, dt_value value) {
    char letter = format->letter;
    if (value.type == DT_BOOL && letter != 's') value.type = DT_INT64;
    bool is_whole = dt_type_is_exact(value.type) && !dt_decimal_scale(value.type);
    if (letter == 's' || (letter == 'c' && value.type == DT_INT64)) {
        print_text(&p->out, format, &value);
    } else if (strchr("fFeEgG", letter) && dt_type_is_number(value.type)) {
        print_real(&p->out, format, &value);
    } else if (strchr("di", letter) ? is_whole : value.type == DT_INT64) {
        print_integer(&p->out, format, &value);
    } else {
        dt_error problem;
        dt_fail(&problem, DT_BAD_DATA, "%%%c cannot print a %s, as %s can", letter, dt_spell_type(value.type).text,
                dt_type_is_number(value.type) ? "%f" : "%s");
        return refuse_format(p, problem.message);
    }
    return true;
}

/* A number keeps the digits that it is written with. */
static bool print_json(printer *p, field_format *format, dt_value json) {
    dt_json_kind kind = dt_json_peek(json.text).kind;
    char packed[DT_PACKED_MAX];
    bool is_number = kind == DT_JSON_INTEGER || kind == DT_JSON_FLOAT;
    if (format->letter != 's' && is_number && dt_value_read(&json, DT_INT64, packed))
        return print_value(p, format, json);
    dt_string room = {.memory = p->out.memory};
    dt_value text = {DT_TEXT, .text = kind == DT_JSON_STRING ? dt_value_label(&json, &room) : json.text};
    bool is_printed = !room.failed && print_value(p, format, text);
    p->out.failed |= room.failed;
    dt_string_clear(&room);
    return is_printed;
}

/* ---- The format ---- */

/* Takes the next byte, if it is one of these. */
static char take_one_of(printer *p, const char *bytes) {
    return p->at < p->end && *p->at && strchr(bytes, *p->at) ? *p->at++ : 0;
}

static int32_t take_number(printer *p) {
    int32_t number = 0;
    for (char digit; (digit = take_one_of(p, "0123456789"));)
        number = DT_MIN(10 * number + (digit - '0'), MOST_WIDTH + 1);
    return number;
}

/* The position of 2$, or else 0. */
static uint32_t take_position(printer *p) {
    const char *start = p->at;
    int32_t position = take_number(p);
    if (position && take_one_of(p, "$")) return (uint32_t)position;
    p->at = start;
    return 0;
}

static bool take_operand(printer *p, uint32_t position, dt_value *value) {
    if (!position) position = p->next_operand++;
    if (position >= p->call->expr->operand_count)
        return refuse_format(p, "the format has more fields than there are values");
    *value = dt_call_value(p->call, position, p->row);
    return true;
}

/* A width or a precision. */
static bool take_size(printer *p, int32_t *size) {
    dt_value value = {.type = DT_INT64};
    if (!take_one_of(p, "*")) {
        value.integer = take_number(p);
    } else if (!take_operand(p, take_position(p), &value)) {
        return false;
    }
    if (value.type != DT_INT64 || value.integer < -MOST_WIDTH || value.integer > MOST_WIDTH)
        return refuse_format(p, "a width or a precision is an integer of at most 100,000");
    *size = (int32_t)value.integer;
    return true;
}

/* After its %. */
static bool print_field(printer *p) {
    field_format format = {.precision = NO_PRECISION};
    uint32_t position = take_position(p);
    for (char flag; (flag = take_one_of(p, "-0#+ ,'_"));) {
        format.is_left |= flag == '-';
        format.has_zeros |= flag == '0';
        format.is_alternate |= flag == '#';
        if (flag == '+' || (flag == ' ' && !format.sign)) format.sign = flag;
        if (strchr(",'_", flag)) format.separator = flag;
    }
    if (!take_size(p, &format.width) || (take_one_of(p, ".") && !take_size(p, &format.precision))) return false;
    format.is_left |= format.width < 0;
    format.width = DT_MAX(format.width, -format.width);
    format.precision = DT_MAX(format.precision, NO_PRECISION);
    while (take_one_of(p, "hlLjzt")) continue;
    if (!(format.letter = take_one_of(p, "sdiuxXobcfFeEgG")))
        return refuse_format(
            p, "a field of the format ends with one of s, d, i, u, x, o, b, c, f, e and g, and %% is a percent sign");
    dt_value value;
    return take_operand(p, position, &value) && (value.type == DT_JSON ? print_json : print_value)(p, &format, value);
}

static void print_rows(dt_call *call) {
    printer p = {call, .out = {.memory = call->evaluation->memory}};
    for (; dt_call_seek(call, &p.row) && dt_call_may_go_on(call); p.row++) {
        dt_slice format = dt_call_text(call, 0, p.row);
        p = (printer){call, p.row, 1, format.data, format.data + format.size, p.out};
        for (p.out.size = 0; p.at < p.end && p.out.size <= call->max_text_size; call->evaluation->work += FIELD_FUEL) {
            const char *percent = memchr(p.at, '%', (size_t)(p.end - p.at));
            dt_string_append(&p.out, (dt_slice){p.at, (size_t)((percent ? percent : p.end) - p.at)});
            if (!percent) break;
            p.at = percent + 1;
            if (take_one_of(&p, "%")) {
                put_char(&p.out, '%');
            } else if (!print_field(&p)) {
                break;
            }
        }
        call->evaluation->work += 10 * (uint64_t)p.out.size;
        if (call->count) dt_call_set_text(call, p.row, dt_string_slice(&p.out));
    }
    dt_call_clear_scratch(call, &p.out);
}

static const dt_expr *bind_printf(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"printf", .kernel = print_rows};
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0 && operands[i]->type == DT_JSON) {
            operands[i] = dt_bind_unary(binder, "json value", operands[i]);
        } else if (i == 0 || (operands[i]->type != DT_BOOL && !dt_type_is_number(operands[i]->type))) {
            operands[i] = dt_bind_conversion(binder, operands[i], DT_TEXT);
        }
    }
    return dt_bind_kernel(binder, &function, DT_TEXT, operands, count, NULL);
}

const dt_form_rule dt_printf_forms[] = {{"printf", 1, UINT32_MAX, bind_printf}, {0}};
