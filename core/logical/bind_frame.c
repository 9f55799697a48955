/* bind_frame.c: the distances of a range become whole steps of its key, rounded towards the inside of the frame. */
#include "logical/bind_frame.h"

#include <math.h>

#include "logical/calls.h"
#include "types/decimal.h"
#include "types/interval.h"
#include "types/ticks.h"

static bool is_negative(const dt_value *number) {
    return number->type == DT_FLOAT64 ? !(number->real >= 0) : dt_value_digits(number).high < 0;
}

static double as_float(const dt_value *number) {
    if (number->type == DT_FLOAT64) return number->real;
    return dt_decimal_to_float(dt_value_digits(number), dt_decimal_scale(number->type));
}

static dt_int128 number_steps(const dt_value *number, uint32_t scale, bool rounds_up) {
    dt_int128 steps;
    if (!dt_decimal_from_value(number, dt_decimal_type(DT_MAX_DECIMAL_DIGITS, scale), &steps))
        return (dt_int128){UINT64_MAX, INT64_MAX};
    double nearest = dt_decimal_to_float(steps, scale);
    int excess = number->type == DT_FLOAT64
                     ? (nearest > number->real) - (nearest < number->real)
                     : dt_decimal_compare(steps, scale, dt_value_digits(number), dt_decimal_scale(number->type));
    if (excess == (rounds_up ? -1 : 1)) dt_int128_add(steps, dt_int128_of(-excess), &steps);
    return steps;
}

static dt_int128 interval_steps(int64_t micros, dt_type key, bool rounds_up) {
    if (key == DT_TIMESTAMP_NS) return dt_int128_product(micros, DT_NANOS_PER_MICRO);
    int64_t step = dt_tick_nanos(key) / DT_NANOS_PER_MICRO;
    return dt_int128_of(micros / step + (rounds_up && micros % step));
}

/* Returns NULL, or else what the distance should have been. */
static const char *measure(const dt_value *value, dt_type key, bool rounds_up, dt_distance *distance) {
    if (dt_type_is_number(key) || (key == DT_DATE && value->type == DT_INT64)) {
        if (!dt_type_is_number(value->type) || is_negative(value) || isinf(as_float(value)))
            return "a finite number that is not negative";
        distance->real = as_float(value);
        distance->steps = number_steps(value, dt_decimal_scale(key), rounds_up);
        return NULL;
    }
    dt_interval interval = value->type == DT_INTERVAL ? dt_interval_unpack(value->text) : (dt_interval){0};
    bool is_interval =
        value->type == DT_INTERVAL || (value->type == DT_TEXT && dt_interval_parse(value->text, &interval));
    if (!is_interval || interval.months < 0 || interval.micros < 0)
        return "an interval that is not negative, such as interval 6 days";
    if (key == DT_TIME) interval = dt_interval_key(interval);
    distance->months = interval.months;
    distance->steps = interval_steps(interval.micros, key, rounds_up);
    return NULL;
}

static dt_status bind_distance(dt_binding *binding, const dt_syntax_window *window, int side, dt_type key,
                               dt_distance *distance, dt_error *error) {
    const dt_syntax *syntax = window->distances[side];
    const dt_expr *expr;
    dt_vector *constant = NULL;
    dt_status status = dt_expr_bind(binding, syntax, &expr, error);
    if (status == DT_OK) status = dt_constant_value(binding, expr, DT_NULL, &constant);
    if (status != DT_OK) return status;
    if (!constant) return dt_syntax_fail(syntax, error, "a distance must be the same for all rows, and not NULL");
    dt_value value = dt_vector_value(constant, 0);
    bool precedes = (side ? window->last : window->first) < 0;
    const char *wanted = key == DT_NULL ? NULL : measure(&value, key, precedes == side, distance);
    dt_vector_release(constant);
    if (wanted)
        return dt_syntax_fail(syntax, error, "the order key is %s, so the distance must be %s", dt_spell_type(key).text,
                              wanted);
    if (precedes) *distance = (dt_distance){dt_int128_negate(distance->steps), -distance->months, -distance->real};
    return DT_OK;
}

static dt_status bind_range(dt_binding *binding, const dt_syntax_window *window, const dt_expr *const *order,
                            dt_frame_range *range, dt_error *error) {
    if (window->order_count != 1)
        return dt_syntax_fail(window->distances[!window->distances[0]], error,
                              "a range with a distance needs exactly one key in order by; or count with rows");
    dt_type key = dt_expr_type(order[0]);
    if (key != DT_NULL && key != DT_TIME && !dt_type_is_number(key) && !dt_type_is_datetime(key))
        return dt_syntax_fail(
            window->order->syntax, error,
            "a range with a distance is ordered by a number, a date or a time, not %s; convert it with %s",
            dt_spell_type(key).text, key == DT_INTERVAL ? "epoch" : "cast");
    for (int side = 0; side < 2; side++) {
        if (!window->distances[side]) continue;
        dt_status status = bind_distance(binding, window, side, key, &range->distances[side], error);
        if (status != DT_OK) return status;
        if (range->distances[side].months && key != DT_DATE) range->day = DT_SHORTEST_MONTH;
    }
    return DT_OK;
}

dt_status dt_bind_frame(dt_binding *binding, const dt_syntax_window *window, const dt_expr *const *order,
                        dt_frame *frame, dt_error *error) {
    *frame = (dt_frame){window->distances[0] ? 0 : dt_bounded_offset(window->first),
                        window->distances[1] ? 0 : dt_bounded_offset(window->last), .by_rows = window->by_rows};
    if (!window->distances[0] && !window->distances[1]) {
        bool all_are_peers = !window->by_rows && window->order_count == 0;
        if (all_are_peers) *frame = (dt_frame){-DT_UNBOUNDED, DT_UNBOUNDED, .by_rows = true};
        return DT_OK;
    }
    dt_frame_range range = {0};
    dt_status status = bind_range(binding, window, order, &range, error);
    if (status != DT_OK) return status;
    dt_frame_range *kept = dt_arena_alloc(binding->arena, 1, sizeof *kept);
    if (!kept) return DT_NO_MEMORY;
    *kept = range;
    frame->range = kept;
    return DT_OK;
}
