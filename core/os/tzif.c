/* tzif.c: a file lists the transitions of the past, and ends with a POSIX rule, such as "CET-1CEST,M3.5.0,M10.5.0/3",
 * for the years after them. */
/* Optimise: rows */
#include "os/tzif.h"

#include "base/datetime_reader.h"

enum { SECONDS_PER_HOUR = 3600, SECONDS_PER_DAY = 24 * SECONDS_PER_HOUR };

/* When the clocks change each year. */
typedef struct yearly_change {
    enum { BY_WEEKDAY, BY_DAY_OF_COMMON_YEAR, BY_DAY_FROM_ZERO } kind;
    int32_t month, week, day;
    int32_t time; /* After that day's midnight, by the clocks before the change. */
} yearly_change;

enum { STANDARD, DAYLIGHT };

typedef struct posix_rule {
    uint32_t season_count; /* 0 for no rule. */
    int32_t offsets[2];
    yearly_change starts[2];
} posix_rule;

/* Span i runs from starts[i] to starts[i + 1]. The rule, if there is one, stands in for the last. */
struct dt_zone_rules {
    posix_rule rule;
    uint32_t count;
    int64_t *starts;
    int32_t *offsets;
};

/* ---- The rule ---- */

static bool skip_abbreviation(dt_time_reader *reader) {
    const char *start = reader->at;
    bool is_quoted = dt_time_accept(reader, '<');
    while (reader->at < reader->end && (is_quoted ? *reader->at != '>' : dt_ascii_is_letter(*reader->at))) reader->at++;
    return is_quoted ? dt_time_accept(reader, '>') : reader->at > start;
}

/* [+-]h[:mm[:ss]] */
static bool read_duration(dt_time_reader *reader, int32_t most_hours, int32_t *seconds) {
    bool is_negative = !dt_time_accept(reader, '+') && dt_time_accept(reader, '-');
    int32_t count;
    if (!dt_time_read_number(reader, 1, 3, &count) || count > most_hours) return false;
    *seconds = count * SECONDS_PER_HOUR;
    for (int32_t unit = 60; unit && dt_time_accept(reader, ':'); unit /= 60) {
        if (!dt_time_read_number(reader, 1, 2, &count) || count > 59) return false;
        *seconds += count * unit;
    }
    if (is_negative) *seconds = -*seconds;
    return true;
}

/* POSIX counts the hours behind UTC. */
static bool read_offset(dt_time_reader *reader, int32_t *offset) {
    if (!read_duration(reader, 24, offset)) return false;
    *offset = -*offset;
    return true;
}

static bool read_within(dt_time_reader *reader, int32_t least, int32_t most, int32_t *number) {
    return dt_time_read_number(reader, 1, 3, number) && *number >= least && *number <= most;
}

static bool read_change(dt_time_reader *reader, yearly_change *change) {
    if (!dt_time_accept(reader, ',')) return false;
    change->kind = dt_time_accept(reader, 'M')   ? BY_WEEKDAY
                   : dt_time_accept(reader, 'J') ? BY_DAY_OF_COMMON_YEAR
                                                 : BY_DAY_FROM_ZERO;
    bool has_day = change->kind == BY_WEEKDAY
                       ? read_within(reader, 1, 12, &change->month) && dt_time_accept(reader, '.') &&
                             read_within(reader, 1, 5, &change->week) && dt_time_accept(reader, '.') &&
                             read_within(reader, 0, 6, &change->day)
                       : read_within(reader, change->kind == BY_DAY_OF_COMMON_YEAR, 365, &change->day);
    change->time = 2 * SECONDS_PER_HOUR;
    return has_day && (!dt_time_accept(reader, '/') || read_duration(reader, 167, &change->time));
}

static bool read_rule(dt_time_reader reader, posix_rule *rule) {
    if (reader.at == reader.end) return true;
    rule->season_count = 1;
    if (!skip_abbreviation(&reader) || !read_offset(&reader, &rule->offsets[STANDARD])) return false;
    if (reader.at == reader.end) return true;
    rule->season_count = 2;
    rule->offsets[DAYLIGHT] = rule->offsets[STANDARD] + SECONDS_PER_HOUR;
    if (!skip_abbreviation(&reader) || reader.at == reader.end) return false;
    if (*reader.at != ',' && !read_offset(&reader, &rule->offsets[DAYLIGHT])) return false;
    return read_change(&reader, &rule->starts[DAYLIGHT]) && read_change(&reader, &rule->starts[STANDARD]) &&
           reader.at == reader.end;
}

static int64_t day_of_change(const yearly_change *change, int64_t year) {
    int64_t first = dt_days_from_civil(year, change->kind == BY_WEEKDAY ? change->month : 1, 1);
    switch (change->kind) {
    case BY_DAY_FROM_ZERO: return first + change->day;
    case BY_DAY_OF_COMMON_YEAR: return first + change->day - 1 + (change->day > 31 + 28 && dt_is_leap_year(year));
    case BY_WEEKDAY: break;
    }
    int32_t days = (change->day - dt_weekday(first) + 7) % 7 + 7 * (change->week - 1);
    return first + (days < dt_days_in_month(year, change->month) ? days : days - 7); /* The fifth is the last. */
}

/* A year's change may fall in the year before or after. Where daylight time lasts all year, it starts as it ends. */
static dt_zone_span span_of_rule(const posix_rule *rule, int64_t time) {
    dt_zone_span span = {INT64_MIN, INT64_MAX, rule->offsets[STANDARD]};
    int64_t this_year = dt_civil_from_days(dt_floor_divide(time, SECONDS_PER_DAY)).year;
    for (int64_t year = this_year - 2; rule->season_count == 2 && year <= this_year + 2; year++) {
        for (int season = STANDARD; season <= DAYLIGHT; season++) {
            const yearly_change *change = &rule->starts[season];
            int64_t at = day_of_change(change, year) * SECONDS_PER_DAY + change->time - rule->offsets[!season];
            if (at > time) span.end = DT_MIN(span.end, at);
            if (at <= time && at >= span.start) span = (dt_zone_span){at, span.end, rule->offsets[season]};
        }
    }
    return span;
}

dt_zone_span dt_tzif_span_at(const dt_zone_rules *rules, int64_t time, uint64_t *work) {
    uint32_t at = 0;
    for (uint32_t count = rules->count; count > 1; count -= count / 2)
        at += rules->starts[at + count / 2] <= time ? count / 2 : 0;
    *work += 20;
    if (at + 1 < rules->count) return (dt_zone_span){rules->starts[at], rules->starts[at + 1], rules->offsets[at]};
    if (!rules->rule.season_count) return (dt_zone_span){rules->starts[at], INT64_MAX, rules->offsets[at]};
    *work += 150;
    dt_zone_span span = span_of_rule(&rules->rule, time);
    span.start = DT_MAX(span.start, rules->starts[at]);
    return span;
}

/* ---- The file ---- */

enum { HEADER_BYTES = 44, COUNTS_AT = 20, TYPE_BYTES = 6 };
enum { UT_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, TRANSITIONS, TYPES, CHARACTERS, COUNT_COUNT };

typedef struct data_block {
    uint64_t counts[COUNT_COUNT];
    size_t time_bytes;
    const char *times, *type_numbers, *types;
} data_block;

static int64_t load_big_endian(const char *at, size_t size) {
    return size == 8 ? (int64_t)__builtin_bswap64(dt_load64(at)) : (int32_t)__builtin_bswap32(dt_load32(at));
}

static bool take_block(dt_slice *file, size_t time_bytes, data_block *block) {
    if (file->size < HEADER_BYTES || memcmp(file->data, "TZif", 4) != 0) return false;
    uint64_t *counts = block->counts;
    for (size_t i = 0; i < COUNT_COUNT; i++) counts[i] = (uint32_t)load_big_endian(file->data + COUNTS_AT + 4 * i, 4);
    uint64_t size = HEADER_BYTES + counts[TRANSITIONS] * (time_bytes + 1) + counts[TYPES] * TYPE_BYTES +
                    counts[CHARACTERS] + counts[LEAP_SECONDS] * (time_bytes + 4) + counts[STANDARD_FLAGS] +
                    counts[UT_FLAGS];
    if (size > file->size) return false;
    block->time_bytes = time_bytes;
    block->times = file->data + HEADER_BYTES;
    block->type_numbers = block->times + counts[TRANSITIONS] * time_bytes;
    block->types = block->type_numbers + counts[TRANSITIONS];
    *file = (dt_slice){file->data + size, file->size - (size_t)size};
    return true;
}

/* From version 2 on, a second block with longer times follows the first, and then the rule between two line breaks. */
static bool read_parts(dt_slice file, data_block *block, posix_rule *rule) {
    const char *start = file.data;
    if (!take_block(&file, 4, block)) return false;
    if (start[4] == 0) return true;
    if (!take_block(&file, 8, block) || file.size < 2 || file.data[0] != '\n') return false;
    const char *end = memchr(file.data + 1, '\n', file.size - 1);
    return end && read_rule((dt_time_reader){file.data + 1, end}, rule);
}

static bool add_span(dt_zone_rules *rules, const data_block *block, int64_t start, size_t type) {
    if (type >= block->counts[TYPES] || (rules->count && start <= rules->starts[rules->count - 1])) return false;
    int64_t offset = load_big_endian(block->types + type * TYPE_BYTES, 4);
    rules->starts[rules->count] = start;
    rules->offsets[rules->count++] = (int32_t)offset;
    return offset >= -DT_MOST_ZONE_OFFSET && offset <= DT_MOST_ZONE_OFFSET;
}

/* Many systems leave today's transitions to the rule, and a list is quicker. */
enum { MOST_ADDED_SPANS = 80 };

static void add_spans_of_rule(dt_zone_rules *rules) {
    for (int i = 0; i < MOST_ADDED_SPANS && rules->rule.season_count == 2; i++) {
        int64_t start = rules->starts[rules->count - 1];
        if (start < 0 || start > INT32_MAX) return;
        dt_zone_span span = span_of_rule(&rules->rule, start);
        rules->offsets[rules->count - 1] = span.offset;
        rules->starts[rules->count++] = span.end;
    }
}

/* A file that counts leap seconds is refused, since timestamps do not count them. */
dt_status dt_tzif_read(dt_arena *arena, dt_slice file, const dt_zone_rules **out) {
    data_block block;
    posix_rule rule = {0};
    if (!read_parts(file, &block, &rule) || block.counts[LEAP_SECONDS]) return DT_CORRUPT;
    size_t transition_count = (size_t)block.counts[TRANSITIONS];
    size_t capacity = 1 + transition_count + (rule.season_count == 2 ? MOST_ADDED_SPANS : 0);
    dt_zone_rules *rules = dt_arena_alloc(arena, 1, sizeof *rules);
    if (!rules) return DT_NO_MEMORY;
    *rules = (dt_zone_rules){rule, 0, dt_arena_alloc(arena, capacity, sizeof *rules->starts),
                             dt_arena_alloc(arena, capacity, sizeof *rules->offsets)};
    if (!rules->starts || !rules->offsets) return DT_NO_MEMORY;
    bool is_valid = add_span(rules, &block, INT64_MIN, 0);
    for (size_t i = 0; is_valid && i < transition_count; i++) {
        int64_t start = load_big_endian(block.times + i * block.time_bytes, block.time_bytes);
        is_valid = add_span(rules, &block, start, (uint8_t)block.type_numbers[i]);
    }
    if (!is_valid) return DT_CORRUPT;
    add_spans_of_rule(rules);
    *out = rules;
    return DT_OK;
}
