/* interval.h: intervals and timestamps as operands and results. */
#ifndef DT_EXPR_FUNCTIONS_INTERVAL_H
#define DT_EXPR_FUNCTIONS_INTERVAL_H

#include "column/interval.h"
#include "expr/function.h"

static inline dt_interval dt_call_interval(const dt_call *call, uint32_t operand, uint32_t row) {
    return dt_interval_unpack(dt_call_text(call, operand, row));
}

/* For an interval that is in range. */
static inline void dt_call_set_interval(dt_call *call, uint32_t row, dt_interval interval) {
    dt_vector_set_interval(call->result, row, interval);
}

/* Of a timestamp or a timestamp_ns. */
static DT_ALWAYS_INLINE dt_instant dt_call_instant(const dt_call *call, uint32_t operand, uint32_t row) {
    int64_t value = dt_call_int(call, operand, row);
    return dt_call_type(call, operand) == DT_TIMESTAMP_NS ? dt_instant_of_nanos(value) : (dt_instant){value, 0};
}

static DT_ALWAYS_INLINE void dt_call_set_instant(dt_call *call, uint32_t row, dt_instant instant) {
    int64_t *out = &call->result->ints[row];
    *out = instant.micros;
    if (call->result->type == DT_TIMESTAMP_NS && !dt_instant_nanos(instant, out)) dt_call_overflow(call, row);
}

/* Prepares a call with the unit that an operand names. */
bool dt_prepare_time_unit(dt_binder *binder, dt_expr *call, uint32_t operand);

#endif
