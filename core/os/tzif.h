/* tzif.h: a zone's rules from a TZif file (RFC 9636), of any version. */
#ifndef DT_OS_TZIF_H
#define DT_OS_TZIF_H

#include "base/zone.h"

/* DT_CORRUPT or DT_NO_MEMORY, without words. */
dt_status dt_tzif_read(dt_arena *arena, dt_slice file, const dt_zone_rules **out);
dt_zone_span dt_tzif_span_at(const dt_zone_rules *rules, int64_t time, uint64_t *work);

#endif
