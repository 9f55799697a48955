/* regexp.h: one match that serves several columns, for the verb `extract`. */
#ifndef DT_EXPR_FUNCTIONS_REGEXP_H
#define DT_EXPR_FUNCTIONS_REGEXP_H

#include "expr/expr.h"

typedef struct dt_extraction {
    /* Bytes that say where each group lies. For a text that does not match it is NULL, or else fails. */
    const dt_expr *spans;
    const dt_slice *names; /* Of each group, from the first. Empty for one that has none. */
    uint32_t group_count;
} dt_extraction;

/* `text` has the type text. Fails with DT_BAD_DATA for a bad pattern. */
dt_status dt_expr_extraction(dt_binding *binding, const dt_expr *text, dt_slice pattern, bool must_match,
                             dt_extraction *out, dt_error *error);
/* The text of a group, from 1. NULL if the group took no part, and with `empty_is_null` if it took no text. */
const dt_expr *dt_expr_extracted_group(dt_arena *arena, const dt_expr *text, const dt_expr *spans, uint32_t group,
                                       bool empty_is_null);

#endif
