/* interval.h: intervals as operands and as text. */
#ifndef DT_EXPR_FUNCTIONS_INTERVAL_H
#define DT_EXPR_FUNCTIONS_INTERVAL_H

#include "expr/function.h"
#include "sql/time_unit.h"

/* In a vector or a constant, an interval is a short text of twelve bytes. */
static inline dt_interval dt_interval_load(const char *bytes) {
    return (dt_interval){(int32_t)dt_load32(bytes), (int64_t)dt_load64(bytes + 4)};
}

static inline dt_interval dt_call_interval(const dt_call *call, uint32_t operand, uint32_t row) {
    return dt_interval_load(dt_call_view(call, operand, row)->bytes);
}

/* From text such as '1 month 2 days'. */
bool dt_interval_read(dt_slice text, dt_interval *sum);

#define DT_INTERVAL_TEXT_MAX 96 /* Also enough for dt_vector_spell. */
dt_slice dt_interval_spell(dt_interval interval, char scratch[DT_INTERVAL_TEXT_MAX]);

/* Prepares a call with the unit that an operand names. */
bool dt_prepare_time_unit(dt_binder *binder, dt_expr *call, uint32_t operand);

#endif
