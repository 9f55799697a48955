/* kinds.h: the types beyond int64, float64 and text. The reference holds such a value as a whole number, its rank, and
 * knows only how each rank is spelled. Values order as their ranks do. */
#ifndef DT_TESTS_SIM_KINDS_H
#define DT_TESTS_SIM_KINDS_H

#include "sim/table.h"

enum { LONGEST_SPELLING = 64 };

/* Of a type's id. */
bool is_ranked(int32_t type);
int32_t any_ranked_type(dice *d);
/* With its parameters, for any type. */
const char *declaration_of_type(int32_t type);
const char *declaration_of(const table *t);
/* Whether its spelling stands in JSON without quotes. */
bool is_bare_in_json(int32_t type);

/* Wraps around at the number of ranks that the type has. */
value ranked_value(int32_t type, uint32_t rank);
const char *spell_ranked(value v);
/* Fails the run unless the text is the spelling of a rank. */
value read_ranked(int32_t type, const char *text, size_t size);

#endif
