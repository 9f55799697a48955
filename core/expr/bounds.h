/* bounds.h: whether a condition can hold for some rows, of which only the least and greatest values are known. */
#ifndef DT_EXPR_BOUNDS_H
#define DT_EXPR_BOUNDS_H

#include "expr/expr.h"

/* What is sure of a column's values. All zeros says nothing. */
typedef struct dt_bounds {
    bool has_no_null, has_only_nulls, has_no_nan;
    bool has_range; /* Every value but NaN is from `low` to `high`, which need not occur themselves. */
    dt_value low, high;
} dt_bounds;

typedef dt_bounds dt_bounds_finder(void *state, uint32_t column_id);

/* Larger conditions are not looked into, since a test cannot pause. */
enum { DT_MAX_BOUNDED_NODES = 500 };

/* False only if the condition is true for none of the rows. It never fails. */
bool dt_expr_may_hold(const dt_expr *condition, dt_bounds_finder *find, void *state, dt_memory *memory, dt_fuel *fuel);

#endif
