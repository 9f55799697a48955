/* histogram.c: approximate quantiles, from a histogram of at most MOST_BUCKETS buckets that are not empty.
 *
 * At level 0 each value has a bucket of its own. At level n, values share one if they agree as floats in all but their
 * last n - 1 bits, so a bucket's width is in proportion to its values. A histogram has the lowest level at which it
 * fits, as UDDSketch has (Epicoco and others, 2020). So it is the same in any order of merging. */
/* Optimise: rows */
#include <math.h>

#include "ops/aggregate/function.h"

enum { MOST_BUCKETS = 1024 };

/* A row's state has a value, and a group's has a histogram. */
enum { VALUE, FRACTION, HISTOGRAM };

typedef struct bucket {
    uint64_t least, greatest; /* By dt_word_rank. */
    uint64_t count;
} bucket;

/* As bytes, it is its level and then its buckets in order. Those may lie at any address. */
typedef struct histogram {
    uint64_t level;
    char *buckets;
    uint32_t size;
} histogram;

static histogram histogram_in(const dt_text *bytes) {
    if (bytes->size == 0) return (histogram){0};
    char *data = (char *)bytes->data;
    return (histogram){dt_load64(data), data + sizeof(uint64_t), bytes->size / sizeof(bucket)};
}

static bucket bucket_at(histogram from, uint32_t index) {
    bucket found;
    memcpy(&found, from.buckets + index * sizeof found, sizeof found);
    return found;
}

static uint64_t word_of_rank(dt_type type, uint64_t rank) {
    const uint64_t sign = UINT64_C(1) << 63;
    return type != DT_FLOAT64 || rank & sign ? rank ^ sign : ~rank;
}

/* The lowest level at which two values share a bucket. */
static uint64_t shared_level(dt_type type, uint64_t a, uint64_t b) {
    if (a == b) return 0;
    if (type != DT_FLOAT64) {
        a = dt_word_rank(DT_FLOAT64, dt_float_bits((double)(int64_t)word_of_rank(type, a)));
        b = dt_word_rank(DT_FLOAT64, dt_float_bits((double)(int64_t)word_of_rank(type, b)));
    }
    return a == b ? 1 : 2 + (uint64_t)dt_highest_bit(a ^ b);
}

/* ---- Merging ---- */

static bucket joined(bucket a, bucket b) {
    return (bucket){DT_MIN(a.least, b.least), DT_MAX(a.greatest, b.greatest), a.count + b.count};
}

/* The first bucket that has a value not below `rank`, or else the size. */
static uint32_t find_bucket(histogram in, uint64_t rank) {
    uint32_t first = 0;
    for (uint32_t count = in.size + 1; count > 1; count -= count / 2)
        first += bucket_at(in, first + count / 2 - 1).greatest < rank ? count / 2 : 0;
    return first;
}

/* Adds one value to the bucket at `index`, if that is the value's. */
static bool add_in_place(dt_type type, histogram to, uint32_t index, bucket one) {
    if (index >= to.size) return false;
    bucket found = bucket_at(to, index);
    bool is_within = found.least <= one.least && one.least <= found.greatest;
    if (!is_within && shared_level(type, found.least, one.least) > to.level) return false;
    found = joined(found, one);
    memcpy(to.buckets + index * sizeof found, &found, sizeof found);
    return true;
}

/* Room for two histograms, laid out as the bytes of one. */
typedef struct draft {
    uint64_t level;
    bucket buckets[2 * MOST_BUCKETS];
    uint32_t size;
} draft;

/* Joins the neighbours that share a bucket, at ever higher levels until the rest fit. */
static void coarsen(dt_type type, draft *d, dt_fuel *fuel) {
    for (uint64_t next_level;; d->level = next_level) {
        uint32_t last = 0;
        next_level = UINT64_MAX;
        for (uint32_t i = 1; i < d->size; i++) {
            uint64_t level = shared_level(type, d->buckets[last].least, d->buckets[i].least);
            if (level <= d->level) {
                d->buckets[last] = joined(d->buckets[last], d->buckets[i]);
            } else {
                d->buckets[++last] = d->buckets[i];
                next_level = DT_MIN(next_level, level);
            }
        }
        dt_burn(fuel, UINT64_C(10) * d->size);
        d->size = last + 1;
        if (d->size <= MOST_BUCKETS) return;
    }
}

static void unite(draft *d, histogram a, histogram b) {
    d->level = DT_MAX(a.level, b.level);
    d->size = 0;
    for (uint32_t i = 0, j = 0; i < a.size || j < b.size;) {
        bool takes_a = j == b.size || (i < a.size && bucket_at(a, i).least < bucket_at(b, j).least);
        d->buckets[d->size++] = takes_a ? bucket_at(a, i++) : bucket_at(b, j++);
    }
}

static void insert(draft *d, histogram from, uint32_t place, bucket added) {
    d->level = from.level;
    d->size = from.size + 1;
    d->buckets[place] = added;
    if (from.size == 0) return;
    memcpy(d->buckets, from.buckets, place * sizeof added);
    memcpy(d->buckets + place + 1, from.buckets + place * sizeof added, (from.size - place) * sizeof added);
}

static bool merge_histograms(const dt_state_merge *merge) {
    const dt_vector *values = merge->states[VALUE];
    const dt_cell *cells = merge->cells;
    dt_type type = values->type;
    draft d;
    for (uint32_t row = 0; row < merge->count; row++) {
        if (!dt_vector_has_value(merge->states[FRACTION], row)) continue;
        uint64_t *group = merge->groups[row], *state = group + cells[HISTOGRAM].word;
        dt_text bytes = dt_text_from_words(state);
        histogram kept = histogram_in(&bytes);
        if (dt_vector_has_value(values, row)) {
            uint64_t rank = dt_word_rank(type, dt_quantile_word(values, row));
            bucket one = {rank, rank, 1};
            uint32_t place = find_bucket(kept, rank);
            if (add_in_place(type, kept, place, one) || add_in_place(type, kept, place - 1, one)) continue;
            insert(&d, kept, place, one);
            if (d.size > MOST_BUCKETS) coarsen(type, &d, merge->fuel);
        } else {
            unite(&d, kept, histogram_in(&merge->states[HISTOGRAM]->texts[row]));
            coarsen(type, &d, merge->fuel);
        }
        bytes = dt_text_view((const char *)&d, sizeof d.level + d.size * sizeof(bucket));
        if (!dt_group_set_text(merge->table, state, &bytes)) return false;
        group[cells[FRACTION].word] = merge->states[FRACTION]->words[row];
        dt_cell_set_null(&cells[FRACTION], group, false);
        dt_cell_set_null(&cells[HISTOGRAM], group, false);
        dt_burn(merge->fuel, bytes.size / 8);
    }
    dt_burn(merge->fuel, UINT64_C(30) * merge->count);
    return true;
}

const dt_accumulator dt_histogram_accumulator = {
    .columns = {DT_STATE_ARGUMENT, DT_STATE_SECOND_ARGUMENT, DT_STATE_HISTOGRAM},
    .merge = merge_histograms,
    .is_sketch = true};

/* ---- Finishing ---- */

/* The values of a bucket are taken to be evenly spread. */
static uint64_t word_at(dt_type type, histogram from, uint64_t position) {
    bucket found = bucket_at(from, 0);
    for (uint32_t i = 1; position >= found.count && i < from.size; found = bucket_at(from, i++))
        position -= found.count;
    double part = position ? (double)position / (double)(found.count - 1) : 0;
    return dt_quantile_between(type, word_of_rank(type, found.least), word_of_rank(type, found.greatest), part);
}

dt_status dt_finish_histogram(dt_vector *const *states, uint32_t row, dt_vector *result) {
    histogram kept = histogram_in(&states[HISTOGRAM]->texts[row]);
    uint64_t count = 0;
    for (uint32_t i = 0; i < kept.size; i++) count += bucket_at(kept, i).count;
    if (count == 0) {
        dt_vector_set_null(result, row);
        return DT_OK;
    }
    double rank = states[FRACTION]->floats[row] * (double)(count - 1);
    dt_quantile_interpolate(result, row, word_at(result->type, kept, (uint64_t)rank),
                            word_at(result->type, kept, (uint64_t)ceil(rank)), rank - floor(rank));
    return DT_OK;
}
