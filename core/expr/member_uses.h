/* member_uses.h: which parts of its nested columns an expression looks at, so that a scan can leave the rest unread. */
#ifndef DT_EXPR_MEMBER_USES_H
#define DT_EXPR_MEMBER_USES_H

#include "expr/expr.h"
#include "sched/source.h"

/* The use so far of a nested column, or NULL if that is of no interest. */
typedef dt_member_use *dt_use_finder(void *state, uint32_t column_id);

/* Adds to those uses. A value whose members the arena has no room for counts as used whole. */
void dt_expr_mark_members(const dt_expr *expr, dt_use_finder *find, void *state, dt_arena *arena);

#endif
