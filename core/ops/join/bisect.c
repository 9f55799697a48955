/* bisect.c: finds the last row of a key that meets a join's first inequality.
 *
 * A key with many words has buckets, one or two for each row, which cut the range of its values evenly. Each has the
 * last row that is not above its start, so a search begins between the rows of two neighbouring buckets. That leaves
 * about one step of bisection for evenly spread values, and never more steps than there would have been. */
/* Optimise: kernel */
#include "ops/join/bound.h"

enum { PAGE_BITS = 12, PAGE_SLOTS = 1 << PAGE_BITS, FEWEST_ROWS = 8, MOST_SLOTS_PER_ROW = 3 };

/* A row's `start` is the id of its key's first row. That of a key's last row may be this bit and the place of a scale.
 */
#define HAS_BUCKETS (UINT32_C(1) << 31)

/* It lies in the slots before a key's buckets, in one page. One more slot follows them, with the key's last row. */
typedef struct scale {
    uint64_t least;
    uint32_t shift, last_bucket;
} scale;
enum { SCALE_SLOTS = sizeof(scale) / sizeof(uint32_t) };

static uint32_t *slot_at(uint32_t *const *pages, uint32_t place) {
    return pages[place >> PAGE_BITS] + (place & (PAGE_SLOTS - 1));
}

static scale scale_at(uint32_t *const *pages, uint32_t place) {
    scale found;
    memcpy(&found, slot_at(pages, place), sizeof found);
    return found;
}

static dt_join_entry *entry_of(const dt_join_table *table, int entry, uint32_t id) {
    return dt_entry_for(dt_order_entries(table, entry), table->line_size, id);
}

static uint32_t *start_of(const dt_join_table *table, uint32_t id) {
    return entry_of(table, DT_JOIN_STARTS_ENTRY, id)->links + dt_join_slot(id);
}

/* ---- Building ---- */

bool dt_join_find_key_starts(dt_join_table *table, uint32_t first_id, dt_fuel *fuel) {
    uint32_t count = dt_join_segment(table, first_id)->row_count;
    uint32_t *starts = dt_join_table_add_block(table, count);
    if (!starts) return false;
    dt_join_buckets *buckets = &table->index.buckets;
    entry_of(table, DT_JOIN_STARTS_ENTRY, first_id)->links = starts;
    entry_of(table, DT_JOIN_LAST_ID_ENTRY, first_id)->number = buckets->id = first_id + count - 1;
    entry_of(table, DT_JOIN_ROWS_BEFORE_ENTRY, first_id)->number = buckets->row_count;
    buckets->row_count += count;
    const uint32_t *links = dt_join_link(table, first_id);
    starts[0] = links[0] ? *start_of(table, links[0]) : first_id;
    for (uint32_t row = 1; row < count; row++) starts[row] = links[row] ? starts[row - 1] : first_id + row;
    dt_burn(fuel, UINT64_C(3) * count);
    return true;
}

static uint32_t position_of(const dt_join_table *table, uint32_t id) {
    return entry_of(table, DT_JOIN_ROWS_BEFORE_ENTRY, id)->number + dt_join_slot(id);
}

/* A segment may have fewer rows than ids. Those past its end stand for its last row, which keeps them in order. */
static uint32_t row_for(dt_join_entry *last_ids, size_t line_size, uint32_t id) {
    return DT_MIN(id, dt_entry_for(last_ids, line_size, id)->number);
}

static uint32_t row_before(const dt_join_table *table, uint32_t id) {
    return row_for(dt_order_entries(table, DT_JOIN_LAST_ID_ENTRY), table->line_size, id - 1);
}

/* Moves on from the key whose last row is in hand, unless it is worth buckets. */
static void plan_key(dt_join_table *table, dt_bound bound) {
    dt_join_buckets *buckets = &table->index.buckets;
    uint32_t last = buckets->id, first = *start_of(table, last);
    uint32_t count = position_of(table, last) - position_of(table, first) + 1;
    if (count < FEWEST_ROWS) {
        buckets->id = row_before(table, first);
        return;
    }
    buckets->least = dt_bound_rank(bound, bound.kind, dt_join_word(bound.held, first));
    uint64_t span = dt_bound_rank(bound, bound.kind, dt_join_word(bound.held, last)) - buckets->least;
    for (buckets->shift = 0; span >> buckets->shift >= 2 * count;) buckets->shift++;
    buckets->first = first;
    buckets->place = (buckets->slot_count + SCALE_SLOTS - 1) / SCALE_SLOTS * SCALE_SLOTS;
    buckets->unfilled = (uint32_t)(span >> buckets->shift) + 2;
    buckets->slot_count = buckets->place + SCALE_SLOTS + buckets->unfilled;
}

/* From the last bucket down, for a slice of time. */
static void fill_key(dt_join_table *table, dt_bound bound, dt_fuel *fuel) {
    dt_join_buckets *buckets = &table->index.buckets;
    uint32_t first_slot = buckets->place + SCALE_SLOTS, unfilled = buckets->unfilled, id = buckets->id;
    if (first_slot + unfilled == buckets->slot_count) {
        *slot_at(buckets->pages, first_slot + --unfilled) = id;
        *start_of(table, id) = HAS_BUCKETS | buckets->place;
        scale made = {buckets->least, buckets->shift, unfilled - 1};
        memcpy(slot_at(buckets->pages, buckets->place), &made, sizeof made);
    }
    uint32_t steps = 0;
    for (; unfilled && steps < PAGE_SLOTS; steps++) {
        uint64_t offset = dt_bound_rank(bound, bound.kind, dt_join_word(bound.held, id)) - buckets->least;
        uint32_t fits = offset <= (uint64_t)(unfilled - 1) << buckets->shift;
        uint32_t before = row_before(table, id); /* Not its link, which matches may have changed by now. */
        *slot_at(buckets->pages, first_slot + unfilled - 1) = id;
        unfilled -= fits;
        id = before + ((id - before) & -fits);
    }
    dt_burn(fuel, UINT64_C(8) * steps);
    buckets->unfilled = unfilled;
    buckets->id = unfilled ? id : row_before(table, buckets->first);
}

static bool add_page(dt_join_table *table, dt_fuel *fuel) {
    dt_join_buckets *buckets = &table->index.buckets;
    uint32_t most_slots = buckets->row_count * MOST_SLOTS_PER_ROW;
    if (!buckets->pages)
        buckets->pages = dt_alloc(table->context->memory, (most_slots / PAGE_SLOTS + 1) * sizeof *buckets->pages);
    uint32_t count = DT_MIN(most_slots - buckets->page_count * PAGE_SLOTS, (uint32_t)PAGE_SLOTS);
    dt_burn(fuel, count);
    return buckets->pages && (buckets->pages[buckets->page_count++] = dt_join_table_add_block(table, count));
}

dt_poll dt_join_fill_buckets(dt_join_table *table, dt_fuel *fuel) {
    dt_join_buckets *buckets = &table->index.buckets;
    dt_bound bound = dt_bound_of(table, &table->spec->inequalities[0]);
    while (buckets->id && bound.kind != DT_BOUND_VIEW) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, 20);
        if (!buckets->unfilled) {
            plan_key(table, bound);
        } else if (buckets->page_count * PAGE_SLOTS >= buckets->slot_count) {
            fill_key(table, bound, fuel);
        } else if (!add_page(table, fuel)) {
            return dt_poll_no_memory(table->context);
        }
    }
    return DT_POLL_READY;
}

/* ---- Searching ---- */

enum { MOST_SEARCHES = 256 };

/* The place of the bucket, for the scale at `place`. */
static uint32_t bucket_for(scale key_scale, uint32_t place, uint64_t rank) {
    uint64_t bucket = (rank - key_scale.least) >> key_scale.shift;
    return place + SCALE_SLOTS + (uint32_t)DT_MIN(bucket, (uint64_t)key_scale.last_bucket);
}

/* For each search that is open: its row and limit, and the ids still to be tried, after `low` and up to `high`. */
typedef struct searches {
    dt_limit limits[MOST_SEARCHES];
    uint32_t rows[MOST_SEARCHES], lows[MOST_SEARCHES], highs[MOST_SEARCHES];
} searches;

/* Writes one at `count`, and returns the new count: the same if the search has ended. */
static DT_ALWAYS_INLINE size_t add_search(searches *open, size_t count, dt_limit limit, uint32_t row, uint32_t low,
                                          uint32_t high) {
    open->limits[count] = limit;
    open->rows[count] = row;
    open->lows[count] = low;
    open->highs[count] = high;
    return count + (low != high);
}

/* With many keys, each step from a key's last row to its bucket is a miss. Taken for all rows in turn, they overlap. */
static DT_ALWAYS_INLINE void prefetch_buckets(const dt_join_table *table, dt_bound bound, dt_bound_kind kind,
                                              const uint64_t *limits, const uint32_t *ids, uint32_t count) {
    uint32_t *const *pages = table->index.buckets.pages;
    uint32_t starts[MOST_SEARCHES];
    for (uint32_t i = 0; i < count; i++) starts[i] = ids[i] ? *start_of(table, ids[i]) : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (starts[i] & HAS_BUCKETS) DT_PREFETCH(slot_at(pages, starts[i] ^ HAS_BUCKETS));
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!(starts[i] & HAS_BUCKETS)) continue;
        uint32_t place = starts[i] ^ HAS_BUCKETS;
        DT_PREFETCH(slot_at(pages, bucket_for(scale_at(pages, place), place, dt_bound_rank(bound, kind, limits[i]))));
    }
}

/* Leaves in `ids` the last row that is known to meet the limit, and lists the searches that must go on. */
static DT_ALWAYS_INLINE size_t start_searches(const dt_join_table *table, dt_bound bound, dt_bound_kind kind,
                                              const dt_vector *limits, uint32_t first_row, uint32_t end_row,
                                              uint32_t *restrict ids, searches *restrict open) {
    uint32_t *const *pages = table->index.buckets.pages;
    size_t count = 0;
    uint32_t key_end = 0, start = 0;
    scale key_scale = {0};
    for (uint32_t row = first_row; row < end_row; row++) {
        uint32_t last = ids[row];
        dt_limit limit;
        ids[row] = 0;
        if (!last || !dt_limit_of(bound, kind, limits, row, &limit)) continue;
        if (last != key_end) {
            start = *start_of(table, key_end = last);
            if (start & HAS_BUCKETS) key_scale = scale_at(pages, start ^ HAS_BUCKETS);
        }
        uint32_t low = start - 1, high = last;
        if (start & HAS_BUCKETS) {
            if (limit.rank < key_scale.least) continue;
            uint32_t place = bucket_for(key_scale, start ^ HAS_BUCKETS, limit.rank);
            ids[row] = low = *slot_at(pages, place);
            high = *slot_at(pages, place + 1);
        }
        count = add_search(open, count, limit, row, low, high);
    }
    return count;
}

/* All searches take each step together and with no branch, so that their misses overlap. Returns the steps. */
static DT_ALWAYS_INLINE uint32_t bisect_rows(const dt_join_table *table, dt_bound bound, dt_bound_kind kind,
                                             const dt_vector *limits, uint32_t first_row, uint32_t end_row,
                                             uint32_t *restrict ids) {
    searches open;
    dt_join_entry *last_ids = dt_order_entries(table, DT_JOIN_LAST_ID_ENTRY);
    bool prefetches = kind != DT_BOUND_VIEW && table->spec->key_count && dt_join_table_is_large(table);
    if (prefetches)
        prefetch_buckets(table, bound, kind, limits->words + first_row, ids + first_row, end_row - first_row);
    size_t count = start_searches(table, bound, kind, limits, first_row, end_row, ids, &open);
    for (size_t i = 0; prefetches && i < count; i++) dt_prefetch_held(bound, kind, open.highs[i]);
    uint32_t steps = 0;
    for (size_t kept = 0; count; count = kept, kept = 0) {
        steps += (uint32_t)count;
        for (size_t i = 0; i < count; i++) {
            uint32_t row = open.rows[i], low = open.lows[i], high = open.highs[i];
            uint32_t middle = (low + high + 1) / 2, id = row_for(last_ids, bound.held.line_size, middle);
            uint32_t passes = -(uint32_t)dt_is_within(bound, kind, id, open.limits[i]);
            ids[row] = DT_MAX(ids[row], id & passes);
            kept = add_search(&open, kept, open.limits[i], row, low + ((middle - low) & passes),
                              high - ((high - middle + 1) & ~passes));
        }
    }
    return steps;
}

static uint32_t bisect_any(const dt_join_table *table, dt_bound bound, const dt_vector *limits, uint32_t first_row,
                           uint32_t end_row, uint32_t *ids) {
    return bound.kind == DT_BOUND_INTEGER ? bisect_rows(table, bound, DT_BOUND_INTEGER, limits, first_row, end_row, ids)
                                          : bisect_rows(table, bound, bound.kind, limits, first_row, end_row, ids);
}

/* ---- Rows that come in order, as times do, and have no key ---- */

static bool is_ascending(const int64_t *values, uint32_t count) {
    uint32_t row = 1;
    while (row < count && values[row - 1] <= values[row]) row++;
    return row == count;
}

/* Walks the table and the batch together. False, changing nothing, unless the batch has few of the table's rows between
 * its ends. */
static bool merge_rows(const dt_join_table *table, dt_bound bound, const dt_vector *limits, uint32_t count,
                       uint32_t *restrict ids) {
    enum { MOST_ROWS_PASSED = 4 };
    uint32_t row = bound.flip ? count - 1 : 0, final_row = count - 1 - row, stride = bound.flip ? UINT32_MAX : 1;
    uint32_t key_end = ids[0];
    bisect_any(table, bound, limits, 0, 1, ids);
    bisect_any(table, bound, limits, count - 1, count, ids);
    uint32_t id = ids[row], final_id = ids[final_row];
    if (!id || position_of(table, final_id) - position_of(table, id) > MOST_ROWS_PASSED * count) {
        ids[0] = ids[count - 1] = key_end;
        return false;
    }
    /* The final row passes every row up to its own, so the walk ends there or before. */
    for (uint32_t next = id + 1; id < final_id; next = dt_join_id(((next - 1) >> DT_JOIN_SLOT_BITS) + 1, 0)) {
        uint32_t end = DT_MIN(final_id, entry_of(table, DT_JOIN_LAST_ID_ENTRY, next)->number) + 1;
        const uint64_t *values = dt_join_line(table, next)[DT_JOIN_COLUMN_ENTRIES + bound.column].values;
        for (; next < end; id = next++) {
            uint64_t rank = dt_bound_rank(bound, DT_BOUND_INTEGER, values[dt_join_slot(next)]);
            for (; rank > dt_bound_rank(bound, DT_BOUND_INTEGER, limits->words[row]) - bound.is_strict; row += stride) {
                ids[row] = id;
            }
        }
    }
    for (; row != final_row + stride; row += stride) ids[row] = final_id;
    return true;
}

bool dt_join_merge(const dt_join_table *table, const dt_batch *probe, uint32_t *ids, dt_fuel *fuel) {
    const dt_join_inequality *first = &table->spec->inequalities[0];
    dt_bound bound = dt_bound_of(table, first);
    const dt_vector *limits = probe->columns[first->columns[!table->side]];
    uint32_t count = probe->row_count;
    if (table->spec->key_count || bound.kind != DT_BOUND_INTEGER || limits->validity || count < 2) return false;
    if (table->index.buckets.unfilled) return false; /* Half-filled buckets would mislead the search for its ends. */
    if (!is_ascending(limits->ints, count) || !merge_rows(table, bound, limits, count, ids)) return false;
    dt_burn(fuel, UINT64_C(20) * count);
    return true;
}

uint32_t dt_join_bisect(const dt_join_table *table, const dt_batch *probe, uint32_t *ids, uint32_t first_row,
                        dt_fuel *fuel) {
    const dt_join_inequality *first = &table->spec->inequalities[0];
    dt_bound bound = dt_bound_of(table, first);
    const dt_vector *limits = probe->columns[first->columns[!table->side]];
    uint32_t end_row = DT_MIN(probe->row_count, first_row + MOST_SEARCHES);
    uint32_t steps = bisect_any(table, bound, limits, first_row, end_row, ids);
    dt_burn(fuel, (2 * (uint64_t)(end_row - first_row) + steps) * dt_join_table_access_fuel(table));
    return end_row;
}
