/* ticks.h: conversions among the types that count time in a word: date, time, timestamp and timestamp_ns. */
#ifndef DT_TYPES_TICKS_H
#define DT_TYPES_TICKS_H

#include "base/datetime.h"
#include "types/type.h"

/* What one step of the type's word is worth. */
static inline int64_t dt_tick_nanos(dt_type type) {
    return type == DT_TIMESTAMP_NS ? 1 : type == DT_DATE ? DT_MICROS_PER_DAY * DT_NANOS_PER_MICRO : DT_NANOS_PER_MICRO;
}

/* Between dates and timestamps of either kind. It rounds down, and is invalid when `to` has no such value. */
static DT_ALWAYS_INLINE dt_timestamp_result dt_datetime_convert(int64_t value, dt_type from, dt_type to, int64_t *out) {
    int64_t given = dt_tick_nanos(from), wanted = dt_tick_nanos(to);
    if (given >= wanted)
        return __builtin_mul_overflow(value, given / wanted, out) ? DT_TIMESTAMP_INVALID : DT_TIMESTAMP_EXACT;
    *out = dt_floor_divide(value, wanted / given);
    return value % (wanted / given) ? DT_TIMESTAMP_TRUNCATED : DT_TIMESTAMP_EXACT;
}

/* Of a timestamp or a timestamp_ns. */
static DT_ALWAYS_INLINE dt_instant dt_ticks_instant(int64_t ticks, dt_type type) {
    return type == DT_TIMESTAMP_NS ? dt_instant_of_nanos(ticks) : (dt_instant){ticks, 0};
}

/* The reverse. False when the type's range does not have the instant. */
static DT_ALWAYS_INLINE bool dt_instant_ticks(dt_instant instant, dt_type type, int64_t *ticks) {
    *ticks = instant.micros;
    return type != DT_TIMESTAMP_NS || dt_instant_nanos(instant, ticks);
}

/* Whether a timestamp_ns holds this timestamp, in whatever zone it is taken to be. */
static inline bool dt_is_well_within_nanos(int64_t micros) {
    const int64_t most = INT64_MAX / DT_NANOS_PER_MICRO - 2 * DT_MICROS_PER_DAY;
    return micros > -most && micros < most;
}

#define DT_TIMESTAMP_NS_RANGE "1677-09-22 to 2262-04-11"

#endif
