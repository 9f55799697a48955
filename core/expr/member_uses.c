/* member_uses.c: a path, such as items[1].sku, leads from a column to one of its members. Whatever takes the value at
 * its end uses that whole, unless it only asks whether the value is NULL or how long it is. */
#include "expr/member_uses.h"

#include "expr/function.h"
#include "types/convert.h"

typedef struct walk {
    dt_use_finder *find;
    void *state;
    dt_arena *arena;
} walk;

static dt_member_use *follow(const walk *w, const dt_expr *expr);

static void use_whole(const walk *w, const dt_expr *expr) {
    dt_member_use *use = follow(w, expr);
    if (use) use->is_whole = true;
}

/* The uses of the members of a nested value, or NULL if they do not matter. */
static dt_member_use *members_of(const walk *w, const dt_expr *expr) {
    dt_member_use *use = follow(w, expr);
    if (!use || use->is_whole) return NULL;
    if (!use->members) use->members = dt_arena_alloc(w->arena, dt_type_nested(expr->type)->count, sizeof *use);
    use->is_whole = !use->members;
    return use->members;
}

/* The use of what a path leads to. Any other expression gives NULL, and has its operands marked. */
static dt_member_use *follow(const walk *w, const dt_expr *expr) {
    if (expr->kind == DT_EXPR_CONSTANT) return NULL;
    if (expr->kind == DT_EXPR_COLUMN) return dt_type_is_nested(expr->type) ? w->find(w->state, expr->column_id) : NULL;
    const dt_expr *subject = expr->operand_count ? expr->operands[0] : NULL;
    bool is_on_nested = expr->kind == DT_EXPR_CALL && subject && dt_type_is_nested(subject->type);
    bool is_step = is_on_nested && dt_call_is_named(expr, "[]");
    bool looks_inside =
        is_step || (is_on_nested && (dt_call_is_named(expr, "is null") || dt_call_is_named(expr, "len")));
    for (uint32_t i = looks_inside; i < expr->operand_count; i++) use_whole(w, expr->operands[i]);
    dt_member_use *members = looks_inside ? members_of(w, subject) : NULL;
    if (!members || !is_step) return NULL;
    const dt_nested_type *type = dt_type_nested(subject->type);
    bool is_struct = dt_type_id(subject->type) == DT_STRUCT;
    return &members[is_struct ? dt_struct_find(type, expr->operands[1]->value.text, 0) : type->count - 1];
}

void dt_expr_mark_members(const dt_expr *expr, dt_use_finder *find, void *state, dt_arena *arena) {
    use_whole(&(walk){find, state, arena}, expr);
}
