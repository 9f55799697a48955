/* expr.h: SQL expressions, from text to syntax, bound to columns, and evaluated a batch at a time.
 * Syntax and bound expressions live in an arena and never change. */
#ifndef DT_EXPR_EXPR_H
#define DT_EXPR_EXPR_H

#include "base/json.h"
#include "base/options.h"
#include "base/string.h"
#include "sched/context.h"
#include "sql/syntax.h"

/* A typed expression over columns that it knows by id, so it holds wherever those columns are. */
typedef struct dt_expr dt_expr;

typedef struct dt_scope dt_scope;
struct dt_scope {
    dt_arena *arena;
    const dt_schema *schema;
    /* In a join's condition: the columns of `right.name`, while `schema` has those of `left.name`. A bare name must be
     * on one side only. */
    const dt_schema *right;
    /* Optional. Sees each node before it is bound, and may set `*out` to stand for it. This is how the planner takes
     * over aggregates, windows and group keys. */
    dt_status (*intercept)(dt_scope *scope, const dt_syntax *syntax, const dt_expr **out, dt_error *error);
    /* Optional. Lists the aggregates, and then gives NULL, so that one out of place is refused in the right words. */
    const char *(*aggregate_name)(uint32_t index);
};

dt_status dt_expr_bind(dt_scope *scope, const dt_syntax *syntax, const dt_expr **out, dt_error *error);
/* The same for a condition, which must be a bool. */
dt_status dt_expr_bind_condition(dt_scope *scope, const dt_syntax *syntax, const dt_expr **out, dt_error *error);

/* Expressions that the planner makes itself. They return NULL when there is no memory or an operand is NULL. */
const dt_expr *dt_expr_column(dt_arena *arena, const dt_field *field);
const dt_expr *dt_expr_null(dt_arena *arena, dt_type type);
/* An implicit conversion (dt_type_common); `operand` itself when it has that type. */
const dt_expr *dt_expr_convert(dt_arena *arena, const dt_expr *operand, dt_type type);
/* The int64 that equals a float64 exactly, or else NULL: how a float joins to an integer. */
const dt_expr *dt_expr_exact_int(dt_arena *arena, const dt_expr *operand);
/* Of two operands of one type. */
const dt_expr *dt_expr_coalesce(dt_arena *arena, const dt_expr *first, const dt_expr *second);

dt_type dt_expr_type(const dt_expr *expr);
dt_inference *dt_expr_inference(const dt_expr *expr); /* Or NULL. */
/* The id of the column that it merely names, or else DT_NO_COLUMN. */
uint32_t dt_expr_column_id(const dt_expr *expr);
/* The value, as a constant vector in slot 0, of an expression that names no column. */
dt_status dt_expr_constant(const dt_expr *expr, dt_context *context, dt_vector **out);
/* The two sides of an `and`. False for anything else. */
bool dt_expr_split_and(const dt_expr *expr, const dt_expr **left, const dt_expr **right);
/* Whether `test` holds for the id of every column that it names; stops at the first for which it does not. */
bool dt_expr_all_columns(const dt_expr *expr, bool (*test)(void *state, uint32_t id), void *state);
/* Whether it may be evaluated earlier, on rows that it would not have seen: it cannot fail, and does not depend on
 * the partition. */
bool dt_expr_can_move(const dt_expr *expr);
bool dt_expr_uses_partition(const dt_expr *expr);
void dt_expr_explain(const dt_expr *expr, dt_string *text);

/* As dt_json_unescape, with a warning of a lone surrogate unless `context` is NULL. */
size_t dt_expr_unescape(dt_context *context, const dt_json_value *string, char *out);

/* `layout` gives the ids of the batch's columns, by position. Both burn fuel but do not pause, and word a failure in
 * the context. The result is flat or constant, with one slot for each row of the batch: its selection is applied.
 * DT_AGAIN says that the text of so many rows would be too much at once; one row never is. */
dt_status dt_expr_evaluate(const dt_expr *expr, dt_context *context, const dt_schema *layout, const dt_batch *batch,
                           dt_fuel *fuel, dt_vector **out);
/* Lists, in order, the rows of the batch for which a condition is true. `rows` has room for all. */
dt_status dt_expr_select(const dt_expr *condition, dt_context *context, const dt_schema *layout, const dt_batch *batch,
                         dt_fuel *fuel, uint32_t *rows, uint32_t *count);

#endif
