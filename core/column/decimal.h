/* decimal.h: the digits in the slots of an int64 or a decimal column, whichever its layout. */
#ifndef DT_COLUMN_DECIMAL_H
#define DT_COLUMN_DECIMAL_H

#include "column/vector.h"
#include "types/decimal.h"

static DT_ALWAYS_INLINE dt_int128 dt_view_digits(const dt_text *view) {
    if (DT_LIKELY(view->size == DT_SHORT_PACKED_BYTES)) return dt_decimal_unpack_short(view->bytes);
    return dt_decimal_unpack(dt_text_slice(view));
}

/* Zero for a NULL. */
static DT_ALWAYS_INLINE dt_int128 dt_vector_digits(const dt_vector *vector, uint32_t slot) {
    return dt_type_is_view(vector->type) ? dt_view_digits(&vector->texts[slot]) : dt_int128_of(vector->ints[slot]);
}

/* For digits that pack short. */
static DT_ALWAYS_INLINE dt_text dt_short_digits_view(dt_int128 digits) {
    uint64_t lead = dt_decimal_packed_lead(digits.high);
    return (dt_text){.words = {DT_SHORT_PACKED_BYTES | lead << 32, __builtin_bswap64(digits.low)}};
}

/* The digits must fit the vector's type. False when there is no memory. */
static DT_ALWAYS_INLINE bool dt_vector_set_digits(dt_vector *vector, uint32_t slot, dt_int128 digits) {
    char room[DT_PACKED_MAX];
    if (!dt_type_is_view(vector->type)) {
        vector->words[slot] = digits.low;
    } else if (DT_LIKELY(dt_decimal_packs_short(digits))) {
        vector->texts[slot] = dt_short_digits_view(digits);
    } else {
        return dt_vector_set_text(vector, slot, dt_decimal_pack(digits, room));
    }
    return true;
}

#endif
