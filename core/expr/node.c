/* node.c: makes bound expressions, and folds those that are constant. */
#include "base/hash.h"
#include "expr/binder.h"
#include "types/decimal.h"

/* Conversions and rewritten forms add levels to those of the syntax, and nested uses of a shared operand multiply. */
#define MAX_DEPTH (DT_MAX_EXPRESSION_DEPTH + 64)
#define MAX_SIZE (UINT32_C(1) << 20)
#define BRANCH_DEPTH 2 /* A branch takes twice the stack of a call. */

static dt_expr *new_node(dt_binder *binder, dt_expr_kind kind, dt_type type, size_t size) {
    dt_expr *expr = dt_arena_alloc(binder->arena, 1, size);
    if (!expr) {
        dt_bind_no_memory(binder);
        return NULL;
    }
    expr->kind = (uint8_t)kind;
    expr->type = type;
    expr->size = 1;
    if (binder->syntax) expr->label = binder->syntax->span;
    return expr;
}

dt_expr *dt_bind_constant(dt_binder *binder, dt_value value) {
    dt_expr *expr = new_node(binder, DT_EXPR_CONSTANT, value.type, sizeof *expr);
    if (!expr) return NULL;
    expr->value = value;
    if (value.is_null) return expr;
    if (dt_type_is_view(value.type) && dt_type_describe(value.type)->parse) {
        expr->value.text = dt_arena_copy(binder->arena, value.text);
        if (!expr->value.text.data) return (dt_expr *)dt_bind_no_memory(binder);
    }
    dt_slice bytes =
        dt_type_is_view(value.type) ? value.text : (dt_slice){(const char *)&value.word, sizeof value.word};
    expr->hash = (uint32_t)dt_hash_bytes(0, bytes.data, bytes.size);
    return expr;
}

const dt_expr *dt_bind_null(dt_binder *binder, dt_type type) {
    return dt_bind_constant(binder, (dt_value){.type = type, .is_null = true});
}

/* Its operands follow it. */
static dt_expr *new_call(dt_binder *binder, dt_expr_kind kind, dt_type type, const dt_expr *const *operands,
                         uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!operands[i]) return NULL;
    size_t own_size = offsetof(dt_expr, operands) + sizeof operands;
    dt_expr *expr = new_node(binder, kind, type, own_size + count * sizeof *operands);
    if (!expr) return NULL;
    if (!binder->syntax && count) expr->label = operands[0]->label;
    expr->operand_count = count;
    expr->operands = (const dt_expr **)(void *)((char *)expr + own_size);
    if (count) memcpy(expr->operands, operands, count * sizeof *operands);
    return expr;
}

dt_expr *dt_expr_copy_call(dt_arena *arena, const dt_expr *expr) {
    dt_expr *copy = new_call(&(dt_binder){.arena = arena}, expr->kind, expr->type, expr->operands, expr->operand_count);
    if (!copy) return NULL;
    copy->label = expr->label;
    copy->inference = expr->inference;
    copy->function = expr->function;
    copy->prepared = expr->prepared;
    return copy;
}

void dt_expr_sum_up(dt_expr *expr) {
    const dt_function *function = expr->function;
    uint64_t hash = expr->kind + (function ? (uint8_t)function->names[0] * 256U + function->variant : 0), size = 1;
    uint32_t depth = 0;
    bool is_cut = dt_type_is_decimal(expr->type) && dt_decimal_precision(expr->type) == DT_MAX_DECIMAL_DIGITS;
    bool can_fail = function && !(function->flags & (is_cut ? DT_NEVER_FAILS : DT_NEVER_FAILS | DT_FAILS_IF_CUT));
    expr->uses_partition = function && (function->flags & DT_USES_PARTITION);
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        const dt_expr *operand = expr->operands[i];
        hash = dt_hash_step(hash + 1, operand->hash);
        depth = DT_MAX(depth, operand->depth + (function ? 1U : BRANCH_DEPTH));
        size += operand->size;
        can_fail |= operand->can_fail;
        expr->uses_partition |= operand->uses_partition;
    }
    expr->can_fail = can_fail && expr->kind != DT_EXPR_TRY;
    expr->hash = (uint32_t)dt_hash_finish(hash);
    expr->depth = (uint16_t)depth;
    expr->size = (uint32_t)DT_MIN(size, (uint64_t)UINT32_MAX);
}

/* The planner's own nodes only wrap what has passed this check. */
static bool check_size(dt_binder *binder, dt_expr *expr) {
    dt_expr_sum_up(expr);
    return !binder->binding || (expr->depth <= MAX_DEPTH && expr->size <= MAX_SIZE) ||
           dt_bind_fail(binder, "the expression is too complex; compute a part of it first, in a column of its own");
}

/* A constant that fails stays as it is, to fail when a row reaches it. `mark` is the arena from before the node. */
static const dt_expr *fold(dt_binder *binder, const dt_expr *expr, const dt_arena *mark) {
    if (expr->uses_partition) return expr;
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (expr->operands[i]->kind != DT_EXPR_CONSTANT) return expr;
    dt_vector *vector = dt_evaluate(&(dt_evaluation){.memory = binder->arena->memory}, expr, NULL, 1);
    if (!vector) return expr;
    dt_value value = {.type = expr->type, .is_null = !dt_vector_has_value(vector, 0), .word = vector->words[0]};
    dt_arena_rewind(binder->arena, mark);
    bool is_text = dt_type_is_view(value.type);
    if (is_text) value.text = dt_arena_copy(binder->arena, dt_text_slice(vector->texts));
    dt_vector_release(vector);
    return is_text && !value.text.data ? dt_bind_no_memory(binder) : dt_bind_constant(binder, value);
}

const dt_expr *dt_bind_branch(dt_binder *binder, dt_expr_kind kind, const dt_expr *const *operands, uint32_t count) {
    dt_arena mark = *binder->arena;
    dt_expr *expr = new_call(binder, kind, DT_NULL, operands, count);
    if (!expr || !check_size(binder, expr)) return NULL;
    expr->type = operands[count - 1]->type;
    for (uint32_t i = 0; i < count && expr->type == DT_TEXT; i++) {
        if (operands[i]->type == DT_TEXT)
            expr->inference = dt_inference_of_either(expr->inference, operands[i]->inference);
    }
    return fold(binder, expr, &mark);
}

const dt_expr *dt_bind_kernel(dt_binder *binder, const dt_function *function, dt_type type,
                              const dt_expr *const *operands, uint32_t count, const void *prepared) {
    dt_arena mark = *binder->arena;
    dt_expr *expr = new_call(binder, DT_EXPR_CALL, type, operands, count);
    if (!expr) return NULL;
    expr->function = function;
    expr->prepared = prepared;
    if (!check_size(binder, expr)) return NULL;
    for (uint32_t i = 0; i < count && !(function->flags & DT_SEES_NULLS); i++)
        if (dt_expr_is_null(operands[i])) return dt_bind_null(binder, type);
    if (function->flags & DT_KEEPS_SPELLING) expr->inference = dt_inference_of_changed(operands[0]->inference);
    if (function->prepare && !function->prepare(binder, expr)) return NULL;
    return fold(binder, expr, &mark);
}

/* ---- For the planner ---- */

const dt_expr *dt_expr_column(dt_arena *arena, const dt_field *field) {
    dt_expr *expr = new_node(&(dt_binder){.arena = arena}, DT_EXPR_COLUMN, field->type, offsetof(dt_expr, value));
    if (!expr) return NULL;
    expr->label = field->name;
    expr->column_id = field->id;
    expr->inference = field->inference;
    return expr;
}

const dt_expr *dt_expr_null(dt_arena *arena, dt_type type) { return dt_bind_null(&(dt_binder){.arena = arena}, type); }

const dt_expr *dt_expr_value(dt_arena *arena, dt_value value) {
    if (value.is_null) return dt_expr_null(arena, value.type);
    if (dt_type_is_view(value.type) && !(value.text = dt_arena_copy(arena, value.text)).data) return NULL;
    return dt_bind_constant(&(dt_binder){.arena = arena}, value);
}

const dt_expr *dt_expr_convert(dt_arena *arena, const dt_expr *operand, dt_type type) {
    return dt_bind_conversion(&(dt_binder){.arena = arena}, operand, type);
}

const dt_expr *dt_expr_adapt(dt_arena *arena, const dt_expr *operand, dt_type type) {
    dt_binder binder = {.arena = arena};
    const dt_expr *adapted = dt_bind_adapt(&binder, operand, type);
    return binder.status == DT_BAD_EXPRESSION ? operand : adapted;
}

const dt_expr *dt_expr_key(dt_arena *arena, const dt_expr *operand, dt_key_use use) {
    return dt_bind_key_of(&(dt_binder){.arena = arena}, operand, use);
}

const dt_expr *dt_expr_call(dt_arena *arena, const char *name, const dt_expr *const *operands, uint32_t count) {
    return dt_bind_function(&(dt_binder){.arena = arena}, dt_slice_of(name), operands, count);
}

bool dt_expr_make_comparable(dt_arena *arena, const dt_expr *pair[2]) {
    dt_binder binder = {.arena = arena};
    const dt_expr *made[2] = {pair[0], pair[1]};
    bool is_made = dt_bind_comparable(&binder, made, DT_FOR_EQUALITY);
    if (binder.status == DT_BAD_EXPRESSION) return false;
    for (int side = 0; side < 2; side++) pair[side] = is_made ? made[side] : NULL;
    return true;
}

const dt_expr *dt_expr_convert_exactly(dt_arena *arena, const dt_expr *operand, dt_type type) {
    return dt_bind_exact_cast(&(dt_binder){.arena = arena}, operand, type);
}

static const dt_expr *branch_of(dt_arena *arena, dt_expr_kind kind, const dt_expr *first, const dt_expr *second) {
    return dt_bind_branch(&(dt_binder){.arena = arena}, kind, (const dt_expr *[]){first, second}, 2);
}

const dt_expr *dt_expr_coalesce(dt_arena *arena, const dt_expr *first, const dt_expr *second) {
    return branch_of(arena, DT_EXPR_COALESCE, first, second);
}

const dt_expr *dt_expr_and(dt_arena *arena, const dt_expr *first, const dt_expr *second) {
    return branch_of(arena, DT_EXPR_AND, first, second);
}

const dt_expr *dt_expr_or(dt_arena *arena, const dt_expr *first, const dt_expr *second) {
    return branch_of(arena, DT_EXPR_OR, first, second);
}

const dt_expr *dt_expr_try(dt_arena *arena, const dt_expr *operand) {
    if (!operand || !operand->can_fail) return operand;
    return branch_of(arena, DT_EXPR_TRY, operand, dt_expr_null(arena, operand->type));
}

const dt_expr *dt_expr_unless_false(dt_arena *arena, const dt_expr *condition) {
    if (!condition || !condition->can_fail) return condition;
    dt_value truth = {.type = DT_BOOL, .integer = true};
    return branch_of(arena, DT_EXPR_TRY, condition, dt_bind_constant(&(dt_binder){.arena = arena}, truth));
}

const dt_expr *dt_expr_or_extreme(dt_arena *arena, const dt_expr *operand, bool greatest) {
    if (!operand || !operand->can_fail) return operand;
    dt_value extreme = {operand->type, .integer = greatest ? INT64_MAX : INT64_MIN};
    if (extreme.type == DT_BOOL) extreme.integer = greatest;
    if (extreme.type == DT_FLOAT64) extreme.real = greatest ? __builtin_nan("") : -__builtin_inf();
    /* No view is above all others, but no key, decimal or likely text is above these. */
    const char *last =
        extreme.type == DT_TEXT ? "\U0010FFFF\U0010FFFF" : "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
    if (dt_type_is_view(extreme.type)) extreme.text = dt_slice_of(greatest ? last : "");
    return branch_of(arena, DT_EXPR_TRY, operand, dt_bind_constant(&(dt_binder){.arena = arena}, extreme));
}

dt_type dt_expr_type(const dt_expr *expr) { return expr->type; }
dt_inference *dt_expr_inference(const dt_expr *expr) { return expr->inference; }
uint32_t dt_expr_column_id(const dt_expr *expr) {
    return expr->kind == DT_EXPR_COLUMN ? expr->column_id : DT_NO_COLUMN;
}
bool dt_expr_can_move(const dt_expr *expr) { return !expr->can_fail && !expr->uses_partition; }
bool dt_expr_uses_partition(const dt_expr *expr) { return expr->uses_partition; }
bool dt_expr_is_constant(const dt_expr *expr) { return expr->kind == DT_EXPR_CONSTANT; }
uint32_t dt_expr_size(const dt_expr *expr) { return expr->size; }
uint32_t dt_expr_hash(const dt_expr *expr) { return expr->hash; }
