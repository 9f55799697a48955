/* numeric.h: what the kernels of numbers share: an int64 against a float64, exactly, and the digits of decimals. */
#ifndef DT_EXPR_FUNCTIONS_NUMERIC_H
#define DT_EXPR_FUNCTIONS_NUMERIC_H

#include "base/number.h"
#include "column/decimal.h"
#include "expr/function.h"

static inline bool dt_float_is_int(double value, int64_t *integer) {
    return dt_float_to_int(value, integer) && (double)*integer == value;
}

/* -1, 0 or 1. NaN is above every number. */
static inline int dt_compare_int_float(int64_t a, double b) {
    double rounded = (double)a;
    if (DT_LIKELY(rounded != b)) return 2 * (rounded > b) - 1;
    return dt_float_fits_int(b) ? (a > (int64_t)b) - (a < (int64_t)b) : -1;
}

/* Half goes away from zero. */
double dt_round_float(double value, int64_t places);

/* ---- Of an operand that is a decimal or an int64 ---- */

static DT_ALWAYS_INLINE dt_int128 dt_operand_digits(const dt_operand *operand, bool is_view, uint32_t row) {
    return is_view ? dt_view_digits((const dt_text *)operand->values + (row & operand->mask))
                   : dt_int128_of(((const int64_t *)operand->values)[row & operand->mask]);
}

static DT_ALWAYS_INLINE dt_int128 dt_call_digits(const dt_call *call, uint32_t operand, uint32_t row) {
    return dt_operand_digits(&call->operands[operand], dt_type_is_view(dt_call_type(call, operand)), row);
}

/* ---- Of a result. It overflows unless it `fits` 128 bits, and beyond 38 digits. ---- */

void dt_call_set_long_digits(dt_call *call, uint32_t row, dt_int128 digits, bool fits);

static DT_ALWAYS_INLINE void dt_call_set_digits(dt_call *call, uint32_t row, dt_int128 digits, bool fits) {
    if (!dt_type_is_view(call->result->type)) {
        call->result->words[row] = digits.low;
    } else if (DT_LIKELY(fits && dt_decimal_packs_short(digits))) {
        call->result->texts[row] = dt_short_digits_view(digits);
    } else {
        dt_call_set_long_digits(call, row, digits, fits);
    }
}

#endif
