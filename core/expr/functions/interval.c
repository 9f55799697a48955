/* interval.c: making intervals, and arithmetic on them, on dates, on timestamps and on times of day. */
/* Optimise: rows */
#include "expr/functions/interval.h"

#include <math.h>

#include "base/datetime.h"
#include "expr/binder.h"
#include "expr/functions/numeric.h"

#define MAX_DAYS (INT64_MAX / DT_MICROS_PER_DAY)

bool dt_prepare_time_unit(dt_binder *binder, dt_expr *call, uint32_t operand) {
    const dt_expr *name = call->operands[operand];
    call->prepared = name->kind == DT_EXPR_CONSTANT ? dt_time_unit_find(name->value.text) : NULL;
    return call->prepared ||
           dt_bind_fail(binder,
                        "the unit must be one of 'microsecond', 'millisecond', 'second', 'minute', 'hour', 'day', "
                        "'week', 'month', 'quarter', 'year', 'decade' and 'century'");
}

static const char spelling_cure[] = "write it as '90 minutes' or '1 month 2 days'";

static void from_text(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval interval;
        if (!dt_interval_parse(dt_call_text(call, 0, i), &interval))
            dt_call_fail(call, i, DT_BAD_DATA, "cannot read an interval", spelling_cure);
        dt_call_set_interval(call, i, interval);
    }
}

static bool check_text(dt_binder *binder, dt_expr *call) {
    const dt_expr *text = call->operands[0];
    if (text->kind != DT_EXPR_CONSTANT || dt_interval_parse(text->value.text, &(dt_interval){0})) return true;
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
        if (!dt_interval_add(&product, length, dt_call_has(call, 1) ? dt_call_float(call, factor, i) : -1))
            dt_call_overflow(call, i);
        dt_call_set_interval(call, i, product);
    }
}

/* The months that do not divide evenly become days. A divisor of zero gives NULL. */
static void divide(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval whole = dt_call_interval(call, 0, i), part = {0};
        double divisor = dt_call_float(call, 1, i);
        int64_t months, micros;
        if (divisor == 0) {
            dt_vector_set_null(call->result, i);
            continue;
        }
        double rest = (double)whole.micros +
                      (whole.months - trunc(whole.months / divisor) * divisor) * (double)DT_MICROS_PER_MONTH;
        if (!dt_float_is_int(trunc(whole.months / divisor), &months) ||
            !dt_float_is_int(trunc(rest / divisor), &micros) || !dt_interval_make(months, 0, micros, &part))
            dt_call_overflow(call, i);
        dt_call_set_interval(call, i, part);
    }
}

static void add_intervals(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval sum = dt_call_interval(call, 0, i);
        if (!dt_interval_add(&sum, dt_call_interval(call, 1, i), call->variant == MINUS ? -1 : 1))
            dt_call_overflow(call, i);
        dt_call_set_interval(call, i, sum);
    }
}

static bool add_months(int64_t *micros, int64_t months) {
    return dt_make_timestamp(dt_add_months(dt_timestamp_days(*micros), months), dt_timestamp_time_of_day(*micros),
                             micros);
}

static void shift_timestamps(dt_call *call) {
    uint32_t time = dt_call_type(call, 0) == DT_INTERVAL;
    bool back = call->variant == MINUS;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_instant at = dt_call_instant(call, time, i);
        dt_interval by = dt_call_interval(call, !time, i);
        if ((by.months && !add_months(&at.micros, back ? -(int64_t)by.months : by.months)) ||
            (back ? __builtin_sub_overflow(at.micros, by.micros, &at.micros)
                  : __builtin_add_overflow(at.micros, by.micros, &at.micros)))
            dt_call_overflow(call, i);
        dt_call_set_instant(call, i, at);
    }
}

/* Around the clock. */
static void shift_times(dt_call *call) {
    uint32_t time = dt_call_type(call, 0) == DT_INTERVAL;
    for (uint32_t i = 0; i < call->count; i++) {
        int64_t at = dt_call_int(call, time, i) % DT_MICROS_PER_DAY;
        int64_t by = dt_call_interval(call, !time, i).micros % DT_MICROS_PER_DAY;
        call->result->ints[i] = dt_timestamp_time_of_day(call->variant == MINUS ? at - by : at + by);
    }
}

static void add_date_and_time(dt_call *call) {
    uint32_t time = dt_call_type(call, 0) == DT_DATE;
    for (uint32_t i = 0; i < call->count; i++)
        if (!dt_make_timestamp(dt_call_int(call, !time, i), dt_call_int(call, time, i), &call->result->ints[i]))
            dt_call_overflow(call, i);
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

/* An interval has no nanoseconds, so the exact difference is cut toward zero. */
static void subtract_times(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        dt_instant a = dt_call_instant(call, 0, i), b = dt_call_instant(call, 1, i);
        int64_t micros;
        if (__builtin_sub_overflow(a.micros, b.micros, &micros)) dt_call_overflow(call, i);
        micros += (micros < 0 && a.nanos > b.nanos) - (micros > 0 && a.nanos < b.nanos);
        dt_call_set_interval(call, i, (dt_interval){0, micros});
    }
}

static void seconds(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        dt_interval interval = dt_call_interval(call, 0, i);
        int32_t years = interval.months / 12;
        double days = years * 365.25 + interval.months % 12 * DT_DAYS_PER_MONTH;
        call->result->floats[i] = days * 86400 + (double)interval.micros / 1e6;
    }
}

const dt_function dt_interval_functions[] = {
    {"interval", DT_INTERVAL, {DT_TEXT}, .kernel = from_text, .prepare = check_text},
    {"interval", DT_INTERVAL, {DT_FLOAT64, DT_TEXT}, .kernel = scale, .prepare = prepare_unit},
    {"+", DT_DATE, {DT_DATE, DT_INT64}, .kernel = add_days},
    {"+", DT_DATE, {DT_INT64, DT_DATE}, .kernel = add_days},
    {"+,date_add", DT_ANY_STAMP, {DT_ANY_STAMP, DT_INTERVAL}, .kernel = shift_timestamps},
    {"+", DT_ANY_STAMP, {DT_INTERVAL, DT_ANY_STAMP}, .kernel = shift_timestamps},
    {"+", DT_INTERVAL, {DT_INTERVAL, DT_INTERVAL}, .kernel = add_intervals},
    {"+,date_add", DT_TIME, {DT_TIME, DT_INTERVAL}, DT_NEVER_FAILS, .kernel = shift_times},
    {"+", DT_TIME, {DT_INTERVAL, DT_TIME}, DT_NEVER_FAILS, .kernel = shift_times},
    {"+", DT_TIMESTAMP, {DT_DATE, DT_TIME}, .kernel = add_date_and_time},
    {"+", DT_TIMESTAMP, {DT_TIME, DT_DATE}, .kernel = add_date_and_time},
    {"-", DT_DATE, {DT_DATE, DT_INT64}, 0, MINUS, .kernel = add_days},
    {"-", DT_INT64, {DT_DATE, DT_DATE}, 0, MINUS, .kernel = add_days},
    {"-", DT_ANY_STAMP, {DT_ANY_STAMP, DT_INTERVAL}, 0, MINUS, .kernel = shift_timestamps},
    {"-", DT_INTERVAL, {DT_ANY_STAMP, DT_ANY_STAMP}, .kernel = subtract_times},
    {"-", DT_INTERVAL, {DT_INTERVAL, DT_INTERVAL}, 0, MINUS, .kernel = add_intervals},
    {"-", DT_TIME, {DT_TIME, DT_INTERVAL}, DT_NEVER_FAILS, MINUS, .kernel = shift_times},
    {"-", DT_INTERVAL, {DT_TIME, DT_TIME}, .kernel = subtract_times},
    {"-", DT_INTERVAL, {DT_INTERVAL}, .kernel = scale},
    {"*", DT_INTERVAL, {DT_INTERVAL, DT_FLOAT64}, .kernel = scale},
    {"*", DT_INTERVAL, {DT_FLOAT64, DT_INTERVAL}, .kernel = scale},
    {"/", DT_INTERVAL, {DT_INTERVAL, DT_FLOAT64}, .kernel = divide},
    {"epoch", DT_FLOAT64, {DT_INTERVAL}, DT_NEVER_FAILS, .kernel = seconds},
    {0},
};
