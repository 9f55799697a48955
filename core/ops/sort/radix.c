/* radix.c: a range of entries is loaded with one digit of its rows and sorted by it, lowest bits first, skipping
 * the bits that do not vary. Entries that tie become a range of their own, for the next digit. So the work is linear in
 * the bytes that it takes to tell the rows apart, whatever their order.
 *
 * References ascend in input order and every pass is stable. A range that waits is noted in its own part of the spare
 * array, which nothing else uses until its turn, so the stack takes no memory however deep the ties go. */
/* Optimise: kernel */
#include "ops/sort/radix.h"

enum {
    REF_BITS = 64 - DT_DIGIT_BITS,
    REF_MASK = (1 << REF_BITS) - 1,
    MOST_PASS_BITS = 11,
    INSERTION_ENTRIES = 24,
    SLICE_ENTRIES = 2048,
    MOST_SKIPPED_BYTES = 250 /* At a time, which bounds the waste when only the last row differs. */
};
#define NO_RANGE UINT32_MAX

_Static_assert(DT_REF_SOURCE_BITS + DT_REF_ROW_BITS == REF_BITS, "an entry is a digit and a reference");
_Static_assert(sizeof(dt_radix_range) <= 2 * sizeof(uint64_t), "the smallest range has room for its note");

static unsigned pass_bits(uint32_t entries) { return DT_MIN(dt_highest_bit(entries | 1), MOST_PASS_BITS); }

size_t dt_radix_bytes(uint32_t capacity) {
    return 2 * sizeof(uint64_t) * capacity + (sizeof(uint32_t) << pass_bits(capacity));
}

bool dt_radix_resize(dt_radix *radix, dt_memory *memory, uint32_t capacity) {
    dt_radix_clear(radix);
    radix->entries = dt_alloc(memory, capacity * sizeof *radix->entries);
    radix->spare = dt_alloc(memory, capacity * sizeof *radix->spare);
    radix->counts = dt_alloc(memory, sizeof *radix->counts << pass_bits(capacity));
    radix->capacity = capacity;
    return radix->entries && radix->spare && radix->counts;
}

void dt_radix_clear(dt_radix *radix) {
    dt_free(radix->entries);
    dt_free(radix->spare);
    dt_free(radix->counts);
    *radix = (dt_radix){0};
}

void dt_radix_start(dt_radix *radix, const dt_sort_key *keys, uint32_t key_count, const dt_batch *const *sources,
                    uint32_t row_count, uint32_t wanted) {
    assert(row_count > 0 && row_count <= radix->capacity);
    radix->keys = keys;
    radix->key_count = key_count;
    radix->sources = sources;
    radix->wanted = wanted;
    radix->range = (dt_radix_range){.end = row_count, .next = NO_RANGE};
    radix->begin = radix->at = radix->mark = 0;
    radix->phase = DT_RADIX_LIST;
}

static const dt_vector *key_vector(const dt_radix *radix, uint64_t entry) {
    return radix->sources[dt_ref_source(entry)]->columns[radix->keys[radix->range.key].column];
}

/* ---- From one phase to the next ---- */

static void start_load(dt_radix *radix) {
    radix->phase = DT_RADIX_LOAD;
    radix->varying = 0;
    radix->ascending = true;
}

static void start_next_range(dt_radix *radix) {
    radix->phase = DT_RADIX_OVER;
    if (radix->range.next == NO_RANGE) return;
    radix->begin = radix->range.next;
    memcpy(&radix->range, radix->spare + radix->begin, sizeof radix->range);
    start_load(radix);
}

static void start_pass_or_split(dt_radix *radix) {
    if (!radix->varying) {
        radix->phase = DT_RADIX_SPLIT;
        radix->mark = radix->begin;
        return;
    }
    radix->phase = DT_RADIX_COUNT;
    radix->shift = dt_lowest_bit(radix->varying);
    radix->bits = pass_bits(radix->range.end - radix->begin);
    radix->varying &= ~(((UINT64_C(1) << radix->bits) - 1) << radix->shift);
    memset(radix->counts, 0, sizeof *radix->counts << radix->bits);
}

static void sort_by_insertion(uint64_t *entries, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        uint64_t entry = entries[i];
        uint32_t at = i;
        for (; at > 0 && entries[at - 1] > entry; at--) entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

static void end_load(dt_radix *radix) {
    uint64_t first = radix->entries[radix->begin];
    uint32_t count = radix->range.end - radix->begin;
    const dt_vector *vector = key_vector(radix, first);
    radix->varying &= ~(uint64_t)REF_MASK;
    if (!radix->varying && dt_type_is_view(vector->type) &&
        dt_key_continues(vector, dt_ref_row(first), radix->range.offset)) {
        radix->phase = DT_RADIX_SKIP;
        radix->mark = MOST_SKIPPED_BYTES;
        return;
    }
    if (count <= INSERTION_ENTRIES) sort_by_insertion(radix->entries + radix->begin, count);
    if (count <= INSERTION_ENTRIES || radix->ascending) radix->varying = 0;
    start_pass_or_split(radix);
}

static void start_move(dt_radix *radix) {
    uint32_t *counts = radix->counts;
    for (uint32_t i = 0, place = radix->begin, buckets = 1U << radix->bits; i < buckets; i++) {
        uint32_t count = counts[i];
        counts[i] = place;
        place += count;
    }
    radix->phase = DT_RADIX_MOVE;
}

static void end_phase(dt_radix *radix) {
    switch (radix->phase) {
    case DT_RADIX_LIST:
        radix->phase = DT_RADIX_OVER;
        if (radix->key_count) start_load(radix);
        break;
    case DT_RADIX_LOAD: end_load(radix); break;
    case DT_RADIX_SKIP:
        radix->range.offset += radix->mark;
        start_load(radix);
        break;
    case DT_RADIX_COUNT: start_move(radix); break;
    case DT_RADIX_MOVE:
        radix->in_spare = !radix->in_spare;
        start_pass_or_split(radix);
        break;
    case DT_RADIX_SPLIT:
        radix->in_spare = false;
        start_next_range(radix);
        break;
    case DT_RADIX_OVER: break;
    }
    radix->at = radix->begin;
}

/* ---- The phases, each over the entries from `radix->at` to `end` ---- */

static uint32_t list_source(dt_radix *radix) {
    uint32_t count = radix->sources[radix->mark]->row_count;
    uint64_t *entries = radix->entries + radix->at;
    uint64_t first = dt_ref(radix->mark++, 0);
    for (uint32_t row = 0; row < count; row++) entries[row] = first + row;
    return radix->at + count;
}

static void load_digits(dt_radix *radix, uint32_t end) {
    const dt_sort_key key = radix->keys[radix->range.key];
    const dt_batch *const *sources = radix->sources;
    const uint32_t offset = radix->range.offset;
    uint64_t *restrict entries = radix->entries;
    uint64_t varying = 0;
    bool ascending = true;
    for (uint32_t i = radix->at, begin = radix->begin; i < end; i++) {
        uint64_t ref = entries[i] & REF_MASK;
        const dt_vector *vector = sources[dt_ref_source(ref)]->columns[key.column];
        entries[i] = dt_key_digit(key, vector, dt_ref_row(ref), offset) << REF_BITS | ref;
        uint64_t previous = entries[i - (i > begin)];
        varying |= previous ^ entries[i];
        ascending &= previous <= entries[i];
    }
    radix->varying |= varying;
    radix->ascending &= ascending;
}

static void measure_common_text(dt_radix *radix, uint32_t end) {
    uint32_t offset = radix->range.offset;
    uint64_t first = radix->entries[radix->begin];
    const char *model = dt_text_data(&key_vector(radix, first)->texts[dt_ref_row(first)]) + offset;
    for (uint32_t i = radix->at; i < end; i++) {
        const dt_text *text = &key_vector(radix, radix->entries[i])->texts[dt_ref_row(radix->entries[i])];
        size_t most = DT_MIN(radix->mark, text->size - offset);
        radix->mark = (uint32_t)dt_common_prefix(model, dt_text_data(text) + offset, most);
    }
}

static void count_entries(dt_radix *radix, uint32_t end) {
    const uint64_t *from = radix->in_spare ? radix->spare : radix->entries;
    uint32_t *restrict counts = radix->counts;
    const unsigned shift = radix->shift;
    const uint64_t mask = (UINT64_C(1) << radix->bits) - 1;
    for (uint32_t i = radix->at; i < end; i++) counts[from[i] >> shift & mask]++;
}

static void move_entries(dt_radix *radix, uint32_t end) {
    const uint64_t *from = radix->in_spare ? radix->spare : radix->entries;
    uint64_t *restrict to = radix->in_spare ? radix->entries : radix->spare;
    uint32_t *restrict places = radix->counts;
    const unsigned shift = radix->shift;
    const uint64_t mask = (UINT64_C(1) << radix->bits) - 1;
    for (uint32_t i = radix->at; i < end; i++) to[places[from[i] >> shift & mask]++] = from[i];
}

static void note_ties(dt_radix *radix, uint32_t begin, uint32_t end) {
    if (begin >= radix->wanted) return;
    uint64_t entry = radix->entries[begin];
    dt_radix_range ties = {end, radix->range.key + 1, 0, radix->range.next};
    if (dt_key_continues(key_vector(radix, entry), dt_ref_row(entry), radix->range.offset)) {
        ties.key = radix->range.key;
        ties.offset = radix->range.offset + DT_DIGIT_BYTES;
    }
    if (ties.key == radix->key_count) return;
    memcpy(radix->spare + begin, &ties, sizeof ties);
    radix->range.next = begin;
}

static void split_ties(dt_radix *radix, uint32_t end) {
    uint64_t *entries = radix->entries;
    if (radix->in_spare) memcpy(entries + radix->at, radix->spare + radix->at, (end - radix->at) * sizeof *entries);
    uint32_t begin = radix->mark;
    for (uint32_t i = DT_MAX(radix->at, begin + 1); i < end; i++) {
        if ((entries[i] ^ entries[i - 1]) <= REF_MASK) continue;
        if (i - begin > 1) note_ties(radix, begin, i);
        begin = i;
    }
    if (end == radix->range.end && end - begin > 1) note_ties(radix, begin, end);
    radix->mark = begin;
}

bool dt_radix_continue(dt_radix *radix, dt_fuel *fuel) {
    static const uint8_t entry_fuel[] = {[DT_RADIX_LIST] = 3,  [DT_RADIX_LOAD] = 15, [DT_RADIX_SKIP] = 50,
                                         [DT_RADIX_COUNT] = 2, [DT_RADIX_MOVE] = 6,  [DT_RADIX_SPLIT] = 6};
    while (radix->phase != DT_RADIX_OVER) {
        if (!dt_fuel_remains(fuel)) return false;
        uint32_t end = DT_MIN(radix->at + SLICE_ENTRIES, radix->range.end);
        switch (radix->phase) {
        case DT_RADIX_LIST: end = list_source(radix); break;
        case DT_RADIX_LOAD: load_digits(radix, end); break;
        case DT_RADIX_SKIP: measure_common_text(radix, end); break;
        case DT_RADIX_COUNT: count_entries(radix, end); break;
        case DT_RADIX_MOVE: move_entries(radix, end); break;
        case DT_RADIX_SPLIT: split_ties(radix, end); break;
        case DT_RADIX_OVER: break;
        }
        dt_burn(fuel, (uint64_t)(end - radix->at + 2) * entry_fuel[radix->phase]);
        radix->at = end;
        if (end == radix->range.end) end_phase(radix);
    }
    return true;
}
