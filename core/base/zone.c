/* zone.c: finds a zone by its name, and the offset that holds at a time. */
/* Optimise: rows */
#include "base/zone.h"

#include "base/datetime_reader.h"

/* ---- Names ---- */

bool dt_is_zone_name(dt_slice name) {
    if (!name.size || name.size >= DT_ZONE_NAME_BYTES || name.data[0] < 'A' || name.data[0] > 'Z') return false;
    for (size_t i = 1; i < name.size; i++) {
        char c = name.data[i];
        bool is_between_parts = c == '/' && name.data[i - 1] != '/' && i + 1 < name.size;
        if (!dt_ascii_is_letter(c) && !dt_ascii_is_digit(c) && c != '_' && c != '-' && c != '+' && !is_between_parts)
            return false;
    }
    return true;
}

/* "UTC", "Z", "+05:30", "-0800" or "GMT+1", of at most 18 hours. */
static bool read_fixed_offset(dt_slice name, int32_t *offset) {
    if (!name.size) return false;
    dt_time_reader reader = {name.data, name.data + name.size};
    *offset = 0;
    bool has_prefix = dt_time_accept_word(&reader, "UTC", 3) || dt_time_accept_word(&reader, "GMT", 3);
    if (dt_slice_is(name, "Z") || (has_prefix && reader.at == reader.end)) return true;
    bool is_behind = dt_time_accept(&reader, '-');
    int32_t hours, minutes = 0;
    if ((!is_behind && !dt_time_accept(&reader, '+')) || !dt_time_read_number(&reader, 1, 2, &hours)) return false;
    if ((dt_time_accept(&reader, ':') || reader.at < reader.end) && !dt_time_read_number(&reader, 2, 2, &minutes))
        return false;
    *offset = (hours * 60 + minutes) * (is_behind ? -60 : 60);
    return reader.at == reader.end && minutes < 60 && hours * 60 + minutes <= 18 * 60;
}

struct dt_zone_search {
    dt_slice wrong;
    size_t distance;
    char nearest[DT_ZONE_NAME_BYTES];
};

/* "Berlin" is near to "Europe/Berlin". Abbreviations such as PST and EST are all near to each other, and hours apart.
 */
void dt_zone_offer(dt_zone_search *search, dt_slice name) {
    enum { LONGEST_ABBREVIATION = 4 };
    size_t city = name.size;
    while (city && name.data[city - 1] != '/') city--;
    dt_suggestion suggestion = {.wrong = search->wrong};
    if (search->wrong.size > city) dt_suggestion_offer(&suggestion, name); /* "Europe" is near to none of its cities. */
    if (city) dt_suggestion_offer(&suggestion, (dt_slice){name.data + city, name.size - city});
    if (!suggestion.nearest.data || !dt_is_zone_name(name) || suggestion.distance > search->distance) return;
    if (suggestion.distance && search->wrong.size <= LONGEST_ABBREVIATION) return;
    char copy[DT_ZONE_NAME_BYTES] = {0};
    memcpy(copy, name.data, name.size);
    if (suggestion.distance == search->distance && strcmp(copy, search->nearest) > 0)
        return; /* Names come in any order. */
    search->distance = suggestion.distance;
    memcpy(search->nearest, copy, sizeof copy);
}

static dt_status fail_unknown(const dt_zone_class *platform, dt_slice name, dt_error *error) {
    dt_zone_search search = {name, SIZE_MAX, ""};
    if (error) platform->list(&search);
    dt_fail(error, DT_BAD_OPTION, "there is no time zone %s", dt_quote(name).text);
    if (search.nearest[0]) {
        dt_suggestion_append(&(dt_suggestion){.nearest = dt_slice_of(search.nearest)}, error);
    } else {
        dt_error_append(error, "; give a name such as \"Europe/Berlin\", or an offset such as \"+05:30\"");
    }
    return DT_BAD_OPTION;
}

dt_status dt_zone_open(const dt_zone_class *platform, dt_arena *arena, dt_slice name, dt_zone *zone, dt_error *error) {
    *zone = (dt_zone){.platform = platform};
    dt_zone_span always = {INT64_MIN, INT64_MAX, 0};
    if (read_fixed_offset(name, &always.offset)) {
        zone->utc = zone->wall = always;
        return DT_OK;
    }
    if (!dt_is_zone_name(name)) return fail_unknown(platform, name, error);
    char terminated[DT_ZONE_NAME_BYTES] = {0};
    memcpy(terminated, name.data, name.size);
    dt_status status = platform->open(arena, terminated, &zone->rules, error);
    return status != DT_OK || zone->rules ? status : fail_unknown(platform, name, error);
}

/* ---- Offsets ---- */

static dt_zone_span span_at(dt_zone *zone, int64_t time) {
    return zone->platform->span_at(zone->rules, time, &zone->work);
}

void dt_zone_seek_utc(dt_zone *zone, int64_t time) { zone->utc = span_at(zone, time); }

/* By the zone's clocks, a span ends at the later of the two times that they show as it gives way to the next. */
void dt_zone_seek_wall(dt_zone *zone, int64_t time) {
    dt_zone_span span = span_at(zone, time - DT_MOST_ZONE_OFFSET);
    int64_t start = span.start + DT_MOST_ZONE_OFFSET, end = span.end - DT_MOST_ZONE_OFFSET;
    while (time >= end) {
        dt_zone_span next = span_at(zone, span.end);
        end = span.end + DT_MAX(span.offset, next.offset);
        if (time < end) break;
        span = next;
        start = DT_MAX(start, end);
        end = span.end - DT_MOST_ZONE_OFFSET;
    }
    zone->wall = (dt_zone_span){start, end, span.offset};
}
