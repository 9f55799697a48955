/* cast.h: what the files of cast kernels share. */
#ifndef DT_EXPR_CAST_H
#define DT_EXPR_CAST_H

#include "expr/function.h"

/* A cast's variant says what becomes of a value that does not convert. */
enum { DT_CAST_OR_FAIL, DT_CAST_OR_NULL, DT_CAST_EXACTLY_OR_NULL };

typedef void dt_kernel(dt_call *call);

/* Fails, or makes the row NULL, as the variant says. */
void dt_cast_refuse(dt_call *call, uint32_t row);

/* Any value to its JSON. */
dt_kernel dt_spell_as_json;

/* Between two temporal types. NULL when there is no such cast. */
dt_kernel *dt_time_cast_kernel(dt_type from, dt_type to);
bool dt_time_cast_can_fail(dt_type from, dt_type to);

#endif
