/* set.c: see set.h. */
/* Optimise: rows */
#include "expr/regex/set.h"

#include "expr/functions/letter_case.h"

static dt_char_range *ranges_from(const dt_set_builder *builder, size_t start) {
    return (dt_char_range *)(void *)builder->ranges.data + start;
}

/* Shell's sort, which is quick on what is nearly in order, and takes no memory. */
uint64_t dt_ranges_sort(dt_char_range *ranges, size_t count) {
    uint64_t moves = 0;
    size_t gap = 1;
    while (gap < count / 3) gap = 3 * gap + 1;
    for (; gap; gap /= 3) {
        for (size_t i = gap; i < count; i++, moves++) {
            dt_char_range range = ranges[i];
            size_t at = i;
            for (; at >= gap && ranges[at - gap].first > range.first; at -= gap, moves++) ranges[at] = ranges[at - gap];
            ranges[at] = range;
        }
    }
    return 2 * moves;
}

size_t dt_ranges_find(const dt_char_range *ranges, size_t count, uint32_t character) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (ranges[middle].last < character) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

void dt_set_add(dt_set_builder *builder, uint32_t first, uint32_t last) {
    dt_char_range range = {.first = first, .last = last};
    dt_string_append(&builder->ranges, (dt_slice){(const char *)&range, sizeof range});
    builder->work += 10;
}

/* Sorts the ranges and joins those that touch. Returns how many are left. */
static size_t merge_ranges(dt_set_builder *builder, size_t start) {
    size_t count = dt_set_mark(builder) - start, kept = 0;
    if (!count) return 0;
    dt_char_range *ranges = ranges_from(builder, start);
    builder->work += dt_ranges_sort(ranges, count);
    for (size_t i = 1; i < count; i++) {
        if (ranges[i].first > ranges[kept].last + 1) ranges[++kept] = ranges[i];
        ranges[kept].last = DT_MAX(ranges[kept].last, ranges[i].last);
    }
    builder->ranges.size = (start + kept + 1) * sizeof *ranges;
    return kept + 1;
}

void dt_set_negate(dt_set_builder *builder, size_t start) {
    size_t count = merge_ranges(builder, start), kept = 0;
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++) {
        dt_char_range *ranges = ranges_from(builder, start), range = ranges[i];
        if (range.first > next) ranges[kept++] = (dt_char_range){.first = next, .last = range.first - 1};
        next = range.last + 1;
    }
    builder->ranges.size = (start + kept) * sizeof(dt_char_range);
    if (next <= DT_LAST_CHARACTER) dt_set_add(builder, next, DT_LAST_CHARACTER);
}

/* ---- Letter case ---- */

static bool overlaps(const dt_char_range *ranges, size_t count, uint32_t first, uint32_t length) {
    size_t at = dt_ranges_find(ranges, count, first);
    return at < count && ranges[at].first < first + length;
}

static bool covers(const dt_char_range *ranges, size_t count, uint32_t first, uint32_t length) {
    size_t at = dt_ranges_find(ranges, count, first);
    return at < count && ranges[at].first <= first && ranges[at].last >= first + length - 1;
}

/* For each letter of the run at `from` that is among the `count` ranges, adds its partner in the run at `to`. */
static void add_partners(dt_set_builder *builder, size_t start, size_t count, const dt_case_run *run, uint32_t from,
                         uint32_t to) {
    uint32_t length = (run->count - 1) * run->stride + 1;
    const dt_char_range *ranges = ranges_from(builder, start);
    builder->work += 6 + 3 * dt_highest_bit(count);
    if (!overlaps(ranges, count, from, length) || covers(ranges, count, to, length)) return;
    for (uint32_t offset = 0; offset < length; offset += run->stride) {
        builder->work += 6 + 3 * dt_highest_bit(count);
        if (overlaps(ranges_from(builder, start), count, from + offset, 1))
            dt_set_add(builder, to + offset, to + offset);
    }
}

/* A letter with a third form, such as the final sigma, is reached from its pair and leads back to it. So those forms
 * go before the pairs and again after them. */
void dt_set_add_other_cases(dt_set_builder *builder, size_t start) {
    for (int pass = 0; pass < 3; pass++) {
        size_t count = merge_ranges(builder, start);
        dt_case_run run;
        for (size_t i = 0; count && (pass == 1 ? dt_case_pairs : dt_case_variants)(i, &run); i++) {
            add_partners(builder, start, count, &run, run.first, run.partner);
            add_partners(builder, start, count, &run, run.partner, run.first);
        }
    }
}

/* ---- Classes by name ---- */

bool dt_set_add_ascii_class(dt_set_builder *builder, dt_slice name) {
    /* The first and last character of each range. Only the first range can start with a zero. */
    static const struct {
        char name[7], ends[9];
    } classes[] = {
        {"alnum", "09AZaz"}, {"alpha", "AZaz"}, {"ascii", "\0\177"},  {"blank", "\t\t  "},  {"cntrl", "\0\37\177\177"},
        {"digit", "09"},     {"graph", "!~"},   {"lower", "az"},      {"print", " ~"},      {"punct", "!/:@[`{~"},
        {"space", "\t\r  "}, {"upper", "AZ"},   {"word", "09AZ__az"}, {"xdigit", "09AFaf"}, {"d", "09"},
        {"s", "\t\n\f\r  "}, {"w", "09AZ__az"},
    };
    for (size_t i = 0; i < DT_COUNT_OF(classes); i++) {
        if (!dt_slice_is(name, classes[i].name)) continue;
        for (const char *ends = classes[i].ends; ends == classes[i].ends || *ends; ends += 2)
            dt_set_add(builder, (uint8_t)ends[0], (uint8_t)ends[1]);
        return true;
    }
    return false;
}

/* `names` has a space after each. With `is_prefix`, one letter stands for all names that start with it. */
static bool add_runs(dt_set_builder *builder, const char *names, const uint8_t *runs, dt_slice name, bool is_prefix) {
    uint32_t wanted = 0;
    for (uint32_t position = 1; *names; position++) {
        size_t size = (size_t)(strchr(names, ' ') - names);
        if (dt_slice_equals(name, (dt_slice){names, is_prefix ? 1 : size})) wanted |= 1U << position;
        names += size + 1;
    }
    for (uint32_t first = 0; wanted && first <= DT_LAST_CHARACTER; builder->work += 3) {
        uint32_t run = 0, shift = 0;
        do run |= (uint32_t)(*runs & 0x7F) << 7 * shift++;
        while (*runs++ & 0x80);
        if (wanted >> run % 32 & 1) dt_set_add(builder, first, first + run / 32 - 1);
        first += run / 32;
    }
    return wanted != 0;
}

bool dt_set_add_property(dt_set_builder *builder, dt_slice name) {
    bool is_any = dt_slice_is(name, "Any");
    if (is_any) dt_set_add(builder, 0, DT_LAST_CHARACTER);
    return is_any || add_runs(builder, dt_category_names, dt_category_runs, name, name.size == 1) ||
           add_runs(builder, dt_script_names, dt_script_runs, name, false);
}

/* ---- Finished sets ---- */

dt_char_set *dt_set_finish(dt_set_builder *builder) {
    size_t count = merge_ranges(builder, 0);
    dt_char_set *set = dt_arena_alloc(builder->arena, 1, sizeof *set + count * sizeof *set->ranges);
    builder->ranges.size = 0;
    builder->work += 100;
    if (!set || builder->ranges.failed) return NULL;
    set->count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        dt_char_range range = set->ranges[i] = *ranges_from(builder, i);
        for (uint32_t c = range.first; c <= range.last && c < 0x80; c++, builder->work += 3)
            set->ascii[c / 64] |= UINT64_C(1) << (c % 64);
    }
    set->next = builder->sets;
    return builder->sets = set;
}

bool dt_set_prepare_span(dt_char_set *set, dt_arena *arena) {
    if (set->bytes) return true;
    dt_byte_ranges *bytes = dt_arena_alloc(arena, 1, sizeof *bytes);
    if (!bytes) return false;
    /* A range that is not used holds 0xFF alone, which UTF-8 never has. */
    uint32_t firsts[4] = {0xFF, 0xFF, 0xFF, 0xFF}, widths[4] = {0};
    for (uint32_t i = 0; i < set->count && set->ranges[i].first <= 0x80; i++) {
        dt_char_range range = set->ranges[i];
        uint32_t width = (range.last == DT_LAST_CHARACTER ? 0xFF : DT_MIN(range.last, 0x7F)) + 1 - range.first,
                 slot = 0;
        for (uint32_t other = 1; other < 4; other++) slot = widths[other] < widths[slot] ? other : slot;
        bytes->count += width > 0;
        if (width <= widths[slot]) continue;
        firsts[slot] = range.first;
        widths[slot] = width;
    }
    for (uint32_t i = 0; i < 4; i++) {
        memset(&bytes->shifts[i], (uint8_t)(0x80 - firsts[i]), sizeof *bytes->shifts);
        memset(&bytes->bounds[i], (uint8_t)(0x80 + DT_MAX(widths[i], 1) - 1), sizeof *bytes->bounds);
    }
    set->bytes = bytes;
    return true;
}
