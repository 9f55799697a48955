/* spelling.h: the descriptors' `format` and `parse` functions, where base/ has none of the right shape. */
#ifndef DT_TYPES_SPELLING_H
#define DT_TYPES_SPELLING_H

#include "base/slice.h"

size_t dt_format_null(int64_t word, char *out);
size_t dt_format_bool(int64_t word, char *out);
size_t dt_format_float_bits(int64_t word, char *out);

bool dt_text_to_bool(dt_slice text, int64_t *word);
bool dt_text_to_int64(dt_slice text, int64_t *word);
bool dt_text_to_float_bits(dt_slice text, int64_t *word);
bool dt_text_to_date(dt_slice text, int64_t *days);
bool dt_text_to_timestamp(dt_slice text, int64_t *micros);

#endif
