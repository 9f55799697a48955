/* expr.h: SQL expressions, from text to syntax, bound to columns, and evaluated a batch at a time.
 * Bound expressions live in an arena and never change. */
#ifndef DT_EXPR_EXPR_H
#define DT_EXPR_EXPR_H

#include "base/json.h"
#include "base/options.h"
#include "base/string.h"
#include "sched/context.h"
#include "sql/syntax.h"
#include "types/key.h"

/* A typed expression over columns that it knows by id, so it holds wherever those columns are. */
typedef struct dt_expr dt_expr;

typedef const char *dt_name_list(uint32_t index); /* NULL past the last. */

/* What expressions are bound in. */
typedef struct dt_binding dt_binding;
struct dt_binding {
    dt_arena *arena;  /* For the expressions. */
    dt_arena *syntax; /* That of the parsing, which also takes the progress of a binding that pauses. */
    const dt_scope *scope;
    /* In a join's condition: the columns of `right.name`, while `scope` has those of `left.name`. A bare name must be
     * on one side only. */
    const dt_scope *right;
    dt_fuel *fuel; /* NULL never pauses. */
    dt_bind_level level;
    /* Optional. Sees each node before it is bound, and may set `*out` to stand for it. This is how the planner takes
     * over aggregates, windows and group keys. After DT_AGAIN it sees the node again. */
    dt_status (*intercept)(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error);
    /* Optional. What the planner takes over, so that a call out of place is refused in the right words. */
    dt_name_list *aggregate_name, *window_name;
    dt_context *context;              /* For time zones, the job's time and its patterns. */
    const dt_expr *recent_columns[8]; /* So that a column which is named over and over takes one node. */
};

/* DT_AGAIN when the fuel has run out: the next call goes on from there. With no `error`, this is a trial, and a node
 * that has failed one fails the next at once. */
dt_status dt_expr_bind(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error);
/* The same for a condition, which must be a bool. */
dt_status dt_expr_bind_condition(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error);
/* Room that stays with a node until it is bound, zeroed at the first call. NULL when there is no memory. */
void *dt_bind_progress(dt_binding *binding, const dt_syntax *syntax, size_t size);
/* What a literal or a parameter stands for, given how a literal was `written`. False for a list. */
bool dt_value_of_option(const dt_option *option, dt_slice written, dt_value *value, char room[DT_PACKED_MAX]);

/* Expressions that the planner makes itself. They return NULL when there is no memory or an operand is NULL. */
const dt_expr *dt_expr_column(dt_arena *arena, const dt_field *field);
/* Binds the text, which it copies, over those columns. */
const dt_expr *dt_expr_from_text(dt_arena *arena, const char *text, const dt_field *fields, uint32_t count);
const dt_expr *dt_expr_null(dt_arena *arena, dt_type type);
const dt_expr *dt_expr_value(dt_arena *arena, dt_value value); /* It copies a view's bytes. */
/* An implicit conversion (dt_type_unify), or JSON to what it holds; `operand` itself when it has that type. */
const dt_expr *dt_expr_convert(dt_arena *arena, const dt_expr *operand, dt_type type);
/* A number as the int64 or decimal that equals it, or NULL where there is none. It never fails. */
const dt_expr *dt_expr_convert_exactly(dt_arena *arena, const dt_expr *operand, dt_type type);
/* A text as the int64 or decimal that it spells, never rounded. Any other text fails, or gives NULL. */
const dt_expr *dt_expr_read_exactly(dt_arena *arena, const dt_expr *text, dt_type type, bool or_null);
/* A constant text as a value of the type that it meets, if it spells one. Anything else stays as it is. */
const dt_expr *dt_expr_adapt(dt_arena *arena, const dt_expr *operand, dt_type type);
/* What an operator can compare in place of `operand`: its key (types/key.h), or itself where that is enough. */
const dt_expr *dt_expr_key(dt_arena *arena, const dt_expr *operand, dt_key_use use);
/* Replaces both with what `=` compares. False, changing nothing, if they cannot be compared. */
bool dt_expr_make_comparable(dt_arena *arena, const dt_expr *pair[2]);
/* A function of the tables, which takes such operands. */
const dt_expr *dt_expr_call(dt_arena *arena, const char *name, const dt_expr *const *operands, uint32_t count);
/* Of two operands of one type. */
const dt_expr *dt_expr_coalesce(dt_arena *arena, const dt_expr *first, const dt_expr *second);
/* The value of `operand` for the rows where that does not fail, and else NULL. A condition can be true there instead.
 */
const dt_expr *dt_expr_try(dt_arena *arena, const dt_expr *operand);
const dt_expr *dt_expr_unless_false(dt_arena *arena, const dt_expr *condition);
/* The same, with a value below or above all others where it fails. That is only for comparing. */
const dt_expr *dt_expr_or_extreme(dt_arena *arena, const dt_expr *operand, bool greatest);
const dt_expr *dt_expr_and(dt_arena *arena, const dt_expr *first, const dt_expr *second);
const dt_expr *dt_expr_or(dt_arena *arena, const dt_expr *first, const dt_expr *second);

dt_type dt_expr_type(const dt_expr *expr);
dt_inference *dt_expr_inference(const dt_expr *expr); /* Or NULL. */
/* The id of the column that it merely names, or else DT_NO_COLUMN. */
uint32_t dt_expr_column_id(const dt_expr *expr);
/* The value, as a constant vector in slot 0, of an expression that names no column. */
dt_status dt_expr_constant(const dt_expr *expr, dt_context *context, dt_vector **out);
/* Whether it may be evaluated earlier, on rows that it would not have seen: it cannot fail, and does not depend on
 * the partition. */
bool dt_expr_can_move(const dt_expr *expr);
bool dt_expr_uses_partition(const dt_expr *expr);
/* Whether it is JSON, or the float64 that arithmetic on JSON gives, which stands for its spelling. */
bool dt_expr_is_json_number(const dt_expr *expr);
bool dt_cast_exists(dt_type from, dt_type to);
bool dt_expr_is_constant(const dt_expr *expr);
uint32_t dt_expr_size(const dt_expr *expr); /* In nodes. */
/* A long one is cut short. */
void dt_expr_explain(const dt_expr *expr, dt_string *text);

/* ---- rewrite.c ---- */

/* Whether they compute the same, however they were spelled. Either may be NULL. Equal expressions have one hash. */
bool dt_expr_equals(const dt_expr *a, const dt_expr *b);
uint32_t dt_expr_hash(const dt_expr *expr);
/* The two sides of an `and`, and of a call such as `=`, by its first name. False for anything else. */
bool dt_expr_split_and(const dt_expr *expr, const dt_expr *sides[2]);
bool dt_expr_split_call(const dt_expr *expr, const char *name, const dt_expr *sides[2]);
bool dt_expr_split_unary(const dt_expr *expr, const char *name, const dt_expr **operand);
/* Whether `test` holds for the id of every column that it names; stops at the first for which it does not. */
typedef bool dt_column_test(void *state, uint32_t id);
bool dt_expr_all_columns(const dt_expr *expr, dt_column_test *test, void *state);
bool dt_expr_has_columns(const dt_expr *expr);
/* Whether it fails, if at all, only because its own result is out of range, and never for that of an operand. */
bool dt_expr_can_only_overflow(const dt_expr *expr);
/* How many distinct values it can have whatever its columns hold, or infinity. */
double dt_expr_most_values(const dt_expr *expr);
/* True if it has set `*out` to what stands for the part, with the same type, or to NULL for want of memory. */
typedef bool dt_expr_rewriter(void *state, const dt_expr *part, const dt_expr **out);
/* Offers each part, from the top down. `expr` itself if none was replaced, and NULL when there is no memory. */
const dt_expr *dt_expr_rewrite(dt_arena *arena, const dt_expr *expr, dt_expr_rewriter *rewriter, void *state);

/* ---- Evaluation ---- */

/* As dt_json_unescape, with a warning of a lone surrogate unless `context` is NULL. */
size_t dt_expr_unescape(dt_context *context, const dt_json_value *string, char *out);

/* How far a long `case` has come with a batch. */
typedef struct dt_branching dt_branching;
void dt_branching_free(dt_branching *paused); /* Accepts NULL. */

/* How many rows to evaluate at once, so that no step grows long. It follows the work that the slices before have
 * reported, and is whole batches until one is too much. Start with {0}. */
typedef struct dt_pace {
    uint32_t rows, taken;
    bool was_heavy;
} dt_pace;

/* The size of the next slice. */
uint32_t dt_pace_take(dt_pace *pace, uint32_t available);

/* `layout` gives the ids of the batch's columns, by position. All burn fuel, and word a failure in
 * the context. The result is flat or constant, with one slot for each row of the batch: its selection is applied.
 * DT_AGAIN says that the text of so many rows would be too much at once, or given a `pace` their work; one row never
 * is. Given `paused`, which starts as NULL, a `case` may set that in place of `out`. The same call then goes on with
 * it. */
dt_status dt_expr_evaluate(const dt_expr *expr, dt_context *context, const dt_schema *layout, const dt_batch *batch,
                           dt_fuel *fuel, dt_pace *pace, dt_branching **paused, dt_vector **out);
/* Lists, in order, the rows of the batch for which a condition is true. `rows` has room for all. */
dt_status dt_expr_select(const dt_expr *condition, dt_context *context, const dt_schema *layout, const dt_batch *batch,
                         dt_fuel *fuel, uint32_t *rows, uint32_t *count);

/* How far a batch has been tested. Both counts start at 0 for each batch, while the pace lasts. */
typedef struct dt_selecting {
    dt_pace pace;
    uint32_t tested, kept;
} dt_selecting;

/* The same with bounded work: it tests the next slice of the rows, which may be none, and adds to `rows`. */
dt_status dt_expr_select_slice(const dt_expr *condition, dt_context *context, const dt_schema *layout,
                               const dt_batch *batch, dt_fuel *fuel, dt_selecting *selecting, uint32_t *rows);

#endif
