/* interval.c: the units of time, sums of them, and intervals as text. */
/* Optimise: rows */
#include "types/interval.h"

#include <math.h>

#include "base/number.h"
#include "base/utf8.h"

static const struct {
    const char *names[5];
    dt_interval length;
} units[] = {
    {{"microsecond", "microseconds", "us", "usec"}, {0, 1}},
    {{"millisecond", "milliseconds", "ms", "msec"}, {0, 1000}},
    {{"second", "seconds", "s", "sec", "secs"}, {0, DT_MICROS_PER_SECOND}},
    {{"minute", "minutes", "m", "min", "mins"}, {0, DT_MICROS_PER_MINUTE}},
    {{"hour", "hours", "h", "hr", "hrs"}, {0, DT_MICROS_PER_HOUR}},
    {{"day", "days", "d"}, {0, DT_MICROS_PER_DAY}},
    {{"week", "weeks", "w"}, {0, 7 * DT_MICROS_PER_DAY}},
    {{"month", "months", "mon", "mons"}, {1, 0}},
    {{"quarter", "quarters"}, {3, 0}},
    {{"year", "years", "y", "yr", "yrs"}, {12, 0}},
    {{"decade", "decades"}, {120, 0}},
    {{"century", "centuries"}, {1200, 0}},
};

const dt_interval *dt_time_unit_find(dt_slice name) {
    for (size_t i = 0; i < DT_COUNT_OF(units); i++)
        for (size_t n = 0; n < DT_COUNT_OF(units[i].names) && units[i].names[n]; n++)
            if (dt_slice_is_in_any_case(name, units[i].names[n])) return &units[i].length;
    return NULL;
}

bool dt_interval_add(dt_interval *sum, dt_interval length, double factor) {
    double months = length.months * factor;
    if (!(fabs(months) < INT32_MAX) || __builtin_add_overflow(sum->months, (int32_t)months, &sum->months)) return false;
    int64_t micros;
    if (factor == trunc(factor) && fabs(factor) < 0x1p63) {
        if (__builtin_mul_overflow(length.micros, (int64_t)factor, &micros)) return false;
    } else {
        double product = round((double)length.micros * factor + (months - trunc(months)) * (double)DT_MICROS_PER_MONTH);
        if (!(fabs(product) < 0x1p63)) return false;
        micros = (int64_t)product;
    }
    return !__builtin_add_overflow(sum->micros, micros, &sum->micros) && dt_interval_length(*sum, &micros);
}

/* ---- Reading ---- */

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
    if (!dt_interval_add(sum, (dt_interval){0, DT_MICROS_PER_HOUR}, hours)) return false;
    for (int64_t unit = DT_MICROS_PER_MINUTE; unit >= DT_MICROS_PER_SECOND && text->size && *text->data == ':';
         unit /= 60) {
        double count;
        *text = (dt_slice){text->data + 1, text->size - 1};
        if (!take_number(text, &count) || !dt_interval_add(sum, (dt_interval){0, unit}, copysign(count, hours)))
            return false;
    }
    return true;
}

bool dt_interval_parse(dt_slice text, dt_interval *sum) {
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
            if (!unit || !dt_interval_add(sum, *unit, count)) return false;
        }
        take_while(&text, dt_ascii_is_space);
    } while (text.size && !dt_slice_is_in_any_case(text, "ago"));
    dt_interval read = *sum;
    *sum = (dt_interval){0};
    return dt_interval_add(sum, read, text.size ? -1 : 1);
}

/* ---- Writing ---- */

static char *write_count(char *at, int64_t count, const char *unit) {
    if (!count) return at;
    char digits[DT_NUMBER_TEXT_MAX];
    size_t size = dt_format_int64(count, digits);
    memcpy(at, digits, size);
    for (at += size; *unit; unit++) *at++ = *unit;
    if (count != 1 && count != -1) *at++ = 's';
    *at++ = ' ';
    return at;
}

size_t dt_interval_format(dt_interval interval, char out[DT_SPELLING_MAX]) {
    char *at = write_count(out, interval.months / 12, " year");
    at = write_count(at, interval.months % 12, " month");
    at = write_count(at, interval.micros / DT_MICROS_PER_DAY, " day");
    int64_t time = interval.micros % DT_MICROS_PER_DAY;
    if (!time && at > out) return (size_t)(at - out) - 1;
    if (time < 0) *at++ = '-';
    return (size_t)(at - out) + dt_format_time(time < 0 ? -time : time, at);
}
