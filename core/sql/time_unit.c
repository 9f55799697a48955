/* time_unit.c: the names of the units, and their lengths. */
#include "sql/time_unit.h"

#include "base/datetime.h"
#include "sql/names.h"

static const struct {
    const char *names;
    dt_interval length;
} units[] = {
    {"microsecond,microseconds,us,usec", {0, 1}},
    {"millisecond,milliseconds,ms,msec", {0, 1000}},
    {"second,seconds,s,sec,secs", {0, DT_MICROS_PER_SECOND}},
    {"minute,minutes,m,min,mins", {0, DT_MICROS_PER_MINUTE}},
    {"hour,hours,h,hr,hrs", {0, DT_MICROS_PER_HOUR}},
    {"day,days,d", {0, DT_MICROS_PER_DAY}},
    {"week,weeks,w", {0, 7 * DT_MICROS_PER_DAY}},
    {"month,months,mon,mons", {1, 0}},
    {"quarter,quarters", {3, 0}},
    {"year,years,y,yr,yrs", {12, 0}},
    {"decade,decades", {120, 0}},
    {"century,centuries", {1200, 0}},
};

const dt_interval *dt_time_unit_find(dt_slice name) {
    for (size_t i = 0; i < DT_COUNT_OF(units); i++)
        if (dt_names_include(units[i].names, name)) return &units[i].length;
    return NULL;
}
