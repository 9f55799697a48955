/* nested.h: what the functions of lists, structs and maps share. Their types depend on those of their operands, so each
 * is a form that picks its own kernel. */
#ifndef DT_EXPR_FUNCTIONS_NESTED_H
#define DT_EXPR_FUNCTIONS_NESTED_H

#include "expr/binder.h"
#include "types/convert.h"

/* DT_NULL after a failure. */
dt_type dt_bind_nested_type(dt_binder *binder, int32_t id, const dt_member *members, uint32_t count);
dt_type dt_bind_list_type(dt_binder *binder, dt_type element);
/* A table entry's `type_of`, for a list of texts. */
bool dt_type_of_texts(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type);
/* The operand as a list or as a map, which is what `id` says. JSON, and text that holds it, is converted. */
const dt_expr *dt_bind_as(dt_binder *binder, int32_t id, const dt_expr *operand);
const dt_expr *dt_bind_list_value(dt_binder *binder, const dt_expr **operands, uint32_t count);

static inline dt_type dt_member_type(const dt_expr *expr, uint32_t member) {
    return dt_type_nested(expr->type)->members[member].type;
}

static inline dt_elements dt_call_elements(const dt_call *call, uint32_t operand, uint32_t row) {
    return dt_elements_of(dt_call_type(call, operand), dt_call_text(call, operand, row));
}

#endif
