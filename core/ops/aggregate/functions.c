/* functions.c: the table of aggregate functions, and the types that they take and give. */
#include "ops/aggregate/function.h"
#include "types/decimal.h"

#define OF_PAIRS 2, {DT_TAKES_FLOAT, DT_TAKES_FLOAT}, DT_GIVES_ARGUMENT, &dt_correlation_accumulator

static const dt_aggregate_function functions[] = {
    {"count", 0, {DT_TAKES_ANYTHING}, DT_GIVES_INT, &dt_count_accumulator, NULL},
    {"count_if", 1, {DT_TAKES_BOOL}, DT_GIVES_TOTAL, &dt_count_if_accumulator, dt_finish_sum},
    {"sum", 1, {DT_TAKES_NUMBER}, DT_GIVES_TOTAL, &dt_sum_accumulator, dt_finish_sum},
    {"avg", 1, {DT_TAKES_NUMBER_OR_TIME}, DT_GIVES_FLOAT_OR_TIME, &dt_mean_accumulator, dt_finish_mean},
    {"mean", 1, {DT_TAKES_NUMBER_OR_TIME}, DT_GIVES_FLOAT_OR_TIME, &dt_mean_accumulator, dt_finish_mean},
    {"min", 1, {DT_TAKES_ORDERED}, DT_GIVES_ARGUMENT, &dt_min_accumulator, NULL},
    {"max", 1, {DT_TAKES_ORDERED}, DT_GIVES_ARGUMENT, &dt_max_accumulator, NULL},
    {"first", 1, {DT_TAKES_ANYTHING}, DT_GIVES_ARGUMENT, &dt_first_accumulator, NULL},
    {"last", 1, {DT_TAKES_ANYTHING}, DT_GIVES_ARGUMENT, &dt_last_accumulator, NULL},
    {"any_value", 1, {DT_TAKES_ANYTHING}, DT_GIVES_ARGUMENT, &dt_any_accumulator, NULL},
    {"mode", 1, {DT_TAKES_ANYTHING}, DT_GIVES_ARGUMENT, &dt_mode_accumulator, NULL},
    {"arg_min", 2, {DT_TAKES_ANYTHING, DT_TAKES_ORDERED}, DT_GIVES_ARGUMENT, &dt_arg_min_accumulator, NULL},
    {"arg_max", 2, {DT_TAKES_ANYTHING, DT_TAKES_ORDERED}, DT_GIVES_ARGUMENT, &dt_arg_max_accumulator, NULL},
    {"bool_and", 1, {DT_TAKES_BOOL}, DT_GIVES_ARGUMENT, &dt_min_accumulator, NULL},
    {"bool_or", 1, {DT_TAKES_BOOL}, DT_GIVES_ARGUMENT, &dt_max_accumulator, NULL},
    {"stddev", 1, {DT_TAKES_FLOAT}, DT_GIVES_ARGUMENT, &dt_spread_accumulator, dt_finish_sample_deviation},
    {"stddev_samp", 1, {DT_TAKES_FLOAT}, DT_GIVES_ARGUMENT, &dt_spread_accumulator, dt_finish_sample_deviation},
    {"stddev_pop", 1, {DT_TAKES_FLOAT}, DT_GIVES_ARGUMENT, &dt_spread_accumulator, dt_finish_population_deviation},
    {"variance", 1, {DT_TAKES_FLOAT}, DT_GIVES_ARGUMENT, &dt_spread_accumulator, dt_finish_sample_variance},
    {"var_samp", 1, {DT_TAKES_FLOAT}, DT_GIVES_ARGUMENT, &dt_spread_accumulator, dt_finish_sample_variance},
    {"var_pop", 1, {DT_TAKES_FLOAT}, DT_GIVES_ARGUMENT, &dt_spread_accumulator, dt_finish_population_variance},
    {"corr", OF_PAIRS, dt_finish_correlation},
    {"covar_samp", OF_PAIRS, dt_finish_sample_covariance},
    {"covar_pop", OF_PAIRS, dt_finish_population_covariance},
    {"regr_slope", OF_PAIRS, dt_finish_slope},
    {"regr_intercept", OF_PAIRS, dt_finish_intercept},
    {"regr_r2", OF_PAIRS, dt_finish_determination},
    {"approx_quantile",
     2,
     {DT_TAKES_MEASURE, DT_TAKES_FRACTION},
     DT_GIVES_ARGUMENT,
     &dt_histogram_accumulator,
     dt_finish_histogram},
    {"approx_count_distinct", 1, {DT_TAKES_ANYTHING}, DT_GIVES_INT, &dt_sketch_accumulator, dt_finish_sketch},
    {"median", 1, {DT_TAKES_FLOAT_OR_TIME}, DT_GIVES_ARGUMENT, &dt_quantile_accumulator, NULL},
    {"quantile_cont", 2, {DT_TAKES_FLOAT_OR_TIME, DT_TAKES_FLOAT}, DT_GIVES_ARGUMENT, &dt_quantile_accumulator, NULL},
    {"quantile_disc",
     2,
     {DT_TAKES_ORDERED, DT_TAKES_FRACTION},
     DT_GIVES_ARGUMENT,
     &dt_discrete_quantile_accumulator,
     NULL},
    {"string_agg", 1, {DT_TAKES_AS_TEXT, DT_TAKES_AS_TEXT}, DT_GIVES_ARGUMENT, &dt_text_accumulator, NULL},
    {"list", 1, {DT_TAKES_ANYTHING}, DT_GIVES_LIST, &dt_list_accumulator, NULL},
};

/* What `sum` becomes for a decimal that is no word. */
static const dt_aggregate_function long_sum = {
    "sum", 1, {DT_TAKES_NUMBER}, DT_GIVES_TOTAL, &dt_long_sum_accumulator, dt_finish_long_sum};

/* And what `sum` and `avg` become for intervals. */
static const dt_aggregate_function interval_sum = {
    "sum", 1, {DT_TAKES_NUMBER}, DT_GIVES_TOTAL, &dt_interval_accumulator, dt_finish_interval_sum};
static const dt_aggregate_function interval_mean = {
    "avg", 1, {DT_TAKES_NUMBER_OR_TIME}, DT_GIVES_FLOAT_OR_TIME, &dt_interval_accumulator, dt_finish_interval_mean};

/* What these become when they are ordered by one key. */
static const dt_aggregate_function by_one_key[] = {
    {"first", 2, {DT_TAKES_ANYTHING, DT_TAKES_ORDERED}, DT_GIVES_ARGUMENT, &dt_first_by_accumulator, NULL},
    {"last", 2, {DT_TAKES_ANYTHING, DT_TAKES_ORDERED}, DT_GIVES_ARGUMENT, &dt_last_by_accumulator, NULL},
    {"any_value", 2, {DT_TAKES_ANYTHING, DT_TAKES_ORDERED}, DT_GIVES_ARGUMENT, &dt_any_by_accumulator, NULL},
};

const dt_aggregate_function *dt_aggregate_find(dt_slice name) {
    for (size_t i = 0; i < DT_COUNT_OF(functions); i++) {
        if (dt_slice_is(name, functions[i].name)) return &functions[i];
    }
    return NULL;
}

const char *dt_aggregate_name(uint32_t index) { return index < DT_COUNT_OF(functions) ? functions[index].name : NULL; }

/* Changes a type to the one that the rule converts it to. Returns NULL, or else what the rule wants instead. */
static const char *convert_argument(dt_argument_rule rule, dt_type *type) {
    dt_type given = *type;
    if (dt_type_is_temporal(given) && (rule == DT_TAKES_NUMBER_OR_TIME || rule == DT_TAKES_FLOAT_OR_TIME)) {
        if (given == DT_DATE) *type = DT_TIMESTAMP;
        return NULL;
    }
    if (given == DT_INTERVAL && rule == DT_TAKES_NUMBER) return NULL;
    bool is_number = given == DT_NULL || given == DT_JSON || dt_type_is_number(given);
    switch (rule) {
    case DT_TAKES_NOTHING:
    case DT_TAKES_ANYTHING:
    case DT_TAKES_ORDERED: break;
    case DT_TAKES_NUMBER:
    case DT_TAKES_NUMBER_OR_TIME:
        if (!dt_type_is_number(given)) *type = given == DT_JSON ? DT_FLOAT64 : DT_INT64;
        if (dt_type_is_view(*type) && rule != DT_TAKES_NUMBER) *type = DT_FLOAT64;
        return is_number || given == DT_BOOL ? NULL : "a number";
    case DT_TAKES_MEASURE:
        if (dt_type_is_temporal(given) || (dt_type_is_number(given) && !dt_type_is_view(given))) break;
        *type = DT_FLOAT64;
        return is_number ? NULL : "a number or a time";
    case DT_TAKES_FRACTION:
    case DT_TAKES_FLOAT:
    case DT_TAKES_FLOAT_OR_TIME: *type = DT_FLOAT64; return is_number ? NULL : "a number";
    case DT_TAKES_BOOL:
        *type = DT_BOOL;
        return given == DT_NULL || given == DT_BOOL || given == DT_JSON ? NULL : "a bool";
    case DT_TAKES_AS_TEXT: *type = DT_TEXT; break;
    }
    return NULL;
}

static dt_type result_type(dt_result_rule rule, dt_type argument) {
    switch (rule) {
    case DT_GIVES_ARGUMENT:
    case DT_GIVES_LIST: break;
    case DT_GIVES_INT: return DT_INT64;
    case DT_GIVES_TOTAL:
        if (argument == DT_BOOL) return DT_INT64;
        return dt_type_is_decimal(argument) ? dt_decimal_type(DT_MAX_DECIMAL_DIGITS, dt_decimal_scale(argument))
                                            : argument;
    case DT_GIVES_FLOAT_OR_TIME: return dt_type_is_temporal(argument) ? argument : DT_FLOAT64;
    }
    return argument;
}

static dt_status check_argument_count(const dt_aggregate_call *call, dt_error *error) {
    const dt_aggregate_function *function = call->function;
    unsigned given = call->argument_count, most = function->takes[1] == DT_TAKES_NOTHING ? 1 : 2;
    unsigned least = DT_MAX(function->least_arguments, call->distinct);
    if (given >= least && given <= most) return DT_OK;
    unsigned wanted = given < least ? least : most;
    const char *bound = least == most ? "" : given < least ? "at least " : "at most ";
    return dt_fail(error, DT_BAD_EXPRESSION, "%s takes %s%u argument%s, not %u", function->name, bound, wanted,
                   wanted == 1 ? "" : "s", given);
}

dt_status dt_aggregate_bind(dt_memory *memory, dt_aggregate_call *call, dt_error *error) {
    const dt_aggregate_function *function = call->function;
    dt_status status = check_argument_count(call, error);
    if (status != DT_OK) return status;
    for (uint32_t i = 0; i < call->argument_count; i++) {
        dt_type given = call->argument_types[i];
        const char *wanted = convert_argument(function->takes[i], &call->argument_types[i]);
        if (!wanted) continue;
        return dt_fail(error, DT_BAD_EXPRESSION, "%s needs %s, not %s; convert it with cast or try_cast",
                       function->name, wanted, dt_spell_type(given).text);
    }
    call->type = result_type(function->gives, call->argument_types[0]);
    if (function->gives == DT_GIVES_LIST)
        return dt_nested_type_new(memory, DT_LIST, &(dt_member){.type = call->type}, 1, &call->type, error);
    if (function->gives == DT_GIVES_TOTAL && dt_type_is_view(call->argument_types[0])) call->function = &long_sum;
    if (call->type == DT_INTERVAL && function->gives != DT_GIVES_ARGUMENT)
        call->function = function->gives == DT_GIVES_TOTAL ? &interval_sum : &interval_mean;
    if (function->accumulator->ignores_repeats) call->distinct = false;
    return DT_OK;
}

bool dt_aggregate_take_keys(dt_aggregate_call *call) {
    const dt_accumulator *accumulator = call->function->accumulator;
    if (accumulator == &dt_quantile_accumulator) return false;
    if (accumulator == &dt_min_accumulator || accumulator == &dt_max_accumulator)
        call->function = dt_aggregate_find(dt_slice_of(accumulator == &dt_min_accumulator ? "arg_min" : "arg_max"));
    call->argument_count = 2;
    call->argument_types[1] = DT_BYTES;
    return call->has_keys = true;
}

bool dt_aggregate_take_order(dt_aggregate_call *call, dt_type type) {
    for (size_t i = 0; i < DT_COUNT_OF(by_one_key) && call->order_count == 1 && !call->distinct; i++) {
        if (strcmp(call->function->name, by_one_key[i].name) != 0) continue;
        call->function = &by_one_key[i];
        call->argument_types[call->argument_count++] = type;
        call->descending = call->order->descending;
        call->nulls_first = call->order->nulls_first;
        call->order_count = 0;
        return true;
    }
    return false;
}

bool dt_aggregate_finds_repeats(const dt_aggregate_call *call) {
    return call->distinct || call->function->accumulator->counts_repeats;
}

bool dt_aggregate_takes_fraction(const dt_aggregate_call *call) {
    return call->function->takes[1] == DT_TAKES_FRACTION;
}

bool dt_aggregate_is_count(const dt_aggregate_call *call) { return call->function->gives == DT_GIVES_INT; }

bool dt_aggregate_counts_distinct(const dt_aggregate_call *call) {
    const dt_accumulator *accumulator = call->function->accumulator;
    return accumulator == &dt_sketch_accumulator || (accumulator == &dt_count_accumulator && call->distinct);
}

bool dt_aggregate_orders_by(const dt_aggregate_call *call, uint32_t argument) {
    return call->function->takes[argument] == DT_TAKES_ORDERED;
}

bool dt_aggregate_picks_a_value(const dt_aggregate_call *call) {
    dt_argument_rule rule = call->function->takes[0];
    return call->function->gives == DT_GIVES_ARGUMENT && (rule == DT_TAKES_ANYTHING || rule == DT_TAKES_ORDERED);
}

bool dt_aggregate_needs_order(const dt_aggregate_call *call) { return call->function->accumulator->needs_order; }
bool dt_aggregate_can_combine(const dt_aggregate_call *call) {
    return !dt_aggregate_finds_repeats(call) && !call->order_count && call->function->accumulator->runs == DT_RUNS_NONE;
}
