/* interval.h: lengths of time, and the units that name them. With no time zones, a day is always 24 hours, so only
 * months need a count of their own. */
#ifndef DT_EXPR_INTERVAL_H
#define DT_EXPR_INTERVAL_H

#include "expr/function.h"

typedef struct dt_interval {
    int32_t months;
    int64_t micros;
} dt_interval;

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

/* The length of a unit such as "day" or "MONTHS", or NULL. */
const dt_interval *dt_time_unit_find(dt_slice name);
/* Prepares a call with the unit that an operand names. */
bool dt_prepare_time_unit(dt_binder *binder, dt_expr *call, uint32_t operand);

#endif
