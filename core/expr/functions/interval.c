/* interval.c: making intervals, and arithmetic on them, on dates and on timestamps. */
/* Optimise: rows */
#include "expr/functions/interval.h"

#include <math.h>
#include <stdio.h>

#include "base/datetime.h"
#include "base/number.h"
#include "base/utf8.h"
#include "expr/binder.h"
#include "expr/functions/numeric.h"

#define DAYS_PER_MONTH 30 /* Where a month must be measured. */
#define MAX_DAYS (INT64_MAX / DT_MICROS_PER_DAY)

bool dt_prepare_time_unit(dt_binder *binder, dt_expr *call, uint32_t operand) {
    const dt_expr *name = call->operands[operand];
    call->prepared = name->kind == DT_EXPR_CONSTANT ? dt_time_unit_find(name->value.text) : NULL;
    return call->prepared ||
           dt_bind_fail(binder,
                        "the unit must be one of 'microsecond', 'millisecond', 'second', 'minute', 'hour', 'day', "
                        "'week', 'month', 'quarter', 'year', 'decade' and 'century'");
}

static char *spell_count(char *at, int64_t count, const char *unit) {
    if (!count) return at;
    return at + snprintf(at, 32, "%lld %s%s ", (long long)count, unit, count == 1 || count == -1 ? "" : "s");
}

dt_slice dt_interval_spell(dt_interval interval, char scratch[DT_INTERVAL_TEXT_MAX]) {
    char *at = spell_count(scratch, interval.months / 12, "year");
    at = spell_count(at, interval.months % 12, "month");
    at = spell_count(at, interval.micros / DT_MICROS_PER_DAY, "day");
    int64_t time = interval.micros % DT_MICROS_PER_DAY;
    if (!time && at > scratch) return (dt_slice){scratch, (size_t)(at - scratch - 1)};
    if (time < 0) *at++ = '-';
    char stamp[DT_DATETIME_TEXT_MAX];
    size_t date_size = strlen("1970-01-01 "), size = dt_format_timestamp(time < 0 ? -time : time, stamp) - date_size;
    memcpy(at, stamp + date_size, size);
    return (dt_slice){scratch, (size_t)(at - scratch) + size};
}

static void set_interval(dt_call *call, uint32_t row, dt_interval interval) {
    call->result->texts[row].words[0] = DT_TEXT_INLINE | (uint64_t)(uint32_t)interval.months << 32;
    call->result->texts[row].words[1] = (uint64_t)interval.micros;
}

/* Adds `factor` times `length` to `sum`. A fraction of a month becomes days. False when that is out of range. */
static bool add_scaled(dt_interval *sum, dt_interval length, double factor) {
    int64_t whole, micros;
    double months = length.months * factor;
    double rest = (months - trunc(months)) * DAYS_PER_MONTH * (double)DT_MICROS_PER_DAY;
    if (!(fabs(months) < INT32_MAX) || __builtin_add_overflow(sum->months, (int32_t)months, &sum->months)) return false;
    if (dt_float_is_int(factor, &whole)) {
        if (__builtin_mul_overflow(length.micros, whole, &micros)) return false;
    } else if (!dt_float_is_int(round((double)length.micros * factor + rest), &micros)) {
        return false;
    }
    return !__builtin_add_overflow(sum->micros, micros, &sum->micros);
}

/* ---- Reading: '1 month 2 days', '1.5h', '2 days 03:00:00' ---- */

static bool is_number_part(char c) { return dt_ascii_is_digit(c) || c == '.' || c == '-' || c == '+'; }

static dt_slice take_while(dt_slice *text, bool (*test)(char c)) {
    dt_slice taken = {text->data, 0};
    while (taken.size < text->size && test(taken.data[taken.size])) taken.size++;
    *text = (dt_slice){text->data + taken.size, text->size - taken.size};
    return taken;
}

static bool take_number(dt_slice *text, double *number) {
    dt_slice digits = take_while(text, is_number_part);
    return dt_parse_float64(digits.data, digits.size, number);
}

static bool read_clock(dt_slice *text, double hours, dt_interval *sum) {
    if (!add_scaled(sum, (dt_interval){0, DT_MICROS_PER_HOUR}, hours)) return false;
    for (int64_t unit = DT_MICROS_PER_MINUTE; unit >= DT_MICROS_PER_SECOND && text->size && *text->data == ':';
         unit /= 60) {
        double count;
        *text = (dt_slice){text->data + 1, text->size - 1};
        if (!take_number(text, &count) || !add_scaled(sum, (dt_interval){0, unit}, copysign(count, hours)))
            return false;
    }
    return true;
}

bool dt_interval_read(dt_slice text, dt_interval *sum) {
    *sum = (dt_interval){0};
    take_while(&text, dt_ascii_is_space);
    do {
        double count;
        if (!take_number(&text, &count)) return false;
        if (text.size && *text.data == ':') {
            if (!read_clock(&text, count, sum)) return false;
        } else {
            take_while(&text, dt_ascii_is_space);
            const dt_interval *unit = dt_time_unit_find(take_while(&text, dt_ascii_is_letter));
            if (!unit || !add_scaled(sum, *unit, count)) return false;
        }
        take_while(&text, dt_ascii_is_space);
    } while (text.size);
    return true;
}

static const char spelling_cure[] = "write it as '90 minutes' or '1 month 2 days'";

static void from_text(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval interval;
        if (!dt_interval_read(dt_call_text(call, 0, i), &interval))
            dt_call_fail(call, i, DT_BAD_DATA, "cannot read an interval", spelling_cure);
        set_interval(call, i, interval);
    }
}

static bool check_text(dt_binder *binder, dt_expr *call) {
    const dt_expr *text = call->operands[0];
    if (text->kind != DT_EXPR_CONSTANT || dt_interval_read(text->value.text, &(dt_interval){0})) return true;
    return dt_bind_fail(binder, "cannot read %s as an interval; %s", dt_quote(text->value.text).text, spelling_cure);
}

static bool prepare_unit(dt_binder *binder, dt_expr *call) { return dt_prepare_time_unit(binder, call, 1); }

/* ---- Arithmetic. Where operands may come in either order, a kernel finds them by their types. ---- */

enum { PLUS, MINUS };

static void scale(dt_call *call) {
    const dt_interval *unit = call->expr->prepared;
    uint32_t factor = dt_call_type(call, 0) == DT_INTERVAL;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval product = {0}, length = unit ? *unit : dt_call_interval(call, !factor, i);
        if (!add_scaled(&product, length, dt_call_has(call, 1) ? dt_call_float(call, factor, i) : -1))
            dt_call_overflow(call, i);
        set_interval(call, i, product);
    }
}

static void add_intervals(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval sum = dt_call_interval(call, 0, i);
        if (!add_scaled(&sum, dt_call_interval(call, 1, i), call->variant == MINUS ? -1 : 1)) dt_call_overflow(call, i);
        set_interval(call, i, sum);
    }
}

/* A day that the new month lacks becomes its last. */
static bool add_months(int64_t *micros, int64_t months) {
    dt_civil_date date = dt_civil_from_days(dt_timestamp_days(*micros));
    months += date.year * 12 + date.month - 1;
    int64_t year = dt_floor_divide(months, 12);
    int32_t month = (int32_t)dt_floor_modulo(months, 12) + 1, last_day = dt_days_in_month(year, month);
    return dt_make_timestamp(dt_days_from_civil(year, month, DT_MIN(date.day, last_day)),
                             dt_timestamp_time_of_day(*micros), micros);
}

static void shift_timestamps(dt_call *call) {
    int64_t *out = call->result->ints;
    uint32_t time = dt_call_type(call, 1) == DT_TIMESTAMP;
    bool back = call->variant == MINUS;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t micros = dt_call_int(call, time, i);
        dt_interval by = dt_call_interval(call, !time, i);
        if ((by.months && !add_months(&micros, back ? -(int64_t)by.months : by.months)) ||
            (back ? __builtin_sub_overflow(micros, by.micros, &out[i])
                  : __builtin_add_overflow(micros, by.micros, &out[i])))
            dt_call_overflow(call, i);
    }
}

/* A date and days, or two dates. */
static void add_days(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        int64_t a = dt_call_int(call, 0, i), b = dt_call_int(call, 1, i);
        bool overflow =
            call->variant == MINUS ? __builtin_sub_overflow(a, b, &out[i]) : __builtin_add_overflow(a, b, &out[i]);
        if (overflow || (call->result->type == DT_DATE && (out[i] > MAX_DAYS || out[i] < -MAX_DAYS)))
            dt_call_overflow(call, i);
    }
}

static void subtract_timestamps(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        dt_interval between = {0};
        if (__builtin_sub_overflow(dt_call_int(call, 0, i), dt_call_int(call, 1, i), &between.micros))
            dt_call_overflow(call, i);
        set_interval(call, i, between);
    }
}

/* A number that orders intervals. */
static void rank(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval interval = dt_call_interval(call, 0, i);
        if (!dt_make_timestamp((int64_t)interval.months * DAYS_PER_MONTH, interval.micros, &call->result->ints[i]))
            dt_call_overflow(call, i);
    }
}

static void seconds(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        dt_interval interval = dt_call_interval(call, 0, i);
        int32_t years = interval.months / 12;
        double days = years * 365.25 + interval.months % 12 * DAYS_PER_MONTH;
        call->result->floats[i] = days * 86400 + (double)interval.micros / 1e6;
    }
}

const dt_function dt_interval_functions[] = {
    {"interval", DT_INTERVAL, {DT_TEXT}, .kernel = from_text, .prepare = check_text},
    {"interval", DT_INTERVAL, {DT_FLOAT64, DT_TEXT}, .kernel = scale, .prepare = prepare_unit},
    {"+", DT_DATE, {DT_DATE, DT_INT64}, .kernel = add_days},
    {"+", DT_DATE, {DT_INT64, DT_DATE}, .kernel = add_days},
    {"+,date_add", DT_TIMESTAMP, {DT_TIMESTAMP, DT_INTERVAL}, .kernel = shift_timestamps},
    {"+", DT_TIMESTAMP, {DT_INTERVAL, DT_TIMESTAMP}, .kernel = shift_timestamps},
    {"+", DT_INTERVAL, {DT_INTERVAL, DT_INTERVAL}, .kernel = add_intervals},
    {"-", DT_DATE, {DT_DATE, DT_INT64}, 0, MINUS, .kernel = add_days},
    {"-", DT_INT64, {DT_DATE, DT_DATE}, 0, MINUS, .kernel = add_days},
    {"-", DT_TIMESTAMP, {DT_TIMESTAMP, DT_INTERVAL}, 0, MINUS, .kernel = shift_timestamps},
    {"-", DT_INTERVAL, {DT_TIMESTAMP, DT_TIMESTAMP}, .kernel = subtract_timestamps},
    {"-", DT_INTERVAL, {DT_INTERVAL, DT_INTERVAL}, 0, MINUS, .kernel = add_intervals},
    {"-", DT_INTERVAL, {DT_INTERVAL}, .kernel = scale},
    {"*", DT_INTERVAL, {DT_INTERVAL, DT_FLOAT64}, .kernel = scale},
    {"*", DT_INTERVAL, {DT_FLOAT64, DT_INTERVAL}, .kernel = scale},
    {"epoch", DT_FLOAT64, {DT_INTERVAL}, DT_NEVER_FAILS, .kernel = seconds},
    {"interval rank", DT_INT64, {DT_INTERVAL}, .kernel = rank},
    {0},
};
