/* spelling.h: the descriptors' `format` and `parse` functions. */
#ifndef DT_TYPES_SPELLING_H
#define DT_TYPES_SPELLING_H

#include "types/type.h"

typedef size_t dt_speller(const dt_value *value, char out[DT_SPELLING_MAX]);
typedef bool dt_value_reader(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]);

dt_speller dt_spell_bool, dt_spell_int64, dt_spell_decimal, dt_spell_float64;
dt_value_reader dt_read_bool, dt_read_int64, dt_read_decimal, dt_read_float64;

dt_speller dt_spell_date, dt_spell_timestamp, dt_spell_timestamp_ns, dt_spell_time, dt_spell_interval;
dt_value_reader dt_read_date, dt_read_timestamp, dt_read_timestamp_ns, dt_read_time, dt_read_interval;

#endif
