/* declaration.h: the `schema` option, in which a host says what its rows hold: `word text, "unit price" float64`. */
#ifndef DT_COLUMN_DECLARATION_H
#define DT_COLUMN_DECLARATION_H

#include "base/string.h"
#include "column/schema.h"

/* Adds the declared columns to an empty `schema`. `open` says that rows may have others too: the text is blank, or
 * lists a *. */
dt_status dt_declaration_parse(dt_slice text, dt_arena *arena, dt_schema *schema, bool *open, dt_error *error);
/* The same, with the columns of `input` in place of the *. One that is declared as well comes once, with that type. */
dt_status dt_declaration_expand(dt_slice text, const dt_schema *input, dt_arena *arena, dt_schema *schema,
                                dt_error *error);
void dt_declaration_write(const dt_schema *schema, dt_string *text);

#endif
