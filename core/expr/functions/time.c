/* time.c: functions of dates, timestamps and times of day: their parts, buckets, epochs and patterns. */
/* Optimise: rows */
#include <math.h>

#include "base/datetime.h"
#include "expr/binder.h"
#include "expr/functions/interval.h"
#include "expr/functions/numeric.h"

#define MICROS_PER_WEEK (7 * DT_MICROS_PER_DAY)
#define BUCKET_ORIGIN (10959 * DT_MICROS_PER_DAY) /* Monday 2000-01-03. */

static inline int64_t days_at(const dt_call *call, uint32_t operand, uint32_t row) {
    if (dt_call_type(call, operand) == DT_DATE) return dt_call_int(call, operand, row);
    return dt_timestamp_days(dt_call_instant(call, operand, row).micros);
}

/* Counted from January of the year 0. */
static int64_t month_of(int64_t micros) {
    dt_civil_date date = dt_civil_from_days(dt_timestamp_days(micros));
    return date.year * 12 + date.month - 1;
}

static int64_t first_day_of(int64_t month) {
    return dt_days_from_civil(dt_floor_divide(month, 12), (int32_t)dt_floor_modulo(month, 12) + 1, 1);
}

/* ---- Parts ---- */

enum { YEAR, QUARTER, MONTH, DAY, WEEK, ISO_YEAR, DAY_OF_YEAR, DAY_OF_WEEK, ISO_DAY_OF_WEEK };
enum { HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND, NANOSECOND };

static void calendar_part(dt_call *call) {
    int64_t *out = call->result->ints;
    uint32_t part = call->variant;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_civil_date date = dt_civil_from_days(days_at(call, 0, i));
        out[i] = part == YEAR ? date.year : part == MONTH ? date.month : part == DAY ? date.day : (date.month + 2) / 3;
    }
}

static void counted_part(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        int64_t days = days_at(call, 0, i);
        switch (call->variant) {
        case WEEK: out[i] = dt_iso_week(days, &(int64_t){0}); break;
        case ISO_YEAR: dt_iso_week(days, &out[i]); break;
        case DAY_OF_YEAR: out[i] = dt_day_of_year(days); break;
        case DAY_OF_WEEK: out[i] = dt_weekday(days); break;
        default: out[i] = (dt_weekday(days) + 6) % 7 + 1; break;
        }
    }
}

static void calendar_part_of_interval(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_interval interval = dt_call_interval(call, 0, i);
        switch (call->variant) {
        case YEAR: out[i] = interval.months / 12; break;
        case QUARTER: out[i] = interval.months % 12 / 3 + 1; break;
        case MONTH: out[i] = interval.months % 12; break;
        default: out[i] = interval.micros / DT_MICROS_PER_DAY; break;
        }
    }
}

/* What is left after the whole days. An interval's may be negative. */
static DT_ALWAYS_INLINE dt_instant clock_at(const dt_call *call, uint32_t row) {
    dt_type type = dt_call_type(call, 0);
    if (type == DT_INTERVAL) return (dt_instant){dt_call_interval(call, 0, row).micros % DT_MICROS_PER_DAY, 0};
    dt_instant instant = dt_call_instant(call, 0, row);
    if (type != DT_TIME) instant.micros = dt_timestamp_time_of_day(instant.micros);
    return instant;
}

/* The parts below a second count the seconds too. */
static void clock_part(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_instant clock = clock_at(call, i);
        switch (call->variant) {
        case HOUR: out[i] = clock.micros / DT_MICROS_PER_HOUR; break;
        case MINUTE: out[i] = clock.micros / DT_MICROS_PER_MINUTE % 60; break;
        case SECOND: out[i] = clock.micros / DT_MICROS_PER_SECOND % 60; break;
        case MILLISECOND: out[i] = clock.micros % DT_MICROS_PER_MINUTE / 1000; break;
        case MICROSECOND: out[i] = clock.micros % DT_MICROS_PER_MINUTE; break;
        default: out[i] = clock.micros % DT_MICROS_PER_MINUTE * DT_NANOS_PER_MICRO + clock.nanos; break;
        }
    }
}

static void make_time(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t hour = dt_call_int(call, 0, i), minute = dt_call_int(call, 1, i), *out = &call->result->ints[i];
        double second = dt_call_float(call, 2, i);
        bool is_valid = hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60;
        if (is_valid) *out = (hour * 60 + minute) * DT_MICROS_PER_MINUTE + (int64_t)round(second * 1e6);
        if (!is_valid || *out > DT_MICROS_PER_DAY) dt_call_fail(call, i, DT_BAD_DATA, "there is no such time", NULL);
    }
}

static void make_date(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t year = dt_call_int(call, 0, i), month = dt_call_int(call, 1, i), day = dt_call_int(call, 2, i);
        if (year < -290000 || year > 290000 || month < 1 || month > 12 || day < 1 ||
            day > dt_days_in_month(year, (int32_t)month)) {
            dt_call_fail(call, i, DT_BAD_DATA, "there is no such date", NULL);
        } else {
            call->result->ints[i] = dt_days_from_civil(year, (int32_t)month, (int32_t)day);
        }
    }
}

/* ---- Buckets ---- */

/* The last value at or before `value` that is a whole number of widths from `origin`. */
static bool round_down(int64_t value, int64_t width, int64_t origin, int64_t *start) {
    int64_t excess = dt_floor_modulo(value, width) - dt_floor_modulo(origin, width);
    return !__builtin_sub_overflow(value, excess < 0 ? excess + width : excess, start);
}

/* The last start of a bucket at or before `time`. Buckets of months start on a first day, whatever the origin's. */
static DT_ALWAYS_INLINE void set_bucket(dt_call *call, uint32_t row, dt_instant time, dt_interval width,
                                        dt_instant origin) {
    dt_instant start = {0, width.months ? 0 : origin.nanos};
    int64_t month;
    bool fits = width.months ? round_down(month_of(time.micros), width.months, month_of(origin.micros), &month) &&
                                   dt_make_timestamp(first_day_of(month), 0, &start.micros)
                             : !__builtin_sub_overflow(time.micros, time.nanos < origin.nanos, &time.micros) &&
                                   round_down(time.micros, width.micros, origin.micros, &start.micros);
    if (!fits) dt_call_overflow(call, row);
    dt_call_set_instant(call, row, start);
    if (call->result->type == DT_DATE) call->result->ints[row] = dt_timestamp_days(start.micros);
}

static bool prepare_unit(dt_binder *binder, dt_expr *call) { return dt_prepare_time_unit(binder, call, 0); }

static void date_trunc(dt_call *call) {
    dt_interval unit = *(const dt_interval *)call->expr->prepared;
    for (uint32_t i = 0; i < call->count; i++)
        set_bucket(call, i, dt_call_instant(call, 1, i), unit, (dt_instant){BUCKET_ORIGIN, 0});
    call->evaluation->work += 15 * call->count;
}

static void truncate_intervals(dt_call *call) {
    dt_interval unit = *(const dt_interval *)call->expr->prepared;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_interval cut = dt_call_interval(call, 1, i);
        if (unit.months) cut.months -= cut.months % unit.months;
        cut.micros -= unit.months ? cut.micros : cut.micros % unit.micros;
        if (!dt_interval_length(cut, &(int64_t){0})) dt_call_overflow(call, i);
        dt_call_set_interval(call, i, cut);
    }
}

static bool instant_at(dt_call *call, uint32_t operand, uint32_t row, dt_instant *instant) {
    *instant = dt_call_instant(call, operand, row);
    if (dt_call_type(call, operand) != DT_DATE || dt_make_timestamp(instant->micros, 0, &instant->micros)) return true;
    dt_call_overflow(call, row);
    return false;
}

static void time_bucket(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval width = dt_call_interval(call, 0, i);
        dt_instant time, origin = {BUCKET_ORIGIN, 0};
        if (width.months < 0 || width.micros < 0 || !width.months == !width.micros) {
            dt_call_fail(call, i, DT_BAD_DATA, "a bucket's width is not valid",
                         "give a positive number of months, or of shorter units");
            return;
        }
        if (!instant_at(call, 1, i, &time) || (dt_call_has(call, 2) && !instant_at(call, 2, i, &origin))) return;
        set_bucket(call, i, time, width, origin);
    }
    call->evaluation->work += 15 * call->count;
}

/* A bucket starts with the nanoseconds of the origin. */
static bool type_of_origin(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    (void)binder;
    *type = operands[count - 1]->type;
    return true;
}

/* How many of the unit's boundaries lie between two times. Weeks alone are whole weeks, wherever they start. */
static void date_diff(dt_call *call) {
    dt_interval unit = *(const dt_interval *)call->expr->prepared;
    int64_t *out = call->result->ints;
    bool in_weeks = unit.micros == MICROS_PER_WEEK;
    int64_t width = unit.months ? unit.months : in_weeks ? DT_MICROS_PER_DAY : unit.micros;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t from = dt_call_instant(call, 1, i).micros, to = dt_call_instant(call, 2, i).micros;
        if (unit.months) {
            from = month_of(from);
            to = month_of(to);
        }
        if (__builtin_sub_overflow(dt_floor_divide(to, width), dt_floor_divide(from, width), &out[i]))
            dt_call_overflow(call, i);
        if (in_weeks) out[i] /= 7;
    }
    call->evaluation->work += 15 * call->count;
}

/* ---- Epochs ---- */

/* An interval counts as that long after 1970, and a time of day as on its first day. */
static DT_ALWAYS_INLINE dt_instant since_epoch(const dt_call *call, uint32_t row) {
    if (dt_call_type(call, 0) != DT_INTERVAL) return dt_call_instant(call, 0, row);
    return (dt_instant){dt_interval_key(dt_call_interval(call, 0, row)).micros, 0};
}

static void epoch_seconds(dt_call *call) {
    double *out = call->result->floats;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_instant instant = dt_call_instant(call, 0, i);
        out[i] = ((double)instant.micros + instant.nanos * 1e-3) / 1e6;
    }
}

static void to_epoch(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_instant instant = since_epoch(call, i);
        out[i] = call->variant == MILLISECOND ? instant.micros / 1000 : instant.micros;
        if (call->variant == NANOSECOND && !dt_instant_nanos(instant, &out[i]))
            dt_call_fail(call, i, DT_OVERFLOW, "integer overflow", "epoch_us has a wider range");
    }
}

static void from_epoch(dt_call *call) {
    int64_t *out = call->result->ints, unit = call->variant == MILLISECOND ? 1000 : 1;
    for (uint32_t i = 0; i < call->count; i++)
        if (__builtin_mul_overflow(dt_call_int(call, 0, i), unit, &out[i])) dt_call_overflow(call, i);
}

static void from_seconds(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        if (!dt_float_is_int(rint(dt_call_float(call, 0, i) * 1e6), &call->result->ints[i])) dt_call_overflow(call, i);
}

/* ---- Patterns ---- */

enum { FORMAT, PARSE, TRY_PARSE };

/* strftime takes its operands in either order. */
static uint32_t pattern_position(const dt_expr *call) { return call->operands[1]->type == DT_TEXT; }

static bool prepare_pattern(dt_binder *binder, dt_expr *call) {
    const dt_expr *pattern = call->operands[pattern_position(call)];
    if (pattern->kind != DT_EXPR_CONSTANT)
        return dt_bind_fail(binder, "the pattern must be a constant, such as '%%Y-%%m-%%d'");
    dt_slice text = pattern->value.text;
    dt_pattern_info *info = dt_arena_alloc(binder->arena, 1, sizeof *info);
    if (!info) return dt_bind_no_memory(binder);
    call->prepared = info;
    if (!dt_check_pattern(text.data, text.size, info))
        return dt_bind_fail(binder, "the pattern has an unknown specifier, %s",
                            dt_quote((dt_slice){text.data + info->error_offset, info->error_size}).text);
    return call->function->variant == FORMAT || info->can_parse || dt_bind_fail(binder, "a week number cannot be read");
}

static bool type_of_pattern(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    (void)binder;
    const dt_expr *pattern = operands[count - 1];
    dt_pattern_info info = {0};
    if (pattern->kind == DT_EXPR_CONSTANT && !pattern->value.is_null)
        dt_check_pattern(pattern->value.text.data, pattern->value.text.size, &info);
    *type = info.has_nanos ? DT_TIMESTAMP_NS : DT_TIMESTAMP;
    return true;
}

static void format_times(dt_call *call) {
    const dt_pattern_info *info = call->expr->prepared;
    uint32_t position = pattern_position(call->expr);
    dt_slice pattern = dt_call_text(call, position, 0);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        char *room = dt_call_room(call, i, info->max_text_size);
        if (room)
            dt_call_commit(call, i, dt_strftime(pattern.data, pattern.size, dt_call_instant(call, !position, i), room));
    }
    call->evaluation->work += (50 + 8 * (uint64_t)pattern.size) * call->count;
}

static void parse_times(dt_call *call) {
    dt_slice pattern = dt_call_text(call, 1, 0);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        dt_instant instant;
        bool matches = dt_strptime(pattern.data, pattern.size, text.data, text.size, &instant);
        if (matches && dt_instant_ticks(instant, call->result->type, &call->result->ints[i])) continue;
        if (call->variant == TRY_PARSE) {
            dt_vector_set_null(call->result, i);
        } else if (matches) {
            dt_call_overflow(call, i);
        } else {
            dt_call_fail(call, i, DT_BAD_DATA, "the text does not match the pattern",
                         "try_strptime gives NULL for such values");
        }
    }
    call->evaluation->work += (50 + 8 * (uint64_t)pattern.size) * call->count;
}

const dt_function dt_time_functions[] = {
    {"year", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, YEAR, .kernel = calendar_part},
    {"quarter", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, QUARTER, .kernel = calendar_part},
    {"month", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, MONTH, .kernel = calendar_part},
    {"day,dayofmonth", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, DAY, .kernel = calendar_part},
    {"week,weekofyear", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, WEEK, .kernel = counted_part},
    {"isoyear", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, ISO_YEAR, .kernel = counted_part},
    {"dayofyear,doy", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, DAY_OF_YEAR, .kernel = counted_part},
    {"dayofweek,dow,weekday", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, DAY_OF_WEEK, .kernel = counted_part},
    {"isodow", DT_INT64, {DT_ANY_TIME}, DT_NEVER_FAILS, ISO_DAY_OF_WEEK, .kernel = counted_part},
    {"year", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, YEAR, .kernel = calendar_part_of_interval},
    {"quarter", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, QUARTER, .kernel = calendar_part_of_interval},
    {"month", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, MONTH, .kernel = calendar_part_of_interval},
    {"day", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, DAY, .kernel = calendar_part_of_interval},
    {"hour", DT_INT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, HOUR, .kernel = clock_part},
    {"hour", DT_INT64, {DT_TIME}, DT_NEVER_FAILS, HOUR, .kernel = clock_part},
    {"hour", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, HOUR, .kernel = clock_part},
    {"minute", DT_INT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, MINUTE, .kernel = clock_part},
    {"minute", DT_INT64, {DT_TIME}, DT_NEVER_FAILS, MINUTE, .kernel = clock_part},
    {"minute", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, MINUTE, .kernel = clock_part},
    {"second", DT_INT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, SECOND, .kernel = clock_part},
    {"second", DT_INT64, {DT_TIME}, DT_NEVER_FAILS, SECOND, .kernel = clock_part},
    {"second", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, SECOND, .kernel = clock_part},
    {"millisecond", DT_INT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, MILLISECOND, .kernel = clock_part},
    {"millisecond", DT_INT64, {DT_TIME}, DT_NEVER_FAILS, MILLISECOND, .kernel = clock_part},
    {"millisecond", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, MILLISECOND, .kernel = clock_part},
    {"microsecond", DT_INT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, MICROSECOND, .kernel = clock_part},
    {"microsecond", DT_INT64, {DT_TIME}, DT_NEVER_FAILS, MICROSECOND, .kernel = clock_part},
    {"microsecond", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, MICROSECOND, .kernel = clock_part},
    {"nanosecond", DT_INT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, NANOSECOND, .kernel = clock_part},
    {"nanosecond", DT_INT64, {DT_TIME}, DT_NEVER_FAILS, NANOSECOND, .kernel = clock_part},
    {"nanosecond", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, NANOSECOND, .kernel = clock_part},
    {"make_date", DT_DATE, {DT_INT64, DT_INT64, DT_INT64}, .kernel = make_date},
    {"make_time", DT_TIME, {DT_INT64, DT_INT64, DT_FLOAT64}, .kernel = make_time},
    {"date_trunc,datetrunc", DT_TIMESTAMP, {DT_TEXT, DT_ANY_STAMP}, .kernel = date_trunc, .prepare = prepare_unit},
    {"date_trunc,datetrunc",
     DT_INTERVAL,
     {DT_TEXT, DT_INTERVAL},
     .kernel = truncate_intervals,
     .prepare = prepare_unit},
    {"date_diff,datediff",
     DT_INT64,
     {DT_TEXT, DT_ANY_STAMP, DT_ANY_STAMP},
     .kernel = date_diff,
     .prepare = prepare_unit},
    {"date_diff,datediff", DT_INT64, {DT_TEXT, DT_TIME, DT_TIME}, .kernel = date_diff, .prepare = prepare_unit},
    {"time_bucket", DT_DATE, {DT_INTERVAL, DT_DATE}, .kernel = time_bucket},
    {"time_bucket", DT_DATE, {DT_INTERVAL, DT_DATE, DT_DATE}, .kernel = time_bucket},
    {"time_bucket", DT_TIMESTAMP, {DT_INTERVAL, DT_ANY_STAMP}, .kernel = time_bucket},
    {"time_bucket",
     DT_TIMESTAMP,
     {DT_INTERVAL, DT_ANY_STAMP, DT_ANY_STAMP},
     .kernel = time_bucket,
     .type_of = type_of_origin},
    {"epoch", DT_FLOAT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, .kernel = epoch_seconds},
    {"epoch", DT_FLOAT64, {DT_TIME}, DT_NEVER_FAILS, .kernel = epoch_seconds},
    {"epoch_ms", DT_INT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, MILLISECOND, .kernel = to_epoch},
    {"epoch_ms", DT_INT64, {DT_TIME}, DT_NEVER_FAILS, MILLISECOND, .kernel = to_epoch},
    {"epoch_ms", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, MILLISECOND, .kernel = to_epoch},
    {"epoch_us", DT_INT64, {DT_ANY_STAMP}, DT_NEVER_FAILS, MICROSECOND, .kernel = to_epoch},
    {"epoch_us", DT_INT64, {DT_TIME}, DT_NEVER_FAILS, MICROSECOND, .kernel = to_epoch},
    {"epoch_us", DT_INT64, {DT_INTERVAL}, DT_NEVER_FAILS, MICROSECOND, .kernel = to_epoch},
    {"epoch_ns", DT_INT64, {DT_ANY_STAMP}, 0, NANOSECOND, .kernel = to_epoch},
    {"epoch_ns", DT_INT64, {DT_TIME}, 0, NANOSECOND, .kernel = to_epoch},
    {"epoch_ns", DT_INT64, {DT_INTERVAL}, 0, NANOSECOND, .kernel = to_epoch},
    {"epoch_ms", DT_TIMESTAMP, {DT_INT64}, 0, MILLISECOND, .kernel = from_epoch},
    {"make_timestamp", DT_TIMESTAMP, {DT_INT64}, 0, MICROSECOND, .kernel = from_epoch},
    {"make_timestamp_ns", DT_TIMESTAMP_NS, {DT_INT64}, DT_NEVER_FAILS, NANOSECOND, .kernel = from_epoch},
    {"to_timestamp", DT_TIMESTAMP, {DT_FLOAT64}, .kernel = from_seconds},
    {"strftime", DT_TEXT, {DT_ANY_STAMP, DT_TEXT}, 0, FORMAT, .kernel = format_times, .prepare = prepare_pattern},
    {"strftime", DT_TEXT, {DT_TEXT, DT_ANY_STAMP}, 0, FORMAT, .kernel = format_times, .prepare = prepare_pattern},
    {"strptime", DT_TIMESTAMP, {DT_TEXT, DT_TEXT}, 0, PARSE, parse_times, type_of_pattern, .prepare = prepare_pattern},
    {"try_strptime",
     DT_TIMESTAMP,
     {DT_TEXT, DT_TEXT},
     DT_NEVER_FAILS,
     TRY_PARSE,
     parse_times,
     type_of_pattern,
     .prepare = prepare_pattern},
    {0},
};
