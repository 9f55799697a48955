/* rewrite.c: what the planner does with bound expressions: it compares them, takes them apart and replaces parts. */
#include "expr/binder.h"

static bool functions_are_equal(const dt_expr *a, const dt_expr *b) {
    const dt_function *function = a->function;
    /* Each cast has a table entry of its own. */
    if (function->kernel != b->function->kernel || function->variant != b->function->variant) return false;
    return !function->are_equal || function->are_equal(a->prepared, b->prepared);
}

static bool constants_are_equal(const dt_value *a, const dt_value *b) {
    if (a->is_null || b->is_null) return a->is_null == b->is_null;
    switch (dt_type_layout(a->type)) {
    case DT_LAYOUT_VIEW: return dt_slice_equals(a->text, b->text);
    case DT_LAYOUT_WORD: break;
    }
    return a->word == b->word;
}

bool dt_expr_equals(const dt_expr *a, const dt_expr *b) {
    if (a == b || !a || !b) return a == b;
    if (a->hash != b->hash || a->kind != b->kind || a->type != b->type || a->operand_count != b->operand_count)
        return false;
    if (a->kind == DT_EXPR_CONSTANT) return constants_are_equal(&a->value, &b->value);
    if (a->kind == DT_EXPR_COLUMN) return a->column_id == b->column_id;
    for (uint32_t i = 0; i < a->operand_count; i++) {
        if (!dt_expr_equals(a->operands[i], b->operands[i])) return false;
    }
    return a->kind != DT_EXPR_CALL || functions_are_equal(a, b);
}

bool dt_expr_split_and(const dt_expr *expr, const dt_expr *sides[2]) {
    if (expr->kind != DT_EXPR_AND) return false;
    memcpy(sides, expr->operands, 2 * sizeof *sides);
    return true;
}

static bool calls_one_of(const dt_expr *expr, const char *names) {
    return expr->kind == DT_EXPR_CALL && dt_names_include(names, dt_names_first(expr->function->names));
}

bool dt_expr_split_call(const dt_expr *expr, const char *name, const dt_expr *sides[2]) {
    if (!calls_one_of(expr, name) || expr->operand_count != 2) return false;
    memcpy(sides, expr->operands, 2 * sizeof *sides);
    return true;
}

bool dt_expr_split_unary(const dt_expr *expr, const char *name, const dt_expr **operand) {
    if (!calls_one_of(expr, name) || expr->operand_count != 1) return false;
    *operand = expr->operands[0];
    return true;
}

bool dt_expr_all_columns(const dt_expr *expr, dt_column_test *test, void *state) {
    if (expr->kind == DT_EXPR_COLUMN) return test(state, expr->column_id);
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (!dt_expr_all_columns(expr->operands[i], test, state)) return false;
    return true;
}

static bool is_no_column(void *state, uint32_t id) {
    (void)state, (void)id;
    return false;
}

bool dt_expr_has_columns(const dt_expr *expr) { return !dt_expr_all_columns(expr, is_no_column, NULL); }

bool dt_expr_can_only_overflow(const dt_expr *expr) {
    if (!expr->can_fail) return true;
    if (!calls_one_of(expr, "+,-,*,//,abs") || dt_expr_is_json_number(expr)) return false;
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (expr->operands[i]->can_fail) return false;
    return true;
}

double dt_expr_most_values(const dt_expr *expr) {
    if (expr->kind == DT_EXPR_CONSTANT) return 1;
    if (expr->type == DT_BOOL) return 2;
    if (calls_one_of(expr, "%") && expr->type == DT_INT64 && expr->operands[1]->kind == DT_EXPR_CONSTANT)
        return __builtin_fabs((double)expr->operands[1]->value.integer);
    return __builtin_inf();
}

const dt_expr *dt_expr_rewrite(dt_arena *arena, const dt_expr *expr, dt_expr_rewriter *rewriter, void *state) {
    const dt_expr *result = expr;
    if (rewriter(state, expr, &result)) return result;
    dt_expr *copy = NULL;
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        const dt_expr *operand = dt_expr_rewrite(arena, expr->operands[i], rewriter, state);
        if (operand == expr->operands[i]) continue;
        if (!operand || (!copy && !(copy = dt_expr_copy_call(arena, expr)))) return NULL;
        copy->operands[i] = operand;
    }
    if (copy) dt_expr_sum_up(copy);
    return copy ? copy : expr;
}
