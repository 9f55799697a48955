/* numeric.h: int64 against float64, exactly. */
#ifndef DT_EXPR_FUNCTIONS_NUMERIC_H
#define DT_EXPR_FUNCTIONS_NUMERIC_H

#include "base/number.h"

static inline bool dt_float_is_int(double value, int64_t *integer) {
    return dt_float_to_int(value, integer) && (double)*integer == value;
}

/* -1, 0 or 1. NaN is above every number. */
static inline int dt_compare_int_float(int64_t a, double b) {
    double rounded = (double)a;
    if (DT_LIKELY(rounded != b)) return 2 * (rounded > b) - 1;
    return dt_float_fits_int(b) ? (a > (int64_t)b) - (a < (int64_t)b) : -1;
}

#endif
