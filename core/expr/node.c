/* node.c: makes bound expressions, folds those that are constant, and answers the planner's questions about them. */
#include "expr/binder.h"

/* Conversions and rewritten forms add levels to those of the syntax, and nested uses of a shared operand multiply. */
#define MAX_DEPTH (DT_MAX_EXPRESSION_DEPTH + 64)
#define MAX_SIZE (UINT32_C(1) << 20)
#define BRANCH_DEPTH 2 /* A branch takes twice the stack of a call. */

static dt_expr *new_node(dt_binder *binder, dt_expr_kind kind, dt_type type) {
    dt_expr *expr = dt_arena_alloc(binder->arena, 1, sizeof *expr);
    if (!expr) {
        dt_bind_no_memory(binder);
        return NULL;
    }
    expr->kind = kind;
    expr->type = type;
    expr->size = 1;
    if (binder->syntax) expr->label = binder->syntax->span;
    return expr;
}

dt_expr *dt_bind_constant(dt_binder *binder, dt_value value) {
    dt_expr *expr = new_node(binder, DT_EXPR_CONSTANT, value.type);
    if (expr) expr->value = value;
    return expr;
}

const dt_expr *dt_bind_null(dt_binder *binder, dt_type type) {
    return dt_bind_constant(binder, (dt_value){.type = type, .is_null = true});
}

static bool adopt(dt_binder *binder, dt_expr *expr, const dt_expr *const *operands, uint32_t count) {
    expr->operands = dt_arena_alloc(binder->arena, count, sizeof *operands);
    if (!expr->operands) return dt_bind_no_memory(binder);
    for (uint32_t i = 0; i < count; i++) {
        const dt_expr *operand = expr->operands[expr->operand_count++] = operands[i];
        if (!operand) return false;
        expr->depth = DT_MAX(expr->depth, operand->depth + (expr->kind == DT_EXPR_CALL ? 1 : BRANCH_DEPTH));
        expr->size += operand->size;
        expr->can_fail |= operand->can_fail;
        expr->uses_partition |= operand->uses_partition;
        if (expr->depth > MAX_DEPTH || expr->size > MAX_SIZE)
            return dt_bind_fail(binder,
                                "the expression is too complex; compute a part of it first, in a column of its own");
    }
    return true;
}

/* A constant that fails stays as it is, to fail when a row reaches it. */
static const dt_expr *fold(dt_binder *binder, const dt_expr *expr) {
    if (expr->uses_partition) return expr;
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (expr->operands[i]->kind != DT_EXPR_CONSTANT) return expr;
    dt_vector *vector = dt_evaluate(&(dt_evaluation){.memory = binder->arena->memory}, expr, NULL, 1);
    if (!vector) return expr;
    dt_value value = {.type = expr->type, .is_null = !dt_vector_has_value(vector, 0), .word = vector->words[0]};
    bool is_text = dt_type_is_text(value.type);
    if (is_text) value.text = dt_arena_copy(binder->arena, dt_text_slice(vector->texts));
    dt_vector_release(vector);
    return is_text && !value.text.data ? dt_bind_no_memory(binder) : dt_bind_constant(binder, value);
}

const dt_expr *dt_bind_branch(dt_binder *binder, dt_expr_kind kind, const dt_expr *const *operands, uint32_t count) {
    dt_expr *expr = new_node(binder, kind, DT_NULL);
    if (!expr || !adopt(binder, expr, operands, count)) return NULL;
    expr->type = operands[count - 1]->type;
    for (uint32_t i = 0; i < count && expr->type == DT_TEXT; i++) {
        if (operands[i]->type == DT_TEXT)
            expr->inference = dt_inference_of_either(expr->inference, operands[i]->inference);
    }
    return fold(binder, expr);
}

const dt_expr *dt_bind_kernel(dt_binder *binder, const dt_function *function, dt_type type,
                              const dt_expr *const *operands, uint32_t count, const void *prepared) {
    dt_expr *expr = new_node(binder, DT_EXPR_CALL, type);
    if (!expr || !adopt(binder, expr, operands, count)) return NULL;
    for (uint32_t i = 0; i < count && !(function->flags & DT_SEES_NULLS); i++)
        if (dt_expr_is_null(operands[i])) return dt_bind_null(binder, type);
    expr->function = function;
    expr->prepared = prepared;
    if (function->flags & DT_KEEPS_SPELLING) expr->inference = operands[0]->inference;
    expr->can_fail |= !(function->flags & DT_NEVER_FAILS);
    expr->uses_partition |= (function->flags & DT_USES_PARTITION) != 0;
    if (function->prepare && !function->prepare(binder, expr)) return NULL;
    return fold(binder, expr);
}

/* ---- For the planner ---- */

const dt_expr *dt_expr_column(dt_arena *arena, const dt_field *field) {
    dt_expr *expr = new_node(&(dt_binder){.arena = arena}, DT_EXPR_COLUMN, field->type);
    if (!expr) return NULL;
    expr->label = field->name;
    expr->column_id = field->id;
    expr->inference = field->inference;
    return expr;
}

const dt_expr *dt_expr_null(dt_arena *arena, dt_type type) { return dt_bind_null(&(dt_binder){.arena = arena}, type); }

const dt_expr *dt_expr_convert(dt_arena *arena, const dt_expr *operand, dt_type type) {
    return dt_bind_cast(&(dt_binder){.arena = arena}, operand, type, false);
}

const dt_expr *dt_expr_exact_int(dt_arena *arena, const dt_expr *operand) {
    return dt_bind_unary(&(dt_binder){.arena = arena}, "exact int", operand);
}

const dt_expr *dt_expr_coalesce(dt_arena *arena, const dt_expr *first, const dt_expr *second) {
    return dt_bind_branch(&(dt_binder){.arena = arena}, DT_EXPR_COALESCE, (const dt_expr *[]){first, second}, 2);
}

dt_type dt_expr_type(const dt_expr *expr) { return expr->type; }
dt_inference *dt_expr_inference(const dt_expr *expr) { return expr->inference; }
uint32_t dt_expr_column_id(const dt_expr *expr) {
    return expr->kind == DT_EXPR_COLUMN ? expr->column_id : DT_NO_COLUMN;
}
bool dt_expr_can_move(const dt_expr *expr) { return !expr->can_fail && !expr->uses_partition; }
bool dt_expr_uses_partition(const dt_expr *expr) { return expr->uses_partition; }

bool dt_expr_split_and(const dt_expr *expr, const dt_expr **left, const dt_expr **right) {
    if (expr->kind != DT_EXPR_AND) return false;
    *left = expr->operands[0];
    *right = expr->operands[1];
    return true;
}

bool dt_expr_all_columns(const dt_expr *expr, bool (*test)(void *state, uint32_t id), void *state) {
    if (expr->kind == DT_EXPR_COLUMN) return test(state, expr->column_id);
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (!dt_expr_all_columns(expr->operands[i], test, state)) return false;
    return true;
}
