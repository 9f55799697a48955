/* value.h: one value of any type, as text and as JSON. */
#ifndef DT_TYPES_VALUE_H
#define DT_TYPES_VALUE_H

#include "types/nested.h"

/* Spells a value that is neither NULL nor nested, as a cast to text does. The result is its own bytes or in `scratch`.
 */
dt_slice dt_value_spell(const dt_value *value, char scratch[DT_SPELLING_MAX]);
/* Any value, for a message: text is in quotes, and what is long is cut short. */
dt_quoted dt_value_quote(const dt_value *value);

/* Any value as JSON, which is also how a nested one is spelled. A map is an object, and what JSON has no literal for is
 * a string. Returns the size, and has written all of it if that is at most `capacity`. */
size_t dt_value_write_json(const dt_value *value, char *out, size_t capacity);
void dt_value_append_json(dt_string *json, const dt_value *value);

/* Whether a value's text is JSON as it stands, with no quotes. `word` matters only for a float64. */
static inline bool dt_spells_as_json(dt_type type, uint64_t word) {
    if (type == DT_FLOAT64) return __builtin_isfinite(dt_float_from_bits(word));
    return type == DT_BOOL || type == DT_JSON || dt_type_is_number(type) || dt_type_is_nested(type);
}

#endif
