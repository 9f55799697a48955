/* numbers.c: the aggregates that do arithmetic: counts, sums, means, variances and regression. */
/* Optimise: kernel */
#include <math.h>

#include "base/digits.h"
#include "column/decimal.h"
#include "ops/aggregate/function.h"

static DT_ALWAYS_INLINE uint64_t word_at(const dt_vector *vector, uint32_t row) {
    return vector->words[vector->form == DT_FORM_CONSTANT ? 0 : row];
}

static DT_ALWAYS_INLINE double float_at(const dt_vector *vector, uint32_t row) {
    return dt_float_from_bits(word_at(vector, row));
}

static DT_ALWAYS_INLINE void add_float(uint64_t *word, double value) {
    *word = dt_float_bits(dt_float_from_bits(*word) + value);
}

static bool is_constant(const dt_vector *vector, uint64_t word) {
    return vector->form == DT_FORM_CONSTANT && vector->words[0] == word;
}

/* Adds a column that is never NULL, and cannot overflow. */
static void add_column(const dt_state_merge *merge, uint32_t column) {
    const dt_vector values = *merge->states[column];
    if (is_constant(&values, 0)) return;
    uint64_t *const *groups = merge->groups;
    uint32_t word = merge->cells[column].word, count = merge->count;
    if (values.type == DT_FLOAT64) {
        for (uint32_t row = 0; row < count; row++) add_float(&groups[row][word], float_at(&values, row));
    } else if (values.form == DT_FORM_CONSTANT) {
        uint64_t value = values.words[0];
        for (uint32_t row = 0; row < count; row++) groups[row][word] += value;
    } else {
        for (uint32_t row = 0; row < count; row++) groups[row][word] += values.words[row];
    }
}

static bool merge_counts(const dt_state_merge *merge) {
    add_column(merge, 0);
    return true;
}

const dt_accumulator dt_count_accumulator = {.columns = {DT_STATE_ONE}, .merge = merge_counts};

/* ---- Sums and means ----
 * Beside a total lies what it could not hold: a float's rounding errors, or the multiples of 2^64 that an integer
 * wrapped by. */

enum { TOTAL, LOST, TERMS, MONTHS };

/* `counts` adds one to the terms of each row's group, in the same pass. */
static DT_ALWAYS_INLINE void add_to_totals(const dt_state_merge *merge, bool is_float, bool has_nulls, bool counts) {
    const dt_vector values = *merge->states[TOTAL];
    const dt_cell cell = merge->cells[TOTAL];
    uint64_t *const *groups = merge->groups;
    for (uint32_t row = 0, count = merge->count; row < count; row++) {
        uint64_t *group = groups[row];
        group[cell.null_word] &= ~(has_nulls && !dt_bit(values.validity, row) ? 0 : cell.null_flag);
        if (is_float) {
            dt_add_to_float_total(group + cell.word, values.floats[row]);
        } else {
            dt_add_to_int_total(group + cell.word, values.ints[row]);
        }
        if (counts) group[cell.word + TERMS]++;
    }
}

static DT_ALWAYS_INLINE void add_to_totals_of_type(const dt_state_merge *merge, bool counts) {
    if (merge->states[TOTAL]->type == DT_FLOAT64) {
        add_to_totals(merge, true, false, counts);
    } else {
        add_to_totals(merge, false, false, counts);
    }
}

static bool merge_sums(const dt_state_merge *merge) {
    if (merge->states[TOTAL]->validity) {
        add_to_totals(merge, merge->states[TOTAL]->type == DT_FLOAT64, true, false);
    } else {
        add_to_totals_of_type(merge, false);
    }
    add_column(merge, LOST);
    return true;
}

static bool merge_means(const dt_state_merge *merge) {
    if (merge->states[TOTAL]->validity || !is_constant(merge->states[TERMS], 1)) {
        add_column(merge, TERMS);
        return merge_sums(merge);
    }
    add_to_totals_of_type(merge, true);
    add_column(merge, LOST);
    return true;
}

/* The high word of a long decimal is a total of its own, with a third column for what that loses. */
static bool merge_long_sums(const dt_state_merge *merge) {
    const dt_vector low = *merge->states[TOTAL], high = *merge->states[LOST];
    const dt_cell cell = merge->cells[TOTAL];
    for (uint32_t row = 0; row < merge->count; row++) {
        uint64_t *group = merge->groups[row], *sum = group + cell.word, carried[2] = {sum[TOTAL], 0};
        group[cell.null_word] &= ~(dt_vector_has_value(&low, row) ? cell.null_flag : 0);
        dt_add_to_int_total(carried, low.ints[row]);
        sum[TOTAL] = carried[TOTAL];
        dt_add_to_int_total(sum + LOST, (int64_t)word_at(&high, row));
        if (DT_UNLIKELY(carried[LOST])) dt_add_to_int_total(sum + LOST, (int64_t)carried[LOST]);
    }
    add_column(merge, LOST + 1);
    return true;
}

const dt_accumulator dt_long_sum_accumulator = {.columns = {DT_STATE_LOW_WORD, DT_STATE_HIGH_WORD, DT_STATE_ZERO},
                                                .merge = merge_long_sums};
const dt_accumulator dt_sum_accumulator = {.columns = {DT_STATE_ARGUMENT, DT_STATE_ZERO}, .merge = merge_sums};
const dt_accumulator dt_count_if_accumulator = {.columns = {DT_STATE_LOW_WORD, DT_STATE_ZERO}, .merge = merge_sums};
const dt_accumulator dt_mean_accumulator = {.columns = {DT_STATE_ARGUMENT, DT_STATE_ZERO, DT_STATE_ONE},
                                            .merge = merge_means};

static double total_as_float(dt_vector *const *states, uint32_t row) {
    if (states[TOTAL]->type != DT_FLOAT64) {
        return (double)states[LOST]->ints[row] * 0x1p64 + (double)states[TOTAL]->ints[row];
    }
    /* The error of an infinite total is not a number. */
    double lost = states[LOST]->floats[row];
    return states[TOTAL]->floats[row] + (isfinite(lost) ? lost : 0);
}

dt_status dt_finish_sum(dt_vector *const *states, uint32_t row, dt_vector *result) {
    if (!dt_vector_has_value(states[TOTAL], row)) {
        dt_vector_set_null(result, row);
    } else if (result->type == DT_FLOAT64) {
        result->floats[row] = total_as_float(states, row);
    } else if (result->type == DT_INT64) {
        result->ints[row] = states[TOTAL]->ints[row];
        if (states[LOST]->ints[row] != 0) return DT_OVERFLOW;
    } else {
        dt_int128 total;
        bool fits =
            dt_int128_add(dt_int128_of(states[TOTAL]->ints[row]), (dt_int128){0, states[LOST]->ints[row]}, &total);
        if (!dt_decimal_packs_short(total) && !(fits && dt_decimal_fits(total, DT_MAX_DECIMAL_DIGITS)))
            return DT_OVERFLOW;
        if (!dt_vector_set_digits(result, row, total)) return DT_NO_MEMORY;
    }
    return DT_OK;
}

dt_status dt_finish_long_sum(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return states[LOST + 1]->ints[row] == 0 ? dt_finish_sum(states, row, result) : DT_OVERFLOW;
}

/* A float has too few digits for microseconds, but its estimate leaves a remainder that is small and exact. */
static int64_t mean_instant(double estimate, uint64_t wrapped_total, int64_t terms) {
    uint64_t mean = (uint64_t)(int64_t)(estimate / 2) * 2;
    int64_t remainder = (int64_t)(wrapped_total - mean * (uint64_t)terms);
    return (int64_t)(mean + (uint64_t)(int64_t)floor((double)remainder / (double)terms + 0.5));
}

dt_status dt_finish_mean(dt_vector *const *states, uint32_t row, dt_vector *result) {
    int64_t terms = states[TERMS]->ints[row];
    if (terms == 0) {
        dt_vector_set_null(result, row);
        return DT_OK;
    }
    double unit = dt_float_powers_of_ten[dt_decimal_scale(states[TOTAL]->type)];
    double mean = total_as_float(states, row) / ((double)terms * unit);
    if (result->type == DT_FLOAT64) {
        result->floats[row] = mean;
    } else {
        result->ints[row] = mean_instant(mean, states[TOTAL]->words[row], terms);
    }
    return DT_OK;
}

/* ---- Intervals: a mean of microseconds, beside a total of months ---- */

static bool merge_intervals(const dt_state_merge *merge) {
    add_column(merge, MONTHS);
    return merge_means(merge);
}

const dt_accumulator dt_interval_accumulator = {
    .columns = {DT_STATE_LOW_WORD, DT_STATE_ZERO, DT_STATE_ONE, DT_STATE_HIGH_WORD}, .merge = merge_intervals};

static dt_status set_interval(dt_vector *result, uint32_t row, int64_t months, dt_int128 micros) {
    dt_interval interval;
    if (!dt_int128_fits_int64(micros) || !dt_interval_make(months, 0, (int64_t)micros.low, &interval))
        return DT_OVERFLOW;
    dt_vector_set_interval(result, row, interval);
    return DT_OK;
}

static dt_int128 total_micros(dt_vector *const *states, uint32_t row) {
    int64_t low = states[TOTAL]->ints[row];
    return (dt_int128){(uint64_t)low, states[LOST]->ints[row] - (low < 0)};
}

dt_status dt_finish_interval_sum(dt_vector *const *states, uint32_t row, dt_vector *result) {
    if (!dt_vector_has_value(states[TOTAL], row)) return dt_finish_sum(states, row, result);
    return set_interval(result, row, states[MONTHS]->ints[row], total_micros(states, row));
}

/* The months that do not divide evenly become days. */
dt_status dt_finish_interval_mean(dt_vector *const *states, uint32_t row, dt_vector *result) {
    int64_t terms = states[TERMS]->ints[row], months = states[MONTHS]->ints[row];
    if (terms == 0) return dt_finish_mean(states, row, result);
    dt_int128 micros, rest;
    dt_int128_add(total_micros(states, row), dt_int128_product(months % terms, DT_MICROS_PER_MONTH), &micros);
    return set_interval(result, row, months / terms, dt_int128_divide(micros, dt_int128_of(terms), &rest));
}

/* ---- Variance and correlation ----
 * A state has means, and sums of products of the distances from them, so a large offset costs no digits. Two states
 * merge by the formula of Chan, Golub and LeVeque. */

enum { POINTS, MEAN, SQUARES, SECOND_MEAN, SECOND_SQUARES, PRODUCTS };

/* Merges the mean at `column` and the squares after it, and returns how far apart the two means were. */
static DT_ALWAYS_INLINE double merge_axis(const dt_state_merge *merge, uint32_t row, uint64_t *state, uint32_t column,
                                          double pull, double weight) {
    double distance = merge->states[column]->floats[row] - dt_float_from_bits(state[column]);
    add_float(&state[column], distance * pull);
    add_float(&state[column + 1], float_at(merge->states[column + 1], row) + distance * weight * distance);
    return distance;
}

static DT_ALWAYS_INLINE bool merge_moments(const dt_state_merge *merge, bool has_two_axes) {
    for (uint32_t row = 0; row < merge->count; row++) {
        int64_t points = (int64_t)word_at(merge->states[POINTS], row);
        if (points == 0) continue;
        uint64_t *group = merge->groups[row], *state = group + merge->cells[POINTS].word;
        int64_t before = (int64_t)state[POINTS];
        double pull = (double)points / (double)(before + points), weight = (double)before * pull;
        state[POINTS] += (uint64_t)points;
        dt_cell_set_null(&merge->cells[MEAN], group, false);
        double distance = merge_axis(merge, row, state, MEAN, pull, weight);
        if (!has_two_axes) continue;
        dt_cell_set_null(&merge->cells[SECOND_MEAN], group, false);
        double second_distance = merge_axis(merge, row, state, SECOND_MEAN, pull, weight);
        add_float(&state[PRODUCTS], float_at(merge->states[PRODUCTS], row) + distance * weight * second_distance);
    }
    return true;
}

static bool merge_spreads(const dt_state_merge *merge) { return merge_moments(merge, false); }
static bool merge_correlations(const dt_state_merge *merge) { return merge_moments(merge, true); }

const dt_accumulator dt_spread_accumulator = {.columns = {DT_STATE_ONE, DT_STATE_ARGUMENT, DT_STATE_ZERO},
                                              .merge = merge_spreads};
const dt_accumulator dt_correlation_accumulator = {
    .columns = {DT_STATE_ONE, DT_STATE_ARGUMENT, DT_STATE_ZERO, DT_STATE_SECOND_ARGUMENT, DT_STATE_ZERO, DT_STATE_ZERO},
    .merge = merge_correlations};

static dt_status set_float_if(bool has_value, double value, dt_vector *result, uint32_t row) {
    result->floats[row] = value;
    if (!has_value) dt_vector_set_null(result, row);
    return DT_OK;
}

/* The mean of the squares or the products. */
static dt_status finish_moment(dt_vector *const *states, uint32_t row, dt_vector *result, uint32_t column,
                               bool of_sample) {
    int64_t freedom = states[POINTS]->ints[row] - of_sample;
    return set_float_if(freedom > 0, states[column]->floats[row] / (double)DT_MAX(freedom, 1), result, row);
}

static dt_status finish_spread(dt_vector *const *states, uint32_t row, dt_vector *result, bool of_sample,
                               bool as_root) {
    dt_status status = finish_moment(states, row, result, SQUARES, of_sample);
    if (as_root) result->floats[row] = sqrt(result->floats[row]);
    return status;
}

dt_status dt_finish_sample_variance(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return finish_spread(states, row, result, true, false);
}

dt_status dt_finish_population_variance(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return finish_spread(states, row, result, false, false);
}

dt_status dt_finish_sample_deviation(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return finish_spread(states, row, result, true, true);
}

dt_status dt_finish_population_deviation(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return finish_spread(states, row, result, false, true);
}

dt_status dt_finish_sample_covariance(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return finish_moment(states, row, result, PRODUCTS, true);
}

dt_status dt_finish_population_covariance(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return finish_moment(states, row, result, PRODUCTS, false);
}

static double correlation(dt_vector *const *states, uint32_t row) {
    double first = states[SQUARES]->floats[row], second = states[SECOND_SQUARES]->floats[row];
    double scale = isnormal(first * second) ? sqrt(first * second) : sqrt(first) * sqrt(second);
    double ratio = scale == 0 ? (double)NAN : states[PRODUCTS]->floats[row] / scale;
    return fabs(ratio) > 1 ? copysign(1, ratio) : ratio; /* Rounding can pass the bounds. */
}

dt_status dt_finish_correlation(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return set_float_if(states[POINTS]->ints[row] > 0, correlation(states, row), result, row);
}

/* A regression is of the first argument, y, on the second, x. */
static bool x_varies(dt_vector *const *states, uint32_t row) { return states[SECOND_SQUARES]->floats[row] != 0; }

static double slope(dt_vector *const *states, uint32_t row) {
    return x_varies(states, row) ? states[PRODUCTS]->floats[row] / states[SECOND_SQUARES]->floats[row] : (double)NAN;
}

dt_status dt_finish_slope(dt_vector *const *states, uint32_t row, dt_vector *result) {
    return set_float_if(states[POINTS]->ints[row] > 0, slope(states, row), result, row);
}

dt_status dt_finish_intercept(dt_vector *const *states, uint32_t row, dt_vector *result) {
    double intercept = states[MEAN]->floats[row] - slope(states, row) * states[SECOND_MEAN]->floats[row];
    return set_float_if(x_varies(states, row), intercept, result, row);
}

dt_status dt_finish_determination(dt_vector *const *states, uint32_t row, dt_vector *result) {
    double r = states[SQUARES]->floats[row] == 0 ? 1 : correlation(states, row);
    return set_float_if(x_varies(states, row), r * r, result, row);
}
