/* time_cast.c: casts among dates, timestamps, times of day and intervals. */
/* Optimise: rows */
#include "expr/cast.h"
#include "expr/functions/interval.h"
#include "types/ticks.h"

static DT_ALWAYS_INLINE void convert_each(dt_call *call, dt_type from, dt_type to) {
    int64_t *out = call->result->ints;
    bool may_cut = call->variant != DT_CAST_EXACTLY_OR_NULL;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_timestamp_result result = dt_datetime_convert(dt_call_int(call, 0, i), from, to, &out[i]);
        if (result == DT_TIMESTAMP_INVALID || (result == DT_TIMESTAMP_TRUNCATED && !may_cut)) dt_cast_refuse(call, i);
    }
}

static void convert_datetimes(dt_call *call) {
    dt_type from = dt_call_type(call, 0), to = call->result->type;
    if (from == DT_TIMESTAMP && to == DT_DATE) { /* The usual cast divides by a constant. */
        convert_each(call, DT_TIMESTAMP, DT_DATE);
    } else {
        convert_each(call, from, to);
    }
}

static void take_time_of_day(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        call->result->ints[i] = dt_timestamp_time_of_day(dt_call_instant(call, 0, i).micros);
}

static void time_to_interval(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) dt_call_set_interval(call, i, (dt_interval){0, dt_call_int(call, 0, i)});
}

static void interval_to_time(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        int64_t micros = call->result->ints[i] = dt_interval_key(dt_call_interval(call, 0, i)).micros;
        if (micros < 0 || micros > DT_MICROS_PER_DAY) dt_cast_refuse(call, i);
    }
}

dt_kernel *dt_time_cast_kernel(dt_type from, dt_type to) {
    if (dt_type_is_datetime(from) && dt_type_is_datetime(to)) return convert_datetimes;
    if (to == DT_INTERVAL) return from == DT_TIME ? time_to_interval : NULL;
    if (to != DT_TIME || from == DT_DATE || !dt_type_is_temporal(from)) return NULL;
    return from == DT_INTERVAL ? interval_to_time : take_time_of_day;
}

bool dt_time_cast_can_fail(dt_type from, dt_type to) {
    return to == DT_TIME ? from == DT_INTERVAL : dt_type_is_datetime(to) && dt_tick_nanos(to) < dt_tick_nanos(from);
}
