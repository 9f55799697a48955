/* declaration.h: the `schema` option, in which a host says what its rows hold: `word text, "unit price" float64`. */
#ifndef DT_COLUMN_DECLARATION_H
#define DT_COLUMN_DECLARATION_H

#include "column/schema.h"

/* Adds the declared columns to an empty `schema`. `open` says that rows may have others too: the text is blank, or
 * lists a *. */
dt_status dt_declaration_parse(dt_slice text, dt_arena *arena, dt_schema *schema, bool *open, dt_error *error);

#endif
