/* time_unit.h: lengths of time, and the units that name them. With no time zones, a day is always 24 hours, so only
 * months need a count of their own. */
#ifndef DT_SQL_TIME_UNIT_H
#define DT_SQL_TIME_UNIT_H

#include "base/slice.h"

typedef struct dt_interval {
    int32_t months;
    int64_t micros;
} dt_interval;

/* The length of a unit such as "day" or "MONTHS", or NULL. */
const dt_interval *dt_time_unit_find(dt_slice name);

#endif
