/* function.h: what an aggregate function is made of.
 *
 * A state is a few columns, and one input row is already a state: its arguments beside some constants. So a function
 * needs no kernel for rows. It has one that merges states into groups, and one that turns a state into a result.
 * A function that has no such state is computed from sorted rows, and its result then travels as if it were one. */
#ifndef DT_OPS_AGGREGATE_FUNCTION_H
#define DT_OPS_AGGREGATE_FUNCTION_H

#include "column/interval.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/group_table.h"

#define DT_MAX_STATE_COLUMNS 6

/* What a column of one row's state holds. A row that does not count has NULL or zero in each. */
typedef enum dt_state_kind {
    DT_STATE_END,
    DT_STATE_ARGUMENT,
    DT_STATE_SECOND_ARGUMENT,
    DT_STATE_LOW_WORD,  /* Of a long decimal's digits, as a signed integer. An interval's microseconds. A bool. */
    DT_STATE_SKETCH,    /* The argument's hash, as bytes. */
    DT_STATE_HISTOGRAM, /* Bytes, which only a group has. */
    DT_STATE_RESULT,    /* Not made from one row: see `runs`. */
    /* These are never NULL, and their vectors may be constant. */
    DT_STATE_ONE,
    DT_STATE_HIGH_WORD, /* The multiples of 2^64 that the low word lacks. An interval's months. */
    DT_STATE_ZERO       /* A float if the argument is one. */
} dt_state_kind;

static inline bool dt_state_is_nullable(dt_state_kind kind) { return kind < DT_STATE_ONE; }

/* Row i of one call's state columns goes into `groups[i]`, where those columns lie at `cells`. */
typedef struct dt_state_merge {
    dt_group_table *table;
    uint64_t *const *groups;
    uint32_t count;
    dt_vector *const *states;
    const dt_cell *cells;
    dt_fuel *fuel; /* For work beyond reading the states. */
    const dt_aggregate_call *call;
} dt_state_merge;

/* What a function that cannot combine makes of the run of a group's rows. */
typedef enum dt_run_kind { DT_RUNS_NONE, DT_RUNS_QUANTILE, DT_RUNS_TEXT, DT_RUNS_LIST } dt_run_kind;

typedef struct dt_accumulator {
    dt_state_kind columns[DT_MAX_STATE_COLUMNS + 1];
    bool (*merge)(const dt_state_merge *merge); /* False when there is no memory. */
    dt_run_kind runs;
    bool counts_nulls; /* Otherwise a row with a NULL argument does not count. */
    bool needs_order;
    bool counts_repeats;  /* It is given each value once, the commonest first. */
    bool is_sketch;       /* Its state grows to kilobytes. */
    bool is_discrete;     /* Of a quantile: it is one of the values. */
    bool ignores_repeats; /* So `distinct` changes nothing. */
} dt_accumulator;

/* Sets one row of `result` from flat states. Fails, without words, with DT_OVERFLOW or DT_NO_MEMORY. */
typedef dt_status (*dt_state_finisher)(dt_vector *const *states, uint32_t row, dt_vector *result);

typedef enum dt_argument_rule {
    DT_TAKES_NOTHING,
    DT_TAKES_ANYTHING,
    DT_TAKES_ORDERED, /* Anything, and goes by its order. */
    DT_TAKES_NUMBER,
    DT_TAKES_NUMBER_OR_TIME,
    DT_TAKES_FLOAT,
    DT_TAKES_FLOAT_OR_TIME,
    DT_TAKES_MEASURE, /* A number or a time, which keeps its type if dt_quantile_word takes that. */
    DT_TAKES_FRACTION,
    DT_TAKES_BOOL,
    DT_TAKES_AS_TEXT
} dt_argument_rule;

typedef enum dt_result_rule {
    DT_GIVES_ARGUMENT,
    DT_GIVES_INT,
    DT_GIVES_TOTAL,
    DT_GIVES_FLOAT_OR_TIME,
    DT_GIVES_LIST
} dt_result_rule;

struct dt_aggregate_function {
    const char *name;
    uint32_t least_arguments;
    dt_argument_rule takes[DT_MAX_AGGREGATE_ARGUMENTS];
    dt_result_rule gives;
    const dt_accumulator *accumulator;
    dt_state_finisher finish; /* NULL when the first column of the state is the result. */
};

static inline uint32_t dt_state_column_count(const dt_aggregate_call *call) {
    uint32_t count = 0;
    while (call->function->accumulator->columns[count] != DT_STATE_END) count++;
    return count;
}

/* ---- numbers.c ---- */

extern const dt_accumulator dt_count_accumulator, dt_sum_accumulator, dt_long_sum_accumulator, dt_mean_accumulator;
extern const dt_accumulator dt_interval_accumulator, dt_spread_accumulator, dt_correlation_accumulator;
extern const dt_accumulator dt_count_if_accumulator;

/* These add to a total, `sum[0]`, and what that cannot hold to `sum[1]`. */
static DT_ALWAYS_INLINE void dt_add_to_float_total(uint64_t *sum, double value) {
    /* Knuth's two-sum finds the exact error with no branch. */
    double before = dt_float_from_bits(sum[0]), after = before + value, taken = after - before;
    sum[0] = dt_float_bits(after);
    sum[1] = dt_float_bits(dt_float_from_bits(sum[1]) + ((before - (after - taken)) + (value - taken)));
}

static DT_ALWAYS_INLINE void dt_add_to_int_total(uint64_t *sum, int64_t value) {
    int64_t after;
    if (DT_UNLIKELY(__builtin_add_overflow((int64_t)sum[0], value, &after))) sum[1] += value < 0 ? -1 : 1;
    sum[0] = (uint64_t)after;
}

dt_status dt_finish_sum(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_long_sum(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_mean(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_interval_sum(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_interval_mean(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_sample_variance(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_population_variance(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_sample_deviation(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_population_deviation(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_correlation(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_sample_covariance(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_population_covariance(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_slope(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_intercept(dt_vector *const *states, uint32_t row, dt_vector *result);
dt_status dt_finish_determination(dt_vector *const *states, uint32_t row, dt_vector *result);

/* ---- choices.c ---- */

extern const dt_accumulator dt_min_accumulator, dt_max_accumulator, dt_arg_min_accumulator, dt_arg_max_accumulator;
extern const dt_accumulator dt_first_accumulator, dt_last_accumulator, dt_sketch_accumulator;
extern const dt_accumulator dt_quantile_accumulator, dt_text_accumulator, dt_list_accumulator;
extern const dt_accumulator dt_any_accumulator, dt_mode_accumulator, dt_discrete_quantile_accumulator;
extern const dt_accumulator dt_first_by_accumulator, dt_last_by_accumulator, dt_any_by_accumulator;

dt_status dt_finish_sketch(dt_vector *const *states, uint32_t row, dt_vector *result);

/* ---- histogram.c ---- */

extern const dt_accumulator dt_histogram_accumulator;

dt_status dt_finish_histogram(dt_vector *const *states, uint32_t row, dt_vector *result);

/* ---- runs.c ---- */

/* Whether a row of a flat batch passes the call's filter, and has the values that it needs. */
bool dt_aggregate_counts_row(const dt_aggregate_call *call, const dt_batch *rows, uint32_t row);
/* Which quantile such a row asks for. READY or FAILED. */
dt_poll dt_quantile_read_fraction(dt_context *context, const dt_aggregate_call *call, const dt_batch *rows,
                                  uint32_t row, double *fraction);
/* A quantile is worked out on words: an interval counts as its length. */
static inline uint64_t dt_quantile_word(const dt_vector *values, uint32_t slot) {
    if (values->type != DT_INTERVAL) return values->words[slot];
    return (uint64_t)dt_interval_key(dt_vector_interval(values, slot)).micros;
}
/* Where a quantile lies among `count` sorted values, from 0. */
double dt_quantile_rank(const dt_aggregate_call *call, double fraction, uint64_t count);
/* The word that lies `part` of the way from `low` to `high`, and the same as a result. */
uint64_t dt_quantile_between(dt_type type, uint64_t low, uint64_t high, double part);
void dt_quantile_interpolate(dt_vector *results, uint32_t slot, uint64_t low, uint64_t high, double part);

/* ---- Operators ---- */

/* dt_aggregate_new, except that it takes a call that cannot combine only as finished states. */
dt_operator *dt_hash_aggregate_new(dt_context *context, const dt_aggregate_spec *spec, dt_operator *input);
/* Gives the keys and the result of the spec's one call, which has `runs`, for each run of rows with equal keys.
 * The rows of a run come in the order that the call needs: by value for a quantile. */
dt_operator *dt_aggregate_runs_new(dt_context *context, const dt_aggregate_spec *spec, dt_operator *input);

#endif
