/* time.c: functions of dates and timestamps: their parts, buckets, epochs and patterns. */
/* Optimise: rows */
#include <math.h>

#include "base/datetime.h"
#include "expr/binder.h"
#include "expr/functions/interval.h"
#include "expr/functions/numeric.h"

#define MICROS_PER_WEEK (7 * DT_MICROS_PER_DAY)
#define BUCKET_ORIGIN_DAY 10959         /* Monday 2000-01-03. */
#define BUCKET_ORIGIN_MONTH (2000 * 12) /* January 2000. */

static inline int64_t days_at(const dt_call *call, uint32_t operand, uint32_t row) {
    int64_t value = dt_call_int(call, operand, row);
    return dt_call_type(call, operand) == DT_DATE ? value : dt_timestamp_days(value);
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

enum { YEAR, QUARTER, MONTH, DAY, WEEK, ISO_YEAR, DAY_OF_YEAR, DAY_OF_WEEK, ISO_DAY_OF_WEEK, HOUR, MINUTE, SECOND };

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

static void clock_part(dt_call *call) {
    int64_t *out = call->result->ints;
    uint32_t part = call->variant;
    for (uint32_t i = 0; i < call->count; i++) {
        uint32_t seconds = (uint32_t)(dt_timestamp_time_of_day(dt_call_int(call, 0, i)) / DT_MICROS_PER_SECOND);
        out[i] = part == HOUR ? seconds / 3600 : part == MINUTE ? seconds / 60 % 60 : seconds % 60;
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

/* The origin is in months for a width in months, and otherwise in microseconds. */
static void set_bucket(dt_call *call, uint32_t row, int64_t micros, dt_interval width, int64_t origin) {
    int64_t start;
    bool fits = width.months ? round_down(month_of(micros), width.months, origin, &start) &&
                                   dt_make_timestamp(first_day_of(start), 0, &start)
                             : round_down(micros, width.micros, origin, &start);
    if (!fits) dt_call_overflow(call, row);
    call->result->ints[row] = call->result->type == DT_DATE ? dt_timestamp_days(start) : start;
}

static bool prepare_unit(dt_binder *binder, dt_expr *call) { return dt_prepare_time_unit(binder, call, 0); }

static void date_trunc(dt_call *call) {
    dt_interval unit = *(const dt_interval *)call->expr->prepared;
    int64_t origin = unit.months ? 0 : BUCKET_ORIGIN_DAY * DT_MICROS_PER_DAY;
    for (uint32_t i = 0; i < call->count; i++) set_bucket(call, i, dt_call_int(call, 1, i), unit, origin);
    call->evaluation->work += 15 * call->count;
}

static bool micros_at(dt_call *call, uint32_t operand, uint32_t row, int64_t *micros) {
    *micros = dt_call_int(call, operand, row);
    if (dt_call_type(call, operand) != DT_DATE || dt_make_timestamp(*micros, 0, micros)) return true;
    dt_call_overflow(call, row);
    return false;
}

static void time_bucket(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_interval width = dt_call_interval(call, 0, i);
        int64_t micros, origin = width.months ? BUCKET_ORIGIN_MONTH : BUCKET_ORIGIN_DAY * DT_MICROS_PER_DAY;
        if (width.months < 0 || width.micros < 0 || !width.months == !width.micros) {
            dt_call_fail(call, i, DT_BAD_DATA, "a bucket's width is not valid",
                         "give a positive number of months, or of shorter units");
            return;
        }
        if (!micros_at(call, 1, i, &micros) || (dt_call_has(call, 2) && !micros_at(call, 2, i, &origin))) return;
        set_bucket(call, i, micros, width, dt_call_has(call, 2) && width.months ? month_of(origin) : origin);
    }
    call->evaluation->work += 15 * call->count;
}

/* How many of the unit's boundaries lie between two times. Weeks alone are whole weeks, wherever they start. */
static void date_diff(dt_call *call) {
    dt_interval unit = *(const dt_interval *)call->expr->prepared;
    int64_t *out = call->result->ints;
    bool in_weeks = unit.micros == MICROS_PER_WEEK;
    int64_t width = unit.months ? unit.months : in_weeks ? DT_MICROS_PER_DAY : unit.micros;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t from = dt_call_int(call, 1, i), to = dt_call_int(call, 2, i);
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

enum { MICROSECONDS, MILLISECONDS };

static void epoch_seconds(dt_call *call) {
    double *out = call->result->floats;
    for (uint32_t i = 0; i < call->count; i++) out[i] = (double)dt_call_int(call, 0, i) / 1e6;
}

static void to_epoch(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++)
        out[i] = call->variant == MILLISECONDS ? dt_call_int(call, 0, i) / 1000 : dt_call_int(call, 0, i);
}

static void from_epoch(dt_call *call) {
    int64_t *out = call->result->ints, unit = call->variant == MILLISECONDS ? 1000 : 1;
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

static void format_times(dt_call *call) {
    const dt_pattern_info *info = call->expr->prepared;
    uint32_t position = pattern_position(call->expr);
    dt_slice pattern = dt_call_text(call, position, 0);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        char *room = dt_call_room(call, i, info->max_text_size);
        if (room)
            dt_call_commit(call, i, dt_strftime(pattern.data, pattern.size, dt_call_int(call, !position, i), room));
    }
    call->evaluation->work += (50 + 8 * (uint64_t)pattern.size) * call->count;
}

static void parse_times(dt_call *call) {
    dt_slice pattern = dt_call_text(call, 1, 0);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        if (dt_strptime(pattern.data, pattern.size, text.data, text.size, &call->result->ints[i])) continue;
        if (call->variant == TRY_PARSE) {
            dt_vector_set_null(call->result, i);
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
    {"hour", DT_INT64, {DT_TIMESTAMP}, DT_NEVER_FAILS, HOUR, .kernel = clock_part},
    {"minute", DT_INT64, {DT_TIMESTAMP}, DT_NEVER_FAILS, MINUTE, .kernel = clock_part},
    {"second", DT_INT64, {DT_TIMESTAMP}, DT_NEVER_FAILS, SECOND, .kernel = clock_part},
    {"make_date", DT_DATE, {DT_INT64, DT_INT64, DT_INT64}, .kernel = make_date},
    {"date_trunc,datetrunc", DT_TIMESTAMP, {DT_TEXT, DT_TIMESTAMP}, .kernel = date_trunc, .prepare = prepare_unit},
    {"date_diff,datediff",
     DT_INT64,
     {DT_TEXT, DT_TIMESTAMP, DT_TIMESTAMP},
     .kernel = date_diff,
     .prepare = prepare_unit},
    {"time_bucket", DT_DATE, {DT_INTERVAL, DT_DATE}, .kernel = time_bucket},
    {"time_bucket", DT_DATE, {DT_INTERVAL, DT_DATE, DT_DATE}, .kernel = time_bucket},
    {"time_bucket", DT_TIMESTAMP, {DT_INTERVAL, DT_TIMESTAMP}, .kernel = time_bucket},
    {"time_bucket", DT_TIMESTAMP, {DT_INTERVAL, DT_TIMESTAMP, DT_TIMESTAMP}, .kernel = time_bucket},
    {"epoch", DT_FLOAT64, {DT_TIMESTAMP}, DT_NEVER_FAILS, .kernel = epoch_seconds},
    {"epoch_ms", DT_INT64, {DT_TIMESTAMP}, DT_NEVER_FAILS, MILLISECONDS, .kernel = to_epoch},
    {"epoch_ms", DT_TIMESTAMP, {DT_INT64}, 0, MILLISECONDS, .kernel = from_epoch},
    {"epoch_us", DT_INT64, {DT_TIMESTAMP}, DT_NEVER_FAILS, MICROSECONDS, .kernel = to_epoch},
    {"make_timestamp", DT_TIMESTAMP, {DT_INT64}, 0, MICROSECONDS, .kernel = from_epoch},
    {"to_timestamp", DT_TIMESTAMP, {DT_FLOAT64}, .kernel = from_seconds},
    {"strftime", DT_TEXT, {DT_TIMESTAMP, DT_TEXT}, 0, FORMAT, .kernel = format_times, .prepare = prepare_pattern},
    {"strftime", DT_TEXT, {DT_TEXT, DT_TIMESTAMP}, 0, FORMAT, .kernel = format_times, .prepare = prepare_pattern},
    {"strptime", DT_TIMESTAMP, {DT_TEXT, DT_TEXT}, 0, PARSE, .kernel = parse_times, .prepare = prepare_pattern},
    {"try_strptime",
     DT_TIMESTAMP,
     {DT_TEXT, DT_TEXT},
     DT_NEVER_FAILS,
     TRY_PARSE,
     .kernel = parse_times,
     .prepare = prepare_pattern},
    {0},
};
