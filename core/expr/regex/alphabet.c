/* alphabet.c: sorts the characters into columns, so that those of one column are in the same sets.
 * The ends of all ranges cut Unicode into intervals. These start in one class, and each set splits the classes. */
/* Optimise: rows */
#include "expr/regex/parse.h"

typedef struct partition {
    dt_char_range *intervals;
    uint32_t *classes; /* Of each interval. */
    uint32_t count;
    /* For each class: how many intervals it has, how many of those the present set has, and where these go. */
    uint32_t *sizes, *inside, *moved;
    uint32_t class_count;
} partition;

static bool cut_intervals(dt_regex *regex, dt_set_builder *sets, dt_arena *scratch, size_t range_count, partition *p) {
    dt_char_range *cuts = dt_arena_alloc(scratch, 2 * range_count + 2, sizeof *cuts);
    if (!cuts) return false;
    size_t count = 2, kept = 0;
    cuts[1].first = DT_LAST_CHARACTER + 1;
    for (const dt_char_set *set = sets->sets; set; set = set->next) {
        for (uint32_t i = 0; i < set->count; i++) {
            cuts[count++].first = set->ranges[i].first;
            cuts[count++].first = set->ranges[i].last + 1;
        }
    }
    sets->work += dt_ranges_sort(cuts, count);
    for (size_t i = 1; i < count; i++) {
        if (cuts[i].first == cuts[kept].first) continue;
        cuts[kept].last = cuts[i].first - 1;
        cuts[++kept].first = cuts[i].first;
    }
    uint32_t *words = dt_arena_alloc(scratch, 4 * kept, sizeof *words);
    dt_char_range *intervals = dt_arena_alloc_raw(&regex->arena, kept, sizeof *intervals);
    if (!words || !intervals) return false;
    memcpy(intervals, cuts, kept * sizeof *cuts);
    *p = (partition){intervals, words, (uint32_t)kept, words + kept, words + 2 * kept, words + 3 * kept, 1};
    p->sizes[0] = p->count;
    return true;
}

static void move_interval(partition *p, uint32_t interval) {
    uint32_t old = p->classes[interval];
    if (p->inside[old]) { /* The first of its class. A class that lies wholly in the set stays as it is. */
        p->moved[old] = p->inside[old] == p->sizes[old] ? old : p->class_count++;
        p->inside[old] = 0;
    }
    p->sizes[old]--;
    p->sizes[p->classes[interval] = p->moved[old]]++;
}

/* Returns the fuel. */
static uint64_t split_classes(partition *p, const dt_char_set *set) {
    uint64_t work = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (const dt_char_range *range = set->ranges; range < set->ranges + set->count; range++, work += 20) {
            uint32_t i = (uint32_t)dt_ranges_find(p->intervals, p->count, range->first);
            for (; i < p->count && p->intervals[i].first <= range->last; i++, work += 2) {
                if (pass) {
                    move_interval(p, i);
                } else {
                    p->inside[p->classes[i]]++;
                }
            }
        }
    }
    return work;
}

/* Columns are numbered as they first appear, from 1, so those of ASCII fit in a byte. */
static bool number_columns(dt_regex *regex, const partition *p) {
    uint16_t *columns = dt_arena_alloc(&regex->arena, p->count, sizeof *columns);
    if (!columns) return false;
    uint32_t *numbers = p->inside, count = 0;
    memset(regex->guard_bits, DT_GUARD_WIDE, sizeof regex->guard_bits);
    for (uint32_t i = 0; i < p->count; i++) {
        if (!numbers[p->classes[i]]) numbers[p->classes[i]] = ++count;
        columns[i] = (uint16_t)numbers[p->classes[i]];
        for (uint32_t c = p->intervals[i].first; c <= p->intervals[i].last && c < 0x80; c++) {
            regex->byte_columns[c] = (uint8_t)columns[i];
            regex->guard_bits[c] = columns[i] % DT_GUARD_ASCII_BITS;
        }
    }
    regex->intervals = p->intervals;
    regex->interval_columns = columns;
    regex->interval_count = p->count;
    regex->column_count = count + 2;
    return true;
}

static void set_guard(const dt_regex *regex, dt_char_set *set) {
    for (uint32_t half = 0; half < 2; half++) {
        for (uint64_t bits = set->ascii[half]; bits; bits &= bits - 1)
            set->guard |= UINT64_C(1) << regex->guard_bits[64 * half + dt_lowest_bit(bits)];
    }
    if (set->count && set->ranges[set->count - 1].last >= 0x80) set->guard |= UINT64_C(1) << DT_GUARD_WIDE;
}

/* Assertions tell characters apart too. */
static bool add_sets_of_assertions(const dt_regex *regex, dt_set_builder *sets) {
    if (regex->assertions <= (DT_AT_TEXT_START | DT_AT_TEXT_END)) return true;
    dt_set_add_ascii_class(sets, dt_slice_of("w"));
    if (!dt_set_finish(sets)) return false;
    dt_set_add(sets, '\n', '\n');
    return dt_set_finish(sets) != NULL;
}

dt_status dt_regex_make_alphabet(dt_regex *regex, dt_set_builder *sets, dt_arena *scratch, dt_error *error) {
    enum { MOST_RANGES = 5000 };
    if (!add_sets_of_assertions(regex, sets)) return dt_fail_memory(scratch->memory, error);
    size_t range_count = 0;
    for (const dt_char_set *set = sets->sets; set; set = set->next) range_count += set->count;
    if (range_count > MOST_RANGES) return dt_fail(error, DT_BAD_DATA, DT_REGEX_TOO_MANY_CLASSES);
    partition p;
    if (!cut_intervals(regex, sets, scratch, range_count, &p)) return dt_fail_memory(scratch->memory, error);
    for (const dt_char_set *set = sets->sets; set; set = set->next) {
        sets->work += split_classes(&p, set);
        if (sets->work > DT_REGEX_MOST_WORK) return dt_fail(error, DT_BAD_DATA, DT_REGEX_TOO_MANY_CLASSES);
    }
    if (!number_columns(regex, &p)) return dt_fail_memory(scratch->memory, error);
    for (dt_char_set *set = sets->sets; set; set = set->next) set_guard(regex, set);
    return DT_OK;
}
