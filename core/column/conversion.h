/* conversion.h: a host's values as the type of their column. Unlike a cast, a conversion keeps the value or fails. */
#ifndef DT_COLUMN_CONVERSION_H
#define DT_COLUMN_CONVERSION_H

#include "base/digits.h"
#include "base/number.h"
#include "base/options.h"
#include "column/decimal.h"

/* Holds the bytes of a converted value until the next conversion. Start with {.built = {.memory = memory}}, and clear
 * `built` at the end. */
typedef struct dt_conversion_room {
    dt_string built;
    char bytes[DT_SPELLING_MAX];
} dt_conversion_room;

/* Where its type is settled, a decimal takes a float that misses it by the rounding error of a script's arithmetic. */
typedef enum dt_tolerance { DT_EXACTLY, DT_DESPITE_ROUNDING_ERROR } dt_tolerance;

/* For a value that is not NULL. Fails with DT_BAD_DATA or DT_NO_MEMORY, words nothing, and then leaves it as it was. */
dt_status dt_host_value_convert(dt_value *value, dt_type type, dt_tolerance tolerance, dt_conversion_room *room);
/* The first `count` slots of a flat vector. On DT_BAD_DATA, `*row` has the value that does not convert. */
dt_status dt_host_vector_convert(const dt_vector *vector, uint32_t count, dt_type type, dt_tolerance tolerance,
                                 dt_vector **out, uint32_t *row);

/* The value of a ? that is a group of `type` and `value`, such as "decimal" and "12.50". False for any other group. */
bool dt_host_value_of_group(const dt_options *group, dt_value *value, char room[DT_PACKED_MAX]);

/* Whether a column that is typed by its values keeps its type for a value of type `given` that converts. */
bool dt_host_type_takes(dt_type type, dt_type given);
/* Lists the types that such a column may widen to for that value, narrowest first. Returns how many. */
uint32_t dt_host_wider_types(dt_type type, dt_type given, dt_type wider[3]);

double dt_long_decimal_number(dt_int128 digits, dt_type type);

/* The float64 that prints as a decimal's value, or NaN. With a scale of 0 it is within 2^53. */
static DT_ALWAYS_INLINE double dt_decimal_number(dt_int128 digits, dt_type type) {
    const int64_t most = INT64_C(999999999999999); /* No two numbers of 15 digits share a float. */
    int64_t low = (int64_t)digits.low;
    uint32_t scale = dt_decimal_scale(type);
    bool is_short = dt_int128_fits_int64(digits) && low >= -most && low <= most;
    if (DT_LIKELY(is_short && scale < DT_COUNT_OF(dt_float_powers_of_ten)))
        return (double)low / dt_float_powers_of_ten[scale];
    return dt_long_decimal_number(digits, type);
}

#endif
