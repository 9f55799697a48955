/* name.h: types as users write them, such as `decimal(12,2)` and `struct(sku text, sizes list(int64))`. */
#ifndef DT_TYPES_NAME_H
#define DT_TYPES_NAME_H

#include "base/arena.h"
#include "types/nested.h"

/* The whole name, which is in `scratch` or lasts as long as the type. It has a terminating zero. */
dt_slice dt_type_text(dt_type type, char scratch[DT_SPELLING_MAX]);
void dt_type_write(dt_string *text, dt_type type);
/* A name, in double quotes if it needs them, and then a type. */
void dt_member_write(dt_string *text, dt_member member);
/* For a message, so cut short if it is long. Use as dt_fail(error, code, "%s", dt_spell_type(type).text). */
dt_quoted dt_spell_type(dt_type type);

/* These fail with DT_BAD_OPTION or DT_NO_MEMORY. Names of types may be in any letter case, or SQL's aliases. */

/* Takes a type off the front of `text`. */
dt_status dt_type_read(dt_memory *memory, dt_slice *text, dt_type *type, dt_error *error);
/* The same for what dt_member_write writes. The name is copied into the arena. Its type may be `null`. */
dt_status dt_member_read(dt_arena *arena, dt_slice *text, dt_member *member, dt_error *error);
/* For a text that is one type and no more. */
dt_status dt_type_parse(dt_memory *memory, dt_slice text, dt_type *type, dt_error *error);
/* Skips white space, and then `symbol` if that is next. */
bool dt_type_accept(dt_slice *text, char symbol);

#endif
