/* function.h: what the verbs that call a user's function share. */
#ifndef DT_LOGICAL_FUNCTION_H
#define DT_LOGICAL_FUNCTION_H

#include "logical/bind.h"
#include "types/decimal.h"

#include <float.h>

/* Makes the node, which shows the function nothing yet. NULL after a failure. */
dt_function_node *dt_function_new(dt_verb_call *verb, int32_t shape);
/* The columns of a `schema` option, where * stands for those of `input`. */
dt_schema dt_bind_declaration(dt_verb_call *verb, dt_slice text, const dt_schema *input);
/* Steps that give the node, which is on the input by then, the columns of its `schema` option as the verb's result. */
void dt_bind_function_result(dt_verb_call *verb, dt_function_node *function, const dt_schema *input);
/* Whether a column of a declaration is a decimal that came with the *, and that the function gets as floats. */
bool dt_may_be_computed_as_float(const dt_verb_call *verb, const dt_field *declared);
static inline bool dt_float_holds_decimals(dt_type type) { return dt_decimal_precision(type) <= DBL_DIG; }

#endif
