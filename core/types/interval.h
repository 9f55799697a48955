/* interval.h: lengths of time. A day is always 24 hours, so only months need a count of their own.
 *
 * In a vector an interval is twelve bytes, which a view holds inline: its length, and then its months, both big-endian
 * with the sign flipped. So the bytes order as the lengths do. One month and 30 days are equally long, and differ only
 * in the last four bytes. */
#ifndef DT_TYPES_INTERVAL_H
#define DT_TYPES_INTERVAL_H

#include "base/datetime.h"
#include "types/type.h"

#define DT_DAYS_PER_MONTH 30 /* Where a month must be measured. */
#define DT_MICROS_PER_MONTH (DT_DAYS_PER_MONTH * DT_MICROS_PER_DAY)

enum { DT_INTERVAL_BYTES = 12 };

typedef struct dt_interval {
    int32_t months;
    int64_t micros;
} dt_interval;

/* In microseconds. False when that is out of range, as no interval in a column is. */
static inline bool dt_interval_length(dt_interval interval, int64_t *micros) {
    return dt_make_timestamp((int64_t)interval.months * DT_DAYS_PER_MONTH, interval.micros, micros);
}

/* From the three counts that other systems keep. False when the interval is out of range. */
static inline bool dt_interval_make(int64_t months, int64_t days, int64_t micros, dt_interval *interval) {
    int64_t length;
    interval->months = (int32_t)months;
    return interval->months == months && dt_make_timestamp(days, micros, &interval->micros) &&
           dt_interval_length(*interval, &length);
}

/* For an interval that is in range. */
static inline dt_slice dt_interval_pack(dt_interval interval, char room[DT_INTERVAL_BYTES]) {
    uint64_t length = (uint64_t)interval.months * DT_MICROS_PER_MONTH + (uint64_t)interval.micros;
    uint32_t months = __builtin_bswap32((uint32_t)interval.months ^ UINT32_C(1) << 31);
    dt_store64(room, __builtin_bswap64(length ^ UINT64_C(1) << 63));
    memcpy(room + 8, &months, sizeof months);
    return (dt_slice){room, DT_INTERVAL_BYTES};
}

/* Zero for bytes of another size, such as those of a NULL. */
static inline dt_interval dt_interval_unpack(dt_slice bytes) {
    if (bytes.size != DT_INTERVAL_BYTES) return (dt_interval){0};
    uint64_t length = __builtin_bswap64(dt_load64(bytes.data)) ^ UINT64_C(1) << 63;
    int32_t months = (int32_t)(__builtin_bswap32(dt_load32(bytes.data + 8)) ^ UINT32_C(1) << 31);
    return (dt_interval){months, (int64_t)(length - (uint64_t)months * DT_MICROS_PER_MONTH)};
}

/* The equally long interval that has no months. Intervals are equal when their keys have equal bytes. */
static inline dt_interval dt_interval_key(dt_interval interval) {
    return (dt_interval){0, (int64_t)((uint64_t)interval.months * DT_MICROS_PER_MONTH + (uint64_t)interval.micros)};
}

/* The length of a unit such as "day" or "MONTHS", or NULL. */
const dt_interval *dt_time_unit_find(dt_slice name);

/* Adds `factor` times `length` to `sum`. A fraction of a month becomes days. False when that is out of range. */
bool dt_interval_add(dt_interval *sum, dt_interval length, double factor);

/* "1 month 2 days", "1.5h", "2 days 03:00:00" or "3 weeks ago". */
bool dt_interval_parse(dt_slice text, dt_interval *sum);
/* "1 year 2 months 3 days 04:05:06.5". Returns the length. */
size_t dt_interval_format(dt_interval interval, char out[DT_SPELLING_MAX]);

#endif
