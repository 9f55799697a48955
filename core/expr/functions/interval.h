/* interval.h: intervals and timestamps as operands and results. */
#ifndef DT_EXPR_FUNCTIONS_INTERVAL_H
#define DT_EXPR_FUNCTIONS_INTERVAL_H

#include "column/interval.h"
#include "expr/function.h"
#include "types/ticks.h"

static inline dt_interval dt_call_interval(const dt_call *call, uint32_t operand, uint32_t row) {
    return dt_interval_unpack(dt_call_text(call, operand, row));
}

/* For an interval that is in range. */
static inline void dt_call_set_interval(dt_call *call, uint32_t row, dt_interval interval) {
    dt_vector_set_interval(call->result, row, interval);
}

/* Of a timestamp, a timestamp_ns or a time. */
static DT_ALWAYS_INLINE dt_instant dt_call_instant(const dt_call *call, uint32_t operand, uint32_t row) {
    return dt_ticks_instant(dt_call_int(call, operand, row), dt_call_type(call, operand));
}

static DT_ALWAYS_INLINE void dt_call_set_instant(dt_call *call, uint32_t row, dt_instant instant) {
    if (!dt_instant_ticks(instant, call->result->type, &call->result->ints[row])) dt_call_overflow(call, row);
}

/* Prepares a call with the unit that an operand names. */
bool dt_prepare_time_unit(dt_binder *binder, dt_expr *call, uint32_t operand);

#endif
