/* zone.h: time zones by name. The platform has their rules: os/ supplies those, and an engine lends them.
 * Times here are in seconds since 1970, and an offset is how many seconds a zone's clocks are ahead of UTC. */
#ifndef DT_BASE_ZONE_H
#define DT_BASE_ZONE_H

#include "base/arena.h"
#include "base/datetime.h"

enum {
    DT_ZONE_NAME_BYTES = 64,        /* With the terminator. */
    DT_MOST_ZONE_OFFSET = 26 * 3600 /* Either way. */
};

/* One offset holds from `start` up to `end`. The next span may have the same. */
typedef struct dt_zone_span {
    int64_t start, end;
    int32_t offset;
} dt_zone_span;

typedef struct dt_zone_rules dt_zone_rules;
typedef struct dt_zone_search dt_zone_search;

typedef struct dt_zone_class {
    /* The name has passed dt_is_zone_name. Sets NULL for one that the platform does not know. */
    dt_status (*open)(dt_arena *arena, const char *name, const dt_zone_rules **out, dt_error *error);
    /* The span that has this time. It adds its cost to `work`, in fuel. */
    dt_zone_span (*span_at)(const dt_zone_rules *rules, int64_t time, uint64_t *work);
    /* Calls dt_zone_offer with each name. */
    void (*list)(dt_zone_search *search);
} dt_zone_class;

/* Whether it has the shape of "America/Port-au-Prince": a capital first, and no dot. As a path it stays in its folder.
 */
bool dt_is_zone_name(dt_slice name);
void dt_zone_offer(dt_zone_search *search, dt_slice name);

typedef struct dt_zone {
    const dt_zone_class *platform;
    const dt_zone_rules *rules; /* NULL for a fixed offset, whose spans never end. */
    dt_zone_span utc, wall;     /* The latest that were used: one in UTC, and one by the zone's own clocks. */
    uint64_t work;              /* In fuel, since it was last taken. */
} dt_zone;

/* For a name such as "Europe/Berlin", "UTC" or "+05:30". DT_BAD_OPTION when there is no such zone. */
dt_status dt_zone_open(const dt_zone_class *platform, dt_arena *arena, dt_slice name, dt_zone *zone, dt_error *error);

static inline uint64_t dt_zone_take_work(dt_zone *zone) {
    uint64_t work = zone->work;
    zone->work = 0;
    return work;
}

void dt_zone_seek_utc(dt_zone *zone, int64_t time);
void dt_zone_seek_wall(dt_zone *zone, int64_t time);

/* These change a timestamp in place, and give false when it leaves its range. */
static inline bool dt_zone_from_utc(dt_zone *zone, int64_t *micros) {
    int64_t time = dt_floor_divide(*micros, DT_MICROS_PER_SECOND);
    if (time < zone->utc.start || time >= zone->utc.end) dt_zone_seek_utc(zone, time);
    return !__builtin_add_overflow(*micros, zone->utc.offset * DT_MICROS_PER_SECOND, micros);
}

/* A time that the clocks skip or repeat takes the offset from before they changed, as in java.time. */
static inline bool dt_zone_to_utc(dt_zone *zone, int64_t *micros) {
    int64_t time = dt_floor_divide(*micros, DT_MICROS_PER_SECOND);
    if (time < zone->wall.start || time >= zone->wall.end) dt_zone_seek_wall(zone, time);
    return !__builtin_sub_overflow(*micros, zone->wall.offset * DT_MICROS_PER_SECOND, micros);
}

#endif
